//! The deployments that a run knows of and does not plan.

use std::collections::BTreeSet;
use std::path::Path;

use crate::base::error::Result;
use crate::base::interrupt;
use crate::project::settings::Deployment;
use crate::project::{ModuleId, Project, User};
use crate::rehearse::{RehearsalOptions, Target};
use crate::report::Unplanned;

/// The workspaces that hold objects in the backends of `targets`, and that none of them covers. They are not planned
/// unasked, since tfhop does not know their variables.
pub fn other_workspaces(targets: &[Target], setup: &RehearsalOptions) -> Result<Vec<Unplanned>> {
    let of_root = |own: &[Target]| {
        let (mut found, mut asked) = (Vec::new(), BTreeSet::new());
        // A target whose state could not be read fails by itself.
        for target in own.iter().filter(|target| target.pulled.is_ok()) {
            if !asked.insert(&target.deployment.backend_config) {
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
