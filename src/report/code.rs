//! Puts the user's code into a report: diffs of the changed files and the lines of findings, without secrets.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

use rayon::prelude::*;
use similar::{Algorithm, DiffTag};

use super::literals::Literals;
use super::{ChangedFile, FileAction, Report};
use crate::config::{Place, Project, lockfile};
use crate::finding::Kind;
use crate::rewrite::FileChange;
use crate::terraform::Secrets;

const CONTEXT_LINES: usize = 3;
const LONGEST_EXCERPT: usize = 400;

/// One version of a file, as it is and as it may be shown.
struct Side<'a> {
    text: &'a str,
    masked: Cow<'a, str>,
}

impl Report {
    /// Fills `files` from `changes` and gives findings their lines. Whatever is among `secrets`, or is written as a
    /// secret anywhere in the project, is masked there and in the messages.
    pub fn show_code(&mut self, project: &Project, changes: &[FileChange], mut secrets: Secrets) {
        let local = project.modules.par_iter().filter(|module| module.place != Place::Remote);
        let sources: Vec<_> =
            local.flat_map_iter(|module| &module.files).map(|file| (file, text(&file.bytes))).collect();
        let literals: Vec<_> = sources.par_iter().map(|(_, text)| Literals::find(text)).collect();
        literals.iter().flat_map(Literals::distinctive).for_each(|secret| secrets.add(secret));
        let known: HashMap<&Path, _> = sources.iter().map(|(file, _)| file.path.as_path()).zip(&literals).collect();

        let mut wanted: HashMap<&str, Vec<_>> = HashMap::new();
        for (index, finding) in self.findings.iter().enumerate().filter(|(_, f)| f.kind != Kind::Rewritten) {
            wanted.entry(&finding.file).or_default().push((index, finding.line));
        }
        let excerpts = |name: &str, masked: &str| -> Vec<(usize, String)> {
            let Some(wanted) = wanted.get(name) else { return Vec::new() };
            let lines: Vec<_> = masked.lines().collect();
            let line = |number: usize| Some(secrets.scrub(lines.get(number.checked_sub(1)?)?));
            let cut = |line: String| line.chars().take(LONGEST_EXCERPT).collect();
            wanted.iter().filter_map(|&(index, number)| Some((index, cut(line(number)?)))).collect()
        };

        let (files, mut lines): (Vec<_>, Vec<_>) = changes
            .par_iter()
            .map(|change| {
                let path = project.relative(&change.path);
                let old = text(change.before.as_deref().unwrap_or_default());
                let new = text(change.after.as_deref().unwrap_or_default());
                let mask =
                    |text| if is_ours(&change.path) { Cow::Borrowed(text) } else { Literals::find(text).masked() };
                let before = known.get(change.path.as_path()).map_or_else(|| mask(&old), |found| found.masked());
                let (before, after) = (Side { text: &old, masked: before }, Side { text: &new, masked: mask(&new) });
                let lines = excerpts(&path, &after.masked);
                let change = match (&change.before, &change.after) {
                    (None, _) => FileAction::Created,
                    (_, None) => FileAction::Deleted,
                    _ => FileAction::Edited,
                };
                (ChangedFile { diff: secrets.scrub(&diff(&before, &after)), path, change }, lines)
            })
            .unzip();
        let changed: std::collections::HashSet<_> = files.iter().map(|file| file.path.as_str()).collect();
        for ((file, _), literals) in sources.iter().zip(&literals) {
            if wanted.contains_key(file.name.as_str()) && !changed.contains(file.name.as_str()) {
                lines.push(excerpts(&file.name, &literals.masked()));
            }
        }

        for (index, line) in lines.into_iter().flatten() {
            self.findings[index].code = Some(line).filter(|line| !line.trim().is_empty());
        }
        self.files = files;
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
        self.findings.par_iter_mut().for_each(|finding| finding.message = secrets.scrub(&finding.message));
        let steps = self.steps.iter_mut().filter_map(|step| step.id.as_mut());
        let results = self.verification.roots.iter_mut().flat_map(|root| {
            let values = root.differences.iter_mut().flat_map(|d| [&mut d.before, &mut d.after]).flatten();
            root.errors.iter_mut().chain(values)
        });
        steps.chain(results).for_each(|text| *text = secrets.scrub(text));
    }
}

/// Files that hold no values of the user's, and whose keys would be mistaken for some.
fn is_ours(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == lockfile::FILE_NAME || name == "tfhop-upgrade.json")
}

fn text(bytes: &[u8]) -> Cow<'_, str> {
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// The hunks of a unified diff. Lines are compared as they are, and shown masked.
fn diff(old: &Side, new: &Side) -> String {
    let [old_lines, new_lines, old_shown, new_shown] =
        [old.text, new.text, &old.masked, &new.masked].map(|text| text.lines().collect::<Vec<_>>());
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
    let mut hunks = String::new();
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        _ = writeln!(hunks, "{}", similar::udiff::UnifiedHunkHeader::new(&hunk));
        for (tag, old, new) in hunk.iter().map(similar::DiffOp::as_tag_tuple) {
            let (old, new) = (&old_shown[old], &new_shown[new]);
            let parts = if tag == DiffTag::Equal { [(' ', new), (' ', &[])] } else { [('-', old), ('+', new)] };
            for (sign, lines) in parts {
                for line in lines {
                    hunks.push(sign);
                    hunks.push_str(line);
                    hunks.push('\n');
                }
            }
        }
    }
    hunks
}
