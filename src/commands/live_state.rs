//! Pulls and pushes the real states of a root.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::model::{Address, Mode};
use crate::project::settings::Deployment;
use crate::project::{ModuleId, Project};
use crate::rehearse::{Evaluated, RehearsalOptions, variable_secrets};
use crate::terraform::{Backend, Pulled, State, Terraform};

/// The state of one workspace in one backend.
pub struct LiveState {
    /// The root, or the unit of a stack.
    pub root: String,
    pub label: String,
    pub workspace: String,
    /// `None` if the workspace has no state.
    pub pulled: Option<Pulled>,
    backend: Arc<Backend>,
}

/// Which workspaces to pull from the backend of each deployment.
pub enum Workspaces<'a> {
    /// All that the backend lists, whatever the deployment names.
    All,
    /// The one that the deployment names, or else all.
    NamedOrAll,
    /// These, but for a deployment that names a workspace only that one.
    Among(BTreeSet<&'a str>),
    /// This one, whatever the deployment names.
    Exactly(&'a str),
}

impl Workspaces<'_> {
    fn list(&self, backend: &Backend, named: Option<&str>) -> Result<Vec<String>> {
        let named = named.map(|name| backend.resolve_workspace(Some(name))).transpose()?;
        let named = named.as_deref();
        Ok(match (self, named) {
            (Self::All, _) | (Self::NamedOrAll, None) => backend.workspaces()?.to_vec(),
            (Self::NamedOrAll, Some(name)) | (&Self::Exactly(name), _) => vec![name.to_owned()],
            (Self::Among(names), _) => {
                names.iter().filter(|name| named.is_none_or(|named| named == **name)).map(|&name| name.into()).collect()
            }
        })
    }
}

/// Pulls the states of a root.
pub fn pull(
    project: &Project,
    setup: &RehearsalOptions,
    root: ModuleId,
    workspaces: &Workspaces,
) -> Result<Vec<LiveState>> {
    let (mut backends, mut visited) = (Vec::<(Deployment, Arc<Backend>)>::new(), HashSet::new());
    let mut states = Vec::new();
    if matches!(workspaces, Workspaces::Among(names) if names.is_empty()) {
        return Ok(states);
    }
    for deployment in project.deployments(root, setup.settings, &setup.overrides) {
        let name = &project.relative(deployment.unit.as_ref().unwrap_or(&project.modules[root].dir));
        let unreadable = |label: &str, error: Error| error.context(format!("cannot read the state of `{label}`"));
        let of_deployment = |error| unreadable(&deployment.label(name), error);
        // Deployments that differ only in their workspace or variables share a backend, unless that reads them.
        let workspace = deployment.workspace.clone().filter(|_| deployment.unit.is_some());
        let key = Deployment { workspace, var_files: Vec::new(), vars: Vec::new(), ..deployment.clone() };
        let is_shared =
            |(known, backend): &(Deployment, Arc<Backend>)| *known == key && !backend.declaration.uses_variables();
        let index = backends.iter().position(is_shared).unwrap_or(backends.len());
        let mut _evaluated = None;
        if index == backends.len() {
            let backend;
            (backend, _evaluated) = open(project, setup, root, &deployment, name).map_err(of_deployment)?;
            backends.push((key, backend));
        }
        let backend = &backends[index].1;
        for workspace in workspaces.list(backend, deployment.workspace.as_deref()).map_err(of_deployment)? {
            if visited.insert((index, workspace.clone())) {
                let label = Deployment { workspace: Some(workspace.clone()), ..deployment.clone() }.label(name);
                let pulled = backend.pull(&workspace).map_err(|error| unreadable(&label, error.into()))?;
                states.push(LiveState { root: name.clone(), label, workspace, pulled, backend: backend.clone() });
            }
        }
    }
    // Different settings entries may still lead to the same state.
    let mut seen = HashSet::new();
    states.retain(|live| {
        live.pulled.as_ref().is_none_or(|pulled| seen.insert((live.workspace.clone(), pulled.bytes.clone())))
    });
    Ok(states)
}

/// The deployment's backend. For a unit, Terragrunt waits in its `init` for as long as the second value is kept.
fn open(
    project: &Project,
    setup: &RehearsalOptions,
    root: ModuleId,
    deployment: &Deployment,
    name: &str,
) -> Result<(Arc<Backend>, Option<Evaluated>)> {
    let (options, dir) = (setup.options(deployment), &project.modules[root].dir);
    let mut secrets = variable_secrets(project, root, &options);
    if let Some(mut launcher) = setup.launchers.of(project, root, deployment, &options)? {
        let evaluated =
            launcher.evaluate(&mut secrets).map_err(|error| Error::new(secrets.scrub(&error.to_string())))?;
        return Ok((evaluated.backend.clone(), Some(evaluated)));
    }
    let terraform = Terraform::find(deployment.terraform.as_deref(), dir, options.timeout)?;
    Ok((Arc::new(Backend::open(&terraform, &options, dir, name, &secrets)?), None))
}

impl LiveState {
    pub fn state(&self) -> Option<&State> {
        self.pulled.as_ref().map(|pulled| &pulled.state)
    }

    /// See [`Backend::creation_warning`].
    pub fn creation_warning(&self) -> String {
        self.backend.creation_warning()
    }

    /// The bytes for a backup of `pulled`, which is encrypted if the state is.
    pub fn backup_of(&self, pulled: &Pulled) -> Result<Vec<u8>> {
        let Some(encryption) = self.backend.encryption(&self.workspace)? else { return Ok(pulled.bytes.clone()) };
        let encrypted = encryption.encrypt(&pulled.bytes);
        encrypted.map_err(|error| Error::from(error).context(format!("cannot encrypt the backup of `{}`", self.label)))
    }

    /// Reads a backup, which may be from before the state was encrypted.
    pub fn read_backup(&self, path: &Path) -> Result<State> {
        let bytes = fs::read(path).map_err(|error| Error::io("read", path, error))?;
        let bytes = match self.backend.encryption(&self.workspace)?.filter(|_| State::is_encrypted(&bytes)) {
            Some(encryption) => encryption.decrypt(&bytes).map_err(|error| Error::io("decrypt", path, error))?,
            None => bytes,
        };
        Ok(State::parse(&bytes, &path.display().to_string())?)
    }

    /// Pushes `state` as the direct successor of the one that was pulled. Terraform compares the serials under the
    /// backend's lock, so whatever was written in between makes it refuse.
    pub fn replace(&self, mut state: State, ignore_remote_version: bool) -> Result<()> {
        let serial = self.state().map_or(state.serial, |pulled| pulled.serial);
        state.serial = serial + 1;
        let Err(refusal) = self.backend.push(&self.workspace, &state.to_bytes(), ignore_remote_version) else {
            return Ok(());
        };
        let is_other_version = refusal.to_string().contains("-ignore-remote-version");
        let failure = Error::from(refusal).context(format!("cannot write the state of `{}`", self.label));
        Err(match self.backend.pull(&self.workspace) {
            Ok(Some(now)) if now.state.serial == serial && is_other_version => failure.hint(
                "The state is as it was. Name the workspace's own version with --terraform, or give tfhop \
                 --ignore-remote-version.",
            ),
            Ok(Some(now)) if now.state.serial == serial => failure.hint("The state is as it was."),
            // The push went through, and only what came after it failed.
            Ok(Some(now)) if managed_objects(&now.state) == managed_objects(&state) => return Ok(()),
            Ok(Some(_)) => {
                Error::new(format!("the state of `{}` moved on while tfhop ran; it was not touched", self.label))
                    .hint("Freeze whatever applies this root, and run the command again.")
            }
            _ => failure.hint("Run the command again: it finds out whether the state was written."),
        })
    }
}

/// The attributes of each managed object that is not deposed.
pub fn managed_objects(state: &State) -> BTreeMap<Address, Value> {
    let mut found = BTreeMap::new();
    for resource in state.resources.iter().filter(|resource| resource.mode == Mode::Managed) {
        let current = resource.instances.iter().filter(|instance| !instance.is_deposed());
        found.extend(current.map(|instance| (resource.address(instance.key()), instance.attributes())));
    }
    found
}
