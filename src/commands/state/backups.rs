//! State backups, each with a note beside it that says what it was taken for.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::model::{Address, Mode, StateEdit};
use crate::store::{self, Store};
use crate::terraform::{Pulled, State};

const FORMAT_VERSION: u32 = 1;
const NOTE_ENDING: &str = "tfhop.json";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    format_version: u32,
    /// Relative to the directory of the run.
    pub root: String,
    pub workspace: String,
    pub lineage: String,
    pub serial: u64,
    /// What `state apply` then did.
    pub edits: Vec<StateEdit>,
    /// The root had a guard file.
    pub guarded: bool,
    #[serde(skip)]
    pub backup: PathBuf,
}

pub struct Backups<'a> {
    pub store: &'a Store,
    /// `None`: in `.tfhop/`.
    pub given: Option<&'a Path>,
}

impl Backups<'_> {
    pub fn dir(&self) -> PathBuf {
        self.given.map_or_else(|| self.store.backup_dir(), Path::to_owned)
    }

    /// Call before asking, so that a refusal costs no one an answer.
    pub fn require_lasting_place(&self) -> Result<()> {
        let is_set = |name: &&str| std::env::var(name).is_ok_and(|value| !matches!(value.as_str(), "" | "0" | "false"));
        match ["CI", "TF_BUILD", "JENKINS_URL"].into_iter().find(is_set) {
            Some(name) if self.given.is_none() => Err(Error::new(format!(
                "{name} is set, and a backup in .tfhop/ would vanish with the runner; the state was not touched"
            ))
            .hint("Name a private directory that outlives the job with --backup-dir.")),
            _ => Ok(()),
        }
    }

    pub fn take(&self, root: &str, workspace: &str, pulled: &Pulled) -> Result<PathBuf> {
        if self.given.is_none() {
            self.store.create_private_dir()?;
        }
        let name = format!("{}-{workspace}-{}", if root == "." { "root" } else { root }, pulled.state.serial);
        let name = name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        Ok(store::back_up(&self.dir(), &name, &pulled.bytes)?)
    }

    /// Makes a backup one that `state restore` finds.
    pub fn annotate(&self, note: Note) -> Result<()> {
        let path = note.backup.with_extension(NOTE_ENDING);
        let text = serde_json::to_vec_pretty(&Note { format_version: FORMAT_VERSION, ..note })?;
        Ok(store::replace(&path, &text)?)
    }

    /// Oldest state first.
    pub fn notes(&self) -> Result<Vec<Note>> {
        let mut notes = Vec::new();
        for path in fs::read_dir(self.dir()).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let Some(stem) = path.to_str().and_then(|path| path.strip_suffix(NOTE_ENDING)) else { continue };
            let bytes = fs::read(&path).map_err(|error| Error::io("read", &path, error))?;
            let note: Note = serde_json::from_slice(&bytes).map_err(|error| Error::io("read", &path, error))?;
            if note.format_version != FORMAT_VERSION {
                return Err(Error::io("read", &path, format!("it has format {}", note.format_version))
                    .hint("Install a newer tfhop."));
            }
            notes.push(Note { backup: format!("{stem}tfstate").into(), ..note });
        }
        notes.sort_by(|a, b| (a.serial, &a.backup).cmp(&(b.serial, &b.backup)));
        Ok(notes)
    }
}

impl Note {
    pub fn of(root: &str, workspace: &str, state: &State) -> Self {
        let (root, workspace, lineage) = (root.to_owned(), workspace.to_owned(), state.lineage.clone());
        Self { root, workspace, lineage, serial: state.serial, ..Self::default() }
    }
}

/// The managed objects, with their attributes.
pub fn objects(state: &State) -> BTreeMap<Address, Value> {
    let mut found = BTreeMap::new();
    for resource in state.resources.iter().filter(|resource| resource.mode == Mode::Managed) {
        let current = resource.instances.iter().filter(|instance| !instance.is_deposed());
        found.extend(current.map(|instance| (resource.address(instance.key()), instance.attributes())));
    }
    found
}
