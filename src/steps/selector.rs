//! How an `import` block can tell which of a root's states it is being planned against.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::StateAtHand;
use super::code::RewrittenModule;
use crate::model::{Selector, StateSteps};
use crate::secrets::Secrets;
use crate::terraform::read_settings;

/// One for each state: its workspace or, where workspaces repeat, the first variable that differs between them all.
pub fn choose(code: &RewrittenModule, states: &[StateSteps], at_hand: &[StateAtHand]) -> Option<Vec<Selector>> {
    let distinct = |variable: Option<&str>, values: Vec<&String>| {
        let selector = |value: &&String| Selector { variable: variable.map(str::to_owned), value: (*value).clone() };
        (values.iter().collect::<HashSet<_>>().len() == states.len()).then(|| values.iter().map(selector).collect())
    };
    distinct(None, states.iter().map(|state| &state.workspace).collect()).or_else(|| {
        let values: Vec<_> = states.iter().map(|state| variables(&code.module.dir, state, at_hand)).collect();
        let mut names = code.plain_variables();
        names.retain(|name| !Secrets::is_secret_name(name) && !name.ends_with("key"));
        names.sort_by_key(|name| (!["env", "stage"].iter().any(|word| name.contains(word)), *name));
        names.into_iter().find_map(|name| distinct(Some(name), values.iter().filter_map(|set| set.get(name)).collect()))
    })
}

/// The variables that are set to a plain string for this state.
fn variables(root: &Path, state: &StateSteps, at_hand: &[StateAtHand]) -> BTreeMap<String, String> {
    let earlier = state.selected_by.iter().filter_map(|known| Some((known.variable.clone()?, known.value.clone())));
    let files = state.var_files.iter().filter_map(|file| read_settings(&root.join(file)).ok()).flatten();
    let files = files.filter_map(|(name, value)| Some((name, value.as_str()?.to_owned())));
    let given = at_hand.iter().filter(|given| given.is(state)).flat_map(|given| given.vars);
    let given = given.filter_map(|pair| pair.split_once('=')).map(|(name, value)| (name.to_owned(), value.to_owned()));
    earlier.chain(files).chain(given).collect()
}
