//! The resources of a submodule and of the local modules below it, and which of them a later release leaves behind.

use std::collections::{BTreeMap, BTreeSet};

use super::diff::Rows;
use super::usage::joined;
use super::{Bodies, RESOURCE};
use crate::hcl::{Block, Expr};
use crate::schema::ChangeKind;

/// The new type of a resource that is gone, and of which only some instances are moved.
pub const PARTLY_MOVED: &str = "partly moved";
/// These bound the work on modules that call themselves.
const MAX_DEPTH: usize = 8;
const MAX_BLOCKS: usize = 10_000;

/// The names of an address, without its keys.
type Names = Vec<String>;

#[derive(Default)]
pub struct Resources {
    /// Resources and calls.
    blocks: BTreeMap<Names, Instances>,
    steps: Vec<Step>,
    /// The submodule, and those that it calls.
    pub dirs: BTreeSet<String>,
}

struct Instances {
    /// `single`, `count` or `for_each`.
    keyed_by: &'static str,
    may_be_several: bool,
    /// It is a call whose own blocks are listed too.
    is_local_call: bool,
}

/// A `moved` or `removed` block.
struct Step {
    from: Names,
    /// The number of names before each key in `from`.
    keys: Vec<usize>,
    to: Option<Names>,
    /// Either end has a key.
    is_keyed: bool,
}

impl Resources {
    pub fn of(bodies: &Bodies, dir: &str) -> Self {
        let mut found = Self::default();
        found.add(bodies, dir, &[]);
        found
    }

    fn add(&mut self, bodies: &Bodies, dir: &str, prefix: &[String]) {
        self.dirs.insert(dir.to_owned());
        let blocks = |ident| bodies.get(dir).into_iter().flatten().flat_map(move |body| body.blocks(ident));
        for block in blocks("moved").chain(blocks("removed")) {
            let end = |name| block.body.value(name).map(|address| names_of(prefix, address));
            let (Some((from, keys)), to) = (end("from"), end("to")) else { continue };
            let is_keyed = !keys.is_empty() || to.as_ref().is_some_and(|(_, keys)| !keys.is_empty());
            self.steps.push(Step { from, keys, to: to.map(|(to, _)| to), is_keyed });
        }
        for block in blocks("resource").chain(blocks("module")) {
            let is_call = block.ident() == "module";
            let labels = if is_call { ["module", block.label(0)] } else { [block.label(0), block.label(1)] };
            let names = [prefix, &labels.map(str::to_owned)].concat();
            let source =
                block.body.value("source").and_then(Expr::as_string).filter(|it| is_call && it.starts_with('.'));
            let is_within_bounds = names.len() <= 2 * MAX_DEPTH && self.blocks.len() < MAX_BLOCKS;
            let inner = source.map(|it| joined(dir, &it)).filter(|it| bodies.contains_key(it) && is_within_bounds);
            self.blocks.insert(names.clone(), Instances::of(block, inner.is_some()));
            inner.iter().for_each(|inner| self.add(bodies, inner, &names));
        }
    }

    /// A row for each block whose objects have no place in `new`.
    pub(super) fn lost_in(&self, new: &Self) -> Rows {
        let row = |(names, old): (&Names, &Instances)| {
            Some(([&[RESOURCE.to_owned()], &names[..]].concat().into(), self.loss(names, old, new)?))
        };
        self.blocks.iter().filter_map(row).collect()
    }

    fn loss(&self, names: &Names, old: &Instances, new: &Self) -> Option<ChangeKind> {
        let retyped = |new: &str| Some(ChangeKind::Type { old: old.keyed_by.into(), new: new.into() });
        let (mut at, mut is_partly_moved, mut has_new_keys) = (names.clone(), false, false);
        // Terraform refuses a cycle of moves, so no chain is longer than this.
        for _ in 0..=new.steps.len() {
            let found = new.blocks.get(&at);
            // Terraform itself moves an object between no key and the index 0.
            if found.is_some_and(|new| has_new_keys || (old.keyed_by == "for_each") == (new.keyed_by == "for_each")) {
                return None;
            }
            let is_one_of_several = |&length: &usize| {
                names.get(..length).and_then(|names| self.blocks.get(names)).is_some_and(|it| it.may_be_several)
            };
            // A step that only gives a call around it other keys leads nowhere.
            let leads_on = |step: &&Step| step.from == at || step.to.as_ref() != Some(&step.from);
            let steps = new.steps.iter().filter(|step| at.starts_with(&step.from)).filter(leads_on);
            let (partial, whole): (Vec<_>, Vec<_>) = steps.partition(|step| step.keys.iter().any(is_one_of_several));
            is_partly_moved |= !partial.is_empty();
            match (whole.first(), found) {
                (Some(step), _) => {
                    has_new_keys |= step.is_keyed && step.from == at;
                    at = [step.to.as_ref()?, &at[step.from.len()..]].concat();
                }
                (None, Some(new)) if !is_partly_moved => return retyped(new.keyed_by),
                (None, Some(_)) => return retyped(PARTLY_MOVED),
                (None, None) => break,
            }
        }
        let is_in_download = (2..at.len()).any(|end| new.blocks.get(&at[..end]).is_some_and(|it| !it.is_local_call));
        match is_partly_moved {
            // The blocks inside a local call have rows of their own.
            _ if old.is_local_call || is_in_download => None,
            true => retyped(PARTLY_MOVED),
            false => Some(ChangeKind::Removed),
        }
    }
}

impl Instances {
    fn of(block: &Block, is_local_call: bool) -> Self {
        fn is_at_most_one(count: &Expr) -> bool {
            match count.branches() {
                Some((_, then, otherwise)) => is_at_most_one(then) && is_at_most_one(otherwise),
                None => matches!(count.bare().text(), "0" | "1"),
            }
        }
        let (keyed_by, may_be_several) = match (block.body.value("count"), block.body.value("for_each")) {
            (Some(count), _) => ("count", !is_at_most_one(count)),
            (_, Some(_)) => ("for_each", true),
            _ => ("single", false),
        };
        Self { keyed_by, may_be_several, is_local_call }
    }
}

/// The names of an address after the `prefix`, and how many of them stand before each of its keys.
fn names_of(prefix: &[String], address: &Expr) -> (Names, Vec<usize>) {
    let (root, steps) = address.chain();
    let (mut names, mut keys) = ([prefix, &[root.text().to_owned()]].concat(), Vec::new());
    for step in steps {
        match step.attribute_name() {
            Some(name) => names.push(name.to_owned()),
            None => keys.push(names.len()),
        }
    }
    (names, keys)
}

#[cfg(test)]
mod tests {
    use super::super::with_bodies;
    use super::*;

    fn lost(old: [&str; 2], new: [&str; 2]) -> Vec<String> {
        let read = |texts: [&str; 2]| {
            let files = ["main.tf", "inner/main.tf"].into_iter().zip(texts).map(|(a, b)| (a.into(), b.into()));
            with_bodies(&files.collect(), |bodies| Resources::of(bodies, "."))
        };
        read(old).lost_in(&read(new)).iter().map(|(path, kind)| format!("{}: {kind}", path[1..].join("."))).collect()
    }

    fn moved(from: &str, to: &str) -> String {
        format!("moved {{\n  from = {from}\n  to = {to}\n}}\n")
    }

    #[test]
    fn a_resource_is_followed_through_local_modules_and_their_moves() {
        let call = "module \"m\" { source = \"./inner\" }\n";
        let (a, b) = ("resource \"x\" \"a\" {}\n", "resource \"x\" \"b\" {}\n");
        assert_eq!(lost([call, a], [call, b]), ["module.m.x.a: removed"]);
        let renamed = call.replace("\"m\"", "\"n\"") + &moved("module.m", "module.n");
        assert_eq!(lost([call, a], [&renamed, b]), ["module.m.x.a: removed"]);
        assert!(lost([call, a], [&renamed, &(moved("x.a", "x.b") + b)]).is_empty());
        assert!(lost([a, ""], [&(moved("x.a", "module.m.x.b") + call), b]).is_empty());
        assert_eq!(
            lost([call, &[a, b].concat()], [&(moved("module.m.x.a", "x.a") + a), ""]),
            ["module.m.x.b: removed"]
        );
        assert!(lost([a, ""], ["removed {\n  from = x.a\n}\n", ""]).is_empty());
    }

    #[test]
    fn a_move_of_one_key_excuses_only_a_resource_that_has_no_other() {
        let new = |key| moved(&format!("x.a[{key}]"), "x.b") + "resource \"x\" \"b\" {}\n";
        let old = |instances| format!("resource \"x\" \"a\" {{ {instances} }}\n");
        assert_eq!(lost([&old("for_each = var.all"), ""], [&new("\"a\""), ""]), ["x.a: type for_each -> partly moved"]);
        assert_eq!(lost([&old("count = var.n"), ""], [&new("0"), ""]), ["x.a: type count -> partly moved"]);
        assert!(lost([&old("count = var.on ? 1 : 0"), ""], [&new("0"), ""]).is_empty());
        let rekeyed = moved("x.a[0]", "x.a[\"a\"]") + &old("for_each = var.all");
        assert!(lost([&old("count = 1"), ""], [&rekeyed, ""]).is_empty());
    }
}
