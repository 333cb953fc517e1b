//! The modules that a run starts from, and which version of a provider each is on by its lock file and constraints.

use std::collections::BTreeSet;
use std::path::Path;

use rayon::prelude::*;
use semver::Version;

use super::lockfile::LockFile;
use super::settings::{Deployment, Overrides, Settings};
use super::{Declared, Module, ModuleId, Ownership, Project, Requirement, SourceFile};
use crate::base::error::Result;
use crate::model::Constraint;
use crate::model::provider_address::{OPENTOFU_REGISTRY, TERRAFORM_REGISTRY};

/// A root, or a reusable module that nothing calls.
#[derive(Clone, Debug)]
pub struct EntryModule {
    pub id: ModuleId,
    /// The module itself and every module below it.
    pub tree: BTreeSet<ModuleId>,
    pub lock: LockFile,
    /// The host of providers and modules whose source names none.
    pub registry: &'static str,
}

/// The constraint and locked version of one provider in one entry module.
#[derive(Debug)]
pub struct ProviderUsage<'a> {
    pub entry_module: &'a EntryModule,
    /// `host/namespace/type` of each of the provider's addresses that is in use.
    pub addresses: BTreeSet<String>,
    pub locked: Option<Version>,
    /// The constraints of the whole tree together. One that Terraform would refuse is left out, and the rewriter
    /// reports it.
    pub constraint: Constraint,
}

/// Whether OpenTofu runs the module, going by the configured binary, the lock file or `.tofu` files. `None` if none of
/// them tells.
fn uses_tofu(project: &Project, entry_module: &EntryModule, deployments: &[Deployment]) -> Option<bool> {
    let is_tofu = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("tofu"));
    let of_units =
        project.modules[entry_module.id].units.iter().filter_map(|unit| unit.binary.as_deref().map(Path::new));
    let named =
        deployments.iter().filter_map(|deployment| deployment.terraform.as_deref()).chain(of_units).next().map(is_tofu);
    // A source that names its host says nothing of the binary.
    let is_spelled_out = |address: &str| {
        entry_module.requirements(project).any(|(_, one)| one.host.is_some() && entry_module.address(one) == address)
    };
    let implied = entry_module.lock.entries().filter(|entry| !is_spelled_out(&entry.address));
    let locked = implied.filter_map(|entry| entry.address.split('/').next()).find_map(|host| match host {
        OPENTOFU_REGISTRY => Some(true),
        TERRAFORM_REGISTRY => Some(false),
        _ => None,
    });
    let mut names = project.modules[entry_module.id].files.iter().map(|file| file.name.trim_end_matches(".json"));
    named.or(locked).or_else(|| names.any(|name| name.ends_with(".tofu")).then_some(true))
}

impl EntryModule {
    /// The project's entry modules that are the user's to edit.
    pub fn all(project: &Project, settings: &Settings, overrides: &Overrides) -> Result<Vec<EntryModule>> {
        let only_tofu = which::which("terraform").is_err() && which::which("tofu").is_ok();
        let entry_module = |(id, module): (ModuleId, &Module)| {
            let mut lock = LockFile::read(&module.dir)?;
            // Terragrunt copies the source's lock file for a unit that has none.
            if let Some(source) = project.sources_of(id).next().filter(|_| lock.bytes.is_none()) {
                lock = LockFile::read(&project.modules[source].dir)?;
                lock.bytes = None;
            }
            let mut entry_module = EntryModule { id, tree: project.below(id), lock, registry: TERRAFORM_REGISTRY };
            if uses_tofu(project, &entry_module, &settings.deployments(&module.dir, overrides)).unwrap_or(only_tofu) {
                entry_module.registry = OPENTOFU_REGISTRY;
            }
            Ok(entry_module)
        };
        let links =
            project.modules.iter().flat_map(|m| m.files.iter().filter(|file| file.path.parent() != Some(&m.dir)));
        let linked: BTreeSet<_> = links.map(|file| &file.path).collect();
        // A directory that only holds files for others to link is no module of its own.
        let only_lends = |module: &Module| {
            let is_lent = |file: &SourceFile| file.path.parent() == Some(&module.dir) && linked.contains(&file.path);
            !module.is_root && module.files.iter().all(is_lent)
        };
        let modules = project.modules.par_iter().enumerate();
        let entry_modules: Vec<_> =
            modules.filter(|(_, module)| module.is_entry() && !only_lends(module)).map(entry_module).collect();
        entry_modules.into_iter().collect()
    }

    /// `terraform` or `tofu`.
    pub fn program(&self) -> &'static str {
        if self.registry == OPENTOFU_REGISTRY { "tofu" } else { "terraform" }
    }

    /// Every requirement in the tree, with its module.
    pub fn requirements<'a>(&self, project: &'a Project) -> impl Iterator<Item = (ModuleId, &'a Requirement)> {
        self.tree.iter().flat_map(|&id| project.modules[id].providers.iter().map(move |required| (id, required)))
    }

    pub fn address(&self, requirement: &Requirement) -> String {
        format!("{}/{}", requirement.host.as_deref().unwrap_or(self.registry), requirement.source)
    }

    /// The constraints in the tree on any of a pack's `addresses`.
    pub fn declared<'a>(
        &self,
        project: &'a Project,
        addresses: &[String],
    ) -> impl Iterator<Item = (ModuleId, &'a Declared)> {
        let requirements = self.requirements(project).filter(|(_, required)| required.is_any_of(addresses));
        requirements.flat_map(|(id, required)| required.constraints.iter().map(move |declared| (id, declared)))
    }

    /// Whether every file that is the user's own could be parsed.
    pub fn is_readable(&self, project: &Project) -> bool {
        let local =
            self.tree.iter().map(|&id| &project.modules[id]).filter(|module| module.ownership == Ownership::Local);
        local.flat_map(|module| &module.files).all(|file| file.error().is_none())
    }

    /// `None` if the module does not use the provider with these addresses.
    pub fn usage(&self, project: &Project, addresses: &[String]) -> Option<ProviderUsage<'_>> {
        let entries = || self.lock.entries().filter(|entry| entry.is_any_of(addresses));
        let required = self.requirements(project).filter(|(_, required)| required.is_any_of(addresses));
        let locked = entries().map(|entry| entry.address.clone());
        let in_use: BTreeSet<_> = required.map(|(_, required)| self.address(required)).chain(locked).collect();
        let constraints = self.declared(project, addresses).filter_map(|(_, one)| one.constraint());
        (!in_use.is_empty()).then(|| ProviderUsage {
            entry_module: self,
            addresses: in_use,
            locked: entries().map(|entry| entry.version.clone()).min(),
            constraint: constraints.fold(Constraint::default(), Constraint::and),
        })
    }
}

impl ProviderUsage<'_> {
    /// The version in use: the locked one, or else the oldest that the constraints allow.
    ///
    /// A floor such as `>= 1.0` says little. If it is older than `oldest_major`, where the rule packs start, and the
    /// constraints allow that major, the code is taken to be on it.
    pub fn current(&self, oldest_major: Option<u64>) -> Option<Version> {
        self.locked.clone().or_else(|| {
            let last_major = self.constraint.last_major();
            let floor = self.constraint.floor().or_else(|| Some(Version::new(last_major?, 0, 0)))?;
            let reachable = oldest_major.filter(|&major| last_major.is_none_or(|last| major <= last));
            Some(reachable.map_or(floor.clone(), |major| floor.max(Version::new(major, 0, 0))))
        })
    }
}
