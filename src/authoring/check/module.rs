//! Whether what a module's rules read and write exists in the interfaces of its two releases.

use crate::rules::load::call::META_ARGUMENTS;
use crate::rules::load::expression::Uses;
use crate::rules::{Conversion, Operation, Pack, Problem, Rule, SetValue, in_order, suggest};
use crate::schema::interface::{RESOURCE, children, field_at};
use crate::schema::{Block, Schema, Subject};

const UNCHECKED: &str = "correct it; if these releases cannot show it, say why with `unchecked = \"…\"`";
/// The names that an expression has besides inputs.
const OWN_NAMES: [&str; 7] = ["old", "new", "self", "each", "key", "state", "parent"];

pub fn check(pack: &Pack, old: &Schema, new: &Schema) -> Vec<Problem> {
    let mut problems = Vec::new();
    let blocks = |schema, pattern: &str| {
        Vec::from_iter(Schema::matching(schema, Subject::Module, pattern).into_iter().map(|it| it.1))
    };
    for rule in pack.rules.iter().filter(|rule| !rule.unchecked && !rule.draft) {
        let successor = rule.operation.new_type();
        let (before, after) = (blocks(old, &rule.type_name), blocks(new, successor.unwrap_or(&rule.type_name)));
        for (schema, name, side) in [(old, Some(&*rule.type_name), "old"), (new, successor, "new")] {
            if let Some(name) = name.filter(|name| blocks(schema, name).is_empty()) {
                let advice = suggest(name, schema.of(Subject::Module).map(|(name, _)| name), UNCHECKED);
                problems.push(rule.origin.problem(format!("the {side} release has no submodule `{name}`"), advice));
            }
        }
        let is_related =
            |other: &&Rule| other.applies_to(Subject::Module, &rule.type_name) || rule.type_name.contains('*');
        let siblings = in_order(pack.rules.iter().map(|rule| &**rule).filter(is_related));
        let all = Vec::from_iter(siblings.into_iter().flat_map(with_nested));
        for own in with_nested(rule).filter(|own| !own.unchecked) {
            let (earlier, later) = all.split_at(all.iter().position(|other| std::ptr::eq(*other, own)).unwrap_or(0));
            RuleCheck { rule: own, earlier, later: &later[1..], old: &before, new: &after, problems: &mut problems }
                .run();
        }
    }
    problems
}

fn with_nested(rule: &Rule) -> impl Iterator<Item = &Rule> {
    std::iter::once(rule).chain(rule.operation.nested().iter().map(|nested| &**nested))
}

struct RuleCheck<'c> {
    rule: &'c Rule,
    earlier: &'c [&'c Rule],
    later: &'c [&'c Rule],
    /// Each submodule that the rule applies to.
    old: &'c [&'c Block],
    new: &'c [&'c Block],
    problems: &'c mut Vec<Problem>,
}

impl RuleCheck<'_> {
    fn run(&mut self) {
        let (rule, operation) = (self.rule, &self.rule.operation);
        let resource =
            |address: &str| Vec::from_iter([RESOURCE].into_iter().chain(address.split('.').take(2)).map(str::to_owned));
        match operation {
            Operation::Moved(moved) => {
                self.report(&moved.path[..3], self.old, "old");
                moved.to.iter().for_each(|to| self.report(&resource(&to.to_string()), self.new, "new"));
            }
            Operation::Flag(path) if missing(path, self.new).is_none() && !self.new.is_empty() => {}
            _ => self.source(rule.paths().0),
        }
        operation.consumed().for_each(|path| self.source(&path));
        let is_taken = |path: &[String]| {
            let takes = |later: &&Rule| {
                let source = later.paths().0;
                !source.is_empty() && path.starts_with(source)
                    || later.operation.consumed().any(|it| path.starts_with(&it))
            };
            self.later.iter().any(takes)
        };
        if let Some(target) = operation.target().filter(|target| !is_taken(target)) {
            self.report(target, self.new, "new");
        }
        for address in rule.expect.iter().filter_map(|expect| expect.resource.as_ref()) {
            self.report(&resource(address), self.new, "new");
        }
        let value = match operation {
            Operation::Convert(convert) if let Conversion::Value(value) = &convert.value => Some(value),
            Operation::Set(set) if let SetValue::Value(value) = &set.value => Some(value),
            Operation::Moved(moved) => moved.keys.as_ref(),
            _ => None,
        };
        let is_within_input = rule.local.is_some() && !operation.parent().is_empty();
        for used in rule.when.iter().chain(value).flat_map(|expr| Uses::of(expr).paths) {
            let name = match &used[..] {
                [first, name, ..] if first == "self" => name,
                [name, ..] if !is_within_input && !OWN_NAMES.contains(&name.as_str()) => name,
                _ => continue,
            };
            if !META_ARGUMENTS.contains(&name.as_str()) {
                self.source(std::slice::from_ref(name));
            }
        }
    }

    /// A path that is read is the old release's, unless an earlier rule has written there.
    fn source(&mut self, path: &[String]) {
        let mut targets = self.earlier.iter().filter_map(|earlier| earlier.operation.target());
        if !targets.any(|target| path.starts_with(target) || target.starts_with(path)) {
            self.report(path, self.old, "old");
        }
    }

    fn report(&mut self, path: &[String], interfaces: &[&Block], side: &str) {
        let Some(depth) = missing(path, interfaces) else { return };
        let names = |interface: &&Block| match field_at(interface, &path[..depth]) {
            Ok(parent) => children(&parent).map(|all| Vec::from_iter(all.keys().cloned())).unwrap_or_default(),
            Err(_) => interface.fields.keys().cloned().collect(),
        };
        let known = Vec::from_iter(interfaces.iter().flat_map(names));
        let advice = suggest(&path[depth], known.iter().map(String::as_str), UNCHECKED);
        self.problems.push(
            self.rule.origin.problem(format!("the {side} release has no `{}`", path[..=depth].join(".")), advice),
        );
    }
}

/// How many names of the path exist, if every one of the interfaces is certain to lack it.
fn missing(path: &[String], interfaces: &[&Block]) -> Option<usize> {
    let depths: Option<Vec<usize>> = interfaces.iter().map(|interface| field_at(interface, path).err()?).collect();
    depths?.into_iter().max()
}
