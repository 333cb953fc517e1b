//! The checks for what stops Terraform or an upgrade. Each names the cause and the fix, and repairs nothing.
//!
//! To add a check, write a file with a `check` function, and list that in [`CHECKS`].

mod backend;
mod configuration;
mod context;
mod drift;
mod lock_file;
mod newer_binary;
mod old_binary;
mod platforms;
mod retired;
mod state_lock;
mod state_only_provider;
mod target_version;
mod terragrunt;
#[cfg(test)]
mod tests;
mod unreadable;

use crate::base::error::Result;
use crate::model::{Finding, Kind};

pub use context::{CheckContext, Goal, Options};
pub use retired::Retired;

enum Check {
    /// It runs no command, so a verification can run it too.
    Quick(fn(&CheckContext) -> Vec<Finding>),
    /// Only `tfhop doctor` runs it.
    DoctorOnly(fn(&CheckContext, &Options) -> Result<Vec<Finding>>),
    /// Likewise, and only if the checks before it found no fault, which it would repeat in Terraform's words.
    LastResort(fn(&CheckContext) -> Result<Vec<Finding>>),
}

/// Every check, in the order of their findings.
const CHECKS: &[Check] = &[
    Check::DoctorOnly(unreadable::check),
    Check::Quick(backend::check),
    Check::Quick(state_only_provider::check),
    Check::Quick(lock_file::check),
    Check::Quick(newer_binary::check),
    Check::Quick(old_binary::check),
    Check::Quick(target_version::check),
    Check::Quick(state_lock::check_local),
    Check::DoctorOnly(terragrunt::check),
    Check::DoctorOnly(platforms::check),
    Check::LastResort(configuration::check),
    Check::DoctorOnly(state_lock::check_remote),
    Check::DoctorOnly(drift::check),
];

pub fn quick_checks(context: &CheckContext) -> Vec<Finding> {
    let run = |check: &Check| match check {
        Check::Quick(check) => check(context),
        Check::DoctorOnly(_) | Check::LastResort(_) => Vec::new(),
    };
    CHECKS.iter().flat_map(run).collect()
}

pub fn all_checks(context: &CheckContext, options: &Options) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> = Vec::new();
    for check in CHECKS {
        findings.extend(match check {
            Check::Quick(check) => check(context),
            Check::DoctorOnly(check) => check(context, options)?,
            Check::LastResort(_) if findings.iter().any(|finding| finding.kind == Kind::Manual) => Vec::new(),
            Check::LastResort(check) => check(context)?,
        });
    }
    Ok(findings)
}
