//! Whole objects: imports, moves, forgets, creates and deletes, and the steps that the plan lacks.

use std::collections::{HashMap, HashSet};

use super::{Comparison, PlanDiff};
use crate::model::{Address, AttributePath, Attribution, Expected, ExpectedChange, PlannedAction, StateSteps};
use crate::plan_diff::baseline::{BaselineChange, arguments};
use crate::plan_diff::delta::contradicts;
use crate::plan_diff::recorded_steps::calls;
use crate::terraform::Plan;
use crate::terraform::plan::{Action, ResourceChange};

/// Look-up tables for the new plan and the recorded imports.
pub struct PlanIndex<'a> {
    pub changes: HashMap<&'a Address, &'a ResourceChange>,
    /// The existing objects that stay managed, under their addresses before and after a move.
    kept: HashSet<&'a Address>,
    /// The ids that the plan imports. They are in lower case, because providers change the case of ids between
    /// versions.
    imported_ids: HashSet<String>,
    written_imports: HashSet<Address>,
}

impl<'a> PlanIndex<'a> {
    pub fn new(plan: &'a Plan, steps: Option<&StateSteps>) -> Self {
        let current = || plan.resource_changes.iter().filter(|resource| resource.deposed.is_none());
        let stays = |resource: &&ResourceChange| {
            !matches!(resource.change.action(), Some(Action::Create | Action::Delete | Action::Forget))
        };
        let imports =
            current().filter_map(|resource| Some((resource.change.importing.as_ref()?, &resource.change.before)));
        let ids = imports.flat_map(|(import, object)| [import.id.as_deref(), object["id"].as_str()]).flatten();
        let written = steps.into_iter().flat_map(|steps| &steps.imports);
        Self {
            changes: current().map(|resource| (&resource.address, resource)).collect(),
            kept: current().filter(stays).flat_map(|r| r.previous_address.iter().chain([&r.address])).collect(),
            imported_ids: ids.map(str::to_lowercase).collect(),
            written_imports: written.map(|import| import.to.clone()).collect(),
        }
    }

    fn imports_object_of(&self, resource: &ResourceChange) -> bool {
        resource.change.before["id"].as_str().is_some_and(|id| self.imported_ids.contains(&id.to_lowercase()))
    }
}

impl<'a> Comparison<'a> {
    /// What the baseline does to this instance, or to the one that it comes from.
    pub(super) fn in_baseline(&self, resource: &ResourceChange) -> Option<(Address, &'a BaselineChange)> {
        let baseline = self.baseline?;
        let moved = resource.previous_address.iter().flat_map(|previous| self.recorded.predecessors(previous));
        self.recorded.predecessors(&resource.address).chain(moved).find_map(|address| {
            let key = (address, resource.deposed.clone());
            baseline.instances.get(&key).map(|old_change| (key.0, old_change))
        })
    }

    pub(super) fn add_state_step(&mut self, resource: &ResourceChange, index: &PlanIndex, diff: &mut PlanDiff) {
        let address = &resource.address;
        let action = if resource.change.importing.is_some() {
            PlannedAction::Import
        } else if resource.change.action() == Some(Action::Forget) {
            PlannedAction::Forget
        } else if resource.previous_address.is_some() {
            PlannedAction::Move
        } else {
            return;
        };
        let is_taken_over = || self.recorded.successors(address).skip(1).any(|later| index.kept.contains(&later));
        let inner = self.recorded.call_steps(resource.previous_address.as_ref().unwrap_or(address));
        let is_imported = || {
            let stored = resource.previous_address.as_ref().unwrap_or(address);
            self.steps
                .iter()
                .flat_map(|steps| &steps.imports)
                .any(|it| it.from == *stored && index.kept.contains(&it.to))
        };
        let rule = inner.first().map(|step| step.rule.clone());
        let is_ours = match action {
            PlannedAction::Forget if !inner.is_empty() => inner.iter().any(|step| step.to.is_none()) || is_imported(),
            PlannedAction::Move if !inner.is_empty() => true,
            PlannedAction::Forget => self.recorded.is_forgotten(address) || is_taken_over(),
            _ => index.written_imports.contains(address) || self.recorded.origin(address).is_some(),
        };
        let was_pending = self.in_baseline(resource).is_some_and(|(earlier, old_change)| {
            earlier == *address
                && if action == PlannedAction::Forget {
                    old_change.action == Action::Forget
                } else {
                    old_change.is_import_or_move
                }
        });
        let mut difference = self.difference(address, action, &AttributePath::default());
        if is_ours {
            (difference.attribution, difference.rule) = (Attribution::Step, rule.or(difference.rule));
        } else if was_pending {
            difference.attribution = Attribution::Baseline;
        } else if action != PlannedAction::Forget || index.imports_object_of(resource) {
            difference.attribution = Attribution::Step;
            difference.reason = Some("no record names this step; it changes only the state".to_owned());
            diff.has_unrecorded_steps = true;
        } else {
            difference.reason = Some("the object leaves the state, and nothing takes it over".to_owned());
            self.accept(address, &AttributePath::default(), &mut difference);
        }
        difference.before = resource.previous_address.as_ref().map(|previous| self.masked_address(previous));
        diff.differences.push(difference);
    }

    pub(super) fn add_create_or_delete(
        &mut self,
        resource: &ResourceChange,
        action: Action,
        index: &PlanIndex,
        diff: &mut PlanDiff,
    ) {
        let address = &resource.address;
        let planned = if action == Action::Create { PlannedAction::Create } else { PlannedAction::Delete };
        let mut difference = self.difference(address, planned, &AttributePath::default());
        let old_object = self.in_baseline(resource).filter(|(_, old_change)| old_change.action == Action::Create);
        let mut old_values =
            old_object.and_then(|(_, old_change)| old_change.created.as_object()).into_iter().flatten();
        if let Some((name, _)) = old_values.find(|(name, old)| contradicts(old, &resource.change.after[name])) {
            difference.reason = Some(format!("the old code creates it too, but with another `{name}`"));
            self.accept(address, &AttributePath::default(), &mut difference);
            return diff.differences.push(difference);
        }
        let reason = if action == Action::Delete && index.imports_object_of(resource) {
            Some("the plan imports this object under another address and also deletes it; a `removed` block is missing")
        } else if self.in_baseline(resource).is_some_and(|(_, old_change)| old_change.action == action) {
            difference.attribution = Attribution::Baseline;
            Some(if action == Action::Delete { "the old code destroys it too" } else { "the old code creates it too" })
        } else if action == Action::Create {
            self.recorded.origin(address).map(|_| "nothing is imported to this address")
        } else if resource.deposed.is_some() {
            Some("it is left over from a replacement that did not finish")
        } else {
            self.recorded.retype_of(address).map(|_| "its type changed, and no step takes it out of the state")
        };
        difference.reason = reason.map(str::to_owned);
        if action == Action::Create {
            let is_new = |expected: &&Expected| expected.difference.only == Some(ExpectedChange::Created);
            let declared = self.recorded.expected(address).into_iter().find(is_new);
            if let Some(Expected { rule, difference: declared, .. }) =
                declared.filter(|_| difference.attribution == Attribution::Upgrade)
            {
                (difference.attribution, difference.rule) = (Attribution::Declared, Some(rule.clone()));
                difference.reason = Some(declared.reason.clone());
            }
            self.accept(address, &AttributePath::default(), &mut difference);
            diff.push_repairable(difference, address, None);
        } else {
            diff.differences.push(difference);
        }
    }

    /// The recorded steps that the plan lacks. An object that no code manages any more causes no difference, so each
    /// step is looked for.
    pub(super) fn missing_steps(&self, index: &PlanIndex) -> Vec<String> {
        let is_kept = |address: &Address| self.recorded.successors(address).any(|later| index.kept.contains(&later));
        let mut missing = Vec::new();
        let mut reported = HashSet::new();
        let imports = || self.steps.iter().flat_map(|steps| &steps.imports);
        for import in imports().filter(|import| !is_kept(&import.to)) {
            // An extracted resource often has its parent's id, which proves nothing.
            let is_retype = self.recorded.retype_of(&import.from).is_some();
            if !(is_retype && index.imported_ids.contains(&import.id.to_lowercase())) {
                let name = self.masked_address(&import.to);
                missing.push(format!("The import of {name} was written, but is neither in the plan nor in the state."));
                reported.insert((calls(&import.to), import.to.block()));
            }
        }
        let sources: HashSet<_> = imports().map(|import| &import.from).collect();
        for edit in self.steps.iter().flat_map(|steps| &steps.edits) {
            if !is_kept(&edit.address) && !sources.contains(&edit.address) && !self.recorded.is_forgotten(&edit.address)
            {
                missing.push(format!(
                    "A state edit takes {} away, and nothing takes it over.",
                    self.masked_address(&edit.address)
                ));
            }
        }
        let configured = arguments(self.plan);
        for (calls, step) in self.recorded.extractions() {
            let (parent, own) = ((calls.to_vec(), step.from.clone()), (calls.to_vec(), step.to.clone()));
            let is_new = self.baseline.is_none_or(|baseline| !baseline.arguments.contains_key(&own));
            let has_parent = configured.contains_key(&parent) || self.recorded.is_forgotten_in(calls, &step.from);
            if is_new && has_parent && !configured.contains_key(&own) && !reported.contains(&own) {
                let module: String = calls.iter().map(|call| format!("module.{call}.")).collect();
                missing
                    .push(format!("{module}{} took over settings of {}, but is not in the code.", step.to, step.from));
            }
        }
        missing
    }
}
