//! Which files under a directory are the user's own Terraform code.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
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

/// Files with their roles. Paths are compared as they are spelled, which is quick.
#[derive(Default)]
pub struct Files {
    roles: HashMap<OsString, FileRole>,
    /// Of the directories that hold them.
    listings: HashMap<OsString, Listing>,
    /// Those with configuration files, sorted.
    pub modules: Vec<PathBuf>,
}

/// Sorted by name.
type Listing = Vec<(OsString, FileType)>;

#[derive(Default)]
struct Found {
    roles: Vec<(OsString, FileRole)>,
    listings: Vec<(OsString, Listing)>,
    modules: Vec<PathBuf>,
}

impl Files {
    pub fn is_empty(&self) -> bool {
        self.roles.is_empty()
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.roles.contains_key(path.as_os_str())
    }

    /// Spares listing a directory again.
    pub fn listing(&self, dir: &Path) -> io::Result<Cow<'_, Listing>> {
        self.listings.get(dir.as_os_str()).map_or_else(|| list(dir).map(Cow::Owned), |known| Ok(Cow::Borrowed(known)))
    }

    /// Sorted.
    pub fn with_role(&self, wanted: FileRole) -> Vec<&Path> {
        let paths = self.roles.iter().filter(|(_, role)| **role == wanted).map(|(path, _)| Path::new(path));
        let mut paths: Vec<_> = paths.collect();
        paths.par_sort_unstable();
        paths
    }
}

/// The files with a role under `dir` that are not ignored. The walk starts at the boundary, so that every ignore file
/// on the way counts and none above it does.
pub fn visible_files(boundary: &Path, dir: &Path, recursive: bool) -> io::Result<Files> {
    let excluded = matcher(boundary, &git_dir(boundary).join("info/exclude"));
    let Found { roles, listings, modules } =
        Walk { dir, recursive }.enter(boundary, &Vec::from_iter(excluded.as_ref()))?;
    let (roles, listings) = rayon::join(|| roles.into_iter().collect(), || listings.into_iter().collect());
    Ok(Files { roles, listings, modules })
}

struct Walk<'a> {
    dir: &'a Path,
    recursive: bool,
}

impl Walk<'_> {
    /// `ignores` are those from above, the nearest last.
    fn enter(&self, here: &Path, ignores: &[&Gitignore]) -> io::Result<Found> {
        // A directory that cannot be listed may hold code that would silently stay behind.
        let entries = list(here)?;
        let has_own = entries.iter().any(|(name, _)| name == ".gitignore");
        let own = has_own.then(|| matcher(here, &here.join(".gitignore"))).flatten();
        let ignores: Vec<_> = ignores.iter().copied().chain(&own).collect();
        let is_ignored = |path: &Path, is_dir| {
            let mut verdicts = ignores.iter().rev().map(|ignore| ignore.matched(path, is_dir));
            verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        };
        let is_inside = here.as_os_str().len() >= self.dir.as_os_str().len();
        let is_wanted = |dir: &Path| if is_inside { self.recursive } else { self.dir.starts_with(dir) };
        let (mut found, mut below) = (Found::default(), Vec::new());
        for (name, kind) in entries.iter().filter(|(name, _)| !NEVER_ENTERED.iter().any(|never| name == never)) {
            let role = role(&name.to_string_lossy()).filter(|_| is_inside && !kind.is_dir());
            let path = (kind.is_dir() || role.is_some()).then(|| child(here, name));
            match (path.filter(|path| !is_ignored(path, kind.is_dir())), role) {
                (Some(path), Some(role)) => found.roles.push((path.into_os_string(), role)),
                (Some(path), None) if is_wanted(&path) => below.push(path),
                _ => {}
            }
        }
        let is_module = found.roles.iter().any(|(_, role)| *role == FileRole::Configuration);
        found.modules.extend(is_module.then(|| here.to_owned()));
        found.listings.extend((!found.roles.is_empty()).then(|| (here.into(), entries)));
        for more in below.par_iter().map(|dir| self.enter(dir, &ignores)).collect::<Vec<_>>() {
            let more = more?;
            found.roles.extend(more.roles);
            found.listings.extend(more.listings);
            found.modules.extend(more.modules);
        }
        Ok(found)
    }
}

/// In a worktree, `.git` is a file that leads to the directory that all of them share.
fn git_dir(boundary: &Path) -> PathBuf {
    let line = |path: &Path| String::from_utf8(crate::base::file::read(path).ok()?).ok();
    let own = boundary.join(".git");
    let named = line(&own).and_then(|text| Some(boundary.join(text.strip_prefix("gitdir:")?.trim())));
    let dir = named.unwrap_or(own);
    line(&dir.join("commondir")).map_or(dir.clone(), |common| dir.join(common.trim()))
}

/// As git does, it passes over lines that it cannot read.
fn matcher(base: &Path, file: &Path) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(base);
    file.is_file().then(|| builder.add(file))?;
    builder.build().ok()
}

/// `dir.join(name)`, in one allocation.
pub fn child(dir: &Path, name: impl AsRef<OsStr>) -> PathBuf {
    let mut path = PathBuf::with_capacity(dir.as_os_str().len() + 1 + name.as_ref().len());
    path.extend([dir.as_os_str(), name.as_ref()]);
    path
}

pub fn list(dir: &Path) -> io::Result<Listing> {
    let read = || {
        fs::read_dir(dir)?.map(|entry| entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))).collect()
    };
    let entries: io::Result<Listing> = read();
    let mut entries = entries.map_err(|error| io::Error::other(format!("cannot list {}: {error}", dir.display())))?;
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(entries)
}
