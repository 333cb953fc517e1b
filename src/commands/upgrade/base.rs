//! `--base`: the versions that the code was on in a commit, before a person or a bot raised them.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use crate::base::error::{Error, Result};
use crate::hcl::{Expr, Item};
use crate::model::{Constraint, VersionSpec};
use crate::project::lockfile::{LOCK_FILE, LockFile};
use crate::project::{
    Call, EntryModule, LoadOptions, Module, ModuleId, Overlay, Ownership, Project, ProviderUsage, Requirement,
};

/// The calls, requirements and changed lock files of the commit. Without one, the present ones stand in.
#[derive(Default)]
pub struct Base {
    providers: BTreeMap<ModuleId, Vec<Requirement>>,
    locks: BTreeMap<ModuleId, LockFile>,
    /// Each call that the commit has too, by its present module and name. `None` if it asks for the same there.
    calls: BTreeMap<(ModuleId, String), Option<ChangedCall>>,
    /// The commit's calls that the code no longer has.
    pub gone: Vec<Call>,
}

/// A call whose `source` or `version` has changed since the commit.
pub struct ChangedCall {
    /// As the commit has it.
    pub old: Call,
    /// Its inputs and the reads of its outputs are still those of the commit.
    pub is_unedited: bool,
}

impl Base {
    pub fn read(project: &Project, old: &Overlay) -> Result<Self> {
        let options = LoadOptions { code: Some(old.clone()), ..LoadOptions::default() };
        let earlier = Project::load(&project.dir, &options)
            .map_err(|error| Error::io("read the commit's", &project.dir, error))?;
        let own = earlier.modules.iter().filter(|one| one.ownership != Ownership::Remote);
        let earlier = BTreeMap::from_iter(own.map(|one| (&one.dir, one)));
        let mut base = Self::default();
        for (id, module) in project.modules.iter().enumerate().filter(|(_, one)| one.ownership != Ownership::Remote) {
            if let Some(old) = earlier.get(&module.dir) {
                base.providers.insert(id, old.providers.clone());
                base.match_calls(id, module, old);
            }
            if let Some(bytes) = old.0.get(&module.dir.join(LOCK_FILE)) {
                base.locks.insert(id, LockFile::parse(bytes.as_deref().unwrap_or_default()).unwrap_or_default());
            }
        }
        Ok(base)
    }

    fn match_calls(&mut self, id: ModuleId, module: &Module, earlier: &Module) {
        let mut matched = BTreeSet::new();
        for call in &module.calls {
            let named = |name: &str| earlier.calls.iter().find(|old| old.name == name);
            let found = named(&call.name).or_else(|| module.names_of_call(&call.name).into_iter().find_map(named));
            let Some(old) = found else { continue };
            let changed = ((&old.source, &old.version) != (&call.source, &call.version)).then(|| ChangedCall {
                old: old.clone(),
                is_unedited: uses_of(earlier, &old.name) == uses_of(module, &call.name),
            });
            matched.insert(&old.name);
            self.calls.insert((id, call.name.clone()), changed);
        }
        self.gone.extend(earlier.calls.iter().filter(|old| !matched.contains(&old.name)).cloned());
    }

    pub fn changed_call(&self, module: ModuleId, call: &Call) -> Option<&ChangedCall> {
        self.calls.get(&(module, call.name.clone()))?.as_ref()
    }

    pub fn has_call(&self, module: ModuleId, call: &Call) -> bool {
        self.calls.contains_key(&(module, call.name.clone()))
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
        let required = own.flat_map(|id| self.providers.get(id).unwrap_or(&project.modules[*id].providers));
        let declared = required.filter(|one| one.is_any_of(addresses)).flat_map(|one| &one.constraints);
        declared.filter_map(|one| one.constraint()).fold(Constraint::default(), Constraint::and)
    }

    /// What the provider has been raised to since the commit. A bot may leave the lock file behind.
    pub fn raised_to(
        &self,
        project: &Project,
        usage: &ProviderUsage,
        addresses: &[String],
    ) -> Result<Option<VersionSpec>> {
        let (entry, newest) = (usage.entry_module, |major| VersionSpec::Newest { major, minor: None });
        let Some(old) = self.version(project, usage, addresses, None) else { return Ok(None) };
        let constraint = Self::default().own_constraint(project, entry, addresses);
        if let Some(locked) = usage.locked.clone().filter(|locked| constraint.allows(locked)) {
            return Ok((locked > old).then_some(VersionSpec::Exact(locked)));
        }
        let floor = constraint.floor().filter(|floor| *floor > old);
        // With nothing locked, `init` takes the newest release that is allowed, so a wider range is a raise too.
        let old_cap = self.own_constraint(project, entry, addresses).last_major();
        match (old_cap, constraint.last_major()) {
            (Some(old), Some(cap)) if cap > old && floor.as_ref().is_none_or(|floor| floor.major < cap) => {
                Ok(Some(newest(cap)))
            }
            (Some(_), None) if floor.as_ref().is_none_or(|floor| floor.major == old.major) => {
                let (name, dir) = (&addresses[0], project.relative(&project.modules[entry.id].dir));
                Err(Error::new(format!(
                    "the constraint of {name} in `{dir}` has lost its upper bound, and nothing is locked"
                ))
                .hint(format!("Name the version to upgrade to, with --provider {name}@VERSION.")))
            }
            _ => Ok(floor.map(|floor| match constraint.allows(&Version::new(floor.major, u32::MAX.into(), 0)) {
                true => newest(floor.major),
                false => VersionSpec::Exact(floor),
            })),
        }
    }
}

/// The code that a call's rules may edit: its inputs, and the values that read it. Layout, order and the call's name are
/// left out.
fn uses_of(module: &Module, name: &str) -> Vec<String> {
    let address = format!("module.{name}");
    let plain = |value: &Expr| String::from_iter(value.text().replace(&address, "module.").split_whitespace());
    let mut uses = Vec::new();
    for (_, item, block) in module.files.iter().flat_map(|file| file.blocks()) {
        if (block.ident(), block.label(0)) == ("module", name) {
            let inputs = block.body.items.iter().filter(|item| !matches!(item.name(), "source" | "version"));
            uses.extend(
                inputs.map(|item: &Item| format!("{}={}", item.name(), String::from_iter(item.values().map(plain)))),
            );
        } else if !matches!(block.ident(), "moved" | "removed" | "import") {
            uses.extend(item.values().filter(|value| value.nodes().any(|node| node.text() == address)).map(plain));
        }
    }
    uses.sort();
    uses
}
