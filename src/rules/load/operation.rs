//! The keys of one entry to its operation.

use std::sync::Arc;

use super::format::{As, Code, Flagged, Prefer, RuleEntry, in_order};
use super::read::{Located, REFERENCE};
use super::{Context, expression, is_type_of};
use crate::hcl::Expr;
use crate::model::{AttributePath, Handover, is_plain_name};
use crate::rules::*;

const COMMON: &str = "resource data provider when since deprecated removed note review manual guide security expect \
    name draft unchecked";
const OPERATIONS: [(&str, &str); 9] = [
    ("move", "to read default becomes with keep prefer combine alternatives"),
    ("convert", "to value values cases read default becomes with keep prefer combine alternatives"),
    ("remove", "read"),
    ("set", "value pin create as alternatives"),
    ("flag", ""),
    ("relink", "to from take with otherwise read"),
    ("reshape", "as to read value key fields"),
    ("retype", "then use state import_id config_id"),
    ("extract", "to link then use import_id exists reads after"),
];
/// Terraform's own blocks, which run commands or reach other hosts.
const OFF_LIMITS: [&str; 3] = ["provisioner", "connection", "dynamic"];

pub struct Keys<'a> {
    pub entry: &'a Located<RuleEntry>,
    pub context: &'a Context<'a>,
    pub operation: &'static str,
}

impl<'a> Keys<'a> {
    pub fn new(entry: &'a Located<RuleEntry>, context: &'a Context<'a>) -> Result<Self, Problem> {
        let mut present = OPERATIONS.iter().filter(|(name, _)| entry.has(name));
        let Some(&(operation, own)) = present.next() else {
            let names = OPERATIONS.map(|(name, _)| name).join(", ");
            return Err(entry.origin.problem("the rule has no operation", format!("add one of: {names}")));
        };
        if let Some((second, _)) = present.next() {
            let message = format!("the rule has two operations, `{operation}` and `{second}`");
            return Err(entry.at(second).problem(message, "give each a rule of its own"));
        }
        let allowed = |key: &str| {
            key == operation || [COMMON, own].into_iter().flat_map(str::split_ascii_whitespace).any(|k| k == key)
        };
        if let Some((key, _)) = entry.keys.iter().find(|(key, _)| !allowed(key)) {
            let owners = OPERATIONS.iter().filter(|(_, keys)| keys.split(' ').any(|k| k == key));
            let owners: Vec<_> = owners.map(|(name, _)| *name).collect();
            let advice = format!("remove it, or use `{}`", owners.join("` or `"));
            return Err(entry.at(key).problem(format!("`{key}` is not a key of `{operation}`"), advice));
        }
        Ok(Self { entry, context, operation })
    }

    /// One operation for each listed path. `then` holds the nested rules.
    pub fn operations(&self, then: Vec<Arc<Rule>>) -> Result<Vec<Operation>, Problem> {
        let rule = &self.entry.value;
        let single = match self.operation {
            "move" | "convert" => Operation::Convert(self.convert()?),
            "set" => Operation::Set(self.set()?),
            "relink" => Operation::Relink(self.relink()?),
            "reshape" => Operation::Reshape(self.reshape()?),
            "retype" => Operation::Retype(self.retype(then)?),
            "extract" => Operation::Extract(self.extract(then)?),
            "remove" => {
                self.needs(&["note", "review"], "`note` says why nothing is lost, `review` says what is")?;
                let read = self.optional("read", &rule.read, &[])?;
                let paths = self.paths(&rule.remove)?.into_iter();
                return Ok(paths.map(|path| Operation::Remove(Remove { path, read: read.clone() })).collect());
            }
            _ => {
                self.needs(&["review", "manual"], "say what the user should do")?;
                return match &rule.flag {
                    Some(Flagged::Paths(paths)) => Ok(self.paths(paths)?.into_iter().map(Operation::Flag).collect()),
                    Some(Flagged::Block(true)) => Ok(vec![Operation::Flag(AttributePath::default())]),
                    _ => Err(self.entry.at("flag").problem("`flag` cannot be false", "write `true` or a path")),
                };
            }
        };
        Ok(vec![single])
    }

    fn convert(&self) -> Result<Convert, Problem> {
        let rule = &self.entry.value;
        self.at_most_one(&["value", "values", "cases"])?;
        self.at_most_one(&["prefer", "combine"])?;
        if self.operation == "move" {
            self.needs(&["to"], "name the new path")?;
        } else {
            self.needs(&["value", "values", "cases", "read", "default", "becomes"], "for a plain rename, use `move`")?;
        }
        let (from, to) = self.ends(rule.r#move.as_ref().or(rule.convert.as_ref()))?;
        if self.operation == "move" && from == to {
            return Err(self.entry.at("to").problem("`to` is the path itself", "to change a value, use `convert`"));
        }
        let value = match (self.optional("value", &rule.value, &["old"])?, &rule.values, &rule.cases) {
            (Some(value), ..) => Conversion::Value(value),
            (_, Some(table), _) => Conversion::Table(table.clone()),
            (.., Some(cases)) => Conversion::Cases(cases.clone()),
            _ => Conversion::Same,
        };
        let both = match (self.optional("combine", &rule.combine, &["old", "new"])?, rule.prefer) {
            (Some(combine), _) => Both::Combine(combine),
            (None, Some(Prefer::Old)) => Both::PreferOld,
            (None, Some(Prefer::New) | None) => Both::PreferNew,
        };
        Ok(Convert {
            from,
            to,
            value,
            both,
            read: self.optional("read", &rule.read, &["new"])?,
            default: self.optional("default", &rule.default, &[])?,
            becomes: rule.becomes,
            with: self.names("with", &rule.with)?,
            keep: rule.keep,
            alternatives: self.alternatives(&["old"])?,
        })
    }

    fn set(&self) -> Result<Set, Problem> {
        let rule = &self.entry.value;
        self.at_most_one(&["value", "as"])?;
        let value = match (self.optional("value", &rule.value, &[])?, rule.r#as) {
            (Some(value), _) => SetValue::Value(value),
            (None, Some(As::Block)) => SetValue::Block,
            (None, Some(_)) => return Err(self.entry.at("as").problem("`set` has no such shape", "write \"block\"")),
            (None, None) => {
                self.needs(&["value", "review", "manual"], "without a value, say what the user should write")?;
                SetValue::Unknown
            }
        };
        let (path, _) = self.ends(rule.set.as_ref())?;
        Ok(Set {
            path,
            value,
            pin: rule.pin != Some(false),
            create: rule.create,
            alternatives: self.alternatives(&[])?,
        })
    }

    fn relink(&self) -> Result<Relink, Problem> {
        let rule = &self.entry.value;
        let advice = "write the `type.attribute` that the value comes from";
        let source = |text: &String| match AttributePath::parse(text).as_deref() {
            Some([type_name, attribute @ ..]) if !attribute.is_empty() => Ok((type_name.clone(), attribute.join("."))),
            _ => Err(self.entry.at("from").problem(format!("`{text}` is not a source"), advice)),
        };
        if rule.from.is_empty() {
            return Err(self.entry.at("from").problem("`relink` needs `from`", advice));
        }
        self.needs(&["take"], "name the attribute to take, such as \"id\"")?;
        let (from, to) = self.ends(rule.relink.as_ref())?;
        Ok(Relink {
            from,
            to,
            sources: rule.from.iter().map(source).collect::<Result<_, _>>()?,
            take: self.path("take", rule.take.as_deref().unwrap_or_default())?.join("."),
            with: self.names("with", &rule.with)?,
            otherwise: self.optional("otherwise", &rule.otherwise, &["old"])?,
            read: self.optional("read", &rule.read, &["new"])?,
        })
    }

    fn reshape(&self) -> Result<Reshape, Problem> {
        let rule = &self.entry.value;
        let own: &[&str] = match rule.r#as {
            Some(As::Object | As::List) => &["value"],
            Some(As::Map) => &["key", "value"],
            Some(As::Blocks | As::Block) => &["fields"],
            Some(As::Flag) | None => &[],
        };
        self.needs(&["as"], "write one of: object, list, map, flag, blocks, block")?;
        if let Some(key) = ["key", "value", "fields"].into_iter().find(|key| self.entry.has(key) && !own.contains(key))
        {
            return Err(self.entry.at(key).problem(format!("this shape takes no `{key}`"), REFERENCE));
        }
        let value = self.optional("value", &rule.value, &["old"])?;
        let fields = || {
            self.needs(&["fields"], "name the arguments of the new block: fields = { name = \"item\" }")?;
            let field = |(name, code)| Ok((self.name("fields", name)?, self.expression("fields", code, &["old"])?));
            in_order(&rule.fields).into_iter().map(field).collect::<Result<Vec<_>, Problem>>()
        };
        let shape = match (rule.r#as, self.optional("key", &rule.key, &["old"])?, value) {
            (Some(As::Object), _, value) => Shape::Object { value },
            (Some(As::List), _, value) => Shape::List { value },
            (Some(As::Map), Some(key), Some(value)) => Shape::Map { key, value },
            (Some(As::Map), ..) => return Err(self.entry.at("as").problem("a map needs `key` and `value`", REFERENCE)),
            (Some(As::Blocks), ..) => Shape::Blocks { fields: fields()? },
            (Some(As::Block), ..) => Shape::Block { fields: fields()? },
            (Some(As::Flag) | None, ..) => Shape::Flag,
        };
        let (from, to) = self.ends(rule.reshape.as_ref())?;
        Ok(Reshape { from, to, shape, read: self.optional("read", &rule.read, &["new"])? })
    }

    fn retype(&self, then: Vec<Arc<Rule>>) -> Result<Retype, Problem> {
        let rule = &self.entry.value;
        Ok(Retype {
            to: self.new_type("retype", rule.retype.as_deref())?,
            then,
            state: rule.state.unwrap_or(Handover::Import),
            import_id: self.import_id(&[])?,
            config_id: self.optional("config_id", &rule.config_id, &[])?,
        })
    }

    fn extract(&self, then: Vec<Arc<Rule>>) -> Result<Extract, Problem> {
        let rule = &self.entry.value;
        self.needs(&["to"], "name the new resource's type")?;
        self.paths(&rule.extract)?;
        let link =
            |(name, attribute): (_, &String)| Ok((self.name("link", name)?, self.path("link", attribute)?.join(".")));
        Ok(Extract {
            names: self.names("extract", &rule.extract)?,
            to: self.new_type("to", rule.to.as_deref())?,
            link: in_order(&rule.link).into_iter().map(link).collect::<Result<_, Problem>>()?,
            then,
            import_id: self.import_id(&["new"])?,
            exists: self.optional("exists", &rule.exists, &[])?,
            reads: self.names("reads", &rule.reads)?,
            after: self.names("after", &rule.after)?,
        })
    }

    fn import_id(&self, defined: &[&str]) -> Result<Expr, Problem> {
        let id = Code::Text("id".into());
        self.expression("import_id", self.entry.value.import_id.as_ref().unwrap_or(&id), defined)
    }

    fn alternatives(&self, defined: &[&str]) -> Result<Vec<Expr>, Problem> {
        self.entry.value.alternatives.iter().map(|code| self.expression("alternatives", code, defined)).collect()
    }

    pub fn optional(&self, key: &str, code: &Option<Code>, defined: &[&str]) -> Result<Option<Expr>, Problem> {
        code.as_ref().map(|code| self.expression(key, code, defined)).transpose()
    }

    fn expression(&self, key: &str, code: &Code, defined: &[&str]) -> Result<Expr, Problem> {
        let parsed = match code {
            Code::Text(text) => Expr::parse(text.trim()),
            Code::Bool(value) => Expr::parse(&value.to_string()),
            Code::Number(value) => Expr::parse(&value.to_string()),
        };
        let expr = parsed.map_err(|error| {
            let advice = "write one HCL expression; a string needs its own quotes: '\"text\"'";
            self.entry.at(key).problem(format!("`{key}` is not an expression: {}", error.message), advice)
        })?;
        if self.context.thorough {
            expression::check(&expr, key, defined, self.context.provider, &self.entry.at(key))?;
        }
        Ok(expr)
    }

    fn new_type(&self, key: &str, name: Option<&str>) -> Result<String, Problem> {
        let (name, provider) = (name.unwrap_or_default(), self.context.provider);
        // Terraform's built-in type only holds a value.
        if !is_type_of(provider, name) && (key, name) != ("retype", "terraform_data") {
            let advice = format!("a rule may only write types of its pack's provider: `{provider}_…`");
            return Err(self.entry.at(key).problem(format!("`{name}` is not a type of {provider}"), advice));
        }
        Ok(name.to_owned())
    }

    /// The operation's path and `to`, which defaults to it.
    fn ends(&self, from: Option<&String>) -> Result<(AttributePath, AttributePath), Problem> {
        let from = self.path(self.operation, from.map_or("", String::as_str))?;
        let to = self.entry.value.to.as_ref().map_or_else(|| Ok(from.clone()), |to| self.path("to", to))?;
        Ok((from, to))
    }

    fn paths(&self, texts: &[String]) -> Result<Vec<AttributePath>, Problem> {
        if texts.is_empty() {
            return Err(self.entry.at(self.operation).problem("the list is empty", "name at least one path"));
        }
        texts.iter().map(|text| self.path(self.operation, text)).collect()
    }

    pub fn path(&self, key: &str, text: &str) -> Result<AttributePath, Problem> {
        let advice = "write names joined by dots, without indexes: `block.argument`";
        let path = AttributePath::parse(text)
            .ok_or_else(|| self.entry.at(key).problem(format!("`{text}` is not a path"), advice))?;
        if OFF_LIMITS.contains(&path[0].as_str()) {
            let advice = "rules change only what the provider defines";
            return Err(self.entry.at(key).problem(format!("`{}` belongs to Terraform itself", path[0]), advice));
        }
        Ok(path)
    }

    fn names(&self, key: &str, texts: &[String]) -> Result<Vec<String>, Problem> {
        texts.iter().map(|text| self.name(key, text)).collect()
    }

    fn name(&self, key: &str, text: &String) -> Result<String, Problem> {
        if !is_plain_name(text) {
            return Err(self.entry.at(key).problem(format!("`{text}` is not a name"), "write one name, without dots"));
        }
        Ok(text.clone())
    }

    fn needs(&self, any_of: &[&str], advice: &str) -> Result<(), Problem> {
        if any_of.iter().any(|key| self.entry.has(key)) {
            return Ok(());
        }
        let message = format!("`{}` needs `{}`", self.operation, any_of.join("` or `"));
        Err(self.entry.at(self.operation).problem(message, advice))
    }

    fn at_most_one(&self, keys: &[&str]) -> Result<(), Problem> {
        let mut present = keys.iter().filter(|key| self.entry.has(key));
        match (present.next(), present.next()) {
            (Some(a), Some(b)) => {
                Err(self.entry.at(b).problem(format!("`{a}` and `{b}` exclude each other"), "keep one"))
            }
            _ => Ok(()),
        }
    }
}
