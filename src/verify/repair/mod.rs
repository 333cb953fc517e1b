//! Turns differences into repairs for the rewriter, and takes back those that the next plan does not confirm.

mod calls;
mod confirm;
mod decide;
mod instances;
mod sharing;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use self::calls::{InputRepair, MoveKey};
use self::decide::OpenDifference;
use self::instances::BlockInstances;
use super::Repairs;
use super::context::VerifyContext;
use super::round_result::RoundResult;
use super::verifier::TargetVerifier;
use crate::model::{Address, AttributePath, BlockAddress, Learned, RootResult, WantedAction};
use crate::plan_diff::Candidate;
use crate::plan_diff::attribution::RepairCandidate;
use crate::project::{ModuleId, Ownership};
use crate::schema::ResourceSchemas;
use crate::terraform::{Diagnostic, Error};

/// A place in the code, which all instances of the block share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Location {
    module: ModuleId,
    block: BlockAddress,
    path: AttributePath,
}

/// The repairs that one draft is made with.
#[derive(Clone, Debug, Default, PartialEq)]
struct RepairSet {
    code: BTreeMap<Location, Learned>,
    /// Whether to import an extracted instance, by target and address.
    imports: BTreeMap<(usize, Address), bool>,
    /// The inputs for calls of downloaded modules.
    inputs: BTreeMap<Location, InputRepair>,
    moves: BTreeMap<MoveKey, Address>,
}

pub struct Repairer<'a> {
    context: VerifyContext<'a>,
    /// The repairs that the best round so far was made with.
    confirmed: RepairSet,
    /// The confirmed repairs and those that are being tried.
    current: RepairSet,
    /// How many repairs have failed at each location.
    failures: BTreeMap<Location, usize>,
    failed_imports: BTreeSet<(usize, Address)>,
    failed_moves: BTreeSet<MoveKey>,
    /// Why a difference was not repaired.
    refusals: HashMap<Location, String>,
    /// Why an object was not moved from one address to another.
    refused_moves: HashMap<(Address, Address), String>,
    /// The arguments that this round has looked at.
    decided: HashMap<Location, Result<(), String>>,
    /// For each module that this round has looked at, a user that was not planned, if there is one.
    unplanned_users: HashMap<ModuleId, Option<String>>,
    schemas: ResourceSchemas,
}

impl<'a> Repairer<'a> {
    pub fn new(context: VerifyContext<'a>) -> Self {
        let (confirmed, current, failures, failed_imports, failed_moves) = Default::default();
        let (refusals, refused_moves, decided, unplanned_users, schemas) = Default::default();
        Self {
            context,
            confirmed,
            current,
            failures,
            failed_imports,
            failed_moves,
            refusals,
            refused_moves,
            decided,
            unplanned_users,
            schemas,
        }
    }

    pub fn repairs(&self) -> Repairs {
        let key = |(target, address): &(usize, Address)| {
            Some((self.context.targets[*target].state()?.lineage.clone(), address.to_string()))
        };
        Repairs {
            learned: self
                .current
                .code
                .values()
                .chain(self.current.inputs.values().map(|input| &input.learned))
                .cloned()
                .collect(),
            moves: self.current.moves.clone(),
            imports: self.current.imports.iter().filter_map(|(at, wanted)| Some((key(at)?, *wanted))).collect(),
        }
    }

    /// Proposes repairs for the differences in `results`. Returns whether there is anything new to try.
    pub fn propose(
        &mut self,
        verifiers: &[TargetVerifier],
        results: &[Arc<RoundResult>],
        candidate: &Candidate,
    ) -> Result<bool, Error> {
        self.refusals.clear();
        self.refused_moves.clear();
        self.unplanned_users.clear();
        self.decided.clear();
        let instances = BlockInstances::of(results);
        let mut choices: HashMap<_, Vec<_>> = HashMap::new();
        for (&module, own) in &candidate.choices {
            own.iter().for_each(|choice| choices.entry((module, choice.address.clone())).or_default().push(choice));
        }
        let findings = &candidate.findings;
        let mut considered = BTreeSet::new();
        for (target, round) in results.iter().enumerate() {
            self.propose_imports(target, round);
            self.propose_at_calls(target, results)?;
            for candidate in &round.repair_candidates {
                let Some((location, delta)) = Location::of(round, candidate).zip(candidate.delta.as_ref()) else {
                    continue;
                };
                let is_editable = self.context.project.modules[location.module].ownership == Ownership::Local;
                if delta.unknown || !is_editable || !considered.insert(location.clone()) {
                    continue;
                }
                let block = (location.module, location.block.clone());
                let Some(instances) = instances.get(&block) else { continue };
                let choices = choices.get(&block).map_or(&[][..], Vec::as_slice);
                let offered = delta.before.is_null().then(|| self.offered(&location, findings)).flatten();
                let address = &candidate.address;
                let open = OpenDifference { location, target, address, delta, instances, results, offered };
                if let Err(why) = self.propose_value(&open, &verifiers[target], choices)? {
                    self.refusals.insert(open.location, why);
                }
            }
        }
        Ok(self.current != self.confirmed)
    }

    /// Drops the imports of extracted instances that the code does not create, and adds those that the plan would create.
    fn propose_imports(&mut self, target: usize, round: &RoundResult) {
        let action = |address: &Address| round.recorded.origin(address).map(|step| &step.action);
        for address in round.errors.iter().filter_map(import_without_target) {
            if matches!(action(&address), Some(WantedAction::Extract { conditional: true, .. })) {
                self.current.imports.entry((target, address)).or_insert(false);
            }
        }
        for created in round.repair_candidates.iter().filter(|candidate| candidate.delta.is_none()) {
            let key = (target, created.address.clone());
            if matches!(action(&key.1), Some(WantedAction::Extract { .. })) && !self.failed_imports.contains(&key) {
                self.current.imports.entry(key).or_insert(true);
            }
        }
    }

    /// Says on each remaining difference why it was not repaired.
    pub fn annotate(&self, round: &RoundResult, result: &mut RootResult) {
        let add = |reason: &mut Option<String>, why: &str| {
            *reason = Some(match reason.take() {
                Some(known) => format!("{known} (not repaired: {why})"),
                None => format!("not repaired: {why}"),
            });
        };
        for candidate in &round.repair_candidates {
            if let Some(why) = Location::of(round, candidate).and_then(|location| self.refusals.get(&location)) {
                add(&mut result.differences[candidate.difference].reason, why);
            }
        }
        for (from, why) in
            round.pairs.iter().filter_map(|pair| Some((pair.0.to_string(), self.refused_moves.get(pair)?)))
        {
            let own = result.differences.iter_mut().filter(|difference| difference.address == from);
            own.for_each(|difference| add(&mut difference.reason, why));
        }
    }
}

impl Location {
    /// `None` for an instance that is created, and for one in an unknown module.
    fn of(round: &RoundResult, candidate: &RepairCandidate) -> Option<Self> {
        let (module, block) = round.recorded.block_of(&candidate.address)?;
        Some(Self { module, block, path: candidate.delta.as_ref()?.path.clone() })
    }

    /// A location without indexes stands for every nested block of that name.
    fn covers(&self, path: &AttributePath) -> bool {
        path.overlaps(&self.path) || (!self.path.has_indexes() && path.is_within(&self.path))
    }
}

/// The address in an error about an import whose target does not exist. Terraform's versions word it differently, and
/// give the address only in the text.
fn import_without_target(error: &Diagnostic) -> Option<Address> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let part = r#"[\w-]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?"#;
        Regex::new(&format!(r"{part}(?:\.{part})+")).expect("the pattern is valid")
    });
    let summary = error.summary.to_lowercase();
    let is_missing_target =
        summary.contains("import") && (summary.contains("does not exist") || summary.contains("target"));
    ADDRESS.find_iter(&error.detail).find_map(|found| found.as_str().parse().ok()).filter(|_| is_missing_target)
}
