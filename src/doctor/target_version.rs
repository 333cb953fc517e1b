//! What keeps a root from a provider version: a module that forbids it, and types in the state that it lacks.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::context::{CheckContext, Goal, listed};
use crate::base::shell::quote;
use crate::model::provider_address::short;
use crate::model::{Constraint, Finding, Kind, Mode, VersionSpec};
use crate::project::{Call, Module, Ownership, Project, calls_in};

pub fn check(context: &CheckContext) -> Vec<Finding> {
    let of_goal = |goal| [forbidding_modules(context, goal), lacking_types(context, goal)].concat();
    context.goals.iter().flat_map(of_goal).collect()
}

fn forbidding_modules(context: &CheckContext, goal: &Goal) -> Vec<Finding> {
    let allows = |constraint: &Constraint| match &goal.to {
        VersionSpec::Exact(version) => constraint.allows(version),
        VersionSpec::Newest { major, .. } => constraint.last_major().is_none_or(|last| last >= *major),
    };
    let mut findings = Vec::new();
    for module in context.modules().filter(|module| module.ownership != Ownership::Local) {
        for required in module.required(&goal.addresses) {
            let forbids = |text: &str| Constraint::parse(text).is_ok_and(|constraint| !allows(&constraint));
            let Some(declared) = required.constraints.iter().find(|declared| forbids(&declared.text)) else { continue };
            let Some((caller, call)) = editable_call(context.project, module) else { continue };
            if module.ownership == Ownership::Remote && has_moved(context, caller, call) {
                continue;
            }
            let fix = match module.ownership {
                Ownership::Remote if goal.is_ahead => {
                    "`tfhop upgrade` moves the call if a later release allows it, which `tfhop status` shows".to_owned()
                }
                Ownership::Remote => format!(
                    "Change the call's `version` or `ref` to a release that allows it (`tfhop status` names \
                     one), then run {}",
                    context.command("get -update")
                ),
                _ => format!("Upgrade it too, with `tfhop upgrade {}`", quote(&context.project.relative(&module.dir))),
            };
            let message = format!(
                "This module requires {} \"{}\" ({}:{}), which forbids {}, so `init` finds no release. {fix}.",
                required.source, declared.text, module.files[declared.file].name, declared.line, goal.to
            );
            let place = (caller.files[call.file].name.clone(), call.line, format!("module.{}", call.name));
            findings.push(context.finding("module-constraint", Kind::Manual, place, message));
        }
    }
    findings
}

/// Whether the code that is checked asks for another release than the one that is downloaded.
fn has_moved(context: &CheckContext, caller: &Module, call: &Call) -> bool {
    let calls = calls_in(context.code, &caller.dir).unwrap_or_default();
    calls.iter().any(|new| new.name == call.name && (&new.source, &new.version) != (&call.source, &call.version))
}

/// The nearest call on the way to `module` that the user can edit, with the module that it is in.
fn editable_call<'a>(project: &'a Project, module: &'a Module) -> Option<(&'a Module, &'a Call)> {
    let chain = std::iter::successors(module.callers.first(), |&&(id, _)| {
        project.modules[id].callers.first().filter(|_| project.modules[id].ownership == Ownership::Remote)
    });
    // The limit ends a cycle of calls.
    let &(caller, call) = chain.take(project.modules.len() + 1).last()?;
    Some((&project.modules[caller], &project.modules[caller].calls[call]))
}

fn lacking_types(context: &CheckContext, goal: &Goal) -> Vec<Finding> {
    let (Some(state), Some(address)) = (context.target.state(), goal.addresses.first()) else { return Vec::new() };
    let is_of_provider = |source: String| goal.addresses.iter().any(|address| address == short(&source));
    let resources =
        state.resources.iter().filter(|r| r.mode == Mode::Managed && r.provider_source().is_some_and(is_of_provider));
    let resources: Vec<_> = resources.collect();
    if resources.is_empty() {
        return Vec::new();
    }
    let (retired, major) = (context.retired.of(address), goal.to.lowest().major);
    let edited: HashSet<_> = context.edits.iter().map(|edit| edit.address.without_keys()).collect();
    let mut groups: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for resource in resources {
        if let Some(retirement) = retired.get(&resource.type_name).filter(|retirement| retirement.major <= major) {
            let address = resource.address(None);
            let remedy = (edited.contains(&address.without_keys()), goal.is_ahead && retirement.has_successor);
            groups.entry(remedy).or_default().insert(address.to_string());
        }
    }
    let finding = |((is_edited, will_be_edited), addresses): ((bool, bool), BTreeSet<String>)| {
        let addresses = Vec::from_iter(addresses);
        let (kind, fix) = if is_edited {
            (Kind::Review, "The edit for that is recorded: run `tfhop state apply`.".to_owned())
        } else if will_be_edited {
            (Kind::Review, "`tfhop upgrade` writes their successors and the state edit.".to_owned())
        } else {
            let words: Vec<_> = addresses.iter().map(|address| quote(address)).collect();
            let command = context.command(&format!("state rm {}", words.join(" ")));
            (Kind::Manual, format!("Destroy them with the old provider first, or back the state up and run {command}."))
        };
        let message = format!(
            "{address} {} lacks the types of {}, which {} holds. Every plan then fails with \"no schema available\", \
             and a `removed` block does not help. {fix}",
            goal.to,
            listed(&addresses),
            context.state_name()
        );
        context.finding("removed-type", kind, context.at_setting(&["required_providers"]), message)
    };
    groups.into_iter().map(finding).collect()
}
