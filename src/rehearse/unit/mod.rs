//! Terragrunt as a deployment's launcher. It evaluates a unit in a private copy and prepares a working directory, and
//! the usual Terraform commands then run there.

mod calls;
mod dependencies;
mod hooks;
mod launcher;
mod paths;
mod tree;

pub use dependencies::Reading;
pub use launcher::{Evaluated, Launcher, Launchers, UnitRun};
pub use paths::{CacheAlias, cache_of, cached_working_dirs};
