//! Nested blocks written as the objects and lists that a reference to them would see.

use super::nested;
use crate::hcl::Kind;
use crate::hcl::{Body, Entry, Expr, Item};

/// A block's arguments as an object, with their comments.
pub fn object(body: &Body, inline: bool) -> Expr {
    let (mut entries, mut above, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    for item in &body.items {
        let name = nested::name(item);
        match item.value() {
            _ if item.is_gone() => above.extend(item.comments_above()),
            Some(value) => {
                above.extend(item.comments_above());
                let beside = Some(item.comments_beside().join(" ")).filter(|comment| !comment.is_empty());
                entries.push(Entry {
                    above: std::mem::take(&mut above),
                    beside,
                    ..Entry::keyed(Expr::key(name), value.clone())
                });
            }
            None if seen.contains(&name) => {}
            None => {
                seen.push(name);
                entries.push(Entry::keyed(Expr::key(name), as_objects(&nested::named(body, name).collect::<Vec<_>>())));
            }
        }
    }
    Expr::object(&entries, inline)
}

/// The objects with null for each key that only the others have, at any depth. The results of a conditional must have
/// one type.
pub fn with_same_keys(objects: Vec<Expr>) -> Vec<Expr> {
    let written = Vec::from_iter(objects.iter().filter_map(Expr::entries));
    let mut names: Vec<String> = Vec::new();
    for name in written.iter().flatten().filter_map(|(key, _)| key.as_string()) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    if written.len() < 2 {
        return objects;
    }
    let column = |name: &String| {
        with_same_keys(objects.iter().map(|it| it.entry(name).cloned().unwrap_or_else(Expr::null)).collect())
    };
    let columns = Vec::from_iter(names.iter().map(column));
    let filled = |(row, object): (usize, &Expr)| {
        let entries = Vec::from_iter(names.iter().zip(&columns).map(|(name, column)| (name, &column[row])));
        match object.entries().is_none()
            || entries.iter().all(|(name, value)| object.entry(name).is_some_and(|own| own.is(value)))
        {
            true => object.clone(),
            false => {
                let entries = entries.into_iter().map(|(name, value)| Entry::keyed(Expr::key(name), value.clone()));
                Expr::object(&Vec::from_iter(entries), false)
            }
        }
    };
    objects.iter().enumerate().map(filled).collect()
}

/// Blocks as the list of objects that a reference to them would see.
pub fn as_objects(blocks: &[&Item]) -> Expr {
    let element = |item: &Item| nested::content(item).map_or_else(Expr::null, |body| object(body, false));
    list(blocks.iter().map(|item| (*item, element(item).into())).collect())
}

/// The elements in order: runs of static blocks make a list each, and so does each dynamic one.
pub fn list(blocks: Vec<(&Item, Entry)>) -> Expr {
    let (mut lists, mut run): (Vec<Entry>, Vec<Entry>) = (Vec::new(), Vec::new());
    for (item, entry) in blocks {
        let Some(each) = nested::dynamic(item) else {
            run.push(entry);
            continue;
        };
        if !run.is_empty() {
            lists.push(Expr::array(std::mem::take(&mut run)).into());
        }
        let value = match each.single() {
            Some(_) => each.lift(&Expr::array([entry.value]), &Expr::array::<Expr>([])),
            None => each.comprehension(None, &entry.value, None),
        };
        lists.push(Entry { value, ..entry });
    }
    if !run.is_empty() || lists.is_empty() {
        lists.push(Expr::array(run).into());
    }
    if lists.len() == 1 { lists.remove(0).value } else { Expr::call("concat", lists) }
}

/// One list of the elements that each block stands for. Its value may nest lists to any depth. `are_alike` says that
/// the elements of one value have one type, so that it can be the result of a conditional.
pub fn elements(blocks: Vec<(&Item, Expr)>, are_alike: bool) -> Expr {
    let of_block = |(item, value): (&Item, Expr)| {
        let mut own = leaves(&value);
        let value = match nested::dynamic(item) {
            None => Expr::array(own),
            Some(each)
                if each.single().is_some()
                    && (are_alike || matches!(&own[..], [only] if *only.kind() == Kind::Object || is_flat(only))) =>
            {
                each.lift(&joined(own), &Expr::array::<Expr>([]))
            }
            Some(each) => {
                each.comprehension(None, &if own.len() == 1 { own.remove(0) } else { Expr::array(own) }, None)
            }
        };
        leaves(&value)
    };
    joined(blocks.into_iter().flat_map(of_block).collect())
}

/// The elements of these lists as one list.
pub fn concatenated(lists: &[&Expr]) -> Expr {
    joined(lists.iter().copied().flat_map(leaves).collect())
}

/// The objects in nested lists that are written out, and the lists that are not.
fn leaves(value: &Expr) -> Vec<Expr> {
    match value.bare() {
        list if *list.kind() == Kind::Array || matches!(list.function_name(), Some("concat" | "flatten")) => {
            list.children().flat_map(leaves).collect()
        }
        other => vec![other.clone()],
    }
}

/// Whether the form shows that this is a list of objects.
fn is_flat(list: &Expr) -> bool {
    match list.bare().kind() {
        Kind::Array => list.bare().children().all(|element| *element.kind() == Kind::Object),
        Kind::For(_) => *list.bare().child(1).kind() == Kind::Object,
        _ => list.branches().is_some_and(|(_, then, otherwise)| is_flat(then) && is_flat(otherwise)),
    }
}

/// `concat` would convert objects with different keys to one type, which `flatten` does not.
fn joined(mut leaves: Vec<Expr>) -> Expr {
    match &leaves[..] {
        all if all.iter().all(|leaf| matches!(leaf.kind(), Kind::Object | Kind::String | Kind::Template { .. })) => {
            Expr::array(leaves)
        }
        [only] if is_flat(only) => leaves.remove(0),
        [only] if matches!(only.kind(), Kind::For(_)) => Expr::call("flatten", leaves),
        _ => Expr::call("flatten", [Expr::array(leaves)]),
    }
}

/// `value`, or `absent` where all the blocks that it was made of are dynamic and yield none.
pub fn unless_absent(blocks: &[&Item], value: &Expr, absent: &Expr) -> Expr {
    let presence = blocks.iter().fold(Expr::bool(false), |any, item| any.or(&nested::presence(item)));
    match value.branches() {
        Some((condition, then, _)) if condition.same_as(&presence) => condition.choose(then, absent),
        _ => presence.choose(value, absent),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hcl::Document;

    #[test]
    fn static_and_dynamic_blocks_keep_their_order() {
        let source = "b { n = 1 }\ndynamic \"b\" {\n  for_each = var.all\n  content { n = b.value }\n}\nb { n = 3 }\n";
        let document = Document::parse(source.as_bytes()).unwrap();
        let objects = as_objects(&Vec::from_iter(&document.body.items));
        let expected = Expr::parse("concat([{ n = 1 }], [for b in var.all : { n = b }], [{ n = 3 }])").unwrap();
        assert!(objects.same_as(&expected), "{objects}");
    }
}
