//! The type constraints of variables, and the keys within them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde_json::Value;

use crate::hcl::Expr;
use crate::model::ELEMENT;
use crate::schema::{Block, Field, Mode, Type};

/// Anything that is not understood, such as a tuple, allows every value.
pub fn parse_type(constraint: &Expr) -> Type {
    let constraint = constraint.bare();
    let argument = constraint.children().next();
    let element = || Box::new(argument.map_or(Type::Any, parse_type));
    match constraint.function_name().or(constraint.as_name()).unwrap_or_default() {
        "string" => Type::String,
        "number" => Type::Number,
        "bool" => Type::Bool,
        "list" => Type::List(element()),
        "set" => Type::Set(element()),
        "map" => Type::Map(element()),
        "object" => {
            let members = argument.and_then(Expr::entries).unwrap_or_default().into_iter();
            let fields = members.filter_map(|(name, kind)| Some((name.as_string()?, member(kind)))).collect();
            Type::Object(Block { fields, ..Block::default() })
        }
        _ => Type::Any,
    }
}

fn member(constraint: &Expr) -> Field {
    match constraint.arguments_of("optional").as_deref() {
        Some([kind, default @ ..]) => Field {
            default: default.first().map_or(Some(Value::Null), |default| default.value()),
            ..Field::new(parse_type(kind), Mode::Optional)
        },
        _ => Field::new(parse_type(constraint), Mode::Required),
    }
}

/// The constraint on one line, without defaults. [`parse_type`] reads it back.
pub fn type_text(kind: &Type) -> String {
    match kind {
        Type::List(of) => format!("list({})", type_text(of)),
        Type::Set(of) => format!("set({})", type_text(of)),
        Type::Map(of) => format!("map({})", type_text(of)),
        Type::Object(block) => {
            let member = |(name, field): (&String, &Field)| match field.mode {
                Mode::Required => format!("{}={}", Expr::key(name), type_text(&field.kind)),
                _ => format!("{}=optional({})", Expr::key(name), type_text(&field.kind)),
            };
            format!("object({{{}}})", Vec::from_iter(block.fields.iter().map(member)).join(","))
        }
        other => other.to_string(),
    }
}

/// The keys of a field, or under [`ELEMENT`] its elements: as its type declares them, or else as the code reads them.
/// `None` if neither says.
pub fn children(field: &Field) -> Option<Cow<'_, BTreeMap<String, Field>>> {
    match (&field.kind, &field.used) {
        (Type::Object(block), None) => Some(Cow::Borrowed(&block.fields)),
        (Type::Object(block), Some(used)) => {
            let with_use = |(name, member): (&String, &Field)| {
                let read = used.fields.get(name);
                let replaces_null = read.filter(|read| read.computed && member.default == Some(Value::Null));
                let default = replaces_null.unwrap_or(member).default.clone();
                (name.clone(), Field { used: read.and_then(|read| read.used.clone()), default, ..member.clone() })
            };
            Some(Cow::Owned(block.fields.iter().map(with_use).collect()))
        }
        (Type::List(of) | Type::Set(of) | Type::Map(of), used) if !of.is_primitive() => {
            let used = used.as_ref().and_then(|used| used.fields.get(ELEMENT)?.used.clone());
            Some(Cow::Owned(
                [(ELEMENT.to_owned(), Field { used, ..Field::new((**of).clone(), Mode::Optional) })].into(),
            ))
        }
        (Type::Any | Type::Map(_), Some(used)) => Some(Cow::Borrowed(&used.fields)),
        _ => None,
    }
}

/// The field at `path`. The error is the number of names that were found, or `None` if nothing is known from there on.
pub fn field_at(interface: &Block, path: &[String]) -> Result<Field, Option<usize>> {
    let mut field = interface.fields.get(path.first().ok_or(None)?).ok_or(Some(0))?.clone();
    for (depth, name) in path.iter().enumerate().skip(1) {
        let is_declared = field.kind.block().is_some() || field.kind.is_primitive();
        field = children(&field).and_then(|all| all.get(name).cloned()).ok_or(is_declared.then_some(depth))?;
    }
    Ok(field)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_type_reads_back_as_it_was_written() {
        let text = "map(object({a=optional(list(string)),b=number,c=optional(object({d=any}))}))";
        assert_eq!(type_text(&parse_type(&Expr::parse(text).unwrap())), text);
    }
}
