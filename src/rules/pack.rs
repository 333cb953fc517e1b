//! The loaded packs of a provider. A pack holds the rules that lead to one major version.

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;

use super::Rule;
use crate::model::AttributePath;
use crate::schema::{Change, Subject};

/// All packs of one provider that a run may need, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Provider {
    pub name: String,
    /// `namespace/type`, in lower case, on either public registry; or `host/namespace/type`.
    pub addresses: Vec<String>,
    pub packs: Vec<Pack>,
}

#[derive(Clone, Debug, Default)]
pub struct Pack {
    pub major: u64,
    pub guide: Option<String>,
    /// The versions that the pack was checked against, and how.
    pub from: Option<Version>,
    pub to: Option<Version>,
    pub checked: Option<String>,
    /// Empty unless the pack is embedded.
    pub rehearsal_env: BTreeMap<String, String>,
    /// In file order.
    pub rules: Vec<Arc<Rule>>,
    pub harmless: Vec<Harmless>,
    pub changes: Vec<Change>,
    /// Whether the pack was made from the two schemas of one upgrade. Its changes then apply within a major too.
    pub derived: bool,
}

/// A schema change that breaks nothing. An entry of a file gives one for each type and path that it lists.
#[derive(Clone, Debug)]
pub struct Harmless {
    pub subject: Subject,
    /// May hold `*`.
    pub type_name: String,
    /// Empty for every change of the type.
    pub path: AttributePath,
    pub reason: String,
}

impl Pack {
    /// The `[[harmless]]` entry that covers a change of this path, if there is one.
    pub fn harmless_entry(&self, subject: Subject, type_name: &str, path: &[String]) -> Option<&Harmless> {
        self.harmless.iter().find(|entry| {
            entry.subject == subject && subject.matches(&entry.type_name, type_name) && path.starts_with(&entry.path)
        })
    }
}

/// The top-level rules of `packs`, in the order of the packs and their files.
pub fn all_rules(packs: &[Pack]) -> impl Iterator<Item = &Rule> {
    packs.iter().flat_map(|pack| &pack.rules).map(|rule| &**rule)
}
