//! Terraform code that stands in Terragrunt's files, and the way from a copy of it back to those files.
//!
//! The engine works on the copy as on any other file. What Terragrunt would fill in is a placeholder there.

use std::ops::Range;
use std::path::PathBuf;

use super::template::{Span, Template};

/// No variable can have one of these names.
pub const META_ARGUMENTS: &[&str] =
    &["count", "depends_on", "for_each", "lifecycle", "locals", "providers", "source", "version"];

#[derive(Debug)]
pub struct Embedded {
    /// The file that holds it. Canonical.
    pub host: PathBuf,
    pub form: Form,
}

#[derive(Debug)]
pub enum Form {
    /// The `contents` of a `generate` block.
    Generated(Template),
    /// A provider's constraint that such contents take from elsewhere, as a `required_providers` block.
    Pin(SpelledText),
    /// A unit's `source` and `inputs`, as a `module` block.
    Call(UnitCall),
}

/// A string that was put together from pieces, each with the place where it is written if that can be edited.
#[derive(Clone, Debug)]
pub struct SpelledText {
    /// The expression that gives the whole.
    pub at: Span,
    pub pieces: Vec<(String, Option<Span>)>,
}

#[derive(Debug)]
pub struct UnitCall {
    /// The published module that the unit runs.
    pub source: Option<SpelledText>,
    pub inputs: Vec<Input>,
    /// The inputs that later ones replace.
    pub replaced: Vec<Input>,
    /// What each `local.tfhop_N_` stands for.
    pub references: Vec<Reference>,
    pub own_inputs: OwnInputs,
    /// Where the reads of dependencies stand that are no part of an input. A second `module` block holds them.
    pub reads: Vec<Span>,
    /// Each key of a `mock_outputs`, after the name of its dependency. The span is empty if it may not be edited.
    pub mocks: Vec<((String, String), Span)>,
    /// An expression that gives inputs which tfhop cannot see.
    pub unseen: Option<Span>,
    /// What the unit's expressions take from the `inputs` of other files.
    pub borrowed: Vec<BorrowedInput>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BorrowedInput {
    /// `None` if it may be any file.
    pub host: Option<PathBuf>,
    /// `None` if it may be any input.
    pub name: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Input {
    pub name: String,
    /// The key, or the expression that the input comes from.
    pub at: Span,
    /// Where the value is, if the input is an entry of an object that can be edited.
    pub value: Option<Range<usize>>,
    /// Whether an entry of the unit's own `inputs` would replace it.
    pub can_be_replaced: bool,
}

/// An expression that only Terragrunt can evaluate.
#[derive(Clone, Debug)]
pub struct Reference {
    pub text: String,
    /// The file in which `text` has its meaning, if there is one.
    pub host: Option<PathBuf>,
    /// The same in the unit's own file, where an exposed include allows that.
    pub in_unit: Option<String>,
}

/// The `inputs` of the unit's own file, which is where new ones go.
#[derive(Debug)]
pub enum OwnInputs {
    /// An object that is written out and has the last word.
    Object(Range<usize>),
    Computed(Range<usize>),
    Absent,
}

impl SpelledText {
    pub fn text(&self) -> String {
        self.pieces.iter().map(|(text, _)| text.as_str()).collect()
    }

    /// Puts `new` in the place of `range`. Returns the piece that changed, or `None` if no one piece that can be edited
    /// holds the whole difference.
    pub fn replace(&mut self, range: Range<usize>, new: &str) -> Option<usize> {
        let text = self.text();
        let old = &text[range.clone()];
        let same = |pairs: &mut dyn Iterator<Item = (char, char)>| -> usize {
            pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
        };
        let head = same(&mut old.chars().zip(new.chars()));
        let tail = same(&mut old[head..].chars().rev().zip(new[head..].chars().rev()));
        let (from, to, mut start) = (range.start + head, range.end - tail, 0);
        for (index, (piece, span)) in self.pieces.iter_mut().enumerate() {
            if span.is_some() && start <= from && to <= start + piece.len() {
                piece.replace_range(from - start..to - start, &new[head..new.len() - tail]);
                return Some(index);
            }
            start += piece.len();
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_goes_to_the_one_piece_that_holds_it() {
        let span = Span { host: PathBuf::new(), range: 0..0 };
        let pieces = vec![("~> ".to_owned(), None), ("5.84".to_owned(), Some(span.clone()))];
        let pin = SpelledText { at: span, pieces };
        let mut raised = pin.clone();
        assert_eq!(raised.replace(0..7, "~> 6.4"), Some(1));
        assert_eq!(raised.pieces[1].0, "6.4");
        assert_eq!(pin.clone().replace(0..7, ">= 6.4"), None);
    }
}
