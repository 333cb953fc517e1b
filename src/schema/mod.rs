//! Provider schemas, their differences, and drafts of rules from them.

mod diff;
pub mod draft;
mod model;
mod probe;
mod read;
mod shelf;
mod sketch;

pub use diff::changes;
pub use model::*;
pub use read::{from_file, from_json};
pub use shelf::{Shelf, Source, type_of};
pub use sketch::Sketch;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(pub String);
