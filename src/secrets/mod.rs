//! The one judgement of what is secret, and the masking of it.
//!
//! [`Secrets`] holds values that are known to be secret, and masks them wherever they occur. `literals` finds the
//! secrets that are written out in a text, by the name that they stand under or by their form. `places` says which
//! expressions take a secret, so that `analysis` can follow them back to the literals and variables that supply it.

mod composed;
mod data;
mod forms;
mod literals;
mod names;
pub mod places;
mod scanner;
mod spans;
mod values;
mod words;

pub use data::{SecretPart, Selector, reads_as_secret};
pub use literals::{ScannedCode, add_written_secrets, without_written_secrets};
pub use names::{Certainty, holds_secret, is_never_digested, may_hold_secret};
pub use values::Secrets;

const MASK: &str = "(sensitive)";
