//! `relink`: takes another attribute of the resource that a value comes from.

use super::nulls::unless_null;
use super::{RuleRun, cannot_convert};
use crate::hcl::Expr;
use crate::model::{BlockAddress, Kind as FindingKind};
use crate::rewrite::link::{Linker, is_blank};
use crate::rewrite::note::{Note, sentences};
use crate::rewrite::scope::Scope;
use crate::rules::{Both, Relink};

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, relink: &'a Relink) {
    let (rule, from, to) = (run.rule, &relink.from, &relink.to);
    let mut fired = false;
    for (place, id) in run.draft.find(from) {
        let Some(old) = run.draft.get(&place, id).and_then(|item| item.value().cloned()) else { continue };
        if !run.holds(&place, Some(id)) {
            continue;
        }
        let mut scope = run.scope(&place).about(run.draft.get(&place, id));
        let mut is_built = false;
        let value = resolve(&mut scope, relink, &old, &mut is_built);
        let is_settled =
            from == to && Linker::new(scope.context, rule, &relink.take, Some(relink)).is_taken(&old, scope.at());
        let data_sources = scope.data_sources;
        let value = match value {
            _ if is_settled && value.as_ref().is_none_or(|value| is_built || value.as_error().is_some()) => continue,
            Some(value) if value.as_error().is_none() => value,
            other => {
                let sources: Vec<String> =
                    relink.sources.iter().map(|(type_name, _)| format!("`{type_name}`")).collect();
                let wanted = format!("Set `{to}` to the `{}` of its {}", relink.take, sources.join(" or "));
                let reason = other
                    .as_ref()
                    .and_then(Expr::as_error)
                    .unwrap_or("it does not refer to a resource that tfhop can follow");
                run.draft.failed(rule, id, from, &format!("{} {wanted}.", cannot_convert(from, reason)));
                continue;
            }
        };
        fired = true;
        let is_same = value.same_as(&old);
        // An unchanged value is stored too, because its tag keeps the same pack's rules from rewriting the reference.
        run.draft.get_mut(&place, id).into_iter().for_each(|item| item.set_value(&value));
        if is_same && from == to {
            continue;
        }
        run.adopt(data_sources);
        run.consume(&place, &relink.with, id);
        let holder = run.relocate((&place, id), (from, to), None, &Both::PreferNew);
        let renamed =
            if from == to { format!("`{to}` now takes") } else { format!("`{from}` is now `{to}`, and takes") };
        if is_built {
            let what = format!("{renamed} a value that is derived from the old one, which was no reference. Check it.");
            let message = sentences([Some(what.as_str()), rule.note.as_deref(), rule.review.as_deref()]);
            run.draft.notes.push(Note::of(rule, FindingKind::Review, holder, to, message));
        } else {
            run.draft.edited(rule, holder, to, &format!("{renamed} the linked resource's `{}`.", relink.take));
        }
    }
    if run.concerns_reads(fired) {
        run.draft.trail.relinked(rule, relink, run.urgency);
    }
}

/// The new value. Each branch of a conditional is resolved by itself.
fn resolve(scope: &mut Scope, relink: &Relink, value: &Expr, is_built: &mut bool) -> Option<Expr> {
    let linker = Linker::new(scope.context, scope.rule, &relink.take, Some(relink));
    if let Some(linked) = linker.relink(value, scope.at()).or_else(|| namesake(scope, relink, value)) {
        return Some(linked);
    }
    if let Some((condition, then, otherwise)) = value.branches()
        && [then, otherwise].iter().any(|branch| !is_blank(branch) && linker.relink(branch, scope.at()).is_some())
    {
        return Some(
            condition.choose(&resolve(scope, relink, then, is_built)?, &resolve(scope, relink, otherwise, is_built)?),
        );
    }
    let template = relink.otherwise.as_ref()?;
    let built = unless_null(scope, value, &mut |scope, old| {
        scope.bind("old", old.clone());
        scope.evaluate(template)
    });
    *is_built |= !built.same_as(value);
    Some(built)
}

/// For a value that is no reference: the one resource in the module that sets its source attribute to the same value,
/// and that agrees on the `with` arguments.
fn namesake(scope: &mut Scope, relink: &Relink, value: &Expr) -> Option<Expr> {
    if value.any(&mut |part| part.as_name().is_some_and(|name| name == "count" || scope.at().find(name).is_some())) {
        return None;
    }
    let context = scope.context;
    let siblings: Vec<(&String, Expr)> =
        relink.with.iter().map(|name| (name, scope.evaluate(&Expr::name(name)))).collect();
    let declared = context.resolver.declarations(context.module);
    let mut candidates = Vec::new();
    for (type_name, attribute) in &relink.sources {
        let named = declared.with_argument(attribute, value).into_iter();
        candidates.extend(named.filter(|block| {
            context.catalog.is_or_becomes(block.label(0), type_name) && block.id != context.original.id
        }));
    }
    candidates.retain(|block| {
        siblings
            .iter()
            .all(|(name, ours)| block.body.value(name).is_none_or(|theirs| ours.is_null() || theirs.same_as(ours)))
    });
    candidates.dedup_by_key(|block| block.id);
    let [block] = candidates.as_slice() else { return None };

    let same_provider =
        block.body.value("provider").map(Expr::text) == context.original.body.value("provider").map(Expr::text);
    (!block.is_repeated() && same_provider)
        .then(|| BlockAddress::of(block).reference().tagged_attribute(&relink.take, scope.rule.major))
}
