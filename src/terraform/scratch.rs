//! Private temporary directories.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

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

    /// Where an absolute path is in a copy of the tree that repeats it whole.
    pub fn path_of(&self, original: &Path) -> PathBuf {
        let mut copy = self.path().join("tree");
        for part in original.components() {
            match part {
                Component::Prefix(drive) => {
                    copy.push(drive.as_os_str().to_string_lossy().replace([':', '\\', '?'], ""))
                }
                Component::Normal(name) => copy.push(name),
                _ => {}
            }
        }
        copy
    }

    #[cfg(unix)]
    pub fn link(target: &Path, at: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(target, at)
    }

    /// Windows allows this only to administrators and in developer mode.
    #[cfg(windows)]
    pub fn link(target: &Path, at: &Path) -> io::Result<()> {
        use std::os::windows::fs::{symlink_dir, symlink_file};
        if target.is_file() { symlink_file(target, at) } else { symlink_dir(target, at) }
    }

    /// Creates missing parents, and returns the whole path.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
        let path = self.path().join(name);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
        written.map_err(Error::at(&path))?;
        Ok(path)
    }
}
