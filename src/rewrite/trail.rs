//! What happened to a block's attributes, in order, so that references to them can follow.

use std::sync::LazyLock;

use crate::hcl::Expr;
use crate::model::{BlockAddress, Keys, Kind};
use crate::project::DeclaredBlock;
use crate::rules::{Collection, Conversion, Convert, Extract, Operation, Relink, Reshape, Rule, Shape, Urgency};

#[derive(Clone, Default)]
pub struct Trail<'a> {
    /// The block's new address, and the rule that gave it.
    pub address: Option<(&'a Rule, BlockAddress)>,
    pub entries: Vec<Entry<'a>>,
    /// The addresses and trails of the blocks that were added beside it.
    pub added: Vec<(BlockAddress, Trail<'a>)>,
    pub heirs: Option<Heirs<'a>>,
    /// The module has had these rules before.
    pub is_repeat: bool,
}

/// Says that other resources have taken over from the block: its `host`, or those that were added beside it.
#[derive(Clone)]
pub struct Heirs<'a> {
    pub rule: &'a Rule,
    /// The block itself is gone.
    pub is_forgotten: bool,
    pub host: Option<DeclaredBlock<'a>>,
}

/// One thing that happened to one attribute.
#[derive(Clone)]
pub struct Entry<'a> {
    /// `None` for a schema change that no rule handles.
    pub rule: Option<&'a Rule>,
    pub major: u64,
    pub parents: &'a [String],
    pub name: &'a str,
    pub effect: Effect<'a>,
    /// The parts of the rule's `read` that only the block itself could evaluate, with their values.
    pub settled: Vec<(Expr, Expr)>,
    pub crossing: Crossing,
}

/// Whether a move crosses a nested block that may be absent, where an index into it fails.
#[derive(Clone, Copy, Default, Hash)]
pub struct Crossing {
    pub leaves_optional: bool,
    pub enters_optional: bool,
}

#[derive(Clone, Copy)]
pub enum Effect<'a> {
    /// The attribute has a new path or form. `to` is empty if only `read` can give the old value back.
    Moved {
        to: &'a [String],
        read: Read<'a>,
        becomes: Option<Collection>,
    },
    Gone(Kind),
    Flagged(Kind),
    /// A block that was always there is now left out where it does not apply.
    Optional,
    /// `added` is an index into [`Trail::added`].
    Extracted {
        added: usize,
        keys: Keys,
        is_conditional: bool,
        kind: Kind,
    },
}

/// How a reference gets the old value from the new attribute.
#[derive(Clone, Copy)]
pub enum Read<'a> {
    Same,
    Through(&'a Expr),
    /// A list of one block became an object.
    WithoutIndex,
    /// The old value cannot be worked out from the new one.
    Lost(Kind),
}

fn severity(urgency: Urgency) -> Kind {
    if urgency == Urgency::Required { Kind::Manual } else { Kind::Review }
}

impl Entry<'_> {
    /// Takes the word `output` off the paths of a rule about one, since a reference does not have it.
    pub fn name_output(&mut self) {
        self.parents = &[];
        if let Effect::Moved { to, .. } = &mut self.effect {
            *to = to.get(1..).unwrap_or_default();
        }
    }

    pub fn path(&self) -> impl Iterator<Item = &str> {
        self.parents.iter().map(String::as_str).chain([self.name])
    }

    pub fn dotted(&self) -> String {
        self.path().collect::<Vec<_>>().join(".")
    }

    /// Whether the attribute stays as it is, but for the names of its values.
    pub fn has_new_values(&self) -> bool {
        let converts = |rule: &Rule| matches!(rule.operation, Operation::Convert(_)) && !rule.draft;
        matches!(self.effect, Effect::Flagged(_)) && self.rule.is_some_and(converts)
    }

    /// Whether the attribute keeps its name, so that old and new references look alike.
    pub fn is_in_place(&self) -> bool {
        matches!(self.effect, Effect::Moved { to, .. } if to.is_empty() || to.iter().map(String::as_str).eq(self.path()))
    }
}

impl<'a> Trail<'a> {
    pub fn is_empty(&self) -> bool {
        self.address.is_none() && self.entries.is_empty() && self.heirs.is_none()
    }

    pub fn is_forgotten(&self) -> bool {
        self.heirs.as_ref().is_some_and(|heirs| heirs.is_forgotten)
    }

    /// The trail of the resource that a top-level argument or block went to.
    pub fn extracted_to(&self, name: &str) -> Option<&Self> {
        self.entries.iter().find_map(|entry| match entry.effect {
            Effect::Extracted { added, .. } if entry.name == name => self.added.get(added).map(|(_, trail)| trail),
            _ => None,
        })
    }

    pub fn push(&mut self, rule: Option<&'a Rule>, major: u64, path: &'a [String], effect: Effect<'a>) {
        if let Some((name, parents)) = path.split_last() {
            self.entries.push(Entry {
                rule,
                major,
                parents,
                name,
                effect,
                settled: Vec::new(),
                crossing: Crossing::default(),
            });
        }
    }

    fn moved(
        &mut self,
        rule: &'a Rule,
        (from, to): (&'a [String], &'a [String]),
        read: Read<'a>,
        becomes: Option<Collection>,
    ) {
        if from != to || becomes.is_some() || !matches!(read, Read::Same) {
            self.push(Some(rule), rule.major, from, Effect::Moved { to, read, becomes });
        }
    }

    fn consumed(&mut self, rule: &'a Rule, from: &'a [String], names: &'a [String], effect: Effect<'a>) {
        let parents = &from[..from.len() - 1];
        let entry = |name: &'a String| Entry {
            rule: Some(rule),
            major: rule.major,
            parents,
            name,
            effect,
            settled: Vec::new(),
            crossing: Crossing::default(),
        };
        self.entries.extend(names.iter().map(entry));
    }

    pub fn converted(&mut self, rule: &'a Rule, convert: &'a Convert, urgency: Urgency) {
        let lost = Read::Lost(severity(urgency));
        let read = match (&convert.read, &convert.value) {
            (Some(template), _) => Read::Through(template),
            (None, Conversion::Value(_) | Conversion::Table(_)) if convert.from != convert.to => lost,
            _ => Read::Same,
        };
        self.moved(rule, (&convert.from, &convert.to), read, convert.becomes);
        let others = Effect::Moved { to: &convert.to, read: lost, becomes: None };
        let is_target = |name: &String| convert.to.last() == Some(name) && convert.to.len() == convert.from.len();
        for name in convert.with.iter().filter(|name| !is_target(name)) {
            self.consumed(rule, &convert.from, std::slice::from_ref(name), others);
        }
    }

    pub fn relinked(&mut self, rule: &'a Rule, relink: &'a Relink, urgency: Urgency) {
        let lost = if relink.from == relink.to { Read::Same } else { Read::Lost(severity(urgency)) };
        self.moved(rule, (&relink.from, &relink.to), relink.read.as_ref().map_or(lost, Read::Through), None);
        self.consumed(rule, &relink.from, &relink.with, Effect::Gone(severity(urgency)));
    }

    pub fn reshaped(&mut self, rule: &'a Rule, reshape: &'a Reshape, is_set: bool, urgency: Urgency) {
        /// Without a block, the old attribute was an empty list. The new one is null.
        static OR_EMPTY: LazyLock<Expr> =
            LazyLock::new(|| Expr::call("coalesce", [Expr::name("new"), Expr::array::<Expr>([])]));
        let read = match (&reshape.read, &reshape.shape) {
            (Some(template), _) => Read::Through(template),
            (None, Shape::Object { value: None }) => Read::WithoutIndex,
            (None, Shape::List { value: None }) if is_set => Read::Same,
            (None, Shape::List { value: None }) => Read::Through(&OR_EMPTY),
            _ => Read::Lost(severity(urgency)),
        };
        self.moved(rule, (&reshape.from, &reshape.to), read, None);
    }

    pub fn removed(&mut self, rule: &'a Rule, path: &'a [String], read: Option<&'a Expr>, urgency: Urgency) {
        // References to an argument that only became read-only stay as they are.
        if read.and_then(Expr::as_name).is_some_and(|name| path.last().is_some_and(|last| last == name)) {
            return;
        }
        let through = |template| Effect::Moved { to: &[], read: Read::Through(template), becomes: None };
        self.push(Some(rule), rule.major, path, read.map_or(Effect::Gone(severity(urgency)), through));
    }

    pub fn flagged(&mut self, rule: &'a Rule, path: &'a [String], kind: Kind) {
        self.push(Some(rule), rule.major, path, Effect::Flagged(kind));
    }

    pub fn extracted(
        &mut self,
        rule: &'a Rule,
        extract: &'a Extract,
        added: usize,
        keys: Keys,
        is_conditional: bool,
        urgency: Urgency,
    ) {
        let effect = Effect::Extracted { added, keys, is_conditional, kind: severity(urgency) };
        for name in extract.names.iter().chain(&extract.reads) {
            self.push(Some(rule), rule.major, std::slice::from_ref(name), effect);
        }
    }

    pub fn unhandled(&mut self, major: u64, path: &'a [String], kind: Kind) {
        self.push(None, major, path, if kind == Kind::Manual { Effect::Gone(kind) } else { Effect::Flagged(kind) });
    }

    pub fn became(&mut self, major: u64, path: &'a [String], collection: Collection) {
        self.push(None, major, path, Effect::Moved { to: path, read: Read::Same, becomes: Some(collection) });
    }
}
