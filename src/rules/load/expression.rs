//! What a rule's expression refers to, and whether it may.

use super::format::Code;
use super::is_type_of;
use super::read::Located;
use crate::eval::{Property, properties, pure_functions};
use crate::hcl::{Expr, Kind};
use crate::model::provider_address::type_of;
use crate::model::{AttributePath, PathStep};
use crate::rules::{Origin, Problem, is_module, suggest};

/// The functions that the rule format adds to Terraform's.
const OWN_FUNCTIONS: [&str; 14] = [
    "cut", "data", "fail", "has", "known", "linked", "outline", "position", "present", "seen", "source", "target",
    "type", "written",
];

/// Those that only a module's pack has.
const CALL_FUNCTIONS: [&str; 4] = ["input", "key", "shape", "without"];

/// The names and functions that an expression uses.
#[derive(Default)]
pub struct Uses {
    /// Each free name with the attributes that follow it, indexes left out.
    pub paths: Vec<AttributePath>,
    functions: Vec<String>,
    /// The first argument of each `data(…)`, if it is a plain string.
    pub data_types: Vec<Option<String>>,
}

impl Uses {
    pub fn of(expr: &Expr) -> Self {
        let mut uses = Self::default();
        uses.visit(expr, &[]);
        uses
    }

    fn visit(&mut self, node: &Expr, bound: &[&str]) {
        let (root, steps) = node.chain();
        match root.kind() {
            Kind::Name if !bound.contains(&root.text()) => {
                let names = std::iter::once(root.text()).chain(steps.iter().filter_map(|step| step.attribute_name()));
                self.paths.push(names.map(PathStep::Name).collect());
            }
            Kind::For(clause) => {
                self.visit(root.child(0), bound);
                let inner: Vec<&str> =
                    bound.iter().copied().chain(clause.key.as_deref()).chain([&*clause.value]).collect();
                root.children().skip(1).for_each(|child| self.visit(child, &inner));
            }
            _ => {
                if root.function_name() == Some("data") {
                    self.data_types.push(root.children().next().and_then(Expr::as_string));
                }
                self.functions.extend(root.function_name().map(str::to_owned));
                root.children().for_each(|child| self.visit(child, bound));
            }
        }
        steps.iter().flat_map(|step| step.children().skip(1)).for_each(|key| self.visit(key, bound));
    }
}

/// Splits a path of [`Uses`] into the place where it starts and the names that lead on from there.
///
/// `old` starts at the rule's `source`, and `self` at the top. Any other name starts in the nested block at `place`, or
/// one level further out for each `parent`.
pub fn resolve<'a>(used: &'a [String], source: &'a [String], place: &'a [String]) -> (&'a [String], &'a [String]) {
    let ups = used.iter().take_while(|name| *name == "parent").count().min(used.len() - 1);
    match used[0].as_str() {
        "old" => (source, &used[1..]),
        "self" => (&[], &used[1..]),
        _ => (&place[..place.len().saturating_sub(ups)], &used[ups..]),
    }
}

pub(super) fn parse<T>(code: &Code, key: &str, entry: &Located<T>) -> Result<Expr, Problem> {
    let parsed = match code {
        Code::Text(text) => Expr::parse(text.trim()),
        Code::Bool(value) => Expr::parse(&value.to_string()),
        Code::Number(value) => Expr::parse(&value.to_string()),
    };
    parsed.map_err(|error| {
        let advice = "write one HCL expression; a string needs its own quotes: '\"text\"'";
        entry.at(key).problem(format!("`{key}` is not an expression: {}", error.message), advice)
    })
}

/// The `when` of a `[[harmless]]` entry is evaluated on a plan's values, without the code and without Terraform.
pub(super) fn check_premise(expr: &Expr, at: &Origin) -> Result<(), Problem> {
    let uses = Uses::of(expr);
    let folds = |name: &str| Property::Folded.holds_for(name) || matches!(name, "try" | "can" | "coalesce");
    let functions = uses.functions.iter().filter(|name| !folds(name));
    let names = uses.paths.iter().map(|path| &path[0]).filter(|name| matches!(name.as_str(), "self" | "parent"));
    match functions.chain(names).next() {
        Some(name) => {
            let advice = "use `old`, `new`, the attributes beside the path, and functions that fold";
            Err(at.problem(format!("`{name}` cannot be evaluated on a plan"), advice))
        }
        None => Ok(()),
    }
}

/// `defined` says which of `old` and `new` exist here. Other names are arguments, which only a schema can confirm.
pub fn check(expr: &Expr, key: &str, defined: &[&str], provider: &str, at: &Origin) -> Result<(), Problem> {
    let uses = Uses::of(expr);
    for name in &uses.functions {
        if Property::ReadsFiles.holds_for(name) {
            let advice = "rules are data and read no files: flag the argument with advice instead";
            return Err(at.problem(format!("a rule may not call `{name}`"), advice));
        }
        let is_own =
            OWN_FUNCTIONS.contains(&name.as_str()) || is_module(provider) && CALL_FUNCTIONS.contains(&name.as_str());
        if properties(name).is_none() && !is_own {
            let advice = suggest(
                name,
                pure_functions().chain(OWN_FUNCTIONS),
                "use a Terraform function that depends only on its input",
            );
            return Err(at.problem(format!("unknown function `{name}` in `{key}`"), advice));
        }
    }
    // The last part of a module's address is its main provider.
    let (is_call, provider) = (is_module(provider), type_of(provider));
    let is_allowed = |name: &String| is_type_of(provider, name) && (!is_call || name.contains('_'));
    if is_call && !uses.data_types.is_empty() && matches!(key, "read" | "element") {
        return Err(
            at.problem(format!("`{key}` cannot add a data source"), "leave it out, so that reads get a finding")
        );
    }
    if uses.data_types.iter().any(|name| !name.as_ref().is_some_and(is_allowed)) {
        let advice = format!("write the type as a plain string: data(\"{provider}_…\", {{ … }})");
        return Err(at.problem("`data` may only add a data source of the pack's own provider", advice));
    }
    for path in &uses.paths {
        let name = path[0].as_str();
        let advice = match name {
            "old" | "new" if defined.contains(&name) => continue,
            "old" | "new" if defined.is_empty() => "name an argument instead".to_owned(),
            "old" | "new" => format!("here the value is `{}`", defined.join("` or `")),
            "each" if is_call => continue,
            "var" | "local" | "module" | "each" | "terraform" if path.len() > 1 => {
                "a rule sees only the block that it applies to".to_owned()
            }
            _ if name.starts_with(char::is_uppercase) => format!("a string needs its own quotes: '\"{name}\"'"),
            _ => continue,
        };
        return Err(at.problem(format!("`{name}` is not defined in `{key}`"), advice));
    }
    Ok(())
}
