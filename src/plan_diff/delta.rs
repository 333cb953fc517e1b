//! Where a planned value differs from the present one.

use std::collections::HashMap;

use serde_json::Value;

use crate::model::{AttributePath, PathStep};
use crate::terraform::plan::Change;

/// One changed value.
#[derive(Clone, Debug, PartialEq)]
pub struct Delta {
    /// Indexes are those of the planned value.
    pub path: AttributePath,
    pub before: Value,
    pub after: Value,
    /// Some of `after` is known only after the apply.
    pub unknown: bool,
    pub sensitive: bool,
}

/// The value before or after a change, with its sensitive and unknown marks.
#[derive(Clone, Copy)]
struct Side<'a> {
    value: &'a Value,
    sensitive: &'a Value,
    unknown: &'a Value,
}

impl<'a> Side<'a> {
    fn at(self, key: impl serde_json::value::Index) -> Self {
        Self { value: &self.value[&key], sensitive: &self.sensitive[&key], unknown: &self.unknown[&key] }
    }

    fn keys(self) -> impl Iterator<Item = &'a String> {
        self.value.as_object().into_iter().flat_map(|fields| fields.keys())
    }
}

/// The values that a change alters. Providers swap null and empty values freely, so those swaps count only where
/// nothing else explains the change.
pub fn deltas(change: &Change) -> Vec<Delta> {
    let before = Side { value: &change.before, sensitive: &change.before_sensitive, unknown: &Value::Null };
    let after = Side { value: &change.after, sensitive: &change.after_sensitive, unknown: &change.after_unknown };
    let mut found = Vec::new();
    compare(before, after, &AttributePath::default(), &mut found);
    if found.iter().any(|delta| !delta.is_noise() && !delta.unknown) {
        found.retain(|delta| !delta.is_noise());
    }
    found
}

fn compare(before: Side, after: Side, path: &AttributePath, found: &mut Vec<Delta>) {
    let unknown = is_marked(after.unknown);
    if before.value == after.value && !unknown {
        return;
    }
    // The keys of a sensitive map are sensitive too.
    let is_opaque = [before.sensitive, after.sensitive, after.unknown].contains(&&Value::Bool(true));
    let mut descend = |step, before, after| compare(before, after, &path.with(step), found);
    match (before.value, after.value) {
        (Value::Object(old), Value::Object(new)) if !is_opaque => {
            let only_unknown = after.unknown.as_object().into_iter().flat_map(|marks| marks.keys());
            let added = after.keys().chain(only_unknown.filter(|key| !new.contains_key(*key)));
            for key in before.keys().chain(added.filter(|key| !old.contains_key(*key))) {
                descend(PathStep::Name(key), before.at(key), after.at(key));
            }
        }
        (Value::Array(old), Value::Array(new))
            if !is_opaque && old.len() == new.len() && old.iter().chain(new).all(Value::is_object) =>
        {
            for (from, to) in pairs(old, new, after.unknown) {
                descend(PathStep::Index(to), before.at(from), after.at(to));
            }
        }
        _ => found.push(Delta {
            path: path.clone(),
            before: before.value.clone(),
            after: after.value.clone(),
            unknown,
            sensitive: is_marked(before.sensitive) || is_marked(after.sensitive),
        }),
    }
}

/// Pairs the positions of old and new elements that differ. A set's elements change places when one of them changes, so
/// equal elements are left out. If all are equal, it is a list in a new order, and each position is paired with itself.
fn pairs(old: &[Value], new: &[Value], unknown: &Value) -> Vec<(usize, usize)> {
    let mut positions: HashMap<&Value, Vec<usize>> = HashMap::new();
    old.iter().enumerate().rev().for_each(|(at, element)| positions.entry(element).or_default().push(at));
    let mut stays = |at: usize| !is_marked(&unknown[at]) && positions.get_mut(&new[at]).and_then(Vec::pop).is_some();
    let added: Vec<usize> = (0..new.len()).filter(|&at| !stays(at)).collect();
    let mut removed: Vec<usize> = positions.into_values().flatten().collect();
    removed.sort_unstable();
    if added.is_empty() {
        (0..new.len()).map(|at| (at, at)).collect()
    } else {
        removed.into_iter().zip(added).collect()
    }
}

pub fn is_marked(marks: &Value) -> bool {
    match marks {
        Value::Array(items) => items.iter().any(is_marked),
        Value::Object(fields) => fields.values().any(is_marked),
        mark => *mark == true,
    }
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        other => other.is_null(),
    }
}

/// Whether two values are equal apart from what a new schema may change: `1` for `"1"`, or null for empty.
pub fn is_equivalent(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_equivalent(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            let covers = |a: &serde_json::Map<_, _>, b: &serde_json::Map<_, _>| {
                a.iter().all(|(key, value): (&String, _)| b.contains_key(key) || is_empty(value))
            };
            covers(a, b) && covers(b, a) && a.iter().all(|(key, a)| b.get(key).is_none_or(|b| is_equivalent(a, b)))
        }
        (Value::String(text), other @ (Value::Number(_) | Value::Bool(_)))
        | (other @ (Value::Number(_) | Value::Bool(_)), Value::String(text)) => {
            serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *other)
        }
        _ => a == b || (is_empty(a) && is_empty(b)),
    }
}

/// Whether two plans give a new object different values. Only what both know in the same place is compared, because a
/// new version renames, reshapes, respells and reorders.
pub fn contradicts(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => a.iter().any(|(key, a)| b.get(key).is_some_and(|b| contradicts(a, b))),
        (Value::Array(a), Value::Array(b)) => {
            let lacks = |a: &[Value], b: &[Value]| a.iter().any(|a| b.iter().all(|b| contradicts(a, b)));
            !a.is_empty() && !b.is_empty() && a != b && (lacks(a, b) || lacks(b, a))
        }
        (Value::String(a), Value::String(b)) if a.eq_ignore_ascii_case(b) => false,
        _ => [a, b].iter().all(|one| !is_empty(one) && !one.is_array() && !one.is_object()) && !is_equivalent(a, b),
    }
}

impl Delta {
    /// Whether the change is only between null and an empty value.
    pub fn is_noise(&self) -> bool {
        !self.unknown && is_empty(&self.before) && is_empty(&self.after)
    }

    pub fn has_values_of(&self, other: &Self) -> bool {
        self.unknown == other.unknown
            && is_equivalent(&self.before, &other.before)
            && is_equivalent(&self.after, &other.after)
    }
}

/// Whether `object` has the attribute that `path` is in. A map's key may be absent; a block's may not.
pub fn has_attribute(object: &Value, path: &AttributePath) -> bool {
    let steps = Vec::from_iter(path.steps());
    let is_attribute = |at: usize| at == 0 || matches!(steps[at - 1], PathStep::Index(_));
    let last = (0..steps.len()).rfind(|&at| is_attribute(at) && matches!(steps[at], PathStep::Name(_)));
    AttributePath::from_iter(path.steps().take(last.map_or(0, |at| at + 1))).value_in(object).is_some()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paths(change: Value) -> Vec<String> {
        deltas(&serde_json::from_value(change).unwrap()).iter().map(|delta| delta.path.to_string()).collect()
    }

    #[test]
    fn finds_the_changed_element_of_a_set_and_the_new_order_of_a_list() {
        let (a, b, c) = (json!({"n": "a", "v": 1}), json!({"n": "b", "v": 1}), json!({"n": "a", "v": 2}));
        assert_eq!(paths(json!({"before": {"r": [a, b]}, "after": {"r": [b, c]}})), ["r[1].v"]);
        assert_eq!(paths(json!({"before": {"r": [a, b]}, "after": {"r": [b, a]}})), ["r[0].n", "r[1].n"]);
    }

    #[test]
    fn counts_unknown_values_and_hides_the_keys_of_a_secret() {
        let change = json!({
            "before": {"env": {"KEY": "1"}, "tags": {"a b": "1"}, "list": null},
            "after": {"env": {"KEY": "2"}, "tags": {}, "list": []},
            "after_sensitive": {"env": true}, "after_unknown": {"etag": true},
        });
        assert_eq!(paths(change), ["env", "tags[\"a b\"]", "etag"]);
        assert_eq!(paths(json!({"before": {"list": null}, "after": {"list": []}})), ["list"]);
    }
}
