//! Settings that left the code and are still set on the object. The plan is empty, but nothing manages them any more.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Comparison, PlanDiff};
use crate::model::{Address, AttributePath, Finding, Kind, WantedStep};
use crate::plan_diff::baseline::arguments;
use crate::plan_diff::delta::{is_empty, is_equivalent};
use crate::plan_diff::recorded_steps::calls;
use crate::terraform::plan::ResourceChange;

const RULE: &str = "tfhop/dropped-setting";

impl Comparison<'_> {
    /// Reports each setting of the old code that no rule, step or new argument accounts for.
    pub(super) fn add_dropped_settings(&mut self, resources: &[&ResourceChange], diff: &mut PlanDiff) {
        let Some(baseline) = self.baseline else { return };
        let (configured, mut seen) = (arguments(self.plan), HashSet::new());
        let mut extractions: HashMap<_, Vec<_>> = HashMap::new();
        for (calls, step) in self.recorded.extractions() {
            extractions.entry((calls.to_vec(), step.from.clone())).or_default().push(step);
        }
        for resource in resources {
            let (address, object) = (&resource.address, &resource.change.after);
            let block = (calls(address), address.block());
            let Some((old, new)) = baseline.arguments.get(&block).zip(configured.get(&block)) else { continue };
            let added: Vec<_> = new.iter().filter(|name| !old.contains(name)).map(|name| &object[name]).collect();
            let steps = extractions.get(&block).map_or(&[][..], Vec::as_slice);
            // A value that the plan changes is a difference already.
            let stays = |name: &&String| is_set(&object[name]) && object[name] == resource.change.before[name];
            for name in old.iter().filter(|name| !new.contains(name)).filter(stays) {
                if !added.iter().any(|value| is_equivalent(value, &object[name]))
                    && !self.is_accounted_for(address, name, steps, !added.is_empty())
                    && seen.insert((block.clone(), name))
                {
                    self.report_dropped(address, name, diff);
                }
            }
        }
    }

    fn is_accounted_for(&mut self, address: &Address, name: &str, steps: &[&WantedStep], has_gained: bool) -> bool {
        let names_it = |text: &str| text.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == name);
        let (block, path) = (address.block(), AttributePath::from_dotted(name));
        let Some(module) = self.recorded.module_of(address) else { return has_gained };
        // A plan's configuration leaves `dynamic` blocks out.
        if self.sources.sets(module, &block, &path) == Some(true) || steps.iter().any(|step| names_it(&step.rule)) {
            return true;
        }
        if !self.sources.has_findings() {
            // Without the upgrade's findings, any step or new argument may have taken the setting over.
            return has_gained || !steps.is_empty();
        }
        let mut blocks = steps.iter().map(|step| &step.to).chain([&block]);
        let explains =
            |finding: &&Finding| finding.rule != RULE && (names_it(&finding.rule) || names_it(&finding.message));
        blocks.any(|block| self.sources.findings_of(module, block).iter().any(explains))
    }

    fn report_dropped(&mut self, address: &Address, name: &str, diff: &mut PlanDiff) {
        let path = AttributePath::from_dotted(name);
        if self.acceptance(&[&address.without_keys().to_string()], &path).is_some() {
            return;
        }
        let message = format!(
            "{} no longer sets `{name}`, and no step hands it to another resource. The plan leaves the present value \
             alone, but nothing corrects it any more, and a rebuilt object would lack it.",
            address.without_keys()
        );
        let place =
            self.recorded.call_of(address).map(|(call, _)| call.clone()).or_else(|| self.recorded.block_of(address));
        let origin = place.as_ref().map(|(module, block)| self.sources.locate(*module, block, &path));
        match origin.and_then(|origin| origin.file.zip(origin.line)).zip(place) {
            Some(((file, line), (_, block))) => {
                diff.findings.push(Finding::new(RULE, Kind::Review, &file, line, block.as_str(), message));
            }
            None => diff.notes.push(message),
        }
    }
}

/// Providers store `false` and `0` for what is not set.
fn is_set(value: &Value) -> bool {
    !is_empty(value) && *value != false && *value != 0
}
