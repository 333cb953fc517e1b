//! One root with one of its states, and how Terraform is run for it.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::RehearsalOptions;
use super::secrets::variable_secrets;
use super::unit::Launcher;
use crate::base::error::Result;
use crate::project::settings::Deployment;
use crate::project::{ModuleId, Project};
use crate::registry::CliConfig;
use crate::secrets::Secrets;
use crate::terraform::{self, Backend, Options, State, Terraform};

#[derive(Clone, Debug)]
pub struct Target {
    pub root: ModuleId,
    pub dir: PathBuf,
    /// The root or the unit, relative to the directory of the run.
    pub name: String,
    pub label: String,
    pub deployment: Deployment,
    pub terraform: Terraform,
    /// Starts Terragrunt, if the deployment is a unit.
    pub launcher: Option<Arc<Launcher>>,
    pub options: Options,
    /// The names in `options.env` that come from packs.
    pub pack_env: Vec<String>,
    pub workspace: String,
    /// `None` for a reusable module, under `--validate-only`, and where its declaration cannot be read.
    pub backend: Option<Arc<Backend>>,
    /// The state. `Ok(None)` if there is none, or if it was not asked for. The error is free of secrets.
    pub pulled: Result<Option<State>, String>,
    /// The secrets in the state, the variables and the backend's settings.
    pub secrets: Secrets,
}

impl Target {
    /// Opens a target for each deployment of each of `modules`, and pulls its state. A state that cannot be read fails
    /// only that target. A missing binary and Ctrl-C fail the run.
    pub fn open_all(project: &Project, modules: &[ModuleId], setup: &RehearsalOptions) -> Result<Vec<Self>> {
        let opened = setup.each(modules.to_vec(), |module| {
            let mut deployments = project.deployments(module, setup.settings, &setup.overrides);
            if setup.validate_only || !project.modules[module].is_root {
                // The units of a stack share a directory, but each may generate other code.
                let mut units = HashSet::new();
                deployments.retain(|deployment| units.insert(deployment.unit.clone()));
                let is_single = deployments.len() == 1;
                for deployment in &mut deployments {
                    deployment.name.take_if(|_| is_single);
                    deployment.workspace = None;
                }
            }
            let mut targets = Vec::new();
            for deployment in deployments {
                targets.push(Self::open(project, module, deployment, setup, &targets)?);
            }
            Ok(targets)
        })?;
        Ok(opened.into_iter().flatten().collect())
    }

    /// `siblings` are the root's other targets, whose binary and backend are reused where they are the same.
    fn open(
        project: &Project,
        root: ModuleId,
        deployment: Deployment,
        setup: &RehearsalOptions,
        siblings: &[Self],
    ) -> Result<Self> {
        let dir = project.modules[root].dir.clone();
        let (name, options) = (project.relative(deployment.unit.as_ref().unwrap_or(&dir)), setup.options(&deployment));
        let mut launcher = setup.launchers.of(project, root, &deployment, &options)?;
        let alike = siblings.iter().find(|sibling| sibling.deployment.terraform == deployment.terraform);
        let terraform = match (&launcher, alike) {
            (Some(launcher), _) => launcher.terraform.clone(),
            (None, Some(sibling)) => sibling.terraform.clone(),
            (None, None) => Terraform::find(deployment.terraform.as_deref(), &dir, setup.timeout)?,
        };
        let mut target = Self {
            root,
            label: deployment.label(&name),
            workspace: deployment.workspace.clone().unwrap_or_else(|| terraform::DEFAULT_WORKSPACE.to_owned()),
            secrets: variable_secrets(project, root, &options),
            pack_env: options.env.keys().filter(|name| !deployment.env.contains_key(*name)).cloned().collect(),
            launcher: None,
            backend: None,
            pulled: Ok(None),
            dir,
            name,
            deployment,
            terraform,
            options,
        };
        if project.modules[root].is_root && !setup.validate_only {
            let pulled = match &mut launcher {
                Some(launcher) => target.pull_unit(launcher),
                None => target.pull_root(siblings),
            };
            target.pulled = match pulled {
                Err(terraform::Error::Interrupted) => return Err(terraform::Error::Interrupted.into()),
                pulled => pulled.map_err(|error| target.secrets.scrub(&error.to_string())),
            };
        }
        Ok(Self { launcher: launcher.map(Arc::new), ..target })
    }

    fn pull_unit(&mut self, launcher: &mut Launcher) -> Result<Option<State>, terraform::Error> {
        let evaluated = launcher.evaluate(&mut self.secrets)?;
        self.terraform = launcher.terraform.clone();
        let state = self.pull(evaluated.backend.clone())?;
        // They are asked for later, when the unit's hooks may have closed the way to the backend.
        let _ = evaluated.backend.workspaces();
        Ok(state)
    }

    fn pull_root(&mut self, siblings: &[Self]) -> Result<Option<State>, terraform::Error> {
        let access = |target: &Self| {
            let Deployment { backend_config, env, wrapper, terraform, .. } = target.deployment.clone();
            (backend_config, env, wrapper, terraform)
        };
        let shared = siblings.iter().filter(|sibling| access(sibling) == access(self)).find_map(|s| s.backend.clone());
        let backend = match shared.filter(|backend| !backend.declaration.uses_variables()) {
            Some(backend) => backend,
            None => Arc::new(Backend::open(&self.terraform, &self.options, &self.dir, &self.name, &self.secrets)?),
        };
        self.pull(backend)
    }

    fn pull(&mut self, backend: Arc<Backend>) -> Result<Option<State>, terraform::Error> {
        self.secrets.extend(backend.secrets());
        self.backend = Some(backend.clone());
        self.workspace = backend.resolve_workspace(self.deployment.workspace.as_deref())?;
        let state = backend.pull(&self.workspace)?.map(|pulled| pulled.state);
        state.iter().for_each(|state| self.secrets.add_state(state));
        Ok(state)
    }

    pub fn state(&self) -> Option<&State> {
        self.pulled.as_ref().ok()?.as_ref()
    }

    pub fn is_encrypted(&self) -> bool {
        self.backend.as_ref().is_some_and(|backend| backend.declaration.is_encrypted)
    }

    /// The value of `terraform.workspace`. With the `remote` backend, the user chooses between its two names.
    pub fn workspace_in_code(&self) -> &str {
        self.deployment
            .workspace
            .as_deref()
            .filter(|name| *name != terraform::DEFAULT_WORKSPACE)
            .unwrap_or(&self.workspace)
    }

    /// The CLI configuration that Terraform reads here. Terraform itself reports one that is broken.
    pub fn cli_config(&self) -> CliConfig {
        let own = self.options.env.iter().map(|(name, value)| (name.into(), value.into()));
        CliConfig::load(&std::env::vars_os().chain(own).collect()).unwrap_or_default()
    }

    /// The workspaces of this backend that hold objects and that none of `targets` covers.
    pub fn other_workspaces(&self, targets: &[Self]) -> Result<Vec<String>, terraform::Error> {
        let Some(backend) = &self.backend else { return Ok(Vec::new()) };
        let same_backend = |other: &&Self| {
            (&other.name, &other.deployment.backend_config) == (&self.name, &self.deployment.backend_config)
        };
        let mut others = Vec::new();
        for name in backend.workspaces()? {
            let is_covered = targets.iter().filter(same_backend).any(|target| target.workspace == *name);
            if !is_covered && backend.pull(name)?.is_some_and(|pulled| !pulled.state.is_empty()) {
                others.push(name.clone());
            }
        }
        Ok(others)
    }
}
