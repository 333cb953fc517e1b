//! What the states show of each block, for the choices that the code leaves open.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::states::States;
use crate::project::Project;
use crate::rewrite::DeployedValues;

/// A module that some deployment runs without a known state is left out, since that one may disagree.
pub fn values(project: &Project, states: &States) -> DeployedValues {
    let mut values = DeployedValues::new();
    for (root, input) in states.inputs().into_iter().filter(|(_, input)| !input.states.is_empty()) {
        // A unit and its source both hold blocks of the root.
        let mut modules = HashMap::<_, Vec<_>>::new();
        project.tree(root).into_iter().for_each(|(calls, id)| modules.entry(calls).or_default().push(id));
        for resource in input.states.iter().flat_map(|known| &known.state.resources) {
            let holders = modules.get(&resource.module.names()).into_iter().flatten();
            let instances = || resource.instances.iter().filter(|instance| !instance.is_deposed());
            for (module, instance) in holders.flat_map(|&module| instances().map(move |instance| (module, instance))) {
                let Value::Object(mut attributes) = instance.attributes() else { continue };
                attributes.retain(|_, value| !value.is_array() && !value.is_object());
                match values.entry((module, resource.address(None).block())) {
                    Entry::Occupied(mut known) => {
                        known.get_mut().retain(|name, value| attributes.get(name) == Some(value))
                    }
                    Entry::Vacant(unknown) => _ = unknown.insert(attributes),
                }
            }
        }
    }
    if !values.is_empty() {
        let unseen: BTreeSet<_> = states.incomplete(project).into_iter().flat_map(|root| project.below(root)).collect();
        values.retain(|(module, _), _| !unseen.contains(module));
    }
    values
}
