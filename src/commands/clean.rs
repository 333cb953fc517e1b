//! `tfhop clean`: deletes the steps that every state has applied.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use super::Invocation;
use super::live_state::{self, Workspaces};
use crate::base::error::{Error, Result, Status};
use crate::base::interrupt;
use crate::base::text::listed;
use crate::model::{Address, Command, FileChange, ModuleStep, StateSteps};
use crate::project::record::{Record, Records};
use crate::project::{Module, ModuleId, Ownership, Project, User};
use crate::rehearse::RehearsalOptions;
use crate::report::Report;
use crate::steps::blocks::{self, BlockKind, Key};
use crate::steps::{self, Inventory, Moves, RewrittenModule, guard, script};
use crate::store::Operation;
use crate::terraform::State;

/// The files that tfhop writes into a root beside the blocks.
const ROOT_FILES: [&str; 2] = [script::FILE_NAME, guard::FILE_NAME];

/// The step blocks that tfhop wrote, for each module that has a file of them.
type Written = BTreeMap<ModuleId, HashSet<Key>>;

pub fn run(invocation: &Invocation) -> Result<(Report, Status)> {
    let store = invocation.lock_store()?;
    let (project, settings) = &invocation.load()?;
    let setup = invocation.setup(settings);
    let (records, written) = (Records::load(project)?, written_blocks(project));
    let (mut changes, mut notes) = (Vec::new(), Vec::new());

    let shared = written.keys().copied().chain(project.roots().filter(|&root| records.of(root).has_steps()));
    let users: Vec<_> = project.users(shared, [])?.into_iter().map(|(user, _)| user).collect();

    // The modules of the roots that have applied all of their steps, and of those that have not.
    let (mut applied, mut held_back, mut pending_roots) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for root in project.roots() {
        let Some(pending) = pending_steps(project, &setup, root, records.of(root), &written)? else { continue };
        if pending.is_empty() {
            applied.extend(project.below(root));
            changes.extend(clean_root(project, &records, root, is_called(&users, &project.modules[root])));
        } else {
            pending_roots.insert(root);
            held_back.extend(project.below(root));
            notes.extend(pending);
        }
    }

    let checked: BTreeMap<_, _> = project.roots().map(|id| (&project.modules[id].dir, project.below(id))).collect();
    for (&id, keys) in written.iter().filter(|(id, _)| !pending_roots.contains(id)) {
        let module = &project.modules[id];
        let path = module.dir.join(blocks::file_name(module));
        let real = dunce::canonicalize(&path).unwrap_or_else(|_| path.clone());
        let is_checked = |user: &User| checked.get(&user.dir).is_some_and(|tree| tree.contains(&id));
        let unchecked: Vec<_> = users.iter().filter(|user| user.reaches(&real) && !is_checked(user)).collect();
        let is_published = !module.is_root && (!applied.contains(&id) || may_have_unseen_callers(project, id));
        let is_kept = |key: &Key| match key.0 {
            BlockKind::Moved => !module.is_root || is_called(&users, module) || !unchecked.is_empty(),
            BlockKind::Removed => held_back.contains(&id) || is_published || !unchecked.is_empty(),
            // A call does not run a root's imports, but a link to their file does.
            BlockKind::Import => unchecked.iter().any(|user| !user.calls(&module.dir)),
        };
        if !keys.iter().all(is_kept) || (keys.is_empty() && !is_published && unchecked.is_empty()) {
            let file = RewrittenModule::new(project, module, &[]).own_file(blocks::file_name(module));
            let text = blocks::retain(&file.text().unwrap_or_default(), is_kept);
            changes.extend(file.set(text));
        }
        if keys.iter().any(|key| is_kept(key) && (module.is_root || key.0 != BlockKind::Moved)) {
            notes.extend(why_kept(project, &path, &unchecked, is_published && !held_back.contains(&id)));
        }
    }

    interrupt::check()?;
    store.commit(&Operation::of(Command::Clean), &changes)?;

    for change in &changes {
        let verb = if change.after.is_some() { "Updated" } else { "Deleted" };
        notes.push(format!("{verb} {}.", project.relative(&change.path)));
    }
    if notes.is_empty() {
        notes.push("There is nothing to clean.".to_owned());
    }
    let status = if held_back.is_empty() { Status::Done } else { Status::NeedsPerson };
    Ok((Report { notes, ..Report::new(Command::Clean) }, status))
}

/// `unchecked` are the users of the file whose states this run has not read.
fn why_kept(project: &Project, path: &Path, unchecked: &[&User], is_published: bool) -> Option<String> {
    let name = project.relative(path);
    let users: Vec<_> = unchecked.iter().map(|user| format!("`{}`", project.relative(&user.dir))).collect();
    match users[..] {
        [] => is_published.then(|| format!("Kept {name}: callers elsewhere may still need it.")),
        _ => Some(format!(
            "Kept {name}: {} may still need it. Run `tfhop clean` on a directory that holds every root that uses it.",
            listed(&users, 3)
        )),
    }
}

fn is_called(users: &[User], module: &Module) -> bool {
    users.iter().any(|user| user.dir != module.dir && user.calls(&module.dir))
}

fn written_blocks(project: &Project) -> Written {
    let local = project.modules.iter().enumerate().filter(|(_, module)| module.ownership == Ownership::Local);
    let with_file = local.filter(|(_, module)| module.dir.join(blocks::file_name(module)).exists());
    with_file.map(|(id, module)| (id, RewrittenModule::new(project, module, &[]).step_blocks(true))).collect()
}

/// A sentence for each of the root's states that has not applied its steps. `None` if the root has no steps.
fn pending_steps(
    project: &Project,
    setup: &RehearsalOptions,
    root: ModuleId,
    record: &Record,
    written: &Written,
) -> Result<Option<Vec<String>>> {
    let (dir, tree) = (&project.modules[root].dir, project.tree(root));
    let mut keys = Vec::new();
    for (calls, id) in &tree {
        // A module keeps its `moved` blocks for good.
        let is_temporary = |key: &&Key| *id == root || key.0 != BlockKind::Moved;
        keys.extend(written.get(id).into_iter().flatten().filter(is_temporary).map(|key| (&calls[..], key)));
    }
    if keys.is_empty() && record.states.is_empty() && !ROOT_FILES.iter().any(|name| dir.join(name).exists()) {
        return Ok(None);
    }
    let name = project.relative(dir);
    let pulled = live_state::pull(project, setup, root, &Workspaces::All)?;
    let states = pulled.iter().filter_map(|live| Some((live, live.state()?)));
    require_all_states(&name, record, &Vec::from_iter(states.clone().map(|(live, state)| (&*live.workspace, state))))?;

    let moves = Moves::of(project, root);
    let sentences = states.filter(|(_, state)| !state.is_empty()).filter_map(|(live, state)| {
        let pending = unapplied(&live.workspace, state, record, &keys, &moves);
        let more = if pending.len() > 1 { format!(" and {} more", pending.len() - 1) } else { String::new() };
        Some(format!("`{}` has not applied the step for {}{more}, so its steps stay.", live.label, pending.first()?))
    });
    Ok(Some(sentences.collect()))
}

/// Takes the steps out of the root's record, and deletes its script and guard.
fn clean_root(project: &Project, records: &Records, root: ModuleId, is_called: bool) -> Vec<FileChange> {
    let record = records.of(root);
    // Modules keep their steps for other callers, so the root remembers that it is done with them.
    let mut resolved = record.resolved.clone();
    resolved.extend(steps::unresolved(project, records, root).into_iter().map(|step| step.to));
    let mut cleaned = Record { states: Vec::new(), resolved, ..record.clone() };
    if !is_called {
        cleaned.resolved.retain(|address| address.starts_with("module."));
        (cleaned.steps, cleaned.expected) = Default::default();
        cleaned.calls.values_mut().for_each(|call| (call.steps, call.expected) = Default::default());
    }
    let module = RewrittenModule::new(project, &project.modules[root], &[]);
    let deletions = ROOT_FILES.iter().filter_map(|name| module.own_file(name).set(None));
    records.changes([(root, &cleaned)]).into_iter().chain(deletions).collect()
}

/// A module that holds roots, such as its own examples, is published. One outside the directory of the run is shared.
fn may_have_unseen_callers(project: &Project, id: ModuleId) -> bool {
    let dir = &project.modules[id].dir;
    !dir.starts_with(&project.dir) || project.roots().any(|root| project.modules[root].dir.starts_with(dir))
}

/// Refuses unless `states`, each with its workspace, hold every state that the record has steps for.
fn require_all_states(root: &str, record: &Record, states: &[(&str, &State)]) -> Result<()> {
    let is_read = |steps: &StateSteps| states.iter().any(|(workspace, state)| steps.is_for(workspace, &state.lineage));
    let problem = match record.states.iter().find(|steps| !is_read(steps)) {
        Some(steps) => {
            format!("its state with lineage {} in workspace {} was not found", steps.lineage, steps.workspace)
        }
        None if states.is_empty() => "it has no state".to_owned(),
        None => return Ok(()),
    };
    Err(Error::new(format!("cannot tell whether `{root}` has applied its steps: {problem}"))
        .hint("Nothing was deleted. Give --backend-config, or list each of the root's backends in tfhop.toml."))
}

/// The addresses whose steps the state still needs. `written` has each block with the module calls that lead to it.
fn unapplied(
    workspace: &str,
    state: &State,
    record: &Record,
    written: &[(&[&str], &Key)],
    moves: &Moves,
) -> BTreeSet<String> {
    let (inventory, moving) = (Inventory::new(state, &Moves::default()), Inventory::new(state, moves).moving());
    let retyped: HashSet<_> = record.steps.iter().map(|step| step.from.as_str()).collect();
    let recorded: HashSet<_> =
        record.states.iter().flat_map(|steps| &steps.imports).map(|import| import.to.to_string()).collect();
    let own = record.states.iter().filter(|steps| steps.is_for(workspace, &state.lineage));
    let edits = own.clone().flat_map(|steps| &steps.edits).map(|edit| &edit.address).filter(|old| inventory.holds(old));
    let imports = own.flat_map(|steps| &steps.imports).map(|import| &import.to).filter(|new| !inventory.holds(new));
    let mut pending: BTreeSet<_> = edits.chain(imports).map(Address::to_string).collect();

    for (calls, key) in written {
        let Some(mut resource) = key.resource() else { continue };
        resource.module.0.splice(0..0, calls.iter().map(|name| ModuleStep { name: (*name).to_owned(), key: None }));
        let instances = inventory.instances(&resource);
        let is_pending = match (key.0, key.1.parse::<Address>()) {
            (BlockKind::Import, _) if recorded.contains(&key.1) => false,
            (BlockKind::Import, Ok(new)) => !inventory.holds(&new),
            (BlockKind::Import, Err(_)) => instances.is_empty(),
            (BlockKind::Moved, _) if !retyped.contains(key.1.as_str()) => false,
            _ => !instances.is_empty(),
        };
        pending.extend((is_pending || moving.contains(&resource)).then(|| resource.to_string()));
    }
    pending
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::commands::tests::{state, steps};

    #[test]
    fn a_recorded_step_is_pending_until_its_edit_and_its_import_are_made() {
        let record = Record { states: vec![steps()], ..Record::default() };
        let pending = |workspace, address| {
            Vec::from_iter(unapplied(workspace, &state(&[(address, json!({}))]), &record, &[], &Moves::default()))
        };
        assert_eq!(pending("default", "old.a"), ["new.a", "old.a"]);
        assert_eq!(pending("default", "other.a"), ["new.a"]);
        assert!(pending("default", "new.a").is_empty());
        assert!(pending("dev", "old.a").is_empty());
    }

    #[test]
    fn a_written_block_is_pending_until_the_state_shows_it() {
        let (removed, import) = (Key::new(BlockKind::Removed, "old.a"), Key::new(BlockKind::Import, "new.a"));
        let pending = |address| {
            let (state, written) = (state(&[(address, json!({}))]), [(&[][..], &removed), (&[][..], &import)]);
            Vec::from_iter(unapplied("default", &state, &Record::default(), &written, &Moves::default()))
        };
        assert_eq!(pending("old.a"), ["new.a", "old.a"]);
        assert!(pending("new.a").is_empty());
    }

    #[test]
    fn nothing_is_cleaned_unless_every_recorded_state_was_read() {
        let (record, state) = (Record { states: vec![steps()], ..Record::default() }, state(&[]));
        assert_eq!(require_all_states("app", &record, &[("default", &state)]), Ok(()));
        let refusal = require_all_states("app", &record, &[("dev", &state)]).unwrap_err();
        assert!(refusal.message.contains("lineage L in workspace default was not found"), "{refusal}");
        assert!(require_all_states("app", &Record::default(), &[]).unwrap_err().message.contains("it has no state"));
    }
}
