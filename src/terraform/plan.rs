//! The JSON of `show -json` for a saved plan.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::{Error, json};
use crate::base::shell;
use crate::base::text::decode_lossy;
use crate::model::{Address, BlockAddress};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Plan {
    format_version: Option<String>,
    /// Read only to tell a plan from a state.
    planned_values: Option<IgnoredAny>,
    pub terraform_version: String,
    /// What `plantimestamp()` gave.
    pub timestamp: Option<String>,
    pub errored: bool,
    /// `Some(false)` for a targeted or deferred plan. OpenTofu and Terraform before 1.8 do not say.
    pub complete: Option<bool>,
    pub variables: BTreeMap<String, PlannedVariable>,
    pub resource_changes: Vec<ResourceChange>,
    pub resource_drift: Vec<ResourceChange>,
    pub deferred_changes: Vec<IgnoredAny>,
    pub action_invocations: Vec<IgnoredAny>,
    pub output_changes: BTreeMap<String, Change>,
    pub prior_state: PriorState,
    pub configuration: Configuration,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PlannedVariable {
    pub value: Value,
}

#[derive(Debug, Deserialize)]
pub struct ResourceChange {
    pub address: Address,
    pub previous_address: Option<Address>,
    pub deposed: Option<String>,
    pub action_reason: Option<String>,
    pub change: Change,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Change {
    pub actions: Vec<String>,
    pub before: Value,
    pub after: Value,
    /// This field and the next two have the shape of the value, with `true` at each marked place.
    pub after_unknown: Value,
    pub before_sensitive: Value,
    pub after_sensitive: Value,
    /// Each path holds names and indexes.
    pub replace_paths: Vec<Vec<Value>>,
    pub importing: Option<Importing>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Importing {
    /// `None` for an import by identity.
    pub id: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    NoOp,
    Read,
    Create,
    Update,
    Replace,
    Delete,
    Forget,
}

impl Change {
    /// `None` for actions that tfhop does not know.
    pub fn action(&self) -> Option<Action> {
        let actions: Vec<&str> = self.actions.iter().map(String::as_str).collect();
        Some(match actions[..] {
            ["no-op"] => Action::NoOp,
            ["read"] | ["open"] => Action::Read,
            ["create"] => Action::Create,
            ["update"] => Action::Update,
            ["delete" | "forget", "create"] | ["create", "delete" | "forget"] => Action::Replace,
            ["delete"] => Action::Delete,
            ["forget"] => Action::Forget,
            _ => return None,
        })
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PriorState {
    pub values: PriorValues,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PriorValues {
    pub root_module: PriorModule,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PriorModule {
    pub resources: Vec<PriorResource>,
    pub child_modules: Vec<PriorModule>,
}

#[derive(Debug, Deserialize)]
pub struct PriorResource {
    pub address: Address,
    pub provider_name: Option<String>,
    pub schema_version: Option<u64>,
    #[serde(default)]
    pub values: Value,
    #[serde(default)]
    pub sensitive_values: Value,
}

impl PriorResource {
    /// Whether an object with this schema version and these attributes can come from the same release of the provider.
    pub fn has_schema_of(&self, version: Option<u64>, object: &Value) -> bool {
        let Some((ours, theirs)) = self.values.as_object().zip(object.as_object()) else { return true };
        self.schema_version.zip(version).is_none_or(|(ours, theirs)| ours == theirs)
            && ours.len() == theirs.len()
            && ours.keys().all(|name| theirs.contains_key(name))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Configuration {
    pub provider_config: BTreeMap<String, ConfiguredProvider>,
    pub root_module: ConfiguredModule,
}

#[derive(Debug, Deserialize)]
pub struct ConfiguredProvider {
    pub full_name: Option<String>,
    pub version_constraint: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfiguredModule {
    pub resources: Vec<ConfiguredResource>,
    pub module_calls: BTreeMap<String, ConfiguredCall>,
    pub variables: BTreeMap<String, ConfiguredVariable>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfiguredResource {
    pub address: BlockAddress,
    /// Arguments and static blocks. Terraform leaves `dynamic` blocks out.
    pub expressions: Map<String, Value>,
    pub count_expression: Option<IgnoredAny>,
    pub for_each_expression: Option<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfiguredCall {
    pub module: ConfiguredModule,
    pub expressions: Map<String, Value>,
    pub count_expression: Option<IgnoredAny>,
    pub for_each_expression: Option<IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ConfiguredVariable {
    pub default: Value,
    pub sensitive: bool,
}

impl Plan {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&json::read(path)?, &path.display().to_string())
    }

    /// `what` names the source in errors.
    pub fn parse(bytes: &[u8], what: &str) -> Result<Self, Error> {
        const SAVE: &str = "Run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`";
        let refuse = |problem: String| Err(Error::unusable(what, problem));
        if bytes.starts_with(b"PK\x03\x04") {
            let file = shell::quote(what);
            return refuse(format!("is a binary plan. Convert it with `terraform show -json {file} > plan.json`"));
        }
        let plan: Self = match json::parse(bytes, what) {
            Ok(plan) => plan,
            Err(error) => {
                let text = decode_lossy(bytes);
                let text = text.trim_start();
                return match text.lines().next() {
                    Some(first) if first.starts_with("{\"@level\"") => {
                        refuse(format!("is the log of `terraform plan -json`, not the plan. {SAVE}"))
                    }
                    Some(first) if !first.starts_with(['{', '[']) => refuse(format!("is text, not JSON. {SAVE}")),
                    _ => Err(error),
                };
            }
        };
        match plan.format_version.as_deref().filter(|_| plan.planned_values.is_some() || plan.errored) {
            None => refuse(format!("is not a plan. {SAVE}")),
            Some(version) if matches!(version.split('.').next(), Some("0" | "1")) => Ok(plan),
            Some(version) => refuse(format!("has plan format {version}, which this tfhop does not know. Update tfhop")),
        }
    }

    /// Every instance of the refreshed state, data sources included.
    pub fn prior_resources(&self) -> Vec<&PriorResource> {
        let (mut found, mut waiting) = (Vec::new(), vec![&self.prior_state.values.root_module]);
        while let Some(module) = waiting.pop() {
            found.extend(&module.resources);
            waiting.extend(&module.child_modules);
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_a_file_name_as_every_other_command_does() {
        let message = Plan::parse(b"PK\x03\x04", "env=prod.plan").unwrap_err().to_string();
        assert!(message.contains("`terraform show -json env=prod.plan > plan.json`"), "{message}");
    }

    #[test]
    fn says_how_to_get_the_json() {
        for (bytes, advice) in [
            (&b"PK\x03\x04\x14\xff"[..], "terraform show -json 'my plan' > plan.json"),
            (b"\nTerraform will perform the following actions:", "is text"),
            (b"{\"@level\":\"info\"}\n{\"@level\":\"info\"}\n", "the log of"),
            (br#"{"format_version":"1.0","values":{}}"#, "is not a plan"),
            (br#"{"format_version":"2.0","planned_values":{}}"#, "format 2.0"),
            (br#"{"format_version":"1.2","planned_values":{"#, "cut off"),
            (b"\xb3 Terraform will perform", "terraform show -json"),
            (b"", "is empty"),
        ] {
            let message = Plan::parse(bytes, "my plan").unwrap_err().to_string();
            assert!(message.contains(advice), "{message}");
        }
    }
}
