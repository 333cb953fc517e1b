//! Reads the operation of one entry from its keys.

use std::sync::Arc;

use clap::ValueEnum;

use super::format::{As, Code, Flagged, Prefer, RuleEntry, as_written};
use super::parse_version;
use super::read::{Located, REFERENCE};
use super::{Context, expression, is_submodule, is_type_of};
use crate::hcl::Expr;
use crate::model::{AttributePath, Handover, is_plain_name};
use crate::rules::{
    Both, Conversion, Convert, Extract, Operation, Problem, Relink, Remove, Reshape, Retype, Rule, Set, SetValue, Shape,
};

const COMMON_KEYS: &str = "resource data provider module when since deprecated removed note review manual guide security \
    risk plan_shows expect name draft unchecked";
/// Terraform's own blocks, which run commands or reach other hosts.
const OFF_LIMITS: [&str; 3] = ["provisioner", "connection", "dynamic"];

// The key that names an entry's operation. `rules new --operation` takes the same words, and would show doc comments.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Keyword {
    Move,
    Convert,
    Remove,
    Set,
    Flag,
    Relink,
    Reshape,
    Retype,
    Extract,
    Dissolve,
    Fold,
    Moved,
    Forget,
    // This comes last, because any other operation may have the key too.
    #[value(hide = true)]
    Expect,
}

impl Keyword {
    pub fn name(self) -> &'static str {
        self.keys().0
    }

    /// Whether `key` belongs to this operation rather than to every rule.
    fn has_key(self, key: &str) -> bool {
        self.keys().1.split_whitespace().any(|own| own == key)
    }

    /// The operation's own key, and the others that it takes.
    fn keys(self) -> (&'static str, &'static str) {
        match self {
            Self::Move => ("move", "to read element default becomes with keep prefer combine alternatives"),
            Self::Convert => (
                "convert",
                "to value values cases read element default nullable becomes with keep prefer combine alternatives import_id",
            ),
            Self::Remove => ("remove", "read element"),
            Self::Set => ("set", "value otherwise pin create as alternatives"),
            Self::Flag => ("flag", ""),
            Self::Relink => ("relink", "to from take with otherwise read"),
            Self::Reshape => ("reshape", "as to read value key fields otherwise"),
            Self::Retype => ("retype", "then use state moved_since import_id config_id for_each"),
            Self::Extract => ("extract", "to link then use import_id exists reads after"),
            Self::Dissolve => ("dissolve", "part"),
            Self::Fold => ("fold", "by where to value order"),
            Self::Moved => ("moved", "to key keys call_key exists import_id for_each keep"),
            Self::Forget => ("forget", ""),
            Self::Expect => ("expect", ""),
        }
    }
}

/// An entry that has exactly one operation, and no keys of another.
pub(super) struct Keys<'a> {
    pub entry: &'a Located<RuleEntry>,
    pub context: &'a Context<'a>,
    pub keyword: Keyword,
}

impl<'a> Keys<'a> {
    pub fn new(entry: &'a Located<RuleEntry>, context: &'a Context<'a>) -> Result<Self, Problem> {
        let all = || Keyword::value_variants().iter().copied();
        let mut present = all().filter(|keyword| entry.has(keyword.name()));
        let Some(keyword) = present.next().filter(|&first| first != Keyword::Expect || context.is_module()) else {
            let is_offered = |keyword: &Keyword| match keyword {
                Keyword::Moved | Keyword::Forget | Keyword::Expect => context.is_module(),
                Keyword::Relink | Keyword::Reshape | Keyword::Extract | Keyword::Dissolve | Keyword::Fold => {
                    !context.is_module()
                }
                _ => true,
            };
            let names: Vec<_> = all().filter(is_offered).map(Keyword::name).collect();
            return Err(entry.origin.problem("the rule has no operation", format!("add one of: {}", names.join(", "))));
        };
        let operation = keyword.name();
        if let Some(second) = present.find(|&second| second != Keyword::Expect).map(Keyword::name) {
            let message = format!("the rule has two operations, `{operation}` and `{second}`");
            return Err(entry.at(second).problem(message, "give each a rule of its own"));
        }
        let allowed =
            |key: &str| key == operation || keyword.has_key(key) || COMMON_KEYS.split(' ').any(|own| own == key);
        if let Some((key, _)) = entry.keys.iter().find(|(key, _)| !allowed(key)) {
            let owners: Vec<_> = all().filter(|keyword| keyword.has_key(key)).map(Keyword::name).collect();
            let advice = format!("remove it, or use `{}`", owners.join("` or `"));
            return Err(entry.at(key).problem(format!("`{key}` is not a key of `{operation}`"), advice));
        }
        let keys = Self { entry, context, keyword };
        keys.check_kind_of_pack().map(|()| keys)
    }

    /// One operation for each listed path. `then` holds the nested rules.
    pub fn operations(&self, then: Vec<Arc<Rule>>) -> Result<Vec<Operation>, Problem> {
        let rule = &self.entry.value;
        let single = match self.keyword {
            Keyword::Move | Keyword::Convert => Operation::Convert(self.convert()?),
            Keyword::Set => Operation::Set(self.set()?),
            Keyword::Relink => Operation::Relink(self.relink()?),
            Keyword::Reshape => {
                if rule.reshape.len() > 1 {
                    self.at_most_one(&["reshape", "to"])?;
                }
                self.paths(&rule.reshape)?;
                return rule.reshape.iter().map(|path| self.reshape(path).map(Operation::Reshape)).collect();
            }
            Keyword::Dissolve => Operation::Dissolve(self.dissolve()?),
            Keyword::Fold => Operation::Fold(self.fold()?),
            Keyword::Retype => Operation::Retype(self.retype(then)?),
            Keyword::Extract => Operation::Extract(self.extract(then)?),
            Keyword::Moved | Keyword::Forget => Operation::Moved(self.moved()?.into()),
            Keyword::Expect => Operation::Expect,
            Keyword::Remove => {
                self.needs(&["note", "review"], "`note` says why nothing is lost, `review` says what is")?;
                let read = self.optional("read", &rule.read, &[])?;
                let element = self.optional("element", &rule.element, &[])?;
                let remove = |path| Operation::Remove(Remove { path, read: read.clone(), element: element.clone() });
                return Ok(self.paths(&rule.remove)?.into_iter().map(remove).collect());
            }
            Keyword::Flag => {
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
        if self.keyword == Keyword::Move {
            self.needs(&["to"], "name the new path")?;
        } else {
            self.needs(
                &["value", "values", "cases", "read", "default", "becomes", "import_id"],
                "for a plain rename, use `move`",
            )?;
        }
        let (from, to) = self.ends(rule.r#move.as_ref().or(rule.convert.as_ref()))?;
        if self.keyword == Keyword::Move && from == to {
            return Err(self.entry.at("to").problem("`to` is the path itself", "to change a value, use `convert`"));
        }
        self.at_most_one(&["when", "import_id"])?;
        if rule.import_id.is_some() && (*from != ["id"] || rule.resource.is_empty()) {
            let message = "`import_id` converts the ids in `import` blocks";
            return Err(self.entry.at("import_id").problem(message, "use it with `resource` and `convert = \"id\"`"));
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
            element: self.optional("element", &rule.element, &["new"])?,
            nullable: rule.nullable,
            default: self.optional("default", &rule.default, &[])?,
            becomes: rule.becomes,
            with: self.names("with", &rule.with)?,
            keep: rule.keep,
            import_id: self.optional("import_id", &rule.import_id, &["old"])?,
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
            otherwise: self.optional("otherwise", &rule.otherwise, &[])?,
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
            take: self.path("take", rule.take.as_deref().unwrap_or_default())?.dotted(),
            with: self.names("with", &rule.with)?,
            otherwise: self.optional("otherwise", &rule.otherwise, &["old"])?,
            read: self.optional("read", &rule.read, &["new"])?,
        })
    }

    fn reshape(&self, path: &String) -> Result<Reshape, Problem> {
        let rule = &self.entry.value;
        let own: &[&str] = match rule.r#as {
            Some(As::Object | As::List | As::Elements) => &["value"],
            Some(As::Map) => &["key", "value"],
            Some(As::Blocks | As::Block) => &["fields"],
            Some(As::Flag) | None => &[],
        };
        self.needs(&["as"], "write one of: object, list, elements, map, flag, blocks, block")?;
        if let Some(key) = ["key", "value", "fields"].into_iter().find(|key| self.entry.has(key) && !own.contains(key))
        {
            return Err(self.entry.at(key).problem(format!("this shape takes no `{key}`"), REFERENCE));
        }
        let value = self.optional("value", &rule.value, &["old"])?;
        let fields = || {
            self.needs(&["fields"], "name the arguments of the new block: fields = { name = \"item\" }")?;
            let field = |(name, code)| Ok((self.name("fields", name)?, self.expression("fields", code, &["old"])?));
            as_written(&rule.fields).into_iter().map(field).collect::<Result<Vec<_>, Problem>>()
        };
        let shape = match (rule.r#as, self.optional("key", &rule.key, &["old"])?, value) {
            (Some(As::Object), _, value) => Shape::Object { value },
            (Some(As::List), _, value) => Shape::List { value },
            (Some(As::Elements), _, Some(value)) => Shape::Elements { value },
            (Some(As::Elements), ..) => return Err(self.entry.at("as").problem("this shape needs `value`", REFERENCE)),
            (Some(As::Map), Some(key), Some(value)) => Shape::Map { key, value },
            (Some(As::Map), ..) => return Err(self.entry.at("as").problem("a map needs `key` and `value`", REFERENCE)),
            (Some(As::Blocks), ..) => Shape::Blocks { fields: fields()? },
            (Some(As::Block), ..) => Shape::Block { fields: fields()? },
            (Some(As::Flag) | None, ..) => Shape::Flag,
        };
        let (from, to) = self.ends(Some(path))?;
        let otherwise = self.optional("otherwise", &rule.otherwise, &[])?;
        Ok(Reshape { from, to, shape, otherwise, read: self.optional("read", &rule.read, &["new"])? })
    }

    fn retype(&self, then: Vec<Arc<Rule>>) -> Result<Retype, Problem> {
        let rule = &self.entry.value;
        Ok(Retype {
            to: self.new_type("retype", rule.retype.as_deref())?,
            then,
            state: rule.state.unwrap_or(Handover::Import),
            moved_since: rule
                .moved_since
                .as_ref()
                .map(|at| parse_version(at, &self.entry.at("moved_since")))
                .transpose()?,
            import_id: self.import_id(&[])?,
            config_id: self.optional("config_id", &rule.config_id, &[])?,
            for_each: self.optional("for_each", &rule.for_each, &[])?,
        })
    }

    fn extract(&self, then: Vec<Arc<Rule>>) -> Result<Extract, Problem> {
        let rule = &self.entry.value;
        self.needs(&["to"], "name the new resource's type")?;
        self.paths(&rule.extract)?;
        let link =
            |(name, attribute): (_, &String)| Ok((self.name("link", name)?, self.path("link", attribute)?.dotted()));
        Ok(Extract {
            names: self.names("extract", &rule.extract)?,
            to: self.new_type("to", rule.to.as_deref())?,
            link: as_written(&rule.link).into_iter().map(link).collect::<Result<_, Problem>>()?,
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

    /// Parses the expression of `key`, if it is written. `defined` says which of `old` and `new` it may use.
    pub fn optional(&self, key: &str, code: &Option<Code>, defined: &[&str]) -> Result<Option<Expr>, Problem> {
        code.as_ref().map(|code| self.expression(key, code, defined)).transpose()
    }

    pub(super) fn expression(&self, key: &str, code: &Code, defined: &[&str]) -> Result<Expr, Problem> {
        let expr = expression::parse(code, key, self.entry)?;
        if self.context.thorough {
            expression::check(&expr, key, defined, self.context.provider, &self.entry.at(key))?;
        }
        Ok(expr)
    }

    pub(super) fn new_type(&self, key: &str, name: Option<&str>) -> Result<String, Problem> {
        let (name, provider) = (name.unwrap_or_default(), self.context.provider);
        if self.context.is_module() {
            let advice = "write \".\" for the root module, or a directory such as \"modules/name\"";
            let problem = || self.entry.at(key).problem(format!("`{name}` is not a submodule"), advice);
            return is_submodule(name).then(|| name.to_owned()).ok_or_else(problem);
        }
        // Terraform's built-in type only holds a value.
        if !is_type_of(provider, name) && (key, name) != ("retype", "terraform_data") {
            let advice = format!("a rule may only write types of its pack's provider: `{provider}_…`");
            return Err(self.entry.at(key).problem(format!("`{name}` is not a type of {provider}"), advice));
        }
        Ok(name.to_owned())
    }

    /// The operation's path and `to`, which defaults to it.
    fn ends(&self, from: Option<&String>) -> Result<(AttributePath, AttributePath), Problem> {
        let from = self.path(self.keyword.name(), from.map_or("", String::as_str))?;
        let to = self.entry.value.to.as_ref().map_or_else(|| Ok(from.clone()), |to| self.path("to", to))?;
        if self.context.is_module() {
            self.check_ends(&from, &to)?;
        }
        Ok((from, to))
    }

    fn paths(&self, texts: &[String]) -> Result<Vec<AttributePath>, Problem> {
        if texts.is_empty() {
            return Err(self.entry.at(self.keyword.name()).problem("the list is empty", "name at least one path"));
        }
        texts.iter().map(|text| self.path(self.keyword.name(), text)).collect()
    }

    pub fn path(&self, key: &str, text: &str) -> Result<AttributePath, Problem> {
        if self.context.is_module() && key != "expect" {
            return self.input_path(key, text);
        }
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

    pub(super) fn name(&self, key: &str, text: &String) -> Result<String, Problem> {
        if !is_plain_name(text) {
            return Err(self.entry.at(key).problem(format!("`{text}` is not a name"), "write one name, without dots"));
        }
        Ok(text.clone())
    }

    pub(super) fn needs(&self, any_of: &[&str], advice: &str) -> Result<(), Problem> {
        if any_of.iter().any(|key| self.entry.has(key)) {
            return Ok(());
        }
        let message = format!("`{}` needs `{}`", self.keyword.name(), any_of.join("` or `"));
        Err(self.entry.at(self.keyword.name()).problem(message, advice))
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
