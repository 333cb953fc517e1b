//! What the records say that a root's plan should hold.

use std::collections::{BTreeSet, HashMap};

use crate::model::{Address, BlockAddress, Expected, Key, Keys, StateSteps, WantedAction, WantedStep};
use crate::project::record::{self, Record};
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
    expected: HashMap<ModuleBlock, Vec<Expected>>,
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
                let names = calls.iter().map(|&name| name.to_owned()).chain([call.name.clone()]).collect();
                recorded.downloads.insert(names, (module, BlockAddress::new("module", &call.name, "")));
            }
            recorded.modules.insert(calls.into_iter().map(str::to_owned).collect(), module);
        }
        for module in recorded.modules.values().copied().collect::<BTreeSet<_>>() {
            let path = project.modules[module].dir.join(record::FILE_NAME);
            let located = |problem: String| format!("{}: {problem}", project.relative(&path));
            let Some(bytes) = code.read(&path).map_err(|error| located(error.to_string()))? else { continue };
            let record = Record::parse(&bytes).map_err(located)?;
            for step in record.steps {
                if matches!(step.action, WantedAction::Retype { .. }) {
                    recorded.retypes.insert((module, step.from.clone()), step.clone());
                }
                recorded.origins.insert((module, step.to.clone()), step);
            }
            for expected in record.expected {
                recorded.expected.entry((module, expected.address.clone())).or_default().push(expected);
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
        (1..=names.len()).find_map(|depth| Some((self.downloads.get(&names[..depth])?, depth)))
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

    pub fn expected(&self, address: &Address) -> &[Expected] {
        self.block_of(address).and_then(|block| self.expected.get(&block)).map_or(&[], Vec::as_slice)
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
