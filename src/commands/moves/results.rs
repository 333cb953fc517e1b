//! What the report says of a search: the verdict on its last plan, and the objects that it could not place.

use std::collections::BTreeMap;

use serde_json::Value;

use super::search::Search;
use crate::model::{Attribution, Difference, Finding, Kind, Level, PlannedAction, RootResult, Verdict};
use crate::plan_diff::pairing::{Candidate, Doubt};
use crate::project::Project;
use crate::rehearse::Target;
use crate::secrets::{Secrets, may_hold_secret, without_written_secrets};
use crate::steps;
use crate::terraform::plan::Action;

pub const RULE: &str = "tfhop/moves";
const CANDIDATES_SHOWN: usize = 4;

pub fn empty_result(target: &Target) -> RootResult {
    let terraform = Some(target.terraform.to_string());
    RootResult { root: target.name.clone(), label: target.label.clone(), terraform, ..RootResult::default() }
}

/// The verdict on the last plan. A refactoring has no baseline, so whatever the plan still does counts.
pub fn judge(search: &Search) -> RootResult {
    let mut result = RootResult { level: Level::Plan, verdict: Verdict::Clean, ..empty_result(search.target) };
    let resources =
        search.plan.resource_changes.iter().map(|resource| (resource.address.to_string(), &resource.change));
    let outputs = search.plan.output_changes.iter().map(|(name, change)| (format!("output.{name}"), change));
    for (address, change) in resources.chain(outputs) {
        let is_output = address.starts_with("output.");
        let (action, verdict) = match change.action() {
            Some(Action::NoOp | Action::Read) => continue,
            Some(Action::Delete) if !is_output => (PlannedAction::Delete, Verdict::Destructive),
            Some(Action::Replace) => (PlannedAction::Replace, Verdict::Destructive),
            Some(Action::Create) => (PlannedAction::Create, Verdict::Changed),
            Some(Action::Forget) => (PlannedAction::Forget, Verdict::Changed),
            Some(Action::Update | Action::Delete) => (PlannedAction::Update, Verdict::Changed),
            None => (PlannedAction::Update, Verdict::Failed),
        };
        result.verdict = result.verdict.max(verdict);
        let reason = Some("No move explains this.".to_owned());
        result.differences.push(Difference { reason, ..Difference::new(address, action, Attribution::Upgrade) });
    }
    result
}

/// The finding for an object that may be one of several new instances.
pub fn ambiguity(project: &Project, search: &Search, doubt: &Doubt) -> Finding {
    let shown = |path: &str, json: &str| {
        let is_secret = path.split('.').any(may_hold_secret)
            || serde_json::from_str::<Value>(json).is_ok_and(|value| search.secrets.are_in(&value));
        if is_secret { Secrets::MASK.to_owned() } else { without_written_secrets(json).chars().take(80).collect() }
    };
    let describe = |Candidate { to, differences }: &Candidate| {
        let difference = |(path, old, new): &(String, Option<String>, String)| {
            format!("{path} {} → {}", old.as_ref().map_or("unset".to_owned(), |old| shown(path, old)), shown(path, new))
        };
        match differences.iter().take(CANDIDATES_SHOWN).map(difference).collect::<Vec<_>>().join(", ") {
            listed if listed.is_empty() => format!("{to} (no known value differs)"),
            listed => format!("{to} ({listed})"),
        }
    };
    let candidates: Vec<_> = doubt.candidates.iter().take(CANDIDATES_SHOWN).map(describe).collect();
    let message = format!(
        "{} would be destroyed. It may be {}. If so, write the `moved` block by hand and run `tfhop moves` again.",
        doubt.from,
        candidates.join(" or ")
    );
    let likeliest = &doubt.candidates[0].to;
    let modules: BTreeMap<_, _> = project.tree(search.target.root).into_iter().collect();
    let module = modules.get(&likeliest.module.names()).map(|&id| &project.modules[id]);
    let place = module.and_then(|module| steps::resources(module).remove(&likeliest.block()));
    let (file, line) = place.unwrap_or((&search.target.name, 1));
    Finding::new(RULE, Kind::Manual, file, line, likeliest.block().as_str(), search.secrets.scrub(&message))
}
