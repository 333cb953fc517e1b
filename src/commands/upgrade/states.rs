//! The states that an upgrade can read: given as files, pulled for verification, or kept by the local backend.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Run;
use crate::base::error::{Error, Result};
use crate::project::settings::Deployment;
use crate::project::unit::UnitSource;
use crate::project::{Module, ModuleId, Project};
use crate::rehearse::{Target, given_secrets};
use crate::secrets::Secrets;
use crate::steps::{Dialect, KnownState, RootInput};
use crate::store::StateMark;
use crate::terraform::{DEFAULT_WORKSPACE, Declaration, Flavor, Hosted, LocalBackend, Options, Settings, State};

pub struct States<'a>(BTreeMap<ModuleId, RootStates<'a>>);

/// A state, with its deployment and workspace.
type DeploymentState<'a> = (Deployment, String, Cow<'a, State>);

#[derive(Default)]
struct RootStates<'a> {
    binary: Option<Dialect>,
    states: Vec<DeploymentState<'a>>,
    /// Whether the state of some deployment is missing.
    is_incomplete: bool,
    is_example: bool,
    other_workspaces: Vec<String>,
    hosted: Option<Hosted>,
    is_encrypted: bool,
    /// Those among the variables and the backend's settings.
    given_secrets: Secrets,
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
        let deployments = |&root: &ModuleId| self.project.deployments(root, self.settings, &self.invocation.overrides);
        let deployments: Vec<_> = roots.iter().map(deployments).collect();
        let mut given = self.given_states(deployments.iter().map(Vec::len).sum())?.into_iter();
        let (mut states, examples) = (BTreeMap::new(), self.project.examples());
        for (&id, deployments) in roots.iter().zip(deployments) {
            let (module, mut root) =
                (&self.project.modules[id], RootStates { is_example: examples.contains(&id), ..RootStates::default() });
            for deployment in deployments {
                let options = Options::of(&deployment);
                root.given_secrets.extend(&given_secrets(self.project, id, &options));
                let local = local_backend(module, &deployment);
                root.hosted = declared(module, &deployment, "remote").and_then(|(_, all)| Hosted::of("remote", &all));
                let workspace = deployment.workspace.clone().unwrap_or_else(|| options.selected_workspace(&module.dir));
                let workspace = root.hosted.as_ref().map_or(&*workspace, |one| one.listed_name(&workspace)).to_owned();
                let stored = || {
                    let read = State::read(&used_state_file(local.as_ref()?, &workspace)?);
                    read.map_err(|error| notes.push(format!("The local state was left aside: {error}."))).ok()
                };
                match given.next().or_else(stored).filter(|state| !state.is_empty()) {
                    Some(state) => root.states.push((deployment, workspace, Cow::Owned(state))),
                    None => root.is_incomplete = true,
                }
                root.other_workspaces = local.iter().flat_map(LocalBackend::workspaces).collect();
                root.other_workspaces.retain(|name| local.iter().any(|local| used_state_file(local, name).is_some()));
            }
            root.other_workspaces.retain(|name| root.states.iter().all(|(_, workspace, _)| workspace != name));
            root.other_workspaces.sort();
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
                root.hosted = own.iter().find_map(|target| target.backend.as_ref()?.hosted.clone());
                root.is_encrypted = own.iter().any(|target| target.is_encrypted());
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

    /// The roots to write steps for. An example gets none, unless it turns out to have a state.
    pub fn inputs(&self) -> BTreeMap<ModuleId, RootInput<'_>> {
        self.0
            .iter()
            .filter(|(_, root)| !root.is_example || !root.states.is_empty())
            .map(|(&id, root)| (id, root.input()))
            .collect()
    }

    /// Identifies each state that was read, and each root with one that was not.
    pub fn marks(&self, project: &Project) -> Vec<StateMark> {
        let mark = |(id, (deployment, workspace, state)): (ModuleId, &DeploymentState)| StateMark {
            file: local_backend(&project.modules[id], deployment)
                .and_then(|local| used_state_file(&local, workspace))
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
        self.0.values().for_each(|root| secrets.extend(&root.given_secrets));
        secrets
    }

    fn all(&self) -> impl Iterator<Item = (ModuleId, &DeploymentState<'a>)> {
        self.0.iter().flat_map(|(&id, root)| root.states.iter().map(move |state| (id, state)))
    }
}

impl RootStates<'_> {
    fn input(&self) -> RootInput<'_> {
        let states = self.states.iter().map(|(deployment, workspace, state)| KnownState {
            workspace,
            var_files: &deployment.var_files,
            vars: if deployment.vars.is_empty() { &deployment.inputs } else { &deployment.vars },
            state,
        });
        RootInput {
            binary: self.binary.clone(),
            states: states.collect(),
            other_workspaces: self.other_workspaces.clone(),
            hosted: self.hosted.clone(),
            is_encrypted: self.is_encrypted,
        }
    }
}

/// The root's backend, if it is the local one.
fn local_backend(root: &Module, deployment: &Deployment) -> Option<LocalBackend> {
    // Any other local state of a unit may lie in Terragrunt's cache.
    if let Some(unit) = root.unit_of(deployment).filter(|unit| root.has_backend || unit.source != UnitSource::Own) {
        let path = unit.state_file.as_ref()?.to_str()?;
        return Some(LocalBackend::new(&unit.dir, &[("path".to_owned(), path.into())].into()));
    }
    if !root.has_backend {
        return Some(LocalBackend::new(&root.dir, &BTreeMap::new()));
    }
    let (declaration, settings) = declared(root, deployment, "local")?;
    // Only OpenTofu can work out a path that is no literal.
    LocalBackend::of(&root.dir, &declaration, &settings).filter(|_| !declaration.has_expressions())
}

/// The root's backend with the settings in effect, if it may be of this kind.
fn declared(root: &Module, deployment: &Deployment, kind: &str) -> Option<(Declaration, Settings)> {
    // The files are read again only if one of them names that kind.
    let documents = root.files.iter().filter_map(|file| file.document().ok());
    let blocks = documents.flat_map(|document| document.body.blocks("terraform"));
    blocks.flat_map(|block| block.body.blocks("backend")).find(|backend| backend.label(0) == kind)?;
    let declared = |flavor| Declaration::read(&root.dir, flavor).ok().filter(Declaration::is_explicit);
    let declaration = declared(Flavor::Terraform).or_else(|| declared(Flavor::OpenTofu))?;
    let (_, settings) = declaration.resolve(&root.dir, &Options::of(deployment)).ok()?;
    Some((declaration, settings))
}

/// The workspace's state file, unless it is missing or empty.
fn used_state_file(local: &LocalBackend, workspace: &str) -> Option<PathBuf> {
    Some(local.state_file(workspace)).filter(|file| file.metadata().is_ok_and(|found| found.len() > 0))
}
