//! The result of a check, for a terminal.

use std::fmt::Write;

use super::account::Status;
use super::{Checked, Report};

impl Report {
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
            out +=
                "\nGive each unaccounted change a rule (`tfhop rules new`), or a [[harmless]] entry with a reason.\n";
        }
        out
    }
}

fn summarise(pack: &Checked, out: &mut String) {
    let Checked { rewritten, flagged, harmless, unaccounted, .. } = pack;
    let counts = match pack.listed {
        true => format!("{rewritten} rewritten, {flagged} flagged, {harmless} harmless, {unaccounted} unaccounted"),
        false => "no list of changes to account for".to_owned(),
    };
    _ = writeln!(out, "{}: {counts}; errors: {}", pack.pack, pack.problems.len());
    if let Some(share) = pack.share(true) {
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
