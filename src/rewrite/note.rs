//! A finding about an item whose final line is not known yet.

use crate::hcl::ItemId;
use crate::model::{BlockAddress, Doubt, Finding, Kind, Risk};
use crate::rules::Rule;

/// A finding whose line is not known yet.
#[derive(Clone, PartialEq)]
pub struct Note {
    pub at: ItemId,
    pub finding: Finding,
    /// Whether the finding is about a guard that could not be decided.
    pub is_doubt: bool,
    /// The object in a call's input that the message is about, until the message itself names it.
    pub within: String,
}

impl Note {
    pub fn new(rule: &str, kind: Kind, at: ItemId, message: impl Into<String>) -> Self {
        Self { at, is_doubt: false, within: String::new(), finding: Finding::new(rule, kind, "", 0, "", message) }
    }

    pub fn of(rule: &Rule, kind: Kind, at: ItemId, path: &[String], message: impl Into<String>) -> Self {
        let (guide, path) = (rule.guide.clone(), (!path.is_empty()).then(|| path.into()));
        let risk = if kind == Kind::Rewritten { Risk::Housekeeping } else { rule.risk };
        let doubt = (rule.plan_shows && kind == Kind::Review).then_some(Doubt::Open);
        let finding = Finding { guide, path, risk, doubt, ..Finding::new(&rule.id, kind, "", 0, "", message) };
        Self { at, is_doubt: false, within: String::new(), finding }
    }
}

/// Joins sentences, skipping absent ones.
pub fn sentences<'t>(parts: impl IntoIterator<Item = Option<&'t str>>) -> String {
    Vec::from_iter(parts.into_iter().flatten().map(str::trim_ascii).filter(|part| !part.is_empty())).join(" ")
}

/// The first few addresses, and how many more there are.
pub fn some_of(addresses: &[BlockAddress]) -> String {
    let shown = Vec::from_iter(addresses.iter().take(3).map(|address| format!("`{address}`"))).join(", ");
    if addresses.len() > 3 { format!("{shown} and {} more", addresses.len() - 3) } else { shown }
}

/// The most urgent thing that the rule has to say to a person.
pub fn advice(rule: &Rule) -> Option<&str> {
    rule.manual.as_deref().or(rule.review.as_deref()).or(rule.note.as_deref())
}
