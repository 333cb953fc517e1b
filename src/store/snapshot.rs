//! The code and the other inputs as they were before an upgrade. Verification plans them as its baseline.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::inputs::{Inputs, entries, is_read_by_terraform};
use super::journal::{Journal, Manifest, Operation, Stamp, StateMark};
use super::{Error, Store, failed};
use crate::base::file::{self, Bytes};
use crate::base::paths::resolved;
use crate::model::Command;
use crate::project::{Overlay, Ownership, Project, is_configuration};

/// Of an input beyond these limits, only the size and the time are kept.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_TOTAL_BYTES: u64 = 8 << 20;

/// An earlier version of the tree.
#[derive(Debug, Default)]
pub struct Snapshot {
    /// What to lay over today's tree. A new directory is taken away as a whole.
    pub files: Overlay,
    /// What has changed since, and cannot be put back.
    pub lost: BTreeSet<PathBuf>,
    /// The files of which the other fields tell whether they have changed.
    pub known: HashSet<PathBuf>,
    /// When it was taken. Any other file has changed if it is newer.
    pub taken: Option<SystemTime>,
}

impl Snapshot {
    /// Whether `path`, or a directory around it, did not exist yet.
    pub fn lacks(&self, path: &Path) -> bool {
        path.ancestors().any(|path| self.files.0.get(path).is_some_and(Option::is_none))
    }

    /// Whether a file that the snapshot does not know was written after it.
    pub fn has_missed(&self, path: &Path) -> bool {
        let is_newer = |taken| changed_at(path).is_some_and(|changed| changed > taken);
        !self.known.contains(path) && !self.lacks(path) && self.taken.is_some_and(is_newer)
    }
}

impl Operation {
    /// An upgrade, which makes `project` and its inputs the baseline of later verifications.
    pub fn upgrade(project: &Project) -> Self {
        let modules = project.modules.iter().filter(|module| module.ownership != Ownership::Remote);
        let code = modules.flat_map(|module| module.files.iter().chain(&module.variable_files));
        let code = code.filter(|file| file.embedded.is_none()).chain(&project.terragrunt_files);
        // A file that could not be read has no bytes, and is left to the loop below.
        let code = code.filter(|file| file.path.starts_with(&project.boundary));
        let code = code.filter(|file| !file.bytes.is_empty() || is_configuration(&file.path));
        let mut files: BTreeMap<_, _> = code.map(|file| (file.path.clone(), file.bytes.clone())).collect();

        let inputs = Inputs::of(project, (0..project.modules.len()).filter(|&id| project.modules[id].stands_alone()));
        let dirs = inputs.dirs.iter().map(|dir| project.relative(dir)).collect();
        let (mut manifest, mut room) = (Manifest { dirs, stamps: BTreeMap::new() }, MAX_TOTAL_BYTES);
        for path in inputs.files {
            if files.contains_key(&path) {
                continue;
            }
            let Ok(found) = fs::symlink_metadata(&path) else { continue };
            let fits = found.is_file() && found.len() <= room.min(MAX_FILE_BYTES);
            match (fits && path.starts_with(&project.boundary)).then(|| file::read(&path).ok()).flatten() {
                Some(bytes) => {
                    room -= found.len();
                    files.insert(path, bytes.into());
                }
                None => _ = manifest.stamps.insert(project.relative(&path), stamp(&found)),
            }
        }
        Self { baseline: Some(files.into_iter().collect()), manifest: Some(manifest), ..Self::of(Command::Upgrade) }
    }
}

impl Store {
    /// The tree as it was before the last upgrade, whatever was edited since.
    pub fn snapshot(&self) -> Result<Option<Snapshot>, Error> {
        let mut files = BTreeMap::new();
        for number in self.history().into_iter().rev() {
            let path = self.history_path(number);
            let bytes = fs::read(&path).map_err(failed("read", &path))?;
            let journal = self.parse_journal(&path, &bytes)?;
            let entries = journal.changes.iter().chain(&journal.untouched);
            files.extend(entries.map(|entry| (entry.path.clone(), entry.before.map(Bytes::from))));
            if journal.header.is_baseline {
                let taken = fs::metadata(&path).and_then(|found| found.modified()).map_err(failed("read", &path))?;
                return Ok(Some(self.compare(&journal, files, taken)));
            }
        }
        Ok(None)
    }

    /// Finds what was added to the tree, and what was changed without a copy, since the journal was written.
    fn compare(&self, journal: &Journal, mut files: BTreeMap<PathBuf, Option<Bytes>>, taken: SystemTime) -> Snapshot {
        let path_of = |name: &String| resolved(&self.dir, name);
        let manifest = journal.header.manifest.as_ref();
        let dirs: BTreeSet<_> = manifest.iter().flat_map(|manifest| &manifest.dirs).map(path_of).collect();
        let mut known: HashSet<_> = files.keys().chain(&dirs).cloned().collect();
        let mut lost = BTreeSet::new();
        for (name, old) in manifest.iter().flat_map(|manifest| &manifest.stamps) {
            let path = path_of(name);
            if !fs::symlink_metadata(&path).is_ok_and(|found| stamp(&found) == *old) {
                lost.insert(path.clone());
            }
            known.insert(path);
        }

        let stored = journal.changes.iter().chain(&journal.untouched).filter(|entry| is_configuration(&entry.path));
        let modules: BTreeSet<&Path> = stored.filter_map(|entry| entry.path.parent()).collect();
        // A journal without a manifest lists neither variable files nor links.
        let would_be_listed = |path: &PathBuf| match manifest {
            Some(_) => is_read_by_terraform(path),
            None => is_configuration(path) && !path.is_symlink(),
        };
        let present = modules.into_iter().flat_map(entries).filter(would_be_listed);
        for added in present.chain(dirs.iter().flat_map(|dir| entries(dir))).filter(|path| !known.contains(path)) {
            match added.starts_with(&self.repository) {
                true => _ = files.insert(added, None),
                false => _ = lost.insert(added),
            }
        }
        let is_as_then = |path: &Path, old: &[u8]| file::read(path).is_ok_and(|now| now == old);
        files.retain(|path, old| is_configuration(path) || old.as_ref().is_none_or(|old| !is_as_then(path, old)));
        Snapshot { files: Overlay(files), lost, known, taken: Some(taken) }
    }

    /// The states that each upgrade in the history saw, oldest first. A rerun belongs to the upgrade that it completes.
    pub fn upgraded_states(&self) -> Result<Vec<Vec<StateMark>>, Error> {
        let mut upgrades: Vec<Vec<StateMark>> = Vec::new();
        for number in self.history() {
            let path = self.history_path(number);
            let bytes = fs::read(&path).map_err(failed("read", &path))?;
            let header = self.parse_journal(&path, &bytes)?.header;
            match upgrades.last_mut() {
                _ if header.command != Command::Upgrade => {}
                Some(last) if !header.is_baseline => last.extend(header.states),
                _ => upgrades.push(header.states),
            }
        }
        Ok(upgrades)
    }
}

fn stamp(found: &fs::Metadata) -> Stamp {
    (found.len(), found.modified().ok().filter(|time| *time >= SystemTime::UNIX_EPOCH))
}

/// When the file was last written or put in its place. `mv` and `cp -p` keep an older modification time.
fn changed_at(path: &Path) -> Option<SystemTime> {
    let found = fs::symlink_metadata(path).ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let since = std::time::Duration::new(found.ctime().try_into().ok()?, found.ctime_nsec().try_into().ok()?);
        Some(SystemTime::UNIX_EPOCH + since)
    }
    #[cfg(not(unix))]
    found.modified().ok()
}
