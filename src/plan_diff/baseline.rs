//! The plan of the old code on the old provider: what would happen without the upgrade.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::completeness;
use super::delta::{Delta, deltas};
use super::shapes::Shapes;
use crate::model::{Address, BlockAddress, Mode};
use crate::secrets::Secrets;
use crate::terraform::Plan;
use crate::terraform::plan::{Action, ConfiguredModule};

#[derive(Debug, Default)]
pub struct Baseline {
    /// By address and deposed key.
    pub instances: HashMap<(Address, Option<String>), BaselineChange>,
    pub outputs: BTreeMap<String, Vec<Delta>>,
    /// What was changed outside Terraform since the last apply.
    pub drift: HashMap<Address, Vec<Delta>>,
    /// The top-level arguments and blocks that the old code sets, by call names and block.
    pub arguments: HashMap<(Vec<String>, BlockAddress), Vec<String>>,
    /// The variables of each module in the old code, by call names.
    pub variables: HashMap<Vec<String>, HashSet<String>>,
    /// The top-level attributes of each type in the old version.
    pub attributes: HashMap<String, HashSet<String>>,
    pub(super) shapes: Shapes,
    pub secrets: Secrets,
    /// A provider that the old code already had at the target, as after a bot's bump. What that version changes is
    /// then in the baseline too.
    pub already_upgraded: Option<String>,
    /// Why some of its changes were set aside, so that they excuse nothing.
    pub doubt: Option<String>,
    /// The objects that were deleted outside Terraform.
    pub vanished: HashSet<Address>,
}

/// What the baseline does to one instance.
#[derive(Debug)]
pub struct BaselineChange {
    pub action: Action,
    pub is_import_or_move: bool,
    pub deltas: Vec<Delta>,
    /// The deltas that were set aside.
    pub doubted: Vec<Delta>,
    /// The object that it creates. Null for any other action.
    pub created: Value,
}

impl Baseline {
    /// The error says why the plan cannot serve.
    pub fn of(plan: &Plan) -> Result<Self, String> {
        if let Some(gap) = completeness::gaps(plan).into_iter().next() {
            return Err(gap);
        }
        let mut baseline = Self { shapes: Shapes::of(plan), ..Self::default() };
        baseline.secrets.add_plan(plan);
        for resource in plan.resource_changes.iter().filter(|resource| resource.address.mode == Mode::Managed) {
            let Some(action) = resource.change.action() else { continue };
            if let Some(object) = resource.change.before.as_object() {
                let names = || object.keys().cloned().collect();
                baseline.attributes.entry(resource.address.type_name.clone()).or_insert_with(names);
            }
            let old_change = BaselineChange {
                action,
                is_import_or_move: resource.change.importing.is_some() || resource.previous_address.is_some(),
                deltas: if matches!(action, Action::Update | Action::Replace) {
                    deltas(&resource.change)
                } else {
                    vec![]
                },
                doubted: Vec::new(),
                created: if action == Action::Create { resource.change.after.clone() } else { Value::Null },
            };
            baseline.instances.insert((resource.address.clone(), resource.deposed.clone()), old_change);
        }
        for resource in &plan.resource_drift {
            // A first refresh fills in what the apply left null.
            let mut drift = deltas(&resource.change);
            drift.retain(|delta| !delta.before.is_null() && !delta.is_noise());
            baseline.drift.insert(resource.address.clone(), drift);
            if resource.change.action() == Some(Action::Delete) {
                baseline.vanished.insert(resource.address.clone());
            }
        }
        let changed = plan.output_changes.iter().filter(|(_, change)| change.action() != Some(Action::NoOp));
        baseline.outputs = changed.map(|(name, change)| (name.clone(), deltas(change))).collect();
        baseline.arguments = arguments(plan);
        let mut waiting = vec![(Vec::new(), &plan.configuration.root_module)];
        while let Some((calls, module)) = waiting.pop() {
            let below =
                module.module_calls.iter().map(|(name, call)| ([&calls, &[name.clone()][..]].concat(), &call.module));
            waiting.extend(below);
            baseline.variables.insert(calls, module.variables.keys().cloned().collect());
        }
        Ok(baseline)
    }

    /// For a plan that may hold part of what is being verified. What takes an object back to its last applied value is
    /// drift whatever the code says, and all else is set aside.
    pub fn keep_only_drift(&mut self, why: &str) {
        let mut is_narrowed = !std::mem::take(&mut self.outputs).is_empty();
        for ((address, _), change) in &mut self.instances {
            let drift = self.drift.get(address).map_or(&[][..], Vec::as_slice);
            let undoes_drift = |planned: &Delta| {
                let is_reverse = |drift: &Delta| drift.path == planned.path && drift.before == planned.after;
                !planned.unknown && drift.iter().any(is_reverse)
            };
            (change.deltas, change.doubted) = std::mem::take(&mut change.deltas).into_iter().partition(undoes_drift);
            is_narrowed |= !change.doubted.is_empty();
            if change.deltas.is_empty() && change.action != Action::NoOp && !self.vanished.contains(address) {
                (change.action, is_narrowed) = (Action::NoOp, true);
            }
        }
        self.doubt = is_narrowed.then(|| format!("The baseline has changes other than drift, and they count. {why}"));
    }

    /// Makes what the code took from `plantimestamp()` read as it does in a plan made at another time.
    pub fn retime(&mut self, own: &str, other: &str) {
        fn replace(value: &mut Value, own: &str, other: &str) {
            match value {
                Value::String(text) => *text = text.replace(own, other),
                Value::Array(items) => items.iter_mut().for_each(|item| replace(item, own, other)),
                Value::Object(fields) => fields.values_mut().for_each(|field| replace(field, own, other)),
                _ => {}
            }
        }
        self.instances.values_mut().for_each(|change| replace(&mut change.created, own, other));
        let changes = self.instances.values_mut().map(|change| &mut change.deltas);
        changes.chain(self.outputs.values_mut()).flatten().for_each(|delta| replace(&mut delta.after, own, other));
    }
}

/// The top-level arguments and static blocks that the plan's configuration sets, by call names and block.
pub fn arguments(plan: &Plan) -> HashMap<(Vec<String>, BlockAddress), Vec<String>> {
    let mut found = HashMap::new();
    let mut waiting: Vec<(Vec<String>, &ConfiguredModule)> = vec![(Vec::new(), &plan.configuration.root_module)];
    while let Some((calls, module)) = waiting.pop() {
        for resource in &module.resources {
            found.insert((calls.clone(), resource.address.clone()), resource.expressions.keys().cloned().collect());
        }
        let below = module.module_calls.iter();
        waiting.extend(below.map(|(name, call)| ([&calls[..], std::slice::from_ref(name)].concat(), &call.module)));
    }
    found
}
