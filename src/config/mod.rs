//! Modules, calls, roots, constraints and the lock file. Knows nothing of rules.

mod project;

pub use project::*;
