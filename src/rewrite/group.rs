//! Takes a group of modules that call each other through the three phases: rules, references and output.

use std::collections::HashMap;

use super::contract::{Outcome, Request};
use super::module::ModuleWork;
use super::references::Trails;
use super::{calls, output};
use crate::analysis::Resolver;
use crate::project::record::Start;
use crate::project::{ModuleId, Ownership, Project};
use crate::rules::{Catalog, Hop};

pub fn upgrade<'a>(
    project: &'a Project,
    request: &'a Request,
    catalogs: &[Catalog<'a>],
    group: &[ModuleId],
) -> Outcome {
    let resolver = &Resolver::new(project, group);
    let (mut outcome, mut trails) = (Outcome::default(), Trails::default());
    let (mut editable, mut obstacles) = (Vec::new(), HashMap::new());

    for &id in group {
        let module = &project.modules[id];
        if module.ownership == Ownership::Local && module.files.iter().any(|file| file.error().is_some()) {
            let unreadable = |file| output::unreadable(file, "Its module is left as it is.");
            outcome.findings.extend(module.files.iter().filter_map(unreadable));
            continue;
        }
        let mut work = ModuleWork::new(id, module);
        for catalog in catalogs {
            if let Some(start) = start(project, catalog.hop, id) {
                work.apply_rules(resolver, request, catalog, start, &mut trails);
            }
        }
        match module.ownership {
            Ownership::Local => editable.push(work),
            // The edits that it would need are reported at its calls.
            _ => drop(obstacles.insert(id, calls::obstacles(module, work.drafts.values(), catalogs))),
        }
    }

    let takes_a_hop = group.iter().any(|id| request.hops.iter().any(|hop| hop.modules.contains_key(id)));
    for mut work in editable {
        if !trails.is_empty() {
            work.rewrite_references(resolver, &trails);
        }
        work.apply_learned(request);
        if takes_a_hop && request.selection.prepare.is_none() {
            work.check_calls(resolver, &obstacles);
        }
        outcome.extend(output::finish(work));
    }
    outcome
}

/// A module that is only read starts where its caller does.
fn start<'h>(project: &Project, hop: &'h Hop, id: ModuleId) -> Option<&'h Start> {
    let module = &project.modules[id];
    let mut callers = module.callers.iter().filter(|_| module.ownership != Ownership::Local);
    hop.modules.get(&id).or_else(|| callers.find_map(|(caller, _)| start(project, hop, *caller)))
}
