//! Many roots over shared modules.

use crate::support::Sandbox;
use crate::support::acme::{BOX, LOCK, calls, locked, requires, root};

fn repository() -> Sandbox {
    let sandbox = Sandbox::acme(&[("modules/box/main.tf", &(requires(">= 1.0") + BOX))]);
    sandbox.write("modules/wrapper/main.tf", calls("../box"));
    for (name, module) in [("a", "box"), ("b", "wrapper")] {
        sandbox.write(&format!("envs/{name}/main.tf"), root("~> 1.2") + &calls(&format!("../../modules/{module}")));
        sandbox.write(&format!("envs/{name}/{LOCK}"), locked("acme", "1.2.0"));
    }
    sandbox.commit();
    sandbox
}

#[test]
fn one_run_finds_every_root_and_edits_a_shared_module_once() {
    let sandbox = repository();
    let report = sandbox.hop(&["--to", "2", "--format", "json"]).exits(0).json();
    let roots: Vec<_> = report["roots"].as_array().unwrap().iter().map(|root| &root["path"]).collect();
    assert_eq!(roots, ["envs/a", "envs/b"]);
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(findings.iter().filter(|finding| finding["rule"] == "acme/v2/acme_box.colour").count(), 1);
    assert!(sandbox.read(&format!("envs/b/{LOCK}")).contains("2.5.0"));
}

#[test]
fn refuses_to_break_a_root_outside_the_run() {
    let sandbox = repository();
    let files = sandbox.files();
    for run in [&["envs/a"][..], &["modules/box"], &["--exclude", "envs/b"]] {
        let refusal = sandbox.hop(&[run, &["--to", "2"]].concat()).exits(1).says("--allow-outside-roots");
        refusal.says("stays on acme 1.2.0").says(if run == ["envs/a"] { "`../b` calls" } else { "envs/b` calls" });
    }
    assert_eq!(sandbox.files(), files);
    sandbox.hop(&["envs/a", "--to", "2", "--allow-outside-roots"]).exits(0).says("upgrade it before its next plan");
    assert_eq!(sandbox.read(&format!("envs/b/{LOCK}")), locked("acme", "1.2.0"));
    sandbox.hop(&["envs/b", "--to", "2"]).exits(0);
}

#[test]
fn a_caller_that_takes_too_long_to_parse_is_not_passed_over() {
    let sandbox = repository();
    let slow = format!("a = {}\"%{{x}}\"{}\n", "(1+1+".repeat(40), ")".repeat(40));
    sandbox.write("envs/b/main.tf", sandbox.read("envs/b/main.tf") + &slow);
    sandbox.hop(&["envs/a", "--to", "2"]).exits(1).says("../b/main.tf does not parse");
}

#[test]
fn a_root_that_is_ahead_is_left_alone() {
    let sandbox = repository();
    sandbox.write("envs/c/main.tf", root("~> 3.0"));
    sandbox.hop(&["--to", "2"]).exits(0).says("envs/c is on acme 3.0.0 already");
    assert_eq!(sandbox.read("envs/c/main.tf"), root("~> 3.0"));
    assert!(!sandbox.exists(&format!("envs/c/{LOCK}")));
}

#[test]
fn offline_no_setting_is_run_and_the_advice_uses_them() {
    let sandbox = repository();
    sandbox.settings(
        "[[root]]\npath = 'envs/*'\nwrapper = ['git', 'init', 'wrapper-ran']\nterraform = 'no-such-terraform'\n\
         workspaces = ['prod']\nvar_files = ['{workspace} eu.tfvars']\nvars = { key = 'hidden-value' }",
    );
    let run = sandbox.hop(&["--to", "2", "--full"]).exits(0).never_says("hidden-value");
    run.says("TF_WORKSPACE=prod terraform -chdir=envs/a apply '-var-file=prod eu.tfvars' -var=key=...");
    assert!(!sandbox.exists("wrapper-ran") && !sandbox.exists("envs/a/wrapper-ran"));
    sandbox.settings("[[root]]\npath = 'env/*'");
    sandbox.hop(&["--to", "2"]).exits(1).says("`env/*` matches no directory");
}

#[test]
fn from_does_not_take_a_root_back_that_is_locked_on_a_later_major() {
    use crate::support::acme::{locked, root};
    let sandbox = Sandbox::acme(&[
        ("a/main.tf", &root("~> 2.5")),
        ("b/main.tf", &root("~> 3.1")),
        ("b/.terraform.lock.hcl", &locked("acme", "3.1.0")),
    ]);
    sandbox.hop(&["--from", "1.2", "--to", "2"]).exits(0);
    assert_eq!(
        [sandbox.read("b/main.tf"), sandbox.read("b/.terraform.lock.hcl")],
        [root("~> 3.1"), locked("acme", "3.1.0")]
    );
}

#[test]
fn a_file_that_needs_two_edits_gets_both_whatever_its_neighbours_are_called() {
    use crate::support::acme::root;
    let code = root("~> 1.2").replace("terraform {", "terraform {\n  required_version = \">= 1.0\"")
        + "resource \"acme_old\" \"a\" {}\n";
    let names = ["app", "app-eu", "app-us", "app.v2", "app/sub", "app2"].map(|dir| format!("{dir}/main.tf"));
    let sandbox = Sandbox::acme(&names.each_ref().map(|name| (name.as_str(), code.as_str())));
    let retype = "[[rule]]\nresource = \"acme_old\"\nretype = \"acme_new\"\nstate = \"moved\"\n";
    sandbox.write_pack("acme", 2, "2.5.0", retype);
    sandbox.hop(&["--to", "2"]).exits(0);
    for text in names.map(|name| sandbox.read(&name)) {
        assert!(["\">= 1.8\"", "\"~> 2.5\"", "acme_new"].iter().all(|part| text.contains(part)), "{text}");
    }
}

#[test]
fn reads_are_followed_between_any_two_of_many_modules_that_call_each_other() {
    let shared = requires(">= 1.0") + BOX + "output \"box\" {\n  value = acme_box.a\n}\n";
    let sandbox = Sandbox::acme(&[("modules/box/main.tf", &shared)]);
    sandbox.write("modules/box/given.tf", "variable \"given\" {}\nlocals {\n  paint = var.given.colour\n}\n");
    let names: Vec<_> = (0..70).map(|n| format!("envs/{n}/main.tf")).collect();
    let call = "module \"m\" {\n  source = \"../../modules/box\"\n  given  = acme_box.a\n}\n";
    let read = "locals {\n  paint = module.m.box.colour\n}\n";
    names.iter().for_each(|name| sandbox.write(name, root("~> 1.2") + BOX + call + read));
    sandbox.hop(&["--to", "2"]).exits(0);
    for name in names.iter().map(String::as_str).chain(["modules/box/given.tf"]) {
        let text = sandbox.read(name);
        assert!(text.contains(".color\n") && !text.contains("colour"), "{name}: {text}");
    }
}
