//! A state lock that an interrupted run left behind.

use std::path::PathBuf;

use super::context::{CheckContext, Options};
use crate::base::error::Result;
use crate::base::shell::quote;
use crate::model::{Finding, Kind};
use crate::terraform::DEFAULT_WORKSPACE;

/// The local backend's lock ends with its process, but its `.lock.info` file stays.
pub fn check_local(context: &CheckContext) -> Vec<Finding> {
    let Some(info) = info_file(context).filter(|info| info.exists()) else { return Vec::new() };
    let info = context.project.relative(&info);
    let message = format!(
        "`{info}` is the lock of a run that is still going or was killed. A killed apply may have made objects that {} \
         lacks, so read the next plan with care. If no Terraform is running, run `rm {}`.",
        context.state_name(),
        quote(&info)
    );
    vec![finding(context, message)]
}

/// Takes the backend's lock for a moment, since no Terraform command only reads it.
pub fn check_remote(context: &CheckContext, _: &Options) -> Result<Vec<Finding>> {
    let target = context.target;
    let Some(backend) = target.backend.as_ref().filter(|_| target.pulled.is_ok()) else { return Ok(Vec::new()) };
    // Taking a local lock would delete its info file.
    if info_file(context).is_some() {
        return Ok(Vec::new());
    }
    let Some(holder) = backend.lock_holder(&target.workspace)? else { return Ok(Vec::new()) };
    let field = |name: &str| holder.lines().find_map(|line| line.trim().strip_prefix(name)).map(str::trim);
    let message = match field("ID:") {
        Some(id) => {
            let workspace = match target.workspace.as_str() {
                DEFAULT_WORKSPACE => String::new(),
                name => format!(" in workspace `{name}`"),
            };
            format!(
                "{} has held the lock of {} since {} ({}), so plans fail with \"Error acquiring the state lock\". If \
                 that run has ended, run {}{workspace}.",
                field("Who:").unwrap_or("Someone"),
                context.state_name(),
                field("Created:").unwrap_or("an unknown time"),
                field("Operation:").unwrap_or("no operation named"),
                context.command(&format!("force-unlock {}", quote(id)))
            )
        }
        None => format!("The lock of {} cannot be taken. Check the permissions for it: {holder}", context.state_name()),
    };
    Ok(vec![finding(context, message)])
}

/// Where the local backend notes who holds its lock. `None` for other backends.
fn info_file(context: &CheckContext) -> Option<PathBuf> {
    let state = context.target.backend.as_ref()?.local_file(&context.target.workspace)?;
    Some(state.with_file_name(format!(".{}.lock.info", state.file_name()?.to_string_lossy().trim_start_matches('.'))))
}

fn finding(context: &CheckContext, message: String) -> Finding {
    context.finding("state-lock", Kind::Manual, context.at_backend(), message)
}
