//! Edits to a state: taking instances out, and changing their type.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::config::record::StateEdit;
use crate::terraform::state::{Instance, Resource};
use crate::terraform::{Address, Secrets, State};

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
pub struct Standing<'a> {
    pub pending: Vec<&'a StateEdit>,
    /// Why the pending edits must not be made.
    pub objections: Vec<String>,
}

pub fn standing<'a>(state: &State, edits: &'a [StateEdit]) -> Standing<'a> {
    let mut objects = BTreeMap::new();
    for resource in &state.resources {
        let current = resource.instances.iter().filter(|instance| !instance.is_deposed());
        objects.extend(current.map(|instance| (resource.address(instance.key()), instance)));
    }
    let mut standing = Standing::default();
    for edit in edits {
        let Some(instance) = objects.remove(&edit.address) else { continue };
        standing.pending.push(edit);
        if digest(instance) != edit.object {
            standing.objections.push(format!("{} differs from the object that was rehearsed", edit.address));
        }
        if let Some(taken) = edit.to.as_ref().filter(|to| objects.contains_key(to)) {
            standing.objections.push(format!("{taken} is in the state already, beside {}", edit.address));
        }
    }
    let resources: HashSet<_> = edits.iter().map(|edit| edit.address.without_keys()).collect();
    let newcomers = objects.keys().filter(|address| resources.contains(&address.without_keys()));
    standing.objections.extend(newcomers.map(|address| format!("{address} was not there in the rehearsal")));
    standing
}

/// Makes those of the edits whose instances are there.
pub fn edit_state(state: &mut State, edits: &[StateEdit]) {
    relocate(state, &edits.iter().map(|edit| (&edit.address, edit.to.as_ref())).collect());
    rename_dependencies(state, edits);
}

/// All at once, so that an address can be both left and taken.
pub fn move_instances(state: &mut State, moves: &BTreeMap<Address, Address>) {
    relocate(state, &moves.iter().map(|(from, to)| (from, Some(to))).collect());
}

/// An instance without a destination leaves the state.
fn relocate(state: &mut State, destinations: &HashMap<&Address, Option<&Address>>) {
    let mut arrivals: BTreeMap<Address, Resource> = BTreeMap::new();
    state.resources.retain_mut(|resource| {
        let instances = std::mem::take(&mut resource.instances);
        let (was_empty, mut kept) = (instances.is_empty(), Vec::new());
        for mut instance in instances {
            match destinations.get(&resource.address(instance.key())) {
                None => kept.push(instance),
                Some(None) => {}
                Some(Some(to)) => {
                    let renamed = || {
                        let mut renamed = resource.clone();
                        Address { module: renamed.module, type_name: renamed.type_name, name: renamed.name, .. } =
                            (*to).clone();
                        renamed
                    };
                    if instance.key() != to.key {
                        instance.set("index_key", &serde_json::json!(to.key));
                    }
                    let whole = Address { key: None, ..(*to).clone() };
                    arrivals.entry(whole).or_insert_with(renamed).instances.push(instance);
                }
            }
        }
        resource.instances = kept;
        was_empty || !resource.instances.is_empty()
    });
    for resource in &mut state.resources {
        if let Some(more) = arrivals.remove(&resource.address(None)) {
            resource.instances.extend(more.instances);
        }
    }
    state.resources.extend(arrivals.into_values());
}

/// They order a later destroy.
fn rename_dependencies(state: &mut State, edits: &[StateEdit]) {
    let spelled = |address: &Address| address.without_keys().to_string();
    let renamed: HashMap<_, _> =
        edits.iter().filter_map(|edit| Some((spelled(&edit.address), spelled(edit.to.as_ref()?)))).collect();
    for instance in state.resources.iter_mut().flat_map(|resource| &mut resource.instances) {
        let old = instance.get::<Vec<String>>("dependencies").unwrap_or_default();
        if old.iter().any(|name| renamed.contains_key(name)) {
            instance.set("dependencies", &old.iter().map(|name| renamed.get(name).unwrap_or(name).as_str()).collect());
        }
    }
}
