//! Reads and edits nested blocks in the same way whether they are static or `dynamic`.

use crate::analysis::{Binding, Position};
use crate::hcl::{Body, Entry, Expr, Item, ItemId, Kind, Operator, substitute};

/// The nested blocks that lead from a top-level block's body to an inner one.
pub type Place = Vec<ItemId>;

/// Attributes or blocks, each with the place that holds it.
pub type Found = Vec<(Place, ItemId)>;

pub struct Dynamic<'i> {
    pub for_each: &'i Expr,
    pub iterator: &'i str,
}

/// A `for_each` that yields one element, under a condition.
pub struct Single {
    pub condition: Expr,
    pub key: Expr,
    pub value: Expr,
}

/// An item's name as the provider sees it, which for a dynamic block is its label.
pub fn name(item: &Item) -> &str {
    match item.as_block() {
        Some(block) if block.ident() == "dynamic" => block.label(0),
        _ => item.name(),
    }
}

pub fn dynamic(item: &Item) -> Option<Dynamic<'_>> {
    let block = item.as_block().filter(|block| block.ident() == "dynamic")?;
    let iterator = block.body.value("iterator").map_or(block.label(0), |name| name.text().trim_matches('"'));
    Some(Dynamic { for_each: block.body.value("for_each")?, iterator })
}

/// The body that holds a block's arguments, which for a dynamic block is its `content`.
pub fn content(item: &Item) -> Option<&Body> {
    let block = item.as_block()?;
    Some(if block.ident() == "dynamic" { &block.body.blocks("content").next()?.body } else { &block.body })
}

pub fn content_mut(item: &mut Item) -> Option<&mut Body> {
    let block = item.as_block_mut()?;
    if block.ident() != "dynamic" {
        return Some(&mut block.body);
    }
    Some(&mut block.body.items.iter_mut().find(|item| item.name() == "content")?.as_block_mut()?.body)
}

/// The condition under which the block exists, which is `true` unless it is dynamic.
pub fn presence(item: &Item) -> Expr {
    dynamic(item).map_or_else(|| Expr::bool(true), |each| each.presence())
}

pub fn named<'b>(body: &'b Body, wanted: &str) -> impl Iterator<Item = &'b Item> {
    body.items.iter().filter(move |item| name(item) == wanted)
}

/// The place of each block at `path`.
pub fn places(body: &Body, path: &[String]) -> Vec<Place> {
    let Some((first, rest)) = path.split_first() else { return vec![Place::new()] };
    let blocks = named(body, first).filter_map(|item| Some((item.id, content(item)?)));
    blocks
        .flat_map(|(id, inside)| places(inside, rest).into_iter().map(move |place| [vec![id], place].concat()))
        .collect()
}

/// Each attribute or block at `path`.
pub fn find(body: &Body, path: &[String]) -> Found {
    let Some((name, parents)) = path.split_last() else { return Found::new() };
    if named(body, &path[0]).next().is_none() {
        return Found::new();
    }
    let items = |place: Place| named(body_at(body, &place), name).map(move |item| (place.clone(), item.id));
    places(body, parents).into_iter().flat_map(items).collect()
}

/// The blocks that a place passes through, outermost first.
pub fn along<'b>(mut body: &'b Body, place: &[ItemId]) -> Vec<&'b Item> {
    let step = |id: &ItemId| {
        let item = body.items.iter().find(|item| item.id == *id)?;
        body = content(item)?;
        Some(item)
    };
    place.iter().map_while(step).collect()
}

pub fn body_at<'b>(body: &'b Body, place: &[ItemId]) -> &'b Body {
    let inner = place.first().and_then(|id| content(body.items.iter().find(|item| item.id == *id)?));
    inner.map_or(body, |inner| body_at(inner, &place[1..]))
}

pub fn body_at_mut<'b>(body: &'b mut Body, place: &[ItemId]) -> &'b mut Body {
    let found =
        place.first().and_then(|id| body.items.iter().position(|item| item.id == *id && content(item).is_some()));
    match found {
        Some(index) => body_at_mut(content_mut(&mut body.items[index]).expect("just checked"), &place[1..]),
        None => body,
    }
}

/// The position inside `item`.
pub fn enter<'a>(at: &Position<'a>, item: &Item) -> Position<'a> {
    dynamic(item).map_or_else(|| at.clone(), |each| at.with(each.iterator, Binding::Iterator(each.for_each.clone())))
}

impl Dynamic<'_> {
    pub fn single(&self) -> Option<Single> {
        single(self.for_each)
    }

    /// The condition under which there is at least one block.
    pub fn presence(&self) -> Expr {
        match self.single() {
            Some(single) => single.condition,
            None => is_not_empty(self.for_each),
        }
    }

    /// `value` with this iterator's key and value replaced.
    pub fn bind(&self, value: &Expr, key: &Expr, element: &Expr) -> Expr {
        bind(value, self.iterator, key, element).unwrap_or_else(|| value.clone())
    }

    /// `[for … : value if condition]` over the blocks; with a `key`, an object. The parts may use the iterator.
    pub fn comprehension(&self, key: Option<&Expr>, value: &Expr, condition: Option<&Expr>) -> Expr {
        let parts: Vec<&Expr> = [key, Some(value), condition].into_iter().flatten().collect();
        // As a `for` variable, a name such as `data` or `local` would hide the references that start with it.
        let is_reserved =
            matches!(self.iterator, "data" | "local" | "var" | "module" | "path" | "each" | "count" | "self");
        let own_key = Expr::name(self.iterator).attribute("key");
        let value_name = match parts.iter().any(|part| part.any(&mut |node| node.same_as(&own_key))) {
            true => unused_name("value", &parts),
            false if is_reserved => unused_name("item", &parts),
            false => self.iterator.to_owned(),
        };
        let key_name = unused_name("key", &[&parts[..], &[&Expr::name(&value_name)]].concat());
        let bound = |part: &Expr| self.bind(part, &Expr::name(&key_name), &Expr::name(&value_name));
        let (key, value, condition) = (key.map(bound), bound(value), condition.map(bound));
        let uses_key = key.iter().chain([&value]).chain(&condition).any(|part| part.mentions(&key_name));
        let names = (uses_key.then_some(key_name.as_str()), value_name.as_str());
        Expr::for_each(names, self.for_each.bare(), key.as_ref(), &value, condition.as_ref())
    }

    /// Rewrites `value`, which stands inside this block, to stand outside it. There is at most one such block, and
    /// without one the result is `absent`.
    pub fn lift(&self, value: &Expr, absent: &Expr) -> Expr {
        match self.single() {
            _ if value.same_as(absent) => absent.clone(),
            Some(single) => single.condition.choose(&self.bind(value, &single.key, &single.value), absent),
            None if !value.mentions(self.iterator) => self.presence().choose(value, absent),
            None if absent.is_null() => Expr::call("one", [self.comprehension(None, value, None)]),
            None if absent.as_bool() == Some(false) => Expr::call("anytrue", [self.comprehension(None, value, None)]),
            None => self.presence().choose(&Expr::call("one", [self.comprehension(None, value, None)]), absent),
        }
    }
}

fn single(collection: &Expr) -> Option<Single> {
    let elements = |collection: &Expr| match collection.bare().arguments_of("toset").as_deref() {
        Some([list]) => Some(list.elements()?.into_iter().map(|(_, value)| (value.clone(), value)).collect::<Vec<_>>()),
        _ => collection.elements(),
    };
    let is_empty = |branch: &Expr| elements(branch).is_some_and(|elements| elements.is_empty());
    match collection.branches() {
        Some((condition, then, otherwise)) => {
            let (condition, inner) = match (is_empty(then), is_empty(otherwise)) {
                (false, true) => (condition.clone(), single(then)?),
                (true, false) => (condition.negated(), single(otherwise)?),
                _ => return None,
            };
            Some(Single { condition: condition.and_then(&inner.condition), ..inner })
        }
        None => match elements(collection)?.as_slice() {
            [(key, value)] => Some(Single { condition: Expr::bool(true), key: key.clone(), value: value.clone() }),
            _ => None,
        },
    }
}

pub fn is_not_empty(collection: &Expr) -> Expr {
    Expr::call("length", [collection.bare().clone()])
        .simplified()
        .binary(Operator::Greater, &Expr::number(0))
        .simplified()
}

pub fn unused_name(wanted: &str, parts: &[&Expr]) -> String {
    let candidates = (1..).map(|n| if n == 1 { wanted.to_owned() } else { format!("{wanted}{n}") });
    let is_used = |name: &str| {
        parts.iter().any(|part| {
            part.any(&mut |e| e.as_name() == Some(name) || matches!(e.kind(), Kind::For(c) if c.binds(name)))
        })
    };
    candidates.into_iter().find(|name| !is_used(name)).unwrap_or_default()
}

/// Replaces `iterator.key` and `iterator.value`; `each` is an iterator too.
pub fn bind(value: &Expr, iterator: &str, key: &Expr, element: &Expr) -> Option<Expr> {
    substitute(value, &mut |node| match node.selected_name() {
        Some("value") if node.child(0).as_name() == Some(iterator) => Some(element.clone()),
        Some("key") if node.child(0).as_name() == Some(iterator) => Some(key.clone()),
        _ => (node.as_name() == Some(iterator)).then(|| {
            Expr::object(
                &[Entry::keyed(Expr::key("key"), key.clone()), Entry::keyed(Expr::key("value"), element.clone())],
                true,
            )
        }),
    })
}

/// [`bind`] throughout an item, except where an inner block reuses the iterator's name.
pub fn bind_item(item: &mut Item, iterator: &str, key: &Expr, element: &Expr) {
    let is_shadowed = dynamic(item).is_some_and(|inner| inner.iterator == iterator);
    if let Some(block) = item.as_block_mut() {
        let is_dynamic = block.ident() == "dynamic";
        let in_reach =
            |item: &&mut Item| !is_dynamic || item.name() == "for_each" || (item.name() == "content" && !is_shadowed);
        block.body.items.iter_mut().filter(in_reach).for_each(|item| bind_item(item, iterator, key, element));
    } else if let Some(new) = item.value().and_then(|value| bind(value, iterator, key, element)) {
        item.set_value(new.bare());
    }
}

fn reads(item: &Item, reference: &Expr) -> bool {
    item.values().flat_map(Expr::nodes).any(|node| node.same_as(reference))
}

/// Whether the block's content refers to `name`.
fn uses(item: &Item, name: &str) -> bool {
    content(item).is_some_and(|body| body.items.iter().flat_map(Item::values).any(|value| value.mentions(name)))
}

/// Renames an attribute or block. A dynamic block keeps its iterator.
pub fn rename(item: &mut Item, new: &str) {
    if name(item) == new {
        return;
    }
    let iterator = dynamic(item).map(|each| each.iterator.to_owned());
    let needs_iterator = iterator.as_ref().is_some_and(|old| uses(item, old) || uses(item, new));
    match (item.as_block_mut(), iterator) {
        (None, _) => item.rename(new),
        (Some(block), None) => block.set_header(new, &[]),
        (Some(block), Some(iterator)) => {
            block.set_header("dynamic", &[new]);
            if needs_iterator && block.body.value("iterator").is_none() {
                let after = block.body.items.iter().position(|item| item.name() == "for_each").map_or(0, |at| at + 1);
                block.body.items.insert(after, Item::attribute("iterator", &Expr::name(&iterator)));
            }
        }
    }
}

/// Turns a static block into a dynamic one, or gives a dynamic one another `for_each`.
pub fn repeat(item: &mut Item, for_each: &Expr, iterator: Option<&str>) {
    let label = name(item).to_owned();
    // An outer iterator of the same name must not be hidden.
    let iterator = iterator.or_else(|| (dynamic(item).is_none() && uses(item, &label)).then_some("present"));
    let Some(block) = item.as_block_mut() else { return };
    if block.ident() == "dynamic" {
        return block.body.get_mut("for_each").into_iter().for_each(|old| old.set_value(for_each));
    }
    let mut items = vec![Item::attribute("for_each", for_each)];
    items.extend(iterator.filter(|name| *name != label).map(|name| Item::attribute("iterator", &Expr::name(name))));
    items.push(Item::block("content", &[], block.body.take_items()));
    block.set_header("dynamic", &[&label]);
    block.body.items = items;
}

/// Makes a dynamic block static, for one element of its `for_each`.
pub fn settle(item: &mut Item, key: &Expr, element: &Expr) {
    let Some(iterator) = dynamic(item).map(|each| each.iterator.to_owned()) else { return };
    let mut items = content_mut(item).map(Body::take_items).unwrap_or_default();
    items.iter_mut().for_each(|inner| bind_item(inner, &iterator, key, element));
    let label = name(item).to_owned();
    item.replace(Item::block(&label, &[], items));
}

fn optional(condition: &Expr, element: &Expr) -> Expr {
    condition.choose(&Expr::array([element.clone()]), &Expr::array::<Expr>([]))
}

/// Keeps a block only where `condition` holds. The condition may use the block's own iterator.
pub fn narrow(item: &mut Item, condition: &Expr) {
    if condition.as_bool() == Some(true) {
        return;
    }
    let Some(each) = dynamic(item) else { return repeat(item, &optional(condition, &Expr::number(1)), None) };
    let uses_key = reads(item, &Expr::name(each.iterator).attribute("key"));
    let for_each = match each.single().filter(|single| !uses_key || single.key.text() == "0") {
        Some(single) => {
            optional(&single.condition.and_then(&each.bind(condition, &single.key, &single.value)), &single.value)
        }
        None => as_list(item, Some(condition)),
    };
    repeat(item, &for_each, None);
}

/// [`narrow`] for a dynamic block over a map, whose keys can stay as they are.
pub fn narrow_map(item: &mut Item, condition: &Expr) {
    let Some(each) = dynamic(item).filter(|each| each.single().is_none()) else { return narrow(item, condition) };
    let own = Expr::name(each.iterator);
    let key = Some(own.attribute("key")).filter(|key| reads(item, key));
    let for_each = each.comprehension(key.as_ref(), &own.attribute("value"), Some(condition));
    repeat(item, &for_each, None);
}

/// A list to stand for the `for_each` of a dynamic block, less the elements that fail `condition`. Where the content
/// reads the key, that becomes a part of each element: a map would turn a list's keys into strings, and sort by them.
pub fn as_list(item: &mut Item, condition: Option<&Expr>) -> Expr {
    let Some(each) = dynamic(item) else { return Expr::null() };
    let own = Expr::name(each.iterator);
    let (key, value) = (own.attribute("key"), own.attribute("value"));
    if !content(item).is_some_and(|body| body.items.iter().any(|part| reads(part, &key))) {
        return each.comprehension(None, &value, condition);
    }
    let pair =
        Expr::object(&[Entry::keyed(Expr::key("key"), key), Entry::keyed(Expr::key("value"), value.clone())], true);
    let list = each.comprehension(None, &pair, condition);
    for part in content_mut(item).into_iter().flat_map(|body| &mut body.items) {
        bind_item(part, own.text(), &value.attribute("key"), &value.attribute("value"));
    }
    list
}

/// Prepares an item that was taken out of the dynamic block `parent` to stand beside it.
pub fn hoist(item: &mut Item, parent: &Dynamic) {
    if let Some(value) = item.value() {
        return item.set_value(&parent.lift(value, &Expr::null()));
    }
    let inner = dynamic(item).map(|each| (each.for_each.clone(), each.iterator.to_owned(), each.single().is_some()));
    match (inner, parent.single()) {
        (None, _) => repeat(item, parent.for_each, uses(item, parent.iterator).then_some(parent.iterator)),
        (Some((_, _, is_single)), Some(single)) if is_single || single.condition.as_bool() == Some(true) => {
            bind_item(item, parent.iterator, &single.key, &single.value);
            let inner = dynamic(item).map(|each| each.for_each.clone()).unwrap_or_else(Expr::null);
            repeat(item, &single.condition.choose(&inner, &Expr::array::<Expr>([])), None);
        }
        (Some((for_each, iterator, _)), _) => {
            flatten(item, &Dynamic { for_each: &for_each, iterator: &iterator }, parent)
        }
    }
}

/// Makes the item repeat once for each pair of the parent's and its own elements.
fn flatten(item: &mut Item, own: &Dynamic, parent: &Dynamic) {
    let (inner, outer) = (Expr::name(own.iterator), Expr::name(parent.iterator));
    let uses_key = reads(item, &inner.attribute("key"));
    let uses_parent = own.iterator != parent.iterator && uses(item, parent.iterator);
    let mut element = inner.attribute("value");
    if uses_key || uses_parent {
        let mut fields = vec![("key", inner.attribute("key")), ("value", element.clone())];
        fields.extend(
            uses_parent
                .then(|| [("parent_key", outer.attribute("key")), ("parent", outer.attribute("value"))])
                .into_iter()
                .flatten(),
        );
        for part in content_mut(item).into_iter().flat_map(|body| &mut body.items) {
            bind_item(part, own.iterator, &element.attribute("key"), &element.attribute("value"));
            if uses_parent {
                bind_item(part, parent.iterator, &element.attribute("parent_key"), &element.attribute("parent"));
            }
        }
        let is_read = |name: &str| reads(item, &element.attribute(name));
        let fields = fields.into_iter().filter(|(name, _)| is_read(name));
        element =
            Expr::object(&fields.map(|(name, value)| Entry::keyed(Expr::key(name), value)).collect::<Vec<_>>(), true);
    }
    let lists = parent.comprehension(None, &own.comprehension(None, &element, None), None);
    repeat(item, &Expr::call("flatten", [lists]), None);
}

/// Replaces `count.index`.
pub fn with_index(value: &Expr, index: &Expr) -> Expr {
    let is_index = |node: &Expr| node.dotted().is_some_and(|names| names == ["count", "index"]);
    substitute(value, &mut |node| is_index(node).then(|| index.clone())).unwrap_or_else(|| value.clone())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hcl::Document;

    const OPTIONAL: &str =
        "dynamic \"b\" {\n  for_each = var.on ? [var.x] : []\n  content {\n    a = b.value\n  }\n}\n";
    const REPEATED: &str = "dynamic \"b\" {\n  for_each = var.all\n  content {\n    a = b.value\n  }\n}\n";

    fn expr(text: &str) -> Expr {
        Expr::parse(text).unwrap()
    }

    /// The first block of `source` after `edit`, on one line.
    fn edited(source: &str, edit: impl FnOnce(&mut Item)) -> String {
        let document = Document::parse(source.as_bytes()).unwrap();
        let mut item = document.body.items[0].clone();
        edit(&mut item);
        let text = String::from_utf8(document.render(&[(0, vec![&item])].into()).bytes).unwrap();
        Vec::from_iter(text.split_whitespace()).join(" ")
    }

    #[test]
    fn a_path_leads_through_static_and_dynamic_blocks() {
        let document = Document::parse(format!("b {{\n  a = 1\n}}\nb {{}}\n{REPEATED}").as_bytes()).unwrap();
        let path = ["b".to_owned(), "a".to_owned()];
        let lines = Vec::from_iter(find(&document.body, &path).into_iter().map(|(_, id)| document.line(id)));
        assert_eq!(lines, [2, 8]);
        assert_eq!(places(&document.body, &path[..1]).len(), 3);
    }

    #[test]
    fn a_value_leaves_a_dynamic_block_with_its_condition() {
        for (source, value, lifted) in [
            (OPTIONAL, "b.value.id", "var.on ? var.x.id : null"),
            (REPEATED, "var.y", "length(var.all) > 0 ? var.y : null"),
            (REPEATED, "b.value.id", "one([for b in var.all : b.id])"),
            (REPEATED, "b.key", "one([for key, value in var.all : key])"),
        ] {
            let document = Document::parse(source.as_bytes()).unwrap();
            assert_eq!(dynamic(&document.body.items[0]).unwrap().lift(&expr(value), &Expr::null()).text(), lifted);
        }
    }

    #[test]
    fn a_renamed_dynamic_block_keeps_its_iterator() {
        let renamed = edited(REPEATED, |item| rename(item, "c"));
        assert_eq!(renamed, r#"dynamic "c" { for_each = var.all iterator = b content { a = b.value } }"#);
    }

    #[test]
    fn narrowing_keeps_the_order_and_the_keys_of_a_list() {
        let narrowed = edited(&REPEATED.replace("b.value", "b.key"), |item| narrow(item, &expr("b.value.on")));
        let for_each = "[for key, value in var.all : { key = key, value = value } if value.on]";
        assert_eq!(narrowed, format!("dynamic \"b\" {{ for_each = {for_each} content {{ a = b.value.key }} }}"));
    }

    #[test]
    fn narrowing_adds_to_the_condition_that_a_block_has() {
        for (source, condition, for_each) in [
            ("b {\n  a = 1\n}\n", "var.more", "var.more ? [1] : []"),
            (OPTIONAL, "var.more", "var.on && var.more ? [var.x] : []"),
            (REPEATED, "b.value.on", "[for b in var.all : b if b.on]"),
        ] {
            let narrowed = edited(source, |item| narrow(item, &expr(condition)));
            assert!(narrowed.starts_with(&format!("dynamic \"b\" {{ for_each = {for_each} content")), "{narrowed}");
        }
    }
}
