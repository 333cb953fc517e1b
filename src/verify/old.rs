//! The configuration before the upgrade: where it comes from, and what it may have taken over from later edits.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::git;
use crate::project::walk::{FileRole, is_tfhops, role_of};
use crate::project::{ModuleId, Overlay, Project, is_configuration};
use crate::rehearse::{Target, VersionChange};
use crate::store::{Inputs, Snapshot, StateMark, Store, is_code, is_kept_by_tools};
use crate::terraform::Variable;

#[derive(Debug, Default)]
pub struct OldConfiguration {
    /// `None` if the old code is not available, so that every difference counts.
    pub tree: Option<Snapshot>,
    /// The commit that `--base` names.
    pub commit: Option<String>,
    /// The changes of provider version in each root.
    pub hops: BTreeMap<ModuleId, Vec<VersionChange>>,
    /// The roots, by name, whose state an earlier run planned against.
    pub had_state: BTreeSet<String>,
    /// Modules that a root outside the run uses too.
    pub shared_outside: BTreeSet<ModuleId>,
    /// The states that earlier upgrades saw, oldest first.
    pub upgraded_states: Vec<Vec<StateMark>>,
}

impl OldConfiguration {
    /// For an upgrade that starts now.
    pub fn on_disk(store: &Store) -> Result<Self> {
        Ok(Self { tree: Some(Snapshot::default()), upgraded_states: store.upgraded_states()?, ..Self::default() })
    }

    /// As the last upgrade stored it.
    pub fn stored(store: &Store) -> Result<Self> {
        let (tree, mut upgraded_states) = (store.snapshot()?, store.upgraded_states()?);
        upgraded_states.pop();
        Ok(Self { tree, upgraded_states, ..Self::default() })
    }

    /// As it is in a commit. What git does not track is as the last upgrade stored it, or else as it is today.
    pub fn at_commit(store: &Store, reference: &str) -> Result<Self> {
        let git::Changes { commit, mut files, mut lost, tracked, untracked } = git::since(store.dir(), reference)?;
        let stored = store.snapshot()?.unwrap_or_default();
        let is_untracked = |path: &Path| {
            let next = tracked.range(path.to_owned()..).next();
            is_plain_input(path) && next.is_none_or(|next| !next.starts_with(path))
        };
        for path in untracked.into_iter().filter(|path| !path.ancestors().any(is_kept_by_tools)) {
            if is_plain_input(&path) && (stored.known.contains(&path) || stored.lacks(&path)) {
                continue;
            }
            match role_of(&path) {
                // A pipeline may write the variables that the old code needs too.
                Some(FileRole::Variables) => _ = lost.insert(path),
                _ => _ = files.0.insert(path, None),
            }
        }
        for (path, old) in stored.files.0.into_iter().filter(|(path, _)| is_untracked(path)) {
            files.0.entry(path).or_insert(old);
        }
        lost.extend(stored.lost.into_iter().filter(|path| is_untracked(path)));
        let known = stored.known.into_iter().chain(tracked).collect();
        Ok(Self {
            tree: Some(Snapshot { files, lost, known, taken: stored.taken }),
            commit: Some(commit),
            upgraded_states: store.upgraded_states()?,
            ..Self::default()
        })
    }

    pub fn code(&self) -> Option<&Overlay> {
        self.tree.as_ref().map(|tree| &tree.files)
    }

    /// The target's inputs that have changed, and that its baseline reads as they are today.
    pub(super) fn unrestored(&self, project: &Project, target: &Target) -> BTreeSet<PathBuf> {
        let Some(tree) = &self.tree else { return BTreeSet::new() };
        let inputs = Inputs::of(project, [target.root]);
        // Today's inputs do not tell who read a file that is gone.
        let may_be_read = |path: &&PathBuf| inputs.covers(path) || path.symlink_metadata().is_err();
        let mut found: BTreeSet<_> = tree.lost.iter().filter(may_be_read).cloned().collect();
        found.extend(inputs.files.iter().filter(|path| tree.has_missed(path)).cloned());
        if inputs.has_absolute_paths {
            // Terragrunt reads its own files in the copy.
            let is_data = |path: &Path| !is_code(path) && (target.launcher.is_none() || role_of(path).is_none());
            found.extend(tree.files.0.keys().filter(|path| is_data(path) && inputs.covers(path)).cloned());
        }
        for named in target.launcher.iter().flat_map(|launcher| launcher.named_paths()) {
            let is_changed =
                |path: &PathBuf| tree.files.0.contains_key(path) || tree.lost.contains(path) || tree.has_missed(path);
            let below = Inputs::below(project, named).files.into_iter();
            found.extend(below.filter(|path| role_of(path).is_none() && is_plain_input(path) && is_changed(path)));
        }
        let given = target.options.all_variables(&target.dir);
        for variable in target.options.effective_variables(&target.dir) {
            let Variable::File(path) = &variable else { continue };
            // Terraform fails without a file that its command line names, so the baseline gets today's.
            let is_new = |path: &Path| given.contains(&variable) && tree.lacks(path);
            let names = [Some(path.clone()), dunce::canonicalize(path).ok()].into_iter().flatten();
            let is_changed = |path: &PathBuf| tree.lost.contains(path) || is_new(path);
            found.extend(names.filter(is_changed));
            found.extend(dunce::canonicalize(path).ok().filter(|real| tree.has_missed(real)));
        }
        found
    }
}

/// Whether the file is neither configuration nor written by Terraform or tfhop.
pub(super) fn is_plain_input(path: &Path) -> bool {
    !is_configuration(path) && !is_kept_by_tools(path) && !is_tfhops(path)
}
