//! `tfhop state backup`: saves a copy of every state.
//!
//! After an upgrade, `terraform state pull` refuses to run until the next `init`. This does not.

use std::collections::BTreeSet;
use std::path::Path;

use super::backup_dir::BackupDir;
use crate::base::error::{Error, Result};
use crate::commands::Invocation;
use crate::commands::live_state::{self, Workspaces};
use crate::model::Command;
use crate::report::Report;

pub fn run(invocation: &Invocation, backup_dir: Option<&Path>) -> Result<Report> {
    let store = invocation.lock_store()?;
    let (project, settings) = invocation.load()?;
    let setup = invocation.setup(&settings);
    let backups = BackupDir { store: &store, given: backup_dir };
    backups.require_lasting_place()?;

    let (mut report, mut warnings) = (Report::new(Command::StateBackup), BTreeSet::new());
    let of_root = |root| live_state::pull(&project, &setup, root, &Workspaces::NamedOrAll);
    // The states of only a few roots are in memory at a time.
    for roots in Vec::from_iter(project.roots()).chunks(setup.jobs) {
        for live in setup.each(roots.to_vec(), of_root)?.into_iter().flatten() {
            let Some(pulled) = &live.pulled else {
                warnings.insert(live.creation_warning());
                continue;
            };
            let path = backups.save(&live, pulled)?;
            report.notes.push(format!("The state of {} is in {}.", live.label, path.display()));
        }
    }
    if report.notes.is_empty() {
        let hint = format!("Check --backend-config and --workspace.{}", String::from_iter(warnings));
        return Err(Error::new("no root here has a state").hint(hint));
    }
    Ok(report)
}
