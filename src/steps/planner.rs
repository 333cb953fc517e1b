//! One pass over the modules that have steps, and one over the roots that call them.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::blocks::{self, BlockKind};
use super::placed::{ModuleSteps, Placed};
use super::root::{self, Root};
use super::{Dialect, Feature, Input, Part, Planned, RewrittenModule, Style, module};
use crate::base::error::{Error, Result};
use crate::model::{Constraint, FileChange, Finding, Kind, ModuleOutcome, Step, StepKind, WantedAction};
use crate::project::record::Record;
use crate::project::{ModuleId, Ownership};

/// Works out the steps for what the rewriter did. `rewritten` is sorted by path.
pub fn plan(input: &Input, outcomes: &BTreeMap<ModuleId, ModuleOutcome>, rewritten: &[FileChange]) -> Result<Planned> {
    let mut records = BTreeMap::from_iter(each(outcomes, |(&id, done)| (id, module::record(input, id, done))));
    let planner = Planner::new(input, &records, rewritten);
    planner.check_preparation()?;
    let mut planned = Planned::default();
    for (id, record, part) in planner.parts() {
        records.extend(record.map(|record| (id, record)));
        planned.add(part);
    }
    planned.files.extend(each(records, |(id, record)| input.records.change(id, &record)).into_iter().flatten());
    Ok(planned)
}

/// Runs `work` on all cores, and keeps the order.
fn each<T: Send, R: Send>(modules: impl IntoIterator<Item = T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    Vec::from_iter(modules).into_par_iter().map(work).collect()
}

struct Planner<'a> {
    input: &'a Input<'a>,
    /// The records that this run changes.
    records: &'a BTreeMap<ModuleId, Record>,
    /// The roots with a step anywhere below them.
    trees: BTreeMap<ModuleId, Vec<(Vec<&'a str>, ModuleId)>>,
    /// Every module concerned, with the roots that lead to it.
    callers: BTreeMap<ModuleId, Vec<ModuleId>>,
    code: BTreeMap<ModuleId, RewrittenModule<'a>>,
    /// Of each root.
    dialects: BTreeMap<ModuleId, Dialect>,
}

impl<'a> Planner<'a> {
    fn new(input: &'a Input<'a>, records: &'a BTreeMap<ModuleId, Record>, rewritten: &'a [FileChange]) -> Self {
        let project = input.project;
        let has_steps = |id: &ModuleId| !records.get(id).unwrap_or(input.records.of(*id)).steps.is_empty();
        let trees = input.roots.keys().map(|&root| (root, project.tree(root)));
        let trees: BTreeMap<_, _> = trees.filter(|(_, tree)| tree.iter().any(|(_, id)| has_steps(id))).collect();
        let mut callers: BTreeMap<_, _> =
            records.keys().copied().filter(has_steps).map(|id| (id, Vec::new())).collect();
        for (&root, tree) in &trees {
            tree.iter().for_each(|(_, id)| callers.entry(*id).or_default().push(root));
        }
        let code = BTreeMap::from_iter(each(callers.keys(), |&id| {
            (id, RewrittenModule::new(project, &project.modules[id], rewritten))
        }));
        let planner = Self { input, records, trees, callers, code, dialects: BTreeMap::new() };
        let dialects = each(&planner.trees, |(&root, tree)| {
            let binary = input.roots[&root].binary.clone();
            (root, binary.unwrap_or_else(|| planner.newest_allowed(tree.iter().map(|(_, id)| *id))))
        });
        Self { dialects: dialects.into_iter().collect(), ..planner }
    }

    fn newest_allowed(&self, modules: impl IntoIterator<Item = ModuleId>) -> Dialect {
        let constraints = modules.into_iter().map(|id| self.code[&id].required_version());
        Dialect::newest(&constraints.fold(Constraint::default(), Constraint::and))
    }

    fn can(&self, dialect: &Dialect, feature: Feature) -> bool {
        self.input.style == Style::Blocks && dialect.has(feature)
    }

    fn record(&self, id: ModuleId) -> &Record {
        self.records.get(&id).unwrap_or(self.input.records.of(id))
    }

    fn check_preparation(&self) -> Result<()> {
        let too_old = self.dialects.values().find(|dialect| !dialect.has(Feature::Removed));
        let Some(old) = too_old.filter(|_| self.input.selection.prepare.is_some()) else { return Ok(()) };
        let needed = old.first_with(Feature::Removed);
        Err(Error::new(format!("--prepare writes `removed` blocks, which {old} cannot take"))
            .hint(format!("Move to {needed} or newer first, or upgrade without --prepare.")))
    }

    /// Each module's own blocks come first, because they decide what is left for its roots to do. Only a root gets a new record.
    fn parts(&self) -> Vec<(ModuleId, Option<Record>, Part)> {
        let own = |(&id, roots): (&ModuleId, &Vec<ModuleId>)| {
            let users: Vec<_> = match &roots[..] {
                [] => vec![self.newest_allowed([id])],
                roots => roots.iter().map(|root| self.dialects[root].clone()).collect(),
            };
            let can = |feature| users.iter().all(|dialect| self.can(dialect, feature));
            let (steps, part) = own_part(&self.code[&id], self.record(id), roots.is_empty(), &can);
            ((id, steps), (id, part, users[0].clone()))
        };
        let (modules, parts): (BTreeMap<_, _>, Vec<_>) = each(&self.callers, own).into_iter().unzip();

        let finish = |(id, mut part, dialect): (ModuleId, Part, Dialect)| {
            let code = &self.code[&id];
            let record = self.dialects.get(&id).map(|dialect| {
                let (can, mut record) = (|feature| self.can(dialect, feature), self.record(id).clone());
                let (input, decided, steps) =
                    (&self.input.roots[&id], self.input.decided, self.place(id, &modules, &can));
                Root { id, code, input, dialect, can: &can, decided, steps }.plan(&mut record, &mut part);
                record
            });
            write_blocks(code, &dialect, &mut part);
            (id, record, part)
        };
        let mut parts = each(parts, finish);
        // The steps of modules that call each other stand together in the report.
        let groups = self.input.project.groups().into_iter().enumerate();
        let group_of: BTreeMap<_, _> = groups.flat_map(|(at, ids)| ids.into_iter().map(move |id| (id, at))).collect();
        parts.sort_by_key(|(id, ..)| group_of[id]);
        parts
    }

    /// The steps of every module below `root`, once for each chain of calls.
    fn place<'b>(
        &'b self,
        root: ModuleId,
        modules: &'b BTreeMap<ModuleId, ModuleSteps>,
        can: &dyn Fn(Feature) -> bool,
    ) -> Vec<Placed<'b>> {
        let all = &self.input.project.modules;
        let mut placed = Vec::new();
        for (calls, module) in &self.trees[&root] {
            let mut steps = modules[module].place(calls, can);
            // A downloaded module is nothing that a reviewer could look at; its call is.
            if all[*module].ownership == Ownership::Remote
                && let Some(call) = all[root].calls.iter().find(|call| calls.first() == Some(&call.name.as_str()))
            {
                steps
                    .iter_mut()
                    .for_each(|step| (step.file, step.line) = (&all[root].files[call.file].name, call.line));
            }
            placed.extend(steps);
        }
        placed
    }
}

fn own_part(
    code: &RewrittenModule,
    record: &Record,
    has_no_root: bool,
    can: &dyn Fn(Feature) -> bool,
) -> (ModuleSteps, Part) {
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
                crate::project::record::FILE_NAME
            );
            part.findings.push(Finding::new(
                &step.rule,
                Kind::Review,
                &step.file,
                step.line,
                step.to.as_str(),
                message,
            ));
        }
        let Some(block) = block else { continue };
        part.steps.push(Step {
            from: Some(step.from.to_string()),
            to: is_moved.then(|| step.to.to_string()),
            file: Some(code.project.relative(&code.module.dir.join(blocks::FILE_NAME))),
            ..Step::new(name.clone(), if is_moved { StepKind::Moved } else { StepKind::Removed }, &step.rule)
        });
        known.blocks.insert(block.key.clone());
        part.blocks.push(block);
    }
    (known, part)
}

fn write_blocks(code: &RewrittenModule, dialect: &Dialect, part: &mut Part) {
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
