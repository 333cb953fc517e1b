//! What a report says to a person and in which order, whatever the format. The most important comes first.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use serde::Serialize;

use super::Report;
use crate::base::error::Status;
use crate::base::text::{counted, listed, printable};
use crate::model::{AttributePath, Attribution, Command, Difference, Finding, Kind, Level, RootResult, Step, Verdict};

/// How many of a row's places or addresses are named.
const NAMED: usize = 3;
const DESTROYED_NAMED: usize = 100;
const UNPLANNED_NAMED: usize = 100;
const LONGEST_SPAN: usize = 2000;

/// A piece of a sentence. It is safe to print, but not yet escaped for any format.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Span {
    Text(String),
    Code(String),
    /// A link to an upgrade guide, always `http` or `https`.
    Guide(String),
}

/// A table cell, or a line of prose.
pub type Cell = Vec<Span>;

/// A table with a title.
pub struct Section<'a> {
    pub id: &'static str,
    pub title: &'static str,
    pub columns: &'static [&'static str],
    pub rows: Vec<Row<'a>>,
}

pub struct Row<'a> {
    pub cells: Vec<Cell>,
    /// If a cell names only the first few of its roots or objects: its column, and all of them.
    pub members: Option<(usize, Vec<String>)>,
    /// The findings that the row stands for, if it is about findings.
    pub findings: Vec<&'a Finding>,
}

/// An enum's name as the JSON spells it.
pub fn json_name(value: impl Serialize) -> String {
    serde_json::to_value(value).ok().and_then(|value| value.as_str().map(str::to_owned)).unwrap_or_default()
}

/// Splits a message into text and the code that backticks mark.
pub fn prose(text: &str) -> Cell {
    if text.matches('`').count() % 2 == 1 {
        return vec![Span::Text(shorten(text))];
    }
    let parts = text.split('`').enumerate().filter(|(_, part)| !part.is_empty());
    parts.map(|(index, part)| if index % 2 == 1 { code(part) } else { Span::Text(shorten(part)) }).collect()
}

fn code(text: &str) -> Span {
    Span::Code(shorten(text))
}

fn plain(text: impl AsRef<str>) -> Span {
    Span::Text(shorten(text.as_ref()))
}

fn shorten(text: &str) -> String {
    let end = text.floor_char_boundary(LONGEST_SPAN);
    let kept = printable(&text[..end]);
    if end < text.len() { format!("{kept}…") } else { kept.into_owned() }
}

/// The finding's link to an upgrade guide, if every format can show it safely.
pub fn guide(finding: &Finding) -> Option<&str> {
    let is_safe = |url: &&str| url.bytes().all(|byte| byte.is_ascii_graphic() && !b"<>\"'`\\|".contains(&byte));
    finding.guide.as_deref().filter(|url| url.starts_with("https://") || url.starts_with("http://")).filter(is_safe)
}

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

/// What was done and how the verdict was reached, a sentence each.
pub fn summary(report: &Report) -> Vec<Cell> {
    let mut lines = Vec::new();
    if report.has_upgrades() || !report.files.is_empty() {
        let upgrades =
            report.upgrades.iter().map(|upgrade| format!("{} {} → {}", upgrade.provider, upgrade.from, upgrade.to));
        let modules = report.module_upgrades.iter().map(|one| format!("{} {} → {}", one.module, one.from, one.to));
        let tally = format!(
            "{}, {} to review, {}; {} {}",
            counted(report.findings.iter().filter(|finding| finding.is_edit()).count(), "edit"),
            report.count(Kind::Review),
            counted(report.steps.len(), "state step"),
            counted(report.files.len(), "file"),
            if report.dry_run { "would change" } else { "changed" },
        );
        let parts = [
            upgrades.chain(modules).collect::<Vec<_>>().join(", "),
            if report.command == Command::Verify { String::new() } else { tally },
        ];
        lines.push(vec![plain(parts.join(": ").trim_matches([':', ' ']).to_owned() + ".")]);
    }
    let mut methods = group(&report.verification.roots, |root| (root.verdict, method(root)));
    methods.sort_by_key(|((verdict, _), _)| Reverse(*verdict));
    for ((verdict, method), roots) in methods {
        let labels = name_list(roots.iter().map(|root| root.label.clone()), NAMED);
        let prefix = [labels, vec![plain(format!(": {}. ", json_name(verdict)))]].concat();
        let is_only_root = report.verification.roots.len() == 1 && roots[0].label == ".";
        lines.push([if is_only_root { Vec::new() } else { prefix }, prose(&method)].concat());
    }
    for (reason, others) in group(&report.unplanned, |other| &other.reason) {
        let labels = name_list(others.iter().map(|other| other.label.clone()), UNPLANNED_NAMED);
        lines.push([labels, vec![plain(": not planned. ")], prose(reason)].concat());
    }
    lines.extend(report.notes.iter().map(|note| prose(note)));
    lines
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

/// The sections that have rows.
pub fn sections(report: &Report) -> Vec<Section<'_>> {
    const FINDINGS: &[&str] = &["Rule", "Where", "What and why"];
    let findings = |wanted: fn(&Finding) -> bool| report.findings.iter().filter(move |finding| wanted(finding));
    let by_message =
        |wanted| group(findings(wanted), |f| (&f.rule, &f.path, &f.message)).into_iter().map(|(_, f)| finding_row(f));
    let mut pinned: Vec<_> = by_message(|f| f.pinned && f.kind != Kind::Manual).collect();
    pinned.sort_by_key(|row| !row.findings[0].security);
    let mut edits = group(findings(|f| f.kind == Kind::Rewritten && !f.pinned), |finding| &finding.rule);
    edits.sort_by_key(|(rule, _)| *rule);

    let section = |id, title, columns, rows| Section { id, title, columns, rows };
    let sections = [
        section("errors", "Why the verification failed", &["Root", "Error"][..], error_rows(report)),
        section("destroyed", "Destroyed or replaced", &["Object", "Change", "Cause"], difference_rows(report, true)),
        section("manual", "Manual items", FINDINGS, by_message(|f| f.kind == Kind::Manual).collect()),
        section("pinned", "Pinned defaults", FINDINGS, pinned),
        section("steps", "State steps", &["Step", "Objects", "Rule"], step_rows(report)),
        section("plan", "Plan differences", &["Object", "Change", "Cause"], difference_rows(report, false)),
        section("review", "To review", FINDINGS, by_message(|f| f.kind == Kind::Review && !f.pinned).collect()),
        section("edits", "Edits", FINDINGS, edits.into_iter().map(|(_, findings)| finding_row(findings)).collect()),
    ];
    sections.into_iter().filter(|section| !section.rows.is_empty()).collect()
}

fn finding_row(findings: Vec<&Finding>) -> Row<'_> {
    let first = findings[0];
    let messages = group(&findings, |finding| &finding.message);
    let messages: Vec<_> = messages.iter().map(|(message, _)| message.as_str()).collect();
    let more = if messages.len() > NAMED { " …" } else { "" };
    let mut reason = prose(&(messages[..messages.len().min(NAMED)].join("\n") + more));
    let path = first.path.as_ref().map(AttributePath::dotted);
    if let Some(path) = path.filter(|path| first.pinned && !first.message.contains(path.as_str())) {
        reason.splice(0..0, [code(&path), plain(": ")]);
    }
    if first.security {
        reason.insert(0, plain("Security: "));
    }
    reason.extend(guide(first).into_iter().flat_map(|url| [plain(" "), Span::Guide(url.to_owned())]));
    let places = group(&findings, |finding| (&finding.file, finding.line)).into_iter();
    let places = name_list(places.map(|((file, line), _)| format!("{file}:{line}")), NAMED);
    Row { cells: vec![vec![code(&first.rule)], places, reason], members: None, findings }
}

/// A row of `cells`, with a list of up to `named` of the `members` inserted at `column`.
fn row<'a>(cells: impl Into<Vec<Cell>>, column: usize, members: Vec<String>, named: usize) -> Row<'a> {
    let mut cells = cells.into();
    cells.insert(column, name_list(members.iter().cloned(), named));
    Row { cells, members: (members.len() > named).then_some((column, members)), findings: Vec::new() }
}

fn error_rows(report: &Report) -> Vec<Row<'_>> {
    let errors = report.verification.roots.iter().flat_map(|root| root.errors.iter().map(move |error| (root, error)));
    let rows = group(errors, |(_, error)| *error).into_iter();
    rows.map(|(error, roots)| row([prose(error)], 0, roots.iter().map(|(root, _)| root.label.clone()).collect(), NAMED))
        .collect()
}

fn differences(report: &Report) -> impl Iterator<Item = (&RootResult, &Difference)> {
    report.verification.roots.iter().flat_map(|root| root.differences.iter().map(move |difference| (root, difference)))
}

fn difference_rows(report: &Report, destroying: bool) -> Vec<Row<'_>> {
    let all: Vec<_> = differences(report).filter(|(_, d)| d.action.destroys() == destroying).collect();
    // Of a replacement's many differences, those that force it are its cause.
    let forced: BTreeSet<_> =
        all.iter().filter(|(_, d)| d.forces_replacement).map(|(r, d)| (&r.label, &d.address)).collect();
    let shown = all.iter().filter(|(root, d)| d.forces_replacement || !forced.contains(&(&root.label, &d.address)));
    let mut groups = group(shown, |(_, d)| {
        (d.attribution, d.action, &d.path, &d.before, &d.after, &d.reason, &d.rule, &d.call, &d.inputs)
    });
    groups.sort_by_key(|(key, _)| (key.0, key.1));
    let spell = |members: Vec<&(&RootResult, &Difference)>| {
        let first = members[0].1;
        let several_roots = report.verification.roots.len() > 1;
        let objects = members.iter().map(|(root, d)| with_place(&d.address, several_roots.then_some(&root.label)));
        let mut change = vec![plain(json_name(first.action))];
        if let Some(path) = &first.path {
            change.extend([plain(if first.forces_replacement { ", forced by " } else { " " }), code(path)]);
        }
        if first.before.is_some() || first.after.is_some() {
            let value = |value: &Option<String>| code(value.as_deref().unwrap_or("null"));
            change.extend([plain(": "), value(&first.before), plain(" → "), value(&first.after)]);
        }
        let mut cause = prose(match first.attribution {
            Attribution::Upgrade => "Caused by the upgrade. ",
            Attribution::Baseline => "The old code plans this too. ",
            Attribution::Declared => "A one-time difference that a rule declares. ",
            Attribution::Accepted => "Accepted in `tfhop.toml`. ",
            Attribution::Step => "A state step. ",
        });
        cause.extend(first.reason.iter().flat_map(|reason| prose(&sentence(reason))));
        cause.extend(first.rule.iter().flat_map(|rule| [plain("Rule "), code(rule), plain(". ")]));
        if let Some(call) = first.call.as_ref().filter(|_| first.attribution == Attribution::Upgrade) {
            let inputs = Vec::from_iter(first.inputs.iter().map(|input| format!("`{input}`"))).join(", ");
            let role = if inputs.is_empty() { "It lies in".to_owned() } else { format!("It depends on {inputs} of") };
            cause.extend(prose(&format!("{role} `{call}`. ")));
        }
        if let (Some(file), Some(line)) = (&first.file, first.line) {
            cause.extend([plain("See "), code(&format!("{file}:{line}")), plain(".")]);
        }
        row([change, cause], 0, objects.collect(), if destroying { DESTROYED_NAMED } else { NAMED })
    };
    groups.into_iter().map(|(_, members)| spell(members)).collect()
}

fn step_rows(report: &Report) -> Vec<Row<'_>> {
    let several_roots = report.roots.len() > 1;
    let spell = |step: &&Step| {
        let addresses: Vec<_> = [&step.from, &step.to].into_iter().flatten().map(String::as_str).collect();
        let place = [Some(&step.root).filter(|_| several_roots), step.workspace.as_ref()];
        let place = place.into_iter().flatten().cloned().reduce(|root, workspace| format!("{root}, {workspace}"));
        with_place(&addresses.join(" → "), place.as_ref())
            + &step.id.as_ref().map_or(String::new(), |id| format!(" ← {id}"))
    };
    let groups = group(&report.steps, |step| (step.kind, &step.rule)).into_iter();
    groups
        .map(|((kind, rule), steps)| {
            row([vec![plain(json_name(kind))], vec![code(rule)]], 1, steps.iter().map(spell).collect(), NAMED)
        })
        .collect()
}

/// `text` with a capital letter, a full stop and a space after it.
fn sentence(text: &str) -> String {
    let start = text.chars().next().map_or(0, char::len_utf8);
    let stop = if text.trim_end().ends_with(['.', '!', '?']) { "" } else { "." };
    format!("{}{}{stop} ", text[..start].to_uppercase(), text[start..].trim_end())
}

fn with_place(address: &str, place: Option<&String>) -> String {
    place.map_or_else(|| address.to_owned(), |place| format!("{place}: {address}"))
}

/// The first `named` names as code, and how many more there are.
fn name_list(names: impl ExactSizeIterator<Item = String>, named: usize) -> Cell {
    let count = names.len();
    let mut cell: Cell = names.take(named).flat_map(|name| [plain(", "), code(&name)]).skip(1).collect();
    if count > named {
        cell.push(plain(format!(" and {} more", count - named)));
    }
    cell
}

/// Groups items by key, in the order in which the keys first occur.
fn group<T, K: Hash + Eq + Clone>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<(K, Vec<T>)> {
    let (mut groups, mut indexes) = (Vec::<(K, Vec<T>)>::new(), HashMap::new());
    for item in items {
        let index = *indexes.entry(key(&item)).or_insert_with_key(|key: &K| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[index].1.push(item);
    }
    groups
}
