//! Splits code into the lines and cells that `terraform fmt` aligns.

use std::ops::Range;

use smallvec::SmallVec;

use super::lexer::{Lexer, Token};
use super::quick::PlainLine;
use crate::scan::{self, Chunk, any_of, within};

/// A line as the formatter sees it: a heredoc or a block comment does not end one.
#[derive(Debug, PartialEq)]
pub struct Line {
    pub start: usize,
    /// From the first token to the last before the cells.
    pub lead: Range<usize>,
    /// `= value` if the value ends on this line, and a comment; each after the spaces that bring it to its column.
    pub cells: [Option<(usize, Range<usize>)>; 2],
    pub line_end: Range<usize>,
    pub level: usize,
    /// As far as it has been laid out.
    pub width: usize,
    pub is_fresh: bool,
}

/// Most blocks fit on the stack, which is in the processor's cache.
pub type Lines = SmallVec<[Line; 48]>;

pub fn split(text: &str, lines: &mut Lines) {
    split_with(text, lines, Cells::of_everyday_line);
}

/// Panics if the shortcut and the lexer disagree on valid code.
#[cfg(any(test, fuzzing))]
pub fn compare_splits(code: &str) {
    if super::Document::check(code.as_bytes()).is_ok() {
        let (mut quick, mut lexed) = (Lines::new(), Lines::new());
        split(code, &mut quick);
        split_with(code, &mut lexed, |_, _| None);
        assert_eq!(quick, lexed, "{code:?}");
    }
}

/// `shortcut` gives the cells of the line at an offset, and where its `\n` is, if it can do without the lexer.
fn split_with(text: &str, lines: &mut Lines, shortcut: impl Fn(&[u8], usize) -> Option<(Cells, usize)>) {
    let mut open_brackets = OpenBrackets::new();
    let (mut lexer, mut start, mut is_in_template) = (Lexer::coarse(text), 0, false);
    while start < text.len() {
        let (cells, line_end) = match (!is_in_template).then(|| shortcut(text.as_bytes(), start)).flatten() {
            Some((cells, end)) => (cells, end..end + 1),
            None => {
                lexer.skip_to(start);
                let line = Cells::of_tokens(text, &mut lexer);
                is_in_template = lexer.is_in_template();
                line
            }
        };
        let level = indent(&mut open_brackets, cells.brackets);
        lines.push(cells.line(std::mem::replace(&mut start, line_end.end), line_end, level));
    }
}

/// What the tokens of a line have shown so far.
#[derive(Default)]
struct Cells {
    code: Range<usize>,
    /// Where the code before the first `=` ends, where that stands, and how many brackets are open there.
    equal: Option<(usize, usize, isize)>,
    comment: Option<Range<usize>>,
    brackets: isize,
}

impl Cells {
    /// With the line's end.
    fn of_tokens(text: &str, lexer: &mut Lexer) -> (Self, Range<usize>) {
        let mut cells = Self::default();
        for (token, range) in lexer {
            if token == Token::Newline {
                return (cells, range);
            }
            cells.add(text, token, range);
        }
        (cells, text.len()..text.len())
    }

    /// Looks only at the bytes that can matter. Gives up at a comment, heredoc, escape, tab or nested string.
    fn of_everyday_line(bytes: &[u8], start: usize) -> Option<(Self, usize)> {
        let first = scan::find(bytes, start, |chunk| !any_of(chunk, b" "));
        if let Some(PlainLine { name_end, value, end }) = PlainLine::at(bytes, first) {
            let equal = Some((name_end, value - "= ".len(), 0));
            return Some((Self { code: first..end, equal, ..Self::default() }, end));
        }
        let before_spaces =
            |end: usize| first + bytes[first..end].iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1);
        // In a string: how many brackets are open there.
        let (mut cells, mut string) = (Self::default(), None::<u8>);
        for at in scan::positions(bytes, first, matters) {
            match (bytes[at], &mut string) {
                (b'\n', None) if at == first => return Some((cells, at)),
                (b'\n', None) => return Some((Self { code: first..before_spaces(at), ..cells }, at)),
                (b'"', None) => string = Some(0),
                (b'"', Some(0)) => string = None,
                (b'(' | b'[' | b'{', None) => cells.brackets += 1,
                (b')' | b']' | b'}', None) => cells.brackets -= 1,
                (b'=', _) if cells.equal.is_some() => {}
                (b'=', None) if at > first && bytes[at - 1] == b' ' && bytes.get(at + 1) == Some(&b' ') => {
                    cells.equal = Some((before_spaces(at), at, cells.brackets));
                }
                (b'{' | b'(' | b'[', Some(open)) => *open = open.checked_add(1)?,
                (b'}' | b')' | b']', Some(open)) => *open = open.checked_sub(1)?,
                (b'#' | b'/' | b'<', Some(0)) | (b'|', _) => {}
                _ => return None,
            }
        }
        None
    }

    fn add(&mut self, text: &str, token: Token, range: Range<usize>) {
        let is_first = self.code.is_empty();
        match token {
            Token::Comment if !is_first && !text[range.clone()].starts_with("/*") => return self.comment = Some(range),
            Token::Equal if !is_first && self.equal.is_none() => {
                self.equal = Some((self.code.end, range.start, self.brackets));
            }
            Token::Open(_) => self.brackets += 1,
            Token::Close => self.brackets -= 1,
            _ => {}
        }
        self.code = if is_first { range.start } else { self.code.start }..range.end;
    }

    fn line(self, start: usize, line_end: Range<usize>, level: usize) -> Line {
        let (lead, assign) = match self.equal.filter(|&(.., brackets)| brackets == self.brackets) {
            Some((end, equal, _)) => (self.code.start..end, Some(equal..self.code.end)),
            None => (self.code, None),
        };
        let cells = [assign, self.comment].map(|cell| Some((1, cell?)));
        Line { start, lead, cells, line_end, level, width: 0, is_fresh: false }
    }
}

/// Line ends, tabs and `"#()<=/[\]{|}`, in few comparisons: neighbours in ASCII differ by one bit.
#[inline(always)]
fn matters(chunk: Chunk) -> Chunk {
    let pairs = any_of(chunk | Chunk::splat(1), b"#)=");
    pairs | any_of(chunk, b"/") | within(chunk, b'\t', b'\r') | within(chunk | Chunk::splat(0x20), b'{', b'}')
}

type OpenBrackets = SmallVec<[isize; 8]>;

/// One level for each line that left brackets open, however many.
fn indent(open_brackets: &mut OpenBrackets, net: isize) -> usize {
    if net > 0 {
        open_brackets.push(net);
        return open_brackets.len() - 1;
    }
    let mut closed = -net;
    while let Some(open) = open_brackets.last_mut().filter(|_| closed > 0) {
        let matched = closed.min(*open);
        (*open, closed) = (*open - matched, closed - matched);
        if *open == 0 {
            open_brackets.pop();
        }
    }
    open_brackets.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const VALUE: &str = r#"(a|1|a == b|f\(a, \[1\]\)|\{ a = 1 \}|\[\n  a,\n\]|<<E\n[a "{=]{0,4}\nE|"([ a#/=<(\[{}\])]|\\"|\$\$\{|\$\{(a|f\("[(}#]"\)|\{ a = 1 \}|\n a\n|a /\* \} \*/)\}){0,4}")"#;

    proptest! {
        #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_shortcut_agrees_with_the_lexer(key in VALUE, value in VALUE, space in "[ \t]{0,2}", end in " ?(# a = 1)?\r?\n\n?") {
            let code = format!("b {{\n{space}x{space}={space}{{{end}{key} = {value}{end}}}{space}\n{space}\n}}{end}");
            compare_splits(&code);
        }
    }
}
