//! The report as it is stored and published. Whatever fills it has already removed secrets.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::base::error::Status;
use crate::model::{CallRecord, Command, Finding, Kind, Level, RootResult, Step, Verdict, Verification};

pub const FORMAT_VERSION: u32 = 1;

/// The result of a tfhop run. Paths are relative to the directory of the run, with `/`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format_version: u32,
    /// The command that made the report, such as `upgrade` or `state apply`.
    #[serde(default)]
    #[schemars(with = "String")]
    pub command: Command,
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
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub module_upgrades: Vec<ModuleUpgrade>,
    /// Every root of the run, also those that another shard verifies.
    #[serde(default)]
    pub roots: Vec<Root>,
    /// Likewise, the reusable modules that nothing in the run calls.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub modules: Vec<String>,
    /// The deployments beyond `roots` that run the same code, and that the verdict does not cover.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unplanned: Vec<Unplanned>,
    /// What the upgrade means for callers elsewhere, if it takes modules along that no deployment in the run calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub release: Option<Release>,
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

/// A change of release that calls of a downloaded module make.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ModuleUpgrade {
    /// A registry address, or the host and path of a git repository.
    pub module: String,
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
    /// Present if Terragrunt runs it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terragrunt: Option<TerragruntUnit>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct TerragruntUnit {
    /// The units that are applied before it, also through units that are not part of the run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dependencies: Vec<String>,
    /// The directory in which `terragrunt stack generate` makes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
    /// The directory that the stack copies it from, which holds its lock file and its steps.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// Another workspace or backend of a root, or a root that shares code with the run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Unplanned {
    pub root: String,
    /// The root with the workspace and the name of the settings entry.
    pub label: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub workspace: Option<String>,
    pub reason: String,
    /// The user chose what to plan, so this alone does not call for a person.
    pub narrowed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Release {
    /// Callers must move to a new major of a provider, take state steps, or take new defaults.
    pub breaking: bool,
    /// A draft of the upgrade note for them, in Markdown.
    pub note: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    pub text: String,
    /// It applies only once a verification has passed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub later: bool,
    /// To run in the directory of the run, quoted for a POSIX shell.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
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

impl ModuleUpgrade {
    pub fn of(moved: &CallRecord) -> Self {
        Self { module: moved.module.clone(), from: moved.from.clone(), to: moved.to.clone() }
    }
}

impl Report {
    pub fn new(command: Command) -> Self {
        Self { format_version: FORMAT_VERSION, command, ..Self::default() }
    }

    pub fn has_upgrades(&self) -> bool {
        !self.upgrades.is_empty() || !self.module_upgrades.is_empty()
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.findings.iter().filter(|finding| finding.kind == kind).count()
    }

    /// The labels of the deployments that a plan has judged, and of those that none has.
    pub fn coverage(&self) -> (Vec<&str>, Vec<&str>) {
        let planned: BTreeSet<_> = self.planned().map(|result| result.label.as_str()).collect();
        let known = self.roots.iter().map(|root| &root.label).chain(self.unplanned.iter().map(|other| &other.label));
        let mut others: Vec<_> = known.map(String::as_str).filter(|label| !planned.contains(label)).collect();
        // The names come first that the user is least likely to know of.
        others.sort_by_key(|label| self.unplanned.iter().all(|other| other.label != *label));
        (planned.into_iter().collect(), others)
    }

    fn planned(&self) -> impl Iterator<Item = &RootResult> {
        let has_plan = |result: &&RootResult| !matches!(result.verdict, Verdict::Failed | Verdict::NotRun);
        self.verification.roots.iter().filter(|result| result.level == Level::Plan).filter(has_plan)
    }

    /// Adds what another part of the same verification left unplanned, and drops what either has planned.
    pub fn merge_unplanned(&mut self, others: Vec<Unplanned>) {
        let mut all = [std::mem::take(&mut self.unplanned), others].concat();
        all.retain(|other| {
            let is_whole_root = other.label == other.root;
            !self.planned().any(|result| result.label == other.label || (is_whole_root && result.root == other.root))
        });
        all.sort_by(|a, b| (&a.label, a.narrowed, &a.reason).cmp(&(&b.label, b.narrowed, &b.reason)));
        all.dedup_by(|a, b| a.label == b.label);
        self.unplanned = all;
    }

    /// Whether a deployment went unplanned that the user did not leave out.
    pub fn misses_deployments(&self) -> bool {
        self.unplanned.iter().any(|other| !other.narrowed)
    }

    /// The exit status that the report calls for.
    pub fn status(&self) -> Status {
        match self.verification.verdict {
            Verdict::Destructive => Status::Destructive,
            Verdict::Changed | Verdict::Failed => Status::NeedsPerson,
            // Roots are listed only where verification was asked for.
            Verdict::NotRun if !self.verification.roots.is_empty() => Status::NeedsPerson,
            _ if self.count(Kind::Manual) > 0 || self.misses_deployments() => Status::NeedsPerson,
            _ => Status::Done,
        }
    }
}
