//! Examples of a rule, written from its schema.

use semver::Version;
use serde_json::Value;

use super::guard::{self, Assignment};
use crate::authoring::sketch::Sketch;
use crate::hcl::{self, Expr};
use crate::rules::*;
use crate::schema::{Block, Field, Mode, Schema, Subject, Type};

/// The value of every argument that an example is not about.
const FILLER: &str = "var.other";
pub const VARIABLES: &str = "variable \"other\" {}\n\nvariable \"items\" {\n  type = list(any)\n}\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Literal,
    Variable,
    Dynamic,
    Reference,
}

pub struct Example {
    pub form: Form,
    pub text: String,
    /// The schema and the guard say that the rule applies.
    pub must_fire: bool,
    /// It was written from a schema, so it has all that its type requires.
    pub whole: bool,
    /// It holds a made-up value, which a provider's validators may well refuse.
    pub guessed: bool,
}

pub struct Writer<'a> {
    /// The top-level rule.
    pub rule: &'a Rule,
    /// The rule itself, or one nested in it.
    pub focus: &'a Rule,
    pub type_name: &'a str,
    /// Without one, every path is taken to be blocks that end in an argument.
    pub schema: Option<&'a Schema>,
    pub versions: (&'a Version, &'a Version),
}

impl Writer<'_> {
    /// The blocks and variables are named after `name`. None for a form that does not fit the rule.
    pub fn example(&self, form: Form, name: &str) -> Option<Example> {
        let (block, operation) = (self.block(), &self.focus.operation);
        let path = operation.path();
        let parents = &path[..path.len().saturating_sub(1)];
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
            // A nested rule about a name that an earlier one makes has no example of its own.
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
            (Form::Literal, Operation::Relink(relink)) => {
                let (source, attribute) = &relink.sources[0];
                let schema = self.schema.map(|schema| schema.get(Subject::Resource, source));
                let (source_block, label) = (schema.unwrap_or(None), format!("{name}_source"));
                if schema.is_none_or(|found| found.is_some()) {
                    let header = format!("resource \"{source}\" \"{label}\"");
                    before = Sketch::minimal(source_block, FILLER).render(&header) + "\n";
                    let link = format!("{source}.{label}.{attribute}");
                    let many = field.is_some_and(|field| matches!(field.kind, Type::List(_) | Type::Set(_)));
                    Some(if many { format!("[{link}]") } else { link })
                } else {
                    Some(Expr::from_value(&own).text().to_owned())
                }
            }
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
            if is_block && !is_set && self.rule.id == self.focus.id {
                fill_for(innermost, field, operation);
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
        // A guard may also hang on an argument that the schema requires, whose value here is unknown.
        let decided = guards.iter().all(Option::is_some) && self.rule.when.is_none() && self.focus.when.is_none();
        Some(Example {
            form,
            text: hcl::format(&format!("{before}{}{after}", sketch.render(&header))),
            whole: block.is_some(),
            must_fire: form == Form::Literal && block.is_some() && decided && !guessed_in_place(operation),
            guessed: guessed && form == Form::Literal && !is_set && !is_block,
        })
    }

    fn block(&self) -> Option<&Block> {
        self.schema?.get(self.rule.subject, self.type_name)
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

/// Gives a block that is reshaped something to carry over.
fn fill_for(sketch: &mut Sketch, field: Option<&Field>, operation: &Operation) {
    let fields = field.and_then(|field| field.kind.block()).into_iter().flat_map(|block| &block.fields);
    let mut plain = fields.filter(|(_, field)| field.mode != Mode::ReadOnly && !field.is_block());
    if sketch.values.is_empty()
        && !matches!(operation, Operation::Remove(_) | Operation::Flag(_))
        && let Some((name, field)) = plain.next()
    {
        sketch.fill(name, field, FILLER);
    }
}

/// An expression may rightly leave a made-up value as it is.
fn guessed_in_place(operation: &Operation) -> bool {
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
