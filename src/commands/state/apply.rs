//! `tfhop state apply`: makes the recorded edits in the real states.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::access::{Access, Slot};
use super::backups::{Backups, Note, objects};
use crate::base::error::{Error, Result, Status};
use crate::model::{Command, StateEdit, StateSteps, Step, StepKind};
use crate::project::record::Records;
use crate::project::{ModuleId, Project};
use crate::report::Report;
use crate::steps::{self, guard, script};
use crate::store::Store;
use crate::terraform::state_edit::edit_state;

/// Every state has been read and checked, and none written.
pub struct Prepared<'a> {
    backups: Backups<'a>,
    pushes: Vec<Push>,
    /// Guard files with nothing left to guard once the pushes are made.
    spent_guards: Vec<(String, PathBuf)>,
    notes: Vec<String>,
    status: Status,
}

struct Push {
    root: String,
    slot: Slot,
    edits: Vec<StateEdit>,
    guarded: bool,
}

pub fn prepare<'a>(
    project: &Project,
    access: &Access,
    store: &'a Store,
    backup_dir: Option<&'a Path>,
) -> Result<Prepared<'a>> {
    let records = Records::load(project)?;
    let backups = Backups { store, given: backup_dir };
    let mut prepared =
        Prepared { backups, pushes: Vec::new(), spent_guards: Vec::new(), notes: Vec::new(), status: Status::Done };
    for root in project.roots() {
        prepared.add_root(project, &records, access, root)?;
    }
    if !prepared.pushes.is_empty() {
        prepared.backups.require_lasting_place()?;
    }
    Ok(prepared)
}

impl Prepared<'_> {
    fn add_root(&mut self, project: &Project, records: &Records, access: &Access, root: ModuleId) -> Result<()> {
        let dir = &project.modules[root].dir;
        let (name, guard) = (project.relative(dir), dir.join(guard::FILE_NAME));
        let guarded = guard.exists();
        let recorded = &records.of(root).states;
        let mut waiting: Vec<_> = recorded.iter().filter(|steps| guarded || !steps.edits.is_empty()).collect();
        let mut is_ready = true;

        let unresolved = steps::unresolved(project, records, root).into_iter().filter(|step| step.needs_edit);
        let unresolved: Vec<_> = unresolved.map(|step| step.to).collect();
        if !unresolved.is_empty() {
            self.notes.push(format!(
                "`{name}` was upgraded without its state, so the steps for {} are not worked out yet. Run the same \
                 `tfhop upgrade` with access to the state.",
                unresolved.join(", ")
            ));
            (is_ready, self.status) = (false, Status::NeedsPerson);
        }

        let workspaces: BTreeSet<_> = waiting.iter().map(|steps| steps.workspace.clone()).collect();
        let choose = |_: &_, named: Option<&String>| {
            Ok(workspaces.iter().filter(|workspace| named.is_none_or(|named| named == *workspace)).cloned().collect())
        };
        for slot in if waiting.is_empty() { Vec::new() } else { access.pull(dir, &name, choose)? } {
            let steps = rehearsed(&slot, recorded)?;
            let Some(state) = slot.state() else { continue };
            waiting.retain(|other| !other.is_for(&slot.workspace, &state.lineage));
            let edit_status = steps::edit_status(state, &steps.edits);
            if !edit_status.objections.is_empty() {
                let list = edit_status.objections.join("\n  ");
                return Err(Error::new(format!(
                    "the state of `{}` has changed, so no state was touched:\n  {list}",
                    slot.label
                ))
                .hint("Run the same `tfhop upgrade` again, which rehearses the edits on today's state."));
            }
            if steps.scripted && !is_imported(&slot, steps) {
                self.notes.push(format!(
                    "The imports of `{}` are commands: run {} next.",
                    slot.label,
                    script::FILE_NAME
                ));
                is_ready = false;
            }
            let edits: Vec<_> = edit_status.pending.into_iter().cloned().collect();
            if !edits.is_empty() {
                self.pushes.push(Push { root: name.clone(), slot, edits, guarded });
            }
        }
        for steps in waiting {
            self.notes.push(format!(
                "`{name}` also has steps for the state with lineage {} in workspace {}, which this run did not reach.",
                steps.lineage, steps.workspace
            ));
            is_ready = false;
        }
        if guarded && is_ready {
            self.spent_guards.push((project.relative(&guard), guard));
        }
        Ok(())
    }

    /// What is about to happen. `None` if no state needs an edit.
    pub fn question(&self) -> Option<String> {
        let mut lines = Vec::new();
        for push in &self.pushes {
            lines.push(format!("In the state of `{}`:", push.slot.label));
            lines.extend(push.edits.iter().map(|edit| match &edit.to {
                Some(to) => format!("  retype {} to {to}", edit.address),
                None => format!("  forget {} (the object itself stays)", edit.address),
            }));
        }
        let warning = "Freeze the pipelines first: from here on, the old code plans a second copy of each object.";
        (!lines.is_empty()).then(|| format!("{}\n{warning}", lines.join("\n")))
    }

    pub fn carry_out(mut self) -> Result<(Report, Status)> {
        let mut report = Report::new(Command::StateApply);
        let mut backed_up = Vec::new();
        // All backups come first, so that a full disk stops the run before any state is written.
        for push in &self.pushes {
            let Some(pulled) = &push.slot.pulled else { continue };
            let mut note = Note::of(&push.root, &push.slot.workspace, &pulled.state);
            note.backup = self.backups.take(&push.root, &push.slot.workspace, pulled)?;
            (note.edits, note.guarded) = (push.edits.clone(), push.guarded);
            backed_up.push((push, pulled.state.clone(), note.backup.clone()));
            self.backups.annotate(note)?;
        }
        for (push, mut state, backup) in backed_up {
            edit_state(&mut state, &push.edits);
            if let Err(error) = push.slot.replace(state) {
                report.notes.push(error.message);
                return Err(Error { message: report.notes.join("\n"), ..error });
            }
            report.notes.push(format!(
                "Edited the state of `{}`. Its backup is {}.",
                push.slot.label,
                backup.display()
            ));
            report.steps.extend(push.edits.iter().map(|edit| push.step(edit)));
        }
        report.notes.push(match self.pushes.is_empty() {
            true => "No state needs an edit.".to_owned(),
            false => "Next: merge the change, then `init` and `apply`. `tfhop state restore` takes the edits back."
                .to_owned(),
        });
        for (name, path) in &self.spent_guards {
            // The states are written, so this may not look as if the run had failed.
            report.notes.push(match fs::remove_file(path) {
                Ok(()) => format!("Deleted {name}, which has done its work. Commit the deletion."),
                Err(error) => {
                    self.status = Status::NeedsPerson;
                    format!("{name} has done its work, but cannot be deleted: {error}. Delete it, and commit that.")
                }
            });
        }
        report.notes.extend(self.notes);
        Ok((report, self.status))
    }
}

impl Push {
    fn step(&self, edit: &StateEdit) -> Step {
        let kind = if edit.to.is_some() { StepKind::StateRetype } else { StepKind::StateRm };
        Step {
            workspace: Some(self.slot.workspace.clone()),
            from: Some(edit.address.to_string()),
            to: edit.to.as_ref().map(ToString::to_string),
            ..Step::new(self.root.clone(), kind, &edit.rule)
        }
    }
}

fn rehearsed<'a>(slot: &Slot, recorded: &'a [StateSteps]) -> Result<&'a StateSteps> {
    let hint =
        "Check --backend-config and --workspace. If this is the right state, run the same `tfhop upgrade` on it.";
    let Some(state) = slot.state() else {
        return Err(Error::new(format!("`{}` has no state, so no state was touched", slot.label)).hint(hint));
    };
    recorded.iter().find(|steps| steps.is_for(&slot.workspace, &state.lineage)).ok_or_else(|| {
        let problem = format!("has lineage {}, and the edits were rehearsed on another", state.lineage);
        Error::new(format!("the state of `{}` {problem}; no state was touched", slot.label)).hint(hint)
    })
}

fn is_imported(slot: &Slot, steps: &StateSteps) -> bool {
    let present = slot.state().map(objects).unwrap_or_default();
    steps.imports.iter().all(|import| present.contains_key(&import.to))
}
