//! Tests with real Terraform and real providers. Each is `#[ignore]`d, and `tests/run` runs them.

#[cfg(unix)]
mod action;
#[cfg(unix)]
mod baseline;
mod calls;
mod declared;
mod demo;
mod doctor;
mod early;
mod formats;
mod generated;
mod module_packs;
mod monorepo;
mod parallel;
mod pipelines;
mod registry;
mod rehearsal;
mod repair;
mod rewriting;
mod rules;
mod s3;
mod sabotage;
mod secrets;
mod steps;
mod support;
#[cfg(unix)]
mod terragrunt;
