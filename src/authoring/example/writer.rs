//! Writes one example of one rule.

use semver::Version;
use serde_json::Value;

use super::guard::{self, Assignment};
use super::versions::Versions;
use crate::authoring::sketch::Sketch;
use crate::hcl::{self, Expr};
use crate::rules::{Conversion, Convert, Operation, Pack, Relink, Remove, Reshape, Rule, Set, SetValue, Shape};
use crate::schema::{Block, Field, Mode, Schema, SchemaSet, Subject, Type};

/// The value of every argument that an example is not about.
const FILLER: &str = "var.other";
pub const VARIABLES: &str = "variable \"other\" {}\n\nvariable \"items\" {\n  type = list(any)\n}\n";

/// How an example uses the path: it sets it to a literal or a variable, sets it in a `dynamic` block, or reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Literal,
    Variable,
    Dynamic,
    Reference,
}

pub struct Example<'r> {
    /// The top-level rule.
    pub rule: &'r Rule,
    /// The rule that the example is about: `rule` itself, or one nested in it.
    pub focus: &'r Rule,
    pub form: Form,
    pub text: String,
    /// Whether the schema and the guard say that the rule applies.
    pub must_fire: bool,
    /// Whether it was written from a schema, and so has all that its type requires.
    pub is_complete: bool,
    /// Whether it holds a made-up value, which a provider's validators may refuse.
    pub guessed: bool,
}

pub struct Writer<'r, 's> {
    rule: &'r Rule,
    focus: &'r Rule,
    type_name: &'s str,
    /// Without one, every path is taken to be blocks that end in an argument.
    schema: Option<&'s Schema>,
    versions: &'s Versions,
}

impl<'r: 's, 's> Writer<'r, 's> {
    /// A writer for `rule`, or for one `nested` in it. `None` if there are schemas and none has the path.
    pub fn new(
        pack: &Pack,
        schemas: &'s SchemaSet,
        rule: &'r Rule,
        nested: Option<&'r Rule>,
        versions: &'s Versions,
    ) -> Option<Self> {
        let focus = nested.unwrap_or(rule);
        let is_old = |version: &&Version| {
            version.major + 1 >= pack.major && rule.removed.as_ref().is_none_or(|at| *version < at)
        };
        let mut known: Vec<_> = schemas.keys().filter(is_old).collect();
        if known.is_empty() || rule.unchecked {
            let is_simple = !rule.type_name.contains('*') && nested.is_none();
            return is_simple.then_some(Self { rule, focus, type_name: &rule.type_name, schema: None, versions });
        }
        let operation = &focus.operation;
        let needed = if matches!(operation, Operation::Set(_)) { operation.parent() } else { operation.path() };
        known.sort_by_key(|version| (**version > versions.to, Some(*version) != pack.from.as_ref()));
        known.into_iter().map(|version| &schemas[version]).find_map(|schema| {
            let mut types = schema.matching(rule.subject, &rule.type_name).into_iter();
            let (type_name, _) = types.find(|(_, block)| needed.is_empty() || block.field(needed).is_some())?;
            Some(Self { rule, focus, type_name, schema: Some(schema), versions })
        })
    }

    /// The blocks and variables are named after `name`. `None` for a form that does not fit the rule.
    pub fn example(&self, form: Form, name: &str) -> Option<Example<'r>> {
        let (block, operation) = (self.block(), &self.focus.operation);
        let (path, parents) = (operation.path(), operation.parent());
        let field = block.and_then(|block| block.field(path));
        let writable = |end| block.is_none_or(|b| b.field(&path[..end]).is_some_and(|f| f.settable() && f.is_block()));
        let is_set = matches!(operation, Operation::Set(_));
        let can_write = (1..path.len()).all(writable)
            && (is_set || path.is_empty() || block.is_none() || field.is_some_and(|f| f.settable() && path != ["id"]));
        let is_block =
            field.map_or_else(|| takes_block(operation), |field| field.is_block() && !takes_value(operation));
        let only_reads = matches!(operation, Operation::Convert(c) if c.from == c.to && c.default.is_none()
            && matches!(c.value, Conversion::Same));

        let mut sketch = Sketch::minimal(block, FILLER);
        let guards = [self.rule, self.focus].map(|rule| guard::satisfy(rule, block, self.versions));
        let mut assignment: Assignment =
            guards.iter().flatten().flatten().map(|(p, v)| (p.clone(), v.clone())).collect();
        let (own, mut guessed) = match assignment.remove(&path.into()).filter(|value| !value.is_null()) {
            Some(value) => (value, true),
            None => sample(operation, field),
        };
        if let Operation::Extract(extract) = &self.rule.operation {
            // A nested rule has no example if its source is only written by an earlier nested rule.
            extract.names.contains(&path[0]).then_some(())?;
        }
        for (path, value) in assignment.iter().filter(|(path, value)| !path.is_empty() && !value.is_null()) {
            guessed |= !value.is_boolean();
            self.put(&mut sketch, path, value);
        }

        let (mut before, mut after) = (String::new(), String::new());
        let value = match (form, operation) {
            (Form::Reference, _) => {
                after = format!("\nlocals {{\n{name} = {}\n}}\n", self.reference(name)?);
                None
            }
            _ if !can_write || only_reads => return None,
            (Form::Literal, _) if path.is_empty() => None,
            (Form::Dynamic, _) if !is_block && parents.is_empty() => return None,
            (_, _) if path.is_empty() => return None,
            (Form::Variable, _) if is_block || block.is_some() && field.is_none() => return None,
            (Form::Variable, Operation::Set(Set { value: SetValue::Block, .. })) => return None,
            (Form::Literal | Form::Dynamic, Operation::Set(_)) => None,
            (Form::Literal, Operation::Relink(relink)) if let Some((source, link)) = self.link(relink, field, name) => {
                before = source;
                Some(link)
            }
            (Form::Literal, Operation::Relink(_)) => Some(Expr::from_value(&own).text().to_owned()),
            _ if is_block => None,
            (Form::Literal, _) => Some(Expr::from_value(&own).text().to_owned()),
            (Form::Variable, _) => {
                let kind = field.map(|field| &field.kind).filter(|kind| kind.block().is_none());
                before = format!("variable \"{name}\" {{\ntype = {}\n}}\n\n", kind.unwrap_or(&Type::Any));
                Some(format!("var.{name}"))
            }
            (Form::Dynamic, _) => Some(format!("{}.value.{}", parents[parents.len() - 1], path[parents.len()])),
        };
        if form != Form::Reference {
            let innermost = sketch.open(block, if is_block && !is_set { path } else { parents }, FILLER);
            if form == Form::Dynamic && !(is_set && parents.is_empty()) {
                innermost.for_each = Some("var.items".into());
            }
            if is_block && !is_set {
                fill_one_argument(innermost, field, operation);
            }
            match (value, path.last()) {
                (Some(value), Some(leaf)) => {
                    innermost.blocks.remove(leaf);
                    innermost.values.insert(leaf.clone(), value);
                }
                (None, Some(leaf)) if is_set && field.is_some_and(|field| field.mode == Mode::Unknown) => {
                    innermost.values.remove(leaf);
                }
                // An argument that the old version required is never absent.
                (None, _) if is_set && sketch.has(path) => return None,
                _ => {}
            }
        }
        let header = match self.rule.subject {
            Subject::Provider => {
                sketch.values.insert("alias".into(), hcl::quote(name));
                format!("provider \"{}\"", self.type_name)
            }
            subject => format!("{} \"{}\" \"{name}\"", subject.keyword(), self.type_name),
        };
        // A guard may also depend on an argument that the schema requires, whose value here is unknown.
        let is_unguarded = self.rule.when.is_none() && self.focus.when.is_none();
        Some(Example {
            rule: self.rule,
            focus: self.focus,
            form,
            text: hcl::format(&format!("{before}{}{after}", sketch.render(&header))),
            is_complete: block.is_some(),
            must_fire: form == Form::Literal && block.is_some() && is_unguarded && !may_leave_as_is(operation),
            guessed: guessed && form == Form::Literal && !is_set && !is_block,
        })
    }

    fn block(&self) -> Option<&Block> {
        self.schema?.get(self.rule.subject, self.type_name)
    }

    /// The resource that a `relink` takes its value from, and the reference to it. `None` if the schema lacks its type.
    fn link(&self, relink: &Relink, field: Option<&Field>, name: &str) -> Option<(String, String)> {
        let (type_name, attribute) = &relink.sources[0];
        let block = match self.schema {
            Some(schema) => Some(schema.get(Subject::Resource, type_name)?),
            None => None,
        };
        let source = Sketch::minimal(block, FILLER).render(&format!("resource \"{type_name}\" \"{name}_source\""));
        let link = format!("{type_name}.{name}_source.{attribute}");
        Some((
            source + "\n",
            if field.is_some_and(|field| field.kind.is_list_or_set()) { format!("[{link}]") } else { link },
        ))
    }

    fn put(&self, sketch: &mut Sketch, path: &[String], value: &Value) {
        let block = self.block();
        if block.and_then(|block| block.field(path)).is_some_and(Field::is_block) {
            sketch.open(block, path, FILLER);
        } else if let Some((leaf, parents)) = path.split_last() {
            sketch.open(block, parents, FILLER).values.insert(leaf.clone(), Expr::from_value(value).text().to_owned());
        }
    }

    /// A read of the rule's path, for the rules that promise to rewrite one.
    fn reference(&self, name: &str) -> Option<String> {
        let operation = &self.focus.operation;
        let path = operation.path();
        let field = self.block().map(|block| block.field(path));
        let reads = match operation {
            Operation::Convert(convert) => convert.read.is_some() || matches!(convert.value, Conversion::Same),
            Operation::Relink(Relink { read, .. }) | Operation::Reshape(Reshape { read, .. }) if read.is_some() => true,
            Operation::Remove(Remove { read: Some(_), .. }) => true,
            Operation::Set(_) => false,
            _ => field.flatten().is_some_and(|field| !field.settable() || path == ["id"]),
        };
        if !reads || self.rule.subject == Subject::Provider || field.is_some_and(|field| field.is_none()) {
            return None;
        }
        let mut text = self.rule.subject.address(self.type_name, &[name.to_owned()]);
        for end in 1..=path.len() {
            text = format!("{text}.{}", path[end - 1]);
            match self.block().and_then(|block| block.field(&path[..end])).map(|field| &field.kind) {
                _ if end == path.len() => {}
                Some(Type::List(_)) | None => text += "[0]",
                Some(Type::Object(_) | Type::Block(_)) => {}
                Some(_) => return None,
            }
        }
        Some(text)
    }
}

/// A value for the rule's source, and whether it is made up.
fn sample(operation: &Operation, field: Option<&Field>) -> (Value, bool) {
    let known = match operation {
        Operation::Convert(Convert { value: Conversion::Table(table), .. }) => table.keys().next().cloned(),
        Operation::Convert(Convert { value: Conversion::Cases(cases), .. }) => cases
            .first()
            .map(|case| if case.contains(char::is_uppercase) { case.to_lowercase() } else { case.to_uppercase() }),
        _ => None,
    };
    let kind = field.map_or_else(|| guess_type(operation), |field| field.kind.clone());
    (kind.sample(known.as_deref().unwrap_or("example")), known.is_none() && !matches!(kind, Type::Bool))
}

/// The likely type of the source, where there is no schema.
fn guess_type(operation: &Operation) -> Type {
    let names = operation.path().last().into_iter().chain(operation.target().and_then(<[_]>::last));
    let is_switch =
        |name: &String| name.split('_').any(|word| word.starts_with("enable") || word.starts_with("disable"));
    match operation {
        Operation::Convert(Convert { value: Conversion::Table(_) | Conversion::Cases(_), .. }) => Type::String,
        Operation::Convert(Convert { value: Conversion::Value(value), .. })
            if value.text().starts_with("!old") || value.text().starts_with("old ?") =>
        {
            Type::Bool
        }
        Operation::Convert(Convert { becomes: Some(_), .. }) => Type::List(Type::String.into()),
        Operation::Reshape(_) => Type::List(Type::String.into()),
        _ if names.into_iter().any(is_switch) => Type::Bool,
        _ => Type::String,
    }
}

/// Gives an empty block an argument, so that the operation has something to carry over.
fn fill_one_argument(sketch: &mut Sketch, field: Option<&Field>, operation: &Operation) {
    let fields = field.and_then(|field| field.kind.block()).into_iter().flat_map(|block| &block.fields);
    let mut plain = fields.filter(|(_, field)| field.mode != Mode::ReadOnly && !field.is_block());
    if sketch.values.is_empty()
        && !matches!(operation, Operation::Remove(_) | Operation::Flag(_))
        && let Some((name, field)) = plain.next()
    {
        sketch.fill(name, field, FILLER);
    }
}

/// Whether the operation may rightly do nothing to a made-up value.
fn may_leave_as_is(operation: &Operation) -> bool {
    match operation {
        Operation::Convert(convert) => {
            convert.from == convert.to && matches!(convert.value, Conversion::Value(_) | Conversion::Same)
        }
        Operation::Relink(relink) => relink.from == relink.to,
        Operation::Set(Set { value: SetValue::Value(value), .. }) => !value.is_literal(),
        _ => false,
    }
}

fn takes_value(operation: &Operation) -> bool {
    matches!(operation, Operation::Reshape(Reshape { shape: Shape::Blocks { .. } | Shape::Block { .. }, .. }))
}

fn takes_block(operation: &Operation) -> bool {
    matches!(operation, Operation::Reshape(_) | Operation::Set(Set { value: SetValue::Block, .. }))
        && !takes_value(operation)
}
