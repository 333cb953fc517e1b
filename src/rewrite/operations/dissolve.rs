//! The `dissolve` operation: makes several resources of one, or of one of its arguments.

use super::extract::{Repetition, carry_over};
use super::forget::{META, path_of_entry};
use super::retype::{over_state, wanted};
use super::{RuleRun, cannot_convert};
use crate::hcl::{Expr, Item, Kind, substitute};
use crate::model::{self, BlockAddress, Keys, Risk, WantedAction};
use crate::rewrite::draft::{Draft, Step};
use crate::rewrite::note::{Note, some_of};
use crate::rewrite::objects::object;
use crate::rewrite::trail::Heirs;
use crate::rewrite::{data_source, nested};
use crate::rules::{Dissolve, Each, Part};

/// What one new resource is made from.
struct Piece {
    /// Where it stood in the parent.
    path: Vec<String>,
    key: Expr,
    item: Expr,
    /// Tells its resource from the others of the same part.
    suffix: Option<String>,
    /// The same value in the parent's state, if it can be told from the others there.
    stored: Option<Expr>,
    comments: Vec<String>,
}

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, dissolve: &'a Dissolve) {
    let (rule, path, is_whole) = (run.rule, &dissolve.path[..], dissolve.path.is_empty());
    let sources = Vec::from_iter(run.draft.find(path).into_iter().map(|(_, id)| id));
    let Some(at) = sources.first().copied().or(is_whole.then_some(run.draft.item.id)) else { return };
    let what = match is_whole {
        true => "Each setting of this type is now a resource of its own".to_owned(),
        false => format!("`{}` now takes resources of its own", dissolve.path),
    };
    let holds = if is_whole { run.holds_for_block() } else { run.holds(&[], Some(at)) };
    if !holds || run.refuses_structure(at, path, &what) {
        return;
    }
    let mut made = match obstacle(run, dissolve).map_or_else(|| resources(run, dissolve), Err) {
        Ok(made) => made,
        Err(why) => return run.draft.failed(rule, at, path, &format!("{what}, but {}.", why.trim_end_matches('.'))),
    };

    let names = Vec::from_iter(made.iter().map(Draft::address));
    let subject = if is_whole { format!("`{}`", run.draft.address()) } else { format!("`{}`", dissolve.path) };
    let message = match names.is_empty() {
        true => format!("{subject} set nothing, and is removed."),
        false => format!("{subject} is now {}.", some_of(&names)),
    };
    let moved = Vec::from_iter(made.iter().flat_map(|draft| draft.item.all_comments()));
    if is_whole {
        run.forget(&moved);
    }
    // The first one stands directly below the comments that were above its parent.
    let has_comments = run.draft.remains.as_ref().is_some_and(|remains| !remains.all_comments().is_empty());
    let takes_the_place = is_whole && (has_comments || run.context.original.id.site.item == 0);
    for draft in made.iter_mut().skip(usize::from(takes_the_place)) {
        draft.item = draft.item.clone().spaced();
    }
    for id in sources {
        run.draft.get_mut(&[], id).into_iter().for_each(Item::vanish);
    }
    run.draft.edited(rule, at, path, &message);
    run.draft.trail.heirs = Some(Heirs { rule, is_forgotten: is_whole, host: None });
    run.draft.added.extend(made);
}

fn obstacle(run: &RuleRun, dissolve: &Dissolve) -> Option<String> {
    if run.is_overridden() {
        return Some("an override file changes this block; merge the two first".into());
    }
    if let Some(name) = dissolve.path.first() {
        let is_ignored = run.ignored_paths().iter().any(|path| path.first().is_none_or(|first| first == name));
        return is_ignored.then(|| "`ignore_changes` covers it, so something else may manage it".into());
    }
    let is_used = |name: &str| {
        let uses = |part: &Part| part.from[0] == name || part.fields.iter().any(|(_, value)| value.mentions(name));
        META.contains(&name) || dissolve.parts.iter().any(uses)
    };
    let items = run.draft.body(&[]).items.iter().filter(|item| !item.is_gone());
    let left = items.map(nested::name).find(|name| !is_used(name));
    run.irreplaceable(&["precondition"]).or_else(|| left.map(|name| format!("`{name}` has nowhere to go")))
}

fn resources<'a>(run: &RuleRun<'_, '_, 'a>, dissolve: &'a Dissolve) -> Result<Vec<Draft<'a>>, String> {
    let (mut made, mut references) = (Vec::new(), Vec::new());
    for part in &dissolve.parts {
        let earlier = Expr::array(references.clone());
        for piece in pieces(run, dissolve, part)? {
            let presence = match part.each {
                Some(Each::Element) => Expr::bool(true),
                _ => run.scope(&[]).is_set(&piece.item),
            };
            if presence.as_bool() == Some(false) {
                continue;
            }
            let (draft, reference) = resource(run, dissolve, part, &piece, (&presence, &earlier))?;
            references.push(reference);
            made.push(draft);
        }
    }
    // A precondition that fails stops the whole plan, so one resource that always exists can hold them all.
    let lifecycle = run.draft.body(&[]).blocks("lifecycle").filter(|_| dissolve.path.is_empty());
    let conditions = lifecycle.flat_map(|block| nested::named(&block.body, "precondition"));
    let conditions = Vec::from_iter(conditions.map(|condition| condition.clone().take()));
    if !conditions.is_empty() {
        let always = references.iter().position(|reference| reference.as_error().is_none());
        let body = made[always.ok_or("none of them is sure to exist and hold its `precondition`")?].body_mut(&[]);
        match body.items.iter_mut().find(|item| item.name() == "lifecycle").and_then(Item::as_block_mut) {
            Some(lifecycle) => lifecycle.body.items.extend(conditions),
            None => body.items.push(Item::block("lifecycle", &[], conditions)),
        }
    }
    Ok(made)
}

fn pieces(run: &RuleRun, dissolve: &Dissolve, part: &Part) -> Result<Vec<Piece>, String> {
    let found = run.draft.find(&part.from);
    let items = Vec::from_iter(found.iter().filter_map(|(place, id)| run.draft.get(place, *id)));
    let value_at =
        |path: &[String]| run.scope(&[]).about(None).evaluate(&Expr::path(&format!("self.{}", path.join("."))));
    let comments = |item: &Item| [item.comments_above(), item.comments_beside()].concat();
    let named = |path: Vec<String>, suffix: bool, comments| {
        let name = path[path.len() - 1].clone();
        let stored = Expr::parse(&path.join("[0].")).ok();
        Piece {
            key: Expr::string(&name),
            item: value_at(&path),
            suffix: suffix.then_some(name),
            stored,
            path,
            comments,
        }
    };
    match (part.each, &items[..]) {
        (_, []) => Ok(Vec::new()),
        (None, _) => {
            let is_shared = dissolve.parts.iter().any(|other| other.each.is_some() && other.from == part.from);
            let own = items.iter().filter(|_| !is_shared).flat_map(|item| comments(item)).collect();
            Ok(vec![named(part.from.to_vec(), false, own)])
        }
        (Some(Each::Argument), _) => {
            let mut pieces: Vec<Piece> = Vec::new();
            for item in &items {
                let body = nested::content(item).ok_or_else(|| format!("`{}` is not written as a block", part.from))?;
                for inner in body.items.iter().filter(|inner| !inner.is_gone()) {
                    let path = part.from.child(nested::name(inner)).to_vec();
                    let has_own_part = dissolve.parts.iter().any(|other| *other.from == *path);
                    if !has_own_part && pieces.iter().all(|piece| piece.path != path) {
                        pieces.push(named(path, true, comments(inner)));
                    }
                }
            }
            Ok(pieces)
        }
        (Some(Each::Element), _) => {
            let elements = elements(&items).ok_or("how many there are depends on values that are not written out")?;
            let is_optional = |node: &Expr| node.branches().is_some_and(|(_, a, b)| a.is_null() || b.is_null());
            if elements.iter().any(|(element, _)| element.is_null() || element.nodes().any(is_optional)) {
                return Err("one of them may be null, and so not be there".into());
            }
            let only = Expr::call("one", [Expr::path(&part.from.dotted())]);
            let (stored, is_alone) = (Some(only).filter(|_| elements.len() == 1), elements.len() == 1);
            let piece = |(index, (item, comments)): (usize, (Expr, _))| Piece {
                path: part.from.to_vec(),
                key: Expr::number(index),
                suffix: (!is_alone).then(|| label(&item).unwrap_or_else(|| (index + 1).to_string())),
                stored: stored.clone(),
                item,
                comments,
            };
            Ok(elements.into_iter().enumerate().map(piece).collect())
        }
    }
}

/// The static blocks that are not empty, or the elements of a list that is written out, each with its comments.
fn elements(items: &[&Item]) -> Option<Vec<(Expr, Vec<String>)>> {
    if let Some(list) = items[0].value().map(Expr::bare) {
        return (*list.kind() == Kind::Array).then(|| list.children().map(|it| (it.clone(), Vec::new())).collect());
    }
    let bodies =
        items.iter().map(|item| Some((item, nested::content(item).filter(|_| nested::dynamic(item).is_none())?)));
    let bodies = bodies.collect::<Option<Vec<_>>>()?.into_iter().filter(|(_, body)| !body.is_empty());
    Some(bodies.map(|(item, body)| (object(body, false), item.comments_above())).collect())
}

/// A name for an element, from the end of its first literal text.
fn label(element: &Expr) -> Option<String> {
    let text =
        element.as_string().or_else(|| element.entries()?.into_iter().find_map(|(_, value)| value.as_string()))?;
    let words = text.rsplit('/').next()?.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    Some(Vec::from_iter(words).join("_").to_lowercase()).filter(|name| (1..=48).contains(&name.len()))
}

/// The new resource, and how another one made from the same instance refers to it.
fn resource<'a>(
    run: &RuleRun<'_, '_, 'a>,
    dissolve: &Dissolve,
    part: &Part,
    piece: &Piece,
    (presence, earlier): (&Expr, &Expr),
) -> Result<(Draft<'a>, Expr), String> {
    let (context, rule, parent) = (run.context, run.rule, run.draft.block());
    let repetition = Repetition::narrowed(parent, &context.not_sensitive(presence));
    let instance = repetition.rekey(&data_source::instance(&BlockAddress::of(&context.original).reference(), parent));
    let mut scope = run.scope(&[]).about(None);
    scope.bind("key", piece.key.clone());
    scope.bind("item", where_present(&piece.item, presence));
    scope.bind("parts", earlier.clone());

    let link = |(name, attribute): &(String, String)| (name.clone(), instance.tagged_attribute(attribute, rule.major));
    let mut arguments = Vec::from_iter(part.link.iter().map(link));
    arguments.extend(part.fields.iter().map(|(name, value)| (name.clone(), repetition.rekey(&scope.evaluate(value)))));
    if let Some(reason) = arguments.iter().find_map(|(_, value)| value.nodes().find_map(Expr::as_error)) {
        return Err(cannot_convert(&piece.path, reason));
    }
    let mut body = Vec::from_iter(parent.body.value("provider").map(|provider| Item::attribute("provider", provider)));
    body.extend(repetition.argument.as_ref().map(|(name, value)| Item::attribute(name, value)));
    for (index, (name, value)) in arguments.iter().filter(|(_, value)| !value.is_null()).enumerate() {
        let item = Item::attribute(name, value);
        body.push(if index == 0 && !body.is_empty() { item.spaced() } else { item });
    }

    let mut draft = Draft::new(Item::block("resource", &[&part.to, ""], body));
    let import_id =
        stored_id(&draft, part, piece).ok_or("the code does not show which object in the state is which")?;
    let import_id = over_state(context, &draft, &import_id);
    let wanted_name = [Some(parent.label(1)), piece.suffix.as_deref()].into_iter().flatten().collect::<Vec<_>>();
    let name = context.free_name("resource", &part.to, &wanted_name.join("_"), &part.from[0]);
    draft.block_mut().set_header("resource", &[&part.to, &name]);
    draft.item.add_comments(&piece.comments);
    let carriers = part.fields.iter().filter(|(_, value)| value.mentions("item"));
    let carriers = Vec::from_iter(carriers.map(|(name, _)| (name, draft.body(&[]).value(name).cloned())));
    let (mut entries, mut widened) = (Vec::new(), Vec::new());
    let lifecycle = parent.body.blocks("lifecycle").next();
    for entry in lifecycle.and_then(|block| block.body.value("ignore_changes")).into_iter().flat_map(Expr::children) {
        let path = path_of_entry(entry);
        for (name, value) in carriers.iter().filter(|_| path.iter().zip(&piece.path).all(|(a, b)| a == b)) {
            let exact = match (path.get(piece.path.len()..), value) {
                (Some([]), _) if *entry.kind() == Kind::Index && piece.item.bare().entries().is_none() => None,
                (Some(keys @ [_, ..]), Some(value)) => path_to(keys, value, Expr::name(name)),
                _ => Some(Expr::name(name)),
            };
            widened.extend(exact.is_none().then_some((entry, *name)));
            entries.push((entry, exact.unwrap_or_else(|| Expr::name(name))));
        }
    }
    let ignored = |entry: &Expr| entries.iter().filter(|(old, _)| old.is(entry)).map(|(_, new)| new.clone()).collect();
    carry_over(parent, Vec::new(), &ignored, &mut draft, &repetition);
    for (entry, name) in widened {
        let message = format!(
            "In `ignore_changes`, `{entry}` is now `{name}`. That covers more than before, so check that nothing you \
             manage is ignored."
        );
        let mut note = Note::of(rule, model::Kind::Review, draft.item.id, std::slice::from_ref(name), message);
        (note.finding.risk, note.finding.doubt) = (Risk::Behaviour, None);
        draft.notes.push(note);
    }

    let of_code = &mut |node: &Expr| match node.dotted()?.as_slice() {
        ["new", name] => draft.body(&[]).value(name).cloned(),
        ["item" | "key", ..] => Some(repetition.rekey(&scope.evaluate(node))),
        [name] if !dissolve.path.is_empty() => Some(instance.attribute(name)),
        [_] => Some(repetition.rekey(&scope.evaluate(node))),
        _ => None,
    };
    let config_id = crate::eval::instantiate(&part.import_id, of_code);
    // The state holds a value whether or not the code sets one, so only a plan can show that an instance exists.
    let conditional = presence.as_bool().is_none();
    let action = WantedAction::Extract { keys: repetition.keys, exists: (!conditional).to_string(), conditional };
    let address = draft.address();
    let reference = match repetition.keys {
        Keys::Same if !conditional => data_source::instance(&address.reference(), parent),
        _ => Expr::error("it may not exist"),
    };
    draft.step = Some(Box::new(Step {
        wanted: wanted(context, &rule.id, address, action, &import_id),
        config_id: Some(config_id).filter(|id| id.as_error().is_none() && !id.is_null()),
    }));
    Ok((draft, reference))
}

/// The path from `base` to `keys` in its `value`, through any objects that a rule has wrapped around them. `None` unless
/// they are written out, since Terraform ignores no key that the code lacks.
fn path_to(keys: &[String], value: &Expr, base: Expr) -> Option<Expr> {
    let Some((key, rest)) = keys.split_first() else { return Some(base) };
    match (value.bare().entry(key), &value.bare().entries()?[..]) {
        (Some(inner), _) => path_to(rest, inner, base.attribute(key)),
        (None, [(wrapper, inner)]) => path_to(keys, inner, base.attribute(&wrapper.as_string()?)),
        _ => None,
    }
}

/// The value without the test that its resource's `count` or `for_each` has taken over.
fn where_present(value: &Expr, presence: &Expr) -> Expr {
    match value.branches() {
        Some((condition, then, otherwise)) if otherwise.is_null() && condition.same_as(presence) => then.clone(),
        _ => value.clone(),
    }
}

/// The import id with `key`, `item` and `new` filled in from the code where that is a literal, and `item` otherwise
/// from the state. `None` if neither will do.
fn stored_id(draft: &Draft, part: &Part, piece: &Piece) -> Option<Expr> {
    let mut is_known = true;
    let id = substitute(&part.import_id, &mut |node: &Expr| {
        let literal = |value: Option<&Expr>| value.filter(|value| value.is_literal()).cloned();
        let value = match node.dotted()?.as_slice() {
            ["key"] => Some(piece.key.clone()),
            ["new", name] => literal(draft.body(&[]).value(name)),
            ["item"] => literal(Some(&piece.item)).or_else(|| piece.stored.clone()),
            ["item", name] => literal(piece.item.entry(name)).or_else(|| Some(piece.stored.as_ref()?.attribute(name))),
            _ => return None,
        };
        is_known &= value.is_some();
        value
    });
    is_known.then(|| id.unwrap_or_else(|| part.import_id.clone()))
}
