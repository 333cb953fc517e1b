//! What a module declares, by name.

use std::ops::Deref;
use std::sync::OnceLock;

use foldhash::HashMap;

use super::call_graph::{Module, ModuleId};
use crate::hcl::{Block, Expr, Item, ItemId};

/// A top-level block: indexes into the module's files and that file's items.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub file: usize,
    pub item: usize,
}

/// Tells a block from every other in the project. An address would not: overrides repeat theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId {
    pub module: ModuleId,
    pub site: Site,
    /// The block at `site` itself, or a data source inside it if that is a `check`.
    item: ItemId,
}

/// A block as it was loaded.
#[derive(Clone, Copy)]
pub struct DeclaredBlock<'a> {
    pub id: BlockId,
    pub block: &'a Block,
}

impl<'a> DeclaredBlock<'a> {
    /// `None` if the item is no block.
    pub fn new(module: ModuleId, site: Site, item: &'a Item) -> Option<Self> {
        Some(Self { id: BlockId { module, site, item: item.id }, block: item.as_block()? })
    }

    pub fn type_name(&self) -> &'a str {
        self.block.label(0)
    }

    pub fn is_repeated(&self) -> bool {
        self.body.value("count").or(self.body.value("for_each")).is_some()
    }
}

impl Deref for DeclaredBlock<'_> {
    type Target = Block;

    fn deref(&self) -> &Block {
        self.block
    }
}

type Index<'k, 'a, const N: usize> = HashMap<[&'k str; N], Vec<DeclaredBlock<'a>>>;

#[derive(Default)]
pub struct Declarations<'a> {
    /// By block type and labels. Override files' blocks follow the one that they override.
    blocks: Index<'a, 'a, 3>,
    locals: HashMap<&'a str, &'a Expr>,
    /// Without overrides, in the order written.
    in_order: Vec<DeclaredBlock<'a>>,
    /// The labels of the blocks that have one, by block type.
    names: HashMap<&'a str, Vec<&'a str>>,
    by_type: OnceLock<Index<'a, 'a, 2>>,
    by_argument: OnceLock<Index<'a, 'a, 2>>,
}

impl<'a> Declarations<'a> {
    pub fn of(id: ModuleId, module: &'a Module) -> Self {
        let mut found = Self::default();
        for (file, source) in module.files.iter().enumerate() {
            for (index, item, block) in source.blocks() {
                let declared = |item| DeclaredBlock::new(id, Site { file, item: index }, item);
                let inner = block.body.items.iter();
                match block.ident() {
                    "locals" => found.locals.extend(inner.filter_map(|local| Some((local.name(), local.value()?)))),
                    "check" => {
                        inner.filter(|item| item.name() == "data").filter_map(declared).for_each(|data| found.add(data))
                    }
                    _ => declared(item).into_iter().for_each(|block| found.add(block)),
                }
            }
        }
        found
    }

    fn add(&mut self, declared: DeclaredBlock<'a>) {
        let block = declared.block;
        let same = self.blocks.entry([block.ident(), block.label(0), block.label(1)]).or_default();
        if same.is_empty() {
            self.in_order.push(declared);
            self.names.entry(block.ident()).or_default().extend(block.label(1).is_empty().then(|| block.label(0)));
        }
        same.push(declared);
    }

    /// A block and its overrides. Pass an empty second label for blocks that have one label.
    pub fn all<'s>(&'s self, ident: &'s str, first: &'s str, second: &'s str) -> &'s [DeclaredBlock<'a>] {
        look_up(&self.blocks, [ident, first, second])
    }

    pub fn block(&self, ident: &str, first: &str, second: &str) -> Option<DeclaredBlock<'a>> {
        self.all(ident, first, second).first().copied()
    }

    /// An argument of a named block, as the override files leave it.
    pub fn argument(&self, ident: &str, name: &str, argument: &str) -> Option<&'a Expr> {
        self.all(ident, name, "").iter().rev().find_map(|declared| declared.block.body.value(argument))
    }

    pub fn of_type(&self, ident: &str, type_name: &str) -> Vec<DeclaredBlock<'a>> {
        let keyed = self.in_order.iter().map(|&declared| ([declared.block.ident(), declared.type_name()], declared));
        look_up(self.by_type.get_or_init(|| index(keyed)), [ident, type_name]).to_vec()
    }

    /// The resources and data sources that set an argument to just this code.
    pub fn with_argument(&self, name: &str, value: &Expr) -> Vec<DeclaredBlock<'a>> {
        let arguments = |&declared: &DeclaredBlock<'a>| {
            let items = declared.block.body.items.iter();
            items.filter_map(move |item| Some(([item.name(), item.value()?.bare().text()], declared)))
        };
        let blocks = self.in_order.iter().filter(|block| matches!(block.ident(), "resource" | "data"));
        look_up(self.by_argument.get_or_init(|| index(blocks.flat_map(arguments))), [name, value.bare().text()])
            .to_vec()
    }

    /// The names of the module's variables, outputs or other blocks with one label.
    pub fn names(&self, ident: &str) -> Vec<&'a str> {
        self.names.get(ident).cloned().unwrap_or_default()
    }

    pub fn local(&self, name: &str) -> Option<&'a Expr> {
        self.locals.get(name).copied()
    }
}

fn index<'a>(blocks: impl Iterator<Item = ([&'a str; 2], DeclaredBlock<'a>)>) -> Index<'a, 'a, 2> {
    let mut index = Index::default();
    blocks.for_each(|(key, block)| index.entry(key).or_default().push(block));
    index
}

/// Shortens the keys' lifetime, so that a caller can look up names that it holds only briefly.
fn look_up<'k, 'a, const N: usize>(index: &'k Index<'k, 'a, N>, key: [&'k str; N]) -> &'k [DeclaredBlock<'a>] {
    index.get(&key).map_or(&[], Vec::as_slice)
}
