//! The upgrade with Terraform: states are pulled, and each draft is planned until repair has nothing to add.

use std::collections::BTreeMap;

use super::draft::{Draft, Finished};
use super::states::States;
use super::{Run, locks};
use crate::base::error::Result;
use crate::commands::invocation::open_targets;
use crate::commands::reporting::{other_states, unplanned_dependants};
use crate::model::{Command, Level, RootResult, Verification};
use crate::plan_diff::Candidate;
use crate::project::{ModuleId, Overlay};
use crate::rehearse::{RehearsalOptions, Target, VersionChange};
use crate::report::Report;
use crate::verify::{self, OldConfiguration, Repairs, VerifyCache};

impl<'a> Run<'a> {
    pub(super) fn verified(&mut self, report: &mut Report) -> Result<Finished> {
        let (project, setup) = (self.project, self.setup());
        // A refusal should not wait for Terraform.
        let local = self.offline_states(&self.roots(), &mut Vec::new())?;
        if !self.outsiders.is_empty() {
            let locks = self.lock_changes(&locks::Hashed::new());
            self.check_outsiders(&self.rewrite(&local, &Repairs::default()), &locks)?;
        }

        // A rerun has the same baseline as the run that it repeats.
        let mut old = self.old()?;
        let moves = self
            .calls
            .hops
            .iter()
            .flat_map(|hop| hop.calls.iter().map(|one| (one.module, &*one.name, &one.from, &hop.to)));
        old.pin_calls(project, moves)?;
        let at_base = old.commit.is_some().then_some(&old);
        let cache =
            VerifyCache::open(Command::Upgrade, project, &setup, self.store, &self.options.cache_options, at_base);
        let mut targets = open_targets(project, &self.entry_modules, &setup)?;
        self.use_binaries_of(&targets, report);
        report.unplanned = other_states(&targets, &setup)?;
        report.unplanned.iter_mut().for_each(|other| other.narrowed |= !self.options.state_files.is_empty());
        self.use_given_states(&mut targets)?;
        let mut states = local.with_targets(&targets);
        self.find_other_workspaces(&mut states, &targets);

        let (reused, to_plan) = self.reuse_results(&cache, &targets, &states)?;
        // A root that is not planned again cannot confirm a repair, so its modules get none.
        let skipped = targets.iter().filter(|target| reused.iter().any(|result| result.label == target.label));
        old.shared_outside.extend(skipped.flat_map(|target| project.below(target.root)));
        let (draft, verified) = verify::run(project, &to_plan, &setup, &old, |repairs| {
            let draft = self.draft(&states, repairs)?;
            let candidate = self.candidate(&draft);
            Ok((draft, candidate))
        })?;

        let mut finished = self.finish(draft, &states, &verified.locks, report)?;
        finished.secrets.extend(&verified.secrets);
        targets.iter().for_each(|target| finished.secrets.extend(&target.secrets));
        if !self.options.dry_run {
            cache.save(&to_plan, &verified.results, &Overlay::of(&finished.changes));
        }
        report.verification =
            Verification { base: old.commit, ..Verification::of([reused, verified.results].concat()) };
        report.unplanned.extend(unplanned_dependants(project, report));
        if report.unplanned.is_empty() {
            report.verification.settle_doubts(&mut report.findings);
        }
        report.verification.move_findings_to(&mut report.findings);
        Ok(finished)
    }

    /// Takes each root's registry and program from the binary that was found for it.
    fn use_binaries_of(&mut self, targets: &[Target], report: &mut Report) {
        let registries: BTreeMap<_, _> = targets.iter().map(|one| (one.root, one.terraform.registry())).collect();
        for entry in &mut self.entry_modules {
            entry.registry = registries.get(&entry.id).unwrap_or(&entry.registry);
        }
        let programs: BTreeMap<_, _> = targets.iter().map(|one| (&one.label, one.terraform.name())).collect();
        for root in &mut report.roots {
            root.program = programs.get(&root.label).map_or(root.program.clone(), |name| (*name).to_owned());
        }
    }

    /// Puts the states of `--state` in place of those that were pulled.
    fn use_given_states(&self, targets: &mut [Target]) -> Result<()> {
        if self.options.level == Level::Plan {
            let roots: Vec<_> = targets.iter_mut().filter(|target| self.project.modules[target.root].is_root).collect();
            for (state, target) in self.given_states(roots.len())?.into_iter().zip(roots) {
                target.secrets.add_state(&state);
                target.pulled = Ok(Some(state));
            }
        }
        Ok(())
    }

    fn find_other_workspaces(&self, states: &mut States, targets: &[Target]) {
        let outcome = self.rewrite(states, &Repairs::default());
        let has_steps = |id: &ModuleId| {
            self.records.of(*id).has_steps() || outcome.modules.get(id).is_some_and(|done| done.has_steps())
        };
        for entry in self.entry_modules.iter().filter(|entry| entry.tree.iter().any(has_steps)) {
            states.find_other_workspaces(entry.id, targets);
        }
    }

    /// The results that can be taken from the cache, and the targets that are left. Only a rerun reuses any.
    fn reuse_results(
        &self,
        cache: &VerifyCache,
        targets: &[Target],
        states: &States,
    ) -> Result<(Vec<RootResult>, Vec<Target>)> {
        if self.takes_new_hop() {
            return Ok((Vec::new(), targets.to_vec()));
        }
        let candidate = self.candidate(&self.draft(states, &Repairs::default())?);
        Ok(cache.partition(targets.to_vec(), &candidate.code))
    }

    /// The configuration to compare with.
    fn old(&self) -> Result<OldConfiguration> {
        let hops_of = |id: ModuleId| {
            let hops = self.hops.iter().filter(|_| !self.is_preparing()).filter_map(|hop| {
                let from = hop.modules.get(&id)?.from.clone();
                Some(VersionChange { addresses: hop.provider.addresses.clone(), from, to: hop.to.clone() })
            });
            (id, hops.collect())
        };
        // A rerun compares with the stored code. Against the files on disk, it would miss what the first run changed.
        let old = if self.takes_new_hop() { OldConfiguration::on_disk } else { OldConfiguration::stored };
        let old = match &self.options.base {
            Some(commit) => OldConfiguration::at_commit(self.store, commit),
            None => old(self.store),
        };
        let unplanned = self.outsiders.iter().filter(|outsider| outsider.user.is_root && !outsider.is_planned);
        Ok(OldConfiguration {
            hops: self.entry_modules.iter().map(|entry| hops_of(entry.id)).collect(),
            shared_outside: unplanned.flat_map(|outsider| &outsider.modules).copied().collect(),
            ..old?
        })
    }

    fn candidate(&self, Draft { outcome, .. }: &Draft) -> Candidate {
        let mut code = Overlay::of(&outcome.files);
        code.0.extend(Overlay::of(&self.lock_changes(&locks::Hashed::new())).0);
        let choices = outcome.modules.iter().map(|(&id, done)| (id, done.choices.clone())).collect();
        Candidate { code, findings: outcome.findings.clone(), choices }
    }

    fn setup(&self) -> RehearsalOptions<'a> {
        let mut setup = self.invocation.setup(self.settings);
        setup.validate_only = self.options.level == Level::Validate;
        for hop in &self.hops {
            let from = hop.modules.values().map(|start| &start.from).min().unwrap_or(&hop.to);
            hop.provider.packs.iter().for_each(|pack| setup.add_pack(pack, from, &hop.to));
        }
        setup
    }
}
