//! The two operations that change which resources there are: one into several, and several into one.
//!
//! A field that has the name of a key means what `load/format.rs` says of that key.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::hcl::Expr;
use crate::model::AttributePath;

#[derive(Clone, Debug)]
pub struct Dissolve {
    /// The top-level name that goes. If it is empty, the whole resource goes and is forgotten.
    pub path: AttributePath,
    pub parts: Vec<Part>,
}

/// One kind of resource that a `dissolve` makes.
#[derive(Clone, Debug)]
pub struct Part {
    pub from: AttributePath,
    /// `None` makes one resource of the whole value.
    pub each: Option<Each>,
    pub to: String,
    /// The new argument and the parent's attribute, in the order written.
    pub link: Vec<(String, String)>,
    /// In the order written.
    pub fields: Vec<(String, Expr)>,
    pub import_id: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Each {
    Argument,
    Element,
}

#[derive(Clone, Debug)]
pub struct Fold {
    /// The types that the host may have in the old code.
    pub hosts: Vec<String>,
    /// The resource's argument and the host's attribute that it names, in the order written.
    pub by: Vec<(String, String)>,
    pub condition: Option<Expr>,
    /// The host's argument or block, as the new version names it.
    pub to: String,
    /// The elements to add to a list. `None` makes the resource's body a nested block.
    pub value: Option<Expr>,
    pub order: Option<Expr>,
}
