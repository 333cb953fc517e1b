//! Shows a `.tf.json` file as the blocks and attributes that it stands for.
//!
//! An attribute's id is the offset of its key, and a block's that of its object.

use jsonc_parser::ast::{Object, ObjectProp, Value};
use jsonc_parser::{CollectOptions, ParseOptions};

use crate::hcl::{Body, Document, Entry, Expr, Item, ItemId, ParseError, is_identifier};

/// A string with directives or several parts is shown as a heredoc with this marker.
pub const TEMPLATE_MARKER: &str = "JSON_TEMPLATE";

/// The arguments whose strings are bare expressions, and not templates.
const BARE_ARGUMENTS: &[&str] =
    &["ignore_changes", "depends_on", "replace_triggered_by", "provider", "iterator", "from", "to"];

type Parsed<T> = Result<T, ParseError>;
type ReadString = fn(&str) -> Parsed<Expr>;

pub fn parse(source: &str) -> Result<Object<'_>, ParseError> {
    let fault = |line, column, message: String| ParseError { line, column, message };
    // jsonc-parser accepts comments and trailing commas, which Terraform does not, so serde_json checks the text first.
    serde_json::from_str::<serde_json::Value>(source)
        .map_err(|e| fault(e.line(), e.column(), format!("invalid JSON: {e}")))?;
    match jsonc_parser::parse_to_ast(source, &CollectOptions::default(), &ParseOptions::default())
        .map(|parsed| parsed.value)
    {
        Ok(Some(Value::Object(object))) => Ok(object),
        Ok(_) => Err(fault(1, 1, "expected a JSON object".to_owned())),
        Err(error) => Err(fault(error.line_display(), error.column_display(), error.kind().to_string())),
    }
}

pub fn view(bytes: &[u8], is_variable_file: bool) -> Result<Document, ParseError> {
    let source = crate::base::text::decode(bytes).ok_or_else(|| ParseError::at("", 0, "this is not UTF-8 text"))?;
    let top = parse(&source)?;
    let mut body = Body::default();
    for property in &top.properties {
        let (ident, labels) = match property.name.as_str() {
            _ if is_variable_file => {
                body.items.push(attribute(property, literal)?);
                continue;
            }
            ident @ ("resource" | "data" | "ephemeral") => (ident, 2),
            ident @ ("variable" | "output" | "module" | "provider" | "check") => (ident, 1),
            ident @ ("run" | "mock_provider" | "mock_resource" | "mock_data") => (ident, 1),
            ident => (ident, 0),
        };
        blocks(ident, &mut Vec::new(), labels, &property.value, &mut body.items)?;
    }
    Ok(Document::view((*source).into(), body))
}

fn blocks<'a>(
    ident: &str,
    labels: &mut Vec<&'a str>,
    missing: usize,
    value: &'a Value,
    items: &mut Vec<Item>,
) -> Parsed<()> {
    match value {
        Value::Array(array) => {
            array.elements.iter().try_for_each(|element| blocks(ident, labels, missing, element, items))?
        }
        Value::Object(object) if missing == 0 => {
            let mut inner = Vec::new();
            object.properties.iter().try_for_each(|property| member(ident, property, &mut inner))?;
            items.push(Item::block(ident, labels, inner).placed(ItemId::at(object.range.start)));
        }
        Value::Object(object) => {
            for property in &object.properties {
                labels.push(property.name.as_str());
                blocks(ident, labels, missing - 1, &property.value, items)?;
                labels.pop();
            }
        }
        _ => {}
    }
    Ok(())
}

fn member(parent: &str, property: &ObjectProp, items: &mut Vec<Item>) -> Parsed<()> {
    let name = property.name.as_str();
    let is_mock = matches!(parent, "mock_resource" | "mock_data" | "override_resource" | "override_data");
    let has_only_attributes =
        is_mock || matches!(parent, "locals" | "module" | "output" | "variable" | "variables" | "required_providers");
    let is_meta =
        matches!(parent, "resource" | "data" | "module" | "output" | "lifecycle" | "dynamic" | "import" | "moved");
    match name {
        "//" => items.push(attribute(property, literal)?),
        "default" if parent == "variable" => items.push(attribute(property, literal)?),
        "type" if parent == "variable" => items.push(attribute(property, bare)?),
        _ if is_meta && BARE_ARGUMENTS.contains(&name) => items.push(attribute(property, bare)?),
        "target" if is_mock => items.push(attribute(property, bare)?),
        "expect_failures" if parent == "run" => items.push(attribute(property, bare)?),
        "mock_resource" | "mock_data" if parent == "mock_provider" => {
            blocks(name, &mut Vec::new(), 1, &property.value, items)?
        }
        "dynamic" | "backend" | "provisioner" if !has_only_attributes && looks_like_blocks(&property.value) => {
            blocks(name, &mut Vec::new(), 1, &property.value, items)?;
        }
        // Only the schema tells a map from a block. Shown as a block, it can be renamed either way.
        _ if !has_only_attributes && name != "for_each" && looks_like_blocks(&property.value) => {
            blocks(name, &mut Vec::new(), 0, &property.value, items)?;
        }
        _ => items.push(attribute(property, template)?),
    }
    Ok(())
}

fn looks_like_blocks(value: &Value) -> bool {
    match value {
        Value::Object(object) => {
            object.properties.iter().all(|p| is_identifier(p.name.as_str()) || p.name.as_str() == "//")
        }
        Value::Array(array) => {
            !array.elements.is_empty()
                && array.elements.iter().all(|e| matches!(e, Value::Object(_)) && looks_like_blocks(e))
        }
        _ => false,
    }
}

fn attribute(property: &ObjectProp, string: ReadString) -> Parsed<Item> {
    let value = expression(&property.value, string)?;
    Ok(Item::attribute(property.name.as_str(), &value).placed(ItemId::at(property.range.start)))
}

fn expression(value: &Value, string: ReadString) -> Parsed<Expr> {
    Ok(match value {
        Value::StringLit(text) => string(&text.value)?,
        Value::NumberLit(number) => Expr::number(number.value),
        Value::BooleanLit(boolean) => Expr::bool(boolean.value),
        Value::NullKeyword(_) => Expr::null(),
        Value::Array(array) => {
            Expr::array(array.elements.iter().map(|element| expression(element, string)).collect::<Parsed<Vec<_>>>()?)
        }
        Value::Object(object) => {
            let entry = |p: &ObjectProp| Ok(Entry::keyed(string(p.name.as_str())?, expression(&p.value, string)?));
            Expr::object(&object.properties.iter().map(entry).collect::<Parsed<Vec<_>>>()?, true)
        }
    })
}

fn literal(text: &str) -> Parsed<Expr> {
    Ok(Expr::string(text))
}

/// A string that does not parse may be a description, which Terraform takes as it is.
fn parsed_or_literal(code: &str, text: &str) -> Parsed<Expr> {
    Expr::parse(code).or_else(|error| if error.is_timeout() { Err(error) } else { literal(text) })
}

fn bare(text: &str) -> Parsed<Expr> {
    parsed_or_literal(text, text)
}

fn template(text: &str) -> Parsed<Expr> {
    if !text.contains("${") && !text.contains("%{") {
        return literal(text);
    }
    let heredoc = parsed_or_literal(&format!("<<{TEMPLATE_MARKER}\n{text}\n{TEMPLATE_MARKER}"), text)?;
    let only = heredoc.children().next().filter(|only| text == format!("${{{only}}}")).cloned();
    Ok(only.unwrap_or(heredoc))
}
