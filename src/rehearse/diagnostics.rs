//! Terraform's diagnostics about a copy, told of the original tree. The texts may hold secrets.

use super::Target;
use crate::project::Project;
use crate::terraform::Diagnostic;

/// A diagnostic as one message, with its file and line.
pub fn describe_diagnostic(project: &Project, target: &Target, error: &Diagnostic) -> String {
    let location = locate_diagnostic(project, target, error).map(|(file, line)| format!("{file}:{line}: "));
    location.unwrap_or_default() + &describe_problem(error)
}

pub fn locate_diagnostic(project: &Project, target: &Target, error: &Diagnostic) -> Option<(String, usize)> {
    let range = error.range.as_ref()?;
    // Terragrunt lays a unit's files over those of its source.
    let source = target.launcher.as_ref().and_then(|unit| Some(unit.source.as_ref()?.join(&range.filename)));
    let own = target.dir.join(&range.filename);
    let path = source.filter(|path| !own.exists() && path.exists()).unwrap_or(own);
    Some((project.relative(&dunce::canonicalize(&path).unwrap_or(path)), range.start.line))
}

pub fn describe_problem(error: &Diagnostic) -> String {
    let address = error.address.as_ref().map(|address| format!(" ({address})"));
    let detail = if error.detail.is_empty() { String::new() } else { format!(": {}", error.detail.trim()) };
    format!("{}{}{detail}", error.summary, address.unwrap_or_default())
}
