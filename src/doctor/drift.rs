//! What was changed outside Terraform, from a refresh-only plan on a copy of the state.

use std::collections::HashMap;

use super::{CheckContext, listed};
use crate::model::{Finding, Kind, Mode};
use crate::plan_diff::delta;
use crate::rehearse::Rehearsal;
use crate::terraform::plan::Action;
use crate::terraform::state_edit::edit_state;
use crate::terraform::{Error, State};

pub fn check(context: &CheckContext) -> Result<Vec<Finding>, Error> {
    let CheckContext { project, target, code, .. } = context;
    let unchecked = |why: &str| {
        let message = format!("Drift in {} could not be checked: {why}", context.state_name());
        Ok(vec![context.finding(
            "drift",
            Kind::Manual,
            CheckContext::setting(context.root(), &["backend", "cloud"]),
            message,
        )])
    };
    let mut state = match &target.pulled {
        Ok(Some(state)) => state.clone(),
        Ok(None) if context.root().is_root => {
            return unchecked("there is no state. Check --backend-config and --workspace.");
        }
        _ => return Ok(Vec::new()),
    };
    edit_state(&mut state, context.edits);
    let mut rehearsal = Rehearsal::new(project, target, code, "drift")?;
    let planned = match rehearsal.prepare(code, Some(&state)).and_then(|()| rehearsal.plan(&["-refresh-only"])) {
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) => return unchecked(&rehearsal.explain(&error)),
        Ok(planned) => planned,
    };
    let mut secrets = target.secrets.clone();
    planned.plan.iter().for_each(|plan| secrets.add_plan(plan));
    let Some(plan) = planned.plan.filter(|plan| !plan.errored && planned.errors.is_empty()) else {
        let errors: Vec<_> =
            planned.errors.iter().map(|error| crate::rehearse::describe(project, target, error)).collect();
        return unchecked(&secrets.scrub(&errors.join("\n")));
    };

    let (stored, spots) = (instances(&state), blocks(context));
    let mut findings = Vec::new();
    for resource in plan.resource_drift.iter().filter(|resource| resource.address.mode == Mode::Managed) {
        let address = &resource.address;
        let what = if resource.change.action() == Some(Action::Delete) {
            "was deleted outside Terraform".to_owned()
        } else {
            let stored = stored.get(resource.previous_address.as_ref().unwrap_or(address));
            let stored = stored.map(|instance| instance.attributes()).unwrap_or_default();
            // A refresh also fills in zero values, and the attributes that a newer provider has.
            let is_filled_in = |change: &delta::Delta| {
                let is_zero = change.after == false || change.after == 0;
                change.before.is_null() && (is_zero || !delta::has_place(&stored, &change.path))
            };
            let changes = delta::deltas(&resource.change).into_iter();
            let real = changes.filter(|change| !change.is_noise() && !is_filled_in(change));
            let paths: Vec<_> = real.map(|change| change.path.to_string()).collect();
            if paths.is_empty() {
                continue;
            }
            format!("was changed outside Terraform, in {}", listed(&paths))
        };
        let message = format!(
            "{address} {what} (by {}). {} shows the values. To keep the change, put it into the code; to undo it, run {}.",
            context.state_name(),
            context.command("plan -refresh-only"),
            context.command("apply")
        );
        let spot = spots.get(&address.without_keys().to_string()).cloned();
        let spot = spot.unwrap_or_else(|| CheckContext::setting(context.root(), &[]));
        findings.push(context.finding(
            "drift",
            Kind::Manual,
            spot,
            secrets.scrub(&message.replace(" (by the state)", "")),
        ));
    }
    Ok(findings)
}

fn instances(state: &State) -> HashMap<crate::model::Address, &crate::terraform::state::Instance> {
    let all =
        state.resources.iter().flat_map(|r| r.instances.iter().map(|instance| (r.address(instance.key()), instance)));
    all.collect()
}

/// Each resource block, by its whole address.
fn blocks(context: &CheckContext) -> HashMap<String, super::Spot> {
    let mut found = HashMap::new();
    for (calls, id) in context.project.tree(context.target.root) {
        let module: String = calls.iter().map(|call| format!("module.{call}.")).collect();
        for file in &context.project.modules[id].files {
            let Ok(document) = file.document() else { continue };
            for item in &document.body.items {
                if let Some(block) = item.as_block().filter(|block| block.ident() == "resource") {
                    let address = format!("{}.{}", block.label(0), block.label(1));
                    found.insert(format!("{module}{address}"), (file.name.clone(), document.line(item.id), address));
                }
            }
        }
    }
    found
}
