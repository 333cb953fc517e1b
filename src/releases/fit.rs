//! Whether one release works with the providers of a run, by its constraints and by its code.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use semver::Version;

use super::code::{self, Constraints, TERRAFORM};
use super::listing::{Release, Releases};
use super::request::Request;
use crate::model::Constraint;
use crate::project::Project;
use crate::registry::Failure;
use crate::rules::Dependency;

/// A module that calls downloads deeper than this most likely calls itself.
const MAX_NESTING: usize = 8;

/// One provider's change of version, as a call meets it.
#[derive(Clone)]
pub struct ProviderTarget {
    pub provider: Arc<Dependency>,
    pub from: Version,
    pub to: Version,
}

/// Each reason continues a sentence that starts with the release.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fit {
    Works,
    /// It is written for an older provider.
    Behind(String),
    /// It needs a newer provider.
    Ahead(String),
    /// It does not have the submodule.
    Missing,
    /// Neither the packs nor the registry know, and it is not at hand.
    Unknown(Failure),
}

impl ProviderTarget {
    /// The constraints on any of the provider's addresses.
    pub fn constraint_in(&self, constraints: &Constraints) -> Constraint {
        let own = self.provider.addresses.iter().filter_map(|address| constraints.get(address));
        own.cloned().fold(Constraint::default(), Constraint::and)
    }

    /// `None` if the constraints allow the target.
    pub fn judge(&self, constraints: &Constraints) -> Option<Fit> {
        let constraint = self.constraint_in(constraints);
        let reason = format!("requires {} `{}`", self.provider.name, constraint.canonical());
        match constraint.floor() {
            _ if constraint.allows(&self.to) => None,
            Some(floor) if floor > self.to => Some(Fit::Ahead(reason)),
            _ => Some(Fit::Behind(reason)),
        }
    }
}

impl Releases<'_> {
    /// What the submodule and the modules below it require. `Ok(None)` if the release has no such submodule.
    pub fn constraints(
        &self,
        request: &Request,
        release: &Release,
        submodule: &str,
    ) -> Result<Option<Constraints>, Failure> {
        match self.stated(request, release, submodule) {
            Some(stated) if !self.is_on_disk(request, release) => Ok(Some(stated)),
            _ => {
                let code = self.code_of(request, release, submodule, 0)?;
                Ok(code.map(|code| code::constraints(code.iter().flat_map(|part| &part.modules))))
            }
        }
    }

    /// What the packs or the registry say that it requires.
    pub(super) fn stated(&self, request: &Request, release: &Release, submodule: &str) -> Option<Constraints> {
        let known = self.known(request).and_then(|known| {
            let listed = known.requirements(&release.version, submodule)?;
            Some(
                listed
                    .providers
                    .clone()
                    .into_iter()
                    .chain([(TERRAFORM.to_owned(), listed.terraform.clone())])
                    .collect(),
            )
        });
        known.or_else(|| release.published.clone().filter(|_| submodule == request.submodule()))
    }

    /// Why the packs say that the release fails with every provider.
    pub fn defect(&self, request: &Request, release: &Release, submodule: &str) -> Option<String> {
        let known = self.known(request)?;
        let broken = known.broken(&release.version, submodule).find(|broken| broken.providers.is_empty())?;
        Some(broken.reason.clone())
    }

    /// The fit by constraints alone, which spares a download where the packs or the registry state them.
    pub(super) fn stated_fit(
        &self,
        request: &Request,
        release: &Release,
        submodule: &str,
        targets: &[ProviderTarget],
    ) -> Fit {
        match self.constraints(request, release, submodule) {
            Ok(Some(constraints)) => targets.iter().find_map(|target| target.judge(&constraints)).unwrap_or(Fit::Works),
            Ok(None) => Fit::Missing,
            Err(failure) => Fit::Unknown(failure),
        }
    }

    pub fn fit(&self, request: &Request, release: &Release, submodule: &str, targets: &[ProviderTarget]) -> Fit {
        match self.stated_fit(request, release, submodule, targets) {
            Fit::Works => targets.iter().find_map(|target| self.code_fit(request, release, submodule, target)),
            other => Some(other),
        }
        .unwrap_or(Fit::Works)
    }

    /// `None` if nothing is known against the release's code.
    fn code_fit(&self, request: &Request, release: &Release, submodule: &str, target: &ProviderTarget) -> Option<Fit> {
        let (name, known) = (&target.provider.name, self.known(request));
        let mut broken = known.iter().flat_map(|known| known.broken(&release.version, submodule));
        let fails = |providers: &Constraints| {
            target
                .provider
                .addresses
                .iter()
                .filter_map(|address| providers.get(address))
                .any(|on| on.allows(&target.to))
        };
        if let Some(broken) = broken.find(|broken| fails(&broken.providers)) {
            return Some(Fit::Behind(format!(
                "fails on {name} {} ({})",
                target.to,
                broken.reason.trim_end_matches('.')
            )));
        }
        let stated = self.constraints(request, release, submodule).ok()??;
        let written_for = target.constraint_in(&stated).floor().map_or(0, |floor| floor.major);
        let crossed = target.from.major.max(written_for) + 1..=target.to.major;
        if crossed.is_empty() {
            return None;
        }
        let code = self.code_of(request, release, submodule, 0).ok()??;
        // What is stated leaves out the downloads that the module calls.
        target.judge(&code::constraints(code.iter().flat_map(|part| &part.modules))).or_else(|| {
            crossed.flat_map(|major| code.iter().map(move |part| (major, part))).find_map(|(major, part)| {
                let key = (part.modules[0].dir.clone(), name.clone(), major);
                let find = || code::breakage(part, &code::breaking_part(&target.provider, major)?);
                let place = self.breakages.get(key, find)?;
                Some(Fit::Behind(format!("has code that {name} {major} does not accept: {place}")))
            })
        })
    }

    /// The submodule with its local modules, and the same for each download that they call.
    fn code_of(
        &self,
        request: &Request,
        release: &Release,
        submodule: &str,
        depth: usize,
    ) -> Result<Option<Vec<Rc<Project>>>, Failure> {
        let package = self.package(request, release)?;
        let Some(own) = self.read(&package, &package.join(submodule)) else { return Ok(None) };
        let mut found = vec![own.clone()];
        match request.on_disk.as_ref().filter(|_| self.is_on_disk(request, release)) {
            Some(on_disk) => found.extend(on_disk.nested.iter().filter_map(|dir| self.read(dir, dir))),
            None => {
                let calls = own.modules.iter().flat_map(|module| &module.calls).filter(|_| depth < MAX_NESTING);
                for nested in calls.filter_map(|call| Request::of(&own, call, request.registry)) {
                    let selected = self.selected(&nested);
                    let code = selected.map(|selected| self.code_of(&nested, &selected, nested.submodule(), depth + 1));
                    found.extend(code.into_iter().flatten().flatten().flatten());
                }
            }
        }
        Ok(Some(found))
    }

    fn read(&self, package: &Path, dir: &Path) -> Option<Rc<Project>> {
        let read = || Project::of_download(package, dir).ok().filter(|code| !code.modules[0].files.is_empty());
        self.code.get(PathBuf::from(dir), || read().map(Rc::new))
    }
}
