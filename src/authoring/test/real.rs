//! `validate` on real providers: one run for each version, with every case as a module.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::batch::{GENERATED, requirement};
use super::trial::Files;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::hcl::Document;
use crate::terraform::{Diagnostic, Options, Scratch, Session, Terraform};

const MAX_CRASHES: usize = 20;

/// An error of `validate`, within its case.
#[derive(Clone)]
pub struct Complaint {
    pub file: String,
    /// The first and last line of the top-level block concerned.
    pub block: (usize, usize),
    pub line: usize,
    pub summary: String,
    pub detail: String,
}

impl Complaint {
    fn is_cut_off(&self) -> bool {
        ["Plugin did not respond", "Request cancelled", "Plugin error"].contains(&self.summary.as_str())
    }

    /// The code does not fit the schema, whatever its values are.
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
        // The last is how Terraform reports a required argument; the SDK's own message is about rules between arguments.
        STARTS.iter().any(|start| self.summary.starts_with(start)) || self.detail.contains("no definition was found")
    }
}

/// The errors in each of `cases`; `None` if this version cannot be installed.
///
/// A made-up value can crash a provider, and then nothing after it is validated. That example is left out of another try.
pub fn validate(
    terraform: &Terraform,
    address: &str,
    version: &Version,
    cases: &[&Files],
    progress: &Progress,
) -> Result<Option<Vec<Vec<Complaint>>>> {
    let mut cases: Vec<Files> = cases.iter().map(|&files| files.clone()).collect();
    for _ in 0..MAX_CRASHES {
        let Some(complaints) = validate_once(terraform, address, version, &cases)? else { return Ok(None) };
        if !complaints.iter().flatten().any(Complaint::is_cut_off) {
            return Ok(Some(complaints));
        }
        let try_only = |examples: &[Example]| {
            let complaints = validate_once(terraform, address, version, &only(&cases, examples))?;
            Ok(cut_off(&complaints.unwrap_or_default()))
        };
        let Some((case, file)) = culprit(cut_off(&complaints), try_only)? else { break };
        let text = cases[case].remove(&file).unwrap_or_default();
        let block = text.lines().rfind(|line| line.starts_with("resource") || line.starts_with("data"));
        let block = block.unwrap_or_default().trim_end_matches(" {");
        progress.note(format!("{address} {version} crashed, so this example is not validated: {block}"));
    }
    Err(crate::base::error::Error::new(format!("{address} {version} keeps crashing in `validate`")))
}

/// A case, and a generated file in it.
type Example = (usize, String);

fn cut_off(complaints: &[Vec<Complaint>]) -> Vec<Example> {
    let all = complaints.iter().enumerate().flat_map(|(case, own)| own.iter().map(move |complaint| (case, complaint)));
    let hit = all.filter(|(_, complaint)| complaint.is_cut_off() && complaint.file.starts_with(GENERATED));
    Vec::from_iter(BTreeSet::from_iter(hit.map(|(case, complaint)| (case, complaint.file.clone()))))
}

/// The cases with no other examples, and empty if they have none of these.
fn only(cases: &[Files], examples: &[Example]) -> Vec<Files> {
    let reduce = |(case, files): (usize, &Files)| {
        let own: BTreeSet<_> = examples.iter().filter(|(of, _)| *of == case).map(|(_, file)| file).collect();
        let stays = |name: &String| !own.is_empty() && (!name.starts_with(GENERATED) || own.contains(name));
        files.iter().filter(|(name, _)| stays(name)).map(|(name, text)| (name.clone(), text.clone())).collect()
    };
    cases.iter().enumerate().map(reduce).collect()
}

/// One that crashes the provider on its own. Terraform's messages do not tell it from those that it cuts off, so the
/// suspects are halved. `try_only` gives those that are cut off among its argument.
fn culprit<T>(mut suspects: Vec<T>, try_only: impl Fn(&[T]) -> Result<Vec<T>>) -> Result<Option<T>> {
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
) -> Result<Option<Vec<Vec<Complaint>>>> {
    let scratch = Scratch::new()?;
    let session = Session::new(terraform, &Options::default(), address, scratch.path());
    scratch.write("versions.tf", requirement(address, Some(version)))?;
    match session.init(&["-backend=false"]) {
        Err(crate::terraform::Error::Failed { .. }) => return Ok(None),
        other => other?,
    }

    let mut root = String::from("variable \"unknown\" {}\n");
    for (number, files) in cases.iter().enumerate().filter(|(_, files)| !files.is_empty()) {
        root += &format!("module \"case{number}\" {{\n  source = \"./case{number}\"\n");
        for (name, text) in files {
            scratch.write(format!("case{number}/{name}"), text)?;
            if name.ends_with(".tf") && !name.contains('/') && text.contains("variable") {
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

    let mut complaints = vec![Vec::new(); cases.len()];
    let mut starts = BTreeMap::new();
    for diagnostic in diagnostics.into_iter().filter(Diagnostic::is_error) {
        let place = diagnostic.range.as_ref().and_then(|range| {
            let (case, file) = range.filename.strip_prefix("case")?.split_once(['/', '\\'])?;
            Some((
                case.parse::<usize>().ok().filter(|&case| case < cases.len())?,
                file.replace('\\', "/"),
                range.start.line,
            ))
        });
        let Some((case, file, line)) = place else {
            let message = format!("{address} {version}: {}: {}", diagnostic.summary, diagnostic.detail);
            return Err(crate::base::error::Error::new(message));
        };
        let starts = starts.entry((case, file.clone())).or_insert_with(|| block_starts(cases[case].get(&file)));
        let next = starts.partition_point(|&start| start <= line);
        let block = (next.checked_sub(1).map_or(1, |at| starts[at]), starts.get(next).map_or(usize::MAX, |l| l - 1));
        complaints[case].push(Complaint { file, block, line, summary: diagnostic.summary, detail: diagnostic.detail });
    }
    Ok(Some(complaints))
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
        for guilty in 0..=20 {
            let cuts_off_all = |tried: &[usize]| Ok(if tried.contains(&guilty) { tried.to_vec() } else { Vec::new() });
            assert_eq!(culprit((0..20).collect(), cuts_off_all).unwrap(), Some(guilty).filter(|&at| at < 20));
        }
    }
}
