//! What the names in a rule's expressions mean at one place in a block.

use super::context::BlockContext;
use super::draft::Draft;
use super::inputs::{Shape, tidy};
use super::link::Linker;
use super::objects::as_objects;
use super::{data_source, nested};
use crate::analysis::{Binding, Decision, Origin, Position, Selector};
use crate::eval::{Environment, instantiate};
use crate::hcl::{Body, Expr, Item, ItemId, Kind, Operator};
use crate::project::DeclaredBlock;
use crate::rules::{Operation, Rule};
use crate::schema::{Subject, Type};

/// This stands for an unknown value in another block. A guard that still holds it after folding cannot be written into
/// the code.
const UNKNOWN: &str = "tfhop_unknown";

pub struct Scope<'s, 'a> {
    pub context: BlockContext<'s, 'a>,
    pub draft: &'s Draft<'a>,
    pub rule: &'s Rule,
    place: &'s [ItemId],
    at: Position<'a>,
    /// What the rule's `old` names, if that is a nested block.
    old_block: Option<&'s Item>,
    names: Vec<(&'static str, Expr)>,
    is_guard: bool,
    /// The state stands in for values that the code does not spell out.
    reads_state: bool,
    /// The data sources that the results refer to.
    pub data_sources: Vec<Item>,
}

/// A guard's answer, and what is left of it for Terraform to decide.
pub struct Guard {
    pub decision: Decision,
    /// The condition for every input: a literal where it is certain. `None` if it cannot be written at this place.
    pub condition: Option<Expr>,
}

impl Guard {
    /// The condition of a pin. Where none can be written, the inputs in sight are reason enough to pin, but not to
    /// leave the pin out in silence.
    pub fn for_pin(&self) -> Option<Expr> {
        self.condition.clone().or_else(|| (self.decision == Decision::Assumed(true)).then(|| Expr::bool(true)))
    }
}

enum Found {
    /// A value, and how many names of the path led to it.
    Value(Expr, usize),
    Absent,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub fn new(context: BlockContext<'s, 'a>, draft: &'s Draft<'a>, rule: &'s Rule, place: &'s [ItemId]) -> Self {
        Self {
            at: draft.position(context.module, place),
            context,
            draft,
            rule,
            place,
            old_block: None,
            names: Vec::new(),
            is_guard: false,
            reads_state: false,
            data_sources: Vec::new(),
        }
    }

    /// Binds `old` to the item, or to null.
    pub fn about(mut self, source: Option<&'s Item>) -> Self {
        match source {
            Some(block) if block.as_block().is_some() => {
                (self.old_block, self.at) = (Some(block), nested::enter(&self.at, block))
            }
            _ => self.bind("old", source.and_then(Item::value).map_or_else(Expr::null, |value| value.bare().clone())),
        }
        self
    }

    pub fn at(&self) -> &Position<'a> {
        &self.at
    }

    /// Goes inside a dynamic block that is about to be written.
    pub fn iterate(&mut self, iterator: &str, collection: &Expr) {
        self.at = self.at().with(iterator, Binding::Iterator(collection.clone()));
    }

    pub fn bind(&mut self, name: &'static str, value: Expr) {
        self.names.retain(|(bound, _)| *bound != name);
        self.names.push((name, value));
    }

    pub fn evaluate(&mut self, template: &Expr) -> Expr {
        let value = instantiate(template, self);
        let finished = (self.rule.subject == Subject::Module || template.text().contains("present("))
            .then(|| self.finish(&value))
            .flatten();
        finished.unwrap_or(value).bare().clone()
    }

    /// Replaces the calls of a module pack's own functions that folding has left.
    fn finish(&self, value: &Expr) -> Option<Expr> {
        let inner = value.map_children(|_, child| self.finish(child)).map(|new| new.simplified());
        let node = inner.as_ref().unwrap_or(value);
        let own = match (node.function_name(), &Vec::from_iter(node.children())[..]) {
            (Some("present"), [object]) => Some((*object).clone()),
            (Some("shape"), [value]) => {
                let shape = Shape::seen(&self.context.resolver.origins(value, self.at()));
                Some(Expr::string(shape.map_or("unknown", Shape::word)))
            }
            (Some("without"), [object, names @ ..]) => {
                let [key, value] = ["key", "value"].map(|name| Expr::name(&nested::unused_name(name, &[object])));
                let is_kept = Expr::call("contains", [Expr::array(names.iter().copied().cloned()), key.clone()]).not();
                Some(Expr::for_each((Some(key.text()), value.text()), object, Some(&key), &value, Some(&is_kept)))
            }
            _ => None,
        };
        own.or(inner)
    }

    pub fn guard(&mut self) -> Guard {
        match &self.rule.when {
            Some(when) => self.decide(when),
            None => Guard { decision: Decision::Certain(true), condition: Some(Expr::bool(true)) },
        }
    }

    fn decide(&mut self, template: &Expr) -> Guard {
        let was_guard = std::mem::replace(&mut self.is_guard, true);
        let condition = self.evaluate(template);
        let guard = match self.context.resolver.decide(&condition, self.at()) {
            decision @ Decision::Certain(holds) => Guard { decision, condition: Some(Expr::bool(holds)) },
            _ => {
                // A type cannot be left to Terraform, and the objects that exist show which one is right.
                let reads_state = matches!(self.rule.operation, Operation::Retype(_));
                let decision = self.as_deployed(reads_state, |scope| {
                    let condition = scope.evaluate(template);
                    match scope.context.resolver.decide(&condition, scope.at()) {
                        Decision::Certain(holds) => Decision::Assumed(holds),
                        decision => decision,
                    }
                });
                Guard {
                    decision,
                    condition: Some(condition).filter(|it| !it.mentions(UNKNOWN) && it.as_error().is_none()),
                }
            }
        };
        self.is_guard = was_guard;
        guard
    }

    /// Evaluates for the inputs in sight alone.
    fn as_deployed<T>(&mut self, reads_state: bool, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.context.resolver, self.reads_state);
        (self.context.resolver, self.reads_state) = (before.0.deployed(), reads_state);
        let result = evaluate(self);
        (self.context.resolver, self.reads_state) = before;
        result
    }

    /// The block's attribute at `names` in the state, in place of `value`, the code's, unless that is a literal.
    fn or_from_state(&self, block: DeclaredBlock, names: &[&str], value: Expr) -> Expr {
        let state =
            self.context.state_of(block).filter(|_| self.reads_state && names.len() == 1 && !value.is_literal());
        state.and_then(|state| state.get(names[0])).map_or(value, Expr::from_value)
    }

    pub fn is_set(&self, value: &Expr) -> Expr {
        match self.context.may_be_null(value, self.at(), false) {
            true if value.is_null() => Expr::bool(false),
            true => {
                crate::eval::simplify(&value.bare().binary(Operator::NotEq, &Expr::null()), &|v| self.is_never_null(v))
            }
            false => Expr::bool(true),
        }
    }

    /// The body that a path starts in, and the names that remain.
    fn start<'n>(&self, names: &'n [&'n str]) -> Option<(&'s Body, &'n [&'n str])> {
        let ups = names.iter().take_while(|name| **name == "parent").count();
        let outer = self.draft.enclosing.as_ref().map_or(&[][..], |enclosing| &enclosing.bodies);
        match names {
            ["self", rest @ ..] if !outer.is_empty() && !rest.is_empty() => Some((&outer[0], rest)),
            _ if !outer.is_empty() && (1..names.len()).contains(&ups) => {
                Some((&outer[outer.len().saturating_sub(ups)], &names[ups..]))
            }
            ["old", rest @ ..] => Some((nested::content(self.old_block?)?, rest)),
            ["self", rest @ ..] if !rest.is_empty() => Some((self.draft.body(&[]), rest)),
            _ if ups < names.len() => {
                Some((self.draft.body(&self.place[..self.place.len().saturating_sub(ups)]), &names[ups..]))
            }
            _ => Some((self.draft.body(self.place), names)),
        }
    }

    /// `leaf` gives the value of the items at the end; through an absent block, the result is `absent`.
    fn descend(&self, body: &Body, names: &[&str], absent: &Expr, leaf: &dyn Fn(&[&Item]) -> Expr) -> Found {
        let items: Vec<&Item> = names.first().map_or_else(Vec::new, |name| nested::named(body, name).collect());
        // If the rule stands inside one of several blocks of this name, that one is meant.
        let enclosing = items.iter().find(|item| self.place.contains(&item.id));
        match (items.as_slice(), names) {
            ([], _) => Found::Absent,
            (_, [_]) => Found::Value(leaf(&items), 1),
            ([only], _) if only.value().is_some() => {
                Found::Value(only.value().map_or_else(Expr::null, |v| v.bare().clone()), 1)
            }
            _ => {
                let mut result = Found::Absent;
                for item in enclosing.map_or(items.as_slice(), std::slice::from_ref).iter().rev() {
                    let inner = nested::content(item).map(|body| self.descend(body, &names[1..], absent, leaf));
                    let Some(Found::Value(value, taken)) = inner else { continue };
                    let otherwise = if let Found::Value(later, _) = &result { later } else { absent };
                    let lifted =
                        nested::dynamic(item).filter(|_| enclosing.is_none()).map(|each| each.lift(&value, otherwise));
                    result = Found::Value(lifted.unwrap_or(value), taken + 1);
                }
                result
            }
        }
    }

    fn value_of(items: &[&Item]) -> Expr {
        items[0].value().map_or_else(|| as_objects(items), |value| value.bare().clone())
    }

    fn presence_of(&self, items: &[&Item]) -> Expr {
        let presence = |item: &&Item| match (item.value(), nested::dynamic(item)) {
            // `provider = name` is no value, so it cannot be null.
            (Some(_), _) if item.name() == "provider" => Expr::bool(true),
            (Some(value), _) => self.is_set(value),
            (None, Some(each)) if !self.place.contains(&item.id) => each.presence(),
            _ => Expr::bool(true),
        };
        items.iter().map(presence).fold(Expr::bool(false), |any, one| any.or(&one))
    }

    /// The names of a path such as `a[0].b`, if it is one.
    fn names_of(node: &Expr) -> Option<Vec<&str>> {
        let (mut names, mut step) = (Vec::new(), node);
        while step.is_step() {
            match step.attribute_name() {
                Some(name) => names.push(name),
                None => {
                    (*step.kind() == Kind::Index && step.gap(1) == "[" && step.child(1).text() == "0").then_some(())?
                }
            }
            step = step.child(0);
        }
        names.push(step.as_name()?);
        names.reverse();
        Some(names)
    }

    fn path(&mut self, node: &Expr) -> Option<Expr> {
        let names = matches!(node.kind(), Kind::Name | Kind::Attribute { .. }).then(|| Self::names_of(node))??;
        if let Some((_, value)) = self.names.iter().find(|(name, _)| *name == names[0]) {
            let is_attribute_of_null = value.is_null() && node.is_step();
            return (node.as_name().is_some() || is_attribute_of_null).then(|| value.clone());
        }
        if names[0] == "each" && self.rule.subject == Subject::Module {
            return Some(node.clone());
        }
        let Some((body, names)) = self.start(&names) else { return Some(Expr::null()) };
        if names.is_empty() {
            return Some(self.old_block.map_or_else(Expr::null, |block| as_objects(&[block])));
        }
        match self.descend(body, names, &Expr::null(), &Self::value_of) {
            // Any further names select within the value, which is left to folding.
            Found::Value(value, taken) => {
                (taken == names.len()).then(|| self.or_from_state(self.context.original, names, value))
            }
            Found::Absent => Some(Expr::null()),
        }
    }

    /// Whether any element on a path such as `a.*.b` can have a value there.
    fn any_has(&mut self, path: &Expr) -> Expr {
        let ((root, steps), resolver) = (path.chain(), self.context.resolver);
        let start = resolver.origins(&self.evaluate(root), self.at());
        let found = steps.iter().fold(start, |origins, step| resolver.select(&origins, Selector::of(step)));
        Expr::bool(!found.iter().all(Origin::is_null))
    }

    fn has(&mut self, argument: &Expr) -> Expr {
        if self.rule.subject == Subject::Module && argument.is_in_splat() {
            return self.any_has(argument);
        }
        let names = Self::names_of(argument).filter(|names| !self.names.iter().any(|(bound, _)| *bound == names[0]));
        let found = names.as_deref().and_then(|names| self.start(names)).map(|(body, names)| match names {
            [] => (Found::Value(Expr::bool(true), 0), 0),
            _ => (self.descend(body, names, &Expr::bool(false), &|items| self.presence_of(items)), names.len()),
        });
        match found {
            Some((Found::Absent, _)) => Expr::bool(false),
            Some((Found::Value(presence, taken), length)) if taken == length => presence,
            _ => {
                let value = self.evaluate(argument);
                if value.as_error().is_some() { Expr::bool(false) } else { self.is_set(&value) }
            }
        }
    }

    /// The blocks that a value refers to, if that is all that it can be.
    fn owners(&mut self, argument: &Expr) -> Option<Vec<DeclaredBlock<'a>>> {
        let reads_state = std::mem::take(&mut self.reads_state);
        let value = self.evaluate(argument);
        self.reads_state = reads_state;
        let origins = Origin::untyped(&self.context.resolver.origins(&value, self.at()));
        let is_blank = |origin: &Origin| matches!(origin, Origin::Written(v, _) if v.is_null() || v.text() == "\"\"");
        let owner = |origin: &Origin<'a>| if let Origin::Object(object) = origin { Some(object.owner) } else { None };
        origins
            .iter()
            .filter(|origin| !is_blank(origin))
            .map(owner)
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
    }

    /// The value of `linked(x).a.b` in a guard, if every block that `x` can refer to agrees on it.
    fn linked_value(&mut self, argument: &Expr, names: &[&str]) -> Expr {
        let (mut seen, resolver) = (Vec::new(), self.context.resolver);
        for owner in self.owners(argument).unwrap_or_default() {
            let value = match self.descend(resolver.body_with(owner, names[0]), names, &Expr::null(), &Self::value_of) {
                Found::Value(value, taken) => names[taken..].iter().fold(value, |base, name| base.attribute(name)),
                // What a data source does not set, the cloud fills in.
                Found::Absent if owner.block.ident() == "data" => Expr::name(UNKNOWN),
                Found::Absent => Expr::null(),
            };
            let value = self.or_from_state(owner, names, value);
            let values = resolver.values(&value, &Position::block(owner.id.module, owner.block));
            let is_known = values.are_literals() && !(values.is_assumed && resolver.is_for_any_input());
            seen.extend(if is_known { values.seen } else { vec![Expr::name(UNKNOWN)] });
        }
        agreed(seen)
    }

    fn linked(&mut self, node: &Expr) -> Option<Expr> {
        let argument = *node.root().arguments_of("linked")?.first()?;
        let steps = node.chain().1;
        let names: Vec<&str> = steps.iter().filter_map(|step| step.attribute_name()).collect();
        if self.is_guard && node.attribute_name().is_some() {
            return Some(self.linked_value(argument, &names));
        }
        let ([_], [take]) = (steps.as_slice(), names.as_slice()) else { return None };
        let value = self.evaluate(argument);
        let link = Linker::new(self.context, self.rule, take, None).relink(&value, self.at());
        Some(link.unwrap_or_else(|| Expr::error("It does not refer to a resource that tfhop can follow.")))
    }

    fn function(&mut self, node: &Expr) -> Option<Expr> {
        let arguments: Vec<&Expr> = node.children().collect();
        let version = |argument: &Expr| semver::Version::parse(&argument.as_str()?).ok();
        Some(match (node.function_name()?, arguments.as_slice()) {
            ("has", [argument]) => self.has(argument),
            ("source", [at_least]) => Expr::bool(self.context.start.from >= version(at_least)?),
            ("target", [at_least]) => Expr::bool(*self.context.target() >= version(at_least)?),
            ("known", [argument]) => Expr::bool(self.as_deployed(false, |scope| scope.evaluate(argument)).is_literal()),
            ("seen", [argument]) => {
                let value = self.evaluate(argument);
                Expr::array(self.context.resolver.values(&value, self.at()).seen.into_iter().filter(Expr::is_literal))
            }
            ("outline", [text]) => {
                let value = self.evaluate(text);
                let outline = |parts: Vec<Expr>| {
                    parts.iter().map(|part| part.as_string().unwrap_or_else(|| "x".to_owned())).collect::<String>()
                };
                value.template_parts().map_or(value.clone(), |parts| Expr::string(&outline(parts)))
            }
            ("cut", [text, separator]) => self.evaluate(text).cut(&separator.as_string()?),
            ("input", [name]) => {
                let value = self.draft.inputs.value(name.text()).cloned().unwrap_or_else(|| self.evaluate(name));
                tidy(&value, &Type::Any).unwrap_or(value)
            }
            ("key", []) => {
                let key = self.draft.enclosing.as_ref().and_then(|enclosing| enclosing.key.clone());
                key.unwrap_or_else(|| Expr::error("the index of the element is not known"))
            }
            ("written", [argument]) => self.evaluate(argument),
            ("position", []) => self.position(),
            ("type", [link]) => {
                let owners = self.owners(link.arguments_of("linked")?.first()?).unwrap_or_default();
                agreed(owners.iter().map(|owner| Expr::string(owner.type_name())).collect())
            }
            ("data", [type_name, rest @ ..]) => {
                let arguments = rest.first().map(|arguments| self.evaluate(arguments));
                let arguments = arguments.map(|all| tidy(&all, &Type::Any).unwrap_or(all));
                let type_name = type_name.as_string()?;
                let (mut bound, mut stand_in) = (self.iterators(), None);
                if self.rule.subject == Subject::Module {
                    let names = arguments.iter().flat_map(Expr::nodes).filter_map(Expr::as_name);
                    bound.extend(names.filter(|name| *name != "each" && self.at.find(name).is_some()));
                    stand_in = Some(data_source::reader_for_call(&self.context.original, &type_name));
                }
                let reader = stand_in.as_ref().and_then(Item::as_block).unwrap_or(self.draft.block());
                let (reference, added) =
                    data_source::refer(self.context, reader, &bound, &type_name, arguments.as_ref());
                self.data_sources.extend(added);
                reference
            }
            _ => return None,
        })
    }

    /// The value of `position()`, which tells the enclosing block from its siblings.
    fn position(&self) -> Expr {
        let Some((id, outer)) = self.place.split_last() else { return Expr::number(1) };
        let Some(item) = self.draft.get(outer, *id) else { return Expr::number(1) };
        let siblings: Vec<ItemId> =
            nested::named(self.draft.body(outer), nested::name(item)).map(|item| item.id).collect();
        let number = Expr::number(1 + siblings.iter().position(|sibling| sibling == id).unwrap_or_default());
        match nested::dynamic(item).map(|each| Expr::name(each.iterator).attribute("key")) {
            None => number,
            Some(key) if siblings.len() == 1 => key,
            Some(key) => Expr::template(&[number, Expr::string("-"), key]),
        }
    }

    /// The names of the dynamic blocks' iterators around this place.
    pub fn iterators(&self) -> Vec<&str> {
        let around = nested::along(&self.draft.block().body, self.place).into_iter().chain(self.old_block);
        around.filter_map(nested::dynamic).map(|each| each.iterator).collect()
    }
}

fn agreed(values: Vec<Expr>) -> Expr {
    let first = values.first().filter(|first| values.iter().all(|value| value.same_as(first)));
    first.cloned().unwrap_or_else(|| Expr::name(UNKNOWN))
}

impl Environment for Scope<'_, '_> {
    fn resolve(&mut self, node: &Expr) -> Option<Expr> {
        match node.kind() {
            Kind::Call { .. } => self.function(node),
            // A branch that fails cannot be left to Terraform, so its condition is decided like a guard.
            Kind::Conditional if !self.is_guard && node.any(&mut |part| part.function_name() == Some("fail")) => {
                match self.decide(node.child(0)).decision {
                    Decision::Certain(holds) => Some(self.evaluate(node.child(if holds { 1 } else { 2 }))),
                    _ => None,
                }
            }
            Kind::Name => self.path(node),
            _ if node.is_step() => self.linked(node).or_else(|| self.path(node)),
            _ => None,
        }
    }

    fn is_strict(&self) -> bool {
        self.rule.subject == Subject::Module
    }

    fn is_never_null(&self, value: &Expr) -> bool {
        !self.context.may_be_null(value, self.at(), false)
    }
}
