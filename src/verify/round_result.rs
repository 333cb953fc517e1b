//! The outcome of one round for one target, and how a plan is turned into it.

use std::collections::HashMap;
use std::sync::Arc;

use super::call_inputs::{CallInput, InstalledCode};
use super::context::VerifyContext;
use super::sources::source_index;
use crate::model::{Address, AttributePath, RootResult, StateSteps, Verdict};
use crate::plan_diff::Candidate;
use crate::plan_diff::attribution::{Comparison, RepairCandidate};
use crate::plan_diff::baseline::Baseline;
use crate::plan_diff::pairing::pair;
use crate::plan_diff::recorded_steps::RecordedSteps;
use crate::project::lockfile::LockFile;
use crate::rehearse::{Planned, Target, describe_diagnostic};
use crate::secrets::Secrets;
use crate::terraform::plan::{Action, ResourceChange};
use crate::terraform::{Diagnostic, Plan, Session};

const MAX_ERRORS: usize = 25;
const INPUTS_SHOWN: usize = 4;

#[derive(Debug, Default)]
pub struct RoundResult {
    /// The part that goes into the report.
    pub result: RootResult,
    pub recorded: RecordedSteps,
    pub repair_candidates: Vec<RepairCandidate>,
    /// For the candidates inside downloaded modules, by index, the inputs of the user's call that lead to each.
    pub inputs: HashMap<usize, Vec<CallInput>>,
    /// The objects that a downloaded module destroys at one address and creates at another.
    pub pairs: Vec<(Address, Address)>,
    /// `None` if there is no plan.
    pub changes: Option<Vec<ResourceChange>>,
    pub baseline: Option<Arc<Baseline>>,
    /// The plan's errors. They may hold secrets.
    pub errors: Vec<Diagnostic>,
    /// The lock file as `init` left it. `None` if `init` failed.
    pub lock: Option<LockFile>,
    pub secrets: Secrets,
}

impl RoundResult {
    /// The recorded steps for the target's state.
    pub fn steps(&self, target: &Target) -> Option<&StateSteps> {
        let lineage = &target.state()?.lineage;
        self.recorded.states.iter().find(|steps| steps.is_for(&target.workspace, lineage))
    }

    /// Puts the first errors into the result, without secrets.
    pub fn report_errors(&mut self, context: VerifyContext, target: &Target, errors: &[Diagnostic]) {
        let describe = |error| {
            let at_call = self.call_around(context, error).unwrap_or_default();
            at_call + &describe_diagnostic(context.project, target, error)
        };
        let described = errors.iter().take(MAX_ERRORS).map(describe);
        self.result.errors = described.map(|text| self.secrets.scrub(&text)).collect();
        if errors.len() > MAX_ERRORS {
            self.result.errors.push(format!("… and {} more errors.", errors.len() - MAX_ERRORS));
        }
    }

    /// Names the user's call, for an error in downloaded code.
    fn call_around(&self, context: VerifyContext, error: &Diagnostic) -> Option<String> {
        let file = error.range.as_ref()?.filename.replace('\\', "/");
        let key = file.split_once(".terraform/modules/")?.1.split('/').next()?;
        let ((module, block), _) = self.recorded.call_along(&Vec::from_iter(key.split('.').map(str::to_owned)))?;
        let module = &context.project.modules[*module];
        let call = module.calls.iter().find(|call| call.name == block.name())?;
        Some(format!("In {block} of {}, ", module.files[call.file].name))
    }

    /// Points each open difference inside a downloaded module at the inputs that lead to it.
    pub fn trace_inputs(&mut self, context: VerifyContext, candidate: &Candidate, session: &Session) {
        let (mut code, mut sources) = (None, source_index(context.project, candidate));
        for (index, open) in self.repair_candidates.iter().enumerate() {
            let Some(((module, call), depth)) = self.recorded.call_of(&open.address) else { continue };
            let (code, path) = (code.get_or_insert_with(|| InstalledCode::of(session)), open.delta.as_ref());
            let mut inputs = code.inputs(&open.address, depth, path.map(|delta| &delta.path)).unwrap_or_default();
            let path_of = |input: &CallInput| AttributePath::default().child(&input.name);
            inputs
                .iter_mut()
                .for_each(|input| input.is_set = sources.sets(*module, call, &path_of(input)) == Some(true));
            // An input with an open finding is the likeliest cause, and then one that the call gives.
            let findings = sources.findings_of(*module, call).iter().filter(|finding| !finding.is_edit());
            let reported = Vec::from_iter(findings.filter_map(|finding| finding.path.as_ref()?.first()));
            let (mut shown, difference) = (Vec::from_iter(&inputs), &mut self.result.differences[open.difference]);
            shown.sort_by_key(|input| (!input.is_whole, !reported.contains(&&input.name), !input.is_set));
            if let Some(given) = shown.first().filter(|input| input.is_set) {
                difference.line = sources.locate(*module, call, &path_of(given)).line;
            }
            difference.inputs = shown.iter().take(INPUTS_SHOWN).map(|input| input.name.clone()).collect();
            self.inputs.insert(index, inputs);
        }
    }

    /// The destroys and creates that are one object, below one instance of a call of a downloaded module.
    fn pairs_in(&self, plan: &Plan) -> Vec<(Address, Address)> {
        let actions = plan.resource_changes.iter().filter(|one| one.deposed.is_none());
        let actions = HashMap::<_, _>::from_iter(actions.map(|one| (&one.address, one.change.action())));
        let is_deleted = |address: &Address| actions.get(address) == Some(&Some(Action::Delete));
        if !actions.keys().any(|address| is_deleted(address) && self.recorded.call_of(address).is_some()) {
            return Vec::new();
        }
        let is_within_call = |(from, to): &(Address, Address)| {
            let depth = self.recorded.call_of(from).map(|(_, depth)| depth);
            is_deleted(from)
                && actions.get(to) == Some(&Some(Action::Create))
                && depth.is_some_and(|depth| to.module.0.starts_with(&from.module.0[..depth]))
        };
        pair(plan, &Default::default()).certain.into_iter().filter(is_within_call).collect()
    }

    /// Compares the new plan with the baseline and the recorded steps, and sets the verdict.
    pub fn add_plan(&mut self, context: VerifyContext, target: &Target, candidate: &Candidate, planned: Planned) {
        let Planned { plan, errors } = planned;
        self.report_errors(context, target, &errors);
        if let Some(plan) = plan {
            let comparison = Comparison {
                plan: &plan,
                baseline: self.baseline.as_deref(),
                recorded: &self.recorded,
                steps: self.steps(target),
                accepted: &context.setup.settings.accepted_in(&target.dir),
                packs: &context.setup.packs,
                secrets: &self.secrets,
                sources: source_index(context.project, candidate),
            };
            let (diff, result) = (comparison.diff(), &mut self.result);
            let upgraded = self.baseline.as_ref().and_then(|baseline| baseline.already_upgraded.as_ref());
            result.verdict = diff.verdict(context.setup.strict || upgraded.is_some());
            if let Some(provider) = upgraded.filter(|_| result.verdict != diff.verdict(false)) {
                result.notes.push(format!(
                    "The old code selects {provider} too, so the baseline's changes may come from that version, and \
                     they count. If the version was raised before the code was ready, upgrade with `--from`."
                ));
            }
            let doubt = self.baseline.as_ref().and_then(|baseline| baseline.doubt.clone());
            result.notes.extend(doubt.filter(|_| result.verdict >= Verdict::Changed));
            if errors.is_empty() {
                result.errors.extend(diff.errors.into_iter().chain(diff.missing));
            } else {
                result.verdict = result.verdict.max(Verdict::Failed);
            }
            result.notes.extend(diff.notes);
            result.findings = diff.findings;
            (result.differences, self.repair_candidates) = (diff.differences, diff.repair_candidates);
            self.pairs = self.pairs_in(&plan);
            self.changes = Some(plan.resource_changes);
        }
        // `prevent_destroy` turns a planned destroy into an error.
        if errors.iter().any(|error| error.summary.contains("cannot be destroyed")) {
            self.result.verdict = Verdict::Destructive;
        }
        self.errors = errors;
    }
}
