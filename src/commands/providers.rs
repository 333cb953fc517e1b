//! Finds the provider that the user means by a name.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::base::error::{Error, Result};
use crate::model::provider_address::type_of;
use crate::project::Project;
use crate::rules::{Dependency, Library};

/// The provider with its packs. One that has no pack is found only if the project uses it.
pub fn find(library: &Library, project: &Project, name: &str) -> Result<Arc<Dependency>> {
    if let Some(summary) = library.find(name) {
        return Ok(summary.load()?);
    }
    let used = project.modules.iter().flat_map(|module| &module.providers).filter_map(|required| {
        let type_name = type_of(&required.source);
        let host = required.host.as_ref().filter(|_| !required.is_any_of(std::slice::from_ref(&required.source)));
        let address = host.map_or_else(|| required.source.clone(), |host| format!("{host}/{}", required.source));
        [type_name, &required.local_name, &required.source, &address].contains(&name).then_some((address, type_name))
    });
    let used: BTreeMap<_, _> = used.collect();
    match used.first_key_value() {
        None => Err(Error::new(format!("unknown provider `{name}`: it has no rule pack, and no module here uses it"))
            .hint(library.suggest(name))),
        Some((address, _)) if used.len() == 1 => match library.find(address) {
            Some(summary) => Ok(summary.load()?),
            None => Ok(Dependency::without_packs(address)),
        },
        Some(_) => Err(Error::new(format!("`{name}` could be any of {}", Vec::from_iter(used.into_keys()).join(", ")))
            .hint("Give --provider one of these.")),
    }
}
