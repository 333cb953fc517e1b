//! Whatever parses prints back byte for byte, and survives layout and folding.
#![no_main]

#[path = "../../../src/eval/mod.rs"]
mod eval;
#[path = "../../../src/hcl/mod.rs"]
mod hcl;

use hcl::{Document, Expr, Item};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // An error under deep nesting only waits for the parser's deadline, which has its own test.
    let depths = bytes.iter().scan(0usize, |depth, byte| {
        *depth = (*depth + usize::from(b"([{".contains(byte))).saturating_sub(usize::from(b")]}".contains(byte)));
        Some(*depth)
    });
    if depths.max() > Some(9) {
        return;
    }
    if let Ok(text) = std::str::from_utf8(bytes) {
        hcl::format(text);

        assert_eq!(Expr::parse(&hcl::quote(text)).ok().and_then(|quoted| quoted.as_string()).as_deref(), Some(text));
    }
    let Ok(document) = Document::parse(bytes) else { return };
    let items = document.body.items.iter().enumerate().map(|(index, item)| (index, vec![item]));
    let printed = document.render(&items.collect()).bytes;
    assert_eq!(printed.escape_ascii().to_string(), bytes.escape_ascii().to_string());
    for value in document.body.items.iter().flat_map(Item::values) {
        eval::instantiate(value, &mut |_: &Expr| None);
    }
});
