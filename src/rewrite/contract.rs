//! The input and the output of the rewriter.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use rayon::prelude::*;
use serde_json::{Map, Value};

use crate::model::{BlockAddress, FileChange, Finding, Kind, Learned, ModuleOutcome};
use crate::project::ModuleId;
use crate::rules::{Hop, ModuleHop, Selection};

/// For each block, the plain attributes that all its instances in all deployments agree on.
pub type DeployedValues = HashMap<(ModuleId, BlockAddress), Map<String, Value>>;

/// What is known of the release that a call of a downloaded module is on.
#[derive(Clone, Debug, Default)]
pub struct CallJudgement {
    /// Whether it works with the run's providers. `None` leaves that to the rewriter.
    pub works: Option<bool>,
    /// Findings for the call.
    pub notes: Vec<(Kind, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub hops: Vec<Hop>,
    pub module_hops: Vec<ModuleHop>,
    /// By the calling module and the call's name.
    pub judged_calls: BTreeMap<(ModuleId, String), CallJudgement>,
    pub selection: Selection,
    /// The roots whose state is not at hand. Deprecated types that would need it stay as they are.
    pub stateless_roots: BTreeSet<ModuleId>,
    /// What the states show of each resource and data source, for choosing a successor type.
    pub deployed: DeployedValues,
    /// What earlier repair rounds found out.
    pub learned: Vec<Learned>,
}

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Sorted by path.
    pub files: Vec<FileChange>,
    /// Sorted by file and line.
    pub findings: Vec<Finding>,
    /// Every module of a hop that uses its provider and could be read, and every module whose calls moved.
    pub modules: BTreeMap<ModuleId, ModuleOutcome>,
}

impl Outcome {
    /// Takes in what was written on top of the rewriter's work. A change here replaces one to the same file.
    pub fn add(&mut self, files: Vec<FileChange>, findings: Vec<Finding>) {
        self.files.splice(0..0, files.into_iter().rev());
        self.sort_files();
        self.files.dedup_by(|replaced, kept| replaced.path == kept.path);
        self.findings.extend(findings);
        self.sort_findings();
    }

    pub(super) fn merged(parts: Vec<Self>) -> Self {
        let findings = Vec::with_capacity(parts.iter().map(|part| part.findings.len()).sum());
        let mut all = Self { findings, ..Self::default() };
        parts.into_iter().for_each(|part| all.extend(part));
        all
    }

    pub(super) fn extend(&mut self, other: Self) {
        self.files.extend(other.files);
        self.findings.extend(other.findings);
        self.modules.extend(other.modules);
    }

    /// Changes to one file keep their order.
    pub(super) fn sort_files(&mut self) {
        self.files.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    }

    pub(super) fn sort_findings(&mut self) {
        self.findings.par_sort_by(Finding::by_place);
        self.findings.dedup();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_change_to_a_file_is_the_one_that_stays() {
        let change = |path: &str, text: &str| FileChange { path: path.into(), before: None, after: Some(text.into()) };
        let mut outcome =
            Outcome { files: vec![change("b", "rewritten"), change("c", "rewritten")], ..Outcome::default() };
        outcome.add(vec![change("b", "first"), change("a", "new"), change("b", "second")], Vec::new());
        assert_eq!(outcome.files, [change("a", "new"), change("b", "second"), change("c", "rewritten")]);
    }
}
