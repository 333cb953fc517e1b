//! Reads a user's file without waiting on a pipe or running out of memory.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

const MAX_BYTES: u64 = 64 << 20;
const USUAL_BYTES: usize = 8 << 10;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Asked first, because opening a pipe would wait for ever.
    match fs::metadata(path)? {
        about if !about.is_file() => Err(io::Error::other("it is not a regular file")),
        about if about.len() > MAX_BYTES => Err(too_large()),
        _ => read_regular(path),
    }
}

/// For a path that a directory listing showed to be a regular file.
pub fn read_regular(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than tfhop's limit of {} MiB", MAX_BYTES >> 20))
}
