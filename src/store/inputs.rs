//! The files that a plan may read: code, variable files, templates, archived directories and the like.
//!
//! A provider can open any path that it is given, so the list errs on the long side. Code that shows any sign of
//! reading files is taken to read everything below its modules, and whatever its text names outside them.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::bytes::Regex;

use crate::project::lockfile::LOCK_FILE;
use crate::project::walk::{FileRole, NEVER_ENTERED, is_tfhops, role_of};
use crate::project::{Module, ModuleId, Ownership, Project};

/// After this many files besides the code, no further directory is entered.
const MAX_FILES: usize = 10_000;

#[derive(Debug, Default)]
pub struct Inputs {
    /// The directories of which every entry is an input.
    pub dirs: BTreeSet<PathBuf>,
    /// Files, links, and directories that were not entered. The nearest to the code come first.
    pub files: Vec<PathBuf>,
    /// Whether the code makes absolute paths. They lead to the user's tree, even from a copy of it.
    pub has_absolute_paths: bool,
}

/// What the text of one module says about files.
struct Mentions<'a> {
    reads_files: bool,
    has_absolute_paths: bool,
    /// What its paths lead to, as seen from the module.
    named: BTreeSet<PathBuf>,
    /// Its paths that go up. Unless `path.module` stands before one, it starts at the root.
    upward: BTreeSet<&'a str>,
}

impl Inputs {
    /// The inputs of these entry modules and of the modules below them.
    pub fn of(project: &Project, entry_modules: impl IntoIterator<Item = ModuleId>) -> Self {
        let trees: Vec<_> = entry_modules.into_iter().map(|id| (id, project.below(id))).collect();
        let used: BTreeSet<ModuleId> = trees.iter().flat_map(|(_, tree)| tree).copied().collect();
        let mentions: BTreeMap<_, _> =
            used.par_iter().map(|&id| (id, Mentions::of(project, &project.modules[id]))).collect();
        let is_local = |module: &&Module| module.ownership != Ownership::Remote;

        let (mut inputs, mut waiting) = (Self::default(), VecDeque::new());
        for module in used.iter().map(|&id| &project.modules[id]).filter(is_local) {
            let own = entries(&module.dir).filter(|path| is_read_by_terraform(path));
            waiting.extend(own.chain(module.variable_files.iter().map(|file| file.path.clone())));
            waiting.extend(module.units.iter().flat_map(|unit| unit.reads.iter().cloned()));
        }
        // Many roots share their modules and their files' names.
        let mut searched = HashMap::new();
        let mut is_named = |id: ModuleId, path: &Path| {
            let key = (id, path.file_name().unwrap_or_default().to_owned());
            *searched.entry(key).or_insert_with(|| names(&project.modules[id], path))
        };
        for (root, tree) in &trees {
            let (dir, mut named) = (&project.modules[*root].dir, Vec::new());
            for mentions in tree.iter().map(|id| &mentions[id]) {
                named.extend(mentions.named.iter().cloned());
                named.extend(mentions.upward.iter().filter_map(|path| locate(project, dir, path)));
                inputs.has_absolute_paths |= mentions.has_absolute_paths;
            }
            let modules = || tree.iter().map(|&id| &project.modules[id]).filter(is_local);
            if !named.is_empty()
                || tree.iter().any(|id| mentions[id].reads_files)
                || entries(dir).any(|path| !is_code(&path) && tree.iter().any(|&id| is_named(id, &path)))
            {
                waiting.extend(named.into_iter().chain(modules().map(|module| module.dir.clone())));
            }
        }
        inputs.add(project, waiting);
        inputs
    }

    /// A file, or all that is in a directory.
    pub fn below(project: &Project, path: PathBuf) -> Self {
        let mut inputs = Self::default();
        inputs.add(project, VecDeque::from([path]));
        inputs
    }

    /// Adds these paths and what is below them, level by level.
    fn add(&mut self, project: &Project, mut waiting: VecDeque<PathBuf>) {
        let (mut seen, mut count) = (BTreeSet::new(), 0);
        while let Some(path) = waiting.pop_front() {
            if !seen.insert(path.clone()) {
                continue;
            }
            let Ok(kind) = fs::symlink_metadata(&path).map(|found| found.file_type()) else { continue };
            if kind.is_dir() && count < MAX_FILES && !NEVER_ENTERED.iter().any(|name| path.ends_with(name)) {
                waiting.extend(entries(&path).inspect(|path| count += usize::from(!is_code(path))));
                self.dirs.insert(path);
                continue;
            }
            let target = kind.is_symlink().then(|| dunce::canonicalize(&path).ok()).flatten();
            waiting.extend(target.filter(|target| is_within_reach(project, target)));
            self.files.push(path);
        }
    }

    /// Whether `path` is an input, or would be one if it existed.
    pub fn covers(&self, path: &Path) -> bool {
        path.ancestors().any(|dir| self.dirs.contains(dir)) || self.files.iter().any(|file| path.starts_with(file))
    }
}

impl<'a> Mentions<'a> {
    fn of(project: &Project, module: &'a Module) -> Self {
        static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [
                r#"(?-u)\b(file\w*|templatefile|abspath) *\(|\bpath\.(module|root|cwd)\b|"\./?""#,
                r"(?-u)abspath|path\.cwd",
                r#"(?-u)["/]\.\.(/[\w./-]*|")|"~?/[\w./-]+""#,
            ]
            .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
        });
        let [reader, absolute, path] = &*PATTERNS;
        let found = texts(module).flat_map(|text| path.find_iter(text));
        let paths = found.filter_map(|found| Some(str::from_utf8(found.as_bytes()).ok()?.trim_matches('"')));
        let paths: BTreeSet<_> = paths.filter(|path| module.calls.iter().all(|call| call.source != *path)).collect();
        let reads_files = texts(module).any(|text| reader.is_match(text));
        Self {
            reads_files,
            has_absolute_paths: reads_files && texts(module).any(|text| absolute.is_match(text)),
            named: paths.iter().filter_map(|path| locate(project, &module.dir, path)).collect(),
            upward: paths.into_iter().filter(|path| goes_up(path)).collect(),
        }
    }
}

fn goes_up(written: &str) -> bool {
    written.trim_start_matches('/').starts_with("..")
}

fn texts(module: &Module) -> impl Iterator<Item = &[u8]> {
    module.files.iter().chain(&module.variable_files).map(|file| &file.bytes[..])
}

/// Whether a string in the module starts with this file's name, as in `chart = "./web"`.
fn names(module: &Module, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let starts = [format!("\"{name}"), format!("\"./{name}")];
    texts(module).map(String::from_utf8_lossy).any(|text| starts.iter().any(|start| text.contains(start)))
}

/// What a path in the code leads to. It may be only the start of a template, so a relative one that leads nowhere
/// stands for the directory around it.
fn locate(project: &Project, base: &Path, written: &str) -> Option<PathBuf> {
    if goes_up(written) {
        let path = base.join(written.trim_start_matches('/'));
        let found = path.ancestors().find_map(|path| dunce::canonicalize(path).ok());
        return found.filter(|path| is_within_reach(project, path));
    }
    let path = written.strip_prefix("~/").map_or(Some(written.into()), |rest| Some(std::env::home_dir()?.join(rest)));
    // Most strings that start with a slash are no paths on this machine.
    dunce::canonicalize(path?).ok().filter(|path| path.is_file() || path.starts_with(&project.boundary))
}

/// The directories above the repository hold everything else that the user has.
fn is_within_reach(project: &Project, path: &Path) -> bool {
    !project.boundary.ancestors().skip(1).any(|above| above == path)
}

/// The entries of a directory, except states and what tools keep for themselves.
pub(super) fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let found = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path());
    BTreeSet::from_iter(found.filter(|path| path.to_str().is_some() && !is_kept_by_tools(path))).into_iter()
}

/// Whether the file is a state, a lock file or a tool's working directory. Those change without any edit.
pub fn is_kept_by_tools(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == LOCK_FILE || name.contains(".tfstate") || (name.starts_with('.') && NEVER_ENTERED.contains(&&*name))
}

pub(super) fn is_read_by_terraform(path: &Path) -> bool {
    matches!(role_of(path), Some(FileRole::Configuration | FileRole::Variables))
}

/// Whether the file is of a kind that an upgrade may write.
pub fn is_code(path: &Path) -> bool {
    path.ends_with(LOCK_FILE) || is_tfhops(path) || role_of(path).is_some_and(|role| role != FileRole::Other)
}
