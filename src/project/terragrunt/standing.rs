//! Tells units from the parents and templates that only serve them. A directory that may be either gets a finding.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::config::{Config, doubt};
use crate::base::file;
use crate::hcl::Document;
use crate::model::Kind;
use crate::project::call_graph::SourceFile;
use crate::project::lockfile::LOCK_FILE;
use crate::project::overlay::is_configuration;
use crate::project::template::Span;
use crate::project::unit::{CACHE_DIR, Concern, Doubt, UnitSource};
use crate::project::walk::list;

/// How the directories with a `terragrunt.hcl` use each other.
#[derive(Default)]
pub struct Uses {
    /// Each included file, and whether a directory below its own includes it.
    included: HashMap<PathBuf, bool>,
    /// The files that `generate` blocks copy.
    lent: HashSet<PathBuf>,
    /// The directories that stacks copy.
    copied: HashSet<PathBuf>,
    depended_on: HashSet<PathBuf>,
}

impl Uses {
    pub fn of<'c>(configs: impl Iterator<Item = &'c Config>, copied: HashSet<PathBuf>) -> Self {
        let mut uses = Self { copied, ..Self::default() };
        for config in configs {
            let unit = &config.unit;
            for file in &config.includes {
                let is_below = file.path.parent().is_some_and(|dir| unit.dir.starts_with(dir));
                *uses.included.entry(file.path.clone()).or_default() |= is_below;
            }
            uses.lent.extend(config.generated_files().map(|file| file.path.clone()));
            // A template names its siblings, which only a stack deploys.
            if !config.lacks_values && !uses.copied.contains(&unit.dir) {
                uses.depended_on.extend(unit.dependencies.iter().map(|dependency| dependency.dir.clone()));
            }
        }
        uses
    }

    /// Takes a directory as it is read in its own place. Gives it back if it is a unit, or a template that no stack uses,
    /// and adds a doubt to `doubts` if it is passed over and may be a unit all the same.
    pub fn judge(&self, mut config: Config, doubts: &mut Vec<Doubt>) -> Option<Config> {
        let (dir, file) = (config.unit.dir.clone(), config.file.clone());
        let start = Span { host: file.path.clone(), range: 0..0 };
        let remark = |kind, concern, message| doubt(&file, &start, "", kind, concern, message);
        let (is_locked, has_run) = (dir.join(LOCK_FILE).exists(), has_run(&dir));
        let own = list(&dir).into_iter().flatten().map(|entry| entry.path());
        let own = Vec::from_iter(own.filter(|path| is_configuration(path) && !self.lent.contains(path)));
        let has_source = config.unit.source != UnitSource::Own;
        let is_code = |ident: &str| ["resource", "data", "module"].contains(&ident);
        let generates = config.generated_files().flat_map(SourceFile::blocks).any(|(.., block)| is_code(block.ident()));
        let has_code = has_source || generates || !own.is_empty();

        if self.copied.contains(&dir) {
            let can_run = has_code && !config.lacks_values && config.is_whole;
            if can_run && (has_run || self.depended_on.contains(&dir)) {
                return Some(config);
            }
            let message = "A stack copies this directory, and tfhop upgraded only those copies. If it is also deployed \
                           where it stands, undo, run `terragrunt init` there, and upgrade again: its own state needs \
                           steps too.";
            doubts.extend((can_run && is_locked).then(|| remark(Kind::Review, Concern::Taken, message)));
            return None;
        }
        if let Some(&is_parent) = self.included.get(&file.path) {
            let may_run = own.iter().any(|path| has_resources(path)) || (has_code && config.has_backend && !is_parent);
            if !(has_code && (is_locked || (may_run && (has_run || self.depended_on.contains(&dir))))) {
                let message = "Others include this file and it has no lock file, so tfhop did not take it for a unit. If it \
                               is deployed too, undo, run `terragrunt init` there, and upgrade again: its own state needs \
                               steps too.";
                doubts.extend(may_run.then(|| remark(Kind::Review, Concern::Taken, message)));
                return None;
            }
        } else if !has_code {
            let unseen = config.generated.iter().flat_map(|block| &block.unseen).find(|it| it.at.host == file.path);
            let concern = match unseen {
                _ if is_locked => Concern::Taken,
                Some(unseen) => unseen.context.clone().map_or(Concern::Every, Concern::NamedIn),
                None => return None,
            };
            let message = "tfhop can read none of this unit's resources, so it did not upgrade them, and wrote no state \
                           steps for them. Upgrade whatever generates them yourself.";
            config.doubts.push(remark(Kind::Manual, concern, message));
        }
        config.lacks_values &= !has_run;
        if config.lacks_values {
            // A template is not deployed, and much in it is only settled where a stack uses it.
            let message = "This needs the `values` of a stack and none here uses it, so tfhop took it for a template and \
                           wrote no state steps. If it is deployed, undo, put its `terragrunt.values.hcl` beside it, and \
                           upgrade again.";
            config.doubts = Vec::from_iter(is_locked.then(|| remark(Kind::Review, Concern::Taken, message)));
        }
        Some(config)
    }
}

/// Whether Terragrunt has left a cache or a state there. A lock file says less, since a template may hold one.
fn has_run(dir: &Path) -> bool {
    list(&dir.join(CACHE_DIR)).is_ok_and(|entries| !entries.is_empty()) || dir.join("terraform.tfstate").exists()
}

fn has_resources(path: &Path) -> bool {
    let document = file::read(path).ok().and_then(|bytes| Document::parse(&bytes).ok());
    document.is_none_or(|it| ["resource", "module"].iter().any(|ident| it.body.blocks(ident).next().is_some()))
}
