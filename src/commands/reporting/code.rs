//! Puts the user's code into a report: diffs of the changed files and the lines of findings, without secrets.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use crate::analysis::SecretSources;
use crate::base::diff::{Side, unified};
use crate::hcl::Expr;
use crate::model::{FileChange, Finding, Kind};
use crate::project::{Ownership, Project, lockfile, record};
use crate::report::{ChangedFile, FileAction, Report};
use crate::secrets::{ScannedCode, Secrets, without_written_secrets};

const LONGEST_EXCERPT: usize = 400;

/// The literals that lead to a secret, by the name of their file.
type Literals<'a> = HashMap<&'a str, Vec<&'a Expr>>;

/// Fills the report's `files` from `changes`, and gives findings their lines. Whatever is among `secrets`, is written as
/// a secret anywhere in the project, or leads to one, is masked there and in the messages.
pub fn show_code(report: &mut Report, project: &Project, changes: &[FileChange], mut secrets: Secrets) {
    let modules = project.modules.par_iter().filter(|module| module.ownership != Ownership::Remote);
    let files = modules.flat_map_iter(|module| module.files.iter().chain(&module.tests).chain(&module.variable_files));
    let files = files.filter(|file| file.embedded.is_none()).chain(&project.terragrunt_files);
    let mut code: HashMap<_, _> = files.map(|file| (file.name.clone(), ScannedCode::new(&file.bytes))).collect();
    code.values().for_each(|file| file.add_to(&mut secrets));

    let groups: Vec<_> = project.groups().par_iter().map(|group| SecretSources::find(project, group)).collect();
    let mut literals = HashMap::<_, Vec<_>>::new();
    for &(file, literal, certainty) in groups.iter().flat_map(|sources| &sources.literals) {
        secrets.add_literal(literal, certainty);
        literals.entry(file.name.as_str()).or_default().push(literal);
    }

    let compare = |change| compare(project, change, &code, &literals, &secrets);
    let (files, changed): (Vec<_>, Vec<_>) = changes.par_iter().map(compare).unzip();
    code.extend(files.iter().map(|file| file.path.clone()).zip(changed));
    report.files = files;
    report.files.sort_by(|a, b| a.path.cmp(&b.path));

    // Nothing says which variable a line of a broken variable file is for.
    let variable_files = project.modules.iter().flat_map(|module| &module.variable_files);
    let broken: HashSet<_> = variable_files.filter(|file| file.error().is_some()).map(|file| &file.name).collect();
    code.retain(|name, _| !broken.contains(name));
    add_excerpts(&mut report.findings, &code, &literals, &secrets);
    mask_messages(report, &secrets);
}

/// The diff of one file, and its new code. The real lines are compared and the masked ones are shown, so that a change
/// to a secret still appears.
fn compare<'a>(
    project: &Project,
    change: &'a FileChange,
    loaded: &HashMap<String, ScannedCode>,
    literals: &Literals,
    secrets: &Secrets,
) -> (ChangedFile, ScannedCode<'a>) {
    let path = project.relative(&change.path);
    let before = change.before.as_deref().unwrap_or_default();
    let old = loaded.get(&path).map_or_else(|| Cow::Owned(scan(&path, before)), Cow::Borrowed);
    let new = scan(&path, change.after.as_deref().unwrap_or_default());
    let (old_shown, new_shown) = (masked(&old, &path, literals), masked(&new, &path, literals));
    let [old_lines, new_lines, old_shown, new_shown] =
        [old.text(), new.text(), &old_shown, &new_shown].map(|text| Vec::from_iter(text.lines()));
    let diff = unified(Side { lines: &old_lines, shown: &old_shown }, Side { lines: &new_lines, shown: &new_shown });
    let action = match (&change.before, &change.after) {
        (None, _) => FileAction::Created,
        (_, None) => FileAction::Deleted,
        _ => FileAction::Edited,
    };
    (ChangedFile { path, change: action, diff: secrets.scrub_code(&diff) }, new)
}

fn masked<'c>(code: &'c ScannedCode, path: &str, literals: &Literals) -> Cow<'c, str> {
    code.masked(literals.get(path).map_or(&[], Vec::as_slice))
}

/// Gives each finding that a person must look at its line.
fn add_excerpts(findings: &mut [Finding], code: &HashMap<String, ScannedCode>, literals: &Literals, secrets: &Secrets) {
    findings.par_chunk_by_mut(|a, b| a.file == b.file).for_each(|findings| {
        let path = &findings[0].file;
        let is_wanted = findings.iter().any(|finding| finding.kind != Kind::Rewritten);
        let Some(text) = code.get(path).filter(|_| is_wanted).map(|code| masked(code, path, literals)) else { return };
        let lines: Vec<_> = text.lines().collect();
        for finding in findings.iter_mut().filter(|finding| finding.kind != Kind::Rewritten) {
            let line = finding.line.checked_sub(1).and_then(|index| lines.get(index));
            if let Some(line) = line.filter(|line| !line.trim().is_empty()) {
                finding.code = Some(secrets.scrub_code(line).chars().take(LONGEST_EXCERPT).collect());
            }
        }
    });
}

fn mask_messages(report: &mut Report, secrets: &Secrets) {
    let messages = report.findings.par_iter_mut().map(|finding| &mut finding.message);
    let reasons = report.unplanned.par_iter_mut().map(|other| &mut other.reason);
    messages.chain(reasons).chain(&mut report.notes).for_each(|text| *text = secrets.scrub_own_text(text));
    report.release.iter_mut().for_each(|release| release.note = secrets.scrub_own_text(&release.note));
    report.steps.par_iter_mut().filter_map(|step| step.id.as_mut()).for_each(|id| *id = secrets.scrub(id));
    // A `--var` may be all value, with the padding of Base64 for its `=`.
    let options = report.roots.iter_mut().flat_map(|root| &mut root.plan_options).chain(&mut report.options);
    options.filter(|option| option.ends_with("=...")).for_each(|option| *option = secrets.scrub_own_text(option));
    for root in &mut report.verification.roots {
        for difference in root.differences.iter_mut().filter(|difference| difference.address.contains('"')) {
            difference.address = secrets.scrub_own_text(&difference.address);
        }
        let values = root.differences.iter_mut().flat_map(|d| [&mut d.before, &mut d.after]).flatten();
        let texts = root.errors.iter_mut().chain(&mut root.notes).chain(values);
        texts.for_each(|text| *text = secrets.scrub(&without_written_secrets(text)));
    }
}

/// Lock files and records hold no secrets, and their keys would be mistaken for some.
fn scan<'a>(path: &str, bytes: &'a [u8]) -> ScannedCode<'a> {
    let is_generated = [lockfile::LOCK_FILE, record::FILE_NAME].iter().any(|name| Path::new(path).ends_with(name));
    if is_generated { ScannedCode::without_secrets(bytes) } else { ScannedCode::new(bytes) }
}
