//! The types that the layers above share, one for each idea. Does no I/O.

mod address;
mod attribute_path;
mod block_address;
mod call_step;
mod command;
pub mod constraint;
mod dependants;
mod file_change;
pub mod finding;
mod module_outcome;
pub mod module_source;
pub mod provider_address;
mod repair;
pub mod state_steps;
mod step;
mod verdict;
mod version_spec;
mod wanted_step;

pub use address::{Address, Key, Mode, ModulePath, ModuleStep};
pub use attribute_path::{AttributePath, ELEMENT, PathStep, is_plain_name};
pub use block_address::BlockAddress;
pub use call_step::{CallRecord, CallStep, MovedInstance, StateExpressions};
pub use command::Command;
pub use constraint::Constraint;
pub use dependants::OutputsRead;
pub use file_change::FileChange;
pub use finding::{Doubt, Finding, Kind, Risk};
pub use module_outcome::ModuleOutcome;
pub use module_source::{ModuleSource, SourceKind};
pub use repair::{Choice, Learned};
pub use state_steps::{Import, Selector, StateEdit, StateSteps};
pub use step::{Step, StepKind};
pub use verdict::{Attribution, Difference, Level, PlannedAction, RootResult, Verdict, Verification};
pub use version_spec::{ModuleSpec, ProviderSpec, VersionSpec};
pub use wanted_step::{ConfigImport, Expect, Expected, ExpectedChange, Handover, Keys, WantedAction, WantedStep};

/// An index into a project's modules.
pub type ModuleId = usize;
