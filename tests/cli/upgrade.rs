//! Versions, constraints, lock files and the controls of an offline upgrade.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::acme::{BOX, LOCK, calls, locked, requires, root};

fn project() -> Sandbox {
    Sandbox::acme(&[("main.tf", BOX), ("versions.tf", &root("~> 1.2"))])
}

#[test]
fn raises_constraints_and_only_this_providers_lock_entry() {
    let lock = locked("acme", "1.4.0") + "\n" + &locked("other", "1.0.0");
    let sandbox = Sandbox::acme(&[
        ("main.tf", &(root("~> 1.2") + &calls("./m"))),
        ("m/main.tf", &(requires(">= 1.0") + BOX)),
        (LOCK, &lock),
    ]);
    let report = sandbox.hop(&["--to", "2.3.1", "--format", "json"]).exits(0).json();
    assert_eq!(report["upgrades"], json!([{"provider": "acme", "from": "1.4.0", "to": "2.3.1"}]));
    assert_eq!(
        (&report["verification"]["level"], &report["verification"]["verdict"]),
        (&json!("none"), &json!("not-run"))
    );
    assert!(report["actions"].to_string().contains("terraform init"));
    assert_eq!(sandbox.read("main.tf"), root("~> 2.3") + &calls("./m"));
    assert_eq!(sandbox.read("m/main.tf"), requires(">= 2.3") + &BOX.replace("colour", "color"));
    let entry = "provider \"registry.terraform.io/hashicorp/acme\" {\n  version     = \"2.3.1\"\n  constraints = \">= 2.3.0, ~> 2.3\"\n}\n";
    assert_eq!(sandbox.read(LOCK), format!("{entry}\n{}", locked("other", "1.0.0")));
    assert!(!sandbox.exists(&format!("m/{LOCK}")));
}

#[test]
fn a_second_run_changes_nothing_and_still_reports_what_is_open() {
    for from in [&[][..], &["--from", "1.2.0"]] {
        let sandbox = project();
        sandbox.write("tape.tf", "resource \"acme_tape\" \"t\" {}\n");
        let args = [&["--to", "3"], from].concat();
        sandbox.hop(&args).exits(2).says("Tapes are retired.");
        assert!(sandbox.read("main.tf").contains("paint"));
        let files = sandbox.files();
        sandbox.hop(&args).exits(2).says("Tapes are retired.").says("0 files changed");
        assert_eq!(sandbox.files(), files);
    }
}

#[test]
fn a_source_that_names_a_registry_does_not_decide_the_others() {
    let named = root("~> 1.2").replace("hashicorp/acme", "registry.opentofu.org/hashicorp/acme");
    let sandbox = Sandbox::acme(&[("main.tf", &(named + &calls("./m"))), ("m/main.tf", BOX)]);
    sandbox.hop(&["--to", "2"]).exits(0);
    let files = sandbox.files();
    sandbox.hop(&["--to", "2"]).exits(0);
    assert_eq!(sandbox.files(), files);

    let sandbox = Sandbox::acme(&[("main.tofu", &root("~> 1.2"))]);
    sandbox.hop(&["--to", "2", "--full"]).exits(0).says("tofu init");
    assert!(sandbox.read(LOCK).contains("registry.opentofu.org/hashicorp/acme"));
}

#[test]
fn a_dry_run_shows_the_diff_and_leaves_no_trace() {
    let sandbox = project();
    let files = sandbox.files();
    sandbox.hop(&["--to", "2", "--dry-run"]).exits(0).says("+ color = \"red\"").says("without --dry-run");
    assert_eq!(sandbox.files(), files);
    assert!(!sandbox.exists(".tfhop"));
}

#[test]
fn needs_no_constraint_lock_or_provider_block_given_from() {
    let sandbox = Sandbox::acme(&[("main.tf", BOX)]);
    sandbox.hop(&["--to", "2"]).exits(1).says("which version of acme").says("--from");
    sandbox.hop(&["--from", "v1", "--to", "2.0.0"]).exits(0);
    assert_eq!(sandbox.read("main.tf"), BOX.replace("colour", "color"));
    assert!(!sandbox.exists(LOCK));
}

#[test]
fn from_wins_over_what_a_bot_raised() {
    let sandbox =
        Sandbox::acme(&[("main.tf", BOX), ("versions.tf", &root("~> 2.9")), (LOCK, &locked("acme", "2.9.1"))]);
    sandbox.hop(&["--to", "2", "--dry-run"]).exits(0).says("as a bot does").says("2.9.1: 1 file would change");
    sandbox.hop(&["--from", "1.2.0", "--to", "2"]).exits(0).says("acme 1.2.0 → 2.9.1");
    assert!(sandbox.read("main.tf").contains("color"));
    assert_eq!(sandbox.read(LOCK), locked("acme", "2.9.1"));
}

#[test]
fn an_open_floor_without_a_lock_file_is_an_assumption() {
    let sandbox = Sandbox::acme(&[("main.tf", &(root(">= 0.3") + BOX))]);
    sandbox.hop(&["--to", "2"]).exits(0).says("tfhop/assumed-version").says("acme 1.0.0 → 2.5.0");
}

#[test]
fn a_major_means_the_same_however_it_is_typed() {
    let sandbox = project();
    let report = |to| sandbox.hop(&["--to", to, "--dry-run"]).exits(0).says("the rules were checked against").stdout;
    let plain = report("2");
    assert!(plain.contains("1.2.0 → 2.5.0"));
    for typed in ["v2", "2.x", "2.0"] {
        assert_eq!(report(typed), plain);
    }
}

#[test]
fn offline_the_target_comes_from_a_filesystem_mirror() {
    let mut sandbox = project();
    for name in ["2.7.0/linux_amd64/x", "terraform-provider-acme_2.8.0_linux_amd64.zip", "2.9.0-rc1/x", "3.0.0/x"] {
        sandbox.write(&format!("../mirror/registry.terraform.io/hashicorp/acme/{name}"), "");
    }
    let (mirror, config) = (sandbox.outside("mirror"), sandbox.outside("rc"));
    sandbox.write(
        "../rc",
        format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n  direct {{}}\n}}"),
    );
    sandbox.write(LOCK, locked("acme", "1.2.0"));
    sandbox.set_env("TF_CLI_CONFIG_FILE", config).hop(&["--to", "2"]).exits(0).says("acme 1.2.0 → 2.8.0");
}

#[test]
fn within_one_major_the_version_is_raised_with_or_without_a_pack() {
    let sandbox = Sandbox::with_files(&[("main.tf", &(root("~> 1.2") + BOX))]);
    sandbox.hop(&["--to", "1.9.0"]).exits(0);
    assert_eq!(sandbox.read("main.tf"), root("~> 1.9") + BOX);
    assert!(sandbox.read(LOCK).contains("\"1.9.0\""));
}

#[test]
fn several_providers_go_in_one_run() {
    let sandbox = project();
    sandbox.write_pack("bolt", 5, "5.0.0", "[[rule]]\nresource = \"bolt_nut\"\nmove = \"a\"\nto = \"b\"\n");
    sandbox.write("nut.tf", "resource \"bolt_nut\" \"n\" {\n  a = acme_box.a.colour\n}\n");
    let both = ["upgrade", "--no-verify", "--provider", "acme@2", "--provider", "bolt@5.1.0"];
    sandbox.tfhop(&[&both[..], &["--from", "4"]].concat()).exits(1).says("which it means");
    sandbox.tfhop(&[&both[..], &["--from", "bolt@4"]].concat()).exits(0);
    assert!(sandbox.read("nut.tf").contains("b = acme_box.a.color"));
    assert!(sandbox.read(LOCK).contains("\"2.5.0\"") && sandbox.read(LOCK).contains("\"5.1.0\""));
}

#[test]
fn each_control_works_as_a_flag_and_as_a_setting() {
    let code = "resource \"acme_box\" \"a\" {\n  colour = 1\n  label  = 2\n}\nresource \"acme_disk\" \"d\" {\n}\n";
    for (flags, setting, written) in [
        (&[][..], "", &["color", "title", "size", "tls"][..]),
        (&["--required-only"], "required_only = true", &["color", "size", "tls"]),
        (&["--adopt-defaults"], "adopt_defaults = true", &["color", "title"]),
        (&["--only", "*/acme_box.*"], "only = ['*/acme_box.*']", &["color", "title"]),
        (&["--skip", "acme/v2/acme_disk.tls"], "skip = ['acme/v2/acme_disk.tls']", &["color", "title", "size"]),
        (&["--exclude", "old"], "exclude = ['old']", &[]),
    ] {
        for (flags, setting) in [(flags, ""), (&[], setting)] {
            let sandbox = Sandbox::acme(&[("main.tf", &root("~> 1.2")), ("old/main.tf", &(root("~> 1.2") + code))]);
            sandbox.settings(setting);
            sandbox.hop(&[&["--to", "2"], flags].concat()).exits(0);
            let text = sandbox.read("old/main.tf");
            let found: Vec<_> =
                ["color", "title", "size", "tls"].into_iter().filter(|name| text.contains(name)).collect();
            assert_eq!(found, written, "{flags:?} {setting}");
        }
    }
}

#[test]
fn settings_work_as_windows_saves_them_and_in_any_path() {
    let sandbox = Sandbox::acme(&[("my données/main.tf", &(root("~> 1.2") + BOX))]);
    sandbox.write("my données/tfhop.toml", "\u{feff}format = 1\r\nrules = ['../../packs']\r\n");
    sandbox.hop(&["my données", "--to", "2"]).exits(0);
    assert!(sandbox.read("my données/main.tf").contains("color"));
}

#[test]
fn errors_name_the_cause_and_write_nothing() {
    let sandbox = project();
    let files = sandbox.files();
    sandbox
        .tfhop(&["upgrade", "--provider", "acne", "--to", "2"])
        .exits(1)
        .says("unknown provider `acne`")
        .says("acme");
    sandbox.hop(&["--to", "4.0.0"]).exits(1).says("no rule pack for acme 3 → 4").says("--rules");
    sandbox.hop(&["--to", "1.1.0"]).exits(1).says("acme 1.2.0 → 1.1.0 is a downgrade");
    sandbox.hop(&["--to", "~> 2"]).exits(1).says("such as 4");
    sandbox.hop(&["--to", "2", "--skip", "acme/v2/acme_bx.colour"]).exits(1).says("matches no rule");
    sandbox.hop(&[]).exits(1).says("--to VERSION");
    sandbox.hop(&["--to", "2", "--report", "report.pdf"]).exits(1).says("extension");
    sandbox.hop(&["--to", "2", "--report", "main.tf/report.md"]).exits(1).says("cannot write in");
    sandbox.hop(&["missing", "--to", "2"]).exits(1).says("missing");
    assert_eq!(sandbox.files(), files);

    sandbox.write(LOCK, "\n<<<<<<< HEAD\n");
    sandbox.hop(&["--to", "2"]).exits(1).says(".terraform.lock.hcl:2").says("terraform init");
    Sandbox::acme(&[]).hop(&["--to", "2"]).exits(1).says("no Terraform code");
    Sandbox::acme(&[("main.tf", "\nresource {{")]).hop(&["--to", "2"]).exits(1).says("main.tf:2");
}

#[test]
fn without_terraform_a_verified_upgrade_writes_nothing() {
    let mut sandbox = project();
    let (files, nowhere) = (sandbox.files(), sandbox.outside("bin"));
    sandbox
        .set_env("PATH", nowhere)
        .tfhop(&["upgrade", "--provider", "acme@2.5.0"])
        .exits(1)
        .says("PATH")
        .says("--no-verify");
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_root_that_does_not_parse_keeps_its_lock_file() {
    let sandbox = project();
    sandbox.write(LOCK, locked("acme", "1.2.0"));
    sandbox.write("broken.tf", "resource {{");
    let files = sandbox.files();
    sandbox.hop(&["--to", "2"]).exits(2).says("broken.tf:1");
    assert_eq!(sandbox.files(), files);
}
