//! Repairs for differences inside downloaded modules, whose code is not the user's: an input at the call, or a move.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use serde_json::Value;

use super::decide::is_plain;
use super::sharing::unplanned_user;
use super::{Location, Repairer};
use crate::model::{Address, AttributePath, Attribution, Difference, Learned, PlannedAction};
use crate::plan_diff::attribution::RepairCandidate;
use crate::plan_diff::delta::{is_empty, is_equivalent};
use crate::project::{ModuleId, Ownership};
use crate::secrets::reads_as_secret;
use crate::terraform::Error;
use crate::terraform::plan::{Action, ResourceChange};
use crate::verify::call_inputs::CallInput;
use crate::verify::round_result::RoundResult;

/// A move in a root: the root, and the address in the state.
pub type MoveKey = (ModuleId, Address);

#[derive(Clone, Debug, PartialEq)]
pub struct InputRepair {
    pub learned: Learned,
    /// The instance and the argument that it is to settle. An instance that is created has no argument.
    subject: (Address, Option<AttributePath>),
    /// Nothing but the next plan shows that the input has this effect.
    is_guess: bool,
}

impl Repairer<'_> {
    pub(super) fn propose_at_calls(&mut self, target: usize, results: &[Arc<RoundResult>]) -> Result<(), Error> {
        let (round, root) = (&results[target], self.context.targets[target].root);
        let Some(baseline) = &round.baseline else { return Ok(()) };
        for (from, to) in &round.pairs {
            let key = (root, from.clone());
            if let Some(why) = self.objection_to_move(root, from, to, results)? {
                self.refused_moves.insert((from.clone(), to.clone()), why);
            } else if !self.failed_moves.contains(&key)
                && !self.current.moves.iter().any(|(at, taken)| at.0 == root && taken == to)
            {
                self.current.moves.entry(key).or_insert(to.clone());
            }
        }
        // What looks new may be an object that has another address now. Switching it off would seal its destruction.
        let deleted = round.changes.iter().flatten().filter(|one| one.change.action() == Some(Action::Delete));
        let deleted = deleted.filter_map(|one| Some((round.recorded.call_of(&one.address)?.0, &one.address.type_name)));
        let deleted = HashSet::<_>::from_iter(deleted);

        let mut settled = HashSet::new();
        for (index, candidate) in round.repair_candidates.iter().enumerate() {
            let Some(((call, depth), inputs)) =
                round.recorded.call_of(&candidate.address).zip(round.inputs.get(&index))
            else {
                continue;
            };
            let is_left_alone = candidate.may_be_drift
                || self.context.project.modules[call.0].ownership != Ownership::Local
                || (candidate.delta.is_none() && deleted.contains(&(call, &candidate.address.type_name)));
            let subject = (candidate.address.clone(), candidate.delta.as_ref().map(|delta| delta.path.clone()));
            if is_left_alone || !settled.insert((subject.0.without_keys(), subject.1.clone())) {
                continue;
            }
            let names = candidate.address.module.0[..depth].iter().map(|step| step.name.clone()).collect::<Vec<_>>();
            let is_new =
                |input: &CallInput| baseline.variables.get(&names).is_some_and(|old| !old.contains(&input.name));
            let at = |input: &CallInput| Location {
                module: call.0,
                block: call.1.clone(),
                path: AttributePath::default().child(&input.name),
            };
            // One input often explains several differences, and the next plan shows whether it does.
            let is_tried = |input: &CallInput| {
                self.current.inputs.contains_key(&at(input)) && !self.confirmed.inputs.contains_key(&at(input))
            };
            let open = || inputs.iter().filter(|input| !input.is_set && !self.failures.contains_key(&at(input)));
            let kept = open().find_map(|input| Some((input, present_value(input, candidate)?, false)));
            let switch = || {
                open()
                    .filter(|input| is_new(input))
                    .find_map(|input| Some((input, (!input.default.as_ref()?.as_bool()?).into(), true)))
            };
            let Some((input, value, is_guess)) = kept.or_else(switch).filter(|_| !inputs.iter().any(is_tried)) else {
                continue;
            };

            let location = at(input);
            if let Some(why) = unplanned_user(self.context, location.module, results)? {
                self.refusals.extend(Location::of(round, candidate).map(|location| (location, why)));
                continue;
            }
            let (name, resource) = (&input.name, candidate.address.block());
            let reason = match &subject.1 {
                Some(path) => format!(
                    "`{name}` is set so that `{}` of `{resource}` keeps the value that the plan found.",
                    path.dotted()
                ),
                None => format!("`{name}` is set so that the new release does not create `{resource}`."),
            };
            let Location { module, block: address, path } = location.clone();
            let learned = Learned::Value { module, address, path, value, reason };
            self.current.inputs.insert(location, InputRepair { learned, subject, is_guess });
        }
        Ok(())
    }

    /// Why the move may be wrong for another state of the root. A key may stand for another object in each of them.
    fn objection_to_move(
        &mut self,
        root: ModuleId,
        from: &Address,
        to: &Address,
        results: &[Arc<RoundResult>],
    ) -> Result<Option<String>, Error> {
        if from.key == to.key && from.module.0.iter().map(|step| &step.key).eq(to.module.0.iter().map(|step| &step.key))
        {
            return Ok(None);
        }
        let disagrees = |round: &RoundResult| {
            let is_deleted = |one: &ResourceChange| one.address == *from && one.change.action() == Some(Action::Delete);
            round.changes.iter().flatten().any(is_deleted)
                && !round.pairs.iter().any(|pair| (&pair.0, &pair.1) == (from, to))
        };
        let mut own = self.context.targets.iter().zip(results).filter(|(target, _)| target.root == root);
        if let Some((other, _)) = own.find(|(_, round)| disagrees(round)) {
            return Ok(Some(format!("{} has another object at this address", other.label)));
        }
        if !self.unplanned_users.contains_key(&root) {
            self.unplanned_users.insert(root, unplanned_user(self.context, root, results)?);
        }
        Ok(self.unplanned_users[&root].clone())
    }

    /// Drops the inputs and moves that `results` do not confirm, and returns whether there were any.
    pub(super) fn drop_wrong_at_calls(&mut self, before: &[Arc<RoundResult>], results: &[Arc<RoundResult>]) -> bool {
        let (mut wrong_inputs, mut wrong_moves) = (BTreeSet::new(), BTreeSet::new());
        for ((before, now), target) in before.iter().zip(results).zip(self.context.targets) {
            let moves = self
                .current
                .moves
                .iter()
                .filter(|(key, _)| key.0 == target.root && !self.confirmed.moves.contains_key(key));
            let used = HashSet::<_>::from_iter(now.recorded.modules.values());
            let inputs = self
                .current
                .inputs
                .iter()
                .filter(|(at, _)| used.contains(&at.module) && !self.confirmed.inputs.contains_key(at));
            let (moves, inputs) = (Vec::from_iter(moves), Vec::from_iter(inputs));

            let destroyed = now
                .changes
                .iter()
                .flatten()
                .filter(|one| matches!(one.change.action(), Some(Action::Replace | Action::Delete)));
            let destroyed = HashSet::<_>::from_iter(destroyed.map(|one| &one.address));
            let is_lost = moves.iter().filter(|((_, from), to)| destroyed.contains(from) || destroyed.contains(to));
            wrong_moves.extend(is_lost.map(|(key, _)| (*key).clone()));

            let open =
                now.repair_candidates.iter().map(|one| (&one.address, one.delta.as_ref().map(|delta| &delta.path)));
            let open = HashSet::<_>::from_iter(open);
            let persists = |repair: &InputRepair| open.contains(&(&repair.subject.0, repair.subject.1.as_ref()));
            let mut suspects = Vec::from_iter(inputs.iter().filter(|(_, repair)| persists(repair)));

            let fails = now.errors.len() > before.errors.len() || (now.changes.is_none() && before.changes.is_some());
            let text =
                String::from_iter(now.errors.iter().map(|error| format!("{} {}\n", error.summary, error.detail)));
            if fails && text.to_lowercase().contains("move") && !moves.is_empty() {
                wrong_moves.extend(moves.iter().map(|(key, _)| (*key).clone()));
            } else if fails {
                let named = inputs.iter().filter(|(at, _)| at.path.iter().any(|name| text.contains(name)));
                let named = Vec::from_iter(named);
                suspects.extend(if named.is_empty() { inputs.iter().collect() } else { named });
                wrong_moves.extend(moves.iter().filter(|_| inputs.is_empty()).map(|(key, _)| (*key).clone()));
            }
            for address in added_differences(before, now) {
                let call = address.as_ref().and_then(|address| now.recorded.call_of(address)).map(|(call, _)| call);
                let here = || {
                    inputs.iter().filter(|(at, _)| call.is_some_and(|call| (call.0, &call.1) == (at.module, &at.block)))
                };
                // Harm outside the call came through its outputs, so any input may have done it.
                let near =
                    if here().next().is_some() || call.is_some() { here().collect() } else { Vec::from_iter(&inputs) };
                let has_guess = near.iter().any(|(_, repair)| repair.is_guess);
                suspects.extend(near.into_iter().filter(|(_, repair)| repair.is_guess == has_guess));
            }
            wrong_inputs.extend(suspects.into_iter().map(|(at, _)| (*at).clone()));
        }
        let has_wrong = !wrong_inputs.is_empty() || !wrong_moves.is_empty();
        for location in wrong_inputs {
            self.current.inputs.remove(&location);
            self.failures.insert(location, 1);
        }
        self.current.moves.retain(|key, _| !wrong_moves.contains(key));
        self.failed_moves.extend(wrong_moves);
        has_wrong
    }
}

/// The object's present value, if the input is what gives the argument its new one and the value is fit for code.
fn present_value(input: &CallInput, candidate: &RepairCandidate) -> Option<Value> {
    let (delta, default) = (candidate.delta.as_ref()?, input.default.as_ref()?);
    // As in `name = coalesce(var.role_name, "a default")`.
    let is_namesake = default.is_null()
        && !is_empty(&delta.before)
        && delta.path.last().is_some_and(|name| input.name.ends_with(name));
    let is_cause =
        input.is_whole || is_namesake || (!delta.unknown && !is_empty(default) && is_equivalent(default, &delta.after));
    let is_secret = delta.sensitive || reads_as_secret(&input.name, &delta.before);
    (is_cause && !is_secret && is_plain(&delta.before) && !is_equivalent(default, &delta.before))
        .then(|| delta.before.clone())
}

/// The instances with a difference that the round before did not have. An object that was to be created or replaced may
/// show any update, now that it is kept. An output has no address.
fn added_differences(before: &RoundResult, now: &RoundResult) -> Vec<Option<Address>> {
    let mut known: HashMap<&str, Vec<&Difference>> = HashMap::new();
    before.result.differences.iter().for_each(|old| known.entry(&old.address).or_default().push(old));
    let is_added = |new: &&Difference| {
        let covers = |old: &&Difference| match old.action {
            PlannedAction::Update => new.action == old.action && new.path == old.path,
            PlannedAction::Create | PlannedAction::Replace => new.action != PlannedAction::Delete,
            _ => new.action == old.action,
        };
        new.attribution == Attribution::Upgrade
            && !known.get(new.address.as_str()).is_some_and(|old| old.iter().any(covers))
    };
    // A plan that failed has not shown everything.
    let compared = now.result.differences.iter().filter(|_| before.errors.is_empty());
    compared.filter(is_added).map(|new| new.address.parse().ok()).collect()
}
