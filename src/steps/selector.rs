//! How an `import` block can tell which of a root's states it is being planned against.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::code::RewrittenModule;
use super::{KnownState, RootInput, var_files};
use crate::analysis::SecretSources;
use crate::model::{Selector, StateSteps};
use crate::secrets::reads_as_secret;

/// A selector for each state: its workspace or, where workspaces repeat, the first variable that differs between them
/// all.
pub fn choose(code: &RewrittenModule, states: &[StateSteps], input: &RootInput) -> Option<Vec<Selector>> {
    let (known, hosted) = (&input.states, input.hosted.as_ref());
    let distinct = |variable: Option<&str>, values: Vec<&String>| {
        let selector = |value: &&String| Selector {
            variable: variable.map(str::to_owned),
            value: (*value).clone(),
            full_name: hosted.map(|hosted| hosted.full_name(value)).filter(|full| variable.is_none() && full != *value),
        };
        (values.iter().collect::<HashSet<_>>().len() == states.len()).then(|| values.iter().map(selector).collect())
    };
    distinct(None, states.iter().map(|state| &state.workspace).collect()).or_else(|| {
        let values: Vec<_> = states.iter().map(|state| variables(code, state, known)).collect();
        let (project, root) =
            (code.project, code.project.modules.iter().position(|module| module.dir == code.module.dir)?);
        let sources =
            Vec::from_iter(project.sources_of(root).map(|id| RewrittenModule::new(project, &project.modules[id], &[])));
        let mut names = Vec::from_iter(sources.iter().chain([code]).flat_map(RewrittenModule::plain_variables));
        // The variable's values are written into the code, so anything that may be a key is ruled out too.
        let mut secrets = SecretSources::of_root(project, root);
        values.iter().flatten().for_each(|(name, value)| secrets.add_variable(name, &value[..].into()));
        let is_secret = |name: &str, value: Value| secrets.are_in(&value) || reads_as_secret(name, &value);
        names.retain(|&name| {
            !name.ends_with("key")
                && !values.iter().filter_map(|set| set.get(name)).any(|v| is_secret(name, v[..].into()))
        });
        names.sort_by_key(|name| (!["env", "stage"].iter().any(|word| name.contains(word)), *name));
        names.into_iter().find_map(|name| distinct(Some(name), values.iter().filter_map(|set| set.get(name)).collect()))
    })
}

/// The variables that are set to a plain string for this state.
fn variables(code: &RewrittenModule, state: &StateSteps, known: &[KnownState]) -> BTreeMap<String, String> {
    let earlier = state.selected_by.iter().filter_map(|known| Some((known.variable.clone()?, known.value.clone())));
    let given = known.iter().filter(|given| given.is(state)).flat_map(|given| given.vars);
    let given = given.filter_map(|pair| pair.split_once('=')).map(|(name, value)| (name.to_owned(), value.to_owned()));
    earlier.chain(var_files::strings(&code.module.dir, state)).chain(given).collect()
}
