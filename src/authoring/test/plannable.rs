//! Cuts a fixture down to what a provider can plan as a called module, with no cloud and no inputs.

use std::collections::{BTreeSet, HashSet};

use crate::authoring::trial::{Files, UNKNOWN_VALUE};
use crate::hcl::{Block, Document, Expr, Item, substitute};

const KEPT_BLOCKS: [&str; 6] = ["terraform", "variable", "locals", "resource", "module", "output"];
/// These name what may be gone, and say nothing about the values of a new object.
const DROPPED_ITEMS: [&str; 6] = ["provider", "providers", "depends_on", "lifecycle", "provisioner", "validation"];

/// The code without provider blocks, state steps, data sources, and the resources at the `faulty` files and lines.
/// What read them gets an unknown value.
pub fn without(files: &Files, faulty: &BTreeSet<(String, usize)>) -> Files {
    let mut result = files.clone();
    let mut gone = HashSet::new();
    let mut kept = Vec::new();
    for (name, document) in documents(files) {
        let dir = name.rsplit_once('/').map_or("", |(dir, _)| dir);
        let items = &document.body.items;
        let holder = |line| items.iter().rposition(|item| document.line(item.id) <= line);
        let faulty: Vec<_> = faulty.iter().filter(|(file, _)| file == name).filter_map(|at| holder(at.1)).collect();
        let keep = |(index, item): (usize, &Item)| {
            let (block, is_faulty) = (item.as_block()?, faulty.contains(&index));
            if block.ident() == "resource" && is_faulty {
                gone.insert((dir, format!("{}.{}", block.label(0), block.label(1))));
                return None;
            }
            KEPT_BLOCKS.contains(&block.ident()).then(|| trimmed(item.clone(), is_faulty))
        };
        let items: Vec<_> = items.iter().enumerate().map(keep).collect();
        kept.push((name, dir, document, items));
    }
    for (name, dir, document, mut items) in kept {
        let mut replace = |node: &Expr| {
            let is_gone = match node.dotted()?[..] {
                ["data" | "ephemeral", _, _] => true,
                [type_name, name] => gone.contains(&(dir, format!("{type_name}.{name}"))),
                _ => false,
            };
            is_gone.then(unknown)
        };
        items.iter_mut().flatten().for_each(|item| item.map_values(&mut |value| substitute(value, &mut replace)));
        let replacements = items.iter().map(|item| item.iter().collect()).enumerate().collect();
        result.insert(name.clone(), String::from_utf8_lossy(&document.render(&replacements).bytes).into_owned());
    }
    result
}

/// A faulty output or local keeps its name, for what reads it.
fn trimmed(mut item: Item, is_faulty: bool) -> Item {
    if let Some(Block { body, .. }) = item.as_block_mut().filter(|block| block.ident() != "locals") {
        body.items.iter_mut().filter(|inner| DROPPED_ITEMS.contains(&inner.name())).for_each(Item::vanish);
        body.get_mut("value").filter(|_| is_faulty).into_iter().for_each(|value| value.set_value(&unknown()));
    } else if is_faulty {
        item.map_values(&mut |_| Some(unknown()));
    }
    item
}

/// An argument for each variable of the fixture that has no default.
pub fn inputs(files: &Files) -> String {
    let mut text = String::new();
    for (_, document) in documents(files).filter(|(name, _)| !name.contains('/')) {
        for variable in document.body.blocks("variable").filter(|variable| variable.body.get("default").is_none()) {
            let value = variable.body.value("type").map_or(UNKNOWN_VALUE.to_owned(), sample);
            text += &format!("{} = {value}\n", variable.label(0));
        }
    }
    text
}

/// A value of this type whose shape is known, so that `count`, `for_each` and `dynamic` blocks can be planned.
fn sample(kind: &Expr) -> String {
    let inner = || kind.children().next().map_or(UNKNOWN_VALUE.to_owned(), sample);
    match kind.function_name().or(kind.as_name()) {
        Some("bool") => "true".to_owned(),
        Some("optional") => "null".to_owned(),
        Some("set") if kind.children().any(|of| of.as_name() == Some("string")) => "[\"example\"]".to_owned(),
        Some("list" | "set") => format!("[{}]", inner()),
        Some("map") => format!("{{ example = {} }}", inner()),
        Some("object") => {
            let members = kind.children().filter_map(Expr::entries).flatten();
            let members: Vec<_> = members.map(|(name, kind)| format!("{name} = {}", sample(kind))).collect();
            format!("{{ {} }}", members.join(", "))
        }
        _ => UNKNOWN_VALUE.to_owned(),
    }
}

fn unknown() -> Expr {
    Expr::parse(UNKNOWN_VALUE).expect("a constant expression")
}

fn documents(files: &Files) -> impl Iterator<Item = (&String, Document)> {
    let code = files.iter().filter(|(name, _)| name.ends_with(".tf"));
    code.filter_map(|(name, text)| Some((name, Document::parse(text.as_bytes()).ok()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_cannot_be_planned_goes_and_its_readers_get_an_unknown() {
        let code = "provider \"a\" {}\ndata \"a_x\" \"d\" {}\nresource \"a_x\" \"bad\" {\n  wrong = 1\n}\n\
            resource \"a_x\" \"good\" {\n  a = a_x.bad.id\n  b = data.a_x.d.id\n  depends_on = [a_x.bad]\n}\n";
        let left = without(&[("main.tf".into(), code.into())].into(), &[("main.tf".into(), 4)].into());
        let expected =
            format!("resource \"a_x\" \"good\" {{\n  a = {UNKNOWN_VALUE}.id\n  b = {UNKNOWN_VALUE}.id\n}}\n");
        assert_eq!(left["main.tf"], expected);
    }

    #[test]
    fn an_input_has_the_shape_of_its_type() {
        let code = "variable \"a\" {\n  type = map(object({ on = bool, size = optional(number), name = string }))\n}\n\
            variable \"b\" {\n  default = 1\n}\n";
        let expected = format!("a = {{ example = {{ on = true, size = null, name = {UNKNOWN_VALUE} }} }}\n");
        assert_eq!(inputs(&[("main.tf".into(), code.into())].into()), expected);
    }
}
