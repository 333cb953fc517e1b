//! Edits to a state: taking instances out, and changing their type.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::model::StateEdit;
use crate::secrets::Secrets;
use crate::terraform::State;
use crate::terraform::state::Instance;

/// The top-level attributes that are marked sensitive, in whole or in part.
pub fn sensitive_attributes(instance: &Instance) -> Vec<String> {
    let paths = instance.get::<Vec<Vec<Value>>>("sensitive_attributes").unwrap_or_default();
    paths.iter().filter_map(|path| Some(path.first()?["value"].as_str()?.to_owned())).collect()
}

/// Goes into a committed file, where it must not help anyone to guess a secret.
pub fn digest(instance: &Instance) -> String {
    fn drop_secrets(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|name, _| !Secrets::is_secret_name(name));
                fields.values_mut().for_each(drop_secrets);
            }
            Value::Array(items) => items.iter_mut().for_each(drop_secrets),
            _ => {}
        }
    }
    let (mut attributes, marked) = (instance.attributes(), sensitive_attributes(instance));
    if let Some(fields) = attributes.as_object_mut() {
        fields.retain(|name, _| !marked.contains(name));
    }
    drop_secrets(&mut attributes);
    attributes.sort_all_objects();
    Sha256::digest(attributes.to_string()).iter().take(6).map(|byte| format!("{byte:02x}")).collect()
}

/// How a state stands to its recorded edits.
#[derive(Debug, Default)]
pub struct EditStatus<'a> {
    pub pending: Vec<&'a StateEdit>,
    /// Why the pending edits must not be made.
    pub objections: Vec<String>,
}

pub fn edit_status<'a>(state: &State, edits: &'a [StateEdit]) -> EditStatus<'a> {
    let mut objects = BTreeMap::new();
    for resource in &state.resources {
        let current = resource.instances.iter().filter(|instance| !instance.is_deposed());
        objects.extend(current.map(|instance| (resource.address(instance.key()), instance)));
    }
    let mut edit_status = EditStatus::default();
    for edit in edits {
        let Some(instance) = objects.remove(&edit.address) else { continue };
        edit_status.pending.push(edit);
        if digest(instance) != edit.object {
            edit_status.objections.push(format!("{} differs from the object that was rehearsed", edit.address));
        }
        if let Some(taken) = edit.to.as_ref().filter(|to| objects.contains_key(to)) {
            edit_status.objections.push(format!("{taken} is in the state already, beside {}", edit.address));
        }
    }
    let resources: HashSet<_> = edits.iter().map(|edit| edit.address.without_keys()).collect();
    let newcomers = objects.keys().filter(|address| resources.contains(&address.without_keys()));
    edit_status.objections.extend(newcomers.map(|address| format!("{address} was not there in the rehearsal")));
    edit_status
}
