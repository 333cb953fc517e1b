//! Reads Terraform's JSON, with a size limit and errors that never quote the content.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::error::Category;

use super::Error;
use crate::base::text::decode;

/// The size limit of a state, a plan or a command's output.
pub const MAX_BYTES: u64 = 1 << 30;

pub fn too_large(what: &str) -> Error {
    Error::unusable(what, format!("is larger than the limit of {} MiB. Split the root", MAX_BYTES >> 20))
}

pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    let file = File::open(path).map_err(Error::at(path))?;
    let mut bytes = Vec::new();
    // A pipe has no length, so the read is bounded too.
    let fits = file.metadata().map_err(Error::at(path))?.len() <= MAX_BYTES
        && file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(Error::at(path))? as u64 <= MAX_BYTES;
    if fits { Ok(bytes) } else { Err(too_large(&path.display().to_string())) }
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8], what: &str) -> Result<T, Error> {
    let text = decode(bytes).ok_or_else(|| Error::unusable(what, "is a binary file, not JSON"))?;
    serde_json::from_str(&text).map_err(|error| {
        let place = format!("line {}, column {}", error.line(), error.column());
        let problem = match error.classify() {
            Category::Eof if text.trim().is_empty() => "is empty. Produce it again".to_owned(),
            Category::Eof => format!("is cut off at {place}. Produce it again"),
            Category::Data => format!("does not have the expected structure at {place}"),
            Category::Syntax | Category::Io => format!("is not valid JSON: {error}"),
        };
        Error::unusable(what, problem)
    })
}
