//! The resource types that providers have removed, according to their packs.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::rules::{Library, Operation};
use crate::schema::{Change, ChangeKind, Subject};

/// The resource types that packs list as removed. A provider's packs are read once, when first asked for.
pub struct Retired {
    rules: Vec<PathBuf>,
    by_provider: Mutex<HashMap<String, Arc<HashMap<String, Retirement>>>>,
}

pub struct Retirement {
    /// The first major without the type.
    pub major: u64,
    /// A rule gives such resources another type.
    pub has_successor: bool,
}

impl Retired {
    pub fn new(rules: &[PathBuf]) -> Self {
        Self { rules: rules.to_vec(), by_provider: Mutex::default() }
    }

    /// The removed types of one provider; none if its packs do not load, which commands that need the rules report.
    pub(super) fn of(&self, address: &str) -> Arc<HashMap<String, Retirement>> {
        let load = || {
            let provider = Library::open(&self.rules).ok()?.find(address)?.load().ok()?;
            let rules = provider.packs.iter().flat_map(|pack| &pack.rules);
            let retypes = rules.filter(|rule| matches!(rule.operation, Operation::Retype(_)));
            let retyped: HashSet<_> = retypes.map(|rule| &rule.type_name).collect();
            let changes = provider.packs.iter().flat_map(|pack| pack.changes.iter().map(|change| (pack.major, change)));
            let removed = changes.filter(|(_, change)| {
                change.subject == Subject::Resource && change.path.is_empty() && change.kind == ChangeKind::Removed
            });
            let entry = |(major, change): (u64, &Change)| {
                (change.type_name.clone(), Retirement { major, has_successor: retyped.contains(&change.type_name) })
            };
            Some(removed.map(entry).collect())
        };
        let mut known = self.by_provider.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(address.to_owned()).or_insert_with(|| Arc::new(load().unwrap_or_default())).clone()
    }
}
