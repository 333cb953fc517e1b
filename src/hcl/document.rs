//! One file: parsed once, and rendered with some of its top-level items replaced.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::OnceLock;

use super::body::{Body, Item, ItemId};
use super::layout::{Layout, format};
use super::lexer::{Lexer, Token};
use super::parse::{ParseError, parse_body};
use super::print::Printer;
use super::text::{Text, count_lines, escape_stray_bytes, line_ends, restore_stray_bytes, stray_byte};

const BOM: &str = "\u{feff}";

#[derive(Clone, Debug)]
pub struct Document {
    pub body: Body,
    /// The text, without a byte order mark.
    source: Text,
    has_bom: bool,
    has_stray_bytes: bool,
    line_starts: OnceLock<Vec<u32>>,
}

/// What takes the place of the top-level item with each index.
pub type Replacements<'i> = BTreeMap<usize, Vec<&'i Item>>;

pub struct Rendered {
    pub bytes: Vec<u8>,
    /// The lines of the items that were printed, by id.
    replaced: Vec<(ItemId, usize)>,
    /// For each edit, the source offset where it ends and how many lines everything after it has moved.
    shifts: Vec<(usize, isize)>,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self, ParseError> {
        if bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]) {
            return Err(ParseError::at("", 0, "the file is UTF-16, which Terraform refuses too; save it as UTF-8"));
        }
        let unmarked = bytes.strip_prefix(BOM.as_bytes());
        let content = unmarked.unwrap_or(bytes);
        let utf8 = str::from_utf8(content);
        let source = utf8.map_or_else(|_| Text::from(escape_stray_bytes(content)), Text::from);
        if utf8.is_err() {
            let mut code = Lexer::new(&source).filter(|(token, _)| *token != Token::Comment);
            if let Some((_, range)) =
                code.find(|(_, range)| source[range.clone()].chars().any(|c| stray_byte(c).is_some()))
            {
                return Err(ParseError::at(&source, range.start, "this is not UTF-8 text; save the file as UTF-8"));
            }
        }
        let body = parse_body(&source)?;
        Ok(Self { has_bom: unmarked.is_some(), has_stray_bytes: utf8.is_err(), ..Self::view(source, body) })
    }

    /// A body that stands for a source in another syntax, with item ids at that source's offsets. Not for rendering.
    pub fn view(source: Text, body: Body) -> Self {
        Self { body, source, has_bom: false, has_stray_bytes: false, line_starts: OnceLock::new() }
    }

    /// A text that is no HCL, and so has no items. `None` if it is not UTF-8.
    pub fn plain(bytes: &[u8]) -> Option<Self> {
        let unmarked = bytes.strip_prefix(BOM.as_bytes());
        let source = Text::from(str::from_utf8(unmarked.unwrap_or(bytes)).ok()?);
        Some(Self { has_bom: unmarked.is_some(), ..Self::view(source, Body::default()) })
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// The line of a parsed item, from 1.
    pub fn line(&self, id: ItemId) -> usize {
        self.line_at(id.offset().unwrap_or_default())
    }

    pub fn line_at(&self, offset: usize) -> usize {
        let starts = self.line_starts.get_or_init(|| line_ends(&self.source).map(|end| end as u32 + 1).collect());
        1 + starts.partition_point(|&start| start as usize <= offset)
    }

    /// Where a slice of the source stands in it. `None` for any other text.
    pub fn range_of(&self, slice: &str) -> Option<Range<usize>> {
        let start = slice.as_ptr().addr().checked_sub(self.source.as_ptr().addr())?;
        (start + slice.len() <= self.source.len()).then_some(start..start + slice.len())
    }

    /// The bytes of a file with this source, saved as the document's own was.
    pub fn encode(&self, mut source: String) -> Vec<u8> {
        if self.has_bom {
            source.insert_str(0, BOM);
        }
        if self.has_stray_bytes { restore_stray_bytes(&source) } else { source.into_bytes() }
    }

    /// The offset where the top-level item's leading lines start, or the tail's if there is no such item.
    fn start_of(&self, index: usize) -> usize {
        match self.body.items.get(index) {
            Some(item) => item.id.offset().unwrap_or_default() - item.indent.len() - item.lead.len(),
            None => self.source.len() - self.body.tail.len(),
        }
    }

    /// The source of a top-level item, with the lines above it.
    pub fn source_of(&self, index: usize) -> &str {
        &self.source[self.start_of(index)..self.start_of(index + 1)]
    }

    /// Where a top-level item stands in the source, without the comments around it.
    pub fn span_of(&self, index: usize) -> Range<usize> {
        let item = &self.body.items[index];
        item.id.offset().unwrap_or_default()..self.start_of(index + 1) - item.trail.len()
    }

    pub fn render(&self, replacements: &Replacements) -> Rendered {
        let (mut text, mut replaced, mut shifts) = (String::new(), Vec::new(), Vec::new());
        let (mut copied, mut line, mut shift) = (0, 1, 0);
        for (&index, items) in replacements {
            let untouched = &self.source[copied..self.start_of(index)];
            text.push_str(untouched);
            line += count_lines(untouched);
            let old = self.source_of(index);
            let new = self.print(old, items, |id, offset| replaced.push((id, line + offset)));
            text.push_str(&new);
            let new_lines = count_lines(&new);
            line += new_lines;
            shift += new_lines as isize - count_lines(old) as isize;
            copied = self.start_of(index + 1);
            shifts.push((copied, shift));
        }
        text.push_str(&self.source[copied..]);
        replaced.sort_by_key(|&(id, _)| id);
        Rendered { bytes: self.encode(text), replaced, shifts }
    }

    /// Lays the items out whole if the code that they replace was formatted, and otherwise only their new lines.
    fn print(&self, old: &str, items: &[&Item], mut note_line: impl FnMut(ItemId, usize)) -> String {
        let sample = if old.contains('\n') { old } else { &self.source };
        let is_crlf = 2 * sample.matches("\r\n").count() > count_lines(sample);
        let newline = if is_crlf { "\r\n" } else { "\n" };
        let mut printer = Printer::new(newline);
        printer.lines(items.iter().copied(), true);
        let mut line = 0;
        let mut line_ends = line_ends(&printer.text).peekable();
        for &(id, start) in &printer.starts {
            line += std::iter::from_fn(|| line_ends.next_if(|&end| end < start)).count();
            note_line(id, line);
        }

        let whole = Layout { unit: "  ", newline, fresh: &printer.fresh, fresh_only: false };
        let mut new = whole.apply(&printer.text);
        if new != printer.text && format(old) != old {
            new = Layout { unit: indentation(old), fresh_only: true, ..whole }.apply(&printer.text);
        }
        let ends_file = !old.ends_with('\n');
        if ends_file && let Some(length) = new.strip_suffix(newline).map(str::len) {
            new.truncate(length);
        }
        new
    }
}

/// The indentation of the first nested line that the author wrote.
fn indentation(block: &str) -> &str {
    let mut lexer = Lexer::new(block);
    let first = std::iter::from_fn(|| lexer.next().map(|(token, range)| (token, range.end, lexer.depth())))
        .filter(|&(token, _, depth)| token == Token::Newline && depth == 1)
        .filter_map(|(_, end, _)| block[end..].lines().next().filter(|line| !line.trim().is_empty()))
        .map(|line| &line[..line.len() - line.trim_start().len()])
        .find(|indent| !indent.is_empty());
    first.unwrap_or("  ")
}

impl Rendered {
    /// The item's line in the new text. `None` if an edit removed it without leaving a gap.
    pub fn line(&self, document: &Document, id: ItemId) -> Option<usize> {
        let after = self.replaced.partition_point(|&(other, _)| other <= id);
        if let Some(&(_, line)) = self.replaced[..after].last().filter(|&&(other, _)| other == id) {
            return Some(line);
        }
        let offset = id.offset()?;
        let index = document.body.items.partition_point(|item| item.id <= id).checked_sub(1)?;
        let passed = self.shifts.partition_point(|&(from, _)| from <= offset);
        let is_replaced = self.shifts.get(passed).is_some_and(|&(end, _)| end == document.start_of(index + 1));
        let shift = passed.checked_sub(1).map_or(0, |last| self.shifts[last].1);
        (!is_replaced).then(|| document.line(id).saturating_add_signed(shift))
    }
}
