//! The text of `moved`, `removed` and `import` blocks, and the file that holds them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;

use super::dialect::Feature;
use crate::hcl::{self, Document};
use crate::model::{Address, ConfigImport, StateSteps};
use crate::project::Module;
use crate::project::unit::UnitSource;

const FILE_NAME: &str = "tfhop-steps.tf";
const UNIT_FILE_NAME: &str = "tfhop-unit-steps.tf";
const HEADER: &str = "# State steps, written by tfhop. Once every state has them applied, run `tfhop clean`.\n";

/// The module's file of step blocks. Terragrunt lays a unit's files over those of its source, which has steps of its own.
pub fn file_name(module: &Module) -> &'static str {
    if module.units.iter().any(|unit| unit.source != UnitSource::Own) { UNIT_FILE_NAME } else { FILE_NAME }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BlockKind {
    Moved,
    Removed,
    Import,
}

impl BlockKind {
    pub fn of(block: &hcl::Block) -> Option<Self> {
        match block.ident() {
            "moved" => Some(Self::Moved),
            "removed" => Some(Self::Removed),
            "import" => Some(Self::Import),
            _ => None,
        }
    }
}

/// What identifies a step block within a module: its kind, and its `from` or, for an import, its `to`. That is kept as
/// text, because its instance key may be an expression.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub BlockKind, pub String);

impl Key {
    pub fn new(kind: BlockKind, subject: impl Display) -> Self {
        // An instance key can be spelled in several ways.
        let subject = subject.to_string();
        Self(kind, subject.parse::<Address>().map_or(subject, |address| address.to_string()))
    }

    pub fn of(block: &hcl::Block) -> Option<Self> {
        let kind = BlockKind::of(block)?;
        Some(Self::new(kind, address_text(block, if kind == BlockKind::Import { "to" } else { "from" })?))
    }

    /// The resource that the block is about, without instance keys.
    pub fn resource(&self) -> Option<Address> {
        if let Ok(address) = self.1.parse::<Address>() {
            return Some(address.without_keys());
        }
        let mut depth = 0;
        let is_outside_brackets = |c: &char| {
            depth += i32::from(*c == '[') - i32::from(*c == ']');
            depth == 0 && *c != ']'
        };
        self.1.chars().filter(is_outside_brackets).collect::<String>().parse().ok()
    }
}

/// The `from` or `to` of a step block. JSON syntax has it in a string.
pub fn address_text(block: &hcl::Block, name: &str) -> Option<String> {
    let value = block.body.value(name)?;
    Some(value.as_string().unwrap_or_else(|| value.text().to_owned()))
}

/// A step block to write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub key: Key,
    pub needs: Feature,
    pub text: String,
}

impl Block {
    pub fn moved(from: impl Display, to: impl Display, needs: Feature) -> Self {
        let text = format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n");
        Self { key: Key::new(BlockKind::Moved, from), needs, text }
    }

    /// Without the `lifecycle` block, Terraform would destroy the object.
    pub fn removed(from: impl Display) -> Self {
        let text = format!("removed {{\n  from = {from}\n\n  lifecycle {{\n    destroy = false\n  }}\n}}\n");
        Self { key: Key::new(BlockKind::Removed, from), needs: Feature::Removed, text }
    }

    pub fn import(to: &Address, id: &str) -> Self {
        let text = format!("import {{\n  to = {to}\n  id = {}\n}}\n", hcl::quote(id));
        Self { key: Key(BlockKind::Import, to.to_string()), needs: Feature::Import, text }
    }

    pub fn import_from_config(import: &ConfigImport) -> Self {
        let for_each = import.for_each.as_ref().map(|each| format!("  for_each = {each}\n\n")).unwrap_or_default();
        let text = format!("import {{\n{for_each}  to = {}\n  id = {}\n}}\n", import.to, import.id);
        // Values of one line keep their author's spacing.
        let has_long_value = import.for_each.iter().chain([&import.id]).any(|value| value.contains('\n'));
        let text = if has_long_value { hcl::format(&text) } else { text };
        let is_literal = for_each.is_empty() && hcl::Expr::parse(&import.id).is_ok_and(|id| id.is_literal());
        let needs = if is_literal { Feature::Import } else { Feature::ImportExpressions };
        Self { key: Key::new(BlockKind::Import, &import.to), needs, text }
    }
}

/// The blocks for one module's file.
#[derive(Default)]
pub struct StepFile {
    pub wanted: Vec<Block>,
    /// The imports that the last run wanted.
    pub earlier: Vec<Block>,
}

/// One `import` block for each instance. Where the states have selectors, a `for_each` gives each state its own id, and
/// any other state no import.
pub fn imports(states: &[StateSteps]) -> Vec<Block> {
    let mut by_target: BTreeMap<&Address, Vec<(&StateSteps, &str)>> = BTreeMap::new();
    for state in states.iter().filter(|state| !state.scripted) {
        state.imports.iter().for_each(|import| by_target.entry(&import.to).or_default().push((state, &import.id)));
    }
    let block = |(to, ids): (&Address, Vec<(&StateSteps, &str)>)| {
        let Some(selector) = &ids[0].0.selected_by else { return Block::import(to, ids[0].1) };
        let (name, current) = match &selector.variable {
            Some(variable) => ("name", format!("var.{variable}")),
            None => ("workspace", "terraform.workspace".to_owned()),
        };
        let entries = ids.iter().flat_map(|(state, id)| {
            let values = state.selected_by.iter().flat_map(|one| [&one.value].into_iter().chain(&one.full_name));
            values.map(move |value| format!("{} = {}\n", hcl::quote(value), hcl::quote(id)))
        });
        let entries: String = entries.collect();
        let for_each = format!("{{\nfor {name}, id in {{\n{entries}}} : {name} => id if {name} == {current}\n}}");
        Block::import_from_config(&ConfigImport {
            for_each: Some(for_each),
            to: to.to_string(),
            id: "each.value".into(),
        })
    };
    by_target.into_iter().map(block).collect()
}

/// Drops the blocks that the user has written too. An import whose key is an expression covers its whole resource.
pub fn without_duplicates(mut blocks: Vec<Block>, theirs: &HashSet<Key>) -> Vec<Block> {
    let is_general = |key: &&Key| key.0 == BlockKind::Import && key.1.parse::<Address>().is_err();
    let general: HashSet<_> = theirs.iter().filter(is_general).filter_map(Key::resource).collect();
    let is_covered = |key: &Key| key.0 == BlockKind::Import && key.resource().is_some_and(|r| general.contains(&r));
    blocks.retain(|block| !theirs.contains(&block.key) && !is_covered(&block.key));
    blocks
}

/// Brings the file from what an earlier run wanted to what this one wants. Edits by hand survive, except in a block
/// that has to change. `None` if no block is left.
pub fn update(existing: Option<&str>, earlier: &[Block], wanted: &[Block]) -> Option<String> {
    fn texts(blocks: &[Block]) -> HashMap<&Key, &str> {
        blocks.iter().map(|block| (&block.key, block.text.as_str())).collect()
    }
    let (earlier, now) = (texts(earlier), texts(wanted));
    let mut kept = HashSet::new();
    let mut text = retain(existing.unwrap_or_default(), |key| {
        let stays = earlier.get(key) == now.get(key) || (key.0 != BlockKind::Import && now.contains_key(key));
        stays && kept.insert(key.clone())
    });
    for block in wanted.iter().filter(|block| kept.insert(block.key.clone())) {
        text.get_or_insert_with(|| HEADER.to_owned()).extend(["\n", &block.text]);
    }
    text
}

/// The file without the step blocks that `keep` turns down. `None` if nothing but comments is left.
pub fn retain(text: &str, mut keep: impl FnMut(&Key) -> bool) -> Option<String> {
    let text = text.replace("\r\n", "\n");
    let body = text.strip_prefix(HEADER).unwrap_or(&text);
    let Ok(document) = Document::parse(body.as_bytes()) else { return Some(text) };
    let (mut kept, mut read) = (String::new(), 0);
    for (at, item) in document.body.items.iter().enumerate() {
        read += document.source_of(at).len();
        if item.as_block().and_then(Key::of).is_none_or(|key| keep(&key)) {
            kept.push_str(document.source_of(at));
        }
    }
    let header = &text[..text.len() - body.len()];
    (!kept.is_empty()).then(|| format!("{header}{}\n", (kept + &document.source()[read..]).trim_end()))
}
