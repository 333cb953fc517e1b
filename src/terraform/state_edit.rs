//! Edits to a state: taking instances out, and giving them another address or type.

use std::collections::{BTreeMap, HashMap};

use super::State;
use super::state::Resource;
use crate::model::{Address, StateEdit};

/// Applies the edits, and skips those whose instance is not in the state.
pub fn edit_state(state: &mut State, edits: &[StateEdit]) {
    relocate(state, &edits.iter().map(|edit| (&edit.address, edit.to.as_ref())).collect());
    rename_dependencies(state, edits);
}

/// Moves all instances at once, so that one can take the address that another leaves.
pub fn move_instances(state: &mut State, moves: &BTreeMap<Address, Address>) {
    relocate(state, &moves.iter().map(|(from, to)| (from, Some(to))).collect());
}

/// An instance without a destination leaves the state.
fn relocate(state: &mut State, destinations: &HashMap<&Address, Option<&Address>>) {
    let mut moved: BTreeMap<Address, Resource> = BTreeMap::new();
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
                    moved.entry(whole).or_insert_with(renamed).instances.push(instance);
                }
            }
        }
        resource.instances = kept;
        was_empty || !resource.instances.is_empty()
    });
    for resource in &mut state.resources {
        if let Some(more) = moved.remove(&resource.address(None)) {
            resource.instances.extend(more.instances);
        }
    }
    state.resources.extend(moved.into_values());
}

/// Keeps `dependencies` up to date, because Terraform orders a later destroy by them.
fn rename_dependencies(state: &mut State, edits: &[StateEdit]) {
    let without_keys = |address: &Address| address.without_keys().to_string();
    let renamed: HashMap<_, _> =
        edits.iter().filter_map(|edit| Some((without_keys(&edit.address), without_keys(edit.to.as_ref()?)))).collect();
    for instance in state.resources.iter_mut().flat_map(|resource| &mut resource.instances) {
        let old = instance.get::<Vec<String>>("dependencies").unwrap_or_default();
        if old.iter().any(|name| renamed.contains_key(name)) {
            instance.set("dependencies", &old.iter().map(|name| renamed.get(name).unwrap_or(name).as_str()).collect());
        }
    }
}
