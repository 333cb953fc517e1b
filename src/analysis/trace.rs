//! Follows an expression back through locals, variables, module outputs and functions.

use std::rc::Rc;

use super::origin::{Binding, Nullness, Object, Origin, Position, typed, without_null};
use super::resolver::{Question, Resolver};
use super::select::Selector;
use crate::eval::Property;
use crate::hcl::{Body, Expr, Kind};
use crate::project::{DeclaredBlock, ModuleId, SourceFile};

impl<'a> Resolver<'a> {
    pub fn origins(&self, expr: &Expr, at: &Position<'a>) -> Vec<Origin<'a>> {
        self.bounded(|| self.trace(expr.bare(), at))
    }

    fn trace(&self, expr: &Expr, at: &Position<'a>) -> Vec<Origin<'a>> {
        match expr.kind() {
            Kind::Conditional => [self.origins(expr.child(1), at), self.origins(expr.child(2), at)].concat(),
            Kind::Call { .. } => self.call(expr, at),
            Kind::For(clause) if !clause.is_directive => {
                let value = expr.child(if clause.makes_object { 2 } else { 1 });
                let each = Origin::Each(self.origins(value, &at.within(clause, expr.child(0))).into());
                vec![if clause.groups { Origin::Each([each].into()) } else { each }]
            }
            _ if expr.is_step() || expr.as_name().is_some() => {
                let (root, steps) = expr.chain();
                let (mut start, taken) = self.start(root, &steps, at);
                if let [Origin::Object(object)] = &mut start[..]
                    && at.names_a_block(root)
                {
                    Rc::make_mut(object).is_direct = steps[taken..].iter().any(|step| step.attribute_name().is_some());
                }
                self.follow(start, &steps[taken..])
            }
            _ => vec![Origin::Written(expr.clone(), at.clone())],
        }
    }

    /// What the beginning of a traversal names, and how many steps that takes.
    pub fn start(&self, root: &Expr, steps: &[&Expr], at: &Position<'a>) -> (Vec<Origin<'a>>, usize) {
        let Some(first) = root.as_name() else { return (self.origins(root, at), 0) };
        let name = |index: usize| steps.get(index).and_then(|step| step.selected_name()).unwrap_or_default();
        let unknown = |nullness, taken: usize| (vec![Origin::Opaque(nullness)], taken.min(steps.len()));
        if let Some((binding, outer)) = at.find(first) {
            let elements = |collection| self.select(&self.origins(collection, outer), Selector::Any);
            return match (binding, name(0)) {
                (Binding::Element(collection, _), _) => (elements(collection), 0),
                (Binding::Iterator(collection), "value") => (elements(collection), 1),
                // The keys of a set are its elements.
                (Binding::Iterator(set), "key") if self.is_set(set, outer.module) => (without_null(elements(set)), 1),
                (Binding::Key(set), _) if self.is_set(set, outer.module) => (without_null(elements(set)), 0),
                (Binding::Iterator(_), _) => unknown(Nullness::Never, 1),
                (Binding::Key(_), _) => unknown(Nullness::Never, 0),
                (Binding::Known(origins), _) => (origins.clone(), 0),
            };
        }
        let declared = self.declarations(at.module);
        let object = |ident, type_name, name, taken| {
            let owner = declared.block(ident, type_name, name)?;
            Some((vec![Object::whole(owner, owner.is_repeated())], taken))
        };
        let question = || Question::named(at.module, first, name(0));
        if let Some(found) = self.start_in_units(root, steps, at.module) {
            return found;
        }
        let found = match first {
            _ if name(0).is_empty() => None,
            "var" => Some((self.remember(question(), || self.variable(at.module, name(0))), 1)),
            "local" => declared
                .local(name(0))
                .map(|value| (self.remember(question(), || self.origins(value, &Position::module(at.module))), 1)),
            // The outputs of a call that moves are its attributes, as a resource has them.
            "module" if declared.block(first, name(0), "").is_some_and(|call| self.is_changed(call.id)) => {
                object(first, name(0), "", 1)
            }
            "module" => self.project.modules[at.module]
                .calls
                .iter()
                .find(|call| call.name == name(0))
                .and_then(|call| Some((vec![Origin::Module { id: call.target?, many: call.repeated }], 1))),
            "count" | "path" | "terraform" => Some(unknown(Nullness::Never, 1)),
            "data" => object("data", name(0), name(1), 2),
            "resource" => object("resource", name(0), name(1), 2),
            _ => object("resource", first, name(0), 1),
        };
        found.unwrap_or_else(|| unknown(Nullness::Maybe, 0))
    }

    /// Whether the code shows a collection to be a set.
    fn is_set(&self, collection: &Expr, module: ModuleId) -> bool {
        let declared = self.declarations(module);
        let source = match collection.bare().dotted().as_deref() {
            Some(["local", name]) => declared.local(name),
            Some(["var", name]) => declared.argument("variable", name, "type"),
            _ => Some(collection),
        };
        matches!(source.and_then(|source| source.bare().function_name()), Some("set" | "toset" | "setunion"))
    }

    pub(super) fn output(&self, module: ModuleId, name: &str) -> Vec<Origin<'a>> {
        self.remember(Question::named(module, "output", name), || {
            let value = self.declarations(module).argument("output", name, "value");
            value.map_or_else(Vec::new, |value| self.origins(value, &Position::module(module)))
        })
    }

    /// The body that gives a resource its argument or nested blocks called `name`, as the override files leave it.
    pub fn body_with(&self, owner: DeclaredBlock<'a>, name: &str) -> &'a Body {
        let all = self.declarations(owner.id.module).all(owner.block.ident(), owner.type_name(), owner.block.label(1));
        let sets_it = |body: &&Body| {
            body.items.iter().any(|item| item.name() == name) || body.blocks("dynamic").any(|it| it.label(0) == name)
        };
        all.iter().rev().map(|declared| &declared.block.body).find(sets_it).unwrap_or(&owner.block.body)
    }

    /// What each local call passes for a variable, and where; `None` where it leaves the default.
    pub fn arguments(&self, module: ModuleId, name: &str) -> Vec<Option<(&'a Expr, Position<'a>)>> {
        let passed = |&(caller, call): &(ModuleId, usize)| {
            let (call, declared) = (&self.project.modules[caller].calls[call].name, self.declarations(caller));
            Some((
                declared.argument("module", call, name)?,
                Position::block(caller, &*declared.block("module", call, "")?),
            ))
        };
        self.project.modules[module].callers.iter().map(passed).collect()
    }

    fn variable(&self, id: ModuleId, name: &str) -> Vec<Origin<'a>> {
        let setting = |argument| self.declarations(id).argument("variable", name, argument);
        let here = Position::module(id);
        let default = setting("default").map_or_else(Vec::new, |value| self.origins(value, &here));
        let mut origins = Vec::new();
        for argument in self.arguments(id, name) {
            origins.extend(argument.map_or_else(|| default.clone(), |(value, at)| self.origins(value, &at)));
        }
        origins.extend(self.unit_inputs(id, name));
        if !self.is_for_any_input() && self.project.units_of(id).next().is_some() {
            origins.push(Origin::Supplied(Nullness::Unlikely));
        } else if self.is_for_any_input() || self.is_open(id) {
            let module = &self.project.modules[id];
            origins.extend(module.variable_files.iter().flat_map(|file| self.given(file, name, &here)));
            origins.extend(default.iter().cloned().chain([Origin::Supplied(Nullness::Unlikely)]));
            // A root runs with its defaults. Those of a module say nothing of what its callers pass.
            origins.extend((!self.is_for_any_input() && !module.is_root).then_some(Origin::Opaque(Nullness::Never)));
        }
        if setting("nullable").and_then(Expr::as_bool) == Some(false) {
            let may_fall_back = origins.iter().any(|origin| self.nullness_of(origin) == Nullness::Maybe);
            origins = without_null(origins);
            origins.extend(default.into_iter().filter(|_| may_fall_back));
        }
        match setting("type") {
            Some(constraint) => typed(constraint, origins),
            None => origins,
        }
    }

    /// What a variable file gives to a variable. One that does not parse may give anything.
    fn given(&self, file: &SourceFile, name: &str, at: &Position<'a>) -> Vec<Origin<'a>> {
        match file.document() {
            Ok(document) => document.body.value(name).map_or_else(Vec::new, |value| self.origins(value, at)),
            Err(_) if str::from_utf8(&file.bytes).is_ok_and(|text| !text.is_empty() && !text.contains(name)) => {
                Vec::new()
            }
            Err(_) => vec![Origin::Opaque(Nullness::Maybe)],
        }
    }

    fn call(&self, call: &Expr, at: &Position<'a>) -> Vec<Origin<'a>> {
        let expands = *call.kind() == Kind::Call { expands: true };
        let count = call.children().len();
        let argument = |index: usize| match index < count {
            true if expands && index + 1 == count => self.select(&self.origins(call.child(index), at), Selector::Any),
            true => self.origins(call.child(index), at),
            false => Vec::new(),
        };
        let all = || (0..count).flat_map(argument).collect::<Vec<_>>();
        let elements = |origins: Vec<Origin<'a>>| self.select(&origins, Selector::Any);
        let each = |origins: Vec<Origin<'a>>| vec![Origin::Each(self.distinct(origins).into())];
        match call.function_name().unwrap_or_default() {
            _ if call.calls(Property::GivesAnArgument) => all(),
            "coalesce" => without_null(all()),
            // Adding an empty collection records that the result is more than any one of the arguments.
            "merge" => [without_null(all()), each(Vec::new())].concat(),
            "element" => elements(argument(0)),
            "one" => [elements(argument(0)), vec![Origin::literal(Expr::null())]].concat(),
            "lookup" if count >= 2 => {
                let key = call.child(1).as_string();
                [self.select(&argument(0), key.as_deref().map_or(Selector::Any, Selector::Name)), argument(2)].concat()
            }
            _ if call.is_literal() => vec![Origin::Written(call.clone(), at.clone())],
            _ if call.calls(Property::GivesTheElements) => each(elements(all())),
            "compact" => each(without_null(elements(all()))),
            "chunklist" => each(each(elements(argument(0)))),
            "setproduct" => {
                let any_element = |list: &Expr| list.closed().index(&Expr::null());
                each(vec![Origin::Written(Expr::array(call.children().map(any_element)), at.clone())])
            }
            "slice" | "matchkeys" => each(elements(argument(0))),
            "zipmap" => each(elements(argument(1))),
            "flatten" => each(self.flatten(argument(0))),
            _ => vec![Origin::Written(call.clone(), at.clone())],
        }
    }

    fn flatten(&self, origins: Vec<Origin<'a>>) -> Vec<Origin<'a>> {
        let flat = |element: Origin<'a>| match &element {
            Origin::Each(_) => self.flatten(vec![element]),
            Origin::Written(list, _) if *list.kind() == Kind::Array => self.flatten(vec![element]),
            Origin::Typed(constraint, _) if matches!(constraint.function_name(), Some("list" | "set" | "tuple")) => {
                self.flatten(vec![element])
            }
            // `count` makes a list, which is flattened, and `for_each` a map, which is not.
            Origin::Object(object) if object.many && object.owner.body.value("count").is_some() => {
                self.flatten(vec![element])
            }
            Origin::Module { many: true, .. } => [self.flatten(vec![element.clone()]), vec![element]].concat(),
            // A part of a resource is flattened as a list of nested blocks. For any other attribute that does no harm.
            Origin::Object(object) if !object.parts.is_empty() => self.select(&[element], Selector::Any),
            _ => vec![element],
        };
        self.bounded(|| self.select(&origins, Selector::Any).into_iter().flat_map(flat).collect())
    }
}
