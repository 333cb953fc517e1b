//! One whole upgrade: from the project and the goals to written files and a report.

mod derived;
pub mod hops;
mod locks;
mod outside;
mod states;
mod verified;

use std::collections::BTreeSet;
use std::path::PathBuf;

use rayon::prelude::*;

use self::states::States;
use super::reporting::describe;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::text::counted;
use crate::model::{Command, FileChange, Level};
use crate::project::record::Records;
use crate::project::settings::{Overrides, Settings, globs};
use crate::project::{EntryModule, ModuleId, Ownership, Project};
use crate::report::Report;
use crate::rewrite::{self, Outcome, Request};
use crate::rules::{Hop, Library, Selection};
use crate::secrets::Secrets;
use crate::steps;
use crate::store::{Operation, StateMark, Store};
use crate::verify::Repairs;

pub use hops::Goal;

#[derive(Clone, Debug)]
pub struct Options {
    pub goals: Vec<Goal>,
    pub selection: Selection,
    /// How far to verify.
    pub level: Level,
    pub dry_run: bool,
    pub allow_outside_roots: bool,
    pub overrides: Overrides,
    pub jobs: usize,
    pub reuse: crate::verify::Reuse,
    pub style: steps::Style,
    /// In place of the real states.
    pub state_files: Vec<PathBuf>,
    /// Work from schemas instead of packs.
    pub no_rules: bool,
    pub schemas: Option<PathBuf>,
}

/// What every stage of one run reads.
struct Run<'a> {
    project: &'a Project,
    settings: &'a Settings,
    options: &'a Options,
    store: &'a Store,
    progress: &'a Progress,
    records: Records,
    /// Those that take part.
    entry_modules: Vec<EntryModule>,
    hops: Vec<Hop>,
    shared_outside: Vec<outside::Shared>,
}

/// One rewrite with its state steps.
struct Draft {
    outcome: Outcome,
    planned: steps::Planned,
}

/// What is to be written, and what is known beside the report.
struct Finished {
    changes: Vec<FileChange>,
    secrets: Secrets,
    states: Vec<StateMark>,
}

pub fn run(
    project: &Project,
    settings: &Settings,
    options: &Options,
    store: &Store,
    progress: &Progress,
) -> Result<Report> {
    if project.modules.iter().all(|module| module.ownership != Ownership::Local) {
        return Err(Error::new(format!("there is no Terraform code to edit in {}", project.dir.display()))
            .hint("Name the directory that holds the .tf files, and check what is excluded."));
    }
    let (modules, roots) = (counted(project.modules.len(), "module"), counted(project.roots().count(), "root"));
    progress.detail(format_args!("found {modules}, with {roots}"));
    let (records, entry_modules) =
        rayon::join(|| Records::load(project), || EntryModule::all(project, settings, &options.overrides));
    let (hops, shared_outside) = (Vec::new(), Vec::new());
    let mut run = Run {
        project,
        settings,
        options,
        store,
        progress,
        records: records?,
        entry_modules: entry_modules?,
        hops,
        shared_outside,
    };

    let mut said = Report::default();
    run.hops = run.plan_hops(&mut said)?;
    run.entry_modules.retain(|entry_module| run.hops.iter().any(|hop| hop.modules.contains_key(&entry_module.id)));
    run.shared_outside = outside::shared(project, settings, &run.hops)?;
    crate::store::require_whole(&[], run.shared_outside.iter().map(|shared| shared.root.as_path()))?;
    let mut report = Report {
        dry_run: options.dry_run,
        upgrades: if run.is_preparing() { Vec::new() } else { said.upgrades },
        notes: store.recovered().map(str::to_owned).into_iter().chain(said.notes).collect(),
        findings: said.findings,
        ..describe(Command::Upgrade, project, &run.entry_modules, settings, &options.overrides)
    };

    let finished = if options.level == Level::None { run.offline(&mut report)? } else { run.verified(&mut report)? };
    let has_news = !finished.changes.is_empty() || !report.verification.roots.is_empty();
    run.write(&finished.changes, finished.states)?;
    // The files are written, so from here on nothing may look as if the run had failed.
    report.show_code(project, finished.changes, finished.secrets);
    report.advise();
    if has_news && !options.dry_run {
        run.save(&report);
    }

    Ok(report)
}

/// The rules that the settings ask for.
pub fn selection(settings: &Settings) -> Result<Selection> {
    Ok(Selection {
        required_only: settings.required_only,
        adopt_defaults: settings.adopt_defaults,
        only: globs(&settings.only)?,
        skip: globs(&settings.skip)?,
        prepare: None,
    })
}

impl Run<'_> {
    fn plan_hops(&self, said: &mut Report) -> Result<Vec<Hop>> {
        let library = Library::open(&self.settings.rules)?;
        let online = self.options.level != Level::None;
        let planner =
            hops::Planner { project: self.project, records: &self.records, entry_modules: &self.entry_modules, online };
        let (mut hops, mut names) = (Vec::new(), BTreeSet::new());
        for goal in &self.options.goals {
            let provider = hops::provider(&library, self.project, &goal.provider)?;
            let unused = format!("No module here uses {}.", provider.addresses.join(" or "));
            if !names.insert(provider.name.clone()) {
                return Err(Error::new(format!("{} is named twice", provider.name))
                    .hint(format!("One --provider covers {}.", provider.addresses.join(" and "))));
            }
            match planner.hop(goal, provider, said)? {
                Some(hop) => hops.push(hop),
                None => said.notes.push(unused),
            }
        }
        for hop in &mut hops {
            if self.options.no_rules { self.derive_pack(hop, said) } else { hops::require_packs(hop) }?;
        }
        hops::check_selection(&library, &hops, self.settings)?;
        // Exit status 0 would claim a verification.
        if hops.is_empty() && online {
            return Err(Error::new(said.notes.join(" ")).hint("`tfhop status` lists the providers in use."));
        }
        Ok(hops)
    }

    fn offline(&self, report: &mut Report) -> Result<Finished> {
        let states = self.offline_states(&self.roots(), &mut report.notes)?;
        let draft = self.draft(&states, &Repairs::default())?;
        self.finish(draft, &states, &locks::Hashed::new(), report)
    }

    fn roots(&self) -> Vec<ModuleId> {
        self.entry_modules
            .iter()
            .map(|entry_module| entry_module.id)
            .filter(|&id| self.project.modules[id].is_root)
            .collect()
    }

    fn is_preparing(&self) -> bool {
        self.options.selection.prepare.is_some()
    }

    /// If not, the run only completes an earlier one, whose baseline still holds.
    fn sets_baseline(&self) -> bool {
        let is_new = |hop: &Hop| {
            let required = |id: ModuleId| self.project.modules[id].providers.iter();
            let uses = |id| required(id).any(|required| required.is_any_of(&hop.provider.addresses));
            hop.modules.iter().any(|(&id, start)| uses(id) && start.done.as_ref() != Some(&hop.to))
        };
        self.hops.iter().any(is_new)
    }

    fn request(&self, states: &States, repairs: &Repairs) -> Request {
        Request {
            hops: self.hops.clone(),
            selection: self.options.selection.clone(),
            stateless_roots: states.incomplete(self.project),
            learned: repairs.learned.clone(),
        }
    }

    /// Rewrites the code, and writes the state steps that go with it.
    fn draft(&self, states: &States, repairs: &Repairs) -> Result<Draft> {
        let mut outcome = rewrite::run(self.project, &self.request(states, repairs));
        let input = steps::Input {
            project: self.project,
            records: &self.records,
            hops: &self.hops,
            selection: &self.options.selection,
            roots: &states.inputs(),
            decided: &repairs.imports,
            style: self.options.style,
        };
        let mut planned = steps::plan(&input, &outcome.modules, &outcome.files)?;
        outcome.add(std::mem::take(&mut planned.files), std::mem::take(&mut planned.findings));
        Ok(Draft { outcome, planned })
    }

    fn lock_changes(&self, hashed: &locks::Hashed) -> Vec<FileChange> {
        if self.is_preparing() {
            Vec::new()
        } else {
            locks::changes(self.project, &self.entry_modules, &self.hops, hashed)
        }
    }

    fn finish(&self, draft: Draft, states: &States, hashed: &locks::Hashed, report: &mut Report) -> Result<Finished> {
        let Draft { outcome: Outcome { files: mut changes, findings, .. }, planned } = draft;
        let broken = self.broken_roots(&changes)?.into_iter();
        report.notes.extend(broken.map(|sentence| format!("{sentence}: upgrade it before its next plan.")));
        let said = std::mem::replace(&mut report.findings, findings);
        if !said.is_empty() {
            report.findings.splice(0..0, said);
            report.findings.par_sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        }
        report.notes.extend(planned.notes());
        report.steps = planned.steps;
        changes.extend(self.lock_changes(hashed));
        Ok(Finished { changes, secrets: states.secrets(), states: states.marks(self.project) })
    }

    /// Refuses to break any, unless told to.
    fn broken_roots(&self, changes: &[FileChange]) -> Result<Vec<&str>> {
        let broken = outside::broken(self.project, &self.shared_outside, changes);
        if !broken.is_empty() && !self.options.allow_outside_roots {
            return Err(Error::new(format!("this would break roots outside the run:\n  {}", broken.join("\n  "))).hint(
                "Run tfhop on a directory that holds them too, or give --allow-outside-roots and upgrade them next.",
            ));
        }
        Ok(broken)
    }

    fn write(&self, changes: &[FileChange], states: Vec<StateMark>) -> Result<()> {
        crate::base::interrupt::check()?;
        if !self.options.dry_run {
            let operation =
                if self.sets_baseline() { Operation::upgrade(self.project) } else { Operation::of(Command::Upgrade) };
            self.store.commit(&Operation { states, ..operation }, changes)?;
        }
        Ok(())
    }

    fn save(&self, report: &Report) {
        let save = || Ok::<_, Error>(self.store.save_report(&serde_json::to_vec(report)?)?);
        if let Err(error) = save() {
            self.progress.note(format_args!("warning: `tfhop report` will not have this run: {}", error.message));
        }
    }
}
