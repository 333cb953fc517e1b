//! Works out an import or a state edit for each instance that a root's steps concern in one state.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::edit::{digest, other_secrets, sensitive_attributes};
use super::inventory::{Inventory, Object, extracted_key};
use super::root_step::{Method, RootStep};
use crate::eval;
use crate::hcl::Expr;
use crate::model::{Address, Finding, Import, Kind, StateEdit, StateSteps, WantedAction, WantedStep};
use crate::project::Module;

pub struct InstancePlanner<'a> {
    root: &'a Module,
    steps: &'a [RootStep<'a>],
    /// The steps that change a type, by the resource that they replace.
    retypes: HashMap<&'a Address, &'a RootStep<'a>>,
}

impl<'a> InstancePlanner<'a> {
    pub fn new(root: &'a Module, steps: &'a [RootStep<'a>]) -> Self {
        let retypes = steps
            .iter()
            .filter(|step| step.is_retype() && !step.wanted.is_forget())
            .map(|step| (&step.from, step))
            .collect();
        Self { root, steps, retypes }
    }

    /// Updates the recorded edits and imports from the state. Those that the state does not contradict stay, because
    /// once an edit has taken the old object out, only the record still knows its id.
    pub fn update(&self, recorded: &mut StateSteps, inventory: &Inventory) -> Vec<Finding> {
        let mut found = Found::default();
        let mut planned = HashSet::new();
        for step in self.steps.iter().filter(|step| step.method != Method::Moved) {
            let retyped_parent = self.retypes.get(&step.from).filter(|_| !step.is_retype());
            let objects = match (inventory.instances(&step.from), retyped_parent) {
                ([], Some(retype)) => inventory.instances(&retype.to),
                (objects, _) => objects,
            };
            if !objects.is_empty() {
                planned.insert((objects[0].stored.without_keys(), self.final_address(&step.to).clone()));
                self.plan_step(step, objects, inventory, &recorded.importable, &mut found);
            }
        }

        let sources: HashSet<_> = planned.iter().map(|(from, _)| from).collect();
        let is_kept = |edit: &StateEdit| !sources.contains(&edit.address.without_keys());
        let edits = std::mem::take(&mut recorded.edits).into_iter().filter(is_kept).chain(found.edits);
        recorded.edits =
            edits.map(|edit| (edit.address.clone(), edit)).collect::<BTreeMap<_, _>>().into_values().collect();

        self.retarget(recorded);
        let stays = |import: &Import| {
            inventory.holds(&import.to) || !planned.contains(&(import.from.without_keys(), import.to.without_keys()))
        };
        let imports = std::mem::take(&mut recorded.imports).into_iter().filter(stays).chain(found.imports);
        recorded.imports =
            imports.map(|import| (import.to.clone(), import)).collect::<BTreeMap<_, _>>().into_values().collect();
        found.findings
    }

    /// Points recorded imports at the successors of resources that have been retyped since.
    pub fn retarget(&self, recorded: &mut StateSteps) {
        let imports = std::mem::take(&mut recorded.imports).into_iter();
        recorded.imports = imports.filter_map(|import| self.follow(import, Value::Null).ok().flatten()).collect();
    }

    fn plan_step(
        &self,
        step: &RootStep,
        objects: &[Object],
        inventory: &Inventory,
        importable: &BTreeMap<Address, bool>,
        found: &mut Found,
    ) {
        for object in objects {
            let key = match step.wanted.action {
                WantedAction::Extract { keys, .. } => extracted_key(keys, object.address.key.as_ref()),
                WantedAction::Retype { .. } | WantedAction::Forget { .. } => object.address.key.clone(),
            };
            let to = Address { module: object.address.module.clone(), key, ..step.to.clone() };
            if step.is_retype() && (object.instance.is_deposed() || object.instance.is_tainted()) {
                let message = format!(
                    "{} is tainted or half replaced, and the handover forgets that. Apply the old code first.",
                    object.stored
                );
                found.findings.push(step.finding(Kind::Manual, message));
            }
            if object.instance.is_deposed() {
                continue;
            }
            if let Method::Edit { retype, .. } = step.method {
                let to = (retype && !inventory.holds(&to)).then(|| to.clone());
                let (rule, address) = (step.wanted.rule.clone(), object.stored.clone());
                let without = other_secrets(object.instance);
                found.edits.push(StateEdit { rule, address, to, object: digest(object.instance, &without), without });
            }
            let known = importable.get(&to).copied();
            if !step.imports() || known == Some(false) {
                continue;
            }
            match self.import(step.wanted, object, to.clone(), known.is_some()) {
                Ok(Some(import)) if !inventory.holds(&import.to) => found.imports.push(import),
                Err(problem) if !inventory.holds(&to) => {
                    let message = format!(
                        "The import id for {to} cannot be worked out from {}: {problem}. Import it by hand, or the \
                         next apply creates it anew.",
                        object.stored
                    );
                    found.findings.push(step.finding(Kind::Manual, message));
                }
                _ => {}
            }
        }
    }

    /// The import that takes the place of `object`, if there is anything to import. An error says why its id is
    /// unknown.
    fn import(
        &self,
        step: &WantedStep,
        object: &Object,
        to: Address,
        is_known_to_exist: bool,
    ) -> Result<Option<Import>, String> {
        let attributes = object.instance.attributes();
        if let WantedAction::Extract { exists, .. } = &step.action
            && !is_known_to_exist
            && evaluate(exists, &attributes)? != Value::Bool(true)
        {
            return Ok(None);
        }
        let template = Expr::parse(&step.import_id).map_err(|error| error.message)?;
        if let Some(secret) = sensitive_attributes(object.instance).iter().find(|name| template.mentions(name)) {
            return Err(format!("`{secret}` is sensitive"));
        }
        let Some(id) = id(&step.import_id, &attributes)? else { return Ok(None) };
        let provider = self.provider(object, &to);
        self.follow(Import { rule: step.rule.clone(), from: object.stored.clone(), to, id, provider }, attributes)
    }

    /// The object's provider configuration, unless it is the default one for the new type.
    pub fn provider(&self, object: &Object, to: &Address) -> Option<String> {
        let source = object.resource.provider_source()?;
        let declared =
            self.root.providers.iter().find(|provider| source.ends_with(&format!("/{}", provider.source)))?;
        let alias = object.resource.provider.strip_prefix("provider[")?.split_once(']')?.1;
        let name = format!("{}{alias}", declared.local_name);
        (to.type_name.split('_').next() != Some(&name)).then_some(name)
    }

    /// Takes an import through the later retypes of its target.
    fn follow(&self, mut import: Import, mut attributes: Value) -> Result<Option<Import>, String> {
        for later in self.later_retypes(&import.to.without_keys()) {
            attributes["id"] = import.id.into();
            let Some(id) = id(&later.wanted.import_id, &attributes)? else { return Ok(None) };
            let to = Address { module: import.to.module, key: import.to.key, ..later.to.clone() };
            import = Import { to, id, ..import };
        }
        Ok(Some(import))
    }

    /// The chain of steps that retype `resource`.
    fn later_retypes(&self, resource: &Address) -> impl Iterator<Item = &'a RootStep<'a>> + use<'a, '_> {
        let next = |step: &&RootStep| self.retypes.get(&step.to).copied();
        std::iter::successors(self.retypes.get(resource).copied(), next).take(self.retypes.len())
    }

    /// What `resource` is called at the end of that chain.
    fn final_address(&self, resource: &'a Address) -> &'a Address {
        self.later_retypes(resource).last().map_or(resource, |step| &step.to)
    }
}

#[derive(Default)]
struct Found {
    edits: Vec<StateEdit>,
    imports: Vec<Import>,
    findings: Vec<Finding>,
}

fn evaluate(expression: &str, attributes: &Value) -> Result<Value, String> {
    // The evaluator's own message could quote a value from the state.
    let value = Expr::parse(expression).ok().and_then(|parsed| eval::evaluate(&parsed, attributes).ok());
    value.filter(|_| attributes.is_object()).ok_or_else(|| format!("`{expression}` has no value there"))
}

/// Evaluates an import id. `None` if the rule says that there is nothing to import.
fn id(template: &str, attributes: &Value) -> Result<Option<String>, String> {
    match evaluate(template, attributes)? {
        Value::String(id) if !id.is_empty() => Ok(Some(id)),
        Value::Number(id) => Ok(Some(id.to_string())),
        Value::Null if template.contains("null") => Ok(None),
        _ => Err(format!("`{template}` is empty there")),
    }
}
