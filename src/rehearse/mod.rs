//! Makes plans on a private copy of the code and the state. Judging them is left to `plan_diff`.

mod aliases;
mod diagnostics;
mod functions;
mod hashes;
mod old_providers;
mod rehearsal;
mod sandbox;
mod secrets;
mod setup;
mod target;
mod unit;

use crate::project::{Module, ModuleId, Ownership, Project};

pub use aliases::with_aliases_configured;
pub use diagnostics::{describe_diagnostic, describe_problem, locate_diagnostic};
pub use hashes::{Hashes, fetch_hashes};
pub use old_providers::{VersionChange, on_old_providers};
pub use rehearsal::{Planned, Rehearsal};
pub use secrets::{given_secrets, variable_secrets, written_secrets};
pub use setup::{RehearsalOptions, STACK_BYTES};
pub use target::Target;
pub use unit::{Evaluated, Launcher, Reading, cached_working_dirs};

/// The root and the modules below it, except those that `init` downloads.
pub fn own_modules(project: &Project, root: ModuleId) -> impl Iterator<Item = &Module> {
    let modules = project.below(root).into_iter().map(|id| &project.modules[id]);
    modules.filter(|module| module.ownership != Ownership::Remote)
}
