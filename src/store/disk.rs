//! Every write that a commit makes, so that tests can make each of them fail.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::{Error, failed};

#[derive(Debug, Default)]
pub struct Disk {
    #[cfg(test)]
    pub fault: Option<std::sync::Arc<super::tests::Fault>>,
}

impl Disk {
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
            let mut file = options(mode).truncate(false).open(path)?;
            self.write_all(&mut file, bytes)?;
            self.write_point()?;
            file.set_len(bytes.len() as u64)
        };
        write().map_err(failed("write", path))
    }

    /// For the owner's eyes only, and on the disk when this returns.
    pub fn write_private(&self, path: &Path, parts: &[&[u8]]) -> Result<(), Error> {
        let write = || {
            self.write_point()?;
            let mut file = BufWriter::with_capacity(1 << 18, options(Some(0o600)).truncate(true).open(path)?);
            parts.iter().try_for_each(|part| self.write_all(&mut file, part))?;
            self.write_point()?;
            file.into_inner()?.sync_data()
        };
        write().map_err(failed("write", path))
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
