//! The part of a report that says what was run, where, and on which roots.

use std::collections::BTreeSet;
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::base::paths::relative;
use crate::base::text::hex;
use crate::git;
use crate::hcl::Expr;
use crate::model::Command;
use crate::project::settings::{Deployment, Overrides, Settings};
use crate::project::unit::Unit;
use crate::project::{EntryModule, ModuleId, Project};
use crate::report::{Report, Root, TerragruntUnit};

const COMMIT_VARIABLES: [&str; 3] = ["GITHUB_SHA", "BUILD_SOURCEVERSION", "CI_COMMIT_SHA"];

/// A report with no results yet, about those of `entry_modules` that are roots.
pub fn describe<'a>(
    command: Command,
    project: &Project,
    entry_modules: impl IntoIterator<Item = &'a EntryModule>,
    settings: &Settings,
    overrides: &Overrides,
) -> Report {
    let (mut roots, mut modules) = (Vec::new(), Vec::new());
    let entry_modules = Vec::from_iter(entry_modules);
    let in_run = BTreeSet::from_iter(entry_modules.iter().map(|entry| entry.id));
    let examples = project.examples();
    for entry in entry_modules {
        let module = &project.modules[entry.id];
        if module.is_root && !examples.contains(&entry.id) {
            let deployments = project.deployments(entry.id, settings, overrides).into_iter();
            roots.extend(deployments.map(|deployment| Root {
                terragrunt:
                    module.unit_of(&deployment).map(|unit| terragrunt_unit(project, &module.dir, unit, &in_run)),
                ..root(project, entry, deployment, overrides)
            }));
        } else {
            modules.push(project.relative(&module.dir));
        }
    }
    roots.sort();
    modules.sort();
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
    let dir = deployment.unit.as_ref().unwrap_or(&project.modules[entry_module.id].dir);
    let path = project.relative(dir);
    let var_files = deployment.var_files.iter().map(|file| format!("-var-file={}", relative(dir, file)));
    let backend =
        deployment.backend_config.iter().map(|setting| format!("-backend-config={}", masked_setting(dir, setting)));
    let variables = deployment.vars.iter().map(|pair| format!("-var={}", masked_variable(pair)));
    let variables = Vec::from_iter(var_files.chain(variables));
    let is_early = !variables.is_empty() && init_reads_variables(project, entry_module);
    Root {
        label: deployment.label(&path),
        path,
        program: entry_module.program().to_owned(),
        init_options: backend.chain(variables.iter().filter(|_| is_early).cloned()).collect(),
        plan_options: variables,
        workspace: deployment.workspace,
        settings: needed.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key.to_owned()).collect(),
        terragrunt: None,
    }
}

/// Whether a variable or a local is used in a backend, an `encryption` block, or a call's `source` or `version`.
fn init_reads_variables(project: &Project, entry_module: &EntryModule) -> bool {
    let is_computed = |value: &Expr| value.nodes().any(|node| matches!(node.as_name(), Some("var" | "local")));
    let files = entry_module.tree.iter().flat_map(|&id| &project.modules[id].files);
    files.flat_map(|file| file.blocks()).any(|(_, item, block)| match block.ident() {
        "terraform" => item.values().any(is_computed),
        "module" => ["source", "version"].iter().filter_map(|name| block.body.value(name)).any(is_computed),
        _ => false,
    })
}

fn terragrunt_unit(project: &Project, source: &Path, unit: &Unit, in_run: &BTreeSet<ModuleId>) -> TerragruntUnit {
    let (mut found, mut waiting) = (BTreeSet::new(), Vec::from_iter(&unit.dependencies));
    while let Some(dependency) = waiting.pop() {
        if found.insert(&dependency.dir) {
            let passed_by = dependency.module.filter(|id| !in_run.contains(id));
            let units = passed_by.into_iter().flat_map(|id| &project.modules[id].units);
            waiting.extend(units.filter(|other| other.dir == dependency.dir).flat_map(|other| &other.dependencies));
        }
    }
    TerragruntUnit {
        dependencies: found.into_iter().map(|dir| project.relative(dir)).collect(),
        stack: unit.stack.as_ref().map(|dir| project.relative(dir)),
        source: unit.stack.as_ref().map(|_| project.relative(source)),
    }
}

/// The command-line options of this run, without the values that may be secret.
fn options(project: &Project, overrides: &Overrides) -> Vec<String> {
    let from_project = |text: &str| match std::path::absolute(text).ok().filter(|path| path.exists()) {
        Some(path) if !text.contains('=') => project.relative(&path),
        _ => masked_setting(&project.dir, text),
    };
    let program = overrides.terraform.iter().filter_map(|path| path.file_name());
    (overrides.var_files.iter().map(|file| ("--var-file", from_project(&file.to_string_lossy()))))
        .chain(overrides.vars.iter().map(|pair| ("--var", masked_variable(pair))))
        .chain(overrides.backend_config.iter().map(|setting| ("--backend-config", from_project(setting))))
        .chain(overrides.workspaces.iter().map(|name| ("--workspace", name.clone())))
        .chain(program.map(|name| ("--terraform", name.to_string_lossy().into_owned())))
        .flat_map(|(option, value)| [option.to_owned(), value])
        .collect()
}

/// A `--var` argument without its value. One that lacks `NAME=` may be all value, so nothing of it is shown.
fn masked_variable(pair: &str) -> String {
    pair.split_once('=').map_or_else(|| "...".to_owned(), |(name, _)| format!("{name}=..."))
}

/// A `NAME=VALUE` without its value, or a file as seen from `dir`.
fn masked_setting(dir: &Path, setting: &str) -> String {
    match setting.split_once('=') {
        Some((name, _)) => format!("{name}=..."),
        None => relative(dir, &dir.join(setting)),
    }
}

/// The current commit. Where git is missing, as in some CI containers, it comes from the CI system's variables.
fn commit(project: &Project) -> Option<String> {
    let from_git = git::query(&project.boundary, &["rev-parse", "--verify", "--quiet", "HEAD"]);
    let from_ci = || COMMIT_VARIABLES.iter().find_map(|name| std::env::var(name).ok());
    from_git.or_else(|| project.boundary.join(".git").exists().then(from_ci)?)
}

/// A digest of the uncommitted changes to the code. Lock files are left out, since each job's `init` may add to its
/// own.
fn uncommitted(project: &Project) -> Option<String> {
    let code =
        ["*.tf", "*.tofu", "*.tf.json", "*.tofu.json", "*.tfvars", "*.tfvars.json", "*tfhop*.json", "*tfhop.toml"];
    let terragrunt = ["*.hcl", ":!*.terraform.lock.hcl"];
    let diff = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "HEAD", "--"];
    let arguments = [&diff[..], &code, &terragrunt].concat();
    let changes = git::query(&project.boundary, &arguments).filter(|changes| !changes.is_empty())?;
    Some(hex(&Sha256::digest(changes)[..8]))
}
