//! Whether the types, paths and names that a pack's rules read exist.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::Outline;
use super::{Against, rules_of};
use crate::hcl::Expr;
use crate::model::{AttributePath, Expect};
use crate::rules::load::expression::Uses;
use crate::rules::{suggest, *};
use crate::schema::{Subject, Type};

pub fn check(against: &Against) -> Vec<Problem> {
    let mut by_type: BTreeMap<_, Vec<&Rule>> = BTreeMap::new();
    let has_schema =
        |rule: &Rule| against.schemas(|known| rule.removed.as_ref().is_none_or(|at| known < at)).next().is_some();
    for rule in against.pack.rules.iter().filter(|rule| !rule.unchecked && has_schema(rule)) {
        by_type.entry((rule.subject, &rule.type_name)).or_default().push(rule);
    }
    let mut problems = Vec::new();
    for ((subject, pattern), rules) in by_type {
        let blocks = |rule: &Rule| {
            let removed = rule.removed.clone();
            let schemas = against.schemas(move |known| removed.as_ref().is_none_or(|removed| known < removed));
            schemas.flat_map(|schema| schema.matching(subject, pattern)).map(|(_, block)| block)
        };
        let anywhere = against.outline(subject, pattern);
        for rule in rules {
            let mut old = Outline::of(blocks(rule));
            if blocks(rule).next().is_none() {
                let known: BTreeSet<_> = against.schemas(|_| true).flat_map(|s| s.of(subject)).map(|t| t.0).collect();
                let advice = suggest(pattern, known.into_iter().filter(|name| name != pattern), UNCHECKED);
                let message = format!("the old schema has no {} `{pattern}`", subject.keyword());
                problems.push(rule.origin.problem(message, advice));
                continue;
            }
            let original = old.clone();
            let earlier = rules_of(against.packs, subject, pattern).take_while(|earlier| earlier.id != rule.id);
            earlier.filter(|earlier| earlier.major == rule.major).for_each(|earlier| old.apply(earlier));
            Scope { against, old: [&original, &old], new: &anywhere, problems: &mut problems }.rule(rule);
        }
    }
    problems
}

/// Arguments of Terraform's own, which no provider's schema shows.
const META: [&str; 6] = ["provider", "alias", "count", "for_each", "depends_on", "lifecycle"];
const UNCHECKED: &str = "correct it; if these schemas cannot show it, say why with `unchecked = \"…\"`";

struct Scope<'a, 'p> {
    against: &'a Against<'a>,
    /// Before and after the earlier rules; one with a guard may have left either.
    old: [&'a Outline<'a>; 2],
    /// The resulting type, in any version.
    new: &'a Outline<'a>,
    problems: &'p mut Vec<Problem>,
}

impl Scope<'_, '_> {
    fn rule(&mut self, rule: &Rule) {
        let operation = &rule.operation;
        let (old, all) = (self.old, [self.old[0], self.old[1], self.new]);
        match operation {
            Operation::Set(_) => {}
            Operation::Flag(path) => self.path(rule, path, &all),
            Operation::Extract(extract) => {
                let linked = extract.link.iter().map(|(_, attribute)| attribute);
                for name in extract.names.iter().chain(&extract.reads).chain(linked) {
                    self.path(rule, &AttributePath::parse(name).unwrap_or_default(), &old);
                }
            }
            _ => self.path(rule, operation.path(), &old),
        }
        operation.consumed().for_each(|path| self.path(rule, &path, &old));
        if let Operation::Relink(relink) = operation {
            self.links(rule, relink);
        }

        let source = operation.path();
        let parent = |path: &'_ [String]| path[..path.len().saturating_sub(1)].to_vec();
        let mut places = vec![parent(source), parent(operation.target().unwrap_or(source))];
        if matches!(operation, Operation::Reshape(_) | Operation::Flag(_)) {
            places.push(source.to_vec());
        }
        for expr in rule.when.iter().chain(expressions(operation)) {
            self.names(rule, expr, &places, &all);
        }

        let (Operation::Retype(Retype { to, .. }) | Operation::Extract(Extract { to, .. })) = operation else {
            return rule.expect.iter().for_each(|expect| self.expected(rule, expect, self.new));
        };
        let new = self.against.outline(rule.subject, to);
        if let Operation::Retype(Retype { config_id: Some(id), .. }) = operation {
            self.names(rule, id, &places, &[&new]);
        }
        rule.expect.iter().for_each(|expect| self.expected(rule, expect, &new));
        let mut original = Outline::default();
        for outline in old {
            outline.children.iter().for_each(|(name, child)| original.put(std::slice::from_ref(name), child.clone()));
        }
        let mut current = original.clone();
        for nested in operation.nested() {
            if !nested.unchecked {
                let (against, problems) = (self.against, &mut *self.problems);
                Scope { against, old: [&original, &current], new: &new, problems }.rule(nested);
            }
            current.apply(nested);
        }
    }

    fn expected(&mut self, rule: &Rule, expect: &Expect, new: &Outline) {
        if !new.children.is_empty() {
            self.path(rule, &expect.path, &[new]);
        }
    }

    fn path(&mut self, rule: &Rule, path: &[String], outlines: &[&Outline]) {
        let found = |length: usize| outlines.iter().filter_map(move |outline| outline.get(&path[..length]));
        if let Some(length) = (1..=path.len()).find(|&length| found(length).next().is_none()) {
            let is_map = |parent: &Outline| parent.field.is_some_and(|field| matches!(field.kind, Type::Map(_)));
            if found(length - 1).any(|parent| parent.opaque || is_map(parent)) {
                return;
            }
            let known = found(length - 1).flat_map(|parent| parent.children.keys()).map(String::as_str);
            let message = format!("`{}` is not in the schema", rule.subject.address(&rule.type_name, &path[..length]));
            self.problems.push(rule.origin.problem(message, suggest(&path[length - 1], known, UNCHECKED)));
        }
    }

    fn links(&mut self, rule: &Rule, relink: &Relink) {
        for (type_name, attribute) in &relink.sources {
            let outlines = [Subject::Resource, Subject::Data].map(|subject| self.against.outline(subject, type_name));
            let foreign = type_name.split('_').next() != rule.type_name.split('_').next();
            for name in [attribute, &relink.take].into_iter().filter(|_| !foreign) {
                let path = AttributePath::parse(name).unwrap_or_default();
                if outlines.iter().all(|outline| outline.get(&path).is_none()) {
                    let known = outlines.iter().flat_map(|outline| outline.children.keys()).map(String::as_str);
                    let message = format!("`{type_name}.{name}` is not in the schema");
                    self.problems.push(rule.origin.problem(message, suggest(name, known, UNCHECKED)));
                }
            }
        }
    }

    /// Each name must be an argument at one of `places`.
    fn names(&mut self, rule: &Rule, expr: &Expr, places: &[Vec<String>], outlines: &[&Outline]) {
        let uses = Uses::of(expr);
        for name in uses.data_types.iter().flatten() {
            if self.against.outline(Subject::Data, name).children.is_empty() {
                self.problems.push(rule.origin.problem(format!("there is no data source `{name}`"), UNCHECKED));
            }
        }
        let source = rule.operation.path();
        for used in &uses.paths {
            let (places, rest) = match used[0].as_str() {
                "new" | "item" | "key" => continue,
                _ if META.contains(&used[usize::from(used[0] == "self" && used.len() > 1)].as_str()) => continue,
                "old" => (vec![source.to_vec()], &used[1..]),
                "self" => (vec![Vec::new()], &used[1..]),
                "parent" if used.len() > 1 => {
                    let up = used.iter().take_while(|name| *name == "parent").count();
                    (places.iter().map(|place| place[..place.len().saturating_sub(up)].to_vec()).collect(), &used[up..])
                }
                _ => (places.to_vec(), &used[..]),
            };
            let scopes = || places.iter().flat_map(|place| outlines.iter().filter_map(|outline| outline.get(place)));
            // Below a value without members, such as a map, any name may follow.
            let holds = |scope: &Outline| {
                let missing = (1..=rest.len()).find(|&length| scope.get(&rest[..length]).is_none());
                missing.is_none_or(|length| scope.get(&rest[..length - 1]).is_some_and(|at| at.children.is_empty()))
            };
            if scopes().next().is_some() && !scopes().any(holds) {
                let known = scopes().flat_map(|scope| scope.children.keys()).map(String::as_str);
                let advice = "name an argument of this block; a string needs its own quotes: '\"text\"'";
                let advice = suggest(&rest[0], known.filter(|name| **name != rest[0]), advice);
                self.problems.push(rule.origin.problem(format!("`{}` is not defined", used.join(".")), advice));
            }
        }
    }
}

/// All but `config_id`, which speaks of the new type.
fn expressions(operation: &Operation) -> Vec<&Expr> {
    let mut found: Vec<&Expr> = Vec::new();
    match operation {
        Operation::Convert(convert) => {
            found.extend(convert.read.iter().chain(&convert.default).chain(&convert.alternatives));
            if let Conversion::Value(value) = &convert.value {
                found.push(value);
            }
            if let Both::Combine(combine) = &convert.both {
                found.push(combine);
            }
        }
        Operation::Remove(remove) => found.extend(&remove.read),
        Operation::Set(set) => {
            found.extend(&set.alternatives);
            if let SetValue::Value(value) = &set.value {
                found.push(value);
            }
        }
        Operation::Relink(relink) => found.extend(relink.otherwise.iter().chain(&relink.read)),
        Operation::Reshape(reshape) => {
            found.extend(&reshape.read);
            match &reshape.shape {
                Shape::Object { value } | Shape::List { value } => found.extend(value),
                Shape::Map { key, value } => found.extend([key, value]),
                Shape::Blocks { fields } | Shape::Block { fields } => found.extend(fields.iter().map(|(_, e)| e)),
                Shape::Flag => {}
            }
        }
        Operation::Retype(retype) => found.push(&retype.import_id),
        Operation::Extract(extract) => found.extend(extract.exists.iter().chain([&extract.import_id])),
        Operation::Flag(_) => {}
    }
    found
}
