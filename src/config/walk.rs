//! Which files under a directory are the user's own Terraform code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use foldhash::{HashMap, HashSet};
use ignore::{WalkBuilder, WalkState};
use rayon::prelude::*;

pub const NEVER_ENTERED: &[&str] =
    &[".git", ".terraform", ".terragrunt-cache", ".terragrunt-stack", ".tfhop", "node_modules"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Configuration,
    Test,
    Variables,
    /// Other HCL, which may be Terragrunt's.
    Other,
}

pub fn role(name: &str) -> Option<FileRole> {
    let native = name.strip_suffix(".json").unwrap_or(name);
    match &native[native.bytes().rposition(|byte| byte == b'.')? + 1..] {
        // Terraform skips editors' hidden and backup files.
        _ if name.starts_with(['.', '#']) => None,
        "tf" | "tofu" => Some(FileRole::Configuration),
        "tfvars" => Some(FileRole::Variables),
        _ if name.ends_with(".tftest.hcl") || name.ends_with(".tofutest.hcl") => Some(FileRole::Test),
        _ => name.ends_with(".hcl").then_some(FileRole::Other),
    }
}

pub fn role_of(path: &Path) -> Option<FileRole> {
    role(&path.file_name()?.to_string_lossy())
}

/// The repository around `dir`, or `dir` itself.
pub fn boundary(dir: &Path) -> PathBuf {
    dir.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(dir).to_owned()
}

/// Files with their roles. Paths are compared as they are spelled, which is quick.
#[derive(Default)]
pub struct Files(HashMap<OsString, FileRole>);

impl Files {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.contains_key(path.as_os_str())
    }

    fn unsorted(&self, wanted: FileRole) -> impl Iterator<Item = &Path> {
        self.0.iter().filter(move |(_, role)| **role == wanted).map(|(path, _)| Path::new(path))
    }

    /// Sorted.
    pub fn with_role(&self, role: FileRole) -> Vec<&Path> {
        let mut paths: Vec<_> = self.unsorted(role).collect();
        paths.par_sort_unstable();
        paths
    }

    /// Those that hold such a file, sorted.
    pub fn directories(&self, role: FileRole) -> Vec<&Path> {
        let distinct: HashSet<_> = self.unsorted(role).filter_map(Path::parent).map(Path::as_os_str).collect();
        let mut paths: Vec<_> = distinct.into_iter().map(Path::new).collect();
        paths.par_sort_unstable();
        paths
    }
}

/// The files with a role under `dir` that are not ignored. The walk starts at the boundary, so that every ignore file
/// on the way counts and none above it does.
pub fn visible_files(boundary: &Path, dir: &Path, recursive: bool) -> std::io::Result<Files> {
    let (wanted, is_whole) = (dir.to_owned(), recursive && dir == boundary);
    let (found, failure) = (Mutex::new(Files::default()), Mutex::new(None));
    WalkBuilder::new(boundary)
        .hidden(false)
        .parents(false)
        .ignore(false)
        .git_global(false)
        .require_git(false)
        .threads(if recursive { 0 } else { 1 })
        .filter_entry(move |entry| {
            let path = entry.path();
            let is_below =
                is_whole || if recursive { path.starts_with(&wanted) } else { path.parent() == Some(&wanted) };
            (is_below || wanted.starts_with(path)) && !NEVER_ENTERED.iter().any(|name| entry.file_name() == *name)
        })
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                match entry {
                    Ok(entry)
                        if entry.file_type().is_some_and(|kind| !kind.is_dir())
                            && let Some(role) = role_of(entry.path()) =>
                    {
                        found.lock().map(|mut found| found.0.insert(entry.into_path().into(), role)).ok();
                    }
                    // A directory that cannot be listed may hold code that would silently stay behind.
                    Err(error) if error.is_io() => drop(failure.lock().map(|mut failure| failure.replace(error))),
                    _ => {}
                }
                WalkState::Continue
            })
        });
    match failure.into_inner().ok().flatten() {
        Some(error) => Err(std::io::Error::other(format!("cannot list {error}"))),
        None => Ok(found.into_inner().unwrap_or_default()),
    }
}
