//! The upgrade with Terraform: states are pulled, and each draft is planned until repair has nothing to add.

use std::collections::BTreeMap;

use super::states::States;
use super::{Draft, Finished, Run, locks};
use crate::base::error::Result;
use crate::model::{Command, Level, RootResult, Verification};
use crate::plan_diff::Candidate;
use crate::project::{ModuleId, Overlay};
use crate::rehearse::{self, Setup, Target};
use crate::report::Report;
use crate::rewrite;
use crate::verify::{self, Old, Repairs, VerifyCache};

impl Run<'_> {
    pub(super) fn verified(&mut self, report: &mut Report) -> Result<Finished> {
        let (project, setup) = (self.project, self.setup());
        // A refusal should not wait for Terraform.
        let local = self.offline_states(&self.roots(), &mut Vec::new())?;
        if !self.shared_outside.is_empty() {
            self.broken_roots(&rewrite::run(project, &self.request(&local, &Repairs::default())).files)?;
        }

        // A rerun has the same baseline as the run that it repeats.
        let recent = VerifyCache::open(Command::Upgrade, project, &setup, self.store, &self.options.reuse, None);
        let mut targets = Target::open_all(
            project,
            &Vec::from_iter(self.entry_modules.iter().map(|entry_module| entry_module.id)),
            &setup,
        )?;
        self.adopt(&mut targets, report)?;
        let mut states = local.with_targets(&targets);
        self.find_other_workspaces(&mut states, &targets);

        let mut old = self.old()?;
        let (reused, left) = self.sort_out(&recent, &targets, &states)?;
        // What is not planned again cannot agree to a repair, so its modules get none.
        let skipped = targets.iter().filter(|target| reused.iter().any(|result| result.label == target.label));
        old.shared_outside.extend(skipped.flat_map(|target| project.below(target.root)));
        let (draft, verified) = verify::run(project, &left, &setup, &old, |repairs| {
            let draft = self.draft(&states, repairs)?;
            let candidate = self.candidate(&draft);
            Ok((draft, candidate))
        })?;

        let mut finished = self.finish(draft, &states, &verified.locks, report)?;
        finished.secrets.extend(&verified.secrets);
        targets.iter().for_each(|target| finished.secrets.extend(&target.secrets));
        if !self.options.dry_run {
            recent.keep(&left, &verified.results, &Overlay::of(&finished.changes));
        }
        report.verification = Verification::of([reused, verified.results].concat());
        Ok(finished)
    }

    /// Takes the registry from the binary in use, and gives the targets the states of `--state`.
    fn adopt(&mut self, targets: &mut [Target], report: &mut Report) -> Result<()> {
        let registries: BTreeMap<_, _> = targets.iter().map(|one| (one.root, one.terraform.registry())).collect();
        self.entry_modules.iter_mut().for_each(|entry_module| {
            entry_module.registry = registries.get(&entry_module.id).unwrap_or(&entry_module.registry)
        });
        let programs: BTreeMap<_, _> = targets.iter().map(|one| (&one.label, one.terraform.name())).collect();
        for root in &mut report.roots {
            root.program = programs.get(&root.label).map_or(root.program.clone(), |name| (*name).to_owned());
        }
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
        let outcome = rewrite::run(self.project, &self.request(states, &Repairs::default()));
        let has_steps = |id: &ModuleId| {
            !self.records.of(*id).steps.is_empty() || outcome.modules.get(id).is_some_and(|done| !done.steps.is_empty())
        };
        for entry_module in self.entry_modules.iter().filter(|entry_module| entry_module.tree.iter().any(has_steps)) {
            states.find_other_workspaces(entry_module.id, targets);
        }
    }

    /// A run that takes a new hop is no rerun.
    fn sort_out(
        &self,
        recent: &VerifyCache,
        targets: &[Target],
        states: &States,
    ) -> Result<(Vec<RootResult>, Vec<Target>)> {
        if self.sets_baseline() {
            return Ok((Vec::new(), targets.to_vec()));
        }
        let candidate = self.candidate(&self.draft(states, &Repairs::default())?);
        Ok(recent.sort_out(targets.to_vec(), &candidate.code))
    }

    fn old(&self) -> Result<Old> {
        let hops_of = |id: ModuleId| {
            let taken = self.hops.iter().filter_map(|hop| Some((hop, hop.modules.get(&id)?.from.clone())));
            let hop = |(hop, from): (&crate::rules::Hop, semver::Version)| rehearse::Hop {
                addresses: hop.provider.addresses.clone(),
                to: hop.to.clone(),
                from,
            };
            (id, taken.filter(|_| !self.is_preparing()).map(hop).collect())
        };
        Ok(Old {
            // Against the files on disk, an earlier run's own differences would pass for the baseline's.
            code: if self.sets_baseline() {
                Some(Overlay::default())
            } else {
                self.store.old_configuration()?.map(Overlay)
            },
            hops: self.entry_modules.iter().map(|entry_module| hops_of(entry_module.id)).collect(),
            shared_outside: self.shared_outside.iter().map(|shared| shared.module).collect(),
            ..Old::default()
        })
    }

    fn candidate(&self, Draft { outcome, .. }: &Draft) -> Candidate {
        let mut code = Overlay::of(&outcome.files);
        code.0.extend(Overlay::of(&self.lock_changes(&locks::Hashed::new())).0);
        let choices = outcome.modules.iter().map(|(&id, done)| (id, done.choices.clone())).collect();
        Candidate { code, findings: outcome.findings.clone(), choices }
    }
}

impl<'a> Run<'a> {
    fn setup(&self) -> Setup<'a> {
        let mut setup = Setup::new(self.settings, self.options.overrides.clone(), self.progress, self.options.jobs);
        setup.validate_only = self.options.level == Level::Validate;
        for hop in &self.hops {
            let from = hop.modules.values().map(|start| &start.from).min().unwrap_or(&hop.to);
            hop.provider.packs.iter().for_each(|pack| setup.honour(pack, from, &hop.to));
        }
        setup
    }
}
