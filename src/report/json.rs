//! The report as indented JSON. A monorepo's runs to tens of megabytes, so its long lists are made in parallel.

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use super::{ChangedFile, Report};
use crate::model::{Finding, Step};
use crate::scan::{self, any_of, within};

/// Elements for one thread at a time, and such pieces in one write.
const PIECE: usize = 32;
const BATCH: usize = 16;
const LINE_BYTES: usize = 80;

pub fn write(report: &Report, out: &mut (impl Write + Send)) -> io::Result<()> {
    let outline = serde_json::to_string_pretty(&report.without_lists())?;
    // No string holds a bare line end, so only the report's own keys look like this.
    let (head, rest) = outline.split_once("\n  \"findings\": []").expect("a report has findings");
    let rest = rest.strip_prefix(",\n  \"steps\": []").expect("steps follow the findings");
    let (middle, end) = rest.split_once("\n  \"files\": []").expect("a report has files");
    write!(out, "{head}\n  \"findings\": ")?;
    list(&report.findings, finding, out)?;
    write!(out, ",\n  \"steps\": ")?;
    list(&report.steps, step, out)?;
    write!(out, "{middle}\n  \"files\": ")?;
    list(&report.files, file, out)?;
    writeln!(out, "{end}")
}

/// As the value of a top-level key. One batch is written while the next is made.
fn list<T: Sync>(elements: &[T], add: fn(&mut Object, &T), out: &mut (impl Write + Send)) -> io::Result<()> {
    if elements.is_empty() {
        return out.write_all(b"[]");
    }
    let fill = |(piece, elements): (&mut Object, &[T])| {
        for element in elements {
            piece.0.extend_from_slice(b",\n    {");
            add(piece, element);
            piece.0.pop();
            piece.0.extend_from_slice(b"\n    }");
        }
    };
    let [mut made, mut making] = [(); 2].map(|()| vec![Object::default(); BATCH]);
    for (index, batch) in elements.chunks(PIECE * BATCH).chain([&[][..]]).enumerate() {
        let write = || made.iter_mut().try_for_each(|piece| out.write_all(&piece.0).map(|()| piece.0.clear()));
        rayon::join(write, || making.par_iter_mut().zip(batch.par_chunks(PIECE)).for_each(fill)).0?;
        if index == 0 {
            making[0].0[0] = b'[';
        }
        std::mem::swap(&mut made, &mut making);
    }
    out.write_all(b"\n  ]")
}

fn finding(object: &mut Object, finding: &Finding) {
    let Finding { rule, kind, file, line, address, message, path, guide, pinned, security, code } = finding;
    object.text("rule", rule).value("kind", kind).text("file", file).value("line", line);
    object.text("address", address).text("message", message).optional("path", path).optional("guide", guide);
    for (key, _) in [("pinned", pinned), ("security", security)].into_iter().filter(|(_, is_set)| **is_set) {
        object.value(key, &true);
    }
    object.optional("code", code);
}

fn step(object: &mut Object, step: &Step) {
    let Step { root, workspace, kind, from, to, id, rule, file } = step;
    object.text("root", root).optional("workspace", workspace).value("kind", kind).optional("from", from);
    object.optional("to", to).optional("id", id).text("rule", rule).optional("file", file);
}

fn file(object: &mut Object, file: &ChangedFile) {
    let ChangedFile { path, change, diff } = file;
    object.text("path", path).value("change", change).text("diff", diff);
}

/// Members, each with a comma behind it.
#[derive(Clone, Default)]
struct Object(Vec<u8>);

impl Object {
    /// Inlined, so that the keys are copied as constants.
    #[inline(always)]
    fn member(&mut self, key: &str, value: impl FnOnce(&mut Vec<u8>)) -> &mut Self {
        self.0.extend_from_slice(b"\n      \"");
        self.0.extend_from_slice(key.as_bytes());
        self.0.extend_from_slice(b"\": ");
        value(&mut self.0);
        self.0.push(b',');
        self
    }

    #[inline(always)]
    fn value(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> &mut Self {
        self.member(key, |out| serde_json::to_writer(out, value).expect("a scalar fits into memory"))
    }

    #[inline(always)]
    fn text(&mut self, key: &str, text: &str) -> &mut Self {
        self.member(key, |out| quote(text, out))
    }

    #[inline(always)]
    fn optional(&mut self, key: &str, text: &Option<impl AsRef<str>>) -> &mut Self {
        if let Some(text) = text { self.text(key, text.as_ref()) } else { self }
    }
}

/// serde_json looks at one byte at a time.
#[inline(never)]
fn quote(text: &str, out: &mut Vec<u8>) {
    let (bytes, mut done) = (text.as_bytes(), 0);
    out.push(b'"');
    for at in scan::positions(bytes, 0, |chunk| within(chunk, 0, b' ' - 1) | any_of(chunk, b"\"\\")) {
        // Copying a fixed length, and cutting back, is quicker than copying a line of any length.
        match bytes[done..].first_chunk::<LINE_BYTES>().filter(|_| at - done <= LINE_BYTES) {
            Some(line) => {
                let end = out.len() + at - done;
                out.extend_from_slice(line);
                out.truncate(end);
            }
            None => out.extend_from_slice(&bytes[done..at]),
        }
        done = at + 1;
        match bytes[at] {
            b'\n' => out.extend_from_slice(b"\\n"),
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            _ => out.extend(serde_json::Value::from(&text[at..done]).to_string().trim_matches('"').bytes()),
        }
    }
    out.extend_from_slice(&bytes[done..]);
    out.push(b'"');
}

impl Report {
    fn without_lists(&self) -> Self {
        Self {
            command: self.command.clone(),
            commit: self.commit.clone(),
            uncommitted: self.uncommitted.clone(),
            directory: self.directory.clone(),
            modules: self.modules.clone(),
            options: self.options.clone(),
            upgrades: self.upgrades.clone(),
            roots: self.roots.clone(),
            notes: self.notes.clone(),
            actions: self.actions.clone(),
            findings: Vec::new(),
            steps: Vec::new(),
            verification: self.verification.clone(),
            files: Vec::new(),
            ..*self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Kind;
    use crate::model::StepKind;
    use crate::report::FileAction;

    #[test]
    fn gives_the_bytes_of_plain_serialization_at_any_length() {
        for count in [0, 1, PIECE, PIECE + 1, PIECE * BATCH, 2 * PIECE * BATCH + 3] {
            let finding = |line: usize| {
                let diff = [0, 3, LINE_BYTES + 1, LINE_BYTES, line % 99].map(|length| "x".repeat(length)).join("\n");
                let text = [
                    "é",
                    "\n  \"files\": []",
                    "\\",
                    "a text of more than sixteen bytes\u{1b}\t\r\u{8}",
                    &diff,
                    "",
                    "\"",
                ][line % 7];
                let [path, guide, code] = [1, 2, 4].map(|bit| (line & bit > 0).then(|| text.into()));
                let (pinned, security) = (line & 8 > 0, line & 16 > 0);
                Finding {
                    path,
                    guide,
                    code,
                    pinned,
                    security,
                    ..Finding::new("a/b", Kind::Review, text, line, text, text)
                }
            };
            let file = |n| ChangedFile { path: format!("\"{n}"), change: FileAction::Edited, diff: "+a\n".into() };
            let step = |n: usize| {
                let [workspace, from, to, id, file] =
                    [1, 2, 4, 8, 16].map(|bit| (n & bit > 0).then(|| bit.to_string()));
                Step { root: ".".into(), workspace, kind: StepKind::StateRm, from, to, id, rule: "a/b".into(), file }
            };
            let (files, steps) = ((0..count).map(file).collect(), (0..count).map(step).collect());
            let notes = vec!["\n  \"findings\": []".to_owned()];
            let report =
                Report { findings: (0..count).map(finding).collect(), files, steps, notes, ..Report::new("upgrade") };
            let mut written = Vec::new();
            write(&report, &mut written).unwrap();
            assert!(written == (serde_json::to_string_pretty(&report).unwrap() + "\n").as_bytes(), "{count}");
        }
    }
}
