//! Writes to the user's tree, all or nothing, and keeps `.tfhop/`: the history, the last report and state backups.

mod backup;
mod commit;
mod disk;
mod history;
mod inputs;
mod journal;
mod lock;
mod snapshot;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use self::disk::Disk;
use self::lock::DirLock;
use crate::base::paths::{relative, repository_root};
use crate::model::Command;
use crate::project::Module;

pub use backup::back_up;
pub use inputs::{Inputs, is_code, is_kept_by_tools};
pub use journal::{Operation, StateMark};
pub use snapshot::Snapshot;

const PRIVATE_DIR: &str = ".tfhop";
const REPORT: &str = "report.json";
const JOURNAL: &str = "journal";
const FORCE_HINT: &str = "`tfhop undo --force` puts those back too";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another tfhop is running in {}; wait for it to finish", .0.display())]
    Busy(PathBuf),
    #[error("cannot {verb} {}: {cause}", .path.display())]
    Io { verb: &'static str, path: PathBuf, cause: io::Error },
    #[error("{0} changed while tfhop was running, so nothing was written; run the command again")]
    Changed(String),
    #[error("{0} is read-only, so nothing was written; make it writable, or leave it out with --exclude")]
    ReadOnly(String),
    #[error("{0} {1}, so nothing was written")]
    Unwritable(String, &'static str),
    #[error("{0}; every file is as it was before")]
    RolledBack(Box<Error>),
    #[error("{0}; some files are half upgraded, and the next run of tfhop will put them back")]
    Stranded(Box<Error>),
    #[error("{0}; the files are back, but for those edited meanwhile: {names}. {FORCE_HINT}", names = .1.join(", "))]
    PartlyBack(Box<Error>, Vec<String>),
    #[error(
        "an earlier run was interrupted while it wrote, or is still writing; `tfhop undo` in {} puts the files back",
        .0.display()
    )]
    Interrupted(PathBuf),
    #[error("{} {problem}", .path.display())]
    Unreadable { path: PathBuf, problem: String },
    #[error("there is nothing to undo in {}", .0.display())]
    NothingToUndo(PathBuf),
    #[error(
        "these files were edited after `tfhop {command}`:\n  {}\nnothing was undone; --force discards the edits",
        .files.join("\n  ")
    )]
    EditedSince { command: Command, files: Vec<String> },
}

/// Turns an I/O error into an [`Error`], as the argument of `map_err`.
fn failed<'a>(verb: &'static str, path: &'a Path) -> impl FnOnce(io::Error) -> Error + 'a {
    move |cause| Error::Io { verb, path: path.to_owned(), cause }
}

/// The `.tfhop/` of one directory. It is created by the first write.
#[derive(Debug)]
pub struct Store {
    dir: PathBuf,
    /// The repository around the directory, or the directory itself.
    repository: PathBuf,
    disk: Disk,
    lock: Option<DirLock>,
    recovered: Option<String>,

    left_edited_files: bool,
}

impl Store {
    fn new(dir: &Path, disk: Disk) -> Result<Self, Error> {
        let dir = dunce::canonicalize(dir).map_err(failed("open", dir))?;
        Ok(Self { repository: repository_root(&dir), dir, disk, lock: None, recovered: None, left_edited_files: false })
    }

    /// Opens the store for a command that writes. It keeps other runs out until it is dropped, and puts back what an
    /// interrupted run left half written. Call it before reading the configuration, and show [`Store::recovered`].
    pub fn lock(dir: &Path) -> Result<Self, Error> {
        Self::lock_on(dir, Disk::default())
    }

    fn lock_on(dir: &Path, disk: Disk) -> Result<Self, Error> {
        let mut store = Self::new(dir, disk)?;
        store.lock = Some(DirLock::take(&store)?);
        store.recover()?;
        Ok(store)
    }

    /// Opens the store for a command that leaves the user's files alone. Refuses a half-written tree.
    pub fn open(dir: &Path) -> Result<Self, Error> {
        let store = Self::new(dir, Disk::default())?;
        if store.journal_path().exists() {
            // If the run is still writing, that is the better message.
            DirLock::take(&store)?;
            return Err(Error::Interrupted(store.dir));
        }
        Ok(store)
    }

    /// What [`Store::lock`] did about an interrupted run, as a sentence for the user.
    pub fn recovered(&self) -> Option<&str> {
        self.recovered.as_deref()
    }

    /// Whether recovery left files alone because someone had edited them. The tree is then a mix of old and new files,
    /// which only `undo --force` or a person can repair.
    pub fn left_edited_files(&self) -> bool {
        self.left_edited_files
    }

    /// The directory of the run, as a canonical path.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn save_report(&self, json: &[u8]) -> Result<(), Error> {
        self.save(REPORT, json)
    }

    pub fn last_report(&self) -> Result<Option<Vec<u8>>, Error> {
        self.load(REPORT)
    }

    /// Replaces a file in `.tfhop/` atomically.
    pub fn save(&self, name: &str, bytes: &[u8]) -> Result<(), Error> {
        let path = self.create_private_dir()?.join(name);
        self.disk.replace(&path, bytes)
    }

    pub fn load(&self, name: &str) -> Result<Option<Vec<u8>>, Error> {
        read_if_present(&self.private_dir().join(name))
    }

    /// Where state backups go unless the user names a place.
    pub fn backup_dir(&self) -> PathBuf {
        self.private_dir().join("backups")
    }

    fn private_dir(&self) -> PathBuf {
        self.dir.join(PRIVATE_DIR)
    }

    /// Creates `.tfhop/` with a `.gitignore` that covers all of it.
    pub fn create_private_dir(&self) -> Result<PathBuf, Error> {
        let dir = self.private_dir();
        let ignore = dir.join(".gitignore");
        if !fs::metadata(&ignore).is_ok_and(|found| found.len() >= 2) {
            self.disk.create_dir(&dir)?;
            self.disk.write_private(&ignore, &[b"*\n"])?;
        }
        Ok(dir)
    }

    /// A path as messages and journals spell it.
    fn name(&self, path: &Path) -> String {
        relative(&self.dir, path)
    }
}

/// Where a run in `dir` keeps its report.
pub fn report_path(dir: &Path) -> PathBuf {
    dir.join(PRIVATE_DIR).join(REPORT)
}

/// Fails if a run has left files half written in or above one of the modules, or one of their `callers` elsewhere.
pub fn require_whole<'a>(modules: &'a [Module], callers: impl Iterator<Item = &'a Path>) -> Result<(), Error> {
    let own = modules.iter().map(|module| module.dir.as_path());
    let dirs: BTreeSet<&Path> = own.chain(callers).flat_map(Path::ancestors).collect();
    let interrupted = dirs.into_iter().find(|dir| dir.join(PRIVATE_DIR).join(JOURNAL).exists());
    interrupted.map_or(Ok(()), |dir| Err(Error::Interrupted(dir.to_owned())))
}

/// Replaces a file outside `.tfhop/` atomically. Only its owner can read it.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    Disk::default().replace(path, bytes)
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, Error> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(failed("read", path)),
    }
}
