//! One whole upgrade: from the project and the goals to written files and a report.

mod describe;
pub mod hops;
mod locks;
mod outside;
pub mod spelling;
mod states;
pub mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use describe::describe;
pub use hops::Goal;

use crate::config::record::Records;
use crate::config::settings::{Overrides, Settings, globs};
use crate::config::{Place, Project};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::report::{Level, Report};
use crate::rewrite::{self, FileChange, Hop, Request, Selection};
use crate::rules::Library;
use crate::steps;
use crate::store::{Operation, StateMark, Store};
use survey::Top;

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
    pub style: steps::Style,
    /// In place of the real states.
    pub state_files: Vec<PathBuf>,
}

/// What every stage of one run reads.
struct Run<'a> {
    project: &'a Project,
    settings: &'a Settings,
    options: &'a Options,
    progress: &'a Progress,
    records: Records,
    tops: Vec<Top>,
}

pub fn run(
    project: &Project,
    settings: &Settings,
    options: &Options,
    store: &Store,
    progress: &Progress,
) -> Result<Report> {
    if project.modules.iter().all(|module| module.place != Place::Local) {
        return Err(Error::new(format!("there is no Terraform code to edit in {}", project.dir.display()))
            .hint("Name the directory that holds the .tf files, and check what is excluded."));
    }
    let (records, tops) =
        rayon::join(|| Records::load(project), || survey::tops(project, settings, &options.overrides));
    let run = Run { project, settings, options, progress, records: records?, tops: tops? };

    let mut said = Report::default();
    let hops = run.hops(&mut said)?;
    let taking_part = run.tops.iter().filter(|top| hops.iter().any(|hop| hop.modules.contains_key(&top.id)));
    let mut report = Report {
        dry_run: options.dry_run,
        upgrades: said.upgrades,
        notes: store.recovered().map(str::to_owned).into_iter().chain(said.notes).collect(),
        findings: said.findings,
        ..describe("upgrade", project, taking_part, settings, &options.overrides)
    };

    let roots: Vec<_> = project.roots().filter(|id| hops.iter().any(|hop| hop.modules.contains_key(id))).collect();
    let states = run.offline_states(&roots, &mut report.notes)?;
    let stateless_roots = states.incomplete(project);
    let request = Request { hops, selection: options.selection.clone(), stateless_roots, learned: Vec::new() };
    let mut outcome = rewrite::run(project, &request);
    run.guard_outside_roots(&request.hops, &outcome.files, &mut report)?;
    let (roots, decided) = (&states.inputs(), &BTreeMap::new());
    let input =
        steps::Input { project, records: &run.records, request: &request, roots, decided, style: options.style };
    steps::plan(&input, &mut outcome)?.add_to(&mut report);
    let mut changes = outcome.files;
    if options.selection.prepare.is_none() {
        changes.extend(locks::changes(project, &run.tops, &request.hops));
    }
    report.findings.extend(outcome.findings);

    report.findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    report.show_code(project, &changes, states.secrets());
    report.advise();
    run.write(store, &request.hops, &changes, &report, states.marks(project))?;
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
    fn hops(&self, said: &mut Report) -> Result<Vec<Hop>> {
        let library = Library::open(&self.settings.rules)?;
        let online = self.options.level != Level::None;
        let planner = hops::Planner { project: self.project, records: &self.records, tops: &self.tops, online };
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
        hops.iter().try_for_each(hops::require_packs)?;
        // Exit status 0 would claim a verification.
        if hops.is_empty() && online {
            return Err(Error::new(said.notes.join(" ")).hint("`tfhop status` lists the providers in use."));
        }
        Ok(hops)
    }

    fn guard_outside_roots(&self, hops: &[Hop], changes: &[FileChange], report: &mut Report) -> Result<()> {
        // Preparing raises no constraint, but leaves steps that every caller has to take.
        let broken = outside::broken(self.project, self.settings, hops, changes)?;
        if !broken.is_empty() && !self.options.allow_outside_roots {
            return Err(Error::new(format!("this would break roots outside the run:\n  {}", broken.join("\n  "))).hint(
                "Run tfhop on a directory that holds them too, or give --allow-outside-roots and upgrade them next.",
            ));
        }
        report.notes.extend(broken.iter().map(|sentence| format!("{sentence}: upgrade it before its next plan.")));
        Ok(())
    }

    fn write(
        &self,
        store: &Store,
        hops: &[Hop],
        changes: &[FileChange],
        report: &Report,
        states: Vec<StateMark>,
    ) -> Result<()> {
        if self.options.dry_run {
            return Ok(());
        }
        crate::terraform::interrupt::check()?;
        // A run that only completes an earlier one keeps that one's baseline.
        let is_new = |hop: &Hop| {
            let uses =
                |id: usize| self.project.modules[id].providers.iter().any(|r| r.is_any_of(&hop.provider.addresses));
            hop.modules.iter().any(|(&id, start)| uses(id) && start.done.as_ref() != Some(&hop.to))
        };
        let operation =
            if hops.iter().any(is_new) { Operation::upgrade(self.project) } else { Operation::of("upgrade") };
        store.commit(&Operation { states, ..operation }, changes)?;
        // The files are written, so from here on nothing may look as if the run had failed.
        if (!changes.is_empty() || report.verification.level != Level::None)
            && let Err(error) = store.save_report(&serde_json::to_vec(report)?)
        {
            self.progress.note(format_args!("warning: `tfhop report` will not have this run: {error}"));
        }
        Ok(())
    }
}
