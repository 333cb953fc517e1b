//! `validate` on real providers: one run for each version, with every case as a module.

use std::collections::BTreeMap;

use semver::Version;

use super::batch::{GENERATED, requirement};
use super::trial::Files;
use crate::error::Result;
use crate::hcl::Document;
use crate::progress::Progress;
use crate::terraform::{Diagnostic, Options, Scratch, Session, Terraform};

const CRASHED: &str = "Plugin did not respond";
const MAX_TRIES: usize = 6;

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
/// A made-up value can crash a provider, and then nothing after it is validated. The generated examples that were
/// being validated at that moment, at most ten, are left out of another try.
pub fn validate(
    terraform: &Terraform,
    address: &str,
    version: &Version,
    cases: &[&Files],
    progress: &Progress,
) -> Result<Option<Vec<Vec<Complaint>>>> {
    let mut cases: Vec<Files> = cases.iter().map(|&files| files.clone()).collect();
    for _ in 0..MAX_TRIES {
        let Some(complaints) = validate_once(terraform, address, version, &cases)? else { return Ok(None) };
        let is_cut_off = |summary: &str| [CRASHED, "Request cancelled", "Plugin error"].contains(&summary);
        if !complaints.iter().flatten().any(|complaint| is_cut_off(&complaint.summary)) {
            return Ok(Some(complaints));
        }
        for (files, complaints) in cases.iter_mut().zip(complaints) {
            let suspects = complaints.iter().filter(|c| c.summary == CRASHED && c.file.starts_with(GENERATED));
            for text in suspects.filter_map(|complaint| files.remove(&complaint.file)) {
                let block = text.lines().rfind(|line| line.starts_with("resource") || line.starts_with("data"));
                let block = block.unwrap_or_default().trim_end_matches(" {");
                progress.note(format!("{address} {version} crashed, so this example is not validated: {block}"));
            }
        }
    }
    Err(crate::error::Error::new(format!("{address} {version} keeps crashing in `validate`")))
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
    for (number, files) in cases.iter().enumerate() {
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
            return Err(crate::error::Error::new(message));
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
