//! What is particular to the rules of a module's pack: submodules, paths through values, and steps inside the module.

use super::expression::Uses;
use super::format::Code;
use super::is_submodule;
use super::operation::{Keys, Keyword};
use crate::hcl::Expr;
use crate::model::{Address, AttributePath, ELEMENT, Mode, StateExpressions};
use crate::rules::{Moved, Operation, Origin, Problem};
use crate::schema::interface::{OUTPUT, RESOURCE};

/// The arguments of a `module` block that are no inputs.
pub const META_ARGUMENTS: [&str; 6] = ["source", "version", "count", "for_each", "providers", "depends_on"];
const MODULE_KEYS: [&str; 6] = ["module", "moved", "forget", "nullable", "element", "for_each"];
const PROVIDER_KEYS: [&str; 13] = [
    "dissolve",
    "fold",
    "moved_since",
    "resource",
    "data",
    "provider",
    "relink",
    "reshape",
    "extract",
    "as",
    "becomes",
    "state",
    "config_id",
];
/// What the expressions of a step see of an instance.
const OF_INSTANCE: [&str; 4] = ["key", "state", "item", "index"];

/// The submodule of a `module` key, and the path that follows its colon.
pub fn target(text: &str, at: &Origin) -> Result<(String, AttributePath), Problem> {
    let (submodule, prefix) = match text.split_once(':') {
        Some((submodule, prefix)) => (submodule, AttributePath::parse_input(prefix)),
        None => (text, Some(AttributePath::default())),
    };
    let advice =
        "write \".\" for the root module or a directory such as \"modules/name\", and any prefix after a colon";
    let found =
        prefix.filter(|_| is_submodule(&submodule.replace('*', "x"))).map(|prefix| (submodule.to_owned(), prefix));
    found.ok_or_else(|| at.problem(format!("`{text}` is not a submodule"), advice))
}

/// The operation with `prefix` before each of its paths.
pub fn prefixed(operation: &Operation, prefix: &[String], at: &Origin) -> Result<Operation, Problem> {
    let mut operation = operation.clone();
    let has_input = !operation.path().is_empty() && !operation.is_about_output();
    let paths = operation.paths_mut();
    if !prefix.is_empty() && (paths.is_empty() || !has_input) {
        return Err(at.problem("only the path of an input takes a prefix", "give this rule a `module` without one"));
    }
    paths.into_iter().for_each(|path| *path = [prefix, path].concat().into());
    Ok(operation)
}

impl Keys<'_> {
    /// Refuses the keys that belong to the other kind of pack.
    pub(super) fn check_kind_of_pack(&self) -> Result<(), Problem> {
        let (foreign, kind): (&[&str], _) =
            if self.context.is_module() { (&PROVIDER_KEYS, "module") } else { (&MODULE_KEYS, "provider") };
        let is_foreign = |key: &str| match (key, self.keyword) {
            ("import_id", Keyword::Convert | Keyword::Retype) => self.context.is_module(),
            ("otherwise", Keyword::Set) | ("expect", Keyword::Expect) => !self.context.is_module(),
            _ => foreign.contains(&key),
        };
        match self.entry.keys.iter().find(|(key, _)| is_foreign(key)) {
            Some((key, _)) => {
                Err(self.entry.at(key).problem(format!("`{key}` has no use here in a {kind}'s pack"), "remove it"))
            }
            None => Ok(()),
        }
    }

    pub(super) fn input_path(&self, key: &str, text: &str) -> Result<AttributePath, Problem> {
        let problem = |what: &str, advice: &str| self.entry.at(key).problem(format!("`{text}` {what}"), advice);
        let path =
            AttributePath::parse_input(text).filter(|path| path[0] != ELEMENT && path[path.len() - 1] != ELEMENT);
        let advice = "write names joined by dots, with `*` between two for the elements of a list or map";
        match path.ok_or_else(|| problem("is not a path", advice))? {
            path if META_ARGUMENTS.contains(&path[0].as_str()) && !self.has_prefixes() => {
                Err(problem("belongs to Terraform itself", "rules change only what the module defines"))
            }
            path if path[0] == RESOURCE && path.len() == 3 => {
                Err(problem("is a resource inside the module", "use `moved` or `forget`, or `flag = true`"))
            }
            path if path[0] == OUTPUT && path.len() > 2 => {
                Err(problem("is a part of an output", "name the output, and get the old value back with `read`"))
            }
            path => Ok(path),
        }
    }

    fn has_prefixes(&self) -> bool {
        let modules = &self.entry.value.module;
        !modules.is_empty() && modules.iter().all(|module| module.contains(':'))
    }

    /// Refuses a move that has no meaning for a call.
    pub(super) fn check_ends(&self, from: &[String], to: &[String]) -> Result<(), Problem> {
        let is_output = |path: &[String]| path[0] == OUTPUT && path.len() == 2;
        let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
        let (what, advice) = match self.keyword {
            _ if is_output(from) != is_output(to) => ("an input and an output cannot become each other", "use `read`"),
            Keyword::Set if is_output(from) => ("an output cannot be set", "use `remove` with `read`"),
            _ if from[shared..].iter().any(|name| name == ELEMENT) => {
                ("a key cannot move out of the elements of a collection", "`convert` the collection with a `for`")
            }
            _ if from != to && (shared == from.len() || shared == to.len()) => {
                ("a value cannot move into or over itself", "`convert` the outer one with a `value`")
            }
            _ => return Ok(()),
        };
        Err(self.entry.at(self.keyword.name()).problem(what, advice))
    }

    pub(super) fn moved(&self) -> Result<Moved, Problem> {
        let rule = &self.entry.value;
        let name = self.keyword.name();
        let from = self.address(name, rule.moved.as_ref().or(rule.forget.as_ref()).map_or("", String::as_str))?;
        let to = match (self.keyword, &rule.to) {
            (Keyword::Forget, _) => None,
            (_, Some(to)) => Some(self.address("to", to)?),
            _ => Some(from.clone()),
        };
        let problem = |key: &str, what: &str, advice: &str| Err(self.entry.at(key).problem(what, advice));
        if to.as_ref().is_some_and(|to| to.type_name != from.type_name) && rule.import_id.is_none() {
            return problem("to", "an object cannot move to another type", "give it an `import_id`");
        }
        if let Some(key) = ["keep", "for_each"].into_iter().find(|key| self.entry.has(key) && rule.import_id.is_none())
        {
            return problem(key, &format!("`{key}` is about an import"), "add `import_id`");
        }
        if to.as_ref() == Some(&from) && (rule.import_id.is_some() || rule.key.is_none() && rule.call_key.is_none()) {
            return problem(name, "the address stays as it is", "add `to`, or for a move `key`");
        }

        let over_state = |key: &str, code: &Option<Code>| -> Result<Option<String>, Problem> {
            match self.optional(key, code, &[])? {
                Some(expr) if names_an_input(&expr) => {
                    let advice = "use `key` and `state.NAME`; `key` may use inputs instead if the rule has `keys`";
                    Err(self.entry.at(key).problem(format!("`{key}` names something that no state holds"), advice))
                }
                found => Ok(found.map(|expr| expr.text().to_owned())),
            }
        };
        let (keys, key) = (self.optional("keys", &rule.keys, &[])?, self.optional("key", &rule.key, &[])?);
        let call_key = self.optional("call_key", &rule.call_key, &[])?;
        let needs_inputs = keys.is_some() && key.iter().chain(&call_key).any(names_an_input);
        let needs_state = |expr: &Expr| OF_INSTANCE[1..].iter().any(|name| expr.mentions(name));
        if needs_inputs && key.iter().chain(&call_key).any(needs_state) {
            return problem("key", "the key names both inputs and the state", "use one of them");
        }
        let expressions = StateExpressions {
            key: if needs_inputs { None } else { over_state("key", &rule.key)? },
            call_key: if needs_inputs { None } else { over_state("call_key", &rule.call_key)? },
            exists: over_state("exists", &rule.exists)?,
            import_id: over_state("import_id", &rule.import_id)?,
            for_each: over_state("for_each", &rule.for_each)?,
        };
        let keys = keys.filter(|_| !key.iter().chain(&call_key).any(needs_state));
        let names = from.to_string();
        let path = AttributePath::from_dotted(&format!("{RESOURCE}.{names}"));
        Ok(Moved { path, from, to, keys, key, call_key, needs_inputs, expressions, keep: rule.keep })
    }

    pub(super) fn address(&self, key: &str, text: &str) -> Result<Address, Problem> {
        let address = text.parse().ok().filter(|it: &Address| it.mode == Mode::Managed && *it == it.without_keys());
        let advice = "write TYPE.NAME as the module's code has it, without keys; `module.NAME.` may come first";
        address.ok_or_else(|| self.entry.at(key).problem(format!("`{text}` is not a resource"), advice))
    }
}

fn names_an_input(expr: &Expr) -> bool {
    Uses::of(expr).paths.iter().any(|path| !OF_INSTANCE.contains(&path[0].as_str()))
}
