//! What the packs' `[[harmless]]` and `[[drift]]` entries say about a changed value.

use serde_json::Value;

use super::Comparison;
use crate::model::{Address, AttributePath, Mode};
use crate::plan_diff::delta::Delta;
use crate::rules::Fill;
use crate::schema::Subject;

impl Comparison<'_> {
    /// Why the change is none, where a pack knows that the new version fills this null in this way.
    pub(super) fn fill_reason(&self, address: &Address, delta: &Delta) -> Option<String> {
        let fill = if delta.unknown { Fill::Unknown } else { Fill::Value(delta.after.clone()) };
        let mut packs = self.packs.iter().filter(|_| delta.before.is_null());
        packs.find_map(|pack| pack.fill_reason(&address.type_name, &delta.path, &fill)).map(str::to_owned)
    }

    /// Why a difference in an output is none, where it lies in a whole object that the new version only reads differently.
    pub(super) fn reading_reason(&self, output: &Value, delta: &Delta) -> Option<String> {
        let objects = self.plan.prior_resources();
        let mut holders = std::iter::once(AttributePath::default()).chain(delta.path.prefixes());
        let (type_name, depth) = holders.find_map(|path| {
            let value = path.value_in(output).filter(|value| value.is_object() && path.len() < delta.path.len())?;
            Some((&objects.iter().find(|object| object.values == *value)?.address.type_name, path.len()))
        })?;
        let mut entries = self.packs.iter().flat_map(|pack| &pack.harmless).filter(|entry| entry.in_outputs);
        let entry = entries
            .find(|entry| !entry.path.is_empty() && entry.reaches(Subject::Resource, type_name, &delta.path[depth..]));
        let as_nothing = || delta.is_noise().then(|| "the new version has another form of nothing for it".to_owned());
        entry.map(|entry| entry.text.clone()).or_else(as_nothing)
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
