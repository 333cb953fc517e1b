//! Modules, calls, roots, constraints and the lock file. Knows nothing of rules.

mod call_graph;
pub mod cli_config_file;
mod declarations;
mod discover;
pub mod embedded;
mod entry_module;
mod inputs;
pub mod json;
pub mod json_edit;
pub mod lockfile;
pub mod manifest;
mod module;
mod overlay;
pub mod record;
mod roots;
pub mod settings;
mod shard;
pub mod template;
mod terragrunt;
mod test_files;
pub mod unit;
mod users;
pub mod walk;

pub use call_graph::{
    Call, Declared, Downloaded, LoadOptions, Module, ModuleId, Ownership, Project, Requirement, SourceFile,
};
pub use declarations::{BlockId, Declarations, DeclaredBlock, Site};
pub use module::{calls_in, is_local_source, parse, provider_of, variables_in};

pub use overlay::{Overlay, is_configuration};
pub use roots::is_fixture;
pub use shard::Shard;
pub use terragrunt::RULE as TERRAGRUNT_RULE;
pub use users::{User, users_of_files};

pub use entry_module::{EntryModule, ProviderUsage};
