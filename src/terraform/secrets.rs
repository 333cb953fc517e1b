//! The values that must not be shown. Terraform's marks miss copies, so they are recognised by value.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;
use serde_json::Value;

use super::plan::ConfiguredModule;
use super::{Plan, State};

/// Shorter secrets are hidden only where they are a whole value: blanking `1` in every message would give it away.
const SHORTEST_IN_TEXT: usize = 4;
/// Shorter ones are hidden only as whole words, or a user name of `root` would garble every other address.
const SHORTEST_IN_WORD: usize = 8;

const SECRET_ENDINGS: &[&str] = &[
    "access_key",
    "api_key",
    "client_certificate",
    "client_key",
    "conn_str",
    "connection_string",
    "credential",
    "credentials",
    "customer_key",
    "encryption_key",
    "key_material",
    "passphrase",
    "passwd",
    "password",
    "passwords",
    "private_key",
    "private_key_pem",
    "secret",
    "secret_key",
    "token",
];

#[derive(Clone, Default)]
pub struct Secrets {
    values: HashSet<String>,
    matcher: OnceLock<AhoCorasick>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} secrets", self.values.len())
    }
}

/// An output that holds a whole resource must be marked as a whole, which makes no secret of the resource's region or
/// size. So its fields count only where they are not that resource's own attributes, whose marks are known.
struct Outputs<'a> {
    values: Vec<&'a Value>,
    /// By the `id` of each object in the outputs: the resources that have it.
    resources: HashMap<&'a str, Vec<Value>>,
}

impl<'a> Outputs<'a> {
    fn new(values: impl Iterator<Item = &'a Value>) -> Self {
        let values: Vec<_> = values.collect();
        let (mut resources, mut waiting) = (HashMap::new(), values.clone());
        while let Some(value) = waiting.pop() {
            resources.extend(value["id"].as_str().map(|id| (id, Vec::new())));
            waiting.extend(
                value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|o| o.values())),
            );
        }
        Self { values, resources }
    }

    fn meet(&mut self, attributes: &Value) {
        if let Some(same) = attributes["id"].as_str().and_then(|id| self.resources.get_mut(id)) {
            same.push(attributes.clone());
        }
    }

    fn add_to(mut self, secrets: &mut Secrets) {
        while let Some(value) = self.values.pop() {
            match value {
                Value::Array(items) => self.values.extend(items),
                Value::Object(fields) => {
                    let same = value["id"].as_str().and_then(|id| self.resources.get(id));
                    let is_whole = |resource: &&Value| {
                        resource.as_object().is_some_and(|all| all.keys().all(|key| fields.contains_key(key)))
                    };
                    let resource = same.into_iter().flatten().find(is_whole).unwrap_or(&Value::Null);
                    self.values
                        .extend(fields.iter().filter(|(key, field)| resource[key] != **field).map(|(_, field)| field));
                }
                scalar => secrets.add_value(scalar),
            }
        }
    }
}

impl Secrets {
    pub const MASK: &str = "(sensitive)";

    /// For settings that carry no mark, such as a backend's.
    pub fn is_secret_name(name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
    }

    pub fn add(&mut self, text: &str) {
        if text.is_empty() || self.values.contains(text) {
            return;
        }
        self.matcher.take();
        // Errors quote values, and wrap or excerpt those of several lines.
        let quoted = Value::from(text).to_string();
        let quoted = &quoted[1..quoted.len() - 1];
        // `jsonencode` escapes three more characters, and a report quotes its result once again.
        let encoded = quoted.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        self.values.extend([quoted.to_owned(), encoded.replace('\\', "\\\\"), encoded]);
        self.values.extend(text.lines().map(str::trim).filter(|line| line.len() >= 16).map(str::to_owned));
        self.values.insert(text.to_owned());
    }

    /// Every string and number in `value`.
    pub fn add_value(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.add(text),
            Value::Number(number) if number.to_string().len() >= SHORTEST_IN_TEXT => self.add(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.add_value(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add_value(field)),
            _ => {}
        }
    }

    /// The parts of `value` where `marks` has `true`.
    fn add_marked(&mut self, value: &Value, marks: &Value) {
        match marks {
            Value::Bool(true) => self.add_value(value),
            Value::Array(marks) => marks.iter().enumerate().for_each(|(at, mark)| self.add_marked(&value[at], mark)),
            Value::Object(marks) => marks.iter().for_each(|(name, mark)| self.add_marked(&value[name], mark)),
            _ => {}
        }
    }

    /// The values under names that say they are secret.
    pub fn add_named(&mut self, name: &str, value: &Value) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(name, field)| self.add_named(name, field)),
            Value::Array(items) => items.iter().for_each(|item| self.add_named(name, item)),
            Value::String(text) if Self::is_secret_name(name) => self.add(text),
            _ => {}
        }
    }

    pub fn add_state(&mut self, state: &State) {
        #[derive(Deserialize)]
        struct Step {
            value: Value,
        }
        let outputs = state.outputs();
        let mut outputs = Outputs::new(outputs.values().filter(|output| output.sensitive).map(|output| &output.value));
        for instance in state.resources.iter().flat_map(|resource| &resource.instances) {
            let attributes = instance.attributes();
            outputs.meet(&attributes);
            // Older states do not record what the provider's schema marks.
            self.add_named("", &attributes);
            for path in instance.get::<Vec<Vec<Step>>>("sensitive_attributes").unwrap_or_default() {
                let marked = path.iter().try_fold(&attributes, |value, step| {
                    match step.value.get("value").unwrap_or(&step.value) {
                        Value::String(name) => Ok(&value[name]),
                        Value::Number(index) => Ok(&value[index.as_u64().unwrap_or_default() as usize]),
                        _ => Err(value),
                    }
                });
                self.add_value(marked.unwrap_or_else(|whole_set| whole_set));
            }
        }
        outputs.add_to(self);
    }

    pub fn add_plan(&mut self, plan: &Plan) {
        let resources = plan.resource_changes.iter().chain(&plan.resource_drift).map(|resource| &resource.change);
        for change in resources {
            self.add_marked(&change.before, &change.before_sensitive);
            self.add_marked(&change.after, &change.after_sensitive);
        }
        let sides = plan
            .output_changes
            .values()
            .flat_map(|c| [(&c.before, &c.before_sensitive), (&c.after, &c.after_sensitive)]);
        let mut outputs =
            Outputs::new(sides.filter(|(_, marks)| marks.to_string().contains("true")).map(|(value, _)| value));
        for resource in plan.prior_resources() {
            self.add_marked(&resource.values, &resource.sensitive_values);
            outputs.meet(&resource.values);
        }
        outputs.add_to(self);
        let root = &plan.configuration.root_module;
        for (name, variable) in &plan.variables {
            if root.variables.get(name).is_some_and(|declared| declared.sensitive) {
                self.add_value(&variable.value);
            }
        }
        self.add_configured(root);
    }

    fn add_configured(&mut self, module: &ConfiguredModule) {
        module.variables.values().filter(|variable| variable.sensitive).for_each(|v| self.add_value(&v.default));
        for call in module.module_calls.values() {
            for (name, expression) in &call.expressions {
                if call.module.variables.get(name).is_some_and(|variable| variable.sensitive) {
                    self.add_value(&expression["constant_value"]);
                }
            }
            self.add_configured(&call.module);
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.matcher.take();
        self.values.extend(other.values.iter().cloned());
    }

    fn matcher(&self) -> &AhoCorasick {
        self.matcher.get_or_init(|| {
            let long = self.values.iter().filter(|value| value.len() >= SHORTEST_IN_TEXT);
            AhoCorasick::new(long).expect("inputs are limited to far less than the automaton can hold")
        })
    }

    fn spans(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let joins = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() || c == '_');
        self.matcher().find_overlapping_iter(text).map(|found| found.range()).filter(move |span| {
            span.len() >= SHORTEST_IN_WORD
                || !(joins(text[..span.start].chars().next_back()) || joins(text[span.end..].chars().next()))
        })
    }

    /// Whether any part of `value` is or contains a secret.
    pub fn are_in(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.values.contains(text) || self.spans(text).next().is_some(),
            Value::Number(number) => self.values.contains(&number.to_string()),
            // `["1", "2"]` is no copy of a secret that happens to be `1`.
            Value::Array(items) => {
                items.iter().any(|item| item.as_str().is_none_or(|text| text.len() > 1) && self.are_in(item))
            }
            Value::Object(fields) => {
                fields.iter().any(|(key, field)| self.spans(key).next().is_some() || self.are_in(field))
            }
            Value::Null | Value::Bool(_) => false,
        }
    }

    pub fn scrub(&self, text: &str) -> String {
        self.scrubbed(text).into_owned()
    }

    pub fn scrubbed<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.values.contains(text) {
            return Self::MASK.to_owned().into();
        }
        let mut spans: Vec<_> = if self.values.is_empty() { Vec::new() } else { self.spans(text).collect() };
        if spans.is_empty() {
            return text.into();
        }
        spans.sort_by_key(|span| span.start);
        let (mut clean, mut done) = (String::new(), 0);
        for span in spans {
            if span.start > done || clean.is_empty() {
                clean.push_str(&text[done..span.start]);
                clean.push_str(Self::MASK);
            }
            done = done.max(span.end);
        }
        (clean + &text[done..]).into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn hides_copies_overlaps_and_quoted_forms() {
        let mut secrets = Secrets::default();
        secrets.add_marked(
            &json!({"a": ["open", "hun\"ter2"], "b": "ter2-more"}),
            &json!({"a": [false, true], "b": true}),
        );
        assert_eq!(secrets.scrub(r#"open hun"ter2-more, "hun\"ter2""#), r#"open (sensitive), "(sensitive)""#);
        assert!(secrets.are_in(&json!({"url": "db://ter2-more@host"})));
        assert!(!secrets.are_in(&json!(["open", 1])));
    }

    #[test]
    fn follows_the_marks_of_a_state() {
        let state = json!({"version": 4, "outputs": {"o": {"value": "from-output", "sensitive": true}}, "resources": [{
            "mode": "managed", "type": "t", "name": "n", "instances": [{
                "attributes": {"name": "public", "admin_password": "by-name", "env": [{"v": "by-path"}]},
                "sensitive_attributes": [[
                    {"type": "get_attr", "value": "env"}, {"type": "index", "value": {"value": 0, "type": "number"}}
                ]]
            }]
        }]});
        let mut secrets = Secrets::default();
        secrets.add_state(&State::parse(state.to_string().as_bytes(), "s").unwrap());
        assert_eq!(secrets.scrub("public from-output by-name by-path"), "public (sensitive) (sensitive) (sensitive)");
    }
}
