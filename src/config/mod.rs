//! Modules, calls, roots, constraints and the lock file. Knows nothing of rules.

pub mod constraint;
pub mod lockfile;
mod project;
pub mod record;
pub mod settings;

pub use project::*;
