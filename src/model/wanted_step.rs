//! What the rules ask of a state, before any state has been read.

use serde::{Deserialize, Serialize};

use super::{AttributePath, BlockAddress};

/// A state step for one resource block, before instances and ids are known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WantedStep {
    pub rule: String,
    /// The block that was retyped, or the parent of an extracted one, as the state knows it.
    pub from: BlockAddress,
    pub to: BlockAddress,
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

impl WantedStep {
    pub fn is_forget(&self) -> bool {
        matches!(self.action, WantedAction::Forget { .. })
    }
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
    /// The block was dissolved or folded into another, and its objects only leave the state. `to` is `from`.
    Forget { old_type_gone: bool },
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
    pub address: BlockAddress,
    pub difference: Expect,
}

/// How an object in state gets from the old type to the new.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Handover {
    Import,
    Moved,
    Type,
}

/// A difference that the first plan after the upgrade is bound to show.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    /// In a module's pack: the resource inside the module, without keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resource: Option<String>,
    /// Dotted, without indexes, in the resulting resource.
    #[serde(default)]
    #[schemars(with = "String")]
    pub path: AttributePath,
    pub reason: String,
    /// The apply will set a secret that import cannot read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub credential: bool,
    /// The one kind of difference that is meant. Without it, any is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<ExpectedChange>,
    /// With `only = "json"`: the keys in which the documents may differ, as dotted paths that pass through lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    /// With `only = "json"`: lists are sets, and a list of one is the same as its element.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unordered: bool,
    /// The one new value that is meant, as an HCL literal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExpectedChange {
    /// A list has the same elements in another order.
    Order,
    /// One form of nothing becomes another, as when an object of empty strings becomes null.
    Empty,
    /// A null gets a value, which may be unknown.
    Filled,
    /// A value becomes null.
    Cleared,
    /// A value is known only after the apply.
    Unknown,
    /// Two JSON documents are equal, but for the `keys`.
    Json,
    /// One text is the other with something before it, up to a slash, as when a name becomes a whole id.
    Suffix,
    /// The whole resource is new.
    Created,
}
