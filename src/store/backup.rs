//! Copies of states, which hold secrets.

use std::path::{Path, PathBuf};

use super::disk::Disk;
use super::{Error, read_if_present};

/// Writes `state` to a file in `dir` that only its owner can read, and never over another backup.
pub fn back_up(dir: &Path, stem: &str, state: &[u8]) -> Result<PathBuf, Error> {
    back_up_on(&Disk::default(), dir, stem, state)
}

pub(super) fn back_up_on(disk: &Disk, dir: &Path, stem: &str, state: &[u8]) -> Result<PathBuf, Error> {
    disk.create_dir(dir)?;
    let mut path = dir.join(format!("{stem}.tfstate"));
    for copy in 2.. {
        match read_if_present(&path)? {
            None => break,
            Some(existing) if existing == state => return Ok(path),
            Some(_) => path = dir.join(format!("{stem}.{copy}.tfstate")),
        }
    }
    let draft = path.with_extension("draft");
    let written = disk.write_private(&draft, &[state]).and_then(|()| disk.rename(&draft, &path));
    if written.is_err() {
        let _ = disk.remove(&draft);
    }
    written.map(|()| path)
}
