//! Tells an attribute that a provider added from a key that a map gained. In an output, both look the same.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Map, Value};

use crate::terraform::Plan;
use crate::terraform::plan::Change;

/// The attribute names of each resource and nested block in a plan.
#[derive(Debug, Default)]
pub struct Shapes(HashSet<BTreeSet<String>>);

impl Shapes {
    pub fn of(plan: &Plan) -> Self {
        let mut shapes = Self::default();
        let mut waiting: Vec<_> = plan.prior_resources().iter().filter_map(|prior| prior.values.as_object()).collect();
        while let Some(object) = waiting.pop() {
            shapes.0.insert(object.keys().cloned().collect());
            waiting.extend(object.values().filter_map(Value::as_array).flatten().filter_map(Value::as_object));
        }
        shapes
    }

    fn has(&self, object: &Map<String, Value>) -> bool {
        self.0.contains(&object.keys().cloned().collect())
    }
}

/// An output's change without the attributes that its resources have gained between two plans, and their names.
pub fn without_new_attributes(change: &Change, old: &Shapes, new: &Shapes) -> (Change, BTreeSet<String>) {
    fn remove(before: &Value, after: &mut Value, [old, new]: [&Shapes; 2], names: &mut BTreeSet<String>) {
        match (before, after) {
            (Value::Object(before), Value::Object(after)) => {
                if old.has(before) && new.has(after) && !old.has(after) {
                    names.extend(after.keys().filter(|name| !before.contains_key(*name)).cloned());
                    after.retain(|name, _| before.contains_key(name));
                }
                for (name, inner) in after {
                    remove(before.get(name).unwrap_or(&Value::Null), inner, [old, new], names);
                }
            }
            (Value::Array(before), Value::Array(after)) => {
                before.iter().zip(after).for_each(|(before, after)| remove(before, after, [old, new], names));
            }
            _ => {}
        }
    }
    let (mut change, mut names) = (change.clone(), BTreeSet::new());
    remove(&change.before, &mut change.after, [old, new], &mut names);
    (change, names)
}
