//! Rewrites what reads a changed block: references, `ignore_changes` and test mocks.

mod dependencies;
mod elements;
mod escape;
mod extracted;
mod forgotten;
mod lifecycle;
mod mocks;
mod path;
mod reader;
mod test_files;
mod trails;
mod visit;
mod wording;

pub use lifecycle::rewrite_ignore_changes;
pub use reader::ReferenceRewriter;
pub use trails::Trails;
