//! The parts of a report that several commands fill in the same way.

mod code;
mod coverage;
mod describe;
mod roll_out;
mod units;

use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::model::{StateEdit, Step, StepKind};
use crate::report::Report;
use crate::store::Store;

pub use code::show_code;
pub use coverage::{other_states, sharing_root, sharing_roots, unplanned_dependants};
pub use describe::describe;
pub use roll_out::{next_actions, unverified};

/// A state edit as a report lists it.
pub fn edit_step(root: &str, workspace: Option<String>, edit: &StateEdit) -> Step {
    let kind = if edit.to.is_some() { StepKind::StateRetype } else { StepKind::StateRm };
    let (from, to) = (Some(edit.address.to_string()), edit.to.as_ref().map(ToString::to_string));
    Step { workspace, from, to, ..Step::new(root.to_owned(), kind, &edit.rule) }
}

/// Keeps the report for `tfhop report`.
pub fn save(store: &Store, report: &Report) -> Result<()> {
    Ok(store.save_report(&serde_json::to_vec(report)?)?)
}

/// A report that could not be saved does not fail the command, whose work is done.
pub fn warn_if_unsaved(saved: Result<()>, progress: &Progress) {
    if let Err(error) = saved {
        progress.note(format_args!("warning: `tfhop report` will not have this run: {}", error.message));
    }
}
