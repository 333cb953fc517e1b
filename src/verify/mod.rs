//! The rehearsal, the plan diff and repair. Never touches the user's tree or state.

mod attribution;
mod baseline;
mod code;
mod completeness;
pub mod delta;
mod git;
mod hashes;
mod intent;
mod mirror;
mod provenance;
mod recent;
pub mod recheck;
mod rehearsal;
mod repair;
mod rounds;
mod saved;
mod schema;
mod shard;
mod source;
mod target;
mod trial;

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

pub use code::Code;
pub use git::code_at;
pub use hashes::fetch_hashes;
pub use recent::{Recent, Reuse};
pub use rehearsal::Rehearsal;
pub use rounds::{once, run};
pub use saved::judge_saved;
pub use shard::Shard;
pub use target::{Setup, Target};
pub use trial::describe;

use crate::config::{ModuleId, lockfile};
use crate::finding::Finding;
use crate::report::RootResult;
use crate::rewrite::{Choice, Learned};
use crate::terraform::Secrets;

/// The configuration before the upgrade.
#[derive(Debug, Default)]
pub struct Old {
    /// `None`: it is not at hand, so every difference counts.
    pub code: Option<Code>,
    /// For each root.
    pub hops: BTreeMap<ModuleId, Vec<Hop>>,
    /// The roots, by name, whose state an earlier run planned against.
    pub had_state: BTreeSet<String>,
    /// Modules that a root outside the run uses too.
    pub shared_outside: BTreeSet<ModuleId>,
}

#[derive(Clone, Debug)]
pub struct Hop {
    /// As a pack spells them.
    pub addresses: Vec<String>,
    pub from: Version,
    pub to: Version,
}

/// The configuration after the upgrade. Its records say which steps and differences its plans must show.
#[derive(Debug, Default)]
pub struct Candidate {
    pub code: Code,
    /// To name the rule behind a difference.
    pub findings: Vec<Finding>,
    pub choices: BTreeMap<ModuleId, Vec<Choice>>,
}

/// What the plans so far call for.
#[derive(Clone, Debug, Default)]
pub struct Lessons {
    pub learned: Vec<Learned>,
    /// By a state's lineage and an extracted instance: whether to import it, whatever the rule's `exists` says.
    pub imports: BTreeMap<(String, String), bool>,
}

#[derive(Debug, Default)]
pub struct Verified {
    /// In the order of the targets.
    pub results: Vec<RootResult>,
    /// For each root, the upgraded providers' entries as `init` completed them.
    pub locks: BTreeMap<ModuleId, Vec<lockfile::Entry>>,
    /// Of every state, plan, variable and backend that was seen.
    pub secrets: Secrets,
}
