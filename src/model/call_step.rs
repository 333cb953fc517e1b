//! What an upgrade did to a call of a published module, and what it asks of the objects inside that module.

use semver::Version;
use serde::{Deserialize, Serialize};

use super::{Address, Expected, Key};

/// One call's way from one release to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallRecord {
    /// The name of the module's packs.
    pub module: String,
    pub from: Version,
    pub to: Version,
    /// The submodule that the call has now.
    pub submodule: String,
    /// In the order in which they apply.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<CallStep>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<Expected>,
}

/// A state step for one resource inside a called module. Its addresses start in that module, and have no keys.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallStep {
    pub rule: String,
    pub from: Address,
    /// Without it, the resource is forgotten.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Address>,
    /// The instances, where the call's inputs show them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instances: Option<Vec<MovedInstance>>,
    #[serde(flatten)]
    pub expressions: StateExpressions,
    /// What the rule tells the user where the step cannot be worked out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// The code alone does not give every address, or the object is imported.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_state: bool,
    /// An import leaves the old resource in the state.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep: bool,
}

/// HCL expressions over an instance's `key` and its attributes, `state`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateExpressions {
    /// The instance's new key. Without it, the key stays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The key of the call's instance, where the call has gained `for_each`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call_key: Option<String>,
    /// Whether the step is for this instance.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exists: Option<String>,
    /// With it, the object is imported rather than moved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import_id: Option<String>,
    /// One import for each element, which the other expressions see as `item` and `index`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub for_each: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MovedInstance {
    pub from: Option<Key>,
    pub to: Option<Key>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<Key>,
}

impl CallStep {
    /// Whether the old resource is to leave the state.
    pub fn forgets(&self) -> bool {
        self.to.is_none() || self.expressions.import_id.is_some() && !self.keep
    }
}
