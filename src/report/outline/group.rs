//! Grouping that keeps the order of its input.

use std::collections::HashMap;
use std::hash::Hash;

/// Groups items by key, in the order in which the keys first occur.
pub fn group<T, K: Hash + Eq + Clone>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut indexes) = (Vec::<(K, Vec<T>)>::new(), HashMap::new());
    for item in items {
        let index = *indexes.entry(key(&item)).or_insert_with_key(|key: &K| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[index].1.push(item);
    }
    groups
}
