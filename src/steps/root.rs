//! Everything that one root needs for the steps of all its modules.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::blocks::{self, Block, BlockKind, Key};
use super::code::RewrittenModule;
use super::derive::Deriver;
use super::dialect::{Dialect, Feature};
use super::inventory::{Inventory, Moves};
use super::placed::{Guard, Method, Placed};
use super::{Part, RootInput, guard, script, selector};
use crate::base::paths::relative;
use crate::model::{Address, Finding, Kind, StateSteps, Step, StepKind, WantedAction};
use crate::project::ModuleId;
use crate::project::record::Record;

pub struct Root<'a> {
    pub id: ModuleId,
    pub code: &'a RewrittenModule<'a>,
    pub input: &'a RootInput<'a>,
    pub dialect: &'a Dialect,
    pub can: &'a dyn Fn(Feature) -> bool,
    pub decided: &'a BTreeMap<(String, String), bool>,
    pub steps: Vec<Placed<'a>>,
}

impl Root<'_> {
    /// Brings the root's record up to date, and adds its blocks, files and findings to `part`.
    pub fn plan(&self, record: &mut Record, part: &mut Part) {
        part.earlier = blocks::imports(&record.states);
        let moves = if self.input.states.is_empty() { Moves::default() } else { Moves::of(self.code.project, self.id) };
        let inventories: Vec<_> = self.input.states.iter().map(|given| Inventory::new(given.state, &moves)).collect();
        self.update_states(record, &inventories, part);

        let mut needs_guard = false;
        for step in self.steps.iter().filter(|step| step.method != Method::Moved) {
            let from_config =
                step.wanted.from_config.as_ref().filter(|_| step.to.module.is_root() && !step.is_superseded);
            let from_config = from_config.map(Block::import_from_config).filter(|block| (self.can)(block.needs));
            let waiting: usize = inventories.iter().map(|inventory| inventory.instances(&step.from).len()).sum();
            let to = step.to.to_string();
            let is_unresolved = !record.resolved.contains(&to);
            let lacks_state = is_unresolved && inventories.is_empty();
            if !lacks_state {
                record.resolved.insert(to);
            }
            if lacks_state {
                part.findings.push(step.finding(Kind::Review, self.lacking_state(step, from_config.is_some())));
                part.steps.extend(
                    from_config.iter().map(|block| self.step(step, StepKind::Import, None, Some(&block.key.1))),
                );
                part.blocks.extend(from_config.clone());
            } else if waiting > 0 && matches!(step.method, Method::Edit { .. }) {
                part.findings.push(step.finding(Kind::Review, self.pending_edit(step, waiting, &record.states)));
            }
            // The ids from the state take over from those that the code gave.
            if is_unresolved {
                part.earlier.extend(from_config);
            }
            if step.is_retype() && (lacks_state || waiting > 0) {
                if step.needs_removed_block() && !step.is_removed_in_module {
                    part.blocks.push(Block::removed(&step.from.to_string()));
                    part.steps.push(self.step(step, StepKind::Removed, Some(&step.from), None));
                }
                if let (WantedAction::Retype { preparable: true, .. }, Method::Edit { guard: Guard::NoSchema, .. }) =
                    (&step.wanted.action, step.method)
                {
                    part.preparable.insert(step.from.to_string());
                }
                needs_guard |= matches!(step.method, Method::Edit { guard: Guard::File, .. })
                    || record.states.iter().any(|state| state.scripted);
            }
        }

        part.blocks.extend(blocks::imports(&record.states));
        part.files
            .extend(self.code.own_file(script::FILE_NAME).set(script::render(&record.states, self.dialect.program())));
        if needs_guard {
            part.files.extend(self.code.own_file(guard::FILE_NAME).set(Some(guard::TEXT.to_owned())));
        }
        self.list(record, &inventories, part);
        self.warn_of_other_states(record, part);
    }

    fn update_states(&self, record: &mut Record, inventories: &[Inventory], part: &mut Part) {
        let deriver = Deriver::new(self.code.module, &self.steps);
        record.states.iter_mut().for_each(|state| deriver.retarget(state));
        for (given, inventory) in self.input.states.iter().zip(inventories) {
            let at = record.states.iter().position(|state| given.is(state)).unwrap_or_else(|| {
                let (workspace, lineage) = (given.workspace.to_owned(), given.state.lineage.clone());
                record.states.push(StateSteps { workspace, lineage, ..StateSteps::default() });
                record.states.len() - 1
            });
            let state = &mut record.states[at];
            if !given.var_files.is_empty() {
                state.var_files = given.var_files.iter().map(|file| relative(&self.code.module.dir, file)).collect();
            }
            let decided = self.decided.iter().filter(|((lineage, _), _)| *lineage == given.state.lineage);
            state.importable.extend(decided.filter_map(|((_, to), exists)| Some((to.parse().ok()?, *exists))));
            part.findings.extend(deriver.update(state, inventory));
        }
        if record
            .states
            .iter()
            .all(|state| state.edits.is_empty() && state.imports.is_empty() && state.importable.is_empty())
        {
            record.states.clear();
        }
        if inventories.is_empty() {
            return;
        }
        record
            .states
            .sort_by(|a, b| (&a.workspace, &a.var_files, &a.lineage).cmp(&(&b.workspace, &b.var_files, &b.lineage)));

        let has_others =
            !self.input.other_workspaces.is_empty() || record.states.iter().any(|s| s.selected_by.is_some());
        let selectors = ((record.states.len() > 1 || has_others) && (self.can)(Feature::ImportExpressions))
            .then(|| selector::choose(self.code, &record.states, &self.input.states))
            .flatten();
        let scripted = !(self.can)(Feature::Import) || (record.states.len() > 1 && selectors.is_none());
        let mut selectors = selectors.into_iter().flatten();
        for state in &mut record.states {
            (state.selected_by, state.scripted) = (selectors.next(), scripted);
        }
    }

    fn lacking_state(&self, step: &Placed, has_import: bool) -> String {
        let (root, from, to) = (self.name(), &step.from, &step.to);
        let missing = match has_import {
            true => {
                format!("so the import of {to} takes its id from the code, and fails where the object does not exist")
            }
            false => format!("so {to} has no import yet, and an apply would try to create it"),
        };
        let old_object = match step.method {
            Method::Edit { guard: Guard::NoSchema, .. } => format!(" Plans fail while the state holds {from}."),
            Method::Edit { guard: Guard::File, .. } => {
                format!(" {} stops plans, which would destroy {from}.", guard::FILE_NAME)
            }
            Method::Adopt | Method::Moved => String::new(),
            _ => format!(" {from} is forgotten, never destroyed."),
        };
        format!(
            "No state of `{root}` was at hand, {missing}.{old_object} Run the same `tfhop upgrade` with access to the \
             state, or with --state FILE, to complete the steps."
        )
    }

    fn pending_edit(&self, step: &Placed, instances: usize, states: &[StateSteps]) -> String {
        let what = match step.method {
            Method::Edit { retype: true, .. } => format!("changes the type of {}", step.from),
            _ => format!("takes {} out of the state, so that it can be imported", step.from),
        };
        let how = if states.iter().any(|state| state.scripted) { script::FILE_NAME } else { "tfhop state apply" };
        format!(
            "A state edit is pending in `{}`: `{how}` {what} ({instances} instance{}). Freeze the pipelines first, and \
             merge straight after: the old code would plan a second copy on the edited state.",
            self.name(),
            if instances == 1 { "" } else { "s" },
        )
    }

    /// The steps that are still to be taken, for the report.
    fn list(&self, record: &Record, inventories: &[Inventory], part: &mut Part) {
        for state in &record.states {
            let inventory = self.input.states.iter().position(|given| given.is(state)).map(|at| &inventories[at]);
            let stored: Option<HashSet<_>> = inventory.map(|inventory| inventory.stored().collect());
            let name = state.selected_by.as_ref().map_or(&state.workspace, |selector| &selector.value);
            let file = |name: &str| self.code.project.relative(&self.code.module.dir.join(name));
            let listed = |kind, rule: &str| Step {
                workspace: (record.states.len() > 1 || state.selected_by.is_some()).then(|| name.clone()),
                file: match kind {
                    StepKind::Import => Some(file(blocks::FILE_NAME)),
                    StepKind::CommandImport | StepKind::CommandRm => Some(file(script::FILE_NAME)),
                    _ => None,
                },
                ..Step::new(self.name(), kind, rule)
            };
            for edit in state.edits.iter().filter(|edit| stored.as_ref().is_none_or(|all| all.contains(&edit.address)))
            {
                let kind = match edit.to {
                    Some(_) => StepKind::StateRetype,
                    None if state.scripted => StepKind::CommandRm,
                    None => StepKind::StateRm,
                };
                let (from, to) = (Some(edit.address.to_string()), edit.to.as_ref().map(Address::to_string));
                part.steps.push(Step { from, to, ..listed(kind, &edit.rule) });
            }
            let retyped: HashSet<_> = state.edits.iter().filter_map(|edit| edit.to.as_ref()).collect();
            let is_pending = |to: &Address| !retyped.contains(to) && inventory.is_none_or(|known| !known.holds(to));
            for import in state.imports.iter().filter(|import| is_pending(&import.to)) {
                let kind = if state.scripted { StepKind::CommandImport } else { StepKind::Import };
                let (to, id) = (Some(import.to.to_string()), Some(import.id.clone()));
                part.steps.push(Step { to, id, ..listed(kind, &import.rule) });
            }
        }
    }

    /// One state's ids in another's plan would take over, or replace, the wrong objects.
    fn warn_of_other_states(&self, record: &Record, part: &mut Part) {
        if record.states.is_empty() {
            return;
        }
        let known: HashSet<_> = record.states.iter().map(|state| &state.workspace).collect();
        let mut others: Vec<_> = (self.input.other_workspaces.iter().filter(|name| !known.contains(name)))
            .map(|name| format!("--workspace {name}"))
            .collect();
        let used: BTreeSet<_> = record.states.iter().flat_map(|state| &state.var_files).collect();
        let dirs: BTreeSet<_> =
            used.iter().filter_map(|file| Some(self.code.module.dir.join(file).parent()?.to_owned())).collect();
        let beside = dirs.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let beside: BTreeSet<_> = beside.map(|entry| relative(&self.code.module.dir, &entry.path())).collect();
        let is_alternative = |file: &&String| {
            let name = file.trim_end_matches(".json");
            name.ends_with(".tfvars")
                && !name.ends_with(".auto.tfvars")
                && name != "terraform.tfvars"
                && !used.contains(file)
        };
        others.extend(beside.iter().filter(is_alternative).map(|file| format!("--var-file {file}")));

        let by_target: HashMap<_, _> = self.steps.iter().map(|step| (&step.to, step)).collect();
        let mut imports = record.states.iter().flat_map(|state| &state.imports);
        if let Some(step) =
            imports.find_map(|import| by_target.get(&import.to.without_keys())).filter(|_| !others.is_empty())
        {
            let message = format!(
                "The imports of `{}` hold only the ids of the states that tfhop has seen. If it is also deployed with \
                 {}, run the same `tfhop upgrade` for each before you plan there.",
                self.name(),
                others.join(" or ")
            );
            part.findings.push(Finding { rule: "tfhop/other-states".into(), ..step.finding(Kind::Review, message) });
        }
    }

    fn name(&self) -> String {
        self.code.project.relative(&self.code.module.dir)
    }

    fn step(&self, step: &Placed, kind: StepKind, from: Option<&Address>, to: Option<&String>) -> Step {
        let file = Some(self.code.project.relative(&self.code.module.dir.join(blocks::FILE_NAME)));
        Step {
            from: from.map(Address::to_string),
            to: to.cloned(),
            file,
            ..Step::new(self.name(), kind, &step.wanted.rule)
        }
    }
}

/// Drops the imports that the user has written too, for the same instance or with `for_each` over the resource.
pub fn without_duplicates(blocks: Vec<Block>, theirs: &HashSet<Key>) -> Vec<Block> {
    let is_general = |key: &&Key| key.0 == BlockKind::Import && key.1.parse::<Address>().is_err();
    let general: HashSet<_> = theirs.iter().filter(is_general).filter_map(Key::resource).collect();
    let is_covered = |key: &Key| key.0 == BlockKind::Import && key.resource().is_some_and(|r| general.contains(&r));
    blocks
        .into_iter()
        .filter(|block| !theirs.contains(&block.key) && (general.is_empty() || !is_covered(&block.key)))
        .collect()
}
