//! Which rules a block takes, in which order.

use std::collections::HashMap;

use semver::Version;

use super::contract::Hop;
use crate::rules::{Change, Operation, Pack, Path, Rule, Subject, type_matches};

/// One hop's rules and schema changes, by type.
pub struct Catalog<'a> {
    pub hop: &'a Hop,
    rules: HashMap<(Subject, &'a str), Vec<(usize, &'a Rule)>>,
    wildcards: Vec<(usize, &'a Rule)>,
    changes: HashMap<(Subject, &'a str), Vec<(&'a Pack, &'a Change)>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    Required,
    Deprecation,
}

impl<'a> Catalog<'a> {
    pub fn new(hop: &'a Hop) -> Self {
        let mut catalog = Self { hop, rules: HashMap::new(), wildcards: Vec::new(), changes: HashMap::new() };
        for (order, rule) in hop.provider.packs.iter().flat_map(|pack| &pack.rules).enumerate() {
            match rule.type_name.contains('*') && rule.subject != Subject::Provider {
                true => catalog.wildcards.push((order, rule)),
                false => catalog.rules.entry(key(rule.subject, &rule.type_name)).or_default().push((order, rule)),
            }
        }
        for (pack, change) in hop.provider.packs.iter().flat_map(|pack| pack.changes.iter().map(move |c| (pack, c))) {
            catalog.changes.entry(key(change.subject, &change.type_name)).or_default().push((pack, change));
        }
        catalog
    }

    /// Whatever their versions: pack by pack, in file order, with `extract`, `retype` and the flags that follow a
    /// `retype` last.
    pub fn rules(&self, subject: Subject, type_name: &str) -> Vec<&'a Rule> {
        let table: &HashMap<(Subject, &str), _> = &self.rules;
        let mut rules: Vec<(usize, &Rule)> = table.get(&key(subject, type_name)).cloned().unwrap_or_default();
        rules.extend(
            self.wildcards.iter().filter(|(_, r)| r.subject == subject && type_matches(&r.type_name, type_name)),
        );
        let retypes: Vec<_> =
            rules.iter().filter(|(_, rule)| matches!(rule.operation, Operation::Retype(_))).copied().collect();
        rules.sort_by_key(|&(order, rule)| {
            let phase = match &rule.operation {
                Operation::Extract(_) => 1,
                Operation::Retype(_) => 2,
                Operation::Flag(_) if retypes.iter().any(|(at, retype)| retype.major == rule.major && *at < order) => 3,
                _ => 0,
            };
            (rule.major, phase, order)
        });
        rules.into_iter().map(|(_, rule)| rule).collect()
    }

    pub fn concerns(&self, subject: Subject, type_name: &str) -> bool {
        self.rules.contains_key(&key(subject, type_name))
            || self.changes.contains_key(&key(subject, type_name))
            || self
                .wildcards
                .iter()
                .any(|(_, rule)| rule.subject == subject && type_matches(&rule.type_name, type_name))
    }

    pub fn changes(&self, subject: Subject, type_name: &str) -> Vec<(&'a Pack, &'a Change)> {
        let table: &HashMap<(Subject, &str), _> = &self.changes;
        table.get(&key(subject, type_name)).cloned().unwrap_or_default()
    }

    /// Whether a block of type `actual` is, or can be retyped into, a `wanted`.
    pub fn is_or_becomes(&self, actual: &str, wanted: &str) -> bool {
        let becomes = |subject| {
            self.rules(subject, actual)
                .iter()
                .any(|rule| matches!(&rule.operation, Operation::Retype(r) if r.to == wanted))
        };
        type_matches(wanted, actual) || becomes(Subject::Resource) || becomes(Subject::Data)
    }
}

/// A provider block goes by its address, not by its local name.
fn key(subject: Subject, type_name: &str) -> (Subject, &str) {
    (subject, if subject == Subject::Provider { "" } else { type_name })
}

pub fn urgency(rule: &Rule, from: &Version, to: &Version) -> Option<Urgency> {
    let is_crossed = |version: &Version| from < version && version <= to;
    match rule.removed.as_ref().is_some_and(is_crossed) {
        true => Some(Urgency::Required),
        false => is_crossed(&rule.deprecated).then_some(Urgency::Deprecation),
    }
}

/// The path that a rule reads and the one that it writes; empty where it has none.
pub fn paths(rule: &Rule) -> (&[String], &[String]) {
    const NONE: &Path = &Vec::new();
    let (from, to) = match &rule.operation {
        Operation::Convert(convert) => (&convert.from, &convert.to),
        Operation::Relink(relink) => (&relink.from, &relink.to),
        Operation::Reshape(reshape) => (&reshape.from, &reshape.to),
        Operation::Remove(remove) => (&remove.path, NONE),
        Operation::Flag(path) => (path, NONE),
        Operation::Set(set) => (NONE, &set.path),
        Operation::Retype(_) | Operation::Extract(_) => (NONE, NONE),
    };
    (from, to)
}

/// Whether a rule can run again on upgraded code, to catch old code that was added since, without firing on what it or
/// one of the `others` wrote.
pub fn is_repeatable(rule: &Rule, others: &[&Rule]) -> bool {
    let (from, _) = paths(rule);
    let is_written = || others.iter().any(|other| other.major >= rule.major && paths(other).1.starts_with(from));
    match &rule.operation {
        Operation::Retype(_) | Operation::Extract(_) => true,
        Operation::Flag(_) => rule.manual.is_some() && (from.is_empty() || !is_written()),
        Operation::Set(_) => false,
        Operation::Remove(_) => rule.when.is_none() && !is_written(),
        Operation::Convert(convert) if convert.keep => false,
        Operation::Reshape(reshape) if reshape.from == reshape.to => reshape.read.is_none(),
        _ => !is_written(),
    }
}
