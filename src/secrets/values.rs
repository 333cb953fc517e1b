//! The values that must not be shown. Terraform's marks miss copies, so they are recognised by value.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use serde_json::Value;

use super::names::holds_secret;
use super::spans;

/// Shorter secrets are hidden only where they are a whole value: blanking `1` in every message would give it away.
const SHORTEST_IN_TEXT: usize = 4;
/// Shorter ones are hidden only as whole words, or a user name of `root` would garble every other address.
const SHORTEST_IN_WORD: usize = 8;

/// A set of secret values, each in all the spellings in which it may be quoted.
#[derive(Clone, Default)]
pub struct Secrets {
    values: HashSet<String>,
    /// Built by the first search after a change.
    matcher: OnceLock<AhoCorasick>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} secrets", self.values.len())
    }
}

impl Secrets {
    pub const MASK: &str = "(sensitive)";

    pub fn add(&mut self, text: &str) {
        if text.is_empty() || self.values.contains(text) {
            return;
        }
        self.matcher.take();
        // Errors quote values, and wrap or excerpt those of several lines.
        let quoted = Value::from(text).to_string();
        let quoted = &quoted[1..quoted.len() - 1];
        // `jsonencode` escapes three more characters, and a report quotes its result once again.
        let encoded = quoted.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        self.values.extend([quoted.to_owned(), encoded.replace('\\', "\\\\"), encoded]);
        self.values.extend(text.lines().map(str::trim).filter(|line| line.len() >= 16).map(str::to_owned));
        self.values.insert(text.to_owned());
    }

    /// Adds every string and number in `value`.
    pub fn add_value(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add(text),
            Value::Number(number) if number.to_string().len() >= SHORTEST_IN_TEXT => self.add(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.add_value(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_value(field)),
            _ => {}
        }
    }

    /// Adds the parts of `value` where `marks` has `true`.
    pub fn add_marked(&mut self, value: &Value, marks: &Value) {
        match marks {
            Value::Bool(true) => self.add_value(value),
            Value::Array(marks) => marks.iter().enumerate().for_each(|(at, mark)| self.add_marked(&value[at], mark)),
            Value::Object(marks) => marks.iter().for_each(|(name, mark)| self.add_marked(&value[name], mark)),
            _ => {}
        }
    }

    /// Adds the strings in `value` that stand under a secret name. `name` is that of `value` itself.
    pub fn add_named(&mut self, name: &str, value: &Value) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(name, field)| self.add_named(name, field)),
            Value::Array(items) => items.iter().for_each(|item| self.add_named(name, item)),
            Value::String(text) if holds_secret(name) => self.add(text),
            _ => {}
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.matcher.take();
        self.values.extend(other.values.iter().cloned());
    }

    fn matcher(&self) -> &AhoCorasick {
        self.matcher.get_or_init(|| {
            let long = self.values.iter().filter(|value| value.len() >= SHORTEST_IN_TEXT);
            AhoCorasick::new(long).expect("inputs are limited to far less than the automaton can hold")
        })
    }

    fn spans(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_in_word = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() || c == '_');
        self.matcher().find_overlapping_iter(text).map(|found| found.range()).filter(move |span| {
            span.len() >= SHORTEST_IN_WORD
                || !(is_in_word(text[..span.start].chars().next_back()) || is_in_word(text[span.end..].chars().next()))
        })
    }

    /// Whether any part of `value` is or contains a secret.
    pub fn are_in(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.values.contains(text) || self.spans(text).next().is_some(),
            Value::Number(number) => self.values.contains(&number.to_string()),
            // `["1", "2"]` is no copy of a secret that happens to be `1`.
            Value::Array(items) => {
                items.iter().any(|item| item.as_str().is_none_or(|text| text.len() > 1) && self.are_in(item))
            }
            Value::Object(fields) => {
                fields.iter().any(|(key, field)| self.spans(key).next().is_some() || self.are_in(field))
            }
            Value::Null | Value::Bool(_) => false,
        }
    }

    /// `text` with every secret in it masked.
    pub fn scrub(&self, text: &str) -> String {
        if self.values.contains(text) {
            return Self::MASK.to_owned();
        }
        spans::replace(text, self.spans(text).collect(), |_| Self::MASK.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn hides_copies_overlaps_and_quoted_forms() {
        let mut secrets = Secrets::default();
        secrets.add_marked(
            &json!({"a": ["open", "hun\"ter2"], "b": "ter2-more"}),
            &json!({"a": [false, true], "b": true}),
        );
        assert_eq!(secrets.scrub(r#"open hun"ter2-more, "hun\"ter2""#), r#"open (sensitive), "(sensitive)""#);
        assert!(secrets.are_in(&json!({"url": "db://ter2-more@host"})));
        assert!(!secrets.are_in(&json!(["open", 1])));
    }
}
