//! Tells the modules that are deployed from those that are only called.

use std::collections::BTreeSet;
use std::path::Path;

use super::call_graph::{Module, ModuleId, NamedRoots, Naming, Ownership, Project};
use super::lockfile::LOCK_FILE;
use super::walk::list;
use crate::base::file;
use crate::base::paths::relative;

const FIXTURE_DIRS: &[&str] = &["example", "examples", "fixture", "fixtures", "test", "tests"];

impl Module {
    /// Whether Terraform may be run in it: it is a root, or nothing calls it.
    pub fn stands_alone(&self) -> bool {
        self.is_root || self.callers.is_empty()
    }

    /// Whether a run starts from it: it stands alone, and is the user's to edit.
    pub fn is_entry(&self) -> bool {
        self.ownership == Ownership::Local && self.stands_alone()
    }

    /// Whether it could be applied as it is, and is not laid out as a module for others to call.
    pub fn is_self_contained(&self) -> bool {
        let has_layout = self.files.iter().any(|file| file.path.file_stem().is_some_and(|stem| stem == "variables"));
        let mut blocks = self.files.iter().filter(|file| !file.is_override).flat_map(|file| file.blocks());
        !has_layout && !blocks.any(|(.., block)| block.ident() == "variable" && block.body.value("default").is_none())
    }
}

impl Project {
    /// The roots that only show or test a module: they lie in a directory of examples or tests, and have no state. Beside
    /// other roots, one that is called `test` may be an environment.
    pub fn examples(&self) -> BTreeSet<ModuleId> {
        let is_inside = |id: &ModuleId| is_fixture(&self.modules[*id].dir, &self.dir);
        let has_others = self.roots().any(|id| !is_inside(&id));
        let is_example = |id: &ModuleId| {
            let Module { dir, has_backend, units, calls, .. } = &self.modules[*id];
            let is_named_so = self.relative(dir).split('/').any(|part| matches!(part, "example" | "examples"));
            let tests_a_module = !has_others && calls.iter().any(|call| call.source.starts_with('.'));
            (is_named_so || tests_a_module)
                && !has_backend
                && units.is_empty()
                && !self.named_roots.contains_key(dir)
                && !holds_objects(dir)
        };
        self.roots().filter(is_inside).filter(is_example).collect()
    }

    /// The modules that are written for callers elsewhere: no deployment in the project runs them.
    pub fn libraries(&self) -> BTreeSet<ModuleId> {
        let examples = self.examples();
        // A directory that nothing calls and that needs no input may be a root that nothing marks as one.
        let may_be_deployed = |(id, module): &(ModuleId, &Module)| match module.is_root {
            true => !examples.contains(id),
            false => module.callers.is_empty() && module.is_self_contained(),
        };
        let modules = || self.modules.iter().enumerate();
        let deployed = BTreeSet::from_iter(modules().filter(may_be_deployed).flat_map(|(id, _)| self.below(id)));
        modules().filter(|(id, module)| !module.is_root && !deployed.contains(id)).map(|(id, _)| id).collect()
    }
}

/// Whether a module, as it was read, is deployed. `callers` are the directories that call it.
///
/// Reusable modules often have a provider block or a stray lock file, so one that is called needs better evidence.
pub(super) fn is_root(module: &Module, callers: &[&Path], named: &NamedRoots) -> bool {
    let naming = named.get(&module.dir);
    if callers.is_empty() || (!module.is_root && naming.is_none()) {
        return module.is_root || naming.is_some();
    }
    let configures_provider =
        || module.files.iter().flat_map(|file| file.blocks()).any(|(.., block)| block.ident() == "provider");
    let is_locked = module.dir.join(LOCK_FILE).exists();
    let is_only_tested = callers.iter().all(|dir| dir.starts_with(&module.dir) || is_fixture(dir, &module.dir));
    module.has_backend
        || naming == Some(&Naming::Exact)
        || holds_objects(&module.dir)
        || (is_locked && (naming.is_some() || is_only_tested) && (configures_provider() || module.is_self_contained()))
}

/// Whether code that Terragrunt copies is also deployed where it stands. Its backend and provider blocks are there for the
/// units, so they do not tell.
pub(super) fn is_deployed_too(dir: &Path, named: &NamedRoots) -> bool {
    named.get(dir) == Some(&Naming::Exact) || holds_objects(dir)
}

/// Whether the way from `base` to `dir` leads through a directory of tests or examples.
pub fn is_fixture(dir: &Path, base: &Path) -> bool {
    relative(base, dir).split('/').any(|part| FIXTURE_DIRS.contains(&part))
}

/// Whether a local state in `dir` has an object in it. A destroy leaves the file behind.
fn holds_objects(dir: &Path) -> bool {
    let workspaces = list(&dir.join("terraform.tfstate.d")).into_iter().flatten().map(|entry| entry.path());
    let states = workspaces.chain([dir.to_owned()]).map(|dir| dir.join("terraform.tfstate"));
    states
        .filter(|path| path.exists())
        .any(|path| file::read(&path).map_or(true, |bytes| String::from_utf8_lossy(&bytes).contains("\"instances\"")))
}
