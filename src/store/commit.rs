//! Writing many files as one: journal first, then the files, then the journal becomes history.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::disk::{has_other_links, mode_of};
use super::journal::{Entry, Header, Journal, Operation, resolve};
use super::{Error, FORCE_HINT, JOURNAL, Store, read_if_present};
use crate::base::interrupt;
use crate::model::FileChange;
use crate::project::lockfile::LOCK_FILE;
use crate::project::walk::{JSON_UNIT_FILE, UNIT_FILE};

impl Store {
    /// Makes all of the changes or none. Refuses if a file is no longer what its change says it was.
    pub fn commit(&self, operation: &Operation, changes: &[FileChange]) -> Result<(), Error> {
        let changes: Vec<_> = (changes.iter().filter(|change| change.before.as_deref() != change.after.as_deref()))
            .map(|change| Entry {
                path: change.path.clone(),
                before: change.before.as_deref(),
                after: change.after.as_deref(),
                mode: change.before.as_ref().and_then(|_| mode_of(&change.path)),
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
            manifest: operation.manifest.clone(),
            undoes: None,
            states: operation.states.clone(),
        };
        self.transact(&Journal { header, changes, untouched })
    }

    pub(super) fn journal_path(&self) -> PathBuf {
        self.private_dir().join(JOURNAL)
    }

    /// Writes the journal and then its changes, and rolls them back if a write fails.
    pub(super) fn transact(&self, journal: &Journal) -> Result<(), Error> {
        let paths: Vec<&Path> = journal.changes.iter().map(|entry| entry.path.as_path()).collect();
        self.lock.iter().try_for_each(|lock| lock.extend(self, &paths))?;
        journal.changes.iter().try_for_each(|entry| self.require_writable(entry, &journal.header))?;
        // Ctrl-C waits until the files are whole.
        let _guard = interrupt::Guard::hold();
        let draft = self.create_private_dir()?.join("journal.draft");
        let started = self.write_journal(&draft, journal).and_then(|()| self.disk.rename(&draft, &self.journal_path()));
        if let Err(error) = started {
            let _ = self.disk.remove(&draft);
            return Err(Error::RolledBack(error.into()));
        }
        let mut begun = 0;
        let mut write = || {
            self.disk.sync(&[&self.journal_path()])?;
            for entry in &journal.changes {
                // Someone may have saved the file while the journal was written.
                self.require_unchanged(entry)?;
                begun += 1;
                self.write_or_delete(entry, entry.after)?;
            }
            self.disk.sync(&paths)?;
            self.finish(&journal.header)
        };
        let Err(error) = write() else {
            paths.into_iter().filter(|path| path.ends_with(LOCK_FILE)).for_each(touch_unit_beside);
            return Ok(());
        };
        Err(match self.roll_back(&journal.header, &journal.changes[..begun]) {
            Ok(edited) if !edited.is_empty() => Error::PartlyBack(error.into(), edited),
            Ok(_) if matches!(error, Error::Changed(_)) => error,
            Ok(_) => Error::RolledBack(error.into()),
            Err(_) => Error::Stranded(error.into()),
        })
    }

    fn require_unchanged(&self, entry: &Entry) -> Result<(), Error> {
        let is_unchanged = read_if_present(&entry.path)?.as_deref() == entry.before;
        if is_unchanged { Ok(()) } else { Err(Error::Changed(self.name(&entry.path))) }
    }

    fn require_writable(&self, entry: &Entry, header: &Header) -> Result<(), Error> {
        let (name, found) = (self.name(&entry.path), fs::symlink_metadata(&entry.path).ok());
        let refuse = |why| Err(Error::Unwritable(name.clone(), why));
        if name.contains(char::REPLACEMENT_CHARACTER) && entry.path.to_str().is_none() {
            return refuse("has a name that is not UTF-8, which `tfhop undo` could not find again; rename it");
        }
        let is_inside = || resolve(&self.dir, &name).is_some_and(|real| real.starts_with(&self.repository));
        if found.as_ref().is_some_and(fs::Metadata::is_symlink) && !is_inside() {
            return refuse("is a link that leads nowhere, or out of the repository; put a file in its place");
        }
        self.require_unchanged(entry)?;
        match fs::metadata(&entry.path) {
            // This is checked explicitly, because the superuser could write all the same.
            Ok(file) if file.permissions().readonly() => Err(Error::ReadOnly(name)),
            Ok(file) if has_other_links(&file) && entry.after.is_some() && header.undoes.is_none() => {
                refuse("has other hard links, which would change with it; give it a copy of its own")
            }
            _ => Ok(()),
        }
    }

    fn write_or_delete(&self, entry: &Entry, content: Option<&[u8]>) -> Result<(), Error> {
        let is_script = || content.is_some_and(|bytes| bytes.starts_with(b"#!")).then_some(0o777);
        match content {
            Some(bytes) => self.disk.overwrite(&entry.path, bytes, entry.mode.or_else(is_script)),
            None => self.disk.remove(&entry.path),
        }
    }

    /// Retires the journal. The run counts as done as soon as the first write in here succeeds.
    fn finish(&self, header: &Header) -> Result<(), Error> {
        let Some(undone) = header.undoes else { return self.add_to_history(&self.journal_path()) };
        self.disk.remove(&self.history_path(undone))?;
        // If this fails, the next run sees that the history entry is gone and tries again.
        let _ = self.disk.remove(&self.journal_path());
        Ok(())
    }

    /// Puts the files back, except those that someone else has edited since, which it returns. The journal has the only
    /// copy of their old content, so it then goes into the history.
    fn roll_back(&self, header: &Header, entries: &[Entry]) -> Result<Vec<String>, Error> {
        let (mut edited, mut restored) = (Vec::new(), Vec::new());
        for entry in entries {
            let current = read_if_present(&entry.path)?;
            if current.as_deref() == entry.before {
                continue;
            }
            if is_own_write(current.as_deref(), entry) {
                self.write_or_delete(entry, entry.before)?;
                restored.push(entry.path.as_path());
            } else {
                edited.push(self.name(&entry.path));
            }
        }
        self.disk.sync(&restored)?;
        match edited.is_empty() || header.undoes.is_some() {
            true => self.disk.remove(&self.journal_path())?,
            false => self.add_to_history(&self.journal_path())?,
        }
        Ok(edited)
    }

    /// Rolls back the journal of an interrupted run, if there is one.
    pub(super) fn recover(&mut self) -> Result<(), Error> {
        let path = self.journal_path();
        let Some(bytes) = read_if_present(&path)? else { return Ok(()) };
        let Journal { header, changes, .. } = self.parse_journal(&path, &bytes)?;
        let outcome = if header.undoes.is_some_and(|undone| !self.history_path(undone).exists()) {
            self.disk.remove(&path)?;
            "it is now complete".to_owned()
        } else {
            let edited = self.roll_back(&header, &changes)?;
            self.left_edited_files = !edited.is_empty();
            match self.left_edited_files {
                true => format!("the files are back, but for those edited since: {}. {FORCE_HINT}", edited.join(", ")),
                false => "every file is back as it was before".to_owned(),
            }
        };
        self.recovered =
            Some(format!("An earlier `tfhop {}` was interrupted while it wrote; {outcome}.", header.command));
        Ok(())
    }
}

/// Terragrunt goes by modification times, but not by the lock file's, when it decides whether its cached copy of a unit
/// is stale. Its next `init` would use the cached lock file. If this fails, the report's `touch` still helps.
fn touch_unit_beside(lock_file: &Path) {
    for path in [UNIT_FILE, JSON_UNIT_FILE].map(|name| lock_file.with_file_name(name)) {
        if !path.is_symlink() {
            _ = fs::File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
        }
    }
}

/// Whether `current` can be the result of writing one of the entry's contents over the other, wholly or in part.
fn is_own_write(current: Option<&[u8]>, entry: &Entry) -> bool {
    let Some(current) = current else { return entry.after.is_none() };
    let (before, after) = (entry.before.unwrap_or_default(), entry.after.unwrap_or_default());
    current.len() >= before.len().min(after.len())
        && current.iter().enumerate().all(|(at, byte)| before.get(at) == Some(byte) || after.get(at) == Some(byte))
}
