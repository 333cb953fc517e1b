//! The rules and schema changes of one hop, looked up by type.

use std::borrow::Cow;
use std::mem;

use foldhash::HashMap;
use semver::Version;

use super::{Hop, Operation, Pack, Rule, all_rules, in_order};
use crate::schema::{Change, ChangeKind, Subject, type_matches};

pub struct Catalog<'a> {
    pub hop: &'a Hop,
    /// Each type that a rule or a change names in full.
    types: HashMap<(Subject, String), TypeRules<'a>>,
    wildcards: Vec<&'a Rule>,
}

/// The rules and schema changes of one type.
#[derive(Clone, Default)]
pub struct TypeRules<'a> {
    /// The rules of all versions, in the order in which a block takes them.
    pub rules: Vec<&'a Rule>,
    pub watched: Vec<WatchedChange<'a>>,
}

impl<'a> Catalog<'a> {
    pub fn new(hop: &'a Hop) -> Self {
        let packs = &hop.provider.packs;
        let is_wildcard = |rule: &&Rule| rule.subject != Subject::Provider && rule.type_name.contains('*');
        let changes = || packs.iter().flat_map(|pack| pack.changes.iter().map(move |change| (pack, change)));
        let named = all_rules(packs).filter(|rule| !is_wildcard(rule)).map(|rule| key(rule.subject, &rule.type_name));
        let named = named.chain(changes().map(|(_, change)| key(change.subject, &change.type_name)));
        let mut types: HashMap<_, _> = named.map(|key| (key, TypeRules::default())).collect();
        for rule in all_rules(packs) {
            if is_wildcard(&rule) {
                let matching = types.iter_mut().filter(|((subject, name), _)| rule.applies_to(*subject, name));
                matching.for_each(|(_, of_type)| of_type.rules.push(rule));
            } else {
                types.entry(key(rule.subject, &rule.type_name)).or_default().rules.push(rule);
            }
        }
        for of_type in types.values_mut() {
            of_type.rules = in_order(mem::take(&mut of_type.rules));
        }
        for (pack, change) in changes() {
            let of_type = types.entry(key(change.subject, &change.type_name)).or_default();
            of_type.watched.extend(WatchedChange::new(pack, change, &of_type.rules));
        }
        Self { hop, types, wildcards: all_rules(packs).filter(is_wildcard).collect() }
    }

    /// `None` if no rule or change concerns the type.
    pub fn type_rules(&self, subject: Subject, type_name: &str) -> Option<Cow<'_, TypeRules<'a>>> {
        self.types.get(&key(subject, type_name)).map(Cow::Borrowed).or_else(|| {
            let rules = in_order(self.wildcards.iter().copied().filter(|rule| rule.applies_to(subject, type_name)));
            (!rules.is_empty()).then(|| Cow::Owned(TypeRules { rules, watched: Vec::new() }))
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

/// All provider blocks share one key, because their local names may differ.
fn key(subject: Subject, type_name: &str) -> (Subject, String) {
    (subject, if subject == Subject::Provider { String::new() } else { type_name.to_owned() })
}

/// A listed change that is neither harmless nor drift, with the rules that cover it.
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
        if pack.harmless_entry(change).or_else(|| pack.drift_entry(change)).is_some() {
            return None;
        }
        let is_own = |rule: &&Rule| match change.kind {
            _ if change.subject == Subject::Module => rule.answer(change).is_some(),
            ChangeKind::Default { .. } => rule.covers(&change.path) || rule.answer(change).is_some(),
            _ if change.kind.is_behaviour() => rule.answer(change).is_some(),
            _ => rule.covers(&change.path),
        };
        let rules: Vec<_> = rules.iter().copied().filter(is_own).collect();
        let removals = rules.iter().filter(|rule| rule.major == pack.major).filter_map(|rule| rule.removed.as_ref());
        let due = removals.filter(|at| at.major == pack.major).max().cloned();

        Some(Self { major: pack.major, change, rules, due })
    }
}
