//! Which files an upgrade reads and edits, and how it can be narrowed.

use crate::support::acme::{requires, root};
use crate::support::toy::upgrade;
use crate::support::{Run, Sandbox};

const OLD: &str = "resource \"toy_box\" \"a\" {\n  colour = \"red\"\n}\n";
const NEW: &str = "resource \"toy_box\" \"a\" {\n  paint = \"red\"\n}\n";
const STORE: &str = "resource \"toy_store\" \"a\" {\n  name = \"a\"\n}\n";

fn call(source: &str) -> String {
    format!("module \"m\" {{\n  source = \"{source}\"\n}}\n")
}

#[test]
fn a_module_above_the_directory_is_edited_only_inside_the_repository() {
    let sandbox = Sandbox::with_files(&[("live/main.tf", &(call("../shared") + OLD)), ("shared/main.tf", OLD)]);
    upgrade(&sandbox, &["live"]).exits(2).says("blocks the upgrade");
    assert_eq!(sandbox.read("shared/main.tf"), OLD);

    let sandbox =
        Sandbox::with_files(&[("live/main.tf", &call("../shared")), ("shared/main.tf", OLD), (".git/HEAD", "")]);
    upgrade(&sandbox, &["live"]).exits(0);
    assert_eq!(sandbox.read("shared/main.tf"), NEW);
}

#[test]
fn a_bad_pattern_in_an_ignore_file_is_skipped() {
    let files =
        [(".gitignore", "{a\n"), ("repo/.git/HEAD", ""), ("repo/.gitignore", "{a\nlive\n"), ("repo/live/main.tf", OLD)];
    let sandbox = Sandbox::with_files(&files);
    upgrade(&sandbox, &["repo/live"]).exits(0);
    assert_eq!(sandbox.read("repo/live/main.tf"), NEW);
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_edited_once_and_a_link_cycle_is_harmless() {
    use std::os::unix::fs::symlink;
    let sandbox =
        Sandbox::with_files(&[("a/box.tf", OLD), ("b/main.tf", "output \"c\" {\n  value = toy_box.a.colour\n}\n")]);
    symlink("../a/box.tf", sandbox.path("b/box.tf")).unwrap();
    symlink("..", sandbox.path("b/up")).unwrap();
    let report = upgrade(&sandbox, &[]).exits(0).json();
    assert_eq!(sandbox.read("a/box.tf"), NEW);
    assert!(sandbox.path("b/box.tf").is_symlink() && sandbox.read("b/main.tf").contains("toy_box.a.paint"));
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.iter().filter(|finding| finding["file"] == "a/box.tf").count(), 2, "one for each hop");

    symlink("loop.tf", sandbox.path("b/loop.tf")).unwrap();
    upgrade(&sandbox, &[]).exits(2).says("cannot be read");
}

#[test]
fn the_other_registry_names_the_same_provider() {
    let requirement =
        "terraform {\n  required_providers {\n    toy = { source = \"registry.opentofu.org/hashicorp/toy\" }\n  }\n}\n";
    let sandbox = Sandbox::with_files(&[("main.tf", OLD), ("versions.tf", requirement)]);
    upgrade(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.read("main.tf"), NEW);
}

#[test]
fn mixed_line_ends_and_a_missing_last_one_survive() {
    let bucket = "resource \"toy_bucket\" \"b\" {\n  name = \"b\"\n  acl  = \"private\"\n}";
    let sandbox = Sandbox::with_files(&[("main.tf", &(STORE.replace('\n', "\r\n") + bucket))]);
    upgrade(&sandbox, &[]).exits(0);
    let store = "resource \"toy_store\" \"a\" {\r\n  name   = \"a\"\r\n  public = false\r\n}\r\n";
    let acl = "resource \"toy_bucket_acl\" \"b\" {\n  bucket = toy_bucket.b.id\n  acl    = \"private\"\n}";
    assert_eq!(
        sandbox.read("main.tf"),
        format!("{store}resource \"toy_bucket\" \"b\" {{\n  name = \"b\"\n}}\n\n{acl}")
    );
}

#[test]
fn a_pin_that_was_skipped_is_still_owed_but_one_that_was_declined_is_not() {
    let sandbox = Sandbox::with_files(&[("main.tf", &format!("{OLD}{STORE}"))]);
    upgrade(&sandbox, &["--only", "toy/*/toy_box.*"]).exits(0);
    assert_eq!(sandbox.read("main.tf"), format!("{NEW}{STORE}"));
    upgrade(&sandbox, &[]).exits(0);
    assert!(sandbox.read("main.tf").contains("public = false"));

    let sandbox = Sandbox::with_files(&[("main.tf", STORE)]);
    upgrade(&sandbox, &["--adopt-defaults"]).exits(0);
    upgrade(&sandbox, &[]).exits(0);
    assert_eq!(sandbox.read("main.tf"), STORE);
}

#[test]
fn old_code_that_arrives_after_the_upgrade_is_caught_by_the_next_run() {
    let sandbox = Sandbox::with_files(&[("main.tf", STORE)]);
    upgrade(&sandbox, &[]).exits(0);
    sandbox.write("late.tf", "resource \"toy_box\" \"late\" {\n  disabled = true\n}\n");
    upgrade(&sandbox, &[]).exits(0);
    assert!(sandbox.read("late.tf").contains("enabled = false"));
}

#[test]
fn a_root_without_a_provider_block_is_told_of_the_providers_new_defaults() {
    let sandbox = Sandbox::acme(&[("main.tf", &requires("~> 1.0")), ("terraform.tfstate.d/.keep", "")]);
    sandbox.write_pack(
        "acme",
        2,
        "2.5.0",
        "[[rule]]\nprovider = \"acme\"\nset = \"labels\"\nvalue = \"false\"\nnote = \"n\"\n",
    );
    sandbox.hop(&["--to", "2"]).exits(0).says("There is no `provider \"acme\"` block").says("`labels = false`");
    assert!(!sandbox.read("main.tf").contains("labels"));
}

#[test]
fn files_are_ignored_as_git_ignores_them_also_in_a_worktree() {
    let names = ["a/main.tf", "a/gen.tf", "a/b/gen.tf", "a/b/own.tf", "build/main.tf", "local/main.tf"];
    let sandbox = Sandbox::with_files(&[(".gitignore", "gen.tf\n/build/\n"), ("a/b/.gitignore", "!gen.tf\nown.tf\n")]);
    sandbox.commit();
    sandbox.write(".git/info/exclude", "local\n");
    Run::of(sandbox.command("git").args(["worktree", "add", "--quiet", "../tree"])).exits(0);
    for dir in [".", "../tree"] {
        let code = |index: usize, text: &str| text.replace("\"a\"", &format!("\"a{index}\""));
        names.iter().enumerate().for_each(|(index, name)| sandbox.write(&format!("{dir}/{name}"), code(index, OLD)));
        upgrade(&sandbox, &[dir]).exits(2);
        let edited: Vec<_> =
            names.into_iter().filter(|name| sandbox.read(&format!("{dir}/{name}")).contains("paint")).collect();
        assert_eq!(edited, ["a/main.tf", "a/b/gen.tf"], "{dir}");
    }
}

#[test]
fn a_variable_file_decides_the_same_with_a_byte_order_mark_and_crlf() {
    let rule = "[[rule]]\nresource = \"acme_box\"\nflag = \"size\"\nwhen = 'old == \"big\"'\nmanual = \"Too big.\"\n";
    let code = root("~> 1.2") + "variable \"v\" {}\nresource \"acme_box\" \"a\" {\n  size = var.v\n}\n";
    for (values, status) in [("v = \"small\"\n", 0), ("v = \"big\"\n", 2), ("\u{feff}v = \"big\"\r\n", 2)] {
        let sandbox = Sandbox::acme(&[("main.tf", &code), ("prod.tfvars", values)]);
        sandbox.write_pack("acme", 2, "2.5.0", rule);
        sandbox.hop(&["--to", "2"]).exits(status);
    }
}
