//! HCL text, parsing, edits and layout. Knows nothing of Terraform.
//!
//! The tree is made of slices of the original text. Printing joins them, so what no edit touched comes back byte for
//! byte.

pub use expr::substitute;
mod body;
mod build;
mod cut;
mod document;
mod expr;
mod layout;
mod lexer;
mod lines;
mod mask;
mod parse;
mod print;
mod quick;
#[cfg(test)]
mod tests;
mod text;
mod value;

pub use body::{Block, Body, Item, ItemId, missing_comments};
pub use build::Entry;
pub use document::{Document, Replacements};
pub use expr::{Expr, ForClause, Kind, Operator};
pub use layout::format;
pub use lexer::{comments, in_ascii_word, is_identifier, may_hold_comment};
#[cfg(fuzzing)]
pub use lines::compare_splits;
pub use parse::ParseError;
pub use quick::Detail;
#[cfg(fuzzing)]
pub use quick::compare_parsers;
pub use text::lines;

pub use value::quote;

pub use expr::Parts;
pub use value::{from_number, to_number, to_text};
