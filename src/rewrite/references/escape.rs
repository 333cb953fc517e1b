//! Reports a changed resource that is handed, whole, to code that tfhop cannot rewrite.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::reader::ReferenceRewriter;
use crate::analysis::{Object, Origin, Position, Selector};
use crate::base::text;
use crate::eval::Property;
use crate::hcl::{self, Block, Expr};
use crate::model::{BlockAddress, Kind};
use crate::project::Ownership;
use crate::rewrite::note::Note;
use crate::rewrite::trail::{Effect, Entry};

const RULE: &str = "tfhop/escaping-resource";
/// As deep as values can be nested.
const MAX_DEPTH: usize = 64;
const SHOWN: usize = 4;

impl<'a> ReferenceRewriter<'_, 'a> {
    pub(super) fn check_function(&mut self, call: &Expr, at: &Position<'a>) {
        let name = call.function_name().unwrap_or_default();
        if name == "lookup" && call.children().len() > 1 {
            self.check_key(call.child(0), call.child(1), at);
        } else if matches!(name, "keys" | "values") {
            call.children().for_each(|argument| self.check_attributes(argument, at, &format!("`{name}`")));
        } else if !call.calls(Property::Traced) && call.any(&mut |part| part.as_name().is_some()) {
            call.children().for_each(|argument| self.escapes(argument, at, &format!("`{name}`")));
        }
    }

    /// Reports a resource whose attribute is chosen by a computed name.
    pub(super) fn check_key(&mut self, value: &Expr, key: &Expr, at: &Position<'a>) {
        if !key.is_literal() {
            self.check_attributes(value, at, "a lookup by a computed name");
        }
    }

    /// Reports a resource or nested block that is taken as a map of its attributes.
    pub(super) fn check_attributes(&mut self, value: &Expr, at: &Position<'a>, to: &str) {
        let mut origins = Origin::untyped(&self.resolver.origins(value, at));
        origins.retain(|origin| matches!(origin, Origin::Object(object) if object.has_attributes()));
        self.report(origins, to);
    }

    pub(super) fn check_block(&mut self, block: &Block, at: &Position<'a>) {
        if !matches!(block.ident(), "output" | "module") {
            return;
        }
        let module = &self.resolver.project.modules[self.module];
        let callee = module.calls.iter().filter(|_| block.ident() == "module").find(|call| call.name == block.label(0));
        let callee = callee
            .and_then(|call| call.target)
            .filter(|&id| self.resolver.project.modules[id].ownership == Ownership::Local);
        for (item, value) in block.body.items.iter().filter_map(|item| Some((item, item.value()?))) {
            self.item = item.id;
            match (block.ident(), item.name(), callee) {
                ("output", "value", _) if self.resolver.is_open(self.module) => {
                    self.escapes(value, at, "whatever reads this output")
                }
                ("module", "depends_on" | "for_each" | "count" | "providers", _) => {}
                ("module", _, None) => self.escapes(value, at, "a module that tfhop does not edit"),
                ("module", name, Some(callee)) => {
                    if let Some(constraint) = self.resolver.declarations(callee).argument("variable", name, "type") {
                        self.check_type(value, at, name, constraint);
                    }
                }
                _ => {}
            }
        }
    }

    /// Each resource, or part of one, that a value with these origins holds.
    pub(super) fn objects_within(&self, mut level: Vec<Origin<'a>>) -> Vec<Rc<Object<'a>>> {
        let mut objects: Vec<Rc<Object<'a>>> = Vec::new();
        for _ in 0..MAX_DEPTH {
            objects.extend(
                level
                    .iter()
                    .filter_map(|origin| if let Origin::Object(object) = origin { Some(object.clone()) } else { None }),
            );
            level.retain(|origin| match origin {
                Origin::Written(value, _) => {
                    matches!(value.kind(), hcl::Kind::Array | hcl::Kind::Object) && !value.is_literal()
                }
                other => matches!(other, Origin::Each(_) | Origin::Module { .. } | Origin::Typed(..)),
            });
            if level.is_empty() {
                break;
            }
            level = self.resolver.select(&level, Selector::Any);
        }
        objects
    }

    /// The changed attributes below each of them.
    fn changes_within(&self, origins: Vec<Origin<'a>>) -> Vec<(BlockAddress, Vec<&Entry<'a>>)> {
        let changes = |object: &Rc<Object<'a>>| {
            let names = object.names();
            let is_below = |entry: &&Entry| {
                entry.parents.len() >= names.len()
                    && entry.parents.iter().zip(&names).all(|(a, b)| a == b)
                    && (!matches!(entry.effect, Effect::Flagged(_)) || entry.has_new_values())
            };
            let entries: Vec<&Entry> = self.trails.get(object.owner.id)?.entries.iter().filter(is_below).collect();
            (!entries.is_empty()).then(|| (BlockAddress::of(object.owner.block), entries))
        };
        self.objects_within(origins).iter().filter_map(changes).collect()
    }

    pub(super) fn escapes(&mut self, value: &Expr, at: &Position<'a>, to: &str) {
        // Most arguments are text, or one plain attribute of a resource.
        let is_plain_attribute = || {
            let names = value.dotted().filter(|_| at.names_a_block(value.root())).unwrap_or_default();
            let first = names.get(if matches!(names.first(), Some(&("data" | "resource"))) { 3 } else { 2 });
            first.is_some_and(|name| !self.trails.parents.contains(name))
        };
        if !matches!(value.bare().kind(), hcl::Kind::Template { .. }) && !value.is_literal() && !is_plain_attribute() {
            self.report(self.resolver.origins(value, at), to);
        }
    }

    fn report(&mut self, origins: Vec<Origin<'a>>, to: &str) {
        let describe = |(owner, entries): (BlockAddress, Vec<&Entry>)| {
            let message = format!(
                "`{owner}` goes to {to} with attributes that changed ({}). Check that nothing there relies on them.",
                listed(&entries)
            );
            Note::new(RULE, Kind::Review, self.item, message)
        };
        let notes: Vec<Note> = self.changes_within(origins).into_iter().map(describe).collect();
        self.notes.extend(notes);
    }

    /// A variable keeps its type, so one that names a changed attribute no longer fits the resource.
    fn check_type(&mut self, value: &Expr, at: &Position<'a>, variable: &str, constraint: &Expr) {
        if !constraint.any(&mut |part| part.function_name() == Some("object")) {
            return;
        }
        let is_named = |entry: &&Entry| {
            entry.path().all(|name| constraint.any(&mut |part| *part.kind() == hcl::Kind::Key && part.text() == name))
                && (entry.rule.is_some() || !entry.is_in_place())
        };
        let describe = |(owner, entries): (BlockAddress, Vec<&Entry>)| {
            let named: Vec<&Entry> = entries.into_iter().filter(is_named).collect();
            let message = format!(
                "The type of `{variable}` names attributes of `{owner}` that changed ({}). Pass an object with the old names, or change the type.",
                listed(&named)
            );
            (!named.is_empty()).then(|| Note::new(RULE, Kind::Manual, self.item, message))
        };
        let notes: Vec<Note> =
            self.changes_within(self.resolver.origins(value, at)).into_iter().filter_map(describe).collect();
        self.notes.extend(notes);
    }
}

fn listed(entries: &[&Entry]) -> String {
    let paths: BTreeSet<String> = entries.iter().map(|entry| format!("`{}`", entry.dotted())).collect();
    text::listed(&Vec::from_iter(paths), SHOWN)
}
