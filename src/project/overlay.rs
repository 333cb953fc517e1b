//! A version of the configuration: some files laid over the user's tree.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::walk::{FileRole, role_of};
use crate::base::file::Bytes;
use crate::model::FileChange;

/// The files that differ from the disk, by canonical path. `None` stands for a file that does not exist in this
/// version.
#[derive(Clone, Debug, Default)]
pub struct Overlay(pub BTreeMap<PathBuf, Option<Bytes>>);

impl Overlay {
    /// The tree after these changes.
    pub fn of(changes: &[FileChange]) -> Self {
        Self(changes.iter().map(|change| (change.path.clone(), change.after.as_deref().map(Bytes::from))).collect())
    }

    pub fn read(&self, path: &Path) -> std::io::Result<Option<Bytes>> {
        let linked = || self.0.get(&dunce::canonicalize(path).ok()?);
        match self.0.get(path).or_else(linked) {
            Some(laid) => Ok(laid.clone()),
            None if path.is_file() => Ok(Some(fs::read(path)?.into())),
            None => Ok(None),
        }
    }

    /// The `.tf` and `.tofu` files of a module, in either syntax.
    pub fn module_files(&self, dir: &Path) -> std::io::Result<Vec<(PathBuf, Bytes)>> {
        let on_disk = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
        let laid = self.0.range::<Path, _>((Bound::Excluded(dir), Bound::Unbounded)).map(|(path, _)| path);
        let laid = laid.take_while(|path| path.starts_with(dir)).filter(|path| path.parent() == Some(dir));
        let mut files = Vec::new();
        for path in on_disk.chain(laid.cloned()).filter(|path| is_configuration(path)).collect::<BTreeSet<_>>() {
            files.extend(self.read(&path)?.map(|bytes| (path, bytes)));
        }
        Ok(files)
    }
}

pub fn is_configuration(path: &Path) -> bool {
    role_of(path) == Some(FileRole::Configuration)
}
