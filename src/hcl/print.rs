//! Joins an edited item's slices back into text, deciding only line ends and blank lines.

use std::ops::Range;

use super::body::{Block, Item, ItemId, Node, split_blank_lines};

pub struct Printer {
    pub text: String,
    /// Where each item starts.
    pub starts: Vec<(ItemId, usize)>,
    /// The parts that are new or moved.
    pub fresh: Vec<Range<usize>>,
    newline: &'static str,
}

impl Printer {
    pub fn new(newline: &'static str) -> Self {
        Self { text: String::new(), starts: Vec::new(), fresh: Vec::new(), newline }
    }

    fn end_line(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push_str(self.newline);
        }
    }

    /// Items on lines of their own. `is_top`: the first one keeps the blank lines above it whatever else happens.
    pub fn lines<'i>(&mut self, items: impl Iterator<Item = &'i Item>, is_top: bool) {
        // Where items came or went, blank lines keep groups apart, but never open a body or double up.
        let (mut previous, mut blank_owed): (Option<&Item>, bool) = (None, false);
        for (index, item) in items.enumerate() {
            let (blank, comments) = split_blank_lines(&item.lead);
            if item.is_gone() && comments.is_empty() {
                self.starts.push((item.id, self.text.len()));
                blank_owed |= !blank.is_empty();
                continue;
            }
            self.end_line();
            let start = self.text.len();
            let after_block = previous.is_some_and(|above| above.as_block().is_some());
            let is_seam = item.fresh || previous.is_some_and(|above| above.fresh);
            let under_comment = previous.is_some_and(Item::is_gone);
            match previous {
                None if is_top || (index == 0 && !item.fresh) => self.text.push_str(blank),
                None => {}
                Some(_) if self.text.ends_with("\n\n") || self.text.ends_with("\n\r\n") => {}
                Some(_) if !blank.is_empty() => self.text.push_str(blank),
                Some(_) if blank_owed || (is_seam && !under_comment && (after_block || item.as_block().is_some())) => {
                    self.text.push_str(self.newline);
                }
                Some(_) => {}
            }
            self.text.push_str(comments);
            self.item(item);
            if item.fresh {
                self.end_line();
                self.fresh.push(start..self.text.len());
            }
            (previous, blank_owed) = (Some(item), false);
        }
    }

    fn item(&mut self, item: &Item) {
        self.starts.push((item.id, self.text.len() + item.indent.len()));

        self.text.push_str(&item.indent);
        match &item.node {
            Node::Attribute { name, equals, value } => {
                self.text.push_str(name);
                self.text.push_str(equals);
                self.text.push_str(value.text());
            }
            Node::Block(block) => self.block(block),
            Node::Gone => {}
        }
        self.text.push_str(&item.trail);
    }

    fn block(&mut self, block: &Block) {
        self.text.push_str(&block.header);
        self.text.push_str(&block.open);
        let items = block.body.items.as_slice();
        let was_one_line = !block.open.ends_with('\n');
        let stays_one_line =
            |item: &Item| item.lead.is_empty() && (item.is_gone() || (!item.fresh && item.value().is_some()));
        if was_one_line && items.iter().all(stays_one_line) && block.body.tail.is_empty() {
            items.iter().for_each(|item| self.item(item));
            if items.is_empty() || !block.body.is_empty() || !block.close.trim().is_empty() {
                self.text.push_str(&block.close);
            }
        } else {
            self.end_line();
            let start = self.text.len();
            self.lines(items.iter(), false);
            self.end_line();
            self.text.push_str(&block.body.tail);
            self.text.push_str(&block.close);
            if was_one_line {
                self.fresh.push(start..self.text.len() + 1);
            }
        }
        self.text.push('}');
    }
}
