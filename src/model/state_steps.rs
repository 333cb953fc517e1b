//! What the wanted steps come to in one state: edits and imports for its instances.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Address, ModulePath};

/// Set to `true` in the environment, this gets past the guard that stops plans until the state is edited.
pub const GUARD_VARIABLE: &str = "TF_VAR_tfhop_state_is_edited";
/// Holds the [`staging_blocks`] while imports run as commands.
pub const STAGING_FILE: &str = "tfhop-staging.tf";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateSteps {
    pub workspace: String,
    pub lineage: String,
    /// Relative to the root.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub var_files: Vec<String>,
    /// How the configuration tells this state from the root's others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selected_by: Option<Selector>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<StateEdit>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<Import>,
    /// Extracted instances for which a plan has overruled the rule's `exists`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub importable: BTreeMap<Address, bool>,
    /// The imports are commands in a script, not blocks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub scripted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selector {
    /// A root variable; without one, the workspace.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    pub value: String,
    /// The workspace's name in a run on HCP Terraform, where the `remote` backend shortens it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_name: Option<String>,
}

/// A change to one resource instance in a state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateEdit {
    pub rule: String,
    pub address: Address,
    /// The address under the new type. Without it, the instance is taken out of the state.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Address>,
    /// A digest of the object that was rehearsed, without its secrets.
    pub object: String,
    /// The attributes that `object` leaves out as secret, beyond those that every digest does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Import {
    pub rule: String,
    /// The instance whose attributes gave the id.
    pub from: Address,
    pub to: Address,
    pub id: String,
    /// The root's provider configuration, where it is not the type's default one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
}

impl StateSteps {
    pub fn is_for(&self, workspace: &str, lineage: &str) -> bool {
        self.workspace == workspace && self.lineage == lineage
    }
}

/// `terraform import` evaluates the configuration, and fails on a reference to an instance whose sibling is in the
/// state while it is not. So instances with keys go to resources that nothing refers to, and are moved when all are in.
pub fn staging_address(import: &Import, at: usize) -> Option<Address> {
    let staged = Address { module: ModulePath::default(), name: format!("tfhop_{at}"), key: None, ..import.to.clone() };
    import.to.key.as_ref().map(|_| staged)
}

/// Declares the staging resources. An import looks at no argument but `provider`.
pub fn staging_blocks(imports: &[Import]) -> String {
    let block = |(at, import): (usize, &Import)| {
        let Address { type_name, name, .. } = staging_address(import, at)?;
        let provider = import.provider.as_ref().map(|provider| format!(" provider = {provider} ")).unwrap_or_default();
        Some(format!("resource \"{type_name}\" \"{name}\" {{{provider}}}\n"))
    };
    imports.iter().enumerate().filter_map(block).collect()
}
