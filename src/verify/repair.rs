//! Turns differences into lessons for the rewriter, and takes back those that the next plan does not bear out.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::attribution::Lead;
use super::delta::{Delta, is_alike, is_empty, is_within, names, overlap, value_at};
use super::schema::Schemas;
use super::trial::{Heard, Stage, Trial};
use super::{Candidate, Lessons};
use crate::config::{ModuleId, Place};
use crate::report::RootResult;
use crate::rewrite::{Learned, PathStep, WantedAction};
use crate::terraform::plan::{Action, ResourceChange};
use crate::terraform::{Address, Diagnostic, Error, Mode};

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

    /// The inner error says why the value stays out of the code.
    fn learn(&mut self, case: &Case, trial: &Trial, candidate: &Candidate) -> Result<Result<(), String>, Error> {
        let Case { site, lead, delta, peers, heard } = case;
        let Site { module, block, .. } = site;
        let mut choices = candidate.choices.get(module).into_iter().flatten();
        let choice = choices.find(|choice| choice.address == *block && is_within(&site.path, &choice.path));
        let Some((_, resource)) = peers.iter().find(|(_, peer)| peer.address == lead.address) else {
            return Ok(Ok(()));
        };
        if choice.is_none() && (delta.before.is_null() || delta.sensitive || !is_plain(&delta.before)) {
            return Ok(Ok(()));
        }
        let is_here = |other: &&Lead, heard: &Heard| is_at(other, heard, site);
        if heard.iter().any(|heard| heard.leads.iter().filter(|l| l.may_be_drift).any(|lead| is_here(&lead, heard))) {
            let has_baseline = peers.iter().all(|(target, _)| heard[*target].baseline.is_some());
            let why = if has_baseline { "it may have been changed outside Terraform" } else { "there is no baseline" };
            return Ok(Err(why.to_owned()));
        }
        if let Some(why) = self.unheard(*module, heard)?.or_else(|| unplanned(case)) {
            return Ok(Err(why));
        }

        let (site, learned) = match choice {
            Some(choice) => {
                let site = Site {
                    path: choice.path.split('.').map(|name| PathStep::Name(name.into())).collect(),
                    ..site.clone()
                };
                let index = self.failures.get(&site).copied().unwrap_or(0);
                if index >= choice.alternatives {
                    return Ok(Err("none of the rule's alternatives suits every instance".to_owned()));
                }
                (
                    site,
                    Learned::Alternative { module: *module, address: block.clone(), path: choice.path.clone(), index },
                )
            }
            None => {
                let type_name = &lead.address.type_name;
                if let Some(rehearsal) = trial.rehearsal.as_ref().filter(|_| !self.schemas.has(type_name)) {
                    match rehearsal.session.provider_schemas() {
                        Ok(json) => self.schemas.add(&json),
                        Err(Error::Interrupted) => return Err(Error::Interrupted),
                        Err(_) => return Ok(Err("the provider's schema could not be read".to_owned())),
                    }
                }
                let Some(path) = self.schemas.argument(type_name, &resource.change.before, &site.path) else {
                    return Ok(Ok(()));
                };
                let site = Site { path: path.to_vec(), ..site.clone() };
                let value = match agreed_value(case, path) {
                    Ok(Some(value)) if !self.failures.contains_key(&site) => value.clone(),
                    other => return Ok(other.map(drop)),
                };
                let reason =
                    "The new version would change it, so the value that the plan found is written out.".to_owned();
                (site, Learned::Value { module: *module, address: block.clone(), path: path.to_vec(), value, reason })
            }
        };
        self.current.code.entry(site).or_insert(learned);
        Ok(Ok(()))
    }

    /// Code takes a value only if every deployment that shares it has been asked.
    fn unheard(&mut self, module: ModuleId, heard: &[Arc<Heard>]) -> Result<Option<String>, Error> {
        if let Some(known) = self.unheard.get(&module) {
            return Ok(known.clone());
        }
        let Stage { project, targets, old, .. } = self.stage;
        let uses = |root| project.tree(root).iter().any(|&(_, id)| id == module);
        let absent = project.roots().find(|&root| !targets.iter().any(|target| target.root == root) && uses(root));
        let mut why = absent.map(|root| {
            format!("{} shares this code and was not planned", project.relative(&project.modules[root].dir))
        });
        if old.shared_outside.contains(&module) {
            why = Some("a root outside this run shares this code".to_owned());
        }
        for (target, heard) in targets.iter().zip(heard) {
            if why.is_some() || !project.modules[target.root].is_root || !uses(target.root) {
                continue;
            }
            why = match heard.changes.as_ref().map(|_| target.other_workspaces(targets)) {
                None => Some(format!("{} shares this code and was not planned", target.label)),
                Some(Ok(others)) => others.first().map(|name| {
                    format!("workspace `{name}` shares this code and was not planned; give --workspace for each")
                }),
                Some(Err(Error::Interrupted)) => return Err(Error::Interrupted),
                Some(Err(_)) => Some(format!("the other workspaces of {} could not be read", target.name)),
            };
        }
        self.unheard.insert(module, why.clone());
        Ok(why)
    }

    /// Whether `heard` bears out every lesson on trial. Those that it does not are dropped.
    pub fn confirm(&mut self, before: &[Arc<Heard>], heard: &[Arc<Heard>]) -> bool {
        let on_trial: Vec<Site> =
            self.current.code.keys().filter(|s| !self.confirmed.code.contains_key(s)).cloned().collect();
        let mut wrong: BTreeSet<&Site> = BTreeSet::new();
        let mut wrong_imports = Vec::new();
        for (target, (before, now)) in before.iter().zip(heard).enumerate() {
            let mut open: HashMap<_, Vec<&Lead>> = HashMap::new();
            now.leads.iter().for_each(|lead| open.entry(lead.address.block()).or_default().push(lead));
            let persists =
                |site: &&Site| open.get(&site.block).is_some_and(|all| all.iter().any(|l| is_at(l, now, site)));
            wrong.extend(on_trial.iter().filter(persists));

            let is_new = |error: &&Diagnostic| {
                !before.errors.iter().any(|old| (&old.summary, &old.detail) == (&error.summary, &error.detail))
            };
            let own: Vec<_> =
                on_trial.iter().filter(|site| now.intent.modules.values().any(|&id| id == site.module)).collect();
            for error in now.errors.iter().filter(is_new).filter(|error| import_without_target(error).is_none()) {
                let text =
                    format!("{} {} {}", error.summary, error.detail, error.address.as_deref().unwrap_or_default());
                let forced = self.current.imports.iter().filter(|(key, wanted)| **wanted && key.0 == target);
                let forced: Vec<_> =
                    forced.map(|(key, _)| key.clone()).filter(|key| text.contains(&key.1.block())).collect();
                let named = |site: &&&Site| names(&site.path).next_back().is_some_and(|name| text.contains(name));
                let in_block = |site: &&&Site| text.contains(&site.block);
                let suspects: [Vec<_>; 4] = [
                    own.iter().filter(in_block).filter(named).collect(),
                    own.iter().filter(in_block).collect(),
                    own.iter().filter(named).collect(),
                    // An earlier failure may have hidden this one.
                    own.iter().filter(|_| before.errors.is_empty()).collect(),
                ];
                if forced.is_empty() {
                    wrong.extend(suspects.into_iter().find(|sites| !sites.is_empty()).into_iter().flatten());
                }
                wrong_imports.extend(forced);
            }
            if now.changes.is_none() && now.errors.is_empty() && before.changes.is_some() {
                wrong.extend(own);
            }
        }
        let is_confirmed = wrong.is_empty() && wrong_imports.is_empty();
        for site in wrong {
            self.current.code.remove(site);
            *self.failures.entry(site.clone()).or_default() += 1;
        }
        for key in wrong_imports {
            self.current.imports.remove(&key);
            self.failed_imports.insert(key);
        }
        if is_confirmed {
            self.confirmed = self.current.clone();
        }
        is_confirmed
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

/// One difference, with the other instances of its block.
struct Case<'a> {
    site: Site,
    lead: &'a Lead,
    delta: &'a Delta,
    peers: &'a [(usize, &'a ResourceChange)],
    heard: &'a [Arc<Heard>],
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

/// A plan that failed may have stopped before some instances.
fn unplanned(case: &Case) -> Option<String> {
    let failed = case.heard.iter().enumerate().filter(|(_, heard)| !heard.errors.is_empty());
    for (target, heard) in failed {
        let is_peer = |address: &Address| {
            heard.intent.module_of(address) == Some(case.site.module)
                && heard.intent.descent(address).any(|later| later.block() == case.site.block)
        };
        let known = heard.baseline.iter().flat_map(|baseline| baseline.instances.keys()).filter(|key| is_peer(&key.0));
        let (known, planned) = (known.count(), case.peers.iter().filter(|peer| peer.0 == target).count());
        let shares = heard.intent.modules.values().any(|&module| module == case.site.module);
        if shares && (known > planned || known == 0) {
            return Some(format!("the plan of {} stopped before every instance was seen", heard.result.label));
        }
    }
    None
}

/// The present value at `path`, if it is fit for code and every instance has it.
fn agreed_value<'a>(case: &Case<'a>, path: &[PathStep]) -> Result<Option<&'a Value>, String> {
    let lives_on = |resource: &ResourceChange| {
        matches!(resource.change.action(), Some(Action::NoOp | Action::Update | Action::Replace))
    };
    let peers: Vec<_> = case.peers.iter().filter(|(_, peer)| lives_on(peer)).collect();
    // An instance that lacks the nested block is not touched by what is written in it.
    let values: Vec<_> = peers.iter().filter_map(|(_, peer)| value_at(&peer.change.before, path)).collect();
    let Some(&value) = values.iter().find(|value| !value.is_null()) else { return Ok(None) };
    // A map that has entries afterwards too is set by the code, or by the provider's own settings.
    let is_filled_map = |(_, peer): &&(usize, &ResourceChange)| {
        value_at(&peer.change.after, path).is_some_and(|after| after.is_object() && !is_empty(after))
    };
    let is_marked = |(_, peer): &&(usize, &ResourceChange)| {
        (0..=path.len()).any(|end| value_at(&peer.change.before_sensitive, &path[..end]) == Some(&Value::Bool(true)))
    };
    if !is_plain(value) || peers.iter().any(is_filled_map) {
        Ok(None)
    } else if peers.iter().any(is_marked) || peers.iter().any(|(target, _)| case.heard[*target].secrets.are_in(value)) {
        Err("the value is sensitive".to_owned())
    } else if values.iter().all(|other| is_alike(other, value)) {
        Ok(Some(value))
    } else {
        Err("the instances that share this code have different values".to_owned())
    }
}

/// Nested objects are often managed by resources of their own, so they are never copied.
fn is_plain(value: &Value) -> bool {
    let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
    match value {
        Value::Array(items) => items.iter().all(is_scalar),
        Value::Object(fields) => fields.values().all(is_scalar),
        _ => true,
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
