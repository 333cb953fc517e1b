//! A file's content, shared between its readers.

use std::ops::Deref;
use std::sync::Arc;

use arcstr::ArcStr;

/// Equal bytes always take the same form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Bytes {
    /// A syntax tree can be cut from this without a copy.
    Text(ArcStr),
    Other(Arc<[u8]>),
}

impl Default for Bytes {
    fn default() -> Self {
        Self::Text(ArcStr::new())
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Other(bytes) => bytes,
        }
    }
}

impl From<&[u8]> for Bytes {
    fn from(bytes: &[u8]) -> Self {
        simdutf8::basic::from_utf8(bytes).map_or_else(|_| Self::Other(bytes.into()), |text| Self::Text(text.into()))
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(bytes: Vec<u8>) -> Self {
        bytes[..].into()
    }
}
