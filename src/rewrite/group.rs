//! The way of modules that call each other through the three phases.

use foldhash::HashMap;
use rayon::prelude::*;

use super::analysis::World;
use super::catalog::Catalog;
use super::contract::{Hop, Outcome, Request, Start};
use super::module::ModuleWork;
use super::references::Trails;
use super::{calls, output};
use crate::config::{Module, ModuleId, Place, Project};
use crate::finding::{Finding, Kind};

/// Fewer are not worth another thread.
const FILES_PER_THREAD: usize = 64;

/// The groups of modules that call each other. Nothing in one can read another.
pub fn connected(project: &Project) -> Vec<Vec<ModuleId>> {
    let mut is_seen = vec![false; project.modules.len()];
    let mut groups = Vec::new();
    for first in 0..project.modules.len() {
        let (mut group, mut waiting) = (Vec::new(), vec![first]);
        while let Some(id) = waiting.pop() {
            if !std::mem::replace(&mut is_seen[id], true) {
                let module = &project.modules[id];
                let callers = module.callers.iter().map(|(caller, _)| *caller);
                waiting.extend(module.calls.iter().filter_map(|call| call.target).chain(callers));
                group.push(id);
            }
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    groups
}

pub fn upgrade(project: &Project, request: &Request, catalogs: &[Catalog], modules: &[ModuleId]) -> Outcome {
    // The trees are built in these copies, and go with them.
    let copies: Vec<_> = modules.iter().map(|&id| (id, project.modules[id].clone())).collect();
    let files: Vec<_> = copies.iter().flat_map(|(_, module)| &module.files).collect();
    files.par_iter().with_min_len(FILES_PER_THREAD).for_each(|file| _ = file.document());

    let mut group = Group::ruled(project, request, catalogs, &copies);
    group.follow_references(request);
    group.finish()
}

struct Group<'a> {
    world: World<'a>,
    trails: Trails<'a>,
    local: Vec<ModuleWork<'a>>,
    /// Of the modules that are only read.
    obstacles: HashMap<ModuleId, Vec<(Kind, String)>>,
    /// Of the modules that do not parse.
    findings: Vec<Finding>,
    takes_a_hop: bool,
}

impl<'a> Group<'a> {
    fn ruled(
        project: &'a Project,
        request: &'a Request,
        catalogs: &[Catalog<'a>],
        modules: &'a [(ModuleId, Module)],
    ) -> Self {
        let mut group = Self {
            world: World::new(project, modules),
            trails: Trails::default(),
            local: Vec::new(),
            obstacles: HashMap::default(),
            findings: Vec::new(),
            takes_a_hop: modules.iter().any(|(id, _)| request.hops.iter().any(|hop| hop.modules.contains_key(id))),
        };
        for &(id, ref module) in modules {
            if module.place == Place::Local && module.files.iter().any(|file| file.error().is_some()) {
                let unreadable = |file| output::unreadable(file, "Its module is left as it is.");
                group.findings.extend(module.files.iter().filter_map(unreadable));
                continue;
            }
            let mut work = ModuleWork::new(id, module);
            for catalog in catalogs {
                if let Some(start) = start(project, catalog.hop, id) {
                    work.apply_rules(&group.world, request, catalog, start, &mut group.trails);
                }
            }
            match module.place {
                Place::Local => group.local.push(work),
                _ => drop(group.obstacles.insert(id, calls::obstacles(project, &work, catalogs))),
            }
        }
        group
    }

    fn follow_references(&mut self, request: &Request) {
        for work in &mut self.local {
            if !self.trails.is_empty() {
                work.rewrite_references(&self.world, &self.trails);
            }
            work.apply_learned(request);
            if self.takes_a_hop && request.selection.prepare.is_none() {
                work.check_calls(&self.world, &self.obstacles);
            }
        }
    }

    fn finish(self) -> Outcome {
        let mut outcome = Outcome::merged(self.local.into_iter().map(output::finish).collect());
        outcome.findings.extend(self.findings);

        outcome
    }
}

/// A module that is only read starts where its caller does.
fn start<'h>(project: &Project, hop: &'h Hop, id: ModuleId) -> Option<&'h Start> {
    let module = &project.modules[id];
    let mut callers = module.callers.iter().filter(|_| module.place != Place::Local);
    hop.modules.get(&id).or_else(|| callers.find_map(|(caller, _)| start(project, hop, *caller)))
}
