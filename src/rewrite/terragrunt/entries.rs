//! Changes, adds and removes the entries of an `inputs` object in its file's text.

use std::ops::Range;
use std::path::Path;

use super::splice::{Place, Splice};
use crate::project::embedded::{OwnInputs, UnitCall};
use crate::project::template::Span;

/// One of Terragrunt's files.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub host: &'a Path,
    pub source: &'a str,
}

impl Text<'_> {
    fn splice(&self, range: Range<usize>, text: &str) -> Splice {
        let newline = if self.source.contains("\r\n") { "\r\n" } else { "\n" };
        Splice {
            at: Span { host: self.host.to_owned(), range },
            text: text.replace("\r\n", "\n").replace('\n', newline),
        }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.source[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    /// Where the spaces, and any comma among them, end that follow `offset`.
    fn after_separator(&self, offset: usize) -> usize {
        let rest = self.source[offset..].trim_start_matches([' ', '\t']);
        self.source.len() - rest.strip_prefix(',').unwrap_or(rest).trim_start_matches([' ', '\t']).len()
    }

    /// Gives the entry at `key` and `value` a new name, a new value or both.
    pub fn change(
        &self,
        key: Range<usize>,
        value: Range<usize>,
        name: Option<&str>,
        text: Option<&str>,
    ) -> Vec<Splice> {
        // A value of several lines is not aligned with its neighbours.
        let is_tall = text.is_some_and(|text| text.contains('\n'));
        let padding = self.source[key.end..].len() - self.source[key.end..].trim_start_matches(' ').len();
        let unpadded = (is_tall && padding > 1).then(|| self.splice(key.end..key.end + padding, " "));
        let changed = [name.map(|name| self.splice(key, name)), unpadded, text.map(|text| self.splice(value, text))];
        changed.into_iter().flatten().collect()
    }

    /// Takes an entry out of its object, with the comments above it that have moved into `kept`.
    pub fn remove(&self, entry: Range<usize>, kept: &str) -> Splice {
        let (source, start) = (self.source, self.line_start(entry.start));
        let mut range = entry.start..self.after_separator(entry.end);
        let rest = &source[range.end..];
        if let Some(next) = rest.strip_prefix('\n').or(rest.strip_prefix("\r\n"))
            && source[start..range.start].trim().is_empty()
        {
            let has_moved = |line: &&str| line.trim_start().starts_with(['#', '/']) && kept.contains(line.trim());
            let above: usize = source[..start].split_inclusive('\n').rev().take_while(has_moved).map(str::len).sum();
            range = start - above..source.len() - next.len();
        }
        self.splice(range, "")
    }

    /// Puts lines at the end of the unit's own inputs, and returns the place of the first.
    pub fn add(&self, call: &UnitCall, lines: &[String], splices: &mut Vec<Splice>) -> Place {
        let source = self.source;
        let (offset, before, indent, after) = match &call.own_inputs {
            OwnInputs::Absent if source.ends_with('\n') => (source.len(), "\ninputs = {\n", "", "}\n"),
            OwnInputs::Absent => (source.len(), "\n\ninputs = {\n", "", "}\n"),
            OwnInputs::Computed(range) => {
                splices.push(self.splice(range.start..range.start, "merge("));
                (range.end, ", {\n", "", "})")
            }
            OwnInputs::Object(object) => match (object.end - 1, self.line_start(object.end - 1)) {
                (brace, start) if source[start..brace].trim().is_empty() => (start, "", &source[start..brace], ""),
                (brace, _) => {
                    self.break_line(call, object, splices);
                    (brace, "\n", "", "")
                }
            },
        };
        let lines = String::from_iter(lines.iter().map(|line| format!("{indent}  {line}\n")));
        splices.push(self.splice(offset..offset, &[before, &lines, after].concat()));
        Place { host: self.host.to_owned(), offset, below: before.matches('\n').count() }
    }

    /// Gives each entry of an object that stands on one line a line of its own.
    fn break_line(&self, call: &UnitCall, object: &Range<usize>, splices: &mut Vec<Splice>) {
        let own = call.inputs.iter().chain(&call.replaced).filter(|input| input.at.host == self.host);
        let ends = own.filter_map(|input| Some(input.value.as_ref()?.end)).filter(|end| object.contains(end));
        for start in ends.chain([object.start + 1]).filter(|_| !self.source[object.clone()].contains('\n')) {
            let gap = start..self.after_separator(start);
            let is_removed = |one: &Splice| {
                one.at.host == self.host
                    && one.at.range.start < start
                    && gap.end <= one.at.range.end
                    && one.text.is_empty()
            };
            if !gap.is_empty() && !splices.iter().any(is_removed) {
                splices.push(self.splice(gap.clone(), if gap.end + 1 == object.end { "" } else { "\n  " }));
            } else if start == object.start + 1 && start + 1 < object.end {
                splices.push(self.splice(gap, "\n  "));
            }
        }
    }
}
