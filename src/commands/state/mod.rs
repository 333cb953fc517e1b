//! `tfhop state`: backs the real states up, makes the recorded edits in them, and takes those back.

pub mod apply;
pub mod backup;
mod backup_dir;
pub mod restore;

use std::path::Path;

use crate::base::error::{Error, Result};

/// What the commands that write a state take.
pub struct Options<'a> {
    pub backup_dir: Option<&'a Path>,
    /// Shows the user what is about to happen, and fails unless they agree.
    pub confirm: &'a dyn Fn(&str) -> Result<()>,
    /// Push to HCP Terraform although the workspace runs another version.
    pub ignore_remote_version: bool,
}

/// Puts the notes on the states that are already written in front of a later state's error.
fn after_notes(notes: &[String], error: Error) -> Error {
    Error { message: notes.iter().map(|note| format!("{note}\n")).chain([error.message]).collect(), ..error }
}
