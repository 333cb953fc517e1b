//! Constructors for new expressions, spaced as `terraform fmt` spaces them and parenthesized only where needed.

use serde_json::Value;

use super::expr::{Expr, ForClause, Kind, Operator, Writer, level, operator_level};
use super::lexer::is_identifier;
use super::value::{Piece, escape, quote, to_text};

/// A list, call or object that is wider than this takes several lines.
const LINE_WIDTH: usize = 90;

/// An element of a list, call or object, with the comments that go above and beside it.
#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Option<Expr>,
    pub value: Expr,
    pub above: Vec<String>,
    pub beside: Option<String>,
}

impl From<Expr> for Entry {
    fn from(value: Expr) -> Self {
        Self { key: None, value, above: Vec::new(), beside: None }
    }
}

impl Expr {
    fn leaf(kind: Kind, text: &str) -> Self {
        Self::new(kind, text.into(), Default::default())
    }

    pub fn null() -> Self {
        Self::leaf(Kind::Null, "null")
    }

    pub fn bool(value: bool) -> Self {
        Self::leaf(Kind::Bool(value), if value { "true" } else { "false" })
    }

    pub fn number(value: impl ToString) -> Self {
        Self::leaf(Kind::Number, &value.to_string())
    }

    pub fn string(value: &str) -> Self {
        Self::leaf(Kind::String, &quote(value))
    }

    pub fn name(name: &str) -> Self {
        Self::leaf(Kind::Name, name)
    }

    pub fn key(name: &str) -> Self {
        if is_identifier(name) && !matches!(name, "for" | "null") {
            Self::leaf(Kind::Key, name)
        } else {
            Self::string(name)
        }
    }

    pub fn error(reason: &str) -> Self {
        Self::leaf(Kind::Error, reason)
    }

    pub fn from_value(value: &Value) -> Self {
        match value {
            Value::Null => Self::null(),
            Value::Bool(value) => Self::bool(*value),
            Value::Number(number) => Self::number(number),
            Value::String(text) => Self::string(text),
            Value::Array(elements) => Self::array(elements.iter().map(Self::from_value)),
            Value::Object(fields) => {
                let entry = |(key, value): (&String, _)| Entry::keyed(Self::key(key), Self::from_value(value));
                Self::object(&fields.iter().map(entry).collect::<Vec<_>>(), true)
            }
        }
    }

    /// The reference that a dotted name such as `a.b.c` spells.
    pub fn path(dotted: &str) -> Self {
        let mut names = dotted.split('.');
        let root = Self::name(names.next().unwrap_or_default());
        names.fold(root, |base, name| base.attribute(name))
    }

    /// `self.name`; inside a splat, of each element.
    pub fn attribute(&self, name: &str) -> Self {
        self.tagged_attribute(name, 0)
    }

    pub fn tagged_attribute(&self, name: &str, tag: u64) -> Self {
        Writer::default().child(self.fitted_term()).text(".").text(name).finish(Kind::Attribute { tag })
    }

    /// `self[key]`; inside a full splat, of each element.
    pub fn index(&self, key: &Expr) -> Self {
        Writer::default().child(self.fitted_term()).text("[").operand(key, level::ANY).text("]").finish(Kind::Index)
    }

    pub fn splat(&self) -> Self {
        Writer::default().child(self.fitted_term()).text("[*]").finish(Kind::Splat { full: true })
    }

    /// The expression, in parentheses if a further step would otherwise apply to each element of a splat.
    pub fn closed(&self) -> Self {
        if self.is_in_splat() { self.parenthesized() } else { self.clone() }
    }

    pub fn not(&self) -> Self {
        Writer::default().text("!").operand(self, level::UNARY).finish(Kind::Not)
    }

    pub fn binary(&self, operator: Operator, right: &Expr) -> Self {
        let level = operator_level(operator);
        // Mixed `&&` and `||` read better with parentheses, and neither needs them around its own kind.
        let side = |operand: &Expr, needed: u8| match (operator, operand.kind()) {
            (Operator::Or, Kind::Binary(Operator::And)) => level::TERM,
            (Operator::And | Operator::Or, _) => level,
            _ => needed,
        };
        Writer::default()
            .operand(self, side(self, level))
            .text(" ")
            .text(operator.as_str())
            .text(" ")
            .operand(right, side(right, level + 1))
            .finish(Kind::Binary(operator))
    }

    pub fn conditional(&self, then: &Expr, otherwise: &Expr) -> Self {
        Writer::default()
            .operand(self, level::OPERAND)
            .text(" ? ")
            .operand(then, level::OPERAND)
            .text(" : ")
            .operand(otherwise, level::OPERAND)
            .finish(Kind::Conditional)
    }

    pub fn call<E: Into<Entry>>(function: &str, arguments: impl IntoIterator<Item = E>) -> Self {
        let arguments: Vec<Entry> = arguments.into_iter().map(Into::into).collect();
        let breaks = match arguments.as_slice() {
            [only] => only.has_comments(),
            all => function == "concat" && needs_lines(all) || all.iter().any(Entry::has_comments),
        };
        sequence(&[function, "("].concat(), &arguments, ")", breaks).finish(Kind::Call { expands: false })
    }

    pub fn array<E: Into<Entry>>(elements: impl IntoIterator<Item = E>) -> Self {
        let elements: Vec<Entry> = elements.into_iter().map(Into::into).collect();
        let breaks = match elements.as_slice() {
            [only] => only.has_comments(),
            all => needs_lines(all),
        };
        sequence("[", &elements, "]", breaks).finish(Kind::Array)
    }

    /// An object, which stays on one line if it is short and `inline` allows it.
    pub fn object(entries: &[Entry], inline: bool) -> Self {
        if entries.is_empty() {
            return Self::leaf(Kind::Object, "{}");
        }
        if inline && !needs_lines(entries) {
            return sequence("{ ", entries, " }", false).finish(Kind::Object);
        }
        let mut writer = Writer::default();
        writer.text("{\n");
        entries.iter().for_each(|entry| entry.write_line(&mut writer, ""));
        writer.text("}").finish(Kind::Object)
    }

    /// `[for … in collection : value if condition]`, or the object form if there is a `key`.
    pub fn for_each(
        names: (Option<&str>, &str),
        collection: &Expr,
        key: Option<&Expr>,
        value: &Expr,
        condition: Option<&Expr>,
    ) -> Self {
        let clause = ForClause {
            key: names.0.map(str::to_owned),
            value: names.1.to_owned(),
            makes_object: key.is_some(),
            groups: false,
            has_condition: condition.is_some(),
            is_directive: false,
        };
        let mut writer = Writer::default();
        writer.text(if key.is_some() { "{ for " } else { "[for " });
        if let Some(name) = names.0 {
            writer.text(name).text(", ");
        }
        writer.text(names.1).text(" in ").operand(collection, level::OPERAND).text(" : ");
        if let Some(key) = key {
            writer.operand(key, level::OPERAND).text(" => ");
        }
        writer.operand(value, level::ANY);
        if let Some(condition) = condition {
            writer.text(" if ").operand(condition, level::ANY);
        }
        writer.text(if key.is_some() { " }" } else { "]" }).finish(Kind::For(Box::new(clause)))
    }

    /// A quoted template from literal text and expressions; nested plain templates are spliced in.
    pub fn template(parts: &[Expr]) -> Self {
        Self::from_pieces(parts.iter().map(Piece::Value))
    }

    pub fn from_pieces<'e>(parts: impl IntoIterator<Item = Piece<'e>>) -> Self {
        let mut flat: Vec<Piece> = Vec::new();
        let mut add = |piece: Piece<'e>| {
            let text = match piece {
                Piece::Text(text) => text,
                Piece::Value(value) => match value.value().as_ref().and_then(to_text) {
                    Some(text) => text.into(),
                    None => return flat.push(Piece::Value(value)),
                },
            };
            match flat.last_mut() {
                _ if text.is_empty() => {}
                Some(Piece::Text(last)) => last.to_mut().push_str(&text),
                _ => flat.push(Piece::Text(text)),
            }
        };
        for part in parts {
            match part {
                Piece::Value(value) if let Some(inner) = value.bare().pieces() => inner.into_iter().for_each(&mut add),
                Piece::Value(value) => add(Piece::Value(value.bare())),
                text => add(text),
            }
        }
        match flat.as_slice() {
            [] => return Self::string(""),
            [Piece::Text(text)] => return Self::string(text),
            [Piece::Value(only)] => return (*only).clone(),
            _ => {}
        }
        let mut writer = Writer::default();
        writer.text("\"");
        for (index, piece) in flat.iter().enumerate() {
            match piece {
                Piece::Text(text) => {
                    let inner = escape(text);
                    // A final `$` would escape the `${` that follows.
                    match inner.strip_suffix('$').filter(|_| index + 1 < flat.len()) {
                        Some(start) => writer.text(start).text("\\u0024"),
                        None => writer.text(&inner),
                    }
                }
                Piece::Value(expr) => writer.text("${").operand(expr, level::ANY).text("}"),
            };
        }
        writer.text("\"").finish(Kind::Template { plain: true })
    }

    /// `"a${b}/c"` for `"${"a${b}"}/c"`. Any other expression stays as it is written.
    pub fn without_inner_strings(self) -> Self {
        let is_text = |expr: &Self| matches!(expr.kind(), Kind::String | Kind::Template { .. });
        let joined = self.pieces().filter(|_| self.children().any(is_text)).map(Self::from_pieces);
        // A lone value would lose its conversion to a string.
        joined.filter(is_text).unwrap_or(self)
    }
}

impl Entry {
    pub fn keyed(key: Expr, value: Expr) -> Self {
        let is_plain = matches!(key.kind(), Kind::Key | Kind::String | Kind::Template { .. } | Kind::Parentheses);
        Self { key: Some(if is_plain { key } else { key.parenthesized() }), ..value.into() }
    }

    fn has_comments(&self) -> bool {
        !self.above.is_empty() || self.beside.is_some()
    }

    fn write_key(&self, writer: &mut Writer) {
        if let Some(key) = &self.key {
            writer.child(key.clone()).text(" = ");
        }
    }

    pub(super) fn write_line(&self, writer: &mut Writer, separator: &str) {
        // Nothing may follow a heredoc's marker on its line.
        let ends_line = separator.is_empty() && self.value.ends_in_heredoc();
        for comment in self.above.iter().chain(self.beside.iter().filter(|_| ends_line)) {
            writer.text(comment).text("\n");
        }
        self.write_key(writer);
        if ends_line {
            writer.child(self.value.clone());
        } else {
            writer.operand(&self.value, level::ANY).text(separator);
            if let Some(comment) = &self.beside {
                writer.text(" ").text(comment);
            }
        }
        writer.text("\n");
    }
}

fn needs_lines(entries: &[Entry]) -> bool {
    let width = |entry: &Entry| entry.key.as_ref().map_or(0, |key| key.text().len() + 3) + entry.value.text().len() + 2;
    entries.iter().any(|entry| entry.has_comments() || entry.value.text().contains('\n'))
        || entries.iter().map(width).sum::<usize>() > LINE_WIDTH
}

fn sequence(open: &str, entries: &[Entry], close: &str, breaks: bool) -> Writer {
    let mut writer = Writer::default();
    writer.text(open).text(if breaks { "\n" } else { "" });
    for (index, entry) in entries.iter().enumerate() {
        if breaks {
            entry.write_line(&mut writer, ",");
        } else {
            entry.write_key(writer.text(if index > 0 { ", " } else { "" }));
            writer.operand(&entry.value, level::ANY);
        }
    }
    writer.text(close);
    writer
}
