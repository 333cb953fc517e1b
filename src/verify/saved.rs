//! Judges plans that were made elsewhere. Runs no Terraform.

use std::path::Path;

use super::old::OldConfiguration;
use super::sources::source_index;
use crate::base::error::{Error, Result};
use crate::model::{Level, RootResult, Verdict};
use crate::plan_diff::attribution::Comparison;
use crate::plan_diff::baseline::Baseline;
use crate::plan_diff::provenance::Side;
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
    old: &OldConfiguration,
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
    let lock = LockFile::read(dir).unwrap_or_default();
    let baseline = match &old_plan {
        Some(old_plan) => baseline_of(old_plan, &plan, &lock, old, root),
        None => Err("--baseline was not given.".to_owned()),
    };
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
            packs: &setup.packs,
            secrets: &secrets,
            sources,
        }
        .diff()
    };
    let diffs = possible.iter().map(|&steps| compare(Some(steps)));
    let mut diff = diffs.min_by_key(|diff| diff.missing.len()).unwrap_or_else(|| compare(None));
    if let Some(root) = root {
        let mut modules = std::iter::once(root).chain(project.sources_of(root));
        diff.errors.extend(modules.find_map(|id| provenance::mismatch(&project.modules[id], &lock, &plan)));
    }

    result.baseline = baseline.is_ok();
    result.verdict = diff.verdict(setup.strict);
    result.errors = [diff.errors, diff.missing].concat();
    result.notes.extend(baseline.ok().and_then(|used| used.doubt).filter(|_| result.verdict >= Verdict::Changed));
    result.notes.extend(diff.notes);
    (result.differences, result.findings) = (diff.differences, diff.findings);
    Ok(result)
}

/// What a saved baseline may excuse in `plan`, which depends on the providers that it was made with.
fn baseline_of(
    old_plan: &Plan,
    plan: &Plan,
    lock: &LockFile,
    old: &OldConfiguration,
    root: Option<ModuleId>,
) -> Result<Baseline, String> {
    const REMEDY: &str = "Make it from the code and the lock file as they were before the upgrade.";
    let side = |addresses: &[String], from, to| provenance::side_of(old_plan, plan, addresses, from, to);
    let side = match root.and_then(|root| old.hops.get(&root)) {
        Some(hops) => {
            let sides = hops.iter().filter_map(|hop| side(&hop.addresses, Some(&hop.from), Some(&hop.to)));
            // Without the stored code, the hops include those that were applied long ago.
            if old.tree.is_some() { sides.max() } else { sides.min() }
        }
        None => {
            let locked =
                |name: String| side(std::slice::from_ref(&name), None, lock.get(&name).map(|entry| &entry.version));
            provenance::providers(plan).into_iter().filter_map(locked).min()
        }
    };
    let mut baseline = Baseline::of(old_plan)?;
    if let Some((own, other)) = old_plan.timestamp.as_ref().zip(plan.timestamp.as_ref()) {
        baseline.retime(own, other);
    }
    match side {
        Some(Side::New) => {
            return Err(format!("The baseline was made on the new provider, so it excuses nothing. {REMEDY}"));
        }
        Some(Side::Unknown) => {
            baseline.keep_only_drift(&format!("Nothing shows that it was made on the old provider. {REMEDY}"));
        }
        Some(Side::Old) | None => {}
    }
    Ok(baseline)
}
