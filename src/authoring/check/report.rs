//! The result of a check, as JSON and as text.

use std::collections::BTreeSet;
use std::fmt::Write;

use semver::Version;
use serde::Serialize;

use super::account::{Account, Status};
use crate::rules::{Problem, is_module};

#[derive(Debug, Serialize)]
pub struct Report {
    pub format_version: u32,
    pub packs: Vec<Checked>,
}

/// The result for one pack.
#[derive(Debug, Serialize)]
pub struct Checked {
    pub pack: String,
    pub rules: usize,
    pub drafts: usize,
    /// Rules that say `unchecked`.
    pub unchecked: usize,
    /// Whether the pack has a `changes.tsv`.
    pub listed: bool,
    pub rewritten: usize,
    pub flagged: usize,
    pub harmless: usize,
    pub drift: usize,
    pub unaccounted: usize,
    /// Of the rewritten changes: lists that became sets or the reverse, which need no rule.
    pub rewritten_by_engine: usize,
    /// Of the rewritten changes: those whose rule is a `remove`.
    pub rewritten_by_removal: usize,
    /// The versions whose schemas the paths were checked against.
    pub schemas: Vec<Version>,
    /// Old versions that the pack covers and that have no schema here. Only what the rules write was checked then.
    pub missing_schemas: BTreeSet<Version>,
    pub problems: Vec<Problem>,
    pub changes: Vec<Account>,
}

impl Checked {
    /// The percentage of argument and attribute changes that are rewritten, of those that need a rule.
    pub fn share(&self, with_engine: bool) -> Option<usize> {
        let counted = self.changes.iter().filter(|account| {
            let needs_rule = !matches!(account.status, Status::Harmless | Status::Drift);
            !account.whole_type && needs_rule && (with_engine || account.by != Some("engine"))
        });
        let rewritten = counted.clone().filter(|account| account.status == Status::Rewritten).count();
        (100 * rewritten).checked_div(counted.count())
    }
}

impl Report {
    pub fn passed(&self) -> bool {
        self.packs.iter().all(|pack| pack.problems.is_empty() && pack.unaccounted == 0)
    }

    /// `every_change` also lists the changes that are accounted for.
    pub fn text(&self, every_change: bool) -> String {
        let mut out = String::new();
        for pack in &self.packs {
            for problem in &pack.problems {
                _ = writeln!(out, "error: {problem}");
            }
            for account in pack.changes.iter().filter(|account| every_change || account.status == Status::Unaccounted) {
                let status = format!("{:?}:", account.status).to_lowercase();
                let detail = account.text.as_deref().or(account.rule.as_deref()).or(account.by);
                let detail = detail.map(|detail| format!(": {detail}")).unwrap_or_default();
                _ = writeln!(out, "{status:12} {} {} ({}){detail}", pack.pack, account.address, account.change);
            }
        }
        if !out.is_empty() {
            out.push('\n');
        }
        self.packs.iter().for_each(|pack| summarise(pack, &mut out));
        if self.packs.iter().any(|pack| pack.unaccounted > 0) {
            out += "\nGive each unaccounted change a rule (`tfhop rules new`), or a [[harmless]] or [[drift]] entry.\n";
        }
        out
    }
}

fn summarise(pack: &Checked, out: &mut String) {
    let Checked { rewritten, flagged, harmless, drift, unaccounted, .. } = pack;
    let counts = match pack.listed {
        true => format!(
            "{rewritten} rewritten, {flagged} flagged, {harmless} harmless, {drift} drift, {unaccounted} unaccounted"
        ),
        false => "no list of changes to account for".to_owned(),
    };
    _ = writeln!(out, "{}: {counts}; errors: {}", pack.pack, pack.problems.len());
    let is_of_module = pack.pack.rsplit_once('/').is_some_and(|(name, _)| is_module(name));
    if let Some(share) = pack.share(false).filter(|_| is_of_module) {
        let (engine, removal) = (pack.rewritten_by_engine, pack.rewritten_by_removal);
        _ = writeln!(
            out,
            "  rewritten, of those that need a rule: {share}%; stricter types: {engine}, removals: {removal}"
        );
    } else if let Some(share) = pack.share(true) {
        let by_rules = pack.share(false).map(|share| format!(" ({share}% without list/set swaps)")).unwrap_or_default();
        let (engine, removal) = (pack.rewritten_by_engine, pack.rewritten_by_removal);
        _ = writeln!(
            out,
            "  arguments and attributes rewritten: {share}%{by_rules}; swaps: {engine}, removals: {removal}"
        );
    }
    let versions: Vec<_> = pack.schemas.iter().map(ToString::to_string).collect();
    let schemas = match versions.is_empty() {
        true => "paths not held against a schema".to_owned(),
        false => format!("paths held against {}", versions.join(", ")),
    };
    _ = writeln!(out, "  rules: {}, drafts: {}, unchecked: {}; {schemas}", pack.rules, pack.drafts, pack.unchecked);
    for version in &pack.missing_schemas {
        _ = writeln!(out, "  without the schema of {version}, only the paths that rules write were checked");
    }
}
