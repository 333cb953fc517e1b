//! The rule file format and its loading. Never edits.

pub mod changes;
mod library;
pub mod load;
mod problem;
mod rule;
mod selection;

pub use library::{EMBEDDED, Library, PACK_FILE, PackSource, Summary, embedded, holds_packs, list};
pub use load::check_format;
pub use problem::{LoadError, Origin, Problem, closest, suggest};
pub use rule::*;

pub use selection::{Hop, Selection};
