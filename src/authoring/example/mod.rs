//! Examples of rules, generated from the rules themselves and the provider's schemas.

mod batch;
pub mod call;
mod guard;
mod versions;
mod writer;

pub use batch::{Batch, GENERATED, batches, versions_for};
pub use versions::Versions;
pub use writer::{Example, Form, Writer};
