//! Which rules a run asks for: those between two versions, less what the user leaves out.

use std::collections::BTreeMap;
use std::sync::Arc;

use globset::GlobSet;
use semver::Version;

use super::{Dependency, Operation, Rule, SetValue};
use crate::model::{BlockAddress, Kind};
use crate::project::ModuleId;
use crate::project::record::Start;
use crate::schema::Schema;

/// The upgrade of one provider to its target version.
#[derive(Clone, Debug)]
pub struct Hop {
    pub provider: Arc<Dependency>,
    pub to: Version,
    /// The user named a whole version, so a plain `init` must be able to select exactly that.
    pub exact: bool,
    /// The modules to upgrade. Others are only read.
    pub modules: BTreeMap<ModuleId, Start>,
}

/// The move of some calls of one module to a release.
#[derive(Clone, Debug)]
pub struct ModuleHop {
    pub dependency: Arc<Dependency>,
    pub to: Version,
    /// The release's own interface, if it is at hand. Otherwise the packs' lists of changes stand in.
    pub interface: Option<Arc<Schema>>,
    pub calls: Vec<MovedCall>,
}

#[derive(Clone, Debug)]
pub struct MovedCall {
    /// The module that holds the call.
    pub module: ModuleId,
    /// The call's label.
    pub name: String,
    /// `.`, or a directory in the package.
    pub submodule: String,
    pub from: Version,
    /// The new text of these two arguments, where it changes.
    pub source: Option<String>,
    pub version: Option<String>,
    /// An earlier run has moved the call, so nothing is edited and what is left to do is reported again.
    pub is_done: bool,
}

impl ModuleHop {
    /// What the packs on a call's way list for its submodule, oldest first.
    pub fn changes<'h>(&'h self, call: &'h MovedCall) -> impl Iterator<Item = &'h crate::schema::Change> {
        let crossed = call.from.major + 1..=self.to.major;
        let packs = self.dependency.packs.iter().filter(move |pack| pack.derived || crossed.contains(&pack.major));
        packs.flat_map(|pack| &pack.changes).filter(|change| change.type_name == call.submodule)
    }

    /// The packs and the target, as a [`Catalog`](super::Catalog) takes them.
    pub fn as_hop(&self) -> Hop {
        Hop { provider: self.dependency.clone(), to: self.to.clone(), exact: true, modules: BTreeMap::new() }
    }
}

/// The options that narrow or widen the set of rules.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub required_only: bool,
    pub adopt_defaults: bool,
    /// Globs over rule ids.
    pub only: Option<GlobSet>,
    pub skip: Option<GlobSet>,
    /// Applies only the type changes that the starting version already supports, and raises no constraint. The
    /// addresses narrow that down, and an empty list means all blocks.
    pub prepare: Option<Vec<BlockAddress>>,
}

impl Selection {
    /// Whether code that starts at `start` takes the rules for what the target only deprecates.
    pub fn takes_deprecations(&self, start: &Start) -> bool {
        !self.required_only && !start.required_only
    }

    /// Whether `--only` lets the rule through.
    pub fn asks_for(&self, rule: &Rule) -> bool {
        self.only.as_ref().is_none_or(|only| only.is_match(&rule.id))
    }

    pub fn skips(&self, rule: &Rule) -> bool {
        self.skip.as_ref().is_some_and(|skip| skip.is_match(&rule.id))
    }
}

/// Why a rule applies: the target refuses the old form, or only warns about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    Required,
    Deprecation,
}

impl Urgency {
    /// The kind of finding that a `flag` rule gives.
    pub fn of_flag(self, rule: &Rule) -> Kind {
        if rule.manual.is_some() && self == Self::Required { Kind::Manual } else { Kind::Review }
    }
}

/// `None` if the way from `from` to `to` passes neither the deprecation nor the removal of the old form.
pub fn urgency(rule: &Rule, from: &Version, to: &Version) -> Option<Urgency> {
    let is_crossed = |version: &Version| from < version && version <= to;
    match rule.removed.as_ref().is_some_and(is_crossed) {
        true => Some(Urgency::Required),
        false => is_crossed(&rule.deprecated).then_some(Urgency::Deprecation),
    }
}

/// Whether a rule can run again on upgraded code, to catch old code that was added since, without firing on what it or
/// one of the `others` wrote.
pub fn is_repeatable(rule: &Rule, others: &[&Rule]) -> bool {
    let (from, _) = rule.paths();
    let is_written = || others.iter().any(|other| other.major >= rule.major && other.paths().1.starts_with(from));
    match &rule.operation {
        Operation::Retype(_) | Operation::Extract(_) | Operation::Dissolve(_) | Operation::Fold(_) => true,
        Operation::Moved(_) | Operation::Expect => false,
        Operation::Flag(_) => rule.manual.is_some() && (from.is_empty() || !is_written()),
        Operation::Set(set) => matches!(set.value, SetValue::Unknown) && rule.manual.is_some(),
        Operation::Remove(_) => rule.when.is_none() && !is_written(),
        Operation::Convert(convert) if convert.keep => false,
        Operation::Reshape(reshape) if reshape.from == reshape.to => reshape.read.is_none(),
        Operation::Convert(_) | Operation::Reshape(_) | Operation::Relink(_) => !is_written(),
    }
}
