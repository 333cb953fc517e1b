//! The manual items that recorded hops have left open, found again from the code as it is now.

use std::collections::BTreeMap;

use super::recorded::moved_calls;
use crate::base::error::Result;
use crate::commands::selection;
use crate::model::{CallRecord, Finding, Kind};
use crate::project::record::Records;
use crate::project::settings::Settings;
use crate::project::{EntryModule, ModuleId, Ownership, Project, is_local_source};
use crate::releases::{left_behind, oldest_download};
use crate::rewrite::{self, CallJudgement, Request};
use crate::rules::{Hop, Library, ModuleHop, MovedCall};

/// What running the upgrade again would report as manual, in these entry modules and those below them.
pub fn open_items(
    project: &Project,
    settings: &Settings,
    records: &Records,
    entry_modules: &[&EntryModule],
) -> Result<Vec<Finding>> {
    let mut hops: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    let ids = entry_modules.iter().flat_map(|entry| &entry.tree);
    for &id in ids.filter(|&&id| project.modules[id].ownership == Ownership::Local) {
        for (name, done) in &records.of(id).providers {
            hops.entry((name, &done.to)).or_default().insert(id, records.start(id, name, done.from.clone()));
        }
    }
    let (library, mut items) = (Library::open(&settings.rules)?, Vec::new());
    let mut requests = Vec::new();
    for ((name, to), modules) in hops {
        let Some(packs) = library.find(name) else { continue };
        // Terraform itself shows whether a download works.
        let remote = modules.keys().flat_map(|&id| project.modules[id].calls.iter().map(move |call| (id, call)));
        let remote = remote.filter(|(_, call)| !is_local_source(&call.source));
        let works = CallJudgement { works: Some(true), notes: Vec::new() };
        let judged_calls = remote.map(|(id, call)| ((id, call.name.clone()), works.clone())).collect();
        let hops = vec![Hop { provider: packs.load()?, to: to.clone(), exact: false, modules }];
        requests.push(Request { hops, judged_calls, ..Request::default() });
    }
    let module_hops = module_hops(project, &library, records, entry_modules)?;
    requests.extend((!module_hops.is_empty()).then(|| Request { module_hops, ..Request::default() }));
    for request in requests {
        let request = Request { selection: selection::from_settings(settings)?, ..request };
        let findings = rewrite::run(project, &request).findings.into_iter();
        // Terraform reports what does not parse, and the rewriter would do so for every module of the project.
        items.extend(findings.filter(|finding| finding.kind == Kind::Manual && finding.rule != rewrite::SYNTAX));
    }
    items.extend(stale_downloads(project, records, entry_modules));
    items.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    Ok(items)
}

/// The calls whose recorded move starts after the release that was last downloaded. Their baseline may be wrong.
fn stale_downloads(project: &Project, records: &Records, entry_modules: &[&EntryModule]) -> Vec<Finding> {
    let finding = |(id, name, moved): (ModuleId, &str, &CallRecord)| {
        let module = &project.modules[id];
        let call = module.calls.iter().find(|call| call.name == name)?;
        let oldest = oldest_download(call).filter(|(old, _)| *old < moved.from)?;
        let message = left_behind(&moved.from, &oldest, entry_modules.first()?.program());
        let (file, address) = (&module.files[call.file].name, format!("module.{name}"));
        Some(Finding::new(rewrite::MODULE_RULE, Kind::Manual, file, call.line, &address, message))
    };
    moved_calls(project, records, entry_modules.iter().copied()).into_iter().filter_map(finding).collect()
}

/// The recorded moves of calls whose module has packs.
fn module_hops(
    project: &Project,
    library: &Library,
    records: &Records,
    entry_modules: &[&EntryModule],
) -> Result<Vec<ModuleHop>> {
    let mut ways: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (module, name, moved) in moved_calls(project, records, entry_modules.iter().copied()) {
        let (name, submodule, from) = (name.to_owned(), moved.submodule.clone(), moved.from.clone());
        let call = MovedCall { module, name, submodule, from, source: None, version: None, is_done: true };
        ways.entry((&moved.module, &moved.to)).or_default().push(call);
    }
    let hop = |((name, to), calls): ((&String, &semver::Version), _)| {
        let loaded = library.module(name)?.load();
        Some(loaded.map(|dependency| ModuleHop { dependency, to: to.clone(), interface: None, calls }))
    };
    Ok(ways.into_iter().filter_map(hop).collect::<Result<_, _>>()?)
}
