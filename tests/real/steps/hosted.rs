//! `cloud` blocks and the `remote` backend, against a stand-in for the published API of HCP Terraform.

use serde_json::json;

use super::*;
use crate::support::Hcp;

fn hosted(binary: &str, rule: &str, header: &str, workspaces: &str) -> Option<(Lab, Hcp)> {
    let mut lab = lab(binary, rule, DATABASES)?;
    let hcp = Hcp::start(&mut lab);
    let block = format!("{header} {{\n{}\nworkspaces {{\n{workspaces}\n}}\n}}", hcp.settings);
    lab.write("backend.tf", format!("terraform {{\n{block}\n}}\n"));
    Some((lab, hcp))
}

#[test]
#[ignore = "needs the lab"]
fn a_workspace_is_edited_under_its_lock_and_never_created() {
    for header in ["cloud", "backend \"remote\""] {
        let Some((lab, hcp)) = hosted("terraform", RETYPED_IN_STATE, header, "name = \"app\"") else { return };
        let before = pending(&lab);

        lab.replace("backend.tf", "\"app\"", "\"apq\"");
        tfhop(&lab, &APPLY).exits(1).says("apq").never_says(Hcp::TOKEN);
        tfhop(&lab, &["state", "backup"]).exits(1).says("apq");
        assert_eq!(hcp.workspace_names(), ["app"], "{header}");
        lab.replace("backend.tf", "\"apq\"", "\"app\"");

        hcp.set_workspaces(json!({ "app": { "locked": true } }));
        tfhop(&lab, &APPLY).exits(1).says("already locked").says("The state is as it was");
        hcp.set_workspaces(json!({ "app": { "execution-mode": "remote", "terraform-version": "0.14.0" } }));
        tfhop(&lab, &APPLY).exits(1).says("give tfhop --ignore-remote-version");
        edits_and_restores(&lab, &before, &["--ignore-remote-version"]);
        hcp.set_workspaces(json!({ "app": {} }));
        applies_without_loss(&lab, &before, &[]);
    }
}

#[test]
#[ignore = "needs the lab"]
fn workspaces_that_are_chosen_by_tags_are_never_created() {
    let Some((mut lab, hcp)) = hosted("terraform", RETYPED_IN_STATE, "cloud", "tags = [\"app\"]") else { return };
    hcp.set_workspaces(json!({ "app-dev": {}, "app-prod": {} }));
    lab.set_env("TF_WORKSPACE", "app-prod");
    let before = pending(&lab);
    tfhop(&lab, &["state", "backup", "--workspace", "app-prdo"]).exits(1).says("app-prdo");
    assert_eq!(hcp.workspace_names(), ["app-dev", "app-prod"]);
    edits_and_restores(&lab, &before, &[]);
    applies_without_loss(&lab, &before, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn with_a_prefix_the_imports_hold_under_either_name_of_a_workspace() {
    // OpenTofu takes a variable in this nested block.
    for (binary, prefix) in [("terraform", "\"app-\""), ("tofu", "var.prefix")] {
        let Some((lab, hcp)) = hosted(binary, DEPRECATED, "backend \"remote\"", &format!("prefix = {prefix}")) else {
            continue;
        };
        lab.write("variables.tf", "variable \"prefix\" {\n  default = \"app-\"\n}\n");
        hcp.set_workspaces(json!({ "app-dev": {}, "app-prod": {} }));
        let deploy = |name: &'static str| {
            lab.write(".terraform/environment", name);
            lab.deploy(&[]);
            (name, state(&lab))
        };
        let states = ["dev", "prod"].map(deploy);
        upgrade(&lab, &["--workspace", "dev", "--workspace", "app-prod"]).exits(0).says("Verified");
        assert_eq!(hcp.workspace_names(), ["app-dev", "app-prod"]);
        lab.terraform(&["init"]);
        assert_eq!(verbs(&lab.plan(&[])), ["forget", "forget", "import", "import"], "{binary}, on this machine");

        // A run on the server has the state at hand, and the full name as `terraform.workspace`.
        std::fs::remove_file(lab.path("backend.tf")).unwrap();
        std::fs::remove_dir_all(lab.path(".terraform")).unwrap();
        for (name, before) in states {
            lab.write(&format!("terraform.tfstate.d/app-{name}/terraform.tfstate"), before.to_string());
            lab.write(".terraform/environment", format!("app-{name}"));
            applies_without_loss(&lab, &before, &[]);
        }
    }
}
