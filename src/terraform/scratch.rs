//! Private temporary directories.

use std::fs;
use std::path::{Path, PathBuf};

use super::Error;
use crate::base::interrupt;

/// A directory that only this user can read. It is removed when dropped, which Ctrl-C waits for.
#[derive(Debug)]
pub struct Scratch {
    dir: tempfile::TempDir,
    _guard: interrupt::Guard,
}

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        let guard = interrupt::Guard::hold();
        let temp = std::env::temp_dir();
        let temp = dunce::canonicalize(&temp).map_err(Error::at(&temp))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Self { dir: builder.prefix("tfhop-").tempdir_in(&temp).map_err(Error::at(&temp))?, _guard: guard })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Creates missing parents, and returns the whole path.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
        let path = self.path().join(name);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
        written.map_err(Error::at(&path))?;
        Ok(path)
    }
}
