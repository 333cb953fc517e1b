//! Moves as blocks or as commands.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::search::{Moves, PARKED, Search, set_aside};
use crate::base::shell::quote;
use crate::model::Address;
use crate::steps::blocks::Block;
use crate::steps::{Feature, script};

pub const SCRIPT: &str = "tfhop-moves.sh";

/// The blocks that serve all of a root's states. `None` if the states need moves that contradict each other.
pub fn blocks(searches: &[Search]) -> Option<Vec<Block>> {
    let (mut all, mut origins) = (Moves::new(), HashMap::new());
    for (from, to) in searches.iter().flat_map(|search| &search.moves) {
        if all.insert(from.clone(), to.clone()).is_some_and(|other| other != *to)
            || origins.insert(to, from).is_some_and(|other| other != from)
        {
            return None;
        }
    }
    let mut declared =
        searches.iter().flat_map(|search| &search.plan.resource_changes).filter(|c| !c.change.after.is_null());
    if declared.any(|change| all.contains_key(&change.address)) {
        return None;
    }

    // Where all instances of a resource go to one place and keep their keys, one block says so.
    let resource_of = |address: &Address| Address { key: None, ..address.clone() };
    let mut destinations: BTreeMap<Address, HashSet<Option<Address>>> = BTreeMap::new();
    for resource in searches.iter().flat_map(|search| &search.state.resources) {
        for from in resource.instances.iter().map(|instance| resource.address(instance.key())) {
            let to = all.get(&from).filter(|to| to.key == from.key).map(resource_of);
            destinations.entry(resource_of(&from)).or_default().insert(to);
        }
    }
    let mut arrivals: HashMap<Address, HashSet<Address>> = HashMap::new();
    all.iter().for_each(|(from, to)| _ = arrivals.entry(resource_of(to)).or_default().insert(resource_of(from)));
    let still_declared: HashSet<_> =
        searches.iter().flat_map(|s| &s.plan.resource_changes).map(|c| resource_of(&c.address)).collect();
    let collapse = |(from, to): (&Address, &Address)| {
        let together = destinations
            .get(&resource_of(from))
            .is_some_and(|places| *places == HashSet::from([Some(resource_of(to))]))
            && arrivals[&resource_of(to)].len() == 1
            && !still_declared.contains(&resource_of(from));
        if together { (resource_of(from), resource_of(to)) } else { (from.clone(), to.clone()) }
    };
    let moves: Moves = all.iter().map(collapse).collect();
    Some(moves.iter().map(|(from, to)| Block::moved(from, to, Feature::Moved)).collect())
}

/// The moves in an order in which each destination is free when its turn comes.
pub fn ordered(moves: &Moves) -> Vec<(Address, Address)> {
    let (mut waiting, mut order) = (moves.clone(), Vec::new());
    while let Some((first, mut to)) = waiting.pop_first() {
        let mut chain = vec![(first.clone(), to.clone())];
        while let Some(next) = waiting.remove(&to) {
            chain.push((std::mem::replace(&mut to, next.clone()), next));
        }
        if to == first {
            let parked = set_aside(&first, PARKED);
            chain[0].0 = parked.clone();
            order.push((first, parked));
        }
        order.extend(chain.into_iter().rev());
    }
    order
}

/// The `state mv` commands for each state, as a shell script.
pub fn script<'a>(searches: &[Search<'a>]) -> String {
    let case = |search: &Search<'a>| {
        let mv = |(from, to): (Address, Address)| {
            format!(r#""$terraform" state mv {} {}"#, quote(&from.to_string()), quote(&to.to_string()))
        };
        // Unlike an import, a move within a list cannot tell whether it has been made.
        let unchanged = format!(
            r#"[ "$(field serial)" = {} ] || {{ echo 'The state has changed. Run tfhop moves again.' >&2; exit 1; }}"#,
            search.state.serial
        );
        let lines = [unchanged].into_iter().chain(ordered(&search.moves).into_iter().map(mv));
        ((search.target.workspace.as_str(), search.state.lineage.as_str()), lines.collect())
    };
    let purpose = "# Moves, written by tfhop. Run this once for each state, after `init` and with its workspace selected,\n\
        # and before any apply of this code. Then delete it.\n";
    let target = searches[0].target;
    let program = if target.launcher.is_some() { script::TERRAGRUNT } else { target.terraform.name() };
    script::assemble(purpose, program, target.is_encrypted(), searches.iter().map(case).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_destination_is_free_when_its_turn_comes() {
        let at = |index: usize| format!("t.n[{index}]").parse::<Address>().unwrap();
        // A shift down, a shift up, and a swap.
        let moves: Moves = [(1, 0), (2, 1), (3, 4), (4, 5), (6, 7), (7, 6)].map(|(from, to)| (at(from), at(to))).into();
        let mut state: Moves = moves.keys().map(|from| (from.clone(), from.clone())).collect();
        for (from, to) in ordered(&moves) {
            let object = state.remove(&from).unwrap();
            assert_eq!(state.insert(to, object), None);
        }
        assert_eq!(state.into_iter().map(|(to, from)| (from, to)).collect::<Moves>(), moves);
    }
}
