//! Updates and replacements, path by path.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::steps::PlanIndex;
use super::{Comparison, PlanDiff, RepairCandidate, documents};
use crate::hcl::Expr;
use crate::model::{Address, AttributePath, Attribution, Difference, Expect, ExpectedChange, PathStep, PlannedAction};
use crate::plan_diff::delta::{Delta, deltas, has_attribute, is_empty, is_equivalent, is_marked};
use crate::plan_diff::pairing::is_configured;
use crate::terraform::plan::{Action, Change, ResourceChange};

const SETS_CREDENTIAL: &str = "apply will set this credential";

/// The baseline's deltas that the new plan has too, each as its instance and its index.
pub type Matched = HashSet<(Address, usize)>;

impl Comparison<'_> {
    pub(super) fn add_changed_values(
        &mut self,
        resource: &ResourceChange,
        action: PlannedAction,
        matched: &mut Matched,
        diff: &mut PlanDiff,
    ) {
        let (address, change) = (&resource.address, &resource.change);
        let forcing: Vec<AttributePath> = change.replace_paths.iter().map(|path| replace_path(path)).collect();
        let forces = |delta: &Delta| forcing.iter().any(|path| path.overlaps(&delta.path));
        let earlier = self.in_baseline(resource);
        let was_replaced = earlier.as_ref().is_some_and(|(_, old_change)| old_change.action == Action::Replace);
        let mut found = deltas(change);
        if action == PlannedAction::Replace {
            // Whatever the provider computes is new in a new object.
            found.retain(|delta| forces(delta) || !(delta.unknown || delta.is_noise() || delta.after.is_null()));
        }
        if found.iter().any(|delta| !delta.unknown && !self.is_filled_in(resource, delta)) {
            found.retain(|delta| !self.is_filled_in(resource, delta));
        }
        let old_deltas = earlier.as_ref().map_or(&[][..], |(_, old_change)| &old_change.deltas);
        let by_path: HashMap<_, _> = old_deltas.iter().enumerate().map(|(at, delta)| (&delta.path, at)).collect();
        let renamed: Vec<_> =
            (0..old_deltas.len()).filter(|&at| !has_attribute(&change.before, &old_deltas[at].path)).collect();
        let mut taken = HashSet::new();

        let mut changes: Vec<(Difference, Delta)> = Vec::new();
        for delta in found {
            let mut difference = self.difference(address, action, &delta.path);
            self.fill_in_values(&delta, &mut difference);
            difference.forces_replacement = action == PlannedAction::Replace && forces(&delta);
            let same = by_path.get(&delta.path).copied().filter(|&at| old_deltas[at].has_values_of(&delta));
            let mut others = renamed.iter().copied().filter(|at| !taken.contains(at));
            let counterpart = same.or_else(|| others.find(|&at| is_renamed(&old_deltas[at], &delta)));
            taken.extend(counterpart);
            if counterpart.is_some() && (was_replaced || !difference.forces_replacement) {
                difference.attribution = Attribution::Baseline;
            } else if action == PlannedAction::Update {
                self.apply_declared(resource, &delta, &mut difference);
                self.accept(address, &delta.path, &mut difference);
            }
            let mut doubted = earlier.iter().flat_map(|(_, old_change)| &old_change.doubted);
            if doubted.any(|old| old.path == delta.path && old.has_values_of(&delta)) {
                difference.reason.get_or_insert_with(|| "the baseline has it too, but cannot excuse it".to_owned());
            }
            if difference.attribution == Attribution::Upgrade && difference.reason.is_none() {
                difference.reason = self.drift_reason(address, &delta);
            }
            changes.push((difference, delta));
        }
        matched.extend(earlier.iter().flat_map(|(earlier, _)| taken.iter().map(|&at| (earlier.clone(), at))));
        self.explain_recomputed(address, &mut changes);

        let is_forced = changes.iter().any(|(difference, _)| difference.forces_replacement);
        if changes.is_empty() || (action == PlannedAction::Replace && !is_forced) {
            let was_same = earlier.is_some_and(|(_, old_change)| Some(old_change.action) == change.action());
            diff.differences.push(self.without_values(resource, action, was_same));
        }
        for (difference, delta) in changes {
            diff.push_repairable(difference, address, Some(Delta { sensitive: self.is_secret(&delta), ..delta }));
        }
    }

    /// Whether this is a flag that only the new version has, and that stays off. The state gets it along with any other
    /// update.
    fn is_filled_in(&self, resource: &ResourceChange, delta: &Delta) -> bool {
        let old = self.baseline.and_then(|baseline| baseline.attributes.get(&resource.address.type_name));
        let is_new =
            matches!((old, &delta.path[..]), (Some(old), [name]) if !delta.path.has_indexes() && !old.contains(name));
        is_new && delta.before.is_null() && delta.after == false && resource.change.action() == Some(Action::Update)
    }

    /// Marks a difference that a rule declares, or that only changes the case of a value that a rule rewrote.
    fn apply_declared(&mut self, resource: &ResourceChange, delta: &Delta, difference: &mut Difference) {
        let is_unread = is_empty(&delta.before) || resource.change.importing.is_some();
        let declared = self.recorded.expected(&resource.address).into_iter().find(|expected| {
            delta.path.is_within(&expected.difference.path)
                && (is_unread || !expected.difference.credential)
                && is_of_kind(&expected.difference, &resource.change, delta)
        });
        if let Some(expected) = declared {
            let reason = &expected.difference.reason;
            difference.credential = expected.difference.credential;
            (difference.attribution, difference.rule) = (Attribution::Declared, Some(expected.rule.clone()));
            difference.reason = Some(match expected.difference.credential {
                true => format!("{SETS_CREDENTIAL}. {reason}"),
                false => reason.clone(),
            });
        } else if let Some(reason) = self.fill_reason(&resource.address, delta) {
            (difference.attribution, difference.reason) = (Attribution::Declared, Some(reason));
        } else if differs_only_in_case(delta) && self.is_rewritten(&resource.address, &delta.path) {
            difference.attribution = Attribution::Declared;
            difference.reason = Some("the new version insists on this spelling of the same value".to_owned());
        } else if delta.sensitive && is_empty(&delta.before) && resource.change.importing.is_some() {
            difference.credential = true;
            difference.reason = Some(format!("{SETS_CREDENTIAL}, which the import could not read"));
        }
    }

    fn is_rewritten(&mut self, address: &Address, path: &AttributePath) -> bool {
        let module = self.recorded.module_of(address);
        module.is_some_and(|module| self.sources.locate(module, &address.block(), path).rule.is_some())
    }

    /// In any update, a provider marks what it computes, such as a time stamp, as unknown. Unless the code sets such a
    /// value, it gets the same cause as the update.
    fn explain_recomputed(&mut self, address: &Address, changes: &mut [(Difference, Delta)]) {
        let (module, is_downloaded) = (self.recorded.module_of(address), self.recorded.call_of(address).is_some());
        let mut is_unset = |delta: &Delta| match &delta.path[..] {
            // The download on the disk may be of another release, or missing. The plan has the code, less `dynamic` blocks.
            [name] if is_downloaded && !delta.before.is_array() => !is_configured(self.plan, address, name),
            _ => module.is_some_and(|module| self.sources.sets(module, &address.block(), &delta.path) == Some(false)),
        };
        let mut is_recomputed = |(difference, delta): &(Difference, Delta)| {
            difference.attribution == Attribution::Upgrade
                && difference.action == PlannedAction::Update
                && delta.unknown
                && is_unset(delta)
        };
        let recomputed: Vec<bool> = changes.iter().map(&mut is_recomputed).collect();
        let causes = changes.iter().zip(&recomputed).filter(|(_, recomputed)| !**recomputed);
        let Some(cause) = causes.map(|((difference, _), _)| difference.attribution).min() else { return };
        for ((difference, _), _) in changes.iter_mut().zip(recomputed).filter(|(_, recomputed)| *recomputed) {
            difference.attribution = cause;
            difference.reason = Some("the provider computes it anew in any update".to_owned());
        }
    }

    /// The difference for an update or replacement that no changed value explains.
    fn without_values(&mut self, resource: &ResourceChange, action: PlannedAction, was_same: bool) -> Difference {
        let change = &resource.change;
        let mut difference = self.difference(&resource.address, action, &AttributePath::default());
        difference.reason = resource.action_reason.as_deref().map(|reason| match reason {
            "replace_because_tainted" => "the object is tainted".to_owned(),
            "replace_by_triggers" => "`replace_triggered_by` names something that changes".to_owned(),
            "replace_by_request" => "the plan was made with -replace".to_owned(),
            other => other.replace('_', " "),
        });
        if was_same {
            difference.attribution = Attribution::Baseline;
        } else if action == PlannedAction::Update
            && marked_paths(&change.before_sensitive) != marked_paths(&change.after_sensitive)
        {
            difference.attribution = Attribution::Declared;
            let kept = marked_paths(&change.after_sensitive);
            let is_kept = |path: &String| kept.iter().any(|mark| path.starts_with(mark));
            let shows = !marked_paths(&change.before_sensitive).iter().all(is_kept);
            let effect = if shows { ", and plans will show a value that they hid" } else { "" };
            difference.reason = Some(format!("only the sensitivity marks in the state change{effect}"));
        } else if action == PlannedAction::Update {
            self.accept(&resource.address, &AttributePath::default(), &mut difference);
        }
        difference
    }

    /// Marks the candidates whose value may have been changed outside Terraform. Repair must not write such a value
    /// into the code.
    pub(super) fn mark_drift(&self, index: &PlanIndex, matched: &Matched, candidates: &mut [RepairCandidate]) {
        for candidate in candidates {
            let Some((delta, resource)) = candidate.delta.as_ref().zip(index.changes.get(&candidate.address)) else {
                continue;
            };
            let Some((baseline, (address, old_change))) = self.baseline.zip(self.in_baseline(resource)) else {
                candidate.may_be_drift = true;
                continue;
            };
            // A path that the new object lacks may have become any other.
            let could_be_this = |old: &Delta| {
                old.path.overlaps(&delta.path)
                    || (!old.unknown && !old.is_noise() && !has_attribute(&resource.change.before, &old.path))
            };
            let explained = |at: &usize| matched.contains(&(address.clone(), *at));
            let planned = (0..old_change.deltas.len()).filter(|at| !explained(at)).map(|at| &old_change.deltas[at]);
            let was_planned = |old: &&Delta| old_change.deltas.iter().any(|planned| planned.path.overlaps(&old.path));
            let mut unplanned = baseline.drift.get(&address).into_iter().flatten().filter(|old| !was_planned(old));
            candidate.may_be_drift =
                planned.chain(&old_change.doubted).any(could_be_this) || unplanned.any(could_be_this);
        }
    }
}

/// Whether a difference within the rule's path is of the kind that the rule declares.
fn is_of_kind(expect: &Expect, change: &Change, delta: &Delta) -> bool {
    fn holds_nothing(value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().all(holds_nothing),
            Value::Object(fields) => fields.values().all(holds_nothing),
            other => is_empty(other),
        }
    }
    let is_after = |text: &String| Expr::parse(text).ok().and_then(|it| it.value()).is_some_and(|it| it == delta.after);
    if !expect.after.iter().all(|text| !delta.unknown && is_after(text)) {
        return false;
    }
    let Some(kind) = expect.only else { return true };
    match kind {
        ExpectedChange::Empty => !delta.unknown && holds_nothing(&delta.before) && holds_nothing(&delta.after),
        ExpectedChange::Filled => is_empty(&delta.before),
        ExpectedChange::Cleared => !delta.unknown && is_empty(&delta.after),
        ExpectedChange::Unknown => delta.unknown && delta.after.is_null(),
        ExpectedChange::Created => false,
        ExpectedChange::Suffix => {
            let texts = delta.before.as_str().zip(delta.after.as_str());
            let ends = |long: &str, short: &str| {
                !short.is_empty() && long.strip_suffix(short).is_some_and(|it| it.ends_with('/'))
            };
            texts.is_some_and(|(old, new)| ends(old, new) || ends(new, old))
        }
        ExpectedChange::Json => !delta.unknown && documents::differ_only_in(&delta.before, &delta.after, expect),
        ExpectedChange::Order => {
            let Some(path) = delta.path.prefixes().find(|prefix| prefix.len() == expect.path.len()) else {
                return false;
            };
            let [before, after] = [&change.before, &change.after]
                .map(|object| path.value_in(object).and_then(Value::as_array).map_or(&[][..], Vec::as_slice));
            // A set has stored an element only once, however often the code gives it.
            let covers = |all: &[Value], some: &[Value]| some.iter().all(|a| all.iter().any(|b| is_equivalent(a, b)));
            let is_list = delta.is_noise() || !before.is_empty();
            is_list
                && !path.value_in(&change.after_unknown).is_some_and(is_marked)
                && covers(before, after)
                && covers(after, before)
        }
    }
}

/// A path of `replace_paths`, up to where it enters a set.
fn replace_path(path: &[Value]) -> AttributePath {
    let steps = path.iter().map_while(|step| match step {
        Value::String(name) => Some(PathStep::Name(name)),
        other => Some(PathStep::Index(other.as_u64()?.try_into().ok()?)),
    });
    steps.collect()
}

/// Whether a keyword changes only in case. In a name, a path or a secret, case matters.
fn differs_only_in_case(delta: &Delta) -> bool {
    let Some((old, new)) = delta.before.as_str().zip(delta.after.as_str()) else { return false };
    !delta.sensitive
        && old.eq_ignore_ascii_case(new)
        && old.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Whether `new` is the baseline's `old` under another name. Unrelated flags often change in the same way, so the names
/// of flags must also share most of their words.
fn is_renamed(old: &Delta, new: &Delta) -> bool {
    let is_flip = |delta: &Delta| delta.before.is_boolean() && delta.after.is_boolean();
    if !is_flip(old) || !is_flip(new) {
        return old.has_values_of(new) && !new.unknown && !new.before.is_boolean() && !new.after.is_boolean();
    }
    let words = |delta: &Delta| -> HashSet<String> {
        let words = delta.path.iter().flat_map(|name| name.split('_'));
        words.filter(|word| !["enable", "enabled", "disable", "disabled"].contains(word)).map(str::to_owned).collect()
    };
    let (old, new) = (words(old), words(new));
    2 * old.intersection(&new).count() > old.len().min(new.len())
}

/// The paths that are marked `true`, whatever empty containers surround them.
fn marked_paths(value: &Value) -> Vec<String> {
    let below = |key: String, inner| marked_paths(inner).into_iter().map(move |rest| format!("{key}.{rest}"));
    match value {
        Value::Bool(true) => vec![String::new()],
        Value::Array(items) => items.iter().enumerate().flat_map(|(at, item)| below(at.to_string(), item)).collect(),
        Value::Object(fields) => fields.iter().flat_map(|(key, field)| below(key.clone(), field)).collect(),
        _ => Vec::new(),
    }
}
