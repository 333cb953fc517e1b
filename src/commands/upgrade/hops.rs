//! From what the user asked for to a [`Hop`] per provider: the target, and where each module starts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::base::Base;
use super::left_out;
use crate::base::error::{Error, Result};
use crate::base::text::counted;
use crate::model::{Constraint, Finding, Kind, VersionSpec};
use crate::project::record::{self, Progress, Records, Start};
use crate::project::{EntryModule, ModuleId, Ownership, Project, ProviderUsage, SourceFile};
use crate::registry::{Failure, Registry};
use crate::report::{Report, Upgrade};
use crate::rules::{Dependency, Hop};

/// A provider to upgrade, with the versions that the user gave.
#[derive(Clone, Debug)]
pub struct Goal {
    pub provider: String,
    pub to: VersionSpec,
    pub from: Option<Version>,
}

/// Works out the hop for a goal.
pub struct Planner<'a> {
    pub project: &'a Project,
    pub records: &'a Records,
    pub entry_modules: &'a [EntryModule],
    pub base: &'a Base,
    /// Whether a registry may be asked for the newest release.
    pub online: bool,
    /// Whether the hop takes its rules from packs, and not from schemas.
    pub needs_packs: bool,
}

/// The major that the provider's oldest pack starts from.
pub fn oldest_major(provider: &Dependency) -> Option<u64> {
    provider.packs.first().map(|pack| pack.major.saturating_sub(1))
}

/// Refuses a hop that crosses a major for which there is no pack.
pub fn require_packs(hop: &Hop) -> Result<()> {
    let Dependency { name, packs, .. } = &*hop.provider;
    let from = hop.modules.values().map(|start| start.done.as_ref().unwrap_or(&start.from).major).min();
    let mut crossed = from.unwrap_or(hop.to.major) + 1..=hop.to.major;
    let Some(major) = crossed.find(|&major| packs.iter().all(|pack| pack.major != major)) else { return Ok(()) };
    let known: Vec<_> = packs.iter().map(|pack| format!("{} → {}", pack.major.saturating_sub(1), pack.major)).collect();
    let known = if known.is_empty() { String::new() } else { format!("There are packs for {}. ", known.join(", ")) };
    Err(Error::new(format!("there is no rule pack for {name} {} → {major}", major - 1)).hint(format!(
        "{known}Add one with --rules DIR, or use --no-rules to work from the two versions' schemas alone."
    )))
}

impl Planner<'_> {
    /// `None` if nothing uses the provider. Notes in `report` what was assumed.
    pub fn hop(&self, goal: &Goal, provider: Arc<Dependency>, report: &mut Report) -> Result<Option<Hop>> {
        let usages: Vec<_> =
            self.entry_modules.iter().filter_map(|entry| entry.usage(self.project, &provider.addresses)).collect();
        // A file that does not parse may use the provider too, so the rewriter has to see it and report it.
        let unreadable: Vec<_> = self.entry_modules.iter().filter(|entry| !entry.is_readable(self.project)).collect();
        if usages.is_empty() && unreadable.is_empty() {
            return Ok(None);
        }
        let to = self.target(goal, &provider, &usages, report)?;
        let starts = self.starts(goal, &provider, &usages, &to, report)?;
        let Some(oldest) = starts.iter().map(|(_, from)| from).min().or(goal.from.as_ref()).cloned() else {
            return Err(self.unknown_version(&provider.name));
        };

        let mut from_by_module: BTreeMap<ModuleId, Version> = BTreeMap::new();
        let with_usage: BTreeSet<_> = usages.iter().map(|usage| usage.entry_module.id).collect();
        let unknown = unreadable.into_iter().filter(|entry| !with_usage.contains(&entry.id));
        let unknown = unknown.map(|entry| (entry, &oldest));
        let takers: Vec<_> = starts.iter().map(|(entry, from)| (*entry, from)).chain(unknown).collect();
        let ids: BTreeSet<_> = takers.iter().map(|(entry, _)| entry.id).collect();
        // A root that is past the target stays there, whoever calls it.
        let takes_hop = |id: &&ModuleId| {
            let module = &self.project.modules[**id];
            module.ownership == Ownership::Local && (!module.is_root || ids.contains(id))
        };
        for (entry, from) in takers {
            let left_out = left_out::modules(self.project, self.records, entry, &provider.name);
            for &id in entry.tree.iter().filter(takes_hop) {
                let from = left_out.get(&id).map_or(from, |earlier| earlier.min(from));
                from_by_module.entry(id).and_modify(|known| *known = from.min(known).clone()).or_insert(from.clone());
            }
        }
        let libraries = self.project.libraries();
        let start = |(id, from): (ModuleId, Version)| {
            (id, Start { is_library: libraries.contains(&id), ..self.start(id, goal, &provider.name, &from, &to) })
        };
        let modules: BTreeMap<_, _> = from_by_module.into_iter().map(start).collect();
        self.require_recorded_paths(&provider.name, &modules)?;
        modules.keys().try_for_each(|&id| self.require_not_reverted(&provider, id))?;
        let from = modules.values().map(|start| &start.from).min().unwrap_or(&oldest).clone();
        if goal.from.is_none() && from.major == to.major && modules.values().all(|start| start.done.is_none()) {
            report.notes.push(format!(
                "The lock file or constraints say that {} is on {from}, which is the target's major. If only they were \
                 raised, as a bot does, run again with `--from` and the version that the code was written for, or with `--base` and the commit before.",
                provider.name
            ));
        }
        report.upgrades.push(Upgrade { provider: provider.name.clone(), from, to: to.clone() });
        let exact = matches!(goal.to, VersionSpec::Exact(_) | VersionSpec::Newest { minor: Some(_), .. });
        Ok(Some(Hop { provider, to, exact, modules }))
    }

    /// Refuses to go on where an upgraded module may have moved away from its entry, since it would be converted twice.
    fn require_recorded_paths(&self, provider: &str, modules: &BTreeMap<ModuleId, Start>) -> Result<()> {
        for (holder, path, record) in self.records.vanished() {
            let Some(progress) = record.providers.get(provider) else { continue };
            let may_be_it = |(id, start): (&ModuleId, &Start)| {
                let module = &self.project.modules[*id];
                start.done.is_none() && start.from.major < progress.to.major && module.dir.starts_with(holder)
            };
            if modules.iter().any(may_be_it) {
                let file = self.project.relative(&holder.join(record::FILE_NAME));
                return Err(Error::new(format!(
                    "{file} says that `{path}` is on {provider} {}, but it is gone",
                    progress.to
                ))
                .hint("If the module has moved, give its entry the new path. If it was deleted, delete the entry."));
            }
        }
        Ok(())
    }

    /// Refuses to go on where a module has its old code again but is still listed, since it would get no old defaults.
    fn require_not_reverted(&self, provider: &Dependency, id: ModuleId) -> Result<()> {
        let (module, progress) = (&self.project.modules[id], self.records.of(id).providers.get(&provider.name));
        let Some((listing, Progress { to, .. })) = self.records.listing_of(id).zip(progress) else { return Ok(()) };
        let is_older = |major: Option<u64>| major.is_some_and(|major| major < to.major);
        // Only a library keeps its floor through an upgrade.
        let is_old = |allowed: Constraint| {
            is_older(allowed.last_major()) || module.is_root && is_older(allowed.floor().map(|floor| floor.major))
        };
        let declared = module.required(&provider.addresses).flat_map(|required| &required.constraints);
        // A constraint that the upgrade may have been unable to raise is no sign.
        let could_be_raised = |file: &SourceFile| file.editable && file.embedded.is_none();
        let mut editable = declared.filter(|declared| could_be_raised(&module.files[declared.file]));
        let Some(old) = editable.find(|declared| declared.constraint().is_some_and(is_old)) else {
            return Ok(());
        };
        let (file, dir) = (self.project.relative(&listing), self.project.relative(&module.dir));
        Err(Error::new(format!(
            "{file} says that `{dir}` is on {} {to}, but it requires `{}`",
            provider.name, old.text
        ))
        .hint("If its code is the old one again, take it off the list. If only the constraint is, raise that."))
    }

    /// Where a module starts. A recorded hop is resumed from its beginning, so that its open items are found again.
    fn start(&self, id: ModuleId, goal: &Goal, provider: &str, from: &Version, to: &Version) -> Start {
        let progress = self.records.of(id).providers.get(provider).filter(|_| goal.from.is_none());
        let resumed =
            progress.filter(|last| last.to.major == from.major && (last.to == *to || !last.pending.is_empty()));
        self.records.start(id, provider, resumed.map_or(from, |last| from.min(&last.from)).clone())
    }

    /// The exact version to go to: the newest release that fits, or else the best that is known offline.
    fn target(
        &self,
        goal: &Goal,
        provider: &Dependency,
        usages: &[ProviderUsage],
        report: &mut Report,
    ) -> Result<Version> {
        if let VersionSpec::Exact(version) = &goal.to {
            return Ok(version.clone());
        }
        let registry = Registry::new(self.online);
        let addresses: BTreeSet<_> = usages.iter().flat_map(|usage| &usage.addresses).collect();
        let answers: Vec<_> = addresses.into_iter().map(|address| registry.provider_versions(address)).collect();
        // Where a provider has several addresses in use, all go to one version.
        let is_everywhere = |version: &&Version| answers.iter().all(|answer| answer.found.contains(version));
        let released =
            answers.iter().flat_map(|answer| &answer.found).filter(|v| goal.to.covers(v)).filter(is_everywhere).max();
        let in_use = usages.iter().flat_map(|usage| [usage.locked.clone(), usage.constraint.floor()]);
        let recorded =
            usages.iter().flat_map(|usage| self.records.of(usage.entry_module.id).providers.get(&provider.name));
        let in_use = in_use.flatten().chain(recorded.map(|last| last.to.clone())).filter(|v| goal.to.covers(v)).max();
        let checked =
            provider.packs.iter().find(|pack| pack.major == goal.to.lowest().major).and_then(|pack| pack.to.as_ref());

        let name = format!("{} {}", provider.name, goal.to);
        if let Some(released) = released {
            let to = released.max(in_use.as_ref().unwrap_or(released)).clone();
            let beyond = checked
                .filter(|&checked| *checked < to)
                .map(|checked| format!(" The rules were checked against {checked}."));
            report.notes.push(format!("The newest {name} to be had is {to}.{}", beyond.unwrap_or_default()));
            return Ok(to);
        }
        let why = match answers.iter().flat_map(|answer| &answer.failures).next() {
            Some(Failure::Offline(_)) => "No registry is asked offline".to_owned(),
            Some(failure) => format!("The newest {name} is unknown: {failure}"),
            None => format!("No configured source has {name}"),
        };
        let checked = checked.filter(|checked| goal.to.covers(checked)).cloned();
        let (to, origin) = match (checked, in_use) {
            (Some(checked), in_use) if in_use.as_ref().is_none_or(|in_use| *in_use <= checked) => {
                (checked, "the version that the rules were checked against")
            }
            (_, Some(in_use)) => (in_use, "the newest that the configuration names"),
            _ => (goal.to.lowest(), "the first of them"),
        };
        report.notes.push(format!("{why}, so {name} is taken to be {to}, {origin}."));
        Ok(to)
    }

    /// The entry modules that take the hop, with the version that each is on.
    fn starts<'a>(
        &self,
        goal: &Goal,
        provider: &Dependency,
        usages: &[ProviderUsage<'a>],
        to: &Version,
        report: &mut Report,
    ) -> Result<Vec<(&'a EntryModule, Version)>> {
        let name = &provider.name;
        let (mut starts, mut ahead, mut unknown, mut too_old) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let is_called = |usage: &&ProviderUsage| !self.project.modules[usage.entry_module.id].callers.is_empty();
        let called_roots: Vec<_> = usages.iter().filter(is_called).collect();
        let oldest = oldest_major(provider).map(|major| major.min(to.major));
        for usage in usages {
            let done = self.records.of(usage.entry_module.id).providers.get(name).map(|last| last.to.clone());
            // A fixture without a lock file is on the version of the root that it tests.
            let called = called_roots.iter().filter(|called| usage.entry_module.tree.contains(&called.entry_module.id));
            let locked = usage.locked.clone().or_else(|| called.filter_map(|called| called.locked.clone()).min());
            let known = || locked.clone().or_else(|| self.unraised(usage, provider, oldest)).or(usage.current(oldest));
            // A module that only a test runs gets its providers from the module that has the test.
            let tested = || {
                let testers = usages
                    .iter()
                    .filter(|tester| self.project.tested(tester.entry_module.id).any(|id| id == usage.entry_module.id));
                testers.filter_map(|tester| tester.current(oldest)).min()
            };
            let at_base = self.base.version(self.project, usage, &provider.addresses, oldest);
            let Some(from) = goal.from.clone().or(at_base.clone()).or_else(known).or(done.clone()).or_else(tested)
            else {
                unknown.push(usage);
                continue;
            };
            // `--from` corrects a lock file that was raised to the target, not one that is a major beyond it.
            let beyond = locked.iter().filter(|locked| locked.major > to.major);
            let reached = done.iter().chain(beyond).fold(&from, Ord::max).clone();
            if reached > *to {
                ahead.push((usage, reached));
                continue;
            }
            if oldest.is_some_and(|oldest| reached.major < oldest) && self.needs_packs {
                too_old.push((usage, from));
                continue;
            }
            let is_open = usage.constraint.last_major().is_none_or(|last| last > from.major);
            if goal.from.is_none()
                && at_base.is_none()
                && locked.is_none()
                && done.is_none()
                && is_open
                && from.major < to.major
            {
                let message = format!(
                    "there is no lock file and the constraint allows several majors, so the code was taken to be \
                     written for {name} {from}; if it runs on a later one, undo and give `--from`, or old defaults \
                     stay pinned that were never in force"
                );
                report.findings.push(self.finding(usage, provider, "tfhop/assumed-version", Kind::Review, message));
            }
            starts.push((usage.entry_module, from));
        }

        let dir = |usage: &ProviderUsage| self.project.relative(&self.project.modules[usage.entry_module.id].dir);
        if let Some(first) = unknown.first() {
            let dirs = Vec::from_iter(unknown.iter().map(|usage| format!("`{}`", dir(usage)))).join(", ");
            let message = format!(
                "No lock file or constraint says which version of {name} is in use in {}, so nothing was upgraded there: \
                 {dirs}. Run tfhop on each with `--from`.",
                counted(unknown.len(), "module")
            );
            report.findings.push(self.finding(first, provider, "tfhop/unknown-version", Kind::Manual, message));
        }
        // With no other root to upgrade, the missing pack is an error.
        if starts.is_empty() {
            starts.extend(too_old.drain(..).map(|(usage, from)| (usage.entry_module, from)));
        }
        for (usage, from) in too_old {
            let message = format!(
                "`{}` is on {name} {from}. The packs start at {name} {}, so it was left as it is. Take it there with \
                 `--no-rules`, and run this again.",
                dir(usage),
                oldest.unwrap_or_default()
            );
            report.findings.push(self.finding(usage, provider, "tfhop/too-old", Kind::Manual, message));
        }
        let newest = ahead.iter().map(|(_, from)| from).chain(&goal.from).max();
        if let Some(from) = newest.filter(|&from| starts.is_empty() && from > to) {
            return Err(Error::new(format!("{name} {from} → {to} is a downgrade")).hint(
                "tfhop only upgrades. `tfhop undo` takes its last run back, and --from corrects the starting version.",
            ));
        }
        let left = ahead
            .iter()
            .map(|(usage, from)| format!("`{}` is on {name} {from} already and is left alone.", dir(usage)));
        report.notes.extend(left);
        Ok(starts)
    }

    /// The version of an entry module that has not been upgraded, although a module below it has. The constraint that
    /// was raised there says nothing of the entry's own code.
    fn unraised(&self, usage: &ProviderUsage, provider: &Dependency, oldest_major: Option<u64>) -> Option<Version> {
        let entry = usage.entry_module;
        let is_local = |id: &ModuleId| self.project.modules[*id].ownership == Ownership::Local;
        let recorded = |id: ModuleId| self.records.of(id).providers.get(&provider.name);
        let own = recorded(entry.id).map(|last| &last.to);
        let progress = |id: ModuleId| recorded(id).filter(|last| is_local(&id) && Some(&last.to) > own);
        let raised_from = entry.tree.iter().filter_map(|&id| progress(id)).map(|last| &last.from).min()?;
        let earlier = own.unwrap_or(raised_from);
        let required = entry.requirements(self.project).filter(|(_, one)| one.is_any_of(&provider.addresses));
        let unrecorded: Vec<_> = required.filter(|(id, _)| progress(*id).is_none()).collect();
        if !unrecorded.iter().any(|(id, _)| is_local(id)) {
            return None;
        }
        let declared = unrecorded.iter().flat_map(|(_, required)| &required.constraints);
        let constraints = declared.filter_map(|declared| declared.constraint());
        let constraint = constraints.fold(Constraint::default(), Constraint::and);
        match constraint.allows(earlier) {
            true => Some(earlier.clone()),
            false => {
                ProviderUsage { constraint, addresses: BTreeSet::new(), locked: None, ..*usage }.current(oldest_major)
            }
        }
    }

    /// A finding at the entry module's first constraint on the provider, or else at the start of its first file.
    fn finding(
        &self,
        usage: &ProviderUsage,
        provider: &Dependency,
        rule: &str,
        kind: Kind,
        message: String,
    ) -> Finding {
        let entry = usage.entry_module;
        let declared = entry.declared(self.project, &provider.addresses).min_by_key(|(id, _)| *id != entry.id);
        let (id, file, line) = declared.map_or((entry.id, 0, 1), |(id, one)| (id, one.file, one.line));
        let file = self.project.modules[id].files.get(file).map_or("", |file| &file.name);
        Finding::new(rule, kind, file, line, "terraform", message)
    }

    /// The error for a provider whose starting version is nowhere to be found.
    fn unknown_version(&self, name: &str) -> Error {
        let files =
            self.project.modules.iter().filter(|module| module.ownership == Ownership::Local).flat_map(|m| &m.files);
        match files.filter_map(|file| Some((file, file.error()?))).next() {
            Some((file, error)) => Error::at(&file.name, error.line, error)
                .hint(format!("Fix the syntax: until then tfhop cannot tell which version of {name} is in use.")),
            None => Error::new(format!("no lock file or constraint says which version of {name} is in use"))
                .hint("Give it with --from VERSION."),
        }
    }
}
