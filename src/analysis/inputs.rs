//! Which of a module's variables an argument of one of its blocks is made from.

use std::collections::{HashSet, VecDeque};

use crate::hcl::{Block, Expr, Item};
use crate::project::Declarations;

/// A variable that a value depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UsedVariable {
    pub name: String,
    /// The value is the variable and nothing else.
    pub is_whole: bool,
}

/// The code that gives the block its value at `path`: the argument, as far into it as it is written out, and the
/// `for_each` of each `dynamic` block on the way. Each part comes with whether it is that very value.
pub fn code_at<'a>(block: &'a Block, path: &[String]) -> Vec<(&'a Expr, bool)> {
    let Some((name, rest)) = path.split_first() else {
        return block.body.items.iter().flat_map(Item::values).map(|value| (value, false)).collect();
    };
    let mut found = Vec::from_iter(block.body.value(name).map(|value| within(value, rest)));
    found.extend(block.body.blocks(name).flat_map(|inner| code_at(inner, rest)));
    for dynamic in block.body.blocks("dynamic").filter(|dynamic| dynamic.label(0) == name) {
        found.extend(dynamic.body.blocks("content").flat_map(|content| code_at(content, rest)));
        found.extend(dynamic.body.value("for_each").map(|value| (value, false)));
    }
    found
}

fn within<'a>(value: &'a Expr, path: &[String]) -> (&'a Expr, bool) {
    match path.split_first() {
        Some((name, rest)) => value.entry(name).map_or((value, false), |inner| within(inner, rest)),
        None => (value, true),
    }
}

/// The code that decides which instances a block has.
pub fn repetition(block: &Block) -> Vec<(&Expr, bool)> {
    ["count", "for_each"].into_iter().filter_map(|name| Some((block.body.value(name)?, false))).collect()
}

/// The variables that `code` in `block` reads, directly or through locals and data sources. The nearest come first.
pub fn variables<'a>(module: &Declarations<'a>, block: &'a Block, code: Vec<(&'a Expr, bool)>) -> Vec<UsedVariable> {
    let mut waiting = VecDeque::from(code);
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some((expr, is_whole)) = waiting.pop_front() {
        for (node, names) in expr.nodes().filter_map(|node| Some((node, node.dotted()?))) {
            let is_whole = is_whole && node.is(expr.bare());
            match names[..] {
                _ if !seen.insert(names.clone()) => {}
                ["var", name] => found.push(UsedVariable { name: name.to_owned(), is_whole }),
                ["local", name] => waiting.extend(module.local(name).map(|value| (value, is_whole))),
                ["each", _] => waiting.extend(block.body.value("for_each").map(|value| (value, false))),
                ["data", type_name, name] => {
                    let read = module.block("data", type_name, name).map(|data| code_at(data.block, &[]));
                    waiting.extend(read.into_iter().flatten());
                }
                _ => {}
            }
        }
    }
    found
}
