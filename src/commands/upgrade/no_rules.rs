//! `--no-rules`: a hop's list of changes, derived from the schemas of its two ends.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Run;
use crate::base::error::{Error, Result};
use crate::model::Level;
use crate::report::Report;
use crate::rules::{Dependency, Hop, Pack};
use crate::schema::{self, ChangeKind};
use crate::terraform::{Options, SchemaSource, Terraform};

impl Run<'_> {
    /// Puts a pack without rules in place of the provider's, so that each use of a change becomes a finding.
    pub(super) fn derive_pack(&self, hop: &mut Hop, report: &mut Report) -> Result<()> {
        let Dependency { name, addresses, .. } = &*hop.provider;
        let named = self.invocation.overrides.terraform.as_deref().or(self.settings.terraform.as_deref());
        let terraform = match (self.options.level, &self.options.schemas) {
            (Level::None, None) => {
                return Err(Error::new("--no-rules needs two schemas, and --no-verify runs no Terraform to get them")
                    .hint("Use --validate-only, which needs no credentials, or give --schemas DIR."));
            }
            (Level::None, Some(_)) => None,
            _ => Some(Terraform::find(named, &self.project.dir, Options::DEFAULT_TIMEOUT)?),
        };
        let source =
            SchemaSource { dir: self.options.schemas.clone(), terraform, progress: self.invocation.progress.clone() };
        let required = || self.project.modules.iter().flat_map(|module| &module.providers);
        let in_use = |address: &&String| required().any(|one| one.is_any_of(std::slice::from_ref(address)));
        let starts: BTreeSet<_> =
            hop.modules.values().map(|start| &start.from).filter(|from| **from < hop.to).collect();

        let mut changes = BTreeSet::new();
        for address in addresses.iter().filter(in_use).filter(|_| !starts.is_empty()) {
            let old_schema = |from| {
                source.schema(address, from).map_err(|error| match error.hint {
                    Some(_) => error,
                    None => error.hint("If that is not the version in use, name it with --from."),
                })
            };
            let old_schemas = starts.iter().copied().map(old_schema).collect::<Result<Vec<_>>>()?;
            changes.extend(schema::changes(&old_schemas, &source.schema(address, &hop.to)?));
        }
        // With no pack to say which of them matter, these would be a finding on most blocks. The plan shows those that do.
        changes.retain(|change| !change.kind.is_behaviour() || matches!(change.kind, ChangeKind::Default { .. }));
        report.notes.push(format!(
            "No rules were used for {name}: its schemas show {} breaking changes, and each use of one is a finding. \
             They do not show changed defaults or values; only the plan does.",
            changes.len()
        ));
        let pack =
            Pack { major: hop.to.major, derived: true, changes: changes.into_iter().collect(), ..Pack::default() };
        hop.provider = Arc::new(Dependency { name: name.clone(), addresses: addresses.clone(), packs: vec![pack] });
        Ok(())
    }
}
