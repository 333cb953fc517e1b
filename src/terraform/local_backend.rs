//! Where the local backend keeps its states. They can be read without Terraform.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::declaration::{Declaration, Settings};
use super::{DEFAULT_WORKSPACE, Error};
use crate::base::paths::{relative, resolved};
use crate::hcl::quote;

const STATE_FILE: &str = "terraform.tfstate";

/// The settings of a `backend "local"` block, with absolute paths.
#[derive(Debug)]
pub struct LocalBackend {
    /// The state of the default workspace.
    path: PathBuf,
    /// Holds a directory for each other workspace.
    workspace_dir: PathBuf,
}

impl LocalBackend {
    /// `None` if the root declares another kind of backend. Terraform ignores `-backend-config` if it declares none.
    pub fn of(root: &Path, declaration: &Declaration, settings: &Settings) -> Option<Self> {
        let defaults = Settings::new();
        let settings = if declaration.is_explicit() { settings } else { &defaults };
        (declaration.kind == "local").then(|| Self::new(root, settings))
    }

    pub fn new(root: &Path, settings: &Settings) -> Self {
        let path = |key, default| root.join(settings.get(key).and_then(Value::as_str).unwrap_or(default));
        Self { path: path("path", STATE_FILE), workspace_dir: path("workspace_dir", "terraform.tfstate.d") }
    }

    /// The same backend for a Terragrunt unit. A relative path starts at the directory in which Terragrunt runs
    /// Terraform, which is one of `used`. It copies a state from the unit's own directory there.
    pub fn of_unit(&self, prepared: &Path, unit: &Path, used: &[PathBuf]) -> Result<Self, Error> {
        let from = |home: &Path| {
            let moved = |path: &PathBuf| match path.strip_prefix(prepared) {
                Ok(rest) => resolved(home, &rest.to_string_lossy()),
                Err(_) => path.clone(),
            };
            Self { path: moved(&self.path), workspace_dir: moved(&self.workspace_dir) }
        };
        let copied = Some(from(unit)).filter(|own| own.path.starts_with(unit));
        let mut found = Vec::from_iter(copied.into_iter().chain(used.iter().map(|home| from(home))));
        let expected = found.pop().unwrap_or_else(|| from(unit));
        let states = |local: &Self| {
            let read = |name: &String| fs::read(local.state_file(name)).ok().filter(|bytes| !bytes.is_empty());
            Vec::from_iter(local.workspaces().iter().filter_map(read))
        };
        found.retain(|local| !states(local).is_empty());
        if let Some(other) = found.iter().chain([&expected]).find(|other| {
            let own = states(other);
            !own.is_empty() && found.first().is_some_and(|first| states(first) != own)
        }) {
            let [one, other] = [&found[0], other].map(|local| relative(unit, &local.path));
            let problem = format!("has two local states that differ: {one} and {other}. Move the stale one away");
            return Err(Error::unusable("The unit", problem));
        }
        Ok(found.into_iter().next().unwrap_or(expected))
    }

    /// A backend that keeps every workspace's state below `dir`.
    pub fn below(dir: PathBuf) -> Self {
        Self { path: dir.join(DEFAULT_WORKSPACE).join(STATE_FILE), workspace_dir: dir }
    }

    pub fn state_file(&self, workspace: &str) -> PathBuf {
        match workspace {
            DEFAULT_WORKSPACE => self.path.clone(),
            name => self.workspace_dir.join(name).join(STATE_FILE),
        }
    }

    /// The default workspace, then the others by name.
    pub fn workspaces(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.workspace_dir).into_iter().flatten().flatten();
        let dirs = entries.filter(|entry| entry.path().is_dir());
        let mut names: Vec<_> = dirs.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names.insert(0, DEFAULT_WORKSPACE.to_owned());
        names
    }

    /// The content of a `.tf` file that declares this backend.
    pub fn to_hcl(&self) -> String {
        let [path, dir] = [&self.path, &self.workspace_dir].map(|path| quote(&path.to_string_lossy()));
        format!("terraform {{\nbackend \"local\" {{\npath = {path}\nworkspace_dir = {dir}\n}}\n}}\n")
    }
}
