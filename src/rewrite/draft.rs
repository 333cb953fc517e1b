//! The working copy of one top-level block, with the findings and steps that its rules have produced.

use std::rc::Rc;

use super::nested;
use super::note::{Note, advice, sentences};
use super::trail::Trail;
use crate::analysis::Position;
use crate::hcl::{Block, Body, Expr, Item, ItemId};
use crate::model::{BlockAddress, CallRecord, CallStep, Choice, Expected, Kind, WantedStep};
use crate::project::{DeclaredBlock, ModuleId};
use crate::rules::Rule;

#[derive(Clone)]
pub struct Draft<'a> {
    pub item: Item,
    pub is_changed: bool,
    pub notes: Vec<Note>,
    /// What happened to the block, for rewriting the references to it.
    pub trail: Trail<'a>,
    /// The nested blocks that were made to hold moved values. Each has the condition under which it may exist at all,
    /// and the one under which it holds something.
    pub created: Vec<(ItemId, Expr, Expr)>,
    /// Extracted resources and added data sources.
    pub added: Vec<Draft<'a>>,
    pub step: Option<Box<Step>>,
    pub expected: Vec<Expected>,
    pub choices: Vec<Choice>,
    /// Arguments that a `set` added. Nothing of the user's is in them, so repair may replace them.
    pub supplied: Vec<ItemId>,
    /// The items that a rule could not convert. No later rule may delete them.
    pub unconverted: Vec<ItemId>,
    /// Likewise the values inside a call's inputs, which have no items. They go by identity.
    pub unconverted_values: Vec<Expr>,
    /// The rules that were left out, and that a later run could not tell from finished work.
    pub pending: Vec<&'a str>,
    /// Set once the block is dissolved or folded: the comments that stay where it stood.
    pub remains: Option<Item>,
    pub folding: Option<Box<Folding<'a>>>,
    /// Of a call: the submodule that a rule of the pack at hand has given it.
    pub submodule: Option<&'a str>,
    /// Of a call: its arguments as the pack at hand found them.
    pub inputs: Body,
    pub call_steps: Vec<CallStep>,
    /// Of a call that has moved to its new release.
    pub call: Option<Box<CallRecord>>,
    /// Set where the block only stands for an object in a call's input.
    pub enclosing: Option<Rc<Enclosing<'a>>>,
}

/// What lies around an object in a call's input.
pub struct Enclosing<'a> {
    pub at: Position<'a>,
    /// The call's body, then those that stand for the objects on the way.
    pub bodies: Vec<Body>,
    /// The index or key of the nearest element on the way.
    pub key: Option<Expr>,
    /// The object exists where all of them hold.
    pub conditions: Vec<Expr>,
}

/// What a folded resource leaves for its host.
#[derive(Clone)]
pub struct Folding<'a> {
    pub rule: &'a Rule,
    pub host: DeclaredBlock<'a>,
    /// A nested block of the host, which is dynamic where the resource had instances.
    pub block: Item,
    pub order: Option<f64>,
    pub depends_on: Vec<Expr>,
}

/// A state step whose import id may still have references to rewrite.
#[derive(Clone)]
pub struct Step {
    pub wanted: WantedStep,
    /// The import id in terms of the block's own code, including `count.index` or `each`.
    pub config_id: Option<Expr>,
}

/// The condition under which OpenTofu makes the block's resource at all, if it has one.
pub fn enabled(block: &Block) -> Option<&Expr> {
    block.body.blocks("lifecycle").find_map(|lifecycle| lifecycle.body.value("enabled"))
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
            unconverted: Vec::new(),
            unconverted_values: Vec::new(),
            pending: Vec::new(),
            remains: None,
            folding: None,
            submodule: None,
            inputs: Body::default(),
            call_steps: Vec::new(),
            call: None,
            enclosing: None,
        }
    }

    pub fn block(&self) -> &Block {
        self.item.as_block().expect("a draft is a block")
    }

    pub fn block_mut(&mut self) -> &mut Block {
        self.is_changed = true;
        self.item.as_block_mut().expect("a draft is a block")
    }

    /// Takes in the draft of the nested block at `index`, as a `check` holds a data source.
    pub fn absorb(&mut self, index: usize, mut inner: Self) {
        self.notes.append(&mut inner.notes);
        self.added.append(&mut inner.added);
        if inner.is_changed {
            self.block_mut().body.items[index] = inner.item;
        }
    }

    pub fn address(&self) -> BlockAddress {
        BlockAddress::of(self.block())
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

    pub fn position(&self, module: ModuleId, place: &[ItemId]) -> Position<'a> {
        let top = self.enclosing.as_ref().map_or_else(|| Position::block(module, self.block()), |it| it.at.clone());
        nested::along(&self.block().body, place).into_iter().fold(top, |at, item| nested::enter(&at, item))
    }

    /// The block that holds `place`, for a finding about something absent.
    pub fn holder(&self, place: &[ItemId]) -> ItemId {
        place.last().copied().unwrap_or(self.item.id)
    }

    /// Whether the item is, or holds, something that a rule could not convert.
    pub fn holds_unconverted(&self, item: &Item) -> bool {
        let mut inner = item.as_block().into_iter().flat_map(|block| &block.body.items);
        !self.unconverted.is_empty()
            && !item.is_gone()
            && (self.unconverted.contains(&item.id) || inner.any(|inner| self.holds_unconverted(inner)))
    }

    /// Drops the findings about undecided guards on the block's type, once a later rule has settled the type or given
    /// advice.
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
        self.unconverted.push(at);
        self.notes.push(Note::of(rule, Kind::Manual, at, path, sentences([Some(why), advice(rule)])));
    }

    pub fn pinned(&mut self, rule: &Rule, at: ItemId, path: &[String], what: &str) {
        let weaker = rule.security.then_some("This keeps the weaker security setting.");
        let message = sentences([Some(what), rule.note.as_deref(), rule.review.as_deref(), weaker]);
        let mut note = Note::of(rule, Kind::Review, at, path, message);
        (note.finding.pinned, note.finding.security) = (true, rule.security);
        self.notes.push(note);
    }
}
