//! The record, blocks, script and findings that one root needs for the steps of all its modules.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::blocks::{self, Block, StepFile};
use super::calls::{PlacedStep, Resolved};
use super::code::RewrittenModule;
use super::dialect::{Dialect, Feature};
use super::instances::InstancePlanner;
use super::inventory::{Inventory, Moves};
use super::root_step::{Guard, Method, RootStep};
use super::{KnownState, Planned, RootInput, guard, script, selector, var_files};
use crate::base::paths::relative;
use crate::base::text::counted;
use crate::model::{Address, Finding, Import, Kind, Risk, StateSteps, Step, StepKind};
use crate::project::ModuleId;
use crate::project::record::Record;

const NO_STATE: &str = "no-state";
const RUN_WITH_STATE: &str =
    "Run the same `tfhop upgrade` with access to the state, or with --state FILE, to complete the steps.";

pub struct RootPlanner<'a> {
    pub id: ModuleId,
    pub code: &'a RewrittenModule<'a>,
    pub input: &'a RootInput<'a>,
    pub dialect: &'a Dialect,
    /// Whether the root may use a kind of block.
    pub may_use: &'a dyn Fn(Feature) -> bool,
    /// See [`Input::decided`](super::Input::decided).
    pub decided: &'a BTreeMap<(String, String), bool>,
    pub steps: Vec<RootStep<'a>>,
    pub call_steps: Vec<PlacedStep<'a>>,
}

impl<'a> RootPlanner<'a> {
    /// Adds the root's blocks to `file` and the rest to `planned`, and returns its updated record.
    pub fn plan(&self, mut record: Record, file: &mut StepFile, planned: &mut Planned) -> Record {
        file.earlier = blocks::imports(&record.states);
        let inventory = |given: &KnownState<'a>| Inventory::new(given.state, &Moves::of(self.code.project, self.id));
        let inventories: Vec<_> = self.input.states.iter().map(inventory).collect();
        let imports = self.plan_calls(&mut record.resolved, &inventories, file, planned);
        planned.findings.extend(self.update_states(&mut record.states, &inventories, imports));
        if !inventories.is_empty() {
            self.choose_selectors(&mut record.states);
        }

        let is_scripted = record.states.iter().any(|state| state.scripted);
        let listed = |kind, step: &RootStep, from, to| {
            let file = Some(self.code.file_name(blocks::file_name(self.code.module)));
            Step { from, to, file, ..Step::new(self.code.name(), kind, &step.wanted.rule) }
        };
        let mut needs_guard = false;
        for step in self.steps.iter().filter(|step| step.method != Method::Moved) {
            let instances: usize = inventories.iter().map(|inventory| inventory.instances(&step.from).len()).sum();
            let is_unresolved = !record.resolved.contains(&step.to.to_string());
            let lacks_state = is_unresolved && inventories.is_empty();
            // An import whose id comes from the code stays only until a state gives the real one.
            let import = self.import_from_config(step).filter(|_| is_unresolved);
            file.earlier.extend(import.clone());
            if lacks_state {
                planned.findings.push(self.lacking_state(step, import.is_some()));
                if let Some(import) = import {
                    planned.steps.push(listed(StepKind::Import, step, None, Some(import.key.1.clone())));
                    file.wanted.push(import);
                }
            } else {
                record.resolved.insert(step.to.to_string());
            }
            if instances > 0 && matches!(step.method, Method::Edit { .. }) {
                planned.findings.push(self.pending_edit(step, instances, is_scripted));
            }
            if step.is_retype() && (lacks_state || instances > 0) {
                if step.needs_removed_block() {
                    file.wanted.push(Block::removed(&step.from));
                    planned.steps.push(listed(StepKind::Removed, step, Some(step.from.to_string()), None));
                }
                planned.preparable.extend(step.is_preparable().then(|| step.from.to_string()));
                needs_guard |= is_scripted || matches!(step.method, Method::Edit { guard: Guard::File, .. });
            }
        }

        file.wanted.extend(blocks::imports(&record.states));
        let program = if self.code.module.units.is_empty() { self.dialect.program() } else { script::TERRAGRUNT };
        let script = script::render(&record.states, program, self.input.is_encrypted);
        planned.files.extend(self.code.own_file(script::FILE_NAME).set(script));
        if needs_guard {
            planned.files.extend(self.code.own_file(guard::FILE_NAME).set(Some(guard::TEXT.to_owned())));
        }
        self.list_pending(&record.states, &inventories, &mut planned.steps);
        planned.findings.extend(self.other_states(&record.states));
        record
    }

    /// Adds the `moved` and `removed` blocks for objects inside called modules, and returns each state's imports.
    fn plan_calls(
        &self,
        done: &mut BTreeSet<String>,
        inventories: &[Inventory],
        file: &mut StepFile,
        planned: &mut Planned,
    ) -> Vec<Vec<Import>> {
        let (mut resolved, planner) = (Resolved::default(), InstancePlanner::new(self.code.module, &[]));
        let mut imports = Vec::new();
        for (given, inventory) in self.input.states.iter().zip(inventories) {
            // Once a state has its new keys, they could be taken for old ones.
            let is_due = |placed: &&PlacedStep| {
                !(placed.keeps_resource() && placed.step.needs_state)
                    || done.insert(format!("{} in {} of {}", placed.name(), given.workspace, given.state.lineage))
            };
            let steps = Vec::from_iter(self.call_steps.iter().filter(is_due));
            imports.push(resolved.add(&steps, inventory, |object, to| planner.provider(object, to)));
        }
        for (from, (to, rule)) in &resolved.moves {
            self.code.add_move((from, to), rule, file, &mut planned.steps);
        }
        planned.findings.append(&mut resolved.findings);

        for placed in self.call_steps.iter().filter(|placed| placed.step.needs_state) {
            let (source, rule) = (placed.source(), &placed.step.rule);
            if inventories.is_empty() && !done.contains(&placed.name()) {
                resolved.forgotten.extend(placed.step.forgets().then(|| source.clone()));
                planned.findings.extend(self.call_lacking_state(placed));
            } else {
                done.insert(placed.name());
            }
            if !(placed.step.forgets() && resolved.forgotten.remove(&source)) {
                continue;
            }
            if (self.may_use)(Feature::Removed) {
                file.wanted.push(Block::removed(&source));
                let (from, file) =
                    (Some(source.to_string()), Some(self.code.file_name(blocks::file_name(self.code.module))));
                planned.steps.push(Step { from, file, ..Step::new(self.code.name(), StepKind::Removed, rule) });
            } else {
                let message = format!(
                    "{source} must leave the state, and no `removed` block can be written for that. Run `{} state rm` on \
                     its instances before the next apply, which would destroy them.",
                    self.dialect.program()
                );
                planned.findings.push(placed.finding(Kind::Manual, message));
            }
        }
        imports
    }

    /// A resource that is only forgotten needs no state.
    fn call_lacking_state(&self, placed: &PlacedStep) -> Option<Finding> {
        let (from, to) = (placed.source(), placed.target()?);
        let (kind, missing) = match placed.step.expressions.import_id {
            Some(_) => (Kind::Review, format!("{to} has no imports yet, and an apply would try to create its objects")),
            None => (Kind::Manual, format!("{from} has no `moved` blocks yet, and an apply would destroy its objects")),
        };
        let message = format!("No state of `{}` was at hand. {missing}. {RUN_WITH_STATE}", self.code.name());
        let risk = if kind == Kind::Manual { Risk::Loss } else { Risk::Housekeeping };
        Some(placed.finding(kind, message).risking(risk).about(NO_STATE))
    }

    /// The import in terms of the code alone, which only a resource of the root itself can have.
    fn import_from_config(&self, step: &RootStep) -> Option<Block> {
        let import = step.wanted.from_config.as_ref().filter(|_| step.to.module.is_root() && !step.is_superseded)?;
        Some(Block::import_from_config(import)).filter(|block| (self.may_use)(block.needs))
    }

    /// Brings the recorded imports and edits up to date with the states that were read. `imports` are those inside
    /// called modules, for each state.
    fn update_states(
        &self,
        states: &mut Vec<StateSteps>,
        inventories: &[Inventory],
        imports: Vec<Vec<Import>>,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        let planner = InstancePlanner::new(self.code.module, &self.steps);
        states.iter_mut().for_each(|state| planner.retarget(state));
        for ((given, inventory), imports) in self.input.states.iter().zip(inventories).zip(imports) {
            let at = states.iter().position(|state| given.is(state)).unwrap_or_else(|| {
                let (workspace, lineage) = (given.workspace.to_owned(), given.state.lineage.clone());
                states.push(StateSteps { workspace, lineage, ..StateSteps::default() });
                states.len() - 1
            });
            let state = &mut states[at];
            if !given.var_files.is_empty() {
                state.var_files = given.var_files.iter().map(|file| relative(&self.code.module.dir, file)).collect();
            }
            let decided = self.decided.iter().filter(|((lineage, _), _)| *lineage == given.state.lineage);
            state.importable.extend(decided.filter_map(|((_, to), exists)| Some((to.parse().ok()?, *exists))));
            state.imports.extend(imports);
            findings.extend(planner.update(state, inventory));
        }
        if states.iter().all(|state| state.edits.is_empty() && state.imports.is_empty() && state.importable.is_empty())
        {
            states.clear();
        }
        findings
    }

    /// Decides how `import` blocks tell the states apart. Where they cannot, the imports go into a script.
    fn choose_selectors(&self, states: &mut [StateSteps]) {
        states.sort_by(|a, b| (&a.workspace, &a.var_files, &a.lineage).cmp(&(&b.workspace, &b.var_files, &b.lineage)));

        let has_others = !self.input.other_workspaces.is_empty() || states.iter().any(|s| s.selected_by.is_some());
        let selectors = ((states.len() > 1 || has_others) && (self.may_use)(Feature::ImportExpressions))
            .then(|| selector::choose(self.code, states, self.input))
            .flatten();
        let scripted = !(self.may_use)(Feature::Import) || (states.len() > 1 && selectors.is_none());
        let mut selectors = selectors.into_iter().flatten();
        for state in states {
            (state.selected_by, state.scripted) = (selectors.next(), scripted);
        }
    }

    fn lacking_state(&self, step: &RootStep, has_import: bool) -> Finding {
        let (root, from, to) = (self.code.name(), &step.from, &step.to);
        let missing = match has_import {
            true => "The import takes its id from the code, and fails where the object does not exist".to_owned(),
            false if step.wanted.is_forget() => format!("It is not known which objects {to} has"),
            false => format!("{to} has no import yet, and an apply would try to create it"),
        };
        let old_object = match step.method {
            Method::Edit { guard: Guard::NoSchema, .. } => format!(" Plans fail while the state holds {from}."),
            Method::Edit { guard: Guard::File, .. } => {
                format!(" {} stops plans, which would destroy {from}.", guard::FILE_NAME)
            }
            Method::Import | Method::Moved => String::new(),
            _ => format!(" {from} is forgotten, never destroyed."),
        };
        let message = format!("No state of `{root}` was at hand. {missing}.{old_object} {RUN_WITH_STATE}");
        step.finding(Kind::Review, message).risking(Risk::Housekeeping).about(NO_STATE)
    }

    fn pending_edit(&self, step: &RootStep, instances: usize, is_scripted: bool) -> Finding {
        let what = match step.method {
            Method::Edit { retype: true, .. } => format!("changes the type of {}", step.from),
            _ if step.wanted.is_forget() => format!("takes {} out of the state, and leaves its objects", step.from),
            _ => format!("takes {} out of the state, so that it can be imported", step.from),
        };
        let how = if is_scripted { script::FILE_NAME } else { "tfhop state apply" };
        let message = format!(
            "A state edit is pending in `{}`. `{how}` {what} ({}). Freeze the pipelines first, and merge straight \
             after: the old code would plan a second copy on the edited state.",
            self.code.name(),
            counted(instances, "instance"),
        );
        step.finding(Kind::Review, message).risking(Risk::Housekeeping).about("state-edit")
    }

    /// Lists the edits and imports that are still to be made, for the report.
    fn list_pending(&self, states: &[StateSteps], inventories: &[Inventory], steps: &mut Vec<Step>) {
        for state in states {
            let inventory = self.input.states.iter().position(|given| given.is(state)).map(|at| &inventories[at]);
            let stored: Option<HashSet<_>> = inventory.map(|inventory| inventory.stored().collect());
            let name = state.selected_by.as_ref().map_or(&state.workspace, |selector| &selector.value);
            let listed = |kind, rule: &str| Step {
                workspace: (states.len() > 1 || state.selected_by.is_some()).then(|| name.clone()),
                file: match kind {
                    StepKind::Import => Some(self.code.file_name(blocks::file_name(self.code.module))),
                    StepKind::CommandImport | StepKind::CommandRm => Some(self.code.file_name(script::FILE_NAME)),
                    _ => None,
                },
                ..Step::new(self.code.name(), kind, rule)
            };
            for edit in state.edits.iter().filter(|edit| stored.as_ref().is_none_or(|all| all.contains(&edit.address)))
            {
                let kind = match edit.to {
                    Some(_) => StepKind::StateRetype,
                    None if state.scripted => StepKind::CommandRm,
                    None => StepKind::StateRm,
                };
                let (from, to) = (Some(edit.address.to_string()), edit.to.as_ref().map(Address::to_string));
                steps.push(Step { from, to, ..listed(kind, &edit.rule) });
            }
            let retyped: HashSet<_> = state.edits.iter().filter_map(|edit| edit.to.as_ref()).collect();
            let is_pending = |to: &Address| !retyped.contains(to) && inventory.is_none_or(|known| !known.holds(to));
            for import in state.imports.iter().filter(|import| is_pending(&import.to)) {
                let kind = if state.scripted { StepKind::CommandImport } else { StepKind::Import };
                let (to, id) = (Some(import.to.to_string()), Some(import.id.clone()));
                steps.push(Step { to, id, ..listed(kind, &import.rule) });
            }
        }
    }

    /// Warns of states that tfhop has not seen. One state's ids in another's plan would import the wrong objects.
    fn other_states(&self, states: &[StateSteps]) -> Option<Finding> {
        let by_target: HashMap<_, _> = self.steps.iter().map(|step| (&step.to, step)).collect();
        let mut imports = states.iter().flat_map(|state| &state.imports);
        let step = imports.find_map(|import| by_target.get(&import.to.without_keys()))?;

        let is_unseen = |name: &&String| states.iter().all(|state| state.workspace != **name);
        let workspaces = self.input.other_workspaces.iter().filter(is_unseen).map(|name| format!("--workspace {name}"));
        let files =
            var_files::unused(&self.code.module.dir, states).into_iter().map(|file| format!("--var-file {file}"));
        let others: Vec<_> = workspaces.chain(files).collect();
        let message = format!(
            "The imports of `{}` hold only the ids of the states that tfhop has seen. If it is also deployed with {}, \
             run the same `tfhop upgrade` for each before you plan there.",
            self.code.name(),
            others.join(" or ")
        );
        (!others.is_empty())
            .then(|| Finding { rule: "tfhop/other-states".into(), ..step.finding(Kind::Review, message) })
    }
}
