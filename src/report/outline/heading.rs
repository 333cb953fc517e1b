//! The top of a report: the verdict, what it covers, and what each deployment's plan would do.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::group::group;
use super::sections::{Category, differences};
use super::spans::{Cell, name_list, plain, prose, shorten};
use crate::base::error::Status;
use crate::base::text::{counted, listed};
use crate::model::{Command, Kind, Level, PlannedAction, RootResult, Verdict};
use crate::report::Report;

const NAMED: usize = 3;
const UNPLANNED_NAMED: usize = 100;
/// With more deployments than this, those whose plans are alike share a line.
const MOST_ON_THEIR_OWN: usize = 8;

/// Chooses the colour of the headline.
pub fn tone<T>(report: &Report, good: T, open: T, bad: T) -> T {
    match (report.status(), report.verification.verdict) {
        (Status::Destructive, _) | (_, Verdict::Failed) => bad,
        (Status::Done, Verdict::Clean | Verdict::Expected) => good,
        _ => open,
    }
}

/// The verdict, and the deployments that it covers.
pub fn headline(report: &Report) -> String {
    let verification = &report.verification;
    let verdict = match (verification.verdict, verification.level) {
        (Verdict::Destructive, _) => {
            let destroyed = differences(report).filter(|(_, difference)| difference.action.destroys());
            match destroyed.map(|(root, d)| (&root.label, &d.address)).collect::<BTreeSet<_>>().len() {
                0 => "Do not apply: the plan is destructive".to_owned(),
                count => format!("Do not apply: the plan destroys or replaces {}", counted(count, "object")),
            }
        }
        (Verdict::Failed, _) => "Not verified: the verification failed".to_owned(),
        (Verdict::Changed, _) => "Not verified: the plan changes the infrastructure".to_owned(),
        (Verdict::NotRun, _) if !verification.roots.is_empty() => "Not verified: not every root was planned".to_owned(),
        (Verdict::NotRun, _) if report.command == Command::Upgrade => "Not verified: no plan was run".to_owned(),
        (Verdict::NotRun, _) if report.command == Command::Verify => "This shard has no root to verify".to_owned(),
        (Verdict::NotRun, _) if report.status() == Status::Done => "Nothing needs a person".to_owned(),
        (Verdict::NotRun, _) => "A person is needed".to_owned(),
        _ if report.misses_deployments() => "Not verified: not every deployment was planned".to_owned(),
        (Verdict::Clean, Level::Plan) if report.steps.is_empty() => "Verified: the plan changes nothing".to_owned(),
        (Verdict::Clean, Level::Plan) => "Verified: the state steps leave the infrastructure as it is".to_owned(),
        (Verdict::Expected, Level::Plan) => "Verified: the plan has only expected differences".to_owned(),
        _ if verification.roots.iter().any(|root| root.level == Level::Plan) => {
            "Verified in part: some of the code was validated but not planned".to_owned()
        }
        _ => "Validated only: the code is valid, and no plan was run".to_owned(),
    };
    let open = match report.count(Kind::Manual) {
        0 => String::new(),
        manual => format!("; {} to resolve", counted(manual, "manual item")),
    };
    verdict + &open + &coverage(report)
}

/// The end of the headline, such as `. Planned: envs/a. Not planned: envs/b (prod)`.
fn coverage(report: &Report) -> String {
    let (planned, others) = report.coverage();
    let spell = |label: &str| match label.strip_prefix('.').filter(|rest| rest.is_empty() || rest.starts_with(" (")) {
        Some(details) => shorten(&format!("this root{details}")),
        None => shorten(label).replace('\n', " "),
    };
    let sentence = |(title, labels): (&str, Vec<&str>)| {
        format!(". {title}: {}", listed(&Vec::from_iter(labels.into_iter().map(spell)), NAMED))
    };
    [("Planned", planned), ("Not planned", others)]
        .into_iter()
        .filter(|(_, all)| !all.is_empty())
        .map(sentence)
        .collect()
}

/// What the run did, and a line for each deployment, the worst first.
pub fn summary(report: &Report) -> Vec<Cell> {
    let mut lines = Vec::from_iter(tally(report).map(|tally| vec![plain(tally)]));
    lines.extend(report.release.iter().map(|release| match release.breaking {
        true => prose("For the modules' callers this is a breaking release."),
        false => prose("For the modules' callers this is no breaking release."),
    }));
    let mut roots = Vec::from_iter(&report.verification.roots);
    roots.sort_by_key(|root| Reverse(root.verdict));
    let is_short = roots.len() <= MOST_ON_THEIR_OWN;
    for ((plan, _), roots) in group(roots, |&root| (plan(root), is_short.then_some(&root.label))) {
        let labels = match &roots[..] {
            [root] if root.label == "." => vec![plain("Plan")],
            _ => name_list(roots.iter().map(|root| root.label.clone()), NAMED),
        };
        lines.push([labels, vec![plain(format!(": {plan}."))]].concat());
    }
    for (reason, others) in group(&report.unplanned, |other| &other.reason) {
        let labels = name_list(others.iter().map(|other| other.label.clone()), UNPLANNED_NAMED);
        lines.push([labels, vec![plain(": not planned. ")], prose(reason)].concat());
    }
    lines
}

/// The versions, and the same counts as the sections have.
fn tally(report: &Report) -> Option<String> {
    let upgrades = report.upgrades.iter().map(|one| format!("{} {} → {}", one.provider, one.from, one.to));
    let modules = report.module_upgrades.iter().map(|one| format!("{} {} → {}", one.module, one.from, one.to));
    let count = |category| report.findings.iter().filter(|finding| Category::of(finding) == category).count();
    let counts = [
        (count(Category::Edit), counted(count(Category::Edit), "edit")),
        (count(Category::Pinned), counted(count(Category::Pinned), "pinned default")),
        (report.steps.len(), counted(report.steps.len(), "state step")),
        (count(Category::Review), format!("{} to review", count(Category::Review))),
        (count(Category::Manual), counted(count(Category::Manual), "manual item")),
    ];
    let counts = Vec::from_iter(counts.into_iter().filter(|(count, _)| *count > 0).map(|(_, text)| text)).join(", ");
    let files =
        format!("{} {}", counted(report.files.len(), "file"), if report.dry_run { "would change" } else { "changed" });
    let files = if report.command == Command::Verify && report.files.is_empty() { String::new() } else { files };
    let join =
        |parts: [String; 2], between| Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(between);
    let text = join([Vec::from_iter(upgrades.chain(modules)).join(", "), join([counts, files], "; ")], ": ");
    (report.has_upgrades() || !report.files.is_empty()).then(|| text + ".")
}

/// What the plan would do, as Terraform counts it. A replacement is one to add and one to destroy.
fn plan(root: &RootResult) -> String {
    use PlannedAction::{Create, Delete, Forget, Import, Move, Replace, Update};
    let count = |actions: &[PlannedAction], of_outputs: bool| {
        let wanted = root.differences.iter().filter(|d| actions.contains(&d.action));
        BTreeSet::from_iter(wanted.map(|d| &d.address).filter(|address| address.starts_with("output.") == of_outputs))
            .len()
    };
    match (root.level, root.verdict) {
        (_, Verdict::Failed) if root.differences.is_empty() => return "the verification failed".to_owned(),
        (Level::None, _) | (_, Verdict::NotRun) => return "no plan was made".to_owned(),
        (Level::Validate, _) => return "the code is valid, and no plan was made".to_owned(),
        (Level::Plan, _) if root.differences.is_empty() => return "no changes".to_owned(),
        (Level::Plan, _) => {}
    }
    let always: [(&[_], _); 4] =
        [(&[Import], "import"), (&[Create, Replace], "add"), (&[Update], "change"), (&[Delete, Replace], "destroy")];
    let mut parts = Vec::from_iter(always.map(|(actions, verb)| format!("{} to {verb}", count(actions, false))));
    let rare = [(count(&[Move], false), "move"), (count(&[Forget], false), "forget")];
    parts.extend(rare.iter().filter(|(count, _)| *count > 0).map(|(count, verb)| format!("{count} to {verb}")));
    let outputs = count(&[Create, Update, Delete], true);
    parts.extend((outputs > 0).then(|| format!("{} to change", counted(outputs, "output"))));
    parts.join(", ") + if root.verdict == Verdict::Failed { ", and the verification failed" } else { "" }
}

/// How the verdict was reached, and the remarks about the run as a whole.
pub fn notes(report: &Report) -> Vec<Cell> {
    let methods = group(&report.verification.roots, |root| method(root));
    let is_common = methods.len() == 1;
    let spell = |(method, roots): (String, Vec<&RootResult>)| {
        let labels = [name_list(roots.iter().map(|root| root.label.clone()), NAMED), vec![plain(": ")]].concat();
        [if is_common { Vec::new() } else { labels }, prose(&method)].concat()
    };
    methods.into_iter().map(spell).chain(report.notes.iter().map(|note| prose(note))).collect()
}

/// How one root was verified, in words.
fn method(root: &RootResult) -> String {
    let mut method = match (root.level, root.baseline) {
        (Level::Plan, true) => "Compared the plan of the new code with a baseline plan of the old",
        (Level::Plan, false) => "Judged the plan with no baseline, so every difference counts",
        (Level::Validate, _) => "Ran `validate`, which does not look at the infrastructure",
        (Level::None, _) => "No plan was made",
    }
    .to_owned();
    method.extend(root.terraform.iter().map(|terraform| format!(", on {terraform}")));
    if root.repair_rounds > 0 {
        method += &format!(", after {}", counted(root.repair_rounds, "repair round"));
    }
    method += if root.cached { ", in a recent run on the same input." } else { "." };
    root.notes.iter().fold(method, |method, note| format!("{method} {note}"))
}
