//! What the upgrade of a library means for its callers, and a draft of the note that tells them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::Run;
use crate::base::text::listed;
use crate::model::{Constraint, Finding, Kind, ModuleId, Risk, constraint};
use crate::report::Release;
use crate::rewrite::Outcome;

/// How many modules or blocks one sentence names.
const NAMED: usize = 12;

impl Run<'_> {
    /// `None` unless the run takes a library to a new version.
    pub(super) fn release(&self, outcome: &Outcome) -> Option<Release> {
        let name = |id: ModuleId| match self.project.relative(&self.project.modules[id].dir).as_str() {
            "." => "the module".to_owned(),
            dir => format!("`{dir}`"),
        };
        let (mut note, mut is_breaking, mut libraries) = (String::new(), false, BTreeSet::new());
        for hop in self.hops.iter().filter(|_| !self.is_preparing()) {
            let (provider, mut floors, mut count) = (&hop.provider.name, BTreeMap::<_, Vec<_>>::new(), 0);
            for (&id, start) in hop.modules.iter().filter(|(_, start)| start.is_library && *start.reached() < hop.to) {
                let Some(done) = outcome.modules.get(&id) else { continue };
                (count, _) = (count + 1, libraries.insert(id));
                let required = self.project.modules[id].required(&hop.provider.addresses);
                let declared = required.flat_map(|required| &required.constraints);
                let declared = Vec::from_iter(declared.map(|declared| declared.text.as_str()));
                let floor = |text: &str| Constraint::parse(text).ok()?.floor();
                let widened = |old: &&str| floor(&constraint::widen(old, &hop.to, None).ok()??);
                let before = declared.iter().filter_map(|text| floor(text)).max().unwrap_or_else(|| start.from.clone());
                let after = declared.iter().filter_map(widened).chain(done.needs.get(provider).cloned()).max();
                if let Some(needs) = after.filter(|needs| *needs > before) {
                    is_breaking |= needs.major > before.major;
                    floors.entry(needs).or_default().push(name(id));
                }
            }
            if count > 0 {
                _ = writeln!(note, "This release works with {provider} {}.\n", hop.to.major);
            }
            for (needs, modules) in floors.iter().rev() {
                _ = writeln!(note, "- {provider} {needs} or later is now needed by {}.", listed(modules, NAMED));
            }
            if floors.values().map(Vec::len).sum::<usize>() < count {
                let which = if floors.is_empty() { "It needs" } else { "The other modules need" };
                _ = writeln!(note, "- {which} no newer {provider} than before.");
            }
        }
        let steps = libraries.iter().flat_map(|&id| outcome.modules[&id].steps.iter().map(move |step| (id, step)));
        let steps = String::from_iter(
            steps.map(|(id, step)| format!("- `{}`, from `{}` in {}\n", step.to, step.from, name(id))),
        );
        if !steps.is_empty() {
            is_breaking = true;
            note += "\nThese resources take over existing objects. Before you apply, run `tfhop upgrade` in each root that \
                calls this release, which writes the state steps.\n\n";
            note += &steps;
        }
        if self.selection.adopt_defaults {
            is_breaking = true;
            note += "\nThe provider's new defaults are not pinned. They may change or replace your objects, so read the plan.\n";
        }
        note += &self.changed_behaviour(&libraries, &outcome.findings);
        (!libraries.is_empty()).then_some(Release { breaking: is_breaking, note })
    }

    /// What the provider's rules have to say about the libraries' objects, each thing once.
    fn changed_behaviour(&self, libraries: &BTreeSet<ModuleId>, findings: &[Finding]) -> String {
        let files = libraries.iter().flat_map(|&id| &self.project.modules[id].files);
        let concerns_callers = |finding: &&Finding| {
            let is_of_a_rule = !finding.rule.starts_with("tfhop/") && finding.topic.is_none();
            finding.kind == Kind::Review && finding.risk > Risk::Housekeeping && !finding.pinned && is_of_a_rule
        };
        let mut blocks = BTreeMap::<_, BTreeSet<_>>::new();
        for finding in files.flat_map(|file| Finding::in_file(findings, &file.name)).filter(concerns_callers) {
            let key = (std::cmp::Reverse(finding.risk), &finding.message);
            blocks.entry(key).or_default().insert(format!("`{}`", finding.address));
        }
        let line = |((_, message), blocks): ((_, &String), BTreeSet<_>)| {
            format!("- {}: {message}\n", listed(&Vec::from_iter(blocks), NAMED))
        };
        let lines = String::from_iter(blocks.into_iter().map(line));
        if lines.is_empty() {
            lines
        } else {
            format!("\nCheck your plan for these changes of the provider.\n\n{lines}")
        }
    }
}
