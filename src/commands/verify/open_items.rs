//! The manual items that recorded hops have left open, found again from the code as it is now.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::commands::selection;
use crate::model::{Finding, Kind};
use crate::project::record::Records;
use crate::project::settings::Settings;
use crate::project::{EntryModule, Ownership, Project};
use crate::rewrite::{self, Request};
use crate::rules::{Hop, Library};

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
    for ((name, to), modules) in hops {
        let Some(packs) = library.find(name) else { continue };
        let hops = vec![Hop { provider: packs.load()?, to: to.clone(), exact: false, modules }];
        let request = Request { hops, selection: selection::from_settings(settings)?, ..Request::default() };
        let findings = rewrite::run(project, &request).findings.into_iter();
        // Terraform reports what does not parse, and the rewriter would do so for every module of the project.
        items.extend(findings.filter(|finding| finding.kind == Kind::Manual && finding.rule != rewrite::SYNTAX));
    }
    items.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    Ok(items)
}
