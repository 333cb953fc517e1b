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
mod group;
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
use crate::config::Project;
use crate::finding::{Finding, Kind};

/// Few, so that no thread is left with a long tail.
const GROUPS_PER_TASK: usize = 4;

pub fn run(project: &Project, request: &Request) -> Outcome {
    let catalogs = || request.hops.iter().map(Catalog::new).collect::<Vec<_>>();
    let (catalogs, groups) = rayon::join(catalogs, || group::connected(project));
    let groups = groups.par_iter().with_max_len(GROUPS_PER_TASK);
    let mut parts: Vec<_> = groups.map(|modules| group::upgrade(project, request, &catalogs, modules)).collect();

    // The sort below is spared where the parts are in order already.
    parts.sort_by(|a, b| a.findings.first().map(Finding::order).cmp(&b.findings.first().map(Finding::order)));
    let mut outcome = Outcome::merged(parts);
    for hop in request.hops.iter().filter(|_| request.selection.prepare.is_none()) {
        outcome.findings.extend(project.generators.iter().flat_map(|file| terragrunt::check(file, hop)));
    }
    edit_shared_files_once(project, &mut outcome);
    if !outcome.findings.par_windows(2).all(|pair| pair[0].order() < pair[1].order()) {
        outcome.findings.par_sort_by(|a, b| a.order().cmp(&b.order()));
        outcome.findings.dedup();
    }
    outcome
}

impl Outcome {
    fn merged(parts: Vec<Self>) -> Self {
        // With room for those of the state steps.
        let findings = Vec::with_capacity(parts.iter().map(|part| part.findings.len()).sum::<usize>() * 5 / 4);
        parts.into_iter().fold(Self { findings, ..Self::default() }, |mut all, part| {
            all.files.extend(part.files);
            all.findings.extend(part.findings);
            all.modules.extend(part.modules);
            all
        })
    }
}

/// A file that is linked into several modules is written once, as the first of them needs it.
fn edit_shared_files_once(project: &Project, outcome: &mut Outcome) {
    let message = "This file is linked into modules that need different edits, and has only those of one. Give each \
        its own copy, and run the upgrade again.";
    let conflict = |path: String| Finding::new("tfhop/shared-file", Kind::Manual, &path, 1, "", message);
    outcome.files.par_sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    outcome.files.dedup_by(|other, kept| {
        let is_same = other.path.as_os_str() == kept.path.as_os_str();
        if is_same && other.after != kept.after {
            outcome.findings.push(conflict(project.relative(&kept.path)));
        }
        is_same
    });
}
