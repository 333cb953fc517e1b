//! The upgrade's edits and pins, so that the report of a verification shows what it has verified.
//!
//! It shows no diffs, since the old code may hold secrets that nothing in the present code points to.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::file;
use crate::base::paths::relative;
use crate::base::text::decode_lossy;
use crate::commands::selection;
use crate::model::Finding;
use crate::project::record::{Record, Records, Start};
use crate::project::settings::Settings;
use crate::project::{LoadOptions, Module, ModuleId, Overlay, Ownership, Project};
use crate::rewrite::{self, Request};
use crate::rules::{Hop, Library};
use crate::terraform::Scratch;

/// The upgrade between the old code and the present one, in some of a project's modules.
pub struct Upgraded<'a> {
    pub project: &'a Project,
    pub old: &'a Overlay,
    pub modules: BTreeSet<ModuleId>,
}

impl Upgraded<'_> {
    fn own(&self) -> impl Iterator<Item = &Module> {
        self.modules.iter().map(|&id| &self.project.modules[id]).filter(|module| module.ownership == Ownership::Local)
    }

    /// The edits and pins among the findings that the upgrade left in this checkout. Elsewhere they are worked out again.
    pub fn findings(&self, kept: &[Finding], records: &Records, settings: &Settings) -> Result<Vec<Finding>> {
        let all = if kept.is_empty() { self.replayed(records, settings)? } else { kept.to_vec() };
        let files = self.own().flat_map(|module| &module.files).filter(|file| self.old.0.contains_key(&file.path));
        let names = HashSet::<_>::from_iter(files.map(|file| &file.name));
        Ok(all.into_iter().filter(|finding| finding.is_edit() && names.contains(&finding.file)).collect())
    }

    /// Takes a copy of the old code through the recorded hops. That knows nothing of repair or of module calls.
    fn replayed(&self, records: &Records, settings: &Settings) -> Result<Vec<Finding>> {
        let (project, scratch) = (self.project, Scratch::new()?);
        let in_copy = |path: &Path| scratch.path().join(relative(&project.boundary, path));
        let mut starts = BTreeMap::<_, Vec<_>>::new();
        for &id in self.modules.iter().filter(|&&id| project.modules[id].ownership == Ownership::Local) {
            let dir = &project.modules[id].dir;
            let taken = Record::in_code(self.old, dir).providers;
            for (name, done) in &records.of(id).providers {
                if taken.get(name).is_none_or(|taken| taken.to < done.to) {
                    starts.entry((name, &done.to)).or_default().push((in_copy(dir), done.from.clone()));
                }
            }
        }
        if starts.is_empty() {
            return Ok(Vec::new());
        }
        let copy = |module: &Module| {
            fs::create_dir_all(in_copy(&module.dir))?;
            self.old.module_files(&module.dir)?.iter().try_for_each(|(path, bytes)| fs::write(in_copy(path), bytes))
        };
        let old = self.own().try_for_each(copy).and_then(|()| Project::load(scratch.path(), &LoadOptions::default()));
        let old = old.map_err(|error| Error::io("copy", &project.dir, error))?;
        let ids = BTreeMap::from_iter(old.modules.iter().enumerate().map(|(id, module)| (&module.dir, id)));
        let (library, mut hops) = (Library::open(&settings.rules)?, Vec::new());
        for ((name, to), dirs) in starts {
            let Some(packs) = library.find(name) else { continue };
            let modules = dirs.into_iter().filter_map(|(dir, from)| Some((*ids.get(&dir)?, Start::new(from, None))));
            hops.push(Hop { provider: packs.load()?, to: to.clone(), exact: false, modules: modules.collect() });
        }
        let outcome =
            rewrite::run(&old, &Request { hops, selection: selection::from_settings(settings)?, ..Request::default() });

        // Only what the present code has is reported, and at the line where it has it.
        let mut found = Vec::new();
        for change in &outcome.files {
            let (name, written) =
                (old.relative(&change.path), decode_lossy(change.after.as_deref().unwrap_or_default()));
            let (path, written) = (project.boundary.join(&name), Vec::from_iter(written.lines()));
            let present = file::read(&path).unwrap_or_default();
            let present = decode_lossy(&present);
            let placed = |finding: &Finding| {
                let words = Vec::from_iter(written.get(finding.line.checked_sub(1)?)?.split_whitespace());
                let alike = present
                    .lines()
                    .zip(1_usize..)
                    .filter(|(line, _)| line.split_whitespace().eq(words.iter().copied()));
                let line = alike.map(|(_, number)| number).min_by_key(|number| number.abs_diff(finding.line))?;
                Some(Finding { file: project.relative(&path), line, ..finding.clone() })
            };
            found.extend(Finding::in_file(&outcome.findings, &name).iter().filter_map(placed));
        }
        Ok(found)
    }
}
