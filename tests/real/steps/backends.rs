//! A whole upgrade with state edits on the `azurerm`, `gcs` and `http` backends.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::support::{Azurite, Gcs, HttpBackend};

const CREATION_WARNING: &str = "stores an empty state where";

fn backend(kind: &str, settings: &str) -> String {
    format!("terraform {{\n  backend \"{kind}\" {{\n{settings}\n  }}\n}}\n")
}

fn on_azurerm(binary: &str) {
    let Some(mut lab) = Lab::with(&["azurite-blob"]).and(lab(binary, RETYPED_IN_STATE, DATABASES)) else { return };
    let azurite = Azurite::start(&mut lab);
    lab.write("backend.tf", backend("azurerm", "storage_account_name = \"tfhop\"\ncontainer_name = \"state\""));
    for key in ["prod", "stale", "prdo"] {
        lab.write(&format!("../{key}.tfbackend"), format!("key = \"{key}\"\naccess_key = \"{}\"\n", Azurite::KEY));
    }
    let init = |key| lab.terraform(&["init", "-reconfigure", &format!("-backend-config=../{key}.tfbackend")]);
    init("prod");
    lab.terraform(&["workspace", "new", "blue"]);
    lab.deploy(&[]);
    let before = state(&lab);

    // The last `init` in this checkout was for another state.
    lab.terraform(&["workspace", "select", "default"]);
    init("stale");
    let options = |file, workspace| ["--backend-config", file, "--workspace", workspace];
    let prod = options("../prod.tfbackend", "blue");
    upgrade(&lab, &options("../prdo.tfbackend", "default")).exits(2).says(CREATION_WARNING);
    upgrade(&lab, &options("../prod.tfbackend", "bleu")).says("workspace bleu does not exist");
    assert!(!fs::read_to_string(&azurite.log).unwrap().contains("bleu"));
    upgrade(&lab, &prod).exits(0).says("A state edit is pending").never_says(Azurite::KEY);
    init("prod");
    lab.terraform(&["workspace", "select", "blue"]);

    // An apply holds the blob's lease while it waits for an answer.
    let mut apply = lab.command(binary);
    let mut apply = apply.arg("apply").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(apply.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(printed.any(|line| line.contains("Only 'yes' will be accepted")));
    tfhop(&lab, &[&APPLY[..], &prod].concat()).exits(1).says("state lock").says("The state is as it was");
    drop(apply.stdin.take());
    printed.for_each(drop);
    apply.wait().unwrap();

    edits_and_restores(&lab, &before, &prod);
    applies_without_loss(&lab, &before, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn azurerm_under_terraform() {
    on_azurerm("terraform");
}

#[test]
#[ignore = "needs the lab"]
fn azurerm_under_opentofu() {
    on_azurerm("tofu");
}

#[test]
#[ignore = "needs the lab"]
fn on_gcs_a_mistyped_prefix_is_no_state_and_is_warned_of() {
    let lab = Lab::with(&["gcp-storage-emulator"]).and(lab("terraform", RETYPED_IN_STATE, DATABASES));
    let Some(mut lab) = lab else { return };
    let _gcs = Gcs::start(&mut lab);
    lab.write("backend.tf", backend("gcs", "bucket = \"state\"\nprefix = \"prod\""));
    let before = pending(&lab);
    // The second command finds the empty state that the first has left.
    for command in [&APPLY[..], &["state", "backup"]] {
        tfhop(&lab, &[command, &["--backend-config", "prefix=prdo"]].concat()).exits(1).says(CREATION_WARNING);
    }
    edits_and_restores(&lab, &before, &[]);
    applies_without_loss(&lab, &before, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn on_http_the_push_takes_the_lock() {
    let Some(lab) = lab("terraform", RETYPED_IN_STATE, DATABASES) else { return };
    let server = HttpBackend::start(&lab);
    let addresses = ["address", "lock_address", "unlock_address"].map(|name| format!("{name} = \"{}\"\n", server.url));
    lab.write("backend.tf", backend("http", &(addresses.concat() + "username = \"ci\"\npassword = \"made-up-word\"")));
    let before = pending(&lab);
    fs::write(&server.lock, r#"{"ID": "someone-else"}"#).unwrap();
    tfhop(&lab, &APPLY).exits(1).says("someone-else").says("The state is as it was").never_says("made-up-word");
    fs::remove_file(&server.lock).unwrap();
    edits_and_restores(&lab, &before, &[]);
    assert!(!server.lock.exists());
    applies_without_loss(&lab, &before, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn opentofu_takes_a_backends_settings_from_variables_and_files() {
    let Some(lab) = lab("tofu", RETYPED_IN_STATE, DATABASES) else { return };
    lab.write("../place.txt", "states\n");
    let values = "variable \"env\" {}\nlocals {\n  place = trimspace(file(\"../place.txt\"))\n}\n";
    lab.write("backend.tf", backend("local", "path = \"${local.place}/${var.env}.tfstate\"") + values);
    lab.write("terraform.tfvars", "env = \"prod\"\n");
    let before = pending(&lab);
    edits_and_restores(&lab, &before, &[]);
    assert!(lab.read("states/prod.tfstate").contains("\"random_uuid\""));
    upgrade(&lab, &["--var", "env=dev"]).exits(2).never_says("Verified");
}
