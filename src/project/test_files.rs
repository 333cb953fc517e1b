//! Which module a test or mock file belongs to, and which modules its `run` blocks test.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::call_graph::{Module, ModuleId, Project, SourceFile};
use super::module::{Reader, is_local_source};
use crate::base::paths::resolved;
use crate::hcl::Block;

/// Gives a test file to the module that Terraform would run it in. `-test-directory` may name any directory below that
/// module. Where there is no module above, it is the first that the file tests.
pub(super) fn attach(path: &Path, reader: &Reader, modules: &mut [Module], ids: &HashMap<PathBuf, ModuleId>) {
    let above = || path.ancestors().skip(1);
    let owner = above().find_map(|dir| ids.get(dir));
    let real = dunce::canonicalize(path).ok();
    if owner.is_some_and(|&owner| modules[owner].tests.iter().any(|known| Some(&known.path) == real.as_ref())) {
        return;
    }
    let file = reader.file(path);
    let sources = file.blocks().filter_map(|(.., block)| source(block));
    let tested =
        || sources.flat_map(|source| above().map(move |dir| resolved(dir, &source))).find_map(|dir| ids.get(&dir));
    if let Some(&owner) = owner.or_else(tested) {
        modules[owner].tests.push(file);
    }
}

fn source(run: &Block) -> Option<String> {
    run.body.blocks("module").next()?.body.value("source")?.as_string()
}

impl Project {
    /// The module that a `run` block in a test of `owner` runs. `None` if that is not in the project.
    pub fn tested_by(&self, owner: ModuleId, run: &Block) -> Option<ModuleId> {
        let Some(source) = source(run) else { return Some(owner) };
        // The source starts from the directory in which the tests run, which may lie above their owner.
        let mut dirs =
            self.modules[owner].dir.ancestors().filter(|_| is_local_source(&source)).map(|dir| resolved(dir, &source));
        dirs.find_map(|dir| self.modules.iter().position(|module| module.dir == dir))
    }

    /// The modules that the tests of `owner` name in a `run` block.
    pub fn tested(&self, owner: ModuleId) -> impl Iterator<Item = ModuleId> {
        let blocks = self.modules[owner].tests.iter().flat_map(SourceFile::blocks);
        blocks.filter(|(.., block)| source(block).is_some()).filter_map(move |(.., run)| self.tested_by(owner, run))
    }

    /// The groups of modules that call or test each other. Nothing in one can read another.
    pub fn groups_with_tests(&self) -> Vec<Vec<ModuleId>> {
        let mut groups = self.groups();
        for owner in 0..self.modules.len() {
            for tested in self.tested(owner) {
                let [one, other] = [owner, tested].map(|id| groups.iter().position(|group| group.contains(&id)));
                if let Some((one, other)) = one.zip(other).filter(|(one, other)| one != other) {
                    let joined = groups.remove(one.max(other));
                    groups[one.min(other)].extend(joined);
                }
            }
        }
        groups
    }
}
