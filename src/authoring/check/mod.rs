//! `tfhop rules check`: are a pack's rules sound, and do they answer for every breaking change?

pub mod account;
mod outline;
mod sources;
mod targets;
mod text;

use std::collections::BTreeSet;

use rayon::prelude::*;
use semver::Version;
use serde::Serialize;

use self::account::{Account, Status};
use self::outline::Outline;
use crate::base::error::Result;
use crate::rules::{Library, Origin, Pack, PackSource, Problem, Rule, Summary, in_order};
use crate::schema::{self, ChangeKind, Schema, SchemaSet, Subject};
use crate::terraform::SchemaSource;

#[derive(Debug, Serialize)]
pub struct Report {
    pub format_version: u32,
    pub packs: Vec<Checked>,
}

#[derive(Debug, Serialize)]
pub struct Checked {
    pub pack: String,
    pub rules: usize,
    pub drafts: usize,
    /// Rules that say `unchecked`.
    pub unchecked: usize,
    /// Whether the pack has a `changes.tsv`.
    pub listed: bool,
    pub rewritten: usize,
    pub flagged: usize,
    pub harmless: usize,
    pub unaccounted: usize,
    /// Of the rewritten changes: lists that became sets or the reverse, which need no rule.
    pub rewritten_by_engine: usize,
    /// Of the rewritten changes: those whose rule is a `remove`.
    pub rewritten_by_removal: usize,
    /// The versions whose schemas the paths were held against.
    pub schemas: Vec<Version>,
    /// Old versions that the pack covers and that were not at hand, so that only what rules write was checked.
    pub missing_schemas: BTreeSet<Version>,
    pub problems: Vec<Problem>,
    pub changes: Vec<Account>,
}

impl Report {
    pub fn passed(&self) -> bool {
        self.packs.iter().all(|pack| pack.problems.is_empty() && pack.unaccounted == 0)
    }
}

impl Checked {
    /// The percentage of argument and attribute changes that are rewritten, of those that are not harmless.
    pub fn share(&self, with_engine: bool) -> Option<usize> {
        let counted = self.changes.iter().filter(|account| {
            !account.whole_type && account.status != Status::Harmless && (with_engine || account.by != Some("engine"))
        });
        let rewritten = counted.clone().filter(|account| account.status == Status::Rewritten).count();
        (100 * rewritten).checked_div(counted.count())
    }
}

pub fn run(library: &Library, names: &[String], source: &SchemaSource) -> Result<Report> {
    let mut checked = Vec::new();
    for (provider, chosen) in library.select(names)? {
        let (packs, mut problems): (Vec<_>, Vec<_>) = provider.packs.par_iter().map(|pack| pack.load(true)).unzip();
        let schema_set = schema_set(source, provider, &chosen, &packs)?;
        for (index, (pack, file)) in packs.iter().zip(&provider.packs).enumerate() {
            if chosen.iter().any(|chosen| chosen.header.major == pack.major) {
                let against = Against { pack, packs: &packs, schema_set: &schema_set };
                checked.push(against.check(file, std::mem::take(&mut problems[index])));
            }
        }
    }
    Ok(Report { format_version: 1, packs: checked })
}

/// The schemas of every major in which the chosen packs' rules can fire.
pub(super) fn schema_set(
    source: &SchemaSource,
    provider: &Summary,
    chosen: &[&PackSource],
    packs: &[Pack],
) -> Result<SchemaSet> {
    let majors = || chosen.iter().map(|pack| pack.header.major);
    let rules = packs.iter().filter(|pack| majors().any(|major| major == pack.major)).flat_map(|pack| &pack.rules);
    let last = rules.map(|rule| rule.removed.as_ref().unwrap_or(&rule.deprecated).major).chain(majors()).max();
    let wanted = chosen.iter().flat_map(|pack| pack.old_versions().into_iter().chain(pack.header.to.clone())).collect();
    let first = majors().min().unwrap_or(0).saturating_sub(1);
    source.schema_set(&provider.addresses[0], first..=last.unwrap_or(first), &wanted)
}

struct Against<'a> {
    pack: &'a Pack,
    /// All of the provider's.
    packs: &'a [Pack],
    schema_set: &'a SchemaSet,
}

impl<'a> Against<'a> {
    fn check(&self, file: &PackSource, mut problems: Vec<Problem>) -> Checked {
        let pack = self.pack;
        let (known, missing): (Vec<_>, Vec<_>) =
            file.old_versions().into_iter().partition(|v| self.schema_set.contains_key(v));
        let has_old = !known.is_empty();
        let schemas =
            self.schema_set.keys().filter(|version| has_old && version.major + 1 >= pack.major).cloned().collect();
        if has_old {
            // A rule may be about a path that only the missing version has.
            let sources = || if missing.is_empty() { sources::check(self) } else { Vec::new() };
            let (sources, targets) = rayon::join(sources, || targets::check(self, missing.is_empty()));
            problems.extend(sources.into_iter().chain(targets).chain(self.unlisted(file)));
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
            unaccounted: count(Status::Unaccounted),
            rewritten_by_engine: by("engine"),
            rewritten_by_removal: by("remove"),
            schemas,
            missing_schemas: missing.into_iter().filter(|_| has_old).collect(),
            problems,
            changes,
        }
    }

    /// A list that lacks a change would make the accounts prove nothing.
    fn unlisted(&self, file: &PackSource) -> Option<Problem> {
        let (from, to) = (self.pack.from.as_ref()?, self.pack.to.as_ref()?);
        let changes = schema::changes(std::slice::from_ref(self.schema_set.get(from)?), self.schema_set.get(to)?);
        let sort = std::mem::discriminant::<ChangeKind>;
        let mut missing = changes.iter().filter(|change| {
            !self.pack.changes.iter().any(|listed| {
                (listed.subject, &listed.path, &listed.type_name) == (change.subject, &change.path, &change.type_name)
                    && sort(&listed.kind) == sort(&change.kind)
            })
        });
        let first = missing.next()?;
        let message = format!("the list lacks `{}` ({}) and {} more", first.address(), first.kind, missing.count());
        let advice = format!("run `tfhop rules draft --provider {} --from {from} --to {to}`", file.provider);
        Some(file.changes_origin().unwrap_or_else(|| Origin::new(file.name(), 0)).problem(message, advice))
    }

    /// From the major before the pack's on, oldest first.
    fn schemas(&self, keep: impl Fn(&Version) -> bool) -> impl Iterator<Item = &'a Schema> {
        let major = self.pack.major;
        self.schema_set.iter().filter(move |(version, _)| version.major + 1 >= major && keep(version)).map(|(_, s)| s)
    }

    /// Every path that the type has in any version.
    fn outline(&self, subject: Subject, pattern: &str) -> Outline<'a> {
        let types = self.schemas(|_| true).flat_map(|schema| schema.matching(subject, pattern));
        Outline::of(types.map(|(_, block)| block))
    }
}

/// A type's rules in the order in which the engine runs them.
fn rules_of<'a>(packs: &'a [Pack], subject: Subject, name: &str) -> impl Iterator<Item = &'a Rule> + use<'a> {
    let all = packs.iter().flat_map(|pack| &pack.rules).map(|rule| &**rule);
    in_order(all.filter(|rule| rule.applies_to(subject, name))).into_iter()
}
