//! Configuration and rules in; edits, findings and wanted state steps out. Does no I/O.

mod contract;

pub use contract::*;

use crate::config::Project;

pub fn run(_project: &Project, _request: &Request) -> Outcome {
    Outcome::default()
}
