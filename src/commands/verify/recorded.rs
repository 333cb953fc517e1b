//! The hops and state steps that the records of an upgrade hold.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::commands::reporting::edit_step;
use crate::model::provider_address::type_of;
use crate::model::{CallRecord, Step, StepKind};
use crate::project::record::{Record, Records};
use crate::project::{EntryModule, ModuleId, Ownership, Project};
use crate::rehearse::{RehearsalOptions, VersionChange};
use crate::report::{ModuleUpgrade, Upgrade};
use crate::rules::Library;
use crate::verify::OldConfiguration;

/// Gives `old` the hops that lie between its code and the present one, and `setup` what their packs say about
/// plans. Returns the hops as a report lists them.
pub fn add_hops(
    project: &Project,
    entry_modules: &[EntryModule],
    records: &Records,
    old: &mut OldConfiguration,
    setup: &mut RehearsalOptions,
) -> Result<Vec<Upgrade>> {
    let (library, mut upgrades) = (Library::open(&setup.settings.rules)?, Vec::new());
    let mut spans = BTreeSet::new();
    for entry in entry_modules {
        let old_record = old.code().map(|code| Record::in_code(code, &project.modules[entry.id].dir));
        let already_taken = old_record.unwrap_or_default().providers;
        for (name, progress) in &records.of(entry.id).providers {
            let (from, to) = (progress.from.clone(), progress.to.clone());
            let summary = library.find(name);
            spans.insert((name, from.clone(), to.clone()));
            if already_taken.get(name).is_some_and(|taken| taken.to == to) {
                continue;
            }
            let addresses = summary.map_or_else(|| addresses_of(project, entry, name), |found| found.addresses.clone());
            upgrades.push(Upgrade { provider: name.clone(), from: from.clone(), to: to.clone() });
            old.hops.entry(entry.id).or_default().push(VersionChange { addresses, from, to });
        }
    }
    for (name, from, to) in spans {
        let Some(summary) = library.find(name) else { continue };
        summary.load()?.packs.iter().for_each(|pack| setup.add_pack(pack, &from, &to));
    }
    upgrades.sort();
    upgrades.dedup_by(|later, first| (&later.provider, &later.to) == (&first.provider, &first.to));
    Ok(upgrades)
}

/// The calls below the entry modules that a run has moved and that are still there, each with its module and name.
pub fn moved_calls<'r, 'e>(
    project: &Project,
    records: &'r Records,
    entry_modules: impl IntoIterator<Item = &'e EntryModule>,
) -> Vec<(ModuleId, &'r str, &'r CallRecord)> {
    let ids = BTreeSet::from_iter(entry_modules.into_iter().flat_map(|entry| entry.tree.iter().copied()));
    let own = ids.into_iter().filter(|&id| project.modules[id].ownership == Ownership::Local);
    let recorded = own.flat_map(|id| records.of(id).calls.iter().map(move |(name, moved)| (id, name.as_str(), moved)));
    recorded.filter(|(id, name, _)| project.modules[*id].calls.iter().any(|call| call.name == *name)).collect()
}

/// The moves of calls that lie between the old code and the present one.
pub fn module_upgrades(
    project: &Project,
    entry_modules: &[EntryModule],
    records: &Records,
    old: &OldConfiguration,
) -> Vec<ModuleUpgrade> {
    let is_new = |(id, name, moved): &(ModuleId, &str, &CallRecord)| {
        let old_record = old.code().map(|code| Record::in_code(code, &project.modules[*id].dir));
        old_record.is_none_or(|old| old.calls.get(*name).is_none_or(|earlier| earlier.to != moved.to))
    };
    let upgrades = moved_calls(project, records, entry_modules)
        .into_iter()
        .filter(is_new)
        .map(|(.., moved)| ModuleUpgrade::of(moved));
    BTreeSet::from_iter(upgrades).into_iter().collect()
}

/// The addresses of a provider that has no pack, with and without their host.
fn addresses_of(project: &Project, entry: &EntryModule, provider: &str) -> Vec<String> {
    let requirements = entry.requirements(project).filter(|(_, required)| type_of(&required.source) == provider);
    requirements.flat_map(|(_, required)| [required.source.clone(), entry.address(required)]).collect()
}

/// The steps that belong to one of the root's states. Blocks that cover every instance show in the plan instead.
pub fn steps(project: &Project, root: ModuleId, record: &Record) -> Vec<Step> {
    let (name, mut steps) = (project.relative(&project.modules[root].dir), Vec::new());
    for state in &record.states {
        let workspace = (record.states.len() > 1).then(|| state.workspace.clone());
        steps.extend(state.edits.iter().map(|edit| edit_step(&name, workspace.clone(), edit)));
        let kind = if state.scripted { StepKind::CommandImport } else { StepKind::Import };
        steps.extend(state.imports.iter().map(|import| Step {
            workspace: workspace.clone(),
            to: Some(import.to.to_string()),
            id: Some(import.id.clone()),
            ..Step::new(name.clone(), kind, &import.rule)
        }));
    }
    steps
}
