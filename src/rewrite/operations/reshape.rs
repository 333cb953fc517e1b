//! `reshape`: blocks to values, and back.

use super::nulls::or_else;
use super::{RuleRun, cannot_convert};
use crate::hcl::{Entry, Expr, Item, ItemId, Kind};
use crate::rewrite::nested;
use crate::rewrite::objects::{concatenated, elements, list, object, unless_absent, with_same_keys};
use crate::rewrite::scope::Scope;
use crate::rules::{Both, Reshape, Shape};

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, reshape: &'a Reshape) {
    let (rule, from, to) = (run.rule, &reshape.from, &reshape.to);
    let makes_blocks = matches!(reshape.shape, Shape::Blocks { .. } | Shape::Block { .. });
    let mut sources = run.draft.find(from);
    sources.retain(|(place, id)| run.draft.get(place, *id).is_some_and(|item| item.value().is_some() == makes_blocks));
    sources.dedup_by(|a, b| a.0 == b.0);
    let shape = match reshape.shape {
        Shape::Object { value: None } => "an object",
        Shape::Object { .. } => "a value",
        Shape::List { .. } | Shape::Elements { .. } => "a list",
        Shape::Map { .. } => "a map",
        Shape::Flag => "a boolean",
        Shape::Blocks { .. } => "blocks",
        Shape::Block { .. } => "a block",
    };

    let mut fired = false;
    for (place, id) in sources {
        let renamed = if from == to { String::new() } else { format!(" `{to}`,") };
        let what = format!("`{from}` is now{renamed} {shape}");
        // JSON spells an object and a block alike.
        let is_done = run.context.file.is_json && from == to && matches!(reshape.shape, Shape::Object { value: None });
        if is_done || !run.holds(&place, Some(id)) || run.refuses_structure(id, from, &what) {
            continue;
        }
        let result = match &reshape.shape {
            Shape::Blocks { fields } => to_blocks(run, reshape, fields, true, (&place, id)),
            Shape::Block { fields } => to_blocks(run, reshape, fields, false, (&place, id)),
            _ => to_value(run, reshape, (&place, id)),
        };
        fired |= result.is_ok();
        match result {
            Ok(holder) => run.draft.edited(rule, holder, to, &format!("{what}.")),
            Err(reason) => run.draft.failed(rule, id, from, &cannot_convert(from, &reason)),
        }
    }
    if run.concerns_reads(fired) {
        let is_set = !run.draft.find(to).is_empty();
        run.draft.trail.reshaped(rule, reshape, is_set, run.urgency);
    }
}

/// The value, or the reason why some part of it has none.
fn checked(value: Expr) -> Result<Expr, String> {
    let error = value.nodes().find_map(Expr::as_error).map(str::to_owned);
    error.map_or(Ok(value), Err)
}

fn to_value(run: &mut RuleRun, reshape: &Reshape, (place, id): (&[ItemId], ItemId)) -> Result<ItemId, String> {
    let name = &reshape.from[reshape.from.len() - 1];
    let blocks: Vec<&Item> =
        nested::named(run.draft.body(place), name).filter(|item| item.as_block().is_some()).collect();
    let evaluate = |item: &Item, template: Option<&Expr>| match template {
        Some(template) => run.scope(&[place, &[item.id]].concat()).about(Some(item)).evaluate(template),
        None => nested::content(item).map_or_else(Expr::null, |body| object(body, false)),
    };
    // The first block's comments stay above the attribute; the others' go with their elements.
    let entry = |item: &Item, value: Expr| Entry {
        above: if item.id == id { Vec::new() } else { item.comments_above() },
        ..value.into()
    };
    let value = match &reshape.shape {
        Shape::List { value } => {
            list(blocks.iter().map(|item| (*item, entry(item, evaluate(item, value.as_ref())))).collect())
        }
        Shape::Elements { value } => {
            elements(blocks.iter().map(|item| (*item, evaluate(item, Some(value)))).collect(), false)
        }
        Shape::Object { value } => {
            let objects = with_same_keys(blocks.iter().map(|item| evaluate(item, value.as_ref())).collect());
            blocks.iter().zip(objects).rev().fold(Expr::null(), |otherwise, (item, object)| {
                nested::dynamic(item).map_or(object.clone(), |each| each.lift(&object, &otherwise))
            })
        }
        Shape::Map { key, value } => {
            map(blocks.iter().map(|item| (*item, evaluate(item, Some(key)), entry(item, evaluate(item, Some(value))))))
        }
        _ => blocks.iter().fold(Expr::bool(false), |any, item| any.or(&nested::presence(item))),
    };
    let value = reshape.otherwise.as_ref().map_or(value.clone(), |absent| unless_absent(&blocks, &value, absent));
    let value = checked(value)?;
    // Elements that an earlier rule has written to the same argument come first.
    let is_sibling = reshape.from != reshape.to && reshape.from[..place.len()] == reshape.to[..reshape.to.len() - 1];
    let earlier = run.draft.body(place).value(&reshape.to[reshape.to.len() - 1]);
    let earlier = earlier.filter(|_| is_sibling && matches!(reshape.shape, Shape::Elements { .. }));
    let joins = earlier.is_some();
    let value = earlier.map_or(value.clone(), |earlier| concatenated(&[earlier, &value]));
    let others: Vec<(ItemId, Vec<String>)> = blocks[1..].iter().map(|item| (item.id, item.all_comments())).collect();
    for (other, _) in &others {
        run.draft.get_mut(place, *other).into_iter().for_each(Item::vanish);
    }
    if let Some(first) = run.draft.get_mut(place, id) {
        first.replace(Item::attribute(name, &value));
        first.keep_comments(&others.into_iter().flat_map(|(_, comments)| comments).collect::<Vec<_>>());
    }
    let both = match reshape.shape {
        _ if joins => Both::PreferOld,
        Shape::List { .. } | Shape::Elements { .. } => {
            Both::Combine(Expr::call("concat", [Expr::name("new"), Expr::name("old")]))
        }
        _ => Both::PreferNew,
    };
    Ok(run.relocate((place, id), (&reshape.from, &reshape.to), None, &both))
}

fn map<'i>(blocks: impl Iterator<Item = (&'i Item, Expr, Entry)>) -> Expr {
    let (mut maps, mut run): (Vec<Expr>, Vec<Entry>) = (Vec::new(), Vec::new());
    for (item, key, entry) in blocks {
        match nested::dynamic(item) {
            None => {
                let key = key.as_string().map_or(key, |text| Expr::key(&text));
                run.push(Entry { above: entry.above, ..Entry::keyed(key, entry.value) });
            }
            Some(each) => {
                maps.extend((!run.is_empty()).then(|| Expr::object(&std::mem::take(&mut run), false)));
                maps.push(each.comprehension(Some(&key), &entry.value, None));
            }
        }
    }
    maps.extend((!run.is_empty()).then(|| Expr::object(&run, false)));
    if maps.len() == 1 { maps.remove(0) } else { Expr::call("merge", maps) }
}

fn fill(scope: &mut Scope, name: &str, fields: &[(String, Expr)], key: Expr, element: Expr) -> Result<Item, String> {
    scope.bind("key", key);
    scope.bind("item", element);
    let values = fields.iter().map(|(field, template)| Ok((field, checked(scope.evaluate(template))?)));
    let values: Vec<(&String, Expr)> = values.collect::<Result<_, String>>()?;
    Ok(Item::block(
        name,
        &[],
        values
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(field, value)| Item::attribute(field, value))
            .collect(),
    ))
}

fn to_blocks(
    run: &mut RuleRun,
    reshape: &Reshape,
    fields: &[(String, Expr)],
    many: bool,
    (place, id): (&[ItemId], ItemId),
) -> Result<ItemId, String> {
    let name = &reshape.to[reshape.to.len() - 1];
    let source = run.draft.get(place, id);
    let old = source.and_then(Item::value).map_or_else(Expr::null, |value| value.bare().clone());
    let mut scope = run.scope(place).about(source);
    // An object's entries keep the order in which they were written.
    let written = match old.entries().filter(|_| old.has_elements()) {
        Some(entries) => Some(
            entries
                .into_iter()
                .map(|(key, value)| (Expr::string(&key.as_string().unwrap_or_default()), value.clone()))
                .collect(),
        ),
        None => old.elements(),
    };
    let blocks: Vec<Item> = match written {
        _ if old.is_null() => Vec::new(),
        _ if !many => {
            let mut block = fill(&mut scope, name, fields, Expr::number(0), old.clone())?;
            nested::narrow(&mut block, &scope.is_set(&old));
            vec![block]
        }
        Some(elements) => elements
            .into_iter()
            .map(|(key, element)| fill(&mut scope, name, fields, key, element))
            .collect::<Result<_, _>>()?,
        None => {
            let is_outer_name = scope.iterators().contains(&name.as_str());
            let iterator = Expr::name(&if is_outer_name { format!("{name}_item") } else { name.clone() });
            let for_each = or_else(&scope, &old, &empty_like(&scope, &old, fields), false);
            scope.iterate(iterator.text(), &old);
            let mut block = fill(&mut scope, name, fields, iterator.attribute("key"), iterator.attribute("value"))?;
            nested::repeat(&mut block, &for_each, Some(iterator.text()));
            vec![block]
        }
    };
    let data_sources = scope.data_sources;
    run.adopt(data_sources);

    let body = run.draft.body_mut(place);
    let index = body.items.iter().position(|item| item.id == id).unwrap_or_default();
    let mut blocks = blocks.into_iter();
    match blocks.next() {
        Some(first) => body.items[index].replace(first),
        None => {
            body.items[index].discard();
            return Ok(id);
        }
    }
    let others: Vec<Item> = blocks.collect();
    let ids: Vec<ItemId> = std::iter::once(id).chain(others.iter().map(|item| item.id)).collect();
    body.items.splice(index + 1..index + 1, others);
    for id in ids {
        run.relocate((place, id), (&reshape.from, &reshape.to), None, &Both::PreferNew);
    }
    Ok(id)
}

/// An empty list or map to stand in for a null `value`. A conditional needs both of its results to be of one kind.
fn empty_like(scope: &Scope, value: &Expr, fields: &[(String, Expr)]) -> Expr {
    use crate::analysis::Origin;
    let is_map = scope.context.resolver.origins(value, scope.at()).iter().find_map(|origin| match origin {
        Origin::Typed(constraint, _) => Some(matches!(constraint.function_name(), Some("map" | "object"))),
        Origin::Written(value, _) if !value.is_null() => Some(*value.kind() == Kind::Object),
        _ => None,
    });
    let uses_key = fields.iter().any(|(_, template)| template.mentions("key"));
    if is_map.unwrap_or(uses_key) { Expr::object(&[], true) } else { Expr::array::<Expr>([]) }
}
