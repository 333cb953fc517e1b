//! An error or warning of `validate -json` or `plan -json`.

use serde::Deserialize;

/// The snippet is left out on purpose: it shows values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(default)]
pub struct Diagnostic {
    pub range: Option<Range>,
    pub severity: String,
    pub summary: String,
    pub detail: String,
    /// The resource that it is about. Terraform often leaves this out.
    pub address: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Range {
    /// Relative to the root.
    pub filename: String,
    pub start: Position,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Position {
    pub line: usize,
}

impl Diagnostic {
    /// An unknown severity counts as an error.
    pub fn is_error(&self) -> bool {
        self.severity != "warning"
    }
}
