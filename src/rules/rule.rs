//! Rules as the engine takes them: checked, and with one type each.
//!
//! A field that has the name of a key means what `load/format.rs` says of that key.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use semver::Version;
use serde::Deserialize;

use super::Origin;
use super::{Dissolve, Fold};
use crate::hcl::Expr;
use crate::model::{Address, AttributePath, Expect, Handover, Risk, StateExpressions};
use crate::schema::Subject;
use crate::schema::interface::OUTPUT;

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
    /// `None` if the old form never stops working.
    pub removed: Option<Version>,
    pub when: Option<Expr>,
    pub note: Option<String>,
    pub review: Option<String>,
    pub manual: Option<String>,
    /// A whole URL.
    pub guide: Option<String>,
    pub security: bool,
    pub risk: Risk,
    /// A plan that leaves the object alone answers the rule's `review`.
    pub plan_shows: bool,
    pub draft: bool,
    /// The pack's schemas do not show what the rule is about.
    pub unchecked: bool,
    pub expect: Vec<Expect>,
    pub operation: Operation,
    /// Of a `set` of an input: it is for a call that passes null, and not for one that leaves the input out.
    pub is_for_null: bool,
    /// Of a rule about an input: see [`Rule::with_local`].
    pub local: Option<Arc<Rule>>,
}

/// What a rule does.
///
/// A new operation needs a variant here, its keys in `load/format.rs`, and a `Keyword` in `load/operation.rs`. The
/// compiler then names each match that must decide about it. It cannot name `nested`, `new_type` and `consumed` below,
/// which need an arm only if the operation has `then`, a new type or `with`.
#[derive(Clone, Debug)]
pub enum Operation {
    /// Both `move` and `convert`.
    Convert(Convert),
    /// An entry that lists several paths gives a rule for each.
    Remove(Remove),
    Set(Set),
    /// An entry that lists several paths gives a rule for each. The empty path is the whole block.
    Flag(AttributePath),
    Relink(Relink),
    Reshape(Reshape),
    Retype(Retype),
    Extract(Extract),
    Dissolve(Dissolve),
    Fold(Fold),
    /// Both `moved` and `forget`.
    Moved(Box<Moved>),
    /// A rule that has nothing but its `expect`.
    Expect,
}

impl Rule {
    /// A required rule that has only its operation.
    pub fn new(subject: Subject, type_name: &str, removed: &Version, origin: Origin, operation: Operation) -> Self {
        Self {
            id: String::new(),
            origin,
            subject,
            type_name: type_name.to_owned(),
            major: removed.major,
            since: removed.clone(),
            deprecated: removed.clone(),
            removed: Some(removed.clone()),
            when: None,
            note: None,
            review: None,
            manual: None,
            guide: None,
            security: false,
            risk: Risk::Behaviour,
            plan_shows: false,
            draft: false,
            unchecked: false,
            expect: Vec::new(),
            operation,
            is_for_null: false,
            local: None,
        }
    }

    /// Gives a rule about an input its `local` form, which is the rule as the object that holds the key sees it. A
    /// target in another object becomes one name with dots in it, which stands in for that place.
    pub fn with_local(self) -> Self {
        let mut local = self.clone();
        let (parent, paths) = (self.operation.parent(), local.operation.paths_mut());
        if self.subject != Subject::Module || self.operation.is_about_output() || paths.iter().all(|it| it.is_empty()) {
            return self;
        }
        for path in paths {
            let name = match path.split_last() {
                Some((name, own)) if own == parent => name.clone(),
                Some((name, [])) => format!("self.{name}"),
                _ => path.dotted(),
            };
            *path = vec![name].into();
        }
        Self { local: Some(Arc::new(local)), ..self }
    }

    /// The path that the rule reads and the one that it writes; empty where it has none.
    pub fn paths(&self) -> (&[String], &[String]) {
        self.operation.paths()
    }

    /// Whether the rule is about `path`, where an empty one is the type itself.
    pub fn covers(&self, path: &[String]) -> bool {
        match (self.paths(), &self.operation) {
            (_, Operation::Retype(_) | Operation::Fold(_)) | (([], _), Operation::Flag(_) | Operation::Dissolve(_)) => {
                path.is_empty()
            }
            (_, Operation::Extract(extract)) => path.first().is_some_and(|name| extract.names.contains(name)),
            ((from, to), _) => (!from.is_empty() && path.starts_with(from)) || (!to.is_empty() && to == path),
        }
    }

    /// Whether the rule moves or deletes `path`, so that upgraded code rightly lacks it.
    pub fn moves_or_deletes(&self, path: &[String]) -> bool {
        match (&self.operation, self.paths()) {
            (Operation::Extract(_), _) => self.covers(path),
            (Operation::Flag(_), _) => false,
            (operation, (from, to)) => (from == path && to != path) || operation.consumed().any(|with| *with == *path),
        }
    }

    pub fn applies_to(&self, subject: Subject, type_name: &str) -> bool {
        self.subject == subject && subject.matches(&self.type_name, type_name)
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
            Self::Dissolve(_) => "dissolve",
            Self::Fold(_) => "fold",
            Self::Moved(moved) if moved.to.is_none() => "forget",
            Self::Moved(_) => "moved",
            Self::Expect => "expect",
        }
    }

    /// The rules under a `retype` or `extract`.
    pub fn nested(&self) -> &[Arc<Rule>] {
        match self {
            Self::Retype(Retype { then, .. }) | Self::Extract(Extract { then, .. }) => then,
            _ => &[],
        }
    }

    /// Whether no block of the old type is left where the operation succeeds.
    pub fn ends_type(&self) -> bool {
        match self {
            Self::Dissolve(dissolve) => dissolve.path.is_empty(),
            _ => matches!(self, Self::Retype(_) | Self::Fold(_)),
        }
    }

    /// The type that a `retype` or `extract` leads to.
    pub fn new_type(&self) -> Option<&str> {
        match self {
            Self::Retype(Retype { to, .. }) | Self::Extract(Extract { to, .. }) => Some(to),
            _ => None,
        }
    }

    fn paths(&self) -> (&[String], &[String]) {
        match self {
            Self::Convert(Convert { from, to, .. })
            | Self::Relink(Relink { from, to, .. })
            | Self::Reshape(Reshape { from, to, .. }) => (from, to),
            Self::Remove(Remove { path, .. }) | Self::Flag(path) | Self::Dissolve(Dissolve { path, .. }) => (path, &[]),
            Self::Set(set) => (&[], &set.path),
            Self::Moved(moved) => (&moved.path, &[]),
            Self::Retype(_) | Self::Extract(_) | Self::Fold(_) | Self::Expect => (&[], &[]),
        }
    }

    /// The paths of an operation that can be about an input.
    pub(super) fn paths_mut(&mut self) -> Vec<&mut AttributePath> {
        match self {
            Self::Convert(Convert { from, to, .. }) => vec![from, to],
            Self::Remove(Remove { path, .. }) | Self::Set(Set { path, .. }) | Self::Flag(path) => vec![path],
            _ => Vec::new(),
        }
    }

    /// In a module's pack: whether the path names an output.
    pub fn is_about_output(&self) -> bool {
        matches!(self.path(), [first, _] if first == OUTPUT)
    }

    /// How a reference gets one element of the old value.
    pub fn element(&self) -> Option<&Expr> {
        match self {
            Self::Convert(Convert { element, .. }) | Self::Remove(Remove { element, .. }) => element.as_ref(),
            _ => None,
        }
    }

    /// The path that the operation writes within its block.
    pub fn target(&self) -> Option<&[String]> {
        Some(self.paths().1).filter(|path| !path.is_empty())
    }

    /// The siblings that the operation consumes beside its source.
    pub fn consumed(&self) -> impl Iterator<Item = AttributePath> {
        let with = match self {
            Self::Convert(Convert { with, .. }) | Self::Relink(Relink { with, .. }) => &with[..],
            _ => &[],
        };
        with.iter().map(|name| AttributePath::from(self.parent()).child(name))
    }

    /// The path in the rule's id: the one that it reads, or else the one that it is about.
    pub fn path(&self) -> &[String] {
        match self {
            Self::Set(set) => &set.path,
            Self::Extract(extract) => &extract.names[..1],
            _ => self.paths().0,
        }
    }

    /// The nested block that holds [`Self::path`]. It is empty at the top level.
    pub fn parent(&self) -> &[String] {
        self.path().split_last().map_or(&[], |(_, parent)| parent)
    }
}

#[derive(Clone, Debug)]
pub struct Convert {
    pub from: AttributePath,
    /// Equal to `from` for a change in place.
    pub to: AttributePath,
    pub value: Conversion,
    pub read: Option<Expr>,
    pub element: Option<Expr>,
    pub default: Option<Expr>,
    pub nullable: bool,
    pub becomes: Option<Collection>,
    pub with: Vec<String>,
    pub keep: bool,
    pub both: Both,
    /// The new id of a user's `import` block, from its `old` one.
    pub import_id: Option<Expr>,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Collection {
    Set,
    List,
}

#[derive(Clone, Debug)]
pub struct Remove {
    pub path: AttributePath,
    pub read: Option<Expr>,
    pub element: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Set {
    pub path: AttributePath,
    pub value: SetValue,
    pub otherwise: Option<Expr>,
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
    /// The types and attributes that the value may come from.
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
    pub otherwise: Option<Expr>,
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
    Elements {
        value: Expr,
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
    pub moved_since: Option<Version>,
    pub import_id: Expr,
    pub config_id: Option<Expr>,
    pub for_each: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Moved {
    /// The resource's path in the module's interface.
    pub path: AttributePath,
    pub from: Address,
    /// `None` for `forget`.
    pub to: Option<Address>,
    /// The old keys. With them, `key` and `call_key` are worked out from the code.
    pub keys: Option<Expr>,
    pub key: Option<Expr>,
    pub call_key: Option<Expr>,
    /// `key` or `call_key` names inputs, so no state can take the place of `keys`.
    pub needs_inputs: bool,
    pub expressions: StateExpressions,
    pub keep: bool,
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
