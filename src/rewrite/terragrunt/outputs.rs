//! Writes back the reads of a dependency's outputs that stand outside `inputs`, and renames its `mock_outputs` with them.

use std::collections::BTreeSet;

use super::splice::{Place, Splice, WrittenBack};
use crate::hcl::{Document, Expr, Item};
use crate::model::Kind;
use crate::project::embedded::UnitCall;
use crate::project::unit::dependency_output;

/// The items of the block that stands for the reads, in the order of [`UnitCall::reads`].
pub fn reads(document: &Document) -> &[Item] {
    document.body.blocks("module").nth(1).map_or(&[], |block| &block.body.items)
}

pub fn write(call: &UnitCall, before: &Document, after: &Document, written: &mut WrittenBack) {
    for ((at, old), new) in call.reads.iter().zip(reads(before)).zip(reads(after)) {
        // The read may stand in any expression.
        let text =
            new.value().filter(|new| old.value().is_some_and(|old| !old.same_as(new))).map(|new| match new.is_step() {
                true => new.to_string(),
                false => new.parenthesized().to_string(),
            });
        written.splices.extend(text.map(|text| Splice { at: at.clone(), text }));
    }

    let values = |document: &Document| {
        let items = document.body.blocks("module").flat_map(|block| &block.body.items);
        Vec::from_iter(items.filter_map(|item| Some((item.name().to_owned(), outputs(item.value()?)))))
    };
    let (old, new) = (values(before), values(after));
    let is_read =
        |values: &[(String, BTreeSet<Output>)], output: &Output| values.iter().any(|(_, all)| all.contains(output));
    for (output, key) in call.mocks.iter().filter(|(output, _)| is_read(&old, output) && !is_read(&new, output)) {
        // Its successor is the one other output that the same value reads now.
        let successors = old.iter().filter(|(_, all)| all.contains(output)).flat_map(|(name, had)| {
            let now = new.iter().filter(move |(other, _)| other == name).flat_map(|(_, all)| all);
            now.filter(move |other| other.0 == output.0 && !had.contains(*other))
        });
        match Vec::from_iter(BTreeSet::from_iter(successors))[..] {
            [only] if call.mocks.iter().any(|(mocked, _)| mocked == only) => {}
            [only] if is_only_renamed(before, after, output, only) && !key.range.is_empty() => {
                written.splices.push(Splice { at: key.clone(), text: only.1.clone() });
            }
            _ => {
                let message = format!(
                    "The unit no longer reads the output `{}`. Give `mock_outputs` what it reads now.",
                    output.1
                );
                written.objections.push((Place::of(key), Kind::Review, message));
            }
        }
    }
}

/// The names of a `dependency` block and of one of its outputs.
type Output = (String, String);

fn outputs(value: &Expr) -> BTreeSet<Output> {
    value.nodes().filter_map(dependency_output).map(|(name, output)| (name.to_owned(), output.to_owned())).collect()
}

/// Whether the new output is read just as the old one was, so that the same mock fits it.
fn is_only_renamed(before: &Document, after: &Document, old: &Output, new: &Output) -> bool {
    let forms = |document: &Document, (name, output): &Output| {
        let values = document.body.items.iter().flat_map(Item::values);
        let path = format!("dependency.{name}.outputs.{output}");
        let readers = values.filter(|value| outputs(value).contains(&(name.clone(), output.clone())));
        let steps = readers.flat_map(Expr::nodes).filter(|node| node.children().any(|child| child.text() == path));
        BTreeSet::from_iter(
            steps
                .filter(|node| node.is_step() || node.function_name().is_some())
                .map(|node| node.text().replace(&path, "")),
        )
    };
    forms(before, old) == forms(after, new)
}
