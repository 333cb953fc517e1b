//! Three roots over one module, upgraded together and verified in shards.

use serde_json::Value;

use crate::support::acme::root;
use crate::support::{Lab, Run};

pub const NEEDS: [&str; 4] = ["terraform", "git", "helm@2.17.0", "helm@3.1.2"];
pub const ROOTS: [&str; 3] = ["envs/a", "envs/b", "envs/c"];

const ROOT: &str = r#"
terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = "~> 2.17" }
  }
}

provider "helm" {
  kubernetes {
    host = "http://127.0.0.1:1"
  }
}

variable "name" {}

module "app" {
  source = "../../modules/app"
  name   = var.name
}
"#;

const MODULE: &str = r#"
terraform {
  required_providers {
    helm = { source = "hashicorp/helm", version = ">= 2.0.0, != 2.5.0, < 3" }
  }
}

variable "name" {}

resource "terraform_data" "this" {
  triggers_replace = var.name
}
"#;

/// Each root gets its variable in another way.
const SETTINGS: &str = r#"
[[root]]
path = "envs/a"
var_files = ["prod.tfvars"]

[[root]]
path = "envs/b"
env = { TF_VAR_name = "n" }

[[root]]
path = "envs/c"
wrapper = ["env", "TF_VAR_name=n"]
"#;

pub fn deployed(lab: &Lab, roots: &[&str]) -> String {
    lab.write(".gitignore", ".terraform\n*.tfstate*\n");
    lab.write("modules/app/main.tf", MODULE);
    for root in roots {
        lab.write(&format!("{root}/main.tf"), ROOT);
        lab.write(&format!("{root}/prod.tfvars"), "name = \"n\"\n");
        lab.terraform(&[&format!("-chdir={root}"), "init"]);
        lab.terraform(&[&format!("-chdir={root}"), "apply", "-auto-approve", "-var=name=n"]);
    }
    lab.commit()
}

/// Such as `envs/a clean cached`.
fn results(report: &Value) -> Vec<String> {
    let spell = |root: &Value| {
        let cached = if root["cached"] == true { " cached" } else { "" };
        format!("{} {}{cached}", root["label"].as_str().unwrap(), root["verdict"].as_str().unwrap())
    };
    report["verification"]["roots"].as_array().unwrap().iter().map(spell).collect()
}

#[test]
#[ignore = "needs the lab"]
fn three_roots_are_upgraded_once_and_verified_in_two_shards() {
    let Some(lab) = Lab::with(&NEEDS) else { return };
    let base = deployed(&lab, &ROOTS);
    let json =
        |status, args: &[&str]| lab.tfhop(&[args, &["--format", "json", "--jobs", "2"]].concat()).exits(status).json();
    let upgrade = ["upgrade", "--provider", "helm", "--to", "3"];

    // One root's failure does not stop the others, and the rerun plans only that one.
    lab.write("tfhop.toml", SETTINGS);
    lab.write("envs/a/prod.tfvars", "");
    assert_eq!(results(&json(2, &upgrade)), ["envs/a failed", "envs/b clean", "envs/c clean"]);
    lab.write("envs/a/prod.tfvars", "name = \"n\"\n");
    let files = lab.files();
    assert_eq!(results(&json(0, &upgrade)), ["envs/a clean", "envs/b clean cached", "envs/c clean cached"]);
    assert_eq!(lab.files(), files);
    assert!(lab.read("modules/app/main.tf").contains("\">= 3.1.0, < 4\""));
    lab.try_terraform(&["-chdir=envs/b", "state", "pull"]).exits(1);
    lab.tfhop(&["state", "backup", "envs/b", "--backup-dir", "../backups"]).exits(0);
    let backup = std::fs::read_dir(lab.outside("backups")).unwrap().next().unwrap().unwrap().path();
    let lineage = |text: String| serde_json::from_str::<Value>(&text).unwrap()["lineage"].take();
    assert_eq!(lineage(std::fs::read_to_string(backup).unwrap()), lineage(lab.read("envs/b/terraform.tfstate")));
    lab.terraform(&["-chdir=envs/b", "init", "-lockfile=readonly"]).says("hashicorp/helm v3.1.2");

    let head = lab.commit();
    std::fs::remove_dir_all(lab.path(".tfhop")).unwrap();
    let shard = |status, shard, file| json(status, &["verify", "--base", &base, "--shard", shard, "--report", file]);
    assert_eq!(results(&shard(0, "1/2", "../1.json")), ["envs/a clean", "envs/c clean"]);
    assert_eq!(results(&shard(0, "2/2", "../2.json")), ["envs/b clean"]);
    let merged = lab.tfhop(&["report", "../1.json", "../2.json", "--format", "json"]).exits(0).json();
    assert_eq!(results(&merged), ["envs/a clean", "envs/b clean", "envs/c clean"]);
    assert_eq!([&merged["commit"], &merged["verification"]["level"]], [&head, "plan"]);
    lab.tfhop(&["report", "../1.json"]).exits(1).says("no report covers envs/b");

    assert_eq!(results(&json(0, &["verify", "--base", &base, "--shard", "2/2", "--no-cache"])), ["envs/b clean"]);

    // A variable, a state and a file that any root may read each end the reuse.
    lab.write("envs/a/prod.tfvars", "name = \"other\"\n");
    assert_eq!(results(&shard(3, "1/2", "../1.json")), ["envs/a destructive", "envs/c clean cached"]);
    lab.terraform(&[
        "-chdir=envs/b",
        "apply",
        "-auto-approve",
        "-var=name=n",
        "-replace=module.app.terraform_data.this",
    ]);
    assert_eq!(results(&shard(0, "2/2", "../2.json")), ["envs/b clean"]);
    lab.write("policies/read.json", "{}");
    lab.commit();
    assert_eq!(results(&shard(0, "2/2", "../2.json")), ["envs/b clean"]);
    lab.tfhop(&["report", "../1.json", "../2.json"]).exits(1).says(&format!("comes from {head}"));
}

#[test]
#[ignore = "needs the lab"]
fn a_rerun_plans_again_when_any_input_changed_or_an_hour_has_passed() {
    let Some(lab) = Lab::with(&NEEDS) else { return };
    let reader = "output \"other\" {\n  value = file(\"../b/prod.tfvars\") != \"\"\n}\n";
    lab.write("envs/a/reader.tf", reader);
    lab.write("envs/b/prod.tfvars", "name = \"n\"\n");
    lab.write("envs/b/main.tf", "");
    deployed(&lab, &ROOTS[..1]);
    lab.write_pack("acme", 2, "2.5.0", "");
    lab.settings("");
    let is_reused = || {
        let report = lab.tfhop(&["verify", "--var", "name=n", "--shard", "1/2", "--format", "json"]).exits(0).json();
        results(&report) == ["envs/a clean cached"]
    };
    assert_eq!([is_reused(), is_reused()], [false, true]);
    for name in
        ["envs/a/.terraform.lock.hcl", "modules/app/main.tf", "../packs/acme/v2/rules.toml", "envs/b/prod.tfvars"]
    {
        lab.write(name, lab.read(name) + "# edited\n");
        assert!(!is_reused(), "{name}");
    }
    assert!(is_reused());
    let mut kept: Value = serde_json::from_str(&lab.read(".tfhop/recent-verify.json")).unwrap();
    let at = &mut kept["passed"]["envs/a"]["at"]["secs_since_epoch"];
    *at = (at.as_u64().unwrap() - 3601).into();
    lab.write(".tfhop/recent-verify.json", kept.to_string());
    assert!(!is_reused());
}

#[test]
#[ignore = "needs the lab"]
fn the_settings_give_each_root_its_workspace_backend_and_binary_in_the_matrix_jobs() {
    let Some(lab) = Lab::with(&[&NEEDS[..], &["tofu"]].concat()) else { return };
    let run = |program, root: &str, args: &[&str]| {
        Run::of(lab.command(program).arg(format!("-chdir={root}")).args(args)).exits(0)
    };
    lab.write("modules/app/main.tf", MODULE);
    lab.write("lib/variables.tf", "variable \"unused\" {}\n");
    ROOTS.iter().for_each(|root| lab.write(&format!("{root}/main.tf"), ROOT));
    lab.write("envs/b/backend.tf", "terraform {\n  backend \"local\" {}\n}\n");
    let state = format!("path={}", lab.outside("b.tfstate").display());
    run("terraform", "envs/a", &["init"]);
    run("terraform", "envs/a", &["workspace", "new", "prod"]);
    run("terraform", "envs/b", &["init", "-backend-config", &state]);
    run("tofu", "envs/c", &["init"]);
    for (program, root) in ["terraform", "terraform", "tofu"].into_iter().zip(ROOTS) {
        run(program, root, &["apply", "-auto-approve", "-var=name=n"]);
        std::fs::remove_dir_all(lab.path(root).join(".terraform")).unwrap();
    }
    let keys = ["workspaces = [\"prod\"]", &format!("backend_config = [{state:?}]"), "terraform = \"tofu\""];
    lab.write(
        "tfhop.toml",
        ROOTS.iter().zip(keys).map(|(root, key)| format!("[[root]]\npath = {root:?}\n{key}\n")).collect::<String>(),
    );
    lab.commit();

    let matrix = lab.tfhop(&["status", "--offline", "--format", "json"]).exits(0).json()["matrix"]["include"].take();
    for (index, job) in matrix.as_array().unwrap().iter().enumerate() {
        let (shard, file) = (job["shard"].as_str().unwrap(), format!("../{index}.json"));
        let run = lab.tfhop(&["verify", "--base", "HEAD", "--var", "name=n", "--shard", shard, "--report", &file]);
        run.exits(0).says(job["name"].as_str().unwrap()).says("This is one shard").never_says("terraform -chdir");
    }
    let merged = lab.tfhop(&["report", "../0.json", "../1.json", "../2.json", "--format", "json"]).exits(0).json();
    let spell = |root: &Value| format!("{} {} {}", root["level"], root["verdict"], root["terraform"]).replace('"', "");
    let found: Vec<_> = merged["verification"]["roots"].as_array().unwrap().iter().map(spell).collect();
    for (found, start) in
        found.iter().zip(["plan clean Terraform", "plan clean Terraform", "plan clean OpenTofu", "validate clean"])
    {
        assert!(found.starts_with(start), "{merged}");
    }
    assert_eq!(found.len(), 4);

    lab.replace("lib/variables.tf", "unused", "other");
    lab.tfhop(&["verify", "--base", "HEAD", "--var", "name=n", "--shard", "2/3", "--report", "../1.json"]).exits(0);
    lab.tfhop(&["report", "../0.json", "../1.json", "../2.json"]).exits(1).says("different uncommitted changes");
}

#[test]
#[ignore = "needs the lab"]
fn after_an_offline_upgrade_a_plain_init_selects_the_exact_target() {
    for (binary, constraint) in [("terraform", ">= 2, <= 9, > 1.0, != 5"), ("tofu", "> 2.0.0")] {
        let Some(lab) = Lab::with(&[binary, "helm@2.17.0", "helm@3.1.2"]) else { return };
        lab.write("main.tf", root(constraint).replace("acme", "helm"));
        lab.tfhop(&["upgrade", "--provider", "helm@2.17.0", "--no-verify", "--terraform", binary]).exits(0);
        lab.terraform(&["init"]).says("hashicorp/helm v2.17.0");
    }
}
