//! The planned values of one instance, by the paths that rules use.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::schema::same_value;
use crate::terraform::plan::Change;

/// A rule's path has no indexes, so it has the values of all elements. That also makes the order of a set irrelevant.
#[derive(Default)]
pub struct Values {
    pub known: BTreeMap<Vec<String>, Vec<Value>>,
    /// The paths at and below which nothing can be compared.
    open: Vec<Vec<String>>,
}

impl Values {
    pub fn of(change: &Change) -> Self {
        let mut values = Self::default();
        leaves(&change.after, &[], &mut |path, leaf| values.known.entry(path.to_vec()).or_default().push(leaf.clone()));
        leaves(&change.after_unknown, &[], &mut |path, leaf| {
            values.open.extend((*leaf == true).then(|| path.to_vec()))
        });
        values
    }

    pub fn leave_open(&mut self, path: &[String]) {
        self.open.push(path.to_vec());
    }

    pub fn is_open(&self, path: &[String]) -> bool {
        self.open.iter().any(|open| path.starts_with(open))
    }

    pub fn has(&self, path: &[String]) -> bool {
        self.known.keys().any(|own| own.starts_with(path))
    }

    /// The values at `path` that are not zero, in a fixed order.
    pub fn significant(&self, path: &[String]) -> Vec<&Value> {
        let mut values = Vec::from_iter(self.known.get(path).into_iter().flatten().filter(|one| !is_zero(one)));
        values.sort_by_key(|value| value.to_string().trim_matches('"').to_owned());
        values
    }

    /// Takes out everything at or below `path`, with paths that start from there.
    pub fn take(&mut self, path: &[String]) -> Self {
        let known = self.known.extract_if(.., |own, _| own.starts_with(path));
        let known = known.map(|(own, values)| (own[path.len()..].to_vec(), values)).collect();
        let is_open = self.is_open(path);
        let below = self.open.extract_if(.., |open| open.starts_with(path)).map(|open| open[path.len()..].to_vec());
        Self { known, open: below.chain(is_open.then(Vec::new)).collect() }
    }

    /// The reverse of [`Self::take`]. A value that is known settles a path that the cloud would have filled in.
    pub fn put(&mut self, path: &[String], part: Self) {
        if part.open.is_empty() && !part.known.is_empty() {
            self.open.retain(|open| open != path);
        }
        self.open.extend(part.open.iter().map(|rest| [path, rest].concat()));
        for (rest, values) in part.known {
            let there = self.known.entry([path, &rest].concat()).or_default();
            // An old version that has both forms may plan the value in both.
            if *there != values {
                there.extend(values);
            }
        }
    }
}

/// A number or a switch may have become a string.
fn is_zero(value: &Value) -> bool {
    [json!(false), json!(0)].iter().any(|zero| same_value(value, zero))
}

fn leaves(value: &Value, path: &[String], visit: &mut impl FnMut(&[String], &Value)) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|item| leaves(item, path, visit)),
        Value::Object(members) => members
            .iter()
            .for_each(|(name, member)| leaves(member, &[path, std::slice::from_ref(name)].concat(), visit)),
        leaf => visit(path, leaf),
    }
}
