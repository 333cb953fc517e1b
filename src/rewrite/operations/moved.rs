//! The `moved` and `forget` operations: ask for state steps on the objects inside a called module.

use super::RuleRun;
use crate::analysis::Decision;
use crate::eval::instantiate;
use crate::hcl::Expr;
use crate::model::{CallStep, Key, Kind, MovedInstance};
use crate::rewrite::note::Note;
use crate::rules::Moved;

/// As many locals as may lie between an input and the list that it names.
const MAX_LOCALS: usize = 8;

pub fn apply(run: &mut RuleRun, moved: &Moved) {
    // A step for an object that does not exist does nothing, so a guard in doubt holds.
    if run.context.file.is_override || run.scope(&[]).about(None).guard().decision == Decision::Certain(false) {
        return;
    }
    let (rule, at, mut is_assumed) = (run.rule, run.draft.item.id, false);
    let instances = instances(run, moved, &mut is_assumed).filter(|_| moved.needs_inputs || !is_assumed);
    let from = &moved.from;
    if moved.needs_inputs && instances.is_none() {
        let why = format!(
            "The objects of `{from}` get addresses that depend on values which tfhop cannot see. Write a `moved` block \
             for each, or the next apply destroys them."
        );
        return run.draft.failed(rule, at, &[], &why);
    }
    if moved.needs_inputs && is_assumed {
        let message = format!(
            "The steps for `{from}` hold for {}. With other values, check that the plan destroys none of its objects.",
            run.inputs_in_sight()
        );
        run.draft.notes.push(Note::of(rule, Kind::Review, at, &[], message));
    }
    if instances.as_ref().is_some_and(Vec::is_empty) {
        return;
    }
    if let Some(review) = &rule.review {
        run.draft.notes.push(Note::of(rule, Kind::Review, at, &[], review));
    }
    run.expect();
    let (from, to, expressions) = (from.clone(), moved.to.clone(), moved.expressions.clone());
    let has_new_keys = moved.key.is_some() || moved.call_key.is_some();
    let is_repeated = run.draft.body(&[]).get("for_each").is_some() && moved.call_key.is_none();
    let needs_state =
        (has_new_keys && instances.is_none() || expressions.exists.is_some() || expressions.import_id.is_some())
            || (is_repeated || run.context.original.is_repeated())
            || to.iter().any(|to| !to.module.is_root() || !from.module.is_root())
            || to.is_none();
    let (rule, advice, keep) = (rule.id.clone(), rule.manual.clone(), moved.keep);
    run.draft.call_steps.push(CallStep { rule, from, to, instances, expressions, advice, needs_state, keep });
}

/// The old and new key of each instance, if the code shows them.
fn instances(run: &RuleRun, moved: &Moved, is_assumed: &mut bool) -> Option<Vec<MovedInstance>> {
    let mut value = |template: &Expr, key: &Expr| {
        let mut scope = run.scope(&[]).about(None);
        scope.bind("key", key.clone());
        let mut value = scope.evaluate(template);
        let declared = run.context.resolver.declarations(run.context.module);
        for _ in 0..MAX_LOCALS {
            value = instantiate(&value, &mut |node: &Expr| match node.dotted().as_deref() {
                Some(["local", name]) => declared.local(name).cloned(),
                _ => None,
            });
        }
        let values = run.context.resolver.deployed().values(&value, scope.at());
        *is_assumed |= !value.is_literal();
        value
            .value()
            .or_else(|| values.seen[..].first().filter(|_| values.are_literals() && values.seen.len() == 1)?.value())
    };
    let keys = value(moved.keys.as_ref()?, &Expr::null())?;
    let instance = |old: &serde_json::Value| {
        let mut key = |template: &Expr| Key::of_value(&value(template, &Expr::from_value(old))?);
        let from = Key::of_value(old)?;
        let to = moved.key.as_ref().map_or(Some(from.clone()), &mut key)?;
        Some(MovedInstance { from, to, call: moved.call_key.as_ref().map_or(Some(None), key)? })
    };
    keys.as_array()?.iter().map(instance).collect()
}
