//! Roots that are not part of the run and call a module that it edits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;

use super::hops::oldest_major;
use super::survey::Top;
use crate::config::constraint::{self, Constraint};
use crate::config::lockfile::LockFile;
use crate::config::settings::Settings;
use crate::config::{LoadOptions, Project, walk};
use crate::error::{Error, Result};
use crate::rewrite::{FileChange, Hop};

static LOCAL_SOURCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"source"?\s*[=:]\s*"(\.\.?[/\\][^"\n]*)""#).expect("the pattern is valid"));

/// A sentence for each root that `changes` would leave with a module that its provider version does not fit.
pub fn broken(project: &Project, settings: &Settings, hops: &[Hop], changes: &[FileChange]) -> Result<Vec<String>> {
    let is_code = |path: &&Path| walk::role_of(path) == Some(walk::FileRole::Configuration);
    let changed: BTreeSet<_> = changes.iter().map(|change| change.path.as_path()).filter(is_code).collect();
    let is_edited =
        |module: &&crate::config::Module| module.files.iter().any(|file| changed.contains(file.path.as_path()));
    let edited: BTreeSet<_> = project.modules.iter().filter(is_edited).map(|module| module.dir.as_path()).collect();
    if edited.is_empty() {
        return Ok(Vec::new());
    }
    let mut sentences = Vec::new();
    let in_run = |id| hops.iter().any(|hop| hop.modules.contains_key(&id));
    for id in (0..project.modules.len()).filter(|&id| project.modules[id].callers.is_empty() && !in_run(id)) {
        sentences.extend(judge(project, project, id, hops, &edited)?);
    }
    if project.dir != project.boundary {
        let options = LoadOptions { exclude: None, roots: settings.root_dirs()? };
        let load = |dir: &PathBuf| {
            let other = Project::load(dir, &options).map_err(|error| Error::io("read", dir, error))?;
            let id = other.modules.iter().position(|module| module.dir == *dir);
            id.map_or(Ok(None), |id| judge(project, &other, id, hops, &edited))
        };
        let verdicts: Vec<Result<_>> = callers_elsewhere(project, &edited)?.par_iter().map(load).collect();
        sentences.extend(verdicts.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    Ok(sentences)
}

/// `id` is a module of `other` that nothing calls.
fn judge(
    project: &Project,
    other: &Project,
    id: usize,
    hops: &[Hop],
    edited: &BTreeSet<&Path>,
) -> Result<Option<String>> {
    let tree: BTreeSet<_> = other.tree(id).into_iter().map(|(_, id)| id).collect();
    let shared: Vec<_> =
        tree.iter().map(|&id| &other.modules[id]).filter(|m| edited.contains(m.dir.as_path())).collect();
    let Some(first) = shared.first() else { return Ok(None) };
    let module = &other.modules[id];
    let top = Top { id, tree, lock: LockFile::read(&module.dir)?, registry: crate::registry::TERRAFORM_REGISTRY };
    // An excluded directory is never marked as a root, whatever it holds.
    let is_root =
        module.is_root || module.has_backend || top.lock.bytes.is_some() || module.place != crate::config::Place::Local;
    for hop in hops.iter().filter(|_| is_root) {
        let Some(standing) = top.standing(other, &hop.provider.addresses) else { continue };
        let current = standing.current(oldest_major(&hop.provider));
        let required =
            shared.iter().flat_map(|module| &module.providers).filter(|r| r.is_any_of(&hop.provider.addresses));
        let fits = current.as_ref().filter(|&current| *current >= hop.to).is_some_and(|current| {
            required.flat_map(|required| &required.constraints).all(|declared| {
                let raised = constraint::raise(&declared.text, &hop.to, hop.exact, true).ok().flatten();
                raised.is_none_or(|raised| Constraint::parse(&raised).is_ok_and(|raised| raised.allows(current)))
            })
        });
        if !fits {
            let version = current.map_or("an unknown version".to_owned(), |current| current.to_string());
            let (root, shared) = (project.relative(&module.dir), project.relative(&first.dir));
            return Ok(Some(format!("`{root}` calls `{shared}` and stays on {} {version}", hop.provider.name)));
        }
    }
    Ok(None)
}

/// The directories elsewhere in the repository from which calls lead to `edited`, and that nothing calls. The rest of a
/// large repository is only searched, not parsed; a false match is sorted out when its directory is.
fn callers_elsewhere(project: &Project, edited: &BTreeSet<&Path>) -> Result<Vec<PathBuf>> {
    let files = walk::visible_files(&project.boundary, &project.boundary, true)?;
    let calls = files
        .par_iter()
        .filter(|file| walk::role_of(file) == Some(walk::FileRole::Configuration))
        .flat_map_iter(|file| {
            let (text, dir) = (std::fs::read(file).unwrap_or_default(), file.parent().unwrap_or(file));
            let sources =
                LOCAL_SOURCE.captures_iter(&text).map(|found| String::from_utf8_lossy(&found[1]).into_owned());
            sources.filter_map(|source| Some((dunce::canonicalize(dir.join(source)).ok()?, dir))).collect::<Vec<_>>()
        });
    let mut callers: BTreeMap<PathBuf, Vec<&Path>> = BTreeMap::new();
    for (target, caller) in calls.collect::<Vec<_>>() {
        callers.entry(target).or_default().push(caller);
    }
    let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(edited.iter().copied()));
    while let Some(dir) = waiting.pop() {
        waiting.extend(callers.get(dir).into_iter().flatten().filter(|&&caller| reached.insert(caller)));
    }
    let elsewhere = reached.into_iter().filter(|dir| !dir.starts_with(&project.dir) && !callers.contains_key(*dir));
    Ok(elsewhere.map(Path::to_owned).collect())
}
