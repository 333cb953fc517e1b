//! What a verification found: a verdict for each root, and the differences behind it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dependants::{OutputsRead, outdated};
use super::{Doubt, Finding, Risk};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    /// The weakest level among the roots.
    pub level: Level,
    /// The worst verdict among the roots.
    pub verdict: Verdict,
    /// The commit that `--base` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(default)]
    pub roots: Vec<RootResult>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    #[default]
    None,
    Validate,
    Plan,
}

/// From best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// The plan holds exactly the steps that were written; at level `validate`, the code is valid.
    Clean,
    /// The plan also holds differences that the baseline had, that a rule declares or that the settings accept.
    Expected,
    #[default]
    NotRun,
    Changed,
    Failed,
    /// The plan destroys or replaces something.
    Destructive,
}

/// The verification of one root against one state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RootResult {
    pub root: String,
    /// The root with its workspace and the name of its settings entry.
    pub label: String,
    pub level: Level,
    pub verdict: Verdict,
    /// Such as `Terraform 1.15.5`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terraform: Option<String>,
    /// Whether there is a plan of the old code to compare with.
    pub baseline: bool,
    pub repair_rounds: usize,
    /// Taken from a recent run on the same input.
    pub cached: bool,
    /// How the verdict was reached, where the other fields do not say.
    pub notes: Vec<String>,
    /// Why the verification failed.
    pub errors: Vec<String>,
    pub differences: Vec<Difference>,
    /// For a Terragrunt unit: the outputs of other units that its plan rests on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<OutputsRead>,
    /// What the plans show about the code. A report has these among its own findings.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(skip)]
    pub findings: Vec<Finding>,
}

/// One thing that the new plan would do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Difference {
    /// An instance, or `output.NAME`.
    pub address: String,
    pub action: PlannedAction,
    pub attribution: Attribution,
    /// The attribute; absent where the whole object is meant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// This attribute is why the object is replaced.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub forces_replacement: bool,
    /// The apply will set this credential to the value in the code.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub credential: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// For an object inside a downloaded module, the `module` block that `file` and `line` are in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The inputs of that call which have a say in the difference, the likeliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PlannedAction {
    Delete,
    Replace,
    Create,
    Update,
    Import,
    Move,
    Forget,
}

/// Why a difference is in the plan, the most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Attribution {
    /// Nothing but the upgrade explains it.
    Upgrade,
    /// The plan of the old code has it too: drift or pending work.
    Baseline,
    /// A rule declares it as a one-time difference.
    Declared,
    /// `tfhop.toml` accepts it.
    Accepted,
    /// A state step that tfhop wrote.
    Step,
}

impl Verification {
    pub fn of(mut roots: Vec<RootResult>) -> Self {
        roots.sort_by(|a, b| (&a.root, &a.label).cmp(&(&b.root, &b.label)));
        set_outdated_aside(&mut roots);
        Self {
            level: roots.iter().map(|root| root.level).min().unwrap_or_default(),
            verdict: roots.iter().map(|root| root.verdict).max().unwrap_or_default(),
            base: None,
            roots,
        }
    }

    /// Marks the doubts among `findings` that some plan has answered and none has borne out. That takes a plan of every
    /// deployment.
    pub fn settle_doubts(&self, findings: &mut [Finding]) {
        let lacks_plan =
            |root: &RootResult| root.level < Level::Plan || matches!(root.verdict, Verdict::Failed | Verdict::NotRun);
        if self.roots.iter().any(lacks_plan) {
            return;
        }
        let answers = Vec::from_iter(self.roots.iter().flat_map(|root| &root.findings));
        for finding in findings.iter_mut().filter(|finding| finding.doubt.is_some()) {
            let has = |doubt| answers.iter().any(|one| one.doubt == Some(doubt) && one.by_place(finding).is_eq());
            if has(Doubt::Settled) && !has(Doubt::Open) {
                finding.doubt = Some(Doubt::Settled);
            }
        }
    }

    /// Adds the roots' findings to a report's. Roots that share a module find the same in it.
    pub fn move_findings_to(&mut self, findings: &mut Vec<Finding>) {
        let mut found: Vec<_> = self.roots.iter_mut().flat_map(|root| std::mem::take(&mut root.findings)).collect();
        found.retain(|finding| finding.doubt.is_none());
        found.sort_by(Finding::by_place);
        found.dedup();
        findings.extend(found);
        findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    }
}

impl RootResult {
    /// The names of the outputs that the plan changes, for whatever reason.
    pub fn changed_outputs(&self) -> impl Iterator<Item = &str> {
        self.differences.iter().filter_map(|difference| difference.address.strip_prefix("output."))
    }
}

/// Takes the pass away from each unit that reads an output which another's plan changes. It is done here, because the
/// two may come from different shards.
fn set_outdated_aside(roots: &mut [RootResult]) {
    let mut changed = BTreeMap::<_, BTreeSet<_>>::new();
    roots.iter().for_each(|root| changed.entry(root.root.as_str()).or_default().extend(root.changed_outputs()));
    let reads = Vec::from_iter(roots.iter().map(|root| (root.root.as_str(), &root.dependencies[..])));
    let outdated = outdated(&reads, &changed);
    let reasons = Vec::from_iter(roots.iter().map(|root| outdated.get(root.root.as_str()).cloned()));
    for (root, reason) in roots.iter_mut().zip(reasons) {
        const START: &str = "It is not verified, because it reads ";
        if let Some(reason) = reason.filter(|_| root.notes.iter().all(|note| !note.starts_with(START))) {
            root.notes.push(format!("{START}{reason}."));
            root.verdict = root.verdict.max(Verdict::NotRun);
        }
    }
}

impl Difference {
    pub fn new(address: impl Into<String>, action: PlannedAction, attribution: Attribution) -> Self {
        Self {
            address: address.into(),
            action,
            attribution,
            path: None,
            before: None,
            after: None,
            forces_replacement: false,
            credential: false,
            reason: None,
            rule: None,
            file: None,
            line: None,
            call: None,
            inputs: Vec::new(),
        }
    }

    pub fn risk(&self) -> Risk {
        match self.attribution {
            _ if self.action.destroys() => Risk::Loss,
            _ if self.credential => Risk::Exposure,
            Attribution::Upgrade | Attribution::Baseline => Risk::Behaviour,
            Attribution::Declared | Attribution::Accepted | Attribution::Step => Risk::Housekeeping,
        }
    }
}

impl PlannedAction {
    pub fn destroys(self) -> bool {
        matches!(self, Self::Delete | Self::Replace)
    }
}
