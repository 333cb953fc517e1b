//! `modules.json`, in which `init` lists the modules that it has downloaded.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;

const MANIFEST: &str = "modules.json";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Option<Vec<Installed>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Installed {
    key: String,
    pub source: Option<String>,
    version: Option<String>,
    /// Relative to the root, unless the data directory was given as an absolute path.
    pub dir: PathBuf,
}

impl Installed {
    pub fn version(&self) -> Option<Version> {
        self.version.as_ref()?.trim_start_matches('v').parse().ok()
    }
}

/// The downloads in a data directory, by the names of the calls that lead to each, joined with dots. The error has the
/// list's path, and why it cannot be read.
pub fn installed(data_dir: &Path) -> Result<BTreeMap<String, Installed>, (PathBuf, String)> {
    let path = data_dir.join("modules").join(MANIFEST);
    match read(&path) {
        Ok(listed) => Ok(listed.into_iter().map(|installed| (installed.key.clone(), installed)).collect()),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            Ok(BTreeMap::new())
        }
        Err(error) => Err((path, error.to_string())),
    }
}

/// Whether `init` downloads modules into this directory. `TF_DATA_DIR` can put it anywhere among the user's code.
pub fn holds_downloads(dir: &Path) -> bool {
    dir.ends_with("modules") && read(&dir.join(MANIFEST)).is_ok_and(|listed| !listed.is_empty())
}

fn read(path: &Path) -> io::Result<Vec<Installed>> {
    let bytes = crate::base::file::read(path)?;
    let text = crate::base::text::decode(&bytes).ok_or_else(|| io::Error::other("it is not UTF-8 text"))?;
    // The parser's own message may quote a source, with its token.
    let manifest: Manifest = serde_json::from_str(&text).map_err(|_| io::Error::other("it is no list of modules"))?;
    Ok(manifest.modules.unwrap_or_default())
}
