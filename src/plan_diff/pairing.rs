//! Finds out which of a plan's destroys and creates are one object, by their values.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde_json::Value;

use crate::model::{Address, Mode};
use crate::terraform::Plan;
use crate::terraform::plan::{Action, ResourceChange};

/// With more candidates than this the match is ambiguous anyway, so no more are looked at.
const MOST_CANDIDATES: usize = 64;

/// A value with its path. Indexes are left out, because a set's order shifts with what is unknown.
pub type Leaf = (String, String);

/// An object in the state, or an instance that the code asks for.
struct Side<'a> {
    change: &'a ResourceChange,
    leaves: BTreeSet<Leaf>,
}

#[derive(Debug, Default)]
pub struct Pairing {
    /// From the state's address to the code's.
    pub certain: BTreeMap<Address, Address>,
    pub doubts: Vec<Doubt>,
}

/// An object that would be destroyed, although the code creates something like it.
#[derive(Debug)]
pub struct Doubt {
    pub from: Address,
    /// The likeliest first.
    pub candidates: Vec<Candidate>,
}

#[derive(Debug)]
pub struct Candidate {
    pub to: Address,
    /// The path, the value in the state, and the one in the code.
    pub differences: Vec<(String, Option<String>, String)>,
}

/// Pairs objects with instances of the same type. `refuted` holds pairs that a plan has shown to be replaced.
pub fn pair(plan: &Plan, refuted: &HashSet<(Address, Address)>) -> Pairing {
    let changes = || plan.resource_changes.iter().filter(|c| c.address.mode == Mode::Managed && c.deposed.is_none());
    let creates_or_destroys =
        |c: &&ResourceChange| matches!(c.change.action(), Some(Action::Create | Action::Delete | Action::Replace));
    let affected: HashSet<_> =
        changes().filter(creates_or_destroys).map(|change| change.address.without_keys()).collect();

    let mut by_type: BTreeMap<&str, (Vec<Side>, Vec<Side>)> = BTreeMap::new();
    for change in changes().filter(|change| affected.contains(&change.address.without_keys())) {
        let (objects, wanted) = by_type.entry(&change.address.type_name).or_default();
        let action = change.change.action();
        if matches!(action, Some(Action::Delete | Action::Replace | Action::Update)) {
            objects.push(Side { change, leaves: leaves(&change.change.before) });
        }
        if matches!(action, Some(Action::Create | Action::Replace | Action::Update))
            && change.change.importing.is_none()
        {
            let mut leaves = leaves(&change.change.after);
            // An update keeps the computed values of whatever object sits at that address now.
            if action == Some(Action::Update) {
                leaves.retain(|(path, _)| is_configured(plan, &change.address, path));
            }
            wanted.push(Side { change, leaves });
        }
    }
    let mut pairing = Pairing::default();
    by_type.values().for_each(|(objects, wanted)| pair_one_type(objects, wanted, refuted, &mut pairing));
    pairing
}

fn pair_one_type(objects: &[Side], wanted: &[Side], refuted: &HashSet<(Address, Address)>, pairing: &mut Pairing) {
    let mut holders: HashMap<&Leaf, Vec<usize>> = HashMap::new();
    for (at, object) in objects.iter().enumerate() {
        object.leaves.iter().for_each(|leaf| holders.entry(leaf).or_default().push(at));
    }
    let holders_of = |leaf| holders.get(leaf).map_or(&[][..], Vec::as_slice);
    let all_objects: Vec<_> = (0..objects.len()).collect();

    // For each object, the instances that may be it, how well they fit, and whether they fit no other object.
    let mut claims: BTreeMap<usize, Vec<(usize, bool, &Side)>> = BTreeMap::new();
    for target in wanted {
        let is_possible =
            |at: &&usize| !refuted.contains(&(objects[**at].change.address.clone(), target.change.address.clone()));
        let rarest = target.leaves.iter().map(holders_of).min_by_key(|holders| holders.len()).unwrap_or(&all_objects);
        let is_equal = |at: &&usize| target.leaves.is_subset(&objects[**at].leaves);
        let mut fitting: BTreeSet<_> =
            rarest.iter().filter(is_possible).filter(is_equal).take(MOST_CANDIDATES).collect();
        if fitting.is_empty() {
            // Other values may have changed with the refactoring, but not the one that the id ends in.
            for leaf in target.leaves.iter().filter(|leaf| holders_of(leaf).len() <= MOST_CANDIDATES) {
                fitting
                    .extend(holders_of(leaf).iter().filter(is_possible).filter(|at| objects[**at].is_named_by(leaf)));
            }
        }
        for &&at in &fitting {
            let fit = target.leaves.intersection(&objects[at].leaves).count();
            claims.entry(at).or_default().push((fit, fitting.len() == 1, target));
        }
    }

    let (mut placed, mut taken) = (HashSet::new(), HashSet::new());
    for (&at, claims) in &mut claims {
        claims.sort_by_key(|(fit, ..)| std::cmp::Reverse(*fit));
        let ((fit, is_sole, target), runner_up) = (claims[0], claims.get(1));
        if is_sole && runner_up.is_none_or(|(next, ..)| *next < fit) {
            let (from, to) = (&objects[at].change.address, &target.change.address);
            placed.insert(at);
            taken.insert(to);
            pairing.certain.extend((from != to).then(|| (from.clone(), to.clone())));
        }
    }

    let is_new =
        |side: &&Side| side.change.change.action() != Some(Action::Update) && !taken.contains(&side.change.address);
    let open: Vec<_> = wanted.iter().filter(is_new).take(MOST_CANDIDATES).collect();
    for (at, object) in objects.iter().enumerate() {
        if placed.contains(&at) || object.change.change.action() == Some(Action::Update) {
            continue;
        }
        let targets =
            claims.get(&at).map_or_else(|| open.clone(), |claims| claims.iter().map(|claim| claim.2).collect());
        let others = targets.into_iter().filter(is_new).filter(|target| target.change.address != object.change.address);
        let mut candidates: Vec<_> = others.map(|target| object.compared_with(target)).collect();
        candidates.sort_by_key(|candidate| candidate.differences.len());
        pairing
            .doubts
            .extend((!candidates.is_empty()).then(|| Doubt { from: object.change.address.clone(), candidates }));
    }
}

impl Side<'_> {
    /// Whether the object's id ends in the value of this top-level argument.
    fn is_named_by(&self, (path, value): &Leaf) -> bool {
        let (id, name) = (self.change.change.before["id"].as_str().unwrap_or_default(), value.trim_matches('"'));
        // A value with separators of its own is more likely the id of a parent.
        !path.contains('.')
            && !name.contains(['/', ':'])
            && id.strip_suffix(name).is_some_and(|start| start.is_empty() || start.ends_with(['/', ':']))
    }

    fn compared_with(&self, target: &Side) -> Candidate {
        let old = |path: &String| {
            let from_here = self.leaves.range((path.clone(), String::new())..);
            from_here
                .take_while(|leaf| leaf.0 == *path)
                .find(|leaf| !target.leaves.contains(leaf))
                .map(|leaf| leaf.1.clone())
        };
        let differences =
            target.leaves.difference(&self.leaves).map(|(path, new)| (path.clone(), old(path), new.clone()));
        Candidate { to: target.change.address.clone(), differences: differences.collect() }
    }
}

/// The scalars of a value. Providers do not keep null, empty, `false` and `0` apart, so those are left out.
fn leaves(value: &Value) -> BTreeSet<Leaf> {
    fn collect(path: &str, value: &Value, found: &mut BTreeSet<Leaf>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| collect(path, item, found)),
            Value::Object(fields) => {
                let dot = if path.is_empty() { "" } else { "." };
                fields.iter().for_each(|(name, field)| collect(&format!("{path}{dot}{name}"), field, found));
            }
            _ if value.is_null() || value == "" || value == false || value == 0 => {}
            _ => _ = found.insert((path.to_owned(), value.to_string())),
        }
    }
    let mut found = BTreeSet::new();
    collect("", value, &mut found);
    found
}

/// Whether the code of the resource sets the argument that `path` starts with.
pub(super) fn is_configured(plan: &Plan, address: &Address, path: &str) -> bool {
    let mut names = address.module.names().into_iter();
    let module =
        names.try_fold(&plan.configuration.root_module, |module, name| Some(&module.module_calls.get(name)?.module));
    let (block, argument) = (address.block(), path.split('.').next().unwrap_or(path));
    let resource = module.and_then(|module| module.resources.iter().find(|resource| resource.address == block));
    resource.is_some_and(|resource| resource.expressions.contains_key(argument))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn paired(changes: &[(&str, Value, Value)]) -> (Vec<String>, Vec<Doubt>) {
        let change = |(address, before, after): &(&str, Value, Value)| {
            let actions = [(before, "delete"), (after, "create")].into_iter().filter(|(value, _)| !value.is_null());
            let actions: Vec<_> = actions.map(|(_, action)| action).collect();
            json!({ "address": address, "change": { "actions": actions, "before": before, "after": after } })
        };
        let plan = json!({ "resource_changes": changes.iter().map(change).collect::<Vec<_>>() });
        let pairing = pair(&serde_json::from_value(plan).unwrap(), &HashSet::new());
        (pairing.certain.iter().map(|(from, to)| format!("{from} {to}")).collect(), pairing.doubts)
    }

    #[test]
    fn a_changed_tag_does_not_hide_an_object_that_its_id_names() {
        let (pairs, _) = paired(&[
            ("t.old[0]", json!({"id": "/g/a", "name": "a", "group": "g", "tags": {"x": "1"}}), Value::Null),
            ("t.old[1]", json!({"id": "/g/b", "name": "b", "group": "g", "tags": {"x": "1"}}), Value::Null),
            ("t.b", Value::Null, json!({"name": "b", "group": "g", "tags": {"x": "2"}})),
            ("u.a", Value::Null, json!({"name": "a", "group": "g", "tags": {"x": "1"}})),
        ]);
        assert_eq!(pairs, ["t.old[1] t.b"]);
    }

    #[test]
    fn twins_and_lookalikes_are_shown_and_not_guessed() {
        let (pairs, doubts) = paired(&[
            ("t.old[0]", json!({"id": "1", "size": 8}), Value::Null),
            ("t.old[1]", json!({"id": "2", "size": 8}), Value::Null),
            ("t.new[0]", Value::Null, json!({"size": 8})),
            ("t.new[1]", Value::Null, json!({"size": 8})),
            ("u.old", json!({"id": "a", "name": "a"}), Value::Null),
            ("u.new", Value::Null, json!({"name": "b"})),
        ]);
        assert_eq!(pairs, [""; 0]);
        assert_eq!(doubts.iter().map(|doubt| doubt.candidates.len()).collect::<Vec<_>>(), [2, 2, 1]);
        assert_eq!(doubts[2].candidates[0].differences, [("name".into(), Some("\"a\"".into()), "\"b\"".into())]);
    }

    #[test]
    fn a_shifted_list_pairs_across_its_own_addresses() {
        let named = |name: &str| json!({ "name": name });
        let (pairs, doubts) = paired(&[
            ("t.n[0]", named("a"), named("b")),
            ("t.n[1]", named("b"), named("c")),
            ("t.n[2]", named("c"), Value::Null),
        ]);
        assert_eq!(pairs, ["t.n[1] t.n[0]", "t.n[2] t.n[1]"]);
        assert!(doubts.is_empty());
    }
}
