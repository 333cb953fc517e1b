//! One breaking change between two schemas, and the kinds of block that it can be about.

use std::fmt;

use crate::model::AttributePath;

/// The kind of block that a rule or a change is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Resource,
    Data,
    Provider,
    /// A call. Its type is the submodule.
    Module,
}

impl Subject {
    pub const ALL: [Self; 4] = [Self::Resource, Self::Data, Self::Provider, Self::Module];

    /// The keyword of the block, and the key of a rule.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Resource => "resource",
            Self::Data => "data",
            Self::Provider => "provider",
            Self::Module => "module",
        }
    }

    /// `type.path`, with `data.` or `provider.` before it where that applies. A module's top is `root`.
    pub fn address(self, type_name: &str, path: &[String]) -> String {
        let prefix = matches!(self, Self::Data | Self::Provider).then(|| self.keyword());
        let type_name = if type_name == "." { "root" } else { type_name };
        let names = prefix.into_iter().chain([type_name]).chain(path.iter().map(String::as_str));
        names.collect::<Vec<_>>().join(".")
    }

    /// Whether a rule for `pattern` is about the type `name`. A provider block may have any local name.
    pub fn matches(self, pattern: &str, name: &str) -> bool {
        self == Self::Provider || type_matches(pattern, name)
    }
}

/// Whether `name` fits a rule's type, in which `*` stands for any text.
pub fn type_matches(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    let Some(mut rest) = name.strip_prefix(head) else { return false };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    for part in middle.split('*') {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(end)
}

/// One row of `changes.tsv`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change {
    pub subject: Subject,
    pub type_name: String,
    /// Empty for the type itself.
    pub path: AttributePath,
    pub kind: ChangeKind,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Removed,
    Required,
    ReadOnly,
    /// Spelled as Terraform does (`list(string)`); nested blocks are `list(block)`, `set(block)` and `block`.
    Type {
        old: String,
        new: String,
    },
    /// As HCL literals.
    Default {
        old: String,
        new: String,
    },
    /// A new argument whose default, an HCL literal, is not the zero value.
    NewDefault {
        value: String,
    },
    /// Left out, the argument kept the object's value. It no longer does.
    NotComputed,
    /// A change of the argument now replaces the object.
    Replaces,
    /// A change of the argument no longer replaces the object.
    Updates,
}

/// What a kind of change is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Aspect {
    /// Whether the path can or must be written.
    Presence,
    Type,
    /// What it means to leave the argument out.
    Omission,
    /// Whether changing the argument replaces the object.
    Replacement,
}

impl ChangeKind {
    /// Every [`Self::word`].
    pub const WORDS: [&str; 9] =
        ["removed", "required", "read-only", "type", "default", "new-default", "not-computed", "replaces", "updates"];

    /// The kind's name in `changes.tsv` and in rule files.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Removed => "removed",
            Self::Required => "required",
            Self::ReadOnly => "read-only",
            Self::Type { .. } => "type",
            Self::Default { .. } => "default",
            Self::NewDefault { .. } => "new-default",
            Self::NotComputed => "not-computed",
            Self::Replaces => "replaces",
            Self::Updates => "updates",
        }
    }

    pub fn aspect(&self) -> Aspect {
        match self {
            Self::Removed | Self::Required | Self::ReadOnly => Aspect::Presence,
            Self::Type { .. } => Aspect::Type,
            Self::Default { .. } | Self::NewDefault { .. } | Self::NotComputed => Aspect::Omission,
            Self::Replaces | Self::Updates => Aspect::Replacement,
        }
    }

    /// Whether code stays valid, and only does something else.
    pub fn is_behaviour(&self) -> bool {
        matches!(self.aspect(), Aspect::Omission | Aspect::Replacement)
    }
}

impl Change {
    pub fn address(&self) -> String {
        self.subject.address(&self.type_name, &self.path)
    }

    /// Whether a list became a set of the same elements or the reverse. The engine handles that without a rule.
    pub fn is_list_set_swap(&self) -> bool {
        let ChangeKind::Type { old, new } = &self.kind else { return false };
        let swapped = |a: &str, b: &str| a.strip_prefix("list(").is_some_and(|of| b.strip_prefix("set(") == Some(of));
        swapped(old, new) || swapped(new, old)
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Removed => write!(f, "removed"),
            Self::Required => write!(f, "now required"),
            Self::ReadOnly => write!(f, "now read-only"),
            Self::Type { old, new } => write!(f, "type {old} -> {new}"),
            Self::Default { old, new } => write!(f, "default {old} -> {new}"),
            Self::NewDefault { value } => write!(f, "new, with default {value}"),
            Self::NotComputed => write!(f, "no longer computed"),
            Self::Replaces => write!(f, "now forces replacement"),
            Self::Updates => write!(f, "no longer forces replacement"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        for (pattern, name) in [("a_b", "a_b"), ("*", "a"), ("a_*", "a_"), ("*_c", "a_b_c"), ("a*b*c", "a_b_b_c")] {
            assert!(type_matches(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in [("a_b", "a_bc"), ("a_*", "b_a_"), ("*_b", "a_b_c"), ("ab*ba", "aba"), ("a*b*b", "ab")] {
            assert!(!type_matches(pattern, name), "{pattern} {name}");
        }
    }

    #[test]
    fn a_resource_and_a_submodule_have_no_keyword_in_their_address() {
        let path = AttributePath::from_dotted("disk.size");
        assert_eq!(
            Subject::ALL.map(|subject| subject.address("a", &path)),
            ["a.disk.size", "data.a.disk.size", "provider.a.disk.size", "a.disk.size"]
        );
    }
}
