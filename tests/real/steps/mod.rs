//! State steps, judged by real Terraform. `random_uuid4` stands for an old type and `random_uuid` for its successor:
//! the object is its id, so an id that survives is an object that survived.

mod backends;
mod buckets;
mod cutover;
mod encryption;
mod handover;
mod hosted;
mod modules;
mod moves;
mod regrouping;
mod sharing;
mod workspaces;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::support::{Lab, Run, actions};

const RANDOM: &str = "random@3.9.0";

const VERSIONS: &str = r#"terraform {
  required_version = ">= 1.0"

  required_providers {
    random = {
      source  = "hashicorp/random"
      version = "~> 3.0"
    }
  }
}
"#;

/// Keys that break naive quoting in HCL or in a shell, and outputs that need every sibling at once.
const DATABASES: &str = r#"resource "random_uuid4" "db" {
  for_each = toset(["two words", "it's \"$HOME\" $${x}"])
}

output "ids" {
  value = [random_uuid4.db["two words"].id, random_uuid4.db["it's \"$HOME\" $${x}"].id]
}
"#;

/// The rule's keys for each way in which the old type can go.
const DEPRECATED: &str = "deprecated = \"3.9.0\"\nremoved = \"never\"";
const RETYPED_IN_STATE: &str = "deprecated = \"3.9.0\"\nremoved = \"never\"\nstate = \"type\"";
const DROPPED: &str = "since = \"3.0.0\"\nremoved = \"3.9.0\"";

const APPLY: [&str; 3] = ["state", "apply", "--yes"];
const RESTORE: [&str; 3] = ["state", "restore", "--yes"];

/// A lab with the rule in place and `main.tf` written, but nothing deployed.
fn lab(binary: &str, rule: &str, code: &str) -> Option<Lab> {
    let lab = Lab::with(&[binary, RANDOM])?;
    write_rule(&lab, &format!("resource = \"random_uuid4\"\nretype = \"random_uuid\"\n{rule}"));
    lab.write("versions.tf", VERSIONS);
    lab.write("main.tf", code);
    Some(lab)
}

fn write_rule(lab: &Lab, rule: &str) {
    lab.write(
        "../rules/random/v3/pack.toml",
        "format = 1\nprovider = \"random\"\naddresses = [\"hashicorp/random\"]\n",
    );
    lab.write("../rules/random/v3/rules.toml", format!("[[rule]]\n{rule}\n"));
}

fn upgrade(lab: &Lab, options: &[&str]) -> Run {
    let hop = ["upgrade", "--provider", "random", "--from", "3.8.0", "--to", "3.9.0", "--rules", "../rules"];
    tfhop(lab, &[&hop, options].concat())
}

fn tfhop(lab: &Lab, args: &[&str]) -> Run {
    lab.tfhop(&[args, &["--terraform", &lab.binary]].concat())
}

fn state(lab: &Lab) -> Value {
    lab.terraform(&["state", "pull"]).json()
}

/// Each object's id, by its address without the type.
fn ids(state: &Value) -> BTreeMap<String, Value> {
    let mut found = BTreeMap::new();
    for resource in state["resources"].as_array().unwrap() {
        for instance in resource["instances"].as_array().unwrap() {
            let address = format!("{} {} {}", resource["module"], resource["name"], instance["index_key"]);
            assert_eq!(found.insert(address, instance["attributes"]["id"].clone()), None);
        }
    }
    found
}

/// What a plan does, without the addresses.
fn verbs(plan: &Value) -> Vec<String> {
    actions(plan).iter().map(|action| action.split(' ').next().unwrap().to_owned()).collect()
}

/// Applies, and checks that every object is still there, under the new type, with nothing left to do.
#[track_caller]
fn applies_without_loss(lab: &Lab, before: &Value, options: &[&str]) {
    lab.deploy(options);
    let after = state(lab);
    assert_eq!(ids(&after), ids(before));
    assert!(!after["resources"].to_string().contains("random_uuid4"));
    lab.terraform(&[&["plan", "-detailed-exitcode"], options].concat());
}

/// Deploys the lab and upgrades it, so that state edits are pending. Returns the state.
#[track_caller]
fn pending(lab: &Lab) -> Value {
    lab.deploy(&[]);
    upgrade(lab, &[]).exits(0).says("A state edit is pending");
    lab.terraform(&["init"]);
    state(lab)
}

/// Backs a state with pending edits up, edits it, takes that back, and edits it again. tfhop gets the `options`.
#[track_caller]
fn edits_and_restores(lab: &Lab, before: &Value, options: &[&str]) {
    let run = |command: &[&str]| tfhop(lab, &[command, options].concat()).exits(0);
    run(&["state", "backup"]);
    assert_eq!(state(lab)["serial"], before["serial"], "nothing has written the state so far");
    run(&APPLY);
    assert_eq!(state(lab)["resources"][0]["type"], "random_uuid");
    run(&RESTORE);
    assert_eq!(state(lab)["resources"], before["resources"]);
    run(&APPLY);
}
