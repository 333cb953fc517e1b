//! Whether what a pack's rules write exists in each version that they may be asked to write for.

use std::collections::BTreeSet;

use semver::Version;

use super::PackCheck;
use super::outline::Outline;
use crate::eval::instantiate;
use crate::hcl::Expr;
use crate::model::AttributePath;
use crate::rules::{Operation, Problem, Rule, closest, suggest};
use crate::schema::{Block, Mode, Schema, Subject};

/// `knows_sources` says that every old schema is available, so a required argument that none of them has is missing.
pub fn check(context: &PackCheck, knows_sources: bool) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (version, schema) in context.schema_set.iter().filter(|(version, _)| version.major >= context.pack.major) {
        let mut run = VersionCheck { context, version, schema, knows_sources, problems: &mut problems };
        let mut types = BTreeSet::new();
        for rule in context.pack.rules.iter().filter(|rule| run.is_due(rule)) {
            let schemas = context.schemas(|known| known <= version);
            let matching = schemas.flat_map(|schema| schema.matching(rule.subject, &rule.type_name));
            types.extend(matching.map(|(name, _)| (rule.subject, name)));
        }
        for (subject, name) in types {
            run.follow(subject, name);
        }
    }
    problems
}

/// The check of a pack against one target version.
struct VersionCheck<'a, 'p> {
    context: &'a PackCheck<'a>,
    version: &'a Version,
    schema: &'a Schema,
    knows_sources: bool,
    problems: &'p mut Vec<Problem>,
}

/// The type that an outline comes from, and the one that it is compared with.
struct Types<'a> {
    subject: Subject,
    old_type: &'a str,
    new_type: &'a str,
    /// The `retype` or `extract` that leads there.
    by: Option<&'a Rule>,
}

impl<'a> VersionCheck<'a, '_> {
    /// Whether `rule` must be right for this version. Later rules are responsible for later versions.
    fn is_due(&self, rule: &Rule) -> bool {
        let (pack, version) = (self.context.pack, self.version);
        let first_from = |from: &Version| !self.context.schema_set.keys().any(|known| from <= known && known < version);
        rule.major == pack.major
            && !rule.unchecked
            && self.fires(rule)
            && (pack.to.as_ref().is_some_and(|to| version <= to)
                || first_from(&rule.deprecated)
                || rule.operation.new_type().is_some() && rule.removed.as_ref().is_some_and(first_from))
    }

    fn fires(&self, rule: &Rule) -> bool {
        let mut target = |node: &Expr| {
            let asked = Version::parse(&node.arguments_of("target")?.first()?.as_string()?).ok()?;
            Some(Expr::bool(*self.version >= asked))
        };
        let excluded = |when| instantiate(when, &mut target).as_bool() == Some(false);
        !rule.draft && rule.deprecated <= *self.version && !rule.when.as_ref().is_some_and(excluded)
    }

    /// Takes the outline of one type through its rules, and compares the result with the schema.
    fn follow(&mut self, subject: Subject, name: &'a str) {
        let context = self.context;
        let rules = context.rules_of(subject, name).filter(|rule| rule.major >= context.pack.major);
        let rules: Vec<_> = rules.filter(|rule| self.fires(rule)).collect();
        // The version itself is a source only for a deprecated type that it still has.
        let retypes = || rules.iter().filter(|rule| matches!(rule.operation, Operation::Retype(_)));
        let (replaced, version) = (retypes().any(|rule| rule.when.is_none()), self.version);
        let still_exists = retypes().any(|rule| rule.removed.as_ref().is_none_or(|removed| removed > version));
        let sources = context.schemas(|known| known < version || still_exists && known == version);
        let mut outline = Outline::of(sources.filter_map(|schema| schema.get(subject, name)));
        for rule in rules {
            match &rule.operation {
                Operation::Retype(retype) => self.replace(outline.clone(), rule, name, &retype.to),
                Operation::Extract(extract) => {
                    let mut new = Outline::default();
                    for item in extract.names.iter().map(std::slice::from_ref) {
                        if let Some(old) = outline.take(item) {
                            new.put(item, Outline { always: true, ..old });
                        }
                    }
                    for (argument, _) in &extract.link {
                        new.children.insert(argument.clone(), Outline { always: true, ..Outline::default() });
                    }
                    for attribute in &extract.reads {
                        outline.children.remove(attribute);
                    }
                    self.replace(new, rule, name, &extract.to);
                }
                _ => outline.apply(rule),
            }
        }
        if let Some(block) = self.schema.get(subject, name).filter(|_| !replaced) {
            let types = Types { subject, old_type: name, new_type: name, by: None };
            self.compare(&outline, block, &types, &AttributePath::default(), None);
        }
    }

    /// Does the same for the block that a `retype` or `extract` makes.
    fn replace(&mut self, mut outline: Outline<'a>, rule: &'a Rule, old_type: &'a str, new_type: &'a str) {
        if !self.is_due(rule) {
            return;
        }
        outline.trust_guard(rule);
        let later = self
            .context
            .rules_of(rule.subject, new_type)
            .filter(|later| later.deprecated > rule.since || later.removed.as_ref().is_some_and(|at| *at > rule.since));
        let nested = rule.operation.nested().iter().map(|nested| &**nested);
        let steps: Vec<_> = nested.chain(later).filter(|step| self.fires(step)).collect();
        if steps.iter().any(|step| matches!(step.operation, Operation::Retype(_))) {
            return;
        }
        let Some(block) = self.schema.get(rule.subject, new_type) else {
            let known = self.schema.of(rule.subject).map(|(name, _)| name);
            let advice = suggest(new_type, known, "set `deprecated` to the version that added it");
            return self.problems.push(rule.origin.problem(format!("{} has no `{new_type}`", self.version), advice));
        };
        for step in steps {
            match &step.operation {
                Operation::Extract(extract) => outline.children.retain(|name, _| !extract.names.contains(name)),
                _ => outline.apply(step),
            }
        }
        let types = Types { subject: rule.subject, old_type, new_type, by: Some(rule) };
        self.compare(&outline, block, &types, &AttributePath::default(), Some(rule));
    }

    /// `mover` is the rule that brought this block here. It is blamed for anything inside that does not fit.
    fn compare(
        &mut self,
        outline: &Outline<'a>,
        block: &Block,
        types: &Types<'a>,
        path: &AttributePath,
        mover: Option<&'a Rule>,
    ) {
        for (name, child) in outline.children.iter().filter(|(_, child)| !child.flagged && !child.leftover) {
            let path = &path.child(name);
            let mover = if child.predates_move { types.by } else { mover };
            let own = child.by.filter(|by| by.major == self.context.pack.major);
            let trusted = child.by.is_some_and(|by| by.unchecked);
            let blamed = own.or(mover).filter(|_| !trusted);
            match block.fields.get(name) {
                Some(field) => {
                    // If the path stays where it was, `changes.tsv` lists its change and the accounts cover it.
                    let in_place = mover.is_none() && own.is_none_or(|by| by.operation.path() == &path[..]);
                    let mismatch = child.mismatch(field).filter(|_| !in_place || !field.settable() && own.is_some());
                    if let Some((problem, advice)) = mismatch {
                        self.report(blamed, types, path, &problem, advice.to_owned());
                    } else if let Some(inner) = field.kind.block().filter(|_| !child.children.is_empty()) {
                        self.compare(child, inner, types, path, if in_place { None } else { blamed });
                    }
                }
                None if own.is_some() => {
                    let advice = "correct the path, or set `deprecated` and `removed` to the version that added it";
                    let advice = suggest(name, block.fields.keys().map(String::as_str), advice);
                    self.report(blamed, types, path, "does not exist", advice);
                }
                None => {
                    let free = block.fields.keys().filter(|name| !outline.children.contains_key(*name));
                    let verb = if child.read_only { "references to it need" } else { "it needs" };
                    let near = closest(name, free.map(String::as_str)).map(|near| format!(" (to `{near}`?)"));
                    let advice = format!("{verb} a rule: `move`{}, `remove` or `flag`", near.unwrap_or_default());
                    self.report(blamed, types, path, "does not exist, but the old block has it", advice);
                }
            }
        }
        for (name, _) in block.fields.iter().filter(|(_, field)| field.mode == Mode::Required) {
            if self.knows_sources
                && !outline.read_only
                && !outline.children.get(name).is_some_and(|child| child.always || child.flagged)
            {
                let path = &path.child(name);
                let advice = "`set` it (with `manual` in place of a value if only a person knows it)";
                self.report(mover, types, path, "is required, and nothing is sure to supply it", advice.to_owned());
            }
        }
    }

    fn report(&mut self, rule: Option<&Rule>, types: &Types, path: &[String], problem: &str, advice: String) {
        let mut harmless = self.context.pack.harmless.iter().filter(|entry| entry.kinds.is_empty());
        let excused =
            harmless.any(|entry| !entry.path.is_empty() && entry.reaches(types.subject, types.old_type, path));
        if let Some(rule) = rule.filter(|rule| !excused && self.is_due(rule)) {
            let message = format!("`{}` {problem}", types.subject.address(types.new_type, path));
            let is_same = |known: &Problem| known.origin == rule.origin && known.message.starts_with(&message);
            if !self.problems.iter().any(is_same) {
                self.problems.push(rule.origin.problem(format!("{message} ({})", self.version), advice));
            }
        }
    }
}
