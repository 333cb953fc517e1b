//! State backups, each with a note beside it that says what it was taken for.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::error::{Error, Result};
use crate::commands::live_state::LiveState;
use crate::model::StateEdit;
use crate::store::{self, Store};
use crate::terraform::{Pulled, State};

const FORMAT_VERSION: u32 = 1;
const NOTE_ENDING: &str = "tfhop.json";

/// What a backup was taken of, and what `state apply` then did to the state.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    format_version: u32,
    /// Relative to the directory of the run.
    pub root: String,
    pub workspace: String,
    pub lineage: String,
    pub serial: u64,
    pub edits: Vec<StateEdit>,
    /// The root had a guard file.
    pub guarded: bool,
    /// The backup that this note lies beside.
    #[serde(skip)]
    pub backup: PathBuf,
}

pub struct BackupDir<'a> {
    pub store: &'a Store,
    /// From `--backup-dir`. Without it, backups go into `.tfhop/`.
    pub given: Option<&'a Path>,
}

impl BackupDir<'_> {
    pub fn path(&self) -> PathBuf {
        self.given.map_or_else(|| self.store.backup_dir(), Path::to_owned)
    }

    /// Refuses the default directory in CI. Call it before the user is asked to confirm.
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

    pub fn save(&self, live: &LiveState, pulled: &Pulled) -> Result<PathBuf> {
        self.save_bytes(&live.root, &live.workspace, pulled.state.serial, &live.backup_of(pulled)?)
    }

    fn save_bytes(&self, root: &str, workspace: &str, serial: u64, bytes: &[u8]) -> Result<PathBuf> {
        if self.given.is_none() {
            self.store.create_private_dir()?;
        }
        let name = format!("{}-{workspace}-{serial}", if root == "." { "root" } else { root });
        let name = name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
        Ok(store::back_up(&self.path(), &name, bytes)?)
    }

    /// Makes a backup one that `state restore` finds.
    pub fn save_note(&self, note: Note) -> Result<()> {
        let path = note.backup.with_extension(NOTE_ENDING);
        let text = serde_json::to_vec_pretty(&Note { format_version: FORMAT_VERSION, ..note })?;
        Ok(store::replace(&path, &text)?)
    }

    /// The notes of all backups, with the oldest state first.
    pub fn notes(&self) -> Result<Vec<Note>> {
        let mut notes = Vec::new();
        for path in fs::read_dir(self.path()).into_iter().flatten().flatten().map(|entry| entry.path()) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::tests::state;

    #[test]
    fn only_backups_with_a_note_are_found_and_the_oldest_comes_first() {
        let dir = tempfile::tempdir().unwrap();
        let (store, place) = (Store::open(dir.path()).unwrap(), dir.path().join("backups"));
        let backups = BackupDir { store: &store, given: Some(&place) };
        for (serial, has_note) in [(10, true), (9, true), (11, false)] {
            let mut state = state(&[]);
            state.serial = serial;
            let note = Note::of("envs/app", "default", &state);
            let backup = backups.save_bytes("envs/app", "default", serial, &state.to_bytes()).unwrap();
            if has_note {
                backups.save_note(Note { backup, ..note }).unwrap();
            }
        }
        let serials = backups.notes().unwrap().into_iter().map(|note| State::read(&note.backup).unwrap().serial);
        assert_eq!(Vec::from_iter(serials), [9, 10]);
    }
}
