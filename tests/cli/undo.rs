//! Nothing is lost: `undo`, and runs that are killed, run out of space or meet each other.

use std::fs;

use crate::support::{Run, Sandbox};

const UPGRADE: [&str; 8] = ["upgrade", "--provider", "acme", "--to", "2.0.0", "--no-verify", "--rules", "../rules"];
const LOCK: &str =
    "provider \"registry.terraform.io/acme/acme\" {\r\n  version = \"1.4.0\"\r\n  hashes = [\"h1:x\"]\r\n}\r\n";

fn project(files: usize) -> Sandbox {
    let versions = "\u{feff}terraform {\r\n  required_providers {\r\n    acme = { source = \"acme/acme\", version = \"~> 1.0\" }\r\n  }\r\n}";
    let sandbox = Sandbox::with_files(&[
        ("../rules/acme/v2/pack.toml", "format = 1\nprovider = \"acme\"\naddresses = [\"acme/acme\"]\n"),
        ("../rules/acme/v2/rules.toml", "[[rule]]\nresource = \"acme_disk\"\nmove = \"size\"\nto = \"size_gb\"\n"),
        ("versions.tf", versions),
        (".terraform.lock.hcl", LOCK),
    ]);
    (0..files).for_each(|n| {
        sandbox.write(&format!("disk{n}.tf"), format!("resource \"acme_disk\" \"d{n}\" {{\n  size = 1\n}}\n"))
    });
    sandbox
}

#[test]
fn undo_restores_every_byte_also_after_init_and_in_a_moved_directory() {
    let sandbox = project(2);
    let before = sandbox.files();
    sandbox.tfhop(&["undo"]).exits(1).says("nothing to undo");
    sandbox.tfhop(&UPGRADE).exits(0);
    sandbox.replace(".terraform.lock.hcl", "}", "  hashes = [\"h1:added-by-init\"]\r\n}");

    fs::rename(sandbox.dir(), sandbox.outside("moved")).unwrap();
    fs::create_dir(sandbox.dir()).unwrap();
    sandbox.tfhop(&["undo", "../moved"]).exits(0).says("Deleted tfhop-upgrade.json");
    fs::remove_dir(sandbox.dir()).unwrap();
    fs::rename(sandbox.outside("moved"), sandbox.dir()).unwrap();
    assert_eq!(sandbox.files(), before);
}

#[test]
fn undo_keeps_later_edits_unless_forced_and_warns_of_a_state_that_moved() {
    let sandbox = project(2);
    let state = r#"{"version":4,"serial":1,"lineage":"l","resources":[{"mode":"managed","type":"acme_disk","name":"d0","instances":[{}]}]}"#;
    sandbox.write("terraform.tfstate", state);
    sandbox.tfhop(&UPGRADE).exits(0);
    sandbox.replace("disk1.tf", "= 1", "= 2");
    sandbox.replace("terraform.tfstate", "\"serial\":1", "\"serial\":5");
    let edited = sandbox.files();
    sandbox.tfhop(&["undo"]).exits(1).says("disk1.tf").says("--force");
    assert_eq!(sandbox.files(), edited);
    sandbox.tfhop(&["undo", "--force"]).exits(0).says("has moved on, from serial 1 to 5");
    assert!(sandbox.read("disk1.tf").contains("size = 1"));
}

#[cfg(unix)]
#[test]
fn a_symlink_stays_one_through_upgrade_and_undo() {
    let sandbox = project(1);
    sandbox.write("shared/disk.tf", sandbox.read("disk0.tf"));
    fs::remove_file(sandbox.path("disk0.tf")).unwrap();
    std::os::unix::fs::symlink("shared/disk.tf", sandbox.path("disk0.tf")).unwrap();
    for (command, argument) in [(&UPGRADE[..], "size_gb = 1"), (&["undo"], "size = 1")] {
        sandbox.tfhop(command).exits(0);
        assert!(sandbox.path("disk0.tf").is_symlink() && sandbox.read("shared/disk.tf").contains(argument));
    }
}

#[cfg(unix)]
#[test]
fn a_second_run_in_the_directory_is_turned_away() {
    let sandbox = project(1);
    let before = sandbox.files();
    let other_run = fs::File::open(sandbox.dir()).unwrap();
    other_run.lock().unwrap();
    sandbox.tfhop(&UPGRADE).exits(1).says("another tfhop is running");
    assert_eq!(sandbox.files(), before);
}

#[cfg(unix)]
#[test]
fn a_disk_that_takes_no_more_changes_nothing() {
    let sandbox = project(50);
    let before = sandbox.files();
    let mut limited = sandbox.command("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 2; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_tfhop")]).args(UPGRADE);
    Run::of(&mut limited).exits(1).says("every file is as it was before");
    assert_eq!(sandbox.files(), before);
}

#[test]
fn the_run_after_a_kill_says_so_and_ends_as_if_there_had_been_none() {
    let whole = project(400);
    whole.tfhop(&UPGRADE).exits(0);
    // The kill has to fall between two moments of another process, so it may take several attempts.
    let killed = (0..50).find_map(|_| {
        let sandbox = project(400);
        let mut run = sandbox.tfhop_command(&UPGRADE).stdout(std::process::Stdio::null()).spawn().unwrap();
        while !sandbox.exists(".tfhop/journal") && run.try_wait().unwrap().is_none() {}
        run.kill().unwrap();
        run.wait().unwrap();
        sandbox.exists(".tfhop/journal").then_some(sandbox)
    });
    let killed = killed.expect("no run was caught while it wrote");
    killed.tfhop(&[&UPGRADE[..], &["--dry-run"]].concat()).exits(1).says("was interrupted");
    killed.tfhop(&UPGRADE).exits(0).says("was interrupted");
    assert_eq!(killed.files(), whole.files());
}
