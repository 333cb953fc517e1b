//! Finds the objects that a path leads to within an input, and shows each as a block.

use std::rc::Rc;

use super::object::{Key, Object, written_entries};
use super::shape::Shape;
use crate::analysis::{Binding, Position};
use crate::hcl::{self, Expr, Item, Operator};
use crate::model::{ELEMENT, Expected, Kind};
use crate::rewrite::context::BlockContext;
use crate::rewrite::draft::{Draft, Enclosing};
use crate::rewrite::note::Note;
use crate::rewrite::placement::append;

/// The names that a loop of the rules gives an element and its key, with a number for each level after the first.
pub const ENTRY: &str = "entry";
const ENTRY_KEY: &str = "entry_key";
/// Stands around such a loop until it is known whether the collection is a list or a map.
pub const LIST_OR_MAP: &str = "tfhop_list_or_map";

#[derive(Clone, Copy)]
pub struct Visit<'v> {
    /// The keys to show of an object that is not written out.
    pub keys: &'v [&'v str],
    /// Objects that are missing are made, if something is put into them.
    pub creates: bool,
}

impl Visit<'_> {
    /// No element of a collection is ever made.
    fn creates_before(self, rest: &[String]) -> bool {
        self.creates && !rest.iter().any(|name| name == ELEMENT)
    }
}

/// Calls `edit` with each object at `path` in the draft, which is a call or such an object itself.
pub fn each_object<'a>(
    context: BlockContext<'_, 'a>,
    draft: &mut Draft<'a>,
    path: &[String],
    visit: Visit,
    edit: &mut dyn FnMut(&mut Draft<'a>),
) {
    let Some((name, rest)) = path.split_first() else { return edit(draft) };
    let item = draft.body(&[]).get(name).and_then(|item| Some((item.id, item.value()?.clone())));
    if item.is_none() && !visit.creates_before(rest) {
        return;
    }
    let (key, conditions) =
        draft.enclosing.as_ref().map(|it| (it.key.clone(), it.conditions.clone())).unwrap_or_default();
    let spot = Spot { at: draft.position(context.module, &[]), key, conditions, label: name.clone(), is_set: false };
    let mut walk = Walk {
        context,
        holder: draft,
        visit,
        edit,
        notes: Vec::new(),
        expected: Vec::new(),
        added: Vec::new(),
        unconverted: Vec::new(),
    };
    let new = walk.value(&item.as_ref().map_or_else(Expr::null, |(_, value)| value.clone()), rest, &spot);
    let Walk { notes, expected, added, unconverted, .. } = walk;

    let id = match (item, new) {
        (Some((id, _)), new) => {
            new.iter().for_each(|new| draft.get_mut(&[], id).into_iter().for_each(|item| item.set_value(new)));
            id
        }
        (None, Some(new)) => {
            let item = Item::attribute(name, &new);
            let id = item.id;
            append(draft.body_mut(&[]), item);
            id
        }
        (None, None) => draft.item.id,
    };
    draft.expected.extend(expected);
    draft.added.extend(added);
    draft.unconverted.extend((!unconverted.is_empty()).then_some(id));
    draft.unconverted_values.extend(unconverted);
    let own_path = &path[..1 + rest.iter().take_while(|name| *name == ELEMENT).count()];
    for mut note in notes {
        let inner = note.finding.path.take().unwrap_or_default();
        (note.at, note.finding.path) = (id, Some([own_path, &inner].concat().into()));
        if draft.enclosing.is_none() {
            note.finding.message = format!("In `{}`: {}", std::mem::take(&mut note.within), note.finding.message);
        }
        draft.notes.push(note);
    }
}

/// Where a value stands.
#[derive(Clone)]
struct Spot<'a> {
    at: Position<'a>,
    key: Option<Expr>,
    conditions: Vec<Expr>,
    /// The way from the holder to here, as a reader of the code would spell it.
    label: String,
    /// The value is known not to be null.
    is_set: bool,
}

impl<'a> Spot<'a> {
    fn only_if(&self, condition: Expr, is_set: bool) -> Self {
        Self { conditions: [&self.conditions[..], &[condition]].concat(), is_set, ..self.clone() }
    }

    fn element(&self, at: Position<'a>, key: Option<Expr>) -> Self {
        let shown = key.as_ref().filter(|key| key.is_literal()).map_or(ELEMENT, Expr::text);
        Self { at, label: format!("{}[{shown}]", self.label), key, conditions: self.conditions.clone(), is_set: true }
    }
}

struct Walk<'w, 's, 'a> {
    context: BlockContext<'s, 'a>,
    holder: &'w Draft<'a>,
    visit: Visit<'w>,
    edit: &'w mut dyn FnMut(&mut Draft<'a>),
    notes: Vec<Note>,
    expected: Vec<Expected>,
    added: Vec<Draft<'a>>,
    unconverted: Vec<Expr>,
}

impl<'a> Walk<'_, '_, 'a> {
    /// The new value, or `None` if it stays. `path` starts inside it.
    fn value(&mut self, value: &Expr, path: &[String], spot: &Spot<'a>) -> Option<Expr> {
        let value = value.bare();
        if let Some((condition, ..)) = value.branches() {
            return value.map_children(|index, branch| {
                let holds = (index > 0).then_some(index == 1)?;
                let is_set = spot.is_set || condition.proves_not_null(branch, holds);
                self.value(
                    branch,
                    path,
                    &spot.only_if(if holds { condition.clone() } else { condition.negated() }, is_set),
                )
            });
        }
        let creates = self.visit.creates_before(path);
        if value.is_null() {
            return creates.then(|| self.object(&Expr::object(&[], true), path, spot)).flatten();
        }
        // `merge` takes null for an empty object.
        if spot.is_set || creates || !self.context.may_be_null(value, &spot.at, true) {
            return self.present_value(value, path, spot);
        }
        let is_null = value.binary(Operator::Eq, &Expr::null());
        let new = self.present_value(value.tried().unwrap_or(value), path, &spot.only_if(is_null.negated(), true))?;
        Some(is_null.conditional(&Expr::null(), &new))
    }

    fn present_value(&mut self, value: &Expr, path: &[String], spot: &Spot<'a>) -> Option<Expr> {
        let shape = Shape::seen(&self.context.resolver.origins(value, &spot.at));
        let is_list = shape == Some(Shape::List) || matches!(value.kind(), hcl::Kind::For(it) if !it.makes_object);
        match path.split_first() {
            _ if shape == Some(Shape::Single) => None,
            Some((first, rest)) if first == ELEMENT => self.elements(value, shape, rest, spot),
            _ if is_list => None,
            _ => self.object(value, path, spot),
        }
    }

    /// `path` starts inside each element.
    fn elements(&mut self, value: &Expr, shape: Option<Shape>, path: &[String], spot: &Spot<'a>) -> Option<Expr> {
        match (value.kind(), value.function_name()) {
            (hcl::Kind::Array, _) => value.map_children(|index, element| {
                self.value(element, path, &spot.element(spot.at.clone(), Some(Expr::number(index))))
            }),
            (hcl::Kind::Object, _) => value.map_children(|index, element| {
                let key = value.child((index % 2 == 1).then(|| index - 1)?).bare();
                let key = key.as_string().map_or_else(|| key.clone(), |name| Expr::string(&name));
                self.value(element, path, &spot.element(spot.at.clone(), Some(key)))
            }),
            (hcl::Kind::For(clause), _) if !clause.is_directive && !clause.groups => {
                let key = match clause.makes_object {
                    true => Some(value.child(1).clone()),
                    false => clause.key.as_deref().filter(|_| !clause.has_condition).map(Expr::name),
                };
                let (index, inside) = (1 + usize::from(clause.makes_object), spot.at.within(clause, value.child(0)));
                Some(value.with_child(index, self.value(value.child(index), path, &spot.element(inside, key))?))
            }
            // An element of a later list does not have the index that it has there.
            (hcl::Kind::Call { expands: false }, Some("merge" | "concat" | "tomap" | "tolist" | LIST_OR_MAP))
                if value.function_name() != Some("concat") || !self.visit.keys.contains(&"key") =>
            {
                let whole = [&[ELEMENT.to_owned()], path].concat();
                value.map_children(|_, part| self.value(part, &whole, &Spot { is_set: false, ..spot.clone() }))
            }
            _ => self.in_new_loop(value, shape, path, spot),
        }
    }

    fn in_new_loop(&mut self, value: &Expr, shape: Option<Shape>, path: &[String], spot: &Spot<'a>) -> Option<Expr> {
        let level = |level: usize| if level == 1 { String::new() } else { level.to_string() };
        let level = (1..).map(level).find(|level| spot.at.find(&format!("{ENTRY}{level}")).is_none())?;
        let (key, name) = (format!("{ENTRY_KEY}{level}"), format!("{ENTRY}{level}"));
        let inside = spot.at.with(&name, Binding::Element(value.clone(), Some(key.clone())));
        let inside = inside.with(&key, Binding::Key(value.clone()));
        let element = self.value(&Expr::name(&name), path, &spot.element(inside, Some(Expr::name(&key))))?;
        let own_key = (shape != Some(Shape::List)).then(|| Expr::name(&key));
        let new = Expr::for_each((Some(&key), &name), value, own_key.as_ref(), &element, None);
        Some(if shape.is_some() { new } else { Expr::call(LIST_OR_MAP, [new]) })
    }

    fn object(&mut self, value: &Expr, path: &[String], spot: &Spot<'a>) -> Option<Expr> {
        let may_be_null = !spot.is_set && self.context.may_be_null(value, &spot.at, true);
        let mut object = Object::new(self.context.resolver, &spot.at, value, may_be_null);
        let wanted = Vec::from_iter(self.visit.keys.iter().copied().chain(path.first().map(String::as_str)));
        let keys = object.keys(if written_entries(value).is_some() { &[] } else { &wanted });
        let items = Vec::from_iter(keys.iter().map(|key| Item::attribute(&key.name, &key.value)));

        let mut draft = Draft::new(Item::block("module", &[self.holder.block().label(0)], items.clone()));
        let outer = self.holder.enclosing.iter().flat_map(|enclosing| &enclosing.bodies);
        draft.enclosing = Some(Rc::new(Enclosing {
            at: spot.at.clone(),
            bodies: outer.chain([self.holder.body(&[])]).cloned().collect(),
            key: spot.key.clone(),
            conditions: spot.conditions.clone(),
        }));
        draft.unconverted_values.clone_from(&self.holder.unconverted_values);
        let is_unconverted = |item: &&Item| {
            item.values().flat_map(Expr::nodes).any(|it| draft.unconverted_values.iter().any(|own| own.is(it)))
        };
        draft.unconverted = items.iter().filter(is_unconverted).map(|item| item.id).collect();
        let had = (draft.unconverted.len(), draft.unconverted_values.len());
        each_object(self.context, &mut draft, path, self.visit, self.edit);
        let failed = draft.unconverted[had.0..].iter().filter(|_| path.is_empty());
        self.unconverted.extend(failed.filter_map(|id| draft.get(&[], *id)?.value().cloned()));
        self.unconverted.extend(draft.unconverted_values.drain(had.1..));
        self.expected.append(&mut draft.expected);
        self.added.append(&mut draft.added);
        for mut note in std::mem::take(&mut draft.notes) {
            let is_doubtful = |(key, item): (&Key, &Item)| key.is_doubtful && item.id == note.at;
            if keys.iter().zip(&items).any(is_doubtful) && note.finding.kind != Kind::Rewritten && !note.finding.pinned
            {
                note.finding.kind = Kind::Review;
                if !std::mem::replace(&mut note.is_doubt, true) {
                    note.finding.message += " This matters only if the value has that key, which tfhop cannot see.";
                }
            }
            note.within =
                Vec::from_iter([&*spot.label, &note.within].into_iter().filter(|it| !it.is_empty())).join(".");
            self.notes.push(note);
        }

        let mut is_changed = false;
        for old in items.iter().filter(|old| draft.get(&[], old.id).is_none()) {
            object.remove(old.name());
            is_changed = true;
        }
        for (new, value) in draft.body(&[]).items.iter().filter_map(|item| Some((item, item.value()?))) {
            match items.iter().find(|old| old.id == new.id) {
                Some(old) if old.name() != new.name() => object.rename(old.name(), new.name(), value),
                Some(old) if old.value().is_some_and(|old| old.is(value)) => continue,
                _ => object.set(new.name(), value),
            }
            is_changed = true;
        }
        is_changed.then(|| object.finish())
    }
}
