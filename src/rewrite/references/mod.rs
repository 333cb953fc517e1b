//! Rewrites what reads a changed block: references, `ignore_changes` and test mocks.

mod escape;
mod lifecycle;
mod mocks;
mod path;
mod reader;
mod trail;
mod visit;

pub use lifecycle::rewrite_ignore_changes;
pub use reader::{Reader, Trails};
pub use trail::{Effect, Entry, Trail};
