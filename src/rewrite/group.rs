//! Takes a group of modules that call each other through the three phases: rules, references and output.

use std::borrow::Cow;

use foldhash::HashMap;

use super::context::ModuleNames;
use super::contract::{Outcome, Request};
use super::module::{Faults, ModuleWork, Shared};
use super::references::Trails;
use super::rivals::Rivals;
use super::{calls, constraints, imports, output};
use crate::analysis::Resolver;
use crate::project::record::Start;
use crate::project::{ModuleId, Ownership, Project};
use crate::rules::{Catalog, Hop};

/// One for each of the request's hops of that kind, in their order.
#[derive(Clone, Copy)]
pub struct Catalogs<'c, 'a> {
    pub providers: &'c [Catalog<'a>],
    pub modules: &'c [Catalog<'a>],
}

pub fn upgrade<'a>(
    project: &'a Project,
    request: &'a Request,
    catalogs: Catalogs<'_, 'a>,
    group: &[ModuleId],
) -> Outcome {
    let shared = Shared { resolver: &Resolver::new(project, group), request, rivals: &Rivals::default() };
    // A block that does not come out as valid code stays as it is. Others may have followed its new address, so the
    // group starts over. Each attempt leaves out more blocks, and so there is a last one.
    let mut faults: HashMap<ModuleId, Faults> = HashMap::default();
    loop {
        match attempt(shared, catalogs, group, &faults) {
            Ok(outcome) => return outcome,
            Err(found) => found.into_iter().for_each(|(id, more)| faults.entry(id).or_default().extend(more)),
        }
    }
}

fn attempt<'a>(
    shared: Shared<'_, 'a>,
    catalogs: Catalogs<'_, 'a>,
    group: &[ModuleId],
    faults: &HashMap<ModuleId, Faults>,
) -> Result<Outcome, Vec<(ModuleId, Faults)>> {
    let (project, request) = (shared.resolver.project, shared.request);
    let (mut outcome, mut trails, mut works) = (Outcome::default(), Trails::default(), Vec::new());
    for &id in group {
        let module = &project.modules[id];
        if module.ownership == Ownership::Local && module.files.iter().any(|file| file.error().is_some()) {
            let unreadable = |file| output::unreadable(file, "Its module is left as it is.");
            outcome.findings.extend(module.files.iter().filter_map(unreadable));
            continue;
        }
        let mut work = ModuleWork::new(id, module, faults.get(&id).cloned().unwrap_or_default());
        for catalog in catalogs.providers {
            if let Some(start) = &start(project, catalog.hop, id) {
                work.apply_rules(shared, catalog, start, &mut trails);
                imports::convert_ids(&mut work, catalog, &request.selection, start);
            }
        }
        let names = ModuleNames::default();
        for (hop, catalog) in request.module_hops.iter().zip(catalogs.modules) {
            for call in hop.calls.iter().filter(|call| call.module == id) {
                work.move_call(shared, (hop, catalog), call, &names, &mut trails);
            }
        }
        works.push(work);
    }

    // The edits that a module of someone else's would need are reported at its calls.
    let resolver = &shared.resolver.grouping(trails.kinds());
    let (mut editable, read_only): (Vec<_>, Vec<_>) =
        works.into_iter().partition(|work| work.module.ownership == Ownership::Local);
    let obstacles = |work: ModuleWork<'a>| {
        let of_rules = calls::obstacles(work.module, work.drafts.values(), catalogs.providers);
        (work.id, [of_rules, work.stale_references(resolver, &trails)].concat())
    };
    let obstacles = HashMap::from_iter(read_only.into_iter().map(obstacles));

    let takes_a_hop = group.iter().any(|id| request.hops.iter().any(|hop| hop.modules.contains_key(id)));
    let mut found = Vec::new();
    for work in &mut editable {
        if !trails.is_empty() {
            work.rewrite_references(resolver, &trails);
        }
        work.apply_learned(request);
    }
    // Constraints come after all other edits, since those decide how far a library's floor rises.
    for hop in request.hops.iter().filter(|_| request.selection.prepare.is_none()) {
        let is_library = |id: ModuleId| hop.modules.get(&id).is_some_and(|start| start.is_library);
        let needed = |work: &ModuleWork| Some((work.id, constraints::needed(work.drafts.values(), hop)?));
        let needs = match group.iter().copied().any(is_library) {
            true => HashMap::from_iter(editable.iter().filter_map(needed)),
            false => HashMap::default(),
        };
        for work in &mut editable {
            let below = is_library(work.id).then(|| project.below(work.id)).into_iter().flatten();
            work.raise_constraints(hop, below.filter_map(|id| needs.get(&id)).max());
        }
    }
    for mut work in editable {
        if request.selection.prepare.is_none() {
            work.check_calls(resolver, request, takes_a_hop.then_some(&obstacles));
        }
        let id = work.id;
        match output::finish(work) {
            Ok(part) => outcome.extend(part),
            Err(faults) => found.push((id, faults)),
        }
    }
    if found.is_empty() { Ok(outcome) } else { Err(found) }
}

/// A module that is only read starts where its caller does, unless it is a download that is written for a later version.
fn start<'h>(project: &Project, hop: &'h Hop, id: ModuleId) -> Option<Cow<'h, Start>> {
    let module = &project.modules[id];
    let mut callers = module.callers.iter().filter(|_| module.ownership != Ownership::Local);
    let own = hop.modules.get(&id).map(Cow::Borrowed);
    let start = own.or_else(|| callers.find_map(|(caller, _)| start(project, hop, *caller)))?;
    let required = module.required(&hop.provider.addresses).filter(|_| module.ownership == Ownership::Remote);
    let floors = required.flat_map(|one| &one.constraints).filter_map(|one| one.constraint()?.floor());
    Some(floors.max().filter(|floor| *floor > start.from).map_or(start, |floor| Cow::Owned(Start::new(floor, None))))
}
