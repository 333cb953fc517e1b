//! Reads `terraform providers schema -json`, and the dump of an SDK schema that some providers publish.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Block, Field, Mode, Schema, Subject, Type};
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::model::provider_address::type_of;

const MAX_BYTES: u64 = 512 << 20;

pub fn from_file(path: &Path, provider: &str) -> Result<Schema> {
    let read = || {
        if path.metadata()?.len() > MAX_BYTES {
            return Err(Error::new("larger than 512 MiB, which no provider's schema is"));
        }
        from_json(&fs::read(path)?, provider)
    };
    read().map_err(|error| error.context(path.display()))
}

/// `provider` is the last part of the provider's address.
pub fn from_json(bytes: &[u8], provider: &str) -> Result<Schema> {
    let refuse = |why: String| Error::new(format!("{why}; write one with `terraform providers schema -json`"));
    let text = text::decode(bytes).ok_or_else(|| refuse("this is not text, so not a schema".into()))?;
    let file: File<CoreNested> =
        serde_json::from_str(&text).map_err(|error| refuse(format!("not a schema: {error}")))?;
    let version = file.format_version.or(file.published_version).unwrap_or_default();
    if !matches!(version.split('.').next(), Some("" | "0" | "1")) {
        return Err(Error::new(format!("the schema is in format {version}, which this tfhop cannot read")));
    }
    let mut types = BTreeMap::new();
    if let Some(published) = file.published.filter(|_| file.published_name.is_none_or(|name| name == provider)) {
        types.insert((Subject::Provider, provider.to_owned()), sdk_block(published.schema, false));
        for (subject, entries) in [(Subject::Resource, published.resources), (Subject::Data, published.data_sources)] {
            types.extend(entries.into_iter().map(|(name, entry)| ((subject, name), entry.into_block())));
        }
        return Ok(Schema { types });
    }
    let found = file.provider_schemas.into_iter().find(|(address, _)| type_of(address) == provider);
    let (_, core) = found.ok_or_else(|| refuse(format!("it holds no schema of {provider}")))?;
    types.insert((Subject::Provider, provider.to_owned()), core.provider.block.into());
    for (subject, entries) in [(Subject::Resource, core.resource_schemas), (Subject::Data, core.data_source_schemas)] {
        types.extend(entries.into_iter().map(|(name, entry)| ((subject, name), entry.block.into())));
    }
    Ok(Schema { types })
}

/// The JSON of each resource type, of every provider in the output of `terraform providers schema -json`.
pub fn resource_types(json: &[u8]) -> serde_json::Result<impl Iterator<Item = (String, Box<RawValue>)>> {
    let providers = serde_json::from_slice::<File<Box<RawValue>>>(json)?.provider_schemas.into_values();
    Ok(providers.flat_map(|provider| provider.resource_schemas))
}

/// Parses one of [`resource_types`].
pub fn resource_type(json: &RawValue) -> serde_json::Result<Block> {
    Ok(serde_json::from_str::<CoreNested>(json.get())?.block.into())
}

/// A file in either format. The `Core` types below are Terraform's, and the `Sdk` types those of a published dump.
#[derive(Deserialize)]
struct File<Entry: Default> {
    format_version: Option<String>,
    #[serde(default)]
    provider_schemas: BTreeMap<String, CoreProvider<Entry>>,
    #[serde(rename = "schemaVersion")]
    published_version: Option<String>,
    #[serde(rename = "providerName")]
    published_name: Option<String>,
    #[serde(rename = "providerSchema")]
    published: Option<SdkProvider>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CoreProvider<Entry: Default> {
    provider: Entry,
    resource_schemas: BTreeMap<String, Entry>,
    data_source_schemas: BTreeMap<String, Entry>,
}

/// A type, a nested block or a nested attribute type.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CoreNested {
    block: CoreBlock,
    attributes: BTreeMap<String, CoreAttribute>,
    nesting_mode: String,
    min_items: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CoreBlock {
    attributes: BTreeMap<String, CoreAttribute>,
    block_types: BTreeMap<String, CoreNested>,
    description: String,
    deprecated: bool,
    deprecation_message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CoreAttribute {
    r#type: Value,
    nested_type: Option<CoreNested>,
    required: bool,
    optional: bool,
    computed: bool,
    sensitive: bool,
    description: String,
    deprecated: bool,
    deprecation_message: String,
}

impl From<CoreBlock> for Block {
    fn from(core: CoreBlock) -> Self {
        let mut fields: BTreeMap<_, Field> = core.attributes.into_iter().map(|(name, a)| (name, a.into())).collect();
        for (name, nested) in core.block_types {
            let block = Self::from(nested.block);
            let (deprecated, text) = (block.deprecated, block.text.clone());
            let field = Field::new(nest(&nested.nesting_mode, Type::Block(block)), mode(nested.min_items > 0, true));
            fields.insert(name, Field { deprecated, text, ..field });
        }
        Self { fields, deprecated: core.deprecated, text: sentences(core.deprecation_message, &core.description) }
    }
}

impl From<CoreAttribute> for Field {
    fn from(core: CoreAttribute) -> Self {
        let mode = mode(core.required, core.optional);
        let plain = core.nested_type.is_none();
        let kind = match core.nested_type {
            Some(nested) => {
                let block = CoreBlock { attributes: nested.attributes, ..CoreBlock::default() };
                nest(&nested.nesting_mode, Type::Object(block.into()))
            }
            None => value_type(&core.r#type, mode),
        };
        Self {
            takes_blocks: plain && is_object_collection(&kind),
            computed: core.computed,
            sensitive: core.sensitive,
            deprecated: core.deprecated,
            text: sentences(core.deprecation_message, &core.description),
            ..Self::new(kind, mode)
        }
    }
}

fn value_type(json: &Value, parent: Mode) -> Type {
    match (json.as_str().or(json[0].as_str()).unwrap_or_default(), &json[1]) {
        ("string", _) => Type::String,
        ("number", _) => Type::Number,
        ("bool", _) => Type::Bool,
        (nesting @ ("list" | "set" | "map"), of) => nest(nesting, value_type(of, parent)),
        ("object", Value::Object(members)) => {
            let mode = if parent == Mode::ReadOnly { parent } else { Mode::Unknown };
            let member = |(name, json): (&String, _)| {
                let kind = value_type(json, mode);
                (name.clone(), Field { takes_blocks: is_object_collection(&kind), ..Field::new(kind, mode) })
            };
            Type::Object(Block { fields: members.iter().map(member).collect(), ..Block::default() })
        }
        _ => Type::Any,
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SdkProvider {
    schema: BTreeMap<String, SdkField>,
    resources: BTreeMap<String, SdkType>,
    data_sources: BTreeMap<String, SdkType>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct SdkType {
    schema: BTreeMap<String, SdkField>,
    timeouts: BTreeMap<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SdkField {
    r#type: String,
    /// Present where the field is an attribute although it has a nested schema.
    config_mode: Option<String>,
    elem: Option<Box<SdkField>>,
    schema: Option<BTreeMap<String, SdkField>>,
    required: bool,
    optional: bool,
    computed: bool,
    force_new: bool,
    default: Value,
    description: String,
}

impl SdkType {
    /// Adds `id` and `timeouts`, as the SDK itself does.
    fn into_block(self) -> Block {
        let mut block = sdk_block(self.schema, false);
        let text = || Field::new(Type::String, Mode::Optional);
        block.fields.entry("id".into()).or_insert(Field { computed: true, ..text() });
        if !self.timeouts.is_empty() {
            let fields = self.timeouts.into_keys().map(|name| (name, text())).collect();
            let timeouts = Type::Block(Block { fields, ..Block::default() });
            block.fields.entry("timeouts".into()).or_insert(Field::new(timeouts, Mode::Optional));
        }
        block
    }
}

fn sdk_block(schema: BTreeMap<String, SdkField>, in_object: bool) -> Block {
    let field = |mut sdk: SdkField| {
        let mode = mode(sdk.required, sdk.optional);
        let mut kind = sdk_type(&mut sdk, in_object || mode == Mode::ReadOnly);
        if let Some(block) = kind.block_mut().filter(|_| mode == Mode::ReadOnly) {
            make_read_only(block);
        }
        Field {
            takes_blocks: is_object_collection(&kind),
            computed: sdk.computed,
            replaces: Some(sdk.force_new),
            default: Some(sdk.default),
            text: sdk.description,
            ..Field::new(kind, mode)
        }
    };
    Block { fields: schema.into_iter().map(|(name, sdk)| (name, field(sdk))).collect(), ..Block::default() }
}

fn sdk_type(sdk: &mut SdkField, in_object: bool) -> Type {
    let in_object = in_object || sdk.config_mode.is_some();
    let mut element = || Box::new(sdk.elem.as_mut().map_or(Type::String, |elem| sdk_type(elem, in_object)));
    match (sdk.r#type.as_str(), sdk.schema.take()) {
        (_, Some(schema)) if in_object => Type::Object(sdk_block(schema, true)),
        (_, Some(schema)) => Type::Block(sdk_block(schema, false)),
        ("TypeString", _) => Type::String,
        ("TypeBool", _) => Type::Bool,
        ("TypeInt" | "TypeFloat", _) => Type::Number,
        ("TypeList", _) => Type::List(element()),
        ("TypeSet", _) => Type::Set(element()),
        ("TypeMap", _) => Type::Map(element()),
        _ => Type::Any,
    }
}

fn make_read_only(block: &mut Block) {
    for field in block.fields.values_mut() {
        field.mode = Mode::ReadOnly;
        field.kind.block_mut().map(make_read_only);
    }
}

fn is_object_collection(kind: &Type) -> bool {
    matches!(kind, Type::List(of) | Type::Set(of) if matches!(**of, Type::Object(_)))
}

fn nest(nesting: &str, of: Type) -> Type {
    match nesting {
        "list" => Type::List(of.into()),
        "set" => Type::Set(of.into()),
        "map" => Type::Map(of.into()),
        _ => of,
    }
}

fn mode(required: bool, optional: bool) -> Mode {
    match (required, optional) {
        (true, _) => Mode::Required,
        (false, true) => Mode::Optional,
        (false, false) => Mode::ReadOnly,
    }
}

fn sentences(first: String, second: &str) -> String {
    if first.is_empty() { second.to_owned() } else { format!("{first} {second}") }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::AttributePath;

    fn read(file: Value) -> Result<Schema> {
        from_json(file.to_string().as_bytes(), "cloud")
    }

    fn field<'a>(schema: &'a Schema, path: &str) -> &'a Field {
        schema.get(Subject::Resource, "cloud_a").unwrap().field(&AttributePath::from_dotted(path)).unwrap()
    }

    fn assert_fields(schema: &Schema, expected: &[(&str, &str, Mode)]) {
        for &(path, kind, mode) in expected {
            let field = field(schema, path);
            assert_eq!((field.kind.to_string().as_str(), field.mode), (kind, mode), "{path}");
        }
    }

    #[test]
    fn reads_the_format_of_terraform() {
        let block = json!({
            "attributes": {
                "name": { "type": "string", "required": true, "deprecation_message": "Use b.", "description": "A." },
                "rules": { "type": ["set", ["object", { "port": "number" }]], "optional": true },
                "links": { "nested_type": { "nesting_mode": "list", "attributes": { "url": { "type": "string" } } } },
            },
            "block_types": { "disk": { "nesting_mode": "list", "min_items": 1, "block": {} } },
        });
        let cloud = json!({ "resource_schemas": { "cloud_a": { "block": block } } });
        let schema = read(json!({ "provider_schemas": { "host/a/other": {}, "host/b/cloud": cloud } })).unwrap();
        assert_fields(
            &schema,
            &[
                ("name", "string", Mode::Required),
                ("rules", "set(object)", Mode::Optional),
                ("rules.port", "number", Mode::Unknown),
                ("links", "list(object)", Mode::ReadOnly),
                ("disk", "list(block)", Mode::Required),
            ],
        );
        assert_eq!(field(&schema, "name").text, "Use b. A.");
        assert!(field(&schema, "rules").is_block() && !field(&schema, "links").is_block());
        assert!(!schema.has_defaults());
    }

    #[test]
    fn reads_a_published_dump_with_what_the_sdk_adds() {
        let elem = json!({ "schema": { "size": { "type": "TypeInt", "optional": true, "default": 8 } } });
        let fields = json!({
            "disk": { "type": "TypeList", "optional": true, "elem": elem },
            "status": { "type": "TypeSet", "computed": true, "elem": elem },
        });
        let resources = json!({ "cloud_a": { "schema": fields, "timeouts": { "create": 30 } } });
        let schema = read(json!({ "providerName": "cloud", "providerSchema": { "resources": resources } })).unwrap();
        assert_fields(
            &schema,
            &[
                ("disk", "list(block)", Mode::Optional),
                ("status", "set(object)", Mode::ReadOnly),
                ("status.size", "number", Mode::ReadOnly),
                ("id", "string", Mode::Optional),
                ("timeouts.create", "string", Mode::Optional),
            ],
        );
        assert_eq!(field(&schema, "disk.size").default, Some(json!(8)));
    }

    #[test]
    fn refuses_a_newer_format_and_another_provider() {
        for (file, message) in [
            (json!({ "format_version": "2.0" }), "the schema is in format 2.0"),
            (json!({ "providerName": "other", "providerSchema": {} }), "it holds no schema of cloud"),
            (json!("text"), "not a schema"),
        ] {
            assert!(read(file).unwrap_err().message.starts_with(message), "{message}");
        }
    }
}
