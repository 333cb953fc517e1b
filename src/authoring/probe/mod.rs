//! Asks real providers for what their schemas leave out: changed defaults, and the text of deprecations.

mod planner;
mod root;
mod setup;

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;
use serde_json::Value;

use self::planner::{Instances, Planned, Planner};
use super::sketch::Sketch;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::hcl::Expr;
use crate::model::AttributePath;
use crate::schema::{Block, Change, ChangeKind, Field, Mode, Schema, Subject, Type, same_value};
use crate::terraform::Terraform;

pub use self::root::{Attempt, OfflineRoot, is_cut_off};
pub use self::setup::{Offline, Setup};

/// An expression of any type whose value is not known until apply.
const UNKNOWN: &str = "local.unknown";
const MAX_DEPTH: usize = 3;

pub struct Prober<'a> {
    pub terraform: &'a Terraform,
    pub address: &'a str,
    pub setup: &'a Setup,
    pub progress: &'a Progress,
}

pub struct Probed {
    /// The resource types that both versions have.
    pub types: usize,
    /// Those of them that both versions planned.
    pub planned: usize,
    pub changes: Vec<Change>,
}

impl Prober<'_> {
    /// Finds changed defaults. It also adds the provider's warnings about what `changes` removes to the old schema.
    pub fn run(&self, old: (&Version, &mut Schema), new: (&Version, &Schema), changes: &[Change]) -> Result<Probed> {
        let offline = self.setup.start()?;
        let (old_version, old_schema) = old;
        let shared = old_schema
            .of(Subject::Resource)
            .filter_map(|(name, old)| Some((name, (old, new.1.get(Subject::Resource, name)?))));
        let shared: BTreeMap<_, _> = shared.collect();
        let side = |version: &Version, schema, is_old: bool| -> Result<_> {
            let _task = self.progress.task(format!("planning {} types on {} {version}", shared.len(), self.address));
            let planner = Planner::new(self, &offline, version, schema)?;
            let mut instances = Instances::new();
            for (&name, &(old, new)) in &shared {
                let (own, other) = if is_old { (old, new) } else { (new, old) };
                let mut full = Sketch::minimal(Some(own), UNKNOWN);
                instances.insert((name.to_owned(), "minimal"), full.clone());
                if add_blocks(&mut full, own, other, MAX_DEPTH) {
                    instances.insert((name.to_owned(), "nested"), full);
                }
            }
            let (planned, refusal) = planner.plan(instances)?;
            Ok((planner, planned, refusal))
        };
        let (before, after) = rayon::join(|| side(old_version, old_schema, true), || side(new.0, new.1, false));
        let ((planner, before, old_refusal), (_, after, new_refusal)) = (before?, after?);
        let refusal = if before.len() < after.len() { old_refusal } else { new_refusal };

        let (mut found, mut planned) = (BTreeSet::new(), BTreeSet::new());
        for (key, old) in &before {
            if let Some(new) = after.get(key) {
                planned.insert(&key.0);
                let (old_block, new_block) = shared[key.0.as_str()];
                let defaults =
                    changed_defaults(Side::of(old_block, old), Side::of(new_block, new), &AttributePath::default());
                let change = |(path, kind)| Change { subject: Subject::Resource, type_name: key.0.clone(), path, kind };
                found.extend(defaults.into_iter().map(change));
            }
        }
        found.retain(|change| match &change.kind {
            ChangeKind::Default { old, new } => !offline.supplies(old) && !offline.supplies(new),
            ChangeKind::NewDefault { value } => !offline.supplies(value),
            _ => true,
        });
        if planned.len() * 2 < shared.len() {
            let why = refusal.map(|error| format!(" The commonest error was: {error}")).unwrap_or_default();
            return Err(Error::new(format!(
                "only {} of {} resource types could be planned.{why}",
                planned.len(),
                shared.len()
            )));
        }
        let probed = Probed { types: shared.len(), planned: planned.len(), changes: found.into_iter().collect() };

        let removed: Vec<_> = changes.iter().filter_map(|change| Some((change, use_of(change, old_schema)?))).collect();
        let blocks = removed.iter().enumerate().map(|(number, (change, sketch))| {
            sketch.render(&format!("{} \"{}\" \"use{number}\"", change.subject.keyword(), change.type_name))
        });
        let warnings = planner.warnings(&blocks.collect::<Vec<_>>())?;
        drop(planner);
        for ((change, _), warning) in removed.into_iter().zip(warnings) {
            let block = old_schema.types.get_mut(&(change.subject, change.type_name.clone()));
            let text = block.and_then(|block| match change.path.split_last() {
                Some((name, parents)) => Some(&mut block.inner_mut(parents)?.fields.get_mut(name)?.text),
                None => Some(&mut block.text),
            });
            text.into_iter().for_each(|text| text.push_str(&warning));
        }
        Ok(probed)
    }
}

/// A block that makes the provider warn about what `change` removes. It does not warn about an unknown value.
fn use_of(change: &Change, schema: &Schema) -> Option<Sketch> {
    let block = schema.get(change.subject, &change.type_name).filter(|_| change.subject != Subject::Provider)?;
    let mut sketch = Sketch::minimal(Some(block), UNKNOWN);
    if let Some((name, parents)) = change.path.split_last() {
        let field = block.field(&change.path).filter(|field| field.deprecated && field.settable())?;
        (1..=parents.len()).all(|end| block.field(&parents[..end]).is_some_and(|f| f.is_block())).then_some(())?;
        let parent = sketch.open(Some(block), parents, UNKNOWN);
        parent.values.remove(name);
        parent.fill(name, field, Expr::from_value(&field.kind.sample("example")).text());
    }
    (change.kind == ChangeKind::Removed).then_some(sketch)
}

/// Adds each optional block that both versions have, for the defaults inside. Says whether there was any.
fn add_blocks(sketch: &mut Sketch, own: &Block, other: &Block, depth: usize) -> bool {
    let mut added = false;
    for (name, field) in own.fields.iter().filter(|(name, _)| depth > 0 && *name != "timeouts") {
        let theirs = other.fields.get(name).map(|field| field.kind.element());
        if let (Type::Block(own), Some(Type::Block(other))) = (field.kind.element(), theirs)
            // A block without arguments has no defaults, and the SDK hands a provider nil for it.
            && own.fields.values().any(Field::settable)
        {
            added |= !sketch.blocks.contains_key(name);
            let inner = sketch.blocks.entry(name.clone()).or_insert_with(|| Sketch::minimal(Some(own), UNKNOWN));
            added |= add_blocks(inner, own, other, depth - 1);
        }
    }
    added
}

/// A planned block on one version, with its schema and what was written in it.
#[derive(Clone, Copy)]
struct Side<'a> {
    block: &'a Block,
    sketch: &'a Sketch,
    after: &'a Value,
    unknown: &'a Value,
}

impl<'a> Side<'a> {
    fn of(block: &'a Block, planned: &'a Planned) -> Self {
        Self { block, sketch: &planned.sketch, after: &planned.after, unknown: &planned.unknown }
    }

    fn inner(self, name: &str) -> Option<Self> {
        let only = |value: &'a Value| if value.is_array() { &value[0] } else { value };
        let after = Some(only(&self.after[name])).filter(|value| value.is_object())?;
        let block = self.block.fields.get(name)?.kind.block()?;
        Some(Self { block, sketch: self.sketch.blocks.get(name)?, after, unknown: only(&self.unknown[name]) })
    }

    /// What the provider chose for an argument that was left out. `None` where the cloud will choose.
    fn default(self, name: &str) -> Option<&'a Value> {
        let field =
            self.block.fields.get(name).filter(|field| field.mode == Mode::Optional && field.kind.block().is_none())?;
        let value =
            self.after.get(name).filter(|_| !self.sketch.values.contains_key(name) && self.unknown[name] != true)?;
        (!(field.computed && same_value(value, &Value::Null))).then_some(value)
    }
}

fn changed_defaults(old: Side, new: Side, parent: &AttributePath) -> Vec<(AttributePath, ChangeKind)> {
    let mut found = Vec::new();
    for name in old.block.fields.keys() {
        if let (Some(old), Some(new)) = (old.inner(name), new.inner(name)) {
            found.extend(changed_defaults(old, new, &parent.child(name)));
        } else if let (Some(old), Some(new)) = (old.default(name), new.default(name))
            && !same_value(old, new)
        {
            found.push((parent.child(name), ChangeKind::Default { old: old.to_string(), new: new.to_string() }));
        } else if old.block.fields[name].computed
            && old.unknown[name] == true
            && !old.sketch.values.contains_key(name)
            && new.default(name).is_some()
        {
            // The plugin framework marks an argument with a default as computed, so the schemas do not show this.
            found.push((parent.child(name), ChangeKind::NotComputed));
        }
    }
    for name in new.block.fields.keys().filter(|name| !old.block.fields.contains_key(*name)) {
        if let Some(value) = new.default(name).filter(|value| !same_value(value, &Value::Null)) {
            found.push((parent.child(name), ChangeKind::NewDefault { value: value.to_string() }));
        }
    }
    found
}
