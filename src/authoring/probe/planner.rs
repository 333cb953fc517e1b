//! Plans many small resources on one version of a provider.

use std::collections::BTreeMap;

use semver::Version;
use serde_json::Value;

use super::root::{Attempt, OfflineRoot};
use super::setup::Offline;
use super::{Prober, UNKNOWN};
use crate::authoring::sketch::Sketch;
use crate::authoring::trial::UNKNOWN_VALUE;
use crate::base::error::{Error, Result};
use crate::model::{AttributePath, PathStep};
use crate::schema::{Schema, Subject};
use crate::terraform::Diagnostic;

/// One error of validation stops the whole plan, so after these rounds an instance with an error is dropped.
const REPAIRS: usize = 4;
/// Each crash of the provider takes two rounds.
const ROUNDS: usize = 60;

/// The resources to plan, by type and name.
pub type Instances = BTreeMap<(String, &'static str), Sketch>;

pub type Plans = BTreeMap<(String, &'static str), Planned>;

pub struct Planned {
    pub sketch: Sketch,
    pub after: Value,
    pub unknown: Value,
}

pub struct Planner<'a> {
    root: OfflineRoot,
    schema: &'a Schema,
}

impl<'a> Planner<'a> {
    pub fn new(prober: &Prober, offline: &Offline, version: &Version, schema: &'a Schema) -> Result<Self> {
        let unknown = ("unknown.tf".to_owned(), format!("locals {{\n  unknown = {UNKNOWN_VALUE}\n}}\n"));
        Ok(Self { root: OfflineRoot::new(prober.terraform, (prober.address, version), offline, [unknown])?, schema })
    }

    /// The warnings of `validate` about each of `blocks`.
    pub fn warnings(&self, blocks: &[String]) -> Result<Vec<String>> {
        let place = self.write(blocks)?;
        let mut texts = vec![String::new(); blocks.len()];
        for warning in self.root.session.validate()?.iter().filter(|diagnostic| !diagnostic.is_error()) {
            if let Some(index) = place(warning) {
                texts[index] += &format!(" {} {}", warning.summary, warning.detail);
            }
        }
        Ok(texts)
    }

    /// Plans what it can: an instance that the provider refuses is completed if the error says how, or else dropped.
    /// Also gives the commonest error of those that were dropped.
    pub fn plan(&self, mut waiting: Instances) -> Result<(Plans, Option<String>)> {
        let (mut planned, mut refusals) = (Plans::new(), BTreeMap::<String, usize>::new());
        // The instances that were being planned at a crash. The next round finds out which of them caused it.
        let mut suspects = Vec::new();
        for round in 0..ROUNDS {
            let one_by_one = !suspects.is_empty();
            let keys = if one_by_one { std::mem::take(&mut suspects) } else { waiting.keys().cloned().collect() };
            let header = |(type_name, name): &(String, &str)| format!("resource \"{type_name}\" \"{name}\"");
            let place = self.write(&keys.iter().map(|key| waiting[key].render(&header(key))).collect::<Vec<_>>())?;
            let Attempt { plan, errors: diagnostics, is_cut_off } = self.root.plan(one_by_one)?;
            if let Some(plan) = plan {
                for resource in plan.resource_changes {
                    let address = resource.address.to_string();
                    let key = keys.iter().find(|(type_name, name)| address.split_once('.') == Some((type_name, name)));
                    if let Some((key, sketch)) = key.and_then(|key| waiting.remove_entry(key)) {
                        let (after, unknown) = (resource.change.after, resource.change.after_unknown);
                        planned.insert(key, Planned { sketch, after, unknown });
                    }
                }
            }
            let mut errors: BTreeMap<usize, Vec<Diagnostic>> = BTreeMap::new();
            let mut general = None;
            for diagnostic in diagnostics {
                match place(&diagnostic) {
                    Some(index) => errors.entry(index).or_default().push(diagnostic),
                    None => general = Some(diagnostic),
                }
            }
            if let Some(error) = general.filter(|_| errors.is_empty() && planned.is_empty()) {
                return Err(Error::new(format!("the provider does not plan: {}: {}", error.summary, error.detail)));
            }
            for (index, errors) in &errors {
                let key = &keys[*index];
                if !one_by_one && errors.iter().all(Diagnostic::is_cut_off) {
                    suspects.push(key.clone());
                    continue;
                }
                let repair = |sketch| round < REPAIRS && self.repair(&key.0, sketch, errors);
                if !waiting.get_mut(key).is_some_and(repair) {
                    waiting.remove(key);
                    *refusals.entry(errors[0].summary.clone()).or_default() += 1;
                }
            }
            if waiting.is_empty() || errors.is_empty() && !is_cut_off && !one_by_one {
                break;
            }
        }
        Ok((planned, refusals.into_iter().max_by_key(|(_, count)| *count).map(|(summary, _)| summary)))
    }

    /// Edits `sketch` as the errors ask, and returns whether another try is worth it.
    fn repair(&self, type_name: &str, sketch: &mut Sketch, errors: &[Diagnostic]) -> bool {
        let block = self.schema.get(Subject::Resource, type_name);
        let path =
            |dotted: &str| AttributePath::from_iter(dotted.split('.').filter(|name| *name != "0").map(PathStep::Name));
        let mut changed = false;
        // These are the SDK's words for its rules between arguments.
        for message in errors.iter().map(|error| format!("{} {}", error.summary, error.detail)) {
            let named: Vec<_> =
                message.split('`').nth(1).into_iter().flat_map(|list| list.split(',')).map(path).collect();
            let present: Vec<_> = named.iter().filter(|path| sketch.has(path)).collect();
            let (mut add, mut remove) = (&named[..0], Vec::new());
            if message.contains("only one of") {
                remove.extend(present.into_iter().skip(1).cloned());
            } else if let Some((_, other)) = message.split_once("conflicts with ") {
                let has_own = message.split('"').nth(1).is_some_and(|own| sketch.has(&path(own)));
                remove.extend(has_own.then(|| path(other.trim())));
            } else if message.contains("all of") {
                add = &named;
            } else if message.contains("one of") && present.is_empty() {
                add = named.get(..1).unwrap_or_default();
            }
            for path in add {
                if let Some(field) = block.and_then(|block| block.field(path)).filter(|_| !sketch.has(path)) {
                    sketch.open(block, &path[..path.len() - 1], UNKNOWN).fill(&path[path.len() - 1], field, UNKNOWN);
                    changed = true;
                }
            }
            for path in &remove {
                changed |= sketch.remove(path);
            }
        }
        changed
    }

    /// Writes the blocks, and returns a function that finds the index of the block that a diagnostic is about.
    ///
    /// Each gets a file of its own, because Terraform parses a whole file again for every diagnostic in it.
    fn write(&self, blocks: &[String]) -> Result<impl Fn(&Diagnostic) -> Option<usize> + use<>> {
        let path = |index: usize| self.root.scratch.path().join(format!("probe{index}.tf"));
        for (index, block) in blocks.iter().enumerate() {
            self.root.scratch.write(path(index), block)?;
        }
        for stale in (blocks.len()..).map(path).take_while(|path| path.exists()) {
            std::fs::remove_file(&stale).map_err(|error| Error::io("remove", &stale, error))?;
        }
        Ok(|diagnostic: &Diagnostic| {
            diagnostic.range.as_ref()?.filename.strip_prefix("probe")?.strip_suffix(".tf")?.parse().ok()
        })
    }
}
