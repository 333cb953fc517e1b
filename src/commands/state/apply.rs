//! `tfhop state apply`: makes the recorded edits in the real states.

use std::fs;
use std::path::PathBuf;

use super::backup_dir::{BackupDir, Note};
use super::{Options, after_notes};
use crate::base::error::{Error, Result, Status};
use crate::commands::Invocation;
use crate::commands::live_state::{self, LiveState, Workspaces, managed_objects};
use crate::commands::reporting::{edit_step, sharing_roots};
use crate::model::{Command, StateEdit, StateSteps};
use crate::project::record::Records;
use crate::project::{ModuleId, Project};
use crate::rehearse::RehearsalOptions;
use crate::report::Report;
use crate::steps::{self, guard, script};
use crate::terraform::State;
use crate::terraform::state_edit::edit_state;

/// What there is to do, once every state has been read and checked.
#[derive(Default)]
struct Work {
    pushes: Vec<Push>,
    /// Guard files that have nothing left to guard once the pushes are made.
    unneeded_guards: Vec<PathBuf>,
    notes: Vec<String>,
    needs_person: bool,
}

/// The edits that one state still needs.
struct Push {
    root: String,
    live: LiveState,
    edits: Vec<StateEdit>,
    /// The root has a guard file.
    guarded: bool,
}

pub fn run(invocation: &Invocation, options: &Options) -> Result<(Report, Status)> {
    let store = invocation.lock_store()?;
    let (project, settings) = invocation.load()?;
    let (setup, records) = (invocation.setup(&settings), Records::load(&project)?);
    let mut work = Work::default();
    for root in project.roots() {
        work.add_root(&project, &records, &setup, root)?;
    }

    let with_steps = (0..project.modules.len()).filter(|&id| !records.of(id).steps.is_empty());
    let mut report = Report::new(Command::StateApply);
    work.notes.extend(sharing_roots(&project, with_steps, project.roots())?.iter().map(|other| {
        format!(
            "`{}` runs some of the same code, and its state was not looked at. Run `tfhop state apply` there too, \
             before its next apply.",
            other.root
        )
    }));
    if work.pushes.is_empty() {
        report.notes.push("No state needs an edit.".to_owned());
    } else {
        let backups = BackupDir { store: &store, given: options.backup_dir };
        backups.require_lasting_place()?;
        (options.confirm)(&question(&work.pushes))?;
        push_all(&work.pushes, &backups, options, &mut report)?;
        let next = "Next: merge the change, then `init` and `apply`. `tfhop state restore` takes the edits back.";
        report.notes.push(next.to_owned());
    }

    for path in &work.unneeded_guards {
        let name = project.relative(path);
        // The states are written, so a failure here must not look as if the run had failed.
        report.notes.push(match fs::remove_file(path) {
            Ok(()) => format!("Deleted {name}, which has done its work. Commit the deletion."),
            Err(error) => {
                work.needs_person = true;
                format!("{name} has done its work, but cannot be deleted: {error}. Delete it, and commit that.")
            }
        });
    }
    report.notes.extend(work.notes);
    Ok((report, if work.needs_person { Status::NeedsPerson } else { Status::Done }))
}

impl Work {
    /// Pulls the root's states and checks the recorded edits against them. Writes nothing.
    fn add_root(
        &mut self,
        project: &Project,
        records: &Records,
        setup: &RehearsalOptions,
        root: ModuleId,
    ) -> Result<()> {
        let dir = &project.modules[root].dir;
        let (name, guard) = (project.relative(dir), dir.join(guard::FILE_NAME));
        let guarded = guard.exists();
        let mut keeps_guard = false;

        let unresolved = steps::unresolved(project, records, root).into_iter().filter(|step| step.needs_edit);
        let unresolved: Vec<_> = unresolved.map(|step| step.to).collect();
        if !unresolved.is_empty() {
            self.notes.push(format!(
                "`{name}` was upgraded without its state, so the steps for {} are not worked out yet. Run the same \
                 `tfhop upgrade` with access to the state.",
                unresolved.join(", ")
            ));
            (keeps_guard, self.needs_person) = (true, true);
        }

        let recorded = &records.of(root).states;
        let mut unreached: Vec<_> = recorded.iter().filter(|steps| guarded || !steps.edits.is_empty()).collect();
        let workspaces = Workspaces::Among(unreached.iter().map(|steps| steps.workspace.as_str()).collect());
        for live in live_state::pull(project, setup, root, &workspaces)? {
            let (state, steps) =
                recorded_for(&live.label, &live.workspace, live.state(), recorded).map_err(|error| {
                    let warning = if live.pulled.is_none() { live.creation_warning() } else { String::new() };
                    Error { hint: error.hint.map(|hint| hint + &warning), ..error }
                })?;
            unreached.retain(|other| !other.is_for(&live.workspace, &state.lineage));
            let edits = pending_edits(&live.label, state, steps)?;
            if steps.scripted && !has_imports(state, steps) {
                let (label, script) = (&live.label, script::FILE_NAME);
                self.notes.push(format!("The imports of `{label}` are commands: run {script} next."));
                keeps_guard = true;
            }
            if !edits.is_empty() {
                self.pushes.push(Push { root: live.root.clone(), live, edits, guarded });
            }
        }
        for steps in unreached {
            self.notes.push(format!(
                "`{name}` also has steps for the state with lineage {} in workspace {}, which this run did not reach.",
                steps.lineage, steps.workspace
            ));
            keeps_guard = true;
        }
        if guarded && !keeps_guard {
            self.unneeded_guards.push(guard);
        }
        Ok(())
    }
}

/// The state with the steps that were rehearsed on it. Refuses a missing state, and one of another lineage.
fn recorded_for<'a>(
    label: &str,
    workspace: &str,
    state: Option<&'a State>,
    recorded: &'a [StateSteps],
) -> Result<(&'a State, &'a StateSteps)> {
    let hint =
        "Check --backend-config and --workspace. If this is the right state, run the same `tfhop upgrade` on it.";
    let Some(state) = state else {
        return Err(Error::new(format!("`{label}` has no state, so no state was touched")).hint(hint));
    };
    let Some(steps) = recorded.iter().find(|steps| steps.is_for(workspace, &state.lineage)) else {
        let problem = format!("has lineage {}, and the edits were rehearsed on another", state.lineage);
        return Err(Error::new(format!("the state of `{label}` {problem}; no state was touched")).hint(hint));
    };
    Ok((state, steps))
}

/// The edits that are not made yet. Refuses a state whose objects have changed since the rehearsal.
fn pending_edits(label: &str, state: &State, steps: &StateSteps) -> Result<Vec<StateEdit>> {
    let status = steps::edit_status(state, &steps.edits);
    if !status.objections.is_empty() {
        let list = status.objections.join("\n  ");
        return Err(Error::new(format!("the state of `{label}` has changed, so no state was touched:\n  {list}"))
            .hint("Run the same `tfhop upgrade` again, which rehearses the edits on today's state."));
    }
    Ok(status.pending.into_iter().cloned().collect())
}

fn has_imports(state: &State, steps: &StateSteps) -> bool {
    let present = managed_objects(state);
    steps.imports.iter().all(|import| present.contains_key(&import.to))
}

fn question(pushes: &[Push]) -> String {
    let mut lines = Vec::new();
    for push in pushes {
        lines.push(format!("In the state of `{}`:", push.live.label));
        lines.extend(push.edits.iter().map(|edit| match &edit.to {
            Some(to) => format!("  retype {} to {to}", edit.address),
            None => format!("  forget {} (the object itself stays)", edit.address),
        }));
    }
    lines.push("Freeze the pipelines first: from here on, the old code plans a second copy of each object.".into());
    lines.join("\n")
}

fn push_all(pushes: &[Push], backups: &BackupDir, options: &Options, report: &mut Report) -> Result<()> {
    let mut backed_up = Vec::new();
    // All backups come first, so that a full disk stops the run before any state is written.
    for push in pushes {
        let Some(pulled) = &push.live.pulled else { continue };
        let mut note = Note::of(&push.root, &push.live.workspace, &pulled.state);
        note.backup = backups.save(&push.live, pulled)?;
        (note.edits, note.guarded) = (push.edits.clone(), push.guarded);
        backed_up.push((push, pulled.state.clone(), note.backup.clone()));
        backups.save_note(note)?;
    }
    for (Push { root, live, edits, .. }, mut state, backup) in backed_up {
        edit_state(&mut state, edits);
        live.replace(state, options.ignore_remote_version).map_err(|error| after_notes(&report.notes, error))?;
        report.notes.push(format!("Edited the state of `{}`. Its backup is {}.", live.label, backup.display()));
        report.steps.extend(edits.iter().map(|edit| edit_step(root, Some(live.workspace.clone()), edit)));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::commands::tests::{state, steps};

    #[test]
    fn edits_are_only_for_the_state_that_they_were_rehearsed_on() {
        let (mut state, recorded) = (state(&[]), [steps()]);
        assert_eq!(recorded_for("app", "default", Some(&state), &recorded).unwrap().1, &recorded[0]);
        assert!(recorded_for("app", "dev", Some(&state), &recorded).is_err());
        assert!(recorded_for("app", "default", None, &recorded).unwrap_err().message.contains("has no state"));
        state.lineage = "other".into();
        assert!(recorded_for("app", "default", Some(&state), &recorded).unwrap_err().message.contains("lineage other"));
    }

    #[test]
    fn a_changed_object_is_refused_and_a_finished_edit_is_not_made_again() {
        let (before, after) = (state(&[("old.a", json!({"id": "2"}))]), state(&[("new.a", json!({"id": "1"}))]));
        let refusal = pending_edits("app", &before, &steps()).unwrap_err();
        assert!(refusal.message.contains("old.a differs from the object that was rehearsed"), "{refusal}");
        assert_eq!(pending_edits("app", &after, &steps()), Ok(Vec::new()));
        assert!(has_imports(&after, &steps()) && !has_imports(&before, &steps()));
    }
}
