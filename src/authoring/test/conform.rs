//! Holds code against a provider's schema, where there is no build of the provider to validate it.
//!
//! It finds what `validate` would without the provider's own validators: unknown types and arguments, a block for an
//! attribute or the reverse, what is missing or read-only, a value of the wrong shape, and a read of what is not there.
//! An expression is judged as far as its form shows what it is.

use super::validate::ValidationError;
use crate::authoring::trial::Files;
use crate::hcl::{self, Body, Document, Expr, Item, Kind};
use crate::rewrite::nested;
use crate::schema::{Block, Field, Mode, Schema, Subject, Type};

const META: [&str; 9] =
    ["count", "for_each", "provider", "depends_on", "lifecycle", "provisioner", "connection", "alias", "version"];

/// The errors in the `.tf` files. `provider` is the prefix of the schema's types.
pub fn errors(schema: &Schema, provider: &str, files: &Files) -> Vec<ValidationError> {
    let mut errors = Vec::new();
    for (file, text) in files.iter().filter(|(name, _)| name.ends_with(".tf")) {
        let Ok(document) = Document::parse(text.as_bytes()) else { continue };
        let items = &document.body.items;
        for (index, item) in items.iter().enumerate() {
            let mut check = Check { schema, provider, at: item.id, faults: Vec::new() };
            check.top_level(item);
            let end = items.get(index + 1).map_or(usize::MAX, |next| document.line(next.id) - 1);
            errors.extend(check.faults.into_iter().map(|(at, summary, detail)| ValidationError {
                file: file.clone(),
                block: (document.line(item.id), end),
                line: document.line(at),
                summary: summary.to_owned(),
                detail,
            }));
        }
    }
    errors
}

struct Check<'s> {
    schema: &'s Schema,
    provider: &'s str,
    /// The item being checked.
    at: hcl::ItemId,
    /// Each with the summary that Terraform would give it.
    faults: Vec<(hcl::ItemId, &'static str, String)>,
}

impl Check<'_> {
    fn fault(&mut self, summary: &'static str, detail: String) {
        self.faults.push((self.at, summary, detail));
    }

    fn is_ours(&self, type_name: &str) -> bool {
        type_name.split('_').next() == Some(self.provider)
    }

    fn top_level(&mut self, item: &Item) {
        let Some(block) = item.as_block().filter(|block| !matches!(block.ident(), "moved" | "removed")) else { return };
        item.values().for_each(|value| self.reads(value));
        let (subject, summary) = match block.ident() {
            "resource" => (Subject::Resource, "Invalid resource type"),
            "data" => (Subject::Data, "Invalid data source"),
            "provider" => (Subject::Provider, ""),
            _ => return,
        };
        match self.schema.get(subject, block.label(0)) {
            _ if !self.is_ours(block.label(0)) => {}
            Some(expected) => self.body(&block.body, expected, block.label(0), Some(subject)),
            None => self.fault(summary, format!("The schema has no `{}`.", block.label(0))),
        }
    }

    /// `top` is the kind of block, if this is the body of a top-level one.
    fn body(&mut self, body: &Body, expected: &Block, path: &str, top: Option<Subject>) {
        let holder = self.at;
        for item in &body.items {
            let name = nested::name(item);
            let path = format!("{path}.{name}");
            self.at = item.id;
            match (expected.fields.get(name), item.value(), nested::content(item)) {
                _ if top.is_some() && META.contains(&name) => {}
                (Some(field), Some(_), _) if matches!(field.kind.element(), Type::Block(_)) && !field.takes_blocks => {
                    self.fault("Unsupported argument", format!("`{path}` is a block."))
                }
                (Some(field), Some(value), _) => self.argument(value, field, &path),
                (Some(field), _, Some(inner)) if field.is_block() && field.settable() => {
                    field.kind.block().into_iter().for_each(|block| self.body(inner, block, &path, None))
                }
                (Some(_), ..) => self.fault("Unsupported block type", format!("`{path}` is not a block.")),
                (None, ..) => self.fault("Unsupported argument", format!("The schema has no `{path}`.")),
            }
        }
        self.at = holder;
        // A provider's settings can come from the environment.
        if top != Some(Subject::Provider) {
            let is_set = |name: &str| nested::named(body, name).any(|item| !item.value().is_some_and(Expr::is_null));
            self.required(expected, path, &is_set);
        }
    }

    fn required(&mut self, expected: &Block, path: &str, is_set: &dyn Fn(&str) -> bool) {
        for (name, _) in expected.fields.iter().filter(|(name, field)| field.mode == Mode::Required && !is_set(name)) {
            let detail = format!("`{path}.{name}` is required, but no definition was found.");
            self.fault("Missing required argument", detail);
        }
    }

    fn argument(&mut self, value: &Expr, field: &Field, path: &str) {
        match field.settable() || value.is_null() {
            true => self.value(value, &field.kind, path),
            false => self.fault("Value for unconfigurable attribute", format!("`{path}` is read-only.")),
        }
    }

    fn value(&mut self, value: &Expr, expected: &Type, path: &str) {
        let value = value.bare();
        let parts = Vec::from_iter(value.children());
        let given = match (value.kind(), value.function_name(), expected) {
            (.., Type::Any) => return,
            (Kind::Conditional, ..) => return parts[1..].iter().for_each(|part| self.value(part, expected, path)),
            (_, Some("try" | "coalesce"), _) => return parts.iter().for_each(|part| self.value(part, expected, path)),
            (_, Some("one"), _) => {
                return parts.iter().for_each(|part| self.value(part, &Type::List(expected.clone().into()), path));
            }
            (_, Some("concat" | "tolist" | "toset" | "distinct"), Type::List(_) | Type::Set(_))
            | (_, Some("merge" | "tomap"), Type::Map(_)) => {
                let is_spread = *value.kind() == Kind::Call { expands: true };
                return parts.iter().filter(|_| !is_spread).for_each(|part| self.value(part, expected, path));
            }
            (_, Some("flatten"), Type::List(of) | Type::Set(of)) => {
                return parts.iter().for_each(|part| self.leaves(part, of, path));
            }
            (Kind::Array, _, Type::List(of) | Type::Set(of)) => {
                return parts.iter().for_each(|part| self.value(part, of, path));
            }
            (Kind::For(clause), _, Type::List(of) | Type::Set(of)) if !clause.makes_object => {
                return self.value(parts[1], of, path);
            }
            (Kind::For(clause), _, Type::Map(of)) if clause.makes_object => {
                return parts[2..3].iter().filter(|_| !clause.groups).for_each(|part| self.value(part, of, path));
            }
            (Kind::Object, _, Type::Map(of)) => {
                return parts.iter().skip(1).step_by(2).for_each(|part| self.value(part, of, path));
            }
            (Kind::Object, _, Type::Object(block) | Type::Block(block)) => return self.object(value, block, path),
            (Kind::For(clause), _, Type::Object(_)) if clause.makes_object => return,
            (Kind::Object, ..) => "an object",
            (Kind::For(clause), ..) if clause.makes_object => "a map",
            (Kind::Array | Kind::For(_), ..) | (_, Some("concat" | "flatten" | "tolist" | "toset"), _) => "a list",
            (Kind::String | Kind::Number | Kind::Bool(_), ..) | (_, Some("jsonencode"), _) => {
                let converts = match (expected, value.as_string()) {
                    (Type::Number, Some(text)) => text.parse::<f64>().is_ok(),
                    (Type::Bool, Some(text)) => text.parse::<bool>().is_ok(),
                    _ => expected.is_primitive(),
                };
                if converts {
                    return;
                }
                "another kind of value"
            }
            _ => return,
        };
        self.fault("Incorrect attribute value type", format!("`{path}` needs {expected}, but is given {given}."));
    }

    /// What `flatten` makes elements of.
    fn leaves(&mut self, value: &Expr, expected: &Type, path: &str) {
        let value = value.bare();
        match value.kind() {
            Kind::Array => value.children().for_each(|part| self.leaves(part, expected, path)),
            Kind::Conditional => value.children().skip(1).for_each(|part| self.leaves(part, expected, path)),
            Kind::For(clause) if !clause.makes_object => self.leaves(value.child(1), expected, path),
            Kind::Call { .. } => {}
            _ => self.value(value, expected, path),
        }
    }

    fn object(&mut self, object: &Expr, expected: &Block, path: &str) {
        let entries = object.entries().unwrap_or_default();
        for (name, value) in entries.iter().filter_map(|(key, value)| Some((key.as_string()?, value))) {
            match expected.fields.get(&name) {
                Some(field) => self.argument(value, field, &format!("{path}.{name}")),
                // Terraform drops such a key in silence, and its setting with it.
                None => self.fault("Unsupported argument", format!("The schema has no `{path}.{name}`.")),
            }
        }
        if entries.iter().all(|(key, _)| key.as_string().is_some()) {
            self.required(expected, path, &|name| object.entry(name).is_some_and(|value| !value.is_null()));
        }
    }

    /// Checks the references that start at one of the provider's resources or data sources.
    fn reads(&mut self, value: &Expr) {
        if matches!(value.function_name(), Some("try" | "can")) {
            return;
        }
        let (root, steps) = value.chain();
        let inner = steps.iter().flat_map(|step| step.children().skip(1));
        root.children().chain(inner).for_each(|part| self.reads(part));
        let (subject, type_name, steps) = match (root.as_name(), &steps[..]) {
            (Some("data"), [type_name, _, rest @ ..]) => (Subject::Data, type_name.attribute_name(), rest),
            (type_name, [_, rest @ ..]) => (Subject::Resource, type_name, rest),
            _ => return,
        };
        let Some(block) = type_name.and_then(|name| self.schema.get(subject, name)) else { return };
        let instance = steps.iter().take_while(|step| step.attribute_name().is_none()).count();
        let Some((first, steps)) = steps[instance..].split_first() else { return };
        let mut at = first.attribute_name().and_then(|name| block.fields.get(name)).map(|field| &field.kind);
        for step in steps {
            let is_splat = matches!(step.kind(), Kind::Splat { .. });
            at = match (at, step.selected_name()) {
                (Some(Type::Any), _) => return,
                (Some(Type::List(of) | Type::Set(of)), _) if is_splat => Some(of),
                (at, _) if is_splat => at,
                (Some(Type::Map(of)), _) | (Some(Type::List(of)), None) => Some(of),
                (Some(Type::Object(block) | Type::Block(block)), Some(name)) => {
                    block.fields.get(name).map(|it| &it.kind)
                }
                (Some(Type::Object(_)), None) if *step.kind() == Kind::Index && !step.child(1).is_literal() => return,
                _ => None,
            };
        }
        if at.is_none() {
            self.fault("Unsupported attribute", format!("The schema has nothing at `{value}`."));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SCHEMA: &str = r#"{"provider_schemas": {"acme/cloud": {"resource_schemas": {"cloud_zone": {"block": {
        "attributes": {
            "name": {"type": "string", "required": true},
            "id": {"type": "string", "computed": true},
            "ttl": {"type": "number", "optional": true},
            "rules": {"optional": true, "nested_type": {"nesting_mode": "list", "attributes": {
                "action": {"type": "string", "required": true},
                "origin": {"optional": true, "nested_type": {"nesting_mode": "single", "attributes": {
                    "host": {"type": "string", "optional": true}}}}}}}},
        "block_types": {"timeouts": {"nesting_mode": "single", "block": {}}}}}}}}}"#;

    fn details(code: &str) -> Vec<String> {
        let schema = crate::schema::from_json(SCHEMA.as_bytes(), "cloud").unwrap();
        let errors = errors(&schema, "cloud", &[("main.tf".to_owned(), code.to_owned())].into());
        assert!(errors.iter().all(ValidationError::is_structural));
        errors.into_iter().map(|error| error.detail).collect()
    }

    fn zone(body: &str) -> String {
        format!("resource \"cloud_zone\" \"a\" {{\n  name = \"a\"\n  {body}\n}}\n")
    }

    #[test]
    fn code_that_fits_has_no_errors() {
        for body in [
            "count = 2\n  ttl = \"60\"\n  timeouts {}",
            "rules = concat([{ action = \"a\" }], [for rule in var.rules : { action = rule, origin = null }])",
            "rules = flatten([{ action = \"a\" }, var.on ? [{ action = \"b\" }] : []])",
            "ttl = length(cloud_zone.b[0].rules[*].origin.host)",
        ] {
            assert_eq!(details(&zone(body)), [""; 0], "{body}");
        }
        assert_eq!(details("resource \"other_thing\" \"a\" {}\n"), [""; 0]);
    }

    #[test]
    fn each_kind_of_mistake_is_found() {
        for (body, detail) in [
            ("size = 1", "The schema has no `cloud_zone.size`."),
            ("id = \"x\"", "`cloud_zone.id` is read-only."),
            ("rules {}", "`cloud_zone.rules` is not a block."),
            ("timeouts = {}", "`cloud_zone.timeouts` is a block."),
            ("ttl = \"30s\"", "`cloud_zone.ttl` needs number, but is given another kind of value."),
            ("rules = var.on ? [{}] : null", "`cloud_zone.rules.action` is required, but no definition was found."),
            ("rules = flatten([[{ action = 1, typo = 1 }]])", "The schema has no `cloud_zone.rules.typo`."),
            (
                "rules = [for a in var.a : { action = a, origin = [{}] }]",
                "`cloud_zone.rules.origin` needs object, but is given a list.",
            ),
            (
                "ttl = cloud_zone.b.rules[0].origin[0].host",
                "The schema has nothing at `cloud_zone.b.rules[0].origin[0].host`.",
            ),
        ] {
            assert_eq!(details(&zone(body)), [detail]);
        }
        assert_eq!(details("data \"cloud_zone\" \"a\" {}\n"), ["The schema has no `cloud_zone`."]);
    }
}
