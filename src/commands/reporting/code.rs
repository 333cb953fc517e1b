//! Puts the user's code into a report: diffs of the changed files and the lines of findings, without secrets.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;

use crate::base::diff::{Side, unified};
use crate::base::text::decode_lossy;
use crate::model::{FileChange, Finding, Kind};
use crate::project::{Ownership, Project, SourceFile, lockfile, record};
use crate::report::{ChangedFile, FileAction, Report};
use crate::secrets::{Secrets, add_written_secrets, masked_code, without_written_secrets};

const LONGEST_EXCERPT: usize = 400;

impl Report {
    /// Fills `files` from `changes` and gives findings their lines. Whatever is among `secrets`, or is written as a
    /// secret anywhere in the project, is masked there and in the messages.
    pub fn show_code(&mut self, project: &Project, changes: Vec<FileChange>, mut secrets: Secrets) {
        add_written_secrets(local_files(project).map(|file| &file.bytes[..]), &mut secrets);
        self.files = changes.par_iter().map(|change| changed_file(project, change, &secrets)).collect();
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.add_excerpts(project, &changes, &secrets);
        self.mask_messages(&secrets);
    }

    /// Gives each finding that a person must look at its line, as it is after the changes.
    fn add_excerpts(&mut self, project: &Project, changes: &[FileChange], secrets: &Secrets) {
        let loaded = local_files(project).map(|file| (&file.path, &file.bytes[..]));
        let changed = changes.iter().map(|change| (&change.path, change.after.as_deref().unwrap_or_default()));
        let contents: HashMap<_, _> =
            loaded.chain(changed).map(|(path, bytes)| (project.relative(path), bytes)).collect();

        let mut by_file: HashMap<String, Vec<&mut Finding>> = HashMap::new();
        for finding in self.findings.iter_mut().filter(|finding| finding.kind != Kind::Rewritten) {
            by_file.entry(finding.file.clone()).or_default().push(finding);
        }
        by_file.into_par_iter().for_each(|(file, findings)| {
            let Some(text) = contents.get(&file).map(|bytes| decode_lossy(bytes)) else { return };
            let text = masked(Path::new(&file), &text);
            let lines: Vec<_> = text.lines().collect();
            for finding in findings {
                let line = finding.line.checked_sub(1).and_then(|index| lines.get(index));
                if let Some(line) = line.filter(|line| !line.trim().is_empty()) {
                    finding.code = Some(secrets.scrub(line).chars().take(LONGEST_EXCERPT).collect());
                }
            }
        });
    }

    fn mask_messages(&mut self, secrets: &Secrets) {
        let messages = self.findings.par_iter_mut().map(|finding| &mut finding.message);
        let ids = self.steps.par_iter_mut().filter_map(|step| step.id.as_mut());
        messages.chain(ids).for_each(|text| *text = secrets.scrub(text));
        for root in &mut self.verification.roots {
            let values = root.differences.iter_mut().flat_map(|d| [&mut d.before, &mut d.after]).flatten();
            let texts = root.errors.iter_mut().chain(&mut root.notes).chain(values);
            texts.for_each(|text| *text = secrets.scrub(&without_written_secrets(text)));
        }
    }
}

fn local_files(project: &Project) -> impl Iterator<Item = &SourceFile> {
    let modules = project.modules.iter().filter(|module| module.ownership != Ownership::Remote);
    modules.flat_map(|module| module.files.iter().chain(&module.tests).chain(&module.variable_files))
}

/// Compares the real lines and shows the masked ones, so that a change to a secret still appears.
fn changed_file(project: &Project, change: &FileChange, secrets: &Secrets) -> ChangedFile {
    let old = decode_lossy(change.before.as_deref().unwrap_or_default());
    let new = decode_lossy(change.after.as_deref().unwrap_or_default());
    let (old_shown, new_shown) = (masked(&change.path, &old), masked(&change.path, &new));
    let [old, new, old_shown, new_shown] =
        [&old, &new, &old_shown, &new_shown].map(|text| Vec::from_iter(text.lines()));
    let diff = unified(Side { lines: &old, shown: &old_shown }, Side { lines: &new, shown: &new_shown });
    let action = match (&change.before, &change.after) {
        (None, _) => FileAction::Created,
        (_, None) => FileAction::Deleted,
        _ => FileAction::Edited,
    };
    ChangedFile { path: project.relative(&change.path), change: action, diff: secrets.scrub(&diff) }
}

/// Lock files and records are left as they are: they hold no secrets, and their keys would be mistaken for some.
fn masked<'a>(path: &Path, text: &'a str) -> Cow<'a, str> {
    let is_generated = path.ends_with(lockfile::LOCK_FILE) || path.ends_with(record::FILE_NAME);
    if is_generated { text.into() } else { masked_code(text) }
}
