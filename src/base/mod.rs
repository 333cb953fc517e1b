//! Plumbing that knows nothing of Terraform or HCL.

pub mod diff;
pub mod error;
pub mod file;
pub mod interrupt;
pub mod paths;
pub mod progress;
pub mod shell;
pub mod text;
