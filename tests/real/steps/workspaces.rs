//! Several states over one root.

use super::*;

const SIZED: &str =
    "variable \"env\" {}\n\nresource \"random_uuid4\" \"db\" {\n  count = var.env == \"prod\" ? 2 : 1\n}\n";

fn each_workspace_gets_its_own_ids(binary: &str) {
    let Some(lab) =
        lab(binary, DEPRECATED, &SIZED.replace("var.env", "terraform.workspace").replace("{}", "{\n  default = 1\n}"))
    else {
        return;
    };
    lab.terraform(&["init"]);
    let deploy = |name: &'static str| {
        lab.terraform(&["workspace", "new", name]);
        lab.deploy(&[]);
        (name, state(&lab))
    };
    let states = ["dev", "prod"].map(deploy);
    upgrade(&lab, &["--workspace", "prod"]).exits(0).says("If it is also deployed with --workspace dev");
    lab.terraform(&["workspace", "select", "dev"]);
    assert_eq!(verbs(&lab.plan(&[])), ["create", "forget"], "prod's ids must not reach dev");
    upgrade(&lab, &["--workspace", "dev", "--workspace", "prod"]).exits(0).says("Verified");
    lab.terraform(&["fmt", "-check"]);

    for (name, before) in states {
        tfhop(&lab, &["clean"]).exits(2).says(name);
        lab.terraform(&["workspace", "select", name]);
        applies_without_loss(&lab, &before, &[]);
    }
    let stored = lab.read("terraform.tfstate.d/dev/terraform.tfstate");
    lab.write("terraform.tfstate.d/dev/terraform.tfstate", &stored[..50]);
    tfhop(&lab, &["clean"]).exits(1).says("cannot read the state");
    assert!(lab.exists("tfhop-steps.tf"));
    lab.write("terraform.tfstate.d/dev/terraform.tfstate", stored);
    tfhop(&lab, &["clean"]).exits(0);
    assert!(!lab.exists("tfhop-steps.tf"));
}

#[test]
#[ignore = "needs the lab"]
fn workspaces_under_terraform() {
    each_workspace_gets_its_own_ids("terraform");
}

#[test]
#[ignore = "needs the lab"]
fn workspaces_under_opentofu() {
    each_workspace_gets_its_own_ids("tofu");
}

#[test]
#[ignore = "needs the lab"]
fn var_files_with_their_own_backend_settings_are_told_apart_by_a_variable() {
    let Some(lab) = lab("terraform", DEPRECATED, SIZED) else { return };
    lab.write("backend.tf", "terraform {\n  backend \"local\" {}\n}\n");
    let select = |env: &str| {
        lab.terraform(&["init", "-reconfigure", &format!("-backend-config=path={env}.tfstate")]);
        format!("-var-file={env}.tfvars")
    };
    let deploy = |env: &'static str| {
        lab.write(&format!("{env}.tfvars"), format!("env = \"{env}\"\n"));
        lab.deploy(&[&select(env)]);
        (env, state(&lab))
    };
    let states = ["dev", "prod"].map(deploy);
    for (env, _) in &states {
        upgrade(&lab, &["--var-file", &format!("{env}.tfvars"), "--backend-config", &format!("path={env}.tfstate")])
            .exits(0);
    }
    assert!(lab.read("tfhop-steps.tf").contains("var.env"));
    for (env, before) in states {
        applies_without_loss(&lab, &before, &[&select(env)]);
    }
    tfhop(&lab, &["clean"]).exits(1).says("was not found");
}
