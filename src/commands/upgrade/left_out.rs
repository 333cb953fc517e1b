//! Code that a run cannot upgrade, because it is excluded, missing or not understood. The constraint and the lock file
//! move on without it, so the records keep the version that it is written for until a later run reaches it.

use std::collections::BTreeMap;

use semver::Version;

use super::Run;
use crate::base::paths::{joined, relative};
use crate::model::{Finding, Kind};
use crate::project::record::{self, BLOCK_PREFIX, LeftOut, Records, Start};
use crate::project::{EntryModule, ModuleId, Ownership, Project, is_local_source};
use crate::rewrite::{Outcome, SYNTAX};
use crate::rules::Hop;

const RULE: &str = "tfhop/left-out";

/// The entry's modules that an earlier run left out, or could not see for that reason, with their versions.
pub fn modules(
    project: &Project,
    records: &Records,
    entry: &EntryModule,
    provider: &str,
) -> BTreeMap<ModuleId, Version> {
    let mut found = BTreeMap::<ModuleId, Version>::new();
    for (path, version) in records.left_out(entry.id, provider) {
        let listed = entry.tree.iter().filter(|&&id| project.modules[id].dir == path);
        // Another run may have reached the module since.
        let is_behind = |id: &ModuleId| records.of(*id).providers.get(provider).is_none_or(|last| last.to <= *version);
        for id in listed.flat_map(|&id| project.below(id)).filter(is_behind) {
            found.entry(id).and_modify(|known| *known = version.min(known).clone()).or_insert(version.clone());
        }
    }
    found
}

impl Run<'_> {
    /// What is left out after this run, by the module that lists it and the provider, where its record differs.
    /// The findings are for listed code that is no longer there.
    pub(super) fn left_out_after(&self, outcome: &Outcome) -> (BTreeMap<(ModuleId, String), LeftOut>, Vec<Finding>) {
        let (mut changed, mut findings) = (BTreeMap::new(), Vec::new());
        for hop in self.hops.iter().filter(|_| !self.is_preparing()) {
            let name = &hop.provider.name;
            let mut found: BTreeMap<_, _> =
                hop.modules.iter().map(|(&id, start)| (id, self.files_left_out(id, start, hop, outcome))).collect();
            let has_faults = outcome.findings.iter().any(|finding| finding.rule == SYNTAX);
            for (&id, start) in hop.modules.iter().filter(|_| has_faults) {
                found.entry(id).or_default().extend(self.blocks_left_out(id, start, hop, outcome));
            }
            for entry in self.entry_modules.iter().filter(|entry| hop.modules.contains_key(&entry.id)) {
                let has_moved = entry.is_readable(self.project) || entry.tree.iter().any(|&id| took(outcome, id, hop));
                match has_moved {
                    true => found.entry(entry.id).or_default().extend(self.dirs_left_out(entry, hop, outcome)),
                    false => drop(found.remove(&entry.id)),
                }
            }
            for (id, mut left_out) in found {
                findings.extend(self.keep_unreached(id, name, &mut left_out));
                left_out.retain(|_, version| *version < hop.to);
                if self.records.of(id).left_out.get(name).unwrap_or(&LeftOut::new()) != &left_out {
                    changed.insert((id, name.clone()), left_out);
                }
            }
        }
        (changed, findings)
    }

    /// Carries over the entries that this run cannot settle: a module that is not called at present, and a path that is
    /// gone. Code that was moved would otherwise pass for new code, and never get its rules.
    fn keep_unreached(&self, id: ModuleId, provider: &str, left_out: &mut LeftOut) -> Vec<Finding> {
        let (project, mut findings) = (self.project, Vec::new());
        let dir = &project.modules[id].dir;
        for (name, version) in self.records.of(id).left_out.get(provider).into_iter().flatten() {
            if name.starts_with(BLOCK_PREFIX) || left_out.contains_key(name) {
                continue;
            }
            if let Ok(path) = dunce::canonicalize(dir.join(name)) {
                let is_done = |one| self.records.of(one).providers.get(provider).is_some_and(|last| last.to > *version);
                let module = project.modules.iter().position(|module| module.dir == path);
                if path.is_file() || module.is_some_and(|one| is_done(one) || project.below(id).contains(&one)) {
                    continue;
                }
            } else {
                let message = format!(
                    "`{name}` is still written for {provider} {version}, and is no longer there. If it was deleted, \
                     delete its entry under `left_out`. If it has moved, give the entry the new path, and run again. \
                     For a module, first delete what this run adds to {} for it and the modules that moved with it.",
                    record::FILE_NAME
                );
                let file = project.relative(&dir.join(record::FILE_NAME));
                findings.push(Finding::new(RULE, Kind::Manual, &file, 1, "", message));
            }
            left_out.insert(name.clone(), version.clone());
        }
        findings
    }

    /// The module's files that were only read, and in which the rules found something.
    fn files_left_out(&self, id: ModuleId, start: &Start, hop: &Hop, outcome: &Outcome) -> LeftOut {
        let (module, is_taken) = (&self.project.modules[id], took(outcome, id, hop));
        let files = module.files.iter().chain(&module.tests);
        let untouched = files.filter(|file| !is_taken || !file.editable || file.error().is_some());
        untouched
            .filter_map(|file| {
                let has_findings = || !Finding::in_file(&outcome.findings, &file.name).is_empty();
                let own =
                    start.files.get(file.disk_path()).or_else(|| (is_taken && has_findings()).then_some(start))?;
                Some((relative(&module.dir, file.disk_path()), own.reached().clone()))
            })
            .collect()
    }

    /// The module's blocks whose edits did not come out as valid code.
    fn blocks_left_out(&self, id: ModuleId, start: &Start, hop: &Hop, outcome: &Outcome) -> LeftOut {
        let files = self.project.modules[id].files.iter();
        let findings =
            files.flat_map(|file| Finding::in_file(&outcome.findings, &file.name).iter().map(move |f| (file, f)));
        let failed = findings.filter(|(_, finding)| finding.rule == SYNTAX && !finding.address.is_empty());
        let failed = failed.map(|(file, finding)| {
            (
                &finding.address,
                start.blocks.get(&finding.address).or(start.files.get(file.disk_path())).unwrap_or(start),
            )
        });
        let untried = start.blocks.iter().filter(|_| !took(outcome, id, hop));
        failed
            .chain(untried)
            .map(|(address, own)| (format!("{BLOCK_PREFIX}{address}"), own.reached().clone()))
            .collect()
    }

    /// The entry's modules that did not take the hop, and the directories that its calls name in vain.
    fn dirs_left_out(&self, entry: &EntryModule, hop: &Hop, outcome: &Outcome) -> LeftOut {
        let (project, name) = (self.project, &hop.provider.name);
        let earlier = modules(project, &self.records, entry, name);
        let (recorded, version) = (self.records.of(entry.id).left_out.get(name), hop.modules[&entry.id].reached());
        let mut found = LeftOut::new();
        for &id in entry.tree.iter().filter(|&&id| project.modules[id].ownership != Ownership::Remote) {
            let module = &project.modules[id];
            let path = || relative(&project.modules[entry.id].dir, &module.dir);
            let version = earlier.get(&id).unwrap_or(version);
            // A git submodule that is not checked out is an empty directory.
            let may_use = module.files.is_empty()
                || module.files.iter().any(|file| file.error().is_some())
                || module.uses(&hop.provider.addresses);
            if may_use && !took(outcome, id, hop) {
                let done = self.records.of(id).providers.get(name).map(|last| &last.to);
                found.insert(path(), done.map_or(version, |done| done.max(version)).clone());
            }
            for call in module.calls.iter().filter(|call| call.target.is_none() && is_local_source(&call.source)) {
                let missing = joined(Some(&path()), &call.source.trim_end_matches('/').replace('\\', "/"));
                let version = recorded.and_then(|recorded| recorded.get(&missing)).unwrap_or(version);
                found.insert(missing, version.clone());
            }
        }
        found
    }
}

fn took(outcome: &Outcome, id: ModuleId, hop: &Hop) -> bool {
    outcome.modules.get(&id).is_some_and(|done| done.hops.contains_key(&hop.provider.name))
}
