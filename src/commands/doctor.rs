//! `tfhop doctor`: runs every check on each deployment.

use std::collections::HashSet;
use std::sync::Arc;

use super::invocation::{Invocation, no_code, open_targets};
use super::providers;
use super::reporting::describe;
use crate::base::error::Result;
use crate::doctor::{self, CheckContext, Goal, Options, Retired};
use crate::model::provider_address::{short, type_of};
use crate::model::{Command, VersionSpec};
use crate::project::lockfile::LockFile;
use crate::project::record::{Record, Records};
use crate::project::{EntryModule, Overlay};
use crate::rehearse::Target;
use crate::report::Report;
use crate::rules::{Dependency, Library};

/// `upgrades` has providers by name, with the versions that an upgrade would go to. `platforms` replace those of the
/// settings, unless there are none.
pub fn run(
    invocation: &Invocation,
    upgrades: &[(String, VersionSpec)],
    platforms: &[String],
    drift: bool,
) -> Result<Report> {
    let (project, settings) = &invocation.load()?;
    let records = Records::load(project)?;
    let entry_modules = EntryModule::all(project, settings, &invocation.overrides)?;
    if entry_modules.is_empty() {
        return Err(no_code(project, "Terraform code"));
    }
    let library = Library::open(&settings.rules)?;
    let upgrades = upgrades.iter().map(|(name, to)| Ok((providers::find(&library, project, name)?, to)));
    let upgrades = upgrades.collect::<Result<Vec<_>>>()?;

    let mut setup = invocation.setup(settings);
    for locked in entry_modules.iter().flat_map(|entry| entry.lock.entries()) {
        let summary = library.providers().find(|summary| locked.is_any_of(&summary.addresses));
        let packs = summary.into_iter().flat_map(|summary| &summary.packs);
        packs.for_each(|pack| setup.add_pack(&pack.header, &locked.version, &locked.version));
    }
    let mut report = describe(Command::Doctor, project, &entry_modules, settings, &invocation.overrides);
    let targets = open_targets(project, &entry_modules, &setup)?;

    let options = Options { platforms: if platforms.is_empty() { &settings.platforms } else { platforms }, drift };
    let (retired, code) = (&Retired::new(&settings.rules), &Overlay::default());
    let check = |target: &Target| {
        let record = records.of(target.root);
        let goals = &goals(&upgrades, record, &LockFile::read(&target.dir)?, &library);
        let steps =
            target.state().and_then(|state| record.states.iter().find(|s| s.is_for(&target.workspace, &state.lineage)));
        let edits = steps.map_or(&[][..], |steps| &steps.edits);
        doctor::all_checks(&CheckContext { project, target, code, goals, edits, retired }, &options)
    };
    report.findings = setup.each(targets.iter().collect(), check)?.concat();

    // Deployments that share code find the same faults in it.
    let mut seen = HashSet::new();
    report.findings.retain(|finding| seen.insert((finding.file.clone(), finding.line, finding.message.clone())));
    Ok(report)
}

/// The versions that a root has to work with: those of the `upgrades`, and the locked one of each other provider that
/// has packs or was upgraded.
fn goals(
    upgrades: &[(Arc<Dependency>, &VersionSpec)],
    record: &Record,
    lock: &LockFile,
    library: &Library,
) -> Vec<Goal> {
    let mut goals = Vec::new();
    for (provider, to) in upgrades {
        let is_done = record.providers.get(&provider.name).is_some_and(|progress| to.covers(&progress.to));
        goals.push(Goal { addresses: provider.addresses.clone(), to: (*to).clone(), is_ahead: !is_done });
    }
    for entry in lock.entries() {
        let name = type_of(&entry.address);
        let is_upgraded = record.providers.get(name).is_some_and(|progress| progress.to == entry.version);
        let has_goal = goals.iter().any(|goal| entry.is_any_of(&goal.addresses));
        if !has_goal && (is_upgraded || library.find(name).is_some()) {
            let addresses = vec![short(&entry.address).to_owned()];
            goals.push(Goal { addresses, to: VersionSpec::Exact(entry.version.clone()), is_ahead: false });
        }
    }
    goals
}
