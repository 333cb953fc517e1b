//! `tfhop rules list`: the rules of some packs, one on each line.

use semver::Version;
use serde::Serialize;

use super::selected::select;
use crate::base::error::Result;
use crate::rules::{Library, Origin, Rule};

#[derive(Debug, Serialize)]
pub struct Listing {
    pub format_version: u32,
    pub rules: Vec<Listed>,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: String,
    pub operation: &'static str,
    /// The new path or type.
    pub to: Option<String>,
    pub since: Version,
    pub deprecated: Version,
    pub removed: Option<Version>,
    pub draft: bool,
    pub guide: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
}

impl From<&Rule> for Listed {
    fn from(rule: &Rule) -> Self {
        let operation = &rule.operation;
        let new_path = operation.target().filter(|target| *target != operation.path());
        Self {
            id: rule.id.clone(),
            operation: operation.keyword(),
            to: operation.new_type().map(str::to_owned).or(new_path.map(|path| path.join("."))),
            since: rule.since.clone(),
            deprecated: rule.deprecated.clone(),
            removed: rule.removed.clone(),
            draft: rule.draft,
            guide: rule.guide.clone(),
            origin: rule.origin.clone(),
        }
    }
}

/// The rules of the named packs whose id or successor holds `search`.
pub fn run(library: &Library, names: &[String], search: Option<&str>) -> Result<Listing> {
    let mut rules = Vec::new();
    for selected in select(library, names)? {
        let provider = selected.summary.load()?;
        rules
            .extend(selected.pick(&provider.packs).flat_map(|(_, pack)| &pack.rules).map(|rule| Listed::from(&**rule)));
    }
    rules.retain(|rule| search.is_none_or(|text| rule.id.contains(text) || rule.to.iter().any(|to| to.contains(text))));
    rules.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(Listing { format_version: 1, rules })
}

impl Listing {
    pub fn text(&self) -> String {
        let line = |rule: &Listed| {
            let to = rule.to.as_ref().map(|to| format!(" -> {to}")).unwrap_or_default();
            format!("{:8} {}{to}{}\n", rule.operation, rule.id, if rule.draft { " (draft)" } else { "" })
        };
        self.rules.iter().map(line).collect()
    }
}
