//! Calls of downloaded modules, offline: which move, to which release, and how that is written.

use serde_json::{Value, json};

use crate::support::acme::{LOCK, locked, requires, root};
use crate::support::{Run, Sandbox};

const NET: &str = "team/net/acme";
/// Each release with its constraint on acme. The code of major 1 fails on acme 2, and 2.0.0 fails on any.
const RELEASES: [(&str, &str); 7] = [
    ("1.0.0", ">= 1.0"),
    ("1.4.0", ">= 1.0"),
    ("2.0.0", ">= 1.0, < 3.0"),
    ("2.1.0", ">= 1.0, < 3.0"),
    ("2.2.0", ">= 2.6, < 3.0"),
    ("3.0.0", ">= 3.0"),
    ("3.2.0", ">= 3.0"),
];
const BROKEN: &str = r#"
[[broken]]
releases = "< 2.0.0"
providers = { "hashicorp/acme" = ">= 2.0" }
reason = "It sets `colour`."

[[broken]]
releases = "2.0.0"
reason = "Its plan fails."
"#;

fn call(name: &str, version: &str) -> String {
    format!("module \"{name}\" {{\n  source  = \"{NET}\"\n  version = \"{version}\"\n  cidr    = \"10.0.0.0/16\"\n}}\n")
}

/// A root on acme 1, with packs for the module: 2 renames `cidr`, and 3 changes nothing.
fn project(code: &str) -> Sandbox {
    let sandbox =
        Sandbox::acme(&[("main.tf", code), ("versions.tf", &root("~> 1.0")), (LOCK, &locked("acme", "1.2.0"))]);
    let rows = RELEASES
        .map(|(release, needs)| format!("{release}\t*\tterraform >= 1.{}\thashicorp/acme {needs}\n", &release[..1]));
    for (major, more) in [(2, BROKEN), (3, "")] {
        let dir = format!("../packs/modules/{NET}/v{major}");
        sandbox.write(&format!("{dir}/pack.toml"), format!("format = 1\nmodule = \"{NET}\"\n{more}"));
        sandbox.write(&format!("{dir}/releases.tsv"), format!("# tfhop releases, format 1\n{}", rows.concat()));
    }
    sandbox.write(
        &format!("../packs/modules/{NET}/v2/rules.toml"),
        "[[rule]]\nmodule = \".\"\nmove = \"cidr\"\nto = \"range\"\n",
    );
    sandbox
}

fn upgrade(sandbox: &Sandbox, args: &[&str]) -> Run {
    sandbox.tfhop(&[&["upgrade", "--no-verify"], args].concat())
}

/// Puts a download of `module.net` into a data directory.
fn download(sandbox: &Sandbox, data_dir: &str, source: &str, version: &str, code: &str) {
    let dir = format!("{data_dir}/modules/net");
    let listed =
        json!({"Key": "net", "Source": format!("registry.terraform.io/{source}"), "Version": version, "Dir": dir});
    sandbox.write(&format!("{data_dir}/modules/modules.json"), json!({ "Modules": [listed] }).to_string());
    sandbox.write(&format!("{dir}/main.tf"), code);
}

fn moves(run: &Run) -> Vec<String> {
    let listed = run.json()["module_upgrades"].as_array().cloned().unwrap_or_default();
    listed.iter().map(|one: &Value| format!("{} {}", one["from"], one["to"]).replace('"', "")).collect()
}

#[test]
fn a_provider_takes_along_only_the_calls_that_would_not_work() {
    let sandbox =
        project(&[call("old", "~> 1.0"), "module \"inner\" {\n  source = \"./inner\"\n}\n".to_owned()].concat());
    let fine = call("fine", "2.1.0").replace("cidr   ", "range  ");
    sandbox.write("inner/main.tf", call("pinned", "1.0.0") + &fine);
    let run = sandbox.hop(&["--to", "2.5.0", "--format", "json"]).exits(0).never_says("could not be read");
    // 2.2.0 needs a later acme, and `init` must not float there.
    assert_eq!(moves(&run), ["1.0.0 2.1.0", "1.4.0 2.1.0"]);
    assert!(sandbox.read("main.tf").contains("version = \"~> 2.1.0\"\n  range   = "), "{}", sandbox.read("main.tf"));
    assert_eq!(sandbox.read("inner/main.tf"), fine.replace("fine", "pinned") + &fine);

    let files = sandbox.files();
    sandbox.hop(&["--to", "2.5.0"]).exits(0);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_module_takes_the_provider_as_far_as_it_needs() {
    let sandbox = project(&(call("net", ">= 1.0, < 2.0") + crate::support::acme::BOX));
    upgrade(&sandbox, &["--module", "Team/Net/acme@3"])
        .exits(0)
        .says("3.2.0 requires hashicorp/acme >= 3.0.0, so acme moves to 3.1.0 too");
    let code = sandbox.read("main.tf");
    assert!(code.contains("\">= 3.2, < 4.0\"") && code.contains("range") && code.contains("paint"), "{code}");
    assert!(sandbox.read(LOCK).contains("\"3.1.0\"") && sandbox.read(LOCK).contains("\">= 3.0.0, ~> 3.1\""));

    let files = sandbox.files();
    upgrade(&sandbox, &["--module", "team/net/acme@3"])
        .exits(0)
        .says("acme 1.2.0 → 3.1.0, team/net/acme 1.4.0 → 3.2.0");
    assert_eq!(sandbox.files(), files);

    let sandbox = project(&call("net", "1.0.0"));
    upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(0).says("releases need Terraform 1.2.0 or newer");
    assert_eq!((sandbox.read("versions.tf"), sandbox.read(LOCK)), (root("~> 1.0"), locked("acme", "1.2.0")));
}

#[test]
fn what_cannot_be_done_is_refused_and_nothing_is_written() {
    let sandbox = project(&call("net", "2.1.0"));
    let files = sandbox.files();
    for (args, why) in [
        ("--module team/nett/acme@3", "no module here calls team/nett/acme"),
        ("--module team/net/acme", "then `@` and the version"),
        ("--module ./net@2", "a local module has no releases"),
        ("--module team/net/acme@9", "the newest team/net/acme 9.x is unknown"),
        ("--module team/net/acme@3.1.0", "team/net/acme has no release 3.1.0"),
        ("--module team/net/acme@1", "2.1.0 → 1.x is a downgrade"),
        ("--module team/net/acme@3 --module team/net/acme@2", "named twice"),
        (
            "--module team/net/acme@3 --provider acme@2.5.0",
            "main.tf:1: module.net: team/net/acme 3.2.0 requires acme `>= 3.0.0`",
        ),
        ("--module team/net/acme@2.2.0 --provider acme@3", "requires acme `>= 2.6.0, < 3.0.0`"),
        ("--module git::https://me:made-up@example.com/net.git?ref=v1@2", "leave the `ref` out"),
        ("--base HEAD", "needs git"),
    ] {
        upgrade(&sandbox, &Vec::from_iter(args.split(' '))).exits(1).says(why).never_says("made-up");
        assert_eq!(sandbox.files(), files, "{args}");
    }
    sandbox.write("main.tf", call("net", "1.0.0"));
    upgrade(&sandbox, &["--module", "team/net/acme@2.0.0"]).exits(1).says("known to be broken. Its plan fails.");
    upgrade(&sandbox, &["--module", "team/net/acme@3.9.0"]).exits(2).says("The packs know no release 3.9.0");
}

#[test]
fn a_call_that_no_release_can_help_is_left_with_the_reason() {
    let sandbox = project(&call("net", "2.1.0"));
    let table = format!("../packs/modules/{NET}/v3/releases.tsv");
    sandbox.replace(&table, "acme >= 3.0", "acme >= 3.4");
    let run = sandbox.hop(&["--to", "3.1.0"]).exits(2).says("its release 2.1.0 requires acme `>= 1.0.0, < 3.0.0`");
    run.says("No later release works either: 3.0.0 requires acme `>= 3.4.0`");
    assert_eq!(sandbox.read("main.tf"), call("net", "2.1.0"));
}

#[test]
fn a_release_that_needs_a_newer_terraform_says_so() {
    let sandbox = project(&(call("net", "1.0.0") + "terraform {\n  required_version = \"~> 1.1.0\"\n}\n"));
    upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(2).says("needs Terraform 1.2.0 or newer");
}

#[test]
fn the_download_says_which_release_a_call_is_on_unless_it_is_stale() {
    let stale = requires("< 2.0");
    for data_dir in [".terraform", "data"] {
        let mut sandbox = project(&call("net", "~> 1.0"));
        download(&sandbox, data_dir, NET, "1.0.0", &stale);
        let run = upgrade(sandbox.set_env("TF_DATA_DIR", data_dir), &["-p", "acme@2.5.0", "--format", "json"]).exits(0);
        assert_eq!(moves(&run), ["1.0.0 2.1.0"]);
        assert_eq!(sandbox.read(&format!("{data_dir}/modules/net/main.tf")), stale);
        assert!(!sandbox.read(LOCK).contains("< 2.0"), "{}", sandbox.read(LOCK));
        sandbox.hop(&["--to", "2.5.0"]).exits(0).never_says("blocks").never_says("still of");
    }
    let sandbox = project(&call("net", "2.1.0"));
    download(&sandbox, ".terraform", NET, "1.0.0", &stale);
    sandbox.hop(&["--to", "2.5.0"]).exits(0).says("asks for 2.1.0, and its download is still of 1.0.0");
}

#[test]
fn a_download_is_judged_by_its_code_as_well_as_its_constraints() {
    let other = call("net", "1.0.0").replace(NET, "team/other/acme");
    let code = |floor, argument| requires(floor) + &format!("resource \"acme_box\" \"a\" {{\n  {argument} = 1\n}}\n");
    let sandbox = project(&other);
    download(&sandbox, ".terraform", "team/other/acme", "1.0.0", &code(">= 1.0", "colour"));
    let run = sandbox.hop(&["--to", "2.5.0", "--dry-run"]).exits(2);
    run.says("has code that acme 2 does not accept: `color` of `acme_box.a` in its main.tf");

    // Code that is written for the target has none of the old defaults.
    let disk = code(">= 2.0", "color") + "resource \"acme_disk\" \"a\" {}\n";
    download(&sandbox, ".terraform", "team/other/acme", "1.0.0", &disk);
    sandbox.hop(&["--to", "2.5.0"]).exits(0).never_says("tfhop/module");
}

#[test]
fn a_git_ref_keeps_its_style_and_what_was_not_compared_is_said() {
    let source =
        |reference| format!("git::https://me:made-up-token@git.test/team/all.git//net?depth=1&ref={reference}");
    let code = |reference| format!("module \"net\" {{\n  source = \"{}\"\n}}\n", source(reference));
    let sandbox = project(&code("net/v1.2.0"));
    let goal = |version| format!("git@git.test:team/all.git@{version}");
    upgrade(&sandbox, &["--module", &goal("1.3.0")]).exits(0).never_says("made-up-token");
    assert_eq!(sandbox.read("main.tf"), code("net/v1.3.0"));
    upgrade(&sandbox, &["--module", &goal("2.0.0")])
        .exits(2)
        .says("the two were not compared")
        .never_says("made-up-token");

    sandbox.write("main.tf", code("main"));
    upgrade(&sandbox, &["--module", &goal("3.0.0")]).exits(2).says("`main` is no release tag");
    assert_eq!(sandbox.read("main.tf"), code("main"));
}

#[test]
fn the_repository_of_a_published_module_gets_its_packs() {
    let code = |tag, input| {
        format!("module \"net\" {{\n  source = \"github.com/team/terraform-acme-net?ref={tag}\"\n  {input} = 1\n}}\n")
    };
    let sandbox = project(&code("v1.0.0", "cidr"));
    sandbox.hop(&["--to", "2.5.0"]).exits(0);
    assert_eq!(sandbox.read("main.tf"), code("v2.1.0", "range"));
}

#[test]
fn a_provider_without_packs_needs_no_hop_where_its_range_is_open() {
    for (range, status) in [("~> 2.1", 1), (">= 2.1", 0)] {
        let own = requires(range).replace("acme", "dice") + "resource \"dice_roll\" \"a\" {}\n";
        let sandbox = project(&(call("net", "1.0.0") + &own));
        for major in [2, 3] {
            let file = format!("../packs/modules/{NET}/v{major}/releases.tsv");
            sandbox.write(&file, sandbox.read(&file).replace(", < 3.0\n", ", < 3.0\thashicorp/dice >= 3.1\n"));
        }
        let run = upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(status);
        run.says(if status == 0 { "team/net/acme 1.0.0 → 2.1.0" } else { "no rule pack for dice 2 → 3" });
        assert!(sandbox.read("main.tf").contains(range));
    }
}

#[test]
fn base_takes_each_root_as_far_as_it_was_raised() {
    let sandbox = project("");
    for name in ["one", "two", "three"] {
        sandbox.write(&format!("{name}/main.tf"), root("1.2.0") + crate::support::acme::BOX);
    }
    sandbox.commit();
    sandbox.replace("one/main.tf", "1.2.0", "2.5.0");
    sandbox.replace("two/main.tf", "1.2.0", "3.1.0");
    let untouched = sandbox.read("three/main.tf");
    upgrade(&sandbox, &["--base", "HEAD"]).exits(0).says("acme 1.2.0 → 2.5.0, acme 1.2.0 → 3.1.0");
    assert!(sandbox.read("one/main.tf").contains("\"2.5.0\"") && sandbox.read("three/main.tf") == untouched);
    assert_ne!(sandbox.read("one/main.tf").replace("2.5.0", "1.2.0"), untouched);
}

#[test]
fn base_sees_a_wider_range_and_a_provider_that_only_the_lock_file_names() {
    let sandbox = project("");
    sandbox.write("open/main.tf", root("~> 1.2") + crate::support::acme::BOX);
    sandbox.write("locked/main.tf", "module \"m\" {\n  source = \"https://example.test/m.zip\"\n}\n");
    sandbox.write(&format!("locked/{LOCK}"), locked("acme", "1.2.0"));
    sandbox.commit();
    sandbox.replace(&format!("locked/{LOCK}"), "1.2.0", "2.5.0");
    upgrade(&sandbox, &["locked", "--base", "HEAD"]).says("acme 1.2.0 → 2.5.0");
    sandbox.replace("open/main.tf", "~> 1.2", ">= 1.2");
    upgrade(&sandbox, &["open", "--base", "HEAD"]).exits(1).says("has lost its upper bound");
    sandbox.replace("open/main.tf", ">= 1.2", ">= 1.2, < 3.0");
    upgrade(&sandbox, &["open", "--base", "HEAD"]).exits(0).says("acme 1.2.0 → 2.");
}

#[test]
fn base_finishes_what_a_bot_began() {
    let sandbox = project(&(call("net", "1.0.0") + crate::support::acme::BOX));
    sandbox.commit();
    upgrade(&sandbox, &["--base", "HEAD"]).exits(0).says("No provider's version was raised since HEAD");
    sandbox.replace("main.tf", "1.0.0", "2.1.0");
    upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(0).says("run again with --base");
    sandbox.replace("versions.tf", "~> 1.0", "~> 2.5");
    sandbox.replace(LOCK, "1.2.0", "2.5.0");
    sandbox.commit();

    upgrade(&sandbox, &["--base", "HEAD~1"]).exits(0).says("acme 1.2.0 → 2.5.0, team/net/acme 1.0.0 → 2.1.0");
    let (code, files) = (sandbox.read("main.tf"), sandbox.files());
    assert!(code.contains("range") && code.contains("color "), "{code}");
    upgrade(&sandbox, &["--base", "HEAD~1"]).exits(0);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_terragrunt_unit_is_a_call_too() {
    let unit = |version, input| {
        format!("terraform {{\n  source = \"tfr:///{NET}?version={version}\"\n}}\n\ninputs = {{\n  {input} = 1\n}}\n")
    };
    let sandbox = project("");
    sandbox.write("live/terragrunt.hcl", unit("1.0.0", "cidr"));
    sandbox.commit();
    upgrade(&sandbox, &["live", "--module", "team/net/acme@2.1.0"]).exits(0);
    assert_eq!(sandbox.read("live/terragrunt.hcl"), unit("2.1.0", "range"));

    sandbox.tfhop(&["undo", "live"]).exits(0);
    sandbox.write("live/terragrunt.hcl", unit("2.1.0", "cidr"));
    upgrade(&sandbox, &["live", "--base", "HEAD"]).exits(0);
    assert_eq!(sandbox.read("live/terragrunt.hcl"), unit("2.1.0", "range"));
}

#[test]
fn a_root_outside_the_run_that_shares_a_moved_call_is_named() {
    let sandbox = project("");
    for name in ["one", "two"] {
        sandbox.write(&format!("{name}/main.tf"), root("~> 1.0") + &crate::support::acme::calls("../shared"));
    }
    sandbox.write("shared/main.tf", call("net", "1.0.0"));
    sandbox.commit();
    upgrade(&sandbox, &["one", "--module", "team/net/acme@3"])
        .exits(1)
        .says("`../two` calls `../shared` and stays on acme");
    upgrade(&sandbox, &["one", "--module", "team/net/acme@2.1.0"]).exits(2).says("`../two` runs this code too");
}

#[test]
fn status_shows_the_present_needed_and_newest_release() {
    let sandbox = project(&call("net", "~> 1.0"));
    let run = sandbox
        .tfhop(&["status", "--offline"])
        .exits(0)
        .says("module address present needed newest net team/net/acme 1.4.0 3.2.0 3.2.0");
    run.says("blocked by module.net (main.tf:1), which fails on acme 2.5.0 (It sets `colour`); its version 2.1.0 is the first");
    let status = sandbox.tfhop(&["status", "--offline", "--format", "json"]).json();
    assert_eq!(status["roots"][0]["providers"][0]["hops"][0]["blocked_by"][0]["needed"], "2.1.0");
}

/// Lists one download in a root, without its files.
fn list_download(sandbox: &Sandbox, root: &str, listed: Value) {
    sandbox.write(&format!("{root}/.terraform/modules/modules.json"), json!({ "Modules": listed }).to_string());
}

#[test]
fn a_git_download_that_is_older_than_the_ref_is_noticed() {
    let source = |tag| format!("git::https://github.com/team/terraform-acme-net.git?ref={tag}");
    let sandbox = project(&format!("module \"net\" {{\n  source = \"{}\"\n}}\n", source("v2.1.0")));
    list_download(&sandbox, ".", json!([{"Key": "net", "Source": source("v1.0.0"), "Dir": "gone"}]));
    upgrade(&sandbox, &["--module", "team/net/acme@3"]).says("asks for 2.1.0, and its download is still of 1.0.0");
}

#[test]
fn a_list_of_downloads_that_cannot_be_read_is_named() {
    let sandbox = project(&call("net", "~> 1.0"));
    sandbox.write(".terraform/modules/modules.json", "{\"Modules\": \"made-up-token");
    let run = upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(0).never_says("made-up-token");
    run.says("modules.json cannot be read");
}

#[test]
fn roots_that_downloaded_different_majors_of_a_shared_call_get_no_edit() {
    for versions in [["1.0.0", "2.1.0"], ["2.1.0", "1.0.0"]] {
        let sandbox = project("");
        sandbox.write("shared/main.tf", call("net", ">= 1.0"));
        for (name, version) in ["one", "two"].into_iter().zip(versions) {
            sandbox
                .write(&format!("{name}/main.tf"), root("~> 1.0") + "module \"app\" {\n  source = \"../shared\"\n}\n");
            sandbox.write(&format!("{name}/.terraform/modules/net/main.tf"), "");
            let net = json!({"Key": "app.net", "Source": NET, "Version": version, "Dir": ".terraform/modules/net"});
            list_download(&sandbox, name, json!([{"Key": "app", "Source": "../shared", "Dir": "../shared"}, net]));
        }
        upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(2).says("has downloaded 1.0.0 for it");
        assert_eq!(sandbox.read("shared/main.tf"), call("net", ">= 1.0"));
    }
}

#[test]
fn a_record_does_not_stand_in_for_edits_that_are_not_there() {
    let sandbox = project(&call("net", "1.0.0"));
    sandbox.commit();
    upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(0);
    let upgraded = sandbox.read("main.tf");
    sandbox.write("main.tf", call("net", "2.1.0"));
    upgrade(&sandbox, &["--base", "HEAD"]).exits(0);
    assert_eq!(sandbox.read("main.tf"), upgraded);
}

#[test]
fn base_goes_on_from_where_a_recorded_run_ended() {
    let code = |tag| format!("module \"net\" {{\n  source = \"git::https://git.test/net.git?ref={tag}\"\n}}\n");
    let sandbox = project(&code("v0.1.0"));
    upgrade(&sandbox, &["--module", "git::https://git.test/net.git@0.2.0"]).exits(2);
    sandbox.commit();
    sandbox.write("main.tf", code("v0.3.0"));
    assert_eq!(moves(&upgrade(&sandbox, &["--base", "HEAD", "--format", "json"]).exits(2)), ["0.2.0 0.3.0"]);

    // The rules up to the record's release have run since the commit, and must not run twice.
    let sandbox = project(&call("net", "1.0.0"));
    sandbox.commit();
    upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(0);
    sandbox.replace("main.tf", "2.1.0", "3.2.0");
    assert_eq!(moves(&upgrade(&sandbox, &["--base", "HEAD", "--format", "json"])), ["2.1.0 3.2.0"]);
}

#[test]
fn base_follows_a_call_that_was_renamed_or_respelled() {
    let from_git = "module \"b\" {\n  source = \"github.com/team/terraform-acme-net?ref=v1.0.0\"\n  cidr   = 1\n}\n";
    let sandbox = project(&(call("a", "1.0.0") + from_git));
    sandbox.commit();
    let moved = |from, to| format!("moved {{\n  from = module.{from}\n  to   = module.{to}\n}}\n");
    sandbox.write("main.tf", [call("c", "2.1.0"), call("b", "2.1.0"), moved("a", "x"), moved("x", "c")].concat());
    upgrade(&sandbox, &["--base", "HEAD"]).exits(0);
    let files = sandbox.files();
    assert_eq!(sandbox.read("main.tf").matches("range").count(), 2);
    upgrade(&sandbox, &["--base", "HEAD"]).exits(0);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn base_reports_a_changed_call_whose_old_release_it_cannot_tell() {
    let git = |tag| format!("module \"net\" {{\n  source = \"github.com/team/terraform-acme-net?ref={tag}\"\n}}\n");
    for (old, new, status, why) in [
        (call("net", ">= 1.0"), call("net", "~> 3.2"), 2, "there allows several majors"),
        (git("main"), git("v2.1.0"), 2, "its release there is unknown"),
        (call("net", "1.0.0"), call("other", "2.1.0"), 2, "If it is what `module.net` on 1.0.0 has become"),
        (call("net", "1.0.0").replace("team/", "fork/"), call("net", "2.1.0"), 0, "it had another source there"),
    ] {
        let sandbox = project(&old);
        sandbox.commit();
        sandbox.write("main.tf", &new);
        upgrade(&sandbox, &["--base", "HEAD"]).exits(status).says(why);
        assert_eq!(sandbox.read("main.tf"), new);
    }
}

#[test]
fn an_object_that_may_be_null_is_not_looped_over() {
    let code = call("net", "1.0.0").replace("cidr    = \"10.0.0.0/16\"", "tags    = var.tags");
    let sandbox =
        project(&(code + "variable \"tags\" {\n  default = null\n}\nvariable \"name\" {\n  default = null\n}\n"));
    sandbox.replace("main.tf", "  tags ", "  name    = var.name\n  tags ");
    let rule = "[[rule]]\nmodule = \".\"\nmove = \"name\"\nto = \"tags.Name\"\n";
    sandbox.write(&format!("../packs/modules/{NET}/v2/rules.toml"), rule);
    upgrade(&sandbox, &["--module", "team/net/acme@2.1.0"]).exits(0);
    assert!(sandbox.read("main.tf").contains(" in merge({}, var.tags) :"), "{}", sandbox.read("main.tf"));
}
