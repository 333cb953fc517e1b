//! Checks that a plan that was made elsewhere is of this code. A plan of the old code, or of another root, is usually
//! empty, and so would pass. A baseline of the new code has the upgrade's differences, and so would excuse them.

use std::collections::{BTreeSet, HashMap};

use semver::Version;
use serde_json::Value;

use crate::hcl::{Block, Item};
use crate::model::provider_address::short;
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

/// Which side of an upgrade a baseline was made on. Plan JSON names no provider versions, only constraints.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Old,
    Unknown,
    New,
}

/// The side of one provider's upgrade, whose versions may be unknown. `None` if neither plan uses the provider.
pub fn side_of(
    baseline: &Plan,
    plan: &Plan,
    addresses: &[String],
    from: Option<&Version>,
    to: Option<&Version>,
) -> Option<Side> {
    let is_wanted = |name: Option<&str>| name.is_some_and(|name| addresses.iter().any(|one| short(one) == short(name)));
    let constraint = |plan: &Plan| {
        let providers = plan.configuration.provider_config.values().filter(|one| is_wanted(one.full_name.as_deref()));
        let each = providers.map(|one| one.version_constraint.as_ref().and_then(|text| Constraint::parse(text).ok()));
        each.map(Option::unwrap_or_default).reduce(Constraint::and)
    };
    let (old, new) = (constraint(baseline), constraint(plan));
    if old.is_none() && new.is_none() {
        return None;
    }
    let (old, floor) = (old.unwrap_or_default(), new.unwrap_or_default().floor());
    let known: HashMap<_, _> = plan.prior_resources().into_iter().map(|prior| (&prior.address, prior)).collect();
    let mut objects = baseline.prior_resources().into_iter().filter(|old| is_wanted(old.provider_name.as_deref()));
    let has_other_schema = objects
        .any(|old| known.get(&old.address).is_some_and(|new| !new.has_schema_of(old.schema_version, &old.values)));
    let is_past = |((from, to), lowest): ((&Version, &Version), Version)| {
        lowest >= *to || (from.major < to.major && lowest.major == to.major)
    };
    Some(match to.or(floor.as_ref()) {
        _ if from.zip(to).zip(old.floor()).is_some_and(is_past) => Side::New,
        Some(target) if !old.allows(target) && old.floor().as_ref() < Some(target) => Side::Old,
        _ if has_other_schema => Side::Old,
        _ => Side::Unknown,
    })
}

/// The providers of a plan that have versions of their own.
pub fn providers(plan: &Plan) -> BTreeSet<String> {
    let names = plan.configuration.provider_config.values().filter_map(|provider| provider.full_name.clone());
    names.filter(|name| !name.starts_with("terraform.io/builtin/")).collect()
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
    let floors = required.constraints.iter().map(|declared| declared.constraint()?.floor());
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
    // The block that stands for a unit's `source` is in no plan.
    let files = files.filter(|file| file.embedded.is_none());
    // A plan whose configuration was stripped cannot be compared.
    files.flat_map(|file| file.blocks()).filter(|_| !planned.is_empty()).find_map(|(_, _, block)| differs(block))
}

fn shares_stem(root: &Module, name: &str) -> bool {
    let stem = |name: &str| name.trim_end_matches(".json").rsplit_once('.').map(|(stem, _)| stem.to_owned());
    root.files.iter().any(|other| other.name != name && stem(&other.name) == stem(name))
}
