//! `.terraform.lock.hcl`: read, and edited one entry at a time.

use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use semver::Version;

use super::Requirement;
use crate::base::error::{Error, Result};
use crate::base::file::Bytes;
use crate::hcl::{Block, Document, Expr, Item};

pub const LOCK_FILE: &str = ".terraform.lock.hcl";

#[derive(Clone, Debug, Default)]
pub struct LockFile {
    /// The file as it was read. `None` if there is none.
    pub bytes: Option<Bytes>,
    text: String,
    entries: Vec<(Entry, Range<usize>)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// `host/namespace/type`, in lower case.
    pub address: String,
    pub version: Version,
    pub constraints: Option<String>,
    pub hashes: Vec<String>,
}

impl Entry {
    /// Whether this is one of a pack's `addresses`.
    pub fn is_any_of(&self, addresses: &[String]) -> bool {
        let (host, source) = self.address.split_once('/').unwrap_or_default();
        let (host, source) = (Some(host.to_owned()), source.to_owned());
        Requirement { local_name: String::new(), host, source, constraints: Vec::new() }.is_any_of(addresses)
    }

    fn block(&self, newline: &str) -> String {
        let mut block = format!("provider \"{}\" {{\n", self.address);
        _ = match &self.constraints {
            Some(text) => writeln!(block, "  version     = \"{}\"\n  constraints = \"{text}\"", self.version),
            None => writeln!(block, "  version = \"{}\"", self.version),
        };
        if !self.hashes.is_empty() {
            _ = writeln!(block, "  hashes = [\n    \"{}\",\n  ]", self.hashes.join("\",\n    \""));
        }
        (block + "}").replace('\n', newline)
    }
}

impl LockFile {
    /// The lock file of the module in `dir`; empty if there is none.
    pub fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(LOCK_FILE);
        let bytes = match crate::base::file::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.map_err(|error| Error::io("read", &path, error))?,
        };
        Self::parse(&bytes).map_err(|line| {
            Error::at(path.display(), line, "this is not a valid lock file")
                .hint("Restore it from version control, or delete it and run `terraform init`.")
        })
    }

    /// The error is the line that was not understood.
    pub fn parse(bytes: &[u8]) -> Result<Self, usize> {
        let line = |offset: usize| 1 + bytes.iter().take(offset).filter(|&&byte| byte == b'\n').count();
        let text = std::str::from_utf8(bytes).map_err(|error| line(error.valid_up_to()))?;
        Ok(Self { bytes: Some(bytes.into()), text: text.to_owned(), entries: entries(text)? })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().map(|(entry, _)| entry)
    }

    pub fn get(&self, address: &str) -> Option<&Entry> {
        self.entries().find(|entry| entry.address == address)
    }

    /// The line on which an entry starts.
    pub fn line(&self, address: &str) -> Option<usize> {
        let (_, span) = self.entries.iter().find(|(entry, _)| entry.address == address)?;
        Some(1 + self.text[..span.start].matches('\n').count())
    }

    /// Replaces or adds one entry. Every other byte stays.
    pub fn set(&mut self, entry: Entry) {
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let block = entry.block(newline);
        let same = self.entries.iter().position(|(other, _)| other.address == entry.address);
        let later = self.entries.iter().position(|(other, _)| other.address > entry.address);
        let (index, replaced, before, after) = match (same, later) {
            (Some(index), _) if self.entries[index].0 == entry => return,
            (Some(index), _) => (index, self.entries.remove(index).1, String::new(), String::new()),
            (None, Some(index)) => {
                let start = self.entries[index].1.start;
                (index, start..start, String::new(), newline.repeat(2))
            }
            (None, None) => {
                let end = self.text.len();
                let gap = match self.text.as_str() {
                    "" => header(&entry.address),
                    text => newline.repeat(if text.ends_with('\n') { 1 } else { 2 }),
                };
                (self.entries.len(), end..end, gap, newline.to_owned())
            }
        };
        let inserted = format!("{before}{block}{after}");
        for (_, span) in &mut self.entries[index..] {
            *span = span.start + inserted.len() - replaced.len()..span.end + inserted.len() - replaced.len();
        }
        let start = replaced.start + before.len();
        self.entries.insert(index, (entry, start..start + block.len()));
        self.text.replace_range(replaced, &inserted);
    }
}

fn header(address: &str) -> String {
    let program = if address.starts_with("registry.opentofu.org/") { "tofu" } else { "terraform" };
    format!(
        "# This file is maintained automatically by \"{program} init\".\n# Manual edits may be lost in future updates.\n\n"
    )
}

/// Each entry with its place in `text`. The error is a line.
fn entries(text: &str) -> Result<Vec<(Entry, Range<usize>)>, usize> {
    let document = Document::parse(text.as_bytes()).map_err(|error| error.line)?;
    let byte_order_mark = text.len() - document.source().len();
    let read = |(index, item): (usize, &Item)| {
        let (entry, span) = (entry(item).map_err(|wrong| document.line(wrong.id))?, document.span_of(index));
        Ok((entry, span.start + byte_order_mark..span.end + byte_order_mark))
    };
    document.body.items.iter().enumerate().map(read).collect()
}

/// The error is the item that does not belong in a lock file.
fn entry(item: &Item) -> Result<Entry, &Item> {
    let is_provider =
        |block: &&Block| block.ident() == "provider" && !block.label(0).is_empty() && block.label(1).is_empty();
    let block = item.as_block().filter(is_provider).ok_or(item)?;
    let (mut version, mut constraints, mut hashes) = (None, None, Vec::new());
    for argument in &block.body.items {
        let text = || argument.value().and_then(Expr::as_string).ok_or(argument);
        match (argument.name(), argument.value()) {
            ("version", _) => version = Some(text()?.parse().map_err(|_| argument)?),
            ("constraints", _) => constraints = Some(text()?),
            ("hashes", Some(list)) if *list.kind() == crate::hcl::Kind::Array => {
                hashes = list.children().map(Expr::as_string).collect::<Option<_>>().ok_or(argument)?;
            }
            _ => return Err(argument),
        }
    }
    Ok(Entry { address: block.label(0).to_lowercase(), version: version.ok_or(item)?, constraints, hashes })
}

#[cfg(test)]
mod tests {
    use super::*;

    const TWO: &str = "\u{feff}# Kept.\n\nprovider \"r.io/a/b\" {\n  version     = \"1.0.0\"\n  constraints = \"~> 1.0\"\n  \
        hashes = [\n    \"h1:a//b=\",\n  ]\n}\n\nprovider \"r.io/a/d\" { version = \"2.0.0\" } # why";

    fn entry(address: &str) -> Entry {
        Entry { address: address.into(), version: Version::new(3, 0, 0), constraints: None, hashes: Vec::new() }
    }

    #[test]
    fn only_the_named_entry_changes() {
        for newline in ["\n", "\r\n"] {
            let mut lock = LockFile::parse(TWO.replace('\n', newline).as_bytes()).unwrap();
            assert_eq!(lock.get("r.io/a/b").unwrap().hashes, ["h1:a//b="]);
            for address in ["r.io/a/c", "r.io/a/b", "r.io/a/e", "r.io/a/c"] {
                lock.set(entry(address));
            }
            let block = |name| format!("provider \"r.io/a/{name}\" {{\n  version = \"3.0.0\"\n}}\n");
            let kept = "provider \"r.io/a/d\" { version = \"2.0.0\" } # why\n";
            let expected = format!("\u{feff}# Kept.\n\n{}\n{}\n{kept}\n{}", block("b"), block("c"), block("e"));
            assert_eq!(lock.text(), expected.replace('\n', newline));
            assert_eq!(lock.entries, LockFile::parse(lock.text().as_bytes()).unwrap().entries);
        }
    }

    #[test]
    fn what_is_not_understood_is_refused_with_its_line() {
        assert_eq!(LockFile::parse(TWO.replace("  constraints", "<<<<<<< HEAD\n c").as_bytes()).unwrap_err(), 5);
        assert_eq!(LockFile::parse(b"provider \"a/b/c\" {\n  hashes = [\n").unwrap_err(), 2);
        assert_eq!(LockFile::parse(b"\nprovider \"a/b/c\" {}").unwrap_err(), 2);
        assert_eq!(LockFile::parse(b"\n\xff").unwrap_err(), 2);
    }
}
