//! Indentation and alignment as `terraform fmt` decides them. Spacing within an expression is left alone.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::lexer::{Lexer, Token};

/// A line as the formatter sees it: a heredoc or a block comment does not end one.
#[derive(Default)]
struct Line {
    start: usize,
    /// From the first token to the last before `assign` or `comment`.
    lead: Range<usize>,
    /// `= value`, if the value ends on this line.
    assign: Option<Range<usize>>,
    /// The spaces before the `=` of a value that goes on in the next line, which is aligned with nothing.
    padding: Range<usize>,
    comment: Option<Range<usize>>,
    line_end: Range<usize>,
    level: usize,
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
        let lines = split(text);
        let mut is_fresh = vec![false; lines.len()];
        for range in self.fresh {
            let [first, last] = [range.start, range.end].map(|at| lines.partition_point(|line| line.start < at));
            is_fresh[first..last].fill(true);
        }
        let is_laid_out = |index: usize| !self.fresh_only || is_fresh[index];
        let width = |range: &Range<usize>| match &text[range.clone()] {
            ascii if ascii.is_ascii() => ascii.len() - ascii.matches("\r\n").count(),
            other => other.graphemes(true).count(),
        };

        let mut widths: Vec<usize> =
            lines.iter().map(|line| line.level * self.unit.len() + width(&line.lead)).collect();
        let assign_gaps = align(&widths, |index| lines[index].assign.is_some() && is_laid_out(index));
        for (index, line) in lines.iter().enumerate() {
            widths[index] += line.assign.as_ref().map_or(0, |assign| assign_gaps[index] + width(assign));
        }
        let comment_gaps = align(&widths, |index| lines[index].comment.is_some() && is_laid_out(index));

        let mut out = String::with_capacity(text.len() + text.len() / 8);
        for (index, line) in lines.iter().enumerate() {
            if !is_laid_out(index) {
                out.push_str(&text[line.start..line.line_end.end]);
                continue;
            }
            if !line.lead.is_empty() {
                out.extend(std::iter::repeat_n(self.unit, line.level));
                match line.padding.len() {
                    0 | 1 => out.push_str(&text[line.lead.clone()]),
                    _ => out
                        .extend([&text[line.lead.start..=line.padding.start], &text[line.padding.end..line.lead.end]]),
                }
            }
            for (cell, gap) in [(&line.assign, assign_gaps[index]), (&line.comment, comment_gaps[index])] {
                if let Some(cell) = cell {
                    out.extend(std::iter::repeat_n(' ', gap));
                    out.push_str(&text[cell.clone()]);
                }
            }
            let line_end = &text[line.line_end.clone()];
            out.push_str(if line_end == "\n" && is_fresh[index] { self.newline } else { line_end });
        }
        out
    }
}

/// The spaces that bring each run of lines with a cell to one column.
fn align(widths: &[usize], has_cell: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut gaps = vec![1; widths.len()];
    let mut start = 0;
    while start < widths.len() {
        let end = (start..widths.len()).find(|&index| !has_cell(index)).unwrap_or(widths.len());
        let column = widths[start..end].iter().max().copied().unwrap_or_default();
        (start..end).for_each(|index| gaps[index] = column - widths[index] + 1);
        start = end + 1;
    }
    gaps
}

fn split(text: &str) -> Vec<Line> {
    let (mut lines, mut open_brackets) = (Vec::new(), Vec::new());
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    let mut start = 0;
    for (token, range) in Lexer::new(text).chain([(Token::Newline, text.len()..text.len())]) {
        if token == Token::Newline {
            let mut line = cells(text, &tokens);
            line.level = indent(&mut open_brackets, net_brackets(&tokens));
            (line.start, start) = (start, range.end);
            line.line_end = range;
            lines.push(line);
            tokens.clear();
        } else {
            tokens.push((token, range));
        }
    }
    lines
}

fn cells(text: &str, mut tokens: &[(Token, Range<usize>)]) -> Line {
    let span = |tokens: &[(Token, Range<usize>)]| Some(tokens.first()?.1.start..tokens.last()?.1.end);
    let mut line = Line::default();
    if let [code @ .., (Token::Comment, comment)] = tokens
        && !code.is_empty()
        && !text[comment.clone()].starts_with("/*")
    {
        (tokens, line.comment) = (code, Some(comment.clone()));
    }
    let equal = tokens.iter().skip(1).position(|(token, _)| *token == Token::Equal).map(|at| at + 1);
    if let Some(at) = equal.filter(|&at| net_brackets(&tokens[at..]) == 0) {
        (tokens, line.assign) = (&tokens[..at], span(&tokens[at..]));
    } else if let Some(at) = equal {
        line.padding = tokens[at - 1].1.end..tokens[at].1.start;
    }
    line.lead = span(tokens).unwrap_or_default();
    line
}

fn net_brackets(tokens: &[(Token, Range<usize>)]) -> isize {
    tokens
        .iter()
        .map(|(token, _)| isize::from(matches!(token, Token::Open(_))) - isize::from(*token == Token::Close))
        .sum()
}

/// The indentation level of a line that opens `net` brackets. As in `terraform fmt`, each earlier line that left
/// brackets open counts once.
fn indent(open_brackets: &mut Vec<isize>, net: isize) -> usize {
    if net > 0 {
        open_brackets.push(net);
        return open_brackets.len() - 1;
    }
    let mut closed = -net;
    while let Some(open) = open_brackets.last_mut().filter(|_| closed > 0) {
        let matched = closed.min(*open);
        (*open, closed) = (*open - matched, closed - matched);
        open_brackets.pop_if(|open| *open == 0);
    }
    open_brackets.len()
}
