//! Configuration and rules in; edits, findings and wanted state steps out. Does no I/O.
//!
//! Each block takes its rules in order on a working copy and leaves a trail of what changed. One pass then takes every
//! reference through the trails, so a run costs one parse and one print however many hops it spans.

mod block;
mod calls;
mod constraints;
mod context;
mod contract;
mod data_source;
mod draft;
mod group;
mod ignore;
mod imports;
mod inputs;
mod learned;
mod link;
mod module;
mod moved_call;
pub mod nested;
mod note;
mod object_lists;
mod objects;
mod operations;
mod output;
mod overrides;
mod placement;
mod references;
mod rivals;
mod scope;
mod terragrunt;
mod trail;
mod unhandled;

pub use calls::RULE as MODULE_RULE;
pub use constraints::RULE as CONSTRAINT_RULE;
pub use contract::*;
pub use output::SYNTAX;

use rayon::prelude::*;

use self::group::Catalogs;
use crate::model::{Finding, Kind};
use crate::project::Project;
use crate::rules::{Catalog, ModuleHop};

pub fn run(project: &Project, request: &Request) -> Outcome {
    let catalogs: Vec<_> = request.hops.iter().map(Catalog::new).collect();
    let module_hops: Vec<_> = request.module_hops.iter().map(ModuleHop::as_hop).collect();
    let catalogs = Catalogs { providers: &catalogs, modules: &Vec::from_iter(module_hops.iter().map(Catalog::new)) };
    let upgrade = |group: Vec<_>| group::upgrade(project, request, catalogs, &group);
    let mut outcome = Outcome::merged(project.groups_with_tests().into_par_iter().map(upgrade).collect());
    edit_shared_files_once(project, &mut outcome);
    outcome.findings.extend(terragrunt::doubts(project, &request.hops, &request.module_hops));
    if let Err(staying) = terragrunt::write_back(project, &mut outcome) {
        let mut request = request.clone();
        for hop in &mut request.module_hops {
            hop.calls.retain(|call| !staying.iter().any(|unit| (unit.module, &unit.call) == (call.module, &call.name)));
        }
        outcome = run(project, &request);
        outcome.findings.extend(staying.into_iter().map(|unit| unit.finding));
    }
    outcome.sort_findings();
    outcome
}

/// A file that is linked into several modules is written once, as the first of them needs it.
fn edit_shared_files_once(project: &Project, outcome: &mut Outcome) {
    let message = "This file is linked into modules that need different edits, and has only those of one. Give each \
                   its own copy, and run the upgrade again.";
    let conflict = |path: String| Finding::new("tfhop/shared-file", Kind::Manual, &path, 1, "", message);
    outcome.sort_files();
    outcome.files.dedup_by(|other, kept| {
        if other.path == kept.path && other.after != kept.after {
            outcome.findings.push(conflict(project.relative(&kept.path)));
        }
        other.path == kept.path
    });
}
