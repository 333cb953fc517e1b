//! `tfhop undo`: takes the last run back, and warns of states that no longer fit the old code.

use std::path::Path;

use super::Invocation;
use super::live_state::{self, Workspaces};
use crate::base::error::Result;
use crate::model::Command;
use crate::project::settings::Settings;
use crate::rehearse::RehearsalOptions;
use crate::report::Report;
use crate::store::{StateMark, Store};
use crate::terraform::State;

pub fn run(invocation: &Invocation, force: bool) -> Result<Report> {
    let store = Store::lock(&invocation.dir)?;
    // The settings only serve to read the states, so broken ones do not stop the undo.
    let settings = Settings::load(&invocation.dir).unwrap_or_default();
    let setup = invocation.setup(&settings);

    let mut report = Report::new(Command::Undo);
    // Locking the store takes an interrupted run back, and that counts as the undo.
    if let Some(recovered) = store.recovered() {
        report.notes.push(recovered.to_owned());
        if !(force && store.left_edited_files()) {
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
    let (unmarked, marked): (Vec<_>, Vec<_>) = undone.states.iter().partition(|mark| mark.lineage.is_empty());
    report.notes.extend(marked.iter().filter_map(|mark| warning(mark, &current_states(&setup, store.dir(), mark))));
    if !unmarked.is_empty() || undone.command != Command::Upgrade {
        let text = "That run did not note where every state stood, so tfhop cannot tell whether one has moved on. If \
            its code was applied, read the plan before you apply again.";
        report.notes.push(text.to_owned());
    }
    Ok(report)
}

/// The states that are now where the mark was taken; none if they cannot be read.
fn current_states(setup: &RehearsalOptions, dir: &Path, mark: &StateMark) -> Vec<State> {
    if let Some(file) = &mark.file {
        return State::read(&dir.join(file)).into_iter().collect();
    }
    let states = live_state::pull(setup, &dir.join(&mark.root), &mark.root, &Workspaces::Exactly(&mark.workspace));
    states.into_iter().flatten().filter_map(|live| Some(live.pulled?.state)).collect()
}

/// A warning, unless one of `states` is the marked state and has not been written since.
fn warning(mark: &StateMark, states: &[State]) -> Option<String> {
    let StateMark { root, workspace, lineage, serial, .. } = mark;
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::tests::state;

    #[test]
    fn warns_unless_the_state_is_where_the_run_left_it() {
        let warn = |lineage: &str, serial| {
            warning(&StateMark { lineage: lineage.into(), serial, ..StateMark::default() }, &[state(&[])])
        };
        assert_eq!(warn("L", 5), None);
        assert!(warn("L", 4).unwrap().contains("has moved on, from serial 4 to 5"));
        assert!(warn("another", 5).unwrap().contains("could not be read"));
    }
}
