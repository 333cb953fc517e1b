//! Each binary gets the safest step that it has, and the new code is harmless before the state is ready.

use super::*;

fn by_blocks(binary: &str, floor: &str) {
    let Some(lab) = lab(binary, DEPRECATED, DATABASES) else { return };
    lab.deploy(&[]);
    let (before, stored) = (state(&lab), lab.read("terraform.tfstate"));
    upgrade(&lab, &[]).exits(0).says("Verified").says(&format!("{floor} or newer"));
    assert!(lab.read("versions.tf").contains(&format!("required_version = \">= {floor}\"")));
    assert_eq!(lab.read("terraform.tfstate"), stored);

    let written = lab.files();
    upgrade(&lab, &[]).exits(0);
    tfhop(&lab, &["state", "apply"]).exits(0).says("No state needs an edit");
    tfhop(&lab, &["clean"]).exits(2).says("has not applied");
    assert_eq!(lab.files(), written);

    lab.terraform(&["init"]);
    lab.terraform(&["fmt", "-check"]);
    assert_eq!(verbs(&lab.plan(&[])), ["forget", "forget", "import", "import"]);
    applies_without_loss(&lab, &before, &[]);
    tfhop(&lab, &["clean"]).exits(0);
    upgrade(&lab, &["--no-verify"]).exits(0);
    assert!(!lab.exists("tfhop-steps.tf"));
    lab.terraform(&["plan", "-detailed-exitcode"]);
}

#[test]
#[ignore = "needs the lab"]
fn current_terraform_gets_removed_and_import_blocks() {
    by_blocks("terraform", "1.7");
}

#[test]
#[ignore = "needs the lab"]
fn opentofu_gets_removed_and_import_blocks() {
    by_blocks("tofu", "1.10");
}

#[test]
#[ignore = "needs the lab"]
fn terraform_1_5_gets_a_state_edit_and_cannot_plan_before_it() {
    let Some(lab) = lab("terraform-1.5.7", DEPRECATED, DATABASES) else { return };
    lab.deploy(&[]);
    let before = state(&lab);
    upgrade(&lab, &[]).exits(0).says("Verified").says("Freeze");
    lab.terraform(&["init"]);
    // It would import each object and delete it too.
    lab.try_terraform(&["plan"]).exits(1).says("The state must be edited first");
    tfhop(&lab, &["verify"]).exits(0);

    tfhop(&lab, &["state", "apply", "--yes"]).exits(0);
    tfhop(&lab, &["state", "restore", "--yes"]).exits(0);
    lab.try_terraform(&["plan"]).exits(1).says("The state must be edited first");
    tfhop(&lab, &["state", "apply", "--yes"]).exits(0);

    // By now only the record knows the ids.
    upgrade(&lab, &["--no-verify"]).exits(0);
    assert_eq!(verbs(&lab.plan(&[])), ["import", "import"]);
    applies_without_loss(&lab, &before, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn a_file_that_cannot_be_written_loses_no_state_and_no_news_of_one() {
    let Some(lab) = lab("terraform-1.5.7", DEPRECATED, DATABASES) else { return };
    lab.deploy(&[]);
    upgrade(&lab, &[]).exits(0);
    let (stored, guard) = (lab.read("terraform.tfstate"), lab.path("tfhop-guard.tf"));
    lab.write("../taken", "");
    tfhop(&lab, &["state", "apply", "--yes", "--backup-dir", "../taken"]).exits(1).says("taken");
    assert_eq!(lab.read("terraform.tfstate"), stored);

    // Unlike a file mode, this also stops the superuser.
    std::fs::remove_file(&guard).unwrap();
    std::fs::create_dir(&guard).unwrap();
    tfhop(&lab, &["state", "apply", "--yes"]).exits(2).says("Its backup is").says("cannot be deleted");
    let edited = lab.read("terraform.tfstate");
    assert_ne!(edited, stored);
    tfhop(&lab, &["state", "restore", "--yes"]).exits(1).says("tfhop-guard.tf");
    assert_eq!(lab.read("terraform.tfstate"), edited);

    std::fs::remove_dir(&guard).unwrap();
    tfhop(&lab, &["state", "restore", "--yes"]).exits(0);
    assert!(guard.is_file() && lab.read("terraform.tfstate").contains("random_uuid4"));
}

fn by_script(binary: &str, rule: &str, options: &[&str]) {
    let code = format!("{DATABASES}\nvariable \"needed\" {{}}\n");
    let Some(mut lab) = lab(binary, rule, &code) else { return };
    lab.write("my vars.tfvars", "needed = 1\n");
    let vars = ["-var-file=my vars.tfvars"];
    lab.deploy(&vars);
    let before = state(&lab);
    upgrade(&lab, &[options, &["--var-file", "my vars.tfvars"]].concat()).exits(0).says("Verified");
    assert!(!lab.exists("tfhop-steps.tf") && lab.read("versions.tf").contains(">= 1.0"));
    lab.terraform(&["init"]);
    lab.try_terraform(&["plan", vars[0]]).exits(1).says("The state must be edited first");

    lab.set_env("TERRAFORM", binary).set_env("TFHOP", env!("CARGO_BIN_EXE_tfhop"));
    if which::which("shellcheck").is_ok() {
        Run::of(lab.command("shellcheck").args(["--severity=warning", "tfhop-steps.sh"])).exits(0);
    }
    for _ in 0..2 {
        Run::of(&mut lab.command(lab.path("tfhop-steps.sh"))).exits(0);
    }
    assert_eq!(verbs(&lab.plan(&vars)), [""; 0]);
    applies_without_loss(&lab, &before, &vars);

    lab.terraform(&["workspace", "new", "other"]);
    Run::of(&mut lab.command(lab.path("tfhop-steps.sh"))).exits(1).says("written for another state");
}

#[test]
#[ignore = "needs the lab"]
fn terraform_1_3_gets_a_script() {
    by_script("terraform-1.3.9", DEPRECATED, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn commands_can_be_asked_for() {
    by_script("terraform", DEPRECATED, &["--steps", "commands"]);
    by_script("tofu", RETYPED_IN_STATE, &["--steps", "commands"]);
}

#[test]
#[ignore = "needs the lab"]
fn moved_is_used_where_the_provider_supports_it() {
    let Some(lab) = Lab::with(&["terraform", "null@3.2.4"]) else { return };
    lab.write("../rules/null/v3/pack.toml", "format = 1\nprovider = \"null\"\naddresses = [\"hashicorp/null\"]\n");
    let rule = "resource = \"null_resource\"\nretype = \"terraform_data\"\nstate = \"moved\"\ndeprecated = \"3.2.4\"";
    lab.write("../rules/null/v3/rules.toml", format!("[[rule]]\n{rule}\nremoved = \"never\"\n"));
    lab.write("main.tf", "module \"m\" {\n  source = \"./m\"\n  count  = 2\n}\n");
    lab.write("m/main.tf", "resource \"null_resource\" \"a\" {}\n");
    lab.deploy(&[]);
    let before = state(&lab);
    let hop = ["upgrade", "--provider", "null", "--from", "3.2.0", "--to", "3.2.4", "--rules", "../rules"];
    lab.tfhop(&hop).exits(0).says("Terraform 1.8 or newer");
    lab.terraform(&["init"]);
    assert_eq!(verbs(&lab.plan(&[])), ["move", "move"]);
    applies_without_loss(&lab, &before, &[]);
    lab.tfhop(&["clean"]).exits(0);
    assert!(lab.read("m/tfhop-steps.tf").contains("moved {"));
}

#[test]
#[ignore = "needs the lab"]
fn a_dropped_type_is_taken_out_of_the_state_and_fails_plans_until_then() {
    let Some(lab) = lab("terraform", DROPPED, DATABASES) else { return };
    lab.deploy(&[]);
    let before = state(&lab);
    // The type gets a name that the provider really has no schema for.
    for file in ["main.tf", "terraform.tfstate", "../rules/random/v3/rules.toml"] {
        lab.replace(file, "random_uuid4", "random_dropped");
    }
    upgrade(&lab, &["--no-verify"]).exits(0).says("--prepare");
    lab.terraform(&["init"]);
    lab.try_terraform(&["plan"]).exits(1).says("random_dropped");
    tfhop(&lab, &["state", "apply", "--yes"]).exits(0);
    applies_without_loss(&lab, &before, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn preparing_one_address_at_a_time_spares_the_state_edit() {
    let code = format!("{DATABASES}\nresource \"random_uuid4\" \"cache\" {{}}\n");
    let Some(lab) = lab("terraform", DROPPED, &code) else { return };
    lab.deploy(&[]);
    let before = state(&lab);
    upgrade(&lab, &["--prepare=random_uuid4.cache"]).exits(0).says("Verified");
    assert!(lab.read("versions.tf").contains("~> 3.0"));
    assert_eq!(actions(&lab.plan(&[])), ["forget random_uuid4.cache", "import random_uuid.cache"]);
    lab.deploy(&[]);
    upgrade(&lab, &["--prepare"]).exits(0);
    applies_without_loss(&lab, &before, &[]);

    let report = upgrade(&lab, &["--format", "json"]).exits(0).json();
    assert_eq!(report["steps"], serde_json::json!([]));
    lab.terraform(&["init"]);
    lab.terraform(&["plan", "-detailed-exitcode"]);
}
