//! The part of a report that says what was run, where, and on which roots.

use std::path::Path;
use std::process::{Command, Stdio};

use super::survey::Top;
use crate::config::settings::{Deployment, Overrides, Settings};
use crate::config::{Project, relative};
use crate::report::{Report, Root};

const COMMIT_VARIABLES: [&str; 3] = ["GITHUB_SHA", "BUILD_SOURCEVERSION", "CI_COMMIT_SHA"];

/// A report with no results yet, about those of `tops` that are roots.
pub fn describe<'a>(
    command: &str,
    project: &Project,
    tops: impl IntoIterator<Item = &'a Top>,
    settings: &Settings,
    overrides: &Overrides,
) -> Report {
    let roots = tops.into_iter().filter(|top| project.modules[top.id].is_root).flat_map(|top| {
        let dir = &project.modules[top.id].dir;
        settings.deployments(dir, overrides).into_iter().map(move |deployment| root(project, top, deployment))
    });
    let mut roots: Vec<_> = roots.collect();
    roots.sort();
    Report {
        commit: commit(project),
        directory: (project.dir != project.boundary).then(|| relative(&project.boundary, &project.dir)),
        options: options(project, overrides),
        roots,
        ..Report::new(command)
    }
}

fn root(project: &Project, top: &Top, deployment: Deployment) -> Root {
    let dir = &project.modules[top.id].dir;
    let path = project.relative(dir);
    let var_files = deployment.var_files.iter().map(|file| format!("-var-file={}", relative(dir, file)));
    let backend = deployment.backend_config.iter().map(|setting| format!("-backend-config={}", shown(dir, setting)));
    Root {
        label: deployment.label(&path),
        path,
        program: top.program().to_owned(),
        init_options: backend.collect(),
        plan_options: var_files
            .chain(deployment.vars.iter().map(|pair| format!("-var={}", shown(dir, pair))))
            .collect(),
        workspace: deployment.workspace,
    }
}

fn options(project: &Project, overrides: &Overrides) -> Vec<String> {
    let here = |text: &str| match std::path::absolute(text).ok().filter(|path| path.exists()) {
        Some(path) if !text.contains('=') => project.relative(&path),
        _ => shown(&project.dir, text),
    };
    let program = overrides.terraform.iter().filter_map(|path| path.file_name());
    (overrides.var_files.iter().map(|file| ("--var-file", here(&file.to_string_lossy()))))
        .chain(overrides.vars.iter().map(|pair| ("--var", shown(&project.dir, pair))))
        .chain(overrides.backend_config.iter().map(|setting| ("--backend-config", here(setting))))
        .chain(overrides.workspaces.iter().map(|name| ("--workspace", name.clone())))
        .chain(program.map(|name| ("--terraform", name.to_string_lossy().into_owned())))
        .flat_map(|(option, value)| [option.to_owned(), value])
        .collect()
}

/// A `NAME=VALUE` without its value, or a file as seen from `dir`.
fn shown(dir: &Path, setting: &str) -> String {
    match setting.split_once('=') {
        Some((name, _)) => format!("{name}=..."),
        None => relative(dir, &dir.join(setting)),
    }
}

/// Asks git, and where a job's container has none, the CI system.
fn commit(project: &Project) -> Option<String> {
    if !project.boundary.join(".git").exists() {
        return None;
    }
    let mut git = Command::new("git");
    git.args(["rev-parse", "--verify", "--quiet", "HEAD"]).current_dir(&project.boundary).stdin(Stdio::null());
    let answer = git.output().ok().filter(|output| output.status.success());
    let from_git = answer.map(|output| String::from_utf8_lossy(&output.stdout).trim().to_owned());
    from_git.or_else(|| COMMIT_VARIABLES.iter().find_map(|name| std::env::var(name).ok()))
}
