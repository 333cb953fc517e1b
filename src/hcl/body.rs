//! Bodies, blocks and attributes, each with the comments and spacing around it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::expr::{Expr, Kind};
use super::lexer::{Lexer, Token, comments};
use super::substitute;
use super::text::{Text, count_lines};

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub items: Vec<Item>,
    /// The whole lines after the last item.
    pub(super) tail: Text,
}

/// The identity of an item, which it keeps through edits so that its final line can be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId(u64);

#[derive(Clone, Debug)]
pub struct Item {
    pub id: ItemId,
    /// The blank and comment lines above.
    pub(super) lead: Text,
    pub(super) indent: Text,
    pub node: Node,
    /// The rest of the last line, with its end.
    pub(super) trail: Text,
    /// The item is new or moved, so the printer lays it out.
    pub(super) fresh: bool,
}

#[derive(Clone, Debug)]
pub enum Node {
    Attribute {
        name: Text,
        equals: Text,
        value: Expr,
    },
    /// Copies of an item share it until one of them is edited.
    Block(Arc<Block>),
    /// The gap that a deleted item left. Its `lead` holds the comments that stayed.
    Gone,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// From the type to the opening brace.
    pub(super) header: Text,
    pub(super) ident: Text,
    pub(super) labels: Vec<Text>,
    /// The rest of the header's line; empty in a one-line block.
    pub(super) open: Text,
    pub body: Body,
    /// What stands before the closing brace on its line.
    pub(super) close: Text,
}

impl ItemId {
    const FIRST_NEW: u64 = 1 << 32;

    pub fn at(offset: usize) -> Self {
        Self(offset as u64)
    }

    fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(ItemId::FIRST_NEW);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    /// Where the item starts in the parsed source, if it comes from there.
    pub fn offset(self) -> Option<usize> {
        (self.0 < Self::FIRST_NEW).then_some(self.0 as usize)
    }
}

impl Item {
    fn new(node: Node) -> Self {
        Self {
            id: ItemId::new(),
            lead: Text::default(),
            indent: Text::default(),
            node,
            trail: Text::default(),
            fresh: true,
        }
    }

    pub fn attribute(name: &str, value: &Expr) -> Self {
        Self::new(Node::Attribute {
            name: name.into(),
            equals: arcstr::literal_substr!(" = "),
            value: value.standalone(),
        })
    }

    pub fn block(ident: &str, labels: &[&str], items: Vec<Item>) -> Self {
        let mut block = Block { body: Body::of(items), ..Block::default() };
        block.set_header(ident, labels);
        Self::new(Node::Block(Arc::new(block)))
    }

    /// An item with no code, which only holds comments.
    pub fn gap() -> Self {
        Self { fresh: false, ..Self::new(Node::Gone) }
    }

    /// The item as if it had been parsed at `id`, for views of files in another syntax.
    pub fn placed(self, id: ItemId) -> Self {
        Self { id, fresh: false, ..self }
    }

    /// An attribute's name or a block's type; empty where an item is gone.
    pub fn name(&self) -> &str {
        match &self.node {
            Node::Attribute { name, .. } => name,
            Node::Block(block) => &block.ident,
            Node::Gone => "",
        }
    }

    pub fn value(&self) -> Option<&Expr> {
        if let Node::Attribute { value, .. } = &self.node { Some(value) } else { None }
    }

    pub fn as_block(&self) -> Option<&Block> {
        if let Node::Block(block) = &self.node { Some(block) } else { None }
    }

    pub fn as_block_mut(&mut self) -> Option<&mut Block> {
        if let Node::Block(block) = &mut self.node { Some(Arc::make_mut(block)) } else { None }
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.node, Node::Gone)
    }

    pub fn is_fresh(&self) -> bool {
        self.fresh
    }

    /// Renames an attribute, keeping an aligned `=` in its column.
    pub fn rename(&mut self, new: &str) {
        if let Node::Attribute { name, equals, .. } = &mut self.node {
            let rest = equals.trim_start_matches(' ');
            let padding = equals.len() - rest.len();
            if padding > 1 {
                let padding = (padding + name.len()).saturating_sub(new.len()).max(1);
                *equals = format!("{}{rest}", " ".repeat(padding)).into();
            }
            *name = new.into();
        }
    }

    /// Replaces an attribute's value. Comments inside the old value that the new one lacks go above the attribute.
    pub fn set_value(&mut self, new: &Expr) {
        let Node::Attribute { value, .. } = &mut self.node else { return };
        // Where parentheses are still needed, the author's own keep their line breaks.
        let mut own_parentheses =
            |node: &Expr| (*node.kind() == Kind::Parentheses && node.child(0).is(value.bare())).then(|| value.clone());
        let new = new.standalone();
        let new = &(*value.kind() == Kind::Parentheses)
            .then(|| substitute(&new, &mut own_parentheses))
            .flatten()
            .unwrap_or(new);
        let old = std::mem::replace(value, new.clone());
        self.fresh |= count_lines(old.text()) != count_lines(value.text());
        self.add_comments(&missing_comments(&comments(old.text()), &comments(new.text())));
        if new.ends_in_heredoc() && !old.ends_in_heredoc() {
            let beside = self.comments_beside();
            self.add_comments(&beside);
            self.trail = Text::default();
            self.fresh = true;
        }
    }

    /// Puts `new` in this item's place: it takes the id and the comments above and beside, and the comments inside
    /// that `new` lacks go above.
    pub fn replace(&mut self, new: Item) {
        let (had, has) = (self.inner_comments(), new.all_comments());
        let lost = missing_comments(&had, &has);
        self.add_comments(&new.comments_above());
        self.add_comments(&lost);
        let ends_in_heredoc = new.value().is_some_and(Expr::ends_in_heredoc);
        if ends_in_heredoc || new.as_block().is_some() != self.as_block().is_some() || !new.trail.trim().is_empty() {
            let beside = self.comments_beside();
            self.add_comments(&beside);
            self.trail = new.trail;
        }
        self.node = new.node;
        self.fresh = true;
    }

    pub fn comments_above(&self) -> Vec<String> {
        comments_in([&*self.lead, &self.indent])
    }

    pub fn comments_beside(&self) -> Vec<String> {
        comments_in([&*self.trail])
    }

    /// The comments between the item's first and last character.
    pub fn inner_comments(&self) -> Vec<String> {
        let mut parts = Vec::new();
        self.add_inner_text(&mut parts);
        comments_in(parts)
    }

    fn add_inner_text<'i>(&'i self, parts: &mut Vec<&'i str>) {
        match &self.node {
            Node::Attribute { equals, value, .. } => parts.extend([equals, value.text()]),
            Node::Block(block) => {
                parts.extend([&*block.header, &block.open]);
                for item in &block.body.items {
                    parts.extend([&*item.lead, &item.indent]);
                    item.add_inner_text(parts);
                    parts.push(&item.trail);
                }
                parts.extend([&*block.body.tail, &block.close]);
            }
            Node::Gone => {}
        }
    }

    pub fn all_comments(&self) -> Vec<String> {
        [self.comments_above(), self.inner_comments(), self.comments_beside()].concat()
    }

    /// Adds comment lines directly above the item.
    pub fn add_comments(&mut self, lines: &[String]) {
        if !lines.is_empty() {
            self.lead = format!("{}{}\n", &*self.lead, lines.join("\n")).into();
            self.fresh = true;
        }
    }

    /// The item with a blank line above it.
    pub fn spaced(mut self) -> Self {
        if split_blank_lines(&self.lead).0.is_empty() {
            self.lead = format!("\n{}", &*self.lead).into();
        }
        self
    }

    /// The same code as a new item, without any comment around it.
    pub fn duplicate(&self) -> Self {
        Self::new(self.node.clone())
    }

    /// Takes the comment lines directly above, leaving those that a blank line sets apart.
    pub fn take_comments_above(&mut self) -> Vec<String> {
        let start = attached_comments_start(&self.lead);
        let taken = comments_in([&self.lead[start..]]);
        self.lead = self.lead.substr(0..start);
        taken
    }

    /// Lifts the item out with its own comments, leaving a gap.
    pub fn take(&mut self) -> Item {
        let start = attached_comments_start(&self.lead);
        let gap = Item { lead: self.lead.substr(0..start), ..Item::gap() };
        let item = std::mem::replace(self, gap);
        Item { lead: item.lead.substr(start..item.lead.len()), fresh: true, ..item }
    }

    /// Deletes the item. Every comment in and around it stays where it stood.
    pub fn discard(&mut self) {
        let stay = [comments_in([&*self.indent]), self.inner_comments(), self.comments_beside()].concat();
        self.add_comments(&stay);
        (self.node, self.indent, self.trail) = (Node::Gone, Text::default(), Text::default());
    }

    /// Deletes an item whose code and comments the caller has put elsewhere.
    pub fn vanish(&mut self) {
        *self = Self { id: self.id, ..Self::gap() };
    }

    /// Adds above the item those of `comments` that it does not hold already.
    pub fn keep_comments(&mut self, comments: &[String]) {
        self.add_comments(&missing_comments(comments, &self.all_comments()));
    }

    /// Calls `change` on every attribute's value, at any depth, and stores what it returns.
    pub fn map_values(&mut self, change: &mut impl FnMut(&Expr) -> Option<Expr>) {
        if let Some(block) = self.as_block_mut() {
            block.body.items.iter_mut().for_each(|item| item.map_values(change));
        } else if let Some(new) = self.value().and_then(change) {
            self.set_value(&new);
        }
    }

    /// The value of each attribute in the item, at any depth.
    pub fn values(&self) -> impl Iterator<Item = &Expr> {
        let mut waiting = vec![self];
        let items = std::iter::from_fn(move || {
            waiting
                .pop()
                .inspect(|item| waiting.extend(item.as_block().iter().flat_map(|block| block.body.items.iter().rev())))
        });
        items.filter_map(Item::value)
    }
}

impl Block {
    pub fn ident(&self) -> &str {
        &self.ident
    }

    /// The label at `index`, without quotes. It is empty if there is none.
    pub fn label(&self, index: usize) -> &str {
        self.labels.get(index).map_or("", |label| label)
    }

    pub fn set_header(&mut self, ident: &str, labels: &[&str]) {
        let quoted = labels.iter().map(|label| format!(" \"{label}\""));
        let kept = comments(&self.header).into_iter().map(|comment| format!(" {comment}"));
        self.header = format!("{ident}{} {{", String::from_iter(quoted.chain(kept))).into();
        self.ident = ident.into();
        self.labels = labels.iter().map(|&label| label.into()).collect();
    }
}

impl Body {
    pub fn of(items: Vec<Item>) -> Self {
        Self { items, tail: Text::default() }
    }

    pub fn get(&self, attribute: &str) -> Option<&Item> {
        self.items.iter().find(|item| matches!(&item.node, Node::Attribute { name, .. } if **name == *attribute))
    }

    pub fn get_mut(&mut self, attribute: &str) -> Option<&mut Item> {
        self.items.iter_mut().find(|item| item.value().is_some() && item.name() == attribute)
    }

    pub fn value(&self, attribute: &str) -> Option<&Expr> {
        self.get(attribute).and_then(Item::value)
    }

    pub fn blocks<'a>(&'a self, ident: &str) -> impl Iterator<Item = &'a Block> {
        self.items.iter().filter_map(Item::as_block).filter(move |block| block.ident() == ident)
    }

    pub fn is_empty(&self) -> bool {
        self.items.iter().all(Item::is_gone)
    }

    /// Moves the items into a body of their own, to be laid out at another depth.
    pub fn take_items(&mut self) -> Vec<Item> {
        let mut items = std::mem::take(&mut self.items);
        items.iter_mut().for_each(|item| item.fresh = true);
        items
    }
}

fn comments_in<'t>(parts: impl IntoIterator<Item = &'t str>) -> Vec<String> {
    parts.into_iter().flat_map(comments).map(str::to_owned).collect()
}

/// The comments of `had` that `has` lacks, counting repeats.
pub fn missing_comments(had: &[impl AsRef<str>], has: &[impl AsRef<str>]) -> Vec<String> {
    let mut counts = HashMap::new();
    has.iter().for_each(|comment| *counts.entry(comment.as_ref().trim_end()).or_insert(0) += 1);
    let is_lost = |comment: &&str| counts.get_mut(comment.trim_end()).filter(|n| **n > 0).map(|n| *n -= 1).is_none();
    had.iter().map(AsRef::as_ref).filter(is_lost).map(str::to_owned).collect()
}

pub(super) fn split_blank_lines(lead: &str) -> (&str, &str) {
    lead.split_at(lead.split_inclusive('\n').take_while(|line| line.trim().is_empty()).map(str::len).sum())
}

/// The offset after the last blank line that is not inside a comment.
fn attached_comments_start(lead: &str) -> usize {
    let (mut start, mut previous) = (0, Token::Newline);
    for (token, range) in Lexer::new(lead) {
        if token == Token::Newline && previous == Token::Newline {
            start = range.end;
        }
        previous = token;
    }
    start
}
