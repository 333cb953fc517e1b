//! Roots that are not part of the run and call a module that it edits.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::{IntoParallelRefIterator, ParallelIterator};

use super::hops::oldest_major;
use crate::base::error::{Error, Result};
use crate::model::provider_address::TERRAFORM_REGISTRY;
use crate::model::{Constraint, FileChange, constraint};
use crate::project::lockfile::LockFile;
use crate::project::settings::Settings;
use crate::project::{EntryModule, LoadOptions, Module, ModuleId, Ownership, Project};
use crate::rules::{Hop, Provider};

/// A module of the run that a root outside it calls.
pub struct SharedModule {
    pub module: ModuleId,
    /// Why the root would break if the module were upgraded, as a sentence.
    conflict: Option<String>,
    /// The calling root.
    pub root: PathBuf,
}

pub fn shared_modules(project: &Project, settings: &Settings, hops: &[Hop]) -> Result<Vec<SharedModule>> {
    let ids = hops.iter().flat_map(|hop| hop.modules.keys().copied());
    let in_run: HashMap<_, _> = ids.map(|id| (project.modules[id].dir.as_path(), id)).collect();
    let mut found = Vec::new();
    for (id, module) in project.modules.iter().enumerate() {
        if module.callers.is_empty() && !in_run.contains_key(module.dir.as_path()) {
            found.extend(used_by(project, project, id, hops, &in_run)?);
        }
    }
    if project.dir != project.boundary {
        let options = LoadOptions { exclude: None, roots: settings.root_dirs()? };
        let load = |dir: &PathBuf| {
            let other = Project::load(dir, &options).map_err(|error| Error::io("read", dir, error))?;
            let id = other.modules.iter().position(|module| module.dir == *dir);
            id.map_or(Ok(Vec::new()), |id| used_by(project, &other, id, hops, &in_run))
        };
        let each: Vec<Result<_>> = project.callers_elsewhere(in_run.keys().copied())?.par_iter().map(load).collect();
        found.extend(each.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    Ok(found)
}

/// A sentence for each root that `changes` would leave with a module that its provider version does not fit.
pub fn broken<'a>(project: &Project, shared: &'a [SharedModule], changes: &[FileChange]) -> Vec<&'a str> {
    let changed: HashSet<_> = changes.iter().map(|change| &change.path).collect();
    let is_edited =
        |one: &&SharedModule| project.modules[one.module].files.iter().any(|file| changed.contains(&file.path));
    let mut broken: Vec<_> = shared.iter().filter(|one| one.conflict.is_some()).filter(is_edited).collect();
    broken.dedup_by_key(|one| &one.root);
    broken.into_iter().filter_map(|one| one.conflict.as_deref()).collect()
}

/// The modules of the run that the entry module `id` of `other` calls, if it is a root.
fn used_by(
    project: &Project,
    other: &Project,
    id: ModuleId,
    hops: &[Hop],
    in_run: &HashMap<&Path, ModuleId>,
) -> Result<Vec<SharedModule>> {
    let (caller, tree) = (&other.modules[id], other.below(id));
    let modules: Vec<_> = tree.iter().filter_map(|&id| in_run.get(other.modules[id].dir.as_path()).copied()).collect();
    if modules.is_empty() {
        return Ok(Vec::new());
    }
    let entry_module = EntryModule { id, tree, lock: LockFile::read(&caller.dir)?, registry: TERRAFORM_REGISTRY };
    // An excluded directory is never marked as a root, whatever it holds.
    let looks_deployed = caller.is_root || caller.has_backend || entry_module.lock.bytes.is_some();
    if !looks_deployed && caller.ownership == Ownership::Local {
        return Ok(Vec::new());
    }
    let conflict = |module: &Module, hop: &Hop| {
        let Provider { name, addresses, .. } = &*hop.provider;
        let current = entry_module.usage(other, addresses)?.current(oldest_major(&hop.provider));
        let required = module.providers.iter().filter(|required| required.is_any_of(addresses));
        let fits = current.as_ref().filter(|&current| *current >= hop.to).is_some_and(|current| {
            required.flat_map(|required| &required.constraints).all(|declared| {
                let raised = constraint::raise(&declared.text, &hop.to, hop.exact, true).ok().flatten();
                raised.is_none_or(|raised| Constraint::parse(&raised).is_ok_and(|raised| raised.allows(current)))
            })
        });
        let version = current.map_or("of an unknown version".to_owned(), |current| current.to_string());
        let (root, module) = (project.relative(&caller.dir), project.relative(&module.dir));
        (!fits).then(|| format!("`{root}` calls `{module}` and stays on {name} {version}"))
    };
    let one = |module: ModuleId| SharedModule {
        module,
        conflict: hops.iter().find_map(|hop| conflict(&project.modules[module], hop)),
        root: caller.dir.clone(),
    };
    Ok(modules.into_iter().map(one).collect())
}
