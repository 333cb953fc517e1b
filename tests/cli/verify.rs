//! The plan diff on saved plans, and input that must be refused.

use serde_json::{Value, json};

use crate::support::reports::shard;
use crate::support::{Run, Sandbox, acme};

fn plan(changes: &[Value]) -> Value {
    let anchor = change("t.anchor", &["no-op"], json!({}), json!({}));
    json!({"format_version": "1.2", "planned_values": {}, "resource_changes": ([changes, &[anchor]].concat())})
}

fn change(address: &str, actions: &[&str], before: Value, after: Value) -> Value {
    json!({"address": address, "change": {"actions": actions, "before": before, "after": after}})
}

fn update(address: &str, before: Value, after: Value) -> Value {
    change(address, &["update"], before, after)
}

fn with(mut resource: Value, key: &str, value: Value) -> Value {
    resource["change"][key] = value;
    resource
}

fn import(address: &str, id: &str) -> Value {
    with(change(address, &["no-op"], json!({"id": id}), json!({"id": id})), "importing", json!({"id": id}))
}

fn verify(sandbox: &Sandbox, after: &Value, before: Option<&Value>) -> Run {
    sandbox.write("../after.json", after.to_string());
    let mut arguments = vec!["verify", "--format", "json", "--plan", "../after.json"];
    if let Some(before) = before {
        sandbox.write("../before.json", before.to_string());
        arguments.extend(["--baseline", "../before.json"]);
    }
    sandbox.tfhop(&arguments)
}

#[track_caller]
fn check(sandbox: &Sandbox, after: &[Value], before: &[Value], verdict: &str, attributions: &[&str]) -> Run {
    let run = verify(sandbox, &plan(after), Some(&plan(before)));
    let verification = &run.json()["verification"];
    let differences = verification["roots"][0]["differences"].as_array().unwrap();
    let found: Vec<_> = differences.iter().map(|difference| difference["attribution"].as_str().unwrap()).collect();
    assert_eq!((verification["verdict"].as_str().unwrap(), &found[..]), (verdict, attributions), "{}", run.stdout);
    run.exits(match verdict {
        "clean" | "expected" => 0,
        "destructive" => 3,
        _ => 2,
    })
}

/// A root in which `old.db` became `new.db`.
fn retyped() -> Sandbox {
    let record = json!({
        "format_version": 1,
        "steps": [{
            "rule": "r", "from": "old.db", "to": "new.db", "import_id": "id",
            "action": "retype", "handover": "import", "old_type_gone": false, "preparable": false,
        }],
        "expected": [{
            "rule": "r", "address": "new.db",
            "difference": {"path": "password", "reason": "Import cannot read it.", "credential": true},
        }],
        "states": [{
            "workspace": "default", "lineage": "l",
            "imports": [{"rule": "r", "from": "old.db", "to": "new.db", "id": "DB-1"}],
        }],
    });
    let code = "provider \"new\" {}\n\nresource \"new\" \"db\" {\n  zone = \"a\"\n}\n";
    Sandbox::with_files(&[("main.tf", code), ("tfhop-upgrade.json", &record.to_string())])
}

#[test]
fn the_baseline_excuses_only_the_same_change() {
    let sandbox = Sandbox::new();
    let size = |address, after| update(address, json!({"size": 1, "tls": "1.0"}), after);
    let drift = [size("t.a[0]", json!({"size": 2, "tls": "1.0"}))];
    check(&sandbox, &drift, &drift, "expected", &["baseline"]);
    check(&sandbox, &[size("t.a[1]", json!({"size": 2, "tls": "1.0"}))], &drift, "changed", &["upgrade"]);
    check(&sandbox, &[size("t.a[0]", json!({"size": 3, "tls": "1.0"}))], &drift, "changed", &["upgrade"]);
    check(&sandbox, &[size("t.a[0]", json!({"size": 2, "tls": "1.2"}))], &drift, "changed", &["baseline", "upgrade"]);
    verify(&sandbox, &plan(&drift), None).exits(2).says("--baseline was not given");

    let flip = |name: &str, from: bool| [update("t.a", json!({name: from}), json!({name: !from}))];
    check(&sandbox, &flip("bgp_enabled", true), &flip("disable_bgp", false), "expected", &["baseline"]);
    check(&sandbox, &flip("public_enabled", false), &flip("enable_bgp", false), "changed", &["upgrade"]);

    let doomed = [change("t.a", &["delete"], json!({}), Value::Null)];
    check(&sandbox, &doomed, &doomed, "destructive", &["baseline"]);
}

#[test]
fn a_pending_object_is_excused_only_with_the_same_values() {
    let sandbox = Sandbox::new();
    let create = |after| [change("t.a", &["create"], Value::Null, after)];
    let old = create(json!({"size": 1, "sku": "basic", "gone": 1, "rule": [{"port": 80}, {"port": 443}]}));
    let same = create(json!({"size": "1", "sku": "Basic", "new": 2, "rule": [{"port": 443}, {"port": 80}]}));
    check(&sandbox, &same, &old, "expected", &["baseline"]);
    check(&sandbox, &create(json!({"size": 2})), &old, "changed", &["upgrade"]).says("with another `size`");
    check(&sandbox, &create(json!({"rule": [{"port": 80}, {"port": 22}]})), &old, "changed", &["upgrade"]);
}

#[test]
fn every_written_step_must_be_in_the_plan() {
    let sandbox = retyped();
    let old = |action| change("old.db", &[action], json!({"id": "db-1"}), Value::Null);
    let create = change("new.db", &["create"], Value::Null, json!({}));
    check(&sandbox, &[old("forget"), import("new.db", "DB-1")], &[], "clean", &["step", "step"]);
    check(&sandbox, &[old("delete"), import("new.db", "DB-1")], &[], "destructive", &["upgrade", "step"])
        .says("also deletes it");
    check(&sandbox, &[old("forget"), create], &[], "changed", &["upgrade", "upgrade"]);
    check(&sandbox, &[], &[], "failed", &[]).says("The import of new.db was written");
    check(&sandbox, &[change("new.db", &["no-op"], json!({}), json!({}))], &[], "clean", &[]);
}

#[test]
fn a_declared_credential_is_named_and_never_shown() {
    let sandbox = retyped();
    let password = |before: Value| update("new.db", json!({"password": before}), json!({"password": "Canary-1"}));
    let imported = with(password(Value::Null), "importing", json!({"id": "DB-1"}));
    check(&sandbox, &[imported], &[], "expected", &["step", "declared"])
        .says("apply will set this credential")
        .never_says("Canary");
    check(&sandbox, &[password(json!("Canary-0"))], &[], "changed", &["upgrade"]).never_says("Canary");
}

#[test]
fn a_replacement_names_its_cause_and_cannot_be_accepted() {
    let sandbox = retyped();
    sandbox.write("tfhop.toml", "[[accept]]\naddress = 'new.db'\npath = 'zone'\nreason = 'Planned move.'\n");
    let (before, after) = (json!({"zone": "b", "id": "x"}), json!({"zone": "a"}));
    check(&sandbox, &[update("new.db", json!({"zone": "b"}), after.clone())], &[], "expected", &["accepted"]);
    let replaced = with(change("new.db", &["delete", "create"], before, after), "replace_paths", json!([["zone"]]));
    let run =
        check(&sandbox, &[with(replaced, "after_unknown", json!({"id": true}))], &[], "destructive", &["upgrade"]);
    let difference = &run.json()["verification"]["roots"][0]["differences"][0];
    let told = ["path", "forces_replacement", "rule", "file", "line"].map(|key| difference[key].clone());
    assert_eq!(told, [json!("zone"), json!(true), json!("r"), json!("main.tf"), json!(4)]);
}

#[test]
fn a_respelling_is_expected_only_where_a_rule_made_it() {
    let sandbox = Sandbox::with_files(&[("main.tf", "provider \"t\" {}\nresource \"t\" \"a\" {}\n")]);
    let finding = json!({
        "rule": "r", "kind": "rewritten", "file": "main.tf", "line": 2, "address": "t.a", "message": "", "path": "protocol",
    });
    sandbox.write(
        ".tfhop/verified.json",
        json!({"format_version": 1, "findings": [finding], "had_state": []}).to_string(),
    );
    let to = |name: &str, value| [update("t.a", json!({name: "https"}), json!({name: value}))];
    check(&sandbox, &to("protocol", "HTTPS"), &[], "expected", &["declared"]);
    check(&sandbox, &to("protocol", "HTTP"), &[], "changed", &["upgrade"]);
    check(&sandbox, &to("label", "HTTPS"), &[], "changed", &["upgrade"]);
}

#[test]
fn a_plan_that_proves_nothing_fails() {
    let sandbox = Sandbox::new();
    let forgotten = json!({"values": {"root_module": {"resources": [{"address": "t.unplanned"}]}}});
    for (key, value, cause) in [
        ("errored", json!(true), "failed part of the way"),
        ("complete", json!(false), "incomplete"),
        ("prior_state", forgotten, "says nothing of t.unplanned"),
        ("resource_changes", json!([change("t.a", &["melt"], json!({}), json!({}))]), "does not know"),
        ("resource_changes", json!([change("t.a", &["create"], Value::Null, json!({}))]), "creates everything"),
    ] {
        let mut after = plan(&[]);
        after[key] = value;
        let run = verify(&sandbox, &after, Some(&after)).exits(2).says(cause);
        assert_eq!(run.json()["verification"]["verdict"], "failed");
    }
}

#[test]
fn plans_are_read_as_shells_save_them() {
    let sandbox = Sandbox::new();
    let text = format!("\u{feff}{:#}\r\n", plan(&[])).replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, status) in [(text.as_bytes(), 0), (&utf16, 0), (&text.as_bytes()[..60], 1), (&[b'['; 100_000], 1)] {
        sandbox.write("plan.json", bytes);
        sandbox.tfhop(&["verify", "--plan", "plan.json"]).exits(status).never_says("panicked");
    }
    std::fs::File::create(sandbox.path("plan.json")).unwrap().set_len(2 << 30).unwrap();
    sandbox.tfhop(&["verify", "--plan", "plan.json"]).exits(1).says("larger than the limit of 1024 MiB");
}

/// A real binary cannot be made to hang, and it is not needed to refuse a state.
#[cfg(unix)]
fn with_fake_terraform(otherwise: &str) -> Sandbox {
    use std::os::unix::fs::PermissionsExt;
    let mut sandbox = Sandbox::with_files(&[("main.tf", "provider \"t\" {}\nresource \"t\" \"a\" {}\n")]);
    let program = sandbox.outside("terraform");
    std::fs::write(&program, format!("#!/bin/sh\n[ \"$1\" = version ] && exec echo Terraform v1.9.0\n{otherwise}\n"))
        .unwrap();
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.set_env("TFHOP_TERRAFORM", program);
    sandbox
}

#[cfg(unix)]
#[test]
fn a_terraform_that_hangs_is_stopped() {
    let run = with_fake_terraform("exec sleep 600").tfhop(&["verify", "--timeout", "2"]);
    run.exits(2).says("did not finish within 2 s");
}

#[cfg(unix)]
#[test]
fn a_root_that_only_links_upgraded_code_is_verified_too() {
    let sandbox = with_fake_terraform("exit 1");
    sandbox
        .write("tfhop-upgrade.json", r#"{"format_version": 1, "providers": {"t": {"from": "1.0.0", "to": "2.0.0"}}}"#);
    sandbox.write("common.tf", "resource \"terraform_data\" \"a\" {}\n");
    for root in ["linked", "unrelated"] {
        sandbox.write(&format!("{root}/main.tf"), "terraform {\n  backend \"local\" {}\n}\n");
    }
    std::os::unix::fs::symlink("../common.tf", sandbox.path("linked/common.tf")).unwrap();
    let report = sandbox.tfhop(&["verify", "--format", "json"]).json();
    let roots = report["verification"]["roots"].as_array().unwrap();
    assert_eq!(Vec::from_iter(roots.iter().map(|root| root["root"].as_str().unwrap())), [".", "linked"]);
}

#[cfg(unix)]
#[test]
fn a_state_that_cannot_be_read_fails_the_verification() {
    let sandbox = with_fake_terraform("exit 1");
    for (state, cause) in [
        (r#"{"version": 3, "modules": []}"#, "version 3 state"),
        (r#"{"encrypted_data": "AAAA", "encryption_version": "v0"}"#, "is encrypted"),
        (r#"{"version": 4, "resour"#, "cut off"),
        (r#"{"version": 4, "lineage": "l", "resources": []}"#, "missing or empty"),
        ("", "missing or empty"),
    ] {
        sandbox.write("terraform.tfstate", state);
        sandbox.tfhop(&["verify"]).exits(2).says(cause);
    }
}

#[cfg(unix)]
#[test]
fn backend_config_without_a_backend_block_does_not_move_the_state() {
    let sandbox = with_fake_terraform("exit 1");
    sandbox.write("terraform.tfstate", r#"{"version": 3}"#);
    sandbox.write("other.tfstate", r#"{"version": 5}"#);
    sandbox.tfhop(&["verify", "--backend-config", "path=other.tfstate"]).exits(2).says("version 3 state");
}

#[test]
fn an_upgrade_without_terraform_finds_the_local_state_where_terraform_would() {
    let block = "terraform {\n  backend \"local\" {}\n}\n";
    let stored = r#"{"backend": {"type": "local", "config": {"path": "other.tfstate"}}}"#;
    for (files, (variable, value), state) in [
        ([("b.tf", block), (".terraform/terraform.tfstate", stored)], ("TF_DATA_DIR", ""), "other.tfstate"),
        (
            [("b.tf", block), ("b.hcl", "path = \"other.tfstate\"\n")],
            ("TF_CLI_ARGS_init", "-backend-config=b.hcl"),
            "other.tfstate",
        ),
        (
            [("b.tf", block), (".terraform/environment", "dev")],
            ("TF_WORKSPACE", ""),
            "terraform.tfstate.d/dev/terraform.tfstate",
        ),
    ] {
        let mut sandbox = Sandbox::acme(&[("main.tf", &acme::root("~> 1.0")), files[0], files[1]]);
        sandbox.write(state, r#"{"version": 3}"#);
        sandbox.set_env(variable, value);
        sandbox.hop(&["--to", "2"]).says("The local state was left aside").says("version 3 state");
    }
}

#[test]
fn a_missing_binary_or_commit_is_an_error() {
    let mut sandbox = Sandbox::with_files(&[("main.tf", "provider \"t\" {}\n")]);
    sandbox.tfhop(&["verify", "--base", "main"]).exits(1).says("--base needs git");
    sandbox.set_env("PATH", "");
    sandbox.tfhop(&["verify"]).exits(1).says("neither `terraform` nor `tofu` is on PATH");
}

#[test]
fn secrets_that_nothing_marks_are_masked_in_values_however_long() {
    let code = "provider \"t\" {}\nresource \"t\" \"a\" {\n  env = { DB_PASS = \"Canary-in-code\" }\n}\n";
    let after = json!({
        "copy": "uses Canary-in-code",
        "env": {"API_PWD": "Canary-by-name"},
        "url": format!("{}postgres://app:Canary-by-form-and-cut-in-two@db/x", " ".repeat(175)),
        "command": "run --password Canary-by-option",
    });
    let before = json!({"copy": "", "env": {"API_PWD": ""}, "url": "", "command": ""});
    let run = verify(&Sandbox::with_files(&[("main.tf", code)]), &plan(&[update("t.a", before, after)]), None);
    run.exits(2).says("run --password (sensitive)").never_says("Canary");
}

#[test]
fn a_manual_item_stays_open_in_later_verifications_until_it_is_resolved() {
    let tape = "resource \"acme_tape\" \"t\" {}\n";
    let sandbox = Sandbox::acme(&[("main.tf", &crate::support::acme::root("~> 1.2")), ("tape.tf", tape)]);
    sandbox.hop(&["--to", "2"]).exits(2);
    std::fs::remove_dir_all(sandbox.path(".tfhop")).unwrap();
    verify(&sandbox, &plan(&[]), None).exits(2).says("Tapes are retired").never_says("Apply the saved plan");
    sandbox.write("tape.tf", format!("# tfhop:ignore acme/v2/acme_tape\n{tape}"));
    verify(&sandbox, &plan(&[]), None).exits(0).says("Apply the saved plan");
}

/// A plan with one `acme_box`, made under this constraint. `object` is the box before and after.
fn acme_plan(constraint: &str, object: Value, changes: &[Value]) -> Value {
    let mut plan = plan(&[changes, &[change("acme_box.a", &["no-op"], object.clone(), object.clone())]].concat());
    let name = "registry.terraform.io/hashicorp/acme";
    plan["configuration"] = json!({"provider_config": {"acme": {"full_name": name, "version_constraint": constraint}}});
    let prior = json!({"address": "acme_box.a", "provider_name": name, "values": object});
    plan["prior_state"] = json!({"values": {"root_module": {"resources": [prior]}}});
    plan
}

#[test]
fn a_saved_baseline_excuses_pending_work_only_if_it_is_of_the_old_provider() {
    let sandbox = Sandbox::acme(&[("main.tf", &acme::root("~> 1.2"))]);
    sandbox.hop(&["--to", "2.0.0"]).exits(0);
    let (old, new) = (json!({"colour": "red"}), json!({"color": "red"}));
    let pending = [update("t.a", json!({"size": 1}), json!({"size": 2}))];
    let after = acme_plan("~> 2.0", new.clone(), &pending);
    let against = |before: Value| verify(&sandbox, &after, Some(&before));
    against(acme_plan("~> 1.2", new.clone(), &pending)).exits(0);
    against(acme_plan(">= 1.2", old, &pending)).exits(0);
    against(after.clone()).exits(2).says("made on the new provider");
    let mut unproven = acme_plan(">= 1.2", new, &pending);
    against(unproven.clone()).exits(2).says("Nothing shows that it was made on the old provider");

    // Going back to the last applied value is drift on any version, and going elsewhere is not.
    for (applied, status) in [(2, 0), (3, 2)] {
        unproven["resource_drift"] = json!([update("t.a", json!({"size": applied}), json!({"size": 1}))]);
        against(unproven.clone()).exits(status);
    }
}

#[test]
fn the_time_of_a_saved_plan_is_no_difference() {
    let made_at = |time: &str, text: &str| {
        let mut plan = plan(&[update("t.a", json!({"note": "old"}), json!({"note": format!("{text} {time}")}))]);
        plan["timestamp"] = json!(time);
        plan
    };
    let before = made_at("2026-01-01T10:00:00Z", "built");
    verify(&Sandbox::new(), &made_at("2026-01-01T11:00:00Z", "built"), Some(&before)).exits(0);
    verify(&Sandbox::new(), &made_at("2026-01-01T11:00:00Z", "made"), Some(&before)).exits(2);
}

#[test]
fn an_output_may_gain_the_attributes_of_a_resource_but_no_other_keys() {
    let old = json!({"id": "a", "tags": {"x": "1"}, "disk": [{"size": 1}]});
    let new = json!({"id": "a", "tags": {"x": "1"}, "disk": [{"size": 1, "tier": null}], "region": "eu"});
    let judge = |after: Value, is_sensitive: bool| {
        let mut plan = acme_plan("~> 2.0", new.clone(), &[]);
        let marks = json!(is_sensitive);
        plan["output_changes"]["boxes"] = json!({
            "actions": ["update"], "before": {"a": old}, "after": after, "before_sensitive": marks, "after_sensitive": marks,
        });
        verify(&Sandbox::new(), &plan, Some(&acme_plan("~> 1.2", old.clone(), &[])))
    };
    for is_sensitive in [false, true] {
        judge(json!({"a": new}), is_sensitive).exits(0).says("gain attributes in the new version: region, tier");
        judge(json!({"a": new, "b": new}), is_sensitive).exits(2);
        for (name, value) in [("tags", json!({"x": "1", "y": "2"})), ("id", json!("b")), ("other", json!(1))] {
            let mut changed = new.clone();
            changed[name] = value;
            judge(json!({"a": changed}), is_sensitive).exits(2);
        }
    }
}

#[test]
fn a_setting_that_left_the_code_without_a_step_is_for_review() {
    let sandbox = Sandbox::acme(&[("main.tf", &(acme::root("~> 1.2") + acme::BOX))]);
    sandbox.hop(&["--to", "2.0.0"]).exits(0);
    let object = json!({"colour": "RED", "color": "red", "versioning": [{"enabled": true}], "public": false});
    let setting = |constraint, expressions: Value| {
        let mut plan = acme_plan(constraint, object.clone(), &[]);
        plan["configuration"]["root_module"] =
            json!({"resources": [{"address": "acme_box.a", "expressions": expressions}]});
        plan
    };
    let (before, after) = (json!({"colour": {}, "versioning": [{}], "public": {}}), json!({"color": {}}));
    let found = || {
        let run = verify(&sandbox, &setting("~> 2.0", after.clone()), Some(&setting("~> 1.2", before.clone())));
        let findings = run.exits(0).json()["findings"].as_array().unwrap().clone();
        Vec::from_iter(findings.into_iter().filter(|finding| finding["kind"] != "rewritten"))
    };
    let [finding] = &found()[..] else { panic!("{:?}", found()) };
    assert_eq!((&finding["rule"], &finding["kind"]), (&json!("tfhop/dropped-setting"), &json!("review")));
    assert!(finding["message"].as_str().unwrap().starts_with("acme_box.a no longer sets `versioning`"));

    sandbox.settings("[[accept]]\naddress = 'acme_box.a'\npath = 'versioning'\nreason = 'Set elsewhere.'\n");
    assert!(found().is_empty());
}

#[test]
fn a_drift_entry_explains_a_difference_and_does_not_excuse_it() {
    let sandbox = Sandbox::acme(&[("main.tf", &acme::root("~> 1.2"))]);
    let entry =
        "[[drift]]\nresource = 'acme_box'\npath = 'lid'\nreason = 'A lid that was set elsewhere is now reset.'\n";
    sandbox.write("../packs/acme/v2/drift.toml", entry);
    sandbox.hop(&["--to", "2.0.0"]).exits(0);
    let reset = |name: &str| plan(&[update("acme_box.b", json!({name: "on"}), json!({name: null}))]);
    verify(&sandbox, &reset("lid"), None).exits(2).says("is now reset");
    verify(&sandbox, &reset("base"), None).exits(2).never_says("is now reset");
}

#[test]
fn a_whole_object_in_an_output_may_differ_where_a_pack_says_that_it_is_only_read_differently() {
    let sandbox = Sandbox::acme(&[("main.tf", &acme::root("~> 1.2"))]);
    let entry = r#"[[harmless]]
        resource = "acme_box"
        path = "host"
        outputs = true
        when = 'new == "${old}.eu"'
        reason = "Both names work."
    "#;
    sandbox.write("../packs/acme/v2/harmless.toml", entry);
    sandbox.hop(&["--to", "2.0.0"]).exits(0);
    let new = json!({"host": "b.eu", "note": "", "size": 1});
    let judge = |before: Value, after: Value| {
        let mut plan = plan(&[change("acme_box.b", &["no-op"], new.clone(), new.clone())]);
        plan["prior_state"] =
            json!({"values": {"root_module": {"resources": [{"address": "acme_box.b", "values": new}]}}});
        plan["output_changes"] = json!({"boxes": {"actions": ["update"], "before": before, "after": after}});
        verify(&sandbox, &plan, None)
    };
    judge(json!({"b": {"host": "b", "note": "", "size": 1}}), json!({"b": new})).exits(0).says("Both names work");
    judge(json!({"host": "b.eu", "note": null, "size": 1}), new.clone()).exits(0);
    judge(json!({"host": "b", "note": "", "size": 2}), new.clone()).exits(2);
    judge(json!({"host": "c", "note": "", "size": 1}), new.clone()).exits(2);
    judge(json!({"host": "b"}), json!({"host": "b.eu"})).exits(2);
    judge(json!({"note": null}), json!({"note": ""})).exits(2);
}

#[test]
fn without_a_plan_a_doubt_stays_open() {
    let sandbox = Sandbox::acme(&[("main.tf", &(acme::root("~> 1.2") + acme::BOX))]);
    sandbox.write("../packs/acme/v2/lid.toml", "rule = [{ resource = 'acme_box', set = 'lid', review = 'Set it.' }]");
    let report = sandbox.hop(&["--to", "2.0.0", "--format", "json"]).exits(0).json();
    assert!(report["findings"].as_array().unwrap().iter().any(|finding| finding["doubt"] == "open"));
}

#[test]
fn a_harmless_entry_excuses_only_the_null_that_it_fills() {
    let sandbox = Sandbox::acme(&[("main.tf", &acme::root("~> 1.2"))]);
    let entries = "harmless = [
        { resource = 'acme_box', path = 'lid', fills = 'true', reason = 'Boxes always had lids.' },
        { resource = 'acme_box', path = 'seal', fills = 'unknown', reason = 'It is only read.' },
    ]";
    sandbox.write("../packs/acme/v2/harmless.toml", entries);
    sandbox.hop(&["--to", "2.0.0"]).exits(0);
    let lid = |before, after| plan(&[update("acme_box.b", json!({"lid": before}), json!({"lid": after}))]);
    verify(&sandbox, &lid(json!(null), json!(true)), None).exits(0).says("always had lids");
    verify(&sandbox, &lid(json!(null), json!(false)), None).exits(2);
    verify(&sandbox, &lid(json!(false), json!(true)), None).exits(2);
    verify(&sandbox, &lid(json!(null), json!({"open": true})), None).exits(2);
    for (name, before, status) in [("seal", json!(null), 0), ("seal", json!("wax"), 2), ("lid", json!(null), 2)] {
        let mut change = update("acme_box.b", json!({name: before}), json!({}));
        change["change"]["after_unknown"] = json!({name: true});
        verify(&sandbox, &plan(&[change]), None).exits(status);
    }
}

/// A root that has taken a hop with the built-in packs.
fn upgraded(provider: &str, from: &str, to: &str) -> Sandbox {
    let sandbox = Sandbox::with_files(&[("main.tf", &format!("provider \"{provider}\" {{}}\n"))]);
    sandbox.tfhop(&["upgrade", "--provider", provider, "--from", from, "--to", to, "--no-verify"]);
    sandbox
}

#[test]
fn a_filled_null_is_excused_only_where_its_premise_is_known_to_hold() {
    let sandbox = upgraded("azurerm", "2.99.0", "3.62.1");
    let cluster = |enabled: Value| {
        let object = |hours: Value| json!({"image_cleaner_enabled": enabled, "image_cleaner_interval_hours": hours});
        update("azurerm_kubernetes_cluster.c", object(json!(null)), object(json!(48)))
    };
    let judge = |change| verify(&sandbox, &plan(&[change]), None);
    judge(cluster(json!(false))).exits(0).says("The interval applies only");
    judge(cluster(json!(null))).exits(0);
    judge(cluster(json!(true))).exits(2);
    let unknown = with(cluster(json!(null)), "after_unknown", json!({"image_cleaner_enabled": true}));
    judge(unknown).exits(2).never_says("The interval applies only");

    let sandbox = upgraded("aws", "5.100.0", "6.46.0");
    for (subnet, status) in [(json!("subnet-1"), 0), (json!(null), 2)] {
        let before = json!({"subnet_id": subnet, "regional_nat_gateway_address": null});
        let change = update("aws_nat_gateway.g", before, json!({"subnet_id": subnet}));
        let change = with(change, "after_unknown", json!({"regional_nat_gateway_address": true}));
        verify(&sandbox, &plan(&[change]), None).exits(status);
    }
}

#[test]
fn a_bucket_in_an_output_may_only_take_the_forms_that_the_packs_name() {
    let sandbox = upgraded("aws", "3.74.1", "5.100.0");
    let judge = |acl: &str, name: &str, old: Value, new: Value| {
        let bucket = |value: Value| json!({"bucket": "b", "acl": acl, name: value});
        let new = bucket(new);
        let mut plan = plan(&[change("aws_s3_bucket.b", &["no-op"], new.clone(), new.clone())]);
        plan["prior_state"] =
            json!({"values": {"root_module": {"resources": [{"address": "aws_s3_bucket.b", "values": new}]}}});
        plan["output_changes"] = json!({"bucket": {"actions": ["update"], "before": bucket(old), "after": new}});
        verify(&sandbox, &plan, None)
    };
    let host = |new| judge("private", "bucket_regional_domain_name", json!("b.s3.amazonaws.com"), json!(new));
    host("b.s3.us-east-1.amazonaws.com").exits(0);
    host("b.s3.eu-west-1.amazonaws.com").exits(2);

    let owner = json!({"id": "1", "type": "CanonicalUser", "permissions": ["FULL_CONTROL"], "uri": ""});
    let everyone = json!({"id": "", "type": "Group", "permissions": ["READ"], "uri": "AllUsers"});
    judge("private", "grant", json!([]), json!([owner])).exits(0);
    judge("private", "grant", json!(null), json!([owner])).exits(0);
    judge("public-read", "grant", json!([]), json!([everyone, owner])).exits(0);
    judge("private", "grant", json!([]), json!([everyone, owner])).exits(2);
    judge("private", "grant", json!([everyone, owner]), json!([owner])).exits(2);
}

#[test]
fn a_premise_that_could_not_be_checked_is_refused() {
    for (keys, message) in [
        ("outputs = true", "`outputs` needs `when`"),
        ("when = 'old == null'", "`when` narrows `fills` or `outputs`"),
        ("fills = '1', when = 'has(lid)'", "`has` cannot be evaluated on a plan"),
        ("fills = '1', when = 'self.lid'", "`self` cannot be evaluated on a plan"),
        ("fills = '1', when = 'lid =='", "`when` is not an expression"),
    ] {
        let sandbox = Sandbox::acme(&[("main.tf", &acme::root("~> 1.2"))]);
        let entry = format!("harmless = [{{ resource = 'acme_box', path = 'size', {keys}, reason = 'x' }}]");
        sandbox.write("../packs/acme/v2/harmless.toml", entry);
        sandbox.hop(&["--to", "2.0.0"]).exits(1).says(message);
    }
}

#[test]
fn a_value_that_holds_a_data_sources_new_text_gets_its_reason() {
    let sandbox = Sandbox::acme(&[("main.tf", &acme::root("~> 1.2"))]);
    let entry = "drift = [{ data = 'acme_label', path = 'text', reason = 'The text has lost its spaces.' }]";
    sandbox.write("../packs/acme/v2/drift.toml", entry);
    sandbox.hop(&["--to", "2.0.0"]).exits(0);
    let with_output = |after: &str| {
        let mut plan = plan(&[]);
        let label = json!({"address": "data.acme_label.l", "values": {"text": "a=1"}});
        plan["prior_state"] = json!({"values": {"root_module": {"resources": [label]}}});
        plan["output_changes"] = json!({"label": {"actions": ["update"], "before": "[a = 1]", "after": after}});
        verify(&sandbox, &plan, None).exits(2)
    };
    with_output("[a=1]").says("lost its spaces").says("data.acme_label.l");
    with_output("[a=2]").never_says("lost its spaces");
}

#[test]
fn shards_merge_only_if_all_planned_against_one_base() {
    let sandbox = Sandbox::new();
    let planned = |root, base: Option<&str>| {
        let mut report = shard(root, "clean", json!([]));
        report["verification"]["base"] = json!(base);
        report
    };
    let validated = |root, why: &str| {
        let mut report = shard(root, "clean", json!([]));
        report["verification"]["roots"][0]["level"] = json!("validate");
        report["verification"]["roots"][0]["notes"] = json!([format!("No plan was made, because {why}.")]);
        report
    };
    let merge = |parts: &[Value]| {
        let names = &["0.json", "1.json", "2.json"][..parts.len()];
        names.iter().zip(parts).for_each(|(name, part)| sandbox.write(name, part.to_string()));
        sandbox.tfhop(&[&["report", "--format", "json"], names].concat())
    };
    let (a, b) = (planned("a", Some("ba5e")), planned("b", Some("ba5e")));
    assert_eq!(merge(&[a.clone(), b.clone()]).exits(0).json()["verification"]["base"], "ba5e");
    merge(&[a.clone(), planned("b", Some("01d"))]).exits(1).says("with --base ba5e, but 1.json with --base 01d");
    merge(&[a.clone(), planned("b", None)]).exits(1).says("with no --base");

    let skipped = |root| validated(root, "--validate-only was given");
    merge(&[a.clone(), skipped("b")]).exits(1).says("b only validated");
    merge(&[a.clone(), validated("b", "this root has no state")]).exits(0);
    merge(&[skipped("a"), skipped("b")]).exits(0);
    assert_eq!(merge(&[a, skipped("b"), b]).exits(0).json()["verification"]["level"], "plan");
}
