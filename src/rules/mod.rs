//! The rule file format and its loading. Never edits.

mod rule;

pub use rule::*;
