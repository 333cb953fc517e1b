//! `tfhop rules check`, and the list of changes as a safety net.

use serde_json::{Value, json};

use crate::rules_format::with_rules;
use crate::support::Sandbox;

/// Each type is `name: a b! c? d.e`: optional, required and read-only strings, and a nested block. `:bool` and the
/// like after a name give another type.
pub fn schema(types: &[&str]) -> String {
    let mut resources = json!({});
    for (name, fields) in types.iter().filter_map(|text| text.split_once(": ")) {
        for field in fields.split(' ').chain(["id?"]) {
            let (path, kind) = field.split_once(':').unwrap_or((field, "string"));
            let mode = if path.ends_with('!') {
                "required"
            } else if path.ends_with('?') {
                "computed"
            } else {
                "optional"
            };
            let mut names: Vec<_> = path.trim_end_matches(['!', '?']).split('.').collect();
            let leaf = names.pop().unwrap();
            let block = names.into_iter().fold(&mut resources[name]["block"], |block, name| {
                block["block_types"][name]["nesting_mode"] = json!("list");
                &mut block["block_types"][name]["block"]
            });
            let kind = if matches!(kind, "list" | "set") { json!([kind, "string"]) } else { json!(kind) };
            block["attributes"][leaf] = json!({ "type": kind, mode: true });
        }
    }
    let provider = json!({ "resource_schemas": resources });
    json!({ "format_version": "1.0", "provider_schemas": { "registry.terraform.io/hashicorp/cloud": provider } })
        .to_string()
}

/// A pack with these rules, the schemas of 1.0.0 and 2.0.0, and the list of changes between them.
pub fn pack(rules: &str, old: &[&str], new: &[&str]) -> Sandbox {
    let sandbox = with_rules("");
    sandbox.write("schemas/cloud-1.0.0.json", schema(old));
    sandbox.write("schemas/cloud-2.0.0.json", schema(new));
    let draft = "rules draft -p cloud --from 1.0.0 --to 2.0.0 --schemas schemas --no-probe";
    sandbox.tfhop(&draft.split(' ').collect::<Vec<_>>()).exits(0);
    sandbox.write("rules/cloud/v2/drafts.toml", "");
    sandbox.write("rules/cloud/v2/main.toml", rules);
    sandbox
}

const CHECK: [&str; 6] = ["rules", "check", "--rules", "rules", "--schemas", "schemas"];

fn checked(sandbox: &Sandbox) -> Value {
    sandbox.tfhop(&[&CHECK[..], &["--format", "json"]].concat()).json()["packs"][0].take()
}

fn problems(sandbox: &Sandbox) -> Vec<String> {
    let line = |problem: &Value| format!("{}: {}", problem["line"], problem["message"].as_str().unwrap());
    checked(sandbox)["problems"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn counts_each_change_once() {
    let rules = "rule = [
        { resource = 'cloud_a', move = 'old_name', to = 'new_name' },
        { resource = 'cloud_a', flag = 'retired', manual = 'Use another service.' },
        { resource = 'cloud_a', remove = 'drafted', note = 'x', draft = true },
        { resource = 'cloud_a', remove = 'later', note = 'x', removed = '3.0.0' },
        { resource = 'cloud_a', flag = true, review = 'This is about something else.' },
    ]
    harmless = [{ resource = 'cloud_*', path = 'size', reason = 'Terraform converts it.' }]";
    let old = ["cloud_a: old_name retired drafted later size zones:list"];
    let sandbox = pack(rules, &old, &["cloud_a: new_name! size:number zones:set"]);
    let pack = checked(&sandbox);
    let counts = ["rewritten", "rewritten_by_engine", "flagged", "harmless", "unaccounted"].map(|key| &pack[key]);
    assert_eq!(counts, [3, 1, 1, 1, 2]);
    let run = sandbox.tfhop(&CHECK).exits(1).says("cloud_a.drafted (removed)").says("is still a draft");
    run.says("cloud_a.later (removed)").says("is not required in this hop").says("errors: 0");
}

#[test]
fn paths_must_exist_on_both_sides() {
    let rules = "rule = [
        { resource = 'cloud_a', move = 'colour', to = 'colr' },
        { resource = 'cloud_a', remove = 'disk.sise', note = 'x' },
        { resource = 'cloud_aa', flag = true, review = 'x' },
        { resource = 'cloud_a', set = 'tier', value = 'basic' },
        { resource = 'cloud_a', set = 'arn', value = '1' },
        { resource = 'cloud_a', move = 'beta', to = 'gamma', unchecked = 'beta only' },
        { resource = 'cloud_a', move = 'first', to = 'second' },
        { resource = 'cloud_a', move = 'second', to = 'third' },
    ]";
    let sandbox = pack(rules, &["cloud_a: colour disk.size tier first"], &["cloud_a: color disk.size tier arn? third"]);
    assert_eq!(
        problems(&sandbox),
        [
            "2: `cloud_a.colr` does not exist (2.0.0)",
            "3: `cloud_a.disk.sise` is not in the schema",
            "4: the old schema has no resource `cloud_aa`",
            "5: `basic` is not defined",
            "6: `cloud_a.arn` is read-only (2.0.0)",
        ]
    );
    sandbox.tfhop(&CHECK).exits(1).says("did you mean `color`?").says("did you mean `size`?");
}

#[test]
fn a_rule_may_not_write_what_an_earlier_target_lacks() {
    let rule = "[[rule]]\nresource = 'cloud_a'\nmove = 'a'\nto = 'b'\n";
    let sandbox = pack(rule, &["cloud_a: a"], &["cloud_a: a"]);
    sandbox.write("schemas/cloud-2.5.0.json", schema(&["cloud_a: b"]));
    assert_eq!(problems(&sandbox), ["1: `cloud_a.b` does not exist (2.0.0)"]);
    sandbox.write("rules/cloud/v2/main.toml", format!("{rule}removed = '2.5.0'\n"));
    sandbox.tfhop(&CHECK).exits(0);
}

#[test]
fn a_replaced_type_must_be_covered_in_full() {
    let rule = "[[rule]]\nresource = 'cloud_a'\nretype = 'cloud_b'\n";
    let sandbox = pack(rule, &["cloud_a: name! sku.tier url? zones:list"], &["cloud_b: name! plan! zones:set"]);
    assert_eq!(
        problems(&sandbox),
        [
            "1: `cloud_b.plan` is required, and nothing is sure to supply it (2.0.0)",
            "1: `cloud_b.sku` does not exist, but the old block has it (2.0.0)",
            "1: `cloud_b.url` does not exist, but the old block has it (2.0.0)",
            "1: `cloud_b.zones` is set(string), but the old value is list(string) (2.0.0)",
        ]
    );
    let then = "then = [
        { move = 'sku.tier', to = 'plan', default = '\"Free\"' },
        { remove = 'sku', note = 'Its argument moved up.' },
        { flag = 'url', manual = 'Build it from the name.' },
        { convert = 'zones', becomes = 'set' },
    ]";
    sandbox.write("rules/cloud/v2/main.toml", format!("{rule}{then}"));
    sandbox.tfhop(&CHECK).exits(0);
}

#[test]
fn a_flag_after_a_retype_does_not_cover_the_new_type() {
    let retype = "[[rule]]\nresource = 'cloud_a'\nretype = 'cloud_b'\n";
    let flag = "[[rule]]\nresource = 'cloud_a'\nflag = 'sku'\nmanual = 'Choose a plan.'\n";
    let check = |rules: [&str; 2]| problems(&pack(&rules.concat(), &["cloud_a: name! sku"], &["cloud_b: name!"]));
    assert_eq!(check([retype, flag]), ["1: `cloud_b.sku` does not exist, but the old block has it (2.0.0)"]);
    assert!(check([flag, retype]).is_empty());
}

#[test]
fn a_row_cannot_be_deleted_from_the_list() {
    let sandbox = pack("", &["cloud_a: a b"], &["cloud_a: b"]);
    sandbox.replace("rules/cloud/v2/changes.tsv", "resource\tcloud_a\ta\tremoved\n", "");
    sandbox.tfhop(&CHECK).exits(1).says("the list lacks `cloud_a.a`");
}

const CODE: &str = "resource \"cloud_a\" \"x\" {\n  kept = 1\n  gone = 2\n}\n\nresource \"cloud_b\" \"y\" {}\n";

fn findings(sandbox: &Sandbox, options: &str) -> Vec<String> {
    sandbox.write("code/main.tf", CODE);
    let command = format!("upgrade code -p cloud --from 1.0.0 --no-verify --dry-run --format json {options}");
    let report = sandbox.tfhop(&command.split(' ').collect::<Vec<_>>()).exits(2).json();
    let manual = report["findings"].as_array().unwrap().iter().filter(|finding| finding["kind"] == "manual");
    manual.map(|finding| format!("{} {}", finding["line"], finding["address"].as_str().unwrap())).collect()
}

#[test]
fn a_change_without_a_rule_is_a_finding() {
    let sandbox = pack("", &["cloud_a: kept gone unused", "cloud_b: a"], &["cloud_a: kept"]);
    let expected = ["3 cloud_a.x", "6 cloud_b.y"];
    assert_eq!(findings(&sandbox, "--to 2.0.0 --rules rules"), expected);
    assert_eq!(findings(&sandbox, "--to 2.0.0 --no-rules --schemas schemas"), expected);
    sandbox.write("schemas/cloud-1.5.0.json", sandbox.read("schemas/cloud-2.0.0.json"));
    assert_eq!(findings(&sandbox, "--to 1.5.0 --no-rules --schemas schemas"), expected);

    let offline = ["upgrade", "code", "-p", "cloud@2.0.0", "--from", "1.0.0", "--no-verify", "--no-rules"];
    sandbox.tfhop(&offline).exits(1).says("--schemas DIR");
}
