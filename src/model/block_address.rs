//! The address of a top-level block within its module.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::hcl::{Block, Expr};

/// Such as `type.name`, `data.type.name`, `var.name` or `provider.name`. Unlike an [`Address`](super::Address), it has
/// no module path and no instance key.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct BlockAddress(String);

impl BlockAddress {
    /// From the block's type and its labels, which are empty where it has fewer.
    pub fn new(ident: &str, first: &str, second: &str) -> Self {
        let prefix = match ident {
            "resource" => "",
            "variable" => "var",
            other => other,
        };
        Self(Vec::from_iter([prefix, first, second].into_iter().filter(|part| !part.is_empty())).join("."))
    }

    pub fn of(block: &Block) -> Self {
        Self::new(block.ident(), block.label(0), block.label(1))
    }

    /// The type of a resource or data source.
    pub fn type_name(&self) -> &str {
        self.0.rsplit('.').nth(1).unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('.').next().unwrap_or_default()
    }

    /// The expression that refers to the block.
    pub fn reference(&self) -> Expr {
        Expr::path(&self.0)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for BlockAddress {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}
