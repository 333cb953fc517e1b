//! Whether a plan covers everything. One that does not can look perfectly empty.

use std::collections::HashSet;

use semver::Version;

use crate::model::{BlockAddress, Mode, ModulePath, ModuleStep};
use crate::terraform::Plan;
use crate::terraform::plan::Action;

/// The reasons why `plan` cannot verify anything.
pub fn gaps(plan: &Plan) -> Vec<String> {
    if plan.errored {
        return vec!["The plan failed part of the way, so it may lack changes.".to_owned()];
    }
    let mut gaps = Vec::new();
    if plan.complete == Some(false) || !plan.deferred_changes.is_empty() {
        gaps.push("The plan is incomplete: it was targeted, or it defers changes. Plan without -target.".to_owned());
    } else if let Some(left_out) = left_out(plan) {
        gaps.push(format!(
            "The plan is incomplete: it says nothing of {left_out}. Plan without -target, -exclude or -refresh-only."
        ));
    }
    let resources = plan.resource_changes.iter().map(|resource| (resource.address.block(), &resource.change));
    let outputs = plan.output_changes.iter().map(|(name, change)| (BlockAddress::new("output", name, ""), change));
    if let Some((address, change)) = resources.chain(outputs).find(|(_, change)| change.action().is_none()) {
        gaps.push(format!("The plan has an action that tfhop does not know: {:?} on {address}.", change.actions));
    }
    if !plan.action_invocations.is_empty() {
        gaps.push("The plan invokes actions, whose effects tfhop cannot judge.".to_owned());
    }
    let mut managed = plan.resource_changes.iter().filter(|resource| resource.address.mode == Mode::Managed).peekable();
    if managed.peek().is_some() && managed.all(|resource| resource.change.action() == Some(Action::Create)) {
        gaps.push(
            "The plan creates everything: the state is empty, or none of its objects was found. Check the backend's \
             settings, the workspace and the credentials."
                .to_owned(),
        );
    }
    gaps
}

/// A resource that the plan leaves out. OpenTofu and older Terraform do not mark a targeted plan, but a complete one
/// lists every object, changed or not.
fn left_out(plan: &Plan) -> Option<String> {
    let listed: HashSet<_> = plan.resource_changes.iter().map(|resource| &resource.address).collect();
    let mut prior = plan.prior_resources().into_iter().map(|resource| &resource.address);
    if let Some(address) = prior.find(|address| address.mode == Mode::Managed && !listed.contains(address)) {
        return Some(address.without_keys().to_string());
    }
    // From 1.11, OpenTofu's `enabled` can switch a block off without a trace in the JSON; Terraform says `complete`.
    if Version::parse(&plan.terraform_version).is_ok_and(|version| (version.major, version.minor) >= (1, 11)) {
        return None;
    }
    let listed: HashSet<_> = listed.iter().map(|address| (&address.module, address.block())).collect();
    let mut waiting = vec![(ModulePath::default(), &plan.configuration.root_module)];
    while let Some((path, module)) = waiting.pop() {
        let mut certain = module.resources.iter().filter(|resource| {
            resource.count_expression.is_none()
                && resource.for_each_expression.is_none()
                && resource.address.as_str().split('.').count() == 2
        });
        if let Some(resource) = certain.find(|resource| !listed.contains(&(&path, resource.address.clone()))) {
            return Some(format!("{path}{}{}", if path.is_root() { "" } else { "." }, resource.address));
        }
        for (name, call) in &module.module_calls {
            if call.count_expression.is_none() && call.for_each_expression.is_none() {
                let step = ModuleStep { name: name.clone(), key: None };
                waiting.push((ModulePath([&path.0[..], &[step]].concat()), &call.module));
            }
        }
    }
    None
}
