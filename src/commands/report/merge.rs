//! Makes one report of those of several shards.

use std::collections::{BTreeMap, HashSet};

use crate::base::error::{Error, Result};
use crate::base::paths::joined;
use crate::commands::reporting::{next_actions, unverified};
use crate::model::{Command, Level, RootResult, Verification};
use crate::report::Report;
use crate::verify::was_validate_only;

/// One report of all `parts`, each with the name that errors call it by. Their order does not matter.
pub fn merge(mut parts: Vec<(String, Report)>) -> Result<Report> {
    let commit = |part: &Report| part.commit.clone().unwrap_or_else(|| "no commit".to_owned());
    if let Some((other_name, other)) = parts.iter().find(|(_, part)| part.commit != parts[0].1.commit) {
        let (name, first) = &parts[0];
        return Err(Error::new(format!(
            "{name} comes from {}, but {other_name} from {}",
            commit(first),
            commit(other)
        ))
        .hint("Verify every root at one commit, and delete the reports of earlier runs."));
    }
    let mut verifications = parts.iter().filter(|(_, part)| part.command == Command::Verify);
    if let Some((name, first)) = verifications.next()
        && let Some((other_name, _)) = verifications.find(|(_, part)| part.uncommitted != first.uncommitted)
    {
        return Err(Error::new(format!("{name} and {other_name} come from different uncommitted changes"))
            .hint("Commit the code, and verify every root again."));
    }
    let base = common_base(&parts)?;
    if parts.iter().any(|(_, part)| part.directory != parts[0].1.directory) {
        parts.iter_mut().for_each(|(_, part)| relative_to_repository(part));
    }
    let mut parts: Vec<_> = parts.into_iter().map(|(_, part)| part).collect();
    // The upgrade itself, if it is among them, says what the report is about.
    parts.sort_by_cached_key(|part| {
        (part.command != Command::Upgrade, part.verification.roots.first().map(|r| r.label.clone()))
    });
    let was_verified = parts.iter().any(|part| part.command == Command::Verify || !part.verification.roots.is_empty());
    let mut merged = parts.into_iter().reduce(combine).ok_or_else(|| Error::new("there is no report to merge"))?;

    let missing = unverified(&merged);
    if was_verified && !missing.is_empty() {
        return Err(Error::new(format!("no report covers {}", missing.join(", ")))
            .hint("Give the report of every shard. A job that failed early may have written none."));
    }
    let results = &merged.verification.roots;
    let is_root = |result: &&RootResult| merged.roots.iter().any(|root| root.path == result.root);
    let skipped = results.iter().filter(is_root).filter(|result| was_validate_only(result));
    let skipped: Vec<_> = skipped.map(|result| result.label.as_str()).collect();
    if !skipped.is_empty() && results.iter().any(|result| result.level == Level::Plan) {
        return Err(Error::new(format!("other roots were planned, but {} only validated", skipped.join(", ")))
            .hint("Verify every shard without --validate-only."));
    }
    merged.verification.base = base;
    Ok(merged)
}

/// The commit that all shards compared with. Against a later one, a shard would have excused part of the change.
fn common_base(parts: &[(String, Report)]) -> Result<Option<String>> {
    let is_rehearsed = |result: &RootResult| result.level == Level::Plan && result.terraform.is_some();
    let shards = parts.iter().filter(|(_, part)| part.command == Command::Verify);
    let mut shards = shards.filter(|(_, part)| part.verification.roots.iter().any(is_rehearsed));
    let Some((name, first)) = shards.next() else { return Ok(None) };
    let base =
        |part: &Report| part.verification.base.as_ref().map_or("no --base".to_owned(), |at| format!("--base {at}"));
    match shards.find(|(_, part)| part.verification.base != first.verification.base) {
        Some((other_name, other)) => {
            Err(Error::new(format!("{name} was verified with {}, but {other_name} with {}", base(first), base(other)))
                .hint("Give every shard the same commit, such as that of `git merge-base HEAD origin/main`."))
        }
        None => Ok(first.verification.base.clone()),
    }
}

fn combine(mut report: Report, other: Report) -> Report {
    fn unite<T: Ord>(ours: &mut Vec<T>, theirs: Vec<T>) {
        ours.extend(theirs);
        ours.sort();
        ours.dedup();
    }
    report.dry_run |= other.dry_run;
    report.release = report.release.or(other.release);
    unite(&mut report.upgrades, other.upgrades);
    unite(&mut report.module_upgrades, other.module_upgrades);
    unite(&mut report.roots, other.roots);
    report.roots.dedup_by(|a, b| a.label == b.label);
    unite(&mut report.modules, other.modules);
    unite(&mut report.notes, other.notes);
    unite(&mut report.steps, other.steps);
    report.files.extend(other.files);
    report.files.sort_by(|a, b| a.path.cmp(&b.path));
    report.files.dedup_by(|a, b| a.path == b.path);
    report.findings.extend(other.findings);
    report.findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    let mut seen = HashSet::new();
    report.findings.retain(|f| seen.insert((f.file.clone(), f.line, f.kind, f.rule.clone(), f.message.clone())));

    // Where a root was verified twice, the worse result stands. A plan says more than a `validate` that passed.
    let mut results = [report.verification.roots, other.verification.roots].concat();
    results.sort_by_key(|root| (root.verdict, !was_validate_only(root), std::cmp::Reverse(root.level)));
    let results: BTreeMap<_, _> = results.into_iter().map(|root| (root.label.clone(), root)).collect();
    report.verification = Verification::of(results.into_values().collect());
    report.merge_unplanned(other.unplanned);
    if !(report.actions.is_empty() && other.actions.is_empty()) {
        report.actions = next_actions(&report);
    }
    report
}

/// Makes paths relative to the repository, so that runs in different directories can be merged.
fn relative_to_repository(report: &mut Report) {
    let Some(directory) = report.directory.take() else { return };
    let roots = report.roots.iter_mut().map(|root| (&mut root.path, &mut root.label));
    let roots = roots.chain(report.unplanned.iter_mut().map(|other| (&mut other.root, &mut other.label)));
    for (path, label) in roots.chain(report.verification.roots.iter_mut().map(|root| (&mut root.root, &mut root.label)))
    {
        let moved = joined(Some(&directory), path);
        *label = label.replacen(path.as_str(), &moved, 1);
        *path = moved;
    }
    let units = report.roots.iter_mut().filter_map(|root| root.terragrunt.as_mut());
    let read = report.verification.roots.iter_mut().flat_map(|root| &mut root.dependencies).map(|read| &mut read.root);
    for path in
        units.flat_map(|unit| unit.dependencies.iter_mut().chain(&mut unit.stack).chain(&mut unit.source)).chain(read)
    {
        *path = joined(Some(&directory), path);
    }
    let differences = report.verification.roots.iter_mut().flat_map(|root| &mut root.differences);
    report.findings.iter_mut().for_each(|finding| finding.file = joined(Some(&directory), &finding.file));
    let paths = (report.files.iter_mut().map(|file| &mut file.path))
        .chain(&mut report.modules)
        .chain(report.steps.iter_mut().flat_map(|step| [Some(&mut step.root), step.file.as_mut()]).flatten())
        .chain(differences.filter_map(|difference| difference.file.as_mut()));
    for path in paths {
        *path = joined(Some(&directory), path);
    }
}
