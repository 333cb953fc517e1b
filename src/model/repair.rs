//! What repair may change in the rewriter's output, and what it asks for.

use super::{AttributePath, BlockAddress, ModuleId};

/// A correction that a plan called for. `address` is the block in the rewritten module.
#[derive(Clone, Debug, PartialEq)]
pub enum Learned {
    /// Write this value where the code has none. `reason` goes into the finding.
    Value { module: ModuleId, address: BlockAddress, path: AttributePath, value: serde_json::Value, reason: String },
    /// Take the rule's `index`th alternative (from 0) for a [`Choice`].
    Alternative { module: ModuleId, address: BlockAddress, path: AttributePath, index: usize },
}

/// A value that tfhop wrote and that repair may revise.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub rule: String,
    pub address: BlockAddress,
    /// Without indexes.
    pub path: AttributePath,
    pub alternatives: usize,
}
