//! Which release a call is on, which one the user means, and which one a provider upgrade calls for.

use std::collections::BTreeSet;

use semver::Version;

use super::fit::{Fit, ProviderTarget};
use super::listing::{Release, Releases};
use super::request::Request;
use crate::base::error::{Error, Result};
use crate::model::{SourceKind, VersionSpec};
use crate::registry::Failure;

/// The release that a call is on.
#[derive(Clone)]
pub struct Present {
    pub release: Release,
    /// Nothing is downloaded, and the constraint allows several majors.
    pub is_assumed: bool,
}

impl Releases<'_> {
    /// The downloaded release, or else the one that `init` would take for code that runs on the old providers. `None`
    /// if the call follows a branch, or if nothing says.
    pub fn present(&self, request: &Request, targets: &[ProviderTarget]) -> Option<Present> {
        let certain = |release| Some(Present { release, is_assumed: false });
        if request.source.kind == SourceKind::Git {
            return certain(self.selected(request)?);
        }
        let listing = self.list(request);
        if let Some(version) = request.on_disk.as_ref().and_then(|on_disk| on_disk.version.clone()) {
            return certain(self.named(request, &version));
        }
        let (selected, allowed) = (self.selected(request)?, request.allowed()?);
        let first_major = allowed.floor().map_or(0, |floor| floor.major);
        let is_listed = listing.releases.iter().any(|release| release.version == selected.version);
        if allowed.last_major() == Some(first_major) || (is_listed && selected.version.major == first_major) {
            return certain(selected);
        }
        let is_for_old_providers = |release: &&Release| {
            let stated = self.stated(request, release, request.submodule()).unwrap_or_default();
            targets.iter().all(|old| old.constraint_in(&stated).floor().is_none_or(|at| at.major <= old.from.major))
        };
        let mut candidates = listing.releases.iter().rev().filter(|release| allowed.allows(&release.version));
        Some(Present { release: candidates.find(is_for_old_providers).cloned().unwrap_or(selected), is_assumed: true })
    }

    /// The release that `--module` names: the newest of those that it covers which the providers are new enough for.
    pub fn resolve(
        &self,
        request: &Request,
        present: &Release,
        wanted: &VersionSpec,
        targets: &[ProviderTarget],
    ) -> Result<Release> {
        let (name, listing) = (&request.source.package, self.list(request));
        let covered = Vec::from_iter(listing.releases.iter().filter(|release| wanted.covers(&release.version)));
        // The packs know every release of a major up to their last.
        let is_skipped = |version: &Version| {
            let mut known = listing.releases.iter().map(|release| &release.version);
            version.pre.is_empty() && known.any(|known| known.major == version.major && known > version)
        };
        match (&listing.failure, wanted, &covered[..]) {
            (Some(failure @ Failure::NotFound(_)), ..) => {
                Err(Error::new(format!("there is no module {name}: {failure}")).hint("Check the call's `source`."))
            }
            (_, _, [.., newest]) => {
                let sound = self.sound(request, &covered);
                Ok(self.newest_not_ahead(request, present, &sound, targets).unwrap_or(newest).clone())
            }
            (Some(_), VersionSpec::Exact(version), _) if !is_skipped(version) => Ok(self.named(request, version)),
            (Some(failure), VersionSpec::Newest { .. }, _) => {
                Err(Error::new(format!("the newest {name} {wanted} is unknown: {failure}"))
                    .hint("Name a whole version, such as 4.1.0."))
            }
            _ => {
                let majors = BTreeSet::from_iter(listing.releases.iter().map(|release| release.version.major));
                let newest = majors.iter().rev().take(5).rev().filter_map(|&major| {
                    listing
                        .releases
                        .iter()
                        .rfind(|release| release.version.major == major && release.version.pre.is_empty())
                });
                let hint = match Vec::from_iter(newest.map(|release| release.version.to_string()))[..] {
                    [] => "It has no releases. A git source needs tags such as v1.2.0.".to_owned(),
                    ref versions => format!("The newest releases of its majors are {}.", versions.join(", ")),
                };
                Err(Error::new(format!("{name} has no release {wanted}")).hint(hint))
            }
        }
    }

    /// The newest release of the lowest major that works, from the present one on. The error says why there is none.
    pub fn needed(&self, request: &Request, present: &Release, targets: &[ProviderTarget]) -> Result<Release, String> {
        let listing = self.list(request);
        let later = Vec::from_iter(listing.releases.iter().filter(|release| release.version > present.version));
        let later = self.sound(request, &later);
        let mut last = None;
        for major in later.chunk_by(|a, b| a.version.major == b.version.major) {
            let release = self.newest_not_ahead(request, present, major, targets).unwrap_or(major[0]);
            match self.fit_after(request, present, release, targets) {
                Fit::Works => return Ok(release.clone()),
                Fit::Unknown(failure) => return Err(format!("Its later releases could not be judged: {failure}")),
                Fit::Ahead(why) => return Err(format!("No later release works either: {} {why}", release.version)),
                Fit::Behind(why) => last = Some(format!("{} {why}", release.version)),
                Fit::Missing => last = Some(format!("{} has no `{}`", release.version, request.submodule())),
            }
        }
        Err(match (last, &listing.failure) {
            (Some(why), _) => format!("No later release works either: {why}"),
            (None, Some(failure)) => format!("Its later releases are unknown: {failure}"),
            (None, None) => "It has no later release".to_owned(),
        })
    }

    /// The first release from the present one on whose code and constraints allow the providers, if there is one.
    /// `None` if that cannot be told.
    pub fn first_allowing(
        &self,
        request: &Request,
        present: &Release,
        targets: &[ProviderTarget],
    ) -> Option<Option<Version>> {
        let listing = self.list(request);
        let later = Vec::from_iter(listing.releases.iter().filter(|release| release.version >= present.version));
        let later = self.sound(request, &later);
        let mut is_known = later.len() > 1 || listing.failure.is_none();
        // A module that has caught up does not fall behind again, so a binary search is enough.
        let first = later.partition_point(|release| {
            let fit = self.fit_after(request, present, release, targets);
            is_known &= !matches!(fit, Fit::Unknown(_));
            matches!(fit, Fit::Behind(_) | Fit::Unknown(_))
        });
        let first = later.get(first).filter(|release| self.fit_after(request, present, release, targets) == Fit::Works);
        is_known.then(|| first.map(|release| release.version.clone()))
    }

    /// The fit of a later release, in the submodule that the packs take the call to.
    pub fn fit_after(&self, request: &Request, present: &Release, later: &Release, targets: &[ProviderTarget]) -> Fit {
        let submodule = self.submodule_after(request, request.submodule(), present, later);
        submodule.map_or(Fit::Missing, |submodule| self.fit(request, later, &submodule, targets))
    }

    /// Without pre-releases, and without those that the packs know to be broken.
    fn sound<'r>(&self, request: &Request, releases: &[&'r Release]) -> Vec<&'r Release> {
        let is_sound = |release: &&Release| {
            release.version.pre.is_empty() && self.defect(request, release, request.submodule()).is_none()
        };
        releases.iter().copied().filter(is_sound).collect()
    }

    fn newest_not_ahead<'r>(
        &self,
        request: &Request,
        present: &Release,
        releases: &[&'r Release],
        targets: &[ProviderTarget],
    ) -> Option<&'r Release> {
        let is_not_ahead = |release: &&Release| {
            let after = || self.submodule_after(request, request.submodule(), present, release);
            let is_ahead =
                |submodule: String| matches!(self.stated_fit(request, release, &submodule, targets), Fit::Ahead(_));
            targets.is_empty() || !after().is_some_and(is_ahead)
        };
        // Floors only rise, so a binary search is enough. It is seldom needed.
        let found = || releases[..releases.partition_point(is_not_ahead)].last().copied();
        releases.last().copied().filter(is_not_ahead).or_else(found)
    }
}
