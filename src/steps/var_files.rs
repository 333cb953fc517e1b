//! Reads the variable files that a root's record names. They may lie anywhere, so the project has not loaded them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::base::paths::relative;
use crate::model::StateSteps;
use crate::terraform::read_settings;

/// The variables that a state's files set to a plain string.
pub fn strings(root: &Path, state: &StateSteps) -> impl Iterator<Item = (String, String)> {
    let values = state.var_files.iter().filter_map(|file| read_settings(&root.join(file)).ok()).flatten();
    values.filter_map(|(name, value)| Some((name, value.as_str()?.to_owned())))
}

/// The files that lie beside those of `states` and that none of them uses. Each may belong to another state.
pub fn unused(root: &Path, states: &[StateSteps]) -> BTreeSet<String> {
    let used: BTreeSet<_> = states.iter().flat_map(|state| &state.var_files).collect();
    let dirs: BTreeSet<_> = used.iter().filter_map(|file| Some(root.join(file).parent()?.to_owned())).collect();
    let beside = dirs.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| relative(root, &entry.path()));
    let needs_option = |file: &String| {
        let name = file.trim_end_matches(".json");
        name.ends_with(".tfvars") && !name.ends_with(".auto.tfvars") && name != "terraform.tfvars"
    };
    beside.filter(|file| needs_option(file) && !used.contains(file)).collect()
}
