//! What earlier runs found out. It has a file of its own, since each verification replaces the last report.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::error::Result;
use crate::model::{Command, Finding, Level};
use crate::report::Report;
use crate::store::Store;

const FILE_NAME: &str = "verified.json";
const FORMAT_VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct EarlierRuns {
    format_version: u32,
    /// The findings of the last upgrade that changed files.
    pub findings: Vec<Finding>,
    /// The roots that have been planned against a state.
    pub had_state: BTreeSet<String>,
}

impl EarlierRuns {
    /// The file only adds detail and caution, so one that does not parse is started afresh.
    pub fn load(store: &Store) -> Result<Self> {
        let stored = store.load(FILE_NAME)?.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let stored = stored.filter(|stored| stored.format_version == FORMAT_VERSION);
        let mut earlier = stored.unwrap_or(Self { format_version: FORMAT_VERSION, ..Self::default() });
        if let Some(report) = store.last_report()?.and_then(|bytes| serde_json::from_slice::<Report>(&bytes).ok()) {
            earlier.add_planned_roots(&report);
            if report.command == Command::Upgrade && !report.files.is_empty() {
                earlier.findings = report.findings;
            }
        }
        Ok(earlier)
    }

    pub fn add_planned_roots(&mut self, report: &Report) {
        let planned =
            report.verification.roots.iter().filter(|root| root.level == Level::Plan && root.terraform.is_some());
        self.had_state.extend(planned.map(|root| root.root.clone()));
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        Ok(store.save(FILE_NAME, &serde_json::to_vec(self)?)?)
    }
}
