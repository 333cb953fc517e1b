//! Simplifies calls and selections whose arguments are written out at least in part.

use std::collections::BTreeMap;

use serde_json::Value;

use super::logic::NeverNull;
use super::{functions, objects, prefix};
use crate::hcl::{Expr, Kind, to_number, to_text};

pub fn attempt(node: &Expr) -> Option<Expr> {
    let mut options: Vec<Expr> = node.children().filter(|option| option.bare().as_error().is_none()).cloned().collect();
    if let Some(last) = options.iter().position(Expr::is_literal) {
        options.truncate(last + 1);
    }
    match options.len() {
        0 => None,
        1 => options.pop(),
        count => (count < node.children().len()).then(|| Expr::call("try", options)),
    }
}

pub fn select(node: &Expr) -> Option<Expr> {
    let base = node.child(0).bare();
    if !matches!(base.kind(), Kind::Array | Kind::Object) && !base.is_literal() {
        return None;
    }
    let key = match node.kind() {
        Kind::Index => node.child(1).value()?,
        Kind::LegacyIndex => Value::String(node.gap(1).rsplit('.').next()?.to_owned()),
        _ => Value::String(node.attribute_name()?.to_owned()),
    };
    let found = match base.kind() {
        Kind::Array => to_number(&key).filter(|n| *n >= 0.0).and_then(|index| base.children().nth(index as usize)),
        Kind::Object if has_literal_keys(base) => base.entry(&to_text(&key)?),
        Kind::Null | Kind::Bool(_) | Kind::Number | Kind::String => None,
        _ => return None,
    };
    Some(found.cloned().unwrap_or_else(|| Expr::error("a key or index does not exist")))
}

fn is_empty(collection: &Expr) -> bool {
    matches!(collection.kind(), Kind::Array | Kind::Object) && collection.children().len() == 0
}

pub fn call(name: &str, arguments: &[&Expr], never_null: NeverNull) -> Option<Expr> {
    let is_array = |argument: &Expr| *argument.kind() == Kind::Array;
    match (name, arguments) {
        _ if let Some(result) = objects::call(name, arguments) => Some(result),
        ("fail", [reason]) => Some(Expr::error(&reason.as_string().unwrap_or_else(|| reason.to_string()))),
        ("coalesce", _) => {
            let is_skipped = |option: &Expr| option.is_null() || option.text() == "\"\"";
            let options: Vec<&Expr> = arguments.iter().copied().filter(|option| !is_skipped(option)).collect();
            // `coalesce` skips the empty string too, so a value that is never null only decides the result if the
            // options are no strings.
            let no_strings = options.iter().any(|option| matches!(option.kind(), Kind::Bool(_) | Kind::Number));
            let is_set = |option: &Expr| option.is_plainly_not_null() || never_null(option);
            match options.as_slice() {
                [] => Some(Expr::error("all arguments of coalesce are null or empty")),
                [first, rest @ ..] if rest.is_empty() || first.is_literal() || (no_strings && is_set(first)) => {
                    Some((*first).clone())
                }
                _ => (options.len() < arguments.len()).then(|| Expr::call(name, options.into_iter().cloned())),
            }
        }
        ("length", [list]) if is_array(list) => Some(Expr::number(list.children().len())),
        ("one", [list]) if is_array(list) && list.children().len() == 1 => Some(list.child(0).clone()),
        ("jsondecode", [text]) if let Some([value]) = text.arguments_of("jsonencode").as_deref() => {
            Some((*value).clone())
        }
        ("tolist" | "toset", [inner]) if inner.function_name() == Some(name) => Some((*inner).clone()),
        ("lookup", [map, key, default]) if *map.kind() == Kind::Object && has_literal_keys(map) && key.is_literal() => {
            Some(map.entry(&to_text(&key.value()?)?).unwrap_or(default).clone())
        }
        ("keys", [map]) if *map.kind() == Kind::Object => {
            Some(Expr::array(map.elements()?.into_iter().map(|(key, _)| key)))
        }
        ("flatten", [list]) if is_array(list) && !list.is_literal() => flattened(list).map(Expr::array),
        (_, [text, rest @ ..]) if *text.kind() == (Kind::Template { plain: true }) => prefix::call(name, text, rest),
        ("startswith", [text, prefix]) if matches!(text.function_name(), Some("upper" | "lower")) => {
            prefix::call(name, text, &[prefix])
        }
        ("contains", [list, value]) if is_array(list) && list.is_literal() && value.is_literal() => {
            let found = list.children().try_fold(false, |found, element| Some(found || element.equals(value)?));
            found.map(Expr::bool)
        }

        ("concat", [only]) => Some((*only).clone()),
        ("concat", lists) if lists.iter().any(|list| is_empty(list)) && !lists.iter().all(|list| is_empty(list)) => {
            Some(Expr::call(name, lists.iter().copied().filter(|list| !is_empty(list)).cloned()).simplified())
        }
        ("concat", lists) if lists.iter().all(|list| is_array(list)) => {
            Some(Expr::array(lists.iter().flat_map(|list| list.children()).cloned()))
        }
        _ if !arguments.iter().all(|argument| argument.is_literal()) => None,
        _ => {
            let values: Vec<Value> = arguments.iter().map(|argument| argument.value()).collect::<Option<_>>()?;
            let result = functions::call(name, &values)?;
            Some(
                result.map_or_else(
                    || Expr::error(&format!("{name}() refuses this value")),
                    |value| Expr::from_value(&value),
                ),
            )
        }
    }
}

/// The leaves of nested lists, if none of them could be a list itself.
fn flattened(value: &Expr) -> Option<Vec<Expr>> {
    match value.bare().kind() {
        Kind::Array => Some(value.bare().children().map(flattened).collect::<Option<Vec<_>>>()?.concat()),
        Kind::Object | Kind::Template { .. } => Some(vec![value.clone()]),
        _ => value.is_literal().then(|| vec![value.clone()]),
    }
}

fn has_literal_keys(object: &Expr) -> bool {
    object.children().step_by(2).all(|key| key.as_str().is_some())
}

impl Expr {
    /// Whether [`Expr::elements`] would give them.
    pub fn has_elements(&self) -> bool {
        let node = self.bare();
        match node.kind() {
            Kind::Array => true,
            Kind::Object => has_literal_keys(node),
            Kind::Call { .. } => node.is_literal(),
            _ => false,
        }
    }

    /// Keys and values in Terraform's order, if this is a collection that is written out.
    pub fn elements(&self) -> Option<Vec<(Expr, Expr)>> {
        let node = self.bare();
        match node.kind() {
            Kind::Array => {
                Some(node.children().enumerate().map(|(i, value)| (Expr::number(i), value.clone())).collect())
            }
            Kind::Object => {
                let entries = node.entries()?.into_iter().map(|(key, value)| Some((key.as_string()?, value.clone())));
                let sorted: BTreeMap<_, _> = entries.collect::<Option<_>>()?;
                Some(sorted.into_iter().map(|(key, value)| (Expr::string(&key), value)).collect())
            }
            Kind::Call { .. } => Some(
                node.value()?.as_array()?.iter().map(Expr::from_value).map(|value| (value.clone(), value)).collect(),
            ),
            _ => None,
        }
    }
}
