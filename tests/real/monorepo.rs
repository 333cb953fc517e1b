//! Three roots over one module, upgraded together and verified in shards.

use serde_json::Value;

use crate::support::acme::{requires, root};
use crate::support::{Lab, Run, repository};

const NEEDS: [&str; 4] = ["terraform", "git", "helm@2.17.0", "helm@3.1.2"];
const ROOTS: [&str; 3] = ["envs/a", "envs/b", "envs/c"];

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

fn deployed(lab: &Lab, roots: &[&str]) -> String {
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
fn the_example_script_completes_a_bots_commit_for_two_providers() {
    let Some(mut lab) = Lab::with(&[&NEEDS[..], &["jq", "kubernetes@2.38.0", "kubernetes@3.1.0"]].concat()) else {
        return;
    };
    lab.write("envs/a/versions_override.tf", requires("~> 2.38").replace("acme", "kubernetes"));
    let base = deployed(&lab, &ROOTS[..1]);
    let tfhop = std::path::Path::new(env!("CARGO_BIN_EXE_tfhop")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    lab.set_env("PATH", std::env::join_paths([tfhop].into_iter().chain(std::env::split_paths(&path))).unwrap());
    let script = repository().join("docs/ci/complete-bump.sh");
    let complete = || Run::of(lab.command(&script).args([&base, "--var", "name=n"])).exits(0);
    complete().says("No provider's version was raised");

    lab.replace("envs/a/main.tf", "~> 2.17", "~> 3.1");
    lab.replace("envs/a/versions_override.tf", "~> 2.38", "~> 3.1");
    lab.replace("modules/app/main.tf", "< 3", "< 4");
    lab.terraform(&["-chdir=envs/a", "init", "-upgrade"]);
    lab.commit();
    complete().says("Verified").says("helm 2.17.0 → 3.1.2, kubernetes 2.38.0 → 3.1.0").says("with a baseline plan");
    assert!(lab.read("envs/a/main.tf").contains("kubernetes = {"));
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
