//! What each hop would bring, found by running the rewriter and dropping its edits.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use semver::Version;
use serde::Serialize;

use super::Row;
use super::calls::CallStatus;
use crate::base::error::Result;
use crate::commands::selection;
use crate::model::{Finding, Kind};
use crate::project::record::Records;
use crate::project::settings::Settings;
use crate::project::{ModuleId, Ownership, Project};
use crate::rewrite::{self, CallJudgement, Request};
use crate::rules::Hop;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Effort {
    pub edits: usize,
    pub review: usize,
    pub manual: usize,
}

/// Fills each hop's `effort`. Rows with the same provider, start and targets share one run of the rewriter.
pub(super) fn count(
    project: &Project,
    settings: &Settings,
    calls: &BTreeMap<ModuleId, Vec<CallStatus>>,
    rows: &mut [Row],
) -> Result<()> {
    // A call that works, or that an upgrade would move, is nothing for a person to do.
    let judged = calls.values().flatten().filter(|call| call.needed.is_some()).map(|call| {
        (
            (call.caller, call.module.clone()),
            CallJudgement { works: Some(call.needed == call.present), notes: Vec::new() },
        )
    });
    let judged_calls = BTreeMap::from_iter(judged);
    let (records, selection) = (Records::load(project)?, selection::from_settings(settings)?);
    let mut groups: BTreeMap<(&str, Version, Vec<Version>), Vec<&mut Row>> = BTreeMap::new();
    for row in rows.iter_mut().filter(|row| !row.status.hops.is_empty()) {
        let Some((packs, current)) = row.packs.zip(row.status.current.clone()) else { continue };
        let targets = row.status.hops.iter().map(|hop| hop.to.clone()).collect();
        groups.entry((&packs.name, current, targets)).or_default().push(row);
    }
    let mut loaded = BTreeMap::new();
    for ((name, from, targets), mut rows) in groups {
        if let Some(packs) = rows[0].packs.filter(|_| !loaded.contains_key(name)) {
            loaded.insert(name, packs.load()?);
        }
        let provider = &loaded[name];
        let ids = rows.iter().flat_map(|row| &row.usage.entry_module.tree);
        let local = ids.filter(|&&id| project.modules[id].ownership == Ownership::Local);
        let modules: BTreeMap<_, _> = local.map(|&id| (id, records.start(id, name, from.clone()))).collect();
        let mut earlier = Vec::new();
        for (index, to) in targets.into_iter().enumerate() {
            if !(from.major + 1..=to.major).all(|major| provider.packs.iter().any(|pack| pack.major == major)) {
                break;
            }
            let hops = vec![Hop { provider: provider.clone(), to, exact: false, modules: modules.clone() }];
            let findings = rewrite::run(
                project,
                &Request {
                    hops,
                    judged_calls: judged_calls.clone(),
                    selection: selection.clone(),
                    ..Request::default()
                },
            )
            .findings;
            let by_file = added(&earlier, &findings);
            for row in &mut rows {
                let files = row.usage.entry_module.tree.iter().flat_map(|&id| &project.modules[id].files);
                // Several pieces of code may stand in one Terragrunt file.
                let names = BTreeSet::from_iter(files.map(|file| file.name.as_str()));
                let efforts = names.into_iter().filter_map(|name| by_file.get(name));
                row.status.hops[index].effort = Some(efforts.fold(Effort::default(), |sum, one| Effort {
                    edits: sum.edits + one.edits,
                    review: sum.review + one.review,
                    manual: sum.manual + one.manual,
                }));
            }
            earlier = findings;
        }
    }
    Ok(())
}

/// By file, the findings that the shorter upgrade did not have. Lines and addresses differ between the
/// two runs, so findings are matched by file, rule and kind.
fn added<'a>(earlier: &[Finding], findings: &'a [Finding]) -> HashMap<&'a str, Effort> {
    let mut seen: HashMap<_, usize> = HashMap::new();
    earlier.iter().for_each(|finding| *seen.entry((&finding.file, &finding.rule, finding.kind)).or_default() += 1);
    let mut by_file: HashMap<_, Effort> = HashMap::new();
    for finding in findings {
        if let Some(left) = seen.get_mut(&(&finding.file, &finding.rule, finding.kind)).filter(|left| **left > 0) {
            *left -= 1;
            continue;
        }
        let effort = by_file.entry(finding.file.as_str()).or_default();
        effort.edits += usize::from(finding.is_edit());
        effort.review += usize::from(finding.kind == Kind::Review);
        effort.manual += usize::from(finding.kind == Kind::Manual);
    }
    by_file
}
