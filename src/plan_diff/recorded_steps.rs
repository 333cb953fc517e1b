//! What the records say that a root's plan should hold.

use std::collections::{BTreeSet, HashMap};

use crate::model::{
    Address, BlockAddress, CallRecord, CallStep, Expected, Key, Keys, ModulePath, StateSteps, WantedAction, WantedStep,
};
use crate::project::record::{self, RecordFile};
use crate::project::{ModuleId, Overlay, Ownership, Project, is_local_source};

/// A module and a block in it.
type ModuleBlock = (ModuleId, BlockAddress);

#[derive(Debug, Default)]
pub struct RecordedSteps {
    /// Each module below the root, by the names of the calls that lead to it.
    pub modules: HashMap<Vec<String>, ModuleId>,
    /// The user's calls of downloaded modules, likewise.
    downloads: HashMap<Vec<String>, ModuleBlock>,
    /// Every step, by the block that it leads to.
    origins: HashMap<ModuleBlock, WantedStep>,
    /// Type changes, by the block that they start from.
    retypes: HashMap<ModuleBlock, WantedStep>,
    /// The blocks that were dissolved, or folded into others.
    forgotten: BTreeSet<ModuleBlock>,
    expected: HashMap<ModuleBlock, Vec<Expected>>,
    /// The calls that moved to another release, by the names of the calls that lead into their modules.
    calls: HashMap<Vec<String>, CallRecord>,
    /// The root's steps for each of its states.
    pub states: Vec<StateSteps>,
}

impl RecordedSteps {
    pub fn read(project: &Project, root: ModuleId, code: &Overlay) -> Result<Self, String> {
        let mut recorded = Self::default();
        for (calls, module) in project.tree(root) {
            let own =
                project.modules[module].calls.iter().filter(|_| project.modules[module].ownership != Ownership::Remote);
            for call in own.filter(|call| !is_local_source(&call.source)) {
                let own = (!call.is_unit_source()).then_some(call.name.as_str());
                let names = calls.iter().copied().chain(own).map(str::to_owned).collect();
                recorded.downloads.insert(names, (module, BlockAddress::new("module", &call.name, "")));
            }
            recorded.modules.insert(calls.into_iter().map(str::to_owned).collect(), module);
        }
        let tree = project.tree(root);
        for module in tree.iter().map(|(_, module)| *module).collect::<BTreeSet<_>>() {
            let path = project.modules[module].dir.join(record::FILE_NAME);
            let located = |problem: String| format!("{}: {problem}", project.relative(&path));
            let Some(bytes) = code.read(&path).map_err(|error| located(error.to_string()))? else { continue };
            let record = RecordFile::parse(&bytes).map_err(located)?.own;
            // A unit's own blocks have their addresses among those of its source.
            let owner = if module == root { recorded.modules[&Vec::new()] } else { module };
            for step in record.steps {
                if step.is_forget() {
                    recorded.forgotten.insert((owner, step.from));
                    continue;
                }
                if matches!(step.action, WantedAction::Retype { .. }) {
                    recorded.retypes.insert((owner, step.from.clone()), step.clone());
                }
                recorded.origins.insert((owner, step.to.clone()), step);
            }
            for expected in record.expected {
                recorded.expected.entry((owner, expected.address.clone())).or_default().push(expected);
            }
            for call in &project.modules[module].calls {
                let Some(moved) = record.calls.get(&call.name) else { continue };
                let own = (!call.is_unit_source()).then_some(call.name.as_str());
                for (names, _) in tree.iter().filter(|(_, id)| *id == module) {
                    let names = names.iter().copied().chain(own).map(str::to_owned);
                    recorded.calls.insert(names.collect(), moved.clone());
                }
            }
            if module == root {
                recorded.states = record.states;
            }
        }
        Ok(recorded)
    }

    pub fn module_of(&self, address: &Address) -> Option<ModuleId> {
        self.modules.get(&calls(address)).copied()
    }

    /// For an instance in a downloaded module: the user's call, and how many calls of the address lead to its end.
    pub fn call_of(&self, address: &Address) -> Option<(&ModuleBlock, usize)> {
        self.call_along(&calls(address))
    }

    /// The same for a chain of call names.
    pub fn call_along(&self, names: &[String]) -> Option<(&ModuleBlock, usize)> {
        (0..=names.len()).find_map(|depth| Some((self.downloads.get(&names[..depth])?, depth)))
    }

    /// The module and the block of an instance.
    pub fn block_of(&self, address: &Address) -> Option<ModuleBlock> {
        Some((self.module_of(address)?, address.block()))
    }

    /// The step that made this instance's block.
    pub fn origin(&self, address: &Address) -> Option<&WantedStep> {
        self.origins.get(&self.block_of(address)?)
    }

    /// The step that retyped this instance's block.
    pub fn retype_of(&self, address: &Address) -> Option<&WantedStep> {
        self.retypes.get(&self.block_of(address)?)
    }

    /// Whether other resources have taken over what this instance managed, and its object is meant to leave the state.
    pub fn is_forgotten(&self, address: &Address) -> bool {
        self.block_of(address).is_some_and(|block| self.forgotten.contains(&block))
    }

    /// The same for a block in the module that `calls` lead to.
    pub fn is_forgotten_in(&self, calls: &[String], block: &BlockAddress) -> bool {
        self.modules.get(calls).is_some_and(|module| self.forgotten.contains(&(*module, block.clone())))
    }

    pub fn expected(&self, address: &Address) -> Vec<&Expected> {
        let own = self.block_of(address).and_then(|block| self.expected.get(&block)).into_iter().flatten();
        let of_calls = self.calls_around(address).into_iter().flat_map(|(call, inner)| {
            let name = Some(inner.to_string());
            call.expected.iter().filter(move |expected| expected.difference.resource == name)
        });
        own.chain(of_calls).collect()
    }

    /// The steps inside called modules that start from this instance's resource.
    pub fn call_steps(&self, address: &Address) -> Vec<&CallStep> {
        let calls = self.calls_around(address).into_iter();
        calls.flat_map(|(call, inner)| call.steps.iter().filter(move |step| step.from == inner)).collect()
    }

    /// Each moved call that holds the instance, with the resource's address inside it.
    fn calls_around(&self, address: &Address) -> Vec<(&CallRecord, Address)> {
        let (names, resource) = (calls(address), address.without_keys());
        let at = |depth: usize| {
            let call = self.calls.get(&names[..depth])?;
            Some((call, Address { module: ModulePath(resource.module.0[depth..].to_vec()), ..resource.clone() }))
        };
        (0..=names.len()).filter_map(at).collect()
    }

    /// The instance itself, then what it was retyped or extracted from, hop by hop.
    pub fn predecessors(&self, address: &Address) -> impl Iterator<Item = Address> {
        let earlier = |address: &Address| {
            let step = self.origin(address)?;
            let key = match (&step.action, &address.key) {
                (WantedAction::Extract { keys: Keys::Zero, .. }, _) => None,
                (WantedAction::Extract { keys: Keys::IndexAsString, .. }, Some(Key::Name(index))) => {
                    Some(Key::Index(index.parse().ok()?))
                }
                (_, key) => key.clone(),
            };
            Some(Address { key, ..address.with_block(&step.from) })
        };
        std::iter::successors(Some(address.clone()), earlier).take(self.origins.len() + 1)
    }

    /// The instance itself, then what it was retyped to, hop by hop.
    pub fn successors(&self, address: &Address) -> impl Iterator<Item = Address> {
        let later = |address: &Address| Some(address.with_block(&self.retype_of(address)?.to));
        std::iter::successors(Some(address.clone()), later).take(self.retypes.len() + 1)
    }

    /// Each extracted block, under each chain of calls that leads to it.
    pub fn extractions(&self) -> Vec<(&[String], &WantedStep)> {
        let mut by_module: HashMap<ModuleId, Vec<&WantedStep>> = HashMap::new();
        for (block, step) in &self.origins {
            if matches!(step.action, WantedAction::Extract { .. }) && !self.retypes.contains_key(block) {
                by_module.entry(block.0).or_default().push(step);
            }
        }
        let steps = |module| by_module.get(module).into_iter().flatten();
        let all = self.modules.iter().flat_map(|(calls, module)| steps(module).map(move |&step| (&calls[..], step)));
        let mut all: Vec<_> = all.collect();
        all.sort_by_key(|(calls, step)| (*calls, &step.to));
        all
    }
}

/// The names of the module calls that lead to an instance.
pub fn calls(address: &Address) -> Vec<String> {
    address.module.0.iter().map(|step| step.name.clone()).collect()
}
