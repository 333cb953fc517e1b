//! What the plans of all targets say about each resource block.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use crate::model::{Address, AttributePath, BlockAddress};
use crate::project::ModuleId;
use crate::terraform::plan::ResourceChange;
use crate::verify::round_result::RoundResult;

/// The instances of one resource block, in every target.
#[derive(Default)]
pub struct BlockInstances<'a> {
    /// The planned changes, by target and instance.
    pub changes: BTreeMap<(usize, &'a Address), &'a ResourceChange>,
    /// The paths whose differences may be drift, by their top-level argument.
    pub drift: HashMap<&'a String, BTreeSet<&'a AttributePath>>,
    /// For each target whose plan failed, how many instances its baseline has.
    pub in_baseline: HashMap<usize, usize>,
}

impl<'a> BlockInstances<'a> {
    pub fn of(results: &'a [Arc<RoundResult>]) -> HashMap<(ModuleId, BlockAddress), Self> {
        let mut found: HashMap<_, Self> = HashMap::new();
        for (target, round) in results.iter().enumerate() {
            let recorded = &round.recorded;
            for resource in round.changes.iter().flatten().filter(|resource| resource.deposed.is_none()) {
                let Some(block) = recorded.block_of(&resource.address) else { continue };
                found.entry(block).or_default().changes.insert((target, &resource.address), resource);
            }
            for candidate in round.repair_candidates.iter().filter(|candidate| candidate.may_be_drift) {
                let Some(path) = candidate.delta.as_ref().map(|delta| &delta.path) else { continue };
                let Some((block, argument)) = recorded.block_of(&candidate.address).zip(path.first()) else { continue };
                found.entry(block).or_default().drift.entry(argument).or_default().insert(path);
            }
            let baseline = round.baseline.iter().filter(|_| !round.errors.is_empty());
            for (address, _) in baseline.flat_map(|baseline| baseline.instances.keys()) {
                let block = recorded.successors(address).last().and_then(|now| recorded.block_of(&now));
                let Some(block) = block else { continue };
                *found.entry(block).or_default().in_baseline.entry(target).or_default() += 1;
            }
        }
        found
    }
}
