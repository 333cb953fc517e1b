//! The outcome of one round for one target, and how a plan is turned into it.

use std::sync::Arc;

use super::context::VerifyContext;
use super::sources::source_index;
use crate::model::{RootResult, StateSteps, Verdict};
use crate::plan_diff::Candidate;
use crate::plan_diff::attribution::{Comparison, RepairCandidate};
use crate::plan_diff::baseline::Baseline;
use crate::plan_diff::recorded_steps::RecordedSteps;
use crate::project::lockfile::LockFile;
use crate::rehearse::{Planned, Target, describe_diagnostic};
use crate::secrets::Secrets;
use crate::terraform::Diagnostic;
use crate::terraform::plan::ResourceChange;

const MAX_ERRORS: usize = 25;

#[derive(Debug, Default)]
pub struct RoundResult {
    /// The part that goes into the report.
    pub result: RootResult,
    pub recorded: RecordedSteps,
    pub repair_candidates: Vec<RepairCandidate>,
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
        let described = errors.iter().take(MAX_ERRORS).map(|error| describe_diagnostic(context.project, target, error));
        self.result.errors = described.map(|text| self.secrets.scrub(&text)).collect();
        if errors.len() > MAX_ERRORS {
            self.result.errors.push(format!("… and {} more errors.", errors.len() - MAX_ERRORS));
        }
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
            self.changes = Some(plan.resource_changes);
        }
        // `prevent_destroy` turns a planned destroy into an error.
        if errors.iter().any(|error| error.summary.contains("cannot be destroyed")) {
            self.result.verdict = Verdict::Destructive;
        }
        self.errors = errors;
    }
}
