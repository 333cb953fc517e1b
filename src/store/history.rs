//! Finished runs, newest last, and how `undo` takes them back.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::disk::mode_of;
use super::journal::{Entry, Header, Journal, StateMark};
use super::{Error, REPORT, Store, failed, read_if_present};
use crate::hcl::comments;
use crate::model::Command;
use crate::project::lockfile::{self, LockFile};

const KEPT_RUNS: usize = 20;

/// What `undo` took back.
#[derive(Debug)]
pub struct Undone {
    pub command: Command,
    pub restored: Vec<String>,
    pub deleted: Vec<String>,
    /// The states as they were when the run was made.
    pub states: Vec<StateMark>,
    /// How many runs before it can be undone too.
    pub earlier_runs: usize,
}

impl Store {
    fn history_dir(&self) -> PathBuf {
        self.private_dir().join("history")
    }

    pub(super) fn history_path(&self, number: u64) -> PathBuf {
        self.history_dir().join(number.to_string())
    }

    /// The numbers of the finished runs, oldest first.
    pub(super) fn history(&self) -> Vec<u64> {
        let names = fs::read_dir(self.history_dir()).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let numbers: BTreeSet<u64> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
        numbers.into_iter().collect()
    }

    pub(super) fn add_to_history(&self, journal: &Path) -> Result<(), Error> {
        let history = self.history();
        self.disk.create_dir(&self.history_dir())?;
        self.disk.rename(journal, &self.history_path(history.last().map_or(1, |last| last.saturating_add(1))))?;
        for old in history.iter().rev().skip(KEPT_RUNS - 1) {
            let _ = self.disk.remove(&self.history_path(*old));
        }
        Ok(())
    }

    /// The command of the run that [`Store::undo`] would take back, and the files that it changed.
    pub fn last_run(&self) -> Result<Option<(Command, Vec<PathBuf>)>, Error> {
        let Some(path) = self.history().last().map(|&number| self.history_path(number)) else { return Ok(None) };
        let bytes = fs::read(&path).map_err(failed("read", &path))?;
        let run = self.parse_journal(&path, &bytes)?;
        Ok(Some((run.header.command, run.changes.into_iter().map(|entry| entry.path).collect())))
    }

    /// Takes the last run back. Without `force`, refuses if one of its files was edited since.
    pub fn undo(&self, force: bool) -> Result<Undone, Error> {
        let history = self.history();
        let &number = history.last().ok_or_else(|| Error::NothingToUndo(self.dir.clone()))?;
        let path = self.history_path(number);
        let bytes = fs::read(&path).map_err(failed("read", &path))?;
        let run = self.parse_journal(&path, &bytes)?;
        let current = run.changes.iter().map(|entry| read_if_present(&entry.path)).collect::<Result<Vec<_>, _>>()?;

        let (mut changes, mut edited) = (Vec::new(), Vec::new());
        for (entry, current) in run.changes.iter().zip(&current) {
            let current = current.as_deref();
            if current == entry.before {
                continue;
            }
            if current != entry.after && !only_gained_hashes(entry, current) {
                edited.push(self.name(&entry.path));
            }
            let mode = mode_of(&entry.path).or(entry.mode);
            changes.push(Entry { path: entry.path.clone(), before: current, after: entry.before, mode });
        }
        if !edited.is_empty() && !force {
            return Err(Error::EditedSince { command: run.header.command, files: edited });
        }
        let names = |deleted: bool| {
            changes.iter().filter(|entry| entry.after.is_none() == deleted).map(|e| self.name(&e.path)).collect()
        };
        let (restored, deleted) = (names(false), names(true));
        let header = Header { command: Command::Undo, undoes: Some(number), ..Header::default() };
        self.transact(&Journal { header, changes, untouched: Vec::new() })?;
        // The last report describes code that is gone.
        let _ = self.disk.remove(&self.private_dir().join(REPORT));
        let Header { command, states, .. } = run.header;
        Ok(Undone { command, restored, deleted, states, earlier_runs: history.len() - 1 })
    }
}

/// Whether this is a lock file to which only `terraform init` has added, in the entries that the run set. The report
/// asks for that `init`, so undoing it loses nobody's work.
fn only_gained_hashes(entry: &Entry, current: Option<&[u8]>) -> bool {
    let parse = |bytes: Option<&[u8]>| LockFile::parse(bytes.unwrap_or_default()).ok();
    let files = entry.path.ends_with(lockfile::LOCK_FILE).then(|| [entry.before, entry.after, current].map(parse));
    let Some([Some(before), Some(after), Some(now)]) = files else { return false };
    let is_same = |(written, now): (&lockfile::Entry, &lockfile::Entry)| {
        let was_set = before.get(&written.address).is_none_or(|old| old.version != written.version);
        (&written.address, &written.version) == (&now.address, &now.version)
            && (was_set || written.hashes == now.hashes)
    };
    let is_known = |comment: &&str| {
        after.text().contains(comment)
            || comment.contains("maintained automatically")
            || comment.contains("Manual edits")
    };
    after.entries().count() == now.entries().count()
        && after.entries().zip(now.entries()).all(is_same)
        && comments(now.text()).iter().all(is_known)
}
