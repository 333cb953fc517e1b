//! Writes to stdout.

use std::io::{self, ErrorKind, Write};

use crate::base::error::{Error, Result};

/// Colours are dropped off a terminal and under `NO_COLOR`.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = anstream::stdout();
    ignore_closed_pipe(stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()))
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let mut stdout = io::BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut stdout, value).map_err(io::Error::from);
    ignore_closed_pipe(written.and_then(|()| writeln!(stdout)).and_then(|()| stdout.flush()))
}

/// A closed pipe, as after `| head`, is no error.
fn ignore_closed_pipe(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::from(error).context("cannot write to stdout"))
        }
        _ => Ok(()),
    }
}
