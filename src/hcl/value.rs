//! Between literal expressions and values.

use std::borrow::Cow;

use serde_json::{Number, Value};

use super::expr::{Expr, Kind};

impl Expr {
    /// The value, if the expression is a literal throughout.
    pub fn value(&self) -> Option<Value> {
        let expr = self.bare();
        match expr.kind() {
            Kind::Null => Some(Value::Null),
            Kind::Bool(value) => Some(Value::Bool(*value)),
            Kind::Number => parse_number(expr.text()).map(Value::Number),
            Kind::String | Kind::Key => expr.as_string().map(Value::String),
            Kind::Array => expr.children().map(Expr::value).collect(),
            Kind::Object => {
                let entries = expr.entries()?.into_iter();
                entries.map(|(key, value)| Some((to_text(&key.value()?)?, value.value()?))).collect()
            }
            Kind::Call { .. } => match expr.arguments_of("toset")?.as_slice() {
                [list] => {
                    let mut elements = list.value()?.as_array()?.clone();
                    elements.sort_by_key(to_text);
                    elements.dedup();
                    Some(Value::Array(elements))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// `None` unless both are literals.
    pub fn equals(&self, other: &Expr) -> Option<bool> {
        Some(self.value()? == other.value()?)
    }

    pub fn is_literal(&self) -> bool {
        let expr = self.bare();
        match expr.kind() {
            Kind::Null | Kind::Bool(_) | Kind::Number | Kind::String | Kind::Key => true,
            Kind::Array | Kind::Object => expr.children().all(Expr::is_literal),
            Kind::Call { .. } => expr.value().is_some(),
            _ => false,
        }
    }

    pub fn as_string(&self) -> Option<String> {
        self.as_str().map(Cow::into_owned)
    }

    pub fn as_str(&self) -> Option<Cow<'_, str>> {
        let expr = self.bare();
        match expr.kind() {
            Kind::String => Some(unescape(expr.text().strip_prefix('"')?.strip_suffix('"')?)),
            Kind::Key => Some(expr.text().into()),
            _ => None,
        }
    }

    /// Terraform takes `"true"` and `"false"` for booleans too.
    pub fn as_bool(&self) -> Option<bool> {
        match (self.bare().kind(), self.bare().text()) {
            (Kind::Bool(value), _) => Some(*value),
            (Kind::String, "\"true\"") => Some(true),
            (Kind::String, "\"false\"") => Some(false),
            _ => None,
        }
    }

    /// A plain template's literal pieces, as strings, and expressions in turn.
    pub fn template_parts(&self) -> Option<Vec<Expr>> {
        let part = |piece| match piece {
            Piece::Text(text) => Self::string(&text),
            Piece::Value(value) => value.clone(),
        };
        Some(self.pieces()?.into_iter().map(part).collect())
    }

    pub fn pieces(&self) -> Option<Vec<Piece<'_>>> {
        if *self.kind() != (Kind::Template { plain: true }) {
            return None;
        }
        let count = self.children().len();
        let mut pieces = Vec::new();
        for index in 0..=count {
            let gap = self.gap(index);
            let gap = if index == 0 { gap.strip_prefix('"') } else { gap.trim_start().strip_prefix('}') }?;
            let gap = if index == count { gap.strip_suffix('"') } else { gap.trim_end().strip_suffix("${") }?;
            pieces.push(Piece::Text(unescape(gap)));
            pieces.extend((index < count).then(|| Piece::Value(self.child(index))));
        }
        Some(pieces)
    }

    /// Whether this is the string, or the bare key, `text`.
    pub fn spells(&self, text: &str) -> bool {
        self.as_str().is_some_and(|own| own == text)
    }
}

/// A part of a template.
pub enum Piece<'e> {
    Text(Cow<'e, str>),
    Value(&'e Expr),
}

/// A string literal whose value is exactly `text`, whatever that holds.
pub fn quote(text: &str) -> String {
    ["\"", &escape(text), "\""].concat()
}

pub(super) fn escape(text: &str) -> String {
    let mut quoted = String::new();
    for (at, c) in text.char_indices() {
        let rest = &text[at + c.len_utf8()..];
        match c {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            '\n' => quoted.push_str("\\n"),
            '\r' => quoted.push_str("\\r"),
            '\t' => quoted.push_str("\\t"),
            '$' | '%' if rest.starts_with('{') => quoted.extend([c, c]),
            // HCL scanners disagree on how to read a longer run of these before a brace.
            '$' | '%' if rest.trim_start_matches(c).starts_with('{') => {
                quoted.push_str(&format!("\\u{:04x}", c as u32))
            }
            _ if c.is_control() => quoted.push_str(&format!("\\u{:04x}", c as u32)),
            _ => quoted.push(c),
        }
    }
    quoted
}

fn unescape(source: &str) -> Cow<'_, str> {
    if !source.contains(['\\', '{']) {
        return source.into();
    }
    let mut text = String::with_capacity(source.len());
    let mut rest = source;
    while let Some(c) = rest.chars().next() {
        let code = |digits: usize| char::from_u32(u32::from_str_radix(rest.get(2..2 + digits)?, 16).ok()?);
        let (c, length) = match rest.as_bytes() {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => (c, 2),
            [b'\\', b'n', ..] => ('\n', 2),
            [b'\\', b'r', ..] => ('\r', 2),
            [b'\\', b't', ..] => ('\t', 2),
            [b'\\', escaped @ (b'"' | b'\\'), ..] => (char::from(*escaped), 2),
            [b'\\', b'u', ..] => code(4).map_or((c, 1), |c| (c, 6)),
            [b'\\', b'U', ..] => code(8).map_or((c, 1), |c| (c, 10)),
            _ => (c, c.len_utf8()),
        };
        text.push(c);
        rest = &rest[length..];
    }
    text.into()
}

pub fn to_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}

pub fn to_number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

pub fn from_number(number: f64) -> Option<Number> {
    const EXACT_INTEGERS: f64 = 9e15;
    if number.fract() == 0.0 && number.abs() < EXACT_INTEGERS {
        Some((number as i64).into())
    } else {
        Number::from_f64(number)
    }
}

fn parse_number(text: &str) -> Option<Number> {
    text.parse::<i64>().map(Number::from).ok().or_else(|| from_number(text.parse().ok()?))
}
