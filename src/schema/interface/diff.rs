//! The differences between two releases of a module that can break a call, or change what it does.

use std::collections::BTreeMap;

use serde_json::Value;

use super::types::{children, field_at, parse_type, type_text};
use super::{OUTPUT, RESOURCE};
use crate::hcl::Expr;
use crate::model::{AttributePath, ELEMENT, is_plain_name};
use crate::schema::{Block, Change, ChangeKind, Field, Mode, Schema, Subject, Type, same_value};

/// The old type of a new input. Its row is there so that calls can be held against the new type.
const ABSENT: &str = "absent";

pub(super) type Rows = Vec<(AttributePath, ChangeKind)>;

/// Sorted. A removed submodule is one change.
pub fn changes(old: &Schema, new: &Schema) -> Vec<Change> {
    let of_submodule = |(name, before): (&str, &Block)| match new.get(Subject::Module, name) {
        Some(after) => compare(name, before, after, &[]),
        None => into_changes(name, vec![(AttributePath::default(), ChangeKind::Removed)]),
    };
    old.of(Subject::Module).flat_map(of_submodule).collect()
}

/// The changes from the submodule `name` to its successor, sorted. Each of the `renames` is an old path and its new one,
/// which is then compared with the old rather than listed as new.
pub fn compare(name: &str, old: &Block, new: &Block, renames: &[(&[String], &[String])]) -> Vec<Change> {
    let mut rows = Rows::new();
    let inputs = |block: &Block| {
        let inputs = block.fields.iter().filter(|(_, field)| field.settable());
        BTreeMap::from_iter(inputs.map(|(name, field)| (name.clone(), field.clone())))
    };
    compare_keys(&inputs(old), &inputs(new), &AttributePath::default(), &mut rows);
    for (at, &(from, to)) in renames.iter().enumerate() {
        // A later rename speaks of the names that the earlier ones left.
        let undo = |path: Vec<String>, (from, to): &(&[String], &[String])| match path.strip_prefix(*to) {
            Some(rest) => [from, rest].concat(),
            None => path,
        };
        let from = renames[..at].iter().rev().fold(from.to_vec(), undo);
        if let (Ok(before), Ok(after), true) = (field_at(old, &from), field_at(new, to), field_at(old, to).is_err()) {
            rows.retain(|(path, kind)| !path.starts_with(to) || *kind == ChangeKind::Removed && **path == *to);
            let had = rows.len();
            compare_field(&before, &after, &to.into(), &mut rows);
            if rows.get(had).is_none_or(|(_, kind)| !matches!(kind, ChangeKind::Type { .. })) {
                rows.extend(type_of_new_input(&to.into(), &after));
            }
        }
    }
    for (name, depth) in [(OUTPUT, 1), (RESOURCE, 2)] {
        if let Some(before) = old.fields.get(name).filter(|field| !field.settable()) {
            compare_names(before, new.fields.get(name), &AttributePath::from_dotted(name), depth, &mut rows);
        }
    }
    into_changes(name, rows)
}

pub(super) fn into_changes(name: &str, mut rows: Rows) -> Vec<Change> {
    rows.sort();
    rows.dedup();
    let change = |(path, kind)| Change { subject: Subject::Module, type_name: name.to_owned(), path, kind };
    rows.into_iter().map(change).collect()
}

/// Compares the outputs or resources that lie `depth` names below `path`.
fn compare_names(old: &Field, new: Option<&Field>, path: &AttributePath, depth: usize, rows: &mut Rows) {
    if depth > 0 {
        for (name, before) in old.kind.block().into_iter().flat_map(|block| &block.fields) {
            let after = new.and_then(|new| new.kind.block()?.fields.get(name));
            compare_names(before, after, &path.child(name), depth - 1, rows);
        }
        return;
    }
    let keyed_by = |field: &Field| match field.kind {
        Type::List(_) => "count",
        Type::Map(_) => "for_each",
        _ => "single",
    };
    match new {
        _ if old.deprecated => {}
        None => rows.push((path.clone(), ChangeKind::Removed)),
        // Terraform itself moves an object between no key and the index 0.
        Some(new) if !new.deprecated && (keyed_by(old) == "for_each") != (keyed_by(new) == "for_each") => {
            rows.push((path.clone(), ChangeKind::Type { old: keyed_by(old).into(), new: keyed_by(new).into() }));
        }
        Some(_) => {}
    }
}

fn compare_keys(old: &BTreeMap<String, Field>, new: &BTreeMap<String, Field>, parent: &AttributePath, rows: &mut Rows) {
    let is_nameable = |(name, _): &(&String, &Field)| *name == ELEMENT || is_plain_name(name);
    for (name, before) in old.iter().filter(is_nameable) {
        match new.get(name) {
            Some(after) => compare_field(before, after, &parent.child(name), rows),
            // A value of another shape has a row of its own.
            None if name == ELEMENT || new.contains_key(ELEMENT) => {}
            None => rows.push((parent.child(name), ChangeKind::Removed)),
        }
    }
    let is_reshaped = old.keys().all(|name| name == ELEMENT) && !parent.is_empty();
    for (name, field) in new.iter().filter(is_nameable).filter(|(name, _)| !old.contains_key(*name) && !is_reshaped) {
        let path = parent.child(name);
        rows.extend(type_of_new_input(&path, field));
        match (field.mode, &field.default) {
            (Mode::Required, _) => rows.push((path, ChangeKind::Required)),
            (_, Some(value)) if !same_value(value, &Value::Null) => {
                rows.push((path, ChangeKind::NewDefault { value: value.to_string() }));
            }
            _ => {}
        }
    }
}

fn type_of_new_input(path: &AttributePath, field: &Field) -> Option<(AttributePath, ChangeKind)> {
    (path.len() == 1 && field.kind.block().is_some())
        .then(|| (path.clone(), ChangeKind::Type { old: ABSENT.into(), new: type_text(&field.kind) }))
}

fn compare_field(old: &Field, new: &Field, path: &AttributePath, rows: &mut Rows) {
    let (old_type, is_input) = (shape(old, &new.kind), path.len() == 1);
    let is_stricter = is_input && new.kind.block().is_some() && type_text(&old.kind) != type_text(&new.kind);
    if is_stricter || !fits(&old_type, &new.kind) && path.last().is_some_and(|name| name != ELEMENT) {
        let new = if is_input { type_text(&new.kind) } else { new.kind.to_string() };
        rows.push((path.clone(), ChangeKind::Type { old: old_type.to_string(), new }));
    }
    // A key that the code read without a fallback was required already.
    if (old.mode, new.mode) == (Mode::Optional, Mode::Required) && (is_input || old.default.is_some()) {
        rows.push((path.clone(), ChangeKind::Required));
    }
    if let Some((before, after)) = old.default.as_ref().zip(new.default.as_ref()) {
        // An input that is null rather than false leaves the choice to the provider.
        let is_switch = is_input && before.is_boolean() != after.is_boolean();
        if !same_value(before, after) || is_switch && (before.is_null() || after.is_null()) {
            rows.push((path.clone(), ChangeKind::Default { old: before.to_string(), new: after.to_string() }));
        }
    }
    let Some((before, after)) = children(old).zip(children(new)) else { return };
    // Where a list of one became an object or the reverse, the keys are listed as the new form has them.
    match [&before, &after].map(|keys| keys.get(ELEMENT).filter(|_| keys.len() == 1).and_then(children)) {
        [Some(inner), None] if !after.contains_key(ELEMENT) => compare_keys(&inner, &after, path, rows),
        [None, Some(inner)] if !before.contains_key(ELEMENT) => {
            compare_keys(&before, &inner, &path.child(ELEMENT), rows)
        }
        _ => compare_keys(&before, &after, path, rows),
    }
}

/// Adds the declared defaults that go from null to a zero or empty value, or back.
pub(super) fn empty_defaults(
    old: &BTreeMap<String, Field>,
    new: &BTreeMap<String, Field>,
    parent: &AttributePath,
    rows: &mut Rows,
) {
    for (name, before) in
        old.iter().filter(|(name, field)| field.settable() && (*name == ELEMENT || is_plain_name(name)))
    {
        let (Some(after), path) = (new.get(name), parent.child(name)) else { continue };
        if let Some((old, new)) = before.default.as_ref().zip(after.default.as_ref())
            && same_value(old, new)
            && old.is_null() != new.is_null()
        {
            rows.push((path.clone(), ChangeKind::Default { old: old.to_string(), new: new.to_string() }));
        }
        let is_declared = before.kind.block().is_some() && after.kind.block().is_some();
        if let Some((before, after)) = children(before).zip(children(after)).filter(|_| is_declared) {
            empty_defaults(&before, &after, &path, rows);
        }
    }
}

/// The old type. Where that is `any` and the code read the value in another shape than `new` has, that shape.
fn shape(old: &Field, new: &Type) -> Type {
    let Some(used) = old.used.as_ref().filter(|_| matches!(old.kind, Type::Any)) else { return old.kind.clone() };
    match (used.fields.contains_key(ELEMENT), used.fields.len(), new) {
        (true, 1, Type::Object(_)) => Type::List(Type::Any.into()),
        (false, _, Type::List(_) | Type::Set(_)) => Type::Object(Block::default()),
        _ => Type::Any,
    }
}

/// Whether Terraform converts a value of the old shape to the new one. Keys are not looked at.
fn fits(old: &Type, new: &Type) -> bool {
    match (old, new) {
        (Type::Any, _) | (_, Type::Any) => true,
        (Type::List(old) | Type::Set(old), Type::List(new) | Type::Set(new)) | (Type::Map(old), Type::Map(new)) => {
            fits(old, new)
        }
        (Type::Map(_) | Type::Object(_), Type::Object(_)) | (Type::Object(_), Type::Map(_)) => true,
        _ => old.is_primitive() && new.is_primitive(),
    }
}

/// Whether the change only gives an input a stricter type. The engine holds each call against it, with no rule.
pub fn is_left_to_the_engine(change: &Change) -> bool {
    let parse = |text: &str| Expr::parse(text).map_or(Type::Any, |constraint| parse_type(&constraint));
    let is_input = change.subject == Subject::Module && change.path.len() == 1;
    matches!(&change.kind, ChangeKind::Type { old, new } if is_input && fits(&parse(old), &parse(new)))
}

#[cfg(test)]
mod tests {
    use super::super::read;
    use super::*;

    fn rows(old: &[(&str, &str)], new: &[(&str, &str)]) -> Vec<String> {
        let [old, new] = [old, new].map(|files| read(&files.iter().map(|&(a, b)| (a.into(), b.into())).collect()));
        let row = |change: &Change| format!("{}: {}", change.address(), change.kind);
        changes(&old, &new).iter().map(row).collect()
    }

    #[test]
    fn lists_inputs_outputs_resources_and_submodules() {
        let old = "variable \"a\" { default = true }\nvariable \"b\" {}\noutput \"b\" { value = 1 }\n\
            resource \"x\" \"gone\" {}\nresource \"x\" \"moved\" {}\nresource \"x\" \"keyed\" { count = 1 }\n";
        let new = "variable \"a\" { default = false }\nvariable \"c\" {}\nresource \"x\" \"keyed\" { for_each = {} }\n\
            moved {\n  from = x.moved[0]\n  to = x.keyed[\"a\"]\n}\n";
        assert_eq!(
            rows(&[("main.tf", old), ("modules/m/main.tf", ""), ("examples/e/main.tf", "")], &[("main.tf", new)]),
            [
                "root.a: default true -> false",
                "root.b: removed",
                "root.c: now required",
                "root.output.b: removed",
                "root.resource.x.gone: removed",
                "root.resource.x.keyed: type count -> for_each",
                "modules/m: removed",
            ]
        );
    }

    #[test]
    fn the_keys_of_an_untyped_input_are_read_from_the_code_of_the_modules_that_it_reaches() {
        let old = "variable \"groups\" { type = any }\nlocals { on = { for k, v in var.groups : k => v if v.name != \"\" } }\n\
            module \"group\" {\n  source = \"./inner\"\n  for_each = local.on\n  size = try(each.value.size, 2)\n  \
            rules = lookup(each.value, \"rules\", [])\n}\n";
        let inner = "resource \"x\" \"y\" {\n  dynamic \"rule\" {\n    for_each = var.rules\n    content {\n      \
            a = rule.value.conditions\n    }\n  }\n}\n";
        let new = "variable \"groups\" {\n  type = map(object({ name = string, size = optional(number, 1), \
            rules = optional(list(object({ condition = optional(string) }))) }))\n}\n";
        let found = rows(&[("main.tf", old), ("inner/main.tf", inner)], &[("main.tf", new), ("inner/main.tf", inner)]);
        assert!(found[0].starts_with("root.groups: type any -> map(object("), "{found:?}");
        assert_eq!(found[1..3], ["root.groups.*.rules.*.conditions: removed", "root.groups.*.size: default 2 -> 1"]);
    }
}
