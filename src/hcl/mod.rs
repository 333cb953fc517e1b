//! HCL text, parsing, edits and layout. Knows nothing of Terraform.
//!
//! The tree is made of slices of the original text. Printing joins them, so what no edit touched comes back byte for
//! byte.

mod body;
mod build;
mod cut;
mod document;
mod expr;
mod layout;
mod lexer;
mod mask;
mod parse;
mod print;
#[cfg(test)]
mod tests;
mod text;
mod value;

pub use body::{Block, Body, Item, ItemId, missing_comments};
pub use build::Entry;
pub use document::{Document, Replacements};
pub use expr::{Expr, ForClause, Kind, Operator, substitute};
pub use layout::format;
pub use lexer::{Lexer, Token, comments, is_identifier};
pub use parse::{ParseError, check};

pub use value::{Piece, from_number, quote, to_number, to_text};
