//! Whether a difference may be written into the code, and as what.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::Value;

use super::{Repair, Site};
use crate::model::{Address, AttributePath, BlockAddress, Choice, Learned};
use crate::plan_diff::attribution::RepairCandidate;
use crate::plan_diff::delta::{Delta, is_alike, is_empty};
use crate::project::ModuleId;
use crate::terraform::Error;
use crate::terraform::plan::{Action, ResourceChange};
use crate::verify::verifier::{RoundResult, TargetVerifier, VerifyContext};

/// What all plans say of one resource block.
#[derive(Default)]
pub(super) struct Peers<'a> {
    /// By target and instance.
    pub changes: BTreeMap<(usize, &'a Address), &'a ResourceChange>,
    /// The top-level arguments whose differences may be drift, with their whole paths.
    pub drift: HashMap<&'a String, BTreeSet<&'a AttributePath>>,
    /// For each target whose plan failed: how many instances its baseline has.
    pub known: HashMap<usize, usize>,
}

/// One difference, with the other instances of its block.
pub(super) struct Case<'a> {
    pub site: Site,
    pub target: usize,
    pub repair_candidate: &'a RepairCandidate,
    pub delta: &'a Delta,
    pub peers: &'a Peers<'a>,
    pub heard: &'a [Arc<RoundResult>],
}

pub(super) fn peers(heard: &[Arc<RoundResult>]) -> HashMap<(ModuleId, BlockAddress), Peers<'_>> {
    let mut found: HashMap<_, Peers> = HashMap::new();
    for (target, heard) in heard.iter().enumerate() {
        let place = |address: &Address| Some((heard.recorded.module_of(address)?, address.block()));
        for resource in heard.changes.iter().flatten().filter(|resource| resource.deposed.is_none()) {
            let Some(place) = place(&resource.address) else { continue };
            found.entry(place).or_default().changes.insert((target, &resource.address), resource);
        }
        for repair_candidate in heard.repair_candidates.iter().filter(|repair_candidate| repair_candidate.may_be_drift)
        {
            let Some((place, delta)) = place(&repair_candidate.address).zip(repair_candidate.delta.as_ref()) else {
                continue;
            };
            let Some(argument) = delta.path.first() else { continue };
            found.entry(place).or_default().drift.entry(argument).or_default().insert(&delta.path);
        }
        let baseline = heard.baseline.iter().filter(|_| !heard.errors.is_empty());
        for (address, _) in baseline.flat_map(|baseline| baseline.instances.keys()) {
            let Some(place) = heard.recorded.descent(address).last().and_then(|now| place(&now)) else { continue };
            *found.entry(place).or_default().known.entry(target).or_default() += 1;
        }
    }
    found
}

impl Repair<'_> {
    /// The inner error says why the value stays out of the code.
    pub(super) fn learn(
        &mut self,
        case: &Case,
        verifier: &TargetVerifier,
        choices: &[&Choice],
    ) -> Result<Result<(), String>, Error> {
        let Case { site, target, repair_candidate, delta, peers, .. } = case;
        let module = &site.module;
        let Some(resource) = peers.changes.get(&(*target, &repair_candidate.address)) else { return Ok(Ok(())) };
        let is_fit = is_plain(&delta.before) && (!delta.before.is_null() || is_new_flag(case));
        let choice = choices.iter().copied().find(|choice| site.path.is_within(&choice.path));
        if choice.is_none() && !is_fit {
            return Ok(Ok(()));
        }
        if choice.is_none() && delta.sensitive {
            return Ok(Err("the value is sensitive".to_owned()));
        }
        if case.heard[*target].baseline.is_none() {
            return Ok(Err("there is no baseline".to_owned()));
        }
        if let Some(why) = self.unheard(*module, case.heard)? {
            return Ok(Err(why));
        }
        let path = match choice {
            Some(choice) => choice.path.clone(),
            None => {
                let type_name = &repair_candidate.address.type_name;
                if let Some(rehearsal) = verifier.rehearsal.as_ref().filter(|_| !self.schemas.has(type_name)) {
                    match rehearsal.session.provider_schemas() {
                        Ok(json) => self.schemas.add(&json),
                        Err(Error::Interrupted) => return Err(Error::Interrupted),
                        Err(_) => return Ok(Err("the provider's schema could not be read".to_owned())),
                    }
                }
                match self.schemas.argument(type_name, &resource.change.before, &site.path) {
                    Some(path) => path,
                    None => return Ok(Ok(())),
                }
            }
        };
        let site = Site { path, ..site.clone() };
        if !self.decided.contains_key(&site) {
            let decision = self.decide(case, &site, choice);
            self.current.code.extend(decision.clone().ok().flatten().map(|learned| (site.clone(), learned)));
            self.decided.insert(site.clone(), decision.map(drop));
        }
        Ok(self.decided[&site].clone())
    }

    /// For a whole argument, however many of its keys and instances differ.
    fn decide(&self, case: &Case, site: &Site, choice: Option<&Choice>) -> Result<Option<Learned>, String> {
        if self.current.code.contains_key(site) {
            return Ok(None);
        }
        let mut drift = site.path.first().and_then(|argument| case.peers.drift.get(argument)).into_iter().flatten();
        if drift.any(|path| site.covers(path)) {
            return Err("it may have been changed outside Terraform".to_owned());
        }
        unplanned(case).map_or(Ok(()), Err)?;
        let (module, address, failures) = (site.module, site.block.clone(), self.failures.get(site).copied());
        if let Some(choice) = choice {
            let index = failures.unwrap_or(0);
            if index >= choice.alternatives {
                return Err("none of the rule's alternatives suits every instance".to_owned());
            }
            return Ok(Some(Learned::Alternative { module, address, path: choice.path.clone(), index }));
        }
        let value = agreed_value(case, &site.path)?.filter(|_| failures.is_none()).cloned();
        let reason = format!(
            "`{}` is set to the value that the plan found, which the new version would otherwise change.",
            site.path.dotted()
        );
        Ok(value.map(|value| Learned::Value { module, address, path: site.path.clone(), value, reason }))
    }

    /// Code takes a value only if every deployment that shares it has been asked.
    fn unheard(&mut self, module: ModuleId, heard: &[Arc<RoundResult>]) -> Result<Option<String>, Error> {
        if let Some(known) = self.unheard.get(&module) {
            return Ok(known.clone());
        }
        let VerifyContext { project, targets, old, .. } = self.context;
        let (mut users, mut waiting) = (BTreeSet::new(), vec![module]);
        while let Some(id) = waiting.pop() {
            if users.insert(id) {
                waiting.extend(project.modules[id].callers.iter().map(|&(caller, _)| caller));
            }
        }
        users.retain(|&id| project.modules[id].is_root);
        let planned: BTreeSet<_> = targets.iter().map(|target| target.root).collect();
        let absent = users.difference(&planned).next().map(|&root| project.relative(&project.modules[root].dir));
        let mut why = absent.map(|root| format!("{root} shares this code and was not planned"));
        if old.shared_outside.contains(&module) {
            why = Some("a root outside this run shares this code".to_owned());
        }
        for (target, heard) in targets.iter().zip(heard) {
            if why.is_some() || !users.contains(&target.root) {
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
}

/// A plan that failed may have stopped before some instances.
fn unplanned(case: &Case) -> Option<String> {
    let failed = case.heard.iter().enumerate().filter(|(_, heard)| !heard.errors.is_empty());
    for (target, heard) in failed {
        let known = case.peers.known.get(&target).copied().unwrap_or(0);
        let planned = case.peers.changes.keys().filter(|key| key.0 == target).count();
        let shares = heard.recorded.modules.values().any(|&module| module == case.site.module);
        if shares && (known > planned || known == 0) {
            return Some(format!("the plan of {} stopped before every instance was seen", heard.result.label));
        }
    }
    None
}

/// The present value at `path`, if it is fit for code and every instance has it.
fn agreed_value<'a>(case: &Case<'a>, path: &AttributePath) -> Result<Option<&'a Value>, String> {
    let lives_on = |resource: &ResourceChange| {
        matches!(resource.change.action(), Some(Action::NoOp | Action::Update | Action::Replace))
    };
    let peers: Vec<_> =
        (case.peers.changes.iter().map(|(key, &peer)| (key.0, peer)).filter(|(_, peer)| lives_on(peer))).collect();
    // An instance that lacks the nested block is not touched by what is written in it.
    let values: Vec<_> = peers.iter().filter_map(|(_, peer)| path.value_in(&peer.change.before)).collect();
    let is_off = |value: &&Value| value.is_null() || **value == false;
    let is_off = is_new_flag(case) && values.iter().all(is_off);
    let known = values.iter().copied().find(|value| !value.is_null());
    let Some(value) = known.or(is_off.then_some(&Value::Bool(false))) else { return Ok(None) };
    // A map that has entries afterwards too is set by the code, or by the provider's own settings.
    let is_filled_map = |(_, peer): &(usize, &ResourceChange)| {
        path.value_in(&peer.change.after).is_some_and(|after| after.is_object() && !is_empty(after))
    };
    let is_marked = |(_, peer): &(usize, &ResourceChange)| {
        path.prefixes().any(|prefix| prefix.value_in(&peer.change.before_sensitive) == Some(&Value::Bool(true)))
    };
    if !is_plain(value) || peers.iter().any(is_filled_map) {
        Ok(None)
    } else if peers.iter().any(is_marked) || peers.iter().any(|(target, _)| case.heard[*target].secrets.are_in(value)) {
        Err("the value is sensitive".to_owned())
    } else if is_off || values.iter().all(|other| is_alike(other, value)) {
        Ok(Some(value))
    } else {
        Err("the instances that share this code have different values".to_owned())
    }
}

/// A flag that the object has no value for, and that the new version switches on. Providers take `false` for no
/// change there. After an import, null only means that the value cannot be read.
fn is_new_flag(case: &Case) -> bool {
    let is_imported = case.heard[case.target].recorded.origin(&case.repair_candidate.address).is_some();
    case.delta.before.is_null() && case.delta.after == true && !is_imported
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
