//! Edits to the text of Terragrunt's files, and where a place in such a file is after them.

use std::path::PathBuf;

use crate::model::Kind;
use crate::project::template::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub at: Span,
    pub text: String,
}

/// A line, as so many lines below an offset in the text before the edits.
#[derive(Clone, Debug)]
pub struct Place {
    pub host: PathBuf,
    pub offset: usize,
    pub below: usize,
}

/// What the edits to one piece of embedded code come to.
#[derive(Default)]
pub struct WrittenBack {
    pub splices: Vec<Splice>,
    /// What could not be written, or needs a look.
    pub objections: Vec<(Place, Kind, String)>,
    /// Why none of the edits could be written.
    pub refusal: Option<&'static str>,
}

impl Place {
    pub fn of(span: &Span) -> Self {
        Self { host: span.host.clone(), offset: span.range.start, below: 0 }
    }

    /// The line in the text that `splices` make of `source`.
    pub fn line(&self, source: &str, splices: &[Splice]) -> usize {
        let above = splices.iter().filter(|one| one.at.range.end <= self.offset && one.at.range.start < self.offset);
        let line = 1 + self.below + line_breaks(source.get(..self.offset).unwrap_or_default());
        above.fold(line, |line, one| line + line_breaks(&one.text) - line_breaks(&source[one.at.range.clone()]))
    }
}

pub fn line_breaks(text: &str) -> usize {
    text.matches('\n').count()
}

/// Sorts the splices of one file and drops repeats. Returns those that collide with an earlier one, which are dropped too.
pub fn settle(splices: &mut Vec<Splice>) -> Vec<Span> {
    let mut collisions = Vec::new();
    splices.sort_by_key(|one| (one.at.range.start, one.at.range.end));
    splices.dedup_by(|next, kept| {
        let collides = next.at == kept.at || next.at.range.start < kept.at.range.end;
        collisions.extend((collides && next != kept).then(|| kept.at.clone()));
        collides
    });
    collisions
}

pub fn apply(source: &str, splices: &[Splice]) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for Splice { at, text: new } in splices {
        text.extend([&source[copied..at.range.start], new]);
        copied = at.range.end;
    }
    text + &source[copied..]
}
