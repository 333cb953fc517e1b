//! `tfhop rules test`: runs a pack's fixtures and generated examples through the engine, and validates and plans the
//! results.

mod conform;
mod failures;
mod meaning;
mod plan;
mod plannable;
mod report;
mod validate;
mod values;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::iter::{IntoParallelIterator, IntoParallelRefIterator, ParallelIterator};
use semver::Version;

use self::meaning::Comparison;
use self::plan::Planned;
use self::report::{Failure, Tested};
use self::validate::ValidationError;
use super::example::{self, Batch, Versions};
use super::fixture;
use super::probe::{Offline, Setup};
use super::selected::select;
use super::trial::{self, Files, Trial};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::rules::{Dependency, Library, LoadError, Pack, PackSource, Rule, is_module};
use crate::schema::{SchemaSet, Subject};
use crate::terraform::{SchemaSource, Terraform};

pub use self::report::Report;

/// `probe` is a file in place of the embedded `probe.toml`.
pub fn run(
    library: &Library,
    names: &[String],
    source: &SchemaSource,
    update: bool,
    probe: Option<&Path>,
) -> Result<Report> {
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
            run.find_unexercised(&schemas)?;
            runs.push(run);
        }
        if source.terraform.is_some() && is_module(&provider.name) {
            runs.iter_mut().for_each(|run| run.result.not_planned = Some("--real is for providers' packs".to_owned()));
        } else if let Some(terraform) = &source.terraform {
            let cases = runs.iter_mut().flat_map(|run| &mut run.cases).filter(|case| case.trial.parses);
            validate_cases(terraform, &provider.addresses[0], cases.collect(), &source.progress)?;
            match Setup::find(&provider.name, probe)? {
                Ok(setup) => {
                    let offline = setup.start()?;
                    let cases = runs.iter_mut().flat_map(|run| &mut run.cases).filter(|case| case.can_be_planned());
                    plan_cases(terraform, &provider.addresses[0], &offline, cases.collect(), &source.progress)?;
                    runs.iter_mut().for_each(|run| run.compare(&schemas, &offline));
                }
                Err(why) => runs.iter_mut().for_each(|run| run.result.not_planned = Some(why.clone())),
            }
        }
        runs.iter_mut().for_each(|run| run.check_by_schema(&schemas));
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
    /// Where those errors come from a schema, and not from a provider.
    is_by_schema: [bool; 2],
    /// The versions that could not be installed.
    unavailable: Vec<Version>,
    /// What creating `before` and `after` would do.
    planned: [Option<Planned>; 2],
}

impl Case<'_> {
    /// An example's values are made up or unknown, so only fixtures are planned.
    fn can_be_planned(&self) -> bool {
        matches!(self.kind, CaseKind::Fixture(_)) && self.errors.iter().all(Option::is_some)
    }

    fn files(&self, side: usize) -> &Files {
        [&self.trial.before, &self.trial.after][side]
    }
}

enum CaseKind<'a> {
    Fixture(String),
    Examples(Batch<'a>),
}

/// The cases of one pack, and its result so far.
struct PackRun<'a> {
    provider: &'a Arc<Dependency>,
    pack: &'a Pack,
    /// Where the previous pack ends, if this one starts later. It may be the last version that can be installed.
    early: Option<&'a Version>,
    cases: Vec<Case<'a>>,
    result: Tested,
}

impl<'a> PackRun<'a> {
    fn new(provider: &'a Arc<Dependency>, pack: &'a Pack, file: &PackSource) -> Self {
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
        Ok(Case {
            kind,
            trial,
            versions,
            errors: [None, None],
            is_by_schema: [false; 2],
            unavailable: Vec::new(),
            planned: [None, None],
        })
    }

    /// Runs each fixture, and compares the result with its `after` directory or writes it there.
    fn fixtures(&mut self, file: &PackSource, update: bool) -> Result<()> {
        for (name, fixture) in fixture::all(file)? {
            let case = self.case(CaseKind::Fixture(name.clone()), &fixture.versions(self.pack), fixture.before)?;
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
        let batches = example::batches(&self.provider.name, self.pack, schemas, self.early);
        self.result.examples = batches.values().map(|batch| batch.examples.len()).sum();
        let case = |(versions, batch): (Versions, Batch<'a>)| {
            let files = batch.files(self.provider);
            self.case(CaseKind::Examples(batch), &versions, files)
        };
        let cases = batches.into_par_iter().map(case).collect::<Result<Vec<_>>>()?;
        self.cases.extend(cases);
        Ok(())
    }

    fn find_unexercised(&mut self, schemas: &SchemaSet) -> Result<()> {
        let without_fired = |rules: &mut Vec<Arc<Rule>>, trial: &Trial| {
            let fired = trial.fired();
            // A module's entry often lists many submodules and keys that it treats alike, and one of them proves it.
            let of_modules =
                rules.iter().filter(|rule| rule.subject == Subject::Module && fired.contains(rule.id.as_str()));
            let entries = Vec::from_iter(of_modules.map(|rule| rule.origin.clone()));
            rules.retain(|rule| !fired.contains(rule.id.as_str()) && !entries.contains(&rule.origin));
        };
        let mut left = self.pack.rules.clone();
        self.cases.iter().for_each(|case| without_fired(&mut left, &case.trial));
        // Schemas rule out some examples, and a pack that passes without them should pass with them too.
        if !schemas.is_empty() {
            let rest = Pack { rules: left.clone(), ..self.pack.clone() };
            for (Versions { from, to }, batch) in
                example::batches(&self.provider.name, &rest, &SchemaSet::new(), self.early)
            {
                without_fired(&mut left, &Trial::run(self.provider, &from, &to, batch.files(self.provider))?);
            }
        }
        for rule in left.iter().filter(|rule| !rule.draft) {
            let message = "it fires in no fixture and no generated example: add a fixture for it, or delete it".into();
            self.result.failures.push(Failure { case: format!("{} ({})", rule.id, rule.origin), message });
        }
        self.result.unexercised = left.iter().map(|rule| rule.id.clone()).collect();
        Ok(())
    }

    /// Holds the code that no provider has validated against the schema of its version, if that is at hand.
    fn check_by_schema(&mut self, schemas: &SchemaSet) {
        for case in self.cases.iter_mut().filter(|case| case.trial.parses) {
            for (side, version) in case.versions.into_iter().enumerate() {
                let found = version.and_then(|version| schemas.get_key_value(version));
                if let Some((version, schema)) = found.filter(|_| case.errors[side].is_none()) {
                    case.errors[side] = Some(conform::errors(schema, &self.provider.name, case.files(side)));
                    case.is_by_schema[side] = true;
                    self.result.checked_by_schema.insert(version.clone());
                }
            }
        }
    }

    /// Holds each planned fixture's old values against its new ones.
    fn compare(&mut self, schemas: &SchemaSet, offline: &Offline) {
        let (pack, packs) = (self.pack, &self.provider.packs[..]);
        for case in &self.cases {
            if let (CaseKind::Fixture(fixture), [Some(old), Some(new)]) = (&case.kind, &case.planned)
                && let [Some(from), Some(to)] = case.versions
                && let Some(schemas) = schemas.get(from).zip(schemas.get(to))
            {
                let (trial, versions, schemas) = (&case.trial, [from, to], schemas.into());
                let comparison = Comparison { fixture, trial, pack, packs, versions, schemas, offline };
                let (compared, failures) = comparison.run([old, new]);
                self.result.compared += compared;
                self.result.failures.extend(failures);
                for (version, error) in
                    [(from, old), (to, new)].iter().flat_map(|(v, side)| side.errors.iter().map(move |e| (v, e)))
                {
                    let address = error.address.as_deref().and_then(|address| address.splitn(3, '.').nth(2));
                    let what = address.unwrap_or("a block");
                    self.result.refused.insert(format!("tests/{fixture}: {what} on {version}: {}", error.summary));
                }
            }
        }
    }

    fn finish(self) -> Tested {
        let mut result = self.result;
        for case in &self.cases {
            let validated = [0, 1]
                .map(|side| case.versions[side].filter(|_| case.errors[side].is_some() && !case.is_by_schema[side]));
            result.validated.extend(validated.into_iter().flatten().cloned());
            result.unavailable.extend(case.unavailable.iter().cloned());
            result.failures.extend(failures::of(case));
        }
        result
    }
}

/// The index and side of each case, by version. One pack's new version is the next one's old, so they share a run.
fn by_version<'a>(cases: &[&mut Case<'a>]) -> BTreeMap<&'a Version, Vec<(usize, usize)>> {
    let mut runs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (index, case) in cases.iter().enumerate() {
        for (side, version) in case.versions.into_iter().enumerate() {
            version.into_iter().for_each(|version| runs.entry(version).or_default().push((index, side)));
        }
    }
    runs
}

fn validate_cases(terraform: &Terraform, address: &str, mut cases: Vec<&mut Case>, progress: &Progress) -> Result<()> {
    let runs = by_version(&cases);
    let run = |(version, sides): (&&Version, &Vec<(usize, usize)>)| {
        let _task = progress.task(format!("validating on {address} {version}"));
        let files = sides.iter().map(|&(index, side)| cases[index].files(side));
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

fn plan_cases(
    terraform: &Terraform,
    address: &str,
    offline: &Offline,
    mut cases: Vec<&mut Case>,
    progress: &Progress,
) -> Result<()> {
    let runs = by_version(&cases);
    let run = |(&version, sides): (&&Version, &Vec<(usize, usize)>)| {
        let _task = progress.task(format!("planning the fixtures on {address} {version}"));
        let code = |&(at, side): &(usize, usize)| {
            (cases[at].files(side), cases[at].errors[side].as_deref().unwrap_or_default())
        };
        plan::run(terraform, (address, version), offline, &Vec::from_iter(sides.iter().map(code)))
    };
    let results = runs.par_iter().map(run).collect::<Result<Vec<_>>>()?;
    for ((at, side), planned) in runs.into_values().flatten().zip(results.into_iter().flatten()) {
        cases[at].planned[side] = Some(planned);
    }
    Ok(())
}
