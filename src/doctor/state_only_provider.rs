//! "Provider dependency changes detected": the state needs providers that the code does not.

use std::collections::{BTreeMap, HashSet};

use super::context::{CheckContext, listed};
use crate::model::provider_address::short;
use crate::model::{Finding, Kind, Mode};
use crate::project::unit::UnitSource;
use crate::terraform::state::Resource;

pub fn check(context: &CheckContext) -> Vec<Finding> {
    let Some(state) = context.target.state() else { return Vec::new() };
    let (project, lock) = (context.project, context.lock());
    let tree = project.tree(context.target.root);
    let required = tree.iter().flat_map(|&(_, id)| &project.modules[id].providers);
    let required: HashSet<_> = required.map(|needed| needed.source.as_str()).collect();
    // A module that was not downloaded, such as a unit's remote source, may well need the provider.
    let is_unread = |calls: &[&str]| {
        tree.iter().filter(|(above, _)| calls.starts_with(above)).any(|(above, id)| {
            let module = &project.modules[*id];
            let mut unread = module.calls.iter().filter(|call| call.target.is_none());
            unread.any(|call| call.is_unit_source() || calls.get(above.len()) == Some(&call.name.as_str()))
                || module.units.iter().any(|unit| unit.source == UnitSource::Unknown)
        })
    };

    let mut users: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for resource in &state.resources {
        let Some(address) = resource.provider_source().filter(|address| !address.starts_with("terraform.io/builtin/"))
        else {
            continue;
        };
        if !required.contains(address.split_once('/').unwrap_or_default().1.to_lowercase().as_str()) {
            users.entry(address).or_default().push(resource);
        }
    }
    users.retain(|_, resources| !resources.iter().any(|resource| is_unread(&resource.module.names())));

    let finding = |(address, resources): (String, Vec<&Resource>)| {
        let mut names: Vec<_> =
            resources.iter().map(|resource| resource.address(None).without_keys().to_string()).collect();
        names.sort();
        names.dedup();
        let is_locked = lock.entries().any(|entry| short(&entry.address) == short(&address));
        let mut message = format!("Only {} needs {address}, for {}.", context.state_name(), listed(&names));
        if resources.iter().any(|resource| resource.mode == Mode::Managed) {
            message += " The code declares none of them, so the next apply would destroy them. Another branch may have \
                        been deployed here: if so, merge it first.";
        }
        if !is_locked {
            message += &format!(
                " The lock file lacks this provider, so `init -lockfile=readonly` fails with \"Provider dependency \
                 changes detected\". If they are meant to go, run {} and commit the lock file.",
                context.command("init")
            );
        } else {
            message += &format!(" If they are meant to go, {} shows it.", context.command("plan"));
        }
        let place = match lock.bytes {
            Some(_) => context.at_lock_entry(&lock, &address),
            None => context.at_setting(&["required_providers"]),
        };
        context.finding("state-only-provider", Kind::Manual, place, message)
    };
    users.into_iter().map(finding).collect()
}
