//! Writing many files as one: journal first, then the files, then the journal becomes history.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::disk::mode_of;
use super::journal::{Entry, Header, Journal, Operation};
use super::{Error, Store, read_if_present};
use crate::rewrite::FileChange;

impl Store {
    /// Makes all of the changes or none. Refuses if a file is no longer what its change says it was.
    pub fn commit(&self, operation: &Operation, changes: &[FileChange]) -> Result<(), Error> {
        let changes: Vec<_> = (changes.iter().filter(|change| change.before.as_deref() != change.after.as_deref()))
            .map(|change| Entry {
                path: change.path.clone(),
                before: change.before.as_deref(),
                after: change.after.as_deref(),
                mode: change.after.is_none().then(|| mode_of(&change.path)).flatten(),
            })
            .collect();
        if changes.is_empty() {
            return Ok(());
        }
        let mut seen: HashSet<&Path> = changes.iter().map(|entry| entry.path.as_path()).collect();
        let untouched = (operation.baseline.iter().flatten().filter(|(path, _)| seen.insert(path)))
            .map(|(path, bytes)| Entry { path: path.clone(), before: Some(bytes), after: None, mode: None })
            .collect();
        let header = Header {
            command: operation.command.clone(),
            is_baseline: operation.baseline.is_some(),
            undoes: None,
            states: operation.states.clone(),
        };
        self.transact(&Journal { header, changes, untouched })
    }

    pub(super) fn journal_path(&self) -> PathBuf {
        self.private_dir().join("journal")
    }

    pub(super) fn transact(&self, journal: &Journal) -> Result<(), Error> {
        journal.changes.par_iter().try_for_each(|entry| self.check(entry))?;
        let draft = self.create_private_dir()?.join("journal.draft");
        let started = self.write_journal(&draft, journal).and_then(|()| self.disk.rename(&draft, &self.journal_path()));
        if let Err(error) = started {
            let _ = self.disk.remove(&draft);
            return Err(Error::RolledBack(error.into()));
        }
        let written = journal.changes.par_iter().try_for_each(|entry| self.put(entry, entry.after));
        let Err(error) = written.and_then(|()| self.finish(&journal.header)) else { return Ok(()) };
        Err(match self.roll_back(journal) {
            Ok(_) => Error::RolledBack(error.into()),
            Err(_) => Error::Stranded(error.into()),
        })
    }

    fn check(&self, entry: &Entry) -> Result<(), Error> {
        let found = fs::symlink_metadata(&entry.path).ok();
        if found.is_some() != entry.before.is_some() || read_if_present(&entry.path)?.as_deref() != entry.before {
            return Err(Error::Changed(self.name(&entry.path)));
        }
        // Asked for explicitly, because the superuser could write all the same.
        if found.is_some_and(|found| found.permissions().readonly()) {
            return Err(Error::ReadOnly(self.name(&entry.path)));
        }
        Ok(())
    }

    fn put(&self, entry: &Entry, content: Option<&[u8]>) -> Result<(), Error> {
        let is_script = || content.is_some_and(|bytes| bytes.starts_with(b"#!")).then_some(0o777);
        match content {
            Some(bytes) => self.disk.overwrite(&entry.path, bytes, entry.mode.or_else(is_script)),
            None => self.disk.remove(&entry.path),
        }
    }

    /// The run counts as done from the first write in here.
    fn finish(&self, header: &Header) -> Result<(), Error> {
        let Some(undone) = header.undoes else { return self.add_to_history(&self.journal_path()) };
        self.disk.remove(&self.history_path(undone))?;
        // If this fails, the next run sees that the history entry is gone and tries again.
        let _ = self.disk.remove(&self.journal_path());
        Ok(())
    }

    /// Returns the files that someone else has edited since, which stay as they are.
    fn roll_back(&self, journal: &Journal) -> Result<Vec<String>, Error> {
        let mut edited = Vec::new();
        for entry in &journal.changes {
            let current = read_if_present(&entry.path)?;
            if current.as_deref() == entry.before {
                continue;
            }
            if is_our_work(current.as_deref(), entry) {
                self.put(entry, entry.before)?;
            } else {
                edited.push(self.name(&entry.path));
            }
        }
        self.disk.remove(&self.journal_path())?;
        Ok(edited)
    }

    pub(super) fn recover(&self) -> Result<Option<String>, Error> {
        let path = self.journal_path();
        let Some(bytes) = read_if_present(&path)? else { return Ok(None) };
        let journal = self.parse_journal(&path, &bytes)?;
        let interrupted = format!("An earlier `tfhop {}` was interrupted while it wrote", journal.header.command);
        if journal.header.undoes.is_some_and(|undone| !self.history_path(undone).exists()) {
            self.disk.remove(&path)?;
            return Ok(Some(format!("{interrupted}; it is now complete.")));
        }
        Ok(Some(match &self.roll_back(&journal)?[..] {
            [] => format!("{interrupted}; every file is back as it was before."),
            edited => format!("{interrupted}; the files are back, but for those edited since: {}.", edited.join(", ")),
        }))
    }
}

/// Whether writing one of the entry's contents over the other, wholly or in part, can have left `current`.
fn is_our_work(current: Option<&[u8]>, entry: &Entry) -> bool {
    let Some(current) = current else { return entry.after.is_none() };
    let (before, after) = (entry.before.unwrap_or_default(), entry.after.unwrap_or_default());
    current.len() >= before.len().min(after.len())
        && current.iter().enumerate().all(|(at, byte)| before.get(at) == Some(byte) || after.get(at) == Some(byte))
}
