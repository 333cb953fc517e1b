//! The order of rules, and when they apply.

use super::load::{RuleText, fill};
use super::*;

/// A pack of rules for `cloud_a`, each given as the keys of an inline table.
fn pack(major: u64, rules: &[&str]) -> Pack {
    let tables: Vec<_> = rules.iter().map(|keys| format!("{{ resource = 'cloud_a', {keys} }}")).collect();
    let file = RuleText { file: "test.toml", text: format!("rule = [{}]", tables.join(",\n")), layer: 1 };
    let mut pack = Pack { major, ..Pack::default() };
    assert_eq!(fill(&mut pack, "cloud", &[file], true), []);
    pack
}

fn keywords(packs: &[Pack]) -> Vec<String> {
    let label =
        |rule: &Rule| format!("v{} {} {}", rule.major, rule.operation.keyword(), rule.operation.path().join("."));
    in_order(all_rules(packs)).into_iter().map(label).collect()
}

#[test]
fn edits_come_first_and_a_flag_keeps_its_side_of_a_retype() {
    let rules = [
        "flag = 'early', review = 'x'",
        "retype = 'cloud_b'",
        "flag = 'late', review = 'x'",
        "extract = 'logs', to = 'cloud_logs'",
        "move = 'a', to = 'b'",
    ];
    assert_eq!(
        keywords(&[pack(2, &rules)]),
        ["v2 flag early", "v2 move a", "v2 extract logs", "v2 retype ", "v2 flag late"]
    );
}

#[test]
fn each_pack_ends_before_the_next_starts() {
    let packs = [pack(2, &["retype = 'cloud_b'"]), pack(3, &["flag = 'c', review = 'x'", "move = 'a', to = 'b'"])];
    assert_eq!(keywords(&packs), ["v2 retype ", "v3 flag c", "v3 move a"]);
}

/// Whether each rule of `packs` is repeatable among the others.
fn repeatable(packs: &[Pack]) -> Vec<bool> {
    let rules: Vec<_> = all_rules(packs).collect();
    rules.iter().map(|rule| is_repeatable(rule, &rules)).collect()
}

#[test]
fn a_rule_repeats_only_if_upgraded_code_cannot_look_like_old_code() {
    for (rule, expected) in [
        ("move = 'a', to = 'b'", true),
        ("move = 'a', to = 'b', keep = true", false),
        ("convert = 'a', value = '!old'", false),
        ("set = 'a', value = 1", false),
        ("remove = 'a', note = 'x'", true),
        ("remove = 'a', note = 'x', when = 'old == 1'", false),
        ("flag = 'a', manual = 'x'", true),
        ("flag = 'a', review = 'x'", false),
        ("reshape = 'a', as = 'object'", true),
        ("reshape = 'a', as = 'object', read = '[new]'", false),
        ("retype = 'cloud_b'", true),
    ] {
        assert_eq!(repeatable(&[pack(2, &[rule])]), [expected], "{rule}");
    }
}

#[test]
fn a_rule_does_not_repeat_if_the_same_or_a_later_pack_writes_its_source() {
    let (takes, writes) = ("move = 'a', to = 'b'", "move = 'c', to = 'a.d'");
    assert_eq!(repeatable(&[pack(2, &[takes, writes])]), [false, true]);
    assert_eq!(repeatable(&[pack(2, &[takes]), pack(3, &[writes])]), [false, true]);
    assert_eq!(repeatable(&[pack(2, &[writes]), pack(3, &[takes])]), [true, true]);
}

#[test]
fn urgency_follows_the_versions_that_a_hop_passes() {
    let pack = pack(2, &["move = 'a', to = 'b', deprecated = '1.5.0'"]);
    let between = |from: &str, to: &str| urgency(&pack.rules[0], &from.parse().unwrap(), &to.parse().unwrap());
    assert_eq!(between("1.0.0", "1.4.0"), None);
    assert_eq!(between("1.0.0", "1.5.0"), Some(Urgency::Deprecation));
    assert_eq!(between("1.9.0", "2.0.0"), Some(Urgency::Required));
    assert_eq!(between("2.0.0", "3.0.0"), None);
}
