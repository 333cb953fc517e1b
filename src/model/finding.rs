//! What a run has to say about one place in the configuration.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::AttributePath;

/// Ordered by severity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The code was replaced by equivalent code.
    Rewritten,
    /// The code works, and a person should know.
    Review,
    /// The code will not work, or will do harm, until a person acts.
    Manual,
}

/// What is at stake, from the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Risk {
    /// Only the code or the way of working is concerned.
    Housekeeping,
    /// The infrastructure, or a later plan, may behave differently.
    #[default]
    Behaviour,
    /// Something may be reachable, readable or less protected.
    Exposure,
    /// An object may be replaced or destroyed, or data lost.
    Loss,
}

/// A question that the code leaves open, and that a plan can answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Doubt {
    Open,
    /// Every deployment was planned, and the upgrade changes none of the block's objects.
    Settled,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Finding {
    /// A rule's id, or `tfhop/<name>` for what no rule file is behind.
    pub rule: String,
    pub kind: Kind,
    #[serde(default)]
    pub risk: Risk,
    /// Relative to the directory of the run, with `/`.
    pub file: String,
    /// In the rewritten file, from 1.
    pub line: usize,
    /// The top-level block, as its module spells it.
    pub address: String,
    pub message: String,
    /// The argument concerned, dotted, under its new name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub path: Option<AttributePath>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub guide: Option<String>,
    /// An old default was written out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
    /// The pinned default is the weaker security setting.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub security: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<Doubt>,
    /// Findings of several rules that have one cause share this name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// The line itself, with secrets masked, unless the finding is `rewritten`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

impl Finding {
    /// The topic of a credential that the next apply sets.
    pub const CREDENTIAL: &str = "credential";

    /// Whether the code was changed here.
    pub fn is_edit(&self) -> bool {
        self.kind == Kind::Rewritten || self.pinned
    }

    /// Orders by file and line, and then by text, so that the same input always gives the same order.
    pub fn by_place(&self, other: &Self) -> Ordering {
        (&self.file, self.line, &self.rule, &self.message).cmp(&(&other.file, other.line, &other.rule, &other.message))
    }

    /// Those of `findings`, which are sorted by file, that are in `file`.
    pub fn in_file<'f>(findings: &'f [Self], file: &str) -> &'f [Self] {
        &findings[findings.partition_point(|f| *f.file < *file)..findings.partition_point(|f| *f.file <= *file)]
    }

    pub fn new(rule: &str, kind: Kind, file: &str, line: usize, address: &str, message: impl Into<String>) -> Self {
        Self {
            rule: rule.to_owned(),
            kind,
            risk: if kind == Kind::Rewritten { Risk::Housekeeping } else { Risk::Behaviour },
            file: file.to_owned(),
            line,
            address: address.to_owned(),
            message: message.into(),
            path: None,
            guide: None,
            pinned: false,
            security: false,
            doubt: None,
            topic: None,
            code: None,
        }
    }

    pub fn risking(self, risk: Risk) -> Self {
        Self { risk, ..self }
    }

    pub fn about(self, topic: &str) -> Self {
        Self { topic: Some(topic.to_owned()), ..self }
    }
}
