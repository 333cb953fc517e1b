//! The format of a record's file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::model::Record;
use crate::base::paths::relative;
use crate::project::overlay::Overlay;

pub const FILE_NAME: &str = "tfhop-upgrade.json";
const FORMAT_VERSION: u32 = 1;
/// A file that lists modules has a format of its own, so that no older tfhop takes them for code that is not upgraded.
const LISTING_FORMAT_VERSION: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RecordFile {
    /// The record of the module in the file's directory.
    pub own: Record,
    /// Those of modules below it, by relative path.
    pub listed: BTreeMap<String, Record>,
}

#[derive(Serialize, Deserialize)]
struct Written {
    format_version: u32,
    #[serde(flatten)]
    own: Record,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    modules: Vec<Alike>,
}

/// Modules that have the same record.
#[derive(Serialize, Deserialize)]
struct Alike {
    #[serde(flatten)]
    record: Record,
    paths: Vec<String>,
}

impl RecordFile {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Probe {
            format_version: u32,
        }
        let damaged = |error: serde_json::Error| format!("{error}; restore the file from version control");
        let text = crate::base::text::decode(bytes).ok_or("this is not text; restore the file from version control")?;
        let Written { own, modules, .. } = match serde_json::from_str::<Probe>(&text).map_err(damaged)?.format_version {
            FORMAT_VERSION | LISTING_FORMAT_VERSION => serde_json::from_str(&text).map_err(damaged)?,
            other => {
                return Err(format!(
                    "it has format {other} and this tfhop reads up to {LISTING_FORMAT_VERSION}; install a newer tfhop"
                ));
            }
        };
        let each = |Alike { record, paths }| paths.into_iter().map(move |path| (path, record.clone()));
        Ok(Self { own, listed: modules.into_iter().flat_map(each).collect() })
    }

    pub(super) fn to_json(&self) -> Vec<u8> {
        let mut modules = Vec::<Alike>::new();
        for (path, record) in &self.listed {
            match modules.iter_mut().find(|alike| alike.record == *record) {
                Some(alike) => alike.paths.push(path.clone()),
                None => modules.push(Alike { record: record.clone(), paths: vec![path.clone()] }),
            }
        }
        let format_version = if modules.is_empty() { FORMAT_VERSION } else { LISTING_FORMAT_VERSION };
        let written = Written { format_version, own: self.own.clone(), modules };
        (serde_json::to_string_pretty(&written).expect("every key is a string") + "\n").into_bytes()
    }

    /// What this file, which lies in `holder`, records of the module in `dir`.
    pub(super) fn entry(&self, holder: &Path, dir: &Path) -> Option<&Record> {
        match holder == dir {
            true => Some(&self.own).filter(|own| **own != Record::default()),
            false => self.listed.get(&relative(holder, dir)),
        }
    }
}

impl Record {
    /// The record of the module in `dir`, in another version of the code. The nearest file that has one counts.
    pub fn in_code(code: &Overlay, dir: &Path) -> Self {
        let from = |holder: &Path| {
            let file = RecordFile::parse(&code.read(&holder.join(FILE_NAME)).ok()??).ok()?;
            file.entry(holder, dir).cloned()
        };
        dir.ancestors().find_map(from).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use semver::Version;

    use super::*;
    use crate::project::record::Progress;

    #[test]
    fn reads_what_it_wrote_however_git_or_an_editor_saved_it() {
        let progress =
            Progress { from: Version::new(2, 99, 0), to: Version::new(3, 13, 0), pending: ["a".into()].into() };
        let own = Record { providers: [("example".to_owned(), progress)].into(), ..Record::default() };
        let file = RecordFile { listed: ["a", "b/c"].map(|path| (path.to_owned(), own.clone())).into(), own };
        let saved = format!("\u{feff}{}", String::from_utf8(file.to_json()).unwrap().replace('\n', "\r\n"));
        assert_eq!(saved.matches("3.13.0").count(), 2);
        assert_eq!(RecordFile::parse(saved.as_bytes()), Ok(file));
    }

    #[test]
    fn refuses_another_format_and_a_merge_conflict() {
        assert!(RecordFile::parse(br#"{"format_version": 3, "providers": 1}"#).unwrap_err().contains("newer tfhop"));
        assert!(RecordFile::parse(b"{\n<<<<<<< HEAD\n").unwrap_err().contains("line 2"));
    }
}
