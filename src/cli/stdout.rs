//! Writes to stdout.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};

use crate::base::error::{Error, Result};

/// A file system takes a large report several times faster in whole, aligned blocks. Larger ones need unbroken memory,
/// which a virtual machine may first have to get back from its host, at ten times the cost.
const BLOCK_BYTES: usize = 64 << 10;

/// Colours are dropped off a terminal and under `NO_COLOR`.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    delivered(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print_with(|stdout| {
        serde_json::to_writer_pretty(&mut *stdout, value).map_err(Into::into).and_then(|()| writeln!(stdout))
    })
}

pub fn print_with(write: impl FnOnce(&mut Blocks<Box<dyn Write + Send>>) -> io::Result<()>) -> Result<()> {
    let sink: Box<dyn Write + Send> = match redirected() {
        Some(file) => Box::new(file),
        None => Box::new(io::stdout()),
    };
    let mut stdout = Blocks { sink, waiting: Vec::with_capacity(BLOCK_BYTES) };
    delivered(write(&mut stdout).and_then(|()| stdout.flush()))
}

/// Without the standard buffer, which would cut each block at its last line end.
fn redirected() -> Option<File> {
    let stdout = Some(io::stdout()).filter(|stdout| !stdout.is_terminal())?;
    #[cfg(unix)]
    let copy = std::os::fd::AsFd::as_fd(&stdout).try_clone_to_owned();
    #[cfg(windows)]
    let copy = std::os::windows::io::AsHandle::as_handle(&stdout).try_clone_to_owned();
    copy.ok().map(File::from)
}

/// Unlike `BufWriter`, it fills each block to the last byte.
pub struct Blocks<W> {
    sink: W,
    waiting: Vec<u8>,
}

impl<W: Write> Write for Blocks<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.waiting.len() == BLOCK_BYTES {
            self.flush()?;
        }
        let taken = bytes.len().min(BLOCK_BYTES - self.waiting.len());
        self.waiting.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.write_all(&self.waiting)?;
        self.waiting.clear();
        self.sink.flush()
    }
}

/// A reader that has left is no error.
fn delivered(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::from(error).context("cannot write to stdout"))
        }
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_whole_and_lose_nothing() {
        let text: Vec<u8> = (0..2 * BLOCK_BYTES + 5).map(|at| (at % 251) as u8).collect();
        let mut blocks = Blocks { sink: Vec::new(), waiting: Vec::new() };
        for piece in text.chunks(100_003) {
            blocks.write_all(piece).unwrap();
            assert_eq!(blocks.sink.len() % BLOCK_BYTES, 0);
        }
        blocks.flush().unwrap();
        assert!(blocks.sink == text);
    }
}
