//! The order in which one block takes its rules.

use super::{Operation, Rule};

/// Takes rules in the order of their packs and files. Within a pack, `extract` comes after the rules that edit in
/// place, then `retype`, and last the flags that follow a `retype` and so catch what it left.
pub fn in_order<'r>(rules: impl IntoIterator<Item = &'r Rule>) -> Vec<&'r Rule> {
    let mut retyped_in = None;
    let with_phase = |rule: &'r Rule| {
        let phase = match rule.operation {
            Operation::Extract(_) => 1,
            Operation::Retype(_) => {
                retyped_in = Some(rule.major);
                2
            }
            Operation::Flag(_) if retyped_in == Some(rule.major) => 3,
            _ => 0,
        };
        ((rule.major, phase), rule)
    };
    let mut rules: Vec<_> = rules.into_iter().map(with_phase).collect();
    rules.sort_by_key(|&(turn, _)| turn);
    rules.into_iter().map(|(_, rule)| rule).collect()
}
