//! Lets a rule's path lead through nested blocks that are written as a list of objects.
//!
//! The list is written as blocks for the rule. It stays so if the rule edits it, because an object must name every
//! argument of the new version, and a block need not.

use super::context::{BlockContext, subject_of};
use super::draft::Draft;
use super::nested;
use super::note::Note;
use crate::analysis::{Origin, Position, Selector};
use crate::hcl::{self, Body, Expr, Item, ItemId, Operator, substitute};
use crate::model::Kind;
use crate::rules::{Operation, Shape};

const RULE: &str = "tfhop/object-list";

/// What a rule or a schema change is about.
#[derive(Clone, Copy)]
pub struct Concern<'p> {
    pub path: &'p [String],
    /// The major version of its pack.
    pub major: u64,
    /// It is about code that lacks the path.
    pub is_about_absence: bool,
    /// The module has had it before, so the user may have seen to it.
    pub is_repeat: bool,
}

/// A draft as it was before its lists were opened.
pub struct Opened {
    item: Item,
    was_changed: bool,
    had_notes: usize,
    /// The id and name of each list, and whether it may be empty.
    lists: Vec<(ItemId, String, bool)>,
}

/// Writes the lists on the way to the concern's path as blocks, and reports those that cannot be.
pub fn open<'a>(context: BlockContext<'_, 'a>, draft: &mut Draft<'a>, concern: Concern) -> Option<Opened> {
    let parents = concern.path.split_last()?.1;
    if !meets_attribute(draft.body(&[]), parents) {
        return None;
    }
    let (item, was_changed, mut lists) = (draft.item.clone(), draft.is_changed, Vec::new());
    for (path, rest) in (1..=parents.len()).map(|depth| concern.path.split_at(depth)) {
        let reshaped_in = reshaped_in(context, path);
        for (place, id) in draft.find(path) {
            let Some(value) = draft.get(&place, id).and_then(Item::value).cloned() else { continue };
            if is_empty(&value) || reshaped_in.is_some_and(|major| major >= concern.major) {
                continue;
            }
            let list = List { context, name: &path[path.len() - 1], at: draft.position(context.module, &place) };
            let Some(blocks) = list.blocks(&value).filter(|_| reshaped_in.is_none() && !context.file.is_json) else {
                list.report(draft, id, &value, Concern { path: rest, ..concern });
                continue;
            };
            lists.push((id, path.join("."), blocks.iter().all(|block| nested::dynamic(block).is_some())));
            let (body, mut blocks) = (draft.body_mut(&place), blocks.into_iter());
            let index = body.items.iter().position(|item| item.id == id)?;
            body.items[index].replace(blocks.next()?);
            body.items.splice(index + 1..index + 1, blocks);
        }
    }
    draft.is_changed = was_changed && lists.is_empty();
    (!lists.is_empty()).then_some(Opened { item, was_changed, had_notes: draft.notes.len(), lists })
}

impl Opened {
    /// Puts the lists back, unless the draft was edited meanwhile.
    pub fn close(self, draft: &mut Draft) {
        if !draft.is_changed {
            (draft.item, draft.is_changed) = (self.item, self.was_changed);
            let places =
                draft.notes[self.had_notes..].iter_mut().map(|note| &mut note.at).chain(&mut draft.unconverted);
            return places.filter(|at| at.offset().is_none()).for_each(|at| *at = self.lists[0].0);
        }
        for (id, name, may_be_empty) in self.lists {
            let what = format!("`{name}` is now written as blocks, which need not name every argument.");
            let risk = "An empty list removed every such block, whereas no block may leave them as they are.";
            draft.notes.push(match may_be_empty {
                true => Note::new(RULE, Kind::Review, id, format!("{what} {risk}")),
                false => Note::new(RULE, Kind::Rewritten, id, what),
            });
        }
    }
}

fn meets_attribute(body: &Body, parents: &[String]) -> bool {
    let Some((first, rest)) = parents.split_first() else { return false };
    nested::named(body, first).any(|item| nested::content(item).is_none_or(|inside| meets_attribute(inside, rest)))
}

fn is_list(origin: &Origin) -> bool {
    match origin {
        Origin::Written(list, _) => *list.kind() == hcl::Kind::Array,
        Origin::Typed(constraint, _) => matches!(constraint.function_name(), Some("list" | "set")),
        origin => matches!(origin, Origin::Each(_)),
    }
}

fn is_empty(value: &Expr) -> bool {
    value.is_null() || value.elements().is_some_and(|elements| elements.is_empty())
}

/// The major version from which the blocks at `path` must be written as a value, if there is one.
fn reshaped_in(context: BlockContext, path: &[String]) -> Option<u64> {
    let of_type = context.catalog.type_rules(subject_of(&context.original)?, context.original.type_name())?;
    let makes_value = |operation: &Operation| match operation {
        Operation::Reshape(reshape) => {
            *reshape.to == *path && !matches!(reshape.shape, Shape::Blocks { .. } | Shape::Block { .. })
        }
        _ => false,
    };
    of_type.rules.iter().find(|rule| makes_value(&rule.operation)).map(|rule| rule.major)
}

/// The attribute `name` at one place in a block.
struct List<'l, 's, 'a> {
    context: BlockContext<'s, 'a>,
    name: &'l str,
    at: Position<'a>,
}

impl List<'_, '_, '_> {
    /// The blocks that a value stands for. `None` if the keys of its objects are not known.
    fn blocks(&self, value: &Expr) -> Option<Vec<Item>> {
        let value = value.bare();
        let narrowed = |branch: &Expr, condition: &Expr| {
            let mut blocks = self.blocks(branch)?;
            blocks.iter_mut().for_each(|block| only_if(block, condition));
            Some(blocks)
        };
        let written = match (value.kind(), value.branches()) {
            _ if is_empty(value) => Some(Vec::new()),
            (_, Some((condition, then, otherwise))) => narrowed(then, condition)
                .zip(narrowed(otherwise, &condition.negated()))
                .map(|(then, otherwise)| [then, otherwise].concat()),
            (hcl::Kind::Array, _) => value.children().map(|element| self.block(element)).collect(),
            (hcl::Kind::For(clause), _) if !clause.makes_object => {
                self.repeated(value, clause).map(|block| vec![block])
            }
            (hcl::Kind::Call { expands: false }, _)
                if matches!(value.function_name(), Some("concat" | "tolist" | "toset")) =>
            {
                value.children().map(|list| self.blocks(list)).collect::<Option<Vec<_>>>().map(|lists| lists.concat())
            }
            _ => None,
        };
        written.or_else(|| self.by_keys(value).map(|block| vec![block]))
    }

    fn block(&self, object: &Expr) -> Option<Item> {
        let argument = |(key, value): (&Expr, &Expr)| {
            Some(Item::attribute(&key.as_string().filter(|name| hcl::is_identifier(name))?, value))
        };
        Some(Item::block(self.name, &[], object.bare().entries()?.into_iter().map(argument).collect::<Option<_>>()?))
    }

    /// The dynamic block for `[for … : { … }]`. Its iterator takes the name that the loop gave its elements.
    fn repeated(&self, value: &Expr, clause: &hcl::ForClause) -> Option<Item> {
        let iterator = Expr::name(&clause.value);
        let bound = |part: &Expr| {
            let replace = &mut |node: &Expr| {
                let name = node.as_name().filter(|name| clause.binds(name))?;
                Some(iterator.attribute(if name == clause.value { "value" } else { "key" }))
            };
            substitute(part, replace).unwrap_or_else(|| part.clone())
        };
        let mut block = self.block(&bound(value.child(1)))?;
        nested::repeat(&mut block, value.child(0), Some(&clause.value));
        if clause.has_condition {
            nested::narrow(&mut block, &bound(value.child(2)));
        }
        Some(block)
    }

    /// The dynamic block for a list from elsewhere, if all its objects have the same keys, for every input.
    fn by_keys(&self, value: &Expr) -> Option<Item> {
        let resolver = self.context.resolver;
        let lists = Vec::from_iter(resolver.origins(value, &self.at).into_iter().filter(|list| !list.is_null()));
        let keys = |element: &Origin| {
            let object = match element {
                Origin::Written(object, _) => object,
                Origin::Typed(constraint, _) => *constraint.arguments_of("object")?.first()?,
                _ => return None,
            };
            let names =
                object.entries()?.into_iter().map(|(key, _)| key.as_string().filter(|name| hcl::is_identifier(name)));
            names.collect::<Option<Vec<_>>>()
        };
        let all: Vec<Vec<String>> = resolver.select(&lists, Selector::Any).iter().map(keys).collect::<Option<_>>()?;
        let agree = |first: &&Vec<String>| {
            all.iter().all(|other| other.len() == first.len() && other.iter().all(|key| first.contains(key)))
        };
        let keys = all.first().filter(|first| lists.iter().all(is_list) && agree(first))?;

        let element = Expr::name(self.name).attribute("value");
        let mut block =
            Item::block(self.name, &[], keys.iter().map(|key| Item::attribute(key, &element.attribute(key))).collect());
        let for_each = match self.context.may_be_null(value, &self.at, false) {
            true => value.binary(Operator::Eq, &Expr::null()).conditional(&Expr::array::<Expr>([]), value),
            false => value.clone(),
        };
        nested::repeat(&mut block, &for_each, Some(self.name));
        Some(block)
    }

    /// Reports a value that stays, if it may hold the concern's path, which starts inside it.
    fn report(&self, draft: &mut Draft, id: ItemId, value: &Expr, concern: Concern) {
        let resolver = self.context.resolver;
        let inside = |lists: Vec<_>, name: &String| resolver.select(&resolver.splat(&lists), Selector::Name(name));
        let found = Origin::untyped(&concern.path.iter().fold(resolver.origins(value, &self.at), inside));
        let is_list = resolver.origins(value, &self.at).iter().any(is_list);
        let is_seen = is_list && found.iter().any(|origin| matches!(origin, Origin::Written(..)));
        if found.is_empty() && !concern.is_about_absence {
            return;
        }
        draft.unconverted.push(id);
        let kind = match is_seen && !concern.is_about_absence {
            true => Kind::Manual,
            false if concern.is_repeat => return,
            false => Kind::Review,
        };
        let message = format!(
            "`{}` is a value that tfhop cannot take apart, and the upgrade changes arguments in it, such as `{}`. Make the changes in the value, or undo the upgrade and write it as blocks first.",
            self.name,
            concern.path.join(".")
        );
        let is_same = |note: &Note| note.at == id && note.finding.rule == RULE;
        if !draft.notes.iter().any(|note| is_same(note) && note.finding.kind >= kind) {
            draft.notes.retain(|note| !is_same(note));
            draft.notes.push(Note::new(RULE, kind, id, message));
        }
    }
}

/// Makes the block exist only under the condition. The collection of a loop may fail where that is false.
fn only_if(block: &mut Item, condition: &Expr) {
    if nested::dynamic(block).is_none_or(|each| each.single().is_some()) {
        return nested::narrow(block, condition);
    }
    let elements = nested::as_list(block, None);
    nested::repeat(block, &condition.conditional(&elements, &Expr::array::<Expr>([])), None);
}
