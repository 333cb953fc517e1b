//! Raises a provider's version constraints, in `required_providers` and in old-style provider blocks.

use super::draft::Draft;
use super::note::Note;
use crate::hcl::{Block, Expr, Item, ItemId};
use crate::model::{Kind, constraint};
use crate::project::Module;
use crate::rules::Hop;

pub const RULE: &str = "tfhop/constraint";

/// The attributes of a top-level block that constrain the hop's provider, each with the blocks around it.
pub fn find<'b>(block: &'b Block, module: &Module, hop: &Hop) -> Vec<(Vec<ItemId>, &'b Item)> {
    let is_ours = |name: &str| module.local_names(&hop.provider.addresses).contains(&name);
    match block.ident() {
        "provider" if is_ours(block.label(0)) => {
            block.body.get("version").map(|item| (Vec::new(), item)).into_iter().collect()
        }
        "terraform" => {
            let lists = block.body.items.iter().filter(|item| item.name() == "required_providers");
            let entries = lists.flat_map(|list| {
                list.as_block()
                    .into_iter()
                    .flat_map(move |block| block.body.items.iter().map(move |entry| (vec![list.id], entry)))
            });
            entries.filter(|(_, entry)| is_ours(entry.name())).collect()
        }
        _ => Vec::new(),
    }
}

pub fn raise(draft: &mut Draft, module: &Module, hop: &Hop) {
    let found = find(draft.block(), module, hop)
        .into_iter()
        .filter_map(|(place, item)| Some((place, item.id, item.value()?.clone())));
    for (place, id, value) in found.collect::<Vec<_>>() {
        let is_object = *value.kind() == crate::hcl::Kind::Object;
        let Some(version) = (if is_object { value.entry("version") } else { Some(&value) }) else { continue };
        let old = version.as_string().unwrap_or_else(|| version.to_string());
        let (kind, message) = match constraint::raise(&old, &hop.to, hop.exact, !module.is_root) {
            Ok(None) => continue,
            Ok(Some(new)) => {
                let raised =
                    value.map_children(|_, child| child.is(version).then(|| Expr::string(&new))).filter(|_| is_object);
                draft
                    .get_mut(&place, id)
                    .into_iter()
                    .for_each(|item| item.set_value(&raised.clone().unwrap_or_else(|| Expr::string(&new))));
                (Kind::Rewritten, format!("The constraint on {} goes from `{old}` to `{new}`.", hop.provider.name))
            }
            Err(error) => (Kind::Manual, format!("{error}. Change it to allow {} {}.", hop.provider.name, hop.to)),
        };
        draft.notes.push(Note::new(RULE, kind, id, message));
    }
}
