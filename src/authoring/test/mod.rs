//! `tfhop rules test`: runs a pack's fixtures and generated examples through the engine, and validates the results.

mod failures;
mod report;
mod validate;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::iter::{IntoParallelIterator, IntoParallelRefIterator, ParallelIterator};
use semver::Version;

use self::report::{Failure, Tested};
use self::validate::ValidationError;
use super::example::{self, Batch, Versions};
use super::fixture;
use super::selected::select;
use super::trial::{self, Files, Trial};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::rules::{Library, LoadError, Pack, PackSource, Provider};
use crate::schema::SchemaSet;
use crate::terraform::{SchemaSource, Terraform};

pub use self::report::Report;

pub fn run(library: &Library, names: &[String], source: &SchemaSource, update: bool) -> Result<Report> {
    let mut packs = Vec::new();
    for selected in select(library, names)? {
        let provider = selected.summary.load()?;
        // Loading has checked only the packs on disk thoroughly.
        let embedded = selected.pick(&provider.packs).filter(|(file, _)| file.dir.is_none());
        let problems: Vec<_> = embedded.flat_map(|(file, _)| file.load(true).1).collect();
        if !problems.is_empty() {
            return Err(LoadError(problems).into());
        }
        let schemas = selected.schemas(source, &provider.packs)?;

        let mut runs = Vec::new();
        for (file, pack) in selected.pick(&provider.packs) {
            let _task = source.progress.task(format!("{}: rewriting fixtures and examples", file.name()));
            let mut run = PackRun::new(&provider, pack, file);
            run.fixtures(file, update)?;
            run.examples(&schemas)?;
            runs.push(run);
        }
        if let Some(terraform) = &source.terraform {
            let cases = runs.iter_mut().flat_map(|run| &mut run.cases).filter(|case| case.trial.parses);
            validate_cases(terraform, &provider.addresses[0], cases.collect(), &source.progress)?;
        }
        packs.extend(runs.into_iter().map(PackRun::finish));
    }
    Ok(Report { format_version: 1, packs })
}

/// A fixture, or a batch of examples, after the engine ran.
struct Case<'a> {
    kind: CaseKind<'a>,
    trial: Trial,
    /// The versions that `before` and `after` must be valid on, if the pack names them.
    versions: [Option<&'a Version>; 2],
    /// The errors in `before` and `after`. `None` where `validate` did not run.
    errors: [Option<Vec<ValidationError>>; 2],
    /// The versions that could not be installed.
    unavailable: Vec<Version>,
}

enum CaseKind<'a> {
    Fixture(String),
    Examples(Batch<'a>),
}

/// The cases of one pack, and its result so far.
struct PackRun<'a> {
    provider: &'a Arc<Provider>,
    pack: &'a Pack,
    /// Where the previous pack ends, if this one starts later. It may be the last version that can be installed.
    early: Option<&'a Version>,
    cases: Vec<Case<'a>>,
    result: Tested,
}

impl<'a> PackRun<'a> {
    fn new(provider: &'a Arc<Provider>, pack: &'a Pack, file: &PackSource) -> Self {
        let previous = provider.packs.iter().find(|previous| previous.major + 1 == pack.major);
        let early = previous.and_then(|previous| previous.to.as_ref()).filter(|&to| Some(to) < pack.from.as_ref());
        let result = Tested { pack: file.name(), rules: pack.rules.len(), ..Tested::default() };
        Self { provider, pack, early, cases: Vec::new(), result }
    }

    fn case(&self, kind: CaseKind<'a>, Versions { from, to }: &Versions, before: Files) -> Result<Case<'a>> {
        let versions = match self.early {
            Some(early) if early == to => [Some(early); 2],
            _ => [self.pack.from.as_ref().filter(|v| *v == from), self.pack.to.as_ref().filter(|v| *v == to)],
        };
        let trial = Trial::run(self.provider, from, to, before)?;
        Ok(Case { kind, trial, versions, errors: [None, None], unavailable: Vec::new() })
    }

    /// Runs each fixture, and compares the result with its `after` directory or writes it there.
    fn fixtures(&mut self, file: &PackSource, update: bool) -> Result<()> {
        for (name, fixture) in fixture::all(file)? {
            let case = self.case(CaseKind::Fixture(name.clone()), &Versions::of_pack(self.pack), fixture.before)?;
            let mut fail = |case: String, message: String| self.result.failures.push(Failure { case, message });
            let mut got = case.trial.after.clone();
            got.extend(Some((fixture::SUMMARY.to_owned(), case.trial.summary())).filter(|(_, text)| !text.is_empty()));
            if case.trial.findings.is_empty() {
                fail(format!("tests/{name}"), "no rule fires on `before`, so this tests nothing".into());
            } else if update && got != fixture.after {
                fixture::update(file, &name, &got)?;
                self.result.updated.push(name);
            } else if fixture.after.is_empty() {
                fail(format!("tests/{name}"), "there is no `after`: write it with --update, and read it".into());
            } else {
                for (file, diff) in trial::differences(&fixture.after, &got) {
                    let message = format!("the result differs (+), see --update:\n{diff}");
                    fail(format!("tests/{name}/after/{file}"), message);
                }
            }
            self.cases.push(case);
            self.result.fixtures += 1;
        }
        Ok(())
    }

    fn examples(&mut self, schemas: &SchemaSet) -> Result<()> {
        let batches = example::batches(self.pack, schemas, self.early);
        self.result.examples = batches.values().map(|batch| batch.examples.len()).sum();
        let case = |(versions, batch): (Versions, Batch<'a>)| {
            let files = batch.files(self.provider);
            self.case(CaseKind::Examples(batch), &versions, files)
        };
        let cases = batches.into_par_iter().map(case).collect::<Result<Vec<_>>>()?;
        self.cases.extend(cases);
        Ok(())
    }

    fn finish(self) -> Tested {
        let mut result = self.result;
        let fired: BTreeSet<_> = self.cases.iter().flat_map(|case| &case.trial.findings).map(|f| &f.rule).collect();
        result.unexercised =
            self.pack.rules.iter().map(|rule| rule.id.clone()).filter(|id| !fired.contains(id)).collect();
        for case in &self.cases {
            let validated = [0, 1].map(|side| case.versions[side].filter(|_| case.errors[side].is_some()));
            result.validated.extend(validated.into_iter().flatten().cloned());
            result.unavailable.extend(case.unavailable.iter().cloned());
            result.failures.extend(failures::of(case));
        }
        result
    }
}

/// Runs `validate` once for each version. One pack's new version is the next one's old version, so they share a run.
fn validate_cases(terraform: &Terraform, address: &str, mut cases: Vec<&mut Case>, progress: &Progress) -> Result<()> {
    let mut runs: BTreeMap<&Version, Vec<(usize, usize)>> = BTreeMap::new();
    for (index, case) in cases.iter().enumerate() {
        for (side, version) in case.versions.into_iter().enumerate() {
            version.into_iter().for_each(|version| runs.entry(version).or_default().push((index, side)));
        }
    }
    let run = |(version, sides): (&&Version, &Vec<(usize, usize)>)| {
        let _task = progress.task(format!("validating on {address} {version}"));
        let files = sides.iter().map(|&(index, side)| [&cases[index].trial.before, &cases[index].trial.after][side]);
        validate::run(terraform, address, version, files.cloned().collect(), progress)
    };
    let results = runs.par_iter().map(run).collect::<Result<Vec<_>>>()?;
    for ((version, sides), errors) in runs.into_iter().zip(results) {
        match errors {
            Some(errors) => sides.iter().zip(errors).for_each(|(&(at, side), own)| cases[at].errors[side] = Some(own)),
            None => sides.iter().for_each(|&(at, _)| cases[at].unavailable.push(version.clone())),
        }
    }
    Ok(())
}
