//! What a call asks for.

use std::path::{Path, PathBuf};

use semver::Version;

use crate::model::{Constraint, ModuleSource, SourceKind};
use crate::project::{Call, ModuleId, Project, is_local_source};

#[derive(Clone)]
pub struct Request {
    /// The `source` as written, which may hold credentials.
    pub text: String,
    pub source: ModuleSource,
    /// The `version` as written.
    pub constraint: Option<String>,
    /// The host of a registry source that names none.
    pub registry: &'static str,
    pub on_disk: Option<OnDisk>,
}

/// The download that `init` would keep for a call.
#[derive(Clone)]
pub struct OnDisk {
    /// A git source has none.
    pub version: Option<Version>,
    pub dir: PathBuf,
    /// The directories of the downloads that it calls in turn.
    pub nested: Vec<PathBuf>,
}

impl Request {
    /// `None` for a source that has no releases, such as a local path or an archive.
    pub fn of(project: &Project, call: &Call, registry: &'static str) -> Option<Self> {
        let source = ModuleSource::parse(&call.source).filter(|source| source.kind != SourceKind::Other)?;
        let on_disk = |id: ModuleId| {
            let calls = project.below(id).into_iter().flat_map(|id| &project.modules[id].calls);
            let nested = calls.filter(|call| !is_local_source(&call.source)).filter_map(|call| call.target);
            OnDisk {
                version: call.downloaded.clone(),
                dir: project.modules[id].dir.clone(),
                nested: nested.map(|id| project.modules[id].dir.clone()).collect(),
            }
        };
        let (text, constraint) = (call.source.clone(), call.version.clone());
        Some(Self { text, source, constraint, registry, on_disk: call.target.map(on_disk) })
    }

    /// The submodule as packs spell it.
    pub fn submodule(&self) -> &str {
        if self.source.subdirectory.is_empty() { "." } else { &self.source.subdirectory }
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.allowed().is_some_and(|allowed| allowed.allows(version))
    }

    /// Whether the constraint allows a release from which the way to `version` may break a call.
    pub fn allows_break_before(&self, version: &Version) -> bool {
        let floor = self.allowed().and_then(|allowed| allowed.floor());
        super::tag::may_break(&floor.unwrap_or(Version::new(0, 0, 0)), version)
    }

    /// `None` if Terraform would refuse it.
    pub(super) fn allowed(&self) -> Option<Constraint> {
        Constraint::parse(self.constraint.as_deref().unwrap_or_default()).ok()
    }

    /// The top of the package that is on the disk.
    pub(super) fn package_on_disk(&self) -> Option<&Path> {
        self.on_disk.as_ref()?.dir.ancestors().nth(Path::new(&self.source.subdirectory).iter().count())
    }
}
