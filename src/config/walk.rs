//! Which files under a directory are the user's own Terraform code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::{WalkBuilder, WalkState};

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
    match native.rsplit('.').next()? {
        // Terraform skips editors' hidden and backup files.
        _ if name.starts_with(['.', '#']) || !native.contains('.') => None,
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

/// The files with a role under `dir` that are not ignored. The walk starts at the boundary, so that every ignore file
/// on the way counts and none above it does.
pub fn visible_files(boundary: &Path, dir: &Path, recursive: bool) -> std::io::Result<BTreeSet<PathBuf>> {
    let wanted = dir.to_owned();
    let (found, failure) = (Mutex::new(BTreeSet::new()), Mutex::new(None));
    WalkBuilder::new(boundary)
        .hidden(false)
        .parents(false)
        .ignore(false)
        .git_global(false)
        .require_git(false)
        .threads(if recursive { 0 } else { 1 })
        .filter_entry(move |entry| {
            let path = entry.path();
            let is_below = if recursive { path.starts_with(&wanted) } else { path.parent() == Some(&wanted) };
            (is_below || wanted.starts_with(path)) && !NEVER_ENTERED.iter().any(|name| entry.file_name() == *name)
        })
        .build_parallel()
        .run(|| {
            Box::new(|entry| {
                match entry {
                    Ok(entry)
                        if entry.file_type().is_some_and(|kind| !kind.is_dir()) && role_of(entry.path()).is_some() =>
                    {
                        found.lock().map(|mut found| found.insert(entry.into_path())).ok();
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
