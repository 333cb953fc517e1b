//! Runs an operation on a call's input: in each object that holds its key, and from there to wherever the value goes.

use super::RuleRun;
use super::placing::shared_depth;
use crate::hcl::{Entry, Expr, Item};
use crate::model::ELEMENT;
use crate::rewrite::draft::Draft;
use crate::rewrite::inputs::{Visit, each_object};
use crate::rules::{Both, Conversion, Convert, Operation, Rule, SetValue};

/// `local` is the rule as such an object sees it.
pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, local: &'a Rule) {
    let (operation, context) = (&run.rule.operation, run.context);
    // An earlier run has left the old keys in the values that it wrapped.
    let mut keys = if run.is_repeat { Vec::new() } else { names(local) };
    // A move must see the objects that it leaves, and what is at its target already.
    keys.extend(
        operation
            .path()
            .iter()
            .chain(operation.target().into_iter().flatten())
            .map(String::as_str)
            .filter(|_| !run.is_repeat),
    );
    let visit = Visit { keys: &keys, creates: matches!(operation, Operation::Set(set) if set.create) };
    let (urgency, is_repeat, is_nested) = (run.urgency, run.is_repeat, run.is_nested);
    let operate = |draft: &mut Draft<'a>| {
        // The trail is for references, and they can only name outputs.
        let trail = std::mem::take(&mut draft.trail);
        RuleRun { context, draft, rule: local, urgency, is_repeat, is_nested }.operate();
        draft.trail = trail;
    };
    let Operation::Convert(convert @ Convert { from, to, .. }) = operation else {
        return each_object(context, run.draft, operation.parent(), visit, &mut |object| operate(object));
    };
    let (shared, stand_in) = (shared_depth(from, to), local.paths().1[0].as_str());
    if shared + 1 == from.len() && shared + 1 == to.len() {
        return each_object(context, run.draft, operation.parent(), visit, &mut |object| operate(object));
    }

    each_object(context, run.draft, &from[..shared], visit, &mut |holder| {
        let (before, outer) = (holder.clone(), holder.enclosing.as_ref().map_or(0, |it| it.conditions.len()));
        let mut value = Expr::null();
        each_object(context, holder, &operation.parent()[shared..], visit, &mut |object| {
            operate(object);
            let conditions = object.enclosing.iter().flat_map(|enclosing| &enclosing.conditions[outer..]);
            let condition = conditions.fold(Expr::bool(true), |all, one| all.and_then(one));
            let Some(moved) = object.body(&[]).value(stand_in) else { return };
            value = condition.choose(moved, &value);
            if shared + 1 < from.len() {
                object.body_mut(&[]).get_mut(stand_in).into_iter().for_each(Item::discard);
            }
        });
        let mut run = RuleRun { context, draft: holder, rule: local, urgency, is_repeat, is_nested };
        if !place(&mut run, stand_in, &value, &to[shared..], &convert.both) {
            let at = before.body(&[]).get(&from[shared]).map_or(before.item.id, |item| item.id);
            let why = format!("`{}` cannot move to `{}`, which is in no object.", from.dotted(), to.dotted());
            *holder = before;
            holder.failed(local, at, &from[shared..], &why);
        }
    });
}

/// Puts the value at `to`, and deletes its stand-in. Returns whether there was a place for it.
fn place(run: &mut RuleRun, stand_in: &str, value: &Expr, to: &[String], both: &Both) -> bool {
    let Some((name, parents)) = to.split_last() else { return false };
    let is_spread = parents.iter().any(|name| name == ELEMENT);
    let is_new = !is_spread && run.is_on_input() && run.draft.body(&[]).get(&to[0]).is_none() && !value.is_null();
    if let Some(id) = run.draft.body(&[]).get(stand_in).map(|item| item.id)
        && let Some(item) = run.draft.get_mut(&[], id)
    {
        // A new object takes the old argument's line and comments.
        if is_new {
            let nest = |inner, name: &String| Expr::object(&[Entry::keyed(Expr::key(name), inner)], false);
            item.set_value(&to[1..].iter().rev().fold(value.clone(), nest));
            item.rename(&to[0]);
            return true;
        }
        item.discard();
    }
    if value.is_null() {
        return true;
    }
    let (context, rule, urgency, mut is_placed) = (run.context, run.rule, run.urgency, is_spread);
    each_object(context, run.draft, parents, Visit { keys: &[name], creates: true }, &mut |object| {
        RuleRun::new(context, object, rule, urgency, false).insert(
            Vec::new(),
            &[],
            Item::attribute(name, value),
            None,
            both,
        );
        is_placed = true;
    });
    is_placed
}

/// Every name that the rule may read as a key, and the functions that it calls.
fn names(rule: &Rule) -> Vec<&str> {
    let (mut names, mut expressions) = (vec![rule.operation.path()[0].as_str()], Vec::from_iter(&rule.when));
    match &rule.operation {
        Operation::Convert(convert) => {
            names.extend(convert.with.iter().map(String::as_str));
            expressions.extend(convert.default.iter().chain(&convert.alternatives));
            expressions.extend(if let Conversion::Value(value) = &convert.value { Some(value) } else { None });
            expressions.extend(if let Both::Combine(combine) = &convert.both { Some(combine) } else { None });
        }
        Operation::Set(set) => {
            expressions.extend(set.otherwise.iter().chain(&set.alternatives));
            expressions.extend(if let SetValue::Value(value) = &set.value { Some(value) } else { None });
        }
        _ => {}
    }
    let nodes = expressions.into_iter().flat_map(Expr::nodes);
    names.extend(nodes.filter_map(|node| node.as_name().or(node.attribute_name()).or(node.function_name())));
    names
}
