//! Turns differences into lessons for the rewriter, and takes back those that the next plan does not bear out.

mod confirm;
mod learn;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::attribution::Lead;
use super::delta::{Delta, is_within, names, overlap};
use super::schema::Schemas;
use super::trial::{Heard, Stage, Trial};
use super::{Candidate, Lessons};
use crate::config::{ModuleId, Place};
use crate::report::RootResult;
use crate::rewrite::{Learned, PathStep, WantedAction};
use crate::terraform::plan::ResourceChange;
use crate::terraform::{Address, Diagnostic, Error, Mode};
use learn::Case;

/// A place in the code, which all instances of the block share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    module: ModuleId,
    block: String,
    path: Vec<PathStep>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Book {
    code: BTreeMap<Site, Learned>,
    /// By target and instance.
    imports: BTreeMap<(usize, Address), bool>,
}

/// The planned instances of each block, across all targets.
type Instances<'a> = HashMap<(ModuleId, String), Vec<(usize, &'a ResourceChange)>>;

pub struct Repair<'a> {
    stage: Stage<'a>,
    /// What the best round so far was made with.
    confirmed: Book,
    /// That, and what is on trial.
    current: Book,
    /// How many lessons have failed at each site.
    failures: BTreeMap<Site, usize>,
    failed_imports: BTreeSet<(usize, Address)>,
    /// Why a value was not written, by module and block.
    refusals: HashMap<(ModuleId, String), Vec<(Vec<PathStep>, String)>>,
    /// Why a module's code must not take values, if so.
    unheard: HashMap<ModuleId, Option<String>>,
    schemas: Schemas,
}

impl<'a> Repair<'a> {
    pub fn new(stage: Stage<'a>) -> Self {
        let (confirmed, current, failures, failed_imports, refusals, unheard, schemas) = Default::default();
        Self { stage, confirmed, current, failures, failed_imports, refusals, unheard, schemas }
    }

    pub fn lessons(&self) -> Lessons {
        let key = |(target, address): &(usize, Address)| {
            Some((self.stage.targets[*target].state()?.lineage.clone(), address.to_string()))
        };
        Lessons {
            learned: self.current.code.values().cloned().collect(),
            imports: self.current.imports.iter().filter_map(|(at, wanted)| Some((key(at)?, *wanted))).collect(),
        }
    }

    /// Whether there is anything to try beyond the round that gave `heard`.
    pub fn propose(&mut self, trials: &[Trial], heard: &[Arc<Heard>], candidate: &Candidate) -> Result<bool, Error> {
        self.refusals.clear();
        self.unheard.clear();
        let mut instances = Instances::new();
        if heard.iter().any(|heard| !heard.leads.is_empty()) {
            for (target, heard) in heard.iter().enumerate() {
                for resource in heard.changes.iter().flatten().filter(|r| r.address.mode == Mode::Managed) {
                    let Some(module) = heard.intent.module_of(&resource.address) else { continue };
                    instances.entry((module, resource.address.block())).or_default().push((target, resource));
                }
            }
        }
        let mut considered = BTreeSet::new();
        for (target, own) in heard.iter().enumerate() {
            for address in own.errors.iter().filter_map(import_without_target) {
                let action = own.intent.origin(&address).map(|step| &step.action);
                if matches!(action, Some(WantedAction::Extract { conditional: true, .. })) {
                    self.current.imports.entry((target, address)).or_insert(false);
                }
            }
            for lead in &own.leads {
                let Some(module) = own.intent.module_of(&lead.address) else { continue };
                let Some(delta) = &lead.delta else {
                    let (action, key) =
                        (own.intent.origin(&lead.address).map(|s| &s.action), (target, lead.address.clone()));
                    if matches!(action, Some(WantedAction::Extract { .. })) && !self.failed_imports.contains(&key) {
                        self.current.imports.entry(key).or_insert(true);
                    }
                    continue;
                };
                let site = Site { module, block: lead.address.block(), path: delta.path.clone() };
                if !delta.unknown
                    && self.stage.project.modules[module].place == Place::Local
                    && considered.insert(site.clone())
                {
                    let peers = instances.get(&(module, site.block.clone())).map_or(&[][..], Vec::as_slice);
                    let case = Case { site, lead, delta, peers, heard };
                    if let Err(why) = self.learn(&case, &trials[target], candidate)? {
                        self.refusals.entry((module, case.site.block)).or_default().push((case.site.path, why));
                    }
                }
            }
        }
        Ok(self.current != self.confirmed)
    }

    /// Says on each difference that is left why it was not repaired.
    pub fn annotate(&self, heard: &Heard, result: &mut RootResult) {
        for lead in &heard.leads {
            let place = heard.intent.module_of(&lead.address).map(|module| (module, lead.address.block()));
            let mut refusals = place.and_then(|place| self.refusals.get(&place)).into_iter().flatten();
            if let Some((_, why)) = refusals.find(|(path, _)| lead.delta.as_ref().is_some_and(|d| d.path == *path)) {
                result.differences[lead.difference].reason.get_or_insert_with(|| format!("not repaired: {why}"));
            }
        }
    }
}

/// A site without indexes stands for every nested block of that name.
fn is_at(lead: &Lead, heard: &Heard, site: &Site) -> bool {
    let dotted = site
        .path
        .iter()
        .all(|step| matches!(step, PathStep::Name(_)))
        .then(|| names(&site.path).collect::<Vec<_>>().join("."));
    let is_path =
        |delta: &Delta| overlap(&delta.path, &site.path) || dotted.as_ref().is_some_and(|d| is_within(&delta.path, d));
    lead.delta.as_ref().is_some_and(is_path)
        && lead.address.block() == site.block
        && heard.intent.module_of(&lead.address) == Some(site.module)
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
