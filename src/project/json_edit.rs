//! Carries edits made on a JSON file's view back into its text. Properties that did not change keep their bytes.

use std::collections::HashMap;
use std::ops::Range;

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::common::Ranged;

use super::json::{TEMPLATE_MARKER, parse};
use crate::hcl::{Block, Document, Expr, Item, ItemId, Kind, Replacements};

pub struct EditedJson {
    pub text: String,
    /// The new line of each top-level item.
    pub lines: Vec<usize>,
}

/// Each replacement must be one block with the id of the one that it replaces.
pub fn render(document: &Document, replacements: &Replacements) -> Option<EditedJson> {
    let source = document.source();
    let top = parse(source).ok()?;
    let mut editor = Editor { source, objects: HashMap::new(), properties: HashMap::new(), originals: HashMap::new() };
    editor.index_object(&top);
    editor.index_items(&document.body.items);

    let (mut text, mut copied, mut lines, mut shift) = (String::new(), 0, Vec::new(), 0);
    for (index, old) in document.body.items.iter().enumerate() {
        lines.push(document.line(old.id).saturating_add_signed(shift));
        let Some(items) = replacements.get(&index) else { continue };
        let range = span(*editor.objects.get(&old.id)?);
        // A top-level block's labels are keys around its object, and other blocks may share them.
        let is_labelled_alike =
            |new: &&&Item| new.as_block().zip(old.as_block()).is_some_and(|(new, old)| new.label(0) == old.label(0));
        let new = editor.block(items.first().filter(is_labelled_alike)?)?;
        shift += new.lines().count() as isize - source[range.clone()].lines().count() as isize;
        text.extend([&source[copied..range.start], &new]);
        copied = range.end;
    }
    text.push_str(&source[copied..]);
    Some(EditedJson { text, lines })
}

struct Editor<'a> {
    source: &'a str,
    objects: HashMap<ItemId, &'a Object<'a>>,
    properties: HashMap<ItemId, &'a ObjectProp<'a>>,
    originals: HashMap<ItemId, &'a Item>,
}

fn span(node: &impl Ranged) -> Range<usize> {
    node.start()..node.end()
}

impl<'a> Editor<'a> {
    fn index_object(&mut self, object: &'a Object<'a>) {
        self.objects.insert(ItemId::at(object.range.start), object);
        for property in &object.properties {
            self.properties.insert(ItemId::at(property.range.start), property);
            self.index_value(&property.value);
        }
    }

    fn index_value(&mut self, value: &'a Value<'a>) {
        match value {
            Value::Object(object) => self.index_object(object),
            Value::Array(array) => array.elements.iter().for_each(|element| self.index_value(element)),
            _ => {}
        }
    }

    fn index_items(&mut self, items: &'a [Item]) {
        for item in items {
            self.originals.insert(item.id, item);
            self.index_items(item.as_block().map_or(&[], |block| &block.body.items));
        }
    }

    fn is_unchanged(&self, item: &Item) -> bool {
        let Some(old) = self.originals.get(&item.id).filter(|old| old.name() == item.name()) else { return false };
        match (old.as_block(), item.as_block()) {
            (Some(old), Some(new)) => {
                let (old_items, new_items) = (&old.body.items, &new.body.items);
                old.label(0) == new.label(0)
                    && old_items.len() == new_items.len()
                    && old_items.iter().zip(new_items).all(|(old, new)| old.id == new.id && self.is_unchanged(new))
            }
            _ => old.value().zip(item.value()).is_some_and(|(old, new)| old.is(new)),
        }
    }

    fn block(&self, item: &Item) -> Option<String> {
        let block = item.as_block()?;
        let object = self.objects.get(&item.id).copied();
        let properties = object.map_or(&[][..], |object| &object.properties);
        let mut names: Vec<&str> = Vec::new();
        for item in block.body.items.iter().filter(|item| !item.is_gone()) {
            names.extend(Some(item.name()).filter(|name| !names.contains(name)));
        }
        let written: Vec<String> =
            names.iter().map(|name| self.property(block, name, properties)).collect::<Option<_>>()?;

        let (open, close) = match (object, properties.first(), properties.last()) {
            _ if written.is_empty() => ("", ""),
            (Some(object), Some(first), Some(last)) => {
                (&self.source[object.start() + 1..first.start()], &self.source[last.end()..object.end() - 1])
            }
            _ => (" ", " "),
        };
        let separator = match properties {
            [first, second, ..] => self.source[first.end()..second.start()].to_owned(),
            _ if open.is_empty() => ", ".to_owned(),
            _ => format!(",{open}"),
        };
        Some(format!("{{{open}{}{close}}}", written.join(&separator)))
    }

    fn property(&self, parent: &Block, name: &str, old_properties: &[ObjectProp]) -> Option<String> {
        let items: Vec<&Item> = parent.body.items.iter().filter(|item| item.name() == name).collect();
        let holds = |property: &ObjectProp, id: ItemId| id.offset().is_some_and(|at| span(property).contains(&at));
        let old = old_properties.iter().find(|property| holds(property, items[0].id));
        let colon = old.or(old_properties.first()).map_or(": ", |p| &self.source[p.name.end()..p.value.start()]);
        let old_count = |property: &ObjectProp| match &property.value {
            Value::Array(array) if items[0].as_block().is_some() => array.elements.len(),
            Value::Object(labelled) if name == "dynamic" => labelled.properties.len(),
            _ => 1,
        };
        let same_items =
            old.filter(|old| old_count(old) == items.len() && items.iter().all(|item| holds(old, item.id)));
        let keeps_labels = items.iter().all(|item| {
            let old = self.originals.get(&item.id).and_then(|old| old.as_block());
            old.zip(item.as_block()).is_some_and(|(old, new)| old.label(0) == new.label(0))
        });

        let value = match (items[0].value(), same_items) {
            (Some(value), _) => self.value(items[0], value),
            (None, Some(old)) if keeps_labels => {
                let (mut text, mut copied) = (String::new(), old.value.start());
                for item in items.iter().filter(|item| !self.is_unchanged(item)) {
                    let range = span(*self.objects.get(&item.id)?);
                    text.extend([self.source.get(copied..range.start)?, &self.block(item)?]);
                    copied = range.end;
                }
                text + &self.source[copied..old.value.end()]
            }
            (None, _) => {
                let labelled = |item: &&Item| match item.as_block()?.label(0) {
                    "" => self.block(item),
                    label => Some(format!("{{ {}: {} }}", json_string(label), self.block(item)?)),
                };
                let blocks: Vec<String> = items.iter().map(labelled).collect::<Option<_>>()?;
                if blocks.len() == 1 { blocks.concat() } else { format!("[{}]", blocks.join(", ")) }
            }
        };
        Some(format!("{}{colon}{value}", json_string(name)))
    }

    fn value(&self, item: &Item, new: &Expr) -> String {
        let old = self.originals.get(&item.id).and_then(|old| old.value());
        match (old, self.properties.get(&item.id)) {
            (Some(old), Some(property)) => {
                let is_template = ["${", "%{"].iter().any(|mark| self.source[span(&property.value)].contains(mark));
                self.revised(old, new, &property.value, !is_template && !old.is_literal())
            }
            _ => encode(new, item.name() == "iterator"),
        }
    }

    /// Keeps the text of the parts of a list or object that stay.
    fn revised(&self, old: &Expr, new: &Expr, written: &Value, is_bare: bool) -> String {
        let (parts, stride): (Vec<&Value>, usize) = match written {
            _ if old.is(new) => return self.source[span(written)].to_owned(),
            Value::Array(array) => (array.elements.iter().collect(), 1),
            Value::Object(object) => (object.properties.iter().map(|property| &property.value).collect(), 2),
            _ => return encode(new, is_bare),
        };
        let same_keys = || stride == 1 || old.children().zip(new.children()).step_by(2).all(|(a, b)| a.is(b));
        if old.kind() != new.kind() || new.children().len() != parts.len() * stride || !same_keys() {
            return encode(new, is_bare);
        }
        let (mut text, mut copied) = (String::new(), written.start());
        for (part, (old, new)) in
            parts.into_iter().zip(old.children().zip(new.children()).skip(stride - 1).step_by(stride))
        {
            text.extend([&self.source[copied..part.start()], &self.revised(old, new, part, is_bare)]);
            copied = part.end();
        }
        text + &self.source[copied..written.end()]
    }
}

fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn encode(expr: &Expr, is_bare: bool) -> String {
    let expr = expr.bare();
    let heredoc = expr.text().strip_prefix(&format!("<<{TEMPLATE_MARKER}\n"));
    match (expr.kind(), expr.as_string()) {
        (Kind::Null | Kind::Bool(_) | Kind::Number, _) => expr.to_string(),
        (_, Some(text)) => json_string(&text.replace("${", "$${").replace("%{", "%%{")),
        (Kind::Array, _) => format!("[{}]", expr.children().map(|e| encode(e, is_bare)).collect::<Vec<_>>().join(", ")),
        (Kind::Object, _) => {
            let entry = |(key, value)| format!("{}: {}", encode(key, false), encode(value, is_bare));
            format!("{{{}}}", expr.entries().unwrap_or_default().into_iter().map(entry).collect::<Vec<_>>().join(", "))
        }
        _ if is_bare => json_string(expr.text()),
        _ => match heredoc.and_then(|text| text.strip_suffix(&format!("\n{TEMPLATE_MARKER}"))) {
            Some(template) => json_string(template),
            None => json_string(&format!("${{{expr}}}")),
        },
    }
}
