//! Finds the secrets in values that nothing marks: variables, settings, and the attributes of objects.

use serde_json::Value;

use super::forms::{by_form, settings};
use super::names::{Certainty, judge_setting, may_hold_secret, paired_names};
use super::words::is_generated;

/// The part of a variable's value that the code uses as a secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SecretPart {
    pub path: Vec<Selector>,
    pub certainty: Certainty,
}

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Selector {
    Named(String),
    Elements,
    /// The keys of a map, or the members of a set.
    Keys,
}

impl Selector {
    /// A key that is not known may select any element.
    pub fn of(key: Option<&str>) -> Self {
        key.map_or(Self::Elements, |key| Self::Named(key.to_owned()))
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Named(name) = self { Some(name) } else { None }
    }
}

impl SecretPart {
    /// The strings and numbers of `value` that are in this part.
    pub(super) fn scalars(&self, value: &Value) -> Vec<Value> {
        let (mut found, mut waiting) = (Vec::new(), vec![(value, &self.path[..])]);
        while let Some((value, path)) = waiting.pop() {
            let (key, rest) = path.split_first().map_or((None, path), |(key, rest)| (key.name(), rest));
            match (value, key) {
                (Value::Object(fields), _) if path.first() == Some(&Selector::Keys) => {
                    found.extend(fields.keys().cloned().map(Value::String))
                }
                (Value::Object(_), Some(key)) => waiting.push((&value[key], rest)),
                (Value::Object(fields), None) => waiting.extend(fields.values().map(|field| (field, rest))),
                (Value::Array(items), _) => {
                    waiting.extend(items.iter().map(|item| (item, if key.is_some() { path } else { rest })))
                }
                (Value::String(_) | Value::Number(_), _) => found.push(value.clone()),
                _ => {}
            }
        }
        found
    }
}

/// Calls `visit` with each string in `value`, and with what its name says of it. `name` is that of `value` itself.
pub(super) fn visit_strings(name: &str, value: &Value, visit: &mut impl FnMut(&str, Option<Certainty>)) {
    match value {
        Value::Object(fields) => {
            // In a pair such as `{name = "DB_PASSWORD", value = …}`, the name is a value too.
            for (key, field) in fields {
                let paired = paired_names(key).find_map(|other| fields.get(&other)?.as_str());
                let name = match paired {
                    _ if key == "value" => paired.unwrap_or(name),
                    Some(paired) if may_hold_secret(paired) && !may_hold_secret(key) => paired,
                    _ => key,
                };
                visit_strings(name, field, visit);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| visit_strings(name, item, visit)),
        Value::String(text) if !text.is_empty() => {
            let is_key = ["key", "Key", "KEY"].iter().any(|end| name.ends_with(end)) && is_generated(text);
            visit(text, if is_key { Some(Certainty::Certain) } else { judge_setting(name, text) });
        }
        _ => {}
    }
}

/// Whether any string in `value` may be a secret, by its name or its form. Such a value is never written to a file.
pub fn reads_as_secret(name: &str, value: &Value) -> bool {
    let mut found = false;
    visit_strings(name, value, &mut |text, certainty| {
        found = found || certainty.is_some() || by_form(text).next().is_some() || !settings(text).is_empty();
    });
    found
}
