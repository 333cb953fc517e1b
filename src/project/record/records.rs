//! The records of all modules of a project, and the files that hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use semver::Version;

use super::file::{FILE_NAME, RecordFile};
use super::model::{BLOCK_PREFIX, Record, Start};
use crate::base::file::Bytes;
use crate::base::paths::relative;
use crate::model::FileChange;
use crate::project::call_graph::{ModuleId, Project};

#[derive(Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct Error {
    file: String,
    problem: String,
}

#[derive(Debug)]
struct Stored {
    dir: PathBuf,
    /// The directory of the file that has the record.
    holder: Option<PathBuf>,
    record: Record,
}

#[derive(Debug)]
pub struct Records {
    /// The directory of the run.
    top: PathBuf,
    /// The files in and above the modules, by directory.
    files: BTreeMap<PathBuf, (Bytes, RecordFile)>,
    /// A module that no file knows has an empty record.
    modules: Vec<Stored>,
}

impl Records {
    pub fn load(project: &Project) -> Result<Self, Error> {
        let dirs = BTreeSet::from_iter(project.modules.iter().flat_map(|module| module.dir.ancestors()));
        let load = |dir: &Path| {
            let path = dir.join(FILE_NAME);
            let read = match crate::base::file::read(&path) {
                Ok(bytes) => RecordFile::parse(&bytes).map(|file| (dir.to_owned(), (bytes.into(), file))),
                Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
                Err(error) => Err(error.to_string()),
            };
            Some(read.map_err(|problem| Error { file: project.relative(&path), problem }))
        };
        let files: BTreeMap<PathBuf, (Bytes, RecordFile)> =
            dirs.into_par_iter().filter_map(load).collect::<Result<_, _>>()?;
        let stored = |dir: &PathBuf| {
            let found = dir.ancestors().find_map(|holder| Some((holder, files.get(holder)?.1.entry(holder, dir)?)));
            let (holder, record) = found.map(|(holder, record)| (holder.to_owned(), record.clone())).unzip();
            Stored { dir: dir.clone(), holder, record: record.unwrap_or_default() }
        };
        let modules = project.modules.iter().map(|module| stored(&module.dir)).collect();
        Ok(Self { top: project.dir.clone(), files, modules })
    }

    pub fn of(&self, module: ModuleId) -> &Record {
        &self.modules[module].record
    }

    /// Where a module starts in an upgrade from `from`, given what earlier runs did.
    pub fn start(&self, module: ModuleId, provider: &str, from: Version) -> Start {
        let progress = self.of(module).providers.get(provider);
        let pending = progress.map(|progress| progress.pending.clone()).unwrap_or_default();
        let files = self.left_out(module, provider).filter(|(path, _)| path.is_file());
        let files = files.map(|(path, version)| (path, Start::new(version.clone(), None))).collect();
        let listed = self.of(module).left_out.get(provider).into_iter().flatten();
        let block = |(name, version): (&String, &Version)| {
            Some((name.strip_prefix(BLOCK_PREFIX)?.to_owned(), Start::new(version.clone(), None)))
        };
        let blocks = listed.filter_map(block).collect();
        Start { pending, files, blocks, ..Start::new(from, progress.map(|progress| progress.to.clone())) }
    }

    /// What the module's record lists as left out, by canonical path. A path that does not exist is passed over.
    pub fn left_out(&self, module: ModuleId, provider: &str) -> impl Iterator<Item = (PathBuf, &Version)> {
        let Stored { dir, record, .. } = &self.modules[module];
        let listed = record.left_out.get(provider).into_iter().flatten();
        listed.filter_map(|(name, version)| Some((dunce::canonicalize(dir.join(name)).ok()?, version)))
    }

    /// The file that lists the module, unless its record lies in its own directory.
    pub fn listing_of(&self, module: ModuleId) -> Option<PathBuf> {
        let Stored { dir, holder, .. } = &self.modules[module];
        Some(holder.as_ref().filter(|holder| *holder != dir)?.join(FILE_NAME))
    }

    /// The entries whose directory is gone, each with the directory of its file.
    pub fn vanished(&self) -> impl Iterator<Item = (&Path, &str, &Record)> {
        let listed = self.files.iter().flat_map(|(holder, (_, file))| {
            file.listed.iter().map(move |(path, record)| (holder.as_path(), path.as_str(), record))
        });
        listed.filter(|(holder, path, _)| !holder.join(path).exists())
    }

    /// The changes that give these modules these records. A file above the directory of the run is left alone, so that
    /// runs beside each other do not conflict; the nearer file hides its entry.
    pub fn changes<'r>(&self, records: impl IntoIterator<Item = (ModuleId, &'r Record)>) -> Vec<FileChange> {
        let mut changed = BTreeMap::<&Path, RecordFile>::new();
        let present = |dir: &Path| self.files.get(dir).map(|(_, file)| file.clone()).unwrap_or_default();
        for (module, record) in records.into_iter().filter(|&(module, record)| self.of(module) != record) {
            let Stored { dir, holder, .. } = &self.modules[module];
            let holder = holder.as_deref().filter(|holder| holder.starts_with(&self.top));
            let may_be_listed = record.is_only_progress() && dir.starts_with(&self.top);
            let target = if may_be_listed { holder.unwrap_or(&self.top) } else { dir };
            if let Some(holder) = holder.filter(|holder| *holder != target) {
                changed.entry(holder).or_insert_with(|| present(holder)).listed.remove(&relative(holder, dir));
            }
            let file = changed.entry(target).or_insert_with(|| present(target));
            match target == dir {
                true => file.own = record.clone(),
                false => _ = file.listed.insert(relative(target, dir), record.clone()),
            }
        }
        let change = |(dir, file): (&Path, RecordFile)| {
            let (text, before) = (file.to_json(), self.files.get(dir).map(|(bytes, _)| bytes.clone()));
            (text != present(dir).to_json()).then(|| FileChange {
                path: dir.join(FILE_NAME),
                before,
                after: Some(text),
            })
        };
        changed.into_iter().filter_map(change).collect()
    }
}
