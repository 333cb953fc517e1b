//! The modules under a directory, and how they call each other.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use globset::GlobSet;
use semver::Version;

use super::embedded::{Embedded, Form};
use super::manifest::Installed;
use super::overlay::Overlay;
use super::unit::{Doubt, SOURCE_CALL, Unit};
use crate::base::file::Bytes;
use crate::base::paths::relative;
use crate::hcl::{Block, Document, Item, ParseError};
use crate::model::provider_address::{OPENTOFU_REGISTRY, TERRAFORM_REGISTRY};
use crate::model::{Constraint, ModuleSource};

pub use crate::model::ModuleId;

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Files that match are not edited. The paths are relative to the directory of the run.
    pub exclude: Option<GlobSet>,
    pub roots: NamedRoots,
    /// Whether to look through the whole repository for units whose source is among the modules.
    pub finds_outer_units: bool,
    /// The `TF_DATA_DIR` of the roots whose settings give one.
    pub data_dirs: BTreeMap<PathBuf, PathBuf>,
    /// Another version of the code, to read in place of the disk.
    pub code: Option<Overlay>,
}

/// The directories that `[[root]]` entries match, by canonical path.
pub type NamedRoots = BTreeMap<PathBuf, Naming>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// By a glob, which may also match a module that lies among the roots.
    Glob,
    Exact,
}

#[derive(Debug)]
pub struct Project {
    /// A canonical path.
    pub dir: PathBuf,
    /// The repository around `dir`, or `dir` itself. Nothing outside it is edited.
    pub boundary: PathBuf,
    pub modules: Vec<Module>,
    /// The files that Terragrunt reads for the units, as they are on the disk.
    pub terragrunt_files: Vec<SourceFile>,
    pub doubts: Vec<Doubt>,
    /// For each entry module whose list of downloads cannot be read, that file's name and the reason.
    pub unread_manifests: BTreeMap<ModuleId, (String, String)>,
    pub(super) named_roots: NamedRoots,
}

#[derive(Debug)]
pub struct Module {
    /// A canonical path.
    pub dir: PathBuf,
    pub ownership: Ownership,
    /// Whether it is deployed. Other modules may call it all the same.
    pub is_root: bool,
    /// Whether it has a `backend` or `cloud` block.
    pub has_backend: bool,
    pub files: Vec<SourceFile>,
    /// The module's test files, which `files` leaves out.
    pub tests: Vec<SourceFile>,
    /// The variable files in or below the directory.
    pub variable_files: Vec<SourceFile>,
    pub calls: Vec<Call>,
    /// The calling module, and the index into its `calls`.
    pub callers: Vec<(ModuleId, usize)>,
    /// Declared providers, and those implied by a type or a provider block.
    pub providers: Vec<Requirement>,
    /// Where Terragrunt runs it: in its own directory, or in each copy that a stack makes. Empty for any other module.
    pub units: Vec<Unit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    /// The user's own code, which tfhop edits.
    Local,
    /// Local code that is ignored, excluded or outside the repository, and so is only read.
    Protected,
    /// Downloaded by `init`.
    Remote,
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    /// Absolute, with symlinks resolved. For embedded code it is only a key, and names nothing on the disk.
    pub path: PathBuf,
    /// Relative to the project's directory, with `/`.
    pub name: String,
    pub bytes: Bytes,
    /// False if the file is ignored, excluded or outside the repository.
    pub editable: bool,
    pub is_json: bool,
    /// Its blocks are merged into those of the other files.
    pub is_override: bool,
    /// Set for code that stands in a Terragrunt file, whose name it then has.
    pub embedded: Option<Arc<Embedded>>,
    pub(super) document: Result<Document, ParseError>,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub name: String,
    pub source: String,
    pub version: Option<String>,
    /// The release of `target`, if that comes from a registry.
    pub downloaded: Option<Version>,
    /// What `init` last downloaded for it in each entry module. The call may have been changed since.
    pub downloads: Vec<Downloaded>,
    /// `None` if it is missing, or remote and without a download that `init` would keep.
    pub target: Option<ModuleId>,
    /// Whether the call has `count` or `for_each`.
    pub repeated: bool,
    /// An index into the module's `files`.
    pub file: usize,
    pub line: usize,
}

#[derive(Clone, Debug)]
pub struct Downloaded {
    /// The entry module's directory, relative to the project's.
    pub root: String,
    pub source: Option<String>,
    /// Only a registry gives one.
    pub version: Option<Version>,
}

#[derive(Clone, Debug)]
pub struct Requirement {
    pub local_name: String,
    /// `None` where the source names no host.
    pub host: Option<String>,
    /// `namespace/type`, in lower case.
    pub source: String,
    /// From `required_providers` and from `version` in provider blocks.
    pub constraints: Vec<Declared>,
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub text: String,
    pub file: usize,
    pub line: usize,
}

impl Declared {
    /// `None` if the text is no constraint.
    pub fn constraint(&self) -> Option<Constraint> {
        Constraint::parse(&self.text).ok()
    }
}

impl SourceFile {
    /// For `.tf.json`, a read-only view in the shape of native syntax.
    pub fn document(&self) -> Result<&Document, &ParseError> {
        self.document.as_ref()
    }

    pub fn error(&self) -> Option<&ParseError> {
        self.document.as_ref().err()
    }

    /// The top-level blocks with their indexes; none if the file does not parse.
    pub fn blocks(&self) -> impl Iterator<Item = (usize, &Item, &Block)> {
        let items = self.document().into_iter().flat_map(|document| document.body.items.iter().enumerate());
        items.filter_map(|(index, item)| Some((index, item, item.as_block()?)))
    }

    pub fn line(&self, item: &Item) -> usize {
        self.document().map_or(1, |document| document.line(item.id))
    }

    /// The file on the disk that an edit goes to.
    pub fn disk_path(&self) -> &Path {
        self.embedded.as_ref().map_or(&self.path, |embedded| &embedded.host)
    }

    /// The name under which the rewriter reports it. That of embedded code is its own until the edits are written back.
    pub fn place(&self) -> String {
        let tag = &self.path.as_os_str().as_encoded_bytes()[self.disk_path().as_os_str().len()..];
        format!("{}{}", self.name, String::from_utf8_lossy(tag))
    }

    /// The key of some code that this file holds.
    pub(super) fn inner_path(&self, tag: &str) -> PathBuf {
        let mut path = self.path.clone();
        path.as_mut_os_string().push(format!("#{tag}"));
        path
    }

    /// Code that this file holds, as a file of its own.
    pub(super) fn holding(&self, path: PathBuf, form: Form, code: String, document: Document) -> Self {
        let embedded = Some(Arc::new(Embedded { host: self.path.clone(), form }));
        let (name, bytes, document) = (self.name.clone(), code.into_bytes().into(), Ok(document));
        Self { path, name, bytes, editable: self.editable, is_json: false, is_override: false, embedded, document }
    }
}

impl Call {
    /// Whether it stands for a unit's `source`, which Terraform runs as the root. It then adds nothing to addresses.
    pub fn is_unit_source(&self) -> bool {
        self.name.starts_with(SOURCE_CALL)
    }
}

impl Module {
    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        let blocks = self.files.iter().flat_map(SourceFile::blocks).map(|(.., block)| block);
        blocks.filter(|block| block.ident() == "variable").map(|block| block.label(0))
    }

    /// A call's name, and then the names that the module's `moved` blocks say it had before.
    pub fn names_of_call<'m>(&'m self, name: &'m str) -> Vec<&'m str> {
        let call_in = |block: &'m Block, end: &str| {
            let (root, steps) = block.body.value(end)?.chain();
            let names = Vec::from_iter(steps.into_iter().filter_map(|step| step.attribute_name()));
            (root.as_name() == Some("module") && names.len() == 1).then(|| names[0])
        };
        let blocks = self.files.iter().flat_map(SourceFile::blocks).filter(|(.., block)| block.ident() == "moved");
        let moves = Vec::from_iter(blocks.filter_map(|(.., block)| call_in(block, "from").zip(call_in(block, "to"))));
        let mut names = vec![name];
        while let Some((from, _)) = moves.iter().find(|(from, to)| names.contains(to) && !names.contains(from)) {
            names.push(from);
        }
        names
    }

    /// The module's requirements of the provider that has these addresses.
    pub fn required<'m>(&'m self, addresses: &[String]) -> impl Iterator<Item = &'m Requirement> {
        self.providers.iter().filter(|required| required.is_any_of(addresses))
    }

    pub fn uses(&self, addresses: &[String]) -> bool {
        self.required(addresses).next().is_some()
    }

    pub fn local_names(&self, addresses: &[String]) -> Vec<&str> {
        self.required(addresses).map(|required| required.local_name.as_str()).collect()
    }
}

impl Call {
    /// Whether `init` would keep this download for the call as it is written now.
    pub(super) fn is_served_by(&self, installed: &Installed) -> bool {
        let identity = |text: &str| ModuleSource::parse(text).map(|one| (one.package, one.subdirectory, one.reference));
        let (wanted, source) = (identity(&self.source), installed.source.as_deref().and_then(identity));
        let constraint = self.version.as_deref().and_then(|text| Constraint::parse(text).ok());
        wanted.zip(source).is_none_or(|(wanted, source)| wanted == source)
            && constraint.zip(installed.version()).is_none_or(|(constraint, version)| constraint.allows(&version))
    }
}

impl Requirement {
    /// Whether this is one of a pack's `addresses`.
    pub fn is_any_of(&self, addresses: &[String]) -> bool {
        let host = self.host.as_deref().filter(|h| !matches!(*h, TERRAFORM_REGISTRY | OPENTOFU_REGISTRY));
        addresses.iter().any(|address| match host {
            None => *address == self.source,
            Some(host) => address.split_once('/') == Some((host, &self.source)),
        })
    }
}

impl Project {
    /// `path` relative to the project's directory, with `/`; `.` for the directory itself.
    pub fn relative(&self, path: &Path) -> String {
        relative(&self.dir, path)
    }

    /// The modules that the unit's `source` names. The units of a stack may differ in it.
    pub fn sources_of(&self, unit: ModuleId) -> impl Iterator<Item = ModuleId> {
        self.modules[unit].calls.iter().filter(|call| call.is_unit_source()).filter_map(|call| call.target)
    }

    /// The units whose `source` names the module.
    pub fn units_of(&self, source: ModuleId) -> impl Iterator<Item = ModuleId> {
        let callers = self.modules[source].callers.iter();
        callers.filter(|&&(caller, call)| self.modules[caller].calls[call].is_unit_source()).map(|&(caller, _)| caller)
    }

    /// The groups of modules that call each other, or read each other's outputs as units. Nothing in one can read another.
    pub fn groups(&self) -> Vec<Vec<ModuleId>> {
        let mut is_seen = vec![false; self.modules.len()];
        let (mut groups, mut neighbours) = (Vec::new(), vec![Vec::new(); self.modules.len()]);
        for (id, module) in self.modules.iter().enumerate() {
            let read = module.units.iter().flat_map(|unit| &unit.dependencies).filter(|one| one.name.is_some());
            for other in read.filter_map(|dependency| dependency.module) {
                neighbours[id].push(other);
                neighbours[other].push(id);
            }
        }
        for first in 0..self.modules.len() {
            let (mut group, mut waiting) = (Vec::new(), vec![first]);
            while let Some(id) = waiting.pop() {
                if !std::mem::replace(&mut is_seen[id], true) {
                    let module = &self.modules[id];
                    let callers = module.callers.iter().map(|(caller, _)| *caller);
                    waiting.extend(module.calls.iter().filter_map(|call| call.target).chain(callers));
                    waiting.append(&mut neighbours[id]);
                    group.push(id);
                }
            }
            groups.extend((!group.is_empty()).then_some(group));
        }
        groups
    }

    /// `id` and every module below it.
    pub fn below(&self, id: ModuleId) -> BTreeSet<ModuleId> {
        let (mut found, mut waiting) = (BTreeSet::new(), vec![id]);
        while let Some(id) = waiting.pop() {
            if found.insert(id) {
                waiting.extend(self.modules[id].calls.iter().filter_map(|call| call.target));
            }
        }
        found
    }

    pub fn roots(&self) -> impl Iterator<Item = ModuleId> {
        (0..self.modules.len()).filter(|&id| self.modules[id].is_root)
    }

    /// `start` and every module below it, once for each chain of call names that leads there. Cycles are cut. A
    /// unit and its source have the same chain, and the source comes later.
    pub fn tree(&self, start: ModuleId) -> Vec<(Vec<&str>, ModuleId)> {
        let mut found = Vec::new();
        let mut waiting = vec![(Vec::new(), vec![start])];
        while let Some((names, chain)) = waiting.pop() {
            let id = chain[chain.len() - 1];
            let mut sources = BTreeSet::new();
            for call in self.modules[id].calls.iter().rev() {
                let is_new =
                    |target: &ModuleId| !chain.contains(target) && (!call.is_unit_source() || sources.insert(*target));
                if let Some(target) = call.target.filter(is_new) {
                    let name = (!call.is_unit_source()).then_some(call.name.as_str());
                    waiting.push(([&names[..], name.as_slice()].concat(), [&chain[..], &[target]].concat()));
                }
            }
            found.push((names, id));
        }
        found
    }
}
