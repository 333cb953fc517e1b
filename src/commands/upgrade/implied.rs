//! The provider hops that the user did not name: those that a module's new release needs, and those that were begun
//! since the commit of `--base`.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::Run;
use super::base::Base;
use super::calls::{Choice, ReleaseChange};
use super::hops::{self, Goal};
use crate::base::error::{Error, Result};
use crate::commands::providers;
use crate::model::provider_address::short;
use crate::model::{Constraint, Level, VersionSpec};
use crate::project::{EntryModule, ModuleId, ProviderUsage};
use crate::releases::TERRAFORM;
use crate::report::Report;
use crate::rules::{Dependency, Hop, Library};

/// A provider that some entry modules have to move.
struct Demand {
    entries: BTreeSet<ModuleId>,
    constraint: Constraint,
    /// The release that asks for the most.
    cause: String,
    /// The target of the earlier run that this one repeats.
    recorded: Option<Version>,
}

impl Run<'_> {
    /// A hop for each version that a provider has been raised to since the commit, in the entry modules where it has.
    pub(super) fn hops_since_base(&self, library: &Library, report: &mut Report) -> Result<Vec<Hop>> {
        let mut raised: BTreeMap<(String, Version), (VersionSpec, BTreeSet<_>)> = BTreeMap::new();
        for entry in self.entry_modules.iter().filter(|_| self.options.base.is_some()) {
            let required = entry.requirements(self.project).map(|(_, required)| entry.address(required));
            // In a fresh checkout, only the lock file names the providers of downloaded modules.
            let addresses = required.chain(entry.lock.entries().map(|locked| locked.address.clone()));
            for address in BTreeSet::from_iter(addresses.map(|address| short(&address).to_owned())) {
                let own = std::slice::from_ref(&address);
                let is_named = self.hops.iter().any(|hop| hop.provider.addresses.contains(&address));
                let Some(usage) = entry.usage(self.project, own).filter(|_| !is_named) else { continue };
                let Some(to) = self.base.raised_to(self.project, &usage, own)? else { continue };
                // One pack may serve several addresses.
                let address = library.find(&address).map_or(address, |packs| packs.addresses[0].clone());
                raised.entry((address, to.lowest())).or_insert((to, BTreeSet::new())).1.insert(entry.id);
            }
        }
        let mut hops: Vec<Hop> = Vec::new();
        for ((address, _), (to, entries)) in raised {
            let Some(mut hop) = self.implied_hop(library, &address, to, &entries, report)? else { continue };
            let name = hop.provider.name.clone();
            for other in hops.iter_mut().filter(|other| other.provider.name == name) {
                self.share_out(other, &mut hop)?;
            }
            hops.push(hop);
        }
        Ok(hops)
    }

    /// Leaves each module that two hops of one provider have to the lower target, whose code suits both.
    fn share_out(&self, one: &mut Hop, other: &mut Hop) -> Result<()> {
        let (lower, higher) = if one.to <= other.to { (one, other) } else { (other, one) };
        for (id, start) in higher.modules.extract_if(.., |id, _| lower.modules.contains_key(id)).collect::<Vec<_>>() {
            let module = &self.project.modules[id];
            if lower.to.major != higher.to.major && module.uses(&lower.provider.addresses) {
                let (name, dir) = (&lower.provider.name, self.project.relative(&module.dir));
                return Err(Error::new(format!(
                    "{name} has been raised to {} in one root and to {} in another, and both call `{dir}`",
                    lower.to, higher.to
                ))
                .hint("Raise both to one major, or give one of them its own copy of the module."));
            }
            if start.from < lower.modules[&id].from {
                lower.modules.insert(id, start);
            }
        }
        Ok(())
    }

    /// A hop for one provider that a chosen release needs newer than it is, if there is such a provider.
    pub(super) fn hop_for_releases(
        &self,
        library: &Library,
        choices: &[Choice],
        report: &mut Report,
    ) -> Result<Option<Hop>> {
        let mut demands: BTreeMap<&String, Demand> = BTreeMap::new();
        for (choice, change) in choices.iter().filter_map(|choice| Some((choice, choice.change.as_ref()?))) {
            for (address, constraint) in change.constraints.iter().filter(|(address, _)| *address != TERRAFORM) {
                let own = std::slice::from_ref(address);
                let entries = self.entry_modules.iter().filter(|entry| entry.tree.contains(&choice.module));
                for usage in entries.filter_map(|entry| entry.usage(self.project, own)) {
                    let cause = format!("{} {}", choice.request.source.package, change.to.version);
                    let hops = self.hops.iter().filter(|hop| hop.provider.addresses.contains(address));
                    let hop = hops.max_by_key(|hop| hop.modules.contains_key(&usage.entry_module.id));
                    let recorded = self.recorded_for(library, &usage, address, constraint, change);
                    let is_met = match hop.filter(|hop| hop.modules.contains_key(&usage.entry_module.id)) {
                        Some(hop) => constraint.allows(&hop.to),
                        None => self.meets(library, &usage, own, constraint) && (recorded.is_none() || hop.is_some()),
                    };
                    if is_met {
                        continue;
                    }
                    let current = hop.map(|hop| hop.to.clone()).or_else(|| usage.current(None));
                    if hop.is_some() || (recorded.is_none() && constraint.floor() <= current) {
                        let message = format!("{cause} requires {address} `{}`", constraint.canonical());
                        let on =
                            current.map(|version| format!(", and the code goes with {version}")).unwrap_or_default();
                        return Err(Error::new(message + &on).context(self.place_of(choice)).hint(
                            "Name the provider with --provider and a version that fits, or choose another release.",
                        ));
                    }
                    let (entries, none) = Default::default();
                    let demand = demands.entry(address).or_insert(Demand {
                        entries,
                        constraint: none,
                        cause: cause.clone(),
                        recorded,
                    });
                    if constraint.floor() > demand.constraint.floor() {
                        demand.cause = cause;
                    }
                    demand.entries.insert(usage.entry_module.id);
                    demand.constraint = demand.constraint.clone().and(constraint.clone());
                }
            }
        }
        demands.pop_first().map_or(Ok(None), |(address, demand)| self.meet(library, address, &demand, report))
    }

    /// Whether `init` can select a version that meets the constraint, within the major that the code is written for.
    fn meets(&self, library: &Library, usage: &ProviderUsage, addresses: &[String], constraint: &Constraint) -> bool {
        if let Some(locked) = &usage.locked {
            return constraint.allows(locked);
        }
        let both = Base::default().own_constraint(self.project, usage.entry_module, addresses).and(constraint.clone());
        let is_in_major = |floor: &Version| usage.current(None).is_none_or(|current| floor.major <= current.major);
        // Code with an open range has been getting the newer major all along. Only rules would make a hop worthwhile.
        let is_usual = |floor: &Version| usage.constraint.allows(floor) && library.find(&addresses[0]).is_none();
        both.floor().is_none_or(|floor| both.allows(&floor) && (is_in_major(&floor) || is_usual(&floor)))
    }

    /// Where an earlier run took the provider for the sake of this release. A rerun resumes that hop too.
    fn recorded_for(
        &self,
        library: &Library,
        usage: &ProviderUsage,
        address: &str,
        constraint: &Constraint,
        change: &ReleaseChange,
    ) -> Option<Version> {
        let name = &library.find(address).filter(|_| change.is_done)?.name;
        let last = self.records.of(usage.entry_module.id).providers.get(name)?;
        let is_current = usage.locked.as_ref().is_none_or(|locked| *locked == last.to);
        (is_current && !constraint.allows(&last.from) && constraint.allows(&last.to)).then(|| last.to.clone())
    }

    /// The hop to the newest version of the lowest major that meets the demand.
    fn meet(&self, library: &Library, address: &str, demand: &Demand, report: &mut Report) -> Result<Option<Hop>> {
        let Demand { entries, constraint, cause, recorded } = demand;
        let requires = format!("{cause} requires {address} `{}`", constraint.canonical());
        let floor = constraint.floor().filter(|floor| constraint.allows(floor)).ok_or_else(|| {
            Error::new(format!(
                "no version of {address} meets `{}`, which the modules ask for together",
                constraint.canonical()
            ))
            .hint("Choose releases that go with one major of the provider.")
        })?;
        let newest = VersionSpec::Newest { major: floor.major, minor: None };
        let (to, mut trial) = (recorded.clone().map_or(newest, VersionSpec::Exact), Report::default());
        let plan = |to, report: &mut Report| {
            self.implied_hop(library, address, to, entries, report).map_err(|error| error.context(&requires))
        };
        let mut hop = plan(to, &mut trial)?;
        if hop.as_ref().is_some_and(|hop| !constraint.allows(&hop.to)) {
            trial = Report::default();
            hop = plan(VersionSpec::Exact(floor), &mut trial)?;
        }
        report
            .notes
            .extend(hop.iter().map(|hop| format!("{requires}, so {} moves to {} too.", hop.provider.name, hop.to)));
        report.notes.extend(trial.notes);
        report.findings.extend(trial.findings);
        report.upgrades.extend(trial.upgrades);
        Ok(hop)
    }

    fn implied_hop(
        &self,
        library: &Library,
        address: &str,
        to: VersionSpec,
        entries: &BTreeSet<ModuleId>,
        report: &mut Report,
    ) -> Result<Option<Hop>> {
        let entry_modules: Vec<EntryModule> =
            self.entry_modules.iter().filter(|one| entries.contains(&one.id)).cloned().collect();
        // A provider that only a download requires may be known from the lock file alone.
        let provider =
            providers::find(library, self.project, address).unwrap_or_else(|_| Dependency::without_packs(address));
        let goal = Goal { provider: provider.name.clone(), to, from: None };
        let Some(mut hop) = self.planner(&entry_modules).hop(&goal, provider, report)? else { return Ok(None) };
        let is_used = hop.modules.keys().any(|&id| self.project.modules[id].uses(&hop.provider.addresses));
        let has_schemas = self.options.level != Level::None || self.options.schemas.is_some();
        // The user did not name this provider, so a missing pack is no reason to stop where the schemas can stand in.
        match hops::require_packs(&hop) {
            _ if self.options.no_rules => self.derive_pack(&mut hop, report)?,
            Err(_) if is_used && has_schemas => self.derive_pack(&mut hop, report)?,
            Err(missing) if is_used => return Err(missing),
            _ => {}
        }
        Ok(Some(hop))
    }
}
