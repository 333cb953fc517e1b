//! `tfhop verify`: the verification of code that is already written.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::reporting::{describe, open_items};
use crate::base::error::{Error, Result};
use crate::git::code_at;
use crate::model::{Command, Finding, Level, Step, StepKind, Verification};
use crate::plan_diff::Candidate;
use crate::project::record::{self, Record, Records};
use crate::project::{EntryModule, ModuleId, Overlay, Project, Shard};
use crate::rehearse::{Hop, Setup, Target};
use crate::report::{Report, Upgrade};
use crate::rules::Library;
use crate::secrets::{Secrets, add_written_secrets};
use crate::store::Store;
use crate::verify::{Old, Reuse, VerifyCache, judge_saved, once};

const MEMORY_FILE: &str = "verified.json";
const MEMORY_FORMAT: u32 = 1;

#[derive(Debug, Default)]
pub struct Options {
    /// A git reference to take the old code from.
    pub base: Option<String>,
    /// Plans that were made elsewhere: the new one, and the baseline.
    pub plan: Option<PathBuf>,
    pub baseline: Option<PathBuf>,
    pub shard: Option<Shard>,
    pub reuse: Reuse,
}

/// What the upgrade's report knew, kept for when a verification's report has taken its place.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    format_version: u32,
    findings: Vec<Finding>,
    had_state: BTreeSet<String>,
}

pub fn recheck(project: &Project, mut setup: Setup, options: &Options, store: &Store) -> Result<Report> {
    let (records, mut entry_modules) =
        (Records::load(project)?, EntryModule::all(project, setup.settings, &setup.overrides)?);
    let took_part =
        |entry_module: &EntryModule| entry_module.tree.iter().any(|&id| !records.of(id).providers.is_empty());
    if options.plan.is_some() {
        entry_modules.retain(|entry_module| {
            project.modules[entry_module.id].dir == project.dir || project.modules[entry_module.id].is_root
        });
        let here = entry_modules.iter().position(|entry_module| project.modules[entry_module.id].dir == project.dir);
        entry_modules = here.map(|at| vec![entry_modules.swap_remove(at)]).unwrap_or(entry_modules);
        if entry_modules.len() > 1 && entry_modules.iter().any(took_part) {
            return Err(Error::new(format!("{} holds several roots", project.dir.display()))
                .hint("Name the one that the plan is for: `tfhop verify ROOT --plan FILE`."));
        }
        entry_modules.truncate(usize::from(entry_modules.len() == 1));
    } else if entry_modules.is_empty() {
        return Err(Error::new(format!("there is no Terraform code in {}", project.dir.display()))
            .hint("Name the directory that holds the .tf files, and check what is excluded."));
    } else if options.base.is_none() && entry_modules.iter().any(took_part) {
        entry_modules.retain(took_part);
    }
    let mut report = describe(Command::Verify, project, &entry_modules, setup.settings, &setup.overrides);
    let mut ids: Vec<ModuleId> = entry_modules.iter().map(|entry_module| entry_module.id).collect();
    if let Some(shard) = options.shard {
        let share = shard.of(project);
        ids.retain(|id| share.contains(id));
    }
    report.steps = ids.iter().flat_map(|&id| recorded_steps(project, id, records.of(id))).collect();
    report.findings = open_items(
        project,
        setup.settings,
        &records,
        entry_modules.iter().filter(|entry_module| ids.contains(&entry_module.id)),
    )?;
    let (mut memory, mut secrets) = (Memory::load(store)?, Secrets::default());
    let candidate = Candidate { findings: memory.findings.clone(), ..Candidate::default() };

    let results = if let Some(plan) = &options.plan {
        let result = judge_saved(project, ids.first().copied(), &setup, &candidate, plan, options.baseline.as_deref())?;
        let workspace = setup.overrides.workspaces.first();
        report.roots.sort_by_key(|root| root.workspace.as_ref() != workspace);
        report.roots.truncate(1);
        report.modules.clear();
        for root in &mut report.roots {
            (root.label, root.workspace) = (result.label.clone(), workspace.cloned());
        }
        vec![result]
    } else {
        let code = match &options.base {
            Some(reference) => Some(code_at(&project.dir, reference)?),
            None => store.old_configuration()?.map(Overlay),
        };
        add_written_secrets(
            code.iter().flat_map(|code| code.0.values().flatten()).map(|bytes| &bytes[..]),
            &mut secrets,
        );
        let mut old = Old { code, had_state: memory.had_state.clone(), ..Old::default() };
        add_hops(project, &entry_modules, &records, &mut old, &mut setup, &mut report)?;
        let recent = VerifyCache::open(Command::Verify, project, &setup, store, &options.reuse, old.code.as_ref());
        let targets = Target::open_all(project, &ids, &setup)?;
        let (reused, targets) = recent.sort_out(targets, &Overlay::default());
        let results = once(project, &targets, &setup, &old, &candidate)?.results;
        recent.keep(&targets, &results, &Overlay::default());
        [reused, results].concat()
    };
    report.verification = Verification::of(results);
    report.show_code(project, Vec::new(), secrets);
    report.advise();

    memory.note(&report);
    let (memory, json) = (serde_json::to_vec(&memory)?, serde_json::to_vec(&report)?);
    if !ids.is_empty()
        && let Err(error) = store.save(MEMORY_FILE, &memory).and_then(|()| store.save_report(&json))
    {
        setup.progress.note(format_args!("warning: `tfhop report` will not have this run: {error}"));
    }
    Ok(report)
}

/// The hops that lie between the old code and this one.
fn add_hops(
    project: &Project,
    entry_modules: &[EntryModule],
    records: &Records,
    old: &mut Old,
    setup: &mut Setup,
    report: &mut Report,
) -> Result<()> {
    let library = Library::open(&setup.settings.rules)?;
    for entry_module in entry_modules {
        let path = project.modules[entry_module.id].dir.join(record::FILE_NAME);
        let earlier = old.code.as_ref().and_then(|code| Record::parse(&code.read(&path).ok()??).ok());
        let earlier = earlier.unwrap_or_default().providers;
        for (name, progress) in &records.of(entry_module.id).providers {
            let (from, to) = (progress.from.clone(), progress.to.clone());
            let summary = library.find(name);
            summary.iter().flat_map(|found| &found.packs).for_each(|pack| setup.honour(&pack.header, &from, &to));
            if earlier.get(name).is_some_and(|done| done.to == to) {
                continue;
            }
            let by_name = entry_module.requirements(project).map(|(_, required)| required);
            let by_name = by_name.filter(|required| required.source.rsplit('/').next() == Some(name));
            let by_name =
                by_name.flat_map(|required| [required.source.clone(), entry_module.address(required)]).collect();
            let addresses = summary.map_or(by_name, |found| found.addresses.clone());
            report.upgrades.push(Upgrade { provider: name.clone(), from: from.clone(), to: to.clone() });
            old.hops.entry(entry_module.id).or_default().push(Hop { addresses, from, to });
        }
    }
    report.upgrades.sort();
    report.upgrades.dedup_by(|later, first| (&later.provider, &later.to) == (&first.provider, &first.to));
    Ok(())
}

/// Those that belong to one state. Blocks that cover every instance show in the plan.
fn recorded_steps(project: &Project, root: ModuleId, record: &Record) -> Vec<Step> {
    let mut steps = Vec::new();
    for state in &record.states {
        let step = |kind, rule: &str| Step {
            workspace: (record.states.len() > 1).then(|| state.workspace.clone()),
            ..Step::new(project.relative(&project.modules[root].dir), kind, rule)
        };
        for edit in &state.edits {
            let kind = if edit.to.is_some() { StepKind::StateRetype } else { StepKind::StateRm };
            let (from, to) = (Some(edit.address.to_string()), edit.to.as_ref().map(ToString::to_string));
            steps.push(Step { from, to, ..step(kind, &edit.rule) });
        }
        for import in &state.imports {
            let kind = if state.scripted { StepKind::CommandImport } else { StepKind::Import };
            steps.push(Step {
                to: Some(import.to.to_string()),
                id: Some(import.id.clone()),
                ..step(kind, &import.rule)
            });
        }
    }
    steps
}

impl Memory {
    /// It only adds detail and caution, so one that cannot be read is started afresh.
    fn load(store: &Store) -> Result<Self> {
        let stored = store.load(MEMORY_FILE)?.and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let stored = stored.filter(|memory| memory.format_version == MEMORY_FORMAT);
        let mut memory = stored.unwrap_or(Self { format_version: MEMORY_FORMAT, ..Self::default() });
        if let Some(report) = store.last_report()?.and_then(|bytes| serde_json::from_slice::<Report>(&bytes).ok()) {
            memory.note(&report);
            if report.command == Command::Upgrade && !report.files.is_empty() {
                memory.findings = report.findings;
            }
        }
        Ok(memory)
    }

    fn note(&mut self, report: &Report) {
        let planned =
            report.verification.roots.iter().filter(|root| root.level == Level::Plan && root.terraform.is_some());
        self.had_state.extend(planned.map(|root| root.root.clone()));
    }
}
