//! Which rules the settings select.

use crate::base::error::{Error, Result};
use crate::project::settings::{Settings, globs};
use crate::rules::{Hop, Library, ModuleHop, Selection};

/// The rules that the settings ask for.
pub fn from_settings(settings: &Settings) -> Result<Selection> {
    Ok(Selection {
        required_only: settings.required_only,
        adopt_defaults: settings.adopt_defaults,
        only: globs(&settings.only)?,
        skip: globs(&settings.skip)?,
        prepare: None,
    })
}

/// Refuses a pattern of `only` or `skip` that is mistyped, because the run would then do what it was told not to.
pub fn check_patterns(library: &Library, hops: &[Hop], module_hops: &[ModuleHop], settings: &Settings) -> Result<()> {
    for pattern in settings.only.iter().chain(&settings.skip) {
        // One settings file serves the runs for every provider.
        let owner = pattern.split('/').next().unwrap_or_default();
        let is_for_another = library.find(owner).is_some() && hops.iter().all(|hop| hop.provider.name != owner);
        let is_for_a_module = library.all().any(|packs| packs.name.starts_with(&format!("{owner}/")))
            || module_hops.iter().any(|hop| hop.dependency.name.split('/').next() == Some(owner));
        if is_for_another || is_for_a_module || owner == "tfhop" || owner.contains(['*', '?', '[', '{']) {
            continue;
        }
        let glob = globset::Glob::new(pattern)?.compile_matcher();
        let mut rules = hops.iter().flat_map(|hop| &hop.provider.packs).flat_map(|pack| &pack.rules);
        if !hops.is_empty() && !rules.any(|rule| glob.is_match(rule.id.as_str())) {
            return Err(Error::new(format!("`{pattern}` matches no rule"))
                .hint("An id reads PROVIDER/vMAJOR/TYPE.PATH, and `*` is a wildcard. `tfhop rules list` shows them."));
        }
    }
    Ok(())
}
