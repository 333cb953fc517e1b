//! Checks a state against the edits that were recorded for it.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::base::text::hex;
use crate::model::StateEdit;
use crate::secrets::{is_never_digested, reads_as_secret};
use crate::terraform::State;
use crate::terraform::state::Instance;

/// The top-level attributes that are marked sensitive, in whole or in part.
pub fn sensitive_attributes(instance: &Instance) -> Vec<String> {
    let paths = instance.get::<Vec<Vec<Value>>>("sensitive_attributes").unwrap_or_default();
    paths.iter().filter_map(|path| Some(path.first()?["value"].as_str()?.to_owned())).collect()
}

/// A short hash of an instance's attributes, except `without`. It goes into a committed record, so it leaves out
/// whatever could help someone to guess a secret, and later releases must compute the same value.
pub fn digest(instance: &Instance, without: &[String]) -> String {
    let mut attributes = digestible(instance);
    if let Some(fields) = attributes.as_object_mut() {
        fields.retain(|name, _| !without.contains(name));
    }
    attributes.sort_all_objects();
    hex(&Sha256::digest(attributes.to_string())[..6])
}

/// The top-level attributes that a new digest must be made without. The record names them, so the judgement of what is
/// secret can grow and old digests still hold.
pub fn other_secrets(instance: &Instance) -> Vec<String> {
    let Value::Object(fields) = digestible(instance) else { return Vec::new() };
    let secret = fields.into_iter().filter(|(name, value)| reads_as_secret(name, value));
    BTreeSet::from_iter(secret.map(|(name, _)| name)).into_iter().collect()
}

/// The attributes without those that every digest leaves out.
fn digestible(instance: &Instance) -> Value {
    fn drop_secrets(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|name, _| !is_never_digested(name));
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
    attributes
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
        if digest(instance, &edit.without) != edit.object {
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
        assert_eq!(digest(&serde_json::from_str(&instance.to_string()).unwrap(), &[]), "80520c24edd3");
    }

    fn state(size: u64, secret: &str) -> State {
        let attributes = json!({
            "id": "7", "size": size, "account_key": secret, "login": [{"pwd": secret}], "url": format!("a://b:{secret}@c"),
            "env": [{"name": "DB_PASSWORD", "value": secret}],
        });
        let resource = json!({"mode": "managed", "type": "t", "name": "n", "instances": [{"attributes": attributes}]});
        State::parse(json!({"version": 4, "resources": [resource]}).to_string().as_bytes(), "s").unwrap()
    }

    fn is_refused(edit: &StateEdit, state: &State) -> bool {
        !edit_status(state, std::slice::from_ref(edit)).objections.is_empty()
    }

    #[test]
    fn a_new_digest_says_nothing_of_any_secret_and_still_notices_a_change() {
        let rehearsed = state(1, "first");
        let (instance, address) = (&rehearsed.resources[0].instances[0], rehearsed.resources[0].address(None));
        let without = other_secrets(instance);
        assert_eq!(without, ["account_key", "env", "login", "url"]);
        let edit = StateEdit { rule: "r".into(), address, to: None, object: digest(instance, &without), without };
        assert!(!is_refused(&edit, &state(1, "second")));
        assert!(is_refused(&edit, &state(2, "first")));
    }

    #[test]
    fn an_edit_that_names_nothing_as_left_out_is_checked_against_everything() {
        let edit = serde_json::from_str(r#"{"rule": "r", "address": "t.n", "object": "14c310a17915"}"#).unwrap();
        assert!(!is_refused(&edit, &state(1, "first")));
        assert!(is_refused(&edit, &state(1, "second")));
    }
}
