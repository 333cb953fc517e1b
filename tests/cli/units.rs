//! Terragrunt's units, offline. `fixtures/engine/terragrunt` has the cases of the rewriter itself.

use serde_json::{Value, json};

use crate::support::acme::{BOX, LOCK, locked, requires};
use crate::support::{Sandbox, toy};

const INCLUDE: &str = "include \"root\" {\n  path = find_in_parent_folders(\"root.hcl\")\n}\n";

fn generates(code: &str) -> String {
    format!("generate \"code\" {{\n  path     = \"code.tf\"\n  contents = <<EOT\n{code}EOT\n}}\n")
}

fn unit(source: &str) -> String {
    format!("{INCLUDE}terraform {{\n  source = \"{source}\"\n}}\n")
}

/// Two units on one module, which has the empty backend block that marks a root anywhere else.
fn estate() -> Sandbox {
    let module = format!("terraform {{\n  backend \"s3\" {{}}\n}}\n{BOX}");
    let sandbox = Sandbox::acme(&[("modules/box/main.tf", &module), ("root.hcl", &generates(&requires("~> 1.2")))]);
    for name in ["a", "b"] {
        sandbox.write(&format!("live/{name}/terragrunt.hcl"), unit("../../modules//box"));
        sandbox.write(&format!("live/{name}/{LOCK}"), locked("acme", "1.2.0"));
    }
    sandbox.commit();
    sandbox
}

fn roots(report: &Value) -> Vec<&str> {
    report["roots"].as_array().unwrap().iter().map(|root| root["path"].as_str().unwrap()).collect()
}

#[test]
fn each_unit_is_a_root_and_its_source_is_none() {
    let sandbox = estate();
    let before = sandbox.files();
    let status = sandbox.tfhop(&["status", "--offline", "--format", "json"]).exits(0).json();
    assert_eq!(roots(&status), ["live/a", "live/b"]);
    let provider = &status["roots"][0]["providers"][0];
    assert_eq!((&provider["locked"], &provider["hops"][0]["effort"]["edits"]), (&json!("1.2.0"), &json!(2)));

    assert_eq!(roots(&sandbox.hop(&["--to", "2", "--format", "json"]).exits(0).json()), ["live/a", "live/b"]);
    assert_eq!(sandbox.read("root.hcl"), generates(&requires("~> 2.5")));
    assert!(sandbox.read("modules/box/main.tf").contains("color"));
    assert!(sandbox.read(&format!("live/b/{LOCK}")).contains("version     = \"2.5.0\"\n  constraints = \"~> 2.5\""));
    assert!(!sandbox.exists(&format!("modules/box/{LOCK}")));

    sandbox.tfhop(&["undo"]).exits(0);
    assert_eq!(sandbox.files(), before);
}

#[test]
fn a_parent_with_the_name_of_a_unit_and_a_copy_in_a_download_directory_are_no_units() {
    let sandbox = estate();
    sandbox.write("live/terragrunt.hcl", "generate \"a\" {\n  path = \"a.tf\"\n  contents = file(\"shared.tf\")\n}\n");
    sandbox.write("live/shared.tf", "provider \"acme\" {}\n");
    sandbox.replace("live/a/terragrunt.hcl", "\"root.hcl\"", "");
    for name in [".terragrunt-source-version", "box/.terragrunt-module-manifest", "box/terragrunt.hcl", "other/main.tf"]
    {
        sandbox.write(&format!("downloads/x/{name}"), if name.ends_with(".tf") { BOX } else { "" });
    }
    sandbox.write("downloads/x/box/main.tf", BOX);
    assert_eq!(roots(&sandbox.tfhop(&["status", "--offline", "--format", "json"]).json()), ["live/a", "live/b"]);
}

#[test]
fn a_unit_without_a_lock_file_starts_from_that_of_its_source() {
    let sandbox = estate();
    std::fs::remove_file(sandbox.path(&format!("live/a/{LOCK}"))).unwrap();
    let stray = locked("acme", "1.3.0") + &locked("other", "7.0.0");
    sandbox.write(&format!("modules/box/{LOCK}"), &stray);
    sandbox.hop(&["--to", "2"]).exits(0);
    assert!(sandbox.read("tfhop-upgrade.json").contains("1.3.0"));
    assert!(["2.5.0", "7.0.0"].iter().all(|version| sandbox.read(&format!("live/a/{LOCK}")).contains(version)));
    assert_eq!(sandbox.read(&format!("modules/box/{LOCK}")), stray);
}

#[test]
fn refuses_to_break_a_unit_outside_the_run() {
    let sandbox = estate();
    let files = sandbox.files();
    for run in [&["live/a"][..], &["modules/box", "--from", "1.2.0"], &["--exclude", "live/b"]] {
        sandbox.hop(&[run, &["--to", "2"]].concat()).exits(1).says("b` ").says("stays on acme 1.2.0");
    }
    assert_eq!(sandbox.files(), files);

    // It shares only the pin now.
    sandbox.write("live/b/terragrunt.hcl", INCLUDE);
    sandbox.write("live/b/main.tf", BOX);
    sandbox.hop(&["live/a", "--to", "2"]).exits(1).says("`../b` reads `../../root.hcl`");
    sandbox.hop(&["live/a", "--to", "2", "--allow-outside-roots"]).exits(0);
    sandbox.hop(&["live/b", "--to", "2"]).exits(0);
    sandbox.tfhop(&["undo", "live/a"]).exits(1).says("on the new version: `../b`");
}

#[test]
fn a_template_that_needs_no_edit_ties_no_units_together() {
    let sandbox = estate();
    sandbox.write("root.hcl", generates("provider \"acme\" {}\n"));
    sandbox.write("live/b/terragrunt.hcl", INCLUDE);
    sandbox.write("live/b/main.tf", BOX);
    sandbox.hop(&["live/a", "--to", "2"]).exits(0).never_says("../b");
}

#[test]
fn a_run_on_a_source_alone_gives_it_no_lock_file() {
    let sandbox = estate();
    sandbox.hop(&["modules", "--from", "1.2.0", "--to", "2", "--allow-outside-roots"]).exits(0);
    assert!(sandbox.read("modules/box/main.tf").contains("color") && !sandbox.exists(&format!("modules/box/{LOCK}")));
}

#[test]
fn a_stack_outside_the_run_keeps_a_shared_unit_from_being_upgraded() {
    let sandbox = estate();
    sandbox.write("units/box/terragrunt.hcl", INCLUDE);
    sandbox.write("units/box/main.tf", BOX);
    sandbox.write("stacks/root.hcl", generates(&requires("~> 1.2")));
    for name in ["dev", "prod"] {
        let stack = "unit \"box\" {\n  source = \"../../units/box\"\n  path   = \"box\"\n}\n";
        sandbox.write(&format!("stacks/{name}/terragrunt.stack.hcl"), stack);
    }
    sandbox.hop(&["stacks/dev", "--to", "2"]).exits(1).says("`../prod` calls `../../units/box`");
    sandbox.hop(&["stacks", "--to", "2"]).exits(0);
    assert!(sandbox.read(&format!("units/box/{LOCK}")).contains("2.5.0"));
}

#[test]
fn a_source_that_depends_on_the_environment_is_followed_to_its_local_path() {
    let mut sandbox = estate();
    let choice = r#"${get_env("STAGE") == "prod" ? "git::https://example.test/x?ref=v1" : "../../modules/box"}"#;
    sandbox.write("live/a/terragrunt.hcl", unit(choice));
    sandbox.write("live/b/terragrunt.hcl", unit(r#"../../modules/${get_env("MODULE")}"#));
    sandbox.set_env("STAGE", "prod");
    sandbox.hop(&["--to", "2", "--dry-run"]).exits(2).says("followed only the local path").says("cannot work out");
    sandbox.set_env("MODULE", "box");
    sandbox.hop(&["--to", "2"]).exits(0).never_says("cannot work out");
}

#[test]
fn a_source_at_a_commit_of_this_repository_is_upgraded_and_asks_for_a_new_ref() {
    let sandbox = estate();
    sandbox.write("live/a/terragrunt.hcl", unit("git::../..//modules/box?ref=v1"));
    sandbox.hop(&["--to", "2"]).exits(2).says("runs `modules/box` as of a commit");
    assert!(sandbox.read(&format!("live/a/{LOCK}")).contains("2.5.0"));
}

#[test]
fn a_unit_that_does_not_parse_is_a_finding_and_keeps_its_lock_file() {
    let sandbox = estate();
    sandbox.write("live/a/terragrunt.hcl", unit("../../modules/box") + "inputs = {\n");
    sandbox.hop(&["--to", "2", "--allow-outside-roots"]).exits(2).says("live/a/terragrunt.hcl").says("left as it is");
    assert_eq!(sandbox.read(&format!("live/a/{LOCK}")), locked("acme", "1.2.0"));
}

#[test]
fn nothing_that_the_files_name_is_run_and_no_evaluation_is_endless() {
    let sandbox = estate();
    let doubling = String::from_iter((0..60).map(|n| format!("  d{} = \"${{local.d{n}}}${{local.d{n}}}\"\n", n + 1)));
    let locals = format!(
        "locals {{\n  ran = run_cmd(\"touch\", \"${{get_repo_root()}}/ran\")\n  a = local.b\n  b = merge(local.a, local.a)\n  \
         again = read_terragrunt_config(\"terragrunt.hcl\").locals.again\n  d0 = \"x\"\n{doubling}}}\n\
         inputs = merge(local.a, {{ ran = local.ran, again = local.again, large = local.d60 }})\n"
    );
    sandbox.write("live/a/terragrunt.hcl", unit("../../modules/box") + &locals);
    sandbox.hop(&["--to", "2"]).exits(0);
    assert!(!sandbox.exists("ran") && sandbox.read(&format!("live/a/{LOCK}")).contains("2.5.0"));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_stay() {
    let sandbox = estate();
    let saved = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    sandbox.write("root.hcl", saved(generates(&requires("~> 1.2"))));
    sandbox.write("live/a/terragrunt.hcl", saved(unit("../../modules/box")));
    sandbox.hop(&["--to", "2"]).exits(0);
    assert_eq!(sandbox.read("root.hcl"), saved(generates(&requires("~> 2.5"))));
}

#[test]
fn a_secret_beside_an_edit_is_not_printed() {
    let sandbox = estate();
    let code = "provider \"acme\" {\n  version  = \"~> 1.2\"\n  password = \"heron-47-quartz\"\n}\n";
    sandbox.write("root.hcl", generates(code));
    sandbox.hop(&["--to", "2", "--format", "json"]).exits(0).says("password").never_says("heron-47");
}

const BUCKET: &str = "variable \"name\" {}\nresource \"toy_bucket\" \"a\" {\n  acl = \"private\"\n}\n";
const LOCAL_STATE: &str = "remote_state {\n  backend = \"local\"\n  config  = { path = \"${get_repo_root()}/${basename(get_terragrunt_dir())}.tfstate\" }\n}\n";

fn write_state(sandbox: &Sandbox, name: &str) {
    let resource = json!({
        "mode": "managed", "type": "toy_bucket", "name": "a",
        "provider": "provider[\"registry.terraform.io/hashicorp/toy\"]",
        "instances": [{ "schema_version": 0, "attributes": { "id": name, "acl": "private" } }],
    });
    let state =
        json!({ "version": 4, "terraform_version": "1.9.0", "serial": 1, "lineage": name, "resources": [resource] });
    sandbox.write(&format!("{name}.tfstate"), state.to_string());
}

#[test]
fn each_unit_gets_the_imports_of_its_own_state_in_a_file_that_hides_none_of_the_source() {
    let sandbox = Sandbox::with_files(&[("modules/bucket/main.tf", BUCKET), ("root.hcl", LOCAL_STATE)]);
    for name in ["dev", "prod"] {
        sandbox.write(&format!("{name}/terragrunt.hcl"), unit("../modules/bucket"));
        write_state(&sandbox, name);
    }
    toy::upgrade(&sandbox, &[]).exits(0);
    for name in ["dev", "prod"] {
        let steps = sandbox.read(&format!("{name}/tfhop-unit-steps.tf"));
        assert!(steps.contains(&format!("to = toy_bucket_acl.a\n  id = \"{name},private\"")), "{steps}");
        assert!(!sandbox.exists(&format!("{name}/tfhop-steps.tf")));
    }
}

#[test]
fn the_units_of_a_stack_tell_their_imports_apart_by_an_input() {
    let sandbox = Sandbox::with_files(&[("modules/bucket/main.tf", BUCKET), ("root.hcl", LOCAL_STATE)]);
    sandbox.write("units/bucket/terragrunt.hcl", unit("${get_repo_root()}/modules/bucket") + "inputs = values\n");
    let uses = |name: &str| {
        write_state(&sandbox, name);
        format!(
            "unit \"{name}\" {{\n  source = \"units/bucket\"\n  path = \"{name}\"\n  values = {{ name = \"{name}\" }}\n}}\n"
        )
    };
    sandbox.write("terragrunt.stack.hcl", uses("dev") + &uses("prod"));
    toy::upgrade(&sandbox, &[]).exits(0);
    let steps = sandbox.read("units/bucket/tfhop-unit-steps.tf");
    assert!(["var.name", "\"dev,private\"", "\"prod,private\""].iter().all(|text| steps.contains(text)), "{steps}");
}

fn status_roots(sandbox: &Sandbox) -> String {
    roots(&sandbox.tfhop(&["status", "--offline", "--format", "json"]).json()).join(" ")
}

fn upgraded_roots(sandbox: &Sandbox) -> String {
    roots(&sandbox.hop(&["--to", "2", "--dry-run", "--format", "json"]).json()).join(" ")
}

const STACK: &str = "unit \"x\" {\n  source = \"../b\"\n  path   = \"x\"\n}\n";
const IN_REPOSITORY: &str = "${get_repo_root()}/modules//box";

#[test]
fn values_with_a_fallback_make_no_template() {
    let sandbox = estate();
    let with_input = |value: &str| {
        sandbox.write("live/b/terragrunt.hcl", unit(IN_REPOSITORY) + &format!("inputs = {{ n = {value} }}\n"));
        sandbox.hop(&["--to", "2", "--dry-run"]).exits(0)
    };
    for value in ["try(values.n, 3)", "can(values.n) ? values.n : 3"] {
        with_input(value).says("Not planned: live/a, live/b").never_says("template");
    }
    for value in ["values.n", "try(values.n, values.m)"] {
        with_input(value).says("took it for a template");
    }
    sandbox.write("live/b/.terragrunt-cache/a/b/main.tf", "");
    with_input("values.n").says("Not planned: live/a, live/b").never_says("template");
    std::fs::remove_dir_all(sandbox.path("live/b/.terragrunt-cache")).unwrap();
    std::fs::remove_file(sandbox.path(&format!("live/b/{LOCK}"))).unwrap();
    with_input("values.n").never_says("template");

    sandbox.write("live/s/terragrunt.stack.hcl", STACK.replace("\"x\"\n", "try(values.path, \"x\")\n"));
    sandbox.write(&format!("live/b/{LOCK}"), locked("acme", "1.2.0"));
    assert_eq!(upgraded_roots(&sandbox), "live/a live/s/.terragrunt-stack/x");
}

#[test]
fn a_unit_whose_code_is_all_unreadable_is_a_manual_item() {
    let sandbox = estate();
    let generated = "generate \"main\" {\n  path = \"main.tf\"\n  contents = run_cmd(\"make\")\n}\n";
    sandbox.write("live/b/terragrunt.hcl", generated);
    sandbox.hop(&["--to", "2", "--dry-run"]).exits(2).says("can read none of this unit's resources");
    std::fs::remove_file(sandbox.path(&format!("live/b/{LOCK}"))).unwrap();
    sandbox.hop(&["--to", "2", "--dry-run"]).exits(2).says("can read none of this unit's resources");
}

#[test]
fn a_directory_that_serves_others_and_may_be_deployed_is_a_unit_or_a_finding() {
    let sandbox = estate();
    sandbox.write("live/b/terragrunt.hcl", unit(IN_REPOSITORY));
    sandbox.write("live/s/terragrunt.stack.hcl", STACK);
    sandbox.hop(&["--to", "2", "--dry-run"]).says("A stack copies this directory");
    sandbox.write("live/b/.terragrunt-cache/a/b/main.tf", "");
    assert_eq!(upgraded_roots(&sandbox), "live/a live/b live/s/.terragrunt-stack/x");

    let sandbox = estate();
    sandbox.write("live/prod/terragrunt.hcl", "inputs = { n = 3 }\n");
    let include = "include \"prod\" {\n  path = \"../prod/terragrunt.hcl\"\n}\n";
    sandbox.write("live/b/terragrunt.hcl", unit("../../modules//box") + include);
    sandbox.hop(&["--to", "2", "--dry-run"]).exits(0).never_says("live/prod");
    sandbox.write("live/prod/main.tf", requires("~> 1.2") + BOX);
    sandbox.hop(&["--to", "2", "--dry-run"]).says("Others include this file");
    sandbox.write("live/prod/.terragrunt-cache/a/b/main.tf", "");
    assert_eq!(status_roots(&sandbox), "live/a live/b live/prod");
}

#[test]
fn a_dependency_in_a_file_that_the_unit_reads_comes_first() {
    let sandbox = estate();
    sandbox.write("live/needs/b.hcl", "dependency \"b\" {\n  config_path = \"../b\"\n}\n");
    let read = "locals {\n  needs = read_terragrunt_config(\"../needs/b.hcl\")\n}\n";
    sandbox.write("live/a/terragrunt.hcl", unit("../../modules//box") + read);
    let report = sandbox.hop(&["--to", "2", "--format", "json"]).exits(0).json();
    assert_eq!(report["roots"][0]["terragrunt"]["dependencies"], json!(["live/b"]));
}

#[test]
fn a_unit_with_a_remote_source_uses_the_providers_of_its_lock_file() {
    let sandbox =
        Sandbox::acme(&[("a/terragrunt.hcl", "terraform {\n  source = \"git::https://example.test/a\"\n}\n")]);
    sandbox.write(&format!("a/{LOCK}"), locked("acme", "1.2.0"));
    sandbox.hop(&["--to", "2"]).exits(0);
    assert!(sandbox.read("tfhop-upgrade.json").contains("1.2.0"));
    let files = sandbox.files();
    sandbox.hop(&["--to", "2"]).exits(0);
    assert_eq!(sandbox.files(), files);
}
