//! `tfhop state restore`: puts back the states that `state apply` backed up, or one backup that the user names.

use std::fs;
use std::path::{Path, PathBuf};

use super::backup_dir::{BackupDir, Note};
use super::{Options, after_notes};
use crate::base::error::{Error, Result};
use crate::commands::Invocation;
use crate::commands::live_state::{self, LiveState, Workspaces, managed_objects};
use crate::model::Command;
use crate::project::Project;
use crate::project::record::Records;
use crate::rehearse::RehearsalOptions;
use crate::report::Report;
use crate::steps::guard;
use crate::terraform::State;
use crate::terraform::state_edit::edit_state;

/// One state that differs from its backup.
struct Restore {
    live: LiveState,
    note: Note,
    backup: State,
    /// What later applies did, which the restore would drop.
    losses: Vec<String>,
    /// The guard file that the new code needs again.
    guard: Option<PathBuf>,
}

pub fn run(invocation: &Invocation, options: &Options, file: Option<&Path>, force: bool) -> Result<Report> {
    let store = invocation.lock_store()?;
    let (project, settings) = invocation.load()?;
    let backups = BackupDir { store: &store, given: options.backup_dir };
    let setup = invocation.setup(&settings);
    let restores = match file {
        Some(file) => Vec::from_iter(restore_of_file(&project, &setup, file, force)?),
        None => find_restores(&project, &setup, &backups, force)?,
    };

    let mut report = Report::new(Command::StateRestore);
    if restores.is_empty() {
        report.notes.push("Every state is as its backup already.".to_owned());
        return Ok(report);
    }
    backups.require_lasting_place()?;
    (options.confirm)(&question(&restores))?;
    report.notes = push_all(restores, &backups, options)?;
    report.notes.push("It fits the old code, which `tfhop undo` brings back.".to_owned());
    Ok(report)
}

/// Pulls each state that has a backup, and compares it with the newest one. Writes nothing.
fn find_restores(
    project: &Project,
    setup: &RehearsalOptions,
    backups: &BackupDir,
    force: bool,
) -> Result<Vec<Restore>> {
    let (notes, records) = (backups.notes()?, Records::load(project)?);
    let (mut restores, mut found_any) = (Vec::new(), false);
    for root in project.roots() {
        let dir = &project.modules[root].dir;
        let units = project.modules[root].units.iter().map(|unit| &unit.dir);
        let names = Vec::from_iter(units.chain([dir]).map(|dir| project.relative(dir)));
        let notes = notes.iter().filter(|note| names.contains(&note.root));
        let workspaces = Workspaces::Among(notes.clone().map(|note| note.workspace.as_str()).collect());
        for live in live_state::pull(project, setup, root, &workspaces)? {
            // The units of a stack share a directory, and only some may have had edits.
            if notes.clone().all(|note| note.root != live.root) {
                continue;
            }
            found_any = true;
            let (label, lineage) = (&live.label, live.state().map(|state| &state.lineage));
            let newest = notes.clone().rfind(|note| note.workspace == live.workspace && Some(&note.lineage) == lineage);
            let Some(note) = newest else {
                return Err(Error::new(format!("no backup has the lineage of the state of `{label}`"))
                    .hint("Check --backend-config, --workspace and --backup-dir."));
            };
            let guard = (note.guarded && !records.of(root).states.is_empty()).then(|| dir.join(guard::FILE_NAME));
            restores.extend(Restore::of(live, note.clone(), guard, force)?);
        }
    }
    if !found_any {
        return Err(Error::new(format!("{} holds no backup of these states", backups.path().display())).hint(
            "Name the directory that `tfhop state apply` was given with --backup-dir, or a file with --backup.",
        ));
    }
    Ok(restores)
}

/// Finds the one state that has the lineage of `file`. Writes nothing.
fn restore_of_file(project: &Project, setup: &RehearsalOptions, file: &Path, force: bool) -> Result<Option<Restore>> {
    let (lineage, mut found) = (State::lineage_in(file)?, Vec::new());
    for root in project.roots() {
        let states = live_state::pull(project, setup, root, &Workspaces::NamedOrAll)?.into_iter();
        found.extend(states.filter(|live| live.state().is_some_and(|state| state.lineage == lineage)));
    }
    let count = found.len();
    let Ok([live]) = <[LiveState; 1]>::try_from(found) else {
        return Err(Error::new(format!("{count} states here have the lineage of {}", file.display()))
            .hint("Name the one that it is a backup of, with its directory, --backend-config and --workspace."));
    };
    let mut note = Note::default();
    note.backup = file.to_owned();
    Restore::of(live, note, None, force)
}

impl Restore {
    /// `None` if the state is as its backup. Without `force`, it is an error if the restore would lose anything.
    fn of(live: LiveState, note: Note, guard: Option<PathBuf>, force: bool) -> Result<Option<Self>> {
        let backup = live.read_backup(&note.backup)?;
        let Some(current) = live.state().filter(|current| managed_objects(current) != managed_objects(&backup)) else {
            return Ok(None);
        };
        let losses = losses(current, &backup, &note);
        if !losses.is_empty() && !force {
            let (label, list) = (&live.label, losses.join("\n  "));
            let message =
                format!("the state of `{label}` has been applied since its backup. Restoring would\n  {list}");
            return Err(Error::new(message).hint("No state was touched. --force restores all the same."));
        }
        Ok(Some(Self { live, note, backup, losses, guard }))
    }
}

/// What a restore would undo: each way in which the state differs from what `state apply` left.
fn losses(current: &State, backup: &State, note: &Note) -> Vec<String> {
    let mut edited = backup.clone();
    edit_state(&mut edited, &note.edits);
    let (now, then) = (managed_objects(current), managed_objects(&edited));
    let changed = now.iter().filter_map(|(address, attributes)| match then.get(address) {
        None => Some(format!("orphan {address}")),
        Some(old) if old["id"] != attributes["id"] => Some(format!("orphan {address}, which has been replaced")),
        Some(old) => (old != attributes).then(|| format!("forget the changes to {address}")),
    });
    let gone = then.keys().filter(|address| !now.contains_key(address));
    changed.chain(gone.map(|address| format!("bring back {address}, which has left the state"))).collect()
}

fn question(restores: &[Restore]) -> String {
    let mut lines = Vec::new();
    for Restore { live, note, losses, .. } in restores {
        lines.push(format!("The state of `{}` goes back to {}.", live.label, note.backup.display()));
        lines.extend(losses.iter().map(|loss| format!("  This will {loss}.")));
    }
    lines.join("\n")
}

/// Gives a note for each state.
fn push_all(restores: Vec<Restore>, backups: &BackupDir, options: &Options) -> Result<Vec<String>> {
    let (mut backed_up, mut notes) = (Vec::new(), Vec::new());
    // All files come first, so that a full disk stops the run before any state is written.
    for Restore { live, backup, guard, .. } in restores {
        let Some(pulled) = &live.pulled else { continue };
        let replaced = backups.save(&live, pulled)?;
        if let Some(path) = guard {
            fs::write(&path, guard::TEXT).map_err(|error| Error::io("write", &path, error))?;
        }
        backed_up.push((live, backup, replaced));
    }
    for (live, backup, replaced) in backed_up {
        live.replace(backup, options.ignore_remote_version).map_err(|error| after_notes(&notes, error))?;
        notes.push(format!("Restored the state of `{}`. What it replaced is in {}.", live.label, replaced.display()));
    }
    Ok(notes)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::commands::tests::{state, steps};

    #[test]
    fn the_edits_of_state_apply_are_no_loss_but_later_changes_are() {
        let id = |id: &str| json!({ "id": id });
        let backup = state(&[("old.a", id("1")), ("t.changed", id("2")), ("t.gone", id("3")), ("t.replaced", id("4"))]);
        let mut note = Note::of("app", "default", &backup);
        note.edits = steps().edits;
        let edited = state(&[("t.changed", id("2")), ("t.gone", id("3")), ("t.replaced", id("4"))]);
        assert!(losses(&edited, &backup, &note).is_empty());

        let applied =
            state(&[("new.a", id("1")), ("t.changed", json!({"id": "2", "size": 8})), ("t.replaced", id("5"))]);
        assert_eq!(
            losses(&applied, &backup, &note),
            [
                "orphan new.a",
                "forget the changes to t.changed",
                "orphan t.replaced, which has been replaced",
                "bring back t.gone, which has left the state",
            ]
        );
    }
}
