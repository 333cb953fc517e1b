//! A copy of every state. After an upgrade `terraform state pull` refuses to run until the next `init`; this does not.

use std::path::Path;

use super::Access;
use super::backups::Backups;
use crate::base::error::{Error, Result};
use crate::model::Command;
use crate::project::Project;
use crate::report::Report;
use crate::store::Store;

/// Of the workspaces that are named, or else of all.
pub fn back_up(project: &Project, access: &Access, store: &Store, backup_dir: Option<&Path>) -> Result<Report> {
    let backups = Backups { store, given: backup_dir };
    backups.require_lasting_place()?;
    let mut report = Report::new(Command::StateBackup);
    for dir in project.roots().map(|root| &project.modules[root].dir) {
        let name = project.relative(dir);
        let slots = access.pull(dir, &name, |backend, named| match named {
            Some(named) => Ok(vec![named.clone()]),
            None => Ok(backend.workspaces()?.to_vec()),
        })?;
        for (slot, pulled) in slots.iter().filter_map(|slot| Some((slot, slot.pulled.as_ref()?))) {
            let path = backups.take(&name, &slot.workspace, pulled)?;
            report.notes.push(format!("The state of {} is in {}.", slot.label, path.display()));
        }
    }
    if report.notes.is_empty() {
        return Err(Error::new("no root here has a state").hint("Check --backend-config and --workspace."));
    }
    Ok(report)
}
