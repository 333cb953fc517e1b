//! What repair needs of the providers' schemas: whether code may set a path of a plan.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::{Block, Type, read};
use crate::model::{AttributePath, PathStep};

/// The resource types of any number of providers. Each is parsed when it is first asked for, because parsing all of a
/// large provider takes hundreds of megabytes.
#[derive(Default)]
pub struct ResourceSchemas(HashMap<String, (Box<RawValue>, OnceCell<Block>)>);

impl ResourceSchemas {
    /// Takes the output of `providers schema -json`. Output that cannot be read adds nothing.
    pub fn add(&mut self, json: &[u8]) {
        let types = read::resource_types(json).into_iter().flatten();
        self.0.extend(types.map(|(name, json)| (name, (json, OnceCell::new()))));
    }

    pub fn has(&self, type_name: &str) -> bool {
        self.0.contains_key(type_name)
    }

    /// The argument of `object` that `path` is in. `None` if code may not set it, or if it is sensitive. In a set of
    /// several blocks the plan's order is not the code's, so the result then has no indexes and stands for every block.
    pub fn argument(&self, type_name: &str, mut object: &Value, path: &AttributePath) -> Option<AttributePath> {
        let (json, parsed) = self.0.get(type_name)?;
        let mut block = parsed.get_or_init(|| read::resource_type(json).unwrap_or_default());
        let mut is_ordered = true;
        for (at, step) in path.steps().enumerate() {
            match step {
                PathStep::Index(index) => object = &object[index],
                PathStep::Name(name) => {
                    let field = block.fields.get(name)?;
                    let Type::Block(inner) = field.kind.element() else {
                        let is_kept = |step: &PathStep| is_ordered || matches!(step, PathStep::Name(_));
                        let steps = path.steps().take(at + 1).filter(is_kept);
                        return (field.settable() && !field.sensitive).then(|| steps.collect());
                    };
                    (block, object) = (inner, &object[name]);
                    is_ordered &= !matches!(field.kind, Type::Set(_)) || object.as_array()?.len() <= 1;
                }
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::PathStep::{Index, Name};

    #[test]
    fn finds_only_arguments_that_code_can_pin() {
        let inner = json!({ "attributes": { "size": { "type": "number", "optional": true } } });
        let block = json!({
            "attributes": {
                "tags": { "type": ["map", "string"], "optional": true },
                "url": { "type": "string", "computed": true },
                "password": { "type": "string", "required": true, "sensitive": true },
            },
            "block_types": {
                "disk": { "nesting_mode": "list", "block": inner },
                "rule": { "nesting_mode": "set", "block": inner },
            },
        });
        let dump =
            json!({ "provider_schemas": { "cloud": { "resource_schemas": { "cloud_a": { "block": block } } } } });
        let mut schemas = ResourceSchemas::default();
        schemas.add(b"not JSON");
        schemas.add(dump.to_string().as_bytes());
        assert!(schemas.has("cloud_a") && !schemas.has("cloud_b"));

        let argument = |object: Value, steps: &[PathStep]| {
            schemas.argument("cloud_a", &object, &steps.iter().copied().collect()).map(|path| path.to_string())
        };
        assert_eq!(argument(json!({}), &[Name("tags"), Name("team")]).unwrap(), "tags");
        assert_eq!(argument(json!({}), &[Name("disk"), Index(1), Name("size")]).unwrap(), "disk[1].size");
        let in_set = [Name("rule"), Index(0), Name("size")];
        assert_eq!(argument(json!({ "rule": [{}] }), &in_set).unwrap(), "rule[0].size");
        assert_eq!(argument(json!({ "rule": [{}, {}] }), &in_set).unwrap(), "rule.size");
        for name in ["url", "password", "disk", "missing"] {
            assert_eq!(argument(json!({}), &[Name(name)]), None, "{name}");
        }
    }
}
