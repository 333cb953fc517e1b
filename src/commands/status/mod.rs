//! `tfhop status`: which providers are behind in which roots, and what each hop would take. Writes nothing.

mod calls;
mod effort;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use rayon::prelude::{IntoParallelIterator, ParallelIterator};
use semver::Version;
use serde::Serialize;

use super::Invocation;
use crate::base::error::Result;
use crate::model::provider_address::{short, type_of};
use crate::project::unit::Concern;
use crate::project::{EntryModule, ModuleId, Project, ProviderUsage};
use crate::registry::{Failure, Registry, Versions};
use crate::releases::Releases;
use crate::rules::{Library, Summary};

const FORMAT_VERSION: u32 = 1;
/// GitHub Actions refuses a larger matrix.
const MOST_JOBS: usize = 256;

#[derive(Debug, Serialize)]
pub struct Overview {
    format_version: u32,
    /// Reusable modules that nothing here calls are listed too.
    roots: Vec<RootStatus>,
    /// For a CI system: one job per `verify --shard`.
    matrix: Matrix,
    notes: Vec<String>,
}

#[derive(Debug, Serialize)]
struct RootStatus {
    path: String,
    reusable: bool,
    providers: Vec<ProviderStatus>,
    /// The calls of downloaded modules.
    modules: Vec<calls::CallStatus>,
}

#[derive(Debug, Serialize)]
struct ProviderStatus {
    name: String,
    address: String,
    /// The constraints of the root and all its modules together.
    constraint: Option<String>,
    locked: Option<Version>,
    /// Where an upgrade would start.
    current: Option<Version>,
    /// The oldest version that the constraint allows. Above `locked`, the constraint was raised without the lock file.
    floor: Option<Version>,
    newest: Option<Version>,
    hops: Vec<HopStatus>,
}

#[derive(Debug, Serialize)]
struct HopStatus {
    major: u64,
    to: Version,
    /// What the hop adds to those before it. `None` if it or an earlier one has no pack.
    effort: Option<effort::Effort>,
    blocked_by: Vec<calls::Blocker>,
}

#[derive(Debug, Serialize)]
struct Matrix {
    include: Vec<Job>,
}

#[derive(Debug, Serialize)]
struct Job {
    name: String,
    shard: String,
}

/// One provider in one entry module.
struct Row<'a> {
    usage: ProviderUsage<'a>,
    /// The provider's address as packs spell it.
    source: String,
    packs: Option<&'a Summary>,
    status: ProviderStatus,
}

/// `providers` are names or addresses, and none means all. `rule_dirs` add to those of the settings.
pub fn run(invocation: &Invocation, providers: &[String], rule_dirs: &[PathBuf], online: bool) -> Result<Overview> {
    let (project, settings) = &invocation.load()?;
    let rule_dirs = [&settings.rules, rule_dirs].concat();
    let library = Library::open(&rule_dirs)?;
    let mut entry_modules = EntryModule::all(project, settings, &invocation.overrides)?;
    entry_modules.sort_by_cached_key(|entry| project.relative(&project.modules[entry.id].dir));
    let mut rows: Vec<_> = entry_modules.iter().flat_map(|entry| rows(project, entry, &library, providers)).collect();

    let registry = Registry::new(online);
    let task = online.then(|| invocation.progress.task("asking for the newest versions"));
    let addresses: BTreeSet<_> = rows.iter().map(|row| row.status.address.clone()).collect();
    let ask = |address: String| (address.clone(), registry.provider_versions(&address));
    let known: BTreeMap<_, _> = addresses.into_par_iter().map(ask).collect();
    rows.iter_mut().for_each(|row| row.find_hops(&known[&row.status.address]));
    let mut failures: Vec<_> = known.into_values().flat_map(|versions| versions.failures).collect();
    let releases = Releases::new(&library, &rule_dirs, &registry, online.then(|| invocation.tools(project, settings)));
    let mut calls = calls::find(project, &entry_modules, &releases, &mut rows)?;
    failures.extend(releases.failures());
    drop(task);
    effort::count(project, settings, &calls, &mut rows)?;

    let mut providers: BTreeMap<ModuleId, Vec<_>> = BTreeMap::new();
    rows.into_iter().for_each(|row| providers.entry(row.usage.entry_module.id).or_default().push(row.status));
    let root = |entry_module: &EntryModule| RootStatus {
        path: project.relative(&project.modules[entry_module.id].dir),
        reusable: !project.modules[entry_module.id].is_root,
        providers: providers.remove(&entry_module.id).unwrap_or_default(),
        modules: calls.remove(&entry_module.id).unwrap_or_default(),
    };
    let roots: Vec<_> = entry_modules.iter().map(root).collect();
    let mut notes = notes(&failures);
    let files = project.modules.iter().flat_map(|module| &module.files);
    let unreadable = files.filter_map(|file| Some((&file.name, file.error()?)));
    notes.extend(unreadable.map(|(name, error)| format!("{name}:{} cannot be read: {error}", error.line)));
    let doubts = project.doubts.iter().filter(|doubt| doubt.concern == Concern::Every).map(|doubt| &doubt.finding);
    notes.extend(doubts.map(|finding| format!("{}:{}: {}", finding.file, finding.line, finding.message)));
    Ok(Overview { format_version: FORMAT_VERSION, matrix: matrix(&roots), roots, notes })
}

/// A row for each of the wanted providers that the entry module requires or locks.
fn rows<'a>(project: &Project, entry_module: &'a EntryModule, library: &'a Library, wanted: &[String]) -> Vec<Row<'a>> {
    let required = entry_module.requirements(project).map(|(_, required)| entry_module.address(required));
    let addresses = required.chain(entry_module.lock.entries().map(|entry| entry.address.clone()));
    let sources: BTreeSet<_> = addresses.map(|address| short(&address).to_owned()).collect();
    let row = |source: String| {
        let usage = entry_module.usage(project, std::slice::from_ref(&source))?;
        let packs = library.find(&source);
        let name = type_of(&source).to_owned();
        let is_named = |wanted: &String| [&name, &source].contains(&wanted) || packs.is_some_and(|p| p.name == *wanted);
        if source.contains("/builtin/") || !(wanted.is_empty() || wanted.iter().any(is_named)) {
            return None;
        }
        let oldest_major = packs.and_then(|packs| Some(packs.packs.first()?.header.major.saturating_sub(1)));
        let status = ProviderStatus {
            name,
            address: usage.addresses.first()?.clone(),
            constraint: Some(usage.constraint.canonical()).filter(|text| !text.is_empty()),
            locked: usage.locked.clone(),
            current: usage.current(oldest_major),
            floor: usage.constraint.floor(),
            newest: None,
            hops: Vec::new(),
        };
        Some(Row { usage, source, packs, status })
    };
    sources.into_iter().filter_map(row).collect()
}

impl Row<'_> {
    /// One hop for each later major that has a release; or, where no source answered, that has a pack.
    fn find_hops(&mut self, versions: &Versions) {
        let releases = versions.found.iter().filter(|version| version.pre.is_empty());
        self.status.newest = releases.clone().max().cloned();
        let Some(current) = &self.status.current else { return };
        let packs = self.packs.iter().flat_map(|summary| &summary.packs).map(|pack| &pack.header);
        let newest_major = self.status.newest.as_ref().map_or(u64::MAX, |newest| newest.major);
        let checked = packs.map(|pack| pack.to.clone().unwrap_or(Version::new(pack.major, 0, 0)));
        let targets = checked.filter(|version| version.major <= newest_major).chain(releases.cloned());
        let targets: BTreeMap<_, _> = targets.filter(|to| to.major > current.major).map(|to| (to.major, to)).collect();
        let hop = |(major, to)| HopStatus { major, to, effort: None, blocked_by: Vec::new() };
        self.status.hops = targets.into_iter().map(hop).collect();
    }
}

/// A note for each failed request, and a single one for all that failed because tfhop is offline.
fn notes(failures: &[Failure]) -> Vec<String> {
    let is_offline = |failure: &&Failure| matches!(failure, Failure::Offline(_) | Failure::Unreachable { .. });
    let cause_of = |failure: &Failure| match failure {
        Failure::Offline(_) => "no registry was asked".to_owned(),
        other => other.to_string(),
    };
    let causes: BTreeSet<_> = failures.iter().filter(is_offline).map(cause_of).collect();
    let causes = causes.into_iter().reduce(|all, cause| format!("{all}; {cause}"));
    let offline = causes.map(|causes| format!("Offline: {causes}. Hops go as far as the rule packs do."));
    let others: BTreeSet<_> = failures
        .iter()
        .filter(|failure| !is_offline(failure))
        .map(|f| format!("{}.", f.to_string().trim_end_matches('.')))
        .collect();
    offline.into_iter().chain(others).collect()
}

/// The CI jobs. They share the roots out in the same way as `verify --shard`.
fn matrix(all: &[RootStatus]) -> Matrix {
    let roots: Vec<_> = all.iter().filter(|root| !root.reusable).collect();
    let jobs = roots.len().clamp(1, MOST_JOBS);
    let job = |index: usize| {
        let paths: Vec<_> = roots.iter().skip(index).step_by(jobs).map(|root| root.path.as_str()).collect();
        Job {
            name: if paths.is_empty() { ".".to_owned() } else { paths.join(", ") },
            shard: format!("{}/{jobs}", index + 1),
        }
    };
    Matrix { include: (0..jobs).map(job).collect() }
}
