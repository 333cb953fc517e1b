//! Text that is safe to print, in pieces that each format marks up in its own way.

use serde::Serialize;

use crate::base::text::printable;
use crate::model::Finding;

const LONGEST_SPAN: usize = 2000;

/// A piece of a sentence. It is not yet escaped for any format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Span {
    Text(String),
    Code(String),
}

/// A table cell, or a line of prose.
pub type Cell = Vec<Span>;

/// An enum's name as the JSON spells it.
pub fn json_name(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// Splits a message into text and the code that backticks mark.
pub fn prose(text: &str) -> Cell {
    if text.matches('`').count() % 2 == 1 {
        return vec![Span::Text(shorten(text))];
    }
    let parts = text.split('`').enumerate().filter(|(_, part)| !part.is_empty());
    parts.map(|(index, part)| if index % 2 == 1 { code(part) } else { Span::Text(shorten(part)) }).collect()
}

pub fn unmarked(cell: &Cell) -> String {
    cell.iter().map(|(Span::Text(text) | Span::Code(text))| text.as_str()).collect()
}

pub fn code(text: &str) -> Span {
    Span::Code(shorten(text))
}

pub fn plain(text: impl AsRef<str>) -> Span {
    Span::Text(shorten(text.as_ref()))
}

pub fn shorten(text: &str) -> String {
    let end = text.floor_char_boundary(LONGEST_SPAN);
    let kept = printable(&text[..end]);
    if end < text.len() { format!("{kept}…") } else { kept.into_owned() }
}

/// The finding's link to an upgrade guide, if every format can show it safely.
pub fn guide(finding: &Finding) -> Option<&str> {
    let is_safe = |url: &&str| url.bytes().all(|byte| byte.is_ascii_graphic() && !b"<>\"'`\\|".contains(&byte));
    finding.guide.as_deref().filter(|url| url.starts_with("https://") || url.starts_with("http://")).filter(is_safe)
}

/// `text` with a capital letter, a full stop and a space after it.
pub fn sentence(text: &str) -> String {
    let start = text.chars().next().map_or(0, char::len_utf8);
    let stop = if text.trim_end().ends_with(['.', '!', '?']) { "" } else { "." };
    format!("{}{}{stop} ", text[..start].to_uppercase(), text[start..].trim_end())
}

/// The first `named` names as code, and how many more there are.
pub fn name_list(names: impl ExactSizeIterator<Item = String>, named: usize) -> Cell {
    let count = names.len();
    let mut cell: Cell = names.take(named).flat_map(|name| [plain(", "), code(&name)]).skip(1).collect();
    if count > named {
        cell.push(plain(format!(" and {} more", count - named)));
    }
    cell
}

/// The sentences of a message. A full stop inside backticks ends none.
pub fn sentences(message: &str) -> Vec<&str> {
    let (mut found, mut start, mut is_code) = (Vec::new(), 0, false);
    for (at, c) in message.char_indices() {
        is_code ^= c == '`';
        if c == '.' && !is_code && message[at + 1..].starts_with(' ') {
            found.push(message[start..=at].trim_start());
            start = at + 1;
        }
    }
    found.extend(Some(message[start..].trim()).filter(|rest| !rest.is_empty()));
    found
}
