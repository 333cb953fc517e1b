//! Plans the old code on the old providers.

use std::sync::Arc;

use super::context::VerifyContext;
use crate::plan_diff::baseline::Baseline;
use crate::project::lockfile::Entry;
use crate::rehearse::{Planned, Rehearsal, Target, describe_diagnostic, on_old_providers};
use crate::secrets::Secrets;
use crate::terraform::{Error, State};

/// A baseline, or the reason why there is none.
pub type BaselineResult = Result<Arc<Baseline>, String>;

/// Fails only on Ctrl-C.
pub fn plan_baseline(context: VerifyContext, target: &Target, state: &State) -> Result<BaselineResult, Error> {
    let Some(old) = &context.old.code else {
        let why = "The old configuration is not stored here; `tfhop verify --base GIT_REF` takes it from git.";
        return Ok(Err(why.to_owned()));
    };
    let hops = context.hops(target);
    let prepared = on_old_providers(context.project, target.root, old, hops)
        .map_err(Error::at(&target.dir))
        .and_then(|code| Ok((Rehearsal::new(context.project, target, &code, "baseline")?, code)));
    let (mut rehearsal, code) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return Ok(Err(error.to_string())),
    };
    Ok(match rehearsal.prepare(&code, Some(state)).and_then(|()| rehearsal.plan(&[])) {
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) => Err(format!("On the old code, {}", rehearsal.explain(&error))),
        Ok(Planned { plan: Some(plan), errors }) if errors.is_empty() => {
            let lock = rehearsal.lock();
            let is_target =
                |entry: &&Entry| hops.iter().any(|hop| entry.is_any_of(&hop.addresses) && entry.version >= hop.to);
            let already_upgraded =
                lock.entries().find(is_target).map(|entry| format!("{} {}", entry.address, entry.version));
            Baseline::of(&plan).map(|baseline| Arc::new(Baseline { already_upgraded, ..baseline }))
        }
        Ok(Planned { plan, errors }) => {
            let mut secrets = Secrets::default();
            plan.iter().for_each(|plan| secrets.add_plan(plan));
            let first =
                errors.first().map(|error| describe_diagnostic(context.project, target, error)).unwrap_or_default();
            Err(format!("The plan of the old code fails: {}", secrets.scrub(&first)))
        }
    })
}
