//! Indentation and alignment as `terraform fmt` decides them. Spacing within an expression is left alone.

use std::borrow::Cow;
use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::lines::{Line, Lines, split};

/// Which lines to lay out, and how.
pub struct Layout<'a> {
    pub unit: &'a str,
    /// Replaces a bare `\n` on fresh lines.
    pub newline: &'a str,
    pub fresh: &'a [Range<usize>],
    pub fresh_only: bool,
}

const AS_FMT: Layout = Layout { unit: "  ", newline: "\n", fresh: &[], fresh_only: false };

pub fn format(text: &str) -> String {
    AS_FMT.apply(text).into_owned()
}

pub fn is_formatted(text: &str) -> bool {
    AS_FMT.apply(text) == text
}

impl Layout<'_> {
    pub fn apply<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let mut lines = Lines::new();
        split(text, &mut lines);
        let lines = &mut lines[..];
        for range in self.fresh {
            let [first, last] = [range.start, range.end].map(|at| lines.partition_point(|line| line.start < at));
            lines[first..last].iter_mut().for_each(|line| line.is_fresh = true);
        }
        let is_laid_out = |line: &Line| !self.fresh_only || line.is_fresh;
        let is_plain = text.is_ascii() && memchr::memchr2(b'\r', b'\t', text.as_bytes()).is_none();
        let width = |range: &Range<usize>| match is_plain {
            true => range.len(),
            false => text[range.clone()].graphemes(true).count(),
        };
        let mut has_comments = false;
        for line in lines.iter_mut() {
            line.width = line.level * self.unit.len() + width(&line.lead);
            has_comments |= line.cells[1].is_some();
        }
        for cell in 0..=usize::from(has_comments) {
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

        let mut out = Spliced { text, done: 0, new: String::new() };
        let is_spaces = self.unit.bytes().all(|byte| byte == b' ');
        for line in lines.iter().filter(|line| is_laid_out(line)) {
            let mut end = line.start;
            if !line.lead.is_empty() {
                if !(is_plain && is_spaces && line.lead.start - end == line.level * self.unit.len()) {
                    out.replace(end..line.lead.start).extend(std::iter::repeat_n(self.unit, line.level));
                }
                end = line.lead.end;
            }
            for cell in &line.cells {
                let Some((gap, range)) = cell else { continue };
                if !(is_plain && range.start - end == *gap) {
                    pad(out.replace(end..range.start), *gap);
                }
                end = range.end;
            }
            if end < line.line_end.start {
                out.replace(end..line.line_end.start);
            }
            if line.is_fresh && line.line_end.len() == 1 && self.newline != "\n" {
                out.replace(line.line_end.clone()).push_str(self.newline);
            }
        }
        out.finish()
    }
}

/// A text of which few parts are replaced, in order.
struct Spliced<'t> {
    text: &'t str,
    done: usize,
    new: String,
}

impl<'t> Spliced<'t> {
    /// Returns what to add the replacement to.
    fn replace(&mut self, range: Range<usize>) -> &mut String {
        if self.new.capacity() == 0 {
            self.new.reserve(self.text.len() + self.text.len() / 4 + 1);
        }
        self.new.push_str(&self.text[self.done..range.start]);
        self.done = range.end;
        &mut self.new
    }

    fn finish(self) -> Cow<'t, str> {
        if self.new.capacity() == 0 { self.text.into() } else { (self.new + &self.text[self.done..]).into() }
    }
}

fn pad(text: &mut String, width: usize) {
    const SPACES: &str = "                                ";
    (0..width / SPACES.len()).for_each(|_| text.push_str(SPACES));
    text.push_str(&SPACES[..width % SPACES.len()]);
}
