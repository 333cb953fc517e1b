//! The steps for objects inside called modules.
//!
//! A move that the code alone shows is written beside its call, where it holds for every deployment. Any other step is
//! worked out for each instance in a state, and written in the root.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::edit::sensitive_attributes;
use super::inventory::{Inventory, Object};
use crate::eval;
use crate::hcl::{Expr, to_text};
use crate::model::{Address, CallStep, Finding, Import, Key, Kind, ModulePath, ModuleStep, MovedInstance};
use crate::project::record::Record;
use crate::project::{Call, Module};

/// One step of one call, as some module at or above that call sees it.
pub struct PlacedStep<'a> {
    pub step: &'a CallStep,
    /// The calls that lead into the module, without keys.
    inside: ModulePath,
    pub file: &'a str,
    pub line: usize,
}

/// The steps of the module's calls, in their order. `calls` lead from the root to that module.
pub fn steps<'a>(module: &'a Module, record: &'a Record, calls: &[&str]) -> Vec<PlacedStep<'a>> {
    let of_call = |call: &'a Call| {
        let names = calls.iter().copied().chain((!call.is_unit_source()).then_some(call.name.as_str()));
        let inside = ModulePath(names.map(|name| ModuleStep { name: name.to_owned(), key: None }).collect());
        let steps = record.calls.get(&call.name).into_iter().flat_map(|moved| &moved.steps);
        steps.map(move |step| PlacedStep {
            step,
            inside: inside.clone(),
            file: &module.files[call.file].name,
            line: call.line,
        })
    };
    module.calls.iter().flat_map(of_call).collect()
}

impl PlacedStep<'_> {
    /// The old resource, without keys.
    pub fn source(&self) -> Address {
        within(&self.inside, &self.step.from)
    }

    pub fn target(&self) -> Option<Address> {
        Some(within(&self.inside, self.step.to.as_ref()?))
    }

    /// What the root's record calls this step once it has had a state.
    pub fn name(&self) -> String {
        let target = self.target().map(|to| format!(" -> {to}")).unwrap_or_default();
        format!("{}{target} ({})", self.source(), self.step.rule)
    }

    /// Whether the step only gives instances other keys, so that its result looks like its input.
    pub fn keeps_resource(&self) -> bool {
        self.step.to.as_ref() == Some(&self.step.from)
    }

    /// The old and new addresses of a step that needs no state.
    pub fn written_moves(&self) -> Vec<(Address, Address)> {
        let Some(to) = self.target().filter(|_| !self.step.needs_state) else { return Vec::new() };
        let whole = [MovedInstance { from: None, to: None, call: None }];
        let pair = |instance: &MovedInstance| {
            let from = Address { key: instance.from.clone(), ..self.source() };
            (from, self.keyed(to.clone(), instance.to.clone(), instance.call.clone()))
        };
        self.step.instances.as_deref().unwrap_or(&whole).iter().map(pair).filter(|(from, to)| from != to).collect()
    }

    pub fn finding(&self, kind: Kind, message: String) -> Finding {
        Finding::new(&self.step.rule, kind, self.file, self.line, &self.inside.to_string(), message)
    }

    fn keyed(&self, mut address: Address, key: Option<Key>, call: Option<Key>) -> Address {
        if let Some(own) = self.inside.0.len().checked_sub(1).filter(|_| call.is_some()) {
            address.module.0[own].key = call;
        }
        Address { key, ..address }
    }

    /// Where the instance at `address` goes, each with its id if it is imported. An error says why that is not known.
    fn destinations(&self, address: &Address, object: &Object) -> Result<Vec<(Address, Option<String>)>, String> {
        let (Some(mut target), expressions) = (self.target(), &self.step.expressions) else { return Ok(Vec::new()) };
        // The calls that both addresses pass through keep their keys.
        let calls = target.module.0.iter_mut().zip(&address.module.0);
        calls.take_while(|(new, old)| new.name == old.name).for_each(|(new, old)| new.key.clone_from(&old.key));

        let mut names = json!({ "key": address.key, "state": object.instance.attributes() });
        let value = |text: &str, names: &Value| {
            let expression = Expr::parse(text).map_err(|error| error.message)?;
            let is_read = |name: &&String| expression.any(&mut |node| node.selected_name() == Some(name));
            if let Some(secret) = sensitive_attributes(object.instance).iter().find(is_read) {
                return Err(format!("`{secret}` is sensitive"));
            }
            // The evaluator's own message could quote a value from the state.
            eval::evaluate(&expression, names).map_err(|_| format!("`{text}` has no value there"))
        };
        let items = match expressions.for_each.as_ref().map(|text| value(text, &names)).transpose()? {
            None => vec![(Value::Null, Value::Null)],
            Some(Value::Array(items)) => items.into_iter().enumerate().map(|(at, item)| (at.into(), item)).collect(),
            Some(Value::Object(items)) => items.into_iter().map(|(name, item)| (name.into(), item)).collect(),
            Some(_) => Vec::new(),
        };
        let mut found = Vec::new();
        for item in items {
            (names["index"], names["item"]) = item;
            if expressions.exists.as_ref().map(|text| value(text, &names)).transpose()?.is_some_and(|it| it != true) {
                continue;
            }
            let key = |text: &Option<String>, usual: &Option<Key>| match text {
                Some(text) => Key::of_value(&value(text, &names)?).ok_or_else(|| format!("`{text}` is no key there")),
                None => Ok(usual.clone()),
            };
            let (key, call) = match &self.step.instances {
                Some(instances) => match instances.iter().find(|instance| instance.from == address.key) {
                    Some(instance) => (instance.to.clone(), instance.call.clone()),
                    None => continue,
                },
                None => (key(&expressions.key, &address.key)?, key(&expressions.call_key, &None)?),
            };
            let id = |text: &String| {
                to_text(&value(text, &names)?)
                    .filter(|id| !id.is_empty())
                    .ok_or_else(|| format!("`{text}` is empty there"))
            };
            found.push((self.keyed(target.clone(), key, call), expressions.import_id.as_ref().map(id).transpose()?));
        }
        Ok(found)
    }
}

fn within(calls: &ModulePath, address: &Address) -> Address {
    Address { module: ModulePath([&calls.0[..], &address.module.0].concat()), ..address.clone() }
}

/// What the steps of a root's calls come to in its states.
#[derive(Default)]
pub struct Resolved<'a> {
    /// The new address and the rule, by old address.
    pub moves: BTreeMap<Address, (Address, &'a str)>,
    /// The resources, without keys, that some state holds and that a step forgets.
    pub forgotten: BTreeSet<Address>,
    pub findings: Vec<Finding>,
}

impl<'a> Resolved<'a> {
    /// Takes one state through the steps in order, and returns its imports. `provider` names an object's provider
    /// configuration at a new address.
    pub fn add(
        &mut self,
        steps: &[&PlacedStep<'a>],
        inventory: &Inventory,
        provider: impl Fn(&Object, &Address) -> Option<String>,
    ) -> Vec<Import> {
        let mut objects = Vec::from_iter(inventory.objects().map(|object| (object.address.clone(), object)));
        objects.sort_by(|(a, _), (b, _)| a.cmp(b));
        let mut imports = Vec::new();
        for placed in steps {
            let (step, source) = (placed.step, placed.source());
            for (address, object) in objects.iter_mut().filter(|(address, _)| address.without_keys() == source) {
                self.forgotten.extend(step.forgets().then(|| source.clone()));
                let has_moved = placed.keeps_resource()
                    && object.stored != object.address
                    && object.stored.without_keys() == source;
                if has_moved || object.instance.is_deposed() {
                    continue;
                }
                let destinations = placed.destinations(address, object).unwrap_or_else(|problem| {
                    let message = match step.expressions.import_id {
                        Some(_) => "Import it yourself, or the next apply creates it anew",
                        None => "Write a `moved` block for it, or the next apply destroys it",
                    };
                    let message = format!("The step for {} cannot be worked out: {problem}. {message}.", object.stored);
                    let message = step.advice.iter().fold(message, |message, advice| format!("{message} {advice}"));
                    self.findings.push(placed.finding(Kind::Manual, message));
                    Vec::new()
                });
                for (to, id) in destinations.into_iter().filter(|(to, _)| !inventory.holds(to)) {
                    match id {
                        Some(id) => {
                            let (from, provider) = (object.stored.clone(), provider(object, &to));
                            imports.push(Import { rule: step.rule.clone(), from, to, id, provider });
                        }
                        None if step.needs_state => self.add_move(placed, std::mem::replace(address, to.clone()), to),
                        None => *address = to,
                    }
                }
            }
        }
        imports
    }

    fn add_move(&mut self, placed: &PlacedStep<'a>, from: Address, to: Address) {
        let rival = self.moves.iter().find(|(old, (new, _))| (**old == from) != (*new == to));
        let Some((old, (new, _))) = rival else { return drop(self.moves.insert(from, (to, &placed.step.rule))) };
        let message = format!(
            "{from} must move to {to}, but {old} moves to {new}, and Terraform takes only one of the two. Use \
             `terraform state mv` for the first, or the next apply destroys it."
        );
        self.findings.push(placed.finding(Kind::Manual, message));
    }
}
