//! Terraform's pure functions, over values.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use regex::Regex;
use serde_json::{Value, json};

use super::case::{lower, title, upper};
use super::function_table::Property;
use crate::hcl::{from_number, to_number, to_text};

/// `None` if the call is not understood and must be left to Terraform; `Some(None)` if it is an error.
pub fn call(name: &str, arguments: &[Value]) -> Option<Option<Value>> {
    let understood = match (name, arguments) {
        ("format", [Value::String(spec), ..]) => {
            spec.replace("%%", "").split('%').skip(1).all(|verb| verb.starts_with(['s', 'd', 'v']))
        }
        ("range", _) => matches!(arguments, [end] if end.as_u64().is_some_and(|end| end <= 1024)),
        _ => Property::Folded.holds_for(name),
    };
    understood.then(|| on_text(name, arguments).or_else(|| on_collections(name, arguments)))
}

fn on_text(name: &str, arguments: &[Value]) -> Option<Value> {
    let texts: Vec<String> = arguments.iter().map(to_text).collect::<Option<_>>()?;
    let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
    let numbers = || arguments.iter().map(to_number).collect::<Option<Vec<f64>>>();
    let number = |value: f64| from_number(value).map(Value::Number);
    Some(match (name, texts.as_slice()) {
        ("lower", [text]) => json!(lower(text)),
        ("upper", [text]) => json!(upper(text)),
        ("title", [text]) => json!(title(text)),
        ("jsondecode", [text]) => serde_json::from_str(text).ok()?,
        ("trimspace", [text]) => json!(text.trim()),
        ("tostring", [text]) => json!(text),
        ("tobool", [text]) => json!(text.parse::<bool>().ok()?),
        ("length", [text]) if arguments[0].is_string() => json!(text.chars().count()),
        ("basename", [text]) => json!(text.trim_end_matches('/').rsplit('/').next()?),
        ("dirname", [text]) => {
            json!(text.rsplit_once('/').map_or(".", |(dir, _)| if dir.is_empty() { "/" } else { dir }))
        }
        ("startswith", [text, part]) => json!(text.starts_with(part)),
        ("endswith", [text, part]) => json!(text.ends_with(part)),
        ("strcontains", [text, part]) => json!(text.contains(part)),
        ("trimprefix", [text, part]) => json!(text.strip_prefix(part).unwrap_or(text)),
        ("trimsuffix", [text, part]) => json!(text.strip_suffix(part).unwrap_or(text)),
        ("split", ["", text]) => text.chars().map(|c| json!(c)).collect(),
        ("split", [separator, text]) => text.split(separator).collect(),
        ("replace", [text, old, new]) => match old.strip_prefix('/').and_then(|old| old.strip_suffix('/')) {
            Some(pattern) => json!(compiled(pattern)?.replace_all(text, *new)),
            None => json!(text.replace(old, new)),
        },
        ("regex", [pattern, text]) => matches(pattern, text)?.into_iter().next()?,
        ("regexall", [pattern, text]) => Value::Array(matches(pattern, text)?),
        ("substr", [text, offset, length]) => {
            let (offset, length): (isize, isize) = (offset.parse().ok()?, length.parse().ok()?);
            let start = if offset < 0 { text.chars().count().saturating_add_signed(offset) } else { offset as usize };
            json!(text.chars().skip(start).take(usize::try_from(length).unwrap_or(usize::MAX)).collect::<String>())
        }
        ("format", [spec, values @ ..]) => json!(format(spec, values)?),
        ("tonumber", [_]) => number(numbers()?[0])?,
        ("ceil", [_]) => number(numbers()?[0].ceil())?,
        ("floor", [_]) => number(numbers()?[0].floor())?,
        ("min", _) => number(numbers()?.into_iter().reduce(f64::min)?)?,
        ("max", _) => number(numbers()?.into_iter().reduce(f64::max)?)?,
        _ => return None,
    })
}

fn on_collections(name: &str, arguments: &[Value]) -> Option<Value> {
    use Value::{Array, Null, Object};
    let position = |value: &Value| to_number(value).filter(|n| *n >= 0.0).map(|n| n as usize);
    let sorted = |fields: &serde_json::Map<String, Value>| fields.clone().into_iter().collect::<BTreeMap<_, _>>();
    Some(match (name, arguments) {
        ("tobool" | "tolist" | "tomap" | "tonumber" | "tostring", [Null]) => Null,
        ("tolist", [list @ Array(_)]) | ("tomap", [list @ Object(_)]) => list.clone(),
        ("length", [Array(list)]) => json!(list.len()),
        ("length", [Object(fields)]) => json!(fields.len()),
        ("range", [end]) => (0..end.as_u64()?).collect(),
        ("sum", [Array(list)]) if !list.is_empty() => {
            from_number(list.iter().map(to_number).sum::<Option<f64>>()?)?.into()
        }
        ("contains", [Array(list), value]) => json!(list.contains(value)),
        ("join", [separator, Array(list)]) => {
            json!(list.iter().map(to_text).collect::<Option<Vec<_>>>()?.join(&to_text(separator)?))
        }
        ("element", [Array(list), index]) => list[position(index)?.checked_rem(list.len())?].clone(),
        ("slice", [Array(list), start, end]) => json!(list.get(position(start)?..position(end)?)?),
        ("one", [Array(list)]) if list.len() < 2 => list.first().cloned().unwrap_or(Null),
        ("compact", [Array(list)]) => list.iter().filter_map(to_text).filter(|text| !text.is_empty()).collect(),
        ("distinct", [Array(list)]) => {
            list.iter().enumerate().filter(|(i, value)| !list[..*i].contains(value)).map(|(_, v)| v.clone()).collect()
        }
        ("flatten", [list @ Array(_)]) => Array(flatten(list)),
        ("concat", lists) => {
            Array(lists.iter().map(|list| list.as_array().cloned()).collect::<Option<Vec<_>>>()?.concat())
        }
        ("keys", [Object(fields)]) => sorted(fields).into_keys().collect(),
        ("values", [Object(fields)]) => sorted(fields).into_values().collect(),
        ("lookup", [Object(fields), key, default @ ..]) => fields.get(&to_text(key)?).or(default.first())?.clone(),
        ("merge", maps) => {
            let maps = maps.iter().filter(|map| !map.is_null()).map(|map| map.as_object().cloned());
            Object(maps.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
        }
        _ => return None,
    })
}

fn flatten(value: &Value) -> Vec<Value> {
    match value {
        Value::Array(list) => list.iter().flat_map(flatten).collect(),
        other => vec![other.clone()],
    }
}

fn format(spec: &str, values: &[&str]) -> Option<String> {
    let (mut text, mut values, mut chars) = (String::new(), values.iter(), spec.chars());
    while let Some(c) = chars.next() {
        if c != '%' || chars.next()? == '%' {
            text.push(c);
        } else {
            text.push_str(values.next()?);
        }
    }
    values.next().is_none().then_some(text)
}

/// Compiling costs far more than matching, and a rule brings the same pattern to every block.
fn compiled(pattern: &str) -> Option<Arc<Regex>> {
    static KNOWN: Mutex<BTreeMap<String, Option<Arc<Regex>>>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    known.entry(pattern.to_owned()).or_insert_with(|| Regex::new(pattern).ok().map(Arc::new)).clone()
}

/// Each match is a string, a list of its groups or an object of its named groups, as the pattern has them.
fn matches(pattern: &str, text: &str) -> Option<Vec<Value>> {
    let regex = compiled(pattern)?;
    let names: Vec<&str> = regex.capture_names().flatten().collect();
    let found = regex.captures_iter(text).map(|groups| match (groups.len(), names.is_empty()) {
        (1, _) => json!(&groups[0]),
        (_, true) => groups.iter().skip(1).map(|group| json!(group.map(|g| g.as_str()))).collect(),
        (_, false) => names.iter().map(|name| (*name, json!(groups.name(name).map(|g| g.as_str())))).collect(),
    });
    Some(found.collect())
}
