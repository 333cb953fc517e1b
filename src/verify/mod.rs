//! Runs rounds of rehearsal, plan diff and repair. Never touches the user's tree or state.

mod approach;
mod baseline;
mod cache;
mod call_inputs;
mod context;
mod old;
mod old_calls;
mod repair;
mod round_result;
mod rounds;
mod saved;
mod sources;
mod verifier;

use std::collections::BTreeMap;

use crate::model::{Address, Learned, RootResult};
use crate::project::{ModuleId, lockfile};
use crate::secrets::Secrets;

pub use approach::was_validate_only;
pub use cache::{CacheOptions, VerifyCache};
pub use old::OldConfiguration;
pub use rounds::{run, run_once};
pub use saved::diff_saved_plan;

/// The corrections that the plans so far call for.
#[derive(Clone, Debug, Default)]
pub struct Repairs {
    pub learned: Vec<Learned>,
    /// By a state's lineage and an extracted instance: whether to import it, whatever the rule's `exists` says.
    pub imports: BTreeMap<(String, String), bool>,
    /// By root and address in the state, the addresses that objects inside downloaded modules have in the new release.
    pub moves: BTreeMap<(ModuleId, Address), Address>,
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
