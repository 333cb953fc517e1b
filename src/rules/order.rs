//! The order in which one block takes its rules.

use super::{Operation, Rule};

/// Sorts rules that are given in the order of their packs and files. Within a pack, `extract` comes after the rules
/// that edit in place, then the rules that end the type, and last the flags that follow one of those and so catch
/// the blocks that it left.
pub fn in_order<'r>(rules: impl IntoIterator<Item = &'r Rule>) -> Vec<&'r Rule> {
    let mut retyped_in = None;
    let with_phase = |rule: &'r Rule| {
        let phase = match rule.operation {
            Operation::Extract(_) => 1,
            Operation::Dissolve(_) if !rule.operation.ends_type() => 1,
            Operation::Retype(_) | Operation::Dissolve(_) | Operation::Fold(_) => {
                retyped_in = Some(rule.major);
                2
            }
            Operation::Flag(_) if retyped_in == Some(rule.major) => 3,
            Operation::Convert(_)
            | Operation::Remove(_)
            | Operation::Set(_)
            | Operation::Flag(_)
            | Operation::Relink(_)
            | Operation::Moved(_)
            | Operation::Expect
            | Operation::Reshape(_) => 0,
        };
        ((rule.major, phase), rule)
    };
    let mut rules: Vec<_> = rules.into_iter().map(with_phase).collect();
    rules.sort_by_key(|&(key, _)| key);
    rules.into_iter().map(|(_, rule)| rule).collect()
}
