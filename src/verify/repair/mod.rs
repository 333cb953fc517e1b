//! Turns differences into lessons for the rewriter, and takes back those that the next plan does not bear out.

mod confirm;
mod learn;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use self::learn::Case;
use super::Repairs;
use super::schema::Schemas;
use super::verifier::{RoundResult, TargetVerifier, VerifyContext};
use crate::model::{Address, AttributePath, BlockAddress, Learned, RootResult, WantedAction};
use crate::plan_diff::Candidate;
use crate::project::{ModuleId, Ownership};
use crate::terraform::{Diagnostic, Error};

/// A place in the code, which all instances of the block share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Site {
    module: ModuleId,
    block: BlockAddress,
    path: AttributePath,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Book {
    code: BTreeMap<Site, Learned>,
    /// By target and instance.
    imports: BTreeMap<(usize, Address), bool>,
}

pub struct Repair<'a> {
    context: VerifyContext<'a>,
    /// What the best round so far was made with.
    confirmed: Book,
    /// That, and what is on trial.
    current: Book,
    /// How many lessons have failed at each site.
    failures: BTreeMap<Site, usize>,
    failed_imports: BTreeSet<(usize, Address)>,
    /// Why a difference was not repaired.
    refusals: HashMap<Site, String>,
    /// The arguments that this round has looked at.
    decided: HashMap<Site, Result<(), String>>,
    /// Why a module's code must not take values, if so.
    unheard: HashMap<ModuleId, Option<String>>,
    schemas: Schemas,
}

impl<'a> Repair<'a> {
    pub fn new(context: VerifyContext<'a>) -> Self {
        let (confirmed, current, failures, failed_imports, refusals, decided, unheard, schemas) = Default::default();
        Self { context, confirmed, current, failures, failed_imports, refusals, decided, unheard, schemas }
    }

    pub fn repairs(&self) -> Repairs {
        let key = |(target, address): &(usize, Address)| {
            Some((self.context.targets[*target].state()?.lineage.clone(), address.to_string()))
        };
        Repairs {
            learned: self.current.code.values().cloned().collect(),
            imports: self.current.imports.iter().filter_map(|(at, wanted)| Some((key(at)?, *wanted))).collect(),
        }
    }

    /// Whether there is anything to try beyond the round that gave `heard`.
    pub fn propose(
        &mut self,
        verifiers: &[TargetVerifier],
        heard: &[Arc<RoundResult>],
        candidate: &Candidate,
    ) -> Result<bool, Error> {
        self.refusals.clear();
        self.unheard.clear();
        self.decided.clear();
        let peers = if heard.iter().any(|heard| !heard.repair_candidates.is_empty()) {
            learn::peers(heard)
        } else {
            HashMap::new()
        };
        let mut choices: HashMap<_, Vec<_>> = HashMap::new();
        for (&module, own) in &candidate.choices {
            own.iter().for_each(|choice| choices.entry((module, choice.address.clone())).or_default().push(choice));
        }
        let mut considered = BTreeSet::new();
        for (target, own) in heard.iter().enumerate() {
            for address in own.errors.iter().filter_map(import_without_target) {
                let action = own.recorded.origin(&address).map(|step| &step.action);
                if matches!(action, Some(WantedAction::Extract { conditional: true, .. })) {
                    self.current.imports.entry((target, address)).or_insert(false);
                }
            }
            for repair_candidate in &own.repair_candidates {
                let Some(module) = own.recorded.module_of(&repair_candidate.address) else { continue };
                let Some(delta) = &repair_candidate.delta else {
                    let (action, key) = (
                        own.recorded.origin(&repair_candidate.address).map(|s| &s.action),
                        (target, repair_candidate.address.clone()),
                    );
                    if matches!(action, Some(WantedAction::Extract { .. })) && !self.failed_imports.contains(&key) {
                        self.current.imports.entry(key).or_insert(true);
                    }
                    continue;
                };
                let site = Site { module, block: repair_candidate.address.block(), path: delta.path.clone() };
                if !delta.unknown
                    && self.context.project.modules[module].ownership == Ownership::Local
                    && considered.insert(site.clone())
                {
                    let place = (module, site.block.clone());
                    let Some(peers) = peers.get(&place) else { continue };
                    let case = Case { site, target, repair_candidate, delta, peers, heard };
                    if let Err(why) =
                        self.learn(&case, &verifiers[target], choices.get(&place).map_or(&[], Vec::as_slice))?
                    {
                        self.refusals.insert(case.site, why);
                    }
                }
            }
        }
        Ok(self.current != self.confirmed)
    }

    /// Says on each difference that is left why it was not repaired.
    pub fn annotate(&self, heard: &RoundResult, result: &mut RootResult) {
        for repair_candidate in &heard.repair_candidates {
            let Some((module, delta)) =
                heard.recorded.module_of(&repair_candidate.address).zip(repair_candidate.delta.as_ref())
            else {
                continue;
            };
            if let Some(why) =
                self.refusals.get(&Site { module, block: repair_candidate.address.block(), path: delta.path.clone() })
            {
                result.differences[repair_candidate.difference]
                    .reason
                    .get_or_insert_with(|| format!("not repaired: {why}"));
            }
        }
    }
}

impl Site {
    /// A site without indexes stands for every nested block of that name.
    fn covers(&self, path: &AttributePath) -> bool {
        path.overlaps(&self.path) || (!self.path.has_indexes() && path.is_within(&self.path))
    }
}

/// Versions word this differently, and give the address only in the text.
fn import_without_target(error: &Diagnostic) -> Option<Address> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let part = r#"[\w-]+(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?"#;
        Regex::new(&format!(r"{part}(?:\.{part})+")).expect("the pattern is valid")
    });
    let summary = error.summary.to_lowercase();
    let is_it = summary.contains("import") && (summary.contains("does not exist") || summary.contains("target"));
    ADDRESS.find_iter(&error.detail).find_map(|found| found.as_str().parse().ok()).filter(|_| is_it)
}
