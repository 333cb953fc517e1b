//! Judges plans that were made elsewhere. Runs no Terraform.

use std::path::Path;

use super::sources::source_index;
use crate::base::error::{Error, Result};
use crate::model::{Level, RootResult};
use crate::plan_diff::attribution::Comparison;
use crate::plan_diff::baseline::Baseline;
use crate::plan_diff::recorded_steps::RecordedSteps;
use crate::plan_diff::{Candidate, provenance};
use crate::project::lockfile::LockFile;
use crate::project::settings::Deployment;
use crate::project::{ModuleId, Project};
use crate::rehearse::{RehearsalOptions, written_secrets};
use crate::terraform::{DEFAULT_WORKSPACE, Plan};

/// Compares a saved plan with a saved baseline. `root` is the module that was planned, if its code is available.
pub fn diff_saved_plan(
    project: &Project,
    root: Option<ModuleId>,
    setup: &RehearsalOptions,
    candidate: &Candidate,
    plan: &Path,
    baseline: Option<&Path>,
) -> Result<RootResult> {
    let (plan, old_plan) = (Plan::read(plan)?, baseline.map(Plan::read).transpose()?);
    let recorded =
        root.map(|root| RecordedSteps::read(project, root, &candidate.code)).transpose().map_err(Error::new)?;
    let recorded = recorded.unwrap_or_default();
    let dir = root.map_or(&project.dir, |root| &project.modules[root].dir);
    let workspace = setup.overrides.workspaces.first();
    let deployment = Deployment { workspace: workspace.cloned(), ..Default::default() };
    let name = project.relative(dir);
    let label = deployment.label(&name);
    let mut result = RootResult { label, root: name, level: Level::Plan, ..RootResult::default() };
    result.notes.push("The plan was made elsewhere. Its JSON does not say whether it was refreshed.".to_owned());

    let mut secrets = root.map(|root| written_secrets(project, root)).unwrap_or_default();
    old_plan.iter().chain([&plan]).for_each(|plan| secrets.add_plan(plan));
    let baseline = old_plan.as_ref().map_or_else(|| Err("--baseline was not given.".to_owned()), Baseline::of);
    result.notes.extend(baseline.as_ref().err().cloned());

    // A plan names neither its workspace nor its state.
    let is_possible =
        |name: &str| workspace.map_or(recorded.states.len() == 1 || name == DEFAULT_WORKSPACE, |w| w == name);
    let possible: Vec<_> = recorded.states.iter().filter(|steps| is_possible(&steps.workspace)).collect();
    if possible.is_empty() && workspace.is_none() && !recorded.states.is_empty() {
        let known: Vec<_> = recorded.states.iter().map(|steps| steps.workspace.as_str()).collect();
        return Err(Error::new(format!("steps are recorded for these workspaces: {}", known.join(", ")))
            .hint("Say with --workspace which one the plan is for."));
    }
    let accepted = setup.settings.accepted_in(dir);
    let compare = |steps| {
        let (baseline, sources) = (baseline.as_ref().ok(), source_index(project, candidate));
        Comparison {
            plan: &plan,
            baseline,
            recorded: &recorded,
            steps,
            accepted: &accepted,
            secrets: &secrets,
            sources,
        }
        .diff()
    };
    let diffs = possible.iter().map(|&steps| compare(Some(steps)));
    let mut diff = diffs.min_by_key(|diff| diff.missing.len()).unwrap_or_else(|| compare(None));
    if let Some(root) = root {
        let lock = LockFile::read(dir).unwrap_or_default();
        diff.errors.extend(provenance::mismatch(&project.modules[root], &lock, &plan));
    }

    result.baseline = baseline.is_ok();
    result.verdict = diff.verdict(setup.strict);
    result.errors = [diff.errors, diff.missing].concat();
    result.notes.extend(diff.notes);
    result.differences = diff.differences;
    Ok(result)
}
