//! A private copy of a root, its modules and the tree around them.
//!
//! The copy repeats the whole absolute path, so that `../` leads where it does in the original. Files are copied,
//! because a data source may write beside the code; what is too large or belongs to other roots is linked.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::functions::Functions;
use super::own_modules;
use crate::hcl::Document;
use crate::project::lockfile::LOCK_FILE;
use crate::project::walk::{FileRole, UNIT_FILE, role_of};
use crate::project::{ModuleId, Overlay, Project, is_configuration};
use crate::store::{Inputs, is_code};
use crate::terraform::{Error, STATE_FILES, Scratch};

/// Directories that tools work in. Those of the modules, and of the directories above them, are left out.
const WORKING_DIRS: [&str; 3] = [".terraform", ".tfhop", ".terragrunt-cache"];
/// Outside a repository, `file("../x")` may reach above every module.
const LEVELS_ABOVE: usize = 2;
const MAX_TEMPLATE_BYTES: u64 = 1 << 20;

/// How much may still be copied. What does not fit is linked.
#[derive(Clone, Copy, Debug)]
struct Budget {
    files: usize,
    bytes: u64,
}

const FOR_MODULES: Budget = Budget { files: 10_000, bytes: 256 << 20 };
const FOR_SURROUNDINGS: Budget = Budget { files: 1_000, bytes: 32 << 20 };

/// The part of the user's tree that Terragrunt gets a copy of.
#[derive(Debug)]
pub struct Extent {
    /// The directory around all the others.
    pub base: PathBuf,
    /// The unit's directory and its local modules.
    pub modules: BTreeSet<PathBuf>,
    /// The directories that are known to matter to the unit, and all others with code in them. None becomes a link.
    pub named: BTreeSet<PathBuf>,
    pub shared: Arc<BTreeSet<PathBuf>>,
}

#[derive(Debug)]
pub struct Sandbox {
    pub scratch: Scratch,
    /// The original directories of the root and its local modules.
    modules: BTreeSet<PathBuf>,
    /// The highest original directory that the copy has entries of.
    highest_dir: PathBuf,
    /// For `.git` and the working directories inside what is copied. An archive or a `fileset()` includes them.
    for_tools: Budget,
    functions: Functions,
}

impl Sandbox {
    /// Copies everything but the modules' own code, which [`Sandbox::write_modules`] writes.
    pub fn new(project: &Project, root: ModuleId, code: &Overlay) -> Result<Self, Error> {
        let modules: BTreeSet<_> = own_modules(project, root).map(|module| module.dir.clone()).collect();
        let holds_all = |dir: &&Path| modules.iter().all(|module| module.starts_with(dir));
        let base = project.boundary.ancestors().find(holds_all).unwrap_or(&project.boundary);
        let mut sandbox = Self::empty(base, modules.clone())?;

        let others = project.modules.iter().map(|module| module.dir.as_path());
        let others: HashSet<&Path> = others.filter(|dir| !sandbox.modules.contains(*dir)).collect();
        // Another module's code is of no use here, but the files beside it may be.
        let is_foreign = |path: &Path| {
            is_code(path)
                && role_of(path) != Some(FileRole::Variables)
                && path.parent().is_some_and(|dir| others.contains(dir))
        };
        let overlaid = code.0.keys().filter(|path| path.starts_with(base) && !is_foreign(path));
        let leaves = modules.iter().map(PathBuf::as_path).chain(overlaid.filter_map(|path| path.parent()));
        let real_dirs: BTreeSet<&Path> =
            leaves.flat_map(Path::ancestors).filter(|dir| dir.starts_with(&sandbox.highest_dir)).collect();

        let (mut for_modules, mut for_surroundings) = (FOR_MODULES, FOR_SURROUNDINGS);
        // Deepest first: what is nearest to the code gets the budget.
        for &dir in real_dirs.iter().rev() {
            fs::create_dir_all(sandbox.path_of(dir)).map_err(Error::at(dir))?;
            let (is_module, is_root) = (sandbox.modules.contains(dir), dir == project.modules[root].dir);
            let budget = if is_module { &mut for_modules } else { &mut for_surroundings };
            for path in fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()) {
                let is = |names: &[&str]| names.iter().any(|name| path.ends_with(name));
                let is_code = is_module && (is_configuration(&path) || is(&[LOCK_FILE]));
                let is_omitted = is(&WORKING_DIRS) || (is_root && is(&STATE_FILES));
                if is_code || is_omitted || real_dirs.contains(path.as_path()) || code.0.contains_key(&path) {
                    continue;
                }
                let may_copy = dir.starts_with(base) && !others.contains(path.as_path());
                sandbox.copy_or_link(&path, may_copy.then_some(&mut *budget), is_module)?;
            }
        }
        let overlaid = code.0.iter().filter(|(path, _)| path.parent().is_some_and(|dir| real_dirs.contains(dir)));
        for (path, bytes) in overlaid.filter_map(|(path, bytes)| Some((path, bytes.as_ref()?))) {
            sandbox.write(path, bytes)?;
        }
        let mut files = project.below(root).into_iter().flat_map(|id| &project.modules[id].files);
        if files.any(|file| String::from_utf8_lossy(&file.bytes).contains("templatefile")) {
            let inputs = Inputs::of(project, [root]).files;
            sandbox.add_templates(inputs.into_iter().filter(|path| !is_code(path)).collect())?;
        }
        Ok(sandbox)
    }

    /// Copies a tree for Terragrunt to work in, without its caches and generated stacks.
    pub fn for_terragrunt(extent: &Extent, code: &Overlay) -> Result<Self, Error> {
        let mut sandbox = Self::empty(&extent.base, extent.modules.clone())?;
        let laid = code.0.iter().filter(|(path, _)| path.starts_with(&extent.base));
        let laid = Vec::from_iter(laid.filter_map(|(path, bytes)| Some((path, bytes.as_ref()?))));
        let leaves = extent.named.iter().chain(extent.shared.iter()).map(PathBuf::as_path);
        let is_gone = |dir: &Path| dir.ancestors().any(|dir| code.0.get(dir).is_some_and(Option::is_none));
        let leaves = leaves.filter(|dir| !is_gone(dir)).chain(laid.iter().filter_map(|(path, _)| path.parent()));
        let real_dirs: BTreeSet<&Path> =
            leaves.flat_map(Path::ancestors).filter(|dir| dir.starts_with(&sandbox.highest_dir)).collect();

        let (mut for_modules, mut for_surroundings) = (FOR_MODULES, FOR_SURROUNDINGS);
        for &dir in real_dirs.iter().rev() {
            fs::create_dir_all(sandbox.path_of(dir)).map_err(Error::at(dir))?;
            // Terragrunt may generate any file in a unit's directory, and would write through a link.
            let is_unit = dir.join(UNIT_FILE).exists();
            let is_near = extent.named.contains(dir);
            let budget = if is_near { &mut for_modules } else { &mut for_surroundings };
            for path in fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()) {
                let mut omitted = WORKING_DIRS
                    .iter()
                    .chain(STATE_FILES.iter().filter(|_| extent.modules.contains(dir)))
                    .chain(&[".terragrunt-stack"]);
                if omitted.any(|name| path.ends_with(name))
                    || real_dirs.contains(path.as_path())
                    || code.0.contains_key(&path)
                {
                    continue;
                }
                let is_small =
                    || path.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_TEMPLATE_BYTES);
                if role_of(&path) == Some(FileRole::Other) && path.is_file() && !path.is_symlink() {
                    let bytes = fs::read(&path).map_err(Error::at(&path))?;
                    sandbox.write(&path, without_download_dir(&bytes).as_deref().unwrap_or(&bytes))?;
                } else if dir.starts_with(&extent.base) && (is_code(&path) || (is_unit && is_small())) {
                    sandbox.copy(&path, &sandbox.path_of(&path)).map_err(Error::at(&path))?;
                } else {
                    sandbox.copy_or_link(&path, dir.starts_with(&extent.base).then_some(&mut *budget), is_near)?;
                }
            }
        }
        for (path, bytes) in laid {
            let defused = (role_of(path) == Some(FileRole::Other)).then(|| without_download_dir(bytes)).flatten();
            sandbox.write(path, defused.as_deref().unwrap_or(bytes))?;
        }
        Ok(sandbox)
    }

    pub fn empty(base: &Path, modules: BTreeSet<PathBuf>) -> Result<Self, Error> {
        let highest_dir = base.ancestors().take(LEVELS_ABOVE + 1).last().unwrap_or(base).to_owned();
        let (scratch, original_root) = (Scratch::new()?, base.ancestors().last().unwrap_or(base).to_owned());
        let copied_root = scratch.path_of(&original_root);
        let functions = Functions { original_root, copied_root, keeps_abspath: false, templates: None };
        Ok(Self { scratch, modules, highest_dir, for_tools: FOR_SURROUNDINGS, functions })
    }

    /// Copies what fits the budget, and links the rest. Where links are not allowed, only what `is_needed` is copied.
    fn copy_or_link(&mut self, path: &Path, budget: Option<&mut Budget>, is_needed: bool) -> Result<(), Error> {
        let copy = self.path_of(path);
        if !path.ends_with(".git") && budget.is_some_and(|budget| budget.try_spend(path)) {
            return self.copy(path, &copy).map_err(Error::at(path));
        }
        match Scratch::link(path, &copy) {
            Err(error) if is_needed => self.copy(path, &copy).map_err(|_| Error::at(path)(error)),
            _ => Ok(()),
        }
    }

    /// Where an original path is in the copy.
    pub fn path_of(&self, original: &Path) -> PathBuf {
        self.scratch.path_of(original)
    }

    /// Replaces the modules' configuration files with those of `code`.
    pub fn write_modules(&self, code: &Overlay) -> Result<(), Error> {
        for dir in &self.modules {
            let present = fs::read_dir(self.path_of(dir)).map_err(Error::at(dir))?.flatten().map(|entry| entry.path());
            for stale in present.filter(|path| is_configuration(path) && path.is_file()) {
                fs::remove_file(&stale).map_err(Error::at(&stale))?;
            }
            for (path, bytes) in code.module_files(dir).map_err(Error::at(dir))? {
                self.write(&path, self.functions.in_code(&path, &bytes).as_deref().unwrap_or(&bytes))?;
            }
        }
        Ok(())
    }

    /// Writes the copy of `original`, which must be in a directory that was copied and not linked, such as a module's.
    /// A link at that path is replaced, never followed.
    pub fn write(&self, original: &Path, bytes: &[u8]) -> Result<(), Error> {
        let copy = self.path_of(original);
        let _ = fs::remove_file(&copy);
        let copy = self.scratch.write(copy, bytes)?;
        // A script has to stay executable, and an archive stores each file's mode.
        if let Ok(found) = fs::metadata(original).map(|found| found.permissions())
            && cfg!(unix)
            && original.is_file()
            && !original.ends_with(LOCK_FILE)
        {
            fs::set_permissions(&copy, found).map_err(Error::at(&copy))?;
        }
        Ok(())
    }

    /// Fails if a chain of links led `init` back to the original of a module, whose code is another version's.
    pub fn check_modules(&self, root: &Path) -> Result<(), Error> {
        let manifest = fs::read(root.join(".terraform").join("modules").join("modules.json")).unwrap_or_default();
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).unwrap_or_default();
        let used = manifest["Modules"].as_array().into_iter().flatten().filter_map(|module| module["Dir"].as_str());
        match used.filter_map(|dir| dunce::canonicalize(root.join(dir)).ok()).find(|dir| self.modules.contains(dir)) {
            Some(dir) => Err(Error::unusable(
                dir.display(),
                "is called by a path that leads out of the rehearsal's copy. Call it by a plain relative path",
            )),
            None => Ok(()),
        }
    }

    /// Gives the calls in the code that Terragrunt runs the results that those in a root's code get. `cache` is the
    /// directory that it has copied the code to, if it has.
    pub fn rewrite_prepared(&mut self, cache: Option<&Path>) -> Result<(), Error> {
        self.functions.keeps_abspath = cache.is_some();
        let in_place = || self.modules.iter().map(|dir| self.path_of(dir)).collect();
        let dirs: Vec<_> = cache.map_or_else(in_place, |dir| vec![dir.to_owned()]);
        dirs.iter().try_for_each(|dir| self.rewrite_downloaded(dir))
    }

    /// Gives the calls in downloaded modules the results that those in the user's code get.
    pub fn rewrite_downloaded(&mut self, dir: &Path) -> Result<(), Error> {
        let files = walk(dir).filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        let (code, others): (Vec<_>, Vec<_>) =
            files.map(ignore::DirEntry::into_path).partition(|path| is_configuration(path));
        let original =
            |path: &Path| Some(self.functions.original_root.join(path.strip_prefix(&self.functions.copied_root).ok()?));
        self.add_templates(Vec::from_iter(others.iter().filter_map(|path| original(path))))?;
        for path in code {
            if let Some(bytes) = self.functions.in_code(&path, &fs::read(&path).map_err(Error::at(&path))?) {
                fs::remove_file(&path).and_then(|()| fs::write(&path, bytes)).map_err(Error::at(&path))?;
            }
        }
        Ok(())
    }

    /// Keeps a rewritten version of those of the files that are templates and need one.
    fn add_templates(&mut self, originals: Vec<PathBuf>) -> Result<(), Error> {
        let read = |original: &Path| {
            let copy = self.path_of(original);
            let is_small = fs::metadata(&copy).is_ok_and(|found| found.is_file() && found.len() <= MAX_TEMPLATE_BYTES);
            is_small.then(|| fs::read_to_string(copy).ok())?
        };
        let rewritten = |functions: &Functions, original: &Path| functions.in_template(&read(original)?);
        if !originals.iter().any(|original| rewritten(&self.functions, original).is_some()) {
            return Ok(());
        }
        let dir = self.scratch.path().join("templates");
        let functions = Functions { templates: Some(dir.clone()), ..self.functions.clone() };
        for (original, text) in originals.iter().filter_map(|path| Some((path, rewritten(&functions, path)?))) {
            for path in [original, &self.path_of(original)] {
                self.scratch.write(dir.join(Functions::template_name(path)), &text)?;
            }
        }
        self.functions = functions;
        Ok(())
    }

    /// Copies a file or a directory. A symbolic link is made to lead to the copy of its target. What cannot be read is
    /// left out, because Terraform could not read it either.
    pub fn copy(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let Ok(kind) = fs::symlink_metadata(from).map(|data| data.file_type()) else { return Ok(()) };
        if kind.is_symlink() {
            let Ok(target) = dunce::canonicalize(from) else { return Ok(()) };
            let is_copied = target.starts_with(&self.highest_dir)
                && !WORKING_DIRS.iter().any(|name| target.iter().any(|p| p == *name));
            match Scratch::link(&if is_copied { self.path_of(&target) } else { target.clone() }, to) {
                Err(_) if target.is_file() => fs::copy(&target, to).map(drop),
                linked => linked,
            }
        } else if kind.is_dir() && from.file_name().is_some_and(is_skipped) && !self.for_tools.try_spend(from) {
            // Where links are not allowed, the plan does without it.
            Scratch::link(from, to).or(Ok(()))
        } else if kind.is_dir() {
            fs::create_dir_all(to)?;
            let mut entries = fs::read_dir(from).into_iter().flatten().flatten();
            entries.try_for_each(|entry| self.copy(&entry.path(), &to.join(entry.file_name())))
        } else if kind.is_file() && fs::File::open(from).is_ok() {
            fs::copy(from, to).map(drop)
        } else {
            Ok(())
        }
    }
}

impl Budget {
    /// Deducts the size of `path` if it fits. One that does not fit costs a tenth of the remaining files, so that
    /// measuring many large directories takes no longer than a few.
    fn try_spend(&mut self, path: &Path) -> bool {
        if path.is_symlink() {
            return true;
        }
        let left = walk(path).try_fold(*self, |left, entry| {
            let size = entry.metadata().map_or(0, |data| data.len());
            Some(Self { files: left.files.checked_sub(1)?, bytes: left.bytes.checked_sub(size)? })
        });
        *self = left.unwrap_or(Self { files: self.files - self.files / 10, ..*self });
        left.is_some()
    }
}

/// A Terragrunt file whose `download_dir` has no effect, since that would lead to the user's cache. `None` if it has none.
fn without_download_dir(bytes: &[u8]) -> Option<Vec<u8>> {
    const NAME: &str = "download_dir";
    let document = String::from_utf8_lossy(bytes).contains(NAME).then(|| Document::parse(bytes).ok())??;
    let (before, rest) = document.source().split_at(document.body.get(NAME)?.id.offset()?);
    Some([before, &rest.replacen('=', "= true ? \"\" :", 1)].concat().into_bytes())
}

fn is_skipped(name: &std::ffi::OsStr) -> bool {
    name == ".git" || WORKING_DIRS.iter().any(|private| name == *private)
}

fn walk(dir: &Path) -> impl Iterator<Item = ignore::DirEntry> + use<> {
    let mut walk = ignore::WalkBuilder::new(dir);
    walk.standard_filters(false).filter_entry(|entry| !is_skipped(entry.file_name())).build().flatten()
}
