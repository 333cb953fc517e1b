//! One breaking change between two schemas, and the kinds of block that it can be about.

use std::fmt;

use crate::model::AttributePath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Resource,
    Data,
    Provider,
}

impl Subject {
    /// The keyword of the block, and the key of a rule.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Resource => "resource",
            Self::Data => "data",
            Self::Provider => "provider",
        }
    }

    /// `type.path`, with `data.` or `provider.` before it where that applies.
    pub fn address(self, type_name: &str, path: &[String]) -> String {
        let mut address = match self {
            Self::Resource => type_name.to_owned(),
            _ => format!("{}.{type_name}", self.keyword()),
        };
        for name in path {
            address.push('.');
            address.push_str(name);
        }
        address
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
}

impl Change {
    pub fn address(&self) -> String {
        self.subject.address(&self.type_name, &self.path)
    }

    /// A list became a set of the same elements or the reverse, which the engine handles without a rule.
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
        }
    }
}
