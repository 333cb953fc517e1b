//! The part of a report that says what was run, where, and on which roots.

use std::path::Path;
use std::process::Stdio;

use rayon::prelude::*;
use sha2::{Digest, Sha256};

use crate::base::paths::relative;
use crate::model::Command;
use crate::project::settings::{Deployment, Overrides, Settings};
use crate::project::{EntryModule, Project};
use crate::report::{Report, Root};

const COMMIT_VARIABLES: [&str; 3] = ["GITHUB_SHA", "BUILD_SOURCEVERSION", "CI_COMMIT_SHA"];

/// A report with no results yet, about those of `entry_modules` that are roots.
pub fn describe<'a>(
    command: Command,
    project: &Project,
    entry_modules: impl IntoIterator<Item = &'a EntryModule>,
    settings: &Settings,
    overrides: &Overrides,
) -> Report {
    let (roots, modules): (Vec<_>, Vec<_>) =
        entry_modules.into_iter().partition(|entry_module| project.modules[entry_module.id].is_root);
    let mut modules: Vec<_> =
        modules.iter().map(|entry_module| project.relative(&project.modules[entry_module.id].dir)).collect();
    modules.sort();
    let roots = roots.into_par_iter().flat_map_iter(|entry_module| {
        let dir = &project.modules[entry_module.id].dir;
        settings
            .deployments(dir, overrides)
            .into_iter()
            .map(move |deployment| root(project, entry_module, deployment, overrides))
    });
    let mut roots: Vec<_> = roots.collect();
    roots.sort();
    Report {
        commit: commit(project),
        uncommitted: (command == Command::Verify).then(|| uncommitted(project)).flatten(),
        modules,
        directory: (project.dir != project.boundary).then(|| relative(&project.boundary, &project.dir)),
        options: options(project, overrides),
        roots,
        ..Report::new(command)
    }
}

fn root(project: &Project, entry_module: &EntryModule, deployment: Deployment, overrides: &Overrides) -> Root {
    let needed = [
        ("env", !deployment.env.is_empty()),
        ("terraform", deployment.terraform.is_some() && overrides.terraform.is_none()),
        ("wrapper", !deployment.wrapper.is_empty()),
    ];
    let dir = &project.modules[entry_module.id].dir;
    let path = project.relative(dir);
    let var_files = deployment.var_files.iter().map(|file| format!("-var-file={}", relative(dir, file)));
    let backend = deployment.backend_config.iter().map(|setting| format!("-backend-config={}", shown(dir, setting)));
    Root {
        label: deployment.label(&path),
        path,
        program: entry_module.program().to_owned(),
        init_options: backend.collect(),
        plan_options: var_files.chain(deployment.vars.iter().map(|pair| format!("-var={}", variable(pair)))).collect(),
        workspace: deployment.workspace,
        settings: needed.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key.to_owned()).collect(),
    }
}

fn options(project: &Project, overrides: &Overrides) -> Vec<String> {
    let here = |text: &str| match std::path::absolute(text).ok().filter(|path| path.exists()) {
        Some(path) if !text.contains('=') => project.relative(&path),
        _ => shown(&project.dir, text),
    };
    let program = overrides.terraform.iter().filter_map(|path| path.file_name());
    (overrides.var_files.iter().map(|file| ("--var-file", here(&file.to_string_lossy()))))
        .chain(overrides.vars.iter().map(|pair| ("--var", variable(pair))))
        .chain(overrides.backend_config.iter().map(|setting| ("--backend-config", here(setting))))
        .chain(overrides.workspaces.iter().map(|name| ("--workspace", name.clone())))
        .chain(program.map(|name| ("--terraform", name.to_string_lossy().into_owned())))
        .flat_map(|(option, value)| [option.to_owned(), value])
        .collect()
}

/// Without its value, which is all that there is if the name was forgotten.
fn variable(pair: &str) -> String {
    pair.split_once('=').map_or_else(|| "...".to_owned(), |(name, _)| format!("{name}=..."))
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
    let from_git = git(project, &["rev-parse", "--verify", "--quiet", "HEAD"]);
    let from_ci = || COMMIT_VARIABLES.iter().find_map(|name| std::env::var(name).ok());
    from_git.or_else(|| project.boundary.join(".git").exists().then(from_ci)?)
}

/// Lock files are left out, since each job's `init` may add to its own.
fn uncommitted(project: &Project) -> Option<String> {
    let code =
        ["*.tf", "*.tofu", "*.tf.json", "*.tofu.json", "*.tfvars", "*.tfvars.json", "*tfhop*.json", "*tfhop.toml"];
    let arguments = [&["diff", "--no-ext-diff", "--no-textconv", "--no-color", "HEAD", "--"], &code[..]].concat();
    let changes = git(project, &arguments).filter(|changes| !changes.is_empty())?;
    Some(Sha256::digest(changes).iter().take(8).map(|byte| format!("{byte:02x}")).collect())
}

fn git(project: &Project, arguments: &[&str]) -> Option<String> {
    let mut git = std::process::Command::new("git");
    git.args(arguments).current_dir(&project.boundary).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null());
    let output = project.boundary.join(".git").exists().then(|| git.output().ok())??;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
