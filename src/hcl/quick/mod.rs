//! Reads everyday code straight into the tree, several times faster than hcl-edit and the cutting of its spans.
//!
//! It never judges. At a syntax error, a rare form or deep nesting it gives up, and hcl-edit reads the file. Whatever
//! it accepts, hcl-edit accepts too, with the same tree: tests and a fuzz target compare the two.

mod expression;
mod plain;
mod template;
#[cfg(test)]
mod tests;

use std::ops::Range;

use smallvec::SmallVec;
use triomphe::Arc;

use super::body::{Block, Body, Item, ItemId, Node};
use super::expr::{Children, Expr, Kind};
use super::lexer::{comment_length, in_ascii_word};
use super::text::Text;
use crate::scan::{self, any_of};

pub use self::plain::PlainLine;

/// Both are well inside hcl-edit's limits.
const MAX_DEPTH: usize = 24;
const MAX_OPERATORS: usize = 120;
/// Up to here, comparing each with each is quicker than sorting.
const FEW_NAMES: usize = 16;

pub fn parse(source: &Text) -> Option<Body> {
    outline(source, &|_| Detail::Whole)
}

/// How much of a top-level block is kept.
#[derive(Clone, Copy)]
pub enum Detail {
    Whole,
    /// No body, unless this word is in it.
    Header(Option<&'static str>),
}

/// Checks all of the code, and builds the blocks as far as `detail` says for their type.
pub fn outline(source: &Text, detail: &dyn Fn(&str) -> Detail) -> Option<Body> {
    let mut parser = Parser { detail: Some(detail), ..Parser::new(source, Some(source)) };
    let tail = parser.file()?;
    Some(Body { items: parser.items, tail: source.slice(tail..source.len()) })
}

/// Like [`parse`], without the tree.
pub fn accepts(source: &str) -> bool {
    Parser::new(source, None).file().is_some()
}

/// Whether this parser takes the text. Panics if it does and hcl-edit disagrees.
#[cfg(any(test, fuzzing))]
pub fn compare_parsers(text: &str) -> bool {
    let source = Text::from(text);
    let quick = parse(&source);
    assert_eq!(accepts(text), quick.is_some(), "{text:?}");
    if let Some(quick) = &quick {
        let general = super::parse::parse_items(&source).unwrap_or_else(|fault| panic!("{text:?}: {fault:?}"));
        assert_eq!(format!("{quick:#?}"), format!("{general:#?}"), "{text:?}");
    }
    quick.is_some()
}

struct Parser<'a> {
    bytes: &'a [u8],
    /// `None` if no tree is wanted.
    source: Option<&'a Text>,
    detail: Option<&'a dyn Fn(&str) -> Detail>,
    /// Just past what has been read. Space is only taken together with the token behind it.
    at: usize,
    /// Line ends are mere space here.
    is_spaced: bool,
    depth: usize,
    /// At least as many as lie on any one path down the expression that is being read.
    operators: usize,
    /// The expressions, with their offsets, and the items that wait for their parents.
    nodes: Vec<(u32, Expr)>,
    items: Vec<Item>,
    /// The names of the attributes in the open bodies.
    names: SmallVec<[&'a [u8]; 24]>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, source: Option<&'a Text>) -> Self {
        let room = if source.is_some() { (text.len() / 4).min(40) } else { 0 };
        let (nodes, items, names) = (Vec::with_capacity(room), Vec::with_capacity(room), SmallVec::new());
        Self {
            bytes: text.as_bytes(),
            source,
            detail: None,
            at: 0,
            is_spaced: false,
            depth: 0,
            operators: 0,
            nodes,
            items,
            names,
        }
    }

    /// 0 past the end.
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or_default()
    }

    /// Past spaces and comments, up to a `\n` or code.
    #[inline]
    fn past_space(&self, at: usize) -> usize {
        let at = at + usize::from(self.byte(at) == b' ');
        if matches!(self.byte(at), b' ' | b'\t' | b'\r' | b'#' | b'/') { self.past_more_space(at) } else { at }
    }

    #[inline(never)]
    fn past_more_space(&self, at: usize) -> usize {
        self.past_indent(at)
    }

    #[inline(always)]
    fn past_indent(&self, at: usize) -> usize {
        let at = scan::find(self.bytes, at, |chunk| !any_of(chunk, b" "));
        if matches!(self.byte(at), b'\t' | b'\r' | b'#' | b'/') { self.past_rare_space(at) } else { at }
    }

    /// Nothing more can belong to the expression that has been read.
    #[inline(always)]
    fn is_at_end(&self) -> bool {
        match self.byte(self.at) {
            b'\n' => !self.is_spaced,
            byte => matches!(byte, b',' | b')' | b']' | b'}'),
        }
    }

    #[cold]
    fn past_rare_space(&self, mut at: usize) -> usize {
        loop {
            at += match self.byte(at) {
                b' ' | b'\t' => 1,
                b'\r' if self.byte(at + 1) == b'\n' => 1,
                b'#' | b'/' if let Some(length) = comment_length(&self.bytes[at..]) => length,
                _ => return at,
            };
        }
    }

    /// Where the next line with code starts, or `at` if that is the current one; and where its code does.
    #[inline(never)]
    fn past_lines(&self, at: usize) -> (usize, usize) {
        self.next_line(at)
    }

    #[inline(always)]
    fn next_line(&self, mut at: usize) -> (usize, usize) {
        loop {
            let code = self.past_indent(at);
            if self.byte(code) != b'\n' {
                return (at, code);
            }
            at = code + 1;
        }
    }

    /// Where the next token starts.
    #[inline]
    fn next(&self) -> usize {
        let next = self.past_space(self.at);
        if self.is_spaced && self.byte(next) == b'\n' { self.past_lines(next).1 } else { next }
    }

    /// Reads `token` if it comes next.
    #[inline(always)]
    fn take(&mut self, token: &str) -> Option<()> {
        let start = self.next();
        self.bytes[start..].starts_with(token.as_bytes()).then(|| self.at = start + token.len())
    }

    /// Reads the ASCII name that starts at `start`.
    #[inline(always)]
    fn name_at(&mut self, start: usize) -> Option<&'a [u8]> {
        if !matches!(self.byte(start), b'a'..=b'z' | b'A'..=b'Z' | b'_') {
            return None;
        }
        self.at = scan::find(self.bytes, start, |chunk| !in_ascii_word(chunk));
        self.byte(self.at).is_ascii().then(|| &self.bytes[start..self.at])
    }

    fn nested(&mut self, is_spaced: bool, read: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let outer = std::mem::replace(&mut self.is_spaced, is_spaced);
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then(|| read(self))??;
        self.depth -= 1;
        self.is_spaced = outer;
        Some(())
    }

    /// Ends the expression that began at `start`, with the nodes from `first` on as its children.
    #[inline(always)]
    fn node(&mut self, kind: Kind, start: usize, first: usize) {
        if let Some(source) = self.source {
            self.build(source, kind, start, first);
        }
    }

    fn build(&mut self, source: &Text, kind: Kind, start: usize, first: usize) {
        let within = |(at, child): (u32, Expr)| (at - start as u32, child);
        let children = match self.nodes.len() - first {
            0 => Children::new(),
            1 => self.nodes.pop().map_or_else(Children::new, |only| [within(only)].into()),
            _ => Children::from_vec(self.nodes.drain(first..).map(within).collect()),
        };
        self.nodes.push((start as u32, Expr::new(kind, source.slice(start..self.at), children)));
    }

    /// Returns where the lines after the last item start.
    fn file(&mut self) -> Option<usize> {
        let tail = self.body()?;
        (self.past_lines(tail).1 == self.bytes.len()).then_some(tail)
    }

    /// Reads items on lines of their own, and returns where the last one ends.
    fn body(&mut self) -> Option<usize> {
        let first_name = self.names.len();
        loop {
            let lead = self.at;
            let (line, start) = self.next_line(lead);
            if start == self.bytes.len() || self.byte(start) == b'}' {
                break;
            }
            if self.plain_line(lead, line, start).is_some() {
                continue;
            }
            let node = self.item(start, true)?;
            let (end, line_end) = (self.at, self.past_space(self.at));
            self.at = match self.byte(line_end) {
                b'\n' => line_end + 1,
                _ => (line_end == self.bytes.len()).then_some(line_end)?,
            };
            self.add_item(node, [lead..line, line..start, end..self.at]);
        }
        let names = &mut self.names[first_name..];
        let is_redefined = if names.len() <= FEW_NAMES {
            (1..names.len()).any(|index| names[..index].contains(&names[index]))
        } else {
            names.sort_unstable();
            names.windows(2).any(|pair| pair[0] == pair[1])
        };
        self.names.truncate(first_name);
        (!is_redefined).then_some(self.at)
    }

    #[inline(always)]
    fn add_item(&mut self, node: Node, around: [Range<usize>; 3]) {
        if let Some(source) = self.source {
            let id = ItemId::at(around[1].end);
            let [lead, indent, trail] = around;
            let (lead, indent, trail) = (source.slice(lead), source.slice(indent), source.slice(trail));
            self.items.push(Item { id, lead, indent, node, trail, fresh: false });
        }
    }

    fn item(&mut self, start: usize, has_own_line: bool) -> Option<Node> {
        let name = self.name_at(start)?;
        let name_end = self.at;
        if self.take("=").is_none() {
            return has_own_line.then(|| self.block(start))?;
        }
        self.names.extend(has_own_line.then_some(name));
        self.operators = 0;
        self.expression()?;
        let (Some(source), Some((at, value))) = (self.source, self.nodes.pop()) else { return Some(Node::Gone) };
        Some(Node::Attribute {
            name: source.slice(start..name_end),
            equals: source.slice(name_end..at as usize),
            value,
        })
    }

    fn block(&mut self, start: usize) -> Option<Node> {
        let (ident, mut labels) = (start..self.at, SmallVec::new());
        while self.take("{").is_none() {
            let label = self.label()?;
            labels.extend(self.source.map(|source| source.slice(label)));
        }
        let (inside, first) = (self.at, self.items.len());
        let next = self.next();
        let is_one_line = self.byte(next) != b'\n';
        let open = inside..if is_one_line { inside } else { next + 1 };
        self.at = open.end;
        if !is_one_line {
            self.inner_body(ident.clone())?;
        } else if self.byte(next) != b'}' {
            let node = self.item(next, false)?;
            self.add_item(node, [0..0, inside..next, 0..0]);
        }
        let end = self.at;
        let (last_line, close) = if is_one_line { (end, self.next()) } else { self.past_lines(end) };
        (self.byte(close) == b'}').then(|| self.at = close + 1)?;
        let Some(source) = self.source else { return Some(Node::Gone) };
        Some(Node::Block(Arc::new(Block {
            header: source.slice(start..inside),
            ident: source.slice(ident),
            labels,
            open: source.slice(open),
            body: Body { items: self.items.split_off(first), tail: source.slice(end..last_line) },
            close: source.slice(last_line..close),
        })))
    }

    fn inner_body(&mut self, ident: Range<usize>) -> Option<()> {
        let read = |parser: &mut Self| parser.nested(false, |parser| parser.body().map(drop));
        if let (0, Some(source), Some(detail)) = (self.depth, self.source, self.detail)
            && let Detail::Header(word) = detail(&source[ident])
        {
            let start = self.at;
            self.source = None;
            read(self)?;
            self.source = Some(source);
            if !word.is_some_and(|word| source[start..self.at].contains(word)) {
                return Some(());
            }
            self.at = start;
        }
        read(self)
    }

    /// Without its quotes.
    fn label(&mut self) -> Option<Range<usize>> {
        let start = self.next();
        if self.byte(start) != b'"' {
            return self.name_at(start).map(|name| start..start + name.len());
        }
        self.at = start;
        (self.quoted()? == Kind::String).then(|| start + 1..self.at - 1)
    }
}
