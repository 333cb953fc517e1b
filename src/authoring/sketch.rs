//! Small blocks written from a schema, for examples and probes.

use std::collections::BTreeMap;

use semver::Version;
use serde_json::{Value, json};

use crate::hcl::quote;
use crate::model::provider_address::type_of;
use crate::schema::{Block, Field, Mode, Type};

/// The body of a block that is being put together.
#[derive(Clone, Debug, Default)]
pub struct Sketch {
    /// The arguments, with their values as HCL source.
    pub values: BTreeMap<String, String>,
    pub blocks: BTreeMap<String, Sketch>,
    /// Makes this a `dynamic` block over that collection.
    pub for_each: Option<String>,
}

impl Sketch {
    /// What `block` requires, with `filler` as every value. An unknown filler passes all of a provider's validators.
    pub fn minimal(block: Option<&Block>, filler: &str) -> Self {
        let mut sketch = Self::default();
        for (name, field) in block.iter().flat_map(|block| &block.fields) {
            // The schema does not say which members of an object are required, so all are written.
            if field.mode == Mode::Required || field.mode == Mode::Unknown && !field.is_block() {
                sketch.fill(name, field, filler);
            }
        }
        sketch
    }

    /// Adds the argument or nested block `name` if it is missing.
    pub fn fill(&mut self, name: &str, field: &Field, filler: &str) {
        if matches!(field.kind.element(), Type::Block(_)) {
            self.blocks.entry(name.to_owned()).or_insert_with(|| Self::minimal(field.kind.block(), filler));
        } else {
            self.values.entry(name.to_owned()).or_insert_with(|| filler.to_owned());
        }
    }

    /// The nested block at `path`, written minimally where it is missing. `block` is this sketch's schema.
    pub fn open(&mut self, block: Option<&Block>, path: &[String], filler: &str) -> &mut Self {
        let Some((name, rest)) = path.split_first() else { return self };
        let inner = block.and_then(|block| block.inner(&path[..1]));
        self.values.remove(name);
        self.blocks.entry(name.clone()).or_insert_with(|| Self::minimal(inner, filler)).open(inner, rest, filler)
    }

    pub fn has(&self, path: &[String]) -> bool {
        match path {
            [] => true,
            [name] => self.values.contains_key(name) || self.blocks.contains_key(name),
            [name, rest @ ..] => self.blocks.get(name).is_some_and(|inner| inner.has(rest)),
        }
    }

    /// Returns whether the path was there.
    pub fn remove(&mut self, path: &[String]) -> bool {
        match path {
            [] => false,
            [name] => self.values.remove(name).is_some() || self.blocks.remove(name).is_some(),
            [name, rest @ ..] => self.blocks.get_mut(name).is_some_and(|inner| inner.remove(rest)),
        }
    }

    /// The block without indentation. Pass the whole file through `hcl::format`.
    pub fn render(&self, header: &str) -> String {
        let mut text = format!("{header} {{\n");
        for (name, value) in &self.values {
            text += &format!("{name} = {value}\n");
        }
        for (name, block) in &self.blocks {
            if !text.ends_with("{\n") {
                text.push('\n');
            }
            text += &match &block.for_each {
                Some(items) => format!("dynamic \"{name}\" {{\nfor_each = {items}\n{}}}\n", block.render("content")),
                None => block.render(name),
            };
        }
        text + "}\n"
    }
}

impl Type {
    /// A value of this type, with `text` for its strings.
    pub fn sample(&self, text: &str) -> Value {
        match self {
            Self::String | Self::Any => json!(text),
            Self::Number => json!(text.parse().unwrap_or(1)),
            Self::Bool => json!(true),
            Self::List(of) | Self::Set(of) => json!([of.sample(text)]),
            Self::Map(of) => json!({ "key": of.sample(text) }),
            Self::Object(block) | Self::Block(block) => {
                let required = block.fields.iter().filter(|(_, field)| field.mode == Mode::Required);
                required.map(|(name, field)| (name.clone(), field.kind.sample(text))).collect()
            }
        }
    }
}

/// A `terraform` block that requires this provider.
pub fn requirement(address: &str, version: Option<&Version>) -> String {
    let version = version.map(|version| format!(", version = \"{version}\"")).unwrap_or_default();
    let entry = format!("{} = {{ source = {}{version} }}", type_of(address), quote(address));
    format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}
