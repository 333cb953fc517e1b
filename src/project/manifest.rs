//! `modules.json`, in which `init` lists the modules that it has downloaded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::Version;
use serde::Deserialize;

const MANIFEST: &str = "modules.json";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    modules: Vec<Installed>,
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

/// The downloads in a data directory, by the names of the calls that lead to each, joined with dots.
pub fn installed(data_dir: &Path) -> BTreeMap<String, Installed> {
    let listed = read(&data_dir.join("modules")).into_iter().flat_map(|manifest| manifest.modules);
    listed.map(|installed| (installed.key.clone(), installed)).collect()
}

/// Whether `init` downloads modules into this directory. `TF_DATA_DIR` can put it anywhere among the user's code.
pub fn holds_downloads(dir: &Path) -> bool {
    dir.ends_with("modules") && read(dir).is_some()
}

fn read(dir: &Path) -> Option<Manifest> {
    let bytes = crate::base::file::read(&dir.join(MANIFEST)).ok()?;
    serde_json::from_str(&crate::base::text::decode(&bytes)?).ok()
}
