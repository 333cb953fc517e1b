//! One file or folder for each command, whose `run` reads as its steps in order.

pub mod clean;
pub mod moves;
pub mod report;
pub mod reporting;
pub mod state;
pub mod status;
pub mod undo;
pub mod upgrade;
pub mod verify;
