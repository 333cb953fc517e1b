//! A pack's `tests/<name>/before` and `after` directories.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use semver::Version;
use serde::Deserialize;

use super::example::Versions;
use super::trial::Files;
use crate::base::error::{Error, Result};
use crate::base::{paths, text};
use crate::rules::{Pack, PackSource, files};

/// The file in `after/` that lists the `review` and `manual` findings and the state steps.
pub const SUMMARY: &str = "findings.txt";

#[derive(Default)]
pub struct Fixture {
    pub before: Files,
    pub after: Files,
    versions: OwnVersions,
}

/// `versions.toml`, for a rule that does not fire between the pack's own versions.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct OwnVersions {
    from: Option<Version>,
    to: Option<Version>,
}

impl Fixture {
    pub fn versions(&self, pack: &Pack) -> Versions {
        let (own, usual) = (&self.versions, Versions::of_pack(pack));
        Versions { from: own.from.clone().unwrap_or(usual.from), to: own.to.clone().unwrap_or(usual.to) }
    }
}

/// The pack's fixtures, by name. Those of a `--rules` directory replace the embedded ones.
pub fn all(pack: &PackSource) -> Result<BTreeMap<String, Fixture>> {
    let mut fixtures: BTreeMap<String, Fixture> = BTreeMap::new();
    for (path, bytes) in read(pack)? {
        // Git may have changed the line ends.
        let text = text::decode_lossy(&bytes).replace("\r\n", "\n");
        if let [name, side @ ("before" | "after"), file] = path.splitn(3, '/').collect::<Vec<_>>()[..] {
            let fixture = fixtures.entry(name.to_owned()).or_default();
            if side == "before" { &mut fixture.before } else { &mut fixture.after }.insert(file.to_owned(), text);
        } else if let Some((name, "versions.toml")) = path.split_once('/') {
            let place = |error| Error::from(error).context(format!("{} tests/{path}", pack.name()));
            fixtures.entry(name.to_owned()).or_default().versions = toml::from_str(&text).map_err(place)?;
        }
    }
    Ok(fixtures)
}

pub fn update(pack: &PackSource, name: &str, after: &Files) -> Result<()> {
    let embedded = || Error::new(format!("{} is embedded", pack.name())).hint("Name its directory with --rules.");
    let dir = tests_dir(pack).ok_or_else(embedded)?.join(name).join("after");
    let write = || {
        if dir.symlink_metadata().is_ok() {
            fs::remove_dir_all(&dir)?;
        }
        after.iter().try_for_each(|(name, text)| {
            let path = dir.join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, text))
        })
    };
    write().map_err(|error| Error::io("write", &dir, error))
}

fn tests_dir(pack: &PackSource) -> Option<PathBuf> {
    Some(pack.dir.as_ref()?.join("tests"))
}

/// The files below `tests/`, by relative path.
fn read(pack: &PackSource) -> Result<Vec<(String, Vec<u8>)>> {
    let Some(dir) = tests_dir(pack) else {
        let prefix = format!("{}/v{}/tests/", files::directory_of(&pack.provider), pack.header.major);
        return Ok(files::embedded_below(&prefix).map(|(name, bytes)| (name.to_owned(), bytes.to_vec())).collect());
    };
    let found = if dir.is_dir() && !dir.is_symlink() { files::below(&dir)? } else { Vec::new() };
    let read = |path: &PathBuf| fs::read(path).map_err(|error| Error::io("read", path, error));
    found.iter().map(|path| Ok((paths::relative(&dir, path), read(path)?))).collect()
}
