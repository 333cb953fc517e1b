//! Checks a state against the edits that were recorded for it.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::base::text::hex;
use crate::model::StateEdit;
use crate::secrets::holds_secret;
use crate::terraform::State;
use crate::terraform::state::Instance;

/// The top-level attributes that are marked sensitive, in whole or in part.
pub fn sensitive_attributes(instance: &Instance) -> Vec<String> {
    let paths = instance.get::<Vec<Vec<Value>>>("sensitive_attributes").unwrap_or_default();
    paths.iter().filter_map(|path| Some(path.first()?["value"].as_str()?.to_owned())).collect()
}

/// A short hash of an instance's attributes. It goes into a committed record, so it leaves out whatever could help
/// someone to guess a secret, and later releases must compute the same value.
pub fn digest(instance: &Instance) -> String {
    fn drop_secrets(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|name, _| !holds_secret(name));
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
    hex(&Sha256::digest(attributes.to_string())[..6])
}

/// Which of its recorded edits a state still needs, and whether they are safe to make.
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
    let mut status = EditStatus::default();
    for edit in edits {
        let Some(instance) = objects.remove(&edit.address) else { continue };
        status.pending.push(edit);
        if digest(instance) != edit.object {
            status.objections.push(format!("{} differs from the object that was rehearsed", edit.address));
        }
        if let Some(taken) = edit.to.as_ref().filter(|to| objects.contains_key(to)) {
            status.objections.push(format!("{taken} is in the state already, beside {}", edit.address));
        }
    }
    let resources: HashSet<_> = edits.iter().map(|edit| edit.address.without_keys()).collect();
    let newcomers = objects.keys().filter(|address| resources.contains(&address.without_keys()));
    status.objections.extend(newcomers.map(|address| format!("{address} was not there in the rehearsal")));
    status
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;

    /// Committed records hold digests, so a different value here would block users' pending state edits.
    #[test]
    fn the_digest_is_that_of_earlier_releases() {
        let dropped = "access_key api_key client_certificate client_key conn_str connection_string credential \
            credentials customer_key encryption_key key_material passphrase passwd password passwords private_key \
            private_key_pem secret secret_key token";
        let kept = "key apiKey account_key authorization pass pwd secret_id sensitive webhook";
        let nested: Map<_, _> =
            dropped.split(' ').chain(kept.split(' ')).map(|name| (name.into(), "x".into())).collect();
        let instance = json!({
            "attributes": {"id": "7", "marked": "x", "ADMIN_PASSWORD": "x", "nested": [nested]},
            "sensitive_attributes": [[{"type": "get_attr", "value": "marked"}]],
        });
        assert_eq!(digest(&serde_json::from_str(&instance.to_string()).unwrap()), "80520c24edd3");
    }
}
