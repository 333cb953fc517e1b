//! Remote modules whose constraints forbid a hop, and the first of their releases that allows it.

use std::collections::BTreeMap;

use semver::Version;
use serde::Serialize;

use super::Row;
use crate::base::error::{Error, Result};
use crate::model::Constraint;
use crate::model::provider_address::short;
use crate::project::settings::{Overrides, Settings};
use crate::project::{Call, LoadOptions, ModuleId, Ownership, Project};
use crate::registry::{Failure, ModuleAddress, Registry, Release};
use crate::terraform::{Options, Scratch, Session, Terraform};

#[derive(Debug, Serialize)]
pub struct Blocker {
    /// The call's name.
    pub module: String,
    pub file: String,
    pub line: usize,
    /// What the module asks of the provider.
    pub requires: String,
    /// `None`: no release allows the hop, or that cannot be told.
    pub first_allowing: Option<Version>,
    /// The module's releases could be looked at.
    pub releases_known: bool,
}

/// Provider addresses, each with one constraint on it.
type Requirements = Vec<(String, Constraint)>;

/// Asks registries about modules, and remembers the answers so that each request is made once.
struct Finder<'a> {
    project: &'a Project,
    registry: &'a Registry,
    /// Downloads releases whose requirements the registry does not publish. It is looked for when first needed.
    terraform: &'a dyn Fn() -> Option<Terraform>,
    releases: BTreeMap<ModuleAddress, Vec<Release>>,
    downloaded: BTreeMap<(ModuleAddress, Version), Option<Requirements>>,
    failures: Vec<Failure>,
}

/// Fills each hop's `blocked_by`, and returns the requests that failed.
pub(super) fn find(
    project: &Project,
    settings: &Settings,
    overrides: &Overrides,
    registry: &Registry,
    rows: &mut [Row],
) -> Vec<Failure> {
    let found = std::cell::LazyCell::new(|| {
        let named = settings.deployments(&project.dir, overrides).swap_remove(0).terraform;
        Terraform::find(named.as_deref(), &project.dir, Options::DEFAULT_TIMEOUT).ok()
    });
    let (releases, downloaded, failures) = Default::default();
    let mut finder = Finder { project, registry, terraform: &|| found.clone(), releases, downloaded, failures };
    for row in rows {
        let entry_module = row.usage.entry_module;
        let modules = entry_module.tree.iter().map(|&id| &project.modules[id]);
        for module in modules.filter(|module| module.ownership != Ownership::Remote) {
            let is_remote =
                |call: &&Call| call.target.is_none_or(|id| project.modules[id].ownership == Ownership::Remote);
            for call in module.calls.iter().filter(is_remote) {
                let address = ModuleAddress::parse(&call.source, entry_module.registry);
                for hop in &mut row.status.hops {
                    let file = &module.files[call.file].name;
                    hop.blocked_by.extend(finder.blocker(call, file, address.as_ref(), &row.source, &hop.to));
                }
            }
        }
    }
    finder.failures
}

impl Finder<'_> {
    fn blocker(
        &mut self,
        call: &Call,
        file: &str,
        address: Option<&ModuleAddress>,
        source: &str,
        to: &Version,
    ) -> Option<Blocker> {
        let holds_back =
            |constraint: &Constraint| !constraint.allows(to) && constraint.floor().is_none_or(|floor| floor <= *to);
        let installed = call.target.map(|id| constraint_on(&requirements(self.project, id), source));
        if installed.as_ref().is_some_and(|constraint| !holds_back(constraint)) {
            return None;
        }
        let releases = address.map(|address| self.releases(address)).unwrap_or_default();
        let wanted = Constraint::parse(call.version.as_deref().unwrap_or_default()).unwrap_or_default();
        let selected = releases.iter().rposition(|release| wanted.allows(&release.version));
        let mut required_by = |release: &Release| Some(constraint_on(&self.requirements(address?, release)?, source));
        let requires = installed.or_else(|| required_by(&releases[selected?])).filter(holds_back)?;

        // Modules raise their upper bounds and do not lower them again, so a binary search is enough.
        let later = &releases[selected.unwrap_or(0)..];
        let later: Vec<_> = later.iter().filter(|release| release.version.pre.is_empty()).collect();
        let mut releases_known = !later.is_empty();
        let first = later.partition_point(|release| {
            let required = required_by(release);
            releases_known &= required.is_some();
            required.is_none_or(|constraint| holds_back(&constraint))
        });
        let first = later
            .get(first)
            .filter(|release| releases_known && required_by(release).is_some_and(|required| required.allows(to)));
        Some(Blocker {
            module: call.name.clone(),
            file: file.to_owned(),
            line: call.line,
            requires: requires.canonical(),
            first_allowing: first.map(|release| release.version.clone()),
            releases_known,
        })
    }

    fn releases(&mut self, address: &ModuleAddress) -> Vec<Release> {
        let ask = || {
            self.registry.module_releases(address).map_err(|failure| self.failures.push(failure)).unwrap_or_default()
        };
        self.releases.entry(address.clone()).or_insert_with(ask).clone()
    }

    fn requirements(&mut self, address: &ModuleAddress, release: &Release) -> Option<Requirements> {
        let fetch = || {
            let found = (self.terraform)().and_then(|terraform| download(&terraform, address, &release.version).ok());
            if found.is_none() {
                let what =
                    format!("does not say which providers {} needs, and it could not be downloaded", address.package);
                self.failures.push(Failure::Unusable { host: address.host.clone(), what });
            }
            found
        };
        let key = (address.clone(), release.version.clone());
        release.requirements.clone().or_else(|| self.downloaded.entry(key).or_insert_with(fetch).clone())
    }
}

/// The requirements of one release. Terraform downloads it, since it knows every way to deliver a module.
fn download(terraform: &Terraform, address: &ModuleAddress, version: &Version) -> Result<Requirements> {
    let scratch = Scratch::new()?;
    let below = address.subdirectory.as_ref().map_or(String::new(), |path| format!("//{path}"));
    let source = format!("{}/{}{below}", address.host, address.package);
    let call = serde_json::json!({"module": {"probe": {"source": source, "version": version}}});
    scratch.write("main.tf.json", call.to_string())?;
    Session::new(terraform, &Options::default(), &source, scratch.path()).run("get", &["-no-color"])?;
    let project = Project::load(scratch.path(), &LoadOptions::default())?;
    let caller = project.modules.iter().find(|module| module.dir == project.dir);
    let probe = caller.and_then(|caller| caller.calls.first()?.target);
    Ok(requirements(&project, probe.ok_or_else(|| Error::new("nothing was downloaded"))?))
}

/// The requirements of a module and of those below it.
fn requirements(project: &Project, module: ModuleId) -> Requirements {
    let required = project.below(module).into_iter().flat_map(|id| &project.modules[id].providers);
    let each = required.flat_map(|required| {
        let address =
            required.host.as_ref().map_or(required.source.clone(), |host| format!("{host}/{}", required.source));
        let constraints = required.constraints.iter().filter_map(|declared| Constraint::parse(&declared.text).ok());
        constraints.map(move |constraint| (short(&address).to_owned(), constraint))
    });
    each.collect()
}

fn constraint_on(requirements: &Requirements, source: &str) -> Constraint {
    let constraints =
        requirements.iter().filter(|(other, _)| other == source).map(|(_, constraint)| constraint.clone());
    constraints.fold(Constraint::default(), Constraint::and)
}
