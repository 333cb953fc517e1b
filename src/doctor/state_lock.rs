//! A state lock that an interrupted run left behind.

use super::{Patient, quoted};
use crate::model::{Finding, Kind};
use crate::terraform::Error;

/// The local backend's lock ends with its process, but its note stays.
pub fn check(patient: &Patient) -> Vec<Finding> {
    let Some(note) = note_file(patient).filter(|note| note.exists()) else { return Vec::new() };
    let note = patient.project.relative(&note);
    let message = format!(
        "`{note}` is the lock of a run that is still going or was killed. A killed apply may have made objects that {} \
         lacks, so read the next plan with care. If no Terraform is running, run `rm {}`.",
        patient.state_name(),
        quoted(&note)
    );
    vec![finding(patient, message)]
}

/// Takes the backend's lock for a moment: no command only reads it.
pub fn probe(patient: &Patient) -> Result<Option<Finding>, Error> {
    let target = patient.target;
    let Some(backend) = target.backend.as_ref().filter(|_| target.pulled.is_ok()) else { return Ok(None) };
    // Taking a local lock would delete the note.
    if note_file(patient).is_some() {
        return Ok(None);
    }
    let Some(holder) = backend.lock_holder(&target.workspace)? else { return Ok(None) };
    let field = |name: &str| holder.lines().find_map(|line| line.trim().strip_prefix(name)).map(str::trim);
    let message = match field("ID:") {
        Some(id) => {
            let workspace = match target.workspace.as_str() {
                crate::terraform::DEFAULT_WORKSPACE => String::new(),
                name => format!(" in workspace `{name}`"),
            };
            format!(
                "{} has held the lock of {} since {} ({}), so plans fail with \"Error acquiring the state lock\". If \
                 that run has ended, run {}{workspace}.",
                field("Who:").unwrap_or("Someone"),
                patient.state_name(),
                field("Created:").unwrap_or("an unknown time"),
                field("Operation:").unwrap_or("no operation named"),
                patient.command(&format!("force-unlock {}", quoted(id)))
            )
        }
        None => format!("The lock of {} cannot be taken. Check the permissions for it: {holder}", patient.state_name()),
    };
    Ok(Some(finding(patient, message)))
}

/// `None` unless the backend is local.
fn note_file(patient: &Patient) -> Option<std::path::PathBuf> {
    let state = patient.target.backend.as_ref()?.local_file(&patient.target.workspace)?;
    Some(state.with_file_name(format!(".{}.lock.info", state.file_name()?.to_string_lossy().trim_start_matches('.'))))
}

fn finding(patient: &Patient, message: String) -> Finding {
    patient.finding("state-lock", Kind::Manual, Patient::setting(patient.root(), &["backend", "cloud"]), message)
}
