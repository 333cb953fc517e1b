//! The packs that a command names, and their schemas.

use crate::base::error::{Error, Result};
use crate::rules::files::major_of;
use crate::rules::{Library, Pack, PackSource, Summary, is_module};
use crate::schema::SchemaSet;
use crate::terraform::SchemaSource;

/// Some of the packs of one provider.
pub struct Selected<'a> {
    pub summary: &'a Summary,
    /// Oldest first, and never empty.
    majors: Vec<u64>,
}

/// The packs that `names` select (`google`, `google/v6`). Without names, those of `--rules` if there are any, else all.
pub fn select<'a>(library: &'a Library, names: &[String]) -> Result<Vec<Selected<'a>>> {
    let mut wanted = Vec::new();
    for name in names {
        let split = name.rsplit_once('/').and_then(|(provider, pack)| Some((provider, Some(major_of(pack)?))));
        let (provider, major) = split.unwrap_or((name, None));
        let unknown = || Error::new(format!("there is no pack for `{name}`"));
        let found = library.named(provider).ok_or_else(|| unknown().hint(library.suggest(provider)))?;
        let named = found.packs.iter().filter(|pack| major.is_none_or(|major| pack.header.major == major));
        if named.clone().next().is_none() {
            let packs: Vec<_> = found.packs.iter().map(PackSource::name).collect();
            return Err(unknown().hint(format!("there are: {}", packs.join(", "))));
        }
        wanted.extend(named.map(PackSource::name));
    }
    let any_on_disk = library.all().flat_map(|provider| &provider.packs).any(|pack| pack.dir.is_some());
    let is_selected = |pack: &&PackSource| match names {
        [] => pack.dir.is_some() || !any_on_disk,
        _ => wanted.contains(&pack.name()),
    };
    let of_provider = |summary: &'a Summary| {
        let majors: Vec<_> = summary.packs.iter().filter(is_selected).map(|pack| pack.header.major).collect();
        (!majors.is_empty()).then_some(Selected { summary, majors })
    };
    Ok(library.all().filter_map(of_provider).collect())
}

impl Selected<'_> {
    /// Takes one item for each pack of the provider, and gives those of the selected packs.
    pub fn pick<T>(&self, all: impl IntoIterator<Item = T>) -> impl Iterator<Item = (&PackSource, T)> {
        self.summary.packs.iter().zip(all).filter(|(file, _)| self.majors.contains(&file.header.major))
    }

    /// The schemas of every major in which the selected packs' rules can fire. `packs` are all of the provider's.
    pub fn schemas(&self, source: &SchemaSource, packs: &[Pack]) -> Result<SchemaSet> {
        if is_module(&self.summary.name) {
            return Ok(SchemaSet::new());
        }
        let rules = self.pick(packs).flat_map(|(_, pack)| &pack.rules);
        let ends = rules.map(|rule| rule.removed.as_ref().unwrap_or(&rule.deprecated).major);
        let majors = self.majors[0].saturating_sub(1)..=ends.fold(self.majors[self.majors.len() - 1], u64::max);
        let wanted = self.pick(packs).flat_map(|(file, pack)| file.old_versions().into_iter().chain(pack.to.clone()));
        source.schema_set(&self.summary.addresses[0], majors, &wanted.collect())
    }
}
