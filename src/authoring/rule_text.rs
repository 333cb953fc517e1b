//! Writes a rule as TOML.

use crate::schema::Subject;

/// The keys of a rule after its type, with their values as TOML.
pub type Keys = Vec<(&'static str, String)>;

/// A TOML string.
pub fn quote(value: &str) -> String {
    toml::Value::from(value).to_string()
}

pub fn render(subject: Subject, type_name: &str, keys: &Keys) -> String {
    let lines = keys.iter().map(|(key, value)| format!("{key} = {value}\n"));
    format!("[[rule]]\n{} = {}\n{}", subject.keyword(), quote(type_name), lines.collect::<String>())
}
