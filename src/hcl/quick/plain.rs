//! A shortcut for the commonest line: `name = value`, with a plain string, a whole number or a dotted name.

use super::Parser;
use super::expression::{MAX_DIGITS, word_kind};
use crate::hcl::body::Node;
use crate::hcl::expr::{Children, Expr, Kind};
use crate::hcl::lexer::{in_ascii_word, special_in_string};
use crate::hcl::text::Text;
use crate::scan::{self, any_of, within};

/// Too short for more steps than an expression may have.
const MAX_PATH_BYTES: usize = 200;

/// Offsets in such a line. `= ` stands before `value`, and `\n` at `end`.
pub struct PlainLine {
    pub name_end: usize,
    pub value: usize,
    pub end: usize,
}

impl PlainLine {
    /// `start` is past the indentation.
    #[inline(always)]
    pub fn at(bytes: &[u8], start: usize) -> Option<Self> {
        bytes.get(start)?.is_ascii_alphabetic().then_some(())?;
        let name_end = scan::find(bytes, start, |chunk| !in_ascii_word(chunk));
        let equals = scan::find(bytes, name_end, |chunk| !any_of(chunk, b" "));
        let value = equals + 2;
        let end = match bytes.get(equals..=value)? {
            [b'=', b' ', b'"'] => {
                Some(scan::find(bytes, value + 1, special_in_string))
                    .filter(|&quote| bytes.get(quote) == Some(&b'"'))?
                    + 1
            }
            [b'=', b' ', b'0'..=b'9'] => {
                scan::find(bytes, value, |chunk| !within(chunk, b'0', b'9')).min(value + MAX_DIGITS)
            }
            [b'=', b' ', b'a'..=b'z'] => scan::positions(bytes, value, |chunk| !in_ascii_word(chunk))
                .find(|&at| !matches!(bytes[at..], [b'.', b'a'..=b'z', ..]))
                .filter(|end| end - value <= MAX_PATH_BYTES)?,
            _ => return None,
        };
        (bytes.get(end) == Some(&b'\n')).then_some(Self { name_end, value, end })
    }
}

impl Parser<'_> {
    /// Reads the item at `start` with its line end, or nothing.
    #[inline(always)]
    pub(super) fn plain_line(&mut self, lead: usize, line: usize, start: usize) -> Option<()> {
        let bytes = self.bytes;
        let PlainLine { name_end, value, end } = PlainLine::at(bytes, start)?;
        self.names.push(&bytes[start..name_end]);
        self.at = end + 1;
        if let Some(source) = self.source {
            let (name, equals) = (source.slice(start..name_end), source.slice(name_end..value));
            let node = Node::Attribute { name, equals, value: tree(source.slice(value..end), &bytes[value..]) };
            self.add_item(node, [lead..line, line..start, end..self.at]);
        }
        Some(())
    }
}

/// `bytes` start with the text and go on past it, which is quicker to search.
fn tree(text: Text, bytes: &[u8]) -> Expr {
    let leaf = |kind, text| Expr::new(kind, text, Children::new());
    match bytes[0] {
        b'"' => leaf(Kind::String, text),
        b'0'..=b'9' => leaf(Kind::Number, text),
        _ => {
            let mut ends = scan::positions(bytes, 0, |chunk| any_of(chunk, b".\n")).take_while(|&at| at <= text.len());
            let first = ends.next().unwrap_or_default();
            let step = |base, end| Expr::new(Kind::Attribute { tag: 0 }, text.slice(0..end), [(0, base)].into());
            ends.fold(leaf(word_kind(&bytes[..first]), text.slice(0..first)), step)
        }
    }
}
