//! The way from the top of a block, or of a value, to one of its parts.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::hcl::{is_identifier, quote};

/// In the path of a module's input, this name stands for each element of a list or map.
pub const ELEMENT: &str = "*";

/// Names, with an index wherever one element of a list is meant: `rule[0].ports`.
///
/// A plan's paths have indexes. A rule's have none, and stand for every element. Most code needs only the names, so a
/// path dereferences to them, and files store only them, joined by dots.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct AttributePath {
    names: Vec<String>,
    /// Each with the number of names before it.
    indexes: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PathStep<'a> {
    Name(&'a str),
    Index(usize),
}

impl AttributePath {
    /// Splits at each dot. An empty text is the empty path.
    pub fn from_dotted(text: &str) -> Self {
        text.split('.').filter(|_| !text.is_empty()).map(PathStep::Name).collect()
    }

    /// Reads a path of a rule file, which has at least one name and only plain ones.
    pub fn parse(text: &str) -> Option<Self> {
        text.split('.').all(is_plain_name).then(|| Self::from_dotted(text))
    }

    /// Like [`Self::parse`], for the path of an input, which may also hold [`ELEMENT`].
    pub fn parse_input(text: &str) -> Option<Self> {
        text.split('.').all(|name| name == ELEMENT || is_plain_name(name)).then(|| Self::from_dotted(text))
    }

    /// The names, joined by dots.
    pub fn dotted(&self) -> String {
        self.names.join(".")
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && !self.has_indexes()
    }

    pub fn has_indexes(&self) -> bool {
        !self.indexes.is_empty()
    }

    pub fn steps(&self) -> impl Iterator<Item = PathStep<'_>> {
        (0..=self.names.len()).flat_map(move |depth| {
            let indexes = self.indexes.iter().filter(move |&&(names_before, _)| names_before == depth);
            indexes
                .map(|&(_, index)| PathStep::Index(index))
                .chain(self.names.get(depth).map(|name| PathStep::Name(name)))
        })
    }

    fn push(&mut self, step: PathStep) {
        match step {
            PathStep::Name(name) => self.names.push(name.to_owned()),
            PathStep::Index(index) => self.indexes.push((self.names.len(), index)),
        }
    }

    /// This path, one step longer.
    pub fn with(&self, step: PathStep) -> Self {
        self.steps().chain([step]).collect()
    }

    /// The path of the attribute or nested block `name` below this one.
    pub fn child(&self, name: &str) -> Self {
        self.with(PathStep::Name(name))
    }

    /// The empty path, and each longer start of this one up to the whole.
    pub fn prefixes(&self) -> impl Iterator<Item = Self> {
        (0..=self.steps().count()).map(|length| self.steps().take(length).collect())
    }

    /// Whether one is at or below the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.steps().zip(other.steps()).all(|(ours, theirs)| ours == theirs)
    }

    /// Whether this is at or below `outer`, going by names alone. A map's key may itself hold dots.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.dotted().strip_prefix(&outer.dotted()).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    }

    /// `None` if the path leads through something that is not there.
    pub fn value_in<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        self.steps().try_fold(value, |value, step| match step {
            PathStep::Name(name) => value.get(name),
            PathStep::Index(index) => value.get(index),
        })
    }
}

/// Whether a rule file may use `text` as the name of a type or an attribute.
pub fn is_plain_name(text: &str) -> bool {
    text.is_ascii() && is_identifier(text)
}

impl Deref for AttributePath {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.names
    }
}

impl<'a> FromIterator<PathStep<'a>> for AttributePath {
    fn from_iter<I: IntoIterator<Item = PathStep<'a>>>(steps: I) -> Self {
        let mut path = Self::default();
        steps.into_iter().for_each(|step| path.push(step));
        path
    }
}

impl From<Vec<String>> for AttributePath {
    fn from(names: Vec<String>) -> Self {
        Self { names, indexes: Vec::new() }
    }
}

impl From<&[String]> for AttributePath {
    fn from(names: &[String]) -> Self {
        names.to_vec().into()
    }
}

impl From<String> for AttributePath {
    fn from(dotted: String) -> Self {
        Self::from_dotted(&dotted)
    }
}

impl From<AttributePath> for String {
    fn from(path: AttributePath) -> Self {
        path.dotted()
    }
}

impl Ord for AttributePath {
    fn cmp(&self, other: &Self) -> Ordering {
        self.steps().cmp(other.steps())
    }
}

impl PartialOrd for AttributePath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// As Terraform spells it: `rule[0].tags["a b"]`.
impl fmt::Display for AttributePath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.steps().enumerate().try_for_each(|(at, step)| match step {
            PathStep::Index(index) => write!(f, "[{index}]"),
            PathStep::Name(name) if !is_identifier(name) => write!(f, "[{}]", quote(name)),
            PathStep::Name(name) => write!(f, "{}{name}", if at == 0 { "" } else { "." }),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::PathStep::{Index, Name};
    use super::*;

    #[test]
    fn keeps_indexes_between_the_names() {
        let path = AttributePath::from_iter([Index(2), Name("rule"), Index(0), Name("tags"), Name("a b")]);
        assert_eq!(path.to_string(), r#"[2].rule[0].tags["a b"]"#);
        assert_eq!(path.dotted(), "rule.tags.a b");
        assert_eq!(path.prefixes().nth(3).unwrap().to_string(), "[2].rule[0]");
        assert_eq!(path.value_in(&json!([0, 1, {"rule": [{"tags": {"a b": 7}}]}])), Some(&json!(7)));
        assert!(!AttributePath::from_iter([Index(0)]).is_empty());
    }

    #[test]
    fn a_path_without_indexes_stands_for_every_element() {
        let [first, second] = [0, 1].map(|at| AttributePath::from_iter([Name("rule"), Index(at), Name("port")]));
        assert!(!first.overlaps(&second));
        for (outer, is_within) in [("rule", true), ("rule.port", true), ("rule.por", false), ("rule.port.x", false)] {
            assert_eq!(second.is_within(&AttributePath::from_dotted(outer)), is_within, "{outer}");
        }
    }

    #[test]
    fn a_rule_file_has_only_plain_names() {
        assert_eq!(AttributePath::parse("a.b-c").unwrap()[..], ["a", "b-c"]);
        for text in ["", "a..b", "a[0]", "a.1", "é"] {
            assert_eq!(AttributePath::parse(text), None, "{text}");
        }
    }
}
