//! Code that several deployments run, of which a command is given only some.

use super::*;

const CALL: &str = "provider \"random\" {}\n\nmodule \"m\" {\n  source = \"SOURCE\"\n}\n";
const DB: &str = "resource \"random_uuid4\" \"db\" {}\n";

fn terraform_in(lab: &Lab, root: &str, args: &[&str]) -> Run {
    lab.terraform(&[&[format!("-chdir={root}").as_str()], args].concat())
}

fn deploy_in(lab: &Lab, root: &str) {
    terraform_in(lab, root, &["init"]);
    terraform_in(lab, root, &["apply", "-auto-approve"]);
}

/// `infra` holds the module, and `other` calls it too. Both are deployed.
fn two_roots(rule: &str) -> Option<Lab> {
    let lab = Lab::with(&["terraform", "git", RANDOM])?;
    write_rule(&lab, &format!("resource = \"random_uuid4\"\nretype = \"random_uuid\"\n{rule}"));
    lab.write(".gitignore", ".terraform\n");
    lab.write("infra/m/main.tf", DB);
    for (root, source) in [("infra", "./m"), ("other", "../infra/m")] {
        lab.write(&format!("{root}/main.tf"), VERSIONS.to_owned() + &CALL.replace("SOURCE", source));
        deploy_in(&lab, root);
    }
    lab.commit();
    Some(lab)
}

#[test]
#[ignore = "needs the lab"]
fn clean_keeps_the_removed_block_that_another_root_still_needs() {
    let Some(lab) = two_roots(DEPRECATED) else { return };
    upgrade(&lab, &[]).exits(0).says("Planned: infra, other");
    tfhop(&lab, &["state", "apply", "infra", "--yes"]).exits(0).says("`../other` runs some of the same code");
    tfhop(&lab, &["verify", "other", "--base", "HEAD"]).exits(0).says("Not planned: ../infra");
    deploy_in(&lab, "infra");

    tfhop(&lab, &["clean", "infra"]).exits(0).says("`../other` may still need it");
    assert!(!lab.exists("infra/tfhop-steps.tf"));
    tfhop(&lab, &["clean", "--exclude", "other"]).exits(0).says("`other` may still need it");
    let code = lab.read("other/main.tf");
    lab.write("other/main.tf", code.clone() + "locals {");
    tfhop(&lab, &["clean", "infra"]).exits(0).says("`../other` may still need it");
    lab.write("other/main.tf", code);
    terraform_in(&lab, "other", &["plan"]).says("0 to destroy").says("will no longer be managed");

    deploy_in(&lab, "other");
    tfhop(&lab, &["clean"]).exits(0);
    assert!(!lab.exists("infra/m/tfhop-steps.tf"));
}

#[test]
#[ignore = "needs the lab"]
fn moves_names_the_root_that_needs_the_same_moves() {
    let Some(lab) = two_roots(DEPRECATED) else { return };
    lab.replace("other/main.tf", "module \"m\"", "module \"renamed\"");
    terraform_in(&lab, "other", &["init"]);
    tfhop(&lab, &["moves", "other", "--dry-run"]).exits(0).never_says("Not planned");
    lab.replace("infra/m/main.tf", "\"db\"", "\"main\"");
    tfhop(&lab, &["moves", "infra"]).exits(2).says("Not planned: ../other");
}

#[test]
#[ignore = "needs the lab"]
fn a_root_that_a_fixture_calls_is_planned_imported_and_cleaned() {
    let Some(lab) = lab("terraform", DEPRECATED, DB) else { return };
    lab.write("test/fixture/main.tf", "module \"root\" {\n  source = \"../..\"\n}\n");
    lab.deploy(&[]);
    let before = state(&lab);
    upgrade(&lab, &[]).says("Planned: this root").says("tfhop/called-root");
    applies_without_loss(&lab, &before, &[]);
    tfhop(&lab, &["clean"]).exits(0);
    let kept = lab.read("tfhop-steps.tf");
    assert!(!kept.contains("import {") && kept.contains("removed {"), "{kept}");
    terraform_in(&lab, "test/fixture", &["init"]);
    terraform_in(&lab, "test/fixture", &["validate"]);
}

fn an_unplanned_workspace_needs_a_person(lab: &Lab) {
    lab.deploy(&[]);
    lab.terraform(&["workspace", "new", "empty"]);
    lab.terraform(&["workspace", "new", "prod"]);
    lab.deploy(&[]);
    lab.terraform(&["workspace", "select", "default"]);
    let headline = "Not verified: not every deployment was planned. Planned: this root. Not planned: this root (prod)";
    upgrade(lab, &[]).exits(2).says(headline).says("--workspace").never_says("(empty)");
    tfhop(lab, &["verify"]).exits(2).says(headline);
    tfhop(lab, &["verify", "--workspace", "default"]).exits(0).says("Not planned: this root (prod)");
    tfhop(lab, &["verify", "--workspace", "default", "--workspace", "prod"]).exits(0).never_says("Not planned");
}

#[test]
#[ignore = "needs the lab"]
fn a_local_workspace_that_holds_objects_is_named() {
    let Some(lab) = lab("terraform", DEPRECATED, "resource \"random_pet\" \"p\" {}\n") else { return };
    an_unplanned_workspace_needs_a_person(&lab);
}

#[test]
#[ignore = "needs the lab"]
fn a_root_with_settings_for_several_backends_needs_a_person() {
    let code = "terraform {\n  backend \"local\" {}\n}\n\nresource \"random_pet\" \"p\" {}\n";
    let Some(lab) = lab("terraform", DEPRECATED, code) else { return };
    for name in ["prod", "dev"] {
        lab.write(&format!("env/{name}.tfbackend"), format!("path = \"{name}.tfstate\"\n"));
        lab.terraform(&["init", "-reconfigure", &format!("-backend-config=env/{name}.tfbackend")]);
        lab.terraform(&["apply", "-auto-approve"]);
    }
    upgrade(&lab, &[]).exits(2).says("Not planned: this root (other backends)").says("env/prod.tfbackend");
    let narrowed = tfhop(&lab, &["verify", "--backend-config", "env/dev.tfbackend"]).exits(0);
    narrowed.says("several backends: env/prod.tfbackend.");
}

#[test]
#[ignore = "needs the lab"]
fn a_remote_workspace_that_holds_objects_is_named() {
    let Some(mut lab) = Lab::with(&["terraform", "moto_server", RANDOM]) else { return };
    let moto = crate::support::Moto::start(&mut lab);
    write_rule(&lab, &format!("resource = \"random_uuid4\"\nretype = \"random_uuid\"\n{DEPRECATED}"));
    lab.write("main.tf", moto.backend() + VERSIONS + "resource \"random_pet\" \"p\" {}\n");
    an_unplanned_workspace_needs_a_person(&lab);
}

#[test]
#[ignore = "needs the lab"]
fn a_root_past_the_target_is_planned_on_its_own_version() {
    let Some(lab) = Lab::with(&["terraform", "helm@2.17.0", "helm@3.1.2"]) else { return };
    lab.write("chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
    let template = "data \"helm_template\" \"t\" {\n  name  = \"t\"\n  chart = \"../chart\"\n}\n";
    let reader = "resource \"terraform_data\" \"a\" {\n  triggers_replace = var.is_read ? data.helm_template.t.namespace : \"\"\n}\n";
    lab.write("m/main.tf", format!("variable \"is_read\" {{}}\n{template}{reader}"));
    for (root, version, is_read) in [("old", "2.17.0", false), ("new", "3.1.2", true)] {
        let call = format!("module \"m\" {{\n  source  = \"../m\"\n  is_read = {is_read}\n}}\n");
        lab.write(&format!("{root}/main.tf"), crate::support::acme::root(version).replace("acme", "helm") + &call);
        deploy_in(&lab, root);
    }
    let pin = "[[rule]]\ndata = \"helm_template\"\nset = \"namespace\"\nvalue = '\"old\"'\nremoved = \"2.17.0\"\n";
    lab.write_pack("helm", 2, "2.17.0", pin);
    let run = |more: &[&str]| {
        let hop = ["upgrade", "--provider", "helm@2.17.0", "--from", "2.16.0", "--rules", "../packs", "--dry-run"];
        lab.tfhop(&[&hop, more].concat())
    };
    run(&["--adopt-defaults"]).exits(0).says("Planned: new, old");
    run(&[]).exits(3).says("new: 0 to import, 1 to add, 0 to change, 1 to destroy");
}
