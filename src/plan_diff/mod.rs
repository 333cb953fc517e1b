//! Compares the new plan with the baseline and the recorded steps, and says why each difference is there.

pub mod attribution;
pub mod baseline;
mod completeness;
pub mod delta;
pub mod pairing;
pub mod provenance;
pub mod recorded_steps;
mod shapes;
pub mod source;

use std::collections::BTreeMap;

use crate::model::{Choice, Finding};
use crate::project::{ModuleId, Overlay};

/// The configuration after the upgrade. Its records say which steps and differences its plans must show.
#[derive(Debug, Default)]
pub struct Candidate {
    pub code: Overlay,
    /// The upgrade's findings, which name the rule behind a difference.
    pub findings: Vec<Finding>,
    pub choices: BTreeMap<ModuleId, Vec<Choice>>,
}
