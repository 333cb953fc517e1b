//! A state step as the report lists it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One state step for one resource or instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// The directory of the root, or of the module for a block that covers all its instances.
    pub root: String,
    /// The workspace or settings entry, where the step is for one alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    pub kind: StepKind,
    /// The address in state. An import has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The address afterwards. What leaves the state has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The id to import.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub rule: String,
    /// The file that holds the block or the command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// A `moved` block.
    Moved,
    /// A `removed` block.
    Removed,
    /// An `import` block.
    Import,
    /// A state edit that forgets an object.
    StateRm,
    /// A state edit that changes an object's type.
    StateRetype,
    /// A `state mv` command in a script.
    CommandMv,
    /// A `state rm` command in a script.
    CommandRm,
    /// An `import` command in a script.
    CommandImport,
}

impl StepKind {
    /// Done by `tfhop state apply`.
    pub fn is_state_edit(self) -> bool {
        matches!(self, Self::StateRm | Self::StateRetype)
    }

    pub fn is_command(self) -> bool {
        matches!(self, Self::CommandMv | Self::CommandRm | Self::CommandImport)
    }
}

impl Step {
    pub fn new(root: String, kind: StepKind, rule: &str) -> Self {
        Self { root, workspace: None, kind, from: None, to: None, id: None, rule: rule.to_owned(), file: None }
    }
}
