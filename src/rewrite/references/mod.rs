//! Rewrites what reads a changed block: references, `ignore_changes` and test mocks.

mod escape;
mod lifecycle;
mod mocks;
mod path;
mod reader;
mod trails;
mod visit;
mod wording;

pub use lifecycle::rewrite_ignore_changes;
pub use reader::ReferenceRewriter;
pub use trails::Trails;
