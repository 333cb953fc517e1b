//! `tfhop rules test`, `new` and `show`, and the page that teaches them.

use std::fs;

use crate::rules_check::pack;
use crate::rules_format::with_rules;
use crate::support::{Sandbox, repository};

const TEST: [&str; 4] = ["rules", "test", "--rules", "rules"];
const RULE: &str = "[[rule]]\nresource = 'cloud_a'\nmove = 'disk.a'\nto = 'disk.b'\nreview = 'Look at it.'\n";

#[test]
fn a_fixture_fails_when_code_or_findings_differ() {
    let sandbox = with_rules(RULE);
    let (dir, code) = ("rules/cloud/v2/tests/one", "resource \"cloud_a\" \"x\" {\n  disk {\n    a = 1\n  }\n}\n");
    sandbox.write(&format!("{dir}/before/main.tf"), code);
    sandbox.tfhop(&TEST).exits(1).says("there is no `after`");
    sandbox.write(&format!("{dir}/after/stale.tf"), "");
    sandbox.tfhop(&[&TEST[..], &["--update"]].concat()).exits(0);
    assert_eq!(sandbox.read(&format!("{dir}/after/main.tf")), code.replace("a = 1", "b = 1"));
    assert!(!sandbox.exists(&format!("{dir}/after/stale.tf")));
    sandbox.tfhop(&TEST).exits(0);

    sandbox.replace("rules/cloud/v2/main.toml", "review", "note");
    sandbox.tfhop(&TEST).exits(1).says("-review cloud_a.x: cloud/v2/cloud_a.disk.a");
    sandbox.replace("rules/cloud/v2/main.toml", "disk.b", "disk.c");
    sandbox.tfhop(&TEST).exits(1).says("tests/one/after/main.tf").says("+    c = 1");
    sandbox.replace("rules/cloud/v2/main.toml", "cloud_a", "cloud_b");
    sandbox.tfhop(&[&TEST[..], &["--update"]].concat()).exits(1).says("this tests nothing");
}

#[test]
fn every_rule_gets_examples_from_the_schema() {
    let guarded =
        "[[rule]]\nresource = 'cloud_a'\nremove = 'fax'\nwhen = 'tier == \"Gold\" && !has(zone)'\nnote = 'x'\n";
    let never = "[[rule]]\nresource = 'cloud_a'\nflag = 'zone'\nwhen = 'false'\nreview = 'x'\n";
    let rules = [RULE, guarded, never].concat();
    let sandbox = pack(&rules, &["cloud_a: name! disk.a fax tier zone"], &["cloud_a: name! disk.b tier zone"]);
    let run = sandbox.tfhop(&[&TEST[..], &["--schemas", "schemas"]].concat()).exits(1);
    let run = run.says("1 failed; fixtures: 0, examples: 8, rules exercised: 2 of 3");
    run.says("failed: cloud/v2/cloud_a.zone").says("it fires in no fixture");

    let show = sandbox.tfhop(&["rules", "show", "cloud/v2/cloud_a.disk.a", "--rules", "rules", "--schemas", "schemas"]);
    let show = show.exits(0).says("Before: resource \"cloud_a\" \"example\" { name = var.other disk { a = \"example\"");
    show.says("disk { b = \"example\"").says("Look at it.");
    sandbox
        .tfhop(&["rules", "show", "cloud/v2/cloud_a.fx", "--rules", "rules"])
        .exits(1)
        .says("`cloud/v2/cloud_a.fax`?");
}

#[test]
fn a_rule_for_some_versions_only_gets_an_example_between_such_versions() {
    let rule = "[[rule]]\nresource = 'cloud_a'\nflag = true\nreview = 'x'\nremoved = '1.3.0'\nwhen = ";
    with_rules(&format!("{rule}'!target(\"1.5.0\")'")).tfhop(&TEST).exits(0).says("rules exercised: 1 of 1");
    with_rules(&format!("{rule}'!target(\"1.2.0\")'")).tfhop(&TEST).exits(1).says("rules exercised: 0 of 1");
    with_rules(&format!("{rule}'source(\"1.2.0\")'")).tfhop(&TEST).exits(0);
}

#[test]
fn a_fixture_may_name_its_own_versions() {
    let sandbox = with_rules("rule = [{ resource = 'cloud_*', flag = true, review = 'x', removed = '2.5.0' }]");
    sandbox.write("rules/cloud/v2/tests/late/before/main.tf", "resource \"cloud_a\" \"x\" {}\n");
    let update = [&TEST[..], &["--update"]].concat();
    sandbox.tfhop(&update).exits(1).says("this tests nothing");
    sandbox.write("rules/cloud/v2/tests/late/versions.toml", "to = '2.5'");
    sandbox.tfhop(&update).exits(1).says("tests/late/versions.toml");
    sandbox.write("rules/cloud/v2/tests/late/versions.toml", "to = '2.5.0'");
    sandbox.tfhop(&update).exits(0).says("rules exercised: 1 of 1");
}

#[test]
fn new_writes_a_loadable_rule_for_each_operation() {
    let sandbox = Sandbox::new();
    let new = |address: &str, more: &str| {
        sandbox.tfhop(&format!("rules new cloud/v2 {address} {more}").split(' ').collect::<Vec<_>>())
    };
    for operation in ["move", "convert", "relink", "reshape", "extract"] {
        new(&format!("cloud_a.{operation}"), &format!("--operation {operation} --to cloud_{operation}")).exits(0);
    }
    for operation in ["remove", "set", "flag"] {
        new(&format!("data.cloud_a.{operation}"), &format!("--operation {operation}")).exits(0);
    }
    new("cloud_b", "--operation retype --to cloud_c").exits(0);
    sandbox.tfhop(&["rules", "check", "--rules", "rules"]).exits(0).says("rules: 9, drafts: 8");

    let files = sandbox.files();
    new("cloud_a.move", "--to other").exits(1).says("exists at");
    new("cloud_a.x", "--operation move").exits(1).says("needs --to");
    new("../cloud_a.x", "--to y").exits(1);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn new_quotes_the_directory_in_the_command_that_it_suggests() {
    let run = Sandbox::new().tfhop(&["rules", "new", "cloud/v2", "cloud_a.a", "--to", "b", "--rules", "jo's rules"]);
    run.exits(0).says(r"tfhop rules test cloud/v2 --rules 'jo'\''s rules' --update");
}

#[test]
fn new_never_hides_an_embedded_file() {
    let sandbox = Sandbox::new();
    sandbox.tfhop(&["rules", "new", "helm/v3", "helm_release.a", "--to", "b"]).exits(0);
    sandbox.tfhop(&["rules", "list", "--rules", "rules"]).says("helm_release.a -> b").says("helm_release.postrender");
}

/// The code blocks of one section of the page: the text before each, its language and its content.
fn blocks(heading: &str) -> Vec<(String, String, String)> {
    let page = fs::read_to_string(repository().join("docs/rules.md")).unwrap().replace("\r\n", "\n");
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let parts: Vec<_> = section.split("```").collect();
    let block = |pair: &[&str]| {
        let (language, content) = pair[1].split_once('\n').unwrap();
        (pair[0].to_owned(), language.to_owned(), content.to_owned())
    };
    parts.chunks_exact(2).map(block).collect()
}

#[test]
fn the_walk_through_works_as_written() {
    let sandbox = Sandbox::new();
    let mut commands = 0;
    for (prose, language, content) in blocks("From a line in a guide") {
        let file = || prose.split('`').rfind(|span| span.starts_with("my-rules/")).unwrap();
        match language.as_str() {
            "toml" => sandbox.replace(file(), &sandbox.read(file()), &content),
            "hcl" => assert!(sandbox.read(file()).contains(&content), "{}", sandbox.read(file())),
            _ => {
                for (command, output) in content.split("$ tfhop ").filter_map(|step| step.split_once('\n')) {
                    let run = sandbox.tfhop(&command.split(' ').collect::<Vec<_>>()).exits(0);
                    assert!(run.stdout.replace('\\', "/").starts_with(output), "{command}:\n{}", run.stdout);
                    commands += 1;
                }
            }
        }
    }
    assert_eq!(commands, 4);
}

#[test]
fn each_operation_does_what_the_page_shows() {
    let blocks = blocks("The operations");
    assert_eq!(blocks.len(), 22);
    for [(.., rule), (.., diff)] in blocks.as_chunks().0 {
        let without = |mark: char| -> String {
            let kept = diff.lines().filter(|line| !line.starts_with(mark));
            kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
        };
        let sandbox = with_rules(rule);
        sandbox.write("rules/cloud/v2/tests/page/before/main.tf", without('+'));
        sandbox.tfhop(&[&TEST[..], &["--update"]].concat()).exits(0);
        assert_eq!(sandbox.read("rules/cloud/v2/tests/page/after/main.tf"), without('-'));
    }
}
