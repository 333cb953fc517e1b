//! A lock file that disagrees with the constraints, or lacks a provider.

use std::collections::BTreeSet;

use super::context::CheckContext;
use crate::model::provider_address::short;
use crate::model::{Finding, Kind};
use crate::project::Ownership;
use crate::project::lockfile::LOCK_FILE;

pub fn check(context: &CheckContext) -> Vec<Finding> {
    let (lock, mut findings) = (context.lock(), Vec::new());
    // The project's constraints are the old ones until an upgrade is written.
    if lock.bytes.is_none() || context.code.0.contains_key(&context.target.dir.join(LOCK_FILE)) {
        return findings;
    }
    let mut unlocked = BTreeSet::new();
    for module in context.modules() {
        for required in module.providers.iter().filter(|required| required.source != "builtin/terraform") {
            let host = required.host.as_deref().unwrap_or(context.target.terraform.registry());
            let address = format!("{host}/{}", required.source);
            let Some(entry) = lock.entries().find(|entry| short(&entry.address) == short(&address)) else {
                unlocked.extend((required.source != "hashicorp/terraform").then_some(address));
                continue;
            };
            // `target_version` reports a module that cannot be edited.
            if module.ownership != Ownership::Local
                && context.goals.iter().any(|g| !g.is_ahead && entry.is_any_of(&g.addresses))
            {
                continue;
            }
            for declared in &required.constraints {
                let Some(constraint) = declared.constraint().filter(|c| !c.allows(&entry.version)) else {
                    continue;
                };
                let (name, version) = (&required.local_name, &entry.version);
                let upgrade = constraint.floor().filter(|floor| floor.major > version.major).map(|floor| {
                    format!("To take the code there too, run `tfhop upgrade --provider {name} --to {}`. ", floor.major)
                });
                let message = format!(
                    "The lock file selects {address} {version}, which \"{}\" does not allow, so `init` fails. {}To move \
                     only this provider, delete its block from {LOCK_FILE} and run {}; `init -upgrade` would move all.",
                    declared.text,
                    upgrade.unwrap_or_default(),
                    context.command("init")
                );
                let place = (module.files[declared.file].name.clone(), declared.line, name.clone());
                findings.push(context.finding("lock-file", Kind::Manual, place, message));
            }
        }
    }
    for address in unlocked {
        let message = format!(
            "The code needs {address}, which the lock file lacks, so `init -lockfile=readonly` fails. Run {} and commit \
             the lock file.",
            context.command("init")
        );
        findings.push(context.finding("lock-file", Kind::Manual, context.at_lock_entry(&lock, &address), message));
    }
    findings
}
