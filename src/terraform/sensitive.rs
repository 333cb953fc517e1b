//! Collects the values that a state or a plan marks as sensitive.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;

use super::plan::ConfiguredModule;
use super::{Plan, State};
use crate::secrets::{Secrets, may_hold_secret};

/// The values of the outputs that are marked sensitive.
///
/// An output that holds a whole resource must be marked as a whole, but that makes no secret of the resource's region
/// or size. So a field counts only if it is not that resource's own attribute, whose marks are known.
struct SensitiveOutputs<'a> {
    values: Vec<&'a Value>,
    /// For each `id` in the outputs, the attributes of the resources that have it.
    resources: HashMap<&'a str, Vec<Value>>,
}

impl<'a> SensitiveOutputs<'a> {
    fn new(values: impl Iterator<Item = &'a Value>) -> Self {
        let values: Vec<_> = values.collect();
        let (mut resources, mut unvisited) = (HashMap::new(), values.clone());
        while let Some(value) = unvisited.pop() {
            resources.extend(value["id"].as_str().map(|id| (id, Vec::new())));
            unvisited.extend(
                value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|o| o.values())),
            );
        }
        Self { values, resources }
    }

    /// Keeps a resource's attributes if an output may hold them.
    fn note_resource(&mut self, attributes: &Value) {
        if let Some(with_id) = attributes["id"].as_str().and_then(|id| self.resources.get_mut(id)) {
            with_id.push(attributes.clone());
        }
    }

    fn add_to(mut self, secrets: &mut Secrets) {
        while let Some(value) = self.values.pop() {
            match value {
                Value::Array(items) => self.values.extend(items),
                Value::Object(fields) => {
                    let with_id = value["id"].as_str().and_then(|id| self.resources.get(id));
                    let is_whole = |resource: &&Value| {
                        resource.as_object().is_some_and(|all| all.keys().all(|key| fields.contains_key(key)))
                    };
                    let resource = with_id.into_iter().flatten().find(is_whole).unwrap_or(&Value::Null);
                    self.values
                        .extend(fields.iter().filter(|(key, field)| resource[key] != **field).map(|(_, field)| field));
                }
                scalar => secrets.add_value(scalar),
            }
        }
    }
}

/// A state keeps a value of dynamic type as `{"value": …, "type": …}`. Marks do not know of that wrapper, and the names
/// of types are no secrets.
fn remove_types(value: &mut Value) {
    let is_type = |kind: &Value| match kind {
        Value::Array(parts) => {
            matches!(parts.first().and_then(Value::as_str), Some("list" | "set" | "map" | "object" | "tuple"))
        }
        _ => matches!(kind.as_str(), Some("string" | "number" | "bool" | "dynamic")),
    };
    match value {
        Value::Object(fields) if fields.len() == 2 && fields.get("type").is_some_and(is_type) => {
            if let Some(inner) = fields.remove("value") {
                *value = inner;
            }
        }
        Value::Object(fields) => fields.values_mut().for_each(remove_types),
        Value::Array(items) => items.iter_mut().for_each(remove_types),
        _ => {}
    }
}

impl Secrets {
    /// Adds what the state marks as sensitive, and what it has under secret names.
    pub fn add_state(&mut self, state: &State) {
        #[derive(Deserialize)]
        struct PathStep {
            value: Value,
        }
        let outputs = state.outputs();
        let mut outputs =
            SensitiveOutputs::new(outputs.values().filter(|output| output.sensitive).map(|output| &output.value));
        for instance in state.resources.iter().flat_map(|resource| &resource.instances) {
            let mut attributes = instance.attributes();
            remove_types(&mut attributes);
            outputs.note_resource(&attributes);
            // Older states do not record what the provider's schema marks.
            self.add_named("", &attributes);
            for path in instance.get::<Vec<Vec<PathStep>>>("sensitive_attributes").unwrap_or_default() {
                let marked = path.iter().try_fold(&attributes, |value, step| {
                    match step.value.get("value").unwrap_or(&step.value) {
                        Value::String(name) => Ok(&value[name]),
                        Value::Number(index) => Ok(&value[index.as_u64().unwrap_or_default() as usize]),
                        _ => Err(value),
                    }
                });
                // A path cannot be followed into a set, so all of the set counts.
                self.add_value(marked.unwrap_or_else(|whole_set| whole_set));
            }
        }
        outputs.add_to(self);
    }

    /// Adds what the plan marks as sensitive in resources, outputs and variables, and what it has under secret names.
    pub fn add_plan(&mut self, plan: &Plan) {
        let resources = plan.resource_changes.iter().chain(&plan.resource_drift).map(|resource| &resource.change);
        for change in resources {
            self.add_marked(&change.before, &change.before_sensitive);
            self.add_marked(&change.after, &change.after_sensitive);
            if change.before != change.after {
                [&change.before, &change.after].into_iter().for_each(|value| self.add_named("", value));
            }
        }
        for (name, change) in &plan.output_changes {
            let add = if may_hold_secret(name) { Self::add_given } else { Self::add_named };
            [&change.before, &change.after].into_iter().for_each(|value| add(self, name, value));
        }
        let sides = plan
            .output_changes
            .values()
            .flat_map(|c| [(&c.before, &c.before_sensitive), (&c.after, &c.after_sensitive)]);
        let marked = sides.filter(|(_, marks)| marks.to_string().contains("true"));
        let mut outputs = SensitiveOutputs::new(marked.map(|(value, _)| value));
        for resource in plan.prior_resources() {
            self.add_marked(&resource.values, &resource.sensitive_values);
            outputs.note_resource(&resource.values);
        }
        outputs.add_to(self);
        let root = &plan.configuration.root_module;
        for (name, variable) in &plan.variables {
            self.add_variable(name, &variable.value);
            if root.variables.get(name).is_some_and(|declared| declared.sensitive) {
                self.add_value(&variable.value);
            }
        }
        self.add_configured(root);
    }

    /// Adds the defaults of sensitive variables, and the constants that module calls pass to them.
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
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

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

    #[test]
    fn looks_through_the_wrapper_of_a_dynamic_value() {
        let kind = json!(["object", {"a": "string", "password": "string"}]);
        let state = json!({"version": 4, "resources": [{"mode": "managed", "type": "t", "name": "n", "instances": [{
            "attributes": {
                "input": {"value": {"a": "by-path", "password": "by-name"}, "type": kind},
                "whole": {"value": "as-a-whole", "type": "string"},
            },
            "sensitive_attributes": [
                [{"type": "get_attr", "value": "input"}, {"type": "get_attr", "value": "a"}],
                [{"type": "get_attr", "value": "whole"}],
            ],
        }]}]});
        let mut secrets = Secrets::default();
        secrets.add_state(&State::parse(state.to_string().as_bytes(), "s").unwrap());
        assert_eq!(secrets.scrub("by-path by-name as-a-whole"), "(sensitive) (sensitive) (sensitive)");
        assert!(!secrets.are_in(&json!(["string", "object"])));
    }
}
