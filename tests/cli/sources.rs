//! Which files an upgrade reads and edits, how it can be narrowed, and what it refuses.

use std::time::{Duration, Instant};

use crate::support::Sandbox;
use crate::support::toy::upgrade;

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
fn a_root_without_a_provider_block_hears_of_the_providers_new_defaults() {
    let sandbox =
        Sandbox::acme(&[("main.tf", &crate::support::acme::requires("~> 1.0")), ("terraform.tfstate.d/.keep", "")]);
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
fn module_cycles_and_endless_nesting_are_refused() {
    let sandbox = Sandbox::with_files(&[("a/main.tf", &(call("../b") + OLD)), ("b/main.tf", &call("../a"))]);
    upgrade(&sandbox, &[]).exits(1).says("b/main.tf:1").says("cycle of calls: a → b → a");

    let sandbox = Sandbox::new();
    (0..70).for_each(|n| sandbox.write(&format!("m{n:02}/main.tf"), call(&format!("../m{:02}", n + 1)) + OLD));
    upgrade(&sandbox, &[]).exits(1).says("more than 64 deep");

    let sandbox = Sandbox::new();
    for n in 0..30 {
        let next = call(&format!("../m{:02}", n + 1));
        sandbox.write(&format!("m{n:02}/main.tf"), next.replace("\"m\"", "\"twin\"") + &next + OLD);
    }
    upgrade(&sandbox, &[]).exits(1).says("over 100000");
}

#[test]
fn a_file_beyond_the_limits_leaves_its_module_alone() {
    let exponential = format!("a = {}\"%{{x}}\"{}\n", "(1+1+".repeat(40), ")".repeat(40));
    let deep_json = "[".repeat(10_000);
    let cases: [(&str, &[u8], &str); 4] = [
        ("slow.tf", exponential.as_bytes(), "took over"),
        ("image.tf", b"\x89PNG\0\0", "binary file"),
        ("cut.tf.json", b"{\"resource\": {", "invalid JSON"),
        ("deep.tf.json", deep_json.as_bytes(), "invalid JSON"),
    ];
    for (name, bytes, cause) in cases {
        let (sandbox, started) = (Sandbox::with_files(&[("main.tf", OLD)]), Instant::now());
        sandbox.write(name, bytes);
        upgrade(&sandbox, &[]).exits(2).says(name).says(cause);
        assert_eq!(sandbox.read("main.tf"), OLD);
        assert!(started.elapsed() < Duration::from_secs(60), "{name} was not refused in time");
    }

    let sandbox = Sandbox::with_files(&[("main.tf", OLD)]);
    std::fs::File::create(sandbox.path("huge.tf")).unwrap().set_len(65 << 20).unwrap();
    upgrade(&sandbox, &[]).exits(2).says("limit of 64 MiB");
}

#[test]
fn long_and_branching_chains_of_locals_end() {
    let link = |n| format!("  l{n} = var.c ? local.l{0} : [local.l{0}][0]\n", n + 1);
    let chain = |length: usize| {
        format!("locals {{\n{}  l{length} = toy_box.a\n}}\n", (0..length).map(link).collect::<String>())
    };
    let read = "output \"c\" {\n  value = local.l0.colour\n}\n";
    let project =
        |length| Sandbox::with_files(&[("main.tf", OLD), ("locals.tf", &chain(length)), ("outputs.tf", read)]);
    let sandbox = project(60);
    upgrade(&sandbox, &[]).exits(0);
    assert!(sandbox.read("outputs.tf").contains("local.l0.paint"));
    upgrade(&project(3000), &[]).exits(0).says("too long a chain");
}
