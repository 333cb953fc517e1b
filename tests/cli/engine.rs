//! Runs each case in `fixtures/engine` through the made-up `toy` packs, from version 1 to 3. The cases in `calls/`
//! go through the pack of a made-up module instead, and also show the state steps.
//!
//! A case is a file `TOPIC/NAME.txt` that shows one thing, which its first line says. Sections that start with
//! `-- name --` follow: the input files, then `want name` for each file that changes, then `findings`.
//!
//! A second run must change no file. It normally exits 2 if there is a manual finding and 0 if there is none. Where it
//! does not, because a finding is only reported once, the case ends with a section that gives its exit status.
//!
//! To add a case, write the sentence and the input files, run this test with `TFHOP_UPDATE=1`, and read the result.
//! That variable rewrites the expected sections of every case from the current output. `TFHOP_CASE=extract/,lookup`
//! runs only the cases whose names hold one of these words.

use std::fmt::Write;
use std::panic::catch_unwind;

use crate::support::Sandbox;
use crate::support::toy::{Case, cases, upgrade, upgrade_calls};

#[test]
fn every_case_gives_its_expected_output() {
    let mut failed = Vec::new();
    let wanted = std::env::var("TFHOP_CASE").unwrap_or_default();
    let cases =
        Vec::from_iter(cases().into_iter().filter(|case| wanted.split(',').any(|part| case.name.contains(part))));
    assert!(!cases.is_empty(), "no case has `{wanted}` in its name");
    for case in cases {
        // The panic is caught so that one failing case does not hide the others.
        if catch_unwind(|| check(&case)).is_err() {
            eprintln!("The failure above is in {}.", case.path.display());
            failed.push(case.name);
        }
    }
    assert!(failed.is_empty(), "these cases failed:\n  {}", failed.join("\n  "));
}

fn check(case: &Case) {
    let (inputs, sandbox) = (case.inputs(), Sandbox::new());
    assert!(!case.text.starts_with("-- "), "a case starts with a sentence that says what it shows");
    assert!(!inputs.is_empty(), "the case has no input file");
    inputs.iter().for_each(|(name, text)| sandbox.write(name, text));
    let is_about_calls = case.name.starts_with("calls/");
    let upgrade = if is_about_calls { upgrade_calls } else { upgrade };
    let report = upgrade(&sandbox, &[]).json();

    let mut actual = case.input_part().to_owned();
    for (name, _) in inputs.iter().filter(|(name, text)| sandbox.read(name) != **text) {
        write!(actual, "-- want {name} --\n{}", sandbox.read(name)).unwrap();
    }
    if is_about_calls && sandbox.exists("tfhop-steps.tf") {
        write!(actual, "-- want tfhop-steps.tf --\n{}", sandbox.read("tfhop-steps.tf")).unwrap();
    }
    actual.push_str("-- findings --\n");
    for finding in report["findings"].as_array().unwrap() {
        let text = |key: &str| finding[key].as_str().unwrap();
        // Findings about a missing state are left out, because the state steps have their own tests.
        if text("kind") != "rewritten" && (is_about_calls || !text("message").contains("No state of")) {
            let place = format!("{}:{}", text("file"), finding["line"]);
            writeln!(actual, "{} {place} {}: {}", text("kind"), text("address"), text("message")).unwrap();
        }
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
    if again.code != Some(if actual.contains("\nmanual ") { 2 } else { 0 }) {
        writeln!(actual, "-- exit status of a second run --\n{}", again.code.unwrap()).unwrap();
    }

    if std::env::var_os("TFHOP_UPDATE").is_some() {
        std::fs::write(&case.path, &actual).unwrap();
    } else {
        assert!(actual == case.text, "{}", similar::TextDiff::from_lines(&case.text, &actual).unified_diff());
    }
}
