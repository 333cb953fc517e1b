//! Turns the bytes of a settings, rule or JSON file into text, however an editor or shell saved it.

use std::borrow::Cow;

/// UTF-8, or UTF-16 with a byte order mark; the mark is dropped. `None` if the bytes are neither.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed).then_some(text)
}
