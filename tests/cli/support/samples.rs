//! Seeded random modules for the `toy` packs, full of comments, dynamic blocks and awkward values.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::Sandbox;

pub const MODULES: usize = 200;
/// Stands for a comment, numbered later, or for nothing.
const SLOT: &str = "@";

const VALUES: &[&str] = &[
    "true",
    "\"false\"",
    "null",
    "var.maybe",
    "!var.x.a",
    "var.x.a || var.x.b",
    "\"${var.x.a}\"",
    "var.x.a ? null : var.maybe",
    "lookup(var.x, \"a\", null)",
    "(\nvar.x.a && @\nvar.x.b\n)",
    "try( @\nvar.x.a,\nfalse, @\n)",
    "toy_box.other.disabled",
    "one([for b in toy_box.other[*] : b.colour == \"red\"])",
];

fn attributes(names: &'static [&'static str]) -> impl Strategy<Value = Vec<String>> {
    let each = |name: &'static str| {
        (select(VALUES), select(&[" = ", "=", "   = "][..]))
            .prop_map(move |(value, equals)| format!("@\n{name}{equals}{value} @\n"))
    };
    subsequence(names, 0..=names.len()).prop_flat_map(move |names| names.into_iter().map(each).collect::<Vec<_>>())
}

fn block(name: &'static str, body: impl Strategy<Value = Vec<String>>) -> impl Strategy<Value = Vec<String>> {
    let for_each = select(&["", "", "var.x.list", "var.x.a ? [var.x] : []", "toset([\"a\"])"][..]);
    let one = (body, for_each).prop_map(move |(items, for_each)| match (for_each, items.concat()) {
        ("", body) => format!("@\n{name} {{ @\n{body}@\n}} @\n"),
        (_, body) => {
            let body = body.replace("var.x.b", &format!("{name}.value.b"));
            format!("@\ndynamic \"{name}\" {{\nfor_each = {for_each} @\n@\ncontent {{ @\n{body}}}\n}}\n")
        }
    });
    proptest::option::of(one).prop_map(|block| block.into_iter().collect())
}

fn join(
    a: impl Strategy<Value = Vec<String>> + 'static,
    b: impl Strategy<Value = Vec<String>> + 'static,
) -> BoxedStrategy<Vec<String>> {
    (a.boxed(), b.boxed()).prop_map(|(a, b)| [a, b].concat()).prop_shuffle().boxed()
}

fn resource() -> impl Strategy<Value = String> {
    let addons = join(
        block("policy", attributes(&["enabled"])),
        join(block("agent", attributes(&["enabled", "space"])), block("route", attributes(&["to"]))),
    );
    let top =
        attributes(&["colour", "color", "disabled", "versioned", "prefix", "prefixes", "cores", "threads", "classic"]);
    let toy_box = join(
        top,
        join(block("addons", addons), join(block("cpu", attributes(&["cores"])), block("log", attributes(&["name"])))),
    );
    let sets = join(block("set", attributes(&["name", "value"])), block("set", attributes(&["name"])));
    let chart = join(sets, join(block("meta", attributes(&["owner"])), block("debug", attributes(&["level"]))));
    let bucket = join(attributes(&["acl", "name"]), block("logging", attributes(&["target"])));
    let typed = |name: &'static str, body: BoxedStrategy<Vec<String>>| {
        (body, select(&["", "count = 2\n", "for_each = var.x.map @\n"][..]))
            .prop_map(move |(items, meta)| format!("@\nresource \"{name}\" \"r\" {{ @\n{meta}{}}} @\n", items.concat()))
    };
    prop_oneof![
        3 => typed("toy_box", toy_box),
        1 => typed("toy_chart", chart),
        1 => typed("toy_bucket", bucket),
        1 => typed("toy_store", attributes(&["private", "public"]).boxed()),
    ]
}

/// Code that no rule concerns, spaced as no formatter would.
const BEFORE: &str =
    "variable  \"x\"{}\n\n\nvariable \"maybe\" {\n\t default=null   # odd\n}\nresource \"toy_box\" \"other\" { }\n";
const AFTER: &str = "\n\nlocals {\n      colour =  \"toy_box.r.colour\"\n}\n// end";

pub struct Sample {
    pub text: String,
    pub comments: Vec<String>,
    pub before: String,
    pub after: String,
}

fn sample() -> impl Strategy<Value = Sample> {
    let marks = proptest::collection::vec(select(&["", "", "", "# c", "// c", "/* c"][..]), 200);
    (resource(), marks, select(&["\n", "\r\n"][..]), select(&["", "\u{feff}"][..])).prop_map(
        |(code, marks, newline, bom)| {
            let (mut text, mut comments) = (String::new(), Vec::new());
            for (index, piece) in code.split(SLOT).enumerate() {
                match marks[index % marks.len()] {
                    mark if mark.is_empty() || index == 0 => {}
                    mark => {
                        comments.push(format!("{mark}{index}.{}", if mark == "/* c" { " */" } else { "" }));
                        text.push_str(&comments[comments.len() - 1]);
                    }
                }
                text.push_str(piece);
            }
            let [before, text, after] =
                [format!("{bom}{BEFORE}"), text, AFTER.to_owned()].map(|part| part.replace('\n', newline));
            Sample { text: format!("{before}{text}{after}"), comments, before, after }
        },
    )
}

impl std::fmt::Debug for Sample {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

/// Writes the same modules every time, `m0` onwards, and returns them.
pub fn write_samples(sandbox: &Sandbox) -> Vec<Sample> {
    let (mut runner, strategy) = (TestRunner::deterministic(), sample());
    let samples: Vec<Sample> = (0..MODULES).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect();
    samples.iter().enumerate().for_each(|(index, sample)| sandbox.write(&format!("m{index}/main.tf"), &sample.text));
    samples
}
