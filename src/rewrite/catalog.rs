//! Which rules a block takes, in which order.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use semver::Version;

use super::unhandled::Watch;
use crate::model::{Kind, Path};
use crate::rules::{Hop, Operation, Pack, Rule};
use crate::schema::{Change, Subject, type_matches};

/// One hop's rules and schema changes, by type.
pub struct Catalog<'a> {
    pub hop: &'a Hop,
    types: HashMap<Subject, HashMap<&'a str, Agenda<'a>>>,
    wildcards: Vec<(usize, &'a Rule)>,
}

/// What names one type. Rules come with their place among all.
#[derive(Default)]
struct Listed<'a> {
    rules: Vec<(usize, &'a Rule)>,
    changes: Vec<(&'a Pack, &'a Change)>,
}

/// What every block of one type goes through.
#[derive(Clone)]
pub struct Agenda<'a> {
    /// Whatever their versions: pack by pack, in file order, with `extract`, `retype` and the flags that follow a
    /// `retype` last.
    pub rules: Vec<&'a Rule>,

    pub watches: Vec<Watch<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    Required,
    Deprecation,
}

impl Urgency {
    pub fn of_flag(self, rule: &Rule) -> Kind {
        if rule.manual.is_some() && self == Self::Required { Kind::Manual } else { Kind::Review }
    }
}

impl<'a> Catalog<'a> {
    pub fn new(hop: &'a Hop) -> Self {
        let (mut types, mut wildcards) = (HashMap::<_, HashMap<_, Listed>>::default(), Vec::new());
        for (order, rule) in hop.provider.packs.iter().flat_map(|pack| &pack.rules).enumerate() {
            match rule.type_name.contains('*') && rule.subject != Subject::Provider {
                true => wildcards.push((order, &**rule)),
                false => types
                    .entry(rule.subject)
                    .or_default()
                    .entry(name_of(rule.subject, &rule.type_name))
                    .or_default()
                    .rules
                    .push((order, rule)),
            }
        }
        for (pack, change) in hop.provider.packs.iter().flat_map(|pack| pack.changes.iter().map(move |c| (pack, c))) {
            types
                .entry(change.subject)
                .or_default()
                .entry(name_of(change.subject, &change.type_name))
                .or_default()
                .changes
                .push((pack, change));
        }
        let agendas = |(subject, types): (Subject, HashMap<&'a str, Listed<'a>>)| {
            let agenda = |(name, listed): (&'a str, Listed<'a>)| (name, listed.agenda(subject, name, &wildcards));
            (subject, types.into_iter().map(agenda).collect())
        };

        Self { hop, types: types.into_iter().map(agendas).collect(), wildcards }
    }

    /// `None` if no rule or change concerns the type.
    pub fn agenda<'s>(&'s self, subject: Subject, type_name: &str) -> Option<Cow<'s, Agenda<'a>>> {
        let listed = self.types.get(&subject).and_then(|types| types.get(name_of(subject, type_name)));
        listed.map(Cow::Borrowed).or_else(|| {
            let agenda = Listed::default().agenda(subject, type_name, &self.wildcards);
            (!agenda.rules.is_empty()).then_some(Cow::Owned(agenda))
        })
    }

    /// Whether a block of type `actual` is, or can be retyped into, a `wanted`.
    pub fn is_or_becomes(&self, actual: &str, wanted: &str) -> bool {
        let becomes = |subject| {
            let retypes = |rule: &&Rule| matches!(&rule.operation, Operation::Retype(retype) if retype.to == wanted);
            self.agenda(subject, actual).is_some_and(|agenda| agenda.rules.iter().any(retypes))
        };
        type_matches(wanted, actual) || becomes(Subject::Resource) || becomes(Subject::Data)
    }
}

impl<'a> Listed<'a> {
    fn agenda(mut self, subject: Subject, type_name: &str, wildcards: &[(usize, &'a Rule)]) -> Agenda<'a> {
        let is_ours = |(_, rule): &&(_, &Rule)| rule.subject == subject && type_matches(&rule.type_name, type_name);
        self.rules.extend(wildcards.iter().filter(is_ours));
        let rules = in_order(self.rules);
        let watches = self.changes.iter().filter_map(|&(pack, change)| Watch::new(pack, change, &rules)).collect();
        Agenda { rules, watches }
    }
}

fn in_order(mut rules: Vec<(usize, &Rule)>) -> Vec<&Rule> {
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

/// A provider block goes by its address, not by its local name.
fn name_of(subject: Subject, type_name: &str) -> &str {
    if subject == Subject::Provider { "" } else { type_name }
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
