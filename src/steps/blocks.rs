//! The text of `moved`, `removed` and `import` blocks, and the file that holds them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::dialect::Feature;
use crate::hcl::{self, Document};
use crate::model::{Address, ConfigImport, StateSteps};

pub const FILE_NAME: &str = "tfhop-steps.tf";
const HEADER: &str = "# State steps, written by tfhop. Once every state has them applied, run `tfhop clean`.\n";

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

/// What Terraform allows only once in a module: a block's kind, with its `from` or, for an import, its `to`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub BlockKind, pub String);

impl Key {
    pub fn new(kind: BlockKind, subject: &str) -> Self {
        // Only a key can be spelled in several ways.
        let address = subject.contains('[').then(|| subject.parse::<Address>().ok()).flatten();
        Self(kind, address.map_or_else(|| subject.to_owned(), |address| address.to_string()))
    }

    pub fn of(block: &hcl::Block) -> Option<Self> {
        let kind = BlockKind::of(block)?;
        let subject = block.body.value(if kind == BlockKind::Import { "to" } else { "from" })?;
        // JSON syntax has addresses in strings.
        Some(Self::new(kind, &subject.as_string().unwrap_or_else(|| subject.text().to_owned())))
    }

    /// The resource, without instance keys, which may be expressions here.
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub key: Key,
    pub needs: Feature,
    pub text: String,
}

impl Block {
    pub fn moved(from: &str, to: &str, needs: Feature) -> Self {
        Self {
            key: Key::new(BlockKind::Moved, from),
            needs,
            text: format!("moved {{\n  from = {from}\n  to   = {to}\n}}\n"),
        }
    }

    /// Without the `lifecycle` block, Terraform would destroy the object.
    pub fn removed(from: &str) -> Self {
        let text = format!("removed {{\n  from = {from}\n\n  lifecycle {{\n    destroy = false\n  }}\n}}\n");
        Self { key: Key::new(BlockKind::Removed, from), needs: Feature::Removed, text }
    }

    pub fn import(to: &Address, id: &str) -> Self {
        let text = format!("import {{\n  to = {to}\n  id = {}\n}}\n", hcl::quote(id));
        Self { key: Key(BlockKind::Import, to.to_string()), needs: Feature::Import, text }
    }

    pub fn import_from_config(import: &ConfigImport) -> Self {
        let for_each = import.for_each.as_ref().map(|each| format!("  for_each = {each}\n\n")).unwrap_or_default();
        let text = ["import {\n", &for_each, "  to = ", &import.to, "\n  id = ", &import.id, "\n}\n"].concat();
        let is_laid_out = import.for_each.iter().chain([&import.id]).all(|value| !value.contains('\n'));
        let text = if is_laid_out { text } else { hcl::format(&text) };
        let may_be_literal = for_each.is_empty() && (!import.id.contains("${") || import.id.contains("$${"));
        let is_literal = may_be_literal && hcl::Expr::parse(&import.id).is_ok_and(|id| id.is_literal());
        let needs = if is_literal { Feature::Import } else { Feature::ImportExpressions };
        Self { key: Key::new(BlockKind::Import, &import.to), needs, text }
    }
}

/// One block for each instance. Where states can be told apart, each gets its own id and no other state gets any.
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
        let entry = |(state, id): &(&StateSteps, &str)| {
            Some(format!("{} = {}\n", hcl::quote(&state.selected_by.as_ref()?.value), hcl::quote(id)))
        };
        let entries: String = ids.iter().filter_map(entry).collect();
        let for_each = format!("{{\nfor {name}, id in {{\n{entries}}} : {name} => id if {name} == {current}\n}}");
        Block::import_from_config(&ConfigImport {
            for_each: Some(for_each),
            to: to.to_string(),
            id: "each.value".into(),
        })
    };
    by_target.into_iter().map(block).collect()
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
    if text.is_empty() {
        return None;
    }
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
