//! Makes the old code select the old releases of its modules, so that its plan can serve as the baseline.

use std::collections::BTreeMap;

use semver::Version;

use super::old::OldConfiguration;
use crate::base::error::{Error, Result};
use crate::hcl::quote;
use crate::model::{Constraint, ModuleSource, SourceKind};
use crate::project::{ModuleId, Project, calls_in};

/// Terraform merges override files in the order of their names.
const FILE_NAME: &str = "zz-tfhop-baseline_override.tf";

impl OldConfiguration {
    /// `moves` has each call's module and name, and the releases that it goes from and to. An old constraint that allows
    /// both may get the new one from `init`, and the baseline would then hide all that this release changes.
    pub fn pin_calls<'m>(
        &mut self,
        project: &Project,
        moves: impl IntoIterator<Item = (ModuleId, &'m str, &'m Version, &'m Version)>,
    ) -> Result<()> {
        let Some(tree) = &mut self.tree else { return Ok(()) };
        let mut by_module: BTreeMap<_, Vec<_>> = BTreeMap::new();
        moves.into_iter().for_each(|(id, name, from, to)| by_module.entry(id).or_default().push((name, from, to)));
        for (id, moves) in by_module {
            let dir = &project.modules[id].dir;
            let calls = calls_in(&tree.files, dir).map_err(|error| Error::io("read", dir, error))?;
            let pin = |(name, from, to): (&str, &Version, &Version)| {
                let mut names = project.modules[id].names_of_call(name).into_iter();
                let call = names.find_map(|name| calls.iter().find(|call| call.name == name))?;
                let source = ModuleSource::parse(&call.source)?;
                let allowed = Constraint::parse(call.version.as_deref().unwrap_or_default()).ok()?;
                (source.kind == SourceKind::Registry && allowed.allows(from) && allowed.allows(to))
                    .then(|| format!("module {} {{\n  version = \"{from}\"\n}}\n", quote(&call.name)))
            };
            let pins = String::from_iter(moves.into_iter().filter_map(pin));
            tree.files.0.extend((!pins.is_empty()).then(|| (dir.join(FILE_NAME), Some(pins.into_bytes().into()))));
        }
        Ok(())
    }
}
