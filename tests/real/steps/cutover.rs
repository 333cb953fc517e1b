//! `state apply` and `state restore`, on local state and on an s3 backend with locking.

use std::io::{Read, Write};
use std::process::Stdio;

use super::*;
use crate::support::Moto;

#[test]
#[ignore = "needs the lab"]
fn both_wrong_orders_are_covered() {
    let Some(lab) = lab("terraform", RETYPED_IN_STATE, DATABASES) else { return };
    let before = pending(&lab);
    assert_eq!(verbs(&lab.plan(&[])), ["forget", "forget", "import", "import"], "new code on the unedited state");

    let report = lab.tfhop(&["report", "--format", "json"]).json();
    let actions = report["actions"].to_string();
    let order = ["Freeze", "state apply", "Apply, after"].map(|step| actions.find(step).expect(step));
    assert!(order.is_sorted(), "{actions}");

    tfhop(&lab, &APPLY).exits(0);
    assert_eq!(verbs(&lab.plan(&[])), [""; 0]);
    tfhop(&lab, &["undo"]).exits(0).says("has moved on");
    lab.terraform(&["init"]);
    assert_eq!(verbs(&lab.plan(&[])), ["create", "create", "delete", "delete"], "old code on the edited state");
    tfhop(&lab, &["state", "restore", "--yes"]).exits(0);
    assert_eq!(state(&lab)["resources"], before["resources"]);
    lab.terraform(&["plan", "-detailed-exitcode"]);
}

#[test]
#[ignore = "needs the lab"]
fn apply_refuses_what_was_not_rehearsed_or_confirmed() {
    let Some(lab) = lab("terraform", RETYPED_IN_STATE, DATABASES) else { return };
    let before = pending(&lab);
    let stored = lab.read("terraform.tfstate");
    let id = before["resources"][0]["instances"][0]["attributes"]["id"].as_str().unwrap();
    for (old, new, reason) in [
        (before["lineage"].as_str().unwrap(), "another", "has lineage another"),
        (id, "00000000-0000-4000-8000-000000000000", "differs from the object that was rehearsed"),
        ("two words", "three short words", "was not there in the rehearsal"),
    ] {
        lab.write("terraform.tfstate", stored.replace(old, new));
        tfhop(&lab, &APPLY).exits(1).says(reason);
        assert_eq!(lab.read("terraform.tfstate"), stored.replace(old, new));
    }
    lab.write("terraform.tfstate", &stored);
    tfhop(&lab, &["state", "apply"]).exits(1).says("retype random_uuid4.db[\"two words\"]").says("not confirmed");
    Run::of(lab.tfhop_command(&APPLY).env("CI", "true")).exits(1).says("--backup-dir");
    assert_eq!(lab.read("terraform.tfstate"), stored);

    Run::of(lab.tfhop_command(&APPLY).args(["--backup-dir", "../kept"]).env("CI", "true")).exits(0);
    let backup = format!("../kept/root-default-{}.tfstate", before["serial"]);
    assert_eq!(lab.read(&backup), stored);
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&lab.path(&backup).metadata().unwrap()) & 0o777, 0o600);
    let edited = lab.read("terraform.tfstate");
    Run::of(lab.tfhop_command(&APPLY).env("CI", "true")).exits(0).says("No state needs an edit");
    assert_eq!(lab.read("terraform.tfstate"), edited);

    lab.write("later.tf", "resource \"random_pet\" \"later\" {}\n");
    lab.deploy(&[]);
    let restore = ["state", "restore", "--yes", "--backup-dir", "../kept"];
    tfhop(&lab, &restore).exits(1).says("orphan random_pet.later");
    let latest = state(&lab);
    tfhop(&lab, &[&restore[..], &["--force"]].concat()).exits(0);
    assert_eq!(state(&lab)["resources"], before["resources"]);
    assert!(lab.read(&format!("../kept/root-default-{}.tfstate", latest["serial"])).contains("random_pet"));
}

/// Makes another change to the state while tfhop waits for its answer.
fn refuses_a_state_that_moves_meanwhile(lab: &Lab) {
    let mut command = lab.tfhop_command(&["state", "apply", "--terraform", &lab.binary]);
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut printed) = (child.stderr.take().unwrap(), Vec::new());
    while !printed.ends_with(b"go ahead: ") {
        let mut byte = [0];
        stderr.read_exact(&mut byte).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&printed)));
        printed.extend(byte);
    }
    let mut moved = state(lab);
    moved["serial"] = (moved["serial"].as_u64().unwrap() + 1).into();
    moved["outputs"]["meanwhile"] = serde_json::json!({ "value": "kept", "type": "string" });
    lab.write("../moved.json", moved.to_string());
    lab.terraform(&["state", "push", "../moved.json"]);

    child.stdin.take().unwrap().write_all(b"yes\n").unwrap();
    let rest = std::io::read_to_string(stderr).unwrap();
    assert!(child.wait().unwrap().code() == Some(1) && rest.contains("moved on while tfhop ran"), "{rest}");
    let now = state(lab);
    assert_eq!((&now["outputs"], &now["resources"]), (&moved["outputs"], &moved["resources"]));
}

#[test]
#[ignore = "needs the lab"]
fn a_local_state_that_moves_meanwhile_is_left_alone() {
    for binary in ["terraform-1.3.9", "tofu"] {
        let Some(lab) = lab(binary, RETYPED_IN_STATE, DATABASES) else { continue };
        let before = pending(&lab);
        refuses_a_state_that_moves_meanwhile(&lab);
        tfhop(&lab, &APPLY).exits(0);
        applies_without_loss(&lab, &before, &[]);
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn on_s3_the_push_takes_the_lock_and_survives_a_kill() {
    const LOCK: &str = "/state/main.tfstate.tflock";
    let Some(mut lab) = Lab::with(&["moto_server"]).and(lab("terraform", RETYPED_IN_STATE, DATABASES)) else { return };
    let moto = Moto::start(&mut lab);
    lab.write("backend.tf", moto.backend());
    let before = pending(&lab);
    let stored = || serde_json::from_str::<Value>(&moto.s3("GET", "/state/main.tfstate", "").1).unwrap();
    refuses_a_state_that_moves_meanwhile(&lab);

    // A fresh checkout, but for a `.terraform` that another configuration left behind.
    std::fs::remove_dir_all(lab.path(".tfhop")).unwrap();
    lab.replace(".terraform/terraform.tfstate", "main.tfstate", "stale.tfstate");
    let hash = serde_json::from_str::<Value>(&lab.read(".terraform/terraform.tfstate")).unwrap()["backend"]["hash"]
        .to_string();
    lab.replace(".terraform/terraform.tfstate", &hash, "1");

    moto.s3("PUT", LOCK, r#"{"ID":"someone-else","Operation":"OperationTypeApply"}"#);
    tfhop(&lab, &APPLY).exits(1).says("someone-else").says("The state is as it was");
    moto.s3("DELETE", LOCK, "");

    // Kill tfhop and its Terraform while that holds the lock.
    let mut command = lab.tfhop_command(&APPLY);
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let mut child =
        command.env("TMPDIR", lab.outside("home")).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while moto.s3("GET", LOCK, "").0 != 200 && child.try_wait().unwrap().is_none() {}
    Run::of(lab.command("sh").args(["-c", &format!("kill -s KILL -- -{}", child.id())]));
    child.wait().unwrap();
    let types: Vec<_> = stored()["resources"].as_array().unwrap().iter().map(|r| r["type"].clone()).collect();
    assert!(types == ["random_uuid4"] || types == ["random_uuid"], "{types:?}");
    assert_eq!(ids(&stored()), ids(&before));

    moto.s3("DELETE", LOCK, "");
    tfhop(&lab, &APPLY).exits(0);
    assert_eq!(stored()["resources"][0]["type"], "random_uuid");
    assert_eq!((moto.s3("GET", LOCK, "").0, moto.s3("GET", "/state/stale.tfstate", "").0), (404, 404));
    lab.terraform(&["init", "-reconfigure"]);
    applies_without_loss(&lab, &before, &[]);
    tfhop(&lab, &["clean"]).exits(0);
    assert!(!lab.exists("tfhop-steps.tf"));
}
