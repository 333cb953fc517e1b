//! Puts the user's code into a report: diffs of the changed files and the lines of findings, without secrets.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::Path;

use rayon::prelude::*;

use crate::base::diff::{Side, unified};
use crate::base::text::decode_lossy;
use crate::model::{FileChange, Kind};
use crate::project::{Ownership, Project, lockfile, record};
use crate::report::{ChangedFile, FileAction, Report};
use crate::secrets::{Literals, Secrets, without_written_secrets};

const LONGEST_EXCERPT: usize = 400;

impl Report {
    /// Fills `files` from `changes` and gives findings their lines. Whatever is among `secrets`, or is written as a
    /// secret anywhere in the project, is masked there and in the messages.
    pub fn show_code(&mut self, project: &Project, changes: Vec<FileChange>, mut secrets: Secrets) {
        let local = project.modules.par_iter().filter(|module| module.ownership != Ownership::Remote);
        let files =
            local.flat_map_iter(|module| module.files.iter().chain(&module.tests).chain(&module.variable_files));
        let sources: Vec<_> = files.map(|file| (file, decode_lossy(&file.bytes))).collect();
        let to_excerpt = || {
            let mut wanted: HashMap<&str, Vec<_>> = HashMap::new();
            for (index, finding) in self.findings.iter().enumerate().filter(|(_, f)| f.kind != Kind::Rewritten) {
                wanted.entry(&finding.file).or_default().push((index, finding.line));
            }
            wanted
        };
        let by_path =
            || -> HashMap<&OsStr, _> { sources.iter().map(|(file, _)| file.path.as_os_str()).zip(0..).collect() };
        let ((wanted, known), literals) = rayon::join(
            || (to_excerpt(), by_path()),
            || sources.par_iter().map(|(_, text)| Literals::find(text)).collect::<Vec<_>>(),
        );
        literals.iter().flat_map(Literals::distinctive).for_each(|secret| secrets.add(secret));

        let excerpts = |name: &str, lines: &[&str]| -> Vec<(usize, String)> {
            let Some(wanted) = wanted.get(name) else { return Vec::new() };
            let line = |number: usize| {
                Some(secrets.scrubbed(lines.get(number.checked_sub(1)?).filter(|line| !line.trim().is_empty())?))
            };
            let cut = |line: Cow<str>| line.chars().take(LONGEST_EXCERPT).collect();
            wanted.iter().filter_map(|&(index, number)| Some((index, cut(line(number)?)))).collect()
        };

        let (mut files, mut lines): (Vec<_>, Vec<_>) = changes
            .into_par_iter()
            .map(|change| {
                let path = project.relative(&change.path);
                let old = change.before.as_deref().map(decode_lossy).unwrap_or_default();
                let new = decode_lossy(change.after.as_deref().unwrap_or_default());
                let mask =
                    |text| if is_ours(&change.path) { Cow::Borrowed(text) } else { Literals::find(text).masked() };
                let before =
                    known.get(change.path.as_os_str()).map_or_else(|| mask(&old), |&at: &usize| literals[at].masked());
                let after = mask(&new);
                let [old, new, before, after] = [&old, &new, &before, &after].map(|text| Vec::from_iter(text.lines()));
                let lines = excerpts(&path, &after);
                let change = match (&change.before, &change.after) {
                    (None, _) => FileAction::Created,
                    (_, None) => FileAction::Deleted,
                    _ => FileAction::Edited,
                };
                let diff = unified(Side { lines: &old, shown: &before }, Side { lines: &new, shown: &after });
                let diff = if let Cow::Owned(clean) = secrets.scrubbed(&diff) { clean } else { diff };
                (ChangedFile { diff, path, change }, lines)
            })
            .unzip();
        files.par_sort_by(|a, b| a.path.cmp(&b.path));
        let is_changed = |name: &str| files.binary_search_by(|file| file.path.as_str().cmp(name)).is_ok();
        let is_left = |name: &str| wanted.contains_key(name) && !is_changed(name);
        let left = sources.par_iter().zip(&literals).filter(|((file, _), _)| is_left(&file.name));
        lines.par_extend(
            left.map(|((file, _), literals)| excerpts(&file.name, &Vec::from_iter(literals.masked().lines()))),
        );

        for (index, line) in lines.into_iter().flatten() {
            self.findings[index].code = Some(line);
        }
        self.files = files;
        self.findings.par_iter_mut().for_each(|finding| {
            if let Cow::Owned(clean) = secrets.scrubbed(&finding.message) {
                finding.message = clean.into();
            }
        });
        let steps = self.steps.iter_mut().filter_map(|step| step.id.as_mut());
        steps.for_each(|id| *id = secrets.scrub(id));
        for root in &mut self.verification.roots {
            let values = root.differences.iter_mut().flat_map(|d| [&mut d.before, &mut d.after]).flatten();
            let texts = root.errors.iter_mut().chain(&mut root.notes).chain(values);
            texts.for_each(|text| *text = secrets.scrub(&without_written_secrets(text)));
        }
    }
}

/// Files that hold no values of the user's, and whose keys would be mistaken for some.
fn is_ours(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == lockfile::LOCK_FILE || name == record::FILE_NAME)
}
