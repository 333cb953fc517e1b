//! Keeps two runs out of one directory. The operating system releases the lock when a run is killed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::{Error, Store, failed};

/// The locks that a run holds, by path, each with whether it is exclusive.
#[derive(Debug, Default)]
pub struct DirLock(Mutex<BTreeMap<PathBuf, (File, bool)>>);

impl DirLock {
    pub fn take(store: &Store) -> Result<Self, Error> {
        let locks = Self::default();
        // Locking the directory itself leaves no trace, but Windows and some network file systems cannot do it.
        if !locks.lock_dir(&store.dir, &store.repository)? {
            let path = store.create_private_dir()?.join("lock");
            File::options().create(true).append(true).open(&path).map_err(failed("create", &path))?;
            if !locks.lock_path(&path, true)? {
                return Err(failed("lock", &path)(std::io::ErrorKind::Unsupported.into()));
            }
        }
        Ok(locks)
    }

    /// Also locks the directories of those `files` that lie outside the run's own, as shared modules do.
    pub fn extend(&self, store: &Store, files: &[&Path]) -> Result<(), Error> {
        let outside = files.iter().filter(|file| !file.starts_with(&store.dir));
        let dirs: BTreeSet<_> = outside.filter_map(|file| file.parent()).collect();
        dirs.into_iter().try_for_each(|dir| self.lock_dir(dir, &store.repository).map(drop))
    }

    /// Locks `dir` exclusively and those above it as shared, so that a run over a whole repository excludes a run in
    /// any of its directories.
    fn lock_dir(&self, dir: &Path, repository: &Path) -> Result<bool, Error> {
        for parent in dir.ancestors().skip(1).take_while(|parent| parent.starts_with(repository)) {
            self.lock_path(parent, false)?;
        }
        self.lock_path(dir, true)
    }

    /// Returns `false` if the system cannot lock this path.
    fn lock_path(&self, path: &Path, is_exclusive: bool) -> Result<bool, Error> {
        let mut locks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if locks.get(path).is_some_and(|&(_, was_exclusive)| was_exclusive >= is_exclusive) {
            return Ok(true);
        }
        let open = || File::options().read(true).write(path.is_file()).open(path).ok();
        let Some(file) = locks.remove(path).map(|(file, _)| file).or_else(open) else { return Ok(false) };
        match if is_exclusive { file.try_lock() } else { file.try_lock_shared() } {
            Ok(()) => locks.insert(path.to_owned(), (file, is_exclusive)),
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(path.to_owned())),
            Err(TryLockError::Error(_)) => return Ok(false),
        };
        Ok(true)
    }
}

impl Drop for DirLock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is just starting shares the descriptor.
        for (file, _) in self.0.get_mut().unwrap_or_else(PoisonError::into_inner).values() {
            let _ = file.unlock();
        }
    }
}
