//! Nothing is lost: `undo`, and runs that are killed, run out of space or meet each other.

use std::fs;

use crate::support::acme::{BOX, calls, locked, root};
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

/// Leaves the run in `dir` as if it had been killed after writing its last file.
fn interrupt(sandbox: &Sandbox, dir: &str) {
    fs::rename(sandbox.path(dir).join(".tfhop/history/1"), sandbox.path(dir).join(".tfhop/journal")).unwrap();
}

#[test]
fn an_interrupted_run_is_noticed_from_above_below_and_beside() {
    let code = root("~> 1.2") + &calls("../m");
    for (killed, next) in [(".", "a"), ("a", "."), ("a", "b"), ("a", "m")] {
        let sandbox =
            Sandbox::acme(&[("a/main.tf", &code), ("b/main.tf", &code), ("m/main.tf", BOX), (".git/HEAD", "")]);
        let (before, hop) =
            (sandbox.files(), |dir| sandbox.hop(&[dir, "--from", "1.2", "--to", "2", "--allow-outside-roots"]));
        hop(killed).exits(0);
        interrupt(&sandbox, killed);
        let half = sandbox.files();
        hop(next).exits(1).says("was interrupted");
        sandbox.tfhop(&["status", "--offline"]).exits(1).says("was interrupted");
        assert_eq!(sandbox.files(), half);
        sandbox.tfhop(&["undo", killed]).exits(0).says("every file is back");
        assert_eq!(sandbox.files(), before);
    }
}

#[test]
fn a_file_that_was_edited_after_a_kill_stops_the_run_and_can_still_be_put_back() {
    for first in [&UPGRADE[..], &["undo", "--force"]] {
        let sandbox = project(2);
        let before = sandbox.files();
        sandbox.tfhop(&UPGRADE).exits(0);
        interrupt(&sandbox, ".");
        sandbox.write("disk1.tf", "# mended by hand\n");
        let run = sandbox.tfhop(first).says("edited since: disk1.tf");
        if first == UPGRADE {
            run.exits(1);
            sandbox.tfhop(&["undo", "--force"]).exits(0);
        }
        assert_eq!(sandbox.files(), before);
    }
}

#[test]
fn undo_copes_with_a_deleted_directory_and_broken_settings_and_says_what_it_cannot_know() {
    let sandbox = Sandbox::acme(&[("main.tf", &(root("~> 1.2") + &calls("./m"))), ("m/main.tf", BOX)]);
    sandbox.hop(&["--to", "2"]).exits(0);
    fs::remove_dir_all(sandbox.path("m")).unwrap();
    sandbox.write("tfhop.toml", "not [toml");
    sandbox.tfhop(&["undo", "--force"]).exits(0).says("cannot tell whether one has moved on");
    assert_eq!(sandbox.read("m/main.tf"), BOX);
}

#[test]
fn only_the_hashes_of_the_upgraded_provider_are_nobodys_work() {
    for (old, new) in [("\"h1:old\",", "\"h1:old\", \"h1:arm\","), ("provider", "# why\nprovider")] {
        let lock = locked("acme", "1.2.0") + &locked("bolt", "1.0.0");
        let sandbox = Sandbox::acme(&[("main.tf", &root("~> 1.2")), (".terraform.lock.hcl", &lock)]);
        sandbox.hop(&["--to", "2"]).exits(0);
        sandbox.replace(".terraform.lock.hcl", old, new);
        sandbox.tfhop(&["undo"]).exits(1).says(".terraform.lock.hcl");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_cannot_be_delivered_does_not_claim_that_nothing_was_written() {
    let sandbox = project(1);
    let full = || fs::File::options().write(true).open("/dev/full").unwrap();
    Run::of(sandbox.tfhop_command(&UPGRADE).arg("--dry-run").stdout(full())).exits(1);
    Run::of(sandbox.tfhop_command(&UPGRADE).stdout(full())).exits(2).says("has done its work");
    assert!(sandbox.read("disk0.tf").contains("size_gb"));
}
