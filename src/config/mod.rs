//! Modules, calls, roots, constraints and the lock file. Knows nothing of rules.

pub mod constraint;
mod declarations;
mod discover;
pub mod json;
pub mod json_edit;
pub mod lockfile;
mod module;
mod project;
pub mod record;
pub mod settings;
pub mod walk;

pub use declarations::{Declarations, Site};
pub use module::{is_directive, provider_of};
pub use project::*;
