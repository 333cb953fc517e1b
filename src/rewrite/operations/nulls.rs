//! Keeps null meaning "unset" through a conversion.

use crate::analysis::Origin;
use crate::hcl::{Expr, Kind, Operator};
use crate::rewrite::scope::Scope;

/// `value`, or `fallback` where that is null.
pub fn or_else(scope: &Scope, value: &Expr, fallback: &Expr, is_silent: bool) -> Expr {
    let value = value.bare();
    if value.is_null() {
        return fallback.clone();
    }
    if fallback.is_null() || !scope.context.may_be_null(value, scope.at(), is_silent) {
        return value.clone();
    }
    if let Some((condition, then, otherwise)) = value.branches().filter(|(_, a, b)| a.is_null() || b.is_null()) {
        let branch = |branch: &Expr, taken| match condition.proves_not_null(branch, taken) {
            true => branch.clone(),
            false => or_else(scope, branch, fallback, is_silent),
        };
        return condition.choose(&branch(then, true), &branch(otherwise, false));
    }
    // An untyped object leaves a key out rather than setting it to null, and `try` needs no common type.
    if let Some([reads @ .., last]) = value.arguments_of("try").filter(|_| scope.draft.enclosing.is_some()).as_deref()
        && (last.is_null() && reads.iter().all(|read| is_of_untyped(scope, read)))
        && let Some(others) = fallback.arguments_of("try").or(fallback.has_elements().then(|| vec![fallback]))
    {
        return Expr::call("try", reads.iter().copied().chain(others).cloned());
    }
    // `coalesce` skips the empty string too, and fails if nothing is left.
    let suits_coalesce =
        matches!(fallback.kind(), Kind::Bool(_) | Kind::Number | Kind::String) && fallback.text() != "\"\"";
    let is_set = value.binary(Operator::NotEq, &Expr::null());
    match value.arguments_of("try").as_deref() {
        // That failure takes `try` to the fallback, which is then written once.
        Some(&[tried, last]) if suits_coalesce && last.same_as(fallback) => {
            Expr::call("try", [Expr::call("coalesce", [tried.clone()]), fallback.clone()])
        }
        _ if suits_coalesce => Expr::call("coalesce", [value.clone(), fallback.clone()]),
        Some(&[tried, last]) if last.is_null() => is_set.conditional(tried, fallback),
        // `coalesce` takes any list, and spares writing a chain of fallbacks twice.
        Some(_) if *fallback.kind() == Kind::Array => Expr::call("coalesce", [value.clone(), fallback.clone()]),
        _ => is_set.conditional(value, fallback),
    }
}

fn is_of_untyped(scope: &Scope, read: &Expr) -> bool {
    let holders = || scope.context.resolver.origins(read.child(0), scope.at());
    read.is_step() && !holders().iter().any(|holder| matches!(holder, Origin::Typed(..)))
}

/// `convert(value)`, or null where `value` is.
pub fn unless_null(scope: &mut Scope, value: &Expr, convert: &mut dyn FnMut(&mut Scope, &Expr) -> Expr) -> Expr {
    let value = value.bare();
    if value.is_null() {
        return Expr::null();
    }
    let may_be_null = |scope: &Scope, is_silent| scope.context.may_be_null(value, scope.at(), is_silent);
    if !(may_be_null(scope, true) && (may_be_null(scope, false) || hides_null(scope, convert))) {
        return convert(scope, value);
    }
    if let Some((condition, then, otherwise)) = value.branches().filter(|(_, a, b)| a.is_null() || b.is_null()) {
        let mut branch = |branch: &Expr, taken| match condition.proves_not_null(branch, taken) {
            true => convert(scope, branch),
            false => unless_null(scope, branch, convert),
        };
        return condition.choose(&branch(then, true), &branch(otherwise, false));
    }
    // Where the key of an input is not null, it is there.
    let read = value.tried().filter(|_| scope.draft.enclosing.is_some()).unwrap_or(value);
    value.binary(Operator::Eq, &Expr::null()).choose(&Expr::null(), &convert(scope, read))
}

/// Whether the conversion makes a value of null, as `old == "on"` does, so that no plan would fail on it.
fn hides_null(scope: &mut Scope, convert: &mut dyn FnMut(&mut Scope, &Expr) -> Expr) -> bool {
    let had = scope.data_sources.len();
    let converted = convert(scope, &Expr::null());
    scope.data_sources.truncate(had);
    converted.is_literal() && !converted.is_null()
}

/// Whether a rule's expression deals with a null `old` itself.
pub fn handles_null(template: &Expr) -> bool {
    template.any(&mut |node| {
        let takes_old = node.children().any(|child| child.as_name() == Some("old"));
        match node.kind() {
            Kind::Binary(Operator::Eq | Operator::NotEq) => takes_old && node.children().any(Expr::is_null),
            _ => takes_old && matches!(node.function_name(), Some("coalesce" | "has")),
        }
    })
}
