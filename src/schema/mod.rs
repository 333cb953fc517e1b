//! Provider schemas, their differences, and drafts of rules from them.

mod diff;
mod model;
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
