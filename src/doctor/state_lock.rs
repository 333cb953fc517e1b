//! A state lock that an interrupted run left behind.

use super::{CheckContext, quoted};
use crate::model::{Finding, Kind};
use crate::terraform::Error;

/// The local backend's lock ends with its process, but its note stays.
pub fn check(context: &CheckContext) -> Vec<Finding> {
    let Some(note) = note_file(context).filter(|note| note.exists()) else { return Vec::new() };
    let note = context.project.relative(&note);
    let message = format!(
        "`{note}` is the lock of a run that is still going or was killed. A killed apply may have made objects that {} \
         lacks, so read the next plan with care. If no Terraform is running, run `rm {}`.",
        context.state_name(),
        quoted(&note)
    );
    vec![finding(context, message)]
}

/// Takes the backend's lock for a moment: no command only reads it.
pub fn probe(context: &CheckContext) -> Result<Option<Finding>, Error> {
    let target = context.target;
    let Some(backend) = target.backend.as_ref().filter(|_| target.pulled.is_ok()) else { return Ok(None) };
    // Taking a local lock would delete the note.
    if note_file(context).is_some() {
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
                context.state_name(),
                field("Created:").unwrap_or("an unknown time"),
                field("Operation:").unwrap_or("no operation named"),
                context.command(&format!("force-unlock {}", quoted(id)))
            )
        }
        None => format!("The lock of {} cannot be taken. Check the permissions for it: {holder}", context.state_name()),
    };
    Ok(Some(finding(context, message)))
}

/// `None` unless the backend is local.
fn note_file(context: &CheckContext) -> Option<std::path::PathBuf> {
    let state = context.target.backend.as_ref()?.local_file(&context.target.workspace)?;
    Some(state.with_file_name(format!(".{}.lock.info", state.file_name()?.to_string_lossy().trim_start_matches('.'))))
}

fn finding(context: &CheckContext, message: String) -> Finding {
    context.finding("state-lock", Kind::Manual, CheckContext::setting(context.root(), &["backend", "cloud"]), message)
}
