//! The rule file format and its loading. Never edits.

mod catalog;
pub mod changes;
mod library;
pub mod load;
mod order;
mod problem;
mod rule;
mod selection;

pub use library::{EMBEDDED, Library, PACK_FILE, PackSource, Summary, embedded, holds_packs, list};
pub use load::check_format;
pub use order::in_order;
pub use problem::{LoadError, Origin, Problem, closest, suggest};
pub use rule::*;

pub use catalog::{Catalog, WatchedChange};
pub use selection::{Hop, Selection, Urgency, is_repeatable, urgency};
