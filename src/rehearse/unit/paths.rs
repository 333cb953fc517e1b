//! Terragrunt's path functions give paths in the copy. A value that holds one would be a difference in every plan, and
//! a local backend would lead to no state, so they are put back as the user's own run has them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use regex::{Captures, Regex};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use crate::base::paths::resolved;
use crate::project::is_configuration;
use crate::project::unit::CACHE_DIR;
use crate::project::walk::{JSON_UNIT_FILE, UNIT_FILE, list};
use crate::rehearse::sandbox::Sandbox;
use crate::terraform::Error;

/// Terragrunt writes it into each directory that it lays a unit's files over.
const MANIFEST: &str = ".terragrunt-module-manifest";

#[derive(Clone, Debug)]
pub struct CopiedPaths {
    /// The root of the file system, and its place in the copy.
    original_root: PathBuf,
    copied_root: PathBuf,
    copied: Regex,
}

impl CopiedPaths {
    /// `dir` is any directory of the original.
    pub fn new(sandbox: &Sandbox, dir: &Path) -> Self {
        let original_root = dir.ancestors().last().unwrap_or(dir).to_owned();
        let copied_root = sandbox.path_of(&original_root);
        let start = regex::escape(&copied_root.to_string_lossy().replace('\\', "/"));
        let copied = Regex::new(&format!(r#"{start}/([^\s"'\\,;]*)"#)).expect("the path is escaped");
        Self { original_root, copied_root, copied }
    }

    /// `None` for a path outside the copy.
    pub fn original(&self, copy: &Path) -> Option<PathBuf> {
        Some(self.original_root.join(copy.strip_prefix(&self.copied_root).ok()?))
    }

    /// The text with the paths of the original. One that exists only in the copy stays, since a hook has made it.
    pub fn restore(&self, text: &str) -> String {
        self.replace(text, |rest| {
            let copy = self.copied_root.join(rest);
            // The user generates a stack's units before they plan them.
            let is_unit = copy.join(UNIT_FILE).exists() && cache_of(&copy).is_none();
            copy.exists() && !is_unit && !self.original_root.join(rest).exists()
        })
    }

    /// A message with all paths as in the original.
    pub fn in_message(&self, text: &str) -> String {
        self.replace(text, |_| false)
    }

    fn replace(&self, text: &str, stays: impl Fn(&str) -> bool) -> String {
        let original = |found: &Captures| match stays(&found[1]) {
            true => found[0].to_owned(),
            false => format!("{}{}", self.original_root.to_string_lossy().replace('\\', "/"), &found[1]),
        };
        self.copied.replace_all(text, original).into_owned()
    }

    /// Restores the paths in the code and the variables that Terragrunt has generated in `dir`. A module's `source`
    /// must go on leading to the copy.
    pub fn restore_generated(&self, dir: &Path) -> Result<(), Error> {
        let is_source = |line: &str| {
            line.trim_start().strip_prefix("source").is_some_and(|rest| rest.trim_start().starts_with('='))
        };
        for path in list(dir).map_err(Error::at(dir))?.iter().map(fs::DirEntry::path) {
            let is_read = is_configuration(&path) || path.to_string_lossy().contains(".tfvars");
            let text = (is_read && !path.is_symlink()).then(|| fs::read_to_string(&path).ok()).flatten();
            if let Some(text) = text.filter(|text| self.copied.is_match(text)) {
                let restored = |line: &str| if is_source(line) { line.to_owned() } else { self.restore(line) };
                let text: String = text.split_inclusive('\n').map(restored).collect();
                fs::remove_file(&path).and_then(|()| fs::write(&path, text)).map_err(Error::at(&path))?;
            }
        }
        Ok(())
    }
}

/// The name of a unit's directory in the cache is a digest of the unit's path, so each copy has another. Code that
/// makes absolute paths sees it, and they may be in the state.
pub struct CacheAlias {
    copy: String,
    original: String,
}

impl CacheAlias {
    /// `cache` is the directory in the copy. The original is the one that the state names.
    pub fn new(cache: &Path, unit: &Path, state: Option<&[u8]>) -> Self {
        let [copy, parent] = [cache, &unit.join(CACHE_DIR)].map(|path| path.to_string_lossy().replace('\\', "/"));
        let in_unit = format!(r"{}(/[\w-]{{27}}){{2}}", regex::escape(&parent));
        let elsewhere = format!(r#"(/[^/\s"\\:=]+)+/{}/[\w-]{{27}}"#, name_in_cache(unit));
        let named = Regex::new(&format!("{in_unit}|{elsewhere}")).expect("it is escaped");
        let state = String::from_utf8_lossy(state.unwrap_or_default());
        Self { copy, original: named.find(&state).map_or(format!("{parent}/HASH/HASH"), |found| found.as_str().into()) }
    }

    pub fn to_copy(alias: Option<&Self>, json: Vec<u8>) -> Vec<u8> {
        alias.map(|alias| String::from_utf8_lossy(&json).replace(&alias.original, &alias.copy).into()).unwrap_or(json)
    }

    pub fn to_original(alias: Option<&Self>, json: Vec<u8>) -> Vec<u8> {
        alias.map(|alias| String::from_utf8_lossy(&json).replace(&alias.copy, &alias.original).into()).unwrap_or(json)
    }
}

/// The directory that Terragrunt has copied a unit's source to. `None` if it works in the unit's own.
pub fn cache_of(working_dir: &Path) -> Option<&Path> {
    working_dir.ancestors().find(|dir| dir.ancestors().nth(2).is_some_and(|above| above.ends_with(CACHE_DIR)))
}

/// The unit that a directory of Terragrunt's belongs to.
pub fn unit_of(working_dir: &Path) -> &Path {
    working_dir.ancestors().find(|dir| dir.ends_with(CACHE_DIR)).and_then(Path::parent).unwrap_or(working_dir)
}

/// The name under which Terragrunt keeps a unit's copies in a cache, which many units may share.
fn name_in_cache(unit: &Path) -> String {
    URL_SAFE_NO_PAD.encode(digest(&SHA1_FOR_LEGACY_USE_ONLY, unit.to_string_lossy().as_bytes()))
}

/// The directories in which the user's Terragrunt has run Terraform for the unit, the last used first. They are in its
/// own cache, or in one of `download_dirs`.
pub fn cached_working_dirs(unit: &Path, download_dirs: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(unit.join(CACHE_DIR));
    download_dirs.iter().for_each(|dir| _ = walk.add(resolved(unit, &dir.to_string_lossy()).join(name_in_cache(unit))));
    walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".terraform" && entry.file_name() != ".git");
    let manifests = walk.build().flatten().filter(|entry| entry.file_name() == MANIFEST);
    let with_time =
        |entry: ignore::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path().parent()?.to_owned()));
    let mut found = Vec::from_iter(manifests.filter_map(with_time));
    found.retain(|(_, dir)| [UNIT_FILE, JSON_UNIT_FILE].iter().any(|name| dir.join(name).exists()));
    found.sort_by(|a, b| b.cmp(a));
    found.dedup();
    found.into_iter().map(|(_, dir)| dir).collect()
}
