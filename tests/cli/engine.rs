//! Runs each case in `fixtures/engine` through the made-up `toy` packs, from version 1 to 3.
//!
//! A case is a text file of `-- name --` sections: the input files, then `want name` for each file that changes, then
//! `findings`. `TFHOP_UPDATE=1` rewrites those from the current output.

use std::fmt::Write;

use crate::support::toy::{case, input_part, inputs, upgrade};
use crate::support::{Sandbox, repository};

fn check(name: &str) {
    let (case, sandbox) = (case(name), Sandbox::new());
    let inputs = inputs(&case);
    inputs.iter().for_each(|(name, text)| sandbox.write(name, text));
    let report = upgrade(&sandbox, &[]).json();

    let mut actual = input_part(&case).to_owned();
    for (name, _) in inputs.iter().filter(|(name, text)| sandbox.read(name) != **text) {
        write!(actual, "-- want {name} --\n{}", sandbox.read(name)).unwrap();
    }
    actual.push_str("-- findings --\n");
    for finding in report["findings"].as_array().unwrap() {
        let text = |key: &str| finding[key].as_str().unwrap();
        // What is said of state steps has its own tests.
        if text("kind") != "rewritten" && !text("message").contains("No state of") {
            let place = format!("{}:{}", text("file"), finding["line"]);
            writeln!(actual, "{} {place} {}: {}", text("kind"), text("address"), text("message")).unwrap();
        }
    }
    if std::env::var_os("TFHOP_UPDATE").is_some() {
        std::fs::write(repository().join(format!("fixtures/engine/{name}.txt")), &actual).unwrap();
    } else {
        assert!(actual == case, "{}", similar::TextDiff::from_lines(&case, &actual).unified_diff());
    }

    let once = sandbox.files();
    let again = upgrade(&sandbox, &[]);
    for (name, bytes) in sandbox.files() {
        assert_eq!(
            String::from_utf8_lossy(&bytes),
            String::from_utf8_lossy(&once[&name]),
            "a second run changed {name}"
        );
    }
    again.exits(if actual.contains("\nmanual ") { 2 } else { 0 });
}

macro_rules! cases {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name));
        }
    )*};
}

cases!(values, blocks, references, links, extract, files, layout, net);
