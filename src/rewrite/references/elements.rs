//! Finds again the element that an index picked from a list, now that the list is a set and has lost its order.

use crate::hcl::{Body, Expr, Item, Kind, Operator};
use crate::rewrite::nested;
use crate::rewrite::trail::Entry;

/// How to find an element in the set.
pub enum Element {
    /// The set sorts it to the place that it had.
    InPlace,
    /// It is the only one for which this condition holds.
    Where(Expr),
}

/// `indexes` has one index for each name of the entry's path in `body`, the block as it was loaded. A condition calls
/// the element `item`. `None` unless the elements are written out and a literal tells them apart.
pub fn identify(mut body: &Body, entry: &Entry, others: &[Entry], indexes: &[usize], item: &Expr) -> Option<Element> {
    let (&index, outer) = indexes.split_last().filter(|(_, outer)| outer.len() == entry.parents.len())?;
    for (name, index) in entry.parents.iter().zip(outer) {
        body = *static_blocks(body, name)?.get(*index)?;
    }
    if let Some(list) = body.value(entry.name) {
        let elements = Vec::from_iter(list.children().filter(|_| *list.kind() == Kind::Array));
        let texts = || elements.iter().map(|element| text(element)).collect::<Option<Vec<_>>>();
        // Numbers sort as their texts do only where those are equally long.
        let is_before = |a: &String, b: &String| a < b && (a.len() == b.len() || a.parse::<f64>().is_err());
        return match elements.len() == 1 || texts()?.is_sorted_by(is_before) && !elements.is_empty() {
            true => Some(Element::InPlace),
            false => is_only(item, &texts()?, index),
        };
    }
    let blocks = static_blocks(body, entry.name)?;
    let mut names = Vec::from_iter(blocks.get(index)?.items.iter().map(Item::name));
    if blocks.len() == 1 {
        return Some(Element::InPlace);
    }
    names.retain(|name| !others.iter().any(|other| other.name == *name));
    // A name is the least likely to be changed by the provider, or by a later edit.
    names.sort_by_key(|name| *name != "name");
    names.into_iter().find_map(|name| {
        let texts: Vec<String> = blocks.iter().map(|block| text(block.value(name)?)).collect::<Option<_>>()?;
        is_only(&item.attribute(name), &texts, index)
    })
}

fn text(literal: &Expr) -> Option<String> {
    literal.as_string().or_else(|| (*literal.kind() == Kind::Number).then(|| literal.to_string()))
}

fn static_blocks<'b>(body: &'b Body, name: &str) -> Option<Vec<&'b Body>> {
    nested::named(body, name).map(|item| nested::content(item).filter(|_| nested::dynamic(item).is_none())).collect()
}

/// The condition that `read` is the text at `index`, if no other is the same.
fn is_only(read: &Expr, texts: &[String], index: usize) -> Option<Element> {
    let wanted = texts.get(index).filter(|wanted| texts.iter().filter(|text| text == wanted).count() == 1)?;
    // The provider converts a number or a boolean to the argument's type, which is not known here.
    let is_plain_text = wanted.parse::<f64>().is_err() && wanted.parse::<bool>().is_err();
    let read = if is_plain_text { read.clone() } else { Expr::call("tostring", [read.clone()]) };
    Some(Element::Where(read.binary(Operator::Eq, &Expr::string(wanted))))
}
