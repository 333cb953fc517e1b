use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::compare_parsers as is_taken;

const EVERYDAY: &[&str] = &[
    "",
    "# only a comment",
    "a = 1 /* b\n */ + -2.5 * -x - !y[0] // c\r\n\r\n",
    "b \"x\" y {\n  # c\n\n  a = x.y[*].z.0.*.w[\"k\"]\n\n  /* d */ e { f = null }\n  g {}\n  # h\n  }",
    "a = x.y-1.z\nb   = \"c\"\nd {\n  e = 123456789012345\n  f = true\n  g = null.a\n}\n",
    "a = x || y && z == 1 < 2 ? b ? c : d : e ? f : g\n",
    "a = [\n  1, # c\n  f(a, b...),\n  provider::x::y(\n  ),\n]\n",
    "a = { k = 1, \"q${x}\" : 2\n (k) = 3, a.b = 4, null = 5, k = 6 }\n",
    "a = {for k, v in x : k => v... if v}\nb = [\n for v in(x) :\n v\n if(v)\n]\n",
    "a = \"\\n\\\"\\u00e9 $${x} %%{y} $ % é ${ \"${z}\" }\"\n",
    "a = <<-E\r\n  E x\r\n  ${f(\n1)} $${\r\n  E\r\nb = f(<<E\nE\n, 1)\n",
];

#[test]
fn everyday_code_is_read_as_hcl_edit_reads_it() {
    EVERYDAY.iter().for_each(|text| assert!(is_taken(text), "{text:?}"));
}

#[test]
fn an_outline_checks_everything_and_keeps_only_what_is_asked_for() {
    use crate::hcl::{Detail, Document};
    let detail = |kind: &str| if kind == "all" { Detail::Whole } else { Detail::Header(Some("word")) };
    let outline = |text: &str| Document::outline(&text.as_bytes().into(), &detail);
    let blocks = outline("all {\n a = 1\n}\nb \"l\" {\n a = 1\n}\nb {\n word = 1\n c {\n }\n}\n").unwrap().body.items;
    let sizes: Vec<_> = blocks.iter().filter_map(|item| Some(item.as_block()?.body.items.len())).collect();
    assert_eq!((sizes, blocks[1].as_block().unwrap().label(0)), (vec![1, 0, 2], "l"));
    assert!(outline("b {\n a = = 1\n}\n").is_none());
}

#[test]
fn errors_and_rare_forms_are_left_to_hcl_edit() {
    let many: String = (0..40).map(|n| format!("a{} = 1\n", n % 39)).collect();
    let deep = format!("a = {}x{}\n", "f(".repeat(20), format!("){}", ".b".repeat(100)).repeat(20));
    let texts = ["a = 1\na = 2\n", "b {\n a = 1 }", "a = \"%{ if x }y%{ endif }\"", "é = 1", "a = 1e3", "a = \"\\x\""];
    texts.into_iter().chain([&*many, &*deep]).for_each(|text| assert!(!is_taken(text), "{text:?}"));
}

#[test]
fn nearly_all_of_the_packs_fixtures_are_taken() {
    let files = ignore::Walk::new(concat!(env!("CARGO_MANIFEST_DIR"), "/rules")).flatten();
    let files = files.filter(|file| file.path().extension().is_some_and(|ending| ending == "tf"));
    let taken: Vec<bool> = files.map(|file| is_taken(&std::fs::read_to_string(file.path()).unwrap())).collect();
    assert!(taken.len() > 20 && taken.iter().filter(|is_taken| !**is_taken).count() * 20 < taken.len());
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 3000, failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_parsers_agree_on_damaged_code(
        text in prop::sample::select(&EVERYDAY[2..]),
        at: prop::sample::Index,
        cut in 0..3usize,
        put in r#"([-+*/!?:=<>.,#"$%~(){}\[\]\\ \n\r0a]|for|if|in){0,2}"#,
    ) {
        let start = text.floor_char_boundary(at.index(text.len()));
        is_taken(&[&text[..start], &put, &text[text.ceil_char_boundary(start + cut)..]].concat());
    }
}
