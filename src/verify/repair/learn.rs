//! Whether a difference may be written into the code, and as what.

use std::sync::Arc;

use serde_json::Value;

use super::{Repair, Site, is_at};
use crate::config::ModuleId;
use crate::rewrite::{Learned, PathStep};
use crate::terraform::plan::{Action, ResourceChange};
use crate::terraform::{Address, Error};
use crate::verify::Candidate;
use crate::verify::attribution::Lead;
use crate::verify::delta::{Delta, is_alike, is_empty, is_within, value_at};
use crate::verify::trial::{Heard, Stage, Trial};

/// One difference, with the other instances of its block.
pub(super) struct Case<'a> {
    pub site: Site,
    pub lead: &'a Lead,
    pub delta: &'a Delta,
    pub peers: &'a [(usize, &'a ResourceChange)],
    pub heard: &'a [Arc<Heard>],
}

impl Repair<'_> {
    /// The inner error says why the value stays out of the code.
    pub(super) fn learn(
        &mut self,
        case: &Case,
        trial: &Trial,
        candidate: &Candidate,
    ) -> Result<Result<(), String>, Error> {
        let Case { site, lead, delta, peers, heard } = case;
        let Site { module, block, .. } = site;
        let mut choices = candidate.choices.get(module).into_iter().flatten();
        let choice = choices.find(|choice| choice.address == *block && is_within(&site.path, &choice.path));
        let Some((_, resource)) = peers.iter().find(|(_, peer)| peer.address == lead.address) else {
            return Ok(Ok(()));
        };
        if choice.is_none()
            && ((delta.before.is_null() && !is_new_flag(case)) || delta.sensitive || !is_plain(&delta.before))
        {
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
    let is_off = |value: &&Value| value.is_null() || **value == false;
    let is_off = is_new_flag(case) && values.iter().all(is_off);
    let known = values.iter().copied().find(|value| !value.is_null());
    let Some(value) = known.or(is_off.then_some(&Value::Bool(false))) else { return Ok(None) };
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
    } else if is_off || values.iter().all(|other| is_alike(other, value)) {
        Ok(Some(value))
    } else {
        Err("the instances that share this code have different values".to_owned())
    }
}

/// A flag that the object has no value for, and that the new version switches on. Providers take `false` for no
/// change there. After an import, null only means that the value cannot be read.
fn is_new_flag(case: &Case) -> bool {
    let is_imported = case.heard.iter().any(|heard| heard.intent.origin(&case.lead.address).is_some());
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
