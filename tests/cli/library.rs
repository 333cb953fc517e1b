//! A small diff: one record for a run, libraries and their examples, and code that a run leaves alone.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::acme::{BOX, LOCK, calls, requires, root};

const RECORD: &str = "tfhop-upgrade.json";
const INPUT: &str = "variable \"name\" {}\n";
const FLIP: &str = "rule = [{ resource = 'acme_box', convert = 'open', value = '!old' }]";
const OPEN: &str = "resource \"acme_box\" \"b\" {\n  open = true\n}\n";

fn records(sandbox: &Sandbox) -> Vec<String> {
    sandbox.files().into_keys().filter(|name| name.ends_with(RECORD)).collect()
}

fn two_roots() -> Sandbox {
    let code = root("~> 1.2") + &calls("../m");
    let sandbox =
        Sandbox::acme(&[("a/main.tf", &code), ("b/main.tf", &code), ("m/main.tf", &(requires("~> 1.2") + OPEN))]);
    sandbox.write("../packs/acme/v2/flip.toml", FLIP);
    sandbox.commit();
    sandbox
}

#[test]
fn one_record_serves_a_run_and_a_later_run_below_it_finds_its_entries() {
    let sandbox = two_roots();
    sandbox.hop(&["--to", "2"]).exits(0);
    assert_eq!(records(&sandbox), [RECORD]);
    let upgraded = sandbox.files();
    sandbox.hop(&["a", "--to", "2", "--from", "1.2.0", "--rules", "../packs"]).exits(0);
    assert_eq!(sandbox.files(), upgraded);
    assert!(sandbox.read("m/main.tf").contains("open = false"));
}

#[test]
fn a_module_with_steps_has_a_record_of_its_own() {
    let sandbox = two_roots();
    sandbox.write("../packs/acme/v2/retype.toml", "rule = [{ resource = 'acme_jar', retype = 'acme_pot' }]");
    sandbox.write("m/jar.tf", "resource \"acme_jar\" \"j\" {}\n");
    sandbox.hop(&["--to", "2"]);
    assert!(sandbox.read("m/tfhop-upgrade.json").contains("acme_pot.j"));
}

#[test]
fn a_record_that_the_first_release_wrote_stays_where_it_is() {
    let sandbox = two_roots();
    let record = json!({"format_version": 1, "providers": {"acme": {"from": "1.2.0", "to": "2.5.0"}}});
    sandbox.write("m/tfhop-upgrade.json", record.to_string());
    sandbox.hop(&["--to", "3"]).exits(0);
    assert!(sandbox.read("m/main.tf").contains("open = true"));
    assert!(sandbox.read("m/tfhop-upgrade.json").contains("3.1.0") && !sandbox.read(RECORD).contains("\"m\""));
}

#[test]
fn a_module_that_has_moved_away_from_its_entry_is_not_converted_twice() {
    let sandbox = two_roots();
    sandbox.hop(&["--to", "2"]).exits(0);
    std::fs::rename(sandbox.path("m"), sandbox.path("n")).unwrap();
    // Without its constraint, nothing in the module says that it is upgraded.
    sandbox.replace("n/main.tf", ", version = \"~> 2.5\"", "");
    sandbox.write("c/main.tf", root("~> 1.2") + &calls("../n"));
    sandbox.hop(&["--to", "2"]).exits(1).says("`m` is on acme 2.5.0, but it is gone");
    ["a/main.tf", "b/main.tf"].iter().for_each(|name| sandbox.replace(name, "../m", "../n"));
    sandbox.replace(RECORD, "\"m\"", "\"n\"");
    sandbox.hop(&["--to", "2"]).exits(0);
    assert!(sandbox.read("n/main.tf").contains("open = false"));
}

#[test]
fn a_library_keeps_its_floor_unless_an_edit_needs_more_and_its_example_is_not_rolled_out() {
    let library = |body: &str| requires(">= 1.2.0, <= 1.9.0") + INPUT + body;
    let example = root("~> 1.2") + &calls("../../plain");
    let sandbox = Sandbox::acme(&[("plain/main.tf", &library("")), ("examples/one/main.tf", &example)]);
    let report = sandbox.hop(&["--to", "2", "-n", "--format", "json"]).exits(0).json();
    assert_eq!((&report["release"]["breaking"], &report["roots"]), (&json!(false), &json!([])));

    sandbox.write("edited/main.tf", library(BOX));
    let run = sandbox.hop(&["--to", "2", "--full"]).exits(0).says("this is a breaking release");
    run.says("acme 2.0.0 or later is now needed by `edited`").never_says("terraform apply").never_says("restore");
    assert!(sandbox.read("plain/main.tf").contains("\">= 1.2.0, < 3.0.0\""));
    assert!(sandbox.read("edited/main.tf").contains("\">= 2.0.0, < 3.0.0\""));
    assert!(!sandbox.exists(&format!("examples/one/{LOCK}")));
    let upgraded = sandbox.files();
    sandbox.hop(&["--to", "2"]).exits(0).never_says("breaking release");
    assert_eq!(sandbox.files(), upgraded);
}

#[test]
fn an_environment_that_is_called_test_is_rolled_out() {
    let code = root("~> 1.2") + BOX;
    let sandbox = Sandbox::acme(&[("envs/test/main.tf", &code), ("envs/prod/main.tf", &code)]);
    sandbox.hop(&["--to", "2", "--full"]).exits(0).says("terraform -chdir=envs/test apply");
}

#[test]
fn a_root_before_the_first_pack_is_named_and_stops_no_other() {
    let (old, current) = (root("0.9.0") + BOX, root("~> 1.2") + BOX);
    let sandbox = Sandbox::acme(&[("ancient/main.tf", &old), ("current/main.tf", &current)]);
    sandbox.hop(&["--to", "2"]).exits(2).says("`ancient` is on acme 0.9.0");
    assert_eq!(sandbox.read("ancient/main.tf"), old);
    assert!(sandbox.read("current/main.tf").contains("color"));
    sandbox.hop(&["ancient", "--to", "2", "--rules", "../packs"]).exits(1).says("no rule pack for acme 0 → 1");
}

#[test]
fn unknown_starting_versions_are_one_finding() {
    let sandbox = Sandbox::acme(&[("a/main.tf", &root("~> 1.2")), ("x/main.tf", BOX), ("y/main.tf", BOX)]);
    sandbox.hop(&["--to", "2"]).exits(2).says("1 manual item").says("`x`, `y`");
}

#[test]
fn an_edit_to_a_generated_file_is_named() {
    let (marked, mentions) =
        (format!("# Code generated by make. DO NOT EDIT.\n{BOX}"), format!("{OPEN}# do not edit\n"));
    let sandbox = Sandbox::acme(&[("main.tf", &root("~> 1.2")), ("made.tf", &marked), ("own.tf", &mentions)]);
    sandbox.write("../packs/acme/v2/flip.toml", FLIP);
    sandbox.hop(&["--to", "2"]).exits(0).says("`made.tf` says that it is generated").never_says("`own.tf` says");
}

#[test]
fn a_verification_shows_the_upgrades_edits_and_pins() {
    let sandbox = Sandbox::acme(&[("main.tf", &(root("~> 1.2") + BOX + "resource \"acme_disk\" \"d\" {\n}\n"))]);
    sandbox.write("../plan.json", json!({"format_version": "1.2", "planned_values": {}}).to_string());
    sandbox.hop(&["--to", "2"]).exits(0);
    let run = sandbox.tfhop(&["verify", "--plan", "../plan.json", "--full"]);
    run.says("Pinned defaults (2)").says("`size = 1` keeps the old default").says("`colour` is now `color`");
}

#[test]
fn a_root_that_was_reverted_under_its_entry_is_not_taken_for_upgraded() {
    let sandbox = two_roots();
    let old = sandbox.read("b/main.tf");
    sandbox.hop(&["--to", "2"]).exits(0);
    sandbox.write("b/main.tf", old);
    sandbox.hop(&["--to", "2"]).exits(1).says("`b` is on acme 2.5.0, but it requires `~> 1.2`");
}

#[test]
fn a_librarys_floor_rises_for_the_edits_of_a_module_that_it_calls() {
    let top = requires("~> 1.2") + INPUT + &calls("./child");
    let sandbox = Sandbox::acme(&[("main.tf", &top), ("child/main.tf", BOX)]);
    sandbox.hop(&["--to", "2"]).exits(0).says("this is a breaking release");
    assert!(sandbox.read("main.tf").contains("\"~> 2.0\""));
}

#[test]
fn a_raised_pin_or_an_adopted_default_makes_a_breaking_release() {
    for (constraint, option, is_breaking) in
        [("~> 1.2", "-n", false), ("1.2.0", "-n", true), ("~> 1.2", "--adopt-defaults", true)]
    {
        let sandbox = Sandbox::acme(&[("main.tf", &(requires(constraint) + INPUT))]);
        let report = sandbox.hop(&["--to", "2", option, "--format", "json"]).exits(0).json();
        assert_eq!(report["release"]["breaking"], is_breaking, "{constraint} {option}");
    }
}

#[test]
fn a_lone_root_that_is_called_test_is_a_deployment() {
    let sandbox = Sandbox::acme(&[("envs/test/main.tf", &(root("~> 1.2") + BOX))]);
    sandbox.hop(&["--to", "2"]).exits(0).says("Not planned: envs/test");
}
