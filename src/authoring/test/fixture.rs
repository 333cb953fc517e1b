//! A pack's `tests/<name>/before` and `after` directories.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::trial::Files;
use crate::base::error::{Error, Result};
use crate::rules::{EMBEDDED, PackSource, list};

/// In `after/`: the findings that need a reader, and the state steps.
pub const SUMMARY: &str = "findings.txt";

#[derive(Default)]
pub struct Fixture {
    pub before: Files,
    pub after: Files,
}

/// By name. Those of a `--rules` directory stand in for the embedded ones.
pub fn all(pack: &PackSource) -> Result<BTreeMap<String, Fixture>> {
    let mut files = Files::new();
    match tests_dir(pack) {
        Some(dir) if dir.is_dir() && !dir.is_symlink() => read(&dir, "", &mut files)?,
        Some(_) => {}
        None => {
            let prefix = format!("{}/tests/", pack.name());
            let own = EMBEDDED.iter().filter_map(|(path, bytes)| Some((path.strip_prefix(&prefix)?, bytes)));
            files.extend(own.map(|(name, bytes)| (name.to_owned(), text(bytes))));
        }
    }
    let mut fixtures: BTreeMap<String, Fixture> = BTreeMap::new();
    for (path, text) in files {
        if let [name, side @ ("before" | "after"), file] = path.splitn(3, '/').collect::<Vec<_>>()[..] {
            let fixture = fixtures.entry(name.to_owned()).or_default();
            if side == "before" { &mut fixture.before } else { &mut fixture.after }.insert(file.to_owned(), text);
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

/// Links are not followed: a pack must not reach files outside itself.
fn read(dir: &Path, prefix: &str, files: &mut Files) -> Result<()> {
    for path in list(dir)?.into_iter().filter(|path| !path.is_symlink()) {
        let name = format!("{prefix}{}", path.file_name().unwrap_or_default().to_string_lossy());
        if path.is_dir() {
            read(&path, &format!("{name}/"), files)?;
        } else if path.is_file() {
            files.insert(name, text(&fs::read(&path).map_err(|error| Error::io("read", &path, error))?));
        }
    }
    Ok(())
}

/// Git may have changed the line ends.
fn text(bytes: &[u8]) -> String {
    crate::base::text::decode(bytes).unwrap_or_else(|| String::from_utf8_lossy(bytes)).replace("\r\n", "\n")
}
