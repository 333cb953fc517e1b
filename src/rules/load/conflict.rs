//! Finds rules of one pack that contradict each other.

use std::collections::HashMap;
use std::sync::Arc;

use crate::rules::{Operation, Problem, Rule, in_order};

pub fn duplicates(rules: &[Rule]) -> Vec<Problem> {
    let mut first = HashMap::new();
    let mut problems = Vec::new();
    for rule in rules {
        match first.get(&rule.id) {
            None => drop(first.insert(&rule.id, &rule.origin)),
            Some(origin) => problems.push(rule.origin.problem(
                format!("duplicate id `{}`, first used at {origin}", rule.id),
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
        problems.extend(unreachable(rule.operation.nested()));
    }
    for rules in by_type.into_values() {
        let mut gone: Vec<(&[String], &Rule)> = Vec::new();
        for rule in in_order(rules) {
            let source = rule.operation.path();
            let is_retype = |rule: &Rule| matches!(rule.operation, Operation::Retype(_));
            let earlier = gone.iter().find(|(path, by)| source.starts_with(path) && is_retype(by) == is_retype(rule));
            if let Some((_, earlier)) = earlier.filter(|_| needs_source(&rule.operation)) {
                let what = rule.subject.address(&rule.type_name, source);
                problems.push(rule.origin.problem(
                    format!("conflict: the rule at {} has already taken `{what}` away", earlier.origin),
                    "use the name that it leaves, change the order, or give the first `when` or `keep`",
                ));
            }
            if takes_source(&rule.operation) && rule.when.is_none() {
                gone.push((source, rule));
            }
            if let Some(written) = rule.operation.target() {
                gone.retain(|(path, _)| !written.starts_with(path) && !path.starts_with(written));
            }
        }
    }
    problems
}

/// Whether the source is always gone afterwards.
fn takes_source(operation: &Operation) -> bool {
    match operation {
        Operation::Convert(convert) => !convert.keep,
        Operation::Remove(_) | Operation::Reshape(_) | Operation::Retype(_) | Operation::Extract(_) => true,
        // Where `relink` finds no link, the old argument stays.
        Operation::Dissolve(_) | Operation::Fold(_) | Operation::Relink(_) | Operation::Set(_) | Operation::Flag(_) => {
            false
        }
        Operation::Moved(_) | Operation::Expect => false,
    }
}

/// Whether the operation does nothing where its source is absent.
fn needs_source(operation: &Operation) -> bool {
    match operation {
        Operation::Convert(convert) => convert.with.is_empty() && convert.default.is_none(),
        Operation::Extract(extract) => extract.names.len() == 1,
        Operation::Dissolve(_)
        | Operation::Fold(_)
        | Operation::Set(_)
        | Operation::Flag(_)
        | Operation::Moved(_)
        | Operation::Expect => false,
        Operation::Remove(_) | Operation::Relink(_) | Operation::Reshape(_) | Operation::Retype(_) => true,
    }
}
