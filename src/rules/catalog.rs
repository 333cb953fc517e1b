//! Which rules a block takes, in which order.

use std::borrow::Cow;
use std::collections::HashMap;

use semver::Version;

use super::order::in_order;
use super::{Hop, Operation, Pack, Rule};
use crate::schema::{Change, Subject, type_matches};

/// One hop's rules and schema changes, by type.
pub struct Catalog<'a> {
    pub hop: &'a Hop,
    types: HashMap<Subject, HashMap<&'a str, TypeRules<'a>>>,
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
pub struct TypeRules<'a> {
    /// Whatever their versions, in the order in which a block takes them.
    pub rules: Vec<&'a Rule>,

    pub watched: Vec<WatchedChange<'a>>,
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
        let by_name = |(subject, types): (Subject, HashMap<&'a str, Listed<'a>>)| {
            let type_rules =
                |(name, listed): (&'a str, Listed<'a>)| (name, listed.type_rules(subject, name, &wildcards));
            (subject, types.into_iter().map(type_rules).collect())
        };

        Self { hop, types: types.into_iter().map(by_name).collect(), wildcards }
    }

    /// `None` if no rule or change concerns the type.
    pub fn type_rules<'s>(&'s self, subject: Subject, type_name: &str) -> Option<Cow<'s, TypeRules<'a>>> {
        let listed = self.types.get(&subject).and_then(|types| types.get(name_of(subject, type_name)));
        listed.map(Cow::Borrowed).or_else(|| {
            let type_rules = Listed::default().type_rules(subject, type_name, &self.wildcards);
            (!type_rules.rules.is_empty()).then_some(Cow::Owned(type_rules))
        })
    }

    /// Whether a block of type `actual` is, or can be retyped into, a `wanted`.
    pub fn is_or_becomes(&self, actual: &str, wanted: &str) -> bool {
        let becomes = |subject| {
            let retypes = |rule: &&Rule| matches!(&rule.operation, Operation::Retype(retype) if retype.to == wanted);
            self.type_rules(subject, actual).is_some_and(|type_rules| type_rules.rules.iter().any(retypes))
        };
        type_matches(wanted, actual) || becomes(Subject::Resource) || becomes(Subject::Data)
    }
}

impl<'a> Listed<'a> {
    fn type_rules(mut self, subject: Subject, type_name: &str, wildcards: &[(usize, &'a Rule)]) -> TypeRules<'a> {
        let is_ours = |(_, rule): &&(_, &Rule)| rule.subject == subject && type_matches(&rule.type_name, type_name);
        self.rules.extend(wildcards.iter().filter(is_ours));
        self.rules.sort_by_key(|&(place, _)| place);
        let rules = in_order(self.rules.into_iter().map(|(_, rule)| rule));
        let watched =
            self.changes.iter().filter_map(|&(pack, change)| WatchedChange::new(pack, change, &rules)).collect();
        TypeRules { rules, watched }
    }
}

/// A provider block goes by its address, not by its local name.
fn name_of(subject: Subject, type_name: &str) -> &str {
    if subject == Subject::Provider { "" } else { type_name }
}

/// A schema change that is not harmless, with the rules that speak of it.
#[derive(Clone)]
pub struct WatchedChange<'a> {
    pub major: u64,
    pub change: &'a Change,
    pub rules: Vec<&'a Rule>,
    /// The last release within the major version at which one of its rules falls due.
    pub due: Option<Version>,
}

impl<'a> WatchedChange<'a> {
    fn new(pack: &'a Pack, change: &'a Change, rules: &[&'a Rule]) -> Option<Self> {
        let is_harmless = pack.harmless.iter().any(|harmless| {
            harmless.subject == change.subject
                && change.path.starts_with(&harmless.path)
                && (change.subject == Subject::Provider || type_matches(&harmless.type_name, &change.type_name))
        });
        let rules: Vec<_> = rules.iter().copied().filter(|rule| rule.covers(&change.path)).collect();
        let removals = rules.iter().filter(|rule| rule.major == pack.major).filter_map(|rule| rule.removed.as_ref());
        let due = removals.filter(|at| at.major == pack.major).max().cloned();

        (!is_harmless).then_some(Self { major: pack.major, change, rules, due })
    }
}
