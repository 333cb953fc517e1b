//! `tfhop upgrade`: from the project and the goals to written files and a report.

mod base;
mod calls;
mod deployed;
mod draft;
mod generated;
mod hops;
mod implied;
mod left_out;
mod locks;
mod module_hops;
mod newer_roots;
mod no_rules;
mod outer_readers;
mod outside;
mod own_files;
mod release;
mod states;
mod verified;

use std::collections::BTreeSet;
use std::path::PathBuf;

use self::base::Base;
use self::draft::Finished;
use self::module_hops::CallPlan;
use super::invocation::{Invocation, no_code};
use super::reporting::{self, describe, next_actions, show_code};
use super::{providers, selection};
use crate::base::error::{Error, Result};
use crate::base::interrupt;
use crate::base::text::{counted, listed};
use crate::model::{BlockAddress, Command, Level, ModuleSpec};
use crate::project::record::Records;
use crate::project::settings::Settings;
use crate::project::{EntryModule, ModuleId, Ownership, Project};
use crate::registry::Registry;
use crate::releases::Releases;
use crate::report::Report;
use crate::rules::{Hop, Library, Selection};
use crate::steps::Style;
use crate::store::{self, Operation, Store};
use crate::verify::{CacheOptions, OldConfiguration};

pub use hops::Goal;

pub struct Options {
    pub goals: Vec<Goal>,
    pub modules: Vec<ModuleSpec>,
    /// The commit that has the old code and versions.
    pub base: Option<String>,
    /// How far to verify.
    pub level: Level,
    pub dry_run: bool,
    pub allow_outside_roots: bool,

    pub cache_options: CacheOptions,
    pub style: Style,
    /// See [`Selection::prepare`].
    pub prepare: Option<Vec<BlockAddress>>,
    /// Saved states to use in place of the real ones.
    pub state_files: Vec<PathBuf>,
    /// Work from schemas instead of packs.
    pub no_rules: bool,
    /// Work from each module's two releases instead of its packs.
    pub no_module_rules: bool,
    pub schemas: Option<PathBuf>,
}

/// What every stage of one run reads.
struct Run<'a> {
    invocation: &'a Invocation,
    project: &'a Project,
    settings: &'a Settings,
    options: &'a Options,
    store: &'a Store,
    selection: Selection,
    records: Records,
    /// Once the hops are planned, only those that take one or are planned beside them.
    entry_modules: Vec<EntryModule>,
    base: Base,
    hops: Vec<Hop>,
    calls: CallPlan,
    outsiders: Vec<outside::Outsider>,
    /// The modules that an earlier run left out.
    left_out: BTreeSet<ModuleId>,
}

/// `apply_flags` lays the flags that have a counterpart in `tfhop.toml` over its settings.
pub fn run(invocation: &Invocation, options: &Options, apply_flags: impl FnOnce(&mut Settings)) -> Result<Report> {
    let store = &if options.dry_run { Store::open(&invocation.dir)? } else { invocation.lock_store()? };
    let (project, mut settings) = invocation.load()?;
    apply_flags(&mut settings);
    let mut run = Run::new(invocation, &project, &settings, options, store)?;

    let mut report = run.plan_hops()?;
    let Finished { changes, secrets, states } = match options.level {
        Level::None => run.unverified(&mut report)?,
        _ if run.entry_modules.is_empty() => run.unverified(&mut report)?,
        _ => run.verified(&mut report)?,
    };

    interrupt::check()?;
    if !options.dry_run {
        let operation =
            if run.takes_new_hop() { Operation::upgrade(&project) } else { Operation::of(Command::Upgrade) };
        store.commit(&Operation { states, ..operation }, &changes)?;
    }

    // The files are written, so from here on nothing may look as if the run had failed.
    let is_worth_keeping = !changes.is_empty() || !report.verification.roots.is_empty();
    show_code(&mut report, &project, &changes, secrets);
    report.actions = next_actions(&report);
    if is_worth_keeping && !options.dry_run {
        reporting::warn_if_unsaved(reporting::save(store, &report), &invocation.progress);
    }
    // The trees of a large repository take a while to free, and the report need not wait for that.
    drop(run);
    rayon::spawn(move || drop((project, changes)));
    Ok(report)
}

impl<'a> Run<'a> {
    fn new(
        invocation: &'a Invocation,
        project: &'a Project,
        settings: &'a Settings,
        options: &'a Options,
        store: &'a Store,
    ) -> Result<Self> {
        let selection = Selection { prepare: options.prepare.clone(), ..selection::from_settings(settings)? };
        if project.modules.iter().all(|module| module.ownership != Ownership::Local) {
            return Err(no_code(project, "Terraform code to edit"));
        }
        let (modules, roots) = (counted(project.modules.len(), "module"), counted(project.roots().count(), "root"));
        invocation.progress.detail(format_args!("found {modules}, with {roots}"));
        let records = Records::load(project)?;
        let entry_modules = EntryModule::all(project, settings, &invocation.overrides)?;
        let old = options.base.as_ref().map(|commit| OldConfiguration::at_commit(store, commit)).transpose()?;
        let base = old.as_ref().and_then(OldConfiguration::code).map(|old| Base::read(project, old)).transpose()?;
        Ok(Self {
            invocation,
            project,
            settings,
            options,
            store,
            selection,
            records,
            entry_modules,
            base: base.unwrap_or_default(),
            hops: Vec::new(),
            calls: CallPlan::default(),
            outsiders: Vec::new(),
            left_out: BTreeSet::new(),
        })
    }

    /// Finds the hops, the entry modules that take them, and the roots elsewhere that they affect. Starts the report.
    fn plan_hops(&mut self) -> Result<Report> {
        let mut planning = Report::default();
        let library = Library::open(&self.settings.rules)?;
        self.hops = self.hops_for_goals(&library, &mut planning)?;
        if !self.is_preparing() {
            self.plan_calls(&library, &mut planning)?;
        }
        let callers = self.calls.callers();
        self.require_work(&callers, &mut planning)?;
        selection::check_patterns(&library, &self.hops, &self.calls.hops, self.settings)?;
        let moving = self.calls.moved().map(|call| call.module).collect();
        self.outsiders = outside::find(self.project, &self.entry_modules, &self.hops, &moving)?;
        store::require_whole(&[], self.outsiders.iter().map(|outsider| outsider.user.dir.as_path()))?;
        self.spare_outsiders(&mut planning);
        let beside: BTreeSet<_> = self.outsiders.iter().filter(|one| one.is_planned).filter_map(|one| one.id).collect();
        let takes_hop = |id| self.hops.iter().any(|hop| hop.modules.contains_key(&id));
        self.entry_modules
            .retain(|entry| takes_hop(entry.id) || !entry.tree.is_disjoint(&callers) || beside.contains(&entry.id));
        for (entry, hop) in self.entry_modules.iter().flat_map(|entry| self.hops.iter().map(move |hop| (entry, hop))) {
            self.left_out.extend(left_out::modules(self.project, &self.records, entry, &hop.provider.name).into_keys());
        }
        Ok(Report {
            dry_run: self.options.dry_run,
            upgrades: if self.is_preparing() { Vec::new() } else { planning.upgrades },
            notes: self.store.recovered().map(str::to_owned).into_iter().chain(planning.notes).collect(),
            findings: planning.findings,
            ..describe(Command::Upgrade, self.project, &self.entry_modules, self.settings, &self.invocation.overrides)
        })
    }

    /// A root that has reached the target gets no state steps from this run, so the code that it shares takes only the
    /// edits that the target requires. Where it can be planned, it is.
    fn spare_outsiders(&mut self, report: &mut Report) {
        let can_plan = self.options.level == Level::Plan && self.options.state_files.is_empty();
        let mut spared = BTreeSet::new();
        for outsider in self.outsiders.iter_mut().filter(|outsider| outsider.user.is_root) {
            let is_root_here = outsider.id.is_some_and(|id| self.project.modules[id].is_root);
            outsider.is_planned = can_plan && is_root_here && outsider.is_ahead(self.project, &self.hops);
            if self.options.allow_outside_roots || outsider.concerned(self.project, &self.hops).is_none() {
                continue;
            }
            for index in Vec::from_iter(outsider.reached(&self.hops)) {
                let starts = self.hops[index].modules.iter_mut().filter(|(id, _)| outsider.modules.contains(id));
                for (_, start) in starts {
                    start.required_only = true;
                    let parts = start.files.values_mut().chain(start.blocks.values_mut());
                    parts.for_each(|part| part.required_only = true);
                    spared.insert(format!("`{}`", self.project.relative(&outsider.user.dir)));
                }
            }
        }
        if !spared.is_empty() && !self.selection.required_only {
            report.notes.push(format!(
                "What the target only deprecates stays as it is in the code that is shared with {}. \
                 `--allow-outside-roots` rewrites that too.",
                listed(&Vec::from_iter(spared), 3)
            ));
        }
    }

    /// One hop for each provider that is in use. `report` gets what was assumed on the way.
    fn hops_for_goals(&self, library: &Library, report: &mut Report) -> Result<Vec<Hop>> {
        let planner = self.planner(&self.entry_modules);
        let (mut hops, mut names) = (Vec::new(), BTreeSet::new());
        for goal in &self.options.goals {
            let provider = providers::find(library, self.project, &goal.provider)?;
            let unused = format!("No module here uses {}.", provider.addresses.join(" or "));
            if !names.insert(provider.name.clone()) {
                return Err(Error::new(format!("{} is named twice", provider.name))
                    .hint(format!("One --provider covers {}.", provider.addresses.join(" and "))));
            }
            match planner.hop(goal, provider, report)? {
                Some(hop) => hops.push(hop),
                None => report.notes.push(unused),
            }
        }
        for hop in &mut hops {
            if self.options.no_rules { self.derive_pack(hop, report) } else { hops::require_packs(hop) }?;
        }
        Ok(hops)
    }

    fn planner<'s>(&'s self, entry_modules: &'s [EntryModule]) -> hops::Planner<'s> {
        let online = self.options.level != Level::None;
        hops::Planner {
            project: self.project,
            records: &self.records,
            entry_modules,
            base: &self.base,
            online,
            needs_packs: !self.options.no_rules,
        }
    }

    /// Chooses the releases of downloaded modules. One may need a newer provider, which may move other calls in turn.
    fn plan_calls(&mut self, library: &Library, report: &mut Report) -> Result<()> {
        self.hops.extend(self.hops_since_base(library, report)?);
        let online = self.options.level != Level::None;
        let registry = Registry::new(online);
        let tools = online.then(|| self.invocation.tools(self.project, self.settings));
        let releases = Releases::new(library, &self.settings.rules, &registry, tools);
        loop {
            let mut notes = Vec::new();
            let choices = self.choose_releases(&releases, &mut notes)?;
            interrupt::check()?;
            let Some(hop) = self.hop_for_releases(library, &choices, report)? else {
                report.notes.extend(BTreeSet::from_iter(notes));
                self.calls = self.call_plan(&releases, choices, report)?;
                return Ok(());
            };
            self.hops.push(hop);
        }
    }

    /// Refuses a verified run that finds nothing of what it names, since exit status 0 would claim a verification. A
    /// bot's commit that raises nothing is no mistake.
    fn require_work(&self, callers: &BTreeSet<ModuleId>, report: &mut Report) -> Result<()> {
        let names_nothing = self.options.goals.is_empty() && self.options.modules.is_empty();
        match &self.options.base {
            _ if !self.hops.is_empty() || !callers.is_empty() => Ok(()),
            Some(commit) if names_nothing => {
                report.notes.push(format!("No provider's version was raised since `{commit}`, nor any module's."));
                Ok(())
            }
            _ if self.options.level == Level::None => Ok(()),
            _ => Err(Error::new(report.notes.join(" ")).hint("`tfhop status` lists the providers and modules in use.")),
        }
    }

    fn roots(&self) -> Vec<ModuleId> {
        self.entry_modules.iter().map(|entry| entry.id).filter(|&id| self.project.modules[id].is_root).collect()
    }

    fn is_preparing(&self) -> bool {
        self.selection.prepare.is_some()
    }

    /// A run that takes no new hop only completes an earlier one, whose old code stays the baseline.
    fn takes_new_hop(&self) -> bool {
        self.calls.moved().any(|call| !call.is_done)
            || self.hops.iter().any(|hop| {
                let uses = |id: ModuleId| self.project.modules[id].uses(&hop.provider.addresses);
                hop.modules.iter().any(|(&id, start)| {
                    uses(id) && !self.left_out.contains(&id) && start.done.as_ref() != Some(&hop.to)
                })
            })
    }
}
