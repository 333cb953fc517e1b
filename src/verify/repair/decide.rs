//! Whether a difference may be written into the code, and as what.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use serde_json::Value;

use super::instances::BlockInstances;
use super::sharing::unplanned_user;
use super::{Location, Repairer};
use crate::model::{Address, AttributePath, Choice, Learned};
use crate::plan_diff::delta::{Delta, is_empty, is_equivalent};
use crate::terraform::Error;
use crate::terraform::plan::{Action, Change, ResourceChange};
use crate::verify::round_result::RoundResult;
use crate::verify::verifier::TargetVerifier;

/// One difference, with the other instances of its block.
pub(super) struct OpenDifference<'a> {
    pub location: Location,
    pub target: usize,
    pub address: &'a Address,
    pub delta: &'a Delta,
    pub instances: &'a BlockInstances<'a>,
    pub results: &'a [Arc<RoundResult>],
}

impl Repairer<'_> {
    /// Proposes a repair for one difference, if there is one. The inner error says why the value stays out of the code.
    pub(super) fn propose_value(
        &mut self,
        open: &OpenDifference,
        verifier: &TargetVerifier,
        choices: &[&Choice],
    ) -> Result<Result<(), String>, Error> {
        let OpenDifference { location, target, address, delta, instances, .. } = open;
        let Some(resource) = instances.changes.get(&(*target, *address)) else { return Ok(Ok(())) };
        let is_writable = is_plain(&delta.before) && (!delta.before.is_null() || is_new_flag(open));
        let choice = choices.iter().copied().find(|choice| location.path.is_within(&choice.path));
        if choice.is_none() && !is_writable {
            return Ok(Ok(()));
        }
        if choice.is_none() && delta.sensitive {
            return Ok(Err("the value is sensitive".to_owned()));
        }
        if open.results[*target].baseline.is_none() {
            return Ok(Err("there is no baseline".to_owned()));
        }
        let unplanned = match self.unplanned_users.entry(location.module) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(unplanned_user(self.context, location.module, open.results)?),
        };
        if let Some(why) = unplanned {
            return Ok(Err(why.clone()));
        }
        let path = match choice {
            Some(choice) => choice.path.clone(),
            None => {
                let type_name = &address.type_name;
                if let Some(rehearsal) = verifier.rehearsal.as_ref().filter(|_| !self.schemas.has(type_name)) {
                    match rehearsal.session.provider_schemas() {
                        Ok(json) => self.schemas.add(&json),
                        Err(Error::Interrupted) => return Err(Error::Interrupted),
                        Err(_) => return Ok(Err("the provider's schema could not be read".to_owned())),
                    }
                }
                match self.schemas.argument(type_name, &resource.change.before, &location.path) {
                    Some(path) => path,
                    None => return Ok(Ok(())),
                }
            }
        };
        let location = Location { path, ..location.clone() };
        if !self.decided.contains_key(&location) {
            let decision = self.decide(open, &location, choice);
            self.current.code.extend(decision.clone().ok().flatten().map(|learned| (location.clone(), learned)));
            self.decided.insert(location.clone(), decision.map(drop));
        }
        Ok(self.decided[&location].clone())
    }

    /// Decides once for a whole argument, however many of its keys and instances differ.
    fn decide(
        &self,
        open: &OpenDifference,
        location: &Location,
        choice: Option<&Choice>,
    ) -> Result<Option<Learned>, String> {
        if self.current.code.contains_key(location) {
            return Ok(None);
        }
        let mut drift =
            location.path.first().and_then(|argument| open.instances.drift.get(argument)).into_iter().flatten();
        if drift.any(|path| location.covers(path)) {
            return Err("it may have been changed outside Terraform".to_owned());
        }
        check_all_planned(open)?;
        let (module, address, failures) =
            (location.module, location.block.clone(), self.failures.get(location).copied());
        if let Some(choice) = choice {
            let index = failures.unwrap_or(0);
            if index >= choice.alternatives {
                return Err("none of the rule's alternatives suits every instance".to_owned());
            }
            return Ok(Some(Learned::Alternative { module, address, path: choice.path.clone(), index }));
        }
        let value = agreed_value(open, &location.path)?.filter(|_| failures.is_none()).cloned();
        let reason = format!(
            "`{}` is set to the value that the plan found, which the new version would otherwise change.",
            location.path.dotted()
        );
        Ok(value.map(|value| Learned::Value { module, address, path: location.path.clone(), value, reason }))
    }
}

/// A plan that failed may have stopped before some instances of the block.
fn check_all_planned(open: &OpenDifference) -> Result<(), String> {
    for (target, round) in open.results.iter().enumerate().filter(|(_, round)| !round.errors.is_empty()) {
        let expected = open.instances.in_baseline.get(&target).copied().unwrap_or(0);
        let planned = open.instances.changes.keys().filter(|key| key.0 == target).count();
        let uses_module = round.recorded.modules.values().any(|&module| module == open.location.module);
        if uses_module && (expected > planned || expected == 0) {
            return Err(format!("the plan of {} stopped before every instance was seen", round.result.label));
        }
    }
    Ok(())
}

/// The present value at `path`, if it is fit for code and every instance has it.
fn agreed_value<'a>(open: &OpenDifference<'a>, path: &AttributePath) -> Result<Option<&'a Value>, String> {
    let survives = |resource: &ResourceChange| {
        matches!(resource.change.action(), Some(Action::NoOp | Action::Update | Action::Replace))
    };
    let changes = open.instances.changes.iter().filter(|(_, resource)| survives(resource));
    let (targets, changes): (Vec<_>, Vec<_>) = changes.map(|(key, resource)| (key.0, &resource.change)).unzip();
    // An instance that lacks the nested block is not touched by what is written in it.
    let values: Vec<_> = changes.iter().filter_map(|change| path.value_in(&change.before)).collect();
    let is_off = |value: &&Value| value.is_null() || **value == false;
    let is_off = is_new_flag(open) && values.iter().all(is_off);
    let known = values.iter().copied().find(|value| !value.is_null());
    let Some(value) = known.or(is_off.then_some(&Value::Bool(false))) else { return Ok(None) };
    // A map that has entries afterwards too is set by the code, or by the provider's own settings.
    let is_filled_map =
        |change: &&Change| path.value_in(&change.after).is_some_and(|after| after.is_object() && !is_empty(after));
    let is_marked = |change: &&Change| {
        path.prefixes().any(|prefix| prefix.value_in(&change.before_sensitive) == Some(&Value::Bool(true)))
    };
    if !is_plain(value) || changes.iter().any(is_filled_map) {
        Ok(None)
    } else if changes.iter().any(is_marked) || targets.iter().any(|&target| open.results[target].secrets.are_in(value))
    {
        Err("the value is sensitive".to_owned())
    } else if is_off || values.iter().all(|other| is_equivalent(other, value)) {
        Ok(Some(value))
    } else {
        Err("the instances that share this code have different values".to_owned())
    }
}

/// Whether this is a flag that the object has no value for, and that the new version switches on. Providers take
/// `false` for no change there. After an import, null only means that the value cannot be read.
fn is_new_flag(open: &OpenDifference) -> bool {
    let is_imported = open.results[open.target].recorded.origin(open.address).is_some();
    open.delta.before.is_null() && open.delta.after == true && !is_imported
}

/// Whether the value is a scalar, or a list or map of scalars. Nested objects are often managed by resources of their
/// own, so they are never copied.
fn is_plain(value: &Value) -> bool {
    let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
    match value {
        Value::Array(items) => items.iter().all(is_scalar),
        Value::Object(fields) => fields.values().all(is_scalar),
        _ => true,
    }
}
