//! Indentation and alignment as `terraform fmt` decides them. Spacing within an expression is left alone.

use std::ops::Range;

use smallvec::SmallVec;
use unicode_segmentation::UnicodeSegmentation;

use super::lexer::{Lexer, Token};

/// A line as the formatter sees it: a heredoc or a block comment does not end one.
struct Line {
    start: usize,
    /// From the first token to the last before the cells.
    lead: Range<usize>,
    /// `= value` if the value ends on this line, and a comment; each after the spaces that bring it to its column.
    cells: [Option<(usize, Range<usize>)>; 2],
    line_end: Range<usize>,
    level: usize,
    /// As far as it has been laid out.
    width: usize,
    is_fresh: bool,
}

/// Which lines to lay out, and how.
pub struct Layout<'a> {
    pub unit: &'a str,
    /// Replaces a bare `\n` on fresh lines.
    pub newline: &'a str,
    pub fresh: &'a [Range<usize>],
    pub fresh_only: bool,
}

pub fn format(text: &str) -> String {
    Layout { unit: "  ", newline: "\n", fresh: &[], fresh_only: false }.apply(text)
}

impl Layout<'_> {
    pub fn apply(&self, text: &str) -> String {
        let mut lines = split(text);
        for range in self.fresh {
            let [first, last] = [range.start, range.end].map(|at| lines.partition_point(|line| line.start < at));
            lines[first..last].iter_mut().for_each(|line| line.is_fresh = true);
        }
        let is_laid_out = |line: &Line| !self.fresh_only || line.is_fresh;
        let is_plain = text.is_ascii() && memchr::memchr(b'\r', text.as_bytes()).is_none();
        let width = |range: &Range<usize>| match is_plain {
            true => range.len(),
            false => text[range.clone()].graphemes(true).count(),
        };
        lines.iter_mut().for_each(|line| line.width = line.level * self.unit.len() + width(&line.lead));
        for cell in 0..2 {
            let has_cell = |line: &Line| line.cells[cell].is_some() && is_laid_out(line);
            for run in lines.chunk_by_mut(|a, b| has_cell(a) && has_cell(b)) {
                let column = 1 + run.iter().map(|line| line.width).max().unwrap_or_default();
                for line in run {
                    if let Some((gap, range)) = &mut line.cells[cell] {
                        (*gap, line.width) = (column - line.width, column + width(range));
                    }
                }
            }
        }

        let mut out = String::with_capacity(text.len() + text.len() / 8);
        for line in &lines {
            if !is_laid_out(line) {
                out.push_str(&text[line.start..line.line_end.end]);
                continue;
            }
            if !line.lead.is_empty() {
                (0..line.level).for_each(|_| out.push_str(self.unit));
                out.push_str(&text[line.lead.clone()]);
            }
            for (gap, range) in line.cells.iter().flatten() {
                pad(&mut out, *gap);
                out.push_str(&text[range.clone()]);
            }
            match &text[line.line_end.clone()] {
                "\n" if !line.is_fresh || self.newline == "\n" => out.push('\n'),
                "\n" => out.push_str(self.newline),
                other => out.push_str(other),
            }
        }
        out
    }
}

fn pad(text: &mut String, width: usize) {
    const SPACES: &str = "                                ";
    (0..width / SPACES.len()).for_each(|_| text.push_str(SPACES));
    text.push_str(&SPACES[..width % SPACES.len()]);
}

fn split(text: &str) -> Vec<Line> {
    let (mut lines, mut open_brackets) = (Vec::with_capacity(text.len() / 16 + 2), OpenBrackets::new());
    let (mut lexer, mut cells, mut start) = (Lexer::coarse(text), Cells::default(), 0);
    loop {
        let next = lexer.next();
        let line_end = match next {
            Some((Token::Newline, ref range)) => range.clone(),
            Some((token, range)) => {
                cells.add(text, token, range);
                continue;
            }
            None => text.len()..text.len(),
        };
        let level = indent(&mut open_brackets, cells.brackets);
        lines.push(std::mem::take(&mut cells).line(std::mem::replace(&mut start, line_end.end), line_end, level));
        if next.is_none() {
            return lines;
        }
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
