//! Every write that a commit makes, so that tests can make each of them fail.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use rayon::prelude::*;

use super::{Error, failed};

/// Beyond this many files, one sync of the whole file system is quicker.
#[cfg(target_os = "linux")]
const SYNCED_ONE_BY_ONE: usize = 200;

#[derive(Debug, Default)]
pub struct Disk {
    #[cfg(test)]
    pub fault: Option<std::sync::Arc<super::tests::Fault>>,
}

impl Disk {
    /// A place where a test can inject a failure.
    fn write_point(&self) -> io::Result<()> {
        #[cfg(test)]
        if let Some(fault) = &self.fault {
            return fault.strike();
        }
        Ok(())
    }

    fn write_all(&self, to: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
        // Tests get a write point in the middle of each file.
        let piece = if cfg!(test) { bytes.len().div_ceil(2) } else { bytes.len() };
        bytes.chunks(piece.max(1)).try_for_each(|piece| self.write_point().and_then(|()| to.write_all(piece)))
    }

    /// Writes in place, which keeps the mode, owner and links, and needs no free space to be reversed.
    pub fn overwrite(&self, path: &Path, bytes: &[u8], mode: Option<u32>) -> Result<(), Error> {
        let write = || {
            self.write_point()?;
            let open = || options(mode).truncate(false).open(path);
            // `undo --force` may find the directory deleted.
            let mut file =
                open().or_else(|_| fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| open()))?;
            self.write_all(&mut file, bytes)?;
            self.write_point()?;
            file.set_len(bytes.len() as u64)
        };
        write().map_err(failed("write", path))
    }

    /// Writes a file that only its owner can read, and waits until it is on the disk.
    pub fn write_private(&self, path: &Path, parts: &[&[u8]]) -> Result<(), Error> {
        let write = || {
            self.write_point()?;
            let mut file = BufWriter::new(options(Some(0o600)).truncate(true).open(path)?);
            parts.iter().try_for_each(|part| self.write_all(&mut file, part))?;
            self.write_point()?;
            file.into_inner()?.sync_data()
        };
        write().map_err(failed("write", path))
    }

    /// Atomically replaces a file with one that only its owner can read. The draft has a name of its own, because runs
    /// that only read hold no lock.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), Error> {
        let write = || {
            self.write_point()?;
            let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            self.write_all(&mut draft, bytes)?;
            self.write_point()?;
            draft.persist(path).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(failed("write", path))
    }

    /// Waits until these files and their directories' entries are on the disk.
    pub fn sync(&self, paths: &[&Path]) -> Result<(), Error> {
        let Some(first) = paths.first() else { return Ok(()) };
        self.write_point().map_err(failed("write", first))?;
        let dirs: BTreeSet<&Path> = paths.iter().filter_map(|path| path.parent()).collect();
        #[cfg(target_os = "linux")]
        if paths.len() > SYNCED_ONE_BY_ONE
            && dirs.first().and_then(|dir| File::open(dir).ok()).is_some_and(|dir| nix::unistd::syncfs(dir).is_ok())
        {
            return Ok(());
        }
        // Some systems cannot open or sync a directory.
        dirs.into_iter().flat_map(File::open).for_each(|dir| _ = dir.sync_all());
        paths.par_iter().try_for_each(|path| match File::options().write(true).open(path) {
            Ok(file) => file.sync_data().map_err(failed("write", path)),
            Err(_) => Ok(()),
        })
    }

    pub fn create_dir(&self, path: &Path) -> Result<(), Error> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        self.write_point().and_then(|()| builder.recursive(true).create(path)).map_err(failed("create", path))
    }

    pub fn rename(&self, from: &Path, to: &Path) -> Result<(), Error> {
        self.write_point().and_then(|()| fs::rename(from, to)).map_err(failed("write", to))
    }

    pub fn remove(&self, path: &Path) -> Result<(), Error> {
        self.write_point().and_then(|()| fs::remove_file(path)).map_err(failed("delete", path))
    }
}

/// `mode` applies to a file that has to be created.
fn options(#[cfg_attr(not(unix), allow(unused_variables))] mode: Option<u32>) -> OpenOptions {
    let mut options = File::options();
    options.write(true).create(true);
    #[cfg(unix)]
    if let Some(mode) = mode {
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    }
    options
}

pub fn mode_of(#[cfg_attr(not(unix), allow(unused_variables))] path: &Path) -> Option<u32> {
    #[cfg(unix)]
    return fs::metadata(path).ok().map(|found| std::os::unix::fs::MetadataExt::mode(&found) & 0o777);
    #[cfg(not(unix))]
    None
}

pub fn has_other_links(#[cfg_attr(not(unix), allow(unused_variables))] file: &fs::Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(file) > 1;
    #[cfg(not(unix))]
    false
}
