//! A lock file that disagrees with the constraints, or lacks platforms.

use std::collections::BTreeSet;

use super::CheckContext;
use crate::model::provider_address::short;
use crate::model::{Constraint, Finding, Kind};
use crate::project::Ownership;
use crate::project::lockfile::{Entry, LOCK_FILE};
use crate::rehearse::fetch_hashes;
use crate::terraform::Error;

pub fn check(context: &CheckContext) -> Vec<Finding> {
    let (lock, mut findings) = (context.lock(), Vec::new());
    // The project's constraints are the old ones until an upgrade is written.
    if lock.bytes.is_none() || context.code.0.contains_key(&context.target.dir.join(LOCK_FILE)) {
        return findings;
    }
    let mut unlocked = BTreeSet::new();
    for (_, module) in context.modules() {
        for required in module.providers.iter().filter(|required| required.source != "builtin/terraform") {
            let host = required.host.as_deref().unwrap_or(context.target.terraform.registry());
            let address = format!("{host}/{}", required.source);
            let Some(entry) = lock.entries().find(|entry| short(&entry.address) == short(&address)) else {
                unlocked.extend((required.source != "hashicorp/terraform").then_some(address));
                continue;
            };
            // The check of the target names a module that cannot be edited.
            if module.ownership != Ownership::Local
                && context.goals.iter().any(|g| !g.is_ahead && entry.is_any_of(&g.addresses))
            {
                continue;
            }
            for declared in &required.constraints {
                let Some(constraint) = Constraint::parse(&declared.text).ok().filter(|c| !c.allows(&entry.version))
                else {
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
                let spot = (module.files[declared.file].name.clone(), declared.line, name.clone());
                findings.push(context.finding("lock-file", Kind::Manual, spot, message));
            }
        }
    }
    for address in unlocked {
        let message = format!(
            "The code needs {address}, which the lock file lacks, so `init -lockfile=readonly` fails. Run {} and commit \
             the lock file.",
            context.command("init")
        );
        findings.push(context.finding("lock-file", Kind::Manual, context.in_lock_file(&lock, &address), message));
    }
    findings
}

/// A hash does not say which platform it is for, so each platform's is fetched and looked for.
pub fn check_platforms(context: &CheckContext, platforms: &[String]) -> Result<Vec<Finding>, Error> {
    let (lock, mut findings) = (context.lock(), Vec::new());
    let own = &context.target.terraform.platform;
    for entry in lock.entries() {
        let Entry { address, version, hashes, .. } = entry;
        let mut report = |kind, message| {
            findings.push(context.finding("platforms", kind, context.in_lock_file(&lock, address), message));
        };
        // A registry's `zh:` hashes cover all of its platforms.
        let asks_own = !hashes.iter().any(|hash| hash.starts_with("zh:")) && !platforms.contains(own);
        let wanted: Vec<_> = platforms.iter().chain(asks_own.then_some(own)).map(String::as_str).collect();
        let fix = |names: &[&str]| {
            context.command(&format!("providers lock -platform={} {address}", names.join(" -platform=")))
        };
        if hashes.is_empty() {
            let command = if platforms.is_empty() { context.command("init") } else { fix(&wanted) };
            report(Kind::Review, format!("The entry for {address} has no hashes yet. Run {command} and commit it."));
            continue;
        }
        let (mut lacking, mut unknown) = (Vec::new(), Vec::new());
        for platform in wanted {
            match fetch_hashes(context.target, entry, &[platform.to_owned()])? {
                Some(found) if found.iter().any(|hash| hash.starts_with("h1:") && hashes.contains(hash)) => {}
                Some(_) => lacking.push(platform),
                None => unknown.extend(platforms.iter().any(|asked| asked == platform).then_some(platform)),
            }
        }
        if !lacking.is_empty() {
            let message = format!(
                "The lock file has no hash of {address} {version} for {}, where `init` then refuses the package or \
                 changes the file. Run {}; with a mirror, add `-fs-mirror=DIR` or `-net-mirror=URL`.",
                lacking.join(", "),
                fix(&lacking)
            );
            report(Kind::Manual, message);
        }
        if !unknown.is_empty() {
            let message = format!(
                "No package of {address} {version} for {} could be had, so the lock file may lack its hash. Where one \
                 can be reached, run {}.",
                unknown.join(", "),
                fix(&unknown)
            );
            report(Kind::Manual, message);
        }
    }
    Ok(findings)
}
