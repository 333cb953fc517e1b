//! `tfhop rules check`: whether a pack's rules fit the schemas, and whether they cover every breaking change.

pub(super) mod account;
mod module;
mod outline;
mod report;
mod sources;
mod targets;

use std::path::Path;
use std::slice;

use semver::Version;

use self::account::Status;
use self::outline::Outline;
use super::repository::{self, Repository};
use super::selected::{Selected, select};
use crate::base::error::{Error, Result};
use crate::rules::{Library, Origin, Pack, PackSource, Problem, Rule, all_rules, in_order, is_module};
use crate::schema::{self, Aspect, ChangeKind, Schema, SchemaSet, Subject};
use crate::terraform::SchemaSource;

pub use self::report::{Checked, Report};

/// `repository` is the git repository of the one module that `names` select.
pub fn run(library: &Library, names: &[String], source: &SchemaSource, repository: Option<&Path>) -> Result<Report> {
    let (mut packs, selected) = (Vec::new(), select(library, names)?);
    if repository.is_some() && !matches!(&selected[..], [only] if is_module(&only.summary.name)) {
        return Err(Error::new("--repository is for the packs of one module").hint("Name that module."));
    }
    for selected in selected {
        packs.extend(of_provider(&selected, source, repository)?);
    }
    Ok(Report { format_version: 1, packs })
}

pub(super) fn of_provider(
    selected: &Selected,
    source: &SchemaSource,
    repository: Option<&Path>,
) -> Result<Vec<Checked>> {
    let (packs, problems): (Vec<_>, Vec<_>) = selected.summary.packs.iter().map(|pack| pack.load(true)).unzip();
    let mut schema_set = selected.schemas(source, &packs)?;
    if let Some(mut repository) = repository.map(Repository::open).transpose()? {
        for version in selected.pick(&packs).flat_map(|(_, pack)| pack.from.iter().chain(&pack.to)) {
            repository = repository.with_unreleased(version);
            schema_set.insert(version.clone(), repository.interface(version)?);
        }
    }
    let schema_set = &schema_set;
    let loaded = selected.pick(packs.iter().zip(problems));
    Ok(loaded
        .map(|(file, (pack, problems))| PackCheck { pack, packs: &packs, schema_set }.check(file, problems))
        .collect())
}

/// One pack, and what it is checked against.
struct PackCheck<'a> {
    pack: &'a Pack,
    /// All packs of the provider.
    packs: &'a [Pack],
    schema_set: &'a SchemaSet,
}

impl<'a> PackCheck<'a> {
    /// `problems` are those that loading the pack found.
    fn check(&self, file: &PackSource, mut problems: Vec<Problem>) -> Checked {
        let pack = self.pack;
        let (known, missing): (Vec<_>, Vec<_>) =
            file.old_versions().into_iter().partition(|v| self.schema_set.contains_key(v));
        let has_old = !known.is_empty();
        let schemas =
            self.schema_set.keys().filter(|version| has_old && version.major + 1 >= pack.major).cloned().collect();
        if has_old {
            if is_module(&file.provider) {
                problems.extend(self.ends().into_iter().flat_map(|(old, new)| module::check(pack, old, new)));
            } else {
                // A rule may be about a path that only the missing version has.
                if missing.is_empty() {
                    problems.extend(sources::check(self));
                }
                problems.extend(targets::check(self, missing.is_empty()));
            }
            problems.extend(self.unlisted(file));
            problems.sort();
            problems.dedup();
        }
        let changes = account::accounts(pack, self.packs);
        let count = |status| changes.iter().filter(|account| account.status == status).count();
        let by = |keyword| changes.iter().filter(|account| account.by == Some(keyword)).count();
        Checked {
            pack: file.name(),
            rules: pack.rules.len(),
            drafts: pack.rules.iter().filter(|rule| rule.draft).count(),
            unchecked: pack.rules.iter().filter(|rule| rule.unchecked).count(),
            listed: file.changes_origin().is_some(),
            rewritten: count(Status::Rewritten),
            flagged: count(Status::Flagged),
            harmless: count(Status::Harmless),
            drift: count(Status::Drift),
            unaccounted: count(Status::Unaccounted),
            rewritten_by_engine: by("engine"),
            rewritten_by_removal: by("remove"),
            schemas,
            missing_schemas: missing.into_iter().filter(|_| has_old).collect(),
            problems,
            changes,
        }
    }

    /// The schemas of the pack's `from` and `to`.
    fn ends(&self) -> Option<(&'a Schema, &'a Schema)> {
        self.schema_set.get(self.pack.from.as_ref()?).zip(self.schema_set.get(self.pack.to.as_ref()?))
    }

    /// Finds the changes that `changes.tsv` lacks, for which no rule would otherwise be asked.
    fn unlisted(&self, file: &PackSource) -> Option<Problem> {
        let (from, to) = (self.pack.from.as_ref()?, self.pack.to.as_ref()?);
        let (changes, flag) = match (self.ends()?, is_module(&file.provider)) {
            ((old, new), true) => (repository::changes(old, new, self.pack), "--repository DIR --module"),
            ((old, new), false) => (schema::changes(slice::from_ref(old), new), "--provider"),
        };
        let mut missing = changes.iter().filter(|change| {
            !self.pack.changes.iter().any(|listed| {
                (listed.subject, &listed.path, &listed.type_name) == (change.subject, &change.path, &change.type_name)
                    && is_same_kind(&listed.kind, &change.kind)
            })
        });
        let first = missing.next()?;
        let message = format!("the list lacks `{}` ({}) and {} more", first.address(), first.kind, missing.count());
        let advice = format!("run `tfhop rules draft {flag} {} --from {from} --to {to}`", file.provider);
        Some(file.changes_origin().unwrap_or_else(|| Origin::new(file.name(), 0)).problem(message, advice))
    }

    /// The schemas that `keep` accepts, from the major before the pack's onwards, oldest first.
    fn schemas(&self, keep: impl Fn(&Version) -> bool) -> impl Iterator<Item = &'a Schema> {
        let major = self.pack.major;
        self.schema_set.iter().filter(move |(version, _)| version.major + 1 >= major && keep(version)).map(|(_, s)| s)
    }

    /// A type's rules from all packs, in the order in which the engine runs them.
    fn rules_of(&self, subject: Subject, name: &str) -> impl Iterator<Item = &'a Rule> + use<'a> {
        in_order(all_rules(self.packs).filter(|rule| rule.applies_to(subject, name))).into_iter()
    }

    /// Every path that the type has in any version.
    fn outline(&self, subject: Subject, pattern: &str) -> Outline<'a> {
        let types = self.schemas(|_| true).flat_map(|schema| schema.matching(subject, pattern));
        Outline::of(types.map(|(_, block)| block))
    }
}

/// An author who read the source may have a better row for what leaving an argument out now means.
fn is_same_kind(listed: &ChangeKind, found: &ChangeKind) -> bool {
    listed.word() == found.word() || [listed, found].iter().all(|kind| kind.aspect() == Aspect::Omission)
}
