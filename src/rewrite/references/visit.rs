//! Finds the expressions in a top-level block, and what each is used for.

use foldhash::HashMap;

use super::path::Usage;
use super::reader::ReferenceRewriter;
use crate::analysis::{Binding, Object, Position};
use crate::hcl::{Block, Body, Expr, Item, ItemId};
use crate::model::Kind;
use crate::project::{DeclaredBlock, provider_of};
use crate::rewrite::nested;
use crate::rewrite::note::Note;

/// New values by attribute, and new first labels by block.
#[derive(Default)]
pub struct Edits {
    pub(super) values: HashMap<ItemId, Expr>,
    pub(super) labels: HashMap<ItemId, String>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.labels.is_empty()
    }

    pub fn apply(&self, item: &mut Item) {
        let id = item.id;

        if let Some(block) = item.as_block_mut() {
            if let Some(label) = self.labels.get(&id) {
                let ident = block.ident().to_owned();
                block.set_header(&ident, &[label]);
            }
            block.body.items.iter_mut().for_each(|item| self.apply(item));
        } else if let Some(value) = self.values.get(&id) {
            item.set_value(value);
        }
    }
}

impl<'a> ReferenceRewriter<'_, 'a> {
    /// The edits that one top-level block needs. `original` is the block as it was loaded, and `None` for one that a
    /// rule added.
    pub fn block(&mut self, item: &Item, original: Option<DeclaredBlock<'a>>) -> Edits {
        let mut edits = Edits::default();
        let Some(block) = item.as_block() else { return edits };
        let mut at = Position::block(self.module, block);
        // A block and its overrides share one `for_each`.
        let shared =
            original.filter(|_| self.resolver.project.modules[self.module].files.iter().any(|file| file.is_override));
        if let Some(for_each) = shared.and_then(|owner| self.resolver.body_with(owner, "for_each").value("for_each")) {
            at = Position::module(self.module).with("each", Binding::Iterator(for_each.clone()));
        }
        self.keeps_types = provider_of(block) == "terraform";
        if let Some(owner) = original.filter(|block| matches!(block.ident(), "resource" | "data")) {
            at = at.with("self", Binding::Known(vec![Object::whole(owner, false)]));
        }
        self.check_block(block, &at);
        self.item(item, "", &at, &mut edits);
        edits
    }

    /// Rewrites an expression that is not part of the configuration, such as an import id, and reports nothing.
    pub fn loose(&mut self, expr: &Expr, block: &Block) -> Expr {
        let had = self.notes.len();
        let new = self.expression(expr, &Position::block(self.module, block), Usage::default());
        self.notes.truncate(had);
        new.unwrap_or_else(|| expr.clone())
    }

    fn body(&mut self, body: &Body, parent: &str, at: &Position<'a>, edits: &mut Edits) {
        body.items.iter().for_each(|item| self.item(item, parent, at, edits));
    }

    pub(super) fn item(&mut self, item: &Item, parent: &str, at: &Position<'a>, edits: &mut Edits) {
        self.item = item.id;
        if let Some(value) = item.value() {
            let usage = Usage::default();
            let new = match (parent, item.name()) {
                ("lifecycle", "ignore_changes") | ("variable", "type") | ("module", "providers") => None,
                ("resource" | "data" | "import", "provider") | ("dynamic", "iterator") => None,
                ("import", "to") => self.address(value),
                ("resource" | "data" | "ephemeral" | "module" | "output", "depends_on") => self.dependencies(value, at),
                ("lifecycle", "replace_triggered_by") => self.triggers(value, at),
                (_, "depends_on" | "expect_failures") => self.expression(value, at, Usage { is_path: true, ..usage }),
                (_, "for_each") if parent != "argument" => {
                    self.check_attributes(value, at, "`for_each`");
                    self.expression(value, at, usage)
                }
                // A provider converts its argument to the type that it wants.
                ("resource" | "data" | "provider" | "argument", name) => {
                    self.escapes(value, at, &format!("the argument `{name}`"));
                    self.expression(value, at, Usage { ignores_order: !self.keeps_types, ..usage })
                }
                ("variables", name) => {
                    self.escapes(value, at, &format!("the variable `{name}`"));
                    self.expression(value, at, usage)
                }
                _ => self.expression(value, at, usage),
            };
            return edits.values.extend(new.map(|new| (item.id, new)));
        }
        let Some(block) = item.as_block() else { return };
        match (parent, block.ident()) {
            ("", "terraform" | "moved" | "removed") => {}
            (_, "mock_resource" | "mock_data" | "override_resource" | "override_data") if parent != "resource" => {
                self.mock(item, edits)
            }
            (_, "dynamic") => {
                let inside = nested::enter(at, item);
                for part in &block.body.items {
                    match part.as_block() {
                        Some(content) => self.body(&content.body, "argument", &inside, edits),
                        None => self.item(part, "dynamic", at, edits),
                    }
                }
            }
            ("resource" | "data" | "provider" | "argument", ident) if !matches!(ident, "lifecycle" | "provisioner") => {
                self.body(&block.body, "argument", at, edits);
            }
            (_, ident) => self.body(&block.body, ident, at, edits),
        }
    }

    /// The block that an address such as `module.a["x"].type.name[0]` names, and the steps before its type.
    pub(super) fn locate<'e>(&self, address: &'e Expr) -> Option<(DeclaredBlock<'a>, Option<&'e Expr>, Vec<&'e Expr>)> {
        let (root, steps) = address.chain();
        let parts: Vec<&Expr> = std::iter::once(root).chain(steps).collect();
        let name = |index: usize| parts.get(index).and_then(|part| part.as_name().or(part.attribute_name()));
        let (mut module, mut index) = (self.module, 0);
        while name(index) == Some("module") {
            module = self.resolver.project.modules[module]
                .calls
                .iter()
                .find(|call| Some(&*call.name) == name(index + 1))?
                .target?;
            index += if name(index + 2).is_some() { 2 } else { 3 };
        }
        let (ident, start) = if name(index) == Some("data") { ("data", index + 1) } else { ("resource", index) };
        let block = self.resolver.declarations(module).block(ident, name(start)?, name(start + 1)?)?;
        Some((block, index.checked_sub(1).map(|last| parts[last]), parts[start + 2..].to_vec()))
    }

    pub(super) fn address(&mut self, address: &Expr) -> Option<Expr> {
        let (block, modules, key) = self.locate(address)?;
        let trail = self.trails.get(block.id)?;
        if trail.is_forgotten() {
            self.report_forgotten(trail, address);
        }
        let (rule, new) = trail.address.as_ref()?;
        self.notes.push(Note::of(rule, Kind::Rewritten, self.item, &[], format!("This now names `{new}`.")));
        let named = modules.map_or_else(
            || new.reference(),
            |base| new.as_str().split('.').fold(base.clone(), |base, name| base.attribute(name)),
        );
        Some(key.iter().fold(named, |base, step| step.step_on(&base)))
    }
}
