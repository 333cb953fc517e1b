//! Lists the releases of a package, and downloads them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use semver::Version;

use super::code::Constraints;
use super::request::Request;
use super::tag::{self, Tag};
use crate::base::error::Result;
use crate::model::module_source::{with_reference, with_subdirectory};
use crate::model::provider_address::OPENTOFU_REGISTRY;
use crate::model::{ModuleSource, SourceKind, VersionSpec};
use crate::project::Project;
use crate::registry::{Failure, Registry};
use crate::rules::{self, Dependency, Library, Summary};
use crate::schema::interface::Interface;
use crate::terraform::{self, Download, Options, Terraform, without_credentials};

#[derive(Clone, Debug)]
pub struct Release {
    pub version: Version,
    /// For a git source, its tag.
    pub tag: Option<String>,
    pub commit: Option<String>,
    /// What the registry says that the submodule requires.
    pub published: Option<Constraints>,
}

impl Release {
    fn of(version: Version) -> Self {
        Self { version, tag: None, commit: None, published: None }
    }
}

/// The releases of one package, oldest first.
pub struct Listing {
    pub releases: Vec<Release>,
    /// Why the source did not answer. The releases are then those that the packs know.
    pub failure: Option<Failure>,
}

/// How to run Terraform and git.
pub struct Tools {
    /// The binary that the user named.
    pub terraform: Option<PathBuf>,
    pub options: Options,
    pub dir: PathBuf,
}

/// Answers that are worked out once.
pub(super) struct Memo<K, V>(RefCell<BTreeMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Ord, V: Clone> Memo<K, V> {
    /// `find` may ask the same memo for another key.
    pub fn get(&self, key: K, find: impl FnOnce() -> V) -> V {
        let known = self.0.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let found = find();
            self.0.borrow_mut().insert(key, found.clone());
            found
        })
    }
}

/// A package, its release, and the tag of that release.
type DownloadKey = (String, Version, Option<String>);
/// A module's packs, if it has any, and the problem with those that it ships.
type LoadedPacks = (Option<Arc<Dependency>>, Option<String>);

pub struct Releases<'a> {
    pub(super) library: &'a Library,
    /// The directories that `library` was opened with.
    pub(super) rule_dirs: &'a [PathBuf],
    registry: &'a Registry,
    /// `None` if neither Terraform nor the network may be used.
    tools: Option<Tools>,
    binaries: Memo<&'static str, Result<Terraform, String>>,
    listings: Memo<(&'static str, String, String), Rc<Listing>>,
    /// By repository, each tag with its commit.
    tags: Memo<String, Result<Vec<(String, String)>, Failure>>,
    downloads: Memo<DownloadKey, Result<Rc<Download>, Failure>>,
    known: Memo<String, Result<Rc<rules::Releases>>>,
    pub(super) packs: Memo<(String, Option<PathBuf>), Result<LoadedPacks>>,
    pub(super) interfaces: Memo<(PathBuf, bool), Option<Rc<Interface>>>,
    pub(super) code: Memo<PathBuf, Option<Rc<Project>>>,
    pub(super) breakages: Memo<(PathBuf, String, u64), Option<String>>,
}

impl<'a> Releases<'a> {
    pub fn new(library: &'a Library, rule_dirs: &'a [PathBuf], registry: &'a Registry, tools: Option<Tools>) -> Self {
        let (binaries, listings, tags, downloads, known, packs, interfaces, code, breakages) = Default::default();
        Self {
            library,
            rule_dirs,
            registry,
            tools,
            binaries,
            listings,
            tags,
            downloads,
            known,
            packs,
            interfaces,
            code,
            breakages,
        }
    }

    /// Why listings and downloads have failed so far.
    pub fn failures(&self) -> Vec<Failure> {
        let (listings, downloads) = (self.listings.0.borrow(), self.downloads.0.borrow());
        let failed = downloads.values().filter_map(|download| download.as_ref().err());
        listings.values().filter_map(|listing| listing.failure.as_ref()).chain(failed).cloned().collect()
    }

    /// Fails if what the packs say of the releases of a package that was asked about could not be read.
    pub fn check_packs(&self) -> Result<()> {
        self.known.0.borrow().values().find_map(|known| known.as_ref().err()).cloned().map_or(Ok(()), Err)
    }

    pub(super) fn summary<'l>(library: &'l Library, request: &Request) -> Option<&'l Summary> {
        library.module(&request.source.package).or_else(|| library.module(&request.source.published_as()?))
    }

    /// What the packs know of the package's releases.
    pub(super) fn known(&self, request: &Request) -> Option<Rc<rules::Releases>> {
        let summary = Self::summary(self.library, request)?;
        self.known.get(summary.name.clone(), || Ok(Rc::new(summary.releases()?))).ok()
    }

    pub fn list(&self, request: &Request) -> Rc<Listing> {
        let source = &request.source;
        // A registry describes each submodule, and a repository may tag each on its own.
        let part = format!("{}?{}", source.subdirectory, source.reference.as_deref().unwrap_or_default());
        self.listings.get((request.registry, source.package.clone(), part), || {
            let answer = match source.kind {
                SourceKind::Git => self.tagged(request),
                _ => self.published(request),
            };
            let failure = answer.as_ref().err().cloned();
            let mut releases = answer.unwrap_or_else(|_| {
                let known = self.known(request);
                let versions = known.iter().flat_map(|known| known.versions());
                versions.map(|version| self.unlisted(request, version)).collect()
            });
            releases.sort_by(|a, b| a.version.cmp(&b.version));
            releases.dedup_by(|a, b| a.version == b.version);
            Rc::new(Listing { releases, failure })
        })
    }

    /// The release with this version, listed or not.
    pub fn named(&self, request: &Request, version: &Version) -> Release {
        let listed = self.list(request).releases.iter().find(|release| release.version == *version).cloned();
        listed.unwrap_or_else(|| self.unlisted(request, version))
    }

    /// A release that its source has not confirmed. Its tag is taken to be spelled like the present one.
    fn unlisted(&self, request: &Request, version: &Version) -> Release {
        let present = request.source.reference.as_deref().and_then(Tag::parse);
        Release { tag: present.map(|tag| tag.spell(version)), ..Release::of(version.clone()) }
    }

    fn published(&self, request: &Request) -> Result<Vec<Release>, Failure> {
        let (host, address) = request.source.on_registry(request.registry);
        let listed = self.registry.module_releases(&host, address, &request.source.subdirectory)?;
        let release = |listed: crate::registry::Release| Release {
            published: listed.requirements.map(Constraints::from_iter),
            ..Release::of(listed.version)
        };
        Ok(listed.into_iter().map(release).collect())
    }

    fn ask_git(&self, source: &ModuleSource) -> Result<Vec<(String, String)>, Failure> {
        let tools = self.tools.as_ref().ok_or_else(|| Failure::Offline(source.package.clone()))?;
        let failed = |why: &str| Failure::Unusable {
            host: source.package.clone(),
            what: format!("does not list its tags ({})", without_credentials(why.lines().next().unwrap_or_default())),
        };
        let mut command = tag::command(&source.location);
        command.current_dir(&tools.dir).envs(&tools.options.env);
        let output = terraform::run_process(command, "git ls-remote", tools.options.timeout);
        let output = output.map_err(|error| failed(&error.to_string()))?;
        if !output.success {
            return Err(failed(&output.stderr));
        }
        Ok(tag::listed(&String::from_utf8_lossy(&output.stdout)))
    }

    /// The releases in the series of the present tag. Among tags of one version, those spelled like it come first.
    fn tagged(&self, request: &Request) -> Result<Vec<Release>, Failure> {
        let reference = request.source.reference.as_deref().unwrap_or_default();
        let listed = self.tags.get(request.source.package.clone(), || self.ask_git(&request.source))?;
        let mut tags =
            Vec::from_iter(listed.iter().filter_map(|(name, commit)| Some((Tag::parse(name)?, name, commit))));
        let pinned = || tags.iter().find(|(.., commit)| tag::is_commit(reference) && commit.starts_with(reference));
        let present = Tag::parse(reference).or_else(|| Some(pinned()?.0.clone()));
        tags.retain(|(tag, ..)| tag.series() == present.as_ref().map_or("", Tag::series));
        if tags.iter().any(|(tag, ..)| matches!(tag.version, VersionSpec::Exact(_))) {
            // The shorter tags then only follow these.
            tags.retain(|(tag, ..)| matches!(tag.version, VersionSpec::Exact(_)));
        }
        tags.sort_by_key(|(tag, ..)| present.as_ref().is_none_or(|present| present.prefix != tag.prefix));
        let release = |(tag, name, commit): (Tag, &String, &String)| Release {
            tag: Some(name.clone()),
            commit: Some(commit.clone()),
            ..Release::of(tag.version.lowest())
        };
        Ok(tags.into_iter().map(release).collect())
    }

    /// The release that a first `init` would download, as far as that can be told. `None` for a branch.
    pub(super) fn selected(&self, request: &Request) -> Option<Release> {
        let listing = self.list(request);
        let mut newest_first = listing.releases.iter().rev();
        if request.source.kind == SourceKind::Registry {
            let allowed = request.allowed()?;
            let listed = newest_first.find(|release| allowed.allows(&release.version)).cloned();
            // Online, a guess would be downloaded and judged in place of the release that is really used.
            let may_stand_in = |floor: &Version| match listing.failure {
                Some(Failure::Offline(_)) => true,
                Some(_) => !allowed.allows(&Version { patch: floor.patch + 1, ..floor.clone() }),
                None => false,
            };
            return listed.or_else(|| allowed.floor().filter(may_stand_in).map(Release::of));
        }
        let reference = request.source.reference.as_deref()?;
        let Some(tag) = Tag::parse(reference) else {
            let is_pinned = |release: &&Release| release.commit.as_ref().is_some_and(|id| id.starts_with(reference));
            return newest_first.find(is_pinned).filter(|_| tag::is_commit(reference)).cloned();
        };
        let listed = newest_first.find(|release| tag.version.covers(&release.version)).cloned();
        Some(Release { tag: Some(reference.to_owned()), ..listed.unwrap_or_else(|| Release::of(tag.version.lowest())) })
    }

    /// Whether the download that `init` left for the call is of this release.
    pub(super) fn is_on_disk(&self, request: &Request, release: &Release) -> bool {
        let Some(on_disk) = &request.on_disk else { return false };
        match request.source.reference.as_deref() {
            Some(reference) if request.source.kind == SourceKind::Git => {
                release.tag.as_deref() == Some(reference)
                    || release.commit.as_ref().is_some_and(|commit| commit.starts_with(reference))
            }
            _ => on_disk.version.as_ref() == Some(&release.version),
        }
    }

    /// The top of the release's package, on the disk or downloaded.
    pub fn package(&self, request: &Request, release: &Release) -> Result<PathBuf, Failure> {
        let name = &request.source.package;
        if let Some(dir) = request.package_on_disk().filter(|_| self.is_on_disk(request, release)) {
            return Ok(dir.to_owned());
        }
        let tools = self.tools.as_ref().ok_or_else(|| Failure::Offline(name.clone()))?;
        if let Some(unreachable @ Failure::Unreachable { .. }) = &self.list(request).failure {
            return Err(unreachable.clone());
        }
        let label = format!("{name} {}", release.version);
        let download = || {
            let terraform = self.binaries.get(request.registry, || find_binary(tools, request.registry))?;
            let top = with_subdirectory(&request.text, "");
            let (source, version) = match &release.tag {
                Some(tag) => (with_reference(&top, tag), None),
                None => (top, Some(&release.version)),
            };
            let download = Download::of(&terraform, &tools.options, &tools.dir, &label, &source, version);
            download.map(Rc::new).map_err(|error| error.to_string())
        };
        let failed = |why: String| Failure::Unusable {
            host: label.clone(),
            what: format!("cannot be downloaded: {}", Vec::from_iter(why.split_whitespace()).join(" ")),
        };
        let key = (name.clone(), release.version.clone(), release.tag.clone());
        Ok(self.downloads.get(key, || download().map_err(failed))?.dir.clone())
    }
}

/// The binary whose registry this is, unless the user named one.
fn find_binary(tools: &Tools, registry: &str) -> Result<Terraform, String> {
    let implied = (registry == OPENTOFU_REGISTRY).then(|| which::which("tofu").ok()).flatten();
    let named = tools.terraform.clone().or(implied);
    Terraform::find(named.as_deref(), &tools.dir, tools.options.timeout).map_err(|error| error.to_string())
}
