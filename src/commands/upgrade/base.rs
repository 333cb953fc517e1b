//! `--base`: the versions that the code was on in a commit, before a person or a bot raised them.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use crate::base::error::{Error, Result};
use crate::model::{Constraint, VersionSpec};
use crate::project::lockfile::{LOCK_FILE, LockFile};
use crate::project::{
    Call, EntryModule, LoadOptions, ModuleId, Overlay, Ownership, Project, ProviderUsage, Requirement,
};

/// The calls, requirements and changed lock files of the commit. Without one, the present ones stand in.
#[derive(Default)]
pub struct Base {
    modules: BTreeMap<ModuleId, (Vec<Call>, Vec<Requirement>)>,
    locks: BTreeMap<ModuleId, LockFile>,
}

impl Base {
    pub fn read(project: &Project, old: &Overlay) -> Result<Self> {
        let options = LoadOptions { code: Some(old.clone()), ..LoadOptions::default() };
        let earlier = Project::load(&project.dir, &options)
            .map_err(|error| Error::io("read the commit's", &project.dir, error))?;
        let mut earlier =
            BTreeMap::from_iter(earlier.modules.into_iter().map(|one| (one.dir, (one.calls, one.providers))));
        let mut base = Self::default();
        for (id, module) in project.modules.iter().enumerate().filter(|(_, one)| one.ownership != Ownership::Remote) {
            base.modules.extend(earlier.remove(&module.dir).map(|declared| (id, declared)));
            if let Some(bytes) = old.0.get(&module.dir.join(LOCK_FILE)) {
                base.locks.insert(id, LockFile::parse(bytes.as_deref().unwrap_or_default()).unwrap_or_default());
            }
        }
        Ok(base)
    }

    /// The call as the commit has it, if it asks for something else there.
    pub fn call(&self, module: ModuleId, call: &Call) -> Option<&Call> {
        let old = self.modules.get(&module)?.0.iter().find(|old| old.name == call.name)?;
        ((&old.source, &old.version) != (&call.source, &call.version)).then_some(old)
    }

    /// The provider's version in the commit, if its constraints or its lock entry have changed since.
    pub fn version(
        &self,
        project: &Project,
        usage: &ProviderUsage,
        addresses: &[String],
        oldest_major: Option<u64>,
    ) -> Option<Version> {
        let entry = usage.entry_module;
        let lock = self.locks.get(&entry.id).unwrap_or(&entry.lock);
        let locked = lock.entries().filter(|one| one.is_any_of(addresses)).map(|one| one.version.clone()).min();
        let constraint = self.own_constraint(project, entry, addresses);
        let is_same = locked == usage.locked && constraint == Self::default().own_constraint(project, entry, addresses);
        ProviderUsage { constraint, locked, addresses: BTreeSet::new(), ..*usage }
            .current(oldest_major)
            .filter(|_| !is_same)
    }

    /// The constraints of the entry's modules in the commit, without those of downloads.
    pub fn own_constraint(&self, project: &Project, entry: &EntryModule, addresses: &[String]) -> Constraint {
        let own = entry.tree.iter().filter(|&&id| project.modules[id].ownership != Ownership::Remote);
        let required = own.flat_map(|id| self.modules.get(id).map_or(&project.modules[*id].providers, |old| &old.1));
        let declared = required.filter(|one| one.is_any_of(addresses)).flat_map(|one| &one.constraints);
        declared.filter_map(|one| Constraint::parse(&one.text).ok()).fold(Constraint::default(), Constraint::and)
    }

    /// What the provider has been raised to since the commit. A bot may leave the lock file behind.
    pub fn raised_to(&self, project: &Project, usage: &ProviderUsage, addresses: &[String]) -> Option<VersionSpec> {
        let old = self.version(project, usage, addresses, None)?;
        let constraint = Self::default().own_constraint(project, usage.entry_module, addresses);
        if let Some(locked) = usage.locked.clone().filter(|locked| constraint.allows(locked)) {
            return (locked > old).then_some(VersionSpec::Exact(locked));
        }
        let floor = constraint.floor().filter(|floor| *floor > old)?;
        Some(match constraint.allows(&Version::new(floor.major, u32::MAX.into(), 0)) {
            true => VersionSpec::Newest { major: floor.major, minor: None },
            false => VersionSpec::Exact(floor),
        })
    }
}
