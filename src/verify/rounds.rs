//! Plans every target, and again after each repair.

use std::sync::Arc;

use super::repair::Repair;
use super::verifier::{RoundResult, TargetVerifier, VerifyContext};
use super::{Old, Repairs, Verified};
use crate::base::error::Result;
use crate::base::interrupt;
use crate::doctor::Retired;
use crate::plan_diff::Candidate;
use crate::project::Project;
use crate::rehearse::{Hashes, Setup, Target};

/// Plans after the first.
const MOST_REPAIR_ROUNDS: usize = 3;

/// Verifies what `attempt` makes, and calls it again with what the plans teach. Returns the last attempt in which no
/// lesson proved wrong.
pub fn run<T>(
    project: &Project,
    targets: &[Target],
    setup: &Setup,
    old: &Old,
    mut attempt: impl FnMut(&Repairs) -> Result<(T, Candidate)>,
) -> Result<(T, Verified)> {
    let context = VerifyContext { project, targets, setup, old, retired: &Retired::new(&setup.settings.rules) };
    let mut verifiers: Vec<_> = targets.iter().map(|target| TargetVerifier::new(context, target)).collect();
    let mut repair = Repair::new(context);
    let (mut made, mut candidate) = attempt(&Repairs::default())?;
    let mut best = run_round(setup, &mut verifiers, &candidate)?;
    let (mut last, mut rounds) = (best.clone(), 0);
    while rounds < MOST_REPAIR_ROUNDS && repair.propose(&verifiers, &best, &candidate)? {
        let (next_made, next_candidate) = attempt(&repair.repairs())?;
        let heard = run_round(setup, &mut verifiers, &next_candidate)?;
        // The rewriter declines a lesson about something that the user wrote, and then nothing runs.
        rounds += usize::from(heard.iter().zip(&last).any(|(now, before)| !Arc::ptr_eq(now, before)));
        last.clone_from(&heard);
        if repair.confirm(&best, &heard) {
            (made, candidate, best) = (next_made, next_candidate, heard);
        }
    }
    let mut verified = conclude(context, &best)?;
    for (at, result) in verified.results.iter_mut().enumerate() {
        result.repair_rounds = last[at].result.repair_rounds;
        repair.annotate(&best[at], result);
    }
    Ok((made, verified))
}

/// Verifies code as it is, without repair.
pub fn once(project: &Project, targets: &[Target], setup: &Setup, old: &Old, new: &Candidate) -> Result<Verified> {
    let context = VerifyContext { project, targets, setup, old, retired: &Retired::new(&setup.settings.rules) };
    let heard =
        setup.each(targets.iter().collect(), |target| Ok(TargetVerifier::new(context, target).run_round(new)?))?;
    conclude(VerifyContext { old: &Old::default(), ..context }, &heard)
}

fn run_round(setup: &Setup, verifiers: &mut [TargetVerifier], candidate: &Candidate) -> Result<Vec<Arc<RoundResult>>> {
    setup.each(verifiers.iter_mut().collect(), |verifier| Ok(verifier.run_round(candidate)?))
}

fn conclude(context: VerifyContext, heard: &[Arc<RoundResult>]) -> Result<Verified> {
    let (mut verified, mut hashes) = (Verified::default(), Hashes::default());
    for (target, heard) in context.targets.iter().zip(heard) {
        let mut result = heard.result.clone();
        if let Some((lock, hops)) = heard.lock.as_ref().zip(context.old.hops.get(&target.root))
            && context.project.modules[target.root].is_root
            && !verified.locks.contains_key(&target.root)
        {
            let entries = hashes.entries(target, lock, hops, &context.setup.platforms, &mut result.notes)?;
            verified.locks.insert(target.root, entries);
        }
        verified.secrets.extend(&heard.secrets);
        verified.results.push(result);
    }
    interrupt::check()?;
    Ok(verified)
}
