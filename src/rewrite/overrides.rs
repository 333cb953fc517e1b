//! Keeps the meaning of a block together with its overrides.
//!
//! Each of them takes the rules by itself, so that the block still works where an override file is absent. Terraform
//! then merges them, and an override replaces whole arguments and nested blocks. That can differ from what the rules
//! make of the merged block, as when two arguments move into one nested block. The last override makes up for it.

use super::draft::Draft;
use super::nested;
use super::note::Note;
use super::operations::append;
use crate::hcl::{Body, Expr, Item};
use crate::model::Kind;

const RULE: &str = "tfhop/override";
/// Terraform has its own way to merge these, and no rule moves anything into them.
const META_BLOCKS: &[&str] = &["lifecycle", "provisioner", "connection"];

/// The one block that Terraform makes of a block and its overrides.
pub fn merged<'i>(parts: impl IntoIterator<Item = &'i Item>) -> Option<Item> {
    let blocks = Vec::from_iter(parts.into_iter().filter_map(Item::as_block));
    let mut items: Vec<Item> = Vec::new();
    for block in &blocks {
        items.retain(|item| nested::named(&block.body, nested::name(item)).next().is_none());
        items.extend(block.body.items.iter().filter(|item| !META_BLOCKS.contains(&item.name())).filter_map(copy));
    }
    let first = blocks.first()?;
    Some(Item::block(first.ident(), &labels(first), items))
}

fn labels(block: &crate::hcl::Block) -> Vec<&str> {
    [block.label(0), block.label(1)].into_iter().filter(|label| !label.is_empty()).collect()
}

/// The same code with new ids throughout, since those of two files may clash.
fn copy(item: &Item) -> Option<Item> {
    match item.as_block() {
        Some(block) => {
            Some(Item::block(block.ident(), &labels(block), block.body.items.iter().filter_map(copy).collect()))
        }
        None => Some(Item::attribute(item.name(), item.value()?)),
    }
}

/// Edits `last` so that the parts merge to `wanted`. `actual` is what they merge to now, and `reported` holds the rules
/// that they have findings of.
pub fn reconcile<'a>(wanted: Draft<'a>, actual: &Item, reported: &[String], last: &mut Draft<'a>, is_editable: bool) {
    let (Some(actual), id) = (actual.as_block(), last.item.id) else { return };
    if wanted.block().label(0) != actual.label(0) {
        let message = format!(
            "With this override, the block must be a `{}`, but without it a `{}`. Undo the upgrade, merge the two blocks, and run it again.",
            wanted.block().label(0),
            actual.label(0)
        );
        return last.notes.push(Note::new(RULE, Kind::Manual, id, message));
    }
    for name in differing(wanted.body(&[]), &actual.body) {
        let mut items = Vec::from_iter(nested::named(wanted.body(&[]), name).filter_map(copy));
        let needs_lookup =
            !wanted.added.is_empty() && items.iter().flat_map(Item::values).any(|value| value.mentions("data"));
        let why = format!("After the upgrade, this override and its block would give another `{name}` than they did.");
        if !is_editable || needs_lookup {
            last.notes.push(Note::new(RULE, Kind::Manual, id, format!("{why} Write out the whole of `{name}` here.")));
            continue;
        }
        if items.is_empty() {
            items.push(nothing(name, &actual.body));
        }
        let body = last.body_mut(&[]);
        body.items.iter_mut().filter(|item| nested::name(item) == name).for_each(Item::discard);
        let at = items[0].id;
        items.into_iter().for_each(|item| append(body, item));
        let message = format!("{why} It is written out here, so it no longer follows the block that this overrides.");
        last.notes.push(Note::new(RULE, Kind::Review, at, message));
    }
    let is_news = |note: &Note| note.finding.kind != Kind::Rewritten && !reported.contains(&note.finding.rule);
    last.notes.extend(wanted.notes.into_iter().filter(is_news).map(|note| Note { at: id, ..note }));
}

/// What an override says to take away the argument or nested blocks called `name` in `body`.
fn nothing(name: &str, body: &Body) -> Item {
    if body.get(name).is_some() {
        return Item::attribute(name, &Expr::null());
    }
    let mut block = Item::block(name, &[], Vec::new());
    nested::repeat(&mut block, &Expr::array::<Expr>([]), None);
    block
}

/// The names that the bodies set differently. Null is the same as absent.
fn differing<'b>(one: &'b Body, other: &'b Body) -> Vec<&'b str> {
    let is_set = |item: &&Item| {
        let is_never = nested::dynamic(item).is_some_and(|each| each.presence().as_bool() == Some(false));
        !item.is_gone() && !is_never && !item.value().is_some_and(Expr::is_null)
    };
    let is_same = |(one, other): (&&Item, &&Item)| match (one.as_block(), other.as_block()) {
        (Some(one), Some(other)) => one.ident() == other.ident() && differing(&one.body, &other.body).is_empty(),
        _ => one.value().zip(other.value()).is_some_and(|(one, other)| one.same_as(other)),
    };
    let mut names = Vec::from_iter(one.items.iter().chain(&other.items).filter(is_set).map(nested::name));
    names.sort_unstable();
    names.dedup();
    names.retain(|name| {
        let [one, other] = [one, other].map(|body| Vec::from_iter(nested::named(body, name).filter(is_set)));
        one.len() != other.len() || !one.iter().zip(&other).all(is_same)
    });
    names
}
