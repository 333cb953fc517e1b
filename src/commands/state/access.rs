//! The way from a root to its real states.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::project::settings::Deployment;
use crate::rehearse::Setup;
use crate::terraform::{Backend, Pulled, State, Terraform};

pub struct Access<'a>(pub &'a Setup<'a>);

/// One workspace of one backend.
pub struct Slot {
    pub label: String,
    pub workspace: String,
    /// `None`: it has no state.
    pub pulled: Option<Pulled>,
    backend: Arc<Backend>,
}

impl Access<'_> {
    /// Pulls the workspaces that `choose` names, given the one that the deployment asks for.
    pub fn pull(
        &self,
        root: &Path,
        name: &str,
        choose: impl Fn(&Backend, Option<&String>) -> Result<Vec<String>>,
    ) -> Result<Vec<Slot>> {
        let mut backends: Vec<(Deployment, Arc<Backend>)> = Vec::new();
        let mut slots: Vec<Slot> = Vec::new();
        for deployment in self.0.settings.deployments(root, &self.0.overrides) {
            let options = self.0.options(&deployment);
            let context =
                |error: Error| error.context(format!("cannot read the state of `{}`", deployment.label(name)));
            let place = Deployment { workspace: None, var_files: Vec::new(), vars: Vec::new(), ..deployment.clone() };
            if !backends.iter().any(|(known, _)| *known == place) {
                let open = || {
                    let terraform = Terraform::find(deployment.terraform.as_deref(), root, options.timeout)?;
                    Ok(Arc::new(Backend::open(&terraform, &options, root, name)?))
                };
                backends.push((place.clone(), open().map_err(context)?));
            }
            for (_, backend) in backends.iter().filter(|(known, _)| *known == place) {
                for workspace in choose(backend, deployment.workspace.as_ref()).map_err(context)? {
                    if slots.iter().any(|slot| Arc::ptr_eq(&slot.backend, backend) && slot.workspace == workspace) {
                        continue;
                    }
                    let label = Deployment { workspace: Some(workspace.clone()), ..deployment.clone() }.label(name);
                    let unreadable = |error| Error::from(error).context(format!("cannot read the state of `{label}`"));
                    let pulled = backend.pull(&workspace).map_err(unreadable)?;
                    slots.push(Slot { label, workspace, pulled, backend: backend.clone() });
                }
            }
        }
        // Settings entries that differ only in their variables lead to one state.
        let mut seen = HashSet::new();
        slots.retain(|slot| {
            slot.pulled.as_ref().is_none_or(|pulled| seen.insert((slot.workspace.clone(), pulled.bytes.clone())))
        });
        Ok(slots)
    }
}

impl Slot {
    pub fn state(&self) -> Option<&State> {
        self.pulled.as_ref().map(|pulled| &pulled.state)
    }

    /// Pushes `state` as the direct successor of the one that was pulled. Terraform compares the serials under the
    /// backend's lock, so whatever was written in between makes it refuse.
    pub fn replace(&self, mut state: State) -> Result<()> {
        let serial = self.state().map_or(state.serial, |pulled| pulled.serial);
        state.serial = serial + 1;
        let Err(refusal) = self.backend.push(&self.workspace, &state.to_bytes(), false) else { return Ok(()) };
        let failure = Error::from(refusal).context(format!("cannot write the state of `{}`", self.label));
        Err(match self.backend.pull(&self.workspace) {
            Ok(Some(now)) if now.state.serial == serial => failure.hint("The state is as it was."),
            // The push went through, and only what came after it failed.
            Ok(Some(now)) if super::backups::objects(&now.state) == super::backups::objects(&state) => return Ok(()),
            Ok(Some(_)) => {
                Error::new(format!("the state of `{}` moved on while tfhop ran; it was not touched", self.label))
                    .hint("Freeze whatever applies this root, and run the command again.")
            }
            _ => failure.hint("Run the command again: it finds out whether the state was written."),
        })
    }
}
