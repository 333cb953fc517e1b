//! Which files under a directory are the user's own Terraform code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{fs, io};

use ignore::{WalkBuilder, WalkState};

use super::manifest::holds_downloads;

pub const NEVER_ENTERED: &[&str] = &[".git", ".terraform", ".terragrunt-cache", STACK_DIR, ".tfhop", "node_modules"];

pub const UNIT_FILE: &str = "terragrunt.hcl";
pub const JSON_UNIT_FILE: &str = "terragrunt.hcl.json";
pub const STACK_FILE: &str = "terragrunt.stack.hcl";
/// Where a stack generates its units.
pub const STACK_DIR: &str = ".terragrunt-stack";

const TEST_SUFFIXES: &[&str] = &[".tftest", ".tofutest", ".tfmock"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Configuration,
    /// A test, or the mocks of one.
    Test,
    Variables,
    /// Other HCL, which may be Terragrunt's.
    Other,
}

pub fn role(name: &str) -> Option<FileRole> {
    let native = name.strip_suffix(".json").unwrap_or(name);
    let stem = name.strip_suffix(".hcl").or(name.strip_suffix(".json"));
    match native.rsplit_once('.')?.1 {
        // Terraform skips editors' hidden and backup files.
        _ if name.starts_with(['.', '#']) => None,
        "tf" | "tofu" => Some(FileRole::Configuration),
        "tfvars" => Some(FileRole::Variables),
        _ if stem.is_some_and(|stem| TEST_SUFFIXES.iter().any(|suffix| stem.ends_with(suffix))) => Some(FileRole::Test),
        _ => (name.ends_with(".hcl") || name == JSON_UNIT_FILE).then_some(FileRole::Other),
    }
}

/// Whether the file is named like those that tfhop writes beside the code.
pub fn is_tfhops(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("tfhop"))
}

pub fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "json")
}

/// Whether Terraform merges the file's blocks into those of the module's other files.
pub fn is_override(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.trim_end_matches(".json").rsplit_once('.').map_or("", |(stem, _)| stem);
    stem == "override" || stem.ends_with("_override")
}

pub fn role_of(path: &Path) -> Option<FileRole> {
    role(&path.file_name()?.to_string_lossy())
}

/// The files with a role in `dir`, and below it if `recursive`, that git does not ignore. The walk starts at `boundary`,
/// so that every ignore file on the way counts and none above it does.
pub fn visible_files(boundary: &Path, dir: &Path, recursive: bool) -> io::Result<BTreeSet<PathBuf>> {
    walk(boundary, dir, recursive, |path| role_of(path).is_some())
}

/// Whether a file of any name is in the repository at `boundary`, and git does not ignore it.
pub fn is_visible(boundary: &Path, file: &Path) -> bool {
    file.starts_with(boundary) && walk(boundary, file, false, |path| path == file).is_ok_and(|found| !found.is_empty())
}

fn walk(boundary: &Path, dir: &Path, recursive: bool, keep: impl Fn(&Path) -> bool) -> io::Result<BTreeSet<PathBuf>> {
    let wanted = dir.to_owned();
    let mut walk = WalkBuilder::new(boundary);
    walk.standard_filters(false).git_ignore(true).require_git(false).current_dir(boundary);
    // As in git, an exclude file that is missing or has bad lines is no error.
    walk.add_ignore(git_dir(boundary).join("info/exclude"));
    walk.filter_entry(move |entry| {
        let path = entry.path();
        let is_below = if recursive { path.starts_with(&wanted) } else { path.parent() == Some(&wanted) };
        (is_below || wanted.starts_with(path))
            && !NEVER_ENTERED.iter().any(|name| entry.file_name() == *name)
            && !holds_downloads(path)
    });
    let (sender, entries) = mpsc::channel();
    walk.build_parallel()
        .run(|| Box::new(|entry| sender.send(entry).map_or(WalkState::Quit, |()| WalkState::Continue)));
    let mut found = BTreeSet::new();
    // Errors without a depth are about bad lines in ignore files, which git skips too.
    for entry in entries.try_iter().filter(|entry| !entry.as_ref().is_err_and(|error| error.depth().is_none())) {
        // A directory that cannot be listed may hold code that would silently stay behind.
        let entry = entry.map_err(|error| io::Error::other(format!("cannot list {error}")))?;
        if entry.file_type().is_some_and(|kind| !kind.is_dir()) && keep(entry.path()) {
            found.insert(entry.into_path());
        }
    }
    Ok(found)
}

/// Every entry of one directory, ignored or not, sorted by name.
pub fn list(dir: &Path) -> io::Result<Vec<fs::DirEntry>> {
    let entries = fs::read_dir(dir).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|error| io::Error::other(format!("cannot list {}: {error}", dir.display())))?;
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    Ok(entries)
}

/// In a worktree, `.git` is a file that leads to the directory that all of them share.
fn git_dir(boundary: &Path) -> PathBuf {
    let line = |path: &Path| String::from_utf8(crate::base::file::read(path).ok()?).ok();
    let own = boundary.join(".git");
    let named = line(&own).and_then(|text| Some(boundary.join(text.strip_prefix("gitdir:")?.trim())));
    let dir = named.unwrap_or(own);
    line(&dir.join("commondir")).map_or(dir.clone(), |common| dir.join(common.trim()))
}
