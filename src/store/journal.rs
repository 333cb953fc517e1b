//! One run's changes in one file: a line of JSON, then the contents that it lists.
//!
//! While the run writes, the file is `.tfhop/journal`. When the run is done, it moves to `.tfhop/history/`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::{Error, Store, failed};
use crate::base::file::Bytes;
use crate::model::Command;

const FORMAT_VERSION: u32 = 1;

/// The run that a commit belongs to.
#[derive(Clone, Debug, Default)]
pub struct Operation {
    pub command: Command,
    /// The configuration before an upgrade. Without it, the last upgrade's stays the baseline.
    pub baseline: Option<Vec<(PathBuf, Bytes)>>,
    pub manifest: Option<Manifest>,
    pub states: Vec<StateMark>,
}

impl Operation {
    pub fn of(command: Command) -> Self {
        Self { command, ..Self::default() }
    }
}

/// What is kept of a baseline's inputs besides their content. The names are relative to the directory of the run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// The directories of which every entry is listed, so that any other is new.
    pub dirs: BTreeSet<String>,
    /// Links, and what is too large to keep or lies outside the repository.
    pub stamps: BTreeMap<String, Stamp>,
}

/// A file's size and modification time.
pub type Stamp = (u64, Option<SystemTime>);

/// A state's lineage and serial at the time of a run, so that `undo` can tell whether it has changed since.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateMark {
    /// Relative to the directory of the run.
    pub root: String,
    pub workspace: String,
    /// Empty if the state was not at hand.
    pub lineage: String,
    pub serial: u64,
    /// The local backend's file, relative to the directory of the run. It can be checked without Terraform.
    pub file: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Header {
    pub command: Command,
    pub is_baseline: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manifest: Option<Manifest>,
    /// The history entry that this run takes back.
    pub undoes: Option<u64>,
    pub states: Vec<StateMark>,
}

/// One file's content before and after the run. `None` means that the file does not exist.
#[derive(Debug)]
pub struct Entry<'a> {
    pub path: PathBuf,
    pub before: Option<&'a [u8]>,
    pub after: Option<&'a [u8]>,
    /// The permissions to use if the file has to be created again.
    pub mode: Option<u32>,
}

#[derive(Debug)]
pub struct Journal<'a> {
    pub header: Header,
    pub changes: Vec<Entry<'a>>,
    /// The files of the baseline that the run did not change. These have no `after`.
    pub untouched: Vec<Entry<'a>>,
}

/// An entry in the index: its name, its lengths before and after, and its mode.
type Listed = (String, Option<usize>, Option<usize>, Option<u32>);

/// The journal's first line.
#[derive(Serialize, Deserialize)]
struct Index<H> {
    format_version: u32,
    header: H,
    changes: Vec<Listed>,
    untouched: Vec<Listed>,
}

impl Store {
    pub(super) fn write_journal(&self, path: &Path, journal: &Journal) -> Result<(), Error> {
        let listed = |e: &Entry| (self.name(&e.path), e.before.map(<[u8]>::len), e.after.map(<[u8]>::len), e.mode);
        let index = Index {
            format_version: FORMAT_VERSION,
            header: &journal.header,
            changes: journal.changes.iter().map(listed).collect(),
            untouched: journal.untouched.iter().map(listed).collect(),
        };
        let line = serde_json::to_vec(&index).map_err(|error| failed("write", path)(error.into()))?;
        let contents = journal.changes.iter().chain(&journal.untouched).flat_map(|e| [e.before, e.after]).flatten();
        self.disk.write_private(path, &[&line[..], b"\n"].into_iter().chain(contents).collect::<Vec<_>>())
    }

    pub(super) fn parse_journal<'a>(&self, path: &Path, bytes: &'a [u8]) -> Result<Journal<'a>, Error> {
        let unreadable = |problem: String| Error::Unreadable { path: path.to_owned(), problem };
        let damaged = || unreadable("is damaged; check your files against version control, then delete it".into());
        let (line, mut rest) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').ok_or_else(damaged)? + 1);
        let index: serde_json::Value = serde_json::from_slice(line).map_err(|_| damaged())?;
        if index["format_version"] != FORMAT_VERSION {
            return Err(unreadable(format!("has format {}, which needs a newer tfhop", index["format_version"])));
        }
        let index: Index<Header> = serde_json::from_value(index).map_err(|_| damaged())?;

        // The inner error is the name of a file outside the repository.
        let mut entry = |(name, before, after, mode): Listed| {
            let mut take = |length: Option<usize>| length.map(|n| rest.split_off(..n).ok_or_else(damaged)).transpose();
            let (before, after) = (take(before)?, take(after)?);
            let path = resolve(&self.dir, &name).filter(|path| path.starts_with(&self.repository));
            Ok(path.map(|path| Entry { path, before, after, mode }).ok_or(name))
        };
        let outside = |name| unreadable(format!("names {name}, which is outside the repository"));
        let changes = index.changes.into_iter().map(|listed| entry(listed)?.map_err(outside));
        let changes = changes.collect::<Result<_, Error>>()?;
        // An input that has become a link out of the repository must not stand in the way of `undo`.
        let untouched = index.untouched.into_iter().map(entry).collect::<Result<Vec<_>, Error>>()?;
        let untouched = untouched.into_iter().flatten().collect();
        Ok(Journal { header: index.header, changes, untouched })
    }
}

/// The real path that `name` leads to from `dir`, unless it is inside `.git` or behind a broken link. A journal may have
/// come with a checkout, so its names are not trusted.
pub(super) fn resolve(dir: &Path, name: &str) -> Option<PathBuf> {
    let mut path = dir.to_owned();
    for component in Path::new(name).components() {
        match component {
            Component::Normal(part) if !part.eq_ignore_ascii_case(".git") => path.push(part),
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok())?;
    let mut real = dunce::canonicalize(existing).ok()?;
    real.extend(path.strip_prefix(existing).ok()?);
    (!real.iter().any(|part| part == ".git")).then_some(real)
}
