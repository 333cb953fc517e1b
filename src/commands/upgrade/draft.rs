//! One rewrite of the code with its state steps, and the file changes that it comes to.

use std::collections::BTreeSet;

use super::states::States;
use super::{Run, locks, outside};
use crate::base::error::{Error, Result};
use crate::model::{FileChange, Level};
use crate::report::{ModuleUpgrade, Report};
use crate::rewrite::{self, Outcome, Request};
use crate::secrets::Secrets;
use crate::steps;
use crate::store::StateMark;
use crate::verify::Repairs;

pub struct Draft {
    pub outcome: Outcome,
    planned: steps::Planned,
}

/// The last draft, ready to be written.
pub struct Finished {
    pub changes: Vec<FileChange>,
    /// What the report must not show.
    pub secrets: Secrets,
    /// The lineage and serial of each state, for `tfhop undo`.
    pub states: Vec<StateMark>,
}

impl Run<'_> {
    /// The upgrade without Terraform, whose first draft is its last.
    pub(super) fn unverified(&self, report: &mut Report) -> Result<Finished> {
        let states = self.offline_states(&self.roots(), &mut report.notes)?;
        let draft = self.draft(&states, &Repairs::default())?;
        self.finish(draft, &states, &locks::Hashed::new(), report)
    }

    pub(super) fn rewrite(&self, states: &States, repairs: &Repairs) -> Outcome {
        let request = Request {
            hops: self.hops.clone(),
            module_hops: self.calls.hops.clone(),
            judged_calls: self.calls.judgements.clone(),
            selection: self.selection.clone(),
            stateless_roots: states.incomplete(self.project),
            deployed: super::deployed::values(self.project, states),
            learned: repairs.learned.clone(),
        };
        rewrite::run(self.project, &request)
    }

    /// Rewrites the code, and adds the state steps that go with it.
    pub(super) fn draft(&self, states: &States, repairs: &Repairs) -> Result<Draft> {
        let mut outcome = self.rewrite(states, repairs);
        let (left_out, gone) = self.left_out_after(&outcome);
        let input = steps::Input {
            project: self.project,
            records: &self.records,
            hops: &self.hops,
            selection: &self.selection,
            roots: &states.inputs(),
            tofu: (self.entry_modules.iter().filter(|entry| entry.program() == "tofu"))
                .flat_map(|entry| entry.tree.iter().copied())
                .collect(),
            decided: &repairs.imports,
            style: self.options.style,
            left_out,
        };
        let mut planned = steps::plan(&input, &outcome.modules, &outcome.files)?;
        planned.findings.extend(gone);
        outcome.add(std::mem::take(&mut planned.files), std::mem::take(&mut planned.findings));
        let paired = steps::paired(&input, &repairs.moves, &outcome.files);
        outcome.add(paired.files, paired.findings);
        planned.steps.extend(paired.steps);
        Ok(Draft { outcome, planned })
    }

    pub(super) fn lock_changes(&self, hashed: &locks::Hashed) -> Vec<FileChange> {
        if self.is_preparing() {
            return Vec::new();
        }
        locks::changes(self.project, &self.entry_modules, &self.hops, &self.calls, hashed)
    }

    /// Puts the draft's findings and steps into the report, and adds the lock files to its changes.
    pub(super) fn finish(
        &self,
        draft: Draft,
        states: &States,
        hashed: &locks::Hashed,
        report: &mut Report,
    ) -> Result<Finished> {
        let (Draft { outcome, planned }, locks) = (draft, self.lock_changes(hashed));
        let effects = self.check_outsiders(&outcome, &locks)?;
        report.notes.extend(effects.notes.into_iter().chain(planned.notes()));
        report.unplanned.extend(effects.unplanned);
        report.findings.extend(effects.findings.into_iter().chain(self.outer_readers(&outcome)?));
        let moved = outcome.modules.values().flat_map(|done| done.calls.values());
        report.module_upgrades = BTreeSet::from_iter(moved.map(ModuleUpgrade::of)).into_iter().collect();
        report.release = self.release(&outcome);
        let Outcome { files: mut changes, mut findings, .. } = outcome;
        if self.options.level < Level::Plan {
            report.findings.extend(self.unplanned_newer_roots(&findings));
        }
        findings.extend(super::generated::findings(self.project, &changes));
        findings.extend(super::own_files::findings(self.project, &changes));
        let from_planning = std::mem::replace(&mut report.findings, findings);
        report.findings.splice(0..0, from_planning);
        report.findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        report.steps = planned.steps;
        changes.extend(locks);
        Ok(Finished { changes, secrets: states.secrets(), states: states.marks(self.project) })
    }

    /// Refuses changes that break roots outside the run, unless the user allows that.
    pub(super) fn check_outsiders(&self, outcome: &Outcome, locks: &[FileChange]) -> Result<outside::Effects> {
        let is_allowed = self.options.allow_outside_roots;
        let effects = outside::effects(self.project, &self.hops, &self.outsiders, outcome, locks, is_allowed);
        if !effects.broken.is_empty() && !is_allowed {
            let list = effects.broken.join("\n  ");
            return Err(Error::new(format!("this would break roots outside the run:\n  {list}")).hint(
                "Run tfhop on a directory that holds them too, or give --allow-outside-roots and upgrade them next.",
            ));
        }
        Ok(effects)
    }
}
