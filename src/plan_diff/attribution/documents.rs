//! Compares two JSON documents but for the keys that a rule declares.

use serde_json::Value;

use crate::model::Expect;

/// False unless both values are JSON text.
pub fn differ_only_in(before: &Value, after: &Value, expect: &Expect) -> bool {
    let read = |text: &Value| Some(plain(serde_json::from_str(text.as_str()?).ok()?, "", expect));
    read(before).is_some_and(|before| Some(before) == read(after))
}

/// The value at `path` without the declared keys, and in one spelling of the many that mean the same.
fn plain(value: Value, path: &str, expect: &Expect) -> Value {
    match value {
        Value::Object(fields) => {
            let field = |(name, value): (String, Value)| {
                let path = if path.is_empty() { name.clone() } else { format!("{path}.{name}") };
                let is_left_out = expect.keys.contains(&path) || expect.unordered && value == Value::Array(Vec::new());
                (!is_left_out).then(|| (name, plain(value, &path, expect)))
            };
            let mut fields = Vec::from_iter(fields.into_iter().filter_map(field));
            fields.sort_by(|(a, _), (b, _)| a.cmp(b));
            fields.into_iter().collect()
        }
        Value::Array(items) => {
            let mut items = Vec::from_iter(items.into_iter().map(|item| plain(item, path, expect)));
            if expect.unordered {
                items.sort_by_cached_key(Value::to_string);
                items.dedup();
            }
            if expect.unordered && items.len() == 1 { items.remove(0) } else { items.into() }
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_declared_key_excuses_no_other_change() {
        let expect = json!({"path": "policy", "reason": "", "keys": ["Statement.Sid"], "unordered": true});
        let expect: Expect = serde_json::from_value(expect).unwrap();
        let text = |statement: Value| Value::from(json!({"Statement": [statement]}).to_string());
        let before = text(json!({"Action": ["a", "b"], "Principal": {"Id": "x"}}));
        for (statement, is_declared) in [
            (json!({"Sid": "New", "Action": ["b", "a"], "Principal": {"Id": ["x"], "Service": []}}), true),
            (json!({"Sid": "New", "Action": ["a", "b"], "Principal": {"Id": "y"}}), false),
            (json!({"Sid": "New", "Action": ["a"], "Principal": {"Id": "x"}}), false),
            (json!({"Action": ["a", "b"], "Principal": {"Id": "x", "Sid": "New"}}), false),
        ] {
            assert_eq!(differ_only_in(&before, &text(statement.clone()), &expect), is_declared, "{statement}");
        }
        assert!(!differ_only_in(&json!("a"), &json!("b"), &expect));
    }
}
