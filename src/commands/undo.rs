//! `tfhop undo`: takes the last run back, and warns of states that no longer fit the old code.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::Invocation;
use super::live_state::{self, Workspaces};
use crate::base::error::{Error, Result};
use crate::base::paths::{relative, repository_root};
use crate::model::Command;
use crate::model::provider_address::type_of;
use crate::project::lockfile::LockFile;
use crate::project::record::{self, RecordFile};
use crate::project::settings::Settings;
use crate::project::{LoadOptions, Project, User, users_of_files};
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
    let others = other_roots(&store, &settings, force)?;
    let undone = store.undo(force)?;
    report.notes.extend(undone.restored.iter().map(|name| format!("Restored {name}.")));
    report.notes.extend(undone.deleted.iter().map(|name| format!("Deleted {name}.")));
    report.notes.push(match undone.earlier_runs {
        0 => format!("`tfhop {}` is undone.", undone.command),
        _ => format!("`tfhop {}` is undone. Another `tfhop undo` takes back the run before it.", undone.command),
    });
    report.notes.extend(others.iter().map(|root| {
        format!(
            "`{root}` runs some of these files too. If it was applied with them, read its plan before you apply it."
        )
    }));
    let (unmarked, marked): (Vec<_>, Vec<_>) = undone.states.iter().partition(|mark| mark.lineage.is_empty());
    let options = LoadOptions { roots: settings.root_dirs().unwrap_or_default(), ..LoadOptions::default() };
    let project = LazyCell::new(|| Project::load(store.dir(), &options).ok());
    let warn = |mark: &&StateMark| warning(mark, &current_states(&project, &setup, store.dir(), mark));
    report.notes.extend(marked.iter().filter_map(warn));
    if !unmarked.is_empty() || undone.command != Command::Upgrade {
        let text = "That run did not note where every state stood, so tfhop cannot tell whether one has moved on. If \
            its code was applied, read the plan before you apply again.";
        report.notes.push(text.to_owned());
    }
    Ok(report)
}

/// The roots that run code of the last upgrade and were not part of it. Without `force`, refuses if one of them has
/// followed that upgrade since, because it would be left with the old code on the new provider.
fn other_roots(store: &Store, settings: &Settings, force: bool) -> Result<Vec<String>> {
    let Some((Command::Upgrade, files)) = store.last_run()? else { return Ok(Vec::new()) };
    let users = users_of_files(&repository_root(store.dir()), &settings.root_dirs().unwrap_or_default(), &files)?;
    let was_upgraded = |user: &User| files.iter().any(|file| file.parent() == Some(&user.dir));
    let others: Vec<_> = users.iter().filter(|user| user.is_root && !was_upgraded(user)).collect();
    let name = |user: &&User| relative(store.dir(), &user.dir);
    let followers = Vec::from_iter(others.iter().filter(|user| has_followed(user, &files)).map(name));
    if !followers.is_empty() && !force {
        let names = followers.join("`, `");
        return Err(Error::new(format!("this would put old code under roots that are on the new version: `{names}`"))
            .hint("Nothing was undone. Undo their upgrade first, or give --force."));
    }
    Ok(others.iter().map(name).collect())
}

/// Whether the root is locked on the version that one of the records among `files` has reached.
fn has_followed(root: &User, files: &[PathBuf]) -> bool {
    let lock = LockFile::read(&root.dir).unwrap_or_default();
    let records = files.iter().filter(|file| file.ends_with(record::FILE_NAME));
    let records = records.filter_map(|file| RecordFile::parse(&crate::base::file::read(file).ok()?).ok());
    let records = records.flat_map(|file| file.listed.into_values().chain([file.own]));
    records.flat_map(|record| record.providers).any(|(name, progress)| {
        lock.entries().any(|entry| entry.version == progress.to && type_of(&entry.address).starts_with(&name))
    })
}

/// The states that are now where the mark was taken; none if they cannot be read.
fn current_states(
    project: &LazyCell<Option<Project>, impl FnOnce() -> Option<Project>>,
    setup: &RehearsalOptions,
    dir: &Path,
    mark: &StateMark,
) -> Vec<State> {
    // A file that cannot be read may be encrypted.
    if let Some(state) = mark.file.as_ref().and_then(|file| State::read(&dir.join(file)).ok()) {
        return vec![state];
    }
    let Some(project) = project.as_ref() else { return Vec::new() };
    let Some(root) = project.roots().find(|&id| project.relative(&project.modules[id].dir) == mark.root) else {
        return Vec::new();
    };
    let states = live_state::pull(project, setup, root, &Workspaces::Exactly(&mark.workspace));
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
