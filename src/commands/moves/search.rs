//! Plans, pairs, moves the pairs in a copy of the state, and plans again: only then are their dependents' values known.

use std::collections::{BTreeMap, HashSet};

use crate::base::error::{Error, Result};
use crate::model::{Address, Key};
use crate::plan_diff::pairing::{Doubt, pair};
use crate::project::{Overlay, Project};
use crate::rehearse::{self, Rehearsal, Target};
use crate::secrets::Secrets;
use crate::terraform::plan::{Action, Change};
use crate::terraform::state_edit::move_instances;
use crate::terraform::{Plan, State};

/// Each round reaches one more level of dependent resources.
const MOST_ROUNDS: usize = 8;

/// Keys beyond any `count`: for an object that is to be destroyed, and for one in the middle of a swap.
const DISPLACED: u64 = 1_000_000;
pub const PARKED: u64 = 2_000_000;

/// From the address in the real state to the one in the code.
pub type Moves = BTreeMap<Address, Address>;

/// The moves that one state needs.
pub struct Search<'a> {
    project: &'a Project,
    pub target: &'a Target,
    pub state: &'a State,
    rehearsal: Rehearsal,
    pub moves: Moves,
    pub doubts: Vec<Doubt>,
    /// The plan against the state in which `moves` are made.
    pub plan: Plan,
    /// Blocks cannot express these moves: an address is both left and taken, or left and still declared.
    pub needs_commands: bool,
    pub secrets: Secrets,
}

impl<'a> Search<'a> {
    pub fn run(project: &'a Project, target: &'a Target, state: &'a State, code: &Overlay) -> Result<Self> {
        let rehearsal = Rehearsal::new(project, target, code, "moves")?;
        let mut search = Self {
            project,
            target,
            state,
            rehearsal,
            moves: Moves::new(),
            doubts: Vec::new(),
            plan: Plan::default(),
            needs_commands: false,
            secrets: target.secrets.clone(),
        };
        search.replan(code, state)?;
        // Objects that existing `moved` blocks carry are paired under their new addresses.
        let carried =
            search.plan.resource_changes.iter().filter_map(|c| Some((c.address.clone(), c.previous_address.clone()?)));
        let carried: BTreeMap<_, _> = carried.collect();
        let mut settled = state.clone();
        move_instances(&mut settled, &carried.iter().map(|(to, from)| (from.clone(), to.clone())).collect());

        let mut refuted = HashSet::new();
        for round in 1.. {
            let pairing = pair(&search.plan, &refuted);
            search.doubts = pairing.doubts;
            let before = search.moves.clone();
            search.add(pairing.certain);
            if search.moves == before {
                refuted.extend(search.drop_replaced());
            }
            if search.moves == before || round > MOST_ROUNDS {
                search.moves = before;
                break;
            }
            let mut moved = settled.clone();
            move_instances(&mut moved, &with_evictions(&search.moves, &settled));
            search.replan(code, &moved)?;
        }

        let changes = search.plan.resource_changes.iter();
        let declared = changes.filter(|c| !matches!(c.change.action(), Some(Action::Delete | Action::Forget)));
        let declared: HashSet<_> = declared.map(|change| &change.address).collect();
        let moves = with_evictions(&search.moves, &settled);
        search.needs_commands = moves.len() > search.moves.len() || moves.keys().any(|from| declared.contains(from));
        if search.needs_commands && !carried.is_empty() {
            return Err(Error::new(format!("`{}` has `moved` blocks that are not applied yet", target.label)).hint(
                "These moves need commands, which would run ahead of the blocks. Apply the blocks on their own first.",
            ));
        }
        search.moves = moves;
        Ok(search)
    }

    /// Plans `code` against `state`, and keeps the plan.
    pub fn replan(&mut self, code: &Overlay, state: &State) -> Result<()> {
        let planned = self.rehearsal.prepare(code, Some(state)).and_then(|()| self.rehearsal.plan(&[]));
        let planned =
            planned.map_err(|error| Error::new(self.rehearsal.explain(&error)).context(&self.target.label))?;
        planned.plan.iter().for_each(|plan| self.secrets.add_plan(plan));
        let errors: Vec<_> = planned
            .errors
            .iter()
            .map(|error| rehearse::describe_diagnostic(self.project, self.target, error))
            .collect();
        self.plan = planned.plan.filter(|plan| errors.is_empty() && !plan.errored).ok_or_else(|| {
            let errors = self.secrets.scrub(&errors.join("\n"));
            Error::new(format!("the plan of `{}` fails:\n{errors}", self.target.label))
        })?;
        Ok(())
    }

    /// Adds the moves of one round, which start from where the earlier moves left each object.
    fn add(&mut self, found: Moves) {
        let origins: Moves = with_evictions(&self.moves, self.state).into_iter().map(|(from, to)| (to, from)).collect();
        let taken: HashSet<_> = found.values().cloned().collect();
        self.moves.retain(|_, to| !taken.contains(to));
        for (from, to) in found {
            self.moves.insert(origins.get(&from).cloned().unwrap_or(from), to);
        }
        self.moves.retain(|from, to| from != to);
    }

    /// Takes back the moves whose object is still replaced because of a known value: those paired two different objects.
    fn drop_replaced(&mut self) -> Vec<(Address, Address)> {
        let is_known = |change: &Change, path: &Vec<serde_json::Value>| {
            path.first().and_then(|name| name.as_str()).is_some_and(|name| change.after_unknown[name] != true)
        };
        let changes = self.plan.resource_changes.iter();
        let replaced = changes.filter(|c| c.change.replace_paths.iter().any(|path| is_known(&c.change, path)));
        let replaced: HashSet<_> = replaced.map(|change| &change.address).collect();
        self.moves.extract_if(.., |_, to| replaced.contains(to)).collect()
    }
}

/// Adds a move to an unused key for each object that has to make room, such as the one that a list has lost.
fn with_evictions(moves: &Moves, state: &State) -> Moves {
    let stored = state.resources.iter().flat_map(|r| r.instances.iter().map(|instance| r.address(instance.key())));
    let stored: HashSet<_> = stored.collect();
    let displaced = moves.values().filter(|to| stored.contains(to) && !moves.contains_key(to));
    let evict = |address: &Address| (address.clone(), set_aside(address, DISPLACED));
    moves.clone().into_iter().chain(displaced.map(evict)).collect()
}

/// The address with a key that no code declares. It stays in its resource, whose `prevent_destroy` still covers it.
pub fn set_aside(address: &Address, offset: u64) -> Address {
    let key = match &address.key {
        Some(Key::Name(name)) => Key::Name(format!("{name}-{offset}")),
        Some(Key::Index(index)) => Key::Index(index + offset),
        None => Key::Index(offset),
    };
    Address { key: Some(key), ..address.clone() }
}
