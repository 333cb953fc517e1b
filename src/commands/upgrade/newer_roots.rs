//! Roots that take the hop from a later version than the code that they share. That code starts where its oldest root
//! does, so it can get an edit that is wrong for them, such as a default that they have left behind.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use semver::Version;

use super::Run;
use super::outside::{RULE, edits_in};
use crate::model::{Finding, Kind};
use crate::project::{EntryModule, SourceFile};
use crate::rules::{Hop, Rule, is_repeatable, urgency};

/// What one hop did.
struct Edits<'a> {
    hop: &'a Hop,
    rules: HashMap<&'a str, &'a Rule>,
    /// The files that belong to several modules.
    linked: HashSet<&'a Path>,
    findings: &'a [Finding],
}

impl Run<'_> {
    /// A finding for each such root, for a run that makes no plan to judge it by. `findings` are sorted by file.
    pub(super) fn unplanned_newer_roots(&self, findings: &[Finding]) -> Vec<Finding> {
        let mut found = Vec::new();
        for hop in &self.hops {
            let oldest = hop.modules.values().map(|start| &start.from).min();
            let roots = self.entry_modules.iter().filter(|entry| self.project.modules[entry.id].is_root);
            let roots = roots.filter_map(|root| Some((root, self.version_of(root, hop)?)));
            let newer: Vec<_> = roots.filter(|(_, version)| Some(version) > oldest).collect();
            if newer.is_empty() {
                continue;
            }
            let rules = hop.provider.packs.iter().flat_map(|pack| &pack.rules);
            let rules = rules.map(|rule| (rule.id.as_str(), &**rule)).collect();
            let (mut seen, files) = (HashSet::new(), self.project.modules.iter().flat_map(|module| &module.files));
            let linked = files.map(|file| file.path.as_path()).filter(|path| !seen.insert(*path)).collect();
            let edits = Edits { hop, rules, linked, findings };
            found.extend(newer.iter().filter_map(|(root, version)| self.wrong_edit(root, version, &edits)));
        }
        found
    }

    fn version_of(&self, root: &EntryModule, hop: &Hop) -> Option<Version> {
        let start = hop.modules.get(&root.id)?;
        // A root that is called starts where its oldest caller does.
        let usage = root.usage(self.project, &hop.provider.addresses);
        let locked = usage.and_then(|usage| usage.locked).filter(|_| !self.project.modules[root.id].callers.is_empty());
        let is_given = self.options.goals.iter().any(|goal| goal.from.is_some());
        Some(locked.filter(|_| start.done.is_none() && !is_given).unwrap_or_else(|| start.from.clone()))
    }

    fn wrong_edit(&self, root: &EntryModule, version: &Version, edits: &Edits) -> Option<Finding> {
        let Edits { hop, rules, linked, findings } = edits;
        let starts = root.tree.iter().filter_map(|id| Some((id, hop.modules.get(id)?)));
        let mut fresh = starts.filter(|(id, start)| start.reached() == &start.from && !self.left_out.contains(id));
        let edit = fresh.find_map(|(&id, start)| {
            let is_wrong = |file: &SourceFile, edit: &Finding| {
                let Some(rule) = rules.get(edit.rule.as_str()) else { return false };
                // An edit that the module did not ask for came through a link, and without its state steps.
                let is_foreign = linked.contains(&*file.path) && urgency(rule, &start.from, &hop.to).is_none();
                let is_behind = rule.removed.as_ref().is_some_and(|removed| removed <= version);
                is_foreign || (is_behind && (edit.pinned || !is_repeatable(rule, &[])))
            };
            let mut files = self.project.modules[id].files.iter().filter(|file| !start.files.contains_key(&file.path));
            files.find_map(|file| edits_in(findings, &file.name).find(|edit| is_wrong(file, edit)))
        })?;
        let message = format!(
            "`{}` runs this code too, and is on {} {version} already, so the edit of `{}` may change what it deploys. \
             Plan it before it is applied, or give it its own copy.",
            self.project.relative(&self.project.modules[root.id].dir),
            hop.provider.name,
            edit.rule,
        );
        Some(Finding::new(RULE, Kind::Manual, &edit.file, edit.line, &edit.address, message))
    }
}
