//! What a rule may know beside the block that it works on.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use semver::Version;
use serde_json::{Map, Value};

use super::contract::Request;
use super::rivals::Rivals;
use crate::analysis::{Nullness, Position, Resolver};
use crate::hcl::{Block, Expr};
use crate::model::BlockAddress;
use crate::project::record::Start;
use crate::project::{BlockId, DeclaredBlock, ModuleId, SourceFile};
use crate::rules::{Catalog, Operation};
use crate::schema::Subject;

/// Everything around a block that rules may look at.
#[derive(Clone, Copy)]
pub struct BlockContext<'s, 'a> {
    pub resolver: &'s Resolver<'a>,
    pub request: &'a Request,
    pub catalog: &'s Catalog<'a>,
    pub module: ModuleId,
    pub start: &'s Start,
    pub file: &'a SourceFile,
    /// The block as it was loaded.
    pub original: DeclaredBlock<'a>,
    pub names: &'s ModuleNames,
    pub rivals: &'s Rivals,
    /// The module, the file or the block is not to be edited.
    pub is_read_only: bool,
}

/// The names that a module's blocks have taken so far, so that no two of them collide.
#[derive(Default)]
pub struct ModuleNames {
    /// Addresses of the blocks that were added or retyped.
    taken: RefCell<HashSet<BlockAddress>>,
    /// The names of added data sources, by their code.
    pub data_sources: RefCell<HashMap<String, String>>,
    /// The new names of retyped blocks, by block and new type, for their overrides to follow.
    moves: RefCell<HashMap<(BlockId, String), String>>,
}

impl ModuleNames {
    pub fn has_moved(&self, block: BlockId, new_type: &str) -> bool {
        self.moves.borrow().contains_key(&(block, new_type.to_owned()))
    }

    pub fn moved(&self, block: BlockId, new_type: &str, name: impl FnOnce() -> String) -> String {
        self.moves.borrow_mut().entry((block, new_type.to_owned())).or_insert_with(name).clone()
    }

    pub fn forget_move(&self, block: BlockId, operation: &Operation) {
        if let Operation::Retype(retype) = operation {
            self.moves.borrow_mut().remove(&(block, retype.to.clone()));
        }
    }
}

impl<'a> BlockContext<'_, 'a> {
    /// The version to write code for. With `--prepare`, the provider stays on its present one.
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
            self.resolver.declarations(self.module).block(ident, type_name, name).is_none()
                && self.names.taken.borrow_mut().insert(BlockAddress::new(ident, type_name, name))
        };
        candidates.into_iter().find(is_free).unwrap_or_default()
    }

    /// A condition that `for_each` may depend on. It only tells whether something is set, which is no secret.
    pub fn not_sensitive(&self, condition: &Expr) -> Expr {
        let (declared, mut seen) = (self.resolver.declarations(self.module), HashSet::default());
        let mut waiting = vec![condition];
        while let Some(value) = waiting.pop() {
            for (node, name) in value.nodes().filter_map(|node| Some((node.children().next()?, node.attribute_name()?)))
            {
                match node.as_name() {
                    Some("local") if seen.insert(name) => waiting.extend(declared.local(name)),
                    // Before Terraform 1.7, `nonsensitive` fails on a value that is not sensitive.
                    Some("var")
                        if declared.argument("variable", name, "sensitive").and_then(Expr::as_bool) == Some(true) =>
                    {
                        return Expr::call("nonsensitive", [Expr::call("sensitive", [condition.clone()])]);
                    }
                    _ => {}
                }
            }
        }
        condition.clone()
    }

    /// What the states show of a block.
    pub fn state_of(&self, block: DeclaredBlock) -> Option<&'a Map<String, Value>> {
        self.request.deployed.get(&(block.id.module, BlockAddress::of(&block)))
    }

    /// Whether the edit must allow for `value` being null. `is_silent` says that a null would change a default without
    /// an error; then whatever a module's callers may pass counts too.
    pub fn may_be_null(&self, value: &Expr, at: &Position<'a>, is_silent: bool) -> bool {
        match self.resolver.nullness(value, at) {
            Nullness::Never => false,
            Nullness::Unlikely => is_silent && !self.resolver.project.modules[self.module].is_root,
            Nullness::Maybe => true,
        }
    }
}

pub fn subject_of(block: &Block) -> Option<Subject> {
    match block.ident() {
        "resource" => Some(Subject::Resource),
        "data" => Some(Subject::Data),
        "provider" => Some(Subject::Provider),
        _ => None,
    }
}
