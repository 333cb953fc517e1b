//! Simplifies calls on objects that are written out, whatever their values are, and the functions that a module's pack
//! adds to Terraform's.

use crate::hcl::{Expr, Kind, comments, to_number};

pub fn call(name: &str, arguments: &[&Expr]) -> Option<Expr> {
    let is_object = |argument: &Expr| *argument.kind() == Kind::Object;
    match (name, arguments) {
        ("merge", _) => merge(arguments),
        ("length", [object]) if is_object(object) => Some(Expr::number(object.children().len() / 2)),
        ("values", [object]) if is_object(object) => {
            Some(Expr::array(object.elements()?.into_iter().map(|(_, value)| value)))
        }
        ("coalesce", [first, ..]) if is_object(first) || *first.kind() == Kind::Array => Some((*first).clone()),
        ("element", [list, index]) if *list.kind() == Kind::Array && !list.is_literal() => {
            list.children().nth(to_number(&index.value()?).filter(|index| *index >= 0.0)? as usize).cloned()
        }
        ("jsondecode", [text]) if let Some([value]) = text.arguments_of("jsonencode").as_deref() => {
            Some((*value).clone())
        }
        ("without", [null, ..]) if null.is_null() => Some(Expr::null()),
        ("without", [object, names @ ..]) if object.has_elements() && is_object(object) => {
            let names: Vec<String> = names.iter().map(|name| name.as_string()).collect::<Option<_>>()?;
            Some(without(object, |key, _| names.iter().any(|name| key.spells(name))))
        }
        // The call stays, since a loop around it may yet turn other values into null.
        ("present", [object]) if is_object(object) && object.children().any(Expr::is_null) => {
            Some(Expr::call(name, [without(object, |_, value| value.is_null())]))
        }
        ("shape", [value]) => Some(Expr::string(match value.kind() {
            Kind::Array => "list",
            Kind::Object => "map",
            Kind::For(clause) if !clause.is_directive => ["list", "map"][usize::from(clause.makes_object)],
            Kind::Null => "null",
            Kind::Bool(_) | Kind::Number | Kind::String | Kind::Template { .. } => "other",
            _ => return None,
        })),
        _ => None,
    }
}

fn without(object: &Expr, is_dropped: impl Fn(&Expr, &Expr) -> bool) -> Expr {
    let entries = object.entries().unwrap_or_default().into_iter().enumerate();
    object.without(&Vec::from_iter(entries.filter(|(_, (key, value))| is_dropped(key, value)).map(|(at, _)| at)))
}

/// Joins the objects that are written out next to each other. The last one with comments, or else the first, keeps its layout.
fn merge(arguments: &[&Expr]) -> Option<Expr> {
    let mut parts: Vec<Expr> = Vec::new();
    for argument in arguments.iter().filter(|it| !it.is_null() && !it.entries().is_some_and(|all| all.is_empty())) {
        match (parts.last_mut().filter(|last| *last.kind() == Kind::Object), argument.entries()) {
            (Some(last), Some(_))
                if argument.has_elements() && last.has_elements() && !comments(argument.text()).is_empty() =>
            {
                let earlier = std::mem::replace(last, (*argument).clone());
                let missing = earlier.entries().unwrap_or_default().into_iter();
                for (key, value) in
                    missing.filter(|(key, _)| key.as_str().is_some_and(|name| argument.entry(&name).is_none()))
                {
                    *last = last.with_entry(key, value);
                }
            }
            (Some(last), Some(entries)) => {
                entries.into_iter().for_each(|(key, value)| *last = last.with_entry(key, value))
            }
            _ => parts.push((*argument).clone()),
        }
    }
    match &parts[..] {
        [] => Some(Expr::object(&[], true)),
        [only] if *only.kind() == Kind::Object || only.function_name() == Some("merge") || is_object_loop(only) => {
            Some(only.clone())
        }
        _ => (parts.len() < arguments.len()).then(|| Expr::call("merge", parts)),
    }
}

fn is_object_loop(value: &Expr) -> bool {
    matches!(value.kind(), Kind::For(clause) if clause.makes_object)
}
