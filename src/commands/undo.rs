//! `tfhop undo`: takes the last run back, and warns of states that no longer fit the old code.

use std::path::Path;

use super::state::Access;
use crate::base::error::Result;
use crate::model::Command;
use crate::report::Report;
use crate::store::{StateMark, Store};
use crate::terraform::State;

pub fn run(store: &Store, access: &Access, force: bool) -> Result<Report> {
    let mut report = Report::new(Command::Undo);
    // Taking the interrupted run back was the undo.
    if let Some(recovered) = store.recovered() {
        report.notes.push(recovered.to_owned());
        if !(force && store.has_spared()) {
            return Ok(report);
        }
    }
    let undone = store.undo(force)?;
    report.notes.extend(undone.restored.iter().map(|name| format!("Restored {name}.")));
    report.notes.extend(undone.deleted.iter().map(|name| format!("Deleted {name}.")));
    report.notes.push(match undone.earlier_runs {
        0 => format!("`tfhop {}` is undone.", undone.command),
        _ => format!("`tfhop {}` is undone. Another `tfhop undo` takes back the run before it.", undone.command),
    });
    let (unseen, seen): (Vec<_>, Vec<_>) = undone.states.iter().partition(|mark| mark.lineage.is_empty());
    report.notes.extend(seen.iter().filter_map(|mark| warning(store.dir(), mark, access)));
    if !unseen.is_empty() || undone.command != Command::Upgrade {
        let text = "That run did not note where every state stood, so tfhop cannot tell whether one has moved on. If \
            its code was applied, read the plan before you apply again.";
        report.notes.push(text.to_owned());
    }
    Ok(report)
}

fn warning(dir: &Path, mark: &StateMark, access: &Access) -> Option<String> {
    let StateMark { root, workspace, lineage, serial, file } = mark;
    let states: Vec<State> = match file {
        Some(file) => State::read(&dir.join(file)).into_iter().collect(),
        None => {
            let slots = access.pull(&dir.join(root), root, |_, _| Ok(vec![workspace.clone()])).unwrap_or_default();
            slots.into_iter().filter_map(|slot| Some(slot.pulled?.state)).collect()
        }
    };
    let state = format!("the state of `{root}` (workspace {workspace})");
    match states.iter().find(|state| state.lineage == *lineage) {
        Some(now) if now.serial == *serial => None,
        Some(now) => Some(format!(
            "Warning: {state} has moved on, from serial {serial} to {}. If that was `tfhop state apply` or an apply of \
             the new code, the old code can plan a destroy or a second copy. See `tfhop state restore`, and read the \
             plan before you apply.",
            now.serial
        )),
        None => Some(format!(
            "Warning: {state} could not be read, so it may have moved on. Read the plan before you apply."
        )),
    }
}
