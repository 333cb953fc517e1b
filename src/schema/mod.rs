//! Provider schemas and module interfaces, and the breaking changes between them.

mod change;
mod diff;
pub mod interface;
mod model;
mod read;
mod resource_schemas;

pub use change::{Aspect, Change, ChangeKind, Subject, type_matches};
pub use diff::{changes, same_value};
pub use model::{Block, Field, Mode, Schema, SchemaSet, Type};
pub use read::{from_file, from_json};
pub use resource_schemas::ResourceSchemas;
