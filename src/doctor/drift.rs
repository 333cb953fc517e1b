//! What was changed outside Terraform, from a refresh-only plan on a copy of the state.

use std::collections::HashMap;

use super::context::{CheckContext, Options, Place, listed};
use crate::base::error::Result;
use crate::model::BlockAddress;
use crate::model::{Address, Finding, Kind, Mode};
use crate::plan_diff::delta;
use crate::rehearse::{self, Rehearsal};
use crate::terraform::plan::Action;
use crate::terraform::state::Instance;
use crate::terraform::state_edit::edit_state;
use crate::terraform::{Error, State};

pub fn check(context: &CheckContext, options: &Options) -> Result<Vec<Finding>> {
    if !options.drift {
        return Ok(Vec::new());
    }
    let CheckContext { project, target, code, .. } = context;
    let unchecked = |why: &str| {
        let message = format!("Drift in {} could not be checked: {why}", context.state_name());
        Ok(vec![context.finding("drift", Kind::Manual, context.at_backend(), message)])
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
        Err(Error::Interrupted) => return Err(Error::Interrupted.into()),
        Err(error) => return unchecked(&rehearsal.explain(&error)),
        Ok(planned) => planned,
    };
    let mut secrets = target.secrets.clone();
    planned.plan.iter().for_each(|plan| secrets.add_plan(plan));
    let Some(plan) = planned.plan.filter(|plan| !plan.errored && planned.errors.is_empty()) else {
        let errors: Vec<_> =
            planned.errors.iter().map(|error| rehearse::describe_diagnostic(project, target, error)).collect();
        return unchecked(&secrets.scrub(&errors.join("\n")));
    };

    let (stored, places) = (instances(&state), blocks(context));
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
                change.before.is_null() && (is_zero || !delta::has_attribute(&stored, &change.path))
            };
            let changes = delta::deltas(&resource.change).into_iter();
            let real = changes.filter(|change| !change.is_noise() && !is_filled_in(change));
            let paths: Vec<_> = real.map(|change| change.path.to_string()).collect();
            if paths.is_empty() {
                continue;
            }
            format!("was changed outside Terraform, in {}", listed(&paths))
        };
        let by = Some(context.state_name()).filter(|name| name != "the state").map(|name| format!(" (by {name})"));
        let message = format!(
            "{address} {what}{}. {} shows the values. To keep the change, put it into the code; to undo it, run {}.",
            by.unwrap_or_default(),
            context.command("plan -refresh-only"),
            context.command("apply")
        );
        let place = places.get(&address.without_keys().to_string()).cloned();
        let place = place.unwrap_or_else(|| context.at_setting(&[]));
        findings.push(context.finding("drift", Kind::Manual, place, secrets.scrub(&message)));
    }
    Ok(findings)
}

fn instances(state: &State) -> HashMap<Address, &Instance> {
    let all =
        state.resources.iter().flat_map(|r| r.instances.iter().map(|instance| (r.address(instance.key()), instance)));
    all.collect()
}

/// The place of each resource block, by its address from the root.
fn blocks(context: &CheckContext) -> HashMap<String, Place> {
    let mut found = HashMap::new();
    for (calls, id) in context.project.tree(context.target.root) {
        let module: String = calls.iter().map(|call| format!("module.{call}.")).collect();
        for file in &context.project.modules[id].files {
            for (_, item, block) in file.blocks().filter(|(.., block)| block.ident() == "resource") {
                let address = BlockAddress::of(block).to_string();
                found.insert(format!("{module}{address}"), (file.name.clone(), file.line(item), address));
            }
        }
    }
    found
}
