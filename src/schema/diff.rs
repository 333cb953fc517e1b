//! The differences between schemas that can break a configuration.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Block, Change, ChangeKind, Field, Mode, Schema};
use crate::model::AttributePath;

/// What breaks on the way from any of `olds` (oldest first) to `new`, sorted. A removed type or block is one change.
pub fn changes(olds: &[Schema], new: &Schema) -> Vec<Change> {
    let mut found = BTreeMap::new();
    for old in olds {
        for (key, before) in &old.types {
            let mut rows = Vec::new();
            match new.types.get(key) {
                Some(after) => compare(before, after, &AttributePath::default(), &mut rows),
                None => rows.push((AttributePath::default(), ChangeKind::Removed)),
            }
            for (path, kind) in rows {
                let sort = match kind {
                    ChangeKind::Type { .. } => 1,
                    ChangeKind::Default { .. } => 2,
                    _ => 0,
                };
                found
                    .insert((key, path.clone(), sort), Change { subject: key.0, type_name: key.1.clone(), path, kind });
            }
        }
    }
    found.into_values().collect::<BTreeSet<_>>().into_iter().collect()
}

fn compare(old: &Block, new: &Block, path: &AttributePath, rows: &mut Vec<(AttributePath, ChangeKind)>) {
    for (name, before) in &old.fields {
        let path = &path.child(name);
        match new.fields.get(name) {
            None => rows.push((path.clone(), ChangeKind::Removed)),
            Some(after) => {
                // The SDK marks every `id` as optional, though nobody sets it.
                let is_id = path.len() == 1 && name == "id";
                let kinds = [mode_change(before, after).filter(|_| !is_id), type_change(before, after)];
                let kinds = kinds.into_iter().chain([default_change(before, after)]).flatten();
                rows.extend(kinds.map(|kind| (path.clone(), kind)));
                if let (Some(old), Some(new)) = (before.kind.block(), after.kind.block()) {
                    let from = rows.len();
                    compare(old, new, path, rows);
                    if !(before.settable() && after.settable()) {
                        // Only reads are left to break.
                        let inner = rows.split_off(from).into_iter();
                        rows.extend(
                            inner.filter(|(_, kind)| matches!(kind, ChangeKind::Removed | ChangeKind::Type { .. })),
                        );
                    }
                }
            }
        }
    }
    for (name, after) in &new.fields {
        if after.mode == Mode::Required && !old.fields.contains_key(name) {
            rows.push((path.child(name), ChangeKind::Required));
        }
    }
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

/// The SDK does not tell null from a zero value, and Terraform converts between strings and other literals.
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
