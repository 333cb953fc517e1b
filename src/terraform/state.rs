//! A state, version 4. What is not edited is written back as it was read, long numbers and unknown keys included.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Error, json};
use crate::model::{Address, Key, Mode, ModulePath};

const ENCRYPTED_KEY: &str = "encrypted_data";

/// The keys of an object, with their values unparsed.
type Fields = BTreeMap<String, Box<RawValue>>;

#[derive(Clone, Debug, Serialize)]
pub struct State {
    version: u64,
    /// After `state pull` this is the running version, not the one that wrote the state.
    pub terraform_version: String,
    pub serial: u64,
    pub lineage: String,
    pub resources: Vec<Resource>,
    #[serde(flatten)]
    rest: Fields,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Fields")]
pub struct Resource {
    #[serde(skip_serializing_if = "ModulePath::is_root")]
    pub module: ModulePath,
    pub mode: Mode,
    #[serde(rename = "type")]
    pub type_name: String,
    pub name: String,
    /// Such as `provider["registry.terraform.io/hashicorp/random"].alias`. OpenTofu may keep it on the instances.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub provider: String,
    pub instances: Vec<Instance>,
    #[serde(flatten)]
    rest: Fields,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Instance(Fields);

#[derive(Debug, Deserialize)]
pub struct Output {
    pub value: Value,
    #[serde(default)]
    pub sensitive: bool,
}

fn get<T: DeserializeOwned>(fields: &Fields, name: &str) -> Option<T> {
    serde_json::from_str(fields.get(name)?.get()).ok()
}

/// Removes and parses a field. Gives `Ok(None)` if it is absent or null, and its name as the error if it has the wrong
/// shape.
fn take<T: DeserializeOwned>(fields: &mut Fields, name: &'static str) -> Result<Option<T>, &'static str> {
    fields.remove(name).map_or(Ok(None), |raw| serde_json::from_str(raw.get()).map_err(|_| name))
}

impl State {
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::parse(&json::read(path)?, &path.display().to_string())
    }

    /// The lineage of the state in a file, which is in clear even if the rest is encrypted.
    pub fn lineage_in(path: &Path) -> Result<String, Error> {
        let fields: Fields = json::parse(&json::read(path)?, &path.display().to_string())?;
        get(&fields, "lineage").ok_or_else(|| Error::unusable(path.display(), "has no lineage, so it is no state"))
    }

    pub fn is_encrypted(bytes: &[u8]) -> bool {
        json::parse::<Fields>(bytes, "").is_ok_and(|fields| fields.contains_key(ENCRYPTED_KEY))
    }

    /// `what` names the source in errors.
    pub fn parse(bytes: &[u8], what: &str) -> Result<Self, Error> {
        let mut rest: Fields = json::parse(bytes, what)?;
        let problem = match get::<u64>(&rest, "version") {
            _ if rest.contains_key(ENCRYPTED_KEY) => {
                "is encrypted. Only OpenTofu can read it, with the root's `encryption` block or TF_ENCRYPTION; \
                 `tofu state pull` gives it decrypted"
                    .to_owned()
            }
            Some(4) => {
                rest.remove("version");
                let broken = |key| Error::unusable(what, format!("is damaged: `{key}` cannot be read"));
                return Ok(Self {
                    version: 4,
                    terraform_version: take(&mut rest, "terraform_version").map_err(broken)?.unwrap_or_default(),
                    serial: take(&mut rest, "serial").map_err(broken)?.unwrap_or_default(),
                    lineage: take(&mut rest, "lineage").map_err(broken)?.unwrap_or_default(),
                    resources: take(&mut rest, "resources").map_err(broken)?.unwrap_or_default(),
                    rest,
                });
            }
            Some(old @ ..4) => format!(
                "is a version {old} state, from Terraform 0.11 or older. Run `terraform apply` with 0.12 and then \
                 0.13 to bring it to version 4"
            ),
            Some(new) => format!("is a version {new} state, and this tfhop reads version 4. Update tfhop"),
            None if rest.contains_key("format_version") => {
                "is the output of `terraform show -json`. Save the state with `terraform state pull`".to_owned()
            }
            None => "is not a Terraform state. Save the state with `terraform state pull`".to_owned(),
        };
        Err(Error::unusable(what, problem))
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec_pretty(self).expect("a state has only string keys")
    }

    /// Whether it holds no managed object.
    pub fn is_empty(&self) -> bool {
        self.resources.iter().all(|resource| resource.mode != Mode::Managed || resource.instances.is_empty())
    }

    pub fn take_outputs_from(&mut self, other: &Self) {
        self.rest.extend(other.rest.get_key_value("outputs").map(|(name, outputs)| (name.clone(), outputs.clone())));
    }

    /// The outputs with their types, in the form that `output -json` prints.
    pub fn outputs_json(&self) -> Option<&str> {
        Some(self.rest.get("outputs")?.get())
    }

    pub fn outputs(&self) -> BTreeMap<String, Output> {
        get(&self.rest, "outputs").unwrap_or_default()
    }
}

impl TryFrom<Fields> for Resource {
    type Error = &'static str;

    fn try_from(mut rest: Fields) -> Result<Self, &'static str> {
        Ok(Self {
            module: take(&mut rest, "module")?.unwrap_or_default(),
            mode: take(&mut rest, "mode")?.ok_or("mode")?,
            type_name: take(&mut rest, "type")?.ok_or("type")?,
            name: take(&mut rest, "name")?.ok_or("name")?,
            provider: take(&mut rest, "provider")?.unwrap_or_default(),
            instances: take(&mut rest, "instances")?.unwrap_or_default(),
            rest,
        })
    }
}

impl Resource {
    /// The address of the instance with this key. With `None`, it is the address of the whole resource.
    pub fn address(&self, key: Option<Key>) -> Address {
        let Self { module, mode, type_name, name, .. } = self;
        Address { module: module.clone(), mode: *mode, type_name: type_name.clone(), name: name.clone(), key }
    }

    /// `host/namespace/type`. `None` in a state from Terraform 0.12.
    pub fn provider_source(&self) -> Option<String> {
        let per_instance = || self.instances.first()?.get::<String>("provider");
        let provider = if self.provider.is_empty() { per_instance()? } else { self.provider.clone() };
        Some(provider.split_once("provider[\"")?.1.split_once('"')?.0.to_owned())
    }
}

impl Instance {
    pub fn key(&self) -> Option<Key> {
        self.get("index_key")
    }

    /// Whether this is left over from a `create_before_destroy` replacement that did not finish.
    pub fn is_deposed(&self) -> bool {
        self.0.contains_key("deposed")
    }

    pub fn is_tainted(&self) -> bool {
        self.get::<String>("status").is_some_and(|status| status == "tainted")
    }

    /// The attributes, which are parsed again on each call.
    pub fn attributes(&self) -> Value {
        self.get("attributes").or_else(|| self.get("attributes_flat")).unwrap_or_default()
    }

    /// Any key of the instance, such as `schema_version` or `dependencies`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        get(&self.0, name)
    }

    pub fn set(&mut self, name: &str, value: &Value) {
        self.0.insert(name.to_owned(), serde_json::value::to_raw_value(value).expect("a JSON value is JSON"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STATE: &str = r#"{"version":4,"serial":3,"lineage":"l","novel":[1],"resources":[{"module":"module.m[\"a\"]",
        "mode":"managed","type":"t","name":"n","provider":"module.m.provider[\"h/n/t\"].b","each":"list",
        "instances":[{"index_key":0,"attributes":{"serial":123456789012345678901234567890}}]}]}"#;

    #[test]
    fn writes_back_what_it_does_not_understand() {
        let state = State::parse(STATE.as_bytes(), "s").unwrap();
        let resource = &state.resources[0];
        assert_eq!(resource.address(resource.instances[0].key()).to_string(), r#"module.m["a"].t.n[0]"#);
        assert_eq!(resource.provider_source().unwrap(), "h/n/t");
        let written = String::from_utf8(state.to_bytes()).unwrap();
        for kept in ["123456789012345678901234567890", "\"novel\": [1]", "\"each\": \"list\""] {
            assert!(written.contains(kept), "{written}");
        }
        assert_eq!(State::parse(written.as_bytes(), "s").unwrap().to_bytes(), written.as_bytes());
    }

    #[test]
    fn reads_what_powershell_saved() {
        let bytes: Vec<u8> = format!("\u{feff}{STATE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(State::parse(&bytes, "s").unwrap().serial, 3);
    }

    #[test]
    fn names_the_cause_of_a_refusal() {
        for (bytes, cause) in [
            (&STATE.as_bytes()[..90], "cut off"),
            (br#"{"version":3,"modules":[]}"#, "version 3 state"),
            (br#"{"version":5}"#, "Update tfhop"),
            (br#"{"encrypted_data":"x","encryption_version":"v0"}"#, "is encrypted"),
            (br#"{"format_version":"1.0"}"#, "terraform state pull"),
            (br#"{"version":4,"resources":[{}]}"#, "damaged"),
            (b"\x1f\x8b\xff", "binary"),
        ] {
            let message = State::parse(bytes, "s").unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
