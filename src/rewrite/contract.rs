//! What the rewriter is asked, and what it answers.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use globset::GlobSet;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::bytes::Bytes;
use crate::config::ModuleId;
use crate::finding::Finding;
use crate::rules::{Expect, Handover, Provider};

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub hops: Vec<Hop>,
    pub selection: Selection,
    /// Roots whose state is not at hand. Deprecations that would need it are left.
    pub stateless_roots: BTreeSet<ModuleId>,
    /// What earlier repair rounds found out.
    pub learned: Vec<Learned>,
}

/// One provider's way to its target.
#[derive(Clone, Debug)]
pub struct Hop {
    pub provider: Arc<Provider>,
    pub to: Version,
    /// The user named a whole version, so a plain `init` must be able to select exactly that.
    pub exact: bool,
    /// The modules to upgrade. Others are only read.
    pub modules: BTreeMap<ModuleId, Start>,
}

/// Where one module stands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Start {
    pub from: Version,
    /// The version that its record says it has reached. Up to there, only rules that cannot fire on their own output
    /// run again.
    pub done: Option<Version>,
    /// Rules that an earlier run left out, which run in full whatever `done` says.
    pub pending: BTreeSet<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub required_only: bool,
    pub adopt_defaults: bool,
    /// Globs over rule ids.
    pub only: Option<GlobSet>,
    pub skip: Option<GlobSet>,
    /// Only the type changes that the starting version already supports, and no constraint is raised. The addresses
    /// (`type.name`) narrow it; none means all.
    pub prepare: Option<Vec<String>>,
}

/// A correction that a plan called for. `address` is `type.name` in the rewritten module.
#[derive(Clone, Debug, PartialEq)]
pub enum Learned {
    /// Write this value where the code has none. `path` holds names and, after each nested block's name, its index,
    /// as plan JSON has them. `reason` goes into the finding.
    Value { module: ModuleId, address: String, path: Vec<PathStep>, value: serde_json::Value, reason: String },
    /// Take the rule's `index`th alternative (from 0) for a [`Choice`].
    Alternative { module: ModuleId, address: String, path: String, index: usize },
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PathStep {
    Name(String),
    Index(usize),
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Sorted by path.
    pub files: Vec<FileChange>,
    /// Sorted by file and line.
    pub findings: Vec<Finding>,
    /// Every module of a hop that uses its provider and could be read.
    pub modules: BTreeMap<ModuleId, ModuleOutcome>,
}

/// A file to write or delete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// Absolute, with symlinks resolved.
    pub path: PathBuf,
    /// `None`: the file is new.
    pub before: Option<Bytes>,
    /// `None`: the file is deleted.
    pub after: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Default)]
pub struct ModuleOutcome {
    /// The providers whose hop the module took, by name, with the rules that were left out and are still owed.
    pub hops: BTreeMap<String, BTreeSet<String>>,
    pub steps: Vec<WantedStep>,
    pub expected: Vec<Expected>,
    pub choices: Vec<Choice>,
}

/// A state step for one resource block, before instances and ids are known. Addresses are `type.name`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WantedStep {
    pub rule: String,
    /// The block that was retyped, or the parent of an extracted one, as the state knows it.
    pub from: String,
    pub to: String,
    #[serde(flatten)]
    pub action: WantedAction,
    /// An HCL expression over the attributes of `from` in state; null means nothing to import.
    pub import_id: String,
    /// The import in terms of the module's own code, for a root without state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from_config: Option<ConfigImport>,
    /// Where `to` is declared, for findings.
    #[serde(skip)]
    pub file: String,
    #[serde(skip)]
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum WantedAction {
    Retype {
        handover: Handover,
        /// The target version has no schema for the old type, so a `removed` block cannot work.
        old_type_gone: bool,
        /// The starting version has both types, so `--prepare` can do this step with blocks alone.
        preparable: bool,
    },
    Extract {
        keys: Keys,
        /// An HCL expression over the parent's attributes in state: is there anything to import?
        exists: String,
        /// The new block may have fewer instances than its parent, and an import without a target is an error.
        conditional: bool,
    },
}

/// How an extracted resource's instance keys follow from its parent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Keys {
    Same,
    /// The parent has no key; the new block has `count` and the key `0`.
    Zero,
    /// The parent has `count`; the new block has `for_each` over its indexes as strings.
    IndexAsString,
}

/// The arguments of an `import` block, as HCL source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ConfigImport {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_each: Option<String>,
    /// With the instance key, if any.
    pub to: String,
    pub id: String,
}

/// A one-time plan difference that a rule declared for a block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Expected {
    pub rule: String,
    pub address: String,
    pub difference: Expect,
}

/// A value that tfhop wrote and that repair may revise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub rule: String,
    pub address: String,
    /// Dotted, without indexes.
    pub path: String,
    pub alternatives: usize,
}
