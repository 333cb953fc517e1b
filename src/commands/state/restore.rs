//! `tfhop state restore`: puts back the states that `state apply` backed up.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::access::{Access, Slot};
use super::backups::{Backups, Note, objects};
use crate::base::error::{Error, Result};
use crate::model::Command;
use crate::project::Project;
use crate::project::record::Records;
use crate::report::Report;
use crate::steps::guard;
use crate::store::Store;
use crate::terraform::State;
use crate::terraform::state_edit::edit_state;

/// Every state has been read and checked, and none written.
pub struct Prepared<'a> {
    backups: Backups<'a>,
    restores: Vec<Restore>,
}

struct Restore {
    slot: Slot,
    note: Note,
    backup: State,
    /// What later applies did, which the restore would drop.
    losses: Vec<String>,
    /// The guard file that the new code needs again.
    guard: Option<PathBuf>,
}

pub fn prepare<'a>(
    project: &Project,
    access: &Access,
    store: &'a Store,
    backup_dir: Option<&'a Path>,
    force: bool,
) -> Result<Prepared<'a>> {
    let backups = Backups { store, given: backup_dir };
    let (notes, records) = (backups.notes()?, Records::load(project)?);
    let (mut restores, mut found_any) = (Vec::new(), false);
    for root in project.roots() {
        let dir = &project.modules[root].dir;
        let name = project.relative(dir);
        let notes: Vec<_> = notes.iter().filter(|note| note.root == name).collect();
        let workspaces: BTreeSet<_> = notes.iter().map(|note| &note.workspace).collect();
        let choose = |_: &_, named: Option<&String>| {
            Ok(workspaces.iter().filter(|w| named.is_none_or(|named| named == **w)).map(|w| (*w).clone()).collect())
        };
        for slot in if notes.is_empty() { Vec::new() } else { access.pull(dir, &name, choose)? } {
            found_any = true;
            let fits = |note: &&&Note| {
                note.workspace == slot.workspace && slot.state().is_some_and(|s| s.lineage == note.lineage)
            };
            let (Some(&note), Some(current)) = (notes.iter().rfind(fits), slot.state()) else {
                return Err(Error::new(format!("no backup has the lineage of the state of `{}`", slot.label))
                    .hint("Check --backend-config, --workspace and --backup-dir."));
            };
            let backup = State::read(&note.backup)?;
            if objects(current) == objects(&backup) {
                continue;
            }
            let losses = losses(current, &backup, note);
            if !losses.is_empty() && !force {
                let list = losses.join("\n  ");
                let message = format!(
                    "the state of `{}` has been applied since its backup. Restoring would\n  {list}",
                    slot.label
                );
                return Err(Error::new(message).hint("No state was touched. --force restores all the same."));
            }
            let guard = (note.guarded && !records.of(root).states.is_empty()).then(|| dir.join(guard::FILE_NAME));
            restores.push(Restore { slot, note: note.clone(), backup, losses, guard });
        }
    }
    if !found_any {
        return Err(Error::new(format!("{} holds no backup of these states", backups.dir().display()))
            .hint("Name the directory that `tfhop state apply` was given with --backup-dir."));
    }
    if !restores.is_empty() {
        backups.require_lasting_place()?;
    }
    Ok(Prepared { backups, restores })
}

/// How the state differs from what `state apply` left.
fn losses(current: &State, backup: &State, note: &Note) -> Vec<String> {
    let mut edited = backup.clone();
    edit_state(&mut edited, &note.edits);
    let (now, then): (BTreeMap<_, _>, _) = (objects(current), objects(&edited));
    let changed = now.iter().filter_map(|(address, attributes)| match then.get(address) {
        None => Some(format!("orphan {address}")),
        Some(old) if old["id"] != attributes["id"] => Some(format!("orphan {address}, which has been replaced")),
        Some(old) => (old != attributes).then(|| format!("forget the changes to {address}")),
    });
    let gone = then.keys().filter(|address| !now.contains_key(address));
    changed.chain(gone.map(|address| format!("bring back {address}, which has left the state"))).collect()
}

impl Prepared<'_> {
    /// What is about to happen. `None` if every state is as its backup.
    pub fn question(&self) -> Option<String> {
        let mut lines = Vec::new();
        for Restore { slot, note, losses, .. } in &self.restores {
            lines.push(format!("The state of `{}` goes back to {}.", slot.label, note.backup.display()));
            lines.extend(losses.iter().map(|loss| format!("  This will {loss}.")));
        }
        (!lines.is_empty()).then(|| lines.join("\n"))
    }

    pub fn carry_out(self) -> Result<Report> {
        let mut report = Report::new(Command::StateRestore);
        let mut ready = Vec::new();
        // All files come first, so that a full disk stops the run before any state is written.
        for Restore { slot, note, backup, guard, .. } in self.restores {
            let Some(pulled) = &slot.pulled else { continue };
            let replaced = self.backups.take(&note.root, &slot.workspace, pulled)?;
            if let Some(path) = guard {
                fs::write(&path, guard::TEXT).map_err(|error| Error::io("write", &path, error))?;
            }
            ready.push((slot, backup, replaced));
        }
        for (slot, backup, replaced) in ready {
            if let Err(error) = slot.replace(backup) {
                report.notes.push(error.message);
                return Err(Error { message: report.notes.join("\n"), ..error });
            }
            report.notes.push(format!(
                "Restored the state of `{}`. What it replaced is in {}.",
                slot.label,
                replaced.display()
            ));
        }
        report.notes.push(match report.notes.is_empty() {
            true => "Every state is as its backup already.".to_owned(),
            false => "It fits the old code, which `tfhop undo` brings back.".to_owned(),
        });
        Ok(report)
    }
}
