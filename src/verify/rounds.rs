//! Plans every target, and again after each repair.

use std::sync::Arc;

use super::context::VerifyContext;
use super::old::OldConfiguration;
use super::repair::Repairer;
use super::round_result::RoundResult;
use super::verifier::TargetVerifier;
use super::{Repairs, Verified};
use crate::base::error::Result;
use crate::base::interrupt;
use crate::doctor::Retired;
use crate::plan_diff::Candidate;
use crate::project::Project;
use crate::rehearse::{Hashes, RehearsalOptions, Target};

/// How often the plans are repeated after the first round.
const MAX_REPAIR_ROUNDS: usize = 3;

/// Verifies what `rewrite` makes, and calls it again with the repairs that the plans call for. Returns the last draft
/// in which no repair proved wrong.
pub fn run<T>(
    project: &Project,
    targets: &[Target],
    setup: &RehearsalOptions,
    old: &OldConfiguration,
    mut rewrite: impl FnMut(&Repairs) -> Result<(T, Candidate)>,
) -> Result<(T, Verified)> {
    let context = VerifyContext { project, targets, setup, old, retired: &Retired::new(&setup.settings.rules) };
    let mut verifiers: Vec<_> = targets.iter().map(|target| TargetVerifier::new(context, target)).collect();
    let mut repairer = Repairer::new(context);
    let (mut draft, mut candidate) = rewrite(&Repairs::default())?;
    let mut best = run_round(setup, &mut verifiers, &candidate)?;
    let counts = |results: &[Arc<RoundResult>]| Vec::from_iter(results.iter().map(|round| round.result.repair_rounds));
    let (mut per_target, mut rounds) = (counts(&best), 0);
    while rounds < MAX_REPAIR_ROUNDS && repairer.propose(&verifiers, &best, &candidate)? {
        let (next_draft, next_candidate) = rewrite(&repairer.repairs())?;
        let results = run_round(setup, &mut verifiers, &next_candidate)?;
        // The rewriter declines to repair what the user wrote. Nothing is planned then, so the round does not count.
        rounds += usize::from(counts(&results) != per_target);
        per_target = counts(&results);
        if repairer.confirm(&best, &results) {
            (draft, candidate, best) = (next_draft, next_candidate, results);
        }
    }
    let mut verified = summarise(context, &best)?;
    for (at, result) in verified.results.iter_mut().enumerate() {
        result.repair_rounds = per_target[at];
        repairer.annotate(&best[at], result);
    }
    Ok((draft, verified))
}

/// Verifies code as it is, without repair.
pub fn run_once(
    project: &Project,
    targets: &[Target],
    setup: &RehearsalOptions,
    old: &OldConfiguration,
    new: &Candidate,
) -> Result<Verified> {
    let context = VerifyContext { project, targets, setup, old, retired: &Retired::new(&setup.settings.rules) };
    let results =
        setup.each(targets.iter().collect(), |target| Ok(TargetVerifier::new(context, target).run_round(new)?))?;
    summarise(VerifyContext { old: &OldConfiguration::default(), ..context }, &results)
}

fn run_round(
    setup: &RehearsalOptions,
    verifiers: &mut [TargetVerifier],
    candidate: &Candidate,
) -> Result<Vec<Arc<RoundResult>>> {
    setup.each(verifiers.iter_mut().collect(), |verifier| Ok(verifier.run_round(candidate)?))
}

fn summarise(context: VerifyContext, results: &[Arc<RoundResult>]) -> Result<Verified> {
    let (mut verified, mut hashes) = (Verified::default(), Hashes::default());
    for (target, round) in context.targets.iter().zip(results) {
        let mut result = round.result.clone();
        if let Some((lock, hops)) = round.lock.as_ref().zip(context.old.hops.get(&target.root))
            && context.project.modules[target.root].is_root
            && !verified.locks.contains_key(&target.root)
        {
            let entries = hashes.entries(target, lock, hops, &context.setup.platforms, &mut result.notes)?;
            verified.locks.insert(target.root, entries);
        }
        verified.secrets.extend(&round.secrets);
        verified.results.push(result);
    }
    interrupt::check()?;
    Ok(verified)
}
