//! `tfhop rules test`: runs a pack's fixtures and generated examples through the engine, and past real providers.

pub mod batch;
pub(super) mod example;
pub(super) mod fixture;
mod guard;
mod judge;
mod real;
pub(super) mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::sync::Arc;

use rayon::prelude::*;
use semver::Version;
use serde::Serialize;

use self::batch::Batch;
use self::real::Complaint;
use self::trial::Trial;
use crate::base::error::Result;
use crate::rules::{Library, LoadError, Pack, PackSource, Provider};
use crate::schema::SchemaSet;
use crate::terraform::{SchemaSource, Terraform};

#[derive(Debug, Serialize)]
pub struct Report {
    pub format_version: u32,
    pub packs: Vec<Tested>,
}

#[derive(Debug, Default, Serialize)]
pub struct Tested {
    pub pack: String,
    pub fixtures: usize,
    pub examples: usize,
    pub rules: usize,
    /// The rules that fired in no fixture and no example.
    pub unexercised: Vec<String>,
    /// The fixtures whose `after` was rewritten.
    pub updated: Vec<String>,
    /// The versions that `validate` ran on.
    pub validated: BTreeSet<Version>,
    /// Those that it was meant to run on, but that could not be installed.
    pub unavailable: BTreeSet<Version>,
    pub failures: Vec<Failure>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    /// A fixture's file, or a rule and the form of its example.
    pub case: String,
    pub message: String,
}

/// A fixture, or a batch of examples, after the engine ran.
struct Case<'a> {
    /// An index into the provider's results.
    pack: usize,
    kind: CaseKind<'a>,
    /// The versions that `before` and `after` are valid on, if the pack names them.
    versions: [Option<&'a Version>; 2],
    trial: Trial,
    /// `None` where `validate` did not run.
    complaints: [Option<Vec<Complaint>>; 2],
}

enum CaseKind<'a> {
    Fixture(String),
    Examples(Batch<'a>),
}

pub fn run(library: &Library, names: &[String], source: &SchemaSource, update: bool) -> Result<Report> {
    let mut packs = Vec::new();
    for (summary, chosen) in library.select(names)? {
        let provider = summary.load()?;
        let problems: Vec<_> = chosen.iter().filter(|pack| pack.dir.is_none()).flat_map(|p| p.load(true).1).collect();
        if !problems.is_empty() {
            return Err(LoadError(problems).into());
        }
        let schema_set = super::check::schema_set(source, summary, &chosen, &provider.packs)?;
        let (mut results, mut cases) = (Vec::new(), Vec::new());
        for (pack, file) in provider.packs.iter().zip(&summary.packs) {
            if chosen.iter().any(|chosen| chosen.header.major == pack.major) {
                let _task = source.progress.task(format!("{}: rewriting fixtures and examples", file.name()));
                let mut result = Tested { pack: file.name(), rules: pack.rules.len(), ..Tested::default() };
                let previous = provider.packs.iter().find(|previous| previous.major + 1 == pack.major);
                let early =
                    previous.and_then(|previous| previous.to.as_ref()).filter(|&to| Some(to) < pack.from.as_ref());
                let runner = Runner { provider: &provider, pack, early, index: results.len() };
                let mut own = runner.fixtures(file, update, &mut result)?;
                own.extend(runner.examples(&schema_set, &mut result)?);
                let fired: BTreeSet<_> =
                    own.iter().flat_map(|case| &case.trial.findings).map(|f| f.rule.as_str()).collect();
                result.unexercised = pack
                    .rules
                    .iter()
                    .map(|rule| rule.id.to_string())
                    .filter(|id| !fired.contains(id.as_str()))
                    .collect();
                cases.extend(own);
                results.push(result);
            }
        }
        if let Some(terraform) = &source.terraform {
            validate(terraform, &provider.addresses[0], &mut cases, &mut results, source)?;
        }
        for case in &cases {
            results[case.pack].failures.extend(judge::failures(case));
        }
        packs.extend(results);
    }
    Ok(Report { format_version: 1, packs })
}

struct Runner<'a> {
    provider: &'a Arc<Provider>,
    pack: &'a Pack,
    /// Where the previous pack ends, if this one starts later. It may be the last version that can be installed.
    early: Option<&'a Version>,
    index: usize,
}

impl<'a> Runner<'a> {
    fn case(&self, kind: CaseKind<'a>, (from, to): (&Version, &Version), before: trial::Files) -> Result<Case<'a>> {
        let versions = match self.early {
            Some(early) if early == to => [Some(early); 2],
            _ => [self.pack.from.as_ref().filter(|v| *v == from), self.pack.to.as_ref().filter(|v| *v == to)],
        };
        let trial = Trial::run(self.provider, (from, to), before)?;
        Ok(Case { pack: self.index, kind, versions, trial, complaints: [None, None] })
    }

    fn fixtures(&self, file: &PackSource, update: bool, result: &mut Tested) -> Result<Vec<Case<'a>>> {
        let (from, to) = batch::hop_of(self.pack);
        let mut cases = Vec::new();
        for (name, fixture) in fixture::all(file)? {
            let mut fail = |case: String, message: String| result.failures.push(Failure { case, message });
            let case = self.case(CaseKind::Fixture(name.clone()), (&from, &to), fixture.before)?;
            let mut got = case.trial.after.clone();
            got.extend(Some((fixture::SUMMARY.to_owned(), case.trial.summary())).filter(|(_, text)| !text.is_empty()));
            if case.trial.findings.is_empty() {
                fail(format!("tests/{name}"), "no rule fires on `before`, so this tests nothing".into());
            } else if update && got != fixture.after {
                fixture::update(file, &name, &got)?;
                result.updated.push(name);
            } else if fixture.after.is_empty() {
                fail(format!("tests/{name}"), "there is no `after`: write it with --update, and read it".into());
            } else {
                for (file, diff) in trial::differences(&fixture.after, &got) {
                    fail(
                        format!("tests/{name}/after/{file}"),
                        format!("the result differs (+), see --update:\n{diff}"),
                    );
                }
            }
            cases.push(case);
        }
        result.fixtures = cases.len();
        Ok(cases)
    }

    fn examples(&self, schema_set: &SchemaSet, result: &mut Tested) -> Result<Vec<Case<'a>>> {
        let batches = batch::batches(self.pack, schema_set, self.early);
        result.examples = batches.values().map(|batch| batch.examples.len()).sum();
        let case = |((from, to), batch): ((Version, Version), Batch<'a>)| {
            let files = batch.files(self.provider);
            self.case(CaseKind::Examples(batch), (&from, &to), files)
        };
        batches.into_par_iter().map(case).collect()
    }
}

/// One pack's new version is the next one's old version, so they share a run.
fn validate(
    terraform: &Terraform,
    address: &str,
    cases: &mut [Case],
    results: &mut [Tested],
    source: &SchemaSource,
) -> Result<()> {
    let mut runs: BTreeMap<&Version, Vec<(usize, usize)>> = BTreeMap::new();
    for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.trial.parses) {
        for (side, version) in case.versions.into_iter().enumerate() {
            version.into_iter().for_each(|version| runs.entry(version).or_default().push((index, side)));
        }
    }
    let run = |(version, sides): (&&Version, &Vec<(usize, usize)>)| {
        let _task = source.progress.task(format!("validating on {address} {version}"));
        let files = sides.iter().map(|&(index, side)| [&cases[index].trial.before, &cases[index].trial.after][side]);
        real::validate(terraform, address, version, &files.collect::<Vec<_>>(), &source.progress)
    };
    let answers = runs.par_iter().map(run).collect::<Result<Vec<_>>>()?;
    for ((version, sides), answer) in runs.into_iter().zip(answers) {
        let mut answer = answer.map(Vec::into_iter);
        for (index, side) in sides {
            let result = &mut results[cases[index].pack];
            if answer.is_some() { &mut result.validated } else { &mut result.unavailable }.insert(version.clone());
            cases[index].complaints[side] = answer.as_mut().and_then(Iterator::next);
        }
    }
    Ok(())
}

impl Report {
    /// A run that was to validate and could install nothing has not passed.
    pub fn passed(&self) -> bool {
        let any =
            |versions: fn(&Tested) -> &BTreeSet<Version>| self.packs.iter().any(|pack| !versions(pack).is_empty());
        self.packs.iter().all(|pack| pack.failures.is_empty()) && (any(|p| &p.validated) || !any(|p| &p.unavailable))
    }

    /// `in_full` also names the rules that were not exercised.
    pub fn text(&self, in_full: bool) -> String {
        let mut out = String::new();
        for pack in &self.packs {
            for Failure { case, message } in &pack.failures {
                let pack = if case.starts_with(&pack.pack) { String::new() } else { format!("{} ", pack.pack) };
                _ = writeln!(out, "failed: {pack}{case}");
                message.lines().chain([""]).for_each(|line| _ = writeln!(out, "{}", format!("  {line}").trim_end()));
            }
            pack.updated.iter().for_each(|name| _ = writeln!(out, "updated: {} tests/{name}/after", pack.pack));
            pack.unexercised.iter().filter(|_| in_full).for_each(|id| _ = writeln!(out, "not exercised: {id}"));
        }
        for pack in &self.packs {
            let Tested { fixtures, examples, rules, .. } = pack;
            let verdict =
                if pack.failures.is_empty() { "ok".to_owned() } else { format!("{} failed", pack.failures.len()) };
            let exercised = rules - pack.unexercised.len();
            _ = write!(out, "{}: {verdict}; fixtures: {fixtures}, examples: {examples}", pack.pack);
            _ = write!(out, ", rules exercised: {exercised} of {rules}");
            for (what, versions) in [("validated on", &pack.validated), ("could not install", &pack.unavailable)] {
                let versions: Vec<_> = versions.iter().map(ToString::to_string).collect();
                if !versions.is_empty() {
                    _ = write!(out, "; {what} {}", versions.join(" and "));
                }
            }
            out.push('\n');
        }
        out
    }
}
