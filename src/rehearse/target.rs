//! One root with one of its states, and how Terraform is run for it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rayon::prelude::*;
use semver::Version;

use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::hcl::Expr;
use crate::project::settings::{Deployment, Overrides, Settings};
use crate::project::{ModuleId, Project};
use crate::rules::Pack;
use crate::secrets::Secrets;
use crate::terraform::{self, Backend, Event, Options, State, Terraform, Variable, read_settings};

/// Parsing recurses as deep as the code nests.
pub const STACK_BYTES: usize = 8 << 20;

pub struct Setup<'a> {
    pub settings: &'a Settings,
    pub overrides: Overrides,
    pub progress: Progress,
    /// How many roots at once.
    pub jobs: usize,
    pub timeout: Duration,
    pub validate_only: bool,
    /// The baseline's differences fail the verification too.
    pub strict: bool,
    /// For the lock file's hashes.
    pub platforms: Vec<String>,
    /// Switches side effects of planning off. The user's own values win.
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Debug)]
pub struct Target {
    pub root: ModuleId,
    pub dir: PathBuf,
    /// The root, relative to the directory of the run.
    pub name: String,
    pub label: String,
    pub deployment: Deployment,
    pub terraform: Terraform,
    pub options: Options,
    /// The names in `options.env` that come from packs.
    pub switches: Vec<String>,
    pub workspace: String,
    /// `None` for a reusable module, under `--validate-only`, and where its declaration cannot be read.
    pub backend: Option<Arc<Backend>>,
    /// `Ok(None)`: there is none, or it was not asked for. The error is free of secrets.
    pub pulled: Result<Option<State>, String>,
    /// Of the state, the variables and the backend's settings.
    pub secrets: Secrets,
}

impl<'a> Setup<'a> {
    pub fn new(settings: &'a Settings, overrides: Overrides, progress: &Progress, jobs: usize) -> Self {
        Self {
            settings,
            timeout: overrides.timeout.unwrap_or(Options::DEFAULT_TIMEOUT),
            overrides,
            progress: progress.clone(),
            jobs,
            validate_only: false,
            strict: settings.strict,
            platforms: settings.platforms.clone(),
            env: BTreeMap::new(),
        }
    }

    /// Takes the pack's `rehearsal_env` if the way from `from` to `to` leads into its major, or stays there.
    pub fn honour(&mut self, pack: &Pack, from: &Version, to: &Version) {
        if (from.major < pack.major && pack.major <= to.major) || (from.major, to.major) == (pack.major, pack.major) {
            self.env.extend(pack.rehearsal_env.clone());
        }
    }

    /// Runs `work` on each item, `jobs` at a time, and keeps their order.
    pub fn each<T: Send, R: Send>(&self, items: Vec<T>, work: impl Fn(T) -> Result<R> + Sync + Send) -> Result<Vec<R>> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs).stack_size(STACK_BYTES).build()?;
        pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect())
    }

    pub fn options(&self, deployment: &Deployment) -> Options {
        let (progress, tasks) = (self.progress.clone(), Mutex::new(HashMap::new()));
        let progress = terraform::Progress::new(move |event| {
            let Ok(mut tasks) = tasks.lock() else { return };
            match event {
                Event::Started { id, what } => tasks.insert(id, progress.task(what)),
                Event::Finished { id } => tasks.remove(&id),
            };
        });
        let mut env = self.env.clone();
        env.retain(|name, _| std::env::var_os(name).is_none());
        env.extend(deployment.env.clone());
        let files = deployment.var_files.iter().cloned().map(Variable::File);
        Options {
            variables: files.chain(deployment.vars.iter().cloned().map(Variable::Value)).collect(),
            backend_config: deployment.backend_config.clone(),
            env,
            wrapper: deployment.wrapper.clone(),
            timeout: self.timeout,
            progress,
        }
    }
}

impl Target {
    /// One for each deployment of each of `modules`, with its state pulled. A state that cannot be had is that
    /// target's failure; a missing binary and Ctrl-C are the run's.
    pub fn open_all(project: &Project, modules: &[ModuleId], setup: &Setup) -> Result<Vec<Self>> {
        let opened = setup.each(modules.to_vec(), |module| {
            let mut deployments = setup.settings.deployments(&project.modules[module].dir, &setup.overrides);
            if setup.validate_only || !project.modules[module].is_root {
                deployments.truncate(1);
                deployments.iter_mut().for_each(|only| (only.name, only.workspace) = (None, None));
            }
            let mut targets = Vec::new();
            for deployment in deployments {
                targets.push(Self::open(project, module, deployment, setup, &targets)?);
            }
            Ok(targets)
        })?;
        Ok(opened.into_iter().flatten().collect())
    }

    /// `siblings` are the root's other targets; what they found out is not asked again.
    fn open(
        project: &Project,
        root: ModuleId,
        deployment: Deployment,
        setup: &Setup,
        siblings: &[Self],
    ) -> Result<Self> {
        let dir = project.modules[root].dir.clone();
        let terraform = match siblings.iter().find(|sibling| sibling.deployment.terraform == deployment.terraform) {
            Some(sibling) => sibling.terraform.clone(),
            None => Terraform::find(deployment.terraform.as_deref(), &dir, setup.timeout)?,
        };
        let (name, options) = (project.relative(&dir), setup.options(&deployment));
        let mut target = Self {
            root,
            label: deployment.label(&name),
            workspace: deployment.workspace.clone().unwrap_or_else(|| terraform::DEFAULT_WORKSPACE.to_owned()),
            secrets: variable_secrets(project, root, &options),
            switches: options.env.keys().filter(|name| !deployment.env.contains_key(*name)).cloned().collect(),
            backend: None,
            pulled: Ok(None),
            dir,
            name,
            deployment,
            terraform,
            options,
        };
        if project.modules[root].is_root && !setup.validate_only {
            target.pulled = match target.pull(siblings) {
                Err(terraform::Error::Interrupted) => return Err(terraform::Error::Interrupted.into()),
                pulled => pulled.map_err(|error| target.secrets.scrub(&error.to_string())),
            };
        }
        Ok(target)
    }

    fn pull(&mut self, siblings: &[Self]) -> Result<Option<State>, terraform::Error> {
        let reach = |target: &Self| {
            let Deployment { backend_config, env, wrapper, terraform, .. } = target.deployment.clone();
            (backend_config, env, wrapper, terraform)
        };
        let shared = siblings.iter().filter(|sibling| reach(sibling) == reach(self)).find_map(|s| s.backend.clone());
        let backend = match shared.filter(|backend| !backend.declaration.uses_variables()) {
            Some(backend) => backend,
            None => Arc::new(Backend::open(&self.terraform, &self.options, &self.dir, &self.name)?),
        };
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

    /// The workspaces of this backend that hold objects and that none of `targets` covers.
    pub fn other_workspaces(&self, targets: &[Self]) -> Result<Vec<String>, terraform::Error> {
        let Some(backend) = &self.backend else { return Ok(Vec::new()) };
        let same_backend = |other: &&Self| {
            other.root == self.root && other.deployment.backend_config == self.deployment.backend_config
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

/// In the code of the root and its modules.
pub fn written_secrets(project: &Project, root: ModuleId) -> Secrets {
    let modules = project.below(root).into_iter().map(|id| &project.modules[id]);
    let own = modules.filter(|module| module.ownership != crate::project::Ownership::Remote);
    let mut secrets = Secrets::default();
    crate::secrets::add_written_secrets(own.flat_map(|module| &module.files).map(|file| &file.bytes[..]), &mut secrets);
    secrets
}

/// A plan that fails says nothing of which variables are sensitive, and its errors may quote them.
fn variable_secrets(project: &Project, root: ModuleId, options: &Options) -> Secrets {
    let module = &project.modules[root];
    let mut secrets = written_secrets(project, root);
    let add_text = |secrets: &mut Secrets, text: &str| {
        secrets.add(text);
        let structured = Expr::parse(text).ok().and_then(|expr| expr.value());
        structured.iter().for_each(|value| secrets.add_value(value));
    };
    let mut names = Vec::new();
    let documents = module.files.iter().filter_map(|file| file.document().ok());
    for variable in documents.flat_map(|document| document.body.blocks("variable")) {
        let is_set = |flag| variable.body.value(flag).is_some_and(|value| value.as_bool() != Some(false));
        if is_set("sensitive") || is_set("ephemeral") {
            names.push(variable.label(0));
            variable.body.value("default").and_then(Expr::value).iter().for_each(|value| secrets.add_value(value));
            options.env_var(&format!("TF_VAR_{}", variable.label(0))).iter().for_each(|v| add_text(&mut secrets, v));
        }
    }
    let is_secret = |name: &str| names.contains(&name) || Secrets::is_secret_name(name);
    let read = |path: &Path| read_settings(path).unwrap_or_default();
    for variable in options.effective_variables(&module.dir) {
        match variable {
            Variable::File(path) => {
                read(&path).iter().filter(|(name, _)| is_secret(name)).for_each(|(_, value)| secrets.add_value(value));
            }
            Variable::Value(pair) => match pair.split_once('=') {
                Some((name, value)) if is_secret(name) => add_text(&mut secrets, value),
                _ => {}
            },
        }
    }
    secrets
}
