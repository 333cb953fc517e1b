//! `changes.tsv`: what one hop changes in schemas, defaults and replacement.

use semver::Version;

use super::load::check_format;
use super::{Origin, Problem};
use crate::model::AttributePath;
use crate::schema::{Change, ChangeKind, Subject};

pub const FILE: &str = "changes.tsv";
const HEADER: &str = "# tfhop changes, format ";
const COLUMNS: &str = "block\ttype\tpath\tchange\told\tnew";
const REMEDY: &str = "delete the file, and write it again with `tfhop rules draft`";
const ROW: &str = "write the block, type, path, kind and values with a tab between them; see docs/rule-reference.md";

/// `source` says which versions were compared.
pub fn render(source: &str, changes: &[Change]) -> String {
    let mut text = format!("{HEADER}1: {source}\n{COLUMNS}\n");
    for change in changes {
        let values = match &change.kind {
            ChangeKind::Type { old, new } | ChangeKind::Default { old, new } => format!("\t{old}\t{new}"),
            ChangeKind::NewDefault { value } => format!("\t{value}"),
            _ => String::new(),
        };
        let word = change.kind.word();
        let (block, path) = (change.subject.keyword(), change.path.dotted());
        text += &format!("{block}\t{}\t{path}\t{word}{values}\n", change.type_name);
    }
    text
}

pub fn parse(file: &str, text: &str) -> Result<Vec<Change>, Problem> {
    let mut lines = text.lines().zip(1..);
    let format = lines.next().and_then(|(line, _)| line.strip_prefix(HEADER)?.split(':').next()?.trim().parse().ok());
    let header = Origin::new(file, 1);
    check_format(format.ok_or_else(|| header.problem("the first line does not name the format", REMEDY))?, &header)?;
    lines
        .filter(|(line, _)| !(line.trim().is_empty() || line.starts_with('#') || *line == COLUMNS))
        .map(|(line, number)| {
            parse_row(line).ok_or_else(|| Origin::new(file, number).problem("this is not a row of changes", ROW))
        })
        .collect()
}

/// The versions that the list starts from, as its first line names them.
pub fn old_versions(text: &str) -> Vec<Version> {
    let compared = text.lines().next().and_then(|line| line.split_once(" -> ")).map_or("", |(old, _)| old);
    compared.split([' ', ',']).filter_map(|word| Version::parse(word).ok()).collect()
}

fn parse_row(line: &str) -> Option<Change> {
    let cells: Vec<_> = line.trim_end().split('\t').collect();
    let [block, type_name, path, rest @ ..] = &cells[..] else { return None };
    let subject = Subject::ALL.into_iter().find(|subject| subject.keyword() == *block)?;
    let kind = match *rest {
        ["removed"] => ChangeKind::Removed,
        ["required"] => ChangeKind::Required,
        ["read-only"] => ChangeKind::ReadOnly,
        ["type", old, new] => ChangeKind::Type { old: old.into(), new: new.into() },
        ["default", old, new] => ChangeKind::Default { old: old.into(), new: new.into() },
        ["new-default", value] | ["new-default", "", value] => ChangeKind::NewDefault { value: value.into() },
        ["not-computed"] => ChangeKind::NotComputed,
        ["replaces"] => ChangeKind::Replaces,
        ["updates"] => ChangeKind::Updates,
        _ => return None,
    };
    let parse = if subject == Subject::Module { AttributePath::parse_input } else { AttributePath::parse };
    let path = if path.is_empty() { AttributePath::default() } else { parse(path)? };
    let is_valid = !path.is_empty() || kind == ChangeKind::Removed;
    is_valid.then(|| Change { subject, type_name: type_name.to_string(), path, kind })
}
