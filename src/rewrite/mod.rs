//! Configuration and rules in; edits, findings and wanted state steps out. Does no I/O.
//!
//! Each block takes its rules in order on a working copy and leaves a trail of what changed. One pass then takes every
//! reference through the trails, so a run costs one parse and one print however many hops it spans.

mod analysis;
mod block;
mod calls;
mod catalog;
mod constraints;
mod contract;
mod data_source;
mod draft;
mod filter;
mod group;
mod idle;
mod ignore;
mod learned;
mod module;
mod nested;
mod net;
mod operations;
mod output;
mod references;
mod scope;
mod terragrunt;

pub use contract::*;
pub use output::SYNTAX;

use rayon::prelude::*;

use self::catalog::Catalog;
use crate::config::{ModuleId, Project};
use crate::finding::{Finding, Kind};

/// Few, so that no thread is left with a long tail.
const GROUPS_PER_TASK: usize = 4;

pub fn run(project: &Project, request: &Request) -> Outcome {
    run_and(project, request, |_, _| ()).0
}

/// Hands each group of modules that call each other to `follow_up`, with its own outcome, while that is still in the
/// processor's cache. It may add findings.
pub fn run_and<T: Send>(
    project: &Project,
    request: &Request,
    follow_up: impl Fn(&[ModuleId], &mut Outcome) -> T + Sync,
) -> (Outcome, Vec<T>) {
    let catalogs = || request.hops.iter().map(Catalog::new).collect::<Vec<_>>();
    let (catalogs, groups) = rayon::join(catalogs, || group::connected(project));
    let upgrade = |modules: &Vec<ModuleId>| {
        let mut outcome = group::upgrade(project, request, &catalogs, modules);
        outcome.sort_files();
        let result = follow_up(modules, &mut outcome);
        outcome.findings.sort_by(Finding::by_place);
        outcome.findings.dedup();
        (outcome, result)
    };
    let (mut parts, results): (Vec<_>, _) = groups.par_iter().with_max_len(GROUPS_PER_TASK).map(upgrade).unzip();

    // The sort below is spared where the parts are in order already.
    parts.sort_by_cached_key(|part| part.findings.first().map(|finding| finding.file.clone()));
    let files = parts.iter_mut().flat_map(|part| std::mem::take(&mut part.files)).collect();
    let (mut outcome, (files, conflicts)) =
        rayon::join(|| Outcome::merged(parts), || edit_shared_files_once(project, files));
    outcome.files = files;
    outcome.findings.extend(conflicts);
    for hop in request.hops.iter().filter(|_| request.selection.prepare.is_none()) {
        outcome.findings.extend(project.generators.iter().flat_map(|file| terragrunt::check(file, hop)));
    }
    if !outcome.findings.par_windows(2).all(|pair| pair[0].by_place(&pair[1]).is_lt()) {
        outcome.findings.par_sort_by(Finding::by_place);
        outcome.findings.dedup();
    }
    (outcome, results)
}

impl Outcome {
    /// Changes to one file keep their order.
    pub fn sort_files(&mut self) {
        self.files.par_sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    }

    fn merged(parts: Vec<Self>) -> Self {
        let findings = Vec::with_capacity(parts.iter().map(|part| part.findings.len()).sum());
        parts.into_iter().fold(Self { findings, ..Self::default() }, |mut all, part| {
            all.files.extend(part.files);
            all.findings.extend(part.findings);
            all.modules.extend(part.modules);
            all
        })
    }
}

/// A file that is linked into several modules is written once, as the first of them needs it.
fn edit_shared_files_once(project: &Project, files: Vec<FileChange>) -> (Vec<FileChange>, Vec<Finding>) {
    let message = "This file is linked into modules that need different edits, and has only those of one. Give each \
        its own copy, and run the upgrade again.";
    let conflict = |path: String| Finding::new("tfhop/shared-file", Kind::Manual, &path, 1, "", message);
    let mut outcome = Outcome { files, ..Outcome::default() };
    outcome.sort_files();
    outcome.files.dedup_by(|other, kept| {
        let is_same = other.path.as_os_str() == kept.path.as_os_str();
        if is_same && other.after != kept.after {
            outcome.findings.push(conflict(project.relative(&kept.path)));
        }
        is_same
    });
    (outcome.files, outcome.findings)
}
