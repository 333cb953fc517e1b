//! tfhop takes Terraform and OpenTofu code across a provider's breaking versions.
//!
//! The command line is the product's interface; this library only serves the binary.

mod bytes;
mod cli;
mod config;
mod cutover;
mod diff;
mod doctor;
mod error;
mod file;
mod finding;
mod hcl;
mod moves;
mod progress;
mod registry;
mod report;
mod rewrite;
mod rules;
mod scan;
mod schema;
mod status;
mod steps;
mod store;
mod terraform;
mod text;
mod upgrade;
mod verify;

pub use cli::main;
