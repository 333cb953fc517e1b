//! Reads a user's file without waiting on a pipe or running out of memory.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

const MAX_BYTES: u64 = 64 << 20;
const USUAL_BYTES: usize = 64 << 10;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Asked first, because opening a pipe would wait for ever.
    match fs::metadata(path)? {
        about if !about.is_file() => Err(io::Error::other("it is not a regular file")),
        about if about.len() > MAX_BYTES => Err(too_large()),
        _ => read_regular(path),
    }
}

/// For a path that a directory listing showed to be a regular file.
pub fn read_regular<B: for<'b> From<&'b [u8]>>(path: &Path) -> io::Result<B> {
    thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(Vec::with_capacity(USUAL_BYTES)));
    BUFFER.with_borrow_mut(|buffer| {
        let read = File::open(path)?.take(MAX_BYTES + 1).read_to_end(buffer);
        let bytes =
            read.and_then(|length| if length as u64 > MAX_BYTES { Err(too_large()) } else { Ok(buffer[..].into()) });
        buffer.clear();
        buffer.shrink_to(USUAL_BYTES);
        bytes
    })
}

fn too_large() -> io::Error {
    io::Error::other(format!("it is larger than tfhop's limit of {} MiB", MAX_BYTES >> 20))
}
