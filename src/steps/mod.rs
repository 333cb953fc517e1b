//! Wanted steps and states in; blocks, scripts, state edits and records out. Runs no process.

pub mod blocks;
mod code;
mod derive;
mod dialect;
mod edit;
pub mod guard;
mod inventory;
mod module;
mod placed;
mod root;
pub mod script;
mod selector;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::*;

pub use code::{Code, resources};
pub use dialect::{Dialect, Feature};
pub use edit::{edit_state, move_instances, standing};
pub use inventory::{Inventory, Moves};
pub use root::new_step;

use crate::config::constraint::Constraint;
use crate::config::record::{Record, Records, StateSteps};
use crate::config::{ModuleId, Place, Project};
use crate::error::{Error, Result};
use crate::finding::{Finding, Kind};
use crate::report::{Report, Step, StepKind};
use crate::rewrite::{FileChange, Outcome, Request, WantedAction};
use crate::terraform::State;
use blocks::{Block, BlockKind};
use placed::{Method, ModuleSteps};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    /// `moved`, `removed` and `import` blocks, as far as the Terraform in use has them
    #[default]
    Blocks,
    /// A shell script of Terraform commands
    Commands,
}

pub struct Input<'a> {
    pub project: &'a Project,
    pub records: &'a Records,
    pub request: &'a Request,
    /// The roots to write steps for.
    pub roots: &'a BTreeMap<ModuleId, RootInput<'a>>,
    pub style: Style,
    /// What plans have shown, by a state's lineage and an extracted instance: whether there is anything to import.
    pub decided: &'a BTreeMap<(String, String), bool>,
}

#[derive(Default)]
pub struct RootInput<'a> {
    /// `None`: the newest that `required_version` allows.
    pub binary: Option<Dialect>,
    pub states: Vec<StateAtHand<'a>>,
    /// Those of the backend that are in use and not among `states`.
    pub other_workspaces: Vec<String>,
}

pub struct StateAtHand<'a> {
    pub workspace: &'a str,
    /// Absolute.
    pub var_files: &'a [PathBuf],
    /// `NAME=VALUE`.
    pub vars: &'a [String],
    pub state: &'a State,
}

impl StateAtHand<'_> {
    fn is(&self, recorded: &StateSteps) -> bool {
        recorded.is_for(self.workspace, self.state)
    }
}

#[derive(Debug, Default)]
pub struct Planned {
    steps: Vec<Step>,
    /// The oldest binary that understands the blocks.
    oldest: Option<Dialect>,
    /// The resources whose state edit `--prepare` would spare.
    preparable: BTreeSet<String>,
}

impl Planned {
    pub fn add_to(self, report: &mut Report) {
        report.steps = self.steps;
        report.notes.extend(self.oldest.map(|oldest| format!("The state steps need {oldest} or newer.")));
        if !self.preparable.is_empty() {
            report.notes.push(format!(
                "Recommended, as it spares the state edits for {}: run `tfhop undo`, then this command with \
                 `--prepare`, apply that, and then upgrade.",
                Vec::from_iter(self.preparable).join(", ")
            ));
        }
    }
}

/// What one module gets.
#[derive(Default)]
struct Part {
    blocks: Vec<Block>,
    /// The imports that the last run wanted.
    earlier: Vec<Block>,
    files: Vec<FileChange>,
    findings: Vec<Finding>,
    steps: Vec<Step>,
    oldest: Option<Dialect>,
    preparable: BTreeSet<String>,
}

/// Adds the step files, the records and their findings to `outcome`.
pub fn plan(input: &Input, outcome: &mut Outcome) -> Result<Planned> {
    let project = input.project;
    let mut records: BTreeMap<_, _> =
        outcome.modules.par_iter().map(|(&id, done)| (id, module::record(input, id, done))).collect();
    let record_of = |id: ModuleId| records.get(&id).unwrap_or(input.records.of(id));
    let has_steps = |id: ModuleId| !record_of(id).steps.is_empty();

    let trees = input.roots.keys().map(|&root| (root, project.tree(root)));
    let trees: BTreeMap<_, _> = trees.filter(|(_, tree)| tree.iter().any(|(_, id)| has_steps(*id))).collect();
    let mut callers: BTreeMap<ModuleId, Vec<ModuleId>> =
        records.keys().filter(|id| has_steps(**id)).map(|&id| (id, Vec::new())).collect();
    for (&root, tree) in &trees {
        tree.iter().for_each(|(_, id)| callers.entry(*id).or_default().push(root));
    }
    let code: BTreeMap<_, _> =
        callers.par_iter().map(|(&id, _)| (id, Code::new(project, &project.modules[id], &outcome.files))).collect();
    let newest = |modules: &mut dyn Iterator<Item = ModuleId>| {
        Dialect::newest(&modules.map(|id| code[&id].required_version()).fold(Constraint::default(), Constraint::and))
    };
    let dialect_of = |(&root, tree): (&ModuleId, &Vec<(Vec<&str>, ModuleId)>)| {
        (root, input.roots[&root].binary.clone().unwrap_or_else(|| newest(&mut tree.iter().map(|(_, id)| *id))))
    };
    let dialects: BTreeMap<_, _> = trees.par_iter().map(dialect_of).collect();
    let can = |dialect: &Dialect, feature| input.style == Style::Blocks && dialect.has(feature);

    if input.request.selection.prepare.is_some()
        && let Some(old) = dialects.values().find(|dialect| !dialect.has(Feature::Removed))
    {
        return Err(Error::new(format!("--prepare writes `removed` blocks, which {old} cannot take")).hint(format!(
            "Move to {} or newer first, or upgrade without --prepare.",
            old.first_with(Feature::Removed)
        )));
    }

    // First each module's own blocks, which decide what is left for its roots to do.
    let own = |(&id, roots): (&ModuleId, &Vec<ModuleId>)| {
        let users: Vec<_> = match &roots[..] {
            [] => vec![newest(&mut [id].into_iter())],
            roots => roots.iter().map(|root| dialects[root].clone()).collect(),
        };
        let can = |feature| users.iter().all(|dialect| can(dialect, feature));
        let (steps, part) = own_part(&code[&id], record_of(id), roots.is_empty(), &can);
        ((id, steps), (id, part, users[0].clone()))
    };
    let (modules, parts): (BTreeMap<_, _>, Vec<_>) = callers.par_iter().map(own).unzip();

    let finish = |(id, mut part, dialect): (ModuleId, Part, Dialect)| {
        let mut record = record_of(id).clone();
        if let Some(tree) = trees.get(&id) {
            let can = |feature| can(&dialects[&id], feature);
            let place = |(calls, module): &(Vec<&str>, ModuleId)| {
                let mut steps = modules[module].place(calls, &can);
                // A downloaded module is nothing that a reviewer could look at; its call is.
                let root = &project.modules[id];
                let call = root.calls.iter().find(|call| calls.first() == Some(&call.name.as_str()));
                if let Some(call) = call.filter(|_| project.modules[*module].place == Place::Remote) {
                    steps.iter_mut().for_each(|step| (step.file, step.line) = (&root.files[call.file].name, call.line));
                }
                steps
            };
            let steps = tree.iter().flat_map(place).collect();
            root::Root {
                id,
                code: &code[&id],
                input: &input.roots[&id],
                dialect: &dialects[&id],
                can: &can,
                decided: input.decided,
                steps,
            }
            .plan(&mut record, &mut part);
        }
        write_blocks(&code[&id], &dialect, &mut part);
        (id, record, part)
    };
    let finished: Vec<_> = parts.into_par_iter().map(finish).collect();

    let mut planned = Planned::default();
    let mut files: BTreeMap<_, _> = outcome.files.drain(..).map(|change| (change.path.clone(), change)).collect();
    for (id, record, part) in finished {
        records.insert(id, record);
        files.extend(part.files.into_iter().map(|change| (change.path.clone(), change)));
        outcome.findings.extend(part.findings);
        planned.steps.extend(part.steps);
        planned.preparable.extend(part.preparable);
        planned.oldest = planned.oldest.into_iter().chain(part.oldest).max_by(|a, b| a.version.cmp(&b.version));
    }
    let changes: Vec<_> = records.par_iter().filter_map(|(&id, record)| input.records.change(id, record)).collect();
    files.extend(changes.into_iter().map(|change| (change.path.clone(), change)));
    outcome.files = files.into_values().collect();
    outcome.findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    outcome.findings.dedup();
    Ok(planned)
}

fn own_part(code: &Code, record: &Record, has_no_root: bool, can: &dyn Fn(Feature) -> bool) -> (ModuleSteps, Part) {
    let mut known = ModuleSteps { steps: module::live_steps(code.module, record), blocks: code.step_blocks(false) };
    known.blocks.extend(code.step_blocks(true));
    let mut part = Part::default();
    let name = code.project.relative(&code.module.dir);
    for step in record.steps.iter().filter(|step| !step.file.is_empty()) {
        let block = module::own_block(step, &known.blocks, can);
        let is_moved = block.as_ref().is_some_and(|block| block.key.0 == BlockKind::Moved);
        if has_no_root && !is_moved {
            let otherwise = match step.action {
                WantedAction::Retype { old_type_gone: true, .. } => format!("their plans fail on {}", step.from),
                WantedAction::Retype { .. } if block.is_none() => format!("their next apply destroys {}", step.from),
                _ => "their next apply tries to create it".to_owned(),
            };
            let message = format!(
                "Every caller of this module has to import {}, or {otherwise}. The step is recorded in {}: publish \
                 that with the module, and have callers run `tfhop upgrade`.",
                step.to,
                crate::config::record::FILE_NAME
            );
            part.findings.push(Finding::new(&step.rule, Kind::Review, &step.file, step.line, &step.to, message));
        }
        let Some(block) = block else { continue };
        part.steps.push(Step {
            from: Some(step.from.clone()),
            to: is_moved.then(|| step.to.clone()),
            file: Some(code.project.relative(&code.module.dir.join(blocks::FILE_NAME))),
            ..new_step(name.clone(), if is_moved { StepKind::Moved } else { StepKind::Removed }, &step.rule)
        });
        known.blocks.insert(block.key.clone());
        part.blocks.push(block);
    }
    (known, part)
}

fn write_blocks(code: &Code, dialect: &Dialect, part: &mut Part) {
    if part.blocks.is_empty() && part.earlier.is_empty() {
        return;
    }
    let wanted = root::without_duplicates(std::mem::take(&mut part.blocks), &code.step_blocks(false));
    let file = code.own_file(blocks::FILE_NAME);
    let text = blocks::update(file.text().as_deref(), &part.earlier, &wanted);
    part.files.extend(file.set(text));
    part.oldest = wanted.iter().map(|block| block.needs).max().map(|feature| dialect.first_with(feature));
    if let Some((change, finding)) = part.oldest.as_ref().and_then(|oldest| code.require(oldest)) {
        part.files.extend(change);
        part.findings.push(finding);
    }
}

/// A step that no run has had a state for.
pub struct Unresolved {
    pub to: String,
    pub needs_edit: bool,
}

pub fn unresolved(project: &Project, records: &Records, root: ModuleId) -> Vec<Unresolved> {
    let has_blocks = !project.modules[root].dir.join(guard::FILE_NAME).exists();
    let mut found = Vec::new();
    for (calls, id) in project.tree(root).into_iter().filter(|(_, id)| !records.of(*id).steps.is_empty()) {
        let module = &project.modules[id];
        let code = Code::new(project, module, &[]);
        let blocks = code.step_blocks(true).into_iter().chain(code.step_blocks(false)).collect();
        let known = ModuleSteps { steps: module::live_steps(module, records.of(id)), blocks };
        let steps = known.place(&calls, &|_| has_blocks).into_iter().filter(|step| step.method != Method::Moved);
        found.extend(steps.map(|step| Unresolved {
            to: step.to.to_string(),
            needs_edit: matches!(step.method, Method::Edit { .. }),
        }));
    }
    found.retain(|step| !records.of(root).resolved.contains(&step.to));
    found
}
