//! States that OpenTofu encrypts.

use super::*;
use crate::support::files_under;

const PASSPHRASE: &str = "made-up-passphrase-of-some-length";

fn encryption(passphrase: &str) -> String {
    format!(
        "key_provider \"pbkdf2\" \"main\" {{\n  passphrase = {passphrase}\n  iterations = 200000\n}}\n\
         method \"aes_gcm\" \"main\" {{\n  keys = key_provider.pbkdf2.main\n}}\n\
         state {{\n  method = method.aes_gcm.main\n  enforced = true\n}}\n\
         plan {{\n  method = method.aes_gcm.main\n}}\n"
    )
}

/// The encryption is in the code, with its passphrase from a variable, or else in the environment.
fn encrypted_lab(rule: &str, is_in_code: bool) -> Option<Lab> {
    let mut lab = lab("tofu", rule, DATABASES)?;
    if is_in_code {
        let block = format!("terraform {{\nencryption {{\n{}}}\n}}\n", encryption("var.passphrase"));
        lab.write("encryption.tf", block + "variable \"passphrase\" {\n  sensitive = true\n}\n");
        lab.write("terraform.tfvars", format!("passphrase = \"{PASSPHRASE}\"\n"));
    } else {
        lab.set_env("TF_ENCRYPTION", encryption(&format!("\"{PASSPHRASE}\"")));
    }
    Some(lab)
}

#[track_caller]
fn has_only_encrypted_backups(lab: &Lab) {
    let backups = files_under(&lab.path(".tfhop/backups")).into_iter();
    let backups = Vec::from_iter(backups.filter(|(name, _)| name.ends_with(".tfstate")));
    assert!(!backups.is_empty());
    for (name, bytes) in backups.into_iter().chain([("the state".into(), lab.read("terraform.tfstate").into())]) {
        let text = String::from_utf8(bytes).unwrap();
        assert!(text.contains("encrypted_data") && !text.contains("two words"), "{name}");
    }
}

#[test]
#[ignore = "needs the lab"]
fn an_encrypted_state_is_verified_and_edited_and_its_backups_stay_encrypted() {
    for is_in_code in [true, false] {
        let Some(lab) = encrypted_lab(RETYPED_IN_STATE, is_in_code) else { return };
        let before = pending(&lab);
        edits_and_restores(&lab, &before, &[]);
        has_only_encrypted_backups(&lab);
        applies_without_loss(&lab, &before, &[]);
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_wrong_passphrase_is_no_verification_and_is_not_printed() {
    let Some(lab) = encrypted_lab(DEPRECATED, true) else { return };
    lab.deploy(&[]);
    let run = upgrade(&lab, &["--var", "passphrase=another-made-up-passphrase"]);
    run.exits(2).says("decryption failed").never_says("Verified").never_says("made-up");
}

#[test]
#[ignore = "needs the lab"]
fn a_secret_that_the_encryption_fails_on_is_not_printed_by_a_backup() {
    let Some(lab) = encrypted_lab(DEPRECATED, true) else { return };
    lab.deploy(&[]);
    lab.replace("encryption.tf", "var.passphrase", "local.key");
    lab.write("key.tf", "variable \"secrets\" {}\nlocals {\n  key = jsondecode(var.secrets).passphrase\n}\n");
    let run = tfhop(&lab, &["state", "backup", "--var", r#"secrets={"pass":"made-up"}"#]);
    run.exits(1).says("Unsupported attribute").never_says("made-up");
}

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn a_wrapper_may_supply_the_encryption() {
    let Some(lab) = encrypted_lab(DEPRECATED, false) else { return };
    lab.deploy(&[]);
    lab.write(
        "tfhop.toml",
        format!(
            "[[root]]\npath = \".\"\nwrapper = [\"env\", {:?}]\n",
            format!("TF_ENCRYPTION={}", lab.env("TF_ENCRYPTION").display())
        ),
    );
    let mut backup = lab.command(env!("CARGO_BIN_EXE_tfhop"));
    Run::of(backup.args(["state", "backup", "--terraform", "tofu"]).env_remove("TF_ENCRYPTION")).exits(0);
    has_only_encrypted_backups(&lab);
}

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn a_wrapper_that_supplies_none_leaves_the_backup_as_the_state_is() {
    let Some(lab) = lab("tofu", RETYPED_IN_STATE, DATABASES) else { return };
    lab.write("tfhop.toml", "[[root]]\npath = \".\"\nwrapper = [\"env\"]\n");
    let before = pending(&lab);
    tfhop(&lab, &APPLY).exits(0);
    let backups = files_under(&lab.path(".tfhop/backups"));
    let (_, backup) = backups.iter().find(|(name, _)| name.ends_with(".tfstate")).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(backup).unwrap(), before);
}

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn the_script_gets_the_passphrase_and_its_encrypted_backup_can_be_put_back() {
    let Some(lab) = encrypted_lab(DEPRECATED, true) else { return };
    lab.deploy(&[]);
    let before = state(&lab);
    let rename = |from, to| std::fs::rename(lab.path(from), lab.path(to)).unwrap();
    rename("terraform.tfvars", "my secrets.tfvars");
    let run = upgrade(&lab, &["--steps", "commands", "--var-file", "my secrets.tfvars", "--format", "json"]).exits(0);
    let report = run.json();
    let commands = report["actions"].as_array().unwrap().iter().filter_map(|one| one["commands"].as_array()).flatten();
    let commands = commands.map(|command| command.as_str().unwrap());
    for command in commands.filter(|command| command.starts_with("tofu init") || command.ends_with("tfhop-steps.sh")) {
        Run::of(lab.command("sh").args(["-c", command]).env("TFHOP", env!("CARGO_BIN_EXE_tfhop"))).exits(0);
    }
    has_only_encrypted_backups(&lab);
    rename("my secrets.tfvars", "terraform.tfvars");
    applies_without_loss(&lab, &before, &[]);

    let (name, _) = files_under(&lab.path(".tfhop/backups")).into_iter().next().unwrap();
    let restore = [&RESTORE[..], &["--backup"]].concat();
    let file = format!(".tfhop/backups/{name}");
    tfhop(&lab, &[&restore, &[file.as_str()][..]].concat()).exits(1).says("orphan random_uuid.db");
    lab.write("other.tfstate", r#"{"version": 4, "lineage": "other"}"#);
    tfhop(&lab, &[&restore, &["other.tfstate", "--force"][..]].concat()).exits(1).says("0 states here have");
    tfhop(&lab, &[&restore, &[&file, "--force"][..]].concat()).exits(0);
    assert_eq!(state(&lab)["resources"], before["resources"]);
}
