//! The report as it is stored and published. Whatever fills it has already removed secrets.

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::error::Status;
use crate::finding::{Finding, Kind};

pub const FORMAT_VERSION: u32 = 1;

/// The result of a tfhop run. Paths are relative to the directory of the run, with `/`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format_version: u32,
    /// The command that made the report, such as `upgrade` or `state apply`.
    #[serde(default)]
    pub command: String,
    /// Nothing was written.
    #[serde(default)]
    pub dry_run: bool,
    /// The git commit that was checked out, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// For `verify`: a digest of the uncommitted changes to tracked Terraform code, if there are any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncommitted: Option<String>,
    /// The directory of the run, relative to its repository; absent at the top.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub directory: Option<String>,
    /// The Terraform options of the run, for later tfhop commands. Values that may be secret read `...`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(default)]
    pub upgrades: Vec<Upgrade>,
    /// Every root of the run, also those that another shard verifies.
    #[serde(default)]
    pub roots: Vec<Root>,
    /// Likewise, the reusable modules that nothing in the run calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<String>,
    /// Remarks about the run as a whole.
    #[serde(default)]
    pub notes: Vec<String>,
    /// What a person must do, in order.
    #[serde(default)]
    pub actions: Vec<Action>,
    pub findings: Vec<Finding>,
    pub steps: Vec<Step>,
    pub verification: Verification,
    #[serde(default)]
    pub files: Vec<ChangedFile>,
}

/// One provider's change of version.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Upgrade {
    pub provider: String,
    /// The oldest version that any module started from.
    #[schemars(with = "String")]
    pub from: Version,
    #[schemars(with = "String")]
    pub to: Version,
}

/// One root with one state, and how it is planned.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Root {
    pub path: String,
    /// The path with the workspace and the name of the settings entry.
    pub label: String,
    /// `terraform` or `tofu`.
    pub program: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    /// For `init`. Values that may be secret read `...`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub init_options: Vec<String>,
    /// For `plan` and `apply`, likewise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plan_options: Vec<String>,
    /// The keys of `tfhop.toml` that its Terraform commands need as well: `env`, `terraform` or `wrapper`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub settings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    pub text: String,
    /// To run in the directory of the run, quoted for a POSIX shell.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
}

/// One state step for one resource or instance.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    /// The directory of the root, or of the module for a block that covers all its instances.
    pub root: String,
    /// The workspace or settings entry, where the step is for one alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    pub kind: StepKind,
    /// The address in state. An import has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The address afterwards. What leaves the state has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The id to import.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub rule: String,
    /// The file that holds the block or the command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// A `moved` block.
    Moved,
    /// A `removed` block.
    Removed,
    /// An `import` block.
    Import,
    /// A state edit that forgets an object.
    StateRm,
    /// A state edit that changes an object's type.
    StateRetype,
    /// A `state mv` command in a script.
    CommandMv,
    /// A `state rm` command in a script.
    CommandRm,
    /// An `import` command in a script.
    CommandImport,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verification {
    /// The weakest level among the roots.
    pub level: Level,
    /// The worst verdict among the roots.
    pub verdict: Verdict,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    pub change: FileAction,
    /// The hunks of a unified diff, with secrets masked.
    pub diff: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileAction {
    Created,
    Edited,
    Deleted,
}

impl Report {
    pub fn new(command: &str) -> Self {
        Self { format_version: FORMAT_VERSION, command: command.to_owned(), ..Self::default() }
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.findings.iter().filter(|finding| finding.kind == kind).count()
    }

    pub fn status(&self) -> Status {
        match self.verification.verdict {
            Verdict::Destructive => Status::Destructive,
            Verdict::Changed | Verdict::Failed => Status::NeedsPerson,
            // Roots are listed only where verification was asked for.
            Verdict::NotRun if !self.verification.roots.is_empty() => Status::NeedsPerson,
            _ if self.count(Kind::Manual) > 0 => Status::NeedsPerson,
            _ => Status::Done,
        }
    }
}

impl Verification {
    pub fn of(mut roots: Vec<RootResult>) -> Self {
        roots.sort_by(|a, b| (&a.root, &a.label).cmp(&(&b.root, &b.label)));
        Self {
            level: roots.iter().map(|root| root.level).min().unwrap_or_default(),
            verdict: roots.iter().map(|root| root.verdict).max().unwrap_or_default(),
            roots,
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
            reason: None,
            rule: None,
            file: None,
            line: None,
        }
    }
}

impl StepKind {
    /// Done by `tfhop state apply`.
    pub fn is_state_edit(self) -> bool {
        matches!(self, Self::StateRm | Self::StateRetype)
    }

    pub fn is_command(self) -> bool {
        matches!(self, Self::CommandMv | Self::CommandRm | Self::CommandImport)
    }
}

impl PlannedAction {
    pub fn destroys(self) -> bool {
        matches!(self, Self::Delete | Self::Replace)
    }
}
