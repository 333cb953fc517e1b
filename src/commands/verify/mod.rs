//! `tfhop verify`: the verification of code that is already written.

mod earlier_runs;
mod edits;
mod open_items;
mod recorded;

use std::collections::BTreeSet;
use std::path::PathBuf;

use self::earlier_runs::EarlierRuns;
use self::edits::Upgraded;
use self::open_items::open_items;
use super::invocation::{Invocation, no_code, open_targets};
use super::reporting::{self, describe, next_actions, other_states, sharing_roots, show_code, unplanned_dependants};
use crate::base::error::{Error, Result};
use crate::model::{Command, Verification};
use crate::plan_diff::Candidate;
use crate::project::record::Records;
use crate::project::walk::role_of;
use crate::project::{EntryModule, ModuleId, Overlay, Project, Shard};
use crate::report::Report;
use crate::secrets::{Secrets, add_written_secrets};
use crate::store::Store;
use crate::verify::{CacheOptions, OldConfiguration, VerifyCache, diff_saved_plan, run_once};

/// Where the plans come from.
pub enum Plans {
    /// They were made elsewhere, and are given as JSON.
    Saved { plan: PathBuf, baseline: Option<PathBuf> },
    /// tfhop makes them. The old code is that of the git reference `base`, or else what the last upgrade stored.
    Rehearsed { base: Option<String>, validate_only: bool, cache_options: CacheOptions },
}

pub fn run(invocation: &Invocation, plans: &Plans, shard: Option<Shard>, strict: bool) -> Result<Report> {
    let store = Store::open(&invocation.dir)?;
    let (project, settings) = &invocation.load()?;
    let mut setup = invocation.setup(settings);
    setup.strict |= strict;
    let records = Records::load(project)?;
    let entry_modules = choose(project, &records, EntryModule::all(project, settings, &setup.overrides)?, plans)?;

    // The report lists every root, so that a merge can tell whether a shard is missing.
    let mut report = describe(Command::Verify, project, &entry_modules, settings, &setup.overrides);
    let share = shard.map(|shard| shard.of(project));
    let own: Vec<_> =
        entry_modules.iter().filter(|entry| share.as_ref().is_none_or(|share| share.contains(&entry.id))).collect();
    report.steps = own.iter().flat_map(|entry| recorded::steps(project, entry.id, records.of(entry.id))).collect();
    report.findings = open_items(project, settings, &records, &own)?;

    let upgraded = own.iter().flat_map(|entry| &entry.tree).filter(|&&id| records.of(id).is_upgraded());
    let upgraded = BTreeSet::from_iter(upgraded.copied());
    report.unplanned = sharing_roots(project, upgraded, entry_modules.iter().map(|entry| entry.id))?;

    let mut earlier = EarlierRuns::load(&store)?;
    let candidate = Candidate { findings: earlier.findings.clone(), ..Candidate::default() };
    let (mut secrets, mut commit) = (Secrets::default(), None);
    let add_edits = |old: &OldConfiguration, findings: &mut Vec<_>| -> Result<()> {
        let Some(old) = old.code() else { return Ok(()) };
        let upgraded = Upgraded { project, old, modules: own.iter().flat_map(|entry| entry.tree.clone()).collect() };
        findings.extend(upgraded.findings(&candidate.findings, &records, settings)?);
        Ok(())
    };
    let results = match plans {
        Plans::Saved { plan, baseline } => {
            let root = own.first().map(|entry| entry.id);
            // The stored code tells the last upgrade's hops from earlier ones.
            let mut old = OldConfiguration::stored(&store)?;
            recorded::add_hops(project, &entry_modules, &records, &mut old, &mut setup)?;
            add_edits(&old, &mut report.findings)?;
            let result = diff_saved_plan(project, root, &setup, &old, &candidate, plan, baseline.as_deref())?;
            keep_one_root(&mut report, &result.label, setup.overrides.workspaces.first());
            vec![result]
        }
        Plans::Rehearsed { base, validate_only, cache_options } => {
            setup.validate_only = *validate_only;
            let mut old = match base {
                Some(reference) => OldConfiguration::at_commit(&store, reference)?,
                None => OldConfiguration::stored(&store)?,
            };
            old.had_state.clone_from(&earlier.had_state);
            commit.clone_from(&old.commit);
            add_edits(&old, &mut report.findings)?;
            let old_files = old.code().into_iter().flat_map(|code| &code.0).filter(|(path, _)| role_of(path).is_some());
            add_written_secrets(old_files.filter_map(|(_, bytes)| bytes.as_deref()), &mut secrets);
            report.upgrades = recorded::add_hops(project, &entry_modules, &records, &mut old, &mut setup)?;
            let moved = recorded::moved_calls(project, &records, &entry_modules).into_iter();
            old.pin_calls(project, moved.map(|(module, name, moved)| (module, name, &moved.from, &moved.to)))?;
            report.module_upgrades = recorded::module_upgrades(project, &entry_modules, &records, &old);

            let cache = VerifyCache::open(Command::Verify, project, &setup, &store, cache_options, Some(&old));
            let targets = open_targets(project, own.clone(), &setup)?;
            report.unplanned.extend(other_states(&targets, &setup)?);
            let (reused, targets) = cache.partition(targets, &Overlay::default());
            let verified = run_once(project, &targets, &setup, &old, &candidate)?;
            secrets.extend(&verified.secrets);
            cache.save(&targets, &verified.results, &Overlay::default());
            [reused, verified.results].concat()
        }
    };
    report.verification = Verification { base: commit, ..Verification::of(results) };
    report.verification.move_findings_to(&mut report.findings);
    report.unplanned.extend(unplanned_dependants(project, &report));
    show_code(&mut report, project, &[], secrets);
    report.actions = next_actions(&report);

    if !own.is_empty() {
        earlier.add_planned_roots(&report);
        let saved = earlier.save(&store).and_then(|()| reporting::save(&store, &report));
        reporting::warn_if_unsaved(saved, &invocation.progress);
    }
    Ok(report)
}

/// The entry modules to verify: those that an upgrade has reached, or the one that a saved plan is for.
fn choose(project: &Project, records: &Records, mut all: Vec<EntryModule>, plans: &Plans) -> Result<Vec<EntryModule>> {
    let has_record = |id: &ModuleId| records.of(*id).is_upgraded();
    let is_upgraded = |entry: &EntryModule| entry.tree.iter().any(has_record);
    let files = |id: ModuleId| project.modules[id].files.iter().map(|file| &file.path);
    match plans {
        Plans::Saved { .. } => {
            if let Some(here) = all.iter().position(|entry| project.modules[entry.id].dir == project.dir) {
                return Ok(vec![all.swap_remove(here)]);
            }
            all.retain(|entry| project.modules[entry.id].is_root);
            if all.len() > 1 {
                if all.iter().any(is_upgraded) {
                    return Err(Error::new(format!("{} holds several roots", project.dir.display()))
                        .hint("Name the one that the plan is for: `tfhop verify ROOT --plan FILE`."));
                }
                // None of them has a record, so the plan can be judged on its own.
                all.clear();
            }
        }
        _ if all.is_empty() => return Err(no_code(project, "Terraform code")),
        Plans::Rehearsed { base: None, .. } if all.iter().any(is_upgraded) => {
            // A root that only links one of the upgraded files has no record, but an edit there changes it too.
            let upgraded: BTreeSet<_> = (0..project.modules.len()).filter(has_record).flat_map(files).collect();
            let shares = |id: &ModuleId| files(*id).any(|path| upgraded.contains(path));
            all.retain(|entry| {
                is_upgraded(entry) || (project.modules[entry.id].is_root && entry.tree.iter().any(shares))
            });
        }
        Plans::Rehearsed { .. } => {}
    }
    Ok(all)
}

/// Narrows the report to the one deployment that a saved plan is for.
fn keep_one_root(report: &mut Report, label: &str, workspace: Option<&String>) {
    report.roots.sort_by_key(|root| root.workspace.as_ref() != workspace);
    report.roots.truncate(1);
    report.modules.clear();
    for root in &mut report.roots {
        (root.label, root.workspace) = (label.to_owned(), workspace.cloned());
    }
}
