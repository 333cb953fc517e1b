//! The states that an upgrade can read: given as files, pulled for verification, or kept by the local backend.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Run;
use crate::base::error::{Error, Result};
use crate::project::settings::Deployment;
use crate::project::{Module, ModuleId, Project};
use crate::rehearse::Target;
use crate::secrets::Secrets;
use crate::steps::{Dialect, RootInput, StateAtHand};
use crate::store::StateMark;
use crate::terraform::{DEFAULT_WORKSPACE, Declaration, Flavor, State};

pub struct States<'a>(BTreeMap<ModuleId, RootStates<'a>>);

/// A state, with its deployment and workspace.
type KnownState<'a> = (Deployment, String, Cow<'a, State>);

#[derive(Default)]
struct RootStates<'a> {
    binary: Option<Dialect>,
    states: Vec<KnownState<'a>>,
    /// Whether the state of some deployment is missing.
    is_incomplete: bool,
    other_workspaces: Vec<String>,
}

impl Run<'_> {
    /// The files of `--state`, one for each of the deployments, of which there are `wanted`.
    pub(super) fn given_states(&self, wanted: usize) -> Result<Vec<State>> {
        let files = &self.options.state_files;
        if !files.is_empty() && files.len() != wanted {
            return Err(Error::new(format!("--state names {} of the {wanted} states of this run", files.len())).hint(
                "Give it once for each root, --workspace or tfhop.toml entry, in their order, or name one root as DIR.",
            ));
        }
        Ok(files.iter().map(|file| State::read(file)).collect::<Result<_, _>>()?)
    }

    /// The states that can be read without Terraform. `notes` gets a note for each local state that cannot be read.
    pub(super) fn offline_states(&self, roots: &[ModuleId], notes: &mut Vec<String>) -> Result<States<'static>> {
        let deployments =
            |&root: &ModuleId| self.settings.deployments(&self.project.modules[root].dir, &self.options.overrides);
        let deployments: Vec<_> = roots.iter().map(deployments).collect();
        let mut given = self.given_states(deployments.iter().map(Vec::len).sum())?.into_iter();
        let mut states = BTreeMap::new();
        for (&id, deployments) in roots.iter().zip(deployments) {
            let (module, mut root) = (&self.project.modules[id], RootStates::default());
            for deployment in deployments {
                let local = LocalBackend::of(module, &deployment);
                let workspace = deployment.workspace.clone().unwrap_or_else(|| selected_workspace(module, &deployment));
                let stored = || {
                    let read = State::read(&local.as_ref()?.file(&workspace)?);
                    read.map_err(|error| notes.push(format!("The local state was left aside: {error}."))).ok()
                };
                match given.next().or_else(stored).filter(|state| !state.is_empty()) {
                    Some(state) => root.states.push((deployment, workspace, Cow::Owned(state))),
                    None => root.is_incomplete = true,
                }
                root.other_workspaces = local.map(|local| local.workspaces()).unwrap_or_default();
            }
            root.other_workspaces.retain(|name| root.states.iter().all(|(_, workspace, _)| workspace != name));
            states.insert(id, root);
        }
        Ok(States(states))
    }
}

impl<'a> States<'a> {
    /// Adds the binaries of a verified run, and puts the states that it pulled in place of any others.
    pub fn with_targets(mut self, targets: &'a [Target]) -> Self {
        for own in targets.chunk_by(|a, b| a.root == b.root) {
            let Some(root) = self.0.get_mut(&own[0].root) else { continue };
            if own.iter().any(|target| target.backend.is_some() || target.state().is_some()) {
                let known = |target: &'a Target| {
                    let state = target.state().filter(|state| !state.is_empty())?;
                    Some((target.deployment.clone(), target.workspace.clone(), Cow::Borrowed(state)))
                };
                root.states = own.iter().filter_map(known).collect();
                root.is_incomplete = root.states.len() < own.len();
            }
            root.binary =
                own.iter().map(|target| Dialect::of(&target.terraform)).min_by(|a, b| a.version.cmp(&b.version));
        }
        self
    }

    /// Asks the root's backends for their workspaces. That takes a Terraform command each, so it is only worth it where
    /// there are steps.
    pub fn find_other_workspaces(&mut self, id: ModuleId, targets: &[Target]) {
        let own = || targets.iter().filter(move |target| target.root == id);
        let known = own().filter_map(|target| target.backend.as_ref()?.workspaces().ok()).flatten();
        // Every backend lists the default workspace, used or not.
        let others = known.filter(|name| *name != DEFAULT_WORKSPACE && own().all(|target| target.workspace != **name));
        if let Some(root) = self.0.get_mut(&id) {
            let all: BTreeSet<_> = others.chain(&root.other_workspaces).cloned().collect();
            root.other_workspaces = all.into_iter().collect();
        }
    }

    /// The roots that lack one of their states.
    pub fn incomplete(&self, project: &Project) -> BTreeSet<ModuleId> {
        project.roots().filter(|id| self.0.get(id).is_none_or(|root| root.is_incomplete)).collect()
    }

    pub fn inputs(&self) -> BTreeMap<ModuleId, RootInput<'_>> {
        self.0.iter().map(|(&id, root)| (id, root.input())).collect()
    }

    /// Identifies each state that was read, and each root with one that was not.
    pub fn marks(&self, project: &Project) -> Vec<StateMark> {
        let mark = |(id, (deployment, workspace, state)): (ModuleId, &KnownState)| StateMark {
            file: LocalBackend::of(&project.modules[id], deployment)
                .and_then(|local| local.file(workspace))
                .map(|file| project.relative(&file)),
            root: project.relative(&project.modules[id].dir),
            workspace: workspace.clone(),
            lineage: state.lineage.clone(),
            serial: state.serial,
        };
        let unseen = self.0.iter().filter(|(_, root)| root.is_incomplete);
        let unseen = unseen
            .map(|(&id, _)| StateMark { root: project.relative(&project.modules[id].dir), ..StateMark::default() });
        self.all().map(mark).chain(unseen).collect()
    }

    pub fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        self.all().for_each(|(_, (.., state))| secrets.add_state(state));
        secrets
    }

    fn all(&self) -> impl Iterator<Item = (ModuleId, &KnownState<'a>)> {
        self.0.iter().flat_map(|(&id, root)| root.states.iter().map(move |state| (id, state)))
    }
}

impl RootStates<'_> {
    fn input(&self) -> RootInput<'_> {
        let states = self.states.iter().map(|(deployment, workspace, state)| StateAtHand {
            workspace,
            var_files: &deployment.var_files,
            vars: &deployment.vars,
            state,
        });
        RootInput {
            binary: self.binary.clone(),
            states: states.collect(),
            other_workspaces: self.other_workspaces.clone(),
        }
    }
}

/// Its files can be read without Terraform.
struct LocalBackend {
    default: PathBuf,
    others: PathBuf,
}

impl LocalBackend {
    fn of(root: &Module, deployment: &Deployment) -> Option<Self> {
        let documents = root.files.iter().filter_map(|file| file.document().ok());
        let mut backends =
            documents.flat_map(|d| d.body.blocks("terraform")).flat_map(|block| block.body.blocks("backend"));
        let mut settings = BTreeMap::new();

        if root.has_backend {
            backends.find(|backend| backend.label(0) == "local")?;
            settings =
                Declaration::read(&root.dir, Flavor::Terraform).ok().filter(|found| found.kind == "local")?.settings;
            for setting in &deployment.backend_config {
                let (key, value) = setting.split_once('=')?;
                settings.insert(key.to_owned(), value.into());
            }
        }
        let path = |key, default| root.dir.join(settings.get(key).and_then(|value| value.as_str()).unwrap_or(default));
        Some(Self { default: path("path", "terraform.tfstate"), others: path("workspace_dir", "terraform.tfstate.d") })
    }

    /// `None` if the workspace has no state.
    fn file(&self, workspace: &str) -> Option<PathBuf> {
        let file = match workspace {
            DEFAULT_WORKSPACE => self.default.clone(),
            name => self.others.join(name).join("terraform.tfstate"),
        };
        file.metadata().is_ok_and(|found| found.len() > 0).then_some(file)
    }

    fn workspaces(&self) -> Vec<String> {
        let names = std::fs::read_dir(&self.others).into_iter().flatten().flatten();
        let names =
            names.filter_map(|entry| entry.file_name().into_string().ok()).chain([DEFAULT_WORKSPACE.to_owned()]);
        names.filter(|name| self.file(name).is_some()).collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn selected_workspace(root: &Module, deployment: &Deployment) -> String {
    let variable = |name: &str| deployment.env.get(name).cloned().or_else(|| std::env::var(name).ok());
    let data_dir = variable("TF_DATA_DIR").unwrap_or_else(|| ".terraform".to_owned());
    let stored = || String::from_utf8(crate::base::file::read(&root.dir.join(data_dir).join("environment")).ok()?).ok();
    let selected = variable("TF_WORKSPACE").or_else(stored);
    selected
        .map(|name| name.trim().to_owned())
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| DEFAULT_WORKSPACE.into())
}
