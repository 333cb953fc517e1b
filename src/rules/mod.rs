//! The rule file format and its loading. Never edits.

pub mod changes;
pub mod check;
mod library;
mod load;
mod problem;
mod rule;
pub mod test;

pub use library::{Library, PackSource, Summary};
pub use problem::{LoadError, Origin, Problem, closest};
pub use rule::*;
