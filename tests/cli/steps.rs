//! State steps without Terraform: from a local state, from the code alone, and over several runs.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const RULES_2: &str = r#"
[[rule]]
resource = "acme_db"
retype = "acme_database"
import_id = '"${region}/${name}"'
config_id = '"${region}/${name}"'
deprecated = "2.0.0"
removed = "never"

[[rule]]
resource = "acme_queue"
retype = "acme_topic"
config_id = "name"

[[rule]]
resource = "acme_bucket"
extract = "logging"
to = "acme_bucket_logging"
link = { bucket = "id" }
import_id = "id"
"#;
const RULES_3: &str = "[[rule]]\nresource = \"acme_database\"\nretype = \"acme_sql\"\nimport_id = '\"sql:${id}\"'\n";
const DB: &str = "resource \"acme_db\" \"main\" {\n  region = \"eu\"\n  name   = \"shop\"\n}\n";
const STEPS: &str = "tfhop-steps.tf";

fn project(required_version: &str, code: &str) -> Sandbox {
    let versions = format!(
        "terraform {{\n  required_version = \"{required_version}\"\n\n  required_providers {{\n    \
         acme = {{ source = \"acme/acme\", version = \"~> 1.0\" }}\n  }}\n}}\n\nprovider \"acme\" {{}}\n"
    );
    let sandbox = Sandbox::with_files(&[("versions.tf", &versions), ("main.tf", code)]);
    for (major, rules) in [("v2", RULES_2), ("v3", RULES_3)] {
        let pack = "format = 1\nprovider = \"acme\"\naddresses = [\"acme/acme\"]\n";
        sandbox.write(&format!("../rules/acme/{major}/pack.toml"), pack);
        sandbox.write(&format!("../rules/acme/{major}/rules.toml"), rules);
    }
    sandbox
}

fn state(resources: &[(&str, Value)]) -> String {
    let resource = |(address, instances): &(&str, Value)| {
        let (type_name, name) = address.split_once('.').unwrap();
        let provider = "provider[\"registry.terraform.io/acme/acme\"]";
        json!({ "mode": "managed", "type": type_name, "name": name, "provider": provider, "instances": instances })
    };
    let resources: Vec<_> = resources.iter().map(resource).collect();
    json!({ "version": 4, "serial": 1, "lineage": "one", "resources": resources }).to_string()
}

fn deployed_db() -> String {
    state(&[("acme_db.main", json!([{ "attributes": { "id": "7", "region": "eu", "name": "shop" } }]))])
}

fn upgrade(sandbox: &Sandbox, to: &str, options: &[&str]) -> Run {
    sandbox.tfhop(
        &[&["upgrade", "--provider", "acme", "--to", to, "--no-verify", "--rules", "../rules"], options].concat(),
    )
}

#[test]
fn the_blocks_read_as_written_by_hand_and_a_second_run_keeps_edits_to_them() {
    let sandbox = project(">= 1.0", DB);
    sandbox.write("terraform.tfstate", deployed_db());
    upgrade(&sandbox, "2.0.0", &[]).exits(0).says("`required_version` went from \">= 1.0\" to \">= 1.7\"");
    let expected = "\nremoved {\n  from = acme_db.main\n\n  lifecycle {\n    destroy = false\n  }\n}\n\n\
        import {\n  to = acme_database.main\n  id = \"eu/shop\"\n}\n";
    assert_eq!(sandbox.read(STEPS).split_once('\n').unwrap().1, expected);

    sandbox.replace(STEPS, "\"eu/shop\"", "\"EU/shop\" # corrected");
    sandbox.write(STEPS, sandbox.read(STEPS).replace('\n', "\r\n"));
    let files = sandbox.files();
    upgrade(&sandbox, "2.0.0", &[]).exits(0);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn without_a_state_required_version_chooses_the_step() {
    for (required_version, blocks, script) in
        [(">= 1.0", true, false), ("1.5.7", true, false), ("~> 1.3.0", false, true)]
    {
        let sandbox = project(required_version, DB);
        sandbox.write("../saved.json", deployed_db());
        upgrade(&sandbox, "2.0.0", &["--state", "../saved.json"]).exits(0);
        assert_eq!((sandbox.exists(STEPS), sandbox.exists("tfhop-steps.sh")), (blocks, script), "{required_version}");
        let is_removed = blocks && sandbox.read(STEPS).contains("removed {");
        assert_eq!(is_removed, required_version == ">= 1.0");
        assert_eq!(sandbox.exists("tfhop-guard.tf"), !is_removed, "the old object needs one protection or the other");
    }
}

#[test]
fn a_root_that_opentofu_runs_gets_the_blocks_that_its_release_reads() {
    // OpenTofu takes `lifecycle` in a `removed` block from 1.10, and Terraform from 1.7.
    for (required_version, has_lifecycle) in [("~> 1.8.0", false), ("~> 1.10.0", true)] {
        let sandbox = project(required_version, DB);
        sandbox
            .write(".terraform.lock.hcl", "provider \"registry.opentofu.org/acme/acme\" {\n  version = \"1.0.0\"\n}\n");
        sandbox.write("terraform.tfstate", deployed_db());
        upgrade(&sandbox, "2.0.0", &[]).exits(0);
        assert_eq!(sandbox.read(STEPS).contains("lifecycle"), has_lifecycle, "{required_version}");
    }
}

#[test]
fn ids_come_from_the_code_until_a_state_is_at_hand() {
    let code = "resource \"acme_queue\" \"q\" {\n  for_each = toset([\"a\"])\n\n  name = each.key\n}\n";
    let sandbox = project(">= 1.7", code);
    upgrade(&sandbox, "2.0.0", &[]).exits(0).says("takes its id from the code");
    assert!(sandbox.read(STEPS).contains("acme_topic.q[each.key]"));
    let files = sandbox.files();
    upgrade(&sandbox, "2.0.0", &[]).exits(0).says("No state of");
    assert_eq!(sandbox.files(), files);

    sandbox.write(
        "terraform.tfstate",
        state(&[("acme_queue.q", json!([{ "index_key": "a", "attributes": { "id": "q-1" } }]))]),
    );
    upgrade(&sandbox, "2.0.0", &[]).exits(0).says("A state edit is pending");
    assert!(sandbox.read(STEPS).ends_with("`.\n\nimport {\n  to = acme_topic.q[\"a\"]\n  id = \"q-1\"\n}\n"));
}

#[test]
fn steps_chain_over_hops_whether_taken_at_once_or_in_turn() {
    for hops in [&["3.0.0"][..], &["2.0.0", "3.0.0"]] {
        let sandbox = project(">= 1.7", DB);
        sandbox.write("terraform.tfstate", deployed_db());
        hops.iter().for_each(|to| _ = upgrade(&sandbox, to, &[]).exits(0));
        let steps = sandbox.read(STEPS);
        assert_eq!(steps.matches("import {").count(), 1, "{steps}");
        assert!(steps.contains("to = acme_sql.main\n  id = \"sql:eu/shop\""), "{hops:?}: {steps}");
        assert!(steps.contains("from = acme_db.main"), "{steps}");
    }
}

#[test]
fn an_extracted_resource_is_imported_only_where_there_is_something_to_import() {
    let code = "resource \"acme_bucket\" \"b\" {\n  count = 2\n\n  dynamic \"logging\" {\n    \
        for_each = count.index == 1 ? [1] : []\n    content {\n      level = 1\n    }\n  }\n}\n";
    let sandbox = project(">= 1.7", code);
    let instances = json!([
        { "index_key": 0, "attributes": { "id": "b0", "logging": [] } },
        { "index_key": 1, "attributes": { "id": "b1", "logging": [{ "level": 1 }] } },
    ]);
    sandbox.write("terraform.tfstate", state(&[("acme_bucket.b", instances)]));
    let report = upgrade(&sandbox, "2.0.0", &["--format", "json"]).exits(0).json();
    let steps: Vec<_> = report["steps"].as_array().unwrap().iter().map(|step| (&step["to"], &step["id"])).collect();
    assert_eq!(steps, [(&json!("acme_bucket_logging.b[\"1\"]"), &json!("b1"))]);
}

#[test]
fn an_import_that_the_user_wrote_is_not_repeated() {
    let sandbox = project(">= 1.7", &format!("{DB}\nimport {{\n  to = acme_db.main\n  id = \"eu/shop\"\n}}\n"));
    sandbox.write("terraform.tfstate", deployed_db());
    upgrade(&sandbox, "2.0.0", &[]).exits(0);
    assert!(sandbox.read("main.tf").contains("to = acme_database.main") && !sandbox.read(STEPS).contains("import {"));
}

#[test]
fn an_object_that_cannot_be_handed_over_needs_a_person() {
    let marked = json!([[{ "type": "get_attr", "value": "name" }]]);
    for (instance, reason) in [
        (json!({ "attributes": { "region": "eu" } }), "cannot be worked out"),
        (
            json!({ "attributes": { "region": "eu", "name": "hunter2" }, "sensitive_attributes": marked }),
            "`name` is sensitive",
        ),
        (json!({ "attributes": { "region": "eu", "name": "shop" }, "status": "tainted" }), "is tainted"),
    ] {
        let sandbox = project(">= 1.7", DB);
        sandbox.write("terraform.tfstate", state(&[("acme_db.main", json!([instance]))]));
        upgrade(&sandbox, "2.0.0", &[]).exits(2).says(reason).never_says("hunter2");
        assert!(!sandbox.read(STEPS).contains("hunter2") && !sandbox.read("tfhop-upgrade.json").contains("hunter2"));
    }
}

#[test]
fn states_that_nothing_in_the_code_tells_apart_get_a_script() {
    let sandbox = project(">= 1.7", DB);
    sandbox.write("../a.json", deployed_db());
    sandbox.write("../b.json", deployed_db().replace("one", "two").replace("eu", "us"));
    for file in ["../a.json", "../b.json"] {
        upgrade(&sandbox, "2.0.0", &["--state", file]).exits(0);
    }
    let script = sandbox.read("tfhop-steps.sh");
    assert!(script.contains("eu/shop") && script.contains("us/shop") && !sandbox.read(STEPS).contains("import {"));
}

#[test]
fn bad_requests_write_nothing() {
    let sandbox = project("1.5.7", DB);
    sandbox.write("terraform.tfstate", deployed_db());
    sandbox.write("../cut.json", &deployed_db()[..40]);
    sandbox.write(
        "../rules/acme/v2/rules.toml",
        RULES_2.replace("deprecated = \"2.0.0\"", "since = \"1.0.0\"\ndeprecated = \"2.0.0\""),
    );
    let files = sandbox.files();
    upgrade(&sandbox, "2.0.0", &["--state", "../cut.json"]).exits(1).says("cut off");
    upgrade(&sandbox, "2.0.0", &["--state", "../cut.json", "--state", "../cut.json"])
        .exits(1)
        .says("once for each root");
    upgrade(&sandbox, "2.0.0", &["--prepare"]).exits(1).says("Terraform 1.7 or newer");
    sandbox.tfhop(&["state", "restore", "--yes"]).exits(1).says("holds no backup");
    assert_eq!(sandbox.files(), files);
}
