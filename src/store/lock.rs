//! Keeps two runs out of one directory. The operating system releases the lock when a run is killed.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::{Error, Store, failed};

#[derive(Debug)]
pub struct DirLock(Vec<File>);

impl DirLock {
    pub fn take(store: &Store) -> Result<Self, Error> {
        let mut held = Self(Vec::new());
        // Shared locks on the way up make a run over a whole repository exclude one in any of its directories.
        for parent in store.dir.ancestors().skip(1).take_while(|parent| parent.starts_with(store.boundary())) {
            held.add(parent, File::try_lock_shared)?;
        }
        // Locking the directory itself leaves no trace, but Windows and some network file systems cannot do it.
        if !held.add(&store.dir, File::try_lock)? {
            let path = store.create_private_dir()?.join("lock");
            let file = File::create(&path).map_err(failed("create", &path))?;
            match file.try_lock() {
                Ok(()) => held.0.push(file),
                Err(TryLockError::WouldBlock) => return Err(Error::Busy(store.dir.clone())),
                Err(TryLockError::Error(cause)) => return Err(failed("lock", &path)(cause)),
            }
        }
        Ok(held)
    }

    /// `false` if directories cannot be locked here.
    fn add(&mut self, dir: &Path, lock: fn(&File) -> Result<(), TryLockError>) -> Result<bool, Error> {
        let Ok(file) = File::open(dir) else { return Ok(false) };
        match lock(&file) {
            Ok(()) => self.0.push(file),
            Err(TryLockError::WouldBlock) => return Err(Error::Busy(dir.to_owned())),
            Err(TryLockError::Error(_)) => return Ok(false),
        }
        Ok(true)
    }
}

impl Drop for DirLock {
    fn drop(&mut self) {
        // Closing is not enough while a child process that is just starting shares the descriptor.
        for file in &self.0 {
            let _ = file.unlock();
        }
    }
}
