//! The plan diff: each thing that the new plan would do, and why.

mod documents;
mod doubts;
mod dropped;
mod reasons;
mod steps;
mod values;

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::baseline::Baseline;
use super::completeness;
use super::delta::{Delta, deltas};
use super::recorded_steps::RecordedSteps;
use super::shapes::{Shapes, without_new_attributes};
use super::source::SourceIndex;
use crate::base::text::listed;
use crate::model::{
    Address, AttributePath, Attribution, BlockAddress, Difference, Finding, Key, Mode, PlannedAction, StateSteps,
    Verdict,
};
use crate::project::settings::Accepted;
use crate::project::walk::UNIT_FILE;
use crate::rules::Pack;
use crate::secrets::{Secrets, holds_secret, may_hold_secret, without_written_secrets};
use crate::terraform::Plan;
use crate::terraform::plan::Action;

const MAX_VALUE_CHARS: usize = 200;

/// A new plan, with everything that can explain its differences.
pub struct Comparison<'a> {
    pub plan: &'a Plan,
    pub baseline: Option<&'a Baseline>,
    pub recorded: &'a RecordedSteps,
    /// The recorded steps for this state.
    pub steps: Option<&'a StateSteps>,
    pub accepted: &'a [&'a Accepted],
    /// The packs whose `[[harmless]]` and `[[drift]]` entries say why a value may differ.
    pub packs: &'a [Pack],
    /// The known secrets, including those of both plans.
    pub secrets: &'a Secrets,
    pub sources: SourceIndex<'a>,
}

/// The differences of a plan, each with its cause.
#[derive(Debug, Default)]
pub struct PlanDiff {
    pub differences: Vec<Difference>,
    /// The reasons why the plan cannot verify the upgrade.
    pub errors: Vec<String>,
    /// Steps that were written and that the plan lacks.
    pub missing: Vec<String>,
    pub notes: Vec<String>,
    pub findings: Vec<Finding>,
    pub repair_candidates: Vec<RepairCandidate>,
    /// Whether the plan holds harmless steps that tfhop did not write.
    has_unrecorded_steps: bool,
}

/// A difference that the upgrade causes, for repair to look at.
#[derive(Clone, Debug)]
pub struct RepairCandidate {
    pub address: Address,
    /// `None` if the whole instance is created.
    pub delta: Option<Delta>,
    /// An index into the differences.
    pub difference: usize,
    /// Whether the value in the cloud may have been changed outside Terraform.
    pub may_be_drift: bool,
}

impl PlanDiff {
    /// Adds a difference, and offers it to repair if nothing but the upgrade explains it.
    fn push_repairable(&mut self, difference: Difference, address: &Address, delta: Option<Delta>) {
        if difference.attribution == Attribution::Upgrade {
            let (address, difference) = (address.clone(), self.differences.len());
            self.repair_candidates.push(RepairCandidate { address, delta, difference, may_be_drift: false });
        }
        self.differences.push(difference);
    }

    pub fn verdict(&self, strict: bool) -> Verdict {
        let has = |wanted: &[Attribution]| self.differences.iter().any(|d| wanted.contains(&d.attribution));
        if self.differences.iter().any(|d| d.action.destroys()) {
            Verdict::Destructive
        } else if !self.errors.is_empty() {
            Verdict::Failed
        } else if has(&[Attribution::Upgrade]) || (strict && has(&[Attribution::Baseline])) {
            Verdict::Changed
        } else if !self.missing.is_empty() {
            Verdict::Failed
        } else if self.has_unrecorded_steps
            || has(&[Attribution::Baseline, Attribution::Declared, Attribution::Accepted])
        {
            Verdict::Expected
        } else {
            Verdict::Clean
        }
    }
}

impl Comparison<'_> {
    pub fn diff(mut self) -> PlanDiff {
        let mut diff = PlanDiff { errors: completeness::gaps(self.plan), ..PlanDiff::default() };
        let index = steps::PlanIndex::new(self.plan, self.steps);
        let managed = Vec::from_iter(self.plan.resource_changes.iter().filter(|one| one.address.mode == Mode::Managed));
        // The baseline's differences that this plan has too, by the address of each.
        let mut matched = HashSet::new();
        for &resource in &managed {
            self.add_state_step(resource, &index, &mut diff);
            match resource.change.action() {
                Some(Action::Update) => {
                    self.add_changed_values(resource, PlannedAction::Update, &mut matched, &mut diff)
                }
                Some(Action::Replace) => {
                    self.add_changed_values(resource, PlannedAction::Replace, &mut matched, &mut diff)
                }
                Some(action @ (Action::Create | Action::Delete)) => {
                    self.add_create_or_delete(resource, action, &index, &mut diff)
                }
                Some(Action::NoOp | Action::Read | Action::Forget) | None => {}
            }
        }
        self.mark_drift(&index, &matched, &mut diff.repair_candidates);
        self.add_outputs(&mut diff);
        if !self.plan.errored {
            diff.missing = self.missing_steps(&index);
            self.add_dropped_settings(&managed, &mut diff);
            self.answer_doubts(&managed, &mut diff);
        }
        diff
    }

    fn add_outputs(&mut self, diff: &mut PlanDiff) {
        let plan = self.plan;
        let shapes = LazyCell::new(|| Shapes::of(plan));
        for (name, change) in &plan.output_changes {
            if change.action() == Some(Action::NoOp) {
                continue;
            }
            let block = BlockAddress::new("output", name, "");
            let address = block.to_string();
            let before = self.baseline.and_then(|baseline| baseline.outputs.get(name));
            let whole = &change.after;
            let narrowed = self.baseline.map(|baseline| without_new_attributes(change, &baseline.shapes, &shapes));
            let (change, gained) = narrowed.unwrap_or_else(|| (change.clone(), Default::default()));
            let mut found = deltas(&change);
            let root = self.recorded.modules.get(&Vec::new());
            let origin = root.map(|&root| self.sources.locate(root, &block, &AttributePath::default()));
            let (file, line) = origin.map_or((None, None), |origin| (origin.file, origin.line));
            let located = |attribution| Difference {
                file: file.clone(),
                line,
                ..Difference::new(&address, PlannedAction::Update, attribution)
            };
            if !gained.is_empty() {
                let names = listed(&Vec::from_iter(gained), 5);
                let reason = format!("it holds whole objects, which gain attributes in the new version: {names}");
                diff.differences.push(Difference { reason: Some(reason), ..located(Attribution::Declared) });
            } else if found.is_empty() && change.action() == Some(Action::Update) {
                // Only its type or its marks change, as when a list becomes a set.
                let (before, after) = (change.before.clone(), change.after.clone());
                let sensitive = change.before_sensitive == true || change.after_sensitive == true;
                found.push(Delta { path: AttributePath::default(), before, after, unknown: false, sensitive });
            }
            let earlier: HashMap<_, _> = before.into_iter().flatten().map(|d| (&d.path, d)).collect();
            for delta in found {
                let mut difference = located(Attribution::Upgrade);
                // Outputs are compared exactly, because to their readers `1` is not `"1"`.
                let is_same = |old: &&Delta| old.after == delta.after && old.unknown == delta.unknown;
                if earlier.get(&delta.path).is_some_and(is_same)
                    || (before.is_some_and(Vec::is_empty) && delta.before == delta.after)
                {
                    difference.attribution = Attribution::Baseline;
                } else if let Some(reason) = self.acceptance(&[&address], &delta.path) {
                    (difference.attribution, difference.reason) = (Attribution::Accepted, Some(reason));
                } else if let Some(reason) = self.reading_reason(whole, &delta) {
                    (difference.attribution, difference.reason) = (Attribution::Declared, Some(reason));
                } else if delta.before == delta.after && !delta.unknown {
                    difference.reason = Some("its type or sensitivity changes".to_owned());
                } else {
                    difference.reason = self.reason_from_data(&delta);
                }
                self.fill_in_values(&delta, &mut difference);
                diff.differences.push(difference);
            }
        }
    }

    /// The reason that `tfhop.toml` gives for accepting a difference, if it does. An address without keys covers every
    /// instance.
    fn acceptance(&self, addresses: &[&str], path: &AttributePath) -> Option<String> {
        let covers = |accepted: &&&Accepted| {
            addresses.contains(&accepted.address.as_str())
                && (accepted.path.is_empty()
                    || path.is_within(&AttributePath::from_dotted(&accepted.path))
                    || path.prefixes().any(|prefix| prefix.to_string() == accepted.path))
        };
        self.accepted.iter().find(covers).map(|accepted| accepted.reason.clone())
    }

    fn accept(&self, address: &Address, path: &AttributePath, difference: &mut Difference) {
        if difference.attribution == Attribution::Upgrade
            && let Some(reason) = self.acceptance(&[&address.to_string(), &address.without_keys().to_string()], path)
        {
            (difference.attribution, difference.reason) = (Attribution::Accepted, Some(reason));
        }
    }

    /// A located difference that counts against the upgrade until something explains it.
    fn difference(&mut self, address: &Address, action: PlannedAction, path: &AttributePath) -> Difference {
        let mut difference = Difference::new(self.masked_address(address), action, Attribution::Upgrade);
        if let Some(module) = self.recorded.module_of(address) {
            let current = self.recorded.successors(address).last().unwrap_or_else(|| address.clone());
            let origin = self.sources.locate(module, &current.block(), path);
            let step = || self.recorded.origin(address).or_else(|| self.recorded.retype_of(address));
            difference.rule = origin.rule.or_else(|| Some(step()?.rule.clone()));
            (difference.file, difference.line) = (origin.file, origin.line);
        }
        // Nobody can edit a download, and the one on the disk may be of the old release.
        if let Some(((module, call), depth)) = self.recorded.call_of(address)
            && (depth > 0 || difference.file.is_none())
        {
            let name = if depth > 0 { call.as_str() } else { UNIT_FILE };
            let origin = self.sources.locate(*module, call, &AttributePath::default());
            (difference.file, difference.line, difference.call) = (origin.file, origin.line, Some(name.to_owned()));
        }
        difference
    }

    /// The address with secrets masked, because an instance key may equal one.
    fn masked_address(&self, address: &Address) -> String {
        let mut address = address.clone();
        for key in address.module.0.iter_mut().map(|step| &mut step.key).chain([&mut address.key]) {
            if let Some(Key::Name(name)) = key {
                *name = self.secrets.scrub(name);
            }
        }
        address.to_string()
    }

    fn is_secret(&self, delta: &Delta) -> bool {
        let is_named = delta.path.last().is_some_and(|name| holds_secret(name) || may_hold_secret(name));
        let is_text = |value: &Value| !value.is_boolean() && !value.is_number() && !value.is_null();
        delta.sensitive
            || (is_named && (is_text(&delta.before) || is_text(&delta.after)))
            || self.secrets.are_in(&delta.before)
            || self.secrets.are_in(&delta.after)
    }

    fn fill_in_values(&self, delta: &Delta, difference: &mut Difference) {
        let is_secret = self.is_secret(delta);
        let shown = |value: &Value| {
            let text = if is_secret && !value.is_null() { Secrets::MASK.to_owned() } else { value.to_string() };
            // Masking comes first, because shortening could leave half a secret.
            let text = without_written_secrets(&text).into_owned();
            match text.char_indices().nth(MAX_VALUE_CHARS) {
                Some((end, _)) => format!("{}…", &text[..end]),
                None => text,
            }
        };
        difference.path = (!delta.path.is_empty()).then(|| self.secrets.scrub(&delta.path.to_string()));
        difference.before = Some(shown(&delta.before));
        difference.after = Some(if delta.unknown { "(known after apply)".to_owned() } else { shown(&delta.after) });
    }
}
