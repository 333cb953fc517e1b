//! Writing, checking and testing the pack of a module.

use crate::support::toy::{FLEET, FLEET_PACK, fleet_repository};
use crate::support::{Run, Sandbox, repository};

const PACK: &str = "rules/modules/acme/fleet/toy/v2";

/// The module's repository in `../fleet`, and a copy of its finished pack.
fn with_pack() -> Sandbox {
    let sandbox = Sandbox::new();
    fleet_repository(&sandbox, false);
    sandbox.copy_in(FLEET_PACK, PACK);
    sandbox
}

fn draft(sandbox: &Sandbox, to: &str, rules: &str) -> Run {
    let hop = ["--module", FLEET, "--from", "1.0.0", "--to", to, "--repository", "../fleet", "--rules", rules];
    sandbox.tfhop(&[&["rules", "draft"], &hop[..]].concat())
}

fn check(sandbox: &Sandbox) -> Run {
    sandbox.tfhop(&["rules", "check", "--rules", "rules", "--repository", "../fleet"])
}

#[test]
fn a_draft_proposes_a_rule_for_each_change_and_counts_for_nothing() {
    let sandbox = Sandbox::new();
    fleet_repository(&sandbox, false);
    draft(&sandbox, "2.0.0", "rules").exits(0);
    let drafts = sandbox.read(&format!("{PACK}/drafts.toml"));
    for proposed in [
        "move = \"servers.*.conditions\"\nto = \"servers.*.condition\"",
        "move = \"output.fleet_name\"\nto = \"output.name\"",
        "set = \"servers.*.cores\"\nvalue = \"2\"",
        "forget = \"terraform_data.seed\"",
    ] {
        assert!(drafts.contains(proposed), "{proposed} is not in {drafts}");
    }
    check(&sandbox).exits(1).says("root.servers.*.conditions (removed): the rule at").says("is still a draft");
    draft(&sandbox, "2.0.0", "rules").exits(0).says("New drafts: 0");
}

#[test]
fn the_finished_pack_has_the_lists_that_a_draft_writes_and_passes() {
    let sandbox = with_pack();
    let before = sandbox.files();
    draft(&sandbox, "2.0.0", "rules").exits(0);
    assert_eq!(sandbox.files(), before);
    check(&sandbox).exits(0).says("0 unaccounted; errors: 0").says("paths held against 1.0.0, 2.0.0");
}

#[test]
fn the_check_finds_a_missing_rule_a_missing_row_and_a_name_that_no_release_has() {
    for (file, old, new, complaint) in [
        (
            "rules.toml",
            "set = \"servers.*.cores\"",
            "set = \"servers.*.zone\"",
            "root.servers.*.cores (default 2 -> 4)",
        ),
        (
            "rules.toml",
            "to = \"servers.*.condition\"",
            "to = \"servers.*.conditon\"",
            "the new release has no `servers.*.conditon`",
        ),
        ("rules.toml", "when = \"has(ports)\"", "when = \"has(port)\"", "the old release has no `port`"),
        ("rules.toml", "\"terraform_data.pause\"", "\"terraform_data.wait\"", "has no `resource.terraform_data.wait`"),
        ("rules.toml", "retype = \"modules/zone\"", "retype = \"modules/zon\"", "has no submodule `modules/zon`"),
        ("changes.tsv", "module\t.\tseeded\tremoved\n", "", "the list lacks `root.seeded`"),
    ] {
        let sandbox = with_pack();
        sandbox.replace(&format!("{PACK}/{file}"), old, new);
        check(&sandbox).exits(1).says(complaint);
    }
}

#[test]
fn a_rule_that_has_no_meaning_for_a_call_is_refused_with_its_line() {
    for (keys, complaint) in [
        ("move = \"a.*.b\"\nto = \"b\"", "cannot move out of the elements"),
        ("move = \"a\"\nto = \"a.b\"", "into or over itself"),
        ("move = \"a\"\nto = \"output.a\"", "cannot become each other"),
        ("set = \"source\"\nvalue = '\"./x\"'", "belongs to Terraform itself"),
        ("retype = \"../outside\"", "is not a submodule"),
        ("reshape = \"a\"\nas = \"list\"", "has no use here in a module's pack"),
        ("set = \"a\"\nvalue = 'data(\"external\", {}).result'", "may only add a data source"),
        ("set = \"a\"\nvalue = 'file(\"x\")'", "may not call `file`"),
        ("moved = \"a.b\"\nto = \"c.b\"", "cannot move to another type"),
        ("moved = \"a.b\"\nkey = \"names[key]\"", "names something that no state holds"),
        ("expect = [{ path = \"a\", reason = \"b\" }]", "`expect` needs `resource`"),
    ] {
        let header = format!("format = 1\nmodule = \"{FLEET}\"\n");
        let rule = format!("[[rule]]\nmodule = \".\"\n{keys}\n");
        let sandbox = Sandbox::with_files(&[("v2/pack.toml", &header), ("v2/rules.toml", &rule)]);
        sandbox.tfhop(&["rules", "check", "--rules", "v2"]).exits(1).says(complaint).says("rules.toml:");
    }
}

#[test]
fn a_new_rule_comes_with_a_fixture_and_can_be_shown() {
    let (sandbox, pack) = (Sandbox::new(), format!("{FLEET}/v2"));
    sandbox.tfhop(&["rules", "new", &pack, "modules/a:rules.*.ports", "--to", "rules.*.port"]).exits(0);
    sandbox.tfhop(&["rules", "test", &pack, "--rules", "rules"]).exits(1).says("there is no `after`");
    sandbox.tfhop(&["rules", "test", &pack, "--rules", "rules", "--update"]).exits(0).says("rules exercised: 1 of 1");
    let after = sandbox.read(&format!("{PACK}/tests/a-rules-ports/after/main.tf"));
    assert!(after.contains("port = \"example\"") && after.contains("version = \"2.0.0\""), "{after}");

    let id = format!("{pack}/modules/a.rules.*.ports");
    sandbox.tfhop(&["rules", "list", FLEET, "--rules", "rules"]).exits(0).says(&format!("{id} -> rules.*.port"));
    sandbox
        .tfhop(&["rules", "show", &id, "--rules", "rules"])
        .exits(0)
        .says("ports = \"example\"")
        .says("port = \"example\"");
    sandbox.tfhop(&["rules", "coverage", "--rules", "rules"]).exits(0).says(&format!("## {FLEET}"));
}

#[test]
fn an_author_drafts_the_pack_for_a_release_that_has_no_tag_yet() {
    let sandbox = Sandbox::new();
    fleet_repository(&sandbox, false);
    Run::of(sandbox.command("git").args(["-C", "../fleet", "tag", "--delete", "v2.0.0"])).exits(0);
    draft(&sandbox, "2.0.0", "tfhop").exits(0);
    assert!(sandbox.read("tfhop/v2/changes.tsv").contains("servers.*.conditions\tremoved"));
    sandbox
        .tfhop(&["rules", "draft", "--module", FLEET, "--from", "1.5.0", "--to", "2.0.0", "--repository", "../fleet"])
        .exits(1)
        .says("has no tag for 1.5.0");
    assert!(!sandbox.exists("rules"));
}

#[test]
fn one_rule_serves_a_submodule_and_the_same_keys_in_an_input_over_two_majors() {
    let sandbox = with_pack();
    let rule = "[[rule]]\nmodule = [\"modules/server\", \".:servers.*\"]\nmove = \"condition\"\nto = \"checks\"\n";
    let next = PACK.replace("v2", "v3");
    sandbox.write(&format!("{next}/pack.toml"), format!("format = 1\nmodule = \"{FLEET}\"\n"));
    sandbox.write(&format!("{next}/rules.toml"), rule);
    sandbox.write(&format!("{next}/releases.tsv"), "# tfhop releases, format 1\n3.0.0\t*\tterraform\n");
    let call = |submodule: &str, input: &str| {
        format!(
            "module \"m{}\" {{\n  source  = \"{FLEET}{submodule}\"\n  version = \"1.0.0\"\n\n  {input}\n}}\n",
            input.len()
        )
    };
    sandbox.write(
        "main.tf",
        call("", "servers = { a = { conditions = [] } }") + &call("//modules/server", "condition = []"),
    );
    sandbox.tfhop(&["upgrade", "--module", &format!("{FLEET}@3.0.0"), "--no-verify", "--rules", "rules"]).exits(0);
    let code = sandbox.read("main.tf");
    assert!(code.contains("{ a = { checks = [], cores = 2 } }") && code.contains("\n  checks = []"), "{code}");
}

/// A state with one instance of each resource, under each key.
fn state(lineage: &str, resources: &[(&str, &str, serde_json::Value, serde_json::Value)]) -> String {
    let resource = |(module, address, key, attributes): &(&str, &str, _, _)| {
        let (type_name, name) = address.split_once('.').unwrap();
        serde_json::json!({
            "module": module, "mode": "managed", "type": type_name, "name": name,
            "provider": "provider[\"registry.terraform.io/hashicorp/null\"]",
            "instances": [{"index_key": key, "schema_version": 0, "attributes": attributes}],
        })
    };
    let resources = Vec::from_iter(resources.iter().map(resource));
    serde_json::json!({"version": 4, "serial": 1, "lineage": lineage, "resources": resources}).to_string()
}

#[test]
fn a_state_completes_the_steps_of_a_repeated_call_once() {
    use serde_json::json;
    let sandbox = Sandbox::new();
    let inputs = "fleet_name = each.key\n  ports = var.ports\n  firewall = var.firewall";
    let call = format!(
        "module \"f\" {{\n  source = \"{FLEET}\"\n  version = \"1.0.0\"\n  for_each = var.all\n  {inputs}\n}}\n"
    );
    sandbox.write("main.tf", format!("provider \"null\" {{}}\n{call}"));
    let (rules, goal) = (repository().join(FLEET_PACK), format!("{FLEET}@2.0.0"));
    let upgrade = |more: &[&str]| {
        sandbox
            .tfhop(&[&["upgrade", "--module", &goal, "--no-verify", "--rules", rules.to_str().unwrap()], more].concat())
    };
    upgrade(&[]).exits(2).says("an apply would destroy its objects");

    let held = |port| {
        let rule = |id: &str| json!({"id": id, "triggers": {"direction": "in"}});
        let resources = [
            ("module.f[\"a\"]", "terraform_data.port", port, json!({})),
            ("module.f[\"a\"]", "null_resource.rule", json!("ssh"), rule("r-1")),
            ("module.f[\"b\"]", "null_resource.rule", json!("web"), rule("")),
        ];
        sandbox.write("../state.json", state("one", &resources));
    };
    held(json!(0));
    upgrade(&["--state", "../state.json"])
        .exits(2)
        .says("module.f[\"b\"].null_resource.rule[\"web\"] cannot be worked out");
    let steps = sandbox.read("tfhop-steps.tf");
    for written in [
        "from = module.f[\"a\"].terraform_data.port[0]\n  to   = module.f[\"a\"].terraform_data.port[\"port-0\"]",
        "to = module.f[\"a\"].terraform_data.ingress[\"ssh\"]\n  id = \"r-1\"",
        "from = module.f.null_resource.rule\n",
    ] {
        assert!(steps.contains(written), "{written} is not in {steps}");
    }

    // The new key must not be taken for an old one.
    held(json!("port-0"));
    upgrade(&["--state", "../state.json"]).exits(2);
    assert_eq!(sandbox.read("tfhop-steps.tf"), steps);
}
