//! The one judgement of what is secret, and the masking of it.

mod forms;
mod literals;
mod values;

use std::borrow::Cow;

use crate::base::text::decode_lossy as text;

pub use forms::is_secret_name;
pub use literals::Literals;
pub use values::Secrets;

/// Adds those that are written out in these files.
pub fn add_written_secrets<'a>(files: impl Iterator<Item = &'a [u8]>, secrets: &mut Secrets) {
    files.map(text).for_each(|text| Literals::find(&text).distinctive().for_each(|secret| secrets.add(secret)));
}

/// A value or a message, with whatever reads as a secret masked.
pub fn without_written_secrets(text: &str) -> Cow<'_, str> {
    Literals::find_in_prose(text).masked()
}
