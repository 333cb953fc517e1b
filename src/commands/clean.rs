//! `tfhop clean`: deletes the steps that every state has applied.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::state::{Access, Slot};
use crate::base::error::{Error, Result, Status};
use crate::model::{Address, Command, FileChange, ModuleStep, StateSteps};
use crate::project::record::{Record, Records};
use crate::project::{ModuleId, Ownership, Project};
use crate::report::Report;
use crate::steps::blocks::{self, BlockKind, Key};
use crate::steps::{self, Inventory, Moves, RewrittenModule, guard, script};
use crate::terraform::Backend;

pub struct Cleaning {
    pub changes: Vec<FileChange>,
    pub report: Report,
    pub status: Status,
}

pub fn prepare(project: &Project, access: &Access) -> Result<Cleaning> {
    let records = Records::load(project)?;
    let code = |id: ModuleId| RewrittenModule::new(project, &project.modules[id], &[]);
    let has_file = |id: ModuleId, name: &str| project.modules[id].dir.join(name).exists();
    let local = (0..project.modules.len()).filter(|&id| project.modules[id].ownership == Ownership::Local);
    let written: BTreeMap<_, _> =
        local.filter(|&id| has_file(id, blocks::FILE_NAME)).map(|id| (id, code(id).step_blocks(true))).collect();
    let mut cleaning = Cleaning { changes: Vec::new(), report: Report::new(Command::Clean), status: Status::Done };
    let (mut ready, mut held_back) = (BTreeSet::new(), BTreeSet::new());

    for root in project.roots() {
        let (tree, record) = (project.tree(root), records.of(root));
        let mut keys = Vec::new();
        for (calls, id) in &tree {
            let is_spent_once_applied = |key: &&Key| *id == root || key.0 != BlockKind::Moved;
            keys.extend(
                written.get(id).into_iter().flatten().filter(is_spent_once_applied).map(|key| (&calls[..], key)),
            );
        }
        if keys.is_empty()
            && record.states.is_empty()
            && !has_file(root, script::FILE_NAME)
            && !has_file(root, guard::FILE_NAME)
        {
            continue;
        }
        let name = project.relative(&project.modules[root].dir);
        let every_workspace = |backend: &Backend, _: Option<&String>| Ok(backend.workspaces()?.to_vec());
        let slots = access.pull(&project.modules[root].dir, &name, every_workspace)?;
        require_all_states(&name, record, &slots)?;
        let moves = Moves::of(project, root);
        let pending: Vec<_> = slots.iter().filter_map(|slot| unapplied(slot, record, &keys, &moves)).collect();
        if pending.is_empty() {
            ready.extend(tree.iter().map(|(_, id)| *id));
            // Modules keep their steps for other callers, so the root remembers that it is done with them.
            let mut resolved = record.resolved.clone();
            resolved.extend(steps::unresolved(project, &records, root).into_iter().map(|step| step.to));
            resolved.retain(|address| address.starts_with("module."));
            let spent = Record { providers: record.providers.clone(), resolved, ..Record::default() };
            cleaning.changes.extend(records.change(root, &spent));
            cleaning.changes.extend(
                [script::FILE_NAME, guard::FILE_NAME].iter().filter_map(|name| code(root).own_file(name).set(None)),
            );
        } else {
            held_back.extend(tree.iter().map(|(_, id)| *id));
            cleaning.report.notes.extend(pending);
            cleaning.status = Status::NeedsPerson;
        }
    }

    for &id in written.keys().filter(|id| !held_back.contains(id)) {
        let module = &project.modules[id];
        // A module around its own examples, or one beyond this run, has callers that tfhop cannot see.
        let is_published = || project.roots().any(|root| project.modules[root].dir.starts_with(&module.dir));
        if !module.is_root && (!ready.contains(&id) || is_published() || !module.dir.starts_with(&project.dir)) {
            let name = project.relative(&module.dir.join(blocks::FILE_NAME));
            cleaning.report.notes.push(format!("Kept {name}: callers elsewhere may still need it."));
            continue;
        }
        let file = code(id).own_file(blocks::FILE_NAME);
        let text = blocks::retain(&file.text().unwrap_or_default(), |key| key.0 == BlockKind::Moved && !module.is_root);
        cleaning.changes.extend(file.set(text));
    }

    for change in &cleaning.changes {
        let verb = if change.after.is_some() { "Updated" } else { "Deleted" };
        cleaning.report.notes.push(format!("{verb} {}.", project.relative(&change.path)));
    }
    if cleaning.report.notes.is_empty() {
        cleaning.report.notes.push("There is nothing to clean.".to_owned());
    }
    Ok(cleaning)
}

fn require_all_states(root: &str, record: &Record, slots: &[Slot]) -> Result<()> {
    let is_read = |steps: &StateSteps| {
        slots.iter().any(|slot| slot.state().is_some_and(|s| steps.is_for(&slot.workspace, &s.lineage)))
    };
    let problem = match record.states.iter().find(|steps| !is_read(steps)) {
        Some(steps) => {
            format!("its state with lineage {} in workspace {} was not found", steps.lineage, steps.workspace)
        }
        None if slots.iter().all(|slot| slot.pulled.is_none()) => "it has no state".to_owned(),
        None => return Ok(()),
    };
    Err(Error::new(format!("cannot tell whether `{root}` has applied its steps: {problem}"))
        .hint("Nothing was deleted. Give --backend-config, or list each of the root's backends in tfhop.toml."))
}

/// A sentence about the first step that the state still needs.
fn unapplied(slot: &Slot, record: &Record, written: &[(&[&str], &Key)], moves: &Moves) -> Option<String> {
    let state = slot.state().filter(|state| !state.is_empty())?;
    let (inventory, moving) = (Inventory::new(state, &Moves::default()), Inventory::new(state, moves).moving());
    let retyped: HashSet<_> = record.steps.iter().map(|step| step.from.as_str()).collect();
    let recorded: HashSet<_> =
        record.states.iter().flat_map(|steps| &steps.imports).map(|import| import.to.to_string()).collect();
    let own = record.states.iter().filter(|steps| steps.is_for(&slot.workspace, &state.lineage));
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
    let more = if pending.len() > 1 { format!(" and {} more", pending.len() - 1) } else { String::new() };
    Some(format!("`{}` has not applied the step for {}{more}, so its steps stay.", slot.label, pending.first()?))
}
