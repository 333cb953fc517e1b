//! One file or folder for each command, whose `run` reads as its steps in order.

pub mod clean;
pub mod doctor;
pub mod moves;
pub mod report;
pub mod state;
pub mod status;
pub mod undo;
pub mod upgrade;
pub mod verify;

// What several commands share. No command imports another.
mod invocation;
mod live_state;
mod providers;
mod reporting;
mod selection;
#[cfg(test)]
mod tests;

pub use invocation::Invocation;
