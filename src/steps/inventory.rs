//! A state's instances, under the addresses that the configuration gives them.

use std::collections::{HashMap, HashSet};

use super::blocks::address_text;
use crate::model::{Address, Key, Keys, Mode, ModulePath, ModuleStep};
use crate::project::{ModuleId, Project};
use crate::terraform::State;
use crate::terraform::state::{Instance, Resource};

/// Longer chains of `moved` blocks are cycles, which Terraform refuses.
const LONGEST_CHAIN: usize = 64;

/// One instance in a state.
pub struct Object<'a> {
    pub resource: &'a Resource,
    pub instance: &'a Instance,
    /// The address in the state.
    pub stored: Address,
    /// The address after the `moved` blocks that the next apply will carry out.
    pub address: Address,
}

/// The instances of the managed resources in one state.
pub struct Inventory<'a> {
    by_resource: HashMap<Address, Vec<Object<'a>>>,
    addresses: HashSet<Address>,
}

impl<'a> Inventory<'a> {
    pub fn new(state: &'a State, moves: &Moves) -> Self {
        let mut inventory = Self { by_resource: HashMap::new(), addresses: HashSet::new() };
        for resource in state.resources.iter().filter(|resource| resource.mode == Mode::Managed) {
            for instance in &resource.instances {
                let stored = resource.address(instance.key());
                let address = moves.follow(&stored);
                inventory.addresses.insert(address.clone());
                let objects = inventory.by_resource.entry(address.without_keys()).or_default();
                objects.push(Object { resource, instance, stored, address });
            }
        }
        inventory
    }

    /// Every instance, in every instance of its module, of a resource whose address has no keys.
    pub fn instances(&self, resource: &Address) -> &[Object<'a>] {
        self.by_resource.get(resource).map_or(&[], Vec::as_slice)
    }

    /// The resources, without keys, that a `moved` block has yet to take an instance from.
    pub fn moving(&self) -> HashSet<Address> {
        let objects = self.by_resource.values().flatten();
        objects.filter(|object| object.stored != object.address).map(|object| object.stored.without_keys()).collect()
    }

    pub fn objects(&self) -> impl Iterator<Item = &Object<'a>> {
        self.by_resource.values().flatten()
    }

    /// The address of every instance, as the state has it.
    pub fn stored(&self) -> impl Iterator<Item = &Address> {
        self.by_resource.values().flatten().map(|object| &object.stored)
    }

    pub fn holds(&self, address: &Address) -> bool {
        self.addresses.contains(address)
    }
}

/// An address as a list of module calls, then perhaps a resource as `type.name`. A `moved` block replaces a run of
/// these.
type Route = Vec<ModuleStep>;

fn route(address: &Address) -> Route {
    [&address.module.0[..], &[ModuleStep { name: address.block().to_string(), key: address.key.clone() }]].concat()
}

/// The `moved` blocks of a root and its modules that stay within one type. Each is a `from` and a `to`, listed under
/// the names that lead from the root to its `from`.
#[derive(Default)]
pub struct Moves(HashMap<Vec<String>, Vec<(Route, Route)>>);

impl Moves {
    pub fn of(project: &Project, root: ModuleId) -> Self {
        let mut moves = Self::default();
        for (calls, module) in project.tree(root) {
            let blocks = project.modules[module].files.iter().flat_map(|file| file.blocks());
            for (.., block) in blocks.filter(|(.., block)| block.ident() == "moved") {
                let end = |name| {
                    let text = address_text(block, name)?;
                    let resource = text.parse().map(|address: Address| (route(&address), address.type_name));
                    resource.or_else(|_| text.parse().map(|path: ModulePath| (path.0, String::new()))).ok()
                };
                let Some(((from, old_type), (to, new_type))) = end("from").zip(end("to")) else { continue };
                if old_type == new_type && !from.is_empty() && !to.is_empty() {
                    let names = calls.iter().copied().chain(from.iter().map(|step| step.name.as_str()));
                    moves.0.entry(names.map(str::to_owned).collect()).or_default().push((from, to));
                }
            }
        }
        moves
    }

    /// Where an instance ends up after all moves.
    fn follow(&self, address: &Address) -> Address {
        let chain = std::iter::successors(Some(route(address)), |route| self.step(route));
        let mut steps = chain.take(LONGEST_CHAIN).last().unwrap_or_default();
        let Some(ModuleStep { name, key }) = steps.pop() else { return address.clone() };
        let name = name.split_once('.').map_or(&address.name[..], |(_, name)| name).to_owned();
        Address { module: ModulePath(steps), name, key, ..address.clone() }
    }

    /// Applies the first `moved` block that matches.
    fn step(&self, route: &Route) -> Option<Route> {
        let names: Vec<String> = route.iter().map(|step| step.name.clone()).collect();
        (1..=route.len()).find_map(|end| {
            self.0.get(&names[..end])?.iter().find_map(|(from, to)| {
                let (start, mut to) = (end - from.len(), to.clone());
                let mut moved = route[start..end].to_vec();
                // With no key on either side, all instances move and keep their keys.
                if from.last()?.key.is_none() && to.last()?.key.is_none() {
                    to.last_mut()?.key = moved.last_mut()?.key.take();
                }
                (moved == *from).then(|| [&route[..start], &to, &route[end..]].concat())
            })
        })
    }
}

/// The key of an extracted resource's instance.
pub fn extracted_key(keys: Keys, parent: Option<&Key>) -> Option<Key> {
    match (keys, parent) {
        (Keys::Zero, _) => Some(Key::Index(0)),
        (Keys::IndexAsString, Some(Key::Index(index))) => Some(Key::Name(index.to_string())),
        _ => parent.cloned(),
    }
}
