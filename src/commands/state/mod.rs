//! `tfhop state`: backs the real states up, makes the recorded edits in them, and takes those back.

pub mod apply;
pub mod backup;
mod backup_dir;
pub mod restore;

use crate::base::error::{Error, Result};

/// Shows the user what is about to happen, and fails unless they agree.
pub type Confirm<'a> = &'a dyn Fn(&str) -> Result<()>;

/// Puts the notes on the states that are already written in front of a later state's error.
fn after_notes(notes: &[String], error: Error) -> Error {
    Error { message: notes.iter().map(|note| format!("{note}\n")).chain([error.message]).collect(), ..error }
}
