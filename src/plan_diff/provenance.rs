//! Checks that a plan that was made elsewhere is of this code. A plan of the old code, or of another root, is usually
//! empty, and so would pass.

use std::collections::HashMap;

use serde_json::Value;

use crate::hcl::{Block, Item};
use crate::model::{BlockAddress, Constraint};
use crate::project::lockfile::LockFile;
use crate::project::{Module, Requirement};
use crate::terraform::Plan;

/// The first sign that `plan` was not made from the code and the lock file of `root`.
pub fn mismatch(root: &Module, lock: &LockFile, plan: &Plan) -> Option<String> {
    let constraint = || root.providers.iter().find_map(|required| older_constraint(required, plan));
    let sign = other_version(lock, plan).or_else(constraint).or_else(|| other_blocks(root, plan))?;
    Some(format!("The plan is of other code: {sign}."))
}

fn other_version(lock: &LockFile, plan: &Plan) -> Option<String> {
    plan.configuration.provider_config.values().find_map(|provider| {
        let (constraint, entry) = (provider.version_constraint.as_ref()?, lock.get(provider.full_name.as_ref()?)?);
        (!Constraint::parse(constraint).ok()?.allows(&entry.version))
            .then(|| format!("it asks for {} {constraint}, and the lock file has {}", entry.address, entry.version))
    })
}

fn older_constraint(required: &Requirement, plan: &Plan) -> Option<String> {
    let planned = plan.configuration.provider_config.get(&required.local_name)?.version_constraint.as_ref()?;
    // An override file replaces the constraint, so the lowest one is all that is certain.
    let floors = required.constraints.iter().map(|declared| Constraint::parse(&declared.text).ok()?.floor());
    let floor = floors.min()??;
    (Constraint::parse(planned).ok()?.floor() < Some(floor.clone()))
        .then(|| format!("it asks for {} {planned}, and the code for {floor} or newer", required.source))
}

fn other_blocks(root: &Module, plan: &Plan) -> Option<String> {
    let module = &plan.configuration.root_module;
    let calls =
        module.module_calls.iter().map(|(name, call)| (BlockAddress::new("module", name, ""), &call.expressions));
    let resources = module.resources.iter().map(|resource| (resource.address.clone(), &resource.expressions));
    let planned: HashMap<_, _> = resources.chain(calls).collect();
    let has_overrides = root.files.iter().any(|file| file.is_override);
    let differs = |block: &Block| {
        let address = matches!(block.ident(), "resource" | "module").then(|| BlockAddress::of(block))?;
        let Some(expressions) = planned.get(&address) else {
            return Some(format!("it lacks {address}, which this root declares"));
        };
        let is_other = |item: &&Item| {
            let constant = expressions.get(item.name()).map(|expression| &expression["constant_value"]);
            // Terraform normalises other text.
            let written = item.value().and_then(|value| value.as_string()).filter(|text| text.is_ascii());
            matches!((constant, written), (Some(Value::String(planned)), Some(written)) if *planned != written)
        };
        let other = block.body.items.iter().filter(|_| !has_overrides).find(is_other)?;
        Some(format!("it has another `{}` for {address}", other.name()))
    };
    // OpenTofu reads a `.tofu` file in place of the `.tf` file of the same name.
    let has_tofu_files = root.files.iter().any(|file| file.name.contains(".tofu"));
    let files = root.files.iter().filter(|file| !has_tofu_files || !shares_stem(root, &file.name));
    // A plan whose configuration was stripped cannot be compared.
    files.flat_map(|file| file.blocks()).filter(|_| !planned.is_empty()).find_map(|(_, _, block)| differs(block))
}

fn shares_stem(root: &Module, name: &str) -> bool {
    let stem = |name: &str| name.trim_end_matches(".json").rsplit_once('.').map(|(stem, _)| stem.to_owned());
    root.files.iter().any(|other| other.name != name && stem(&other.name) == stem(name))
}
