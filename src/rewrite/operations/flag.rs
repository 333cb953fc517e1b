//! The `flag` operation, which reports and edits nothing, and the findings of rules that are still drafts.

use super::RuleRun;
use crate::analysis::Decision;
use crate::hcl::ItemId;
use crate::model::{Kind, Risk};
use crate::rewrite::nested;
use crate::rewrite::note::{Note, advice, sentences};
use crate::rules::{Operation, Urgency};

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, path: &'a [String]) {
    if path.is_empty() && !run.context.file.is_override {
        report(run, &[], None, path);
    }
    for (place, id) in run.draft.find(path) {
        report(run, &place, Some(id), path);
    }
    if !path.is_empty() && run.rule.when.is_none() {
        run.draft.trail.flagged(run.rule, path, run.urgency.of_flag(run.rule));
    }
}

pub fn report(run: &mut RuleRun, place: &[ItemId], source: Option<ItemId>, path: &[String]) {
    let rule = run.rule;
    let item = source.and_then(|id| run.draft.get(place, id));
    let elsewhere;
    let (kind, doubt) = match run.scope(place).about(item).guard().decision {
        Decision::Certain(false) => return,
        Decision::Assumed(false) => {
            elsewhere = format!("This does not apply with {}, but may with others.", run.inputs_in_sight());
            (Kind::Review, Some(elsewhere.as_str()))
        }
        Decision::Certain(true) | Decision::Assumed(true) => (run.urgency.of_flag(rule), None),
        Decision::Open => (Kind::Review, Some("Whether this applies depends on values that tfhop cannot see.")),
    };
    let advice = rule.manual.as_deref().or(rule.review.as_deref()).unwrap_or_default();
    let subject = path.last().filter(|name| !advice.contains(name.as_str())).map(|_| format!("`{}`:", path.join(".")));
    let message = sentences([subject.as_deref(), Some(advice), rule.note.as_deref(), doubt]);
    let mut note = Note::of(rule, kind, source.unwrap_or(run.draft.holder(place)), path, message);
    note.finding.security = rule.security;
    // The rule's risk comes with the removal. Until then the code works as it did.
    if run.urgency == Urgency::Deprecation && !run.is_nested && rule.removed.is_some() {
        note.finding.risk = Risk::Housekeeping;
    }
    if path.is_empty() && rule.when.is_none() {
        run.draft.settle_doubts();
    }
    run.draft.notes.push(note);
}

/// Reports what a draft rule would do, at each place where it would do it.
pub fn unconfirmed(run: &mut RuleRun) {
    let rule = run.rule;
    let (from, to) = rule.paths();
    let (sites, proposal): (Vec<ItemId>, String) = match &rule.operation {
        Operation::Retype(retype) => (vec![run.draft.item.id], format!("this type may have become `{}`", retype.to)),
        Operation::Set(_) => {
            let places = nested::places(run.draft.body(&[]), &to[..to.len() - 1]).into_iter();
            let unset = places.filter(|place| {
                run.may_add(place) && nested::named(run.draft.body(place), &to[to.len() - 1]).next().is_none()
            });
            (unset.map(|place| run.draft.holder(&place)).collect(), format!("`{}` may have to be set", to.join(".")))
        }
        _ if from.is_empty() => (vec![run.draft.item.id], "this type changed".to_owned()),
        _ => {
            let change = if to.is_empty() || to == from {
                "changed".to_owned()
            } else {
                format!("may have become `{}`", to.join("."))
            };
            run.draft.trail.flagged(rule, from, Kind::Review);
            (run.draft.find(from).into_iter().map(|(_, id)| id).collect(), format!("`{}` {change}", from.join(".")))
        }
    };
    let what = format!("An unconfirmed draft rule says that {proposal}; nothing was edited.");
    let path = if from.is_empty() { to } else { from };
    run.draft.notes.extend(
        sites
            .into_iter()
            .map(|at| Note::of(rule, Kind::Review, at, path, sentences([Some(what.as_str()), advice(rule)]))),
    );
}
