//! The way of modules that call each other through the three phases.

use std::collections::HashMap;

use rayon::prelude::*;

use super::contract::{Outcome, Request};
use super::module::ModuleWork;
use super::references::Trails;
use super::{calls, output};
use crate::analysis::{Modules, Resolver};
use crate::model::{Finding, Kind};
use crate::project::record::Start;
use crate::project::{ModuleId, Ownership, Project};
use crate::rules::{Catalog, Hop};

/// A large group is worked on in slices. Their size is fixed, so that no result depends on the number of threads.
const MODULES_PER_SLICE: usize = 32;

pub fn upgrade(project: &Project, request: &Request, catalogs: &[Catalog], ids: &[ModuleId]) -> Outcome {
    let takes_a_hop = ids.iter().any(|id| request.hops.iter().any(|hop| hop.modules.contains_key(id)));
    Group { project, request, catalogs, modules: Modules::new(project, ids), takes_a_hop }.upgrade(ids)
}

struct Group<'g, 'a> {
    project: &'a Project,
    request: &'a Request,
    catalogs: &'g [Catalog<'a>],
    modules: Modules<'a>,
    takes_a_hop: bool,
}

/// What the rules did, as far as other modules care.
#[derive(Default)]
struct Effects<'a> {
    trails: Trails<'a>,
    /// Of the modules that are only read.
    obstacles: HashMap<ModuleId, Vec<(Kind, String)>>,
}

/// Some modules of a group, after their rules.
#[derive(Default)]
struct Slice<'a> {
    local: Vec<ModuleWork<'a>>,
    /// Of the modules that do not parse.
    findings: Vec<Finding>,
}

impl<'a> Group<'_, 'a> {
    fn upgrade(&self, modules: &[ModuleId]) -> Outcome {
        let resolver = || Resolver::new(self.project, &self.modules);

        let ruled = modules.par_chunks(MODULES_PER_SLICE).map(|modules| self.apply_rules(&resolver(), modules));
        let (slices, each): (Vec<_>, Vec<_>) = ruled.unzip();
        let mut effects = Effects::default();
        for Effects { trails, obstacles } in each {
            effects.trails.extend(trails);
            effects.obstacles.extend(obstacles);
        }
        Outcome::merged(slices.into_par_iter().map(|slice| self.finish(&resolver(), slice, &effects)).collect())
    }

    fn apply_rules(&self, resolver: &Resolver<'a>, modules: &[ModuleId]) -> (Slice<'a>, Effects<'a>) {
        let (mut slice, mut effects) = (Slice::default(), Effects::default());
        for &id in modules {
            let module = &self.project.modules[id];
            if module.ownership == Ownership::Local && module.files.iter().any(|file| file.error().is_some()) {
                let unreadable = |file| output::unreadable(file, "Its module is left as it is.");
                slice.findings.extend(module.files.iter().filter_map(unreadable));
                continue;
            }
            let mut work = ModuleWork::new(id, module);
            for catalog in self.catalogs {
                if let Some(start) = start(self.project, catalog.hop, id) {
                    work.apply_rules(resolver, self.request, catalog, start, &mut effects.trails);
                }
            }
            match module.ownership {
                Ownership::Local => slice.local.push(work),
                _ => drop(effects.obstacles.insert(id, calls::obstacles(module, work.drafts.values(), self.catalogs))),
            }
        }
        (slice, effects)
    }

    fn finish(&self, resolver: &Resolver<'a>, slice: Slice<'a>, effects: &Effects<'a>) -> Outcome {
        let finish = |mut work: ModuleWork<'a>| {
            if !effects.trails.is_empty() {
                work.rewrite_references(resolver, &effects.trails);
            }
            work.apply_learned(self.request);
            if self.takes_a_hop && self.request.selection.prepare.is_none() {
                work.check_calls(resolver, &effects.obstacles);
            }
            output::finish(work)
        };
        let mut outcome = Outcome::merged(slice.local.into_iter().map(finish).collect());
        outcome.findings.extend(slice.findings);
        outcome
    }
}

/// A module that is only read starts where its caller does.
fn start<'h>(project: &Project, hop: &'h Hop, id: ModuleId) -> Option<&'h Start> {
    let module = &project.modules[id];
    let mut callers = module.callers.iter().filter(|_| module.ownership != Ownership::Local);
    hop.modules.get(&id).or_else(|| callers.find_map(|(caller, _)| start(project, hop, *caller)))
}
