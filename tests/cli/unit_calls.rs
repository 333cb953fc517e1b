//! Terragrunt units whose source is a published module, offline.

use crate::support::acme::{LOCK, locked};
use crate::support::{Run, Sandbox};

const NET: &str = "team/net/acme";
const RULES: &str = r#"
[[rule]]
module = "."
move = "cidr"
to = "range"

[[rule]]
module = "."
move = "net_name"
to = "name"

[[rule]]
module = "."
remove = "classic"
note = "It had no effect."

[[rule]]
module = "."
set = "dns"
value = "false"
note = "The default became true."

[[rule]]
module = "."
move = "output.net_id"
to = "output.id"
"#;

const CHANGES: &str = "# tfhop changes, format 1: team/net/acme 1.4.0 -> 2.1.0\nblock\ttype\tpath\tchange\told\tnew\n\
                       module\t.\tname\tnew-default\t\"\"\nmodule\t.\toutput.net_id\tremoved\n\
                       module\t.\ttier\tnew-default\t\"basic\"\n";

fn source(version: &str) -> String {
    format!("terraform {{\n  source = \"tfr:///{NET}?version={version}\"\n}}\n")
}

fn include(name: &str) -> String {
    format!("include \"{name}\" {{\n  path = \"../{name}.hcl\"\n}}\n")
}

/// Units on acme 1, with a pack for the module's major 2.
fn estate(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::acme(files);
    for dir in files.iter().filter_map(|(name, _)| name.strip_suffix("/terragrunt.hcl")) {
        sandbox.write(&format!("{dir}/{LOCK}"), locked("acme", "1.2.0"));
    }
    let dir = format!("../packs/modules/{NET}/v2");
    let header = format!("format = 1\nmodule = \"{NET}\"\naddresses = [\"example.test/team/net\"]\n");
    let releases = ["1.4.0", "2.1.0"].map(|release| format!("{release}\t*\tterraform >= 1.0\thashicorp/acme >= 1.0\n"));
    sandbox.write(&format!("{dir}/pack.toml"), header);
    sandbox.write(&format!("{dir}/releases.tsv"), format!("# tfhop releases, format 1\n{}", releases.concat()));
    sandbox.write(&format!("{dir}/rules.toml"), RULES);
    sandbox
}

fn upgrade(sandbox: &Sandbox) -> Run {
    sandbox.tfhop(&["upgrade", "--no-verify", "--module", &format!("{NET}@2")])
}

#[test]
fn the_version_and_the_inputs_are_rewritten_where_they_stand() {
    let inputs = "inputs = {\n  # The office.\n  cidr    = local.cidr # agreed\n  classic = true\n  other   = 1\n}\n";
    let sandbox = estate(&[("net/terragrunt.hcl", &(source("1.4.0") + inputs))]);
    upgrade(&sandbox).exits(0).never_says("terragrunt-source\"").never_says("tfhop_");
    let report = sandbox.tfhop(&["report", "--format", "json"]).json();
    let pin = report["findings"].as_array().unwrap().iter().find(|finding| finding["pinned"] == true).unwrap();
    assert_eq!(pin["code"], "  dns   = false");
    let text = sandbox.read("net/terragrunt.hcl");
    let start = "inputs = {\n  # The office.\n  range = local.cidr # agreed\n  other = 1\n";
    assert!(text.starts_with(&(source("2.1.0") + start)) && text.ends_with("= false\n}\n"), "{text}");

    let files = sandbox.files();
    upgrade(&sandbox).exits(0);
    assert_eq!(sandbox.files(), files);
}

#[test]
fn a_pin_finds_its_place_in_every_form_of_inputs() {
    for (before, after) in [
        ("", "\ninputs = {\n  dns = false\n}\n"),
        ("inputs = {}\n", "inputs = {\n  dns = false\n}\n"),
        ("inputs = { cidr = \"a\" }\n", "inputs = {\n  range = \"a\"\n  dns   = false\n}\n"),
        (
            "inputs = { cidr = 1, classic = 2, other = 3 }\n",
            "inputs = {\n  range = 1\n  other = 3\n  dns   = false\n}\n",
        ),
        (
            "locals {\n  all = { cidr = 1 }\n}\ninputs = local.all\n",
            "locals {\n  all = { cidr = 1 }\n}\ninputs = merge(local.all, {\n  range = local.all.cidr\n  dns   = false\n})\n",
        ),
    ] {
        let sandbox = estate(&[("net/terragrunt.hcl", &(source("1.4.0") + before))]);
        upgrade(&sandbox).exits(0);
        assert_eq!(sandbox.read("net/terragrunt.hcl"), source("2.1.0") + after);
    }
}

#[test]
fn what_all_its_units_share_is_edited_once_and_anything_else_in_the_unit() {
    let common = "locals {\n  release = \"v1.4.0\"\n}\nterraform {\n  source = \"git::https://example.test/team/net.git?ref=${local.release}\"\n}\n\
                  inputs = {\n  cidr = \"a\"\n  dns  = true\n}\n";
    let (parent, unit) = ("inputs = {\n  net_name = \"shop\"\n}\n", include("parent") + &include("common"));
    let other = include("parent");
    let sandbox = estate(&[
        ("common.hcl", common),
        ("parent.hcl", parent),
        ("a/terragrunt.hcl", &unit),
        ("b/terragrunt.hcl", &unit),
        ("other/terragrunt.hcl", &other),
        ("other/main.tf", "variable \"net_name\" {}\n"),
    ]);
    sandbox.tfhop(&["upgrade", "--no-verify", "--module", "git::https://example.test/team/net.git@2"]).exits(0);
    assert_eq!(
        sandbox.read("common.hcl"),
        common.replace("v1.4.0", "v2.1.0").replace("cidr =", "range =").replace("dns  =", "dns   =")
    );
    assert_eq!(sandbox.read("parent.hcl"), parent);
    assert_eq!(sandbox.read("b/terragrunt.hcl"), unit + "\ninputs = {\n  name = \"shop\"\n}\n");
}

#[test]
fn an_input_that_cannot_be_written_or_seen_is_a_manual_item() {
    let unit = include("parent") + &source("1.4.0");
    let sandbox = estate(&[
        ("parent.hcl", "inputs = {\n  cidr = get_env(\"CIDR\")\n}\n"),
        ("a/terragrunt.hcl", &unit),
        ("b/terragrunt.hcl", &(source("1.4.0") + "inputs = jsondecode(run_cmd(\"inputs\"))\n")),
        ("c/terragrunt.hcl", &source("1.4.0")),
        ("c/terraform.tfvars", "net_name = \"shop\"\n"),
        ("other/terragrunt.hcl", &include("parent")),
        ("other/main.tf", "variable \"cidr\" {}\n"),
    ]);
    let run = upgrade(&sandbox).exits(2).says("must now pass `range = get_env(\"CIDR\")`");
    run.says("may set inputs that tfhop cannot see").says("c/terraform.tfvars:1");
}

#[test]
fn a_parents_input_does_not_take_over_a_new_name_in_silence() {
    let unit = include("parent") + &source("1.4.0") + "inputs = {\n  net_name = \"net\"\n}\n";
    let files = [("parent.hcl", "inputs = {\n  name = \"shop\"\n}\n"), ("a/terragrunt.hcl", &unit)];
    upgrade(&estate(&files)).exits(2).says("Another input has become `name`");
}

#[test]
fn a_renamed_output_is_followed_into_inputs_templates_and_mocks() {
    let app = "dependency \"net\" {\n  config_path  = \"../net\"\n  mock_outputs = { net_id = \"mock\" }\n}\n\
               generate \"net\" {\n  path     = \"net.tf\"\n  contents = <<EOT\nlocals {\n  net = \"${dependency.net.outputs.net_id}\"\n}\nEOT\n}\n\
               inputs = {\n  nets = [dependency.net.outputs.net_id]\n}\n";
    let sandbox = estate(&[("net/terragrunt.hcl", &source("1.4.0")), ("app/terragrunt.hcl", app), ("app/main.tf", "")]);
    upgrade(&sandbox).exits(0);
    assert_eq!(sandbox.read("app/terragrunt.hcl"), app.replace("net_id", "id"));
}

#[test]
fn a_unit_outside_the_run_that_reads_a_changed_output_is_named() {
    let reads = |output| {
        format!(
            "dependency \"net\" {{\n  config_path = \"../net\"\n}}\ninputs = {{ a = dependency.net.outputs.{output} }}\n"
        )
    };
    let (app, other) = (reads("net_id"), reads("zone"));
    let sandbox = estate(&[
        ("net/terragrunt.hcl", &source("1.4.0")),
        ("app/terragrunt.hcl", &app),
        ("app/main.tf", ""),
        ("other/terragrunt.hcl", &other),
        ("other/main.tf", ""),
    ]);
    sandbox.write(&format!("../packs/modules/{NET}/v2/changes.tsv"), CHANGES);
    sandbox.commit();
    let run = sandbox.tfhop(&["upgrade", "net", "--no-verify", "--module", &format!("{NET}@2")]);
    run.exits(2).says("`../app` is outside this run and reads the output `net_id`").never_says("../other");
}

#[test]
fn an_input_that_only_the_new_release_reads_is_a_manual_item_unless_a_rule_replaces_it() {
    let unit = include("parent") + &source("1.4.0") + "inputs = {\n  net_name = \"net\"\n}\n";
    let parent = "inputs = {\n  name = \"shop\"\n  tier = \"gold\"\n}\n";
    let sandbox = estate(&[
        ("parent.hcl", parent),
        ("a/terragrunt.hcl", &unit),
        ("other/terragrunt.hcl", &include("parent")),
        ("other/main.tf", ""),
    ]);
    sandbox.write(&format!("../packs/modules/{NET}/v2/changes.tsv"), CHANGES);
    upgrade(&sandbox).exits(2).says("The old release ignored `tier`").never_says("ignored `name`");
    assert!(sandbox.read("a/terragrunt.hcl").contains("  name = \"net\"\n"));
    assert_eq!(sandbox.read("parent.hcl"), parent);
}

#[test]
fn a_unit_whose_release_cannot_be_edited_stays_whole() {
    let net = source("${get_env(\"RELEASE\", \"1\")}.4.0") + "inputs = {\n  cidr = \"a\"\n}\n";
    let app =
        "dependency \"net\" {\n  config_path = \"../net\"\n}\ninputs = {\n  net = dependency.net.outputs.net_id\n}\n";
    let sandbox = estate(&[("net/terragrunt.hcl", &net), ("app/terragrunt.hcl", app), ("app/main.tf", "")]);
    upgrade(&sandbox).exits(2).says("The unit stays on team/net/acme 1.4.0");
    assert_eq!([sandbox.read("net/terragrunt.hcl"), sandbox.read("app/terragrunt.hcl")], [&net, app]);
}

#[test]
fn a_stack_gives_the_release_through_its_values() {
    let stack = "unit \"net\" {\n  source = \"../units/net\"\n  path   = \"net\"\n  values = { release = \"1.4.0\", cidr = \"a\" }\n}\n";
    let unit = source("${values.release}") + "inputs = {\n  cidr = values.cidr\n  dns  = true\n}\n";
    let sandbox = estate(&[("live/terragrunt.stack.hcl", stack), ("units/net/terragrunt.hcl", &unit)]);
    upgrade(&sandbox).exits(0);
    assert_eq!(sandbox.read("live/terragrunt.stack.hcl"), stack.replace("1.4.0", "2.1.0"));
    assert!(sandbox.read("units/net/terragrunt.hcl").contains("range = values.cidr"));
}

#[test]
fn an_input_that_another_unit_reads_keeps_its_old_name_beside_the_new() {
    let net = source("1.4.0") + "inputs = {\n  cidr = \"a\"\n  dns  = true\n}\n";
    for (read, is_kept) in [
        ("merge(local.net.inputs, { a = 1 })", true),
        ("{ a = local.net.inputs.cidr }", true),
        ("{ a = local.net[\"inputs\"][\"cidr\"] }", true),
        ("{ a = lookup(local.net.inputs, \"cidr\", null) }", true),
        ("{ a = [for one in [local.net] : one.inputs.cidr] }", true),
        ("{ a = local.net.inputs.dns }", false),
        ("read_terragrunt_config(\"../other.hcl\").inputs", false),
    ] {
        let app =
            format!("locals {{\n  net = read_terragrunt_config(\"../net/terragrunt.hcl\")\n}}\ninputs = {read}\n");
        let files =
            [("net/terragrunt.hcl", &*net), ("app/terragrunt.hcl", &app), ("app/main.tf", ""), ("other.hcl", "")];
        let sandbox = estate(&files);
        let run = upgrade(&sandbox).exits(0);
        assert_eq!(run.said().contains("it now gets `range` too"), read.starts_with("merge"), "{read}");
        let text = sandbox.read("net/terragrunt.hcl");
        assert!(text.contains("range = \"a\"") && text.contains("cidr") == is_kept, "{read}: {text}");
        upgrade(&sandbox).exits(0);
        assert_eq!(sandbox.read("net/terragrunt.hcl"), text);
    }

    let parent = "inputs = {\n  cidr = \"a\"\n}\n";
    let unit = include("parent").replace("}\n", "  expose = true\n}\n")
        + &source("1.4.0")
        + "inputs = {\n  tags = { a = include.parent.inputs[\"cidr\"] }\n}\n";
    let sandbox = estate(&[("parent.hcl", parent), ("net/terragrunt.hcl", &unit)]);
    upgrade(&sandbox).exits(0);
    assert!(sandbox.read("parent.hcl") == parent && sandbox.read("net/terragrunt.hcl").contains("range = \"a\""));
}

#[test]
fn the_choices_of_a_source_move_together_or_not_at_all() {
    let unit = |then: &str, otherwise: &str| {
        format!(
            "locals {{\n  release = \"1.4.0\"\n}}\nterraform {{\n  source = get_env(\"A\", \"\") == \"\" ? \"{then}\" : \
             \"{otherwise}\"\n}}\ninputs = {{\n  cidr = \"a\"\n}}\n"
        )
    };
    let at = |release: &str| format!("tfr:///{NET}?version={release}");
    let apart = unit(&at("1.4.0"), &at("1.3.0"));
    let sandbox = estate(&[("net/terragrunt.hcl", &apart)]);
    upgrade(&sandbox).exits(2).says("The unit stays on team/net/acme 1.4.0");
    assert_eq!(sandbox.read("net/terragrunt.hcl"), apart);

    let together = unit(&at("${local.release}"), &at("${local.release}").replace("///", "//mirror.test/"));
    let (local, unknown) = (unit("../code", &at("1.4.0")), "terraform {\n  source = run_cmd(\"source\")\n}\n");
    let sandbox = estate(&[
        ("net/terragrunt.hcl", &together),
        ("local/terragrunt.hcl", &local),
        ("code/main.tf", ""),
        ("unknown/terragrunt.hcl", unknown),
    ]);
    upgrade(&sandbox).exits(2).says("only the first choice").says("only the local path").says("cannot work out");
    assert!(["\"2.1.0\"", "range ="].iter().all(|text| sandbox.read("net/terragrunt.hcl").contains(text)));
}
