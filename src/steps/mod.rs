//! Turns the wanted steps and the states into blocks, scripts, state edits and records.
//!
//! [`plan`] updates each module's record and gives it its `moved` and `removed` blocks (`module`). Each root then
//! chooses a method for every step below it (`root_step`), works out the imports and edits for the instances in each of
//! its states (`instances`), and writes them down (`root`).
//!
//! Nothing here writes a file or runs a process. Only `code` and `var_files` read files that the project has not loaded.

pub mod blocks;
mod calls;
mod code;
mod dialect;
mod edit;
pub mod guard;
mod instances;
mod inventory;
mod module;
mod paired;
mod planner;
mod root;
mod root_step;
pub mod script;
mod selector;
mod var_files;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use self::module::ModuleSteps;
use self::root_step::Method;
use crate::model::{FileChange, Finding, StateSteps, Step};
use crate::project::record::{LeftOut, Record, Records};
use crate::project::{ModuleId, Project};
use crate::rules::{Hop, Selection};
use crate::terraform::{Hosted, State};

pub use code::{RewrittenModule, resources};
pub use dialect::{Dialect, Feature};
pub use edit::edit_status;
pub use inventory::{Inventory, Moves};
pub use paired::paired;
pub use planner::plan;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    /// `moved`, `removed` and `import` blocks, as far as the Terraform in use has them
    #[default]
    Blocks,
    /// A shell script of Terraform commands
    Commands,
}

/// What [`plan`] works from.
pub struct Input<'a> {
    pub project: &'a Project,
    pub records: &'a Records,
    pub hops: &'a [Hop],
    pub selection: &'a Selection,
    /// The roots to write steps for.
    pub roots: &'a BTreeMap<ModuleId, RootInput<'a>>,
    /// The modules that OpenTofu runs.
    pub tofu: BTreeSet<ModuleId>,
    pub style: Style,
    /// Whether an extracted instance has anything to import, where a plan has shown it. By lineage and address.
    pub decided: &'a BTreeMap<(String, String), bool>,
    /// What to record as left out, by module and provider, in place of what the record says.
    pub left_out: BTreeMap<(ModuleId, String), LeftOut>,
}

/// What is known of one root.
#[derive(Default)]
pub struct RootInput<'a> {
    /// The binary in use. Without one, the newest that `required_version` allows is assumed.
    pub binary: Option<Dialect>,
    pub states: Vec<KnownState<'a>>,
    /// The backend's workspaces that are in use and not among `states`.
    pub other_workspaces: Vec<String>,
    pub hosted: Option<Hosted>,
    pub is_encrypted: bool,
}

/// A state that this run has read, and the variables that it is planned with.
pub struct KnownState<'a> {
    pub workspace: &'a str,
    /// Absolute paths.
    pub var_files: &'a [PathBuf],
    /// Each is `NAME=VALUE`.
    pub vars: &'a [String],
    pub state: &'a State,
}

impl KnownState<'_> {
    fn is(&self, recorded: &StateSteps) -> bool {
        recorded.is_for(self.workspace, &self.state.lineage)
    }
}

/// The result of [`plan`].
#[derive(Debug, Default)]
pub struct Planned {
    /// The step files and the records. A change to a file that the rewriter edited holds the rewriter's edits too.
    pub files: Vec<FileChange>,
    pub findings: Vec<Finding>,
    pub steps: Vec<Step>,
    /// The oldest binary that understands the blocks.
    oldest: Option<Dialect>,
    /// The resources whose state edit `--prepare` would spare.
    preparable: BTreeSet<String>,
    /// The roots' records with the steps of all their modules.
    root_records: BTreeMap<ModuleId, Record>,
}

impl Planned {
    fn followed_by(mut self, later: Self) -> Self {
        self.files.extend(later.files);
        self.findings.extend(later.findings);
        self.steps.extend(later.steps);
        self.preparable.extend(later.preparable);
        self.root_records.extend(later.root_records);
        self.oldest = self.oldest.into_iter().chain(later.oldest).max_by(|a, b| a.version.cmp(&b.version));
        self
    }

    /// Remarks about the steps as a whole.
    pub fn notes(&self) -> Vec<String> {
        let mut notes =
            Vec::from_iter(self.oldest.iter().map(|oldest| format!("The state steps need {oldest} or newer.")));
        if !self.preparable.is_empty() {
            notes.push(format!(
                "Recommended, as it spares the state edits for {}: run `tfhop undo`, then this command with \
                 `--prepare`, apply that, and then upgrade.",
                Vec::from_iter(self.preparable.iter().map(String::as_str)).join(", ")
            ));
        }
        notes
    }
}

/// A step that no run has had a state for.
pub struct Unresolved {
    pub to: String,
    pub needs_edit: bool,
}

/// The steps below `root` that still have to be worked out against a state.
pub fn unresolved(project: &Project, records: &Records, root: ModuleId) -> Vec<Unresolved> {
    // A root gets the guard file only if it cannot have blocks.
    let has_blocks = !project.modules[root].files.iter().any(|file| file.path.ends_with(guard::FILE_NAME));
    let mut found = Vec::new();
    for (calls, id) in project.tree(root).into_iter().filter(|(_, id)| !records.of(*id).steps.is_empty()) {
        let module = ModuleSteps::new(&RewrittenModule::new(project, &project.modules[id], &[]), records.of(id));
        let steps = module.in_root(&calls, &|_| has_blocks).into_iter().filter(|step| step.method != Method::Moved);
        found.extend(steps.map(|step| Unresolved {
            to: step.to.to_string(),
            needs_edit: matches!(step.method, Method::Edit { .. }),
        }));
    }
    for (names, id) in project.tree(root) {
        let steps = calls::steps(&project.modules[id], records.of(id), &names).into_iter();
        found.extend(steps.filter(|it| it.step.needs_state).map(|it| Unresolved { to: it.name(), needs_edit: false }));
    }
    found.retain(|step| !records.of(root).resolved.contains(&step.to));
    found
}
