//! What the rewriter did to one module, as far as later stages need it.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::{CallRecord, Choice, Expected, WantedStep};

#[derive(Clone, Debug, Default)]
pub struct ModuleOutcome {
    /// The providers whose hop the module took, by name, with the rules that were left out and are still owed.
    pub hops: BTreeMap<String, BTreeSet<String>>,
    /// In a library: the oldest release of each provider that takes the edits.
    pub needs: BTreeMap<String, Version>,
    pub steps: Vec<WantedStep>,
    pub expected: Vec<Expected>,
    pub choices: Vec<Choice>,
    /// The calls that moved to another release, by label.
    pub calls: BTreeMap<String, CallRecord>,
}

impl ModuleOutcome {
    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty() || self.calls.values().any(|call| !call.steps.is_empty())
    }
}
