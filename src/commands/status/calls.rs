//! The calls of downloaded modules: the release that each is on, the hops that it blocks, and the release that they need.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;
use serde::Serialize;

use super::Row;
use crate::base::error::Result;
use crate::model::ModuleSource;
use crate::project::{Call, EntryModule, ModuleId, Ownership, Project};
use crate::releases::{self, Fit, ProviderTarget, Release, Releases, Request};
use crate::rules::Dependency;

#[derive(Debug, Serialize)]
pub struct CallStatus {
    #[serde(skip)]
    pub caller: ModuleId,
    /// The call's name.
    pub module: String,
    pub file: String,
    pub line: usize,
    /// The package, as `--module` takes it.
    pub address: String,
    pub present: Option<Version>,
    /// The release that the last hop of each provider calls for, which is `present` if that works. `None` if no release
    /// does, or if that cannot be told.
    pub needed: Option<Version>,
    pub newest: Option<Version>,
}

#[derive(Debug, Serialize)]
pub struct Blocker {
    /// The call's name.
    pub module: String,
    pub file: String,
    pub line: usize,
    /// What the module asks of the provider.
    pub requires: String,
    /// What is wrong with its code, where `requires` allows the hop.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// `None`: no release allows the hop, or that cannot be told.
    pub first_allowing: Option<Version>,
    /// The release that `upgrade` would move the call to.
    pub needed: Option<Version>,
    /// The module's releases could be looked at.
    pub releases_known: bool,
}

/// One call in one entry module.
struct Examined<'a> {
    project: &'a Project,
    releases: &'a Releases<'a>,
    call: &'a Call,
    file: &'a str,
    /// `None` for a source that has no releases.
    request: Option<Request>,
    present: Option<Release>,
}

/// Fills each hop's `blocked_by`, and returns the calls of each entry module.
pub(super) fn find(
    project: &Project,
    entry_modules: &[EntryModule],
    releases: &Releases,
    rows: &mut [Row],
) -> Result<BTreeMap<ModuleId, Vec<CallStatus>>> {
    let (mut found, mut loaded) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::new());
    let mut by_entry = BTreeMap::<_, Vec<_>>::new();
    rows.iter_mut().for_each(|row| by_entry.entry(row.usage.entry_module.id).or_default().push(row));
    for entry in entry_modules {
        let own = entry.tree.iter().filter(|&&id| project.modules[id].ownership != Ownership::Remote);
        let calls = own.flat_map(|&id| project.modules[id].calls.iter().map(move |call| (call, id)));
        let calls = Vec::from_iter(calls.filter_map(|(call, id)| Some((call, id, ModuleSource::parse(&call.source)?))));
        let (mut rows, mut last_hops) = (by_entry.remove(&entry.id).unwrap_or_default(), Vec::new());
        rows.retain(|row| !calls.is_empty() && !row.status.hops.is_empty());
        for row in &rows {
            if !loaded.contains_key(&row.source) {
                let packs = row.packs.map(|packs| packs.load()).transpose()?;
                loaded.insert(row.source.clone(), packs.unwrap_or_else(|| Dependency::without_packs(&row.source)));
            }
            let (provider, last) =
                (Arc::clone(&loaded[&row.source]), row.status.hops[row.status.hops.len() - 1].to.clone());
            last_hops.push(ProviderTarget {
                provider,
                from: row.status.current.clone().unwrap_or(last.clone()),
                to: last,
            });
        }
        for (call, caller, source) in calls {
            let file = &project.modules[caller].files[call.file].name;
            let request = Request::of(project, call, entry.registry);
            let present = request.as_ref().and_then(|request| Some(releases.present(request, &last_hops)?.release));
            let examined = Examined { project, releases, call, file, request, present };
            for (row, last) in rows.iter_mut().zip(&last_hops) {
                for hop in &mut row.status.hops {
                    hop.blocked_by.extend(examined.blocker(ProviderTarget { to: hop.to.clone(), ..last.clone() }));
                }
            }
            found.entry(entry.id).or_default().push(examined.status(caller, source.package, &last_hops));
        }
    }
    releases.check_packs().map(|()| found)
}

impl Examined<'_> {
    fn status(&self, caller: ModuleId, address: String, targets: &[ProviderTarget]) -> CallStatus {
        let listing = self.request.as_ref().map(|request| self.releases.list(request));
        let newest =
            listing.iter().flat_map(|listing| &listing.releases).rfind(|release| release.version.pre.is_empty());
        CallStatus {
            caller,
            module: self.call.name.clone(),
            file: self.file.to_owned(),
            line: self.call.line,
            address,
            present: self.present.as_ref().map(|release| release.version.clone()),
            needed: self.needed(targets),
            newest: newest.map(|release| release.version.clone()),
        }
    }

    fn needed(&self, targets: &[ProviderTarget]) -> Option<Version> {
        let (request, present) = self.request.as_ref().zip(self.present.as_ref())?;
        match (!targets.is_empty()).then(|| self.releases.fit(request, present, request.submodule(), targets)) {
            None | Some(Fit::Works) => Some(present.version.clone()),
            Some(Fit::Behind(_)) => Some(self.releases.needed(request, present, targets).ok()?.version),
            Some(_) => None,
        }
    }

    fn blocker(&self, target: ProviderTarget) -> Option<Blocker> {
        let (releases, targets, known) =
            (self.releases, std::slice::from_ref(&target), self.request.as_ref().zip(self.present.as_ref()));
        let on_disk = LazyCell::new(|| {
            let below = self.call.target.into_iter().flat_map(|id| self.project.below(id));
            releases::constraints(below.map(|id| &self.project.modules[id]))
        });
        let fit = known.map(|(request, present)| releases.fit(request, present, request.submodule(), targets));
        let Fit::Behind(why) = fit.or_else(|| target.judge(&on_disk))? else { return None };
        let stated =
            known.and_then(|(request, present)| releases.constraints(request, present, request.submodule()).ok()?);
        let requires = target.constraint_in(stated.as_ref().unwrap_or_else(|| &on_disk));
        let first = known.and_then(|(request, present)| releases.first_allowing(request, present, targets));
        Some(Blocker {
            module: self.call.name.clone(),
            file: self.file.to_owned(),
            line: self.call.line,
            fault: requires.allows(&target.to).then_some(why),
            requires: requires.canonical(),
            releases_known: first.is_some(),
            first_allowing: first.flatten(),
            needed: self.needed(targets),
        })
    }
}
