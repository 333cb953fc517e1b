//! One module's record, and the blocks that belong beside its own resources.

use std::collections::{BTreeMap, HashSet};

use super::Input;
use super::blocks::{Block, BlockKind, Key};
use super::code::resources;
use super::dialect::Feature;
use crate::model::{Handover, ModuleOutcome, WantedAction, WantedStep};
use crate::project::record::{Progress, Record};
use crate::project::{Module, ModuleId};
use crate::rules::Hop;

/// The module's record with this run's hops and steps in it.
pub fn record(input: &Input, module: ModuleId, outcome: &ModuleOutcome) -> Record {
    let mut record = input.records.of(module).clone();
    let is_preparing = input.selection.prepare.is_some();
    for hop in input.hops.iter().filter(|_| !is_preparing) {
        let Some((start, pending)) = hop.modules.get(&module).zip(outcome.hops.get(&hop.provider.name)) else {
            continue;
        };
        let progress = match record.providers.remove(&hop.provider.name) {
            Some(earlier) if earlier.to >= hop.to => Progress { pending: pending.clone(), ..earlier },
            _ => Progress { from: start.from.clone(), to: hop.to.clone(), pending: pending.clone() },
        };
        record.providers.insert(hop.provider.name.clone(), progress);
        record.steps.iter_mut().for_each(|step| note_if_gone(step, hop));
    }

    let fresh: HashSet<_> = outcome.steps.iter().map(|step| (&step.from, &step.to)).collect();
    record.steps.retain(|step| !fresh.contains(&(&step.from, &step.to)));
    for mut step in outcome.steps.iter().cloned() {
        if is_preparing && let WantedAction::Retype { handover, old_type_gone, .. } = &mut step.action {
            // Preparing is for those who cannot edit a state, and the old provider stays.
            *old_type_gone = false;
            if *handover == Handover::Type {
                *handover = Handover::Import;
            }
        }
        record.steps.push(step);
    }
    let known: HashSet<_> = outcome.expected.iter().map(|e| (&e.address, &e.difference.path)).collect();
    record.expected.retain(|expected| !known.contains(&(&expected.address, &expected.difference.path)));
    record.expected.extend(outcome.expected.iter().cloned());
    record.expected.sort_by_cached_key(|expected| (expected.address.clone(), expected.difference.path.dotted()));
    record
}

/// A step from an earlier run may still be unapplied somewhere when its old type leaves the provider.
fn note_if_gone(step: &mut WantedStep, hop: &Hop) {
    if let WantedAction::Retype { old_type_gone: gone @ false, .. } = &mut step.action {
        let rule = hop.provider.packs.iter().flat_map(|pack| &pack.rules).find(|rule| rule.id == step.rule);
        *gone = rule.and_then(|rule| rule.removed.as_ref()).is_some_and(|removed| *removed <= hop.to);
    }
}

/// The recorded steps that still fit the code: the new resource is declared or replaced in its turn, and the old one
/// has not come back. Only this run's steps have a place already.
pub fn live_steps(module: &Module, record: &Record) -> Vec<WantedStep> {
    let is_fresh = |step: &WantedStep| !step.file.is_empty();
    let mut places = if record.steps.iter().all(is_fresh) { Default::default() } else { resources(module) };
    let mut live = BTreeMap::new();
    for (at, step) in record.steps.iter().enumerate().rev() {
        let is_retype = matches!(step.action, WantedAction::Retype { .. });
        let place = match places.get(&step.to) {
            _ if is_fresh(step) => (step.file.as_str(), step.line),
            Some(place) if !is_retype || !places.contains_key(&step.from) => *place,
            _ => continue,
        };
        if is_retype {
            places.insert(step.from.clone(), place);
        }
        live.insert(at, WantedStep { file: place.0.to_owned(), line: place.1, ..step.clone() });
    }
    live.into_values().collect()
}

/// Inside a module, `moved` and `removed` cover every instance of every caller.
pub fn own_block(step: &WantedStep, taken: &HashSet<Key>, can: &dyn Fn(Feature) -> bool) -> Option<Block> {
    let WantedAction::Retype { handover, old_type_gone, .. } = step.action else { return None };
    if [BlockKind::Moved, BlockKind::Removed].iter().any(|kind| taken.contains(&Key::new(*kind, step.from.as_str()))) {
        None
    } else if handover == Handover::Moved && can(Feature::MovedAcrossTypes) {
        Some(Block::moved(step.from.as_str(), step.to.as_str(), Feature::MovedAcrossTypes))
    } else {
        (!old_type_gone && can(Feature::Removed)).then(|| Block::removed(step.from.as_str()))
    }
}
