//! The one judgement of what is secret, and the masking of it.
//!
//! [`Secrets`] holds values that are known to be secret, and masks them wherever they occur. `literals` finds the
//! secrets that are written out in a text, by the name that they stand under or by their form.

mod forms;
mod literals;
mod names;
mod scanner;
mod spans;
mod values;

pub use literals::{ScannedCode, add_written_secrets, without_written_secrets};
pub use names::{holds_secret, may_hold_secret};
pub use values::Secrets;
