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

/// The code that gives the block its value at `path`: the argument, and the `for_each` of each `dynamic` block on the way.
pub fn code_at<'a>(block: &'a Block, path: &[String]) -> Vec<&'a Expr> {
    let Some((name, rest)) = path.split_first() else {
        return block.body.items.iter().flat_map(Item::values).collect();
    };
    let mut found = Vec::from_iter(block.body.value(name));
    found.extend(block.body.blocks(name).flat_map(|inner| code_at(inner, rest)));
    for dynamic in block.body.blocks("dynamic").filter(|dynamic| dynamic.label(0) == name) {
        found.extend(dynamic.body.blocks("content").flat_map(|content| code_at(content, rest)));
        found.extend(dynamic.body.value("for_each"));
    }
    found
}

/// The code that decides which instances a block has.
pub fn repetition(block: &Block) -> Vec<&Expr> {
    ["count", "for_each"].into_iter().filter_map(|name| block.body.value(name)).collect()
}

/// The variables that `code` in `block` reads, directly or through locals and data sources. The nearest come first.
pub fn variables<'a>(module: &Declarations<'a>, block: &'a Block, code: &[&'a Expr]) -> Vec<UsedVariable> {
    let mut waiting = VecDeque::from_iter(code.iter().map(|&expr| (expr, code.len() == 1)));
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
                    waiting.extend(read.into_iter().flatten().map(|value| (value, false)));
                }
                _ => {}
            }
        }
    }
    found
}
