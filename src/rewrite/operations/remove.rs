//! The `remove` operation: deletes an argument or nested block.

use super::RuleRun;
use crate::hcl::Expr;
use crate::model::Kind;
use crate::rewrite::nested;
use crate::rewrite::note::{Note, sentences};
use crate::rewrite::trail::Effect;
use crate::rules::Remove;

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, remove: &'a Remove) {
    let (rule, path) = (run.rule, &remove.path[..]);
    let (mut is_gone, mut may_be_absent) = (false, false);
    for (place, id) in run.draft.find(path) {
        if nested::named(run.draft.body(&place), &path[path.len() - 1]).any(|item| run.draft.holds_unconverted(item)) {
            continue;
        }
        let condition = match &rule.when {
            Some(_) => run.scope(&place).about(run.draft.get(&place, id)).guard().condition,
            None => Some(Expr::bool(true)),
        };
        let Some(condition) = condition.filter(|condition| condition.as_bool().is_some() || !run.is_on_input()) else {
            run.undecided(id, path);
            continue;
        };
        if condition.as_bool() == Some(false) {
            continue;
        }
        let each = run.draft.get(&place, id).and_then(nested::dynamic).filter(|_| condition.as_bool().is_none());
        let is_map = each.is_some_and(|each| {
            run.context.resolver.is_map(each.for_each, &run.draft.position(run.context.module, &place))
        });
        let narrow = if is_map { nested::narrow_map } else { nested::narrow };
        let Some(item) = run.draft.get_mut(&place, id) else { continue };
        may_be_absent |= item.as_block().is_some();
        let held_nothing = item.value().is_some_and(Expr::is_null);
        let what = match (condition.as_bool(), item.value()) {
            (Some(_), _) => {
                item.discard();
                is_gone = true;
                "is removed"
            }
            (None, Some(value)) => {
                item.set_value(&condition.choose(&Expr::null(), value));
                "is left unset where it no longer applies"
            }
            (None, None) => {
                narrow(item, &condition.negated());
                "is left out where it no longer applies"
            }
        };
        let what = format!("`{}` {what}.", path.join("."));
        match held_nothing {
            true => run.draft.notes.push(Note::of(
                rule,
                Kind::Rewritten,
                id,
                path,
                sentences([Some(what.as_str()), Some("It was null.")]),
            )),
            false => run.draft.edited(rule, id, path, &what),
        }
    }
    // A guarded removal drops a value, not the argument itself, unless it says how to read it.
    if rule.when.is_none() || (remove.read.is_some() && run.concerns_reads(is_gone)) {
        run.draft.trail.removed(rule, path, remove.read.as_ref(), run.urgency);
    } else if may_be_absent {
        run.draft.trail.push(Some(rule), rule.major, path, Effect::Optional);
    }
}
