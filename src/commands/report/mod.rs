//! `tfhop report`: reads JSON reports, and merges them.

mod merge;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::text::decode;
use crate::report::{FORMAT_VERSION, Report};
use crate::store::Store;

/// Each path is a JSON report, or a directory whose last run left one.
pub fn run(paths: &[PathBuf]) -> Result<Report> {
    match paths {
        // The last run in a directory may be one shard, and is shown as it is.
        [dir] if dir.is_dir() => read(dir),
        _ => {
            merge::merge(paths.iter().map(|path| Ok((path.display().to_string(), read(path)?))).collect::<Result<_>>()?)
        }
    }
}

fn read(path: &Path) -> Result<Report> {
    let bytes = match path.is_dir() {
        true => Store::open(path)?.last_report()?.ok_or_else(|| {
            Error::new(format!("no run has left a report in {}", path.display()))
                .hint("Run `tfhop upgrade` or `tfhop verify` there first. A dry run keeps no report.")
        })?,
        false => std::fs::read(path).map_err(|error| Error::io("read", path, error))?,
    };
    parse(&bytes, path)
}

fn parse(bytes: &[u8], path: &Path) -> Result<Report> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u32,
    }
    let refuse = |cause: &dyn std::fmt::Display| {
        Error::new(format!("{} is not a tfhop report: {cause}", path.display()))
            .hint("Write one with `--report FILE.json` or `--format json`.")
    };
    // The parser's messages quote values, and a plan or state given by mistake has secret ones.
    let located = |error: serde_json::Error| {
        let what = if error.is_eof() { "it ends early" } else { "it has something else" };
        refuse(&format_args!("{what} at line {}, column {}", error.line(), error.column()))
    };
    let text = decode(bytes).ok_or_else(|| refuse(&"it is not text"))?;
    match serde_json::from_str::<Header>(&text).map_err(located)?.format_version {
        FORMAT_VERSION => serde_json::from_str(&text).map_err(located),
        other => Err(Error::new(format!("{} has format {other}; this tfhop reads {FORMAT_VERSION}", path.display()))
            .hint("Use the tfhop that wrote it.")),
    }
}
