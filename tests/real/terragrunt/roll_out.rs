//! An upgrade from its verification to the clean-up, by the commands that its report gives.

use serde_json::Value;

use super::{NEW, OLD, UNITS, commit, deploy, json, lab, shell, tree, upgrade, verdicts};
use crate::support::Lab;

/// The ids in the states, which are all in one directory.
fn ids(lab: &Lab) -> String {
    shell(lab, r#"cat states/*.tfstate | grep '"id": "' | tr -d ' ,' | sort"#).stdout
}

/// Runs what the report says to do, up to the way back.
fn follow(lab: &Lab, report: &Value) -> Vec<String> {
    let actions = report["actions"].as_array().unwrap();
    let commands = actions[..actions.len() - 1].iter().filter_map(|action| action["commands"].as_array()).flatten();
    let commands = Vec::from_iter(commands.map(|command| command.as_str().unwrap().to_owned()));
    for command in &commands {
        let unattended = command.replace("state apply", "state apply --yes");
        shell(lab, &unattended.replace("terragrunt apply", "terragrunt apply -auto-approve"));
    }
    commands
}

fn upgrades_and_rolls_out(terragrunt: &str) {
    let Some(lab) = lab(terragrunt, &[]) else { return };
    deploy(&lab, &UNITS);
    commit(&lab);
    let (deployed, mut before) = (ids(&lab), tree(&lab));

    let report = upgrade(&lab, &[]).exits(0).json();
    assert_eq!(verdicts(&report), ["live/app clean", "live/db clean"]);
    assert!(report["verification"]["roots"].as_array().unwrap().iter().all(|root| root["baseline"] == true));
    let mut after = tree(&lab);
    let written = report["files"].as_array().unwrap().iter().map(|file| lab.path(file["path"].as_str().unwrap()));
    for path in written.chain(UNITS.map(|unit| lab.path(unit).join("terragrunt.hcl"))) {
        _ = (before.remove(&path), after.remove(&path));
    }
    assert_eq!(before, after);

    // A file that only `extra_arguments` names replaces something in its own unit.
    lab.write("live/sizes.tfvars", "size = 3\n");
    let sabotaged = json(&lab, &["verify", "--base", "HEAD"]).exits(3).json();
    assert_eq!(verdicts(&sabotaged), ["live/app destructive", "live/db clean"]);
    let mut differences = sabotaged["verification"]["roots"][0]["differences"].as_array().unwrap().iter();
    assert_eq!(differences.find(|one| one["action"] == "replace").unwrap()["attribution"], "upgrade");
    lab.write("live/sizes.tfvars", "size = 2\n");

    lab.tfhop(&["state", "apply", "--yes"]).exits(0);
    assert_ne!(ids(&lab), deployed);
    lab.tfhop(&["state", "restore", "--yes"]).exits(0);
    assert_eq!(ids(&lab), deployed);
    lab.tfhop(&["clean"]).exits(2).says("`live/db (default)` has not applied");

    let commands = follow(&lab, &report);
    assert_eq!(commands[4..6], ["(cd live/db && terragrunt apply)", "(cd live/app && terragrunt apply)"]);
    assert_eq!(ids(&lab), deployed);
    assert_eq!(shell(&lab, "ls live/*/*.tf").stdout.lines().filter(|name| name.contains("tfhop")).count(), 0);
    UNITS.iter().for_each(|unit| _ = shell(&lab, &format!("cd {unit} && terragrunt plan -detailed-exitcode")));
    lab.tfhop(&["doctor", "--drift"]).exits(0);
}

#[test]
#[ignore = "needs the lab"]
fn units_are_upgraded_and_rolled_out() {
    upgrades_and_rolls_out(NEW);
}

#[test]
#[ignore = "needs the lab"]
fn the_same_works_with_the_old_command_line() {
    upgrades_and_rolls_out(OLD);
}

#[test]
#[ignore = "needs the lab"]
fn units_on_opentofu_are_rolled_out_in_each_workspace() {
    let Some(lab) = lab(NEW, &["tofu"]) else { return };
    shell(&lab, "cp -R ../mirror/registry.terraform.io ../mirror/registry.opentofu.org");
    // Terragrunt takes OpenTofu if nothing names a binary.
    lab.replace("live/root.hcl", "terraform_binary = \"terraform\"", "");
    lab.replace("live/root.hcl", "{ path = \"${get_parent", "{ workspace_dir = \"${get_parent");
    lab.write("tfhop.toml", "format = 1\n[[root]]\npath = \"live/*\"\nworkspaces = [\"blue\", \"green\"]\n");
    for workspace in ["blue", "green"] {
        let apply = format!("TF_WORKSPACE={workspace} terragrunt apply -auto-approve");
        UNITS.iter().for_each(|unit| _ = shell(&lab, &format!("cd {unit} && {apply}")));
    }
    let ids = || shell(&lab, r#"cat states/*/*/terraform.tfstate | grep -o '"id": *"[^"]*"' | sort"#).stdout;
    let deployed = ids();
    assert_eq!(deployed.lines().count(), 8, "{deployed}");

    let report = upgrade(&lab, &[]).exits(0).json();
    let results = report["verification"]["roots"].as_array().unwrap();
    assert_eq!(results.len(), 4, "{report}");
    assert!(results.iter().all(|root| root["terraform"].as_str().unwrap().starts_with("OpenTofu")), "{report}");
    follow(&lab, &report);
    assert_eq!(ids(), deployed);
    shell(&lab, "! grep -l random_uuid4 states/*/*/terraform.tfstate");
}

#[test]
#[ignore = "needs the lab"]
fn a_script_of_steps_goes_through_terragrunt() {
    let Some(lab) = lab(OLD, &[]) else { return };
    shell(&lab, "rm -r live/app");
    deploy(&lab, &["live/db"]);
    // A plan that the user's own Terragrunt has made can be judged too.
    shell(&lab, "cd live/db && terragrunt plan -out=tfplan && terragrunt show -json tfplan >../../../plan.json");
    lab.tfhop(&["verify", "live/db", "--plan", "../plan.json"]).exits(0);

    let deployed = ids(&lab);
    let commands = follow(&lab, &upgrade(&lab, &["--steps", "commands"]).exits(0).json());
    assert!(commands.contains(&"sh live/db/tfhop-steps.sh".to_owned()), "{commands:?}");
    assert_eq!(ids(&lab), deployed);
}

#[test]
#[ignore = "needs the lab"]
fn a_stack_is_verified_from_its_source() {
    let Some(lab) = lab(NEW, &[]) else { return };
    shell(&lab, "mkdir catalog && mv live/db live/app catalog && mv live/sizes.tfvars .");
    lab.replace("catalog/db/terragrunt.hcl", "../../modules", "${get_repo_root()}/modules");
    lab.replace("catalog/db/terragrunt.hcl", "\"db.internal\"", "values.host");
    lab.replace("catalog/app/terragrunt.hcl", "${get_terragrunt_dir()}/..", "${get_repo_root()}");
    let unit = |name, source, values| {
        format!(
            "unit \"{name}\" {{\n  source = \"../catalog/{source}\"\n  path = \"{name}\"\n  values = {values}\n}}\n"
        )
    };
    let units =
        [unit("db", "db", "{ host = \"a\" }"), unit("spare", "db", "{ host = \"b\" }"), unit("app", "app", "{}")];
    lab.write("live/terragrunt.stack.hcl", units.concat());
    shell(&lab, "cd live && terragrunt stack generate");
    let names = ["db", "spare", "app"].map(|name| format!("live/.terragrunt-stack/{name}"));
    deploy(&lab, &names.each_ref().map(String::as_str));
    let deployed = ids(&lab);
    shell(&lab, "rm -r live/.terragrunt-stack");

    let report = upgrade(&lab, &["--from", "3.8.0"]).exits(0).json();
    assert_eq!(verdicts(&report), ["app", "db", "spare"].map(|name| format!("live/.terragrunt-stack/{name} clean")));
    assert!(!lab.exists("live/.terragrunt-stack"));
    follow(&lab, &report);
    assert_eq!(ids(&lab), deployed);
}

#[test]
#[ignore = "needs the lab"]
fn a_plain_init_in_a_warm_cache_follows_an_upgrade_and_its_undo() {
    let Some(lab) = lab(NEW, &[]) else { return };
    shell(&lab, "rm -r live/app live/db");
    lab.write("live/own/terragrunt.hcl", "terraform_binary = \"terraform\"\n");
    lab.write("live/own/main.tf", "resource \"random_pet\" \"a\" {}\n");
    let (file, locked) = ("live/own/.terraform.lock.hcl", |version| format!("version = \"{version}\""));
    lab.write(file, format!("provider \"registry.terraform.io/hashicorp/random\" {{\n  {}\n}}\n", locked("3.8.0")));
    deploy(&lab, &["live/own"]);
    let init_keeps = |version| {
        lab.tfhop(&["doctor", "live/own"]).never_says("cache still locks");
        let run = shell(&lab, "cd live/own && terragrunt init 2>&1");
        assert!(run.stdout.contains(&format!("random v{version}")), "{}", run.stdout);
        assert!(lab.read(file).contains(&locked(version)));
    };

    let report = upgrade(&lab, &["live"]).exits(0).json();
    let changed = Vec::from_iter(report["files"].as_array().unwrap().iter().map(|file| &file["path"]));
    assert_eq!(changed, ["own/.terraform.lock.hcl", "tfhop-upgrade.json"]);
    init_keeps("3.9.0");
    lab.tfhop(&["undo", "live"]).exits(0);
    init_keeps("3.8.0");
}

#[test]
#[ignore = "needs the lab"]
fn the_doctor_finds_a_cache_with_another_lock_file() {
    let Some(lab) = lab(NEW, &[]) else { return };
    deploy(&lab, &UNITS);
    shell(&lab, "sed -i.old s/3.8.0/3.7.0/ live/app/.terragrunt-cache/*/*/.terraform.lock.hcl");
    lab.tfhop(&["doctor", "live/app"]).says("cache still locks registry.terraform.io/hashicorp/random 3.7.0");
    shell(&lab, "cd live/app && touch terragrunt.hcl && terragrunt init");
    lab.tfhop(&["doctor", "live/app"]).exits(0).never_says("cache still locks");
}
