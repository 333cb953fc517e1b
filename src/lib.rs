//! tfhop takes Terraform and OpenTofu code across a provider's breaking versions.
//!
//! The command line is the product's interface; this library only serves the binary.

mod analysis;
mod authoring;
mod base;
mod cli;
mod commands;
mod doctor;
mod eval;
mod git;
mod hcl;
mod model;
mod plan_diff;
mod project;
mod registry;
mod rehearse;
mod releases;
mod report;
mod rewrite;
mod rules;
mod schema;
mod secrets;
mod steps;
mod store;
mod terraform;
mod verify;

pub use cli::main;
