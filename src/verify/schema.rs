//! The schemas that repair consults.

pub use crate::schema::ResourceSchemas as Schemas;
