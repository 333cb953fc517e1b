//! Works out Terragrunt's expressions as far as that takes no program and no network.
//!
//! A reference is first followed to the code that it names, so that the place where a value is written stays known.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::files::Files;
use crate::base::paths::resolved;
use crate::eval::instantiate;
use crate::hcl::{Block, Body, Document, Expr, Kind, to_text};
use crate::project::call_graph::SourceFile;
use crate::project::template::Span;
use crate::project::walk::UNIT_FILE;

/// These bound the stack, the time and the memory for one unit. Past them, a value counts as unknown.
const MAX_DEPTH: usize = 96;
const MAX_STEPS: usize = 200_000;
const MAX_VALUE_BYTES: usize = 1 << 20;

/// One file, as one unit reads it.
pub struct Scope {
    pub file: Arc<SourceFile>,
    /// What `get_terragrunt_dir()` gives.
    pub dir: PathBuf,
    /// The directory of the file as it was named, where `file()` starts.
    pub base: PathBuf,
    is_included: bool,
    /// The names that come from outside: a stack's `values`, or the variables of a template.
    names: Option<Value>,
    includes: OnceCell<Vec<Include>>,
    /// The expressions that were evaluated, each with its value.
    known: RefCell<HashMap<Evaluation, (Expr, Expr)>>,
}

/// The address and length of an expression's text, and whether it may use the environment.
type Evaluation = (usize, usize, bool);

pub struct Include {
    pub block: Block,
    /// `None` if the file could not be found.
    pub scope: Option<Rc<Scope>>,
}

#[derive(Clone)]
pub enum Value {
    Code(Expr, Rc<Scope>),
    /// What `read_terragrunt_config` or an exposed include gives.
    Config(Rc<Scope>),
    Map(Rc<[(String, Value)]>),
    Unknown,
    /// It has no value, so `try` passes over it.
    Missing,
}

/// Evaluates for one unit.
pub struct Evaluator<'a> {
    pub files: &'a Files<'a>,
    /// What `get_original_terragrunt_dir()` gives.
    pub original: PathBuf,
    /// The directories that a stack generates, each with the one that it is copied from. The innermost is last.
    copies: Vec<(PathBuf, PathBuf)>,
    pub reads: RefCell<BTreeMap<PathBuf, Arc<SourceFile>>>,
    /// Paths are taken from the environment of this run. Inputs never are, since another run has another.
    pub sees_environment: Cell<bool>,
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl Scope {
    pub fn new(file: Arc<SourceFile>, dir: &Path, names: Option<Value>) -> Self {
        let (dir, base, (includes, known)) = (dir.to_owned(), dir.to_owned(), Default::default());
        Self { file, dir, base, is_included: false, names, includes, known }
    }

    /// The scope of a template that this one renders.
    pub fn of_template(&self, file: Arc<SourceFile>, variables: Value) -> Rc<Self> {
        Rc::new(Self { base: self.base.clone(), ..Self::new(file, &self.dir, Some(variables)) })
    }

    pub fn body(&self) -> Option<&Body> {
        Some(&self.file.document().ok()?.body)
    }

    pub fn blocks(&self, ident: &str) -> impl Iterator<Item = &Block> {
        self.body().into_iter().flat_map(move |body| body.blocks(ident))
    }

    /// Where a slice of the file's text stands. Any other text is placed at the file's start.
    pub fn span(&self, text: &str) -> Span {
        let range = self.file.document().ok().and_then(|document| document.range_of(text));
        Span { host: self.file.path.clone(), range: range.unwrap_or_default() }
    }
}

impl Value {
    pub fn map(entries: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Self {
        Self::Map(entries.into_iter().map(|(name, value)| (name.into(), value)).collect())
    }

    /// The attributes of these bodies.
    pub fn of<'b>(bodies: impl IntoIterator<Item = &'b Body>, scope: &Rc<Scope>) -> Self {
        let items = bodies.into_iter().flat_map(|body| &body.items);
        Self::map(items.filter_map(|item| Some((item.name(), Self::Code(item.value()?.clone(), scope.clone())))))
    }
}

pub fn unknown() -> Expr {
    Expr::name("unknown")
}

pub fn missing() -> Expr {
    Expr::error("it does not exist")
}

impl<'a> Evaluator<'a> {
    pub fn new(files: &'a Files<'a>, original: &Path, copies: Vec<(PathBuf, PathBuf)>) -> Self {
        let (reads, sees_environment, depth, steps) = Default::default();
        Self { files, original: original.to_owned(), copies, reads, sees_environment, depth, steps }
    }

    /// Where a path is on the disk, before any stack is generated.
    pub fn real(&self, path: &Path) -> PathBuf {
        let copied = |(copy, source): &(PathBuf, PathBuf)| Some(source.join(path.strip_prefix(copy).ok()?));
        self.copies.iter().rev().find_map(copied).unwrap_or_else(|| path.to_owned())
    }

    pub fn read(&self, path: &Path) -> Option<Arc<SourceFile>> {
        let file = self.files.get(&self.real(path))?;
        self.reads.borrow_mut().insert(file.path.clone(), file.clone());
        Some(file)
    }

    /// The file as plain text, which can be edited under any name.
    pub fn as_text(&self, file: &SourceFile) -> Option<Arc<SourceFile>> {
        let text = self.files.once(&file.inner_path("text"), || {
            let editable = file.editable || self.files.reader.may_edit_any(&file.path);
            Some(SourceFile { editable, document: Ok(Document::plain(&file.bytes)?), ..file.clone() })
        })?;
        self.reads.borrow_mut().insert(text.path.clone(), text.clone());
        Some(text)
    }

    pub fn with_environment<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.sees_environment.replace(true);
        let result = work();
        self.sees_environment.set(before);
        result
    }

    pub fn bounded<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let depth = self.depth.replace(self.depth.get() + 1);
        self.steps.update(|steps| steps + 1);
        let result = (depth < MAX_DEPTH && self.steps.get() < MAX_STEPS).then(work);
        self.depth.set(depth);
        result
    }

    /// A path or a setting, which may come from the environment.
    pub fn setting(&self, value: &Value) -> Option<String> {
        self.with_environment(|| to_text(&self.force(value).value()?))
    }

    pub fn text(&self, expr: &Expr, scope: &Rc<Scope>) -> Option<String> {
        self.setting(&Value::Code(expr.clone(), scope.clone()))
    }

    pub fn includes<'s>(&self, scope: &'s Rc<Scope>) -> &'s [Include] {
        scope.includes.get_or_init(|| {
            // The path cannot depend on an include, so it is worked out in a scope that has none.
            let alone = Rc::new(Scope::new(scope.file.clone(), &scope.dir, scope.names.clone()));
            _ = alone.includes.set(Vec::new());
            let included = |block: &Block| {
                let path = resolved(&scope.dir, &self.text(block.body.value("path")?, &alone)?);
                let inner = Scope::new(self.read(&path)?, &scope.dir, scope.names.clone());
                Some(Rc::new(Scope { base: path.parent()?.to_owned(), is_included: true, ..inner }))
            };
            let blocks = scope.blocks("include").filter(|_| !scope.is_included);
            blocks.map(|block| Include { scope: included(block), block: block.clone() }).collect()
        })
    }

    /// The code that an expression stands for, without computing anything.
    pub fn follow(&self, expr: &Expr, scope: &Rc<Scope>) -> Value {
        let expr = expr.bare();
        let followed = self.bounded(|| self.step(expr, scope)).unwrap_or(Some(Value::Unknown));
        followed.unwrap_or_else(|| Value::Code(expr.clone(), scope.clone()))
    }

    pub fn followed(&self, value: &Value) -> Value {
        match value {
            Value::Code(expr, scope) => self.follow(expr, scope),
            other => other.clone(),
        }
    }

    /// `None` if the expression leads nowhere else.
    fn step(&self, expr: &Expr, scope: &Rc<Scope>) -> Option<Value> {
        let key = |key: &Expr| to_text(&self.evaluate(key, scope).value()?);
        let arguments = Vec::from_iter(expr.children());
        Some(match (expr.kind(), expr.as_name().or(expr.function_name()), &arguments[..]) {
            (Kind::Name, Some("local"), _) => self.select(&Value::Config(scope.clone()), "locals"),
            (Kind::Name, Some("include"), _) => {
                let config = |include: &Include| include.scope.clone().map_or(Value::Unknown, Value::Config);
                match self.includes(scope) {
                    [only] if only.block.label(0).is_empty() => config(only),
                    all => Value::map(all.iter().map(|include| (include.block.label(0), config(include)))),
                }
            }
            (Kind::Name, Some(name), _) => match scope.names.as_ref().map(|names| self.select(names, name)) {
                None | Some(Value::Missing) if ["values", "dependency", "feature"].contains(&name) => Value::Unknown,
                None | Some(Value::Missing) => return None,
                Some(value) => value,
            },
            (Kind::Attribute { .. } | Kind::Index, _, [base, index @ ..]) if !base.is_in_splat() => {
                let name = expr.attribute_name().map(str::to_owned).or_else(|| key(index.first()?))?;
                match self.follow(base, scope) {
                    Value::Code(same, _) if same.root().as_name().is_some() && same.is(base.bare()) => return None,
                    base => self.select(&base, &name),
                }
            }
            (Kind::Conditional, _, [condition, then, otherwise]) => {
                self.follow(if self.evaluate(condition, scope).as_bool()? { then } else { otherwise }, scope)
            }
            (Kind::Call { .. }, Some("try"), options) => {
                let mut options = options.iter().map(|option| self.follow(option, scope));
                let fails = |option: &Value| match option {
                    Value::Code(..) => self.force(option).as_error().is_some(),
                    other => matches!(other, Value::Missing),
                };
                options.find(|option| !fails(option)).unwrap_or(Value::Missing)
            }
            (Kind::Call { .. }, Some("lookup"), [map, name, default]) => match self.follow(map, scope) {
                Value::Code(same, _) if same.is(map.bare()) => return None,
                map => match self.select(&map, &key(name)?) {
                    Value::Missing => self.follow(default, scope),
                    found => found,
                },
            },
            (Kind::Call { .. }, Some("read_terragrunt_config"), [path, default @ ..]) => {
                let Some(path) = self.text(path, scope).map(|path| resolved(&scope.dir, &path)) else {
                    let fails = self.evaluate(path, scope).as_error().is_some();
                    return Some(if fails { Value::Missing } else { Value::Unknown });
                };
                let path = if self.real(&path).is_dir() { path.join(UNIT_FILE) } else { path };
                match (self.read(&path), default) {
                    (Some(file), _) => Value::Config(Rc::new(Scope::new(file, path.parent()?, None))),
                    (None, [default]) => self.follow(default, scope),
                    (None, _) => Value::Missing,
                }
            }
            _ => return None,
        })
    }

    pub fn select(&self, value: &Value, key: &str) -> Value {
        match self.followed(value) {
            Value::Map(entries) => {
                entries.iter().rfind(|(name, _)| name == key).map_or(Value::Missing, |(_, value)| self.followed(value))
            }
            Value::Config(scope) => {
                let bodies = || scope.blocks(key).map(|block| &block.body);
                let labelled = |block: &Block| (block.label(0).to_owned(), Value::of([&block.body], &scope));
                match (key, scope.body().map(|body| body.value(key))) {
                    ("dependency", _) | (_, None) => Value::Unknown,
                    ("inputs", _) if !self.includes(&scope).is_empty() => Value::Unknown,
                    (_, Some(Some(value))) => self.follow(value, &scope),
                    ("generate", _) => Value::map(scope.blocks(key).map(labelled)),
                    _ if key == "locals" || bodies().next().is_some() => Value::of(bodies(), &scope),
                    _ => Value::Missing,
                }
            }
            Value::Code(ref object, scope) if let Some(entries) = object.entries() => {
                let found = entries.into_iter().rev().find_map(|(name, value)| {
                    match self.evaluate(name, &scope).value().as_ref().and_then(to_text) {
                        Some(name) => (name == key).then(|| self.follow(value, &scope)),
                        None => Some(Value::Unknown),
                    }
                });
                found.unwrap_or(Value::Missing)
            }
            Value::Code(ref call, scope) if let Some(maps) = call.arguments_of("merge") => {
                let select = |map: &Expr| self.bounded(|| self.select(&Value::Code(map.clone(), scope.clone()), key));
                let mut found = maps.into_iter().rev().map(|map| select(map).unwrap_or(Value::Unknown));
                found.find(|found| !matches!(found, Value::Missing)).unwrap_or(Value::Missing)
            }
            Value::Code(expr, scope) => match self.evaluate(&expr, &scope).index(&Expr::string(key)).simplified() {
                found if found.as_error().is_some() => Value::Missing,
                found if found.is_step() => Value::Unknown,
                found => Value::Code(found, scope),
            },
            other => other,
        }
    }

    /// The keys of an object that are in sight, and whether those are all.
    pub fn keys(&self, value: &Value) -> (Vec<String>, bool) {
        match self.followed(value) {
            Value::Map(entries) => (entries.iter().map(|(name, _)| name.clone()).collect(), true),
            Value::Code(ref call, scope) if let Some(maps) = call.arguments_of("merge") => {
                let keys = |map: &Expr| self.bounded(|| self.keys(&Value::Code(map.clone(), scope.clone())));
                let (keys, whole): (Vec<_>, Vec<_>) = maps.into_iter().map(|map| keys(map).unwrap_or_default()).unzip();
                (keys.concat(), !whole.contains(&false))
            }
            Value::Code(expr, scope) => {
                let object = if expr.entries().is_some() { expr } else { self.evaluate(&expr, &scope) };
                let Some(entries) = object.entries() else { return (Vec::new(), object.is_null()) };
                let keys = entries.iter().filter_map(|(key, _)| to_text(&self.evaluate(key, &scope).value()?));
                let keys = Vec::from_iter(keys);
                let is_whole = keys.len() == entries.len();
                (keys, is_whole)
            }
            _ => (Vec::new(), false),
        }
    }

    /// Every branch that the expression can take, whatever the environment. The one that this run's takes is first.
    pub fn branches(&self, value: &Value) -> Vec<Value> {
        match self.followed(value) {
            Value::Code(ref choice, scope) if let Some((condition, then, otherwise)) = choice.branches() => {
                let is_other = self.text(condition, &scope).is_some_and(|holds| holds == "false");
                let order = if is_other { [otherwise, then] } else { [then, otherwise] };
                let below = |branch: &Expr| self.bounded(|| self.branches(&Value::Code(branch.clone(), scope.clone())));
                order.into_iter().flat_map(|branch| below(branch).unwrap_or(vec![Value::Unknown])).collect()
            }
            other => vec![other],
        }
    }

    /// The value, folded as far as it goes.
    pub fn force(&self, value: &Value) -> Expr {
        let object = |entries: Vec<(&str, Value)>| {
            let entry = |(name, value)| {
                let value = Some(self.force(&value)).filter(|value| value.as_error().is_none());
                crate::hcl::Entry::keyed(Expr::key(name), value.unwrap_or_else(unknown))
            };
            self.bounded(|| Expr::object(&Vec::from_iter(entries.into_iter().map(entry)), true)).unwrap_or_else(unknown)
        };
        match value {
            Value::Code(expr, scope) => self.evaluate(expr, scope),
            Value::Map(entries) => object(entries.iter().map(|(name, value)| (&**name, value.clone())).collect()),
            Value::Config(_) => object(["locals", "inputs"].map(|key| (key, self.select(value, key))).into()),
            Value::Unknown => unknown(),
            Value::Missing => missing(),
        }
    }

    pub fn evaluate(&self, expr: &Expr, scope: &Rc<Scope>) -> Expr {
        if expr.children().len() == 0 && expr.is_literal() {
            return expr.clone();
        }
        let key = (expr.text().as_ptr().addr(), expr.text().len(), self.sees_environment.get());
        if let Some((_, known)) = scope.known.borrow().get(&key) {
            return known.clone();
        }
        // The code is kept so that its address is not used again. A cycle finds the value unknown.
        scope.known.borrow_mut().insert(key, (expr.clone(), unknown()));
        let value = self.bounded(|| instantiate(expr, &mut |node: &Expr| self.resolve(node, scope)));
        let value = value.filter(|value| value.text().len() < MAX_VALUE_BYTES).unwrap_or_else(unknown);
        scope.known.borrow_mut().insert(key, (expr.clone(), value.clone()));
        value
    }

    fn resolve(&self, node: &Expr, scope: &Rc<Scope>) -> Option<Expr> {
        match node.function_name() {
            Some("read_terragrunt_config") => Some(self.force(&self.follow(node, scope))),
            Some(name) => self.call(name, node, scope),
            None if node.is_step() || node.as_name().is_some() => match self.follow(node, scope) {
                Value::Code(same, _) if same.is(node) => None,
                other => Some(self.force(&other)),
            },
            None => None,
        }
    }
}
