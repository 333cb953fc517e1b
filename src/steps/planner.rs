//! One pass over the modules that have steps, and one over the roots that call them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;

use super::blocks::{self, BlockKind, StepFile};
use super::code::RewrittenModule;
use super::dialect::{Dialect, Feature};
use super::module::{ModuleSteps, updated_record};
use super::root::RootPlanner;
use super::root_step::RootStep;
use super::{Input, Planned, Style, calls};
use crate::base::error::{Error, Result};
use crate::model::{
    Constraint, FileChange, Finding, Kind, ModuleOutcome, Risk, Step, StepKind, WantedAction, WantedStep,
};
use crate::project::record::{self, Record};
use crate::project::{ModuleId, Ownership};
use crate::terraform::Flavor;

/// Works out the steps for what the rewriter did.
pub fn plan(input: &Input, outcomes: &BTreeMap<ModuleId, ModuleOutcome>, rewritten: &[FileChange]) -> Result<Planned> {
    let mut records: BTreeMap<_, _> =
        outcomes.par_iter().map(|(&id, outcome)| (id, updated_record(input, id, outcome))).collect();
    let planner = Planner::new(input, outcomes, &records, rewritten);
    planner.check_preparation()?;
    let mut planned = planner.run();
    records.append(&mut planned.root_records);
    for ((id, provider), left_out) in &input.left_out {
        let record = records.entry(*id).or_insert_with(|| input.records.of(*id).clone());
        record.left_out.insert(provider.clone(), left_out.clone());
        record.left_out.retain(|_, paths| !paths.is_empty());
    }
    planned.files.extend(input.records.changes(records.iter().map(|(&id, record)| (id, record))));
    Ok(planned)
}

struct Planner<'a> {
    input: &'a Input<'a>,
    outcomes: &'a BTreeMap<ModuleId, ModuleOutcome>,
    /// The records that this run changes.
    records: &'a BTreeMap<ModuleId, Record>,
    code: BTreeMap<ModuleId, RewrittenModule<'a>>,
    /// For each module in `code`, the roots that lead to it. Only roots with a step below them count.
    roots_of: BTreeMap<ModuleId, Vec<ModuleId>>,
    /// The dialect of each of those roots.
    dialects: BTreeMap<ModuleId, Dialect>,
}

impl<'a> Planner<'a> {
    fn new(
        input: &'a Input<'a>,
        outcomes: &'a BTreeMap<ModuleId, ModuleOutcome>,
        records: &'a BTreeMap<ModuleId, Record>,
        rewritten: &'a [FileChange],
    ) -> Self {
        let project = input.project;
        let changes: HashMap<_, _> = rewritten.iter().map(|change| (&*change.path, change)).collect();
        let has_steps = |id: &ModuleId| records.get(id).unwrap_or(input.records.of(*id)).has_steps();
        let roots: Vec<_> =
            input.roots.keys().copied().filter(|&root| project.below(root).iter().any(has_steps)).collect();
        let mut roots_of: BTreeMap<_, _> =
            records.keys().copied().filter(has_steps).map(|id| (id, Vec::new())).collect();
        for &root in &roots {
            project.below(root).into_iter().for_each(|id| roots_of.entry(id).or_default().push(root));
        }
        let read = |(&id, _): (&ModuleId, _)| {
            let module = &project.modules[id];
            let changes = module.files.iter().filter_map(|file| changes.get(file.disk_path()).copied());
            (id, RewrittenModule::new(project, module, changes))
        };
        let code: BTreeMap<_, _> = roots_of.par_iter().map(read).collect();
        let dialect = |root: ModuleId| {
            let assumed = || newest_allowed(input, root, project.below(root).iter().map(|id| &code[id]));
            (root, input.roots[&root].binary.clone().unwrap_or_else(assumed))
        };
        Self { input, outcomes, records, dialects: roots.into_iter().map(dialect).collect(), code, roots_of }
    }

    fn may_use(&self, dialect: &Dialect, feature: Feature) -> bool {
        self.input.style == Style::Blocks && dialect.has(feature)
    }

    fn record(&self, id: ModuleId) -> &'a Record {
        self.records.get(&id).unwrap_or(self.input.records.of(id))
    }

    /// The dialects that must be able to read a module's blocks. There is at least one.
    fn dialects_for(&self, id: ModuleId) -> Vec<Dialect> {
        match &self.roots_of[&id][..] {
            [] => vec![newest_allowed(self.input, id, [&self.code[&id]])],
            roots => roots.iter().map(|root| self.dialects[root].clone()).collect(),
        }
    }

    fn check_preparation(&self) -> Result<()> {
        let too_old = self.dialects.values().find(|dialect| !dialect.has(Feature::Removed));
        let Some(old) = too_old.filter(|_| self.input.selection.prepare.is_some()) else { return Ok(()) };
        let needed = old.first_with(Feature::Removed);
        Err(Error::new(format!("--prepare writes `removed` blocks, which {old} cannot take"))
            .hint(format!("Move to {needed} or newer first, or upgrade without --prepare.")))
    }

    fn run(&self) -> Planned {
        // The modules' own blocks come first, because they decide what is left for the roots to do.
        let with_blocks = |(&id, code): (&ModuleId, &RewrittenModule<'a>)| {
            let (mut steps, dialects) = (ModuleSteps::new(code, self.record(id)), self.dialects_for(id));
            steps.add_blocks(&|feature| dialects.iter().all(|dialect| self.may_use(dialect, feature)));
            (id, steps)
        };
        let modules: BTreeMap<_, _> = self.code.par_iter().map(with_blocks).collect();

        // The steps of modules that call each other stand together in the report.
        let order = self.input.project.groups().into_iter().flat_map(BTreeSet::from_iter);
        let order: Vec<_> = order.filter(|id| modules.contains_key(id)).collect();
        order.into_par_iter().map(|id| self.plan_module(id, &modules)).reduce(Planned::default, Planned::followed_by)
    }

    fn plan_module(&self, id: ModuleId, modules: &BTreeMap<ModuleId, ModuleSteps<'a>>) -> Planned {
        let (code, mut file, mut planned) = (&self.code[&id], StepFile::default(), Planned::default());
        self.list_own_steps(id, &modules[&id], &mut file, &mut planned);
        self.list_call_steps(id, &mut file, &mut planned);
        if let Some(dialect) = self.dialects.get(&id) {
            let may_use = &|feature| self.may_use(dialect, feature);
            let (input, steps) = (&self.input.roots[&id], self.root_steps(id, modules, may_use));
            let project = self.input.project;
            let of_calls = |(names, id): (Vec<&str>, _)| calls::steps(&project.modules[id], self.record(id), &names);
            let call_steps = project.tree(id).into_iter().flat_map(of_calls).collect();
            let root =
                RootPlanner { id, code, input, dialect, may_use, decided: self.input.decided, steps, call_steps };
            let record = root.plan(self.record(id).clone(), &mut file, &mut planned);
            planned.root_records.insert(id, record);
            planned.findings.extend(imports_in_called_root(code, &file));
        }
        write_blocks(code, &self.dialects_for(id)[0], file, &mut planned);
        planned
    }

    fn list_own_steps(&self, id: ModuleId, steps: &ModuleSteps, file: &mut StepFile, planned: &mut Planned) {
        let code = &self.code[&id];
        for (step, block) in &steps.fresh {
            let is_moved = block.as_ref().is_some_and(|block| block.key.0 == BlockKind::Moved);
            if self.roots_of[&id].is_empty() && !is_moved && !(step.is_forget() && block.is_some()) {
                planned.findings.push(callers_must_import(step, block.is_some()));
            }
            let Some(block) = block else { continue };
            planned.steps.push(Step {
                from: Some(step.from.to_string()),
                to: is_moved.then(|| step.to.to_string()),
                file: Some(code.file_name(blocks::file_name(code.module))),
                ..Step::new(code.name(), if is_moved { StepKind::Moved } else { StepKind::Removed }, &step.rule)
            });
            file.wanted.push(block.clone());
        }
    }

    /// Writes this run's moves that need no state beside their calls.
    fn list_call_steps(&self, id: ModuleId, file: &mut StepFile, planned: &mut Planned) {
        let code = &self.code[&id];
        let fresh = Vec::from_iter(
            self.outcomes.get(&id).into_iter().flat_map(|it| it.calls.values()).flat_map(|it| &it.steps),
        );
        for placed in calls::steps(code.module, self.record(id), &[]).iter().filter(|it| fresh.contains(&it.step)) {
            for (from, to) in placed.written_moves() {
                code.add_move((&from, &to), &placed.step.rule, file, &mut planned.steps);
            }
            if placed.step.needs_state && self.roots_of[&id].is_empty() {
                let otherwise = format!("Without one, their next apply destroys the objects of {}.", placed.source());
                let finding = placed.finding(Kind::Review, for_callers("needs a state step for this call", &otherwise));
                planned.findings.push(finding.risking(Risk::Loss).about("callers-move"));
            }
        }
    }

    /// The steps of every module below `root`, once for each chain of calls.
    fn root_steps(
        &self,
        root: ModuleId,
        modules: &BTreeMap<ModuleId, ModuleSteps<'a>>,
        may_use: &dyn Fn(Feature) -> bool,
    ) -> Vec<RootStep<'a>> {
        let project = self.input.project;
        let mut steps = Vec::new();
        for (calls, id) in project.tree(root) {
            // A reviewer cannot look at a downloaded module, so its findings point to the root's call.
            let call = project.modules[root].calls.iter().find(|call| calls.first() == Some(&call.name.as_str()));
            for mut step in modules[&id].in_root(&calls, may_use) {
                if let Some(call) = call.filter(|_| project.modules[id].ownership == Ownership::Remote) {
                    (step.file, step.line) = (&project.modules[root].files[call.file].name, call.line);
                }
                steps.push(step);
            }
        }
        steps
    }
}

/// The newest release that all of these modules allow, of the binary that runs module `id`.
fn newest_allowed<'a>(
    input: &Input,
    id: ModuleId,
    modules: impl IntoIterator<Item = &'a RewrittenModule<'a>>,
) -> Dialect {
    let constraints = modules.into_iter().map(RewrittenModule::required_version);
    let flavor = if input.tofu.contains(&id) { Flavor::OpenTofu } else { Flavor::Terraform };
    Dialect::newest(flavor, &constraints.fold(Constraint::default(), Constraint::and))
}

/// The finding for a step in a module that no root of this run calls.
fn callers_must_import(step: &WantedStep, has_removed_block: bool) -> Finding {
    let (risk, otherwise) = match step.action {
        WantedAction::Retype { old_type_gone: true, .. } | WantedAction::Forget { old_type_gone: true } => {
            (Risk::Behaviour, format!("their plans fail on {}", step.from))
        }
        WantedAction::Retype { .. } | WantedAction::Forget { .. } if !has_removed_block => {
            (Risk::Loss, format!("their next apply destroys {}", step.from))
        }
        _ => (Risk::Behaviour, "their next apply tries to create it".to_owned()),
    };
    let duty = if step.is_forget() { "has to take this out of the state" } else { "has to import this" };
    let message = for_callers(duty, &format!("Otherwise {otherwise}."));
    Finding::new(&step.rule, Kind::Review, &step.file, step.line, step.to.as_str(), message)
        .risking(risk)
        .about("callers-import")
}

fn for_callers(duty: &str, otherwise: &str) -> String {
    format!(
        "Every caller of this module {duty}. {otherwise} The step is recorded in {}: publish that with the module, and \
         have callers run `tfhop upgrade`.",
        record::FILE_NAME
    )
}

/// The finding for `import` blocks in a root that another module calls, where Terraform does not take them.
fn imports_in_called_root(code: &RewrittenModule, file: &StepFile) -> Option<Finding> {
    file.wanted.iter().find(|block| block.key.0 == BlockKind::Import)?;
    let callers = code.module.callers.iter().map(|&(caller, _)| &code.project.modules[caller]);
    let caller = callers.max_by_key(|caller| caller.is_root)?;
    let message = format!(
        "`{}` calls this root, and its plans may fail on the `import` blocks here, which only a root can have. Apply \
         this root and run `tfhop clean` before you plan there.",
        code.project.relative(&caller.dir)
    );
    Some(Finding::new(
        "tfhop/called-root",
        Kind::Review,
        &code.file_name(blocks::file_name(code.module)),
        1,
        "import",
        message,
    ))
}

/// Updates the module's file of step blocks, and raises its `required_version` to what they need.
fn write_blocks(code: &RewrittenModule, dialect: &Dialect, file: StepFile, planned: &mut Planned) {
    if file.wanted.is_empty() && file.earlier.is_empty() {
        return;
    }
    let wanted = blocks::without_duplicates(file.wanted, &code.step_blocks(false));
    let own = code.own_file(blocks::file_name(code.module));
    let text = blocks::update(own.text().as_deref(), &file.earlier, &wanted);
    planned.files.extend(own.set(text));
    let Some(feature) = wanted.iter().map(|block| block.needs).max() else { return };
    let needed = dialect.first_with(feature);
    if let Some((change, finding)) = code.require(&needed) {
        planned.files.extend(change);
        planned.findings.push(finding);
    }
    planned.oldest = Some(needed);
}
