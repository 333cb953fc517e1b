//! What misleads in a Terragrunt unit: a cache that holds another lock file, and mocks in place of real outputs.

use std::path::PathBuf;

use super::context::{CheckContext, Options};
use crate::base::error::Result;
use crate::base::shell::quote;
use crate::model::{Finding, Kind};
use crate::project::lockfile::{Entry, LockFile};
use crate::project::unit::{SOURCE_VERSION_FILE, UnitSource};
use crate::project::walk::UNIT_FILE;
use crate::rehearse::cached_working_dirs;

pub fn check(context: &CheckContext, _: &Options) -> Result<Vec<Finding>> {
    let CheckContext { project, target, .. } = context;
    let Some(launcher) = &target.launcher else { return Ok(Vec::new()) };
    let mut findings = Vec::from_iter(warm_cache(context));
    for reading in launcher.readings.iter().filter(|reading| reading.is_mocked) {
        let message = format!(
            "`{}` gets `mock_outputs` in place of outputs of `{}`, so its plans prove nothing. Apply that unit first, \
             or check that its state is where its `remote_state` leads.",
            target.name,
            project.relative(&reading.dir)
        );
        findings.push(context.finding("mock-outputs", Kind::Manual, context.at_backend(), message));
    }
    Ok(findings)
}

/// Terragrunt copies a unit without a `source` to its cache again only if a file other than the lock file has changed.
fn warm_cache(context: &CheckContext) -> Option<Finding> {
    let target = context.target;
    let unit = context.root().unit_of(&target.deployment)?;
    let is_own = match &unit.source {
        UnitSource::Local { copied, .. } => *copied == target.dir,
        other => *other == UnitSource::Own,
    };
    let dir = cached_working_dirs(&unit.dir, &target.launcher.as_ref()?.download_dirs)
        .into_iter()
        .next()
        .filter(|_| is_own)?;
    let modified = |path: PathBuf| path.symlink_metadata().ok()?.modified().ok();
    let copied = modified(dir.join(SOURCE_VERSION_FILE));
    if copied.is_some() && modified(unit.dir.join(UNIT_FILE)) > copied {
        return None;
    }
    let (lock, cached) = (context.lock(), LockFile::read(&dir).ok()?);
    let stale = |entry: &Entry| cached.get(&entry.address).filter(|other| other.version != entry.version);
    let (entry, stale) = lock.entries().find_map(|entry| Some((entry, stale(entry)?)))?;
    let message = format!(
        "Terragrunt's cache still locks {} {}, and `init` may fail on that or copy it back over {}. Have the unit \
         copied again first: run `touch {}`, then {}.",
        entry.address,
        stale.version,
        entry.version,
        quote(&context.project.relative(&unit.dir.join(UNIT_FILE))),
        context.command("init")
    );
    Some(context.finding("terragrunt-cache", Kind::Review, context.at_lock_entry(&lock, &entry.address), message))
}
