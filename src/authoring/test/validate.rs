//! `validate` on real providers: one run for each version, with every case as a module.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use crate::authoring::example::GENERATED;
use crate::authoring::probe;
use crate::authoring::sketch::requirement;
use crate::authoring::trial::Files;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::hcl::Document;
use crate::terraform::{self, Diagnostic, Options, Scratch, Session, Terraform};

const MAX_CRASHES: usize = 20;

/// An error of `validate`, within its case.
#[derive(Clone)]
pub struct ValidationError {
    pub file: String,
    /// The first and last line of the top-level block concerned.
    pub block: (usize, usize),
    pub line: usize,
    pub summary: String,
    pub detail: String,
}

impl ValidationError {
    /// Whether the provider had crashed before it could answer.
    fn is_cut_off(&self) -> bool {
        probe::is_cut_off(&self.summary)
    }

    /// Whether the code does not fit the schema, whatever its values are.
    pub fn is_structural(&self) -> bool {
        const STARTS: [&str; 8] = [
            "Unsupported",
            "Incorrect attribute value type",
            "Invalid resource type",
            "Invalid data source",
            "Reference to undeclared",
            "Call to unknown function",
            "Cannot index a set",
            "Value for unconfigurable attribute",
        ];
        // The detail is Terraform's for a missing argument. The SDK uses the same summary for its own rules.
        STARTS.iter().any(|start| self.summary.starts_with(start)) || self.detail.contains("no definition was found")
    }
}

/// The errors in each of `cases`; `None` if this version cannot be installed.
///
/// A made-up value can crash a provider, and then nothing after it is validated. That example is left out of another
/// try.
pub fn run(
    terraform: &Terraform,
    address: &str,
    version: &Version,
    mut cases: Vec<Files>,
    progress: &Progress,
) -> Result<Option<Vec<Vec<ValidationError>>>> {
    for _ in 0..MAX_CRASHES {
        let Some(errors) = validate_once(terraform, address, version, &cases)? else { return Ok(None) };
        if !errors.iter().flatten().any(ValidationError::is_cut_off) {
            return Ok(Some(errors));
        }
        let try_only = |examples: &[ExampleFile]| {
            let errors = validate_once(terraform, address, version, &only(&cases, examples))?;
            Ok(cut_off(&errors.unwrap_or_default()))
        };
        let Some((case, file)) = find_crashing(cut_off(&errors), try_only)? else { break };
        let text = cases[case].remove(&file).unwrap_or_default();
        let block = text.lines().rfind(|line| line.starts_with("resource") || line.starts_with("data"));
        let block = block.unwrap_or_default().trim_end_matches(" {");
        progress.note(format!("{address} {version} crashed, so this example is not validated: {block}"));
    }
    Err(Error::new(format!("{address} {version} keeps crashing in `validate`")))
}

/// The index of a case, and the name of a generated file in it.
type ExampleFile = (usize, String);

fn cut_off(errors: &[Vec<ValidationError>]) -> Vec<ExampleFile> {
    let all = errors.iter().enumerate().flat_map(|(case, own)| own.iter().map(move |error| (case, error)));
    let hit = all.filter(|(_, error)| error.is_cut_off() && error.file.starts_with(GENERATED));
    Vec::from_iter(BTreeSet::from_iter(hit.map(|(case, error)| (case, error.file.clone()))))
}

/// The cases with all other examples taken out. A case that has none of `examples` becomes empty.
fn only(cases: &[Files], examples: &[ExampleFile]) -> Vec<Files> {
    let reduce = |(case, files): (usize, &Files)| {
        let own: BTreeSet<_> = examples.iter().filter(|(of, _)| *of == case).map(|(_, file)| file).collect();
        let stays = |name: &String| !own.is_empty() && (!name.starts_with(GENERATED) || own.contains(name));
        files.iter().filter(|(name, _)| stays(name)).map(|(name, text)| (name.clone(), text.clone())).collect()
    };
    cases.iter().enumerate().map(reduce).collect()
}

/// Finds a suspect that crashes the provider on its own. Terraform's messages do not tell it from those that it cuts
/// off, so the suspects are halved. `try_only` validates some of them, and returns those that are cut off.
fn find_crashing<T>(mut suspects: Vec<T>, try_only: impl Fn(&[T]) -> Result<Vec<T>>) -> Result<Option<T>> {
    while !suspects.is_empty() {
        let others = suspects.split_off(suspects.len().div_ceil(2));
        let mut hit = try_only(&suspects)?;
        if suspects.len() == 1 && !hit.is_empty() {
            return Ok(hit.pop());
        }
        suspects = if hit.is_empty() { others } else { hit };
    }
    Ok(None)
}

fn validate_once(
    terraform: &Terraform,
    address: &str,
    version: &Version,
    cases: &[Files],
) -> Result<Option<Vec<Vec<ValidationError>>>> {
    let scratch = Scratch::new()?;
    let session = Session::new(terraform, &Options::default(), address, scratch.path());
    scratch.write("versions.tf", requirement(address, Some(version)))?;
    match session.init(&["-backend=false"]) {
        Err(terraform::Error::Failed { .. }) => return Ok(None),
        other => other?,
    }

    let mut root = String::from("variable \"unknown\" {}\n");
    for (number, files) in cases.iter().enumerate().filter(|(_, files)| !files.is_empty()) {
        root += &format!("module \"case{number}\" {{\n  source = \"./case{number}\"\n");
        for (name, text) in files {
            scratch.write(format!("case{number}/{name}"), text)?;
            if name.ends_with(".tf") && !name.contains('/') {
                let document = Document::parse(text.as_bytes());
                for variable in document.iter().flat_map(|document| document.body.blocks("variable")) {
                    if variable.body.get("default").is_none() {
                        root += &format!("  {} = var.unknown\n", variable.label(0));
                    }
                }
            }
        }
        root += "}\n";
    }
    scratch.write("main.tf", root)?;
    session.init(&["-backend=false"])?;
    let diagnostics = session.validate()?;

    let mut errors = vec![Vec::new(); cases.len()];
    let mut starts = BTreeMap::new();
    for diagnostic in diagnostics.into_iter().filter(Diagnostic::is_error) {
        let place = diagnostic.range.as_ref().and_then(|range| {
            let (case, file) = range.filename.strip_prefix("case")?.split_once(['/', '\\'])?;
            let case = case.parse::<usize>().ok().filter(|&case| case < cases.len())?;
            Some((case, file.replace('\\', "/"), range.start.line))
        });
        let Some((case, file, line)) = place else {
            let message = format!("{address} {version}: {}: {}", diagnostic.summary, diagnostic.detail);
            return Err(Error::new(message));
        };
        let starts = starts.entry((case, file.clone())).or_insert_with(|| block_starts(cases[case].get(&file)));
        let next = starts.partition_point(|&start| start <= line);
        let block = (next.checked_sub(1).map_or(1, |at| starts[at]), starts.get(next).map_or(usize::MAX, |l| l - 1));
        errors[case].push(ValidationError {
            file,
            block,
            line,
            summary: diagnostic.summary,
            detail: diagnostic.detail,
        });
    }
    Ok(Some(errors))
}

fn block_starts(text: Option<&String>) -> Vec<usize> {
    let document = text.and_then(|text| Document::parse(text.as_bytes()).ok());
    document.iter().flat_map(|document| document.body.items.iter().map(|item| document.line(item.id))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_example_that_crashes_is_found_wherever_it_stands_and_no_other_is_blamed() {
        for crashing in 0..=20 {
            let cuts_off_all =
                |tried: &[usize]| Ok(if tried.contains(&crashing) { tried.to_vec() } else { Vec::new() });
            assert_eq!(find_crashing((0..20).collect(), cuts_off_all).unwrap(), Some(crashing).filter(|&at| at < 20));
        }
    }
}
