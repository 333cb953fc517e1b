//! The `move` and `convert` operations: give an argument a new path, a new value, or both.

use super::nulls::{handles_null, or_else, unless_null};
use super::placing::shared_depth;
use super::{RuleRun, cannot_convert, spellings};
use crate::analysis::Decision;
use crate::hcl::{Expr, Item, ItemId};
use crate::model::Kind;
use crate::rewrite::nested::{self, Place};
use crate::rewrite::note::Note;
use crate::rewrite::scope::Scope;
use crate::rules::{Both, Conversion, Convert};

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, convert: &'a Convert) {
    let sources = sources(run, convert);
    let had = run.draft.notes.len();
    let unset = unset_places(run, convert, &sources);
    let depth = shared_depth(&convert.from, &convert.to);
    for (place, id) in &sources {
        let is_attribute = run.draft.get(place, *id).is_some_and(|item| item.value().is_some());
        if !run.holds(place, Some(*id)) {
            continue;
        }
        let is_rival = |(other, _): &(Place, ItemId)| {
            other != place && other[..depth] == place[..depth] && !exclude_each_other(run, place, other)
        };
        if is_attribute
            && depth < place.len()
            && !matches!(convert.both, Both::Combine(_))
            && sources.iter().any(is_rival)
        {
            let why = format!("`{}` is set in several blocks, but `{}` takes one value.", convert.from, convert.to);
            run.draft.failed(run.rule, *id, &convert.from, &why);
            continue;
        }
        one(run, convert, place, *id);
    }
    for place in unset {
        pin_default(run, convert, &place);
    }
    let fired = run.draft.notes[had..].iter().any(|note| note.finding.kind != Kind::Manual && !note.finding.pinned);
    if !convert.keep && run.concerns_reads(fired) {
        run.draft.trail.converted(run.rule, convert, run.urgency);
    }
    if fired && convert.from == convert.to && convert.read.is_none() && matches!(convert.value, Conversion::Table(_)) {
        run.draft.trail.flagged(run.rule, &convert.from, Kind::Review);
    }
}

/// Whether the two places lie in dynamic blocks with opposite conditions, so that only one of them exists.
fn exclude_each_other(run: &RuleRun, one: &[ItemId], other: &[ItemId]) -> bool {
    let along = |place| nested::along(run.draft.body(&[]), place);
    let parting = along(one).into_iter().zip(along(other)).find(|(one, other)| one.id != other.id);
    let condition = |item| Some(nested::dynamic(item)?.single()?.condition);
    let conditions = parting.and_then(|(one, other)| condition(one).zip(condition(other)));
    conditions.is_some_and(|(one, other)| one.negated().same_as(&other))
}

/// Each item to convert. Where the argument itself is absent, the first sibling that it is combined with stands in.
fn sources(run: &RuleRun, convert: &Convert) -> nested::Found {
    let mut found = run.draft.find(&convert.from);
    for sibling in &convert.with {
        let path = [&convert.from[..convert.from.len() - 1], std::slice::from_ref(sibling)].concat();
        for (place, id) in run.draft.find(&path) {
            if !found.iter().any(|(other, _)| *other == place) {
                found.push((place, id));
            }
        }
    }
    found
}

fn unset_places(run: &RuleRun, convert: &Convert, sources: &[(Place, ItemId)]) -> Vec<Place> {
    if convert.default.is_none() {
        return Vec::new();
    }
    let places = nested::places(run.draft.body(&[]), &convert.from[..convert.from.len() - 1]).into_iter();
    places.filter(|place| run.may_pin(place) && !sources.iter().any(|(other, _)| other == place)).collect()
}

fn template<'a>(run: &mut RuleRun<'_, '_, 'a>, convert: &'a Convert) -> Option<&'a Expr> {
    let Conversion::Value(value) = &convert.value else { return None };
    Some(run.chosen(value, &convert.alternatives, &convert.to))
}

fn converted(scope: &mut Scope, convert: &Convert, template: Option<&Expr>, old: &Expr) -> Expr {
    // Each branch of a conditional is converted by itself, so that a literal one folds. In a change in place, a branch
    // that the guard excludes stays as it is.
    if let Some((condition, then, otherwise)) = old
        .branches()
        .filter(|(_, a, b)| template.is_some() && [a, b].iter().any(|branch| branch.is_literal() && !branch.is_null()))
    {
        let mut branch = |branch: &Expr| {
            scope.bind("old", branch.clone());
            let is_exempt = convert.from == convert.to && scope.guard().decision == Decision::Certain(false);
            if is_exempt { branch.clone() } else { converted(scope, convert, template, branch) }
        };
        return condition.choose(&branch(then), &branch(otherwise));
    }
    let mut fill = |scope: &mut Scope, old: &Expr| {
        scope.bind("old", old.clone());
        template.map_or_else(|| old.clone(), |template| scope.evaluate(template))
    };
    match template {
        Some(template) if convert.with.is_empty() && !handles_null(template) => unless_null(scope, old, &mut fill),
        Some(_) => fill(scope, old.bare()),
        None => spellings::respell(scope, &convert.value, old).unwrap_or_else(|| old.clone()),
    }
}

fn one<'a>(run: &mut RuleRun<'_, '_, 'a>, convert: &'a Convert, place: &[ItemId], id: ItemId) {
    let (rule, from, to) = (run.rule, &convert.from[..], &convert.to[..]);
    let template = template(run, convert);
    let Some(item) = run.draft.get(place, id) else { return };
    let source = Some(item).filter(|item| nested::name(item) == from[from.len() - 1]);
    let mut scope = run.scope(place).about(source);
    let mut is_pinned = false;
    let value = match source.map(|item| (item.value(), nested::dynamic(item))) {
        Some((None, each)) => template.map(|template| {
            let value = scope.evaluate(template);
            each.map_or(value.clone(), |each| each.lift(&value, &Expr::null()))
        }),
        other => {
            let mut old = other.and_then(|(value, _)| value.cloned()).unwrap_or_else(Expr::null);
            let means_default = source.is_none() || !run.is_on_input();
            let may_pin = means_default && !run.context.request.selection.adopt_defaults;
            if let Some(default) = convert.default.as_ref().filter(|_| may_pin) {
                let default = scope.evaluate(default);
                let filled = or_else(&scope, &old, &default, true);
                is_pinned = !filled.same_as(&old);
                old = if is_pinned { filled } else { old };
            }
            Some(converted(&mut scope, convert, template, &old))
        }
    };
    let doubt = source.and_then(Item::value).and_then(|old| spellings::doubt(&scope, &convert.value, old));
    let is_same = value.as_ref().is_none_or(|new| item.value().is_some_and(|old| old.same_as(new)));
    let (was_block, data_sources) = (item.as_block().is_some(), scope.data_sources);

    if let Some(doubt) = doubt {
        run.draft.notes.push(Note::of(rule, Kind::Review, id, to, format!("`{}` {doubt}", to.join("."))));
    }
    if let Some(reason) = value.as_ref().and_then(Expr::as_error) {
        return run.draft.failed(rule, id, from, &cannot_convert(from, reason));
    }
    let is_nothing = value.as_ref().is_some_and(Expr::is_null) && !convert.nullable;
    let is_dropped = is_nothing && (!is_same || convert.keep || from.len() != to.len());
    if (is_same && from == to && convert.with.is_empty()) || (is_dropped && convert.keep) {
        return;
    }
    run.adopt(data_sources);
    let name = &to[to.len() - 1];
    if !convert.keep {
        run.consume(place, &convert.with, id);
    }
    let holder = match (&value, run.draft.get_mut(place, id)) {
        (Some(value), _) if convert.keep => {
            run.relocate((place, id), (from, to), Some(Item::attribute(name, value)), &convert.both)
        }
        (_, Some(item)) if is_dropped => {
            item.discard();
            id
        }
        (_, Some(item)) => {
            match &value {
                Some(value) if was_block => item.replace(Item::attribute(name, value)),
                Some(value) if !is_same => item.set_value(value),
                _ => {}
            }
            run.relocate((place, id), (from, to), None, &convert.both)
        }
        _ => id,
    };
    let (old_name, new_name) = (convert.from.dotted(), convert.to.dotted());
    let what = match (is_dropped, from == to, is_same) {
        (true, ..) => format!("`{old_name}` is left out, which has the same effect."),
        (_, true, _) => format!("The value of `{old_name}` is converted."),
        (_, _, true) => format!("`{old_name}` is now `{new_name}`."),
        _ => format!("`{old_name}` is now `{new_name}`, with its value converted."),
    };
    match is_pinned {
        true => run.draft.pinned(rule, holder, to, &format!("{what} Where it is null, it keeps the old default.")),
        false => run.draft.edited(rule, holder, to, &what),
    }
}

fn pin_default<'a>(run: &mut RuleRun<'_, '_, 'a>, convert: &'a Convert, place: &[ItemId]) {
    let (from, to) = (&convert.from, &convert.to);
    let (depth, at) = (shared_depth(from, to), run.draft.position(run.context.module, place));
    let existing = nested::places(run.draft.body(&place[..depth]), &to[depth..to.len() - 1]);
    let is_set = |inner: &Place| {
        let there = run.draft.body(&[&place[..depth], inner].concat()).value(&to[to.len() - 1]);
        there.is_some_and(|value| !run.context.may_be_null(value, &at, false))
    };
    let Some(default) = convert.default.as_ref().filter(|_| !existing.iter().any(is_set)) else { return };
    let template = template(run, convert);
    let Some(condition) = super::set::condition(run, to, place) else { return };
    let mut scope = run.scope(place).about(None);
    let default = scope.evaluate(default);
    let value = condition.choose(&converted(&mut scope, convert, template, &default), &Expr::null());
    if let Some(reason) = value.as_error() {
        return run.draft.failed(run.rule, run.draft.holder(place), to, &cannot_convert(to, reason));
    }
    if value.is_null() && !(run.is_on_input() && (default.is_null() || convert.nullable)) {
        return;
    }
    let item = Item::attribute(&to[to.len() - 1], &value);
    let id = run.relocate((place, item.id), (from, to), Some(item), &Both::PreferNew);
    run.draft.pinned(run.rule, id, to, &super::set::describe_pin(to, &value));
}
