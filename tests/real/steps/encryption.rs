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

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn the_script_keeps_its_backup_encrypted() {
    let Some(lab) = encrypted_lab(DEPRECATED, true) else { return };
    lab.deploy(&[]);
    let before = state(&lab);
    upgrade(&lab, &["--steps", "commands"]).exits(0);
    lab.terraform(&["init"]);
    Run::of(lab.command("sh").arg("tfhop-steps.sh").env("TFHOP", env!("CARGO_BIN_EXE_tfhop"))).exits(0);
    has_only_encrypted_backups(&lab);
    applies_without_loss(&lab, &before, &[]);
}
