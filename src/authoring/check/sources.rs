//! Whether the types, paths and names that a pack's rules read exist.

use std::collections::{BTreeMap, BTreeSet};

use super::PackCheck;
use super::outline::Outline;
use crate::hcl::Expr;
use crate::model::{AttributePath, Expect};
use crate::rules::load::expression::{Uses, resolve};
use crate::rules::{Both, Conversion, Operation, Problem, Relink, Retype, Rule, SetValue, Shape, suggest};
use crate::schema::{Subject, Type};

pub fn check(context: &PackCheck) -> Vec<Problem> {
    let mut by_type: BTreeMap<_, Vec<&Rule>> = BTreeMap::new();
    for rule in context.pack.rules.iter().filter(|rule| !rule.unchecked) {
        by_type.entry((rule.subject, &rule.type_name)).or_default().push(rule);
    }
    let mut problems = Vec::new();
    for ((subject, pattern), rules) in by_type {
        let anywhere = context.outline(subject, pattern);
        for rule in rules {
            let schemas: Vec<_> = context.schemas(|known| rule.removed.as_ref().is_none_or(|at| known < at)).collect();
            if schemas.is_empty() {
                continue;
            }
            let blocks: Vec<_> =
                schemas.iter().flat_map(|schema| schema.matching(subject, pattern)).map(|(_, block)| block).collect();
            if blocks.is_empty() {
                let known: BTreeSet<_> = context.schemas(|_| true).flat_map(|s| s.of(subject)).map(|t| t.0).collect();
                let advice = suggest(pattern, known.into_iter().filter(|name| name != pattern), UNCHECKED);
                let message = format!("the old schema has no {} `{pattern}`", subject.keyword());
                problems.push(rule.origin.problem(message, advice));
                continue;
            }
            let original = Outline::of(blocks);
            let mut old = original.clone();
            let earlier = context.rules_of(subject, pattern).take_while(|earlier| earlier.id != rule.id);
            earlier.filter(|earlier| earlier.major == rule.major).for_each(|earlier| old.apply(earlier));
            Scope { context, old: [&original, &old], new: &anywhere, problems: &mut problems }.rule(rule);
        }
    }
    problems
}

/// Arguments of Terraform's own, which no provider's schema shows.
const META: [&str; 6] = ["provider", "alias", "count", "for_each", "depends_on", "lifecycle"];
const UNCHECKED: &str = "correct it; if these schemas cannot show it, say why with `unchecked = \"…\"`";

/// The paths that one rule may read.
struct Scope<'a, 'p> {
    context: &'a PackCheck<'a>,
    /// The block before and after the earlier rules. A rule with a guard may have left either.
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
            Operation::Set(_) | Operation::Retype(_) | Operation::Moved(_) | Operation::Expect => {}
            Operation::Dissolve(dissolve) => {
                for part in &dissolve.parts {
                    self.path(rule, &part.from, &old);
                    let new = self.context.outline(rule.subject, &part.to);
                    let arguments =
                        part.link.iter().map(|(name, _)| name).chain(part.fields.iter().map(|(name, _)| name));
                    arguments.for_each(|name| self.path(rule, std::slice::from_ref(name), &[&new]));
                }
            }
            Operation::Fold(fold) => {
                let hosts = Vec::from_iter(fold.hosts.iter().map(|host| self.context.outline(rule.subject, host)));
                for (argument, attribute) in &fold.by {
                    self.path(rule, std::slice::from_ref(argument), &old);
                    hosts.iter().for_each(|host| self.path(rule, std::slice::from_ref(attribute), &[host]));
                }
                let expressions = rule.when.iter().chain(&fold.value).chain(&fold.order);
                return expressions.for_each(|expr| self.names(rule, expr, &[&[]], &all));
            }
            Operation::Flag(path) => self.path(rule, path, &all),
            Operation::Extract(extract) => {
                let linked = extract.link.iter().map(|(_, attribute)| attribute);
                for name in extract.names.iter().chain(&extract.reads).chain(linked) {
                    self.path(rule, &AttributePath::parse(name).unwrap_or_default(), &old);
                }
            }
            Operation::Convert(_) | Operation::Remove(_) | Operation::Relink(_) | Operation::Reshape(_) => {
                self.path(rule, operation.path(), &old)
            }
        }
        operation.consumed().for_each(|path| self.path(rule, &path, &old));
        if let Operation::Relink(relink) = operation {
            self.links(rule, relink);
        }

        let source = operation.path();
        let target = operation.target().unwrap_or(source);
        let mut places = vec![operation.parent(), &target[..target.len().saturating_sub(1)]];
        if matches!(operation, Operation::Reshape(_) | Operation::Flag(_)) {
            places.push(source);
        }
        // A data source is not imported.
        let own = expressions(operation)
            .into_iter()
            .filter(|_| rule.subject != Subject::Data || operation.new_type().is_none());
        for expr in rule.when.iter().chain(own) {
            self.names(rule, expr, &places, &all);
        }

        let Some(to) = operation.new_type() else {
            return rule.expect.iter().for_each(|expect| self.expected(rule, expect, self.new));
        };
        let new = self.context.outline(rule.subject, to);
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
                let (context, problems) = (self.context, &mut *self.problems);
                Scope { context, old: [&original, &current], new: &new, problems }.rule(nested);
            }
            current.apply(nested);
        }
    }

    fn expected(&mut self, rule: &Rule, expect: &Expect, new: &Outline) {
        if !new.children.is_empty() {
            self.path(rule, &expect.path, &[new]);
        }
    }

    /// Reports `path` unless one of `outlines` has it.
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
            let outlines = [Subject::Resource, Subject::Data].map(|subject| self.context.outline(subject, type_name));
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

    /// Reports each name in `expr` that is not an argument at one of `places`.
    fn names(&mut self, rule: &Rule, expr: &Expr, places: &[&[String]], outlines: &[&Outline]) {
        let uses = Uses::of(expr);
        for name in uses.data_types.iter().flatten() {
            if self.context.outline(Subject::Data, name).children.is_empty() {
                self.problems.push(rule.origin.problem(format!("there is no data source `{name}`"), UNCHECKED));
            }
        }
        let source = rule.operation.path();
        for used in &uses.paths {
            let argument = &used[usize::from(used[0] == "self" && used.len() > 1)];
            let is_outer_block = used.len() > 1 && used.iter().all(|name| name == "parent");
            if matches!(used[0].as_str(), "new" | "item" | "key" | "parts")
                || META.contains(&argument.as_str())
                || is_outer_block
            {
                continue;
            }
            let (_, rest) = resolve(used, source, &[]);
            let starts = || places.iter().map(|place| resolve(used, source, place).0);
            let scopes = || starts().flat_map(|start| outlines.iter().filter_map(|outline| outline.get(start)));
            // Below a value without members, such as a map, any name may follow.
            let holds = |scope: &Outline| {
                let missing = (1..=rest.len()).find(|&length| scope.get(&rest[..length]).is_none());
                missing.is_none_or(|length| scope.get(&rest[..length - 1]).is_some_and(|at| at.children.is_empty()))
            };
            if scopes().next().is_some() && !scopes().any(holds) {
                let known = scopes().flat_map(|scope| scope.children.keys()).map(String::as_str);
                let advice = "name an argument of this block; a string needs its own quotes: '\"text\"'";
                let advice = suggest(&rest[0], known.filter(|name| **name != rest[0]), advice);
                self.problems.push(rule.origin.problem(format!("`{}` is not defined", used.dotted()), advice));
            }
        }
    }
}

/// The operation's expressions, except `config_id`, which refers to the new type.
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
                Shape::Elements { value } => found.push(value),
                Shape::Map { key, value } => found.extend([key, value]),
                Shape::Blocks { fields } | Shape::Block { fields } => found.extend(fields.iter().map(|(_, e)| e)),
                Shape::Flag => {}
            }
        }
        Operation::Dissolve(dissolve) => found.extend(
            dissolve.parts.iter().flat_map(|part| part.fields.iter().map(|(_, value)| value).chain([&part.import_id])),
        ),
        Operation::Fold(fold) => found.extend(fold.value.iter().chain(&fold.order)),
        Operation::Retype(retype) => found.push(&retype.import_id),
        Operation::Extract(extract) => found.extend(extract.exists.iter().chain([&extract.import_id])),
        Operation::Flag(_) | Operation::Moved(_) | Operation::Expect => {}
    }
    found
}
