//! The loaded packs of a provider or module. A pack holds the rules that lead to one major version.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::Rule;
use crate::hcl::Expr;
use crate::model::provider_address::type_of;
use crate::model::{AttributePath, Constraint};
use crate::schema::{Change, ChangeKind, Subject};

/// All packs of one provider or module that a run may need, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Dependency {
    /// A provider's type, or a module's first address.
    pub name: String,
    /// In lower case, and without the host if that is a public registry.
    pub addresses: Vec<String>,
    pub packs: Vec<Pack>,
}

#[derive(Clone, Debug, Default)]
pub struct Pack {
    pub major: u64,
    pub guide: Option<String>,
    /// The versions that the pack was checked against, and how.
    pub from: Option<Version>,
    pub to: Option<Version>,
    pub checked: Option<String>,
    /// Empty unless the pack is embedded.
    pub rehearsal_env: BTreeMap<String, String>,
    pub broken: Vec<Broken>,
    /// In file order.
    pub rules: Vec<Arc<Rule>>,
    pub harmless: Vec<Reason>,
    pub drift: Vec<Reason>,
    pub changes: Vec<Change>,
    /// Whether the pack was made from the two schemas of one upgrade. Its changes then apply within a major too.
    pub derived: bool,
}

/// Releases that fail although their constraints allow it.
#[derive(Clone, Debug)]
pub struct Broken {
    pub releases: Constraint,
    /// They fail on these versions of any of these providers. With none, they fail on all.
    pub providers: BTreeMap<String, Constraint>,
    /// Each may hold `*`.
    pub submodules: Vec<String>,
    pub reason: String,
}

/// Why a change needs no rule. A `[[harmless]]` or `[[drift]]` entry gives one for each type and path that it lists.
#[derive(Clone, Debug)]
pub struct Reason {
    pub subject: Subject,
    /// May hold `*`.
    pub type_name: String,
    /// Empty for the whole type.
    pub path: AttributePath,
    /// The kinds of change that the entry names, as their [`ChangeKind::word`]. It may name none.
    pub kinds: Vec<String>,
    pub fills: Option<Fill>,
    pub in_outputs: bool,
    /// What must hold for `fills` or `in_outputs` to excuse a difference.
    pub when: Option<Expr>,
    pub text: String,
}

/// What the new version plans for an attribute that is null in the state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fill {
    Unknown,
    Value(serde_json::Value),
}

impl Reason {
    /// Whether `path` of this type is at or below the entry's.
    pub fn reaches(&self, subject: Subject, type_name: &str, path: &[String]) -> bool {
        self.subject == subject && path.starts_with(&self.path) && subject.matches(&self.type_name, type_name)
    }
}

impl Dependency {
    /// The provider at `address`, of which nothing is known.
    pub fn without_packs(address: &str) -> Arc<Self> {
        Arc::new(Self { name: type_of(address).to_owned(), addresses: vec![address.to_owned()], packs: Vec::new() })
    }

    /// The submodules that a call of `submodule` can end in. Guards choose among several.
    pub fn successors(&self, submodule: &str, from: &Version, to: &Version) -> Vec<String> {
        let mut reached = vec![submodule.to_owned()];
        for pack in self.packs.iter().filter(|pack| from.major < pack.major && pack.major <= to.major) {
            let next = |name: &String| {
                let own = pack.rules.iter().filter(|rule| !rule.draft && rule.applies_to(Subject::Module, name));
                let retypes = Vec::from_iter(own.filter_map(|rule| Some((rule.operation.new_type()?, &rule.when))));
                let is_gone = pack.changes.iter().any(|change| change.type_name == *name && change.path.is_empty());
                let stays = retypes.is_empty() || !is_gone && retypes.iter().all(|(_, when)| when.is_some());
                Vec::from_iter(retypes.iter().map(|(to, _)| (*to).to_owned()).chain(stays.then(|| name.clone())))
            };
            reached = Vec::from_iter(BTreeSet::from_iter(reached.iter().flat_map(next)));
        }
        reached
    }
}

/// Only the name of a module has a slash.
pub fn is_module(name: &str) -> bool {
    name.contains('/')
}

impl Pack {
    /// The `[[harmless]]` entry that covers this change, if there is one.
    pub fn harmless_entry(&self, change: &Change) -> Option<&Reason> {
        self.harmless.iter().find(|entry| self.is_about(entry, change))
    }

    /// The `[[drift]]` entry that covers this change, if there is one. Code that stops being valid is never drift.
    pub fn drift_entry(&self, change: &Change) -> Option<&Reason> {
        self.drift.iter().find(|entry| change.kind.is_behaviour() && self.is_about(entry, change))
    }

    /// Why a plan may differ at `path` of a resource: the reason of the nearest `[[drift]]` entry at or above it.
    pub fn drift_reason(&self, type_name: &str, path: &[String]) -> Option<&str> {
        let reaching = self.drift.iter().filter(|entry| entry.reaches(Subject::Resource, type_name, path));
        reaching.max_by_key(|entry| entry.path.len()).map(|entry| entry.text.as_str())
    }

    /// An entry that names no kind may be older than the row. So it covers the kinds that lists gain later, from a
    /// probe or from the provider's source, only where its author cannot have meant anything else.
    fn is_about(&self, entry: &Reason, change: &Change) -> bool {
        if !entry.reaches(change.subject, &change.type_name, &change.path) {
            return false;
        }
        if !entry.kinds.is_empty() {
            return entry.kinds.iter().any(|kind| kind == change.kind.word());
        }
        let is_rival = |other: &Change| {
            (other.subject, &other.type_name, &other.path) == (change.subject, &change.type_name, &change.path)
                && other.kind.aspect() != change.kind.aspect()
        };
        let is_listed_later = change.kind.is_behaviour() && !matches!(change.kind, ChangeKind::Default { .. });
        !is_listed_later || entry.path == change.path && !self.changes.iter().any(is_rival)
    }
}

/// The top-level rules of `packs`, in the order of the packs and their files.
pub fn all_rules(packs: &[Pack]) -> impl Iterator<Item = &Rule> {
    packs.iter().flat_map(|pack| &pack.rules).map(|rule| &**rule)
}
