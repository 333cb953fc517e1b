//! Reads a user's file without waiting on a pipe or running out of memory.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

const MAX_BYTES: u64 = 64 << 20;

/// A file's content, shared between its readers.
pub type Bytes = Arc<[u8]>;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for ever, so the kind of file is checked first.
    match fs::metadata(path)? {
        about if !about.is_file() => Err(io::Error::other("it is not a regular file")),
        about if about.len() > MAX_BYTES => {
            Err(io::Error::other(format!("it is larger than tfhop's limit of {} MiB", MAX_BYTES >> 20)))
        }
        _ => fs::read(path),
    }
}
