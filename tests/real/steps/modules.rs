//! Steps through modules: nested, repeated, and published.

use super::*;

#[test]
#[ignore = "needs the lab"]
fn every_instance_of_nested_modules_is_imported_also_across_a_pending_move() {
    let Some(lab) = lab("terraform", DEPRECATED, "module \"old\" {\n  source = \"./zone\"\n  count  = 2\n}\n") else {
        return;
    };
    lab.write(
        "zone/main.tf",
        "module \"team\" {\n  source   = \"../team\"\n  for_each = toset([\"a.b\", \"$${c}\"])\n}\n",
    );
    lab.write("team/main.tf", "resource \"random_uuid4\" \"db\" {\n  count = 2\n}\n");
    lab.deploy(&[]);
    let before = serde_json::from_str(&state(&lab).to_string().replace("module.old", "module.zone")).unwrap();
    lab.replace("main.tf", "\"old\"", "\"zone\"");
    lab.write("moved.tf", "moved {\n  from = module.old\n  to   = module.zone\n}\n");
    lab.terraform(&["init"]);

    upgrade(&lab, &[]).exits(0).says("Verified");
    assert_eq!(lab.read("tfhop-steps.tf").matches("import {").count(), 8);
    assert!(!lab.read("team/tfhop-steps.tf").contains("import {"));
    applies_without_loss(&lab, &before, &[]);
    tfhop(&lab, &["clean"]).exits(0);
    assert!(!lab.exists("tfhop-steps.tf") && !lab.exists("team/tfhop-steps.tf"));
}

#[test]
#[ignore = "needs the lab"]
fn a_module_from_git_brings_its_steps_to_its_callers() {
    let Some(lab) = lab("terraform", DEPRECATED, "") else { return };
    let git = |args: &[&str]| {
        let mut command = lab.command("git");
        Run::of(
            command.args(["-C", "../shared", "-c", "user.name=test", "-c", "user.email=test@example.com"]).args(args),
        )
        .exits(0)
    };
    let release = |tag: &str| {
        git(&["add", "."]);
        git(&["commit", "-m", tag]);
        git(&["tag", tag]);
        let source = format!("git::file://{}?ref={tag}", lab.outside("shared").display());
        lab.write("main.tf", format!("module \"shared\" {{\n  source = \"{source}\"\n}}\n"));
    };
    lab.write("../shared/main.tf", DATABASES);
    lab.write("../shared/versions.tf", VERSIONS);
    lab.write("../shared/variables.tf", "");
    git(&["init"]);
    release("v1");
    lab.deploy(&[]);
    let before = state(&lab);

    upgrade(&lab, &["../shared", "--no-verify"]).exits(0).says("Every caller of this module has to import");
    assert!(!lab.read("../shared/tfhop-steps.tf").contains("import {"));
    release("v2");
    lab.terraform(&["init"]);
    // A caller that has not run tfhop yet loses nothing.
    assert_eq!(verbs(&lab.plan(&[])), ["create", "create", "forget", "forget"]);
    upgrade(&lab, &[]).exits(0);
    applies_without_loss(&lab, &before, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn a_run_without_state_is_harmless_and_a_later_one_completes_it() {
    let Some(lab) = lab("terraform", DROPPED, DATABASES) else { return };
    lab.deploy(&[]);
    let before = state(&lab);
    std::fs::rename(lab.path("terraform.tfstate"), lab.outside("saved.json")).unwrap();
    upgrade(&lab, &["--no-verify"]).exits(0).says("No state of `.` was at hand");
    tfhop(&lab, &["state", "apply", "--yes"]).exits(2).says("not worked out yet");

    upgrade(&lab, &["--no-verify", "--state", "../saved.json"]).exits(0).never_says("No state of");
    std::fs::rename(lab.outside("saved.json"), lab.path("terraform.tfstate")).unwrap();
    tfhop(&lab, &["state", "apply", "--yes"]).exits(0);
    applies_without_loss(&lab, &before, &[]);
}
