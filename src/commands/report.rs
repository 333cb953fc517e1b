//! Reads JSON reports, and makes one of those of several shards.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use serde::Deserialize;

use crate::base::error::{Error, Result};
use crate::base::paths::joined;
use crate::model::{Command, Verification};
use crate::report::{FORMAT_VERSION, Report};

impl Report {
    pub fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u32,
        }
        let refuse = |cause: &dyn std::fmt::Display| {
            Error::new(format!("{} is not a tfhop report: {cause}", path.display()))
                .hint("Write one with `--report FILE.json` or `--format json`.")
        };
        // The parser's messages quote values, and a plan or state given by mistake has secret ones.
        let located = |error: serde_json::Error| {
            let what = if error.is_eof() { "it ends early" } else { "it has something else" };
            refuse(&format_args!("{what} at line {}, column {}", error.line(), error.column()))
        };
        let text = crate::base::text::decode(bytes).ok_or_else(|| refuse(&"it is not text"))?;
        match serde_json::from_str::<Header>(&text).map_err(located)?.format_version {
            FORMAT_VERSION => serde_json::from_str(&text).map_err(located),
            other => {
                Err(Error::new(format!("{} has format {other}; this tfhop reads {FORMAT_VERSION}", path.display()))
                    .hint("Use the tfhop that wrote it."))
            }
        }
    }

    /// One report of all `parts`, which are named for errors. Their order does not matter.
    pub fn merge(mut parts: Vec<(String, Self)>) -> Result<Self> {
        let commit = |part: &Self| part.commit.clone().unwrap_or_else(|| "no commit".to_owned());
        if let Some((other_name, other)) = parts.iter().find(|(_, part)| part.commit != parts[0].1.commit) {
            let (name, first) = &parts[0];
            return Err(Error::new(format!(
                "{name} comes from {}, but {other_name} from {}",
                commit(first),
                commit(other)
            ))
            .hint("Verify every root at one commit, and delete the reports of earlier runs."));
        }
        let mut checks = parts.iter().filter(|(_, part)| part.command == Command::Verify);
        if let Some((name, first)) = checks.next()
            && let Some((other_name, _)) = checks.find(|(_, part)| part.uncommitted != first.uncommitted)
        {
            return Err(Error::new(format!("{name} and {other_name} come from different uncommitted changes"))
                .hint("Commit the code, and verify every root again."));
        }
        if parts.iter().any(|(_, part)| part.directory != parts[0].1.directory) {
            parts.iter_mut().for_each(|(_, part)| part.move_to_top());
        }
        let mut parts: Vec<_> = parts.into_iter().map(|(_, part)| part).collect();
        // The upgrade itself, if it is among them, says what the report is about.
        parts.sort_by_cached_key(|part| {
            (part.command != Command::Upgrade, part.verification.roots.first().map(|r| r.label.clone()))
        });
        let was_verified =
            parts.iter().any(|part| part.command == Command::Verify || !part.verification.roots.is_empty());
        let merged = parts.into_iter().reduce(Self::absorb).ok_or_else(|| Error::new("there is no report to merge"))?;

        let missing = merged.unverified();
        if was_verified && !missing.is_empty() {
            return Err(Error::new(format!("no report covers {}", missing.join(", ")))
                .hint("Give the report of every shard. A job that failed early may have written none."));
        }
        Ok(merged)
    }

    /// The roots and modules that have no result.
    pub(super) fn unverified(&self) -> Vec<&str> {
        let results = &self.verification.roots;
        let (labels, dirs): (BTreeSet<_>, BTreeSet<_>) = results.iter().map(|root| (&root.label, &root.root)).unzip();
        let roots = self.roots.iter().map(|root| &root.label).filter(|label| !labels.contains(label));
        roots.chain(self.modules.iter().filter(|dir| !dirs.contains(dir))).map(String::as_str).collect()
    }

    fn absorb(mut self, other: Self) -> Self {
        fn unite<T: Ord>(ours: &mut Vec<T>, theirs: Vec<T>) {
            ours.extend(theirs);
            ours.sort();
            ours.dedup();
        }
        self.dry_run |= other.dry_run;
        unite(&mut self.upgrades, other.upgrades);
        unite(&mut self.roots, other.roots);
        self.roots.dedup_by(|a, b| a.label == b.label);
        unite(&mut self.modules, other.modules);
        unite(&mut self.notes, other.notes);
        unite(&mut self.steps, other.steps);
        self.files.extend(other.files);
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.files.dedup_by(|a, b| a.path == b.path);
        self.findings.extend(other.findings);
        self.findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        let mut seen = HashSet::new();
        self.findings.retain(|f| seen.insert((f.file.clone(), f.line, f.kind, f.rule.clone(), f.message.clone())));

        // Where a root was verified twice, the worse result stands.
        let mut results = [self.verification.roots, other.verification.roots].concat();
        results.sort_by_key(|root| (root.verdict, std::cmp::Reverse(root.level)));
        let results: BTreeMap<_, _> = results.into_iter().map(|root| (root.label.clone(), root)).collect();
        self.verification = Verification::of(results.into_values().collect());
        if !(self.actions.is_empty() && other.actions.is_empty()) {
            self.advise();
        }
        self
    }

    /// Makes paths relative to the repository, so that runs in different directories can be merged.
    fn move_to_top(&mut self) {
        let Some(directory) = self.directory.take() else { return };
        let roots = self.roots.iter_mut().map(|root| (&mut root.path, &mut root.label));
        for (path, label) in
            roots.chain(self.verification.roots.iter_mut().map(|root| (&mut root.root, &mut root.label)))
        {
            let moved = joined(Some(&directory), path);
            *label = label.replacen(path.as_str(), &moved, 1);
            *path = moved;
        }
        let differences = self.verification.roots.iter_mut().flat_map(|root| &mut root.differences);
        self.findings.iter_mut().for_each(|finding| finding.file = joined(Some(&directory), &finding.file).into());
        let paths = (self.files.iter_mut().map(|file| &mut file.path))
            .chain(&mut self.modules)
            .chain(self.steps.iter_mut().flat_map(|step| [Some(&mut step.root), step.file.as_mut()]).flatten())
            .chain(differences.filter_map(|difference| difference.file.as_mut()));
        for path in paths {
            *path = joined(Some(&directory), path);
        }
    }
}
