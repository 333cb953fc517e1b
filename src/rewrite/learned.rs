//! Writes the values that repair took from a plan.

use super::draft::Draft;
use super::nested::{self, Place};
use super::note::Note;
use super::operations::append;
use crate::hcl::{Expr, Item};
use crate::model::{AttributePath, Kind, PathStep, Risk};

pub const RULE: &str = "tfhop/repair";

/// Writes one value. A path without indexes stands for every nested block that the code has. It leaves alone what the
/// user wrote or a rule converted, and any other path that does not lead to exactly one place in the code.
pub fn write(draft: &mut Draft, path: &AttributePath, value: &serde_json::Value, reason: &str) {
    let steps = Vec::from_iter(path.steps());
    let Some((&PathStep::Name(name), blocks)) = steps.split_last() else { return };
    let mut trial = draft.clone();
    let mut places = nested::places(trial.body(&Place::new()), &path[..path.len() - 1]);
    if path.has_indexes() || places.is_empty() {
        places = Vec::from_iter(enter(&mut trial, blocks));
    }
    let written = places.iter().filter(|place| write_at(&mut trial, place, name, path, value, reason));
    if written.count() > 0 {
        *draft = trial;
    }
}

/// Returns whether it wrote anything.
fn write_at(
    draft: &mut Draft,
    place: &Place,
    name: &str,
    path: &AttributePath,
    value: &serde_json::Value,
    reason: &str,
) -> bool {
    if nested::named(draft.body(place), name).any(|written| !draft.supplied.contains(&written.id)) {
        return false;
    }
    let (value, body) = (Expr::from_value(value), draft.body_mut(place));
    let id = match body.items.iter_mut().find(|item| nested::name(item) == name) {
        Some(pinned) => {
            pinned.set_value(&value);
            pinned.id
        }
        None => {
            let item = Item::attribute(name, &value);
            let id = item.id;
            append(body, item);
            id
        }
    };

    let names = AttributePath::from(&path[..]);
    let mut note = Note::new(RULE, Kind::Review, id, reason);
    // This replaces a rule's request to fill the argument in, or the rule's own pin.
    let holder = draft.holder(place);
    let is_answered = |old: &mut Note| old.finding.path.as_ref() == Some(&names) && (old.at == id || old.at == holder);
    for old in draft.notes.extract_if(.., is_answered) {
        (note.finding.guide, note.finding.security) = (old.finding.guide, old.finding.security);
    }
    if note.finding.security {
        note.finding.risk = Risk::Exposure;
        note.finding.message += " This keeps the weaker security setting.";
    }
    (note.finding.path, note.finding.pinned) = (Some(names), true);
    draft.notes.push(note);
    true
}

fn enter(draft: &mut Draft, mut steps: &[PathStep]) -> Option<Place> {
    let mut place = Place::new();
    while let [PathStep::Name(name), rest @ ..] = steps {
        let (index, rest) = if let [PathStep::Index(index), rest @ ..] = rest { (*index, rest) } else { (0, rest) };
        let blocks: Vec<&Item> = nested::named(draft.body(&place), name).collect();
        let is_countable = |item: &&Item| {
            item.as_block().is_some()
                && nested::dynamic(item).is_none_or(|each| blocks.len() == 1 && each.single().is_some())
        };
        let id = match blocks.get(index) {
            _ if !blocks.iter().all(is_countable) => return None,
            Some(block) => block.id,
            None if index == 0 => {
                let block = Item::block(name, &[], Vec::new());
                let id = block.id;
                append(draft.body_mut(&place), block);
                id
            }
            None => return None,
        };
        place.push(id);
        steps = rest;
    }
    steps.is_empty().then_some(place)
}
