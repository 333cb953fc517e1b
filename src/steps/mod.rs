//! Wanted steps and states in; blocks, scripts, state edits and records out. Runs no process.

pub mod blocks;
mod code;
mod derive;
mod dialect;
mod edit;
pub mod guard;
mod inventory;
mod module;
mod placed;
mod planner;
mod root;
pub mod script;
mod selector;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use self::blocks::Block;
use self::placed::{Method, ModuleSteps};
use crate::model::{FileChange, Finding, StateSteps, Step};
use crate::project::record::Records;
use crate::project::{ModuleId, Project};
use crate::rules::{Hop, Selection};
use crate::terraform::State;

pub use code::{RewrittenModule, resources};
pub use dialect::{Dialect, Feature};
pub use edit::edit_status;
pub use inventory::{Inventory, Moves};
pub use planner::plan;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Style {
    /// `moved`, `removed` and `import` blocks, as far as the Terraform in use has them
    #[default]
    Blocks,
    /// A shell script of Terraform commands
    Commands,
}

pub struct Input<'a> {
    pub project: &'a Project,
    pub records: &'a Records,
    pub hops: &'a [Hop],
    pub selection: &'a Selection,
    /// The roots to write steps for.
    pub roots: &'a BTreeMap<ModuleId, RootInput<'a>>,
    pub style: Style,
    /// What plans have shown, by a state's lineage and an extracted instance: whether there is anything to import.
    pub decided: &'a BTreeMap<(String, String), bool>,
}

#[derive(Default)]
pub struct RootInput<'a> {
    /// `None`: the newest that `required_version` allows.
    pub binary: Option<Dialect>,
    pub states: Vec<StateAtHand<'a>>,
    /// Those of the backend that are in use and not among `states`.
    pub other_workspaces: Vec<String>,
}

pub struct StateAtHand<'a> {
    pub workspace: &'a str,
    /// Absolute.
    pub var_files: &'a [PathBuf],
    /// `NAME=VALUE`.
    pub vars: &'a [String],
    pub state: &'a State,
}

impl StateAtHand<'_> {
    fn is(&self, recorded: &StateSteps) -> bool {
        recorded.is_for(self.workspace, &self.state.lineage)
    }
}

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
}

impl Planned {
    fn add(&mut self, part: Part) {
        self.files.extend(part.files);
        self.findings.extend(part.findings);
        self.steps.extend(part.steps);
        self.preparable.extend(part.preparable);
        self.oldest = self.oldest.take().into_iter().chain(part.oldest).max_by(|a, b| a.version.cmp(&b.version));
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

/// What one module gets.
#[derive(Default)]
struct Part {
    blocks: Vec<Block>,
    /// The imports that the last run wanted.
    earlier: Vec<Block>,
    files: Vec<FileChange>,
    findings: Vec<Finding>,
    steps: Vec<Step>,
    oldest: Option<Dialect>,
    preparable: BTreeSet<String>,
}

/// A step that no run has had a state for.
pub struct Unresolved {
    pub to: String,
    pub needs_edit: bool,
}

pub fn unresolved(project: &Project, records: &Records, root: ModuleId) -> Vec<Unresolved> {
    let has_blocks = !project.modules[root].dir.join(guard::FILE_NAME).exists();
    let mut found = Vec::new();
    for (calls, id) in project.tree(root).into_iter().filter(|(_, id)| !records.of(*id).steps.is_empty()) {
        let module = &project.modules[id];
        let code = RewrittenModule::new(project, module, &[]);
        let blocks = code.step_blocks(true).into_iter().chain(code.step_blocks(false)).collect();
        let known = ModuleSteps { steps: module::live_steps(module, records.of(id)), blocks };
        let steps = known.place(&calls, &|_| has_blocks).into_iter().filter(|step| step.method != Method::Moved);
        found.extend(steps.map(|step| Unresolved {
            to: step.to.to_string(),
            needs_edit: matches!(step.method, Method::Edit { .. }),
        }));
    }
    found.retain(|step| !records.of(root).resolved.contains(&step.to));
    found
}
