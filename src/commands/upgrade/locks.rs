//! Makes each lock file name the target, so that a plain `init` selects it.

use std::collections::BTreeMap;

use super::module_hops::CallPlan;
use crate::model::provider_address::short;
use crate::model::{Constraint, FileChange, constraint};
use crate::project::lockfile::{self, Entry, LockFile};
use crate::project::{EntryModule, ModuleId, Project};
use crate::rules::Hop;

/// By root, the entries that a rehearsal's `init` completed.
pub type Hashed = BTreeMap<ModuleId, Vec<Entry>>;

/// Sets the entries of `hops`, with hashes only where `hashed` has them. Other entries keep their bytes.
pub fn changes(
    project: &Project,
    entry_modules: &[EntryModule],
    hops: &[Hop],
    calls: &CallPlan,
    hashed: &Hashed,
) -> Vec<FileChange> {
    let examples = project.examples();
    let change = |entry_module: &EntryModule| {
        let module = &project.modules[entry_module.id];
        // Only what is deployed is given a lock file. And where a constraint could not be raised, `init` would refuse.
        let is_deployed = module.is_root && !examples.contains(&entry_module.id);
        if !(is_deployed || entry_module.lock.bytes.is_some()) || !entry_module.is_readable(project) {
            return None;
        }
        let mut lock = entry_module.lock.clone();
        for hop in hops.iter().filter(|hop| hop.modules.contains_key(&entry_module.id)) {
            select(project, entry_module, hop, calls, &mut lock);
        }
        hashed.get(&entry_module.id).into_iter().flatten().for_each(|entry| add_hashes(entry, &mut lock));
        let path = module.dir.join(lockfile::LOCK_FILE);
        (lock.text() != entry_module.lock.text()).then(|| FileChange {
            path: if lock.bytes.is_some() { dunce::canonicalize(&path).unwrap_or(path) } else { path },
            before: lock.bytes.clone(),
            after: Some(lock.text().into()),
        })
    };
    let is_inside = |change: &FileChange| change.path.starts_with(&project.boundary);
    let mut changes: Vec<_> = entry_modules.iter().filter_map(change).filter(is_inside).collect();
    // Roots may share one lock file through symlinks.
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    changes.dedup_by(|a, b| a.path == b.path);
    changes
}

/// Locks the hop's target, with the constraints as they will be once they are raised.
fn select(project: &Project, entry_module: &EntryModule, hop: &Hop, calls: &CallPlan, lock: &mut LockFile) {
    for address in entry_module.usage(project, &hop.provider.addresses).into_iter().flat_map(|usage| usage.addresses) {
        if lock.get(&address).is_some_and(|entry| entry.version == hop.to) {
            continue;
        }
        let (kept, mut all) = calls.after_moves(project, entry_module.id, short(&address));
        let requirements = entry_module.requirements(project).filter(|(id, _)| kept.contains(id));
        for (id, required) in requirements.filter(|(_, required)| entry_module.address(required) == address) {
            for declared in &required.constraints {
                let raised = match hop.modules.get(&id).is_some_and(|start| start.is_library) {
                    true => constraint::widen(&declared.text, &hop.to, None),
                    false => constraint::raise(&declared.text, &hop.to, hop.exact, !project.modules[id].is_root),
                };
                let raised = raised.ok().flatten().filter(|_| hop.modules.contains_key(&id));
                all = all.and(Constraint::parse(raised.as_ref().unwrap_or(&declared.text)).unwrap_or_default());
            }
        }
        let constraints = Some(all.canonical()).filter(|text| !text.is_empty());
        lock.set(Entry { address, version: hop.to.clone(), constraints, hashes: Vec::new() });
    }
}

fn add_hashes(hashed: &Entry, lock: &mut LockFile) {
    if let Some(entry) = lock.get(&hashed.address).filter(|entry| entry.version == hashed.version) {
        let mut hashes = [&entry.hashes[..], &hashed.hashes].concat();
        hashes.sort();
        hashes.dedup();
        if hashes.len() > entry.hashes.len() {
            lock.set(Entry { hashes, ..entry.clone() });
        }
    }
}
