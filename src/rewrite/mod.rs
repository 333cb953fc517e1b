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

use foldhash::HashMap;
use rayon::prelude::*;

use self::analysis::World;
use self::catalog::Catalog;
use self::module::ModuleWork;
use self::references::Trails;
use crate::config::{ModuleId, Place, Project};
use crate::finding::{Finding, Kind};

pub fn run(project: &Project, request: &Request) -> Outcome {
    let catalogs: Vec<Catalog> = request.hops.iter().map(Catalog::new).collect();
    let groups = connected(project).into_par_iter();
    let mut parts: Vec<Outcome> = groups.map(|modules| upgrade(project, request, &catalogs, &modules)).collect();

    // The sort below is spared where the parts are in order already.
    parts.sort_by(|a, b| a.findings.first().map(place).cmp(&b.findings.first().map(place)));
    let mut outcome = Outcome::merged(parts);
    for hop in request.hops.iter().filter(|_| request.selection.prepare.is_none()) {
        outcome.findings.extend(project.generators.iter().flat_map(|file| terragrunt::check(file, hop)));
    }
    edit_shared_files_once(project, &mut outcome);
    if !outcome.findings.par_windows(2).all(|pair| place(&pair[0]) < place(&pair[1])) {
        outcome.findings.par_sort_by(|a, b| place(a).cmp(&place(b)));
        outcome.findings.dedup();
    }
    outcome
}

fn place(finding: &Finding) -> (&str, usize, &str, &str) {
    (&finding.file, finding.line, &finding.rule, &finding.message)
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

/// The groups of modules that call each other. Nothing in one can read another.
fn connected(project: &Project) -> Vec<Vec<ModuleId>> {
    let mut is_seen = vec![false; project.modules.len()];
    let mut groups = Vec::new();
    for first in 0..project.modules.len() {
        let (mut group, mut waiting) = (Vec::new(), vec![first]);
        while let Some(id) = waiting.pop() {
            if !std::mem::replace(&mut is_seen[id], true) {
                let module = &project.modules[id];
                waiting.extend(
                    module
                        .calls
                        .iter()
                        .filter_map(|call| call.target)
                        .chain(module.callers.iter().map(|(caller, _)| *caller)),
                );
                group.push(id);
            }
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}

/// A module that is only read starts where its caller does.
fn start<'h>(project: &Project, hop: &'h Hop, id: ModuleId) -> Option<&'h Start> {
    let module = &project.modules[id];
    let mut callers = module.callers.iter().filter(|_| module.place != Place::Local);
    hop.modules.get(&id).or_else(|| callers.find_map(|(caller, _)| start(project, hop, *caller)))
}

fn upgrade<'a>(project: &'a Project, request: &'a Request, catalogs: &[Catalog<'a>], modules: &[ModuleId]) -> Outcome {
    let world = World::new(project, modules);
    let (mut trails, mut obstacles) = (Trails::default(), HashMap::default());
    let (mut local, mut outcomes) = (Vec::new(), Vec::new());
    for &id in modules {
        let module = &project.modules[id];
        let broken = module.files.iter().filter_map(|file| output::unreadable(file, "Its module is left as it is."));
        let findings: Vec<Finding> = broken.collect();
        if module.place == Place::Local && !findings.is_empty() {
            outcomes.push(Outcome { findings, ..Outcome::default() });
            continue;
        }
        let mut work = ModuleWork::new(id, module);
        for catalog in catalogs {
            if let Some(start) = start(project, catalog.hop, id) {
                work.apply_rules(&world, request, catalog, start, &mut trails);
            }
        }
        match module.place {
            Place::Local => local.push(work),
            _ => drop(obstacles.insert(id, calls::obstacles(project, &work, catalogs))),
        }
    }

    let is_upgraded = |id: &ModuleId| request.hops.iter().any(|hop| hop.modules.contains_key(id));
    let checks_calls = request.selection.prepare.is_none() && modules.iter().any(is_upgraded);
    for mut work in local {
        if !trails.is_empty() {
            work.rewrite_references(&world, &trails);
        }
        work.apply_learned(request);
        if checks_calls {
            work.check_calls(&world, &obstacles);
        }
        outcomes.push(output::finish(work));
    }
    let mut outcome = Outcome::merged(outcomes);
    outcome.findings.sort_by(|a, b| place(a).cmp(&place(b)));
    outcome.findings.dedup();
    outcome
}

/// A file that is linked into several modules is written once, as the first of them needs it.
fn edit_shared_files_once(project: &Project, outcome: &mut Outcome) {
    let findings = &mut outcome.findings;
    outcome.files.par_sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    outcome.files.dedup_by(|other, kept| {
        let is_same = other.path.as_os_str() == kept.path.as_os_str();
if is_same && other.after != kept.after {
            let message = "This file is linked into modules that need different edits, and has only those of one. Give each its own copy, and run the upgrade again.";
            findings.push(Finding::new("tfhop/shared-file", Kind::Manual, &project.relative(&kept.path), 1, "", message));}
is_same });
}
