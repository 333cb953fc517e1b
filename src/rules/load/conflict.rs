//! Rules of one pack that cannot both be meant.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use crate::rules::{Operation, Problem, Rule};

pub fn duplicates(rules: &[Rule]) -> Vec<Problem> {
    let mut first = HashMap::new();
    let mut problems = Vec::new();
    for rule in rules {
        match first.entry(&rule.id) {
            Entry::Vacant(slot) => drop(slot.insert(&rule.origin)),
            Entry::Occupied(slot) => problems.push(rule.origin.problem(
                format!("duplicate id `{}`, first used at {}", rule.id, slot.get()),
                "delete one, or tell them apart with `name = \"…\"`",
            )),
        }
    }
    problems
}

/// Finds rules that can never fire, because an earlier one always takes their source away.
pub fn unreachable(rules: &[Arc<Rule>]) -> Vec<Problem> {
    let mut by_type: HashMap<_, Vec<&Rule>> = HashMap::new();
    let mut problems = Vec::new();
    for rule in rules.iter().filter(|rule| !rule.draft) {
        by_type.entry((rule.subject, &rule.type_name, &rule.deprecated, &rule.removed)).or_default().push(rule);
        match &rule.operation {
            Operation::Retype(retype) => problems.extend(unreachable(&retype.then)),
            Operation::Extract(extract) => problems.extend(unreachable(&extract.then)),
            _ => {}
        }
    }
    for mut rules in by_type.into_values() {
        rules.sort_by_key(|rule| matches!(rule.operation, Operation::Retype(_) | Operation::Extract(_)));
        let mut gone: Vec<(&[String], &Rule)> = Vec::new();
        for rule in rules {
            let source = rule.operation.path();
            let (takes, writes) = effect(&rule.operation);
            let is_retype = |rule: &Rule| matches!(rule.operation, Operation::Retype(_));
            let earlier = gone.iter().find(|(path, by)| source.starts_with(path) && is_retype(by) == is_retype(rule));
            if let Some((_, earlier)) = earlier.filter(|_| needs_source(&rule.operation)) {
                let what = rule.subject.address(&rule.type_name, source);
                problems.push(rule.origin.problem(
                    format!("conflict: the rule at {} has already taken `{what}` away", earlier.origin),
                    "use the name that it leaves, change the order, or give the first `when` or `keep`",
                ));
            }
            if takes && rule.when.is_none() {
                gone.push((source, rule));
            }
            if let Some(written) = writes {
                gone.retain(|(path, _)| !written.starts_with(path) && !path.starts_with(written));
            }
        }
    }
    problems
}

/// Whether the source is gone afterwards, and the path that is written.
fn effect(operation: &Operation) -> (bool, Option<&[String]>) {
    match operation {
        Operation::Convert(convert) => (!convert.keep, Some(&convert.to)),
        Operation::Reshape(reshape) => (true, Some(&reshape.to)),
        // Where no link is found, the old argument stays.
        Operation::Relink(relink) => (false, Some(&relink.to)),
        Operation::Set(set) => (false, Some(&set.path)),
        Operation::Remove(_) | Operation::Retype(_) | Operation::Extract(_) => (true, None),
        Operation::Flag(_) => (false, None),
    }
}

fn needs_source(operation: &Operation) -> bool {
    match operation {
        Operation::Convert(convert) => convert.with.is_empty() && convert.default.is_none(),
        Operation::Extract(extract) => extract.names.len() == 1,
        Operation::Set(_) | Operation::Flag(_) => false,
        _ => true,
    }
}
