//! Which rules a run asks for: those between two versions, less what the user leaves out.

use std::collections::BTreeMap;
use std::sync::Arc;

use globset::GlobSet;
use semver::Version;

use super::Provider;
use crate::project::ModuleId;
use crate::project::record::Start;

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
