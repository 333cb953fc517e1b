//! Parses TOML text into entries that remember their lines.

use std::sync::Arc;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::check_format;
use super::format::{GroupEntry, PackFile, ReasonEntry, RuleEntry, RuleFile};
use crate::rules::{Origin, Problem, suggest};

pub const REFERENCE: &str = "see docs/rule-reference.md";

/// An entry of a file, with the line of each key.
pub struct Located<T> {
    pub value: T,
    pub origin: Origin,
    /// The keys as written, with their lines.
    pub keys: Vec<(String, usize)>,
    pub then: Vec<Located<RuleEntry>>,
}

impl<T> Located<T> {
    /// Where `key` is written, or else where the entry starts.
    pub fn at(&self, key: &str) -> Origin {
        let line = self.keys.iter().find(|(name, _)| name == key).map_or(self.origin.line, |(_, line)| *line);
        Origin::new(self.origin.file.clone(), line)
    }

    pub fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|(name, _)| name == key)
    }
}

#[derive(Default)]
pub struct Entries {
    pub rules: Vec<Located<RuleEntry>>,
    pub groups: Vec<Located<GroupEntry>>,
    pub harmless: Vec<Located<ReasonEntry>>,
    pub drift: Vec<Located<ReasonEntry>>,
    pub problems: Vec<Problem>,
}

pub fn pack_file(file: &str, text: &str) -> Result<Located<PackFile>, Problem> {
    let reader = Reader::new(file, text);
    reader.entry(reader.document(text)?)
}

/// A bad entry is left out and reported, so that one run shows every mistake of a file.
pub fn rule_file(file: &str, text: &str) -> Entries {
    let reader = Reader::new(file, text);
    let mut entries = Entries::default();
    let problems = &mut entries.problems;
    match reader.document(text) {
        Ok(mut root) => {
            entries.rules = reader.entries(&mut root, "rule", problems);
            entries.groups = reader.entries(&mut root, "group", problems);
            entries.harmless = reader.entries(&mut root, "harmless", problems);
            entries.drift = reader.entries(&mut root, "drift", problems);
            problems.extend(reader.entry::<RuleFile>(root).err());
        }
        Err(problem) => problems.push(problem),
    }
    entries
}

struct Reader {
    file: Arc<str>,
    line_ends: Vec<usize>,
}

impl Reader {
    fn new(file: &str, text: &str) -> Self {
        Self { file: file.into(), line_ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    fn at(&self, offset: usize) -> Origin {
        Origin::new(self.file.clone(), self.line_ends.partition_point(|&end| end < offset) + 1)
    }

    /// Checks the format version first, because a newer format may have keys that this one does not know.
    fn document<'a>(&self, text: &'a str) -> Result<Spanned<DeValue<'a>>, Problem> {
        let table = DeTable::parse(text).map_err(|error| {
            self.at(error.span().map_or(0, |span| span.start)).problem(
                format!("this is not valid TOML: {}", error.message()),
                "quote every expression; one that holds \" goes in '…', and text that holds ' goes in \"…\"",
            )
        })?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        if let Some(format) = root.get_ref().get("format")
            && let Some(number) = format.get_ref().as_integer().and_then(|number| number.as_str().parse().ok())
        {
            check_format(number, &self.at(format.span().start))?;
        }
        Ok(root)
    }

    /// Takes the list of tables at `key` out of `parent`.
    fn entries<T: DeserializeOwned>(
        &self,
        parent: &mut Spanned<DeValue<'_>>,
        key: &str,
        problems: &mut Vec<Problem>,
    ) -> Vec<Located<T>> {
        let DeValue::Table(table) = parent.get_mut() else { return Vec::new() };
        let Some(list) = table.get_mut(key) else { return Vec::new() };
        let at = self.at(list.span().start);
        let DeValue::Array(items) = std::mem::replace(list.get_mut(), DeValue::Boolean(true)) else {
            let header = if key == "then" { "rule.then" } else { key };
            problems.push(at.problem(format!("`{key}` must be a list of tables"), format!("write [[{header}]]")));
            return Vec::new();
        };
        let mut entries = Vec::new();
        for mut item in items {
            let then = self.entries(&mut item, "then", problems);
            match self.entry(item) {
                Ok(entry) => entries.push(Located { then, ..entry }),
                Err(problem) => problems.push(problem),
            }
        }
        entries
    }

    fn entry<T: DeserializeOwned>(&self, item: Spanned<DeValue<'_>>) -> Result<Located<T>, Problem> {
        let start = item.span().start;
        let Some(table) = item.get_ref().as_table() else {
            return Err(self.at(start).problem("expected a table", "write { key = \"value\", … }"));
        };
        let keys = table.keys().map(|key| (key.get_ref().to_string(), self.at(key.span().start).line)).collect();
        let value = T::deserialize(item.into_deserializer())
            .map_err(|error| explain(error.message(), &self.at(error.span().map_or(start, |span| span.start))))?;
        Ok(Located { value, origin: self.at(start), keys, then: Vec::new() })
    }
}

/// Rewords a message of serde, which quotes the word at fault first and then the words that it knows.
fn explain(message: &str, at: &Origin) -> Problem {
    let mut quoted = message.split('`').skip(1).step_by(2);
    match (message.split(" `").next(), quoted.next()) {
        (Some("unknown field"), Some(key)) => {
            at.problem(format!("unknown key `{key}`"), suggest(key, quoted, REFERENCE))
        }
        (Some("unknown variant"), Some(word)) => {
            let known: Vec<_> = quoted.collect();
            at.problem(format!("unknown value `{word}`"), format!("write one of: {}", known.join(", ")))
        }
        (Some("missing field"), Some(key)) => at.problem(format!("`{key}` is missing"), format!("add it; {REFERENCE}")),
        _ => at.problem(message, REFERENCE),
    }
}
