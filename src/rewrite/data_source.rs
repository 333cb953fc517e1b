//! The data sources that a rule's `data()` asks for.

use super::context::BlockContext;
use super::draft::enabled;
use crate::hcl::{Block, Expr, Item};
use crate::project::DeclaredBlock;

/// A reference to the data source for the block `reader`, and the block to add unless the module has the same one.
/// `iterators` are those of the dynamic blocks around the reference.
pub fn refer(
    context: BlockContext,
    reader: &Block,
    iterators: &[&str],
    type_name: &str,
    arguments: Option<&Expr>,
) -> (Expr, Option<Item>) {
    if let Some(error) = arguments.filter(|arguments| arguments.as_error().is_some()) {
        return (error.clone(), None);
    }
    let entries = arguments.and_then(Expr::entries).unwrap_or_default();
    let entries: Vec<(String, &Expr)> = entries
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .filter_map(|(key, value)| Some((key.as_string()?, value)))
        .collect();
    let mentions = |name: &str| entries.iter().any(|(_, value)| value.mentions(name));
    if context.file.is_json || iterators.iter().copied().any(mentions) {
        return (Expr::error(&format!("It needs a `{type_name}` data source, which tfhop cannot add here.")), None);
    }

    // A data source for an instance that does not exist could fail, so it gets the `count`, `for_each` or `enabled` of
    // the block that reads it.
    let is_repeated = !entries.is_empty();
    let meta = ["provider", "count", "for_each"].into_iter().filter(|name| is_repeated || *name == "provider");
    let mut items: Vec<Item> = meta.filter_map(|name| Some(Item::attribute(name, reader.body.value(name)?))).collect();
    for (index, (name, value)) in entries.iter().enumerate() {
        let item = Item::attribute(name, value);
        items.push(if index == 0 && !items.is_empty() { item.spaced() } else { item });
    }
    let enabled = enabled(reader).filter(|_| is_repeated).map(|value| Item::attribute("enabled", value));
    items.extend(enabled.map(|enabled| Item::block("lifecycle", &[], vec![enabled])));

    let code = items.iter().flat_map(|item| ["\n", item.name(), "=", item.values().next().map_or("", Expr::text)]);
    let code: String = std::iter::once(type_name).chain(code).collect();

    let same_provider =
        |block: &Block| block.body.value("provider").map(Expr::text) == reader.body.value("provider").map(Expr::text);
    let is_plain =
        |block: &DeclaredBlock| block.body.items.iter().all(|item| item.name() == "provider") && same_provider(block);
    let existing = context.resolver.declarations(context.module).of_type("data", type_name).into_iter().find(is_plain);
    let (name, added) = match existing.filter(|_| entries.is_empty()) {
        Some(block) => (block.label(1).to_owned(), None),
        None => {
            let wanted = if entries.is_empty() { "current" } else { reader.label(1) };
            let mut known = context.names.data_sources.borrow_mut();
            let name = known.entry(code).or_insert_with(|| context.free_name("data", type_name, wanted, "lookup"));
            (name.clone(), Some(Item::block("data", &[type_name, name], items).spaced()))
        }
    };
    let reference = Expr::name("data").attribute(type_name).attribute(&name);
    (if is_repeated { instance(&reference, reader) } else { reference }, added)
}

/// A call as [`refer`] takes its reader: with the provider that the call hands to the module for this type.
pub fn reader_for_call(call: &Block, type_name: &str) -> Item {
    let provider = call.body.value("providers").and_then(|all| all.entry(type_name.split('_').next()?));
    let repetition = ["count", "for_each"].into_iter().filter_map(|name| Some((name, call.body.value(name)?)));
    let items = repetition.chain(provider.map(|provider| ("provider", provider)));
    Item::block("data", &[type_name, call.label(0)], items.map(|(name, value)| Item::attribute(name, value)).collect())
}

/// The instance of `reference` that matches the current one of `block`.
pub fn instance(reference: &Expr, block: &Block) -> Expr {
    match (block.body.value("count"), block.body.value("for_each")) {
        (Some(_), _) => reference.index(&Expr::path("count.index")),
        (_, Some(_)) => reference.index(&Expr::path("each.key")),
        _ => reference.clone(),
    }
}
