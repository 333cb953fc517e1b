//! Version constraints, addresses and rule paths: what parses means the same once it is written again.
#![no_main]

#[path = "../../../src/base"]
mod base {
    pub mod file;
}
#[path = "../../../src/hcl/mod.rs"]
mod hcl;
#[path = "../../../src/model/mod.rs"]
mod model;

use model::{Address, AttributePath, Constraint, constraint};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(address) = text.parse::<Address>() {
        assert_eq!(address.to_string().parse::<Address>().ok(), Some(address));
    }
    if let Some(path) = AttributePath::parse(text) {
        assert!(path.to_string() == text && path.dotted() == text);
    }
    let Ok(parsed) = Constraint::parse(text) else { return };
    let target = semver::Version::new(4, 7, 1);
    let canonical = Constraint::parse(&parsed.canonical()).expect("the canonical form parses");
    assert_eq!(canonical.allows(&target), parsed.allows(&target));
    let _ = (parsed.floor(), parsed.last_major());
    for reusable in [false, true] {
        let raised = constraint::raise(text, &target, true, reusable).expect("it parsed before");
        let raised = raised.as_deref().unwrap_or(text);
        assert!(Constraint::parse(raised).expect("a raised constraint parses").allows(&target), "{raised}");
    }
});
