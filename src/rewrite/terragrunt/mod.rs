//! Takes the edits and findings in embedded code to the Terragrunt files that hold it.

mod call;
mod doubts;
mod entries;
mod generated;
mod ignored_inputs;
mod outputs;
mod splice;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;

use self::call::{EditedCall, Votes};
pub use self::doubts::findings as doubts;
pub use self::ignored_inputs::upgrade_call;
use self::splice::{Place, Splice, WrittenBack};
use super::constraints;
use super::contract::Outcome;
use crate::hcl::{self, Document};
use crate::model::{FileChange, Finding, Kind, Risk};
use crate::project::embedded::{BorrowedInput, Form, Input};
use crate::project::template::PLACEHOLDER;
use crate::project::{ModuleId, Project, SourceFile, TERRAGRUNT_RULE};

/// One piece of embedded code, as the engine left it.
struct Edited<'a> {
    file: &'a SourceFile,
    form: &'a Form,
    after: Option<String>,
    call: Option<EditedCall<'a>>,
    refusal: Option<&'static str>,
}

/// One of Terragrunt's files, with the edits to it.
struct Host<'a> {
    file: &'a SourceFile,
    splices: Vec<Splice>,
}

type Hosts<'a> = BTreeMap<&'a Path, Host<'a>>;

/// A unit that cannot move to a new release.
pub struct Staying {
    pub module: ModuleId,
    pub call: String,
    pub finding: Finding,
}

/// An error names units whose edits cannot be written. Other edits rest on theirs, so `outcome` is then of no use.
pub fn write_back(project: &Project, outcome: &mut Outcome) -> Result<(), Vec<Staying>> {
    let mut edited = take_embedded(project, outcome);
    if edited.is_empty() {
        return Ok(());
    }
    let host = |file| (Path::new(&(file as &SourceFile).path), Host { file, splices: Vec::new() });
    let mut hosts: Hosts = project.terragrunt_files.iter().map(host).collect();
    let mut objections = collect_splices(project, &mut edited, &mut hosts);
    let staying = staying(project, &edited, outcome);
    if !staying.is_empty() {
        return Err(staying);
    }
    for host in hosts.values_mut().filter(|host| !host.splices.is_empty()) {
        let message = "The units that share this need different edits, and it has only those of one. Give each its own \
                       copy, and run the upgrade again.";
        let collisions = splice::settle(&mut host.splices);
        objections.extend(collisions.iter().map(|at| (Place::of(at), Kind::Manual, message.to_owned())));
        match host.change() {
            Ok(change) => outcome.files.extend(change),
            Err(why) => {
                let message = format!(
                    "tfhop could not produce valid code for this file ({why}), so none of the edits that are reported in \
                     it were made. Please report this."
                );
                objections.push((Place::of(&host.splices[0].at), Kind::Manual, message));
                host.splices.clear();
            }
        }
    }
    outcome.sort_files();

    let remarks = edited_templates(&edited, &outcome.findings);
    let by_name: HashMap<_, _> =
        hosts.values().filter(|host| !host.splices.is_empty()).map(|h| (&h.file.name, h)).collect();
    outcome.findings.retain_mut(|finding| match edited.get(&finding.file) {
        Some(code) => code.locate(finding, &hosts),
        None => {
            by_name.get(&finding.file).inspect(|host| finding.line = host.moved(finding.line));
            true
        }
    });
    let finding = |(place, kind, message): (Place, Kind, String)| {
        let (file, line) = resolve(&hosts, &place);
        Finding::new(TERRAGRUNT_RULE, kind, &file, line, "", message)
    };
    outcome.findings.extend(objections.into_iter().map(finding));
    outcome.findings.extend(remarks.into_iter().map(|remark| Finding { risk: Risk::Housekeeping, ..finding(remark) }));
    locate_steps(&edited, &hosts, outcome);
    Ok(())
}

fn staying(project: &Project, edited: &BTreeMap<String, Edited>, outcome: &Outcome) -> Vec<Staying> {
    let moved = outcome
        .modules
        .iter()
        .flat_map(|(&id, done)| project.modules[id].calls.iter().map(move |call| (id, done, call)));
    let refused = moved.filter_map(|(module, done, call)| {
        let (file, record) = (&project.modules[module].files[call.file], done.calls.get(&call.name)?);
        let why = edited.get(&file.place())?.refusal?;
        let message = format!(
            "The unit stays on {} {}, because {why}. It has to move to {}.",
            record.module, record.from, record.to
        );
        let finding = Finding::new(TERRAGRUNT_RULE, Kind::Manual, &file.name, call.line, "terraform", message);
        Some(Staying { module, call: call.name.clone(), finding })
    });
    refused.collect()
}

/// All embedded code by its place, with the changes to it, which `outcome` loses.
fn take_embedded<'a>(project: &'a Project, outcome: &mut Outcome) -> BTreeMap<String, Edited<'a>> {
    let files = project.modules.iter().flat_map(|module| &module.files);
    let embedded: HashMap<_, _> =
        files.filter_map(|file| Some((&file.path, (file, file.embedded.as_deref()?)))).collect();
    let changes = outcome.files.extract_if(.., |change| embedded.contains_key(&change.path));
    let mut changes: HashMap<_, _> = changes.filter_map(|change| Some((change.path, change.after?))).collect();
    let edited = embedded.into_values().map(|(file, embedded)| {
        let after = changes.remove(&file.path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let call = match (&embedded.form, file.document()) {
            (Form::Call(call), Ok(before)) => Some(EditedCall::new(call, &embedded.host, before, after.as_deref())),
            _ => None,
        };
        (file.place(), Edited { file, form: &embedded.form, after, call, refusal: None })
    });
    edited.collect()
}

/// Gives each host its splices, and returns what stood in their way.
fn collect_splices(
    project: &Project,
    edited: &mut BTreeMap<String, Edited>,
    hosts: &mut Hosts,
) -> Vec<(Place, Kind, String)> {
    let mut votes = Votes::new();
    if edited.values().any(|code| code.call.is_some() && code.after.is_some()) {
        edited.values().filter_map(|code| code.call.as_ref()).for_each(|call| call.vote(&mut votes));
    }
    let calls = edited.values().filter_map(|code| if let Form::Call(call) = code.form { Some(call) } else { None });
    let borrowed: HashSet<_> = calls.flat_map(|call| call.borrowed.iter().cloned()).collect();
    let is_borrowed = |host: &Path, name: Option<&String>| {
        let hosts = [Some(host.to_owned()), None];
        hosts.into_iter().any(|host| borrowed.contains(&BorrowedInput { host, name: name.cloned() }))
    };
    let (mut splices, mut objections) = (Vec::new(), Vec::new());
    for code in edited.values_mut() {
        let Some(after) = &code.after else { continue };
        let source_of = |path: &Path| hosts.get(path).map_or("", Host::source);
        let is_shared = |input: &Input| {
            let host = &input.at.host;
            (host != code.file.disk_path() && !host.starts_with(&project.dir))
                || is_borrowed(host, Some(&input.name))
                || is_borrowed(host, None)
        };
        let written = match (code.form, &code.call) {
            (Form::Generated(template), _) => {
                let raw = source_of(&template.span.host).get(template.span.range.clone()).unwrap_or_default();
                generated::template(template, raw, &String::from_utf8_lossy(&code.file.bytes), after)
            }
            (Form::Pin(pin), _) => generated::pin(pin, after),
            (_, Some(call)) => call.write(&source_of, &votes, &is_shared, is_borrowed(code.file.disk_path(), None)),
            _ => WrittenBack::default(),
        };
        code.refusal = written.refusal;
        splices.extend(written.splices);
        objections.extend(written.objections);
    }
    for splice in splices {
        hosts.get_mut(splice.at.host.as_path()).expect("every file that was read is kept").splices.push(splice);
    }
    objections
}

/// A remark for each template in which more than a constraint has changed.
fn edited_templates(edited: &BTreeMap<String, Edited>, findings: &[Finding]) -> Vec<(Place, Kind, String)> {
    let message = "Terragrunt generates this code, and tfhop has edited its template without running Terragrunt. A copy \
                   that was generated earlier keeps the old code until Terragrunt runs there again.";
    let edits = findings.iter().filter(|finding| finding.is_edit() && finding.rule != constraints::RULE);
    let files = BTreeSet::from_iter(edits.map(|finding| &finding.file));
    let remark = |code: &Edited| match code.form {
        Form::Generated(template) if code.after.is_some() && code.refusal.is_none() => {
            Some((Place::of(&template.span), Kind::Review, message.to_owned()))
        }
        _ => None,
    };
    files.into_iter().filter_map(|file| remark(edited.get(file)?)).collect()
}

/// Gives the steps of embedded blocks their place, and drops what cannot stand in a file of steps.
fn locate_steps(edited: &BTreeMap<String, Edited>, hosts: &Hosts, outcome: &mut Outcome) {
    let Outcome { modules, findings, .. } = outcome;
    for steps in modules.values_mut().map(|module| &mut module.steps) {
        steps.retain_mut(|step| {
            let Some(code) = edited.get(&step.file) else { return true };
            (step.file, step.line) = resolve(hosts, &code.place(step.line));
            let has_hole = |text: &str| PLACEHOLDER.is_match(text);
            step.from_config.take_if(|import| has_hole(&import.id) || import.for_each.as_deref().is_some_and(has_hole));
            let is_named = !has_hole(step.to.as_str());
            if !is_named && code.refusal.is_none() {
                let message = code.reword(&format!(
                    "Terragrunt fills in the name of {}, so it has no state step. Move or import it from {} yourself.",
                    step.to, step.from
                ));
                findings.push(Finding::new(&step.rule, Kind::Manual, &step.file, step.line, "", message));
            }
            is_named && code.refusal.is_none()
        });
    }
}

fn resolve(hosts: &Hosts, place: &Place) -> (String, usize) {
    let host = &hosts[place.host.as_path()];
    (host.file.name.clone(), place.line(host.source(), &host.splices))
}

impl Edited<'_> {
    fn place(&self, line: usize) -> Place {
        match (self.form, &self.call) {
            (Form::Generated(template), _) => {
                let before = String::from_utf8_lossy(&self.file.bytes);
                generated::place(
                    template,
                    self.after.as_deref().filter(|_| self.refusal.is_none()).unwrap_or(&before),
                    line,
                )
            }
            (Form::Pin(pin), _) => Place::of(&pin.at),
            (_, Some(call)) => call.place(line).0,
            _ => Place { host: self.file.disk_path().to_owned(), offset: 0, below: 0 },
        }
    }

    fn reword(&self, text: &str) -> String {
        match (self.form, &self.call) {
            (Form::Generated(template), _) => template.reword(text),
            (_, Some(call)) => call.reword(text),
            _ => text.to_owned(),
        }
    }

    /// Moves a finding to the host. Returns whether it still has something to say.
    fn locate(&self, finding: &mut Finding, hosts: &Hosts) -> bool {
        // A constraint with a hole in it is seen to where its text comes from.
        if finding.rule == constraints::RULE && PLACEHOLDER.is_match(&finding.message) {
            return false;
        }
        finding.address =
            self.call.as_ref().map_or_else(|| self.reword(&finding.address), |call| call.place(finding.line).1.into());
        (finding.file, finding.line) = resolve(hosts, &self.place(finding.line));
        finding.message = self.reword(&finding.message);
        if let Some(refusal) = self.refusal.filter(|_| finding.is_edit()) {
            (finding.kind, finding.pinned) = (Kind::Manual, false);
            finding.message += &format!(" Make that edit yourself: {refusal}.");
        }
        true
    }
}

impl<'a> Host<'a> {
    fn source(&self) -> &'a str {
        self.file.document().map_or("", Document::source)
    }

    /// An error says why the result is not valid code.
    fn change(&self) -> Result<Option<FileChange>, String> {
        let Ok(document) = self.file.document() else { return Ok(None) };
        let mut text = splice::apply(self.source(), &self.splices);
        // A file for `templatefile` has no items, and is no HCL.
        if !document.body.items.is_empty() {
            if hcl::format(self.source()) == self.source() {
                text = hcl::format(&text);
            }
            hcl::check(text.as_bytes()).map_err(|error| error.message)?;
        }
        let (path, before, after) = (self.file.path.clone(), self.file.bytes.clone(), document.encode(text));
        Ok((*after != *before).then_some(FileChange { path, before: Some(before), after: Some(after) }))
    }

    /// Where a line of the old text is now.
    fn moved(&self, line: usize) -> usize {
        let offset = self.source().split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        Place { host: self.file.path.clone(), offset, below: 0 }.line(self.source(), &self.splices)
    }
}
