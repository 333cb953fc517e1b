//! Plans the old code on the old providers.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::context::VerifyContext;
use super::old::is_plain_input;
use crate::base::text::listed;
use crate::hcl::Document;
use crate::model::BlockAddress;
use crate::model::provider_address::type_of;
use crate::plan_diff::baseline::Baseline;
use crate::project::lockfile::Entry;
use crate::project::record::Record;
use crate::project::{Overlay, Project};
use crate::rehearse::{Planned, Rehearsal, Target, describe_diagnostic, on_old_providers};
use crate::store::StateMark;
use crate::terraform::{Error, Plan, State};

/// A baseline, or the reason why there is none.
pub type BaselineResult = Result<Arc<Baseline>, String>;

/// Fails only on Ctrl-C.
pub fn plan_baseline(context: VerifyContext, target: &Target, state: &State) -> Result<BaselineResult, Error> {
    let Some(old) = context.old.code() else {
        let why = "The old configuration is not stored here; `tfhop verify --base GIT_REF` takes it from git.";
        return Ok(Err(why.to_owned()));
    };
    let mut unrestored = context.old.unrestored(context.project, target);
    let started = Instant::now();
    let mut planned = plan(context, target, state, old)?;
    // A plan that has used up its time is not made again.
    if planned.is_err() && started.elapsed() < target.options.timeout {
        // The old code may need a file that was only built or filled in after the upgrade.
        let mut with_added = old.clone();
        let added = with_added.0.extract_if(.., |path, old| old.is_none() && is_plain_input(path));
        let added: Vec<_> = added.map(|(path, _)| path).collect();
        if !added.is_empty()
            && let Ok(second) = plan(context, target, state, &with_added)?
        {
            unrestored.extend(added);
            planned = Ok(second);
        }
    }
    Ok(planned.map(|(mut baseline, plan)| {
        if is_unapplied(context, target, state, old, &plan) {
            baseline.keep_only_drift(
                "The old code holds an earlier upgrade that may not have been applied. Apply that one first, or \
                 compare with the code before it: `tfhop verify --base GIT_REF`.",
            );
        } else if !unrestored.is_empty() {
            let names: Vec<_> = unrestored.iter().map(|path| context.project.relative(path)).collect();
            baseline.keep_only_drift(&format!(
                "The old code was planned with these files as they are today, since what they held before is not at \
                 hand: {}.",
                listed(&names, 5)
            ));
        }
        Arc::new(baseline)
    }))
}

/// The inner error says why there is no baseline.
fn plan(
    context: VerifyContext,
    target: &Target,
    state: &State,
    old: &Overlay,
) -> Result<Result<(Baseline, Plan), String>, Error> {
    let hops = context.hops(target);
    let prepared = on_old_providers(context.project, target.root, old, hops)
        .map_err(Error::at(&target.dir))
        .and_then(|code| Ok((Rehearsal::new(context.project, target, &code, "baseline")?, code)));
    let (mut rehearsal, code) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return Ok(Err(error.to_string())),
    };
    Ok(match rehearsal.prepare(&code, Some(state)).and_then(|()| rehearsal.plan(&[])) {
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) => Err(format!("On the old code, {}", rehearsal.explain(&error))),
        Ok(Planned { plan: Some(plan), errors }) if errors.is_empty() => {
            let lock = &rehearsal.lock;
            let is_target =
                |entry: &&Entry| hops.iter().any(|hop| entry.is_any_of(&hop.addresses) && entry.version >= hop.to);
            let already_upgraded =
                lock.entries().find(is_target).map(|entry| format!("{} {}", entry.address, entry.version));
            Baseline::of(&plan).map(|mut baseline| {
                baseline.already_upgraded = already_upgraded;
                baseline.secrets.extend(&rehearsal.session.secrets);
                add_dynamic_blocks(context.project, target, old, &mut baseline);
                (baseline, plan)
            })
        }
        Ok(Planned { plan, errors }) => {
            let mut secrets = rehearsal.session.secrets.clone();
            plan.iter().for_each(|plan| secrets.add_plan(plan));
            let first =
                errors.first().map(|error| describe_diagnostic(context.project, target, error)).unwrap_or_default();
            Err(format!("The plan of the old code fails: {}", secrets.scrub(&first)))
        }
    })
}

/// Completes the baseline's arguments, since a plan's configuration leaves `dynamic` blocks out.
fn add_dynamic_blocks(project: &Project, target: &Target, old: &Overlay, baseline: &mut Baseline) {
    for (calls, module) in project.tree(target.root) {
        let calls: Vec<_> = calls.into_iter().map(str::to_owned).collect();
        let files = old.module_files(&project.modules[module].dir).unwrap_or_default();
        let files = files.iter().filter(|(_, bytes)| String::from_utf8_lossy(bytes).contains("dynamic"));
        for document in files.filter_map(|(_, bytes)| Document::parse(bytes).ok()) {
            for resource in document.body.blocks("resource") {
                if let Some(names) = baseline.arguments.get_mut(&(calls.clone(), BlockAddress::of(resource))) {
                    names.extend(resource.body.blocks("dynamic").map(|block| block.label(0).to_owned()));
                }
            }
        }
    }
}

/// Whether the old code holds an upgrade that may not have reached this state. What that upgrade changes would then
/// pass for pending work.
fn is_unapplied(context: VerifyContext, target: &Target, state: &State, old: &Overlay, plan: &Plan) -> bool {
    let taken = Record::in_code(old, &target.dir).providers;
    let root = context.project.relative(&target.dir);
    let is_own = |mark: &StateMark| mark.root == root;
    let mut upgrades = context.old.upgraded_states.iter().rev().filter(|marks| marks.iter().any(is_own));
    let last = match context.old.commit {
        Some(_) if taken.is_empty() => None,
        // A commit that lacks a hop is from before the last upgrade.
        Some(_) => upgrades.nth(usize::from(!context.hops(target).is_empty())),
        None => upgrades.next(),
    };
    let was_written_since = |marks: &Vec<StateMark>| {
        let seen = marks.iter().rfind(|mark| is_own(mark) && mark.lineage == state.lineage);
        seen.is_some_and(|mark| mark.serial != state.serial)
    };
    let is_upgraded = |source: &str| taken.keys().any(|name| type_of(source).starts_with(name.as_str()));
    last.is_some_and(|marks| !was_written_since(marks)) || has_other_schema(state, plan, is_upgraded)
}

/// Whether the state was last written by another version of one of the providers than the plan was made with. Any
/// apply stores every object with the attributes of the version that it ran.
fn has_other_schema(state: &State, plan: &Plan, is_wanted: impl Fn(&str) -> bool) -> bool {
    let planned: HashMap<_, _> = plan.prior_resources().into_iter().map(|prior| (&prior.address, prior)).collect();
    let mut resources = state.resources.iter().filter(|one| one.provider_source().is_some_and(|name| is_wanted(&name)));
    resources.any(|resource| {
        let Some(instance) = resource.instances.first() else { return false };
        let Some(prior) = planned.get(&resource.address(instance.key())) else { return false };
        !prior.has_schema_of(instance.get("schema_version"), &instance.attributes())
    })
}
