//! Each case first shows what Terraform itself says, then what the doctor makes of it.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Lab, Moto};

const DATA: &str = "resource \"terraform_data\" \"a\" {}\n";
const NULL: &str = "resource \"null_resource\" \"a\" {}\n";

fn requiring(name: &str, constraint: &str) -> String {
    let entry = format!("{name} = {{ source = \"hashicorp/{name}\", version = \"{constraint}\" }}");
    format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}

#[test]
#[ignore = "needs the lab"]
fn a_changed_backend_names_its_keys_and_the_way_out() {
    let Some(mut lab) = Lab::with(&["terraform", "moto_server"]) else { return };
    let moto = Moto::start(&mut lab);
    lab.write("backend.tf", moto.backend().replace("key                         = \"main.tfstate\"", ""));
    lab.write("main.tf", DATA);
    let (key, secret) = ("-backend-config=key=blue-team", "-backend-config=secret_key=first-Secret");
    lab.terraform(&["init", key, secret, "-backend-config=access_key=test"]);
    lab.terraform(&["apply", "-auto-approve"]);
    let doctor = |key: &str, secret: &str| {
        let [key, secret] = [format!("key={key}"), format!("secret_key={secret}")];
        let flags = [&key, &secret, "access_key=test"].map(|setting| format!("--backend-config={setting}"));
        lab.tfhop(&["doctor", &flags[0], &flags[1], &flags[2]]).never_says("-Secret").never_says("-team")
    };
    doctor("blue-team", "first-Secret").exits(0);
    lab.tfhop(&["doctor"]).exits(0).says("only from an earlier `init`").says("access_key, key, secret_key");

    lab.try_terraform(&["init", "-backend-config=key=red-team"]).exits(1).says("Backend configuration changed");
    doctor("red-team", "first-Secret").exits(2).says("with: key.").says("lead to no state").says("init -migrate-state");
    doctor("blue-team", "second-Secret").exits(2).says("with: secret_key. Only credentials").says("init -reconfigure");

    let state = moto.s3("GET", "/state/blue-team", "").1;
    moto.s3("PUT", "/state/red-team", &state);
    doctor("red-team", "first-Secret").exits(2).says("the directory is stale").says("rm -rf .terraform");
    lab.tfhop(&["doctor", "--backend-config=key=blue-team"]).exits(2).says("with: access_key, secret_key.");

    let id = "11111111-2222-3333-4444-555555555555";
    let lock =
        json!({"ID": id, "Operation": "OperationTypeApply", "Who": "ci@agent", "Created": "2024-01-01T00:00:00Z"});
    moto.s3("PUT", "/state/blue-team.tflock", &lock.to_string());
    lab.try_terraform(&["plan"]).exits(1).says("Error acquiring the state lock");
    doctor("blue-team", "first-Secret").exits(2).says("ci@agent").says(&format!("`terraform force-unlock {id}`"));
    lab.terraform(&["force-unlock", "-force", id]);
    doctor("blue-team", "first-Secret").exits(0);
    assert_eq!(moto.s3("GET", "/state/blue-team", "").1, state);
    assert_eq!(moto.s3("GET", "/state/blue-team.tflock", "").0, 404);
}

#[test]
#[ignore = "needs the lab"]
fn a_provider_that_only_the_state_needs_is_named_with_its_resources() {
    let Some(lab) = Lab::with(&["terraform", "null@3.2.4", "random@3.9.0"]) else { return };
    lab.write("main.tf", NULL);
    lab.terraform(&["init"]);
    let lock = lab.read(".terraform.lock.hcl");
    lab.write("branch.tf", "resource \"random_pet\" \"other\" {}\n");
    lab.deploy(&[]);
    lab.tfhop(&["doctor"]).exits(0);
    fs::remove_file(lab.path("branch.tf")).unwrap();
    lab.write(".terraform.lock.hcl", lock);

    lab.try_terraform(&["init", "-lockfile=readonly"]).exits(1).says("Provider dependency changes detected");
    let run =
        lab.tfhop(&["doctor"]).exits(2).says("hashicorp/random, for random_pet.other").never_says("hashicorp/null");
    run.says("would destroy them").says("Another branch").says("run `terraform init`");
}

#[test]
#[ignore = "needs the lab"]
fn a_lock_file_that_disagrees_or_lacks_a_platform() {
    let Some(lab) = Lab::with(&["terraform", "null@3.2.4"]) else { return };
    lab.write("main.tf", requiring("null", "~> 3.0") + NULL);
    lab.terraform(&["init"]);
    lab.replace("main.tf", "~> 3.0", "~> 4.0");
    lab.try_terraform(&["init"]).exits(1).says("does not match configured version constraint");
    lab.tfhop(&["doctor"]).exits(2).says("main.tf:3").says("tfhop upgrade --provider null --to 4");
    lab.replace("main.tf", "~> 4.0", "~> 3.0");

    // As a teammate on another platform would commit it.
    let package = lab.outside("mirror/registry.terraform.io/hashicorp/null/3.2.4/darwin_arm64");
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("terraform-provider-null"), "another build").unwrap();
    fs::remove_file(lab.path(".terraform.lock.hcl")).unwrap();
    fs::remove_dir_all(lab.path(".terraform")).unwrap();
    let mirror = format!("-fs-mirror={}", lab.outside("mirror").display());
    lab.terraform(&["providers", "lock", &mirror, "-platform=darwin_arm64"]);
    lab.try_terraform(&["init"]).exits(1).says("checksums");
    lab.tfhop(&["doctor"]).exits(2).says("has no hash of").says("providers lock -platform=linux_");
}

#[test]
#[ignore = "needs the lab"]
fn a_binary_that_is_too_new_or_too_old() {
    let Some(lab) = Lab::with(&["terraform-1.5.7", "terraform", "null@3.2.4"]) else { return };
    lab.write("main.tf", NULL);
    lab.deploy(&[]);
    lab.tfhop(&["doctor", "--terraform", "terraform-1.5.7"]).exits(0);
    lab.tfhop(&["doctor"]).exits(2).says("was written by 1.5.7");

    lab.write("steps.tf", "removed {\n  from = null_resource.b\n  lifecycle {\n    destroy = false\n  }\n}\n");
    lab.try_terraform(&["plan"]).exits(1).says("Unsupported block type");
    lab.tfhop(&["doctor", "--terraform", "terraform-1.5.7"]).exits(2).says("steps.tf:1").says("needs Terraform 1.7");

    // What the warning is about: the newer binary's no-op apply restamps the state.
    crate::support::Run::of(lab.command("terraform").args(["apply", "-auto-approve"])).exits(0);
    assert!(!lab.read("terraform.tfstate").contains("1.5.7"));
    lab.tfhop(&["doctor"]).exits(0);
}

#[test]
#[ignore = "needs the lab"]
fn a_module_that_forbids_the_target() {
    let Some(lab) = Lab::with(&["terraform", "git", "kubernetes@2.38.0", "kubernetes@3.1.0"]) else { return };
    let published = lab.outside("published");
    fs::create_dir(&published).unwrap();
    fs::write(published.join("main.tf"), requiring("kubernetes", "~> 2.0")).unwrap();
    crate::rehearsal::commit(&lab, &published);
    let call = format!("module \"net\" {{\n  source = \"git::file://{}\"\n}}\n", published.display());
    lab.write("main.tf", requiring("kubernetes", ">= 2.0") + &call);
    lab.terraform(&["init"]);
    lab.tfhop(&["doctor"]).exits(0);
    lab.tfhop(&["doctor", "--provider", "kubernetes", "--to", "3"]).exits(2).says("main.tf:6").says("forbids 3.x");
    lab.replace("main.tf", ">= 2.0", ">= 3.0");
    lab.try_terraform(&["init", "-upgrade"]).exits(1).says("no available releases match");
}

#[test]
#[ignore = "needs the lab"]
fn a_type_in_the_state_that_the_provider_has_dropped() {
    let Some(lab) = Lab::with(&["terraform", "kubernetes@3.1.0"]) else { return };
    lab.write("main.tf", requiring("kubernetes", "3.1.0") + DATA);
    lab.deploy(&[]);
    let mut state: serde_json::Value = serde_json::from_str(&lab.read("terraform.tfstate")).unwrap();
    state["resources"].as_array_mut().unwrap().push(json!({
        "mode": "managed", "type": "kubernetes_pod_security_policy", "name": "old",
        "provider": "provider[\"registry.terraform.io/hashicorp/kubernetes\"]",
        "instances": [{"schema_version": 0, "attributes": {"id": "old"}}],
    }));
    lab.write("terraform.tfstate", state.to_string());
    lab.try_terraform(&["plan"]).exits(1).says("no schema available");
    lab.tfhop(&["doctor"]).exits(2).says("`terraform state rm kubernetes_pod_security_policy.old`");
    lab.terraform(&["state", "rm", "kubernetes_pod_security_policy.old"]);
    lab.tfhop(&["doctor"]).exits(0);
}

#[test]
#[ignore = "needs the lab"]
fn the_lock_of_a_killed_run() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    lab.write("main.tf", DATA);
    lab.terraform(&["init"]);
    // It holds the lock while it waits for an answer.
    let mut apply = lab.command("terraform");
    let mut apply =
        apply.arg("apply").stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::null()).spawn().unwrap();
    wait_for(&lab.path(".terraform.tfstate.lock.info"));
    lab.try_terraform(&["plan"]).exits(1).says("Error acquiring the state lock");
    apply.kill().unwrap();
    apply.wait().unwrap();
    lab.tfhop(&["doctor"]).exits(2).says("`rm .terraform.tfstate.lock.info`");
}

#[test]
#[ignore = "needs the lab"]
fn an_error_in_the_configuration_is_a_finding_at_its_line() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    lab.write("main.tf", DATA);
    lab.deploy(&[]);
    for (code, problem) in [
        ("output \"a\" {\n  value = var.nothing\n}\n", "undeclared input variable"),
        ("\nresource \"terraform_data\" \"a\" {}\n", "Duplicate resource"),
    ] {
        lab.write("more.tf", code);
        lab.try_terraform(&["validate"]).exits(1).says(problem);
        lab.tfhop(&["doctor"]).exits(2).says(problem).says("more.tf");
    }
}

pub fn wait_for(path: &Path) {
    let appears = (0..1200).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        path.exists()
    });
    assert!(appears, "{} did not appear in two minutes", path.display());
}

#[test]
#[ignore = "needs the lab"]
fn drift_is_found_without_touching_the_state() {
    let Some(lab) = Lab::with(&["terraform", "local@2.9.0"]) else { return };
    lab.write(
        "main.tf",
        format!("\nresource \"local_file\" \"a\" {{\n  content  = \"x\"\n  filename = {:?}\n}}\n", lab.outside("a")),
    );
    lab.deploy(&[]);
    lab.tfhop(&["doctor", "--drift"]).exits(0);
    fs::remove_file(lab.outside("a")).unwrap();
    lab.try_terraform(&["plan", "-refresh-only", "-detailed-exitcode"]).exits(2);
    let before = lab.files();
    lab.tfhop(&["doctor"]).exits(0);
    lab.tfhop(&["doctor", "--drift"]).exits(2).says("local_file.a was deleted outside Terraform").says("main.tf:2");
    assert_eq!(lab.files(), before);
}
