//! The deployments that a run knows of and does not plan.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::base::error::Result;
use crate::base::interrupt;
use crate::base::paths::relative;
use crate::base::text::listed;
use crate::project::settings::Deployment;
use crate::project::unit::Unit;
use crate::project::walk::{NEVER_ENTERED, list};
use crate::project::{ModuleId, Project, User, is_configuration};
use crate::rehearse::{RehearsalOptions, Target};
use crate::report::{Report, Unplanned};

/// As deep as `envs/prod/state.tfbackend`.
const BACKEND_FILE_DEPTH: usize = 2;

/// The workspaces that hold objects in the backends of `targets` and that none of them covers, and the root's other
/// backends. They are not planned unasked, since tfhop does not know their variables.
pub fn other_states(targets: &[Target], setup: &RehearsalOptions) -> Result<Vec<Unplanned>> {
    let of_root = |own: &[Target]| {
        let (mut found, mut asked) = (Vec::from_iter(other_backends(own)), BTreeSet::new());
        // A target whose state could not be read fails by itself.
        for target in own.iter().filter(|target| target.pulled.is_ok()) {
            if !asked.insert((&target.name, &target.deployment.backend_config)) {
                continue;
            }
            let narrowed = target.deployment.workspace.is_some() || target.options.env_var("TF_WORKSPACE").is_some();
            let unplanned = |workspace: String, reason: String| Unplanned {
                root: target.name.clone(),
                label: Deployment { workspace: Some(workspace.clone()), ..target.deployment.clone() }
                    .label(&target.name),
                workspace: Some(workspace),
                reason,
                narrowed,
            };
            let holds_state = |name| unplanned(name, "The workspace holds objects.".to_owned());
            match target.other_workspaces(own) {
                Ok(names) => found.extend(names.into_iter().map(holds_state)),
                Err(error) => {
                    let reason = format!("They could not be read: {}", target.secrets.scrub(&error.to_string()));
                    found.push(Unplanned { workspace: None, ..unplanned("other workspaces".to_owned(), reason) });
                }
            }
        }
        Ok(found)
    };
    let found = setup.each(targets.chunk_by(|a, b| a.root == b.root).collect(), of_root)?;
    interrupt::check()?;
    Ok(found.concat())
}

/// Each `*.tfbackend` file of a root may lead to a state of its own. Where the targets name none, they have that of the
/// last `init`, so a single file is taken to be that one.
fn other_backends(own: &[Target]) -> Option<Unplanned> {
    let first = own.first().filter(|target| target.backend.is_some())?;
    let named = Vec::from_iter(own.iter().flat_map(|target| &target.deployment.backend_config));
    let is_named =
        |file: &PathBuf| named.iter().any(|named| dunce::canonicalize(named).is_ok_and(|named| named == *file));
    let files = backend_files(&first.dir, BACKEND_FILE_DEPTH);
    let others = Vec::from_iter(
        files.iter().filter(|file| !is_named(file)).map(|file| format!("`{}`", relative(&first.dir, file))),
    );
    (files.len() > 1 && !others.is_empty()).then(|| Unplanned {
        root: first.name.clone(),
        label: Deployment { workspace: Some("other backends".to_owned()), ..Deployment::default() }.label(&first.name),
        workspace: None,
        reason: format!("It has settings for several backends: {}.", listed(&others, 4)),
        narrowed: !named.is_empty(),
    })
}

/// A directory with code of its own is another root's.
fn backend_files(dir: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = |dir: &Path| Vec::from_iter(list(dir).into_iter().flatten().map(|entry| entry.path()));
    let found = |path: PathBuf| match path.extension() {
        Some(extension) if extension == "tfbackend" => Vec::from_iter(dunce::canonicalize(path)),
        _ if depth == 0 || NEVER_ENTERED.iter().any(|name| path.ends_with(name)) => Vec::new(),
        _ if entries(&path).iter().any(|file| is_configuration(file)) => Vec::new(),
        _ => backend_files(&path, depth - 1),
    };
    entries(dir).into_iter().flat_map(found).collect()
}

/// The Terragrunt units outside the run that read from one whose plan changes an output.
pub fn unplanned_dependants(project: &Project, report: &Report) -> Vec<Unplanned> {
    let changing = report.verification.roots.iter().filter(|result| result.changed_outputs().next().is_some());
    let changing = BTreeSet::from_iter(changing.map(|result| &result.root));
    let unplanned = |unit: &Unit| {
        let read = unit.dependencies.iter().filter(|dependency| dependency.name.is_some());
        let other = read.map(|dependency| project.relative(&dependency.dir)).find(|name| changing.contains(name))?;
        let (root, reason) = (project.relative(&unit.dir), format!("It depends on `{other}`, whose outputs change."));
        let is_outside = report.roots.iter().all(|known| known.path != root);
        is_outside.then(|| Unplanned { label: root.clone(), root, workspace: None, reason, narrowed: false })
    };
    project.modules.iter().flat_map(|module| &module.units).filter_map(unplanned).collect()
}

/// The roots, other than the entry modules of `in_run`, that share code with `modules`.
pub fn sharing_roots(
    project: &Project,
    modules: impl IntoIterator<Item = ModuleId>,
    in_run: impl IntoIterator<Item = ModuleId>,
) -> Result<Vec<Unplanned>> {
    let roots = project.users(modules, in_run)?.into_iter().filter(|(user, _)| user.is_root);
    Ok(roots
        .filter_map(|(user, ids)| Some(sharing_root(project, &user, &project.modules[*ids.first()?].dir)))
        .collect())
}

/// A root that the user did not ask for, and that runs the code at `shared`.
pub fn sharing_root(project: &Project, user: &User, shared: &Path) -> Unplanned {
    let root = project.relative(&user.dir);
    let reason = format!("It is not part of this run, and shares code of `{}`.", project.relative(shared));
    Unplanned { label: root.clone(), root, workspace: None, reason, narrowed: true }
}
