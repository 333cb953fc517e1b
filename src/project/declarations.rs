//! What a module declares, by name.

use std::collections::HashMap;
use std::sync::OnceLock;

use super::project::Module;
use crate::hcl::{Block, Expr};

/// A top-level block: indexes into the module's files and that file's items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub file: usize,
    pub item: usize,
}

type Key<'a> = (&'a str, &'a str, &'a str);
type Same<'a> = Vec<(Site, &'a Block)>;

#[derive(Default)]
pub struct Declarations<'a> {
    /// By block type and labels. Override files' blocks follow the one that they override.
    blocks: HashMap<Key<'a>, Same<'a>>,
    locals: HashMap<&'a str, &'a Expr>,
    /// Without overrides, in the order written.
    in_order: Vec<&'a Block>,
    /// Its variables and outputs.
    interface: Vec<&'a Block>,
    by_type: OnceLock<HashMap<[&'a str; 2], Vec<&'a Block>>>,
    by_argument: OnceLock<HashMap<[&'a str; 2], Vec<&'a Block>>>,
}

impl<'a> Declarations<'a> {
    pub fn of(module: &'a Module) -> Self {
        let mut found = Self::default();

        for (file, source) in module.files.iter().enumerate() {
            for (item, _, block) in source.blocks() {
                match block.ident() {
                    "locals" => found
                        .locals
                        .extend(block.body.items.iter().filter_map(|local| Some((local.name(), local.value()?)))),
                    "check" => block.body.blocks("data").for_each(|data| found.add(Site { file, item }, data)),
                    _ => found.add(Site { file, item }, block),
                }
            }
        }
        found
    }

    fn add(&mut self, site: Site, block: &'a Block) {
        let same = self.blocks.entry((block.ident(), block.label(0), block.label(1))).or_default();
        self.in_order.extend(same.is_empty().then_some(block));
        self.interface
            .extend(Some(block).filter(|_| same.is_empty() && matches!(block.ident(), "variable" | "output")));
        same.push((site, block));
    }

    /// Pass an empty second label for blocks that have one label.
    pub fn all<'s>(&'s self, ident: &'s str, first: &'s str, second: &'s str) -> &'s [(Site, &'a Block)] {
        // Shortening the keys' lifetime lets a caller look up names that it holds only briefly.
        let blocks: &'s HashMap<Key<'s>, Same<'a>> = &self.blocks;
        blocks.get(&(ident, first, second)).map_or(&[], Same::as_slice)
    }

    pub fn block(&self, ident: &str, first: &str, second: &str) -> Option<&'a Block> {
        self.all(ident, first, second).first().map(|(_, block)| *block)
    }

    /// An argument of a named block, as the override files leave it.
    pub fn argument(&self, ident: &str, name: &str, argument: &str) -> Option<&'a Expr> {
        self.all(ident, name, "").iter().rev().find_map(|(_, block)| block.body.value(argument))
    }

    pub fn of_type(&self, ident: &str, type_name: &str) -> Vec<&'a Block> {
        let keyed = || self.in_order.iter().map(|block| ([block.ident(), block.label(0)], *block));
        found(self.by_type.get_or_init(|| grouped(keyed())), [ident, type_name])
    }

    /// The resources and data sources that set an argument to just this code.
    pub fn with_argument(&self, name: &str, value: &Expr) -> Vec<&'a Block> {
        let arguments = |block: &'a Block| {
            block.body.items.iter().filter_map(move |item| Some(([item.name(), item.value()?.bare().text()], block)))
        };
        let blocks = self.in_order.iter().copied().filter(|block| matches!(block.ident(), "resource" | "data"));
        found(self.by_argument.get_or_init(|| grouped(blocks.flat_map(arguments))), [name, value.bare().text()])
    }

    /// Of the variables, or the outputs.
    pub fn names(&self, ident: &str) -> Vec<&'a str> {
        self.interface.iter().filter(|block| block.ident() == ident).map(|block| block.label(0)).collect()
    }

    pub fn local(&self, name: &str) -> Option<&'a Expr> {
        self.locals.get(name).copied()
    }
}

fn grouped<'a>(blocks: impl Iterator<Item = ([&'a str; 2], &'a Block)>) -> HashMap<[&'a str; 2], Vec<&'a Block>> {
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    blocks.for_each(|(key, block)| groups.entry(key).or_default().push(block));
    groups
}

fn found<'k, 'a>(groups: &HashMap<[&'k str; 2], Vec<&'a Block>>, key: [&'k str; 2]) -> Vec<&'a Block> {
    groups.get(&key).cloned().unwrap_or_default()
}
