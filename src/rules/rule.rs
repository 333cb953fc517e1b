//! Rules as the engine takes them: checked, and with one type each.

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;
use serde::Deserialize;

use super::Origin;
use crate::hcl::Expr;
use crate::model::{AttributePath, Expect, Handover};
use crate::schema::{Change, Subject, type_matches};

/// All packs of one provider that a run may need, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Provider {
    pub name: String,
    /// `namespace/type`, in lower case, on either public registry; or `host/namespace/type`.
    pub addresses: Vec<String>,
    pub packs: Vec<Pack>,
}

#[derive(Clone, Debug, Default)]
pub struct Pack {
    pub major: u64,
    pub guide: Option<String>,
    /// The versions that the pack was checked against, and how.
    pub from: Option<Version>,
    pub to: Option<Version>,
    pub checked: Option<String>,
    /// Empty unless the pack is embedded.
    pub rehearsal_env: BTreeMap<String, String>,
    /// In file order.
    pub rules: Vec<Arc<Rule>>,
    pub harmless: Vec<Harmless>,
    pub changes: Vec<Change>,
    /// Made for one upgrade from its two schemas, so its changes apply within a major too.
    pub derived: bool,
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// A nested rule has its parent's id, subject, type and versions.
    pub id: String,
    pub origin: Origin,
    pub subject: Subject,
    /// May hold `*`.
    pub type_name: String,
    /// The major of the pack that holds the rule.
    pub major: u64,
    pub since: Version,
    pub deprecated: Version,
    /// `None`: the old form never stops working.
    pub removed: Option<Version>,
    pub when: Option<Expr>,
    pub note: Option<String>,
    pub review: Option<String>,
    pub manual: Option<String>,
    /// A whole URL.
    pub guide: Option<String>,
    pub security: bool,
    pub draft: bool,
    /// The pack's schemas do not show what the rule is about.
    pub unchecked: bool,
    pub expect: Vec<Expect>,
    pub operation: Operation,
}

#[derive(Clone, Debug)]
pub enum Operation {
    /// Both `move` and `convert`.
    Convert(Convert),
    /// One for each listed path.
    Remove(Remove),
    Set(Set),
    /// One for each listed path; an empty path is the whole block.
    Flag(AttributePath),
    Relink(Relink),
    Reshape(Reshape),
    Retype(Retype),
    Extract(Extract),
}

impl Rule {
    /// The path that the rule reads and the one that it writes; empty where it has none.
    pub fn paths(&self) -> (&[String], &[String]) {
        match &self.operation {
            Operation::Convert(Convert { from, to, .. })
            | Operation::Relink(Relink { from, to, .. })
            | Operation::Reshape(Reshape { from, to, .. }) => (from, to),
            Operation::Remove(Remove { path, .. }) | Operation::Flag(path) => (path, &[]),
            Operation::Set(set) => (&[], &set.path),
            Operation::Retype(_) | Operation::Extract(_) => (&[], &[]),
        }
    }

    /// Whether the rule is about `path`, where an empty one is the type itself.
    pub fn covers(&self, path: &[String]) -> bool {
        match (self.paths(), &self.operation) {
            (_, Operation::Retype(_)) | (([], _), Operation::Flag(_)) => path.is_empty(),
            (_, Operation::Extract(extract)) => path.first().is_some_and(|name| extract.names.contains(name)),
            ((from, to), _) => (!from.is_empty() && path.starts_with(from)) || (!to.is_empty() && to == path),
        }
    }

    pub fn applies_to(&self, subject: Subject, type_name: &str) -> bool {
        self.subject == subject && (subject == Subject::Provider || type_matches(&self.type_name, type_name))
    }
}

impl Operation {
    /// The key that names the operation in a rule file.
    pub fn keyword(&self) -> &'static str {
        match self {
            Self::Convert(Convert { value: Conversion::Same, from, to, .. }) if from != to => "move",
            Self::Convert(_) => "convert",
            Self::Remove(_) => "remove",
            Self::Set(_) => "set",
            Self::Flag(_) => "flag",
            Self::Relink(_) => "relink",
            Self::Reshape(_) => "reshape",
            Self::Retype(_) => "retype",
            Self::Extract(_) => "extract",
        }
    }

    /// The rules under a `retype` or `extract`.
    pub fn nested(&self) -> &[Arc<Rule>] {
        match self {
            Self::Retype(Retype { then, .. }) | Self::Extract(Extract { then, .. }) => then,
            _ => &[],
        }
    }

    /// The path that the operation writes within its block.
    pub fn target(&self) -> Option<&[String]> {
        match self {
            Self::Convert(Convert { to: path, .. })
            | Self::Set(Set { path, .. })
            | Self::Relink(Relink { to: path, .. })
            | Self::Reshape(Reshape { to: path, .. }) => Some(path),
            _ => None,
        }
    }

    /// The siblings that the operation consumes beside its source.
    pub fn consumed(&self) -> impl Iterator<Item = AttributePath> {
        let with = match self {
            Self::Convert(Convert { with, .. }) | Self::Relink(Relink { with, .. }) => &with[..],
            _ => &[],
        };
        with.iter().map(|name| AttributePath::from(&self.path()[..self.path().len() - 1]).child(name))
    }

    /// The path in the rule's id.
    pub fn path(&self) -> &[String] {
        match self {
            Self::Convert(Convert { from: path, .. })
            | Self::Remove(Remove { path, .. })
            | Self::Set(Set { path, .. })
            | Self::Flag(path)
            | Self::Relink(Relink { from: path, .. })
            | Self::Reshape(Reshape { from: path, .. }) => path,
            Self::Retype(_) => &[],
            Self::Extract(extract) => &extract.names[..1],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Convert {
    pub from: AttributePath,
    /// Equal to `from` for a change in place.
    pub to: AttributePath,
    pub value: Conversion,
    pub read: Option<Expr>,
    pub default: Option<Expr>,
    pub becomes: Option<Collection>,
    pub with: Vec<String>,
    pub keep: bool,
    pub both: Both,
    pub alternatives: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum Conversion {
    /// A `move`, or a `convert` of references alone.
    Same,
    Value(Expr),
    Table(BTreeMap<String, String>),
    Cases(Vec<String>),
}

/// What to do where the old and the new argument are both set.
#[derive(Clone, Debug)]
pub enum Both {
    PreferNew,
    PreferOld,
    Combine(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Collection {
    Set,
    List,
}

#[derive(Clone, Debug)]
pub struct Remove {
    pub path: AttributePath,
    pub read: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Set {
    pub path: AttributePath,
    pub value: SetValue,
    pub pin: bool,
    pub create: bool,
    pub alternatives: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub enum SetValue {
    Value(Expr),
    Block,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Relink {
    pub from: AttributePath,
    pub to: AttributePath,
    /// Type and attribute.
    pub sources: Vec<(String, String)>,
    pub take: String,
    pub with: Vec<String>,
    pub otherwise: Option<Expr>,
    pub read: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Reshape {
    pub from: AttributePath,
    pub to: AttributePath,
    pub shape: Shape,
    pub read: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Object {
        value: Option<Expr>,
    },
    List {
        value: Option<Expr>,
    },
    Map {
        key: Expr,
        value: Expr,
    },
    Flag,
    /// Fields in the order written.
    Blocks {
        fields: Vec<(String, Expr)>,
    },
    Block {
        fields: Vec<(String, Expr)>,
    },
}

#[derive(Clone, Debug)]
pub struct Retype {
    pub to: String,
    /// The rules of `use`, then of `then`.
    pub then: Vec<Arc<Rule>>,
    pub state: Handover,
    pub import_id: Expr,
    pub config_id: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Extract {
    pub names: Vec<String>,
    pub to: String,
    /// The new argument and the parent's attribute, in the order written.
    pub link: Vec<(String, String)>,
    pub then: Vec<Arc<Rule>>,
    pub import_id: Expr,
    pub exists: Option<Expr>,
    pub reads: Vec<String>,
    /// Types extracted from the same parent that must be applied first.
    pub after: Vec<String>,
}

/// One for each listed type and path.
#[derive(Clone, Debug)]
pub struct Harmless {
    pub subject: Subject,
    /// May hold `*`.
    pub type_name: String,
    /// Empty: every change of the type.
    pub path: AttributePath,
    pub reason: String,
}
