//! `values` and `cases`: strings that are spelled differently now, alone or in a list.

use super::nulls::unless_null;
use crate::analysis::{Origin, Selector, Values};
use crate::eval::Property;
use crate::hcl::{Entry, Expr, Kind, Operator};
use crate::rewrite::nested::unused_name;
use crate::rewrite::scope::Scope;
use crate::rules::Conversion;

fn respelled(conversion: &Conversion, text: &str) -> Option<String> {
    let new = match conversion {
        Conversion::Table(table) => table.get(text),
        Conversion::Cases(cases) if !cases.iter().any(|case| case == text) => {
            cases.iter().find(|case| case.eq_ignore_ascii_case(text))
        }
        _ => None,
    };
    new.filter(|new| *new != text).cloned()
}

/// Whether the child at `index` is a value of the same kind as the whole. `None` if no child is.
fn is_passed_through(value: &Expr, index: usize) -> Option<bool> {
    match value.kind() {
        Kind::Array | Kind::Parentheses => Some(true),
        Kind::Conditional => Some(index > 0),
        Kind::Call { expands: false } if value.calls(Property::KeepsEveryString) => Some(true),
        _ => None,
    }
}

/// The value with the new spellings. `None` if it can stay as it is.
pub fn respell(scope: &mut Scope, conversion: &Conversion, value: &Expr) -> Option<Expr> {
    if !matches!(conversion, Conversion::Table(_) | Conversion::Cases(_)) {
        return None;
    }
    if is_passed_through(value, 0).is_some() {
        return value.map_children(|index, part| {
            respell(scope, conversion, part).filter(|_| is_passed_through(value, index) == Some(true))
        });
    }
    if value.is_literal() {
        let text = value.as_string().unwrap_or_else(|| value.to_string());
        return respelled(conversion, &text).map(|new| Expr::string(&new));
    }
    let (values, is_list) = strings(scope, value);
    let seen = values.seen.iter().filter_map(Expr::as_string);
    let mut table: Vec<(String, String)> =
        seen.filter_map(|old| Some((old.clone(), respelled(conversion, &old)?))).collect();
    let is_root = scope.context.resolver.project.modules[scope.context.module].is_root;
    if let Conversion::Table(whole) = conversion
        && (!values.are_literals() || (values.is_assumed && (!is_root || !table.is_empty())))
    {
        table = whole.iter().filter(|(old, new)| old != new).map(|(old, new)| (old.clone(), new.clone())).collect();
    }
    let look_up = |key: &Expr| match table.as_slice() {
        [(old, new)] => key.binary(Operator::Eq, &Expr::string(old)).conditional(&Expr::string(new), key),
        _ => {
            let entries: Vec<Entry> =
                table.iter().map(|(old, new)| Entry::keyed(Expr::key(old), Expr::string(new))).collect();
            Expr::call("lookup", [Expr::object(&entries, true), key.clone(), key.clone()])
        }
    };
    match (table.len(), is_list) {
        (0, _) => None,
        (1, false) => Some(look_up(value.bare())),
        (_, false) => Some(unless_null(scope, value, &mut |_, value| look_up(value))),
        (_, true) => Some(unless_null(scope, value, &mut |_, list| {
            let name = unused_name("value", &[list]);
            Expr::for_each((None, &name), list, None, &look_up(&Expr::name(&name)), None)
        })),
    }
}

/// The strings that a value can be or hold, and whether it is a list.
fn strings(scope: &Scope, value: &Expr) -> (Values, bool) {
    let resolver = scope.context.resolver;
    let origins = resolver.origins(value, scope.at());
    let is_list = origins.iter().any(|origin| match origin {
        Origin::Written(value, _) => {
            *value.kind() == Kind::Array || matches!(value.function_name(), Some("split" | "toset"))
        }
        origin => matches!(origin, Origin::Each(_) | Origin::Typed(..)),
    });
    (resolver.values_from(if is_list { resolver.select(&origins, Selector::Any) } else { origins }), is_list)
}

/// Advice where a value became case-sensitive and its spelling cannot be seen.
pub fn doubt(scope: &Scope, conversion: &Conversion, value: &Expr) -> Option<String> {
    let Conversion::Cases(cases) = conversion else { return None };
    if is_passed_through(value, 0).is_some() {
        let mut parts =
            value.children().enumerate().filter(|(index, _)| is_passed_through(value, *index) == Some(true));
        return parts.find_map(|(_, part)| doubt(scope, conversion, part));
    }
    let is_seen = value.is_literal() || {
        let values = strings(scope, value).0;
        values.are_literals() && values.seen.iter().any(|value| !value.is_null() || !values.is_assumed)
    };
    const SHOWN: usize = 8;
    let more = if cases.len() > SHOWN { ", …" } else { "" };
    (!is_seen).then(|| {
        let spellings = cases[..cases.len().min(SHOWN)].join(", ");
        format!("is case-sensitive now, and its value cannot be seen here. Check that it is spelled as one of: {spellings}{more}.")
    })
}
