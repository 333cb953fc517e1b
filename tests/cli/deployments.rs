//! Who else runs the code that a command touches: callers, links, and roots on other versions.

use serde_json::{Value, json};

use crate::support::acme::{BOX, LOCK, calls, locked, requires, root};
use crate::support::reports::shard;
use crate::support::{Run, Sandbox};

/// Its defaults change in acme 2.
const DISK: &str = "resource \"acme_disk\" \"d\" {\n}\n";
/// acme 2 only deprecates its argument.
const LABELLED: &str = "resource \"acme_box\" \"a\" {\n  label = 1\n}\n";

/// `a` is on acme 1 and calls `m`, which holds `code`.
fn repository(code: &str) -> Sandbox {
    let sandbox = Sandbox::acme(&[
        ("m/main.tf", &(requires(">= 1.0") + code)),
        ("a/main.tf", &(root("~> 1.2") + &calls("../m"))),
    ]);
    sandbox.commit();
    sandbox
}

#[track_caller]
fn refused(sandbox: &Sandbox) -> Run {
    let files = sandbox.files();
    let run = sandbox.hop(&["a", "--to", "2"]).exits(1).says("this would break roots outside the run");
    assert_eq!(sandbox.files(), files);
    run
}

fn json(sandbox: &Sandbox, status: i32, args: &[&str]) -> Value {
    sandbox.hop(&[args, &["--to", "2", "--format", "json"]].concat()).exits(status).json()
}

#[cfg(unix)]
fn link(sandbox: &Sandbox, name: &str, target: &str) {
    std::fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
}

#[test]
fn a_caller_elsewhere_is_found_however_it_is_written() {
    let utf16 = |text: String| [0xff, 0xfe].into_iter().chain(text.encode_utf16().flat_map(u16::to_le_bytes)).collect();
    let computed = "locals {\n  name = \"m\"\n}\nmodule \"m\" {\n  source = \"../${local.name}\"\n}\n";
    let cases: [(&str, Vec<u8>); 6] = [
        ("call.tf.json", json!({"module": {"m": {"source": "../m"}}}).to_string().into()),
        ("call.tf.json", r#"{"module": {"m": {"source": "../m"}},"#.into()),
        ("call.tf", (calls("../m") + "locals {").into()),
        ("call.tf", utf16(calls("../m"))),
        ("call.tofu", computed.into()),
        ("call.tf", calls("../wrapper").into()),
    ];
    for (name, code) in cases {
        let sandbox = repository(BOX);
        sandbox.write("wrapper/variables.tf", calls("../m"));
        sandbox.write("b/main.tf", root("~> 1.2"));
        sandbox.hop(&["a", "--to", "2", "--dry-run"]).exits(0).says("../wrapper calls ../m too").never_says("../b");
        sandbox.write(&format!("b/{name}"), code);
        refused(&sandbox).says("`../b` calls").says("and stays on acme 1.2.0");
    }
}

#[test]
fn a_caller_counts_as_a_root_if_it_may_be_one() {
    for (code, why) in [(requires("~> 1.2") + &calls("../m"), "1.2.0"), (calls("../m") + "{", "does not parse")] {
        let sandbox = repository(BOX);
        sandbox.write("b/main.tf", code);
        refused(&sandbox).says("`../b` calls").says(why);
    }
    let sandbox = repository(BOX);
    sandbox.write(".gitignore", "mine\n");
    sandbox.write("mine/main.tf", root("~> 1.2") + &calls("../m"));
    refused(&sandbox).says("`../mine` calls");

    let sandbox = repository(BOX);
    sandbox.write("examples/plain/main.tf", calls("../../m"));
    sandbox.hop(&["--to", "2", "--exclude", "examples"]).exits(0).says("examples/plain calls m too");
}

#[cfg(unix)]
#[test]
fn a_root_that_reaches_the_code_through_a_link_is_named() {
    for (name, target, code, said) in [
        ("b/box.tf", "../m/main.tf", String::new(), "`../b` shares `../m/main.tf` through a link"),
        ("b/modules", "../m", calls("./modules"), "`../b` calls `../m`"),
        ("b/inner/box.tf", "../../m/main.tf", calls("./inner"), "`../b` shares `../m/main.tf`"),
        ("b/all.tf", "../a/main.tf", String::new(), "`../b` shares `main.tf`"),
        ("b/.terraform.lock.hcl", "../a/.terraform.lock.hcl", String::new(), "shares `.terraform.lock.hcl`"),
    ] {
        let sandbox = repository(BOX);
        sandbox.write(&format!("a/{LOCK}"), locked("acme", "1.2.0"));
        sandbox.write("b/main.tf", root("~> 1.2") + &code);
        link(&sandbox, name, target);
        refused(&sandbox).says(said).says("stays on acme 1.2.0");
    }
}

#[cfg(unix)]
#[test]
fn a_linked_file_is_edited_if_the_run_holds_all_of_its_roots() {
    let sandbox = repository("");
    sandbox.write("common/box.tf", BOX);
    link(&sandbox, "a/box.tf", "../common/box.tf");
    sandbox.hop(&["a", "--to", "2", "--dry-run"]).exits(0).never_says("../common shares");
    sandbox.write("b/main.tf", root("~> 1.2"));
    link(&sandbox, "b/box.tf", "../common/box.tf");
    refused(&sandbox).says("`../b` shares `../common/box.tf`");
    sandbox.hop(&["a", "--to", "2", "--dry-run", "--allow-outside-roots"]).exits(0).says("with --from 1.2.0");
    sandbox.hop(&["--to", "2"]).exits(0);
    assert!(sandbox.read("common/box.tf").contains("color"));
}

#[cfg(unix)]
#[test]
fn a_root_that_links_a_retyped_resource_and_gets_no_step_needs_a_person() {
    for (constraint, args) in [("~> 1.2", &["a", "--allow-outside-roots"][..]), ("2.5.0", &[])] {
        let sandbox = repository("");
        let retype = "[[rule]]\nresource = \"acme_box\"\nretype = \"acme_crate\"\nstate = \"moved\"\n";
        sandbox.write_pack("acme", 2, "2.5.0", retype);
        sandbox.write("a/box.tf", BOX);
        sandbox.write("b/main.tf", root(constraint));
        link(&sandbox, "b/box.tf", "../a/box.tf");
        sandbox.hop(&[args, &["--to", "2"]].concat()).exits(2).says("tfhop/shared-code").says("b`");
    }
}

#[test]
fn a_root_past_the_target_keeps_the_deprecated_forms_that_it_shares() {
    for args in [&[][..], &["a"]] {
        let sandbox = repository(LABELLED);
        sandbox.write("a/box.tf", LABELLED);
        sandbox.write("b/main.tf", root("~> 3.1") + &calls("../m"));
        let report = json(&sandbox, 0, args);
        assert!(report["notes"].to_string().contains("only deprecates stays as it is"), "{report}");
        assert!(report["unplanned"][0]["root"].as_str().unwrap().ends_with('b'), "{report}");
        assert_eq!(sandbox.read("m/main.tf"), requires(">= 2.5") + LABELLED);
        assert!(sandbox.read("a/box.tf").contains("title"));
        sandbox.hop(&[args, &["--to", "2", "--allow-outside-roots"]].concat()).exits(0).says("tfhop/shared-code");
        assert!(sandbox.read("m/main.tf").contains("title"));
    }
}

#[test]
fn an_old_default_is_not_pinned_in_silence_under_a_root_that_has_the_new_one() {
    for (version, args) in [("3.1.0", &[][..]), ("3.1.0", &["a"]), ("2.5.0", &["a"]), ("2.1.0", &[])] {
        let sandbox = repository(DISK);
        sandbox.write("b/main.tf", root(version) + &calls("../m"));
        let report = json(&sandbox, 2, args);
        let findings = report["findings"].as_array().unwrap();
        let manual: Vec<_> = findings.iter().filter(|finding| finding["kind"] == "manual").collect();
        let message = manual[0]["message"].as_str().unwrap();
        assert!(message.contains("b` runs this code too") && message.contains(version), "{message}");
        assert_eq!((manual.len(), &manual[0]["address"]), (1, &json!("acme_disk.d")));
    }
    // Where both roots have the old default, the pin is right for both.
    let sandbox = repository(DISK);
    sandbox.write("b/main.tf", root("1.9.0") + &calls("../m"));
    sandbox.hop(&["--to", "2"]).exits(0);
}

#[test]
fn a_root_that_takes_one_of_two_hops_is_an_outsider_only_to_the_other() {
    let nut = "resource \"bolt_nut\" \"n\" {\n}\n";
    for (shared, status) in [(BOX, 0), (nut, 2)] {
        let sandbox = repository(shared);
        sandbox.write_pack("bolt", 5, "5.0.0", "[[rule]]\nresource = 'bolt_nut'\nset = 'size'\nvalue = '1'\n");
        sandbox.write("b/main.tf", root("~> 1.2") + &calls("../m") + BOX);
        sandbox.write("a/bolt.tf", requires("4.0.0").replace("acme", "bolt"));
        sandbox.write("b/bolt.tf", requires("6.0.0").replace("acme", "bolt"));
        let run = sandbox.tfhop(&["upgrade", "--no-verify", "-p", "acme@2", "-p", "bolt@5.0.0"]).exits(status);
        assert_eq!(run.said().contains("`b` runs this code too on bolt 6.0.0"), status == 2);
    }
}

#[test]
fn a_deployed_root_stays_a_root_when_something_calls_it() {
    let state = json!({"version": 4, "serial": 1, "lineage": "l", "resources": [
        {"mode": "managed", "type": "acme_box", "name": "a", "provider": "p", "instances": [{"attributes": {}}]},
    ]});
    let (state, lock) = (state.to_string(), locked("acme", "1.2.0"));
    let backend = "terraform {\n  backend \"local\" {}\n}\n";
    for (caller, file, text, is_root) in [
        ("other", "app/backend.tf", backend, true),
        ("other", "app/terraform.tfstate", &state, true),
        ("other", "app/terraform.tfstate.d/prod/terraform.tfstate", &state, true),
        ("other", "tfhop.toml", "rules = ['../packs']\n[[root]]\npath = 'app'", true),
        ("test", "app/.terraform.lock.hcl", &lock, true),
        ("other", "app/.terraform.lock.hcl", &lock, false),
        ("other", "app/terraform.tfstate", "{\"version\": 4, \"resources\": []}", false),
        ("other", "tfhop.toml", "rules = ['../packs']\n[[root]]\npath = 'a*'", false),
        ("test", "app/README.md", "", false),
    ] {
        let sandbox = Sandbox::acme(&[("app/main.tf", &(root("~> 1.2") + BOX))]);
        sandbox.write(file, text);
        sandbox.write(&format!("{caller}/main.tf"), calls("../app"));
        let report = json(&sandbox, 0, &[]);
        assert_eq!(report["roots"][0]["path"] == "app", is_root, "{caller} {file}");
        assert_eq!(
            sandbox.exists(&format!("app/{LOCK}")) && sandbox.read(&format!("app/{LOCK}")).contains("2.5.0"),
            is_root
        );
    }
}

#[test]
fn a_fixture_does_not_take_its_root_back_to_an_older_version() {
    let sandbox = Sandbox::acme(&[
        ("main.tf", &(root(">= 1.0") + DISK)),
        (LOCK, &locked("acme", "2.1.0")),
        ("test/main.tf", &calls("..")),
    ]);
    sandbox.hop(&["--to", "3"]).exits(0).says("acme 2.1.0 → 3.1.0");
    assert!(!sandbox.read("main.tf").contains("size"));
}

#[test]
fn undo_does_not_take_code_from_under_a_root_that_has_followed() {
    let sandbox = repository(BOX);
    sandbox.write("b/main.tf", root("~> 1.2") + &calls("../m"));
    let upgrade = || sandbox.hop(&["a", "--to", "2", "--allow-outside-roots"]).exits(0);
    upgrade();
    sandbox.tfhop(&["undo", "a"]).exits(0).says("`../b` runs some of these files too");
    upgrade();
    sandbox.hop(&["b", "--to", "2"]).exits(0);
    let files = sandbox.files();
    sandbox.tfhop(&["undo", "a"]).exits(1).says("`../b`").says("--force");
    assert_eq!(sandbox.files(), files);
    sandbox.tfhop(&["undo", "b"]).exits(0);
    sandbox.tfhop(&["undo", "a"]).exits(0);
    assert!(sandbox.read("m/main.tf").contains("colour"));
}

#[test]
fn every_format_says_what_was_planned_and_what_was_not() {
    let sandbox = Sandbox::new();
    let other = |root: &str, label: &str, narrowed| json!({"root": root, "label": label, "reason": "Why.", "narrowed": narrowed});
    let write = |unplanned: Value| {
        for root in ["a", "b"] {
            let mut report = shard(root, "clean", json!([]));
            report["unplanned"] = if root == "b" { unplanned.clone() } else { json!([other("b", "b", true)]) };
            sandbox.write(&format!("{root}.json"), report.to_string());
        }
    };
    let merge = |format| sandbox.tfhop(&["report", "a.json", "b.json", "--format", format]);
    for (narrowed, status, verdict) in
        [(false, 2, "Not verified: not every deployment was planned"), (true, 0, "Verified: the plan changes nothing")]
    {
        write(json!([other("b", "b (prod)", narrowed)]));
        for format in ["text", "markdown", "html", "sarif"] {
            merge(format).exits(status).says(&format!("{verdict}. Planned: a, b. Not planned: b (prod)"));
        }
        assert_eq!(merge("json").exits(status).json()["unplanned"], json!([other("b", "b (prod)", narrowed)]));
    }
}
