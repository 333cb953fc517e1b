//! Where a new argument or block goes within a body.

use crate::hcl::{Body, Item};

const META_ARGUMENTS: &[&str] = &["count", "for_each", "provider", "depends_on"];
const LAST_ITEMS: &[&str] = &["lifecycle", "depends_on", "provisioner", "connection", "timeouts", "tags"];

/// Adds an item where a person would: an attribute after the first group of attributes, a block after the blocks.
pub fn append(body: &mut Body, item: Item) {
    let is_content = |item: &Item| !item.is_gone() && !LAST_ITEMS.contains(&item.name());
    let mut after = body.items.iter().rposition(is_content);
    if item.value().is_some() {
        let first_block = body.items.iter().position(|item| item.as_block().is_some()).unwrap_or(body.items.len());
        let is_one_line = |item: &Item| item.value().is_some_and(|value| !value.text().contains('\n'));
        after = body.items[..first_block].iter().rposition(|item| is_content(item) && is_one_line(item));
    }
    // The inputs of a call come after its own arguments.
    let is_call = body.items.first().is_some_and(|first| first.name() == "source") && body.get("version").is_some();
    let is_meta =
        |item: &Item| META_ARGUMENTS.contains(&item.name()) || is_call && ["source", "version"].contains(&item.name());
    after = after.max(body.items.iter().take_while(|item| is_call && is_meta(item)).count().checked_sub(1));
    let follows_meta = after.is_some_and(|index| is_meta(&body.items[index]));
    body.items.insert(after.map_or(0, |index| index + 1), if follows_meta { item.spaced() } else { item });
}
