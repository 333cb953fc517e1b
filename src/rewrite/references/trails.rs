//! Finds the trail of a changed block.

use std::collections::{HashMap, HashSet};

use crate::project::{BlockId, DeclaredBlock};
use crate::rewrite::trail::Trail;

/// The trails of all changed blocks among modules that call each other.
#[derive(Default)]
pub struct Trails<'a> {
    by_block: HashMap<BlockId, Trail<'a>>,
    /// A traversal that has none of these names cannot be affected.
    pub(super) names: HashSet<&'a str>,

    /// One trail for each original block type and type name, for test mocks.
    pub(super) by_type: HashMap<(&'a str, &'a str), BlockId>,
}

impl<'a> Trails<'a> {
    pub fn insert(&mut self, DeclaredBlock { id, block }: DeclaredBlock<'a>, trail: Trail<'a>) {
        if trail.is_empty() {
            return;
        }

        let names = trail.entries.iter().map(|entry| entry.name).chain(trail.address.as_ref().map(|_| block.label(0)));
        self.names.extend(names);

        self.by_type.entry((block.ident(), block.label(0))).or_insert(id);
        self.by_block.insert(id, trail);
    }

    pub fn is_empty(&self) -> bool {
        self.by_block.is_empty()
    }

    pub(super) fn get(&self, id: BlockId) -> Option<&Trail<'a>> {
        self.by_block.get(&id)
    }
}
