//! The keys that a module's code reads from its inputs, with their fallbacks. For an input of type `any`, nothing else
//! says which keys it takes.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use serde_json::Value;

use super::{Bodies, ROOT};
use crate::hcl::{self, Expr, Kind};
use crate::model::ELEMENT;
use crate::schema::{Block, Field, Mode, Type, same_value};

/// These bound the work on code that is recursive, or that doubles a value again and again.
const MAX_CALL_DEPTH: usize = 4;
const MAX_PATH: usize = 12;
const MAX_FLOWS: usize = 64;

/// What a value holds of the inputs.
#[derive(Clone, PartialEq)]
enum Flow {
    Input(Vec<String>),
    Collection(Rc<Flows>),
    Object(Rc<Vec<(String, Flows)>>),
}

type Flows = Vec<Flow>;

/// What the reads of one path fall back on. `None` is a value that is not written out.
#[derive(Default)]
struct Fallbacks {
    if_absent: Vec<Option<Value>>,
    if_null: Vec<Option<Value>>,
}

type Reads = BTreeMap<Vec<String>, Fallbacks>;

/// The keys of each input of the submodule in `dir`. A key is `computed` if its default takes the place of null too.
pub fn of(bodies: &Bodies, dir: &str) -> BTreeMap<String, Block> {
    let mut reads = Reads::new();
    Tracer::new(bodies, dir, None, 0, &mut reads).run();
    let mut inputs = Block::default();
    for (path, fallbacks) in reads {
        let (mut block, Some((name, parents))) = (&mut inputs, path.split_last()) else { continue };
        let new = || Field::new(Type::Any, Mode::Optional);
        for parent in parents {
            block = block.fields.entry(parent.clone()).or_insert_with(new).used.get_or_insert_default();
        }
        let (if_absent, if_null) = (agreed(&fallbacks.if_absent), agreed(&fallbacks.if_null));
        let field = block.fields.entry(name.clone()).or_insert_with(new);
        field.computed = !fallbacks.if_null.is_empty() && if_absent.as_ref().is_none_or(Value::is_null);
        field.default = if field.computed { if_null } else { if_absent };
    }
    inputs.fields.into_iter().filter_map(|(name, field)| Some((name, field.used?))).collect()
}

/// Null and empty fallbacks often only guard a read that has its real default elsewhere.
fn agreed(fallbacks: &[Option<Value>]) -> Option<Value> {
    let mut real = fallbacks.iter().filter(|value| !value.as_ref().is_some_and(is_nothing));
    match real.next() {
        Some(first) => first.clone().filter(|_| real.all(|other| other == first)),
        None => fallbacks.first().cloned().flatten(),
    }
}

struct Tracer<'t, 'a> {
    bodies: &'t Bodies<'a>,
    dir: &'t str,
    /// What the call passes, in a module that the submodule calls.
    arguments: Option<HashMap<&'a str, Flows>>,
    depth: usize,
    reads: &'t mut Reads,
    locals: HashMap<&'a str, Flows>,
    bound: Vec<(&'a str, Flows)>,
}

impl<'t, 'a> Tracer<'t, 'a> {
    fn new(
        bodies: &'t Bodies<'a>,
        dir: &'t str,
        arguments: Option<HashMap<&'a str, Flows>>,
        depth: usize,
        reads: &'t mut Reads,
    ) -> Self {
        Self { bodies, dir, arguments, depth, reads, locals: HashMap::new(), bound: Vec::new() }
    }

    fn top_blocks(&self) -> impl Iterator<Item = &'a hcl::Block> + use<'t, 'a> {
        let items = self.bodies.get(self.dir).into_iter().flatten().flat_map(|body| &body.items);
        items.filter_map(hcl::Item::as_block)
    }

    fn run(&mut self) {
        for block in self.top_blocks() {
            if block.ident() != "variable" {
                self.block(block, "each");
            } else if block.body.value("nullable").and_then(Expr::as_bool) == Some(false) {
                let passed =
                    self.arguments.as_ref().and_then(|all| all.get(block.label(0))).cloned().unwrap_or_default();
                self.note_fallback(&passed, block.body.value("default").and_then(Expr::value), true);
            }
        }
    }

    fn block(&mut self, block: &'a hcl::Block, iterator: &'a str) {
        let outer = self.bound.len();
        if let Some(collection) = block.body.value("for_each") {
            let collection = self.flows(collection);
            let value = self.elements(&collection);
            self.bound.push((iterator, vec![Flow::Object(vec![("value".to_owned(), value)].into())]));
        }
        let mut arguments = HashMap::new();
        for item in &block.body.items {
            if let Some(value) = item.value().filter(|_| item.name() != "for_each") {
                arguments.insert(item.name(), self.flows(value));
            } else if let Some(inner) = item.as_block() {
                self.block(inner, inner.body.value("iterator").map_or(inner.label(0), Expr::text));
            }
        }
        let source = block.body.value("source").and_then(Expr::as_string);
        if let Some(source) = source.filter(|source| block.ident() == "module" && source.starts_with('.'))
            && self.depth < MAX_CALL_DEPTH
        {
            Tracer::new(self.bodies, &joined(self.dir, &source), Some(arguments), self.depth + 1, self.reads).run();
        }
        self.bound.truncate(outer);
    }

    fn flows(&mut self, expr: &'a Expr) -> Flows {
        let expr = expr.bare();
        let mut flows = match expr.kind() {
            Kind::Name => {
                let binding = self.bound.iter().rfind(|(name, _)| *name == expr.text());
                binding.map(|(_, flows)| flows.clone()).unwrap_or_default()
            }
            _ if expr.is_step() => self.step(expr),
            Kind::Array => vec![Flow::Collection(self.of_children(expr).into())],
            Kind::Object => {
                let entries = expr.entries().unwrap_or_default().into_iter();
                let entries = entries.map(|(key, value)| (key.as_string().unwrap_or_default(), self.flows(value)));
                vec![Flow::Object(Vec::from_iter(entries).into())]
            }
            Kind::Conditional => {
                self.flows(expr.child(0));
                let [then, otherwise] = [1, 2].map(|index| self.flows(expr.child(index)));
                if expr.child(0).proves_not_null(expr.child(1), true) {
                    self.note_fallback(&then, expr.child(2).value(), true);
                }
                [then, otherwise].concat()
            }
            Kind::For(clause) => {
                let collection = self.flows(expr.child(0));
                let (outer, elements) = (self.bound.len(), self.elements(&collection));
                self.bound.extend(clause.key.as_deref().map(|key| (key, Flows::new())));
                self.bound.push((&clause.value, elements));
                let parts = Vec::from_iter(expr.children().skip(1).map(|part| self.flows(part)));
                self.bound.truncate(outer);
                Vec::from_iter(parts.into_iter().nth(clause.makes_object.into()).map(|it| Flow::Collection(it.into())))
            }
            Kind::Call { expands } => self.call(expr, *expands),
            _ => {
                self.of_children(expr);
                Flows::new()
            }
        };
        flows.dedup();
        flows.truncate(MAX_FLOWS);
        flows
    }

    fn of_children(&mut self, expr: &'a Expr) -> Flows {
        expr.children().flat_map(|child| self.flows(child)).collect()
    }

    fn step(&mut self, step: &'a Expr) -> Flows {
        match (step.child(0).as_name(), step.selected_name(), &self.arguments) {
            (Some("var"), Some(name), None) => return vec![Flow::Input(vec![name.to_owned()])],
            (Some("var"), Some(name), Some(arguments)) => return arguments.get(name).cloned().unwrap_or_default(),
            (Some("local"), Some(name), _) => return self.local(name),
            _ => {}
        }
        let base = self.flows(step.child(0));
        step.children().skip(1).for_each(|key| drop(self.flows(key)));
        match step.selected_name() {
            Some(name) => self.select(&base, name),
            None => self.elements(&base),
        }
    }

    fn local(&mut self, name: &'a str) -> Flows {
        if let Some(known) = self.locals.get(name) {
            return known.clone();
        }
        self.locals.insert(name, Flows::new());
        let value =
            self.top_blocks().filter(|block| block.ident() == "locals").find_map(|block| block.body.value(name));
        let bound = std::mem::take(&mut self.bound);
        let flows = value.map(|value| self.flows(value)).unwrap_or_default();
        self.bound = bound;
        self.locals.insert(name, flows.clone());
        flows
    }

    fn call(&mut self, call: &'a Expr, expands: bool) -> Flows {
        let mut arguments = Vec::from_iter(call.children().map(|argument| self.flows(argument)));
        if let Some(last) = arguments.last_mut().filter(|_| expands) {
            *last = self.elements(last);
        }
        let fallback = call.children().next_back().and_then(Expr::value);
        match (call.function_name().unwrap_or_default(), &arguments[..]) {
            ("try", [first, _, ..]) => {
                if call.child(0).bare().selected_name().is_some() {
                    self.note_fallback(first, fallback, false);
                }
                arguments.concat()
            }
            ("lookup", [object, _, default @ ..]) => {
                let found = self.select(object, &call.child(1).as_string().unwrap_or(ELEMENT.to_owned()));
                if !default.is_empty() {
                    self.note_fallback(&found, fallback, false);
                }
                [found, default.concat()].concat()
            }
            ("element" | "one", [list, ..]) => self.elements(list),
            ("flatten", [list]) => {
                let flat = self.elements(list).into_iter().flat_map(|element| match element {
                    Flow::Collection(inner) => inner.to_vec(),
                    other => vec![other],
                });
                vec![Flow::Collection(Vec::from_iter(flat).into())]
            }
            ("coalesce", [first, _, ..]) => {
                self.note_fallback(first, fallback, true);
                arguments.concat()
            }
            ("coalesce" | "coalescelist" | "concat" | "merge" | "tolist" | "tomap" | "toset" | "values", _) => {
                arguments.concat()
            }
            _ => Flows::new(),
        }
    }

    fn note_fallback(&mut self, flows: &Flows, fallback: Option<Value>, is_for_null: bool) {
        for flow in flows {
            if let Flow::Input(path) = flow {
                let Fallbacks { if_absent, if_null } = self.reads.entry(path.clone()).or_default();
                if is_for_null { if_null } else { if_absent }.push(fallback.clone());
            }
        }
    }

    fn elements(&mut self, flows: &Flows) -> Flows {
        self.select(flows, ELEMENT)
    }

    fn select(&mut self, flows: &Flows, name: &str) -> Flows {
        let select = |flow: &Flow| match flow {
            Flow::Input(path) if path.len() < MAX_PATH => {
                let path = [path, &[name.to_owned()][..]].concat();
                self.reads.entry(path.clone()).or_default();
                vec![Flow::Input(path)]
            }
            Flow::Input(_) => Flows::new(),
            Flow::Collection(elements) => elements.to_vec(),
            Flow::Object(entries) => {
                let named = entries.iter().filter(|(key, _)| key == name || name == ELEMENT);
                named.flat_map(|(_, flows)| flows.clone()).collect()
            }
        };
        flows.iter().flat_map(select).take(MAX_FLOWS).collect()
    }
}

/// The submodule that a local `source` leads to.
pub(super) fn joined(dir: &str, source: &str) -> String {
    let mut parts = Vec::new();
    for part in dir.split('/').chain(source.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    if parts.is_empty() { ROOT.to_owned() } else { parts.join("/") }
}

fn is_nothing(value: &Value) -> bool {
    same_value(value, &Value::Null) && !value.is_boolean() && !value.is_number()
}
