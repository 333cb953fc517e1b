//! What a unit's copy must hold. Terragrunt writes into the directory of every unit that it touches, and only it knows
//! for certain which those are, so no directory with code in it may be a link to the user's.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::project::unit::{Unit, UnitSource};
use crate::project::walk::visible_files;
use crate::project::{ModuleId, Project};
use crate::rehearse::own_modules;
use crate::rehearse::sandbox::Extent;
use crate::terraform::Error;

const STACK_DIR: &str = ".terragrunt-stack";

/// The directories with code in them below a directory, each listed once in a run.
#[derive(Debug, Default)]
pub struct CodeDirs(Mutex<HashMap<PathBuf, Arc<BTreeSet<PathBuf>>>>);

impl CodeDirs {
    fn below(&self, top: &Path) -> Result<Arc<BTreeSet<PathBuf>>, Error> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(top) {
            let files = visible_files(top, top, true).map_err(Error::at(top))?;
            known.insert(
                top.to_owned(),
                Arc::new(files.iter().filter_map(|file| Some(file.parent()?.into())).collect()),
            );
        }
        Ok(known[top].clone())
    }
}

/// The extent of the unit's copy, and the directories of the stacks that must be generated in it.
pub fn extent(
    project: &Project,
    root: ModuleId,
    unit: &Unit,
    code_dirs: &CodeDirs,
) -> Result<(Extent, BTreeSet<PathBuf>), Error> {
    let (mut dirs, mut stacks, mut sources) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let (mut seen, mut waiting) = (BTreeSet::from([&unit.dir]), vec![unit]);
    while let Some(unit) = waiting.pop() {
        stacks.extend(unit.stack.clone());
        let configuration = unit.reads.iter().filter(|path| path.extension().is_some_and(|ending| ending == "hcl"));
        dirs.extend(configuration.filter_map(|path| path.parent()));
        if let UnitSource::Local { copied, .. } = &unit.source {
            sources.insert(copied.as_path());
        }
        for dependency in unit.dependencies.iter().filter(|dependency| seen.insert(&dependency.dir)) {
            let units = dependency.module.into_iter().flat_map(|id| &project.modules[id].units);
            waiting.extend(units.filter(|other| other.dir == dependency.dir));
        }
    }
    for dir in seen {
        let stack = dir.ancestors().filter(|dir| dir.ends_with(STACK_DIR)).last().and_then(Path::parent);
        stacks.extend(stack.map(Path::to_owned));
        dirs.insert(stack.unwrap_or(dir));
    }
    dirs.retain(|dir| dir.is_dir() && !dir.iter().any(|name| name == STACK_DIR));

    let around = |dirs: &BTreeSet<&Path>| {
        let holds_all = |top: &&Path| dirs.iter().all(|dir| dir.starts_with(top));
        project.boundary.ancestors().find(holds_all).unwrap_or(&project.boundary)
    };
    let shared = code_dirs.below(around(&dirs))?;
    let modules: BTreeSet<_> = own_modules(project, root).map(|module| module.dir.clone()).collect();
    dirs.extend(sources.into_iter().filter(|dir| dir.is_dir()).chain(modules.iter().map(PathBuf::as_path)));
    let (base, named) = (around(&dirs).to_owned(), dirs.iter().map(|&dir| dir.to_owned()).collect());
    Ok((Extent { base, modules, named, shared }, stacks))
}
