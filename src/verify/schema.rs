//! What repair needs of the new provider's schema: whether code may set a path.

use std::cell::OnceCell;
use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::model::{AttributePath, PathStep};

/// Each type is parsed when it is asked for: a large provider has over a thousand.
#[derive(Default)]
pub struct Schemas(HashMap<String, (Box<RawValue>, OnceCell<Nested>)>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    attributes: HashMap<String, Attribute>,
    block_types: HashMap<String, Nested>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Nested {
    nesting_mode: String,
    block: Block,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Attribute {
    optional: bool,
    required: bool,
    sensitive: bool,
}

impl Schemas {
    /// Takes the output of `providers schema -json`.
    pub fn add(&mut self, json: &[u8]) {
        #[derive(Deserialize)]
        struct Dump {
            provider_schemas: HashMap<String, Provider>,
        }
        #[derive(Deserialize)]
        struct Provider {
            #[serde(default)]
            resource_schemas: HashMap<String, Box<RawValue>>,
        }
        let providers = serde_json::from_slice(json).map(|dump: Dump| dump.provider_schemas).unwrap_or_default();
        let types = providers.into_values().flat_map(|provider| provider.resource_schemas);
        self.0.extend(types.map(|(name, text)| (name, (text, OnceCell::new()))));
    }

    pub fn has(&self, type_name: &str) -> bool {
        self.0.contains_key(type_name)
    }

    /// The argument that `path` is in, if code may set it and the plan's indexes are the code's.
    pub fn argument(&self, type_name: &str, object: &Value, path: &AttributePath) -> Option<AttributePath> {
        let (text, parsed) = self.0.get(type_name)?;
        let resource = parsed.get_or_init(|| serde_json::from_str(text.get()).unwrap_or_default());
        let (mut block, mut object) = (&resource.block, object);
        for (at, step) in path.steps().enumerate() {
            match step {
                PathStep::Index(index) => object = &object[index],
                PathStep::Name(name) => {
                    if let Some(attribute) = block.attributes.get(name) {
                        let is_writable = (attribute.optional || attribute.required) && !attribute.sensitive;
                        return is_writable.then(|| path.steps().take(at + 1).collect());
                    }
                    let nested = block.block_types.get(name)?;
                    (block, object) = (&nested.block, &object[name]);
                    if nested.nesting_mode == "set" && object.as_array()?.len() > 1 {
                        return None;
                    }
                }
            }
        }
        None
    }
}
