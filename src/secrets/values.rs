//! The values that must not be shown. Terraform's marks miss copies, so they are recognised by value.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;

use super::data::{SecretPart, visit_strings};
use super::forms::{by_form, in_sentence, settings};
use super::names::{Certainty, judge_name, judge_setting};
use super::spans;
use super::words::{is_name, is_ordinary, is_word};

/// Shorter secrets are hidden only where they are a whole value: blanking `1` in every message would give it away.
const SHORTEST_IN_TEXT: usize = 4;
/// Shorter ones are hidden only as whole words, or a user name of `root` would garble every other address.
const SHORTEST_IN_WORD: usize = 8;
/// Shorter text that only may be secret is masked where it stands, and not elsewhere.
const SHORTEST_POSSIBLE: usize = 6;

/// A set of secret values, each in all the spellings in which it may be quoted.
#[derive(Clone, Default)]
pub struct Secrets {
    values: HashSet<String>,
    /// What the code uses as secrets of the root's variables, by name.
    variables: HashMap<String, HashSet<SecretPart>>,
    /// Built by the first search after a change.
    matcher: OnceLock<[AhoCorasick; 2]>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} secrets", self.values.len())
    }
}

impl Secrets {
    pub const MASK: &str = super::MASK;

    pub fn add(&mut self, text: &str) {
        if matches!(text, "" | "true" | "false") || self.values.contains(text) {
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

    /// Adds text that nothing marks, unless masking it everywhere would hide names and words that a reader needs.
    pub(super) fn add_guess(&mut self, text: &str, certainty: Certainty) {
        let is_distinct = match certainty {
            Certainty::Certain => text.len() >= SHORTEST_IN_TEXT && !is_ordinary(text),
            Certainty::Possible => text.len() >= SHORTEST_POSSIBLE && !is_name(text),
        };
        if is_distinct {
            self.add(text);
        }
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
        visit_strings(name, value, &mut |text, certainty| {
            if certainty == Some(Certainty::Certain) {
                self.add(text);
            }
        });
    }

    /// Adds the secrets in a value that the user gives to a run, such as a backend's setting. There are few of these,
    /// so forms and doubtful names count too.
    pub fn add_given(&mut self, name: &str, value: &Value) {
        self.add_named(name, value);
        if let Some(certainty) = judge_setting(name, value.as_str().unwrap_or_default()) {
            value.as_str().into_iter().for_each(|text| self.add_guess(text, Certainty::Certain));
            let certainty = if value.is_number() { certainty } else { Certainty::Possible };
            self.add_part(&SecretPart { path: Vec::new(), certainty }, value);
        }
        visit_strings(name, value, &mut |text, certainty| {
            by_form(text).for_each(|span| self.add_guess(&text[span], Certainty::Certain));
            for span in settings(text).into_iter().chain(certainty.map(|_| 0..text.len())) {
                self.add_guess(&text[span], Certainty::Possible);
            }
        });
    }

    /// Adds a variable of the environment if it holds credentials, which a provider's error may quote.
    pub fn add_environment(&mut self, name: &str, text: &str) {
        let is_path = || name == "PWD" || (text.contains(['/', '\\']) && std::path::Path::new(text).exists());
        match judge_name(name) {
            Some(certainty) if !is_path() => self.add_guess(text, certainty),
            _ => by_form(text).for_each(|span| self.add_guess(&text[span], Certainty::Certain)),
        }
    }

    /// Notes that the code uses a part of a root variable as a secret, for [`Self::add_variable`].
    pub fn expect_in_variable(&mut self, name: &str, part: SecretPart) {
        self.variables.entry(name.to_owned()).or_default().insert(part);
    }

    /// Adds the secrets in the value of a root variable.
    pub fn add_variable(&mut self, name: &str, value: &Value) {
        self.add_given(name, value);
        self.variables.get(name).cloned().into_iter().flatten().for_each(|part| self.add_part(&part, value));
    }

    fn add_part(&mut self, part: &SecretPart, value: &Value) {
        for scalar in &part.scalars(value) {
            match (part.certainty, scalar) {
                (Certainty::Certain, _) => self.add_value(scalar),
                (certainty, Value::String(text)) => self.add_guess(text, certainty),
                (certainty, number) => self.add_guess(&number.to_string(), certainty),
            }
        }
    }

    /// Takes the other's values. Its variables are those of another root, and are left.
    pub fn extend(&mut self, other: &Self) {
        self.matcher.take();
        self.values.extend(other.values.iter().cloned());
    }

    /// One to tell quickly whether a text has any secret, and one to find them all, overlapping ones too.
    fn matcher(&self) -> &[AhoCorasick; 2] {
        self.matcher.get_or_init(|| {
            let long = self.values.iter().filter(|value| value.len() >= SHORTEST_IN_TEXT);
            let build = |kind| AhoCorasick::builder().match_kind(kind).build(long.clone());
            [MatchKind::LeftmostFirst, MatchKind::Standard]
                .map(|kind| build(kind).expect("inputs are limited to far less than the automaton can hold"))
        })
    }

    fn spans(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_in_word = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() || c == '_');
        let [any, all] = self.matcher();
        any.is_match(text)
            .then(|| all.find_overlapping_iter(text))
            .into_iter()
            .flatten()
            .map(|found| found.range())
            .filter(move |span| {
                let (before, secret, after) = (&text[..span.start], &text[span.clone()], &text[span.end..]);
                if is_ordinary(secret) {
                    // Only a whole string is a copy of it.
                    return before.ends_with('"') && after.trim_start_matches('\\').starts_with('"');
                }
                (secret.len() >= SHORTEST_IN_WORD && !is_word(secret))
                    || !(is_in_word(before.chars().next_back()) || is_in_word(after.chars().next()))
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

    /// A message from Terraform or a value, with the known secrets masked, and those that show by their form.
    pub fn scrub(&self, text: &str) -> String {
        self.mask(text, self.spans(text).chain(in_sentence(text)))
    }

    /// Code whose written secrets are masked already, with the known ones masked too.
    pub fn scrub_code(&self, code: &str) -> String {
        self.mask(code, self.spans(code))
    }

    /// The same for tfhop's own sentences. They quote what they take from the user, so a word outside quotes is theirs.
    pub fn scrub_own_text(&self, text: &str) -> String {
        let is_quoted = |at: usize| ['`', '"'].iter().any(|&quote| text[..at].matches(quote).count() % 2 == 1);
        self.mask(text, self.spans(text).filter(|span| !is_word(&text[span.clone()]) || is_quoted(span.start)))
    }

    fn mask(&self, text: &str, secrets: impl Iterator<Item = Range<usize>>) -> String {
        if self.values.contains(text) {
            return Self::MASK.to_owned();
        }
        spans::replace(text, secrets.collect(), |_| Self::MASK.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::secrets::Selector;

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

    #[test]
    fn a_secret_that_is_a_word_leaves_sentences_and_types_readable() {
        let mut secrets = Secrets::default();
        secrets.add_value(&json!(["string", "required", "retention"]));
        let error = "attribute \"password\": string required. Run `init -backend-config=secret_key=...`.";
        assert_eq!(secrets.scrub(error), error);
        assert_eq!(secrets.scrub_code("type = string\nx = \"string\""), "type = string\nx = \"(sensitive)\"");
        assert!(secrets.are_in(&json!("string")) && !secrets.are_in(&json!("a string")));

        assert_eq!(secrets.scrub("no login with retention"), "no login with (sensitive)");
        assert_eq!(
            secrets.scrub_own_text("The retention of `retention_days` was `retention`."),
            "The retention of `retention_days` was `(sensitive)`."
        );
    }

    #[test]
    fn takes_from_a_variable_what_its_name_its_form_or_its_use_makes_secret() {
        let mut secrets = Secrets::default();
        let path = vec![Selector::Elements, Selector::of(Some("login"))];
        secrets.expect_in_variable("dbs", SecretPart { path, certainty: Certainty::Certain });
        secrets.add_variable("dbs", &json!({"a": {"login": "by-use", "host": "shown", "pwd": "by-name"}}));
        secrets.add_variable("url", &json!("db://shown:by-form@host"));
        secrets.add_variable("mail_key", &json!("Zm9vYmFyQmF6cXV4MDEy"));
        secrets.add_variable("subnet_key", &json!("shown"));
        let masked = secrets.scrub("shown by-use by-name by-form Zm9vYmFyQmF6cXV4MDEy");
        assert_eq!(masked, format!("shown{}", " (sensitive)".repeat(4)));
    }
}
