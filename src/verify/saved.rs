//! Judges plans that were made elsewhere. Runs no Terraform.

use std::collections::HashSet;
use std::path::Path;

use super::attribution::Judge;
use super::baseline::Baseline;
use super::intent::Intent;
use super::source::Sources;
use super::{Candidate, Setup};
use crate::config::{ModuleId, Project};
use crate::error::{Error, Result};
use crate::report::{Level, RootResult};
use crate::terraform::{DEFAULT_WORKSPACE, Plan, Secrets};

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
    let intent = root.map(|root| Intent::read(project, root, &candidate.code)).transpose().map_err(Error::new)?;
    let intent = intent.unwrap_or_default();
    let dir = root.map_or(&project.dir, |root| &project.modules[root].dir);
    let workspace = setup.overrides.workspaces.first();
    let label = crate::config::settings::Deployment { workspace: workspace.cloned(), ..Default::default() };
    let name = project.relative(dir);
    let mut result = RootResult { label: label.label(&name), root: name, level: Level::Plan, ..RootResult::default() };
    result.notes.push("The plan was made elsewhere. Its JSON does not say whether it was refreshed.".to_owned());

    let mut secrets = Secrets::default();
    old_plan.iter().chain([&plan]).for_each(|plan| secrets.add_plan(plan));
    let baseline = old_plan.as_ref().map_or_else(|| Err("--baseline was not given.".to_owned()), Baseline::of);
    if let Err(why) = &baseline {
        result.notes.push(format!("There is no baseline, so every difference counts. {why}"));
    }

    // A plan names neither its workspace nor its state.
    let is_meant = |name: &str| workspace.map_or(intent.states.len() == 1 || name == DEFAULT_WORKSPACE, |w| w == name);
    let meant: Vec<_> = intent.states.iter().filter(|steps| is_meant(&steps.workspace)).collect();
    if meant.is_empty() && workspace.is_none() && !intent.states.is_empty() {
        let known: Vec<_> = intent.states.iter().map(|steps| steps.workspace.as_str()).collect();
        return Err(Error::new(format!("steps are recorded for these workspaces: {}", known.join(", ")))
            .hint("Say with --workspace which one the plan is for."));
    }
    let accepted = setup.settings.accepted_in(dir);
    let judge = |steps| {
        let (baseline, sources) = (baseline.as_ref().ok(), Sources::new(project, candidate));
        Judge { plan: &plan, baseline, intent: &intent, steps, accepted: &accepted, secrets: &secrets, sources }.judge()
    };
    let judgements = meant.iter().map(|&steps| judge(Some(steps)));
    let mut judgement = judgements.min_by_key(|judgement| judgement.missing.len()).unwrap_or_else(|| judge(None));
    judgement.errors.extend(
        root.and_then(|root| made_before_upgrade(project, root, &plan).or_else(|| lacks_code(project, root, &plan))),
    );

    result.baseline = baseline.is_ok();
    result.verdict = judgement.verdict(setup.strict);
    result.errors = [judgement.errors, judgement.missing].concat();
    result.notes.extend(judgement.notes);
    result.differences = judgement.differences;
    Ok(result)
}

/// A plan of the old code is usually empty, and so would pass.
fn made_before_upgrade(project: &Project, root: ModuleId, plan: &Plan) -> Option<String> {
    use crate::config::constraint::Constraint;
    let lock = crate::config::lockfile::LockFile::read(&project.modules[root].dir).ok()?;
    plan.configuration.provider_config.values().find_map(|provider| {
        let (constraint, entry) = (provider.version_constraint.as_ref()?, lock.get(provider.full_name.as_ref()?)?);
        (!Constraint::parse(constraint).ok()?.allows(&entry.version)).then(|| {
            let (address, version) = (&entry.address, &entry.version);
            format!("The plan is of other code: it asks for {address} {constraint}, and the lock file has {version}.")
        })
    })
}

/// The plan of another root says nothing of this one.
fn lacks_code(project: &Project, root: ModuleId, plan: &Plan) -> Option<String> {
    let planned = &plan.configuration.root_module;
    let calls = planned.module_calls.keys().map(|name| format!("module.{name}"));
    let planned: HashSet<String> =
        planned.resources.iter().map(|resource| resource.address.clone()).chain(calls).collect();
    let mut declared = project.modules[root].files.iter().flat_map(|file| file.blocks()).filter_map(|(_, _, block)| {
        match block.ident() {
            "resource" => Some(format!("{}.{}", block.label(0), block.label(1))),
            "module" => Some(format!("module.{}", block.label(0))),
            _ => None,
        }
    });
    // A plan whose configuration was stripped cannot be compared.
    let missing = declared.find(|address| !planned.is_empty() && !planned.contains(address))?;
    Some(format!("The plan is of other code: it lacks {missing}, which this root declares."))
}
