//! Rows about defaults and replacement: what accounts for them, and what an upgrade says where nothing does.

use crate::rules_format::with_rules;
use crate::support::Sandbox;

/// Each row is about `cloud_a`, and has spaces in place of tabs.
fn pack(rules: &str, rows: &[&str]) -> Sandbox {
    let sandbox = with_rules(rules);
    let rows: String = rows.iter().map(|row| format!("resource\tcloud_a\t{}\n", row.replace(' ', "\t"))).collect();
    sandbox.write("rules/cloud/v2/changes.tsv", format!("# tfhop changes, format 1: cloud 1.0.0 -> 2.0.0\n{rows}"));
    sandbox
}

const CHECK: [&str; 4] = ["rules", "check", "--rules", "rules"];
const ROWS: [&str; 4] = ["open new-default true", "disk.size not-computed", "zone replaces", "script updates"];

fn statuses(sandbox: &Sandbox) -> Vec<String> {
    let report = sandbox.tfhop(&[&CHECK[..], &["--format", "json"]].concat()).json();
    let changes = report["packs"][0]["changes"].as_array().unwrap();
    changes.iter().map(|change| change["status"].as_str().unwrap().to_owned()).collect()
}

/// The line and message of each finding that no rule is behind.
fn unhandled(sandbox: &Sandbox) -> Vec<String> {
    let code = "resource \"cloud_a\" \"x\" {\n  zone   = 1\n  script = 2\n  disk {}\n}\n\n\
        resource \"cloud_a\" \"y\" {\n  open = false\n  disk {\n    size = 1\n  }\n}\n";
    sandbox.write("code/main.tf", code);
    let command = "upgrade code -p cloud@2.0.0 --from 1.0.0 --no-verify --dry-run --format json --rules rules";
    let report = sandbox.tfhop(&command.split(' ').collect::<Vec<_>>()).json();
    let own = report["findings"].as_array().unwrap().iter().filter(|f| f["rule"] == "tfhop/unhandled-change");
    own.map(|f| format!("{} {} {}", f["line"], f["kind"].as_str().unwrap(), f["message"].as_str().unwrap())).collect()
}

#[test]
fn a_row_without_a_rule_fails_the_check_and_is_reported_where_it_matters() {
    let sandbox = pack("", &ROWS);
    sandbox.tfhop(&CHECK).exits(1).says("4 unaccounted").says("cloud_a.open (new, with default true)");
    assert_eq!(
        unhandled(&sandbox),
        [
            "1 review `open` is new in cloud 2, and defaults to true. Set it if the object has another value.",
            "2 review In cloud 2, changing `zone` replaces the object. It used to update it in place.",
            "3 review In cloud 2, changing `script` updates the object in place. It used to replace it.",
            "4 review Left out, `disk.size` no longer keeps the object's value in cloud 2. Set it to the value that is in use.",
        ]
    );
}

#[test]
fn a_rule_or_a_reason_accounts_for_a_row_and_silences_it() {
    let rules = "rule = [
        { resource = 'cloud_a', flag = true, when = '!has(open)', review = 'x' },
        { resource = 'cloud_a', set = 'replace_on_change', value = true, when = 'has(script)' },
    ]
    drift = [{ resource = 'cloud_a', path = 'disk.size', reason = 'x' }]
    harmless = [{ resource = 'cloud_*', path = 'zone', reason = 'x' }]";
    let sandbox = pack(rules, &ROWS);
    assert_eq!(statuses(&sandbox), ["flagged", "drift", "harmless", "rewritten"]);
    sandbox.tfhop(&CHECK).exits(0).says("1 drift");
    assert_eq!(unhandled(&sandbox), [""; 0]);
}

#[test]
fn only_a_rule_that_fires_on_an_omitted_argument_answers_for_its_default() {
    for (keys, status) in [
        ("move = 'public', to = 'open'", "unaccounted"),
        ("convert = 'closed', to = 'open', value = '!old'", "unaccounted"),
        ("flag = 'open', review = 'x'", "unaccounted"),
        ("move = 'public', to = 'open', default = false", "rewritten"),
        ("convert = 'public', to = 'open', value = 'old != null'", "rewritten"),
        ("set = 'open', value = false", "rewritten"),
        ("set = 'open', review = 'x'", "flagged"),
    ] {
        let sandbox = pack(&format!("rule = [{{ resource = 'cloud_a', {keys} }}]"), &ROWS[..1]);
        assert_eq!(statuses(&sandbox), [status], "{keys}");
        assert_eq!(unhandled(&sandbox).len(), usize::from(status == "unaccounted"), "{keys}");
    }
}

#[test]
fn an_entry_does_not_cover_a_row_that_it_may_be_older_than() {
    let rows = ["disk.size type string number", "disk.size not-computed", "disk.kind replaces"];
    for (keys, expected) in [
        ("", ["harmless", "unaccounted", "unaccounted"]),
        ("path = 'disk',", ["harmless", "unaccounted", "unaccounted"]),
        ("path = ['disk.size', 'disk.kind'],", ["harmless", "unaccounted", "harmless"]),
        ("path = 'disk', change = ['not-computed', 'replaces'],", ["unaccounted", "harmless", "harmless"]),
    ] {
        let sandbox = pack(&format!("harmless = [{{ resource = 'cloud_a', {keys} reason = 'x' }}]"), &rows);
        assert_eq!(statuses(&sandbox), expected, "{keys}");
        sandbox.tfhop(&CHECK).exits(1).says("in its `change`");
    }
}

#[test]
fn mistakes_are_named() {
    let drift = |keys| format!("drift = [{{ resource = 'cloud_a', path = 'zone', {keys} reason = 'x' }}]");
    pack(&drift(""), &["zone removed"]).tfhop(&CHECK).exits(1).says("cannot cover code that stops being valid");
    pack(&drift("change = 'computed',"), &[]).tfhop(&CHECK).exits(1).says("`computed` is not a kind of change");
    pack(&drift("fills = 'true',"), &[]).tfhop(&CHECK).exits(1).says("drift is never excused");
    pack(&drift("fills = 'yes',"), &[]).tfhop(&CHECK).exits(1).says("`yes` is not a value");
    pack("", &["open new-default"]).tfhop(&CHECK).exits(1).says("changes.tsv:2").says("not a row of changes");
}
