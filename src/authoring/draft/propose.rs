//! A draft rule, as TOML, for one change.

use std::cmp::Reverse;

use super::{similarity, successor};
use crate::authoring::rule_text::{Keys, quote};
use crate::model::AttributePath;
use crate::schema::{Change, ChangeKind, Field, Schema, Subject, Type};

pub struct Proposal {
    pub keys: Keys,
    /// The successor of a removed path.
    pub target: Option<AttributePath>,
}

pub fn propose(change: &Change, old: &Schema, new: &Schema) -> Proposal {
    let blocks = old.get(change.subject, &change.type_name).zip(new.get(change.subject, &change.type_name));
    let name = change.path.dotted();
    let source = blocks.and_then(|(old, _)| old.field(&change.path));
    let flag = |advice: String| vec![("flag", quote(&name)), ("manual", quote(&advice))];
    let mut target = None;
    let keys = match &change.kind {
        ChangeKind::Removed if change.path.is_empty() => {
            match successor::of_type(old, new, change.subject, &change.type_name) {
                Some(successor) => vec![("retype", quote(successor))],
                None => vec![("flag", "true".into()), ("manual", quote("The new version has no such type."))],
            }
        }
        ChangeKind::Removed => {
            target = blocks.and_then(|(old, new)| successor::of_path(old, new, &change.path));
            let field = target.as_ref().and_then(|target| blocks?.1.field(target));
            match (source, &target, field) {
                (Some(source), Some(target), Some(field)) => transfer(change, source, target, field, new),
                _ => vec![("remove", quote(&name)), ("review", quote(&format!("`{name}` has no known successor.")))],
            }
        }
        ChangeKind::Required => {
            vec![("set", quote(&name)), ("manual", quote(&format!("`{name}` is now required: give it a value.")))]
        }
        ChangeKind::ReadOnly => flag(format!("`{name}` can no longer be set: remove it.")),
        ChangeKind::Default { old, new } if old == "null" => {
            vec![("set", quote(&name)), ("review", quote(&format!("`{name}` had no default, and now has {new}.")))]
        }
        ChangeKind::Default { old, new } => {
            vec![("set", quote(&name)), ("value", quote(old)), ("note", quote(&format!("The default became {new}.")))]
        }
        ChangeKind::NewDefault { value } => {
            vec![("set", quote(&name)), ("review", quote(&format!("`{name}` is new, and defaults to {value}.")))]
        }
        ChangeKind::NotComputed => {
            let advice = format!("Left out, `{name}` no longer keeps the value that the object has.");
            vec![("set", quote(&name)), ("review", quote(&advice))]
        }
        ChangeKind::Replaces | ChangeKind::Updates => {
            vec![("flag", quote(&name)), ("review", quote(&format!("A change of `{name}` {}.", change.kind)))]
        }
        ChangeKind::Type { old, new } => match source.zip(blocks.and_then(|(_, new)| new.field(&change.path))) {
            Some((source, field)) if reshaping(source, field).is_some() || conversion(source, field).is_some() => {
                transfer(change, source, &change.path, field, &Schema::default())
            }
            _ => flag(format!("`{name}` was {old} and is now {new}.")),
        },
    };
    Proposal { keys, target }
}

/// The operation that takes a value from `change.path` to `target`.
fn transfer(change: &Change, old: &Field, target: &[String], new: &Field, schema: &Schema) -> Keys {
    let (from, to) = (&change.path[change.path.len() - 1], &target[target.len() - 1]);
    let both_bool = matches!((&old.kind, &new.kind), (Type::Bool, Type::Bool));
    let link = similarity::reference_words(from, to).and_then(|(attribute, take)| {
        // The type that the argument names, such as a `…_storage_account` for `storage_account_name`.
        let ending = format!("_{}", to.rsplit_once('_')?.0);
        let types = schema.of(Subject::Resource).map(|(name, _)| name).filter(|name| name.ends_with(&ending));
        let shared = |name: &str| name.bytes().zip(change.type_name.bytes()).take_while(|(a, b)| a == b).count();
        let source = types.max_by_key(|name| (shared(name), Reverse(name.len())))?;
        Some(vec![("from", quote(&format!("{source}.{attribute}"))), ("take", quote(take))])
    });
    let converted = |(value, read): (&str, &str)| vec![("value", quote(value)), ("read", quote(read))];
    let (operation, rest) = if both_bool && similarity::are_opposite(from, to) {
        ("convert", converted(("!old", "!new")))
    } else if let Some(shape) = reshaping(old, new) {
        ("reshape", shape)
    } else if let Some(conversion) = conversion(old, new) {
        ("convert", converted(conversion))
    } else if let Some(link) = link {
        ("relink", link)
    } else {
        let becomes = match (&old.kind, &new.kind) {
            (Type::List(_), Type::Set(_)) => Some("set"),
            (Type::Set(_), Type::List(_)) => Some("list"),
            _ => None,
        };
        ("move", becomes.map(|word| ("becomes", quote(word))).into_iter().collect())
    };
    let to = (*target != *change.path).then(|| ("to", quote(&target.join("."))));
    [(operation, quote(&change.path.dotted()))].into_iter().chain(to).chain(rest).collect()
}

fn reshaping(old: &Field, new: &Field) -> Option<Keys> {
    let shape = match (old.is_block(), new.is_block(), &new.kind) {
        (true, false, Type::Object(_)) => "object",
        (true, false, Type::Bool) => "flag",
        (true, false, kind) if kind.is_list_or_set() && kind.block().is_some() => "list",
        _ => return None,
    };
    Some(vec![("as", quote(shape))])
}

/// The `value` and `read` expressions that lead from one type to the other.
fn conversion(old: &Field, new: &Field) -> Option<(&'static str, &'static str)> {
    let many = |kind: &Type| kind.is_list_or_set() && kind.element().is_primitive();
    match (&old.kind, &new.kind) {
        (a, b) if a.is_primitive() && many(b) => Some(("[old]", "one(new)")),
        (a, b) if many(a) && b.is_primitive() => Some(("one(old)", "[new]")),
        (Type::Bool, Type::String) => Some(("old ? \"Enabled\" : \"Disabled\"", "new == \"Enabled\"")),
        (Type::String, Type::Bool) => Some(("old == \"Enabled\"", "new ? \"Enabled\" : \"Disabled\"")),
        _ => None,
    }
}
