//! One top-level block while rules work on it, and what they had to say.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use semver::Version;

use super::catalog::Catalog;
use super::contract::Request;
use super::nested;
use super::references::Trail;
use crate::analysis::{At, Nullness, World};
use crate::hcl::{Block, Body, Expr, Item, ItemId};
use crate::model::{Choice, Expected, Finding, Kind, WantedStep};
use crate::project::record::Start;
use crate::project::{ModuleId, SourceFile};
use crate::rules::{Operation, Rule};
use crate::schema::Subject;

/// Everything around a block that rules may look at.
#[derive(Clone, Copy)]
pub struct Setting<'s, 'a> {
    pub world: &'s World<'a>,
    pub request: &'a Request,
    pub catalog: &'s Catalog<'a>,
    pub module: ModuleId,
    pub start: &'s Start,
    pub file: &'a SourceFile,
    /// The block as it was loaded.
    pub original: &'a Block,
    pub names: &'s Names,
    /// The file, or the module, is only read.
    pub is_read_only: bool,
}

/// What a module's blocks share.
#[derive(Default)]
pub struct Names {
    /// Addresses of the blocks that were added or retyped.
    taken: RefCell<HashSet<String>>,
    /// The names of added data sources, by their code.
    pub data_sources: RefCell<HashMap<String, String>>,
    /// By extracted type: the parents, by identity, that already have such a resource, and its address.
    pub managed: RefCell<HashMap<String, HashMap<usize, String>>>,
    /// The new names of retyped blocks, by identity and new type, for their overrides to follow.
    moves: RefCell<HashMap<(usize, String), String>>,
}

impl Names {
    fn key(block: &Block, new_type: &str) -> (usize, String) {
        (std::ptr::from_ref(block) as usize, new_type.to_owned())
    }

    pub fn has_moved(&self, block: &Block, new_type: &str) -> bool {
        self.moves.borrow().contains_key(&Self::key(block, new_type))
    }

    pub fn moved(&self, block: &Block, new_type: &str, name: impl FnOnce() -> String) -> String {
        self.moves.borrow_mut().entry(Self::key(block, new_type)).or_insert_with(name).clone()
    }

    pub fn forget_move(&self, block: &Block, operation: &Operation) {
        if let Operation::Retype(retype) = operation {
            self.moves.borrow_mut().remove(&Self::key(block, &retype.to));
        }
    }
}

/// A finding whose line is not known yet.
#[derive(Clone, PartialEq)]
pub struct Note {
    pub at: ItemId,
    pub finding: Finding,
    /// A guard could not be decided.
    pub is_doubt: bool,
}

#[derive(Clone)]
pub struct Draft<'a> {
    pub item: Item,
    pub is_changed: bool,
    pub notes: Vec<Note>,
    /// What reads of the block must go through.
    pub trail: Trail<'a>,
    /// Blocks made to hold moved values: where they may exist at all, and where they hold something.
    pub created: Vec<(ItemId, Expr, Expr)>,
    /// Extracted resources and added data sources.
    pub added: Vec<Draft<'a>>,
    pub step: Option<Box<Step>>,
    pub expected: Vec<Expected>,
    pub choices: Vec<Choice>,
    /// Arguments that a `set` added. Nothing of the user's is in them, so repair may replace them.
    pub supplied: Vec<ItemId>,
    /// Rules that were left out and cannot be told from done work later.
    pub pending: Vec<&'a str>,
}

/// A state step whose import, if any, still has references to rewrite.
#[derive(Clone)]
pub struct Step {
    pub wanted: WantedStep,
    /// In terms of the block, with its `count.index` or `each`.
    pub config_id: Option<Expr>,
}

impl<'a> Setting<'_, 'a> {
    /// With `--prepare`, the provider stays.
    pub fn target(&self) -> &Version {
        if self.request.selection.prepare.is_some() { &self.start.from } else { &self.catalog.hop.to }
    }

    /// A name that no other block of this kind and type has.
    pub fn free_name(&self, ident: &str, type_name: &str, wanted: &str, suffix: &str) -> String {
        let candidates = (0..).map(|attempt| match attempt {
            0 => wanted.to_owned(),
            1 => format!("{wanted}_{suffix}"),
            n => format!("{wanted}_{suffix}_{n}"),
        });
        let is_free = |name: &String| {
            self.world.declarations(self.module).block(ident, type_name, name).is_none()
                && self.names.taken.borrow_mut().insert(address(ident, type_name, name))
        };
        candidates.into_iter().find(is_free).unwrap_or_default()
    }

    /// Whether null must be reckoned with. Where it would silently change a default, callers that are not at hand
    /// count too.
    pub fn may_be_null(&self, value: &Expr, at: &At<'a>, is_silent: bool) -> bool {
        match self.world.nullness(value, at) {
            Nullness::Never => false,
            Nullness::Unlikely => {
                is_silent && self.world.is_open(self.module) && !self.world.project.modules[self.module].is_root
            }
            Nullness::Maybe => true,
        }
    }
}

pub fn address(ident: &str, first: &str, second: &str) -> String {
    let prefix = match ident {
        "resource" => "",
        "variable" => "var",
        other => other,
    };
    joined([prefix, first, second], ".")
}

pub fn dotted(path: &[String]) -> Cow<'_, str> {
    if let [only] = path { only.into() } else { path.join(".").into() }
}

/// Without the empty ones.
fn joined<'t>(parts: impl IntoIterator<Item = &'t str>, separator: &str) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(separator)
}

pub fn address_of(block: &Block) -> String {
    address(block.ident(), block.label(0), block.label(1))
}

pub fn subject_of(block: &Block) -> Option<Subject> {
    match block.ident() {
        "resource" => Some(Subject::Resource),
        "data" => Some(Subject::Data),
        "provider" => Some(Subject::Provider),
        _ => None,
    }
}

impl Note {
    pub fn new(rule: &str, kind: Kind, at: ItemId, message: impl Into<String>) -> Self {
        Self { at, is_doubt: false, finding: Finding::new(rule, kind, "", 0, "", message) }
    }

    pub fn of(rule: &Rule, kind: Kind, at: ItemId, path: &[String], message: impl Into<String>) -> Self {
        let (guide, path) = (rule.guide.clone(), (!path.is_empty()).then(|| path.join(".")));
        let finding = Finding { rule: rule.id.clone(), guide, path, ..Finding::new("", kind, "", 0, "", message) };
        Self { at, is_doubt: false, finding }
    }
}

/// Joins sentences, skipping absent ones.
pub fn sentences<'t>(parts: impl IntoIterator<Item = Option<&'t str>>) -> String {
    joined(parts.into_iter().flatten().map(str::trim_ascii), " ")
}

impl<'a> Draft<'a> {
    /// `item` must be a block.
    pub fn new(item: Item) -> Self {
        Self {
            is_changed: item.is_fresh(),
            item,
            notes: Vec::new(),
            trail: Trail::default(),
            created: Vec::new(),
            added: Vec::new(),
            step: None,
            expected: Vec::new(),
            choices: Vec::new(),
            supplied: Vec::new(),
            pending: Vec::new(),
        }
    }

    /// A copy, but for the trail's entries, which are many and are only added to.
    pub fn without_entries(&mut self) -> Self {
        let entries = std::mem::take(&mut self.trail.entries);
        let copy = self.clone();
        self.trail.entries = entries;
        copy
    }

    pub fn block(&self) -> &Block {
        self.item.as_block().expect("a draft is a block")
    }

    pub fn block_mut(&mut self) -> &mut Block {
        self.is_changed = true;
        self.item.as_block_mut().expect("a draft is a block")
    }

    pub fn address(&self) -> String {
        address_of(self.block())
    }

    pub fn body(&self, place: &[ItemId]) -> &Body {
        nested::body_at(&self.block().body, place)
    }

    pub fn body_mut(&mut self, place: &[ItemId]) -> &mut Body {
        nested::body_at_mut(&mut self.block_mut().body, place)
    }

    pub fn get(&self, place: &[ItemId], id: ItemId) -> Option<&Item> {
        self.body(place).items.iter().find(|item| item.id == id && !item.is_gone())
    }

    pub fn get_mut(&mut self, place: &[ItemId], id: ItemId) -> Option<&mut Item> {
        self.body_mut(place).items.iter_mut().find(|item| item.id == id)
    }

    pub fn find(&self, path: &[String]) -> nested::Found {
        nested::find(&self.block().body, path)
    }

    pub fn position(&self, module: ModuleId, place: &[ItemId]) -> At<'a> {
        nested::along(&self.block().body, place)
            .into_iter()
            .fold(At::block(module, self.block()), |at, item| nested::enter(&at, item))
    }

    /// The block that holds `place`, for a finding about something absent.
    pub fn holder(&self, place: &[ItemId]) -> ItemId {
        place.last().copied().unwrap_or(self.item.id)
    }

    /// Drops the open questions about the block's type, once a later rule has the answer or the advice.
    pub fn settle_doubts(&mut self) {
        let id = self.item.id;
        self.notes.retain(|note| !(note.is_doubt && note.at == id && note.finding.path.is_none()));
    }

    /// Records an edit, as a `review` finding if the rule asks for one.
    pub fn edited(&mut self, rule: &Rule, at: ItemId, path: &[String], what: &str) {
        let kind = if rule.review.is_some() { Kind::Review } else { Kind::Rewritten };
        let message = sentences([Some(what), rule.note.as_deref(), rule.review.as_deref()]);
        self.notes.push(Note::of(rule, kind, at, path, message));
    }

    /// Records that an edit could not be made.
    pub fn failed(&mut self, rule: &Rule, at: ItemId, path: &[String], why: &str) {
        let advice = rule.manual.as_deref().or(rule.review.as_deref()).or(rule.note.as_deref());
        self.notes.push(Note::of(rule, Kind::Manual, at, path, sentences([Some(why), advice])));
    }

    pub fn pinned(&mut self, rule: &Rule, at: ItemId, path: &[String], what: &str) {
        let weaker = rule.security.then_some("This keeps the weaker security setting.");
        let message = sentences([Some(what), rule.note.as_deref(), rule.review.as_deref(), weaker]);
        let mut note = Note::of(rule, Kind::Review, at, path, message);
        (note.finding.pinned, note.finding.security) = (true, rule.security);
        self.notes.push(note);
    }
}
