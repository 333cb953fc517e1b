//! The `set` operation: adds an argument or nested block where it is missing.

use super::nulls::or_else;
use super::{RuleRun, append, cannot_convert, flag};
use crate::analysis::Decision;
use crate::hcl::{Expr, Item, ItemId};
use crate::rewrite::draft::Draft;
use crate::rewrite::nested::{self, Place};
use crate::rewrite::unhandled::is_settled_later;
use crate::rules::{Set, SetValue};
use crate::schema::Subject;

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, set: &'a Set) {
    let Some((name, parents)) = set.path.split_last() else { return };
    if set.create && !matches!(set.value, SetValue::Unknown) {
        create_parents(run, set, Vec::new(), parents);
    }
    for place in nested::places(run.draft.body(&[]), parents) {
        let is_present = nested::named(run.draft.body(&place), name).next().is_some();
        match &set.value {
            _ if run.rule.is_for_null && (run.is_repeat || !passes_null(run, name, &place)) => {}
            SetValue::Unknown if run.rule.is_for_null => {
                let given = run.draft.body(&place).get(name).map(|item| item.id);
                flag::report(run, &place, given, &set.path);
            }
            SetValue::Unknown if is_present || (run.context.file.is_override && place.is_empty()) => {}
            SetValue::Unknown
                if run.is_repeat && is_settled_later(run.context, run.draft, &set.path, run.rule.major) => {}
            SetValue::Unknown => flag::report(run, &place, None, &set.path),
            _ if !is_wanted(run, set, &place) => {}
            SetValue::Block if is_present => {}
            SetValue::Block => block(run, set, &place),
            SetValue::Value(value) => attribute(run, set, value, &place),
        }
    }
}

fn passes_null(run: &RuleRun, name: &str, place: &[ItemId]) -> bool {
    let at = run.draft.position(run.context.module, place);
    run.draft.body(place).value(name).is_some_and(|value| run.context.may_be_null(value, &at, true))
}

fn is_wanted(run: &RuleRun, set: &Set, place: &[ItemId]) -> bool {
    if set.pin { run.may_pin(place) } else { run.may_add(place) }
}

/// Adds the missing parent blocks where the rule will put something into them. The guard is read from inside them, so
/// it is first tried on a copy.
fn create_parents<'a>(run: &mut RuleRun<'_, '_, 'a>, set: &'a Set, place: Place, parents: &[String]) {
    let Some((first, rest)) = parents.split_first() else { return };
    if !is_wanted(run, set, &place) {
        return;
    }
    let mut trial = Draft::new(run.draft.item.clone());
    let innermost = parents.iter().fold(place.clone(), |place, name| {
        let block = Item::block(name, &[], Vec::new());
        let id = block.id;
        trial.body_mut(&place).items.push(block);
        [&place[..], &[id]].concat()
    });
    let mut scope = crate::rewrite::scope::Scope::new(run.context, &trial, run.rule, &innermost).about(None);
    let has_value = !matches!(&set.value, SetValue::Value(value) if scope.evaluate(value).is_null());
    let blocks = match scope.guard().for_pin().filter(|needed| has_value && needed.as_bool() != Some(false)) {
        Some(needed) => run.open_blocks(&place, first, &needed),
        None => nested::named(run.draft.body(&place), first).map(|item| item.id).collect(),
    };
    for block in blocks {
        create_parents(run, set, [&place[..], &[block]].concat(), rest);
    }
}

/// The condition under which to write `path`, which is absent at `place`. `None` if it is not to be written.
pub fn condition(run: &mut RuleRun, path: &[String], place: &[ItemId]) -> Option<Expr> {
    let (guard, at) = (run.scope(place).about(None).guard(), run.draft.holder(place));
    match (&guard.condition, guard.decision) {
        (Some(_), _) => {}
        (None, Decision::Assumed(holds)) => run.assumed(at, path, holds),
        (None, _) => run.undecided(at, path),
    }
    guard.for_pin().filter(|condition| condition.as_bool() != Some(false))
}

fn block(run: &mut RuleRun, set: &Set, place: &[ItemId]) {
    let Some(condition) = condition(run, &set.path, place) else { return };
    let mut block = Item::block(&set.path[set.path.len() - 1], &[], Vec::new());
    nested::narrow(&mut block, &condition);
    let id = block.id;
    append(run.draft.body_mut(place), block);
    report(run, set, id, &format!("A `{}` block is added.", set.path));
}

fn attribute<'a>(run: &mut RuleRun<'_, '_, 'a>, set: &'a Set, template: &'a Expr, place: &[ItemId]) {
    let name = &set.path[set.path.len() - 1];
    let existing = nested::named(run.draft.body(place), name).next().map(|item| (item.id, item.value().cloned()));
    let at = run.draft.position(run.context.module, place);
    let is_silent = set.pin && run.draft.enclosing.is_none();
    let means_default =
        |value: &Expr| (!run.is_on_input() || run.rule.is_for_null) && run.context.may_be_null(value, &at, is_silent);
    if existing.as_ref().is_some_and(|(_, value)| !value.as_ref().is_some_and(means_default)) {
        return;
    }
    let Some(condition) = condition(run, &set.path, place) else { return };
    let template = run.chosen(template, &set.alternatives, &set.path);
    let mut scope = run.scope(place).about(None);
    let otherwise = set.otherwise.as_ref().map_or_else(Expr::null, |otherwise| scope.evaluate(otherwise));
    let value = condition.choose(&scope.evaluate(template), &otherwise);
    let filled = existing.and_then(|(id, old)| Some((id, or_else(&scope, &old?, &value, set.pin))));
    let data_sources = scope.data_sources;
    if let Some(reason) = value.as_error() {
        return run.draft.failed(run.rule, run.draft.holder(place), &set.path, &cannot_convert(&set.path, reason));
    }
    if value.is_null() && !(template.is_null() && filled.is_none() && run.rule.subject == Subject::Module) {
        return;
    }
    run.adopt(data_sources);
    match filled {
        Some((id, filled)) => {
            run.draft.get_mut(place, id).into_iter().for_each(|item| item.set_value(&filled));
            let fallback = if set.pin { "keeps the old default" } else { "gets the value that the new version needs" };
            report(run, set, id, &format!("Where `{}` is null, it {fallback}.", set.path.join(".")));
        }
        None => {
            let item = Item::attribute(name, &value);
            let id = item.id;
            append(run.draft.body_mut(place), item);
            run.draft.supplied.push(id);
            let what = if set.pin { describe_pin(&set.path, &value) } else { format!("`{}` is added.", set.path) };
            report(run, set, id, &what);
        }
    }
}

fn report(run: &mut RuleRun, set: &Set, at: ItemId, what: &str) {
    if set.pin {
        run.draft.pinned(run.rule, at, &set.path, what)
    } else {
        run.draft.edited(run.rule, at, &set.path, what)
    }
}

/// The message for a pinned default. Only a literal, which comes from the rule, is shown, so that the user's own values
/// stay out of findings.
pub fn describe_pin(path: &[String], value: &Expr) -> String {
    match value.is_literal() && !value.text().contains('\n') {
        true => format!("`{} = {}` keeps the old default.", path.join("."), value.text()),
        false => format!("`{}` is set to keep the old default.", path.join(".")),
    }
}
