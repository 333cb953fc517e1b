//! Plans the creation of fixtures on a real provider: one run for each version, with every fixture as a module.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::plannable;
use super::validate::ValidationError;
use crate::authoring::probe::{Attempt, Offline, OfflineRoot};
use crate::authoring::trial::Files;
use crate::base::error::{Error, Result};
use crate::model::Address;
use crate::terraform::plan::Change;
use crate::terraform::{Diagnostic, Terraform};

/// Terraform reports the errors of validation in waves, and each crash of the provider takes a round too.
const ROUNDS: usize = 12;

/// One side of one fixture.
#[derive(Default)]
pub struct Planned {
    pub instances: BTreeMap<Address, Change>,
    /// What the provider refused to plan.
    pub errors: Vec<Diagnostic>,
}

/// Each of `cases` has its files, and the errors that `validate` found in them.
pub fn run(
    terraform: &Terraform,
    provider: (&str, &Version),
    offline: &Offline,
    cases: &[(&Files, &[ValidationError])],
) -> Result<Vec<Planned>> {
    let prepare = |(files, errors): &(&Files, &[ValidationError])| {
        plannable::without(files, &errors.iter().map(|error| (error.file.clone(), error.line)).collect())
    };
    let mut modules: Vec<Files> = cases.iter().map(prepare).collect();
    let mut planned: Vec<Planned> = cases.iter().map(|_| Planned::default()).collect();
    let root = OfflineRoot::new(terraform, provider, offline, root_files(&modules))?;
    let fail = |why: String| Error::new(format!("{} {} does not plan the fixtures: {why}", provider.0, provider.1));
    for _ in 0..ROUNDS {
        let Attempt { plan, errors, is_cut_off } = root.plan(false)?;
        let mut faulty = vec![BTreeSet::new(); cases.len()];
        for error in errors {
            let Some((case, file, line)) = place(&error).filter(|(case, ..)| *case < cases.len()) else {
                return Err(fail(format!("{}: {}", error.summary, error.detail)));
            };
            faulty[case].insert((file, line));
            planned[case].errors.push(error);
        }
        if let Some(plan) = plan.filter(|_| !is_cut_off) {
            for mut resource in plan.resource_changes.into_iter().filter(|one| !one.address.module.is_root()) {
                let call = resource.address.module.0.remove(0);
                if let Some(own) = case_of(&call.name).and_then(|case| planned.get_mut(case)) {
                    own.instances.insert(resource.address, resource.change);
                }
            }
            return Ok(planned);
        }
        modules = modules.iter().zip(&faulty).map(|(files, faulty)| plannable::without(files, faulty)).collect();
        root_files(&modules).try_for_each(|(name, text)| root.scratch.write(name, text).map(drop))?;
    }
    Err(fail(format!("it has not finished after {ROUNDS} rounds")))
}

fn root_files(modules: &[Files]) -> impl Iterator<Item = (String, String)> {
    modules.iter().enumerate().flat_map(|(case, files)| {
        let call = format!("module \"case{case}\" {{\nsource = \"./case{case}\"\n{}}}\n", plannable::inputs(files));
        let own = files.iter().map(move |(name, text)| (format!("case{case}/{name}"), text.clone()));
        own.chain([(format!("case{case}.tf"), call)])
    })
}

fn case_of(name: &str) -> Option<usize> {
    name.strip_prefix("case")?.parse().ok()
}

/// The case, file and line of an error. One in the call of a case has no file.
fn place(error: &Diagnostic) -> Option<(usize, String, usize)> {
    let range = error.range.as_ref()?;
    let (dir, file) = range.filename.split_once(['/', '\\']).unwrap_or((range.filename.trim_end_matches(".tf"), ""));
    Some((case_of(dir)?, file.replace('\\', "/"), range.start.line))
}
