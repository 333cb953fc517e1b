//! What the packs' `[[harmless]]` and `[[drift]]` entries say about a changed value.

use serde_json::Value;

use super::Comparison;
use crate::eval::instantiate;
use crate::hcl::Expr;
use crate::model::{Address, AttributePath, Mode};
use crate::plan_diff::delta::{Delta, is_marked};
use crate::rules::{Fill, Reason};
use crate::schema::Subject;

impl Comparison<'_> {
    /// Why the change is none, where a pack knows that the new version fills this null in this way.
    pub(super) fn fill_reason(&self, address: &Address, delta: &Delta) -> Option<String> {
        let fill = if delta.unknown { Fill::Unknown } else { Fill::Value(delta.after.clone()) };
        let is_met = |entry: &&Reason| {
            let mut resources = self.plan.resource_changes.iter();
            let resource = resources.find(|one| one.address == *address && one.deposed.is_none());
            resource.is_some_and(|one| premise_holds(entry, delta, &one.change.after, &one.change.after_unknown))
        };
        let entries = self.harmless_at(&address.type_name, &delta.path);
        let mut entries = entries.filter(|entry| delta.before.is_null() && entry.fills.as_ref() == Some(&fill));
        entries.find(|entry| entry.when.is_none() || is_met(entry)).map(|entry| entry.text.clone())
    }

    /// Why a difference in an output is none, where it lies in a whole object that the new version only reads differently.
    pub(super) fn reading_reason(&self, output: &Value, delta: &Delta) -> Option<String> {
        let objects = self.plan.prior_resources();
        let (type_name, depth) = delta.path.prefixes().find_map(|path| {
            let value = path.value_in(output).filter(|value| value.is_object() && path.len() < delta.path.len())?;
            Some((&objects.iter().find(|object| object.values == *value)?.address.type_name, path.len()))
        })?;
        let mut entries = self.harmless_at(type_name, &delta.path[depth..]).filter(|entry| entry.in_outputs);
        let entry = entries.find(|entry| !delta.unknown && premise_holds(entry, delta, output, &Value::Null));
        let as_nothing = || delta.is_noise().then(|| "the new version has another form of nothing for it".to_owned());
        entry.map(|entry| entry.text.clone()).or_else(as_nothing)
    }

    /// The `[[harmless]]` entries for exactly this path of a resource.
    fn harmless_at(&self, type_name: &str, path: &[String]) -> impl Iterator<Item = &Reason> {
        let entries = self.packs.iter().flat_map(|pack| &pack.harmless);
        entries.filter(move |entry| entry.path.len() == path.len() && entry.reaches(Subject::Resource, type_name, path))
    }

    /// Why a resource's value may differ. It still counts as a difference.
    pub(super) fn drift_reason(&self, address: &Address, delta: &Delta) -> Option<String> {
        let own = self.packs.iter().rev().find_map(|pack| pack.drift_reason(&address.type_name, &delta.path));
        own.map(str::to_owned).or_else(|| self.reason_from_data(delta))
    }

    /// The same for a new text that holds what a data source now returns in another form.
    pub(super) fn reason_from_data(&self, delta: &Delta) -> Option<String> {
        let (before, after) = delta.before.as_str().zip(delta.after.as_str())?;
        let mut entries = self.packs.iter().flat_map(|pack| &pack.drift).filter(|entry| entry.subject == Subject::Data);
        entries.find_map(|entry| {
            let sources = self.plan.prior_resources().into_iter().filter(|one| one.address.mode == Mode::Data);
            let source = sources.filter(|one| one.address.type_name == entry.type_name).find(|one| {
                let text = entry.path.value_in(&one.values).and_then(|value| value.as_str());
                text.is_some_and(|text| after.contains(text) && !before.contains(text))
            })?;
            Some(format!("it holds `{}` of {}. {}", entry.path, self.masked_address(&source.address), entry.text))
        })
    }
}

/// Whether the entry's `when` is certain to hold for a change in `planned`, which has the marks `unknown`. A name that is
/// absent or not yet known stays open, so that it excuses nothing.
fn premise_holds(entry: &Reason, delta: &Delta, planned: &Value, unknown: &Value) -> bool {
    let Some(when) = &entry.when else { return true };
    let holder = AttributePath::from_iter(delta.path.steps().take(delta.path.steps().count().saturating_sub(1)));
    let value = |name: &str| match name {
        "old" => Some(&delta.before),
        "new" => Some(&delta.after).filter(|_| !delta.unknown),
        _ if holder.child(name).value_in(unknown).is_some_and(is_marked) => None,
        _ => holder.child(name).value_in(planned),
    };
    instantiate(when, &mut |node: &Expr| value(node.as_name()?).map(Expr::from_value)).as_bool() == Some(true)
}
