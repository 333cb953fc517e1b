//! A change that a run wants to make to the user's tree.

use std::path::PathBuf;

use crate::base::file::Bytes;

/// A file to write or delete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// Absolute, with symlinks resolved.
    pub path: PathBuf,
    /// `None`: the file is new.
    pub before: Option<Bytes>,
    /// `None`: the file is deleted.
    pub after: Option<Vec<u8>>,
}
