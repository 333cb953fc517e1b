//! Whether a difference may be written into the code, and as what.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use serde_json::Value;

use super::instances::BlockInstances;
use super::sharing::unplanned_user;
use super::{Location, Repairer};
use crate::model::{Address, AttributePath, Choice, Finding, Learned, PathStep};
use crate::plan_diff::delta::{Delta, is_empty, is_equivalent};
use crate::rules::{Operation, Rule, Set, SetValue};
use crate::secrets::reads_as_secret;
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
    /// The value that a rule offers where the object has none.
    pub offered: Option<(&'a Rule, Value)>,
}

impl<'a> Repairer<'a> {
    /// Proposes a repair for one difference, if there is one. The inner error says why the value stays out of the code.
    pub(super) fn propose_value(
        &mut self,
        open: &OpenDifference,
        verifier: &TargetVerifier,
        choices: &[&Choice],
    ) -> Result<Result<(), String>, Error> {
        let OpenDifference { location, target, address, delta, instances, .. } = open;
        let Some(resource) = instances.changes.get(&(*target, *address)) else { return Ok(Ok(())) };
        let choice = choices.iter().copied().find(|choice| location.path.is_within(&choice.path));
        let has_no_value = delta.before.is_null() && open.offered.is_none();
        if choice.is_none() && has_no_value && delta.after == true {
            // A provider may take `false` for no change here, and would still build the next object that way.
            return Ok(Err("the object has no value for it, which need not mean `false`".to_owned()));
        }
        if choice.is_none() && (has_no_value || !is_plain(&delta.before)) {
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
                    Some(path) => widened(open, path),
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

    /// The next untried alternative of a `set` rule that has no value of its own, and that has reported this block.
    pub(super) fn offered(&self, location: &Location, findings: &[Finding]) -> Option<(&'a Rule, Value)> {
        let wide = Location { path: AttributePath::from(&location.path[..]), ..location.clone() };
        let tried = self.failures.get(location).or(self.failures.get(&wide)).copied().unwrap_or(0);
        self.context.setup.packs.iter().flat_map(|pack| &pack.rules).find_map(|rule| {
            let Operation::Set(set @ Set { value: SetValue::Unknown, .. }) = &rule.operation else { return None };
            let value = set.alternatives.get(tried).filter(|_| set.path == wide.path)?.value()?;
            let has_reported =
                |finding: &Finding| finding.rule == rule.id && finding.address == location.block.as_str();
            findings.iter().any(has_reported).then_some((&**rule, value))
        })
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
        if let Some((rule, value)) = &open.offered {
            let objects = open.instances.changes.values().map(|resource| &resource.change.before);
            let mut present = objects
                .flat_map(|object| places(&location.path, object).into_iter().filter_map(|path| path.value_in(object)));
            if present.any(|other| !other.is_null() && other != value) {
                return Err("the instances that share this code have different values".to_owned());
            }
            let (path, value) = (location.path.clone(), value.clone());
            let reason = format!(
                "The object has no value for `{}`, so it is set to {value}, as {} offers. The plan then leaves it alone.",
                path.dotted(),
                rule.id
            );
            return Ok(Some(Learned::Value { module, address, path, value, reason }));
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
    let places =
        changes.iter().flat_map(|&change| places(path, &change.before).into_iter().map(move |at| (change, at)));
    let places: Vec<_> = places.collect();
    let values: Vec<_> = places.iter().filter_map(|(change, path)| path.value_in(&change.before)).collect();
    let Some(value) = values.iter().copied().find(|value| !value.is_null()) else { return Ok(None) };
    // A map that has entries afterwards too is set by the code, or by the provider's own settings.
    let is_filled_map = |(change, path): &(&Change, AttributePath)| {
        path.value_in(&change.after).is_some_and(|after| after.is_object() && !is_empty(after))
    };
    if !is_plain(value) || places.iter().any(is_filled_map) {
        Ok(None)
    } else if places.iter().any(|(change, path)| is_sensitive(change, path))
        || targets.iter().any(|&target| open.results[target].secrets.are_in(value))
    {
        Err("the value is sensitive".to_owned())
    } else if values.iter().all(|other| is_equivalent(other, value)) {
        Ok(Some(value))
    } else {
        let sharing = if places.len() > changes.len() { "nested blocks" } else { "instances that share this code" };
        Err(format!("the {sharing} have different values"))
    }
}

/// Whether the present value at `path` is marked, or reads as a secret. Providers leave many secrets unmarked.
fn is_sensitive(change: &Change, path: &AttributePath) -> bool {
    let name = path.last().map_or("", String::as_str);
    path.prefixes().any(|prefix| prefix.value_in(&change.before_sensitive) == Some(&Value::Bool(true)))
        || path.value_in(&change.before).is_some_and(|value| reads_as_secret(name, value))
}

/// The path without its indexes, if every nested block has the same value. That also reaches `dynamic` blocks, whose
/// elements code cannot address one by one.
fn widened(open: &OpenDifference, path: AttributePath) -> AttributePath {
    let wide = AttributePath::from(&path[..]);
    if matches!(agreed_value(open, &wide), Ok(Some(_))) { wide } else { path }
}

/// The paths in `object` that `path` stands for. Without indexes, it leads into every nested block.
fn places(path: &AttributePath, object: &Value) -> Vec<AttributePath> {
    if path.has_indexes() {
        return vec![path.clone()];
    }
    path.iter().fold(vec![AttributePath::default()], |outer, name| {
        let blocks = |at: AttributePath| match at.value_in(object).and_then(Value::as_array) {
            Some(blocks) => (0..blocks.len()).map(|index| at.with(PathStep::Index(index))).collect(),
            None => vec![at],
        };
        outer.into_iter().flat_map(blocks).map(|block| block.child(name)).collect()
    })
}

/// Whether the value is a scalar, or a list or map of scalars. Nested objects are often managed by resources of their
/// own, so they are never copied.
pub(super) fn is_plain(value: &Value) -> bool {
    let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
    match value {
        Value::Array(items) => items.iter().all(is_scalar),
        Value::Object(fields) => fields.values().all(is_scalar),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_stays_out_of_the_code_even_if_nothing_marks_it() {
        let before = json!({
            "marked": "a", "admin_password": "a", "url": "db://me:made-up@host", "settings": {"API_TOKEN": "a"},
            "tier": "basic", "password_length": 16, "secret_id": "a",
        });
        let change = json!({"actions": ["update"], "before": before, "before_sensitive": {"marked": true}});
        let change: Change = serde_json::from_str(&change.to_string()).unwrap();
        let is_refused = |name| is_sensitive(&change, &AttributePath::from_dotted(name));
        assert_eq!(["marked", "admin_password", "url", "settings"].map(is_refused), [true; 4]);
        assert_eq!(["tier", "password_length", "secret_id"].map(is_refused), [false; 3]);
    }
}
