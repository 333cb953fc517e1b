//! Which releases `init` last downloaded for a call. They are the best evidence of what its states were made with.

use semver::Version;

use super::listing::Releases;
use super::request::Request;
use super::tag::Tag;
use crate::model::{ModuleSource, VersionSpec};
use crate::project::{Call, Downloaded};

impl Releases<'_> {
    /// The downloads of the request's package whose release can be told, oldest first, each with its root.
    pub fn downloaded<'c>(
        &self,
        request: &Request,
        downloads: impl IntoIterator<Item = &'c Downloaded>,
    ) -> Vec<(Version, &'c str)> {
        let from_git = |download: &Downloaded| {
            let source = ModuleSource::parse(download.source.as_ref()?)?;
            let is_comparable = source.package == request.source.package && source.reference.is_some();
            let reference = is_comparable.then_some(source.reference)?;
            let source = ModuleSource { reference, ..request.source.clone() };
            Some(self.selected(&Request { source, ..request.clone() })?.version)
        };
        let release = |download: &'c Downloaded| {
            Some((named_release(&request.source, download).or_else(|| from_git(download))?, download.root.as_str()))
        };
        let mut found = Vec::from_iter(downloads.into_iter().filter_map(release));
        found.sort();
        found.dedup();
        found
    }
}

/// The oldest release among the call's downloads that name theirs, with its root.
pub fn oldest_download(call: &Call) -> Option<(Version, &str)> {
    let source = ModuleSource::parse(&call.source)?;
    call.downloads.iter().filter_map(|download| Some((named_release(&source, download)?, download.root.as_str()))).min()
}

/// The finding's text for a call whose upgrade starts at `from`, although a root last downloaded an earlier release.
pub fn left_behind(from: &Version, (old, root): &(Version, &str), program: &str) -> String {
    let place = if *root == "." { String::new() } else { format!(" in `{root}`") };
    format!(
        "The call asks for {from}, and its download is still of {old}{place}. If that is what is deployed, the way from \
         there got no rules, and a plan takes its changes for drift: undo, and run again with `--base` and the commit \
         before the version was raised. If {from} is deployed, run `{program} init`."
    )
}

fn named_release(wanted: &ModuleSource, download: &Downloaded) -> Option<Version> {
    let source = download.source.as_deref().and_then(ModuleSource::parse);
    if source.as_ref().is_some_and(|source| !source.is_same_package(wanted)) {
        return None;
    }
    download.version.clone().or_else(|| match Tag::parse(&source?.reference?)?.version {
        VersionSpec::Exact(version) => Some(version),
        VersionSpec::Newest { .. } => None,
    })
}
