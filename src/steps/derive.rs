//! What a root's steps come to in one state: an import or an edit for each instance.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::edit::{digest, sensitive_attributes};
use super::inventory::{Inventory, Object, extracted_key};
use super::placed::{Method, Placed};
use crate::hcl::Expr;
use crate::model::{Address, Finding, Import, Kind, StateEdit, StateSteps, WantedAction, WantedStep};
use crate::project::Module;

pub struct Deriver<'a> {
    root: &'a Module,
    steps: &'a [Placed<'a>],
    /// By the resource that they replace.
    retypes: HashMap<&'a Address, &'a Placed<'a>>,
}

impl<'a> Deriver<'a> {
    pub fn new(root: &'a Module, steps: &'a [Placed<'a>]) -> Self {
        Self {
            root,
            steps,
            retypes: steps.iter().filter(|step| step.is_retype()).map(|step| (&step.from, step)).collect(),
        }
    }

    /// What is recorded stays where the state has nothing to say against it: once an edit has taken the old object
    /// out, only the record still knows its id.
    pub fn update(&self, recorded: &mut StateSteps, inventory: &Inventory) -> Vec<Finding> {
        let mut found = Found::default();
        let mut derived = HashSet::new();
        for step in self.steps.iter().filter(|step| step.method != Method::Moved) {
            let retyped_parent = self.retypes.get(&step.from).filter(|_| !step.is_retype());
            let objects = match (inventory.instances(&step.from), retyped_parent) {
                ([], Some(retype)) => inventory.instances(&retype.to),
                (objects, _) => objects,
            };
            if !objects.is_empty() {
                derived.insert((objects[0].stored.without_keys(), self.last_of(&step.to).clone()));
                self.derive(step, objects, inventory, &recorded.importable, &mut found);
            }
        }

        let sources: HashSet<_> = derived.iter().map(|(from, _)| from).collect();
        let is_current = |edit: &StateEdit| !sources.contains(&edit.address.without_keys());
        let edits = std::mem::take(&mut recorded.edits).into_iter().filter(is_current).chain(found.edits);
        recorded.edits =
            edits.map(|edit| (edit.address.clone(), edit)).collect::<BTreeMap<_, _>>().into_values().collect();

        self.retarget(recorded);
        let stays = |import: &Import| {
            inventory.holds(&import.to) || !derived.contains(&(import.from.without_keys(), import.to.without_keys()))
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

    fn derive(
        &self,
        step: &Placed,
        objects: &[Object],
        inventory: &Inventory,
        importable: &BTreeMap<Address, bool>,
        found: &mut Found,
    ) {
        for object in objects {
            let key = match step.wanted.action {
                WantedAction::Extract { keys, .. } => extracted_key(keys, object.address.key.as_ref()),
                WantedAction::Retype { .. } => object.address.key.clone(),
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
                found.edits.push(StateEdit { rule, address, to, object: digest(object.instance) });
            }
            let known = importable.get(&to).copied();
            match (step.imports() && known != Some(false))
                .then(|| self.import(step.wanted, object, to.clone(), known.is_some()))
            {
                Some(Ok(Some(import))) if !inventory.holds(&import.to) => found.imports.push(import),
                Some(Err(problem)) if !inventory.holds(&to) => {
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

    fn provider(&self, object: &Object, to: &Address) -> Option<String> {
        let source = object.resource.provider_source()?;
        let declared =
            self.root.providers.iter().find(|provider| source.ends_with(&format!("/{}", provider.source)))?;
        let alias = object.resource.provider.strip_prefix("provider[")?.split_once(']')?.1;
        let name = format!("{}{alias}", declared.local_name);
        (to.type_name.split('_').next() != Some(&name)).then_some(name)
    }

    /// Takes an import through the later retypes of its target.
    fn follow(&self, mut import: Import, mut attributes: Value) -> Result<Option<Import>, String> {
        for later in self.later(&import.to.without_keys()) {
            attributes["id"] = import.id.into();
            let Some(id) = id(&later.wanted.import_id, &attributes)? else { return Ok(None) };
            let to = Address { module: import.to.module, key: import.to.key, ..later.to.clone() };
            import = Import { to, id, ..import };
        }
        Ok(Some(import))
    }

    fn later(&self, resource: &Address) -> impl Iterator<Item = &'a Placed<'a>> + use<'a, '_> {
        let next = |step: &&Placed| self.retypes.get(&step.to).copied();
        std::iter::successors(self.retypes.get(resource).copied(), next).take(self.retypes.len())
    }

    fn last_of(&self, resource: &'a Address) -> &'a Address {
        self.later(resource).last().map_or(resource, |step| &step.to)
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
    let value = Expr::parse(expression).ok().and_then(|parsed| crate::eval::evaluate(&parsed, attributes).ok());
    value.filter(|_| attributes.is_object()).ok_or_else(|| format!("`{expression}` has no value there"))
}

/// `None`: the rule says that there is nothing to import.
fn id(template: &str, attributes: &Value) -> Result<Option<String>, String> {
    match evaluate(template, attributes)? {
        Value::String(id) if !id.is_empty() => Ok(Some(id)),
        Value::Number(id) => Ok(Some(id.to_string())),
        Value::Null if template.contains("null") => Ok(None),
        _ => Err(format!("`{template}` is empty there")),
    }
}
