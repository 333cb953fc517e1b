//! tfhop takes Terraform and OpenTofu code across a provider's breaking versions.
//!
//! The command line is the product's interface; this library only serves the binary.
#![allow(dead_code, unused_imports)]

mod config;
mod finding;
mod hcl;
mod rewrite;
mod rules;
mod text;
