//! Follows each place that takes a secret back to the literals and variables that supply it.
//!
//! Unlike the [`Resolver`](super::Resolver), it does not ask what a value is, only what goes into it. So it passes
//! through any function and template, and takes every branch.

use std::collections::{HashMap, HashSet};

use crate::eval::Property;
use crate::hcl::{Block, Body, Expr, Kind};
use crate::project::{ModuleId, Ownership, Project, SourceFile};
use crate::secrets::{Certainty, SecretPart, Secrets, Selector, places};

/// Beyond either limit, more of a value counts as secret. They end the search in locals that hold themselves.
const DEEPEST_PATH: usize = 6;
const MOST_PARTS: usize = 256;

#[derive(Default)]
pub struct SecretSources<'a> {
    /// The strings, numbers and templates in the user's own files.
    pub literals: Vec<(&'a SourceFile, &'a Expr, Certainty)>,
    variables: Vec<(ModuleId, &'a str, SecretPart)>,
}

impl<'a> SecretSources<'a> {
    /// Searches `modules`, and ignores callers that are not among them.
    pub fn find(project: &'a Project, modules: &[ModuleId]) -> Self {
        let mut search = Search {
            project,
            modules: modules.iter().map(|&id| (id, None)).collect(),
            bindings: Vec::new(),
            waiting: Vec::new(),
            seen: HashMap::new(),
            seen_variables: HashSet::new(),
            found: Self::default(),
        };
        for &module in modules {
            for file in &project.modules[module].files {
                file.blocks().for_each(|(.., block)| search.visit_block(block, Scope { module, file, binding: None }));
            }
        }
        while let Some((expr, scope, part)) = search.waiting.pop() {
            search.follow(expr.bare(), scope, part);
        }
        search.found
    }

    /// The secret literals of a root and its modules, ready to take the values of the root's variables.
    pub fn of_root(project: &'a Project, root: ModuleId) -> Secrets {
        let (sources, mut secrets) = (Self::find(project, &Vec::from_iter(project.below(root))), Secrets::default());
        sources.literals.into_iter().for_each(|(_, literal, certainty)| secrets.add_literal(literal, certainty));
        let is_top = |module: ModuleId| module == root || project.sources_of(root).any(|source| source == module);
        for (_, name, part) in sources.variables.into_iter().filter(|(module, ..)| is_top(*module)) {
            secrets.expect_in_variable(name, part);
        }
        secrets
    }
}

/// Where an expression stands.
#[derive(Clone, Copy)]
struct Scope<'a> {
    module: ModuleId,
    file: &'a SourceFile,
    /// The innermost binding, as an index.
    binding: Option<usize>,
}

/// A name that stands for the elements of a collection.
#[derive(Clone, Copy)]
struct Binding<'a> {
    name: &'a str,
    /// The name of the element's key in a `for` expression.
    key: Option<&'a str>,
    /// The element is read as `NAME.value`, as with `each` and in a `dynamic` block.
    is_iterator: bool,
    collection: &'a Expr,
    outer: Scope<'a>,
}

/// What a module defines, by kind and name.
#[derive(Default)]
struct Definitions<'a> {
    /// For `var`, `type`, `local` and `output`. A variable has its default, and the values of variable files and tests.
    values: HashMap<(&'a str, &'a str), Vec<(&'a SourceFile, &'a Expr)>>,
    calls: HashMap<&'a str, Vec<(&'a SourceFile, &'a Block)>>,
}

impl<'a> Definitions<'a> {
    fn of(project: &'a Project, id: ModuleId) -> Self {
        let (module, mut all) = (&project.modules[id], Self::default());
        for file in &module.variable_files {
            file.document().into_iter().for_each(|document| all.add_each("var", file, &document.body));
        }
        for file in module.files.iter().chain(&module.tests) {
            for (.., block) in file.blocks() {
                let name = block.label(0);
                match block.ident() {
                    "variable" => {
                        all.add("var", name, file, block.body.value("default"));
                        all.add("type", name, file, block.body.value("type"));
                    }
                    "output" => all.add("output", name, file, block.body.value("value")),
                    "locals" => all.add_each("local", file, &block.body),
                    "variables" => all.add_each("var", file, &block.body),
                    "run" => block.body.blocks("variables").for_each(|inner| all.add_each("var", file, &inner.body)),
                    "module" => all.calls.entry(name).or_default().push((file, block)),
                    _ => {}
                }
            }
        }
        all
    }

    fn add(&mut self, kind: &'a str, name: &'a str, file: &'a SourceFile, value: Option<&'a Expr>) {
        self.values.entry((kind, name)).or_default().extend(value.map(|value| (file, value)));
    }

    fn add_each(&mut self, kind: &'a str, file: &'a SourceFile, body: &'a Body) {
        body.items.iter().for_each(|item| self.add(kind, item.name(), file, item.value()));
    }
}

struct Search<'a> {
    project: &'a Project,
    /// Most modules have no secret, so definitions are collected when they are first needed.
    modules: HashMap<ModuleId, Option<Definitions<'a>>>,
    bindings: Vec<Binding<'a>>,
    waiting: Vec<(&'a Expr, Scope<'a>, SecretPart)>,
    seen: HashMap<*const Expr, HashSet<SecretPart>>,
    seen_variables: HashSet<(ModuleId, &'a str, SecretPart)>,
    found: SecretSources<'a>,
}

/// Finding the places that take a secret.
impl<'a> Search<'a> {
    fn visit_block(&mut self, block: &'a Block, scope: Scope<'a>) {
        if block.ident() == "variable" {
            if let Some(certainty) = places::judge_variable(block) {
                self.want_variable(scope.module, block.label(0), whole(certainty));
            }
            return;
        }
        let inner = self.enter_block(block, scope);
        for item in &block.body.items {
            if let Some(nested) = item.as_block() {
                self.visit_block(nested, inner);
            } else if let Some(value) = item.value().filter(|value| !matches!(value.kind(), Kind::Bool(_) | Kind::Null))
            {
                if let Some(certainty) = places::judge_attribute(block, item.name(), value) {
                    self.want(value, inner, whole(certainty));
                }
                self.visit(value, if item.name() == "for_each" { scope } else { inner });
            }
        }
    }

    fn visit(&mut self, expr: &'a Expr, scope: Scope<'a>) {
        match expr.kind() {
            Kind::Object => {
                for (key, value) in expr.entries().into_iter().flatten() {
                    if let Some(certainty) = key.as_str().and_then(|key| places::judge_entry(expr, &key, value)) {
                        self.want(value, scope, whole(certainty));
                    }
                }
            }
            Kind::Call { .. } if expr.function_name() == Some("sensitive") => {
                self.want_all(expr.children(), scope, &whole(Certainty::Certain))
            }
            Kind::Template { .. } | Kind::Array | Kind::Call { .. } => {
                self.want_all(places::secret_pieces(expr), scope, &whole(Certainty::Possible))
            }
            _ => {}
        }
        let inner = self.enter_loop(expr, scope);
        expr.children().enumerate().for_each(|(at, child)| self.visit(child, if at == 0 { scope } else { inner }));
    }

    fn enter_block(&mut self, block: &'a Block, outer: Scope<'a>) -> Scope<'a> {
        let Some(collection) = block.body.value("for_each") else { return outer };
        let iterator = || block.body.value("iterator").and_then(Expr::as_name).unwrap_or(block.label(0));
        let name = if block.ident() == "dynamic" { iterator() } else { "each" };
        self.bind(Binding { name, key: None, is_iterator: true, collection, outer })
    }

    fn enter_loop(&mut self, expr: &'a Expr, outer: Scope<'a>) -> Scope<'a> {
        let Kind::For(clause) = expr.kind() else { return outer };
        self.bind(Binding {
            name: &clause.value,
            key: clause.key.as_deref(),
            is_iterator: false,
            collection: expr.child(0),
            outer,
        })
    }

    fn bind(&mut self, binding: Binding<'a>) -> Scope<'a> {
        self.bindings.push(binding);
        Scope { binding: Some(self.bindings.len() - 1), ..binding.outer }
    }
}

/// Following them back.
impl<'a> Search<'a> {
    fn want(&mut self, expr: &'a Expr, scope: Scope<'a>, mut part: SecretPart) {
        let seen = self.seen.entry(expr).or_default();
        part.path.truncate(if seen.len() < MOST_PARTS { DEEPEST_PATH } else { 0 });
        if seen.insert(part.clone()) {
            self.waiting.push((expr, scope, part));
        }
    }

    fn want_all(&mut self, all: impl IntoIterator<Item = &'a Expr>, scope: Scope<'a>, part: &SecretPart) {
        all.into_iter().for_each(|expr| self.want(expr, scope, part.clone()));
    }

    fn follow(&mut self, expr: &'a Expr, scope: Scope<'a>, part: SecretPart) {
        let key = part.path.first().and_then(Selector::name);
        let wants_keys = part.path.first() == Some(&Selector::Keys);
        match expr.kind() {
            Kind::String | Kind::Number | Kind::Key if key.is_none() => self.add_literal(expr, scope, part.certainty),
            Kind::Template { .. } if key.is_none() => {
                let is_text = expr.children().len() == 0;
                self.add_literal(expr, scope, if is_text { part.certainty } else { Certainty::Possible });
                // A template that shows where its secret is, such as a connection string, has no other.
                if places::secret_pieces(expr).is_empty() {
                    self.want_all(expr.children(), scope, &whole(Certainty::Possible));
                }
            }
            // After a splat, a key applies to each element.
            Kind::Array if key.is_some() => self.want_all(expr.children(), scope, &part),
            Kind::Array => self.want_all(expr.children(), scope, &below(&part)),
            Kind::Object if wants_keys => self.want_all(expr.children().step_by(2), scope, &below(&part)),
            Kind::Object => self.want_all(selected_entries(expr, &part), scope, &in_entry(&part)),
            Kind::Conditional => self.want_all(expr.children().skip(1), scope, &part),
            Kind::For(clause) => {
                let part = if clause.makes_object || key.is_none() { below(&part) } else { part.clone() };
                let results = expr.children().skip(1 + usize::from(clause.makes_object && !wants_keys));
                let inner = self.enter_loop(expr, scope);
                self.want_all(results.take(if clause.is_directive { usize::MAX } else { 1 }), inner, &part);
            }
            Kind::Call { .. } => self.follow_call(expr, scope, part),
            _ if expr.is_step() || expr.as_name().is_some() => self.follow_reference(expr, scope, part),
            _ => {}
        }
    }

    fn follow_call(&mut self, call: &'a Expr, scope: Scope<'a>, part: SecretPart) {
        let arguments = Vec::from_iter(call.children());
        let keeps_shape = [Property::GivesAnArgument, Property::GivesTheElements, Property::OnlyRearranges];
        match (call.function_name().unwrap_or_default(), &arguments[..]) {
            ("can" | "contains" | "length", _) => {}
            ("keys", [map]) => self.want_keys(map, scope, &part),
            ("lookup" | "element", [collection, key, default @ ..]) => {
                self.want(collection, scope, within([Selector::of(key.as_str().as_deref())], &part));
                self.want_all(default.iter().copied(), scope, &part);
            }
            ("values", [map]) => self.want(map, scope, within([Selector::Elements], &below(&part))),
            ("one", [list]) => self.want(list, scope, within([Selector::Elements], &part)),
            ("merge", _) => self.want_all(arguments, scope, &part),
            _ if keeps_shape.into_iter().any(|property| call.calls(property)) => self.want_all(arguments, scope, &part),
            // The name of a file is no secret.
            _ if call.calls(Property::ReadsFiles) => {
                self.want_all(call.children().skip(1), scope, &whole(Certainty::Possible))
            }
            (_, [only]) => self.want(only, scope, whole(part.certainty)),
            _ => self.want_all(arguments, scope, &whole(Certainty::Possible)),
        }
    }

    fn follow_reference(&mut self, expr: &'a Expr, scope: Scope<'a>, part: SecretPart) {
        let (root, steps) = expr.chain();
        let steps = steps.into_iter().filter(|step| !matches!(step.kind(), Kind::Splat { .. }));
        let keys = Vec::from_iter(steps.map(Expr::selected_name));
        let rest = |keys: &[Option<&str>]| within(keys.iter().copied().map(Selector::of), &part);
        let Some(name) = root.as_name() else { return self.want(root, scope, rest(&keys)) };

        let binding_of = |scope: Scope| scope.binding.map(|index| self.bindings[index]);
        let mut bindings = std::iter::successors(binding_of(scope), |binding| binding_of(binding.outer));
        let binding = bindings.find(|binding| binding.name == name || binding.key == Some(name));
        if let Some(Binding { key, is_iterator, collection, outer, .. }) = binding {
            match (is_iterator, &keys[..]) {
                (true, [Some("key")]) => self.want_keys(collection, outer, &part),
                _ if key == Some(name) => self.want_keys(collection, outer, &part),
                (true, [Some("value"), keys @ ..]) | (false, keys) => {
                    self.want(collection, outer, within([Selector::Elements], &rest(keys)))
                }
                _ => {}
            }
            return;
        }
        match (name, &keys[..]) {
            ("var", [Some(name), keys @ ..]) => self.want_variable(scope.module, name, rest(keys)),
            ("local", [Some(name), keys @ ..]) => self.want_definitions(scope.module, "local", name, &rest(keys)),
            ("module", [Some(name), keys @ ..]) => {
                let Some(call) = self.project.modules[scope.module].calls.iter().find(|call| call.name == *name) else {
                    return;
                };
                // An instance's key comes first, unless a splat took its place.
                let is_splat = expr.chain().1.get(1).is_some_and(|step| matches!(step.kind(), Kind::Splat { .. }));
                let keys = keys.get(usize::from(call.repeated && !is_splat)..);
                if let (Some(target), Some([Some(output), keys @ ..])) = (call.target, keys) {
                    self.want_definitions(target, "output", output, &rest(keys));
                }
            }
            _ => {}
        }
    }

    /// Keys are nearly always names, so they count only where they certainly are the secret.
    fn want_keys(&mut self, collection: &'a Expr, scope: Scope<'a>, part: &SecretPart) {
        if part.certainty == Certainty::Certain {
            self.want(collection, scope, within([Selector::Keys], &whole(part.certainty)));
        }
    }

    /// Follows a type constraint to the defaults of its `optional` attributes.
    fn want_defaults(&mut self, constraint: &'a Expr, scope: Scope<'a>, part: &SecretPart) {
        let (constraint, first) = (constraint.bare(), part.path.first());
        let (inner, part) = match (constraint.function_name(), &Vec::from_iter(constraint.children())[..]) {
            (Some("optional"), &[inner, ref default @ ..]) => {
                self.want_all(default.iter().copied(), scope, part);
                (vec![inner], part.clone())
            }
            _ if first == Some(&Selector::Keys) => return,
            (Some("object"), &[attributes]) => (selected_entries(attributes, part), in_entry(part)),
            // After a splat, a key applies to each element.
            (Some("list" | "set"), &[inner]) if first.and_then(Selector::name).is_some() => (vec![inner], part.clone()),
            (Some("list" | "set" | "map"), &[inner]) => (vec![inner], below(part)),
            (Some("tuple"), &[elements]) => (elements.children().collect(), below(part)),
            _ => return,
        };
        inner.into_iter().for_each(|inner| self.want_defaults(inner, scope, &part));
    }

    fn want_variable(&mut self, module: ModuleId, name: &'a str, part: SecretPart) {
        if !self.seen_variables.insert((module, name, part.clone())) {
            return;
        }
        self.want_definitions(module, "var", name, &part);
        let constraints = self.definitions(module).and_then(|all| all.values.get(&("type", name)).cloned());
        for (file, constraint) in constraints.into_iter().flatten() {
            self.want_defaults(constraint, Scope { module, file, binding: None }, &part);
        }
        for &(caller, index) in &self.project.modules[module].callers {
            let call = self.project.modules[caller].calls[index].name.as_str();
            let blocks = self.definitions(caller).and_then(|all| all.calls.get(call).cloned());
            for (file, block) in blocks.into_iter().flatten() {
                let scope = self.enter_block(block, Scope { module: caller, file, binding: None });
                self.want_all(block.body.value(name), scope, &part);
            }
        }
        self.found.variables.push((module, name, part));
    }

    fn want_definitions(&mut self, module: ModuleId, kind: &'a str, name: &'a str, part: &SecretPart) {
        let values = self.definitions(module).and_then(|all| all.values.get(&(kind, name)).cloned());
        for (file, value) in values.into_iter().flatten() {
            self.want(value, Scope { module, file, binding: None }, part.clone());
        }
    }

    fn definitions(&mut self, module: ModuleId) -> Option<&Definitions<'a>> {
        Some(self.modules.get_mut(&module)?.get_or_insert_with(|| Definitions::of(self.project, module)))
    }

    fn add_literal(&mut self, literal: &'a Expr, scope: Scope<'a>, certainty: Certainty) {
        // What a published module spells out is no secret of the user's.
        if self.project.modules[scope.module].ownership != Ownership::Remote {
            self.found.literals.push((scope.file, literal, certainty));
        }
    }
}

fn whole(certainty: Certainty) -> SecretPart {
    SecretPart { path: Vec::new(), certainty }
}

/// The values of an object in which the part may lie.
fn selected_entries<'a>(object: &'a Expr, part: &SecretPart) -> Vec<&'a Expr> {
    let key = part.path.first().and_then(Selector::name);
    let may_be_key = |own: &Expr| key.zip(own.as_str()).is_none_or(|(key, own)| key == own);
    object.entries().into_iter().flatten().filter(|(own, _)| may_be_key(own)).map(|(_, value)| value).collect()
}

/// An object that is secret as a whole has harmless entries too, such as a host beside a password.
fn in_entry(part: &SecretPart) -> SecretPart {
    if part.path.is_empty() { whole(Certainty::Possible) } else { below(part) }
}

/// The part as seen from one level further down.
fn below(part: &SecretPart) -> SecretPart {
    SecretPart { path: part.path.iter().skip(1).cloned().collect(), certainty: part.certainty }
}

/// The part as seen from the value in which `keys` lead to it.
fn within(keys: impl IntoIterator<Item = Selector>, part: &SecretPart) -> SecretPart {
    SecretPart { path: keys.into_iter().chain(part.path.iter().cloned()).collect(), certainty: part.certainty }
}
