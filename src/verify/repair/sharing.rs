//! A value may be written into a module only if every deployment that uses the module was planned.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::project::ModuleId;
use crate::terraform::Error;
use crate::verify::context::VerifyContext;
use crate::verify::round_result::RoundResult;

/// Names a user of the module that was not planned, if there is one. Fails only on Ctrl-C.
pub fn unplanned_user(
    context: VerifyContext,
    module: ModuleId,
    results: &[Arc<RoundResult>],
) -> Result<Option<String>, Error> {
    let VerifyContext { project, targets, old, .. } = context;
    if old.shared_outside.contains(&module) {
        return Ok(Some("a root outside this run shares this code".to_owned()));
    }
    let (mut roots, mut waiting) = (BTreeSet::new(), vec![module]);
    while let Some(id) = waiting.pop() {
        if roots.insert(id) {
            waiting.extend(project.modules[id].callers.iter().map(|&(caller, _)| caller));
        }
    }
    roots.retain(|&id| project.modules[id].is_root);
    let unplanned = |name: &str| format!("{name} shares this code and was not planned");
    if let Some(&root) = roots.difference(&targets.iter().map(|target| target.root).collect()).next() {
        return Ok(Some(unplanned(&project.relative(&project.modules[root].dir))));
    }
    for (target, round) in targets.iter().zip(results).filter(|(target, _)| roots.contains(&target.root)) {
        return Ok(Some(match round.changes.as_ref().map(|_| target.other_workspaces(targets)) {
            None => unplanned(&target.label),
            Some(Ok(others)) if others.is_empty() => continue,
            Some(Ok(others)) => unplanned(&format!("workspace `{}`", others[0])) + "; give --workspace for each",
            Some(Err(Error::Interrupted)) => return Err(Error::Interrupted),
            Some(Err(_)) => format!("the other workspaces of {} could not be read", target.name),
        }));
    }
    Ok(None)
}
