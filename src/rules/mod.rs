//! The rule file format and its loading. Never edits.

pub mod changes;
pub mod check;
pub mod coverage;
pub mod describe;
mod library;
mod load;
mod problem;
mod rule;
pub mod scaffold;
pub mod test;

pub use library::{Library, PackSource, Summary, embedded};
pub use load::check_format;
pub use problem::{LoadError, Origin, Problem, closest};
pub use rule::*;
