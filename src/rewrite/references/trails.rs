//! Finds the trail of a changed block.

use std::hash::{DefaultHasher, Hash, Hasher};

use foldhash::{HashMap, HashSet};

use crate::analysis::MANY_ORIGINS;
use crate::project::{BlockId, DeclaredBlock};
use crate::rewrite::trail::Trail;

/// The trails of all changed blocks among modules that call each other.
#[derive(Default)]
pub struct Trails<'a> {
    by_block: HashMap<BlockId, Trail<'a>>,
    /// A traversal that has none of these names cannot be affected.
    pub(super) names: HashSet<&'a str>,

    /// The top-level blocks in which something changed.
    pub(super) parents: HashSet<&'a str>,

    /// One trail for each original block type and type name, for test mocks.
    pub(super) by_type: HashMap<(&'a str, &'a str), BlockId>,
}

impl<'a> Trails<'a> {
    pub fn insert(&mut self, DeclaredBlock { id, block }: DeclaredBlock<'a>, trail: Trail<'a>) {
        if trail.is_empty() {
            return;
        }

        let entries = trail.added.iter().map(|(_, added)| added).chain([&trail]).flat_map(|trail| &trail.entries);
        let names = entries
            .map(|entry| entry.name)
            .chain((trail.address.is_some() || trail.is_forgotten()).then(|| block.label(0)));
        self.names.extend(names);
        self.parents.extend(trail.entries.iter().filter_map(|entry| entry.parents.first()).map(String::as_str));

        self.by_type.entry((block.ident(), block.label(0))).or_insert(id);
        self.by_block.insert(id, trail);
    }

    /// A number for each changed block. Reads of blocks with the same number are rewritten alike.
    pub fn kinds(&self) -> HashMap<BlockId, u64> {
        // Few blocks need no grouping, and most groups of modules are small.
        if self.by_block.len() < MANY_ORIGINS {
            return self.by_block.keys().copied().zip(1..).collect();
        }
        let kind = |(id, trail): (&BlockId, &Trail)| {
            let mut hasher = DefaultHasher::new();
            (id.module, trail.is_repeat).hash(&mut hasher);
            for entry in &trail.entries {
                (entry.rule.map(|rule| &rule.id), entry.parents, entry.name, std::mem::discriminant(&entry.effect))
                    .hash(&mut hasher);
                entry.crossing.hash(&mut hasher);
                entry.settled.iter().for_each(|(_, value)| value.text().hash(&mut hasher));
            }
            (*id, hasher.finish())
        };
        self.by_block.iter().map(kind).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.by_block.is_empty()
    }

    pub(super) fn get(&self, id: BlockId) -> Option<&Trail<'a>> {
        self.by_block.get(&id)
    }
}
