//! Finds the callers of a project's modules in the rest of its repository.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::call_graph::Project;
use super::module::{is_local_source, parse};
use super::overlay::is_configuration;
use super::walk::visible_files;
use crate::base::file;

impl Project {
    /// The directories outside the project from which local calls lead to one of `modules`, and that nothing calls.
    pub fn callers_elsewhere<'m>(&self, modules: impl Iterator<Item = &'m Path>) -> io::Result<Vec<PathBuf>> {
        let files = visible_files(&self.boundary, &self.boundary, true)?;
        let calls = files.par_iter().filter(|file| is_configuration(file)).filter_map(|file| calls_in(file));
        let calls = calls.collect::<io::Result<Vec<_>>>()?;
        let mut callers: BTreeMap<PathBuf, Vec<&Path>> = BTreeMap::new();
        for (caller, targets) in calls {
            targets.into_iter().for_each(|target| callers.entry(target).or_default().push(caller));
        }
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(modules.map(Path::to_owned)));
        while let Some(dir) = waiting.pop() {
            let new = callers.get(&dir).into_iter().flatten().filter(|&&caller| reached.insert(caller));
            waiting.extend(new.map(|caller| caller.to_path_buf()));
        }
        let elsewhere = reached.into_iter().filter(|dir| !dir.starts_with(&self.dir) && !callers.contains_key(*dir));
        Ok(elsewhere.map(Path::to_owned).collect())
    }
}

/// The file's directory, and those that its `module` blocks call. No tree is kept, since the repository may be large.
fn calls_in(path: &Path) -> Option<io::Result<(&Path, Vec<PathBuf>)>> {
    let (dir, bytes) = (path.parent()?, file::read(path).ok()?);
    if !String::from_utf8_lossy(&bytes).contains("module") {
        return None;
    }
    let document = match parse(path, &bytes) {
        Ok(document) => document,
        Err(error) => return error.is_timeout().then(|| Err(io::Error::other(format!("{}: {error}", path.display())))),
    };
    let sources = document.body.blocks("module").filter_map(|call| call.body.value("source")?.as_string());
    let targets = sources.filter(|source| is_local_source(source)).map(|source| dir.join(source.replace('\\', "/")));
    Some(Ok((dir, targets.filter_map(|target| dunce::canonicalize(target).ok()).collect())))
}
