//! The differences between schemas that can break a configuration, or change what it does.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Block, Change, ChangeKind, Field, Mode, Schema, Subject, Type};
use crate::model::AttributePath;

/// What breaks on the way from any of `olds` (oldest first) to `new`, sorted. A removed type or block is one change.
pub fn changes(olds: &[Schema], new: &Schema) -> Vec<Change> {
    let mut found = BTreeMap::new();
    for (key, before) in olds.iter().flat_map(|old| &old.types) {
        let rows = match new.types.get(key) {
            Some(after) => compare(before, after, &AttributePath::default()),
            None => vec![(AttributePath::default(), ChangeKind::Removed)],
        };
        // Only a resource has an object to keep a value of, or to replace.
        let needs_object =
            |kind: &_| matches!(kind, ChangeKind::NotComputed | ChangeKind::Replaces | ChangeKind::Updates);
        for (path, kind) in rows.into_iter().filter(|(_, kind)| key.0 == Subject::Resource || !needs_object(kind)) {
            // A path has at most one change of each aspect. The newest old version decides.
            let aspect = kind.aspect();
            found.insert((key, path.clone(), aspect), Change { subject: key.0, type_name: key.1.clone(), path, kind });
        }
    }
    found.into_values().collect()
}

fn compare(old: &Block, new: &Block, parent: &AttributePath) -> Vec<(AttributePath, ChangeKind)> {
    let mut rows = Vec::new();
    for (name, before) in &old.fields {
        let path = parent.child(name);
        let Some(after) = new.fields.get(name) else {
            rows.push((path, ChangeKind::Removed));
            continue;
        };
        // The SDK marks every `id` as optional, though nobody sets it.
        let mode = mode_change(before, after).filter(|_| *path != ["id"]);
        let omission = default_change(before, after).or(computed_change(before, after)).filter(|_| *path != ["id"]);
        let kinds = [mode, type_change(before, after), omission, replacement_change(before, after)];
        rows.extend(kinds.into_iter().flatten().map(|kind| (path.clone(), kind)));
        if let (Some(old), Some(new)) = (before.kind.block(), after.kind.block()) {
            let is_written = before.settable() && after.settable();
            let breaks_reads = |kind: &ChangeKind| matches!(kind, ChangeKind::Removed | ChangeKind::Type { .. });
            rows.extend(compare(old, new, &path).into_iter().filter(|(_, kind)| is_written || breaks_reads(kind)));
        }
    }
    let added = new.fields.iter().filter(|(name, _)| !old.fields.contains_key(*name));
    rows.extend(added.filter_map(|(name, field)| Some((parent.child(name), addition(field)?))));
    rows
}

fn mode_change(old: &Field, new: &Field) -> Option<ChangeKind> {
    match (old.mode, new.mode) {
        (Mode::Optional | Mode::ReadOnly, Mode::Required) => Some(ChangeKind::Required),
        (Mode::Optional | Mode::Required, Mode::ReadOnly) => Some(ChangeKind::ReadOnly),
        _ => None,
    }
}

fn type_change(before: &Field, after: &Field) -> Option<ChangeKind> {
    let (mut old, mut new) = (before.kind.to_string(), after.kind.to_string());
    // Blocks and objects read alike, so they differ only to code that writes them.
    if !(before.settable() && after.settable()) {
        (old, new) = (old.replace("block", "object"), new.replace("block", "object"));
    } else if after.takes_blocks && old.contains("block") {
        new = new.replace("object", "block");
    }
    (old != new && new != "any").then_some(ChangeKind::Type { old, new })
}

fn default_change(before: &Field, after: &Field) -> Option<ChangeKind> {
    if before.mode != Mode::Optional || after.mode != Mode::Optional {
        return None;
    }
    let (old, new) = (before.default.as_ref()?, after.default.as_ref()?);
    // A computed value is no default: the cloud chose it, and only a plan can show whether it changes.
    let differs = !(old.is_null() && before.computed || new.is_null() && after.computed || same_value(old, new));
    differs.then(|| ChangeKind::Default { old: old.to_string(), new: new.to_string() })
}

fn computed_change(before: &Field, after: &Field) -> Option<ChangeKind> {
    let is_stated = after.default.is_some() || !matches!(after.kind.element(), Type::Block(_));
    (before.computed && !after.computed && after.mode == Mode::Optional && is_stated).then_some(ChangeKind::NotComputed)
}

fn replacement_change(before: &Field, after: &Field) -> Option<ChangeKind> {
    match (before.replaces?, after.replaces?) {
        _ if !(before.settable() && after.settable()) => None,
        (false, true) => Some(ChangeKind::Replaces),
        (true, false) => Some(ChangeKind::Updates),
        _ => None,
    }
}

/// What a new field means to code that does not write it.
fn addition(field: &Field) -> Option<ChangeKind> {
    match (field.mode, &field.default) {
        (Mode::Required, _) => Some(ChangeKind::Required),
        (Mode::Optional, Some(value)) if !same_value(value, &Value::Null) => {
            Some(ChangeKind::NewDefault { value: value.to_string() })
        }
        _ => None,
    }
}

/// Whether two values mean the same to a provider. The SDK does not tell null from a zero value, and Terraform converts
/// between strings and other literals.
pub fn same_value(a: &Value, b: &Value) -> bool {
    let text = |value: &Value| match value {
        Value::Null | Value::Bool(false) => String::new(),
        Value::Number(number) if number.as_f64() == Some(0.0) => String::new(),
        Value::Array(items) if items.is_empty() => String::new(),
        Value::Object(members) if members.is_empty() => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    text(a) == text(b) || a.as_str() == Some(&b.to_string()) || b.as_str() == Some(&a.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Mode::{Optional, ReadOnly, Required};
    use super::*;

    fn block(fields: &[(&str, Field)]) -> Block {
        Block {
            fields: fields.iter().map(|(name, field)| (name.to_string(), field.clone())).collect(),
            ..Block::default()
        }
    }

    fn schema(fields: &[(&str, Field)]) -> Schema {
        Schema { types: [((Subject::Resource, "a".to_owned()), block(fields))].into() }
    }

    fn string(mode: Mode) -> Field {
        Field::new(Type::String, mode)
    }

    fn with_default(value: Value) -> Field {
        Field { default: Some(value), ..string(Optional) }
    }

    fn rows(olds: &[Schema], new: &Schema) -> Vec<String> {
        changes(olds, new).iter().map(|change| format!("{}: {}", change.address(), change.kind)).collect()
    }

    #[test]
    fn lists_each_kind_of_break_in_order() {
        let disk = Field::new(Type::Block(block(&[("size", string(Optional))])), Optional);
        let old =
            schema(&[("disk", disk), ("id", string(Optional)), ("size", string(Optional)), ("url", string(Optional))]);
        let new = schema(&[
            ("extra", string(Optional)),
            ("id", string(ReadOnly)),
            ("plan", string(Required)),
            ("size", Field::new(Type::Number, Required)),
            ("url", string(ReadOnly)),
        ]);
        assert_eq!(
            rows(&[old], &new),
            [
                "a.disk: removed",
                "a.plan: now required",
                "a.size: now required",
                "a.size: type string -> number",
                "a.url: now read-only"
            ]
        );
        assert_eq!(rows(&[new], &Schema::default()), ["a: removed"]);
    }

    #[test]
    fn only_reads_break_inside_a_read_only_attribute() {
        let status =
            |fields: &[(&str, Field)]| schema(&[("status", Field::new(Type::Object(block(fields)), ReadOnly))]);
        let (old, new) = (status(&[("gone", string(ReadOnly))]), status(&[("added", string(Required))]));
        assert_eq!(rows(&[old], &new), ["a.status.gone: removed"]);
    }

    #[test]
    fn a_default_is_compared_with_the_newest_old_version_that_differs() {
        let [one, two, three] = [1, 2, 3].map(|size| schema(&[("size", with_default(json!(size)))]));
        assert_eq!(rows(&[one, two], &three), ["a.size: default 2 -> 3"]);
    }

    #[test]
    fn zero_values_and_computed_values_are_no_change_of_default() {
        let computed = Field { computed: true, ..with_default(Value::Null) };
        for (old, new) in
            [(with_default(Value::Null), json!(false)), (with_default(json!("8")), json!(8)), (computed, json!(8))]
        {
            assert_eq!(default_change(&old, &with_default(new)), None);
        }
    }
}
