//! What is recorded of one module, and where that makes it start.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::hcl::Block;
use crate::model::{BlockAddress, CallRecord, Expected, StateSteps, WantedStep};

/// Tells a block's address from a path in [`LeftOut`].
pub const BLOCK_PREFIX: &str = "block ";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// How far each provider has been upgraded, by the name of its packs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub providers: BTreeMap<String, Progress>,
    /// The code that an upgrade had to leave out, by provider. A module lists its own files and blocks, and an entry module also
    /// the directories at or below it in the calls.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, LeftOut>,
    /// For this module's own blocks, oldest first. Its callers turn them into imports.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<WantedStep>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<Expected>,
    /// The calls that have moved to another release, by label.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub calls: BTreeMap<String, CallRecord>,
    /// In a root: what the steps of all its modules come to in each of its states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub states: Vec<StateSteps>,
    /// In a root: the new addresses of the steps that have been worked out against a state.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub resolved: BTreeSet<String>,
}

/// Blocks, and paths relative to the record's directory, each with the version that its code is still written for.
pub type LeftOut = BTreeMap<String, Version>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The version that the last upgrade started from.
    pub from: Version,
    pub to: Version,
    /// Rules that were left out and are still owed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub pending: BTreeSet<String>,
}

/// Where one module starts in an upgrade of one provider.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Start {
    pub from: Version,
    /// The version that its record says it has reached. Up to there, only rules that cannot fire on their own output
    /// run again.
    pub done: Option<Version>,
    /// Rules that an earlier run left out, which run in full whatever `done` says.
    pub pending: BTreeSet<String>,
    /// What the target only deprecates stays, because a deployment that does not take the hop runs the module too.
    pub required_only: bool,
    /// No deployment in the run calls the module, so its constraint must go on serving callers that are not in sight.
    pub is_library: bool,
    /// The files that an earlier run left out, which start where that run did.
    pub files: BTreeMap<PathBuf, Start>,
    /// Likewise the blocks, by address.
    pub blocks: BTreeMap<String, Start>,
}

impl Start {
    pub fn new(from: Version, done: Option<Version>) -> Self {
        let (pending, files, blocks) = Default::default();
        Self { from, done, pending, required_only: false, is_library: false, files, blocks }
    }

    /// Where one block of the file at `path` starts.
    pub fn of(&self, path: &Path, block: &Block) -> &Self {
        let own = (!self.blocks.is_empty()).then(|| self.blocks.get(BlockAddress::of(block).as_str())).flatten();
        own.or_else(|| self.files.get(path)).unwrap_or(self)
    }

    /// The version that the code is written for now.
    pub fn reached(&self) -> &Version {
        self.done.as_ref().map_or(&self.from, |done| done.max(&self.from))
    }
}

impl Record {
    /// Whether a provider or a call of the module has moved.
    pub fn is_upgraded(&self) -> bool {
        !self.providers.is_empty() || !self.calls.is_empty()
    }

    /// Whether the module has a step, for a block of its own or inside one of its calls.
    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty() || self.calls.values().any(|call| !call.steps.is_empty())
    }

    /// Whether it says no more than how far the providers have come, which no caller needs to know.
    pub(super) fn is_only_progress(&self) -> bool {
        *self == Self { providers: self.providers.clone(), ..Self::default() }
    }
}
