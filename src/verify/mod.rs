//! Runs rounds of rehearsal, plan diff and repair. Never touches the user's tree or state.

mod approach;
mod baseline;
mod cache;
mod context;
mod repair;
mod round_result;
mod rounds;
mod saved;
mod sources;
mod verifier;

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Learned, RootResult};
use crate::project::{ModuleId, Overlay, lockfile};
use crate::rehearse::VersionChange;
use crate::secrets::Secrets;

pub use cache::{CacheOptions, VerifyCache};
pub use rounds::{run, run_once};
pub use saved::diff_saved_plan;

/// The configuration before the upgrade.
#[derive(Debug, Default)]
pub struct OldConfiguration {
    /// `None` if the old code is not available, so that every difference counts.
    pub code: Option<Overlay>,
    /// The changes of provider version in each root.
    pub hops: BTreeMap<ModuleId, Vec<VersionChange>>,
    /// The roots, by name, whose state an earlier run planned against.
    pub had_state: BTreeSet<String>,
    /// Modules that a root outside the run uses too.
    pub shared_outside: BTreeSet<ModuleId>,
}

/// The corrections that the plans so far call for.
#[derive(Clone, Debug, Default)]
pub struct Repairs {
    pub learned: Vec<Learned>,
    /// By a state's lineage and an extracted instance: whether to import it, whatever the rule's `exists` says.
    pub imports: BTreeMap<(String, String), bool>,
}

/// The outcome of a verification.
#[derive(Debug, Default)]
pub struct Verified {
    /// In the order of the targets.
    pub results: Vec<RootResult>,
    /// For each root, the upgraded providers' entries as `init` completed them.
    pub locks: BTreeMap<ModuleId, Vec<lockfile::Entry>>,
    /// The secrets of every state, plan, variable and backend that was seen.
    pub secrets: Secrets,
}
