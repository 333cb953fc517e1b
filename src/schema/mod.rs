//! Provider schemas, their differences, and drafts of rules from them.

mod change;
mod diff;
mod model;
mod read;

pub use change::{Change, ChangeKind, Subject, type_matches};
pub use diff::{changes, same_value};
pub use model::*;
pub use read::{from_file, from_json};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(pub String);

/// The schemas of one provider that are at hand.
pub type SchemaSet = std::collections::BTreeMap<semver::Version, Schema>;
