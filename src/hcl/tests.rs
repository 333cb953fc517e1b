use serde_json::json;

use super::*;

/// Valid Terraform that hcl-edit alone rejects, misreads or prints differently.
const AWKWARD: &[&str] = &[
    "a = {for k in x : k => c\n ? 1 : 2}\n",
    "a = [for k in x\n .y : k]\n",
    "a = {\n  for\r\n k in x : k => k... }\r\n",
    "a = \"%{ if c\n && d }a\\nb%{ endif }\"\n",
    "a = (!\n b)\n",
    "a = { k = 1, k = 2, \"q\" = 3, \"q\" = 4 }\n",
    "\u{feff}a = 1\n",
    "a = 1 # lone \r carriage return\n",
    "a = <<E\nE is text\nE\n",
    "a = <<E\nE\nb = 1\nc = <<E\nx\nE\n",
    "a = { x = f(1) ? b : c\n (k) = 2 }\n",
    "a = (b && # why\n c)\n",
    "a = <<-E\n\t%{ if x }\n\t y\nz\n\t%{ endif }\n\tE\n",
    "a = f(<<E\n${x}\nE\n, 2)\n",
    "b \"é\" l { /* c */ a = provider::x::f(r.n.0) }",
    "/* two\n lines */ a = \"\\u00e9 $${x} %%{y}\" // end",
    "b {\n  for = 1\n}\n",
];

fn reprinted(document: &Document) -> Vec<u8> {
    let all = document.body.items.iter().enumerate().map(|(index, item)| (index, vec![item]));
    document.render(&all.collect()).bytes
}

#[test]
fn a_string_inside_a_template_is_joined_to_it() {
    for (text, joined) in
        [(r#""${"a${b}"}/c""#, r#""a${b}/c""#), (r#""${""}${n}""#, r#""${""}${n}""#), (r#""${ a }-""#, r#""${ a }-""#)]
    {
        assert_eq!(Expr::parse(text).unwrap().without_inner_strings().text(), joined);
    }
}

#[test]
fn awkward_code_parses_and_prints_back_byte_for_byte() {
    for source in AWKWARD.iter().map(|text| text.as_bytes()).chain([&b"a = 1 # caf\xe9 \xf4\x8f\xb8\x80\n"[..]]) {
        let document = Document::parse(source).unwrap_or_else(|e| panic!("{}: {e}", source.escape_ascii()));
        assert_eq!(reprinted(&document).escape_ascii().to_string(), source.escape_ascii().to_string());
    }
}

#[test]
fn an_empty_heredoc_swallows_nothing() {
    let document = Document::parse(b"a = <<E\nE\nb = 1\nc = <<E\nx\nE\n").unwrap();
    assert_eq!(document.body.items.iter().map(Item::name).collect::<Vec<_>>(), ["a", "b", "c"]);
}

#[test]
fn a_repeated_key_keeps_its_name_and_the_last_one_counts() {
    let object = Expr::parse("{ k = 1, k = 2, \"a b\" = 3, \"a b\" = 4 }").unwrap();
    assert_eq!(object.value(), Some(json!({"k": 2, "a b": 4})));
}

#[test]
fn errors_name_their_line_and_cause() {
    let cases: &[(&[u8], usize, &str)] = &[
        (b"a = 1\n\nb = = 2\n", 3, "invalid expression"),
        (b"a = \"x\ny\"\n", 1, "past the end"),
        (b"a = 1\nb = \"caf\xe9\"\n", 2, "UTF-8"),
        (b"\xff\xfea\0", 1, "UTF-16"),
        (b"b {\n  a = 1\n", 2, "expected `}`"),
    ];
    for (source, line, cause) in cases {
        let error = Document::parse(source).unwrap_err();
        assert!(error.line == *line && error.message.contains(cause), "{}: {error:?}", source.escape_ascii());
    }
}

#[test]
fn nesting_and_chains_have_limits() {
    let deep = format!("a = {}1{}\n", "[".repeat(100_000), "]".repeat(100_000));
    assert!(Document::parse(deep.as_bytes()).is_err());
    let long = format!("a = x{}\n", ".y".repeat(100_000));
    assert!(Document::parse(long.as_bytes()).unwrap_err().message.contains("steps"));
    let both = format!("a = {}x{}\n", "f(".repeat(32), format!("){}", ".b".repeat(250)).repeat(32));
    assert!(Document::parse(both.as_bytes()).unwrap_err().message.contains("512 levels"));
}

#[test]
fn a_large_file_is_parsed_in_pieces_with_true_lines() {
    let source: String = (0..5000).map(|n| format!("# {n}\nb \"{n}\" {{\n  a = {n}\n}}\n")).collect();

    let document = Document::parse(source.as_bytes()).unwrap();
    assert_eq!(document.line(document.body.items[4999].id), 4 * 4999 + 2);
    assert_eq!(reprinted(&document), source.as_bytes());
    assert_eq!(Document::parse(format!("{source}=").as_bytes()).unwrap_err().line, 20_001);
}

#[test]
fn a_function_name_ends_before_any_comment() {
    for (call, name) in [
        ("try(a, null)", "try"),
        ("uuid()", "uuid"),
        ("try /* why */ (a, null)", "try"),
        ("try/* (a::b) */(a, null)", "try"),
        ("try( # f(\n  a,\n)", "try"),
        ("provider::aws::arn_parse (a)", "provider::aws::arn_parse"),
        ("größe ((a))", "größe"),
    ] {
        assert_eq!(Expr::parse(call).unwrap().function_name(), Some(name), "{call}");
    }
}

#[test]
fn quoting_keeps_any_text_as_text() {
    for text in ["", "${x}", "$${x}", "%{ if }", "a\"b\\c\n\t\u{1b}é", "$", "$$$${"] {
        assert_eq!(Expr::parse(&quote(text)).unwrap().value(), Some(json!(text)), "{}", quote(text));
    }
}

#[test]
fn elements_come_out_of_a_list_with_their_commas() {
    for (list, position, expected) in [
        ("[a, b, c]", 0, "[b, c]"),
        ("[a, b, c]", 2, "[a, b]"),
        ("[\n  a,\n  b, # why\n]", 0, "[\n  b, # why\n]"),
        ("[\n  a, # why\n  b,\n]", 0, "[\n  # why\n  b,\n]"),
        ("[\n  a,\n]", 0, "[]"),
        ("{ a = 1, b = 2 }", 1, "{ a = 1 }"),
    ] {
        assert_eq!(Expr::parse(list).unwrap().without(&[position]).text(), expected);
    }
}

#[test]
fn an_item_knows_its_line_at_any_depth_in_the_file() {
    let source: String = (0..2000).map(|n| format!("a{n} = \"é\"\n")).collect();
    let document = Document::parse(source.as_bytes()).unwrap();
    let lines: Vec<usize> = document.body.items.iter().map(|item| document.line(item.id)).collect();
    assert_eq!(lines, Vec::from_iter(1..=2000));
}
