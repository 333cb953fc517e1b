//! Which outputs of other units a unit reads, and which of them only `mock_outputs` give.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::terraform::terragrunt::{DependencyBlock, MockMerge};

/// What a unit takes from one other unit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    pub dir: PathBuf,
    /// `None` if it may read any.
    pub outputs: Option<BTreeSet<String>>,
    /// Whether a mock stands in for one of them.
    pub is_mocked: bool,
}

/// `text` is that of the unit's Terragrunt files. `real` has the values of the outputs that Terragrunt has asked for,
/// by unit, and `locate` finds a `config_path` among its keys.
pub fn readings(
    blocks: &[(String, DependencyBlock)],
    text: &str,
    real: &BTreeMap<PathBuf, Value>,
    locate: impl Fn(&Path) -> PathBuf,
) -> Vec<Reading> {
    let mut found = Vec::new();
    // The mocks of a disabled dependency are constants, which an apply uses too.
    for (name, block) in blocks.iter().filter(|(_, block)| block.enabled != Some(false)) {
        let dir = match &block.config_path {
            Some(path) => locate(Path::new(path)),
            // Its mocks may stand in although it has outputs, and only its label is known.
            None if block.skip == Some(true) || block.mock_merge() != MockMerge::None => name.into(),
            None => continue,
        };
        let outputs = names_read(text, name);
        let real = real.get(&dir).filter(|real| block.skip != Some(true) && !is_empty(real));
        let is_filled_in = |(name, mock): (&String, &Value)| {
            let is_read = outputs.as_ref().is_none_or(|names| names.contains(name));
            is_read
                && real.is_none_or(|real| match block.mock_merge() {
                    MockMerge::None => false,
                    MockMerge::Shallow => real.get(name).is_none(),
                    MockMerge::Deep => lacks(real.get(name), mock),
                })
        };
        let is_mocked = match (&block.mock_outputs, &outputs) {
            (Value::Object(mocks), _) => mocks.iter().any(is_filled_in),
            (Value::Null, _) => false,
            // The mocks are not known, so there may be one for any output.
            (unknown, Some(names)) => names.iter().any(|name| is_filled_in((name, unknown))),
            (unknown, None) => is_filled_in((&String::new(), unknown)),
        };
        found.push(Reading { dir, outputs, is_mocked });
    }
    // A file that `read_terragrunt_config` reads has dependencies of its own, and `blocks` may lack some of those.
    if text.contains(".dependency.") {
        let unlisted = Vec::from_iter(real.iter().filter(|(dir, _)| found.iter().all(|known| known.dir != **dir)));
        let reading =
            |(dir, real): (&PathBuf, _)| Reading { dir: dir.clone(), outputs: None, is_mocked: is_empty(real) };
        found.extend(unlisted.into_iter().map(reading));
    }
    found.retain(|reading| reading.outputs.as_ref().is_none_or(|names| !names.is_empty()));
    found
}

fn is_empty(outputs: &Value) -> bool {
    outputs.as_object().is_none_or(serde_json::Map::is_empty)
}

/// Whether a deep merge takes anything from the mock.
fn lacks(real: Option<&Value>, mock: &Value) -> bool {
    match (real, mock) {
        // `true` stands for a mock that is not known.
        (None | Some(Value::Null), _) | (Some(Value::Object(_)), Value::Bool(true)) => true,
        (Some(Value::Object(real)), Value::Object(mock)) => mock.iter().any(|(key, mock)| lacks(real.get(key), mock)),
        _ => false,
    }
}

/// The outputs of the dependency that the text names. `None` if it reads them as a whole, or is not all at hand.
fn names_read(text: &str, dependency: &str) -> Option<BTreeSet<String>> {
    static USE: LazyLock<Regex> = LazyLock::new(|| {
        let step = r#"(?:\.([\w-]+)|\["([\w-]+)"\])?"#;
        Regex::new(&format!(r#"\bdependency\b([ \t]+"?[\w-]+"?[ \t]*\{{)?{step}{step}{step}"#)).expect("it is valid")
    });
    let code = text.lines().filter(|line| !line.trim_start().starts_with(['#', '/']));
    let (mut names, mut is_declared) = (BTreeSet::new(), false);
    for found in code.flat_map(|line| USE.captures_iter(line)) {
        let step = |at: usize| found.get(2 * at + 2).or(found.get(2 * at + 3)).map(|name| name.as_str());
        match (found.get(1), step(0), step(1), step(2)) {
            (Some(label), ..) => is_declared |= label.as_str().trim_matches([' ', '\t', '"', '{']) == dependency,
            (_, Some(other), ..) if other != dependency => {}
            (_, _, Some("outputs"), Some(name)) => _ = names.insert(name.to_owned()),
            (_, _, Some(part), _) if part != "outputs" => {}
            _ => return None,
        }
    }
    is_declared.then_some(names)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The reading of a dependency `a` with these settings, whose state has these outputs.
    fn reading(mut block: Value, real: Value, expression: &str) -> Option<Reading> {
        block["config_path"] = "a".into();
        if block["mock_outputs"].is_null() {
            block["mock_outputs"] = json!({ "id": "m", "map": { "k": "m" } });
        }
        let blocks = [("a".to_owned(), serde_json::from_value(block).unwrap())];
        let text = format!("# The dependency is below.\ndependency \"a\" {{\n}}\ninputs = {{ x = {expression} }}\n");
        readings(&blocks, &text, &BTreeMap::from([("a".into(), real)]), Path::to_owned).pop()
    }

    #[test]
    fn a_mock_counts_only_where_its_value_is_read() {
        let merging = |strategy| json!({ "mock_outputs_merge_strategy_with_state": strategy });
        let (id, map, all) = ("dependency.a.outputs.id", "dependency.a.outputs[\"map\"].k", "dependency.a.outputs");
        for (block, real, expression, expected) in [
            (json!({}), json!({}), id, true),
            (json!({}), json!({ "id": 1 }), all, false),
            (json!({ "skip": true }), json!({ "id": 1 }), id, true),
            (merging("shallow"), json!({ "id": 1 }), id, false),
            (merging("shallow"), json!({ "id": 1 }), map, true),
            (merging("shallow"), json!({ "id": 1 }), all, true),
            (merging("shallow"), json!({ "map": {} }), map, false),
            (merging("deep_map_only"), json!({ "map": {} }), map, true),
            (merging("deep_map_only"), json!({ "map": { "k": 1 } }), map, false),
            (json!({ "mock_outputs_merge_with_state": true }), json!({ "other": 1 }), id, true),
            (json!({ "mock_outputs": true }), json!({ "id": 1 }), id, false),
            (json!({ "mock_outputs": true, "mock_outputs_merge_with_state": true }), json!({ "id": 1 }), id, false),
            (json!({ "mock_outputs": true, "mock_outputs_merge_with_state": true }), json!({ "id": 1 }), map, true),
        ] {
            let found = reading(block.clone(), real.clone(), expression).unwrap();
            assert_eq!(found.is_mocked, expected, "{block} {real} {expression}");
        }
    }

    #[test]
    fn a_dependency_that_only_sets_the_order_or_is_disabled_is_not_read() {
        assert_eq!(reading(json!({ "skip": true }), json!({}), "dependency.ab.outputs.id"), None);
        assert_eq!(reading(json!({ "enabled": false }), json!({}), "dependency.a.outputs.id"), None);
    }

    #[test]
    fn a_computed_name_or_an_unseen_file_may_read_any_output() {
        for expression in ["dependency[local.n].outputs.id", "dependency.a.outputs[local.n]", "values(dependency)"] {
            assert_eq!(reading(json!({}), json!({}), expression).unwrap().outputs, None, "{expression}");
        }
        assert_eq!(names_read("inputs = { x = dependency.a.outputs.id }", "a"), None);
    }
}
