//! Modules, calls, roots, constraints and the lock file. Knows nothing of rules.

mod callers;
pub mod cli_config_file;
mod declarations;
mod discover;
mod entry_module;
pub mod json;
pub mod json_edit;
pub mod lockfile;
mod module;
mod overlay;
mod project;
pub mod record;
pub mod settings;
mod shard;
pub mod walk;

pub use declarations::{BlockId, Declarations, DeclaredBlock, Site};
pub use module::provider_of;
pub use project::*;

pub use overlay::{Overlay, is_configuration};
pub use shard::Shard;

pub use entry_module::{EntryModule, ProviderUsage};
