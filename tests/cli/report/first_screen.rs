//! What a reviewer sees first, and what a short report leaves out.

use serde_json::{Value, json};

use super::assert_in_order;
use crate::support::reports::shard;
use crate::support::{Run, Sandbox, acme};

fn finding(rule: &str, kind: &str, risk: &str, line: usize, message: &str) -> Value {
    json!({"rule": rule, "kind": kind, "risk": risk, "file": "f.tf", "line": line, "address": format!("t.n{line}"), "message": message})
}

fn show(findings: Vec<Value>, differences: Value, args: &[&str]) -> Run {
    let (sandbox, mut report) = (Sandbox::new(), shard("a", "expected", differences));
    (report["command"], report["roots"], report["findings"]) = ("upgrade".into(), json!([]), findings.into());
    report["upgrades"] = json!([{"provider": "acme", "from": "1.0.0", "to": "2.0.0"}]);
    sandbox.write("a.json", report.to_string());
    sandbox.tfhop(&[&["report", "a.json"], args].concat())
}

#[test]
fn the_worst_risk_comes_first_however_many_trivia_precede_it() {
    let mut findings: Vec<_> =
        (0..300).map(|n| finding(&format!("r{n}"), "review", "behaviour", n, "Slower.")).collect();
    findings.push(finding("open", "review", "exposure", 400, "It becomes public."));
    findings.push(finding("zones", "review", "loss", 500, "It is replaced."));
    let password = json!([{"address": "t.db", "action": "update", "attribution": "declared", "path": "password", "credential": true}]);
    for format in ["text", "markdown"] {
        let run = show(findings.clone(), password.clone(), &["--format", format]).exits(0);
        let screen = run.stdout.lines().take(15).collect::<Vec<_>>().join("\n");
        assert_in_order(
            &screen,
            &["0 to import, 0 to add, 1 to change", "It is replaced", "password", "becomes public"],
        );
        assert_eq!(run.stdout.matches("It is replaced").count(), 1);
    }
    let summary = show(findings.clone(), password.clone(), &[]).says("of “To review”").says("tfhop report --full");
    assert!(summary.stdout.lines().count() < 100, "{}", summary.stdout);
    show(findings, password, &["--full"]).says("f.tf:299");
}

#[test]
fn a_topic_is_said_once_and_each_place_keeps_what_is_its_own() {
    let about = |n| {
        let mut one =
            finding(&format!("r{n}"), "review", "housekeeping", n, &format!("No state. Import `a. {n}`. Run again."));
        one["topic"] = "no-state".into();
        one
    };
    let findings: Vec<_> = (1..=5).map(about).collect();
    for format in ["text", "markdown", "html"] {
        let run = show(findings.clone(), json!([]), &["--format", format]).says("a. 3");
        assert_eq!(run.stdout.matches("No state. Run again.").count(), 1, "{format}");
    }
    show(findings, json!([]), &["--format", "html"]).says("a. 5");
}

#[test]
fn sibling_types_share_one_decision_that_names_them() {
    let about = |(line, name): (usize, &&str)| {
        let mut one = finding(&format!("acme/v2/{name}"), "review", "loss", line, "It loses its code.");
        one["address"] = format!("{name}.n{line}").into();
        one
    };
    let types = ["acme_linux", "acme_linux", "acme_linux", "acme_windows"];
    let mut findings = Vec::from_iter(types.iter().enumerate().map(about));
    findings.push(finding("acme/v2/t", "review", "loss", 9, "It loses its address."));
    for format in ["text", "markdown"] {
        let run = show(findings.clone(), json!([]), &["--format", format]).says("`acme_linux`, `acme_windows`.");
        assert_eq!(run.stdout.matches("It loses its code").count(), 1, "{format}");
        run.says("It loses its address");
    }
}

#[test]
fn a_deprecation_that_still_works_has_its_risk_only_at_the_removal() {
    let rules = "rule = [
        { resource = 'acme_jar', flag = true, deprecated = '1.5.0', manual = 'Empty it.', risk = 'loss' },
        { resource = 'acme_can', convert = 'lid', value = 'fail(\"no\")', deprecated = '1.5.0', risk = 'loss' },
    ]";
    let code = acme::root("~> 1.2") + "resource \"acme_jar\" \"j\" {}\nresource \"acme_can\" \"c\" { lid = 1 }\n";
    let sandbox = Sandbox::acme(&[("main.tf", &code)]);
    sandbox.write("../packs/acme/v2/jars.toml", rules);
    for (to, risk) in [("1.6.0", "housekeeping"), ("2.0.0", "loss")] {
        let report = sandbox.hop(&["--from", "1.2.0", "--to", to, "--dry-run", "--format", "json"]).json();
        let findings = report["findings"].as_array().unwrap().iter();
        let ours = findings.filter(|one| one["address"] == "acme_jar.j" || one["address"] == "acme_can.c");
        assert_eq!(Vec::from_iter(ours.map(|one| &one["risk"])), [risk, risk], "{to}");
    }
}

#[test]
fn the_tally_and_the_sections_count_the_same_findings() {
    let mut findings: Vec<_> = (0..4).map(|n| finding("edit", "rewritten", "housekeeping", n, "Renamed.")).collect();
    findings.extend((0..3).map(|n| finding("stuck", "manual", "behaviour", n, "Fix it.")));
    findings.extend((0..3).map(|n| finding(&format!("r{n}"), "review", "loss", n, "Look.")));
    findings[7]["pinned"] = true.into();
    findings[8]["doubt"] = "settled".into();
    let run =
        show(findings.clone(), json!([]), &["--full"]).says("4 edits, 1 pinned default, 1 to review, 3 manual items");
    assert_in_order(
        &run.stdout,
        &["Manual items (3)", "To review (1)", "Pinned defaults (1)", "Settled by the plan (1)", "Edits (4)"],
    );
    show(findings, json!([]), &["--format", "html"]).says("Manual items <span class=\"faint\">3<");
}

#[test]
fn sarif_drops_notes_to_stay_within_the_limit_and_says_so() {
    let mut findings: Vec<_> =
        (0..25_001).map(|n| finding("edit", "rewritten", "housekeeping", n, "Renamed.")).collect();
    findings.push(finding("stuck", "manual", "loss", 30_000, "Fix it."));
    let run = show(findings, json!([]), &["--format", "sarif"]).says("2 notes were left out").json();
    let results = run["runs"][0]["results"].as_array().unwrap();
    assert_eq!((results.len(), &results[0]["properties"]["risk"]), (25_000, &json!("loss")));
}
