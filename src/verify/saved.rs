//! Judges plans that were made elsewhere. Runs no Terraform.

use std::path::Path;

use crate::base::error::{Error, Result};
use crate::model::{Level, RootResult};
use crate::plan_diff::attribution::Judge;
use crate::plan_diff::baseline::Baseline;
use crate::plan_diff::recorded_steps::RecordedSteps;
use crate::plan_diff::source::Sources;
use crate::plan_diff::{Candidate, provenance};
use crate::project::{ModuleId, Project};
use crate::rehearse::Setup;
use crate::rehearse::target::written_secrets;
use crate::terraform::{DEFAULT_WORKSPACE, Plan};

/// `root` is the module that was planned, if its code is at hand.
pub fn judge_saved(
    project: &Project,
    root: Option<ModuleId>,
    setup: &Setup,
    candidate: &Candidate,
    plan: &Path,
    baseline: Option<&Path>,
) -> Result<RootResult> {
    let (plan, old_plan) = rayon::join(|| Plan::read(plan), || baseline.map(Plan::read).transpose());
    let (plan, old_plan) = (plan?, old_plan?);
    let recorded =
        root.map(|root| RecordedSteps::read(project, root, &candidate.code)).transpose().map_err(Error::new)?;
    let recorded = recorded.unwrap_or_default();
    let dir = root.map_or(&project.dir, |root| &project.modules[root].dir);
    let workspace = setup.overrides.workspaces.first();
    let label = crate::project::settings::Deployment { workspace: workspace.cloned(), ..Default::default() };
    let name = project.relative(dir);
    let mut result = RootResult { label: label.label(&name), root: name, level: Level::Plan, ..RootResult::default() };
    result.notes.push("The plan was made elsewhere. Its JSON does not say whether it was refreshed.".to_owned());

    let mut secrets = root.map(|root| written_secrets(project, root)).unwrap_or_default();
    old_plan.iter().chain([&plan]).for_each(|plan| secrets.add_plan(plan));
    let baseline = old_plan.as_ref().map_or_else(|| Err("--baseline was not given.".to_owned()), Baseline::of);
    result.notes.extend(baseline.as_ref().err().cloned());

    // A plan names neither its workspace nor its state.
    let is_meant =
        |name: &str| workspace.map_or(recorded.states.len() == 1 || name == DEFAULT_WORKSPACE, |w| w == name);
    let meant: Vec<_> = recorded.states.iter().filter(|steps| is_meant(&steps.workspace)).collect();
    if meant.is_empty() && workspace.is_none() && !recorded.states.is_empty() {
        let known: Vec<_> = recorded.states.iter().map(|steps| steps.workspace.as_str()).collect();
        return Err(Error::new(format!("steps are recorded for these workspaces: {}", known.join(", ")))
            .hint("Say with --workspace which one the plan is for."));
    }
    let accepted = setup.settings.accepted_in(dir);
    let judge = |steps| {
        let (baseline, sources) = (baseline.as_ref().ok(), Sources::new(project, candidate));
        Judge { plan: &plan, baseline, recorded: &recorded, steps, accepted: &accepted, secrets: &secrets, sources }
            .judge()
    };
    let judgements = meant.iter().map(|&steps| judge(Some(steps)));
    let mut judgement = judgements.min_by_key(|judgement| judgement.missing.len()).unwrap_or_else(|| judge(None));
    judgement.errors.extend(root.and_then(|root| provenance::mismatch(&project.modules[root], &plan)));

    result.baseline = baseline.is_ok();
    result.verdict = judgement.verdict(setup.strict);
    result.errors = [judgement.errors, judgement.missing].concat();
    result.notes.extend(judgement.notes);
    result.differences = judgement.differences;
    Ok(result)
}
