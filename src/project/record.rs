//! `tfhop-upgrade.json`: which hops a module took, and the state steps that they call for.
//!
//! It is committed with the change, so it holds no secrets and no timestamps.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::{ModuleId, Project};
use crate::base::file::Bytes;
use crate::hcl::Block;
use crate::model::{BlockAddress, CallRecord, Expected, FileChange, StateSteps, WantedStep};

pub const FILE_NAME: &str = "tfhop-upgrade.json";
/// Tells a block's address from a path in [`LeftOut`].
pub const BLOCK_PREFIX: &str = "block ";
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// How far each provider has been upgraded, by the name of its packs.
    #[serde(default)]
    pub providers: BTreeMap<String, Progress>,
    /// The code that an upgrade had to leave out, by provider. A module lists its own files and blocks, and an entry module also
    /// the directories at or below it in the calls.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, LeftOut>,
    /// For this module's own blocks, oldest first. Its callers turn them into imports.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<WantedStep>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub expected: Vec<Expected>,
    /// The calls that have moved to another release, by label.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub calls: BTreeMap<String, CallRecord>,
    /// In a root: what the steps of all its modules come to in each of its states.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub states: Vec<StateSteps>,
    /// In a root: the new addresses of the steps that have been worked out against a state.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub resolved: BTreeSet<String>,
}

/// Blocks, and paths relative to the record's directory, each with the version that its code is still written for.
pub type LeftOut = BTreeMap<String, Version>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// The version that the last upgrade started from.
    pub from: Version,
    pub to: Version,
    /// Rules that were left out and are still owed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub pending: BTreeSet<String>,
}

/// Where one module starts in an upgrade of one provider.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Start {
    pub from: Version,
    /// The version that its record says it has reached. Up to there, only rules that cannot fire on their own output
    /// run again.
    pub done: Option<Version>,
    /// Rules that an earlier run left out, which run in full whatever `done` says.
    pub pending: BTreeSet<String>,
    /// What the target only deprecates stays, because a deployment that does not take the hop runs the module too.
    pub required_only: bool,
    /// The files that an earlier run left out, which start where that run did.
    pub files: BTreeMap<PathBuf, Start>,
    /// Likewise the blocks, by address.
    pub blocks: BTreeMap<String, Start>,
}

impl Start {
    pub fn new(from: Version, done: Option<Version>) -> Self {
        let (pending, files, blocks) = Default::default();
        Self { from, done, pending, required_only: false, files, blocks }
    }

    /// Where one block of the file at `path` starts.
    pub fn of(&self, path: &Path, block: &Block) -> &Self {
        let own = (!self.blocks.is_empty()).then(|| self.blocks.get(BlockAddress::of(block).as_str())).flatten();
        own.or_else(|| self.files.get(path)).unwrap_or(self)
    }

    /// The version that the code is written for now.
    pub fn reached(&self) -> &Version {
        self.done.as_ref().map_or(&self.from, |done| done.max(&self.from))
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct Error {
    file: String,
    problem: String,
}

#[derive(Serialize, Deserialize)]
struct Versioned<R> {
    format_version: u32,
    #[serde(flatten)]
    record: R,
}

#[derive(Debug)]
struct Stored {
    path: PathBuf,
    bytes: Option<Bytes>,
    record: Record,
}

/// The record of each of a project's modules; an empty one where there is no file.
#[derive(Debug)]
pub struct Records(Vec<Stored>);

impl Records {
    pub fn load(project: &Project) -> Result<Self, Error> {
        let load = |module: &super::Module| {
            let path = module.dir.join(FILE_NAME);
            read(&path).map_err(|problem| Error { file: project.relative(&path), problem })
        };
        project.modules.par_iter().map(load).collect::<Result<_, _>>().map(Self)
    }

    pub fn of(&self, module: ModuleId) -> &Record {
        &self.0[module].record
    }

    /// Where a module starts in an upgrade from `from`, given what earlier runs did.
    pub fn start(&self, module: ModuleId, provider: &str, from: Version) -> Start {
        let progress = self.of(module).providers.get(provider);
        let pending = progress.map(|progress| progress.pending.clone()).unwrap_or_default();
        let files = self.left_out(module, provider).filter(|(path, _)| path.is_file());
        let files = files.map(|(path, version)| (path, Start::new(version.clone(), None))).collect();
        let listed = self.of(module).left_out.get(provider).into_iter().flatten();
        let block = |(name, version): (&String, &Version)| {
            Some((name.strip_prefix(BLOCK_PREFIX)?.to_owned(), Start::new(version.clone(), None)))
        };
        let blocks = listed.filter_map(block).collect();
        Start { pending, files, blocks, ..Start::new(from, progress.map(|progress| progress.to.clone())) }
    }

    /// What the module's record lists as left out, by canonical path. A path that does not exist is passed over.
    pub fn left_out(&self, module: ModuleId, provider: &str) -> impl Iterator<Item = (PathBuf, &Version)> {
        let Stored { path, record, .. } = &self.0[module];
        let listed = record.left_out.get(provider).into_iter().flatten();
        listed.filter_map(|(name, version)| Some((dunce::canonicalize(path.parent()?.join(name)).ok()?, version)))
    }

    /// The change that makes `record` the module's record. `None` if the file says that already.
    pub fn change(&self, module: ModuleId, record: &Record) -> Option<FileChange> {
        let stored = &self.0[module];
        let text = record.to_json();
        let is_same =
            if stored.bytes.is_some() { text == stored.record.to_json() } else { *record == Record::default() };
        (!is_same).then(|| FileChange { path: stored.path.clone(), before: stored.bytes.clone(), after: Some(text) })
    }
}

fn read(path: &Path) -> Result<Stored, String> {
    match crate::base::file::read(path) {
        Ok(bytes) => Ok(Stored { path: path.to_owned(), record: Record::parse(&bytes)?, bytes: Some(bytes.into()) }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Ok(Stored { path: path.to_owned(), bytes: None, record: Record::default() })
        }
        Err(error) => Err(error.to_string()),
    }
}

impl Record {
    /// Whether a provider or a call of the module has moved.
    pub fn is_upgraded(&self) -> bool {
        !self.providers.is_empty() || !self.calls.is_empty()
    }

    /// Whether the module has a step, for a block of its own or inside one of its calls.
    pub fn has_steps(&self) -> bool {
        !self.steps.is_empty() || self.calls.values().any(|call| !call.steps.is_empty())
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Probe {
            format_version: u32,
        }
        let damaged = |error: serde_json::Error| format!("{error}; restore the file from version control");
        let text = crate::base::text::decode(bytes).ok_or("this is not text; restore the file from version control")?;
        match serde_json::from_str::<Probe>(&text).map_err(damaged)?.format_version {
            FORMAT_VERSION => serde_json::from_str(&text).map_err(damaged),
            other => Err(format!("it has format {other} and this tfhop reads {FORMAT_VERSION}; install a newer tfhop")),
        }
    }

    fn to_json(&self) -> Vec<u8> {
        let versioned = Versioned { format_version: FORMAT_VERSION, record: self };
        (serde_json::to_string_pretty(&versioned).expect("every key is a string") + "\n").into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_it_wrote_however_git_or_an_editor_saved_it() {
        let progress =
            Progress { from: Version::new(2, 99, 0), to: Version::new(3, 13, 0), pending: ["a".into()].into() };
        let record = Record { providers: [("example".to_owned(), progress)].into(), ..Record::default() };
        let saved = format!("\u{feff}{}", String::from_utf8(record.to_json()).unwrap().replace('\n', "\r\n"));
        assert_eq!(Record::parse(saved.as_bytes()), Ok(record));
    }

    #[test]
    fn refuses_another_format_and_a_merge_conflict() {
        assert!(Record::parse(br#"{"format_version": 2, "providers": 1}"#).unwrap_err().contains("newer tfhop"));
        assert!(Record::parse(b"{\n<<<<<<< HEAD\n").unwrap_err().contains("line 2"));
    }
}
