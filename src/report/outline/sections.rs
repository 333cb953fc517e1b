//! The tables of a report. A row says one thing once, and lists what it is about.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use super::group::group;
use super::spans::{Cell, code, guide, json_name, name_list, plain, prose, sentence, sentences, shorten, unmarked};
use crate::model::{
    AttributePath, Attribution, Difference, Doubt, Finding, Kind, PlannedAction, Risk, RootResult, Step, StepKind,
};
use crate::report::Report;

/// How many rows stand at the top, for a decision.
const DECISIONS: usize = 5;
/// How many of a row's subjects a short report names. Whatever is destroyed matters enough for more.
const NAMED: usize = 3;
const DESTROYED_NAMED: usize = 100;
const TYPES_NAMED: usize = 8;

pub struct Section<'a> {
    pub id: &'static str,
    pub title: &'static str,
    /// The heading of the subjects' column.
    pub subject: &'static str,
    pub rows: Vec<Row<'a>>,
}

#[derive(Default)]
pub struct Row<'a> {
    pub risk: Risk,
    /// What is true of all subjects. It is empty if they have nothing in common.
    pub text: Cell,
    pub subjects: Vec<Subject>,
    pub named: usize,
    pub rules: Vec<String>,
    pub guide: Option<&'a str>,
    /// The findings behind the subjects, if the row is about findings.
    pub findings: Vec<&'a Finding>,
    /// Whether the roll-out has to wait for this.
    is_blocking: bool,
    is_credential: bool,
    /// Whether a person has something to decide.
    is_question: bool,
    /// Its place among the few rows that the report opens with.
    pub decision: Option<usize>,
}

/// A block, an object or a root.
pub struct Subject {
    pub name: String,
    /// `file:line`.
    pub place: Option<String>,
    /// What is true of this one alone.
    pub text: Cell,
}

/// Each finding is counted and listed under exactly one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Edit,
    Pinned,
    Review,
    Manual,
    Settled,
}

impl Category {
    pub fn of(finding: &Finding) -> Self {
        match finding.kind {
            Kind::Manual => Self::Manual,
            _ if finding.pinned => Self::Pinned,
            Kind::Rewritten => Self::Edit,
            Kind::Review if finding.doubt == Some(Doubt::Settled) => Self::Settled,
            Kind::Review => Self::Review,
        }
    }
}

impl Section<'_> {
    pub fn count(&self) -> usize {
        self.rows.iter().map(|row| row.subjects.len()).sum()
    }

    /// Whether nothing in it asks for a person's attention.
    pub fn is_routine(&self) -> bool {
        matches!(self.id, "settled" | "edits")
    }

    /// The title with its count, for a format that does not repeat the rows at the top.
    pub fn title_below_decisions(&self) -> String {
        match self.rows.iter().filter(|row| row.decision.is_some()).map(|row| row.subjects.len()).sum() {
            0_usize => format!("{} ({})", self.title, self.count()),
            above => format!("{} ({}, {above} of them above)", self.title, self.count()),
        }
    }
}

impl Row<'_> {
    fn new(risk: Risk, text: Cell, subjects: Vec<Subject>) -> Self {
        Self { risk, text, subjects, named: NAMED, ..Self::default() }
    }

    /// What is at stake, in a word or two.
    pub fn stake(&self) -> &'static str {
        match self.risk {
            Risk::Loss => "Replacement or loss",
            Risk::Exposure if self.is_credential => "Credential reset",
            Risk::Exposure => "Exposure",
            Risk::Behaviour if self.is_blocking => "Blocks the upgrade",
            Risk::Behaviour => "Changed behaviour",
            Risk::Housekeeping => "Housekeeping",
        }
    }
}

/// The sections that have rows, and each of them with its worst row first.
pub fn sections(report: &Report) -> Vec<Section<'_>> {
    let section = |id, title, subject, rows| Section { id, title, subject, rows };
    let findings = |id, title, category| section(id, title, "Where", finding_rows(report, category));
    let mut sections = vec![
        section("errors", "Why the verification failed", "Root", error_rows(report)),
        section("destroyed", "Destroyed or replaced", "Object", difference_rows(report, true)),
        findings("manual", "Manual items", Category::Manual),
        section("plan", "Plan differences", "Object", difference_rows(report, false)),
        findings("review", "To review", Category::Review),
        findings("pinned", "Pinned defaults", Category::Pinned),
        section("steps", "State steps", "Object", step_rows(report)),
        findings("settled", "Settled by the plan", Category::Settled),
        findings("edits", "Edits", Category::Edit),
    ];
    sections.retain(|section| !section.rows.is_empty());
    sections.iter_mut().for_each(|section| section.rows.sort_by_key(|row| Reverse(row.risk)));
    let rows = sections.iter_mut().flat_map(|section| &mut section.rows);
    let mut questions = Vec::from_iter(rows.filter(|row| row.is_question));
    // The sort is stable, so among equal risks the order of the sections decides.
    questions.sort_by_key(|row| Reverse(row.risk));
    questions.into_iter().take(DECISIONS).enumerate().for_each(|(place, row)| row.decision = Some(place));
    sections
}

/// The rows that the report opens with, the worst first.
pub fn decisions<'s, 'a>(sections: &'s [Section<'a>]) -> Vec<&'s Row<'a>> {
    let mut rows =
        Vec::from_iter(sections.iter().flat_map(|section| &section.rows).filter(|row| row.decision.is_some()));
    rows.sort_by_key(|row| row.decision);
    rows
}

fn finding_rows(report: &Report, category: Category) -> Vec<Row<'_>> {
    let findings = report.findings.iter().filter(|finding| Category::of(finding) == category);
    // A rule's edits are read together, whichever arguments they are in.
    let groups = group(findings, |finding| match &finding.topic {
        Some(topic) => (topic, None),
        None => (&finding.rule, finding.path.as_ref().filter(|_| category != Category::Edit)),
    });
    let rows = groups.into_iter().map(|(_, findings)| finding_row(findings, category));
    // A pack that says the same of several types has a rule for each.
    let siblings = group(rows, |row| {
        let first = row.findings[0];
        let is_shared = category != Category::Edit && first.topic.is_none() && !row.text.is_empty();
        let pack = first.rule.rsplit_once('/').filter(|_| is_shared).map(|(pack, _)| pack);
        (pack.ok_or((&first.rule, &first.topic, &first.path)), row.stake(), unmarked(&row.text))
    });
    siblings.into_iter().map(|(_, rows)| merged(rows, category)).collect()
}

/// One row for several that have the same text. It names their types, since a short report shows only a few subjects.
fn merged(mut rows: Vec<Row<'_>>, category: Category) -> Row<'_> {
    if rows.len() == 1 {
        return rows.remove(0);
    }
    let mut row = finding_row(rows.into_iter().flat_map(|row| row.findings).collect(), category);
    let types = BTreeSet::from_iter(row.findings.iter().filter_map(|one| Some(one.address.rsplit_once('.')?.0)));
    if types.len() > 1 {
        let names = name_list(types.into_iter().map(str::to_owned), TYPES_NAMED);
        row.text.extend([vec![plain(" This is about ")], names, vec![plain(".")]].concat());
    }
    row
}

fn finding_row(findings: Vec<&Finding>, category: Category) -> Row<'_> {
    let first = findings[0];
    let mut common = sentences(&first.message);
    for other in findings.iter().filter(|other| other.message != first.message) {
        let theirs = HashSet::<_>::from_iter(sentences(&other.message));
        common.retain(|one| theirs.contains(one));
    }
    let subject = |finding: &&Finding| {
        let own = Vec::from_iter(sentences(&finding.message).into_iter().filter(|one| !common.contains(one)));
        let place = shorten(&format!("{}:{}", finding.file, finding.line));
        Subject { name: shorten(&finding.address), place: Some(place), text: prose(&own.join(" ")) }
    };
    let mut text = prose(&common.join(" "));
    let path = first.path.as_ref().map(AttributePath::dotted);
    if let Some(path) = path.filter(|path| first.pinned && !first.message.contains(path.as_str())) {
        text.splice(0..0, [code(&path), plain(": ")]);
    }
    let is_weak = findings.iter().any(|finding| finding.security);
    let risk = match category {
        // A pin takes the risk away, unless what it keeps is the weaker setting.
        Category::Pinned if is_weak => Risk::Exposure,
        Category::Pinned | Category::Edit | Category::Settled => Risk::Housekeeping,
        Category::Review => worst(&findings),
        Category::Manual => worst(&findings).max(Risk::Behaviour),
    };
    Row {
        rules: Vec::from_iter(group(&findings, |finding| &finding.rule).into_iter().map(|(rule, _)| shorten(rule))),
        guide: guide(first),
        is_blocking: category == Category::Manual,
        is_credential: first.topic.as_deref() == Some(Finding::CREDENTIAL),
        is_question: risk > Risk::Housekeeping,
        findings: findings.clone(),
        ..Row::new(risk, text, findings.iter().map(subject).collect())
    }
}

fn worst(findings: &[&Finding]) -> Risk {
    findings.iter().map(|finding| finding.risk).max().unwrap_or_default()
}

fn named(name: &str) -> Subject {
    Subject { name: shorten(name), place: None, text: Vec::new() }
}

fn error_rows(report: &Report) -> Vec<Row<'_>> {
    let errors = report.verification.roots.iter().flat_map(|root| root.errors.iter().map(move |error| (root, error)));
    let row = |(error, roots): (&String, Vec<(&RootResult, _)>)| Row {
        is_blocking: true,
        is_question: true,
        ..Row::new(Risk::Behaviour, prose(error), roots.iter().map(|(root, _)| named(&root.label)).collect())
    };
    group(errors, |(_, error)| *error).into_iter().map(row).collect()
}

pub fn differences(report: &Report) -> impl Iterator<Item = (&RootResult, &Difference)> {
    report.verification.roots.iter().flat_map(|root| root.differences.iter().map(move |difference| (root, difference)))
}

fn difference_rows(report: &Report, destroying: bool) -> Vec<Row<'_>> {
    // The table of state steps has those that tfhop wrote.
    let is_listed = |d: &Difference| d.attribution == Attribution::Step && !report.steps.is_empty();
    let all: Vec<_> = differences(report).filter(|(_, d)| d.action.destroys() == destroying && !is_listed(d)).collect();
    // Of a replacement's many differences, those that force it are its cause.
    let forced: BTreeSet<_> =
        all.iter().filter(|(_, d)| d.forces_replacement).map(|(r, d)| (&r.label, &d.address)).collect();
    let shown = all.iter().filter(|(root, d)| d.forces_replacement || !forced.contains(&(&root.label, &d.address)));
    let mut groups = group(shown, |(_, d)| (d.attribution, d.action, &d.path, &d.before, &d.after, &d.reason, &d.rule));
    groups.sort_by_key(|(key, _)| (key.0, key.1));
    let several_roots = report.verification.roots.len() > 1;
    let subject = |(root, d): &&(&RootResult, &Difference)| Subject {
        text: prose(&call(d).unwrap_or_default()),
        place: d.file.as_ref().zip(d.line).map(|(file, line)| shorten(&format!("{file}:{line}"))),
        ..named(&with_root(&d.address, several_roots.then_some(&root.label)))
    };
    let row = |members: Vec<&(&RootResult, &Difference)>| {
        let first = members[0].1;
        let is_blocking = destroying || first.attribution == Attribution::Upgrade;
        Row {
            named: if destroying { DESTROYED_NAMED } else { NAMED },
            rules: first.rule.iter().map(|rule| shorten(rule)).collect(),
            is_blocking,
            is_credential: first.credential,
            is_question: is_blocking || first.credential,
            ..Row::new(first.risk(), describe(first), members.iter().map(subject).collect())
        }
    };
    groups.into_iter().map(|(_, members)| row(members)).collect()
}

/// Where the user's own code has a say in a difference inside a downloaded module.
fn call(difference: &Difference) -> Option<String> {
    let call = difference.call.as_ref().filter(|_| difference.attribution == Attribution::Upgrade)?;
    let inputs = Vec::from_iter(difference.inputs.iter().map(|input| format!("`{input}`"))).join(", ");
    Some(if inputs.is_empty() {
        format!("It lies in `{call}`.")
    } else {
        format!("It depends on {inputs} of `{call}`.")
    })
}

/// What the plan does, with the values, and why.
fn describe(difference: &Difference) -> Cell {
    let mut text = vec![plain(match difference.action {
        PlannedAction::Delete => "Destroyed",
        PlannedAction::Replace => "Replaced",
        PlannedAction::Create => "Created",
        PlannedAction::Update => "Changed",
        PlannedAction::Import => "Imported",
        PlannedAction::Move => "Moved",
        PlannedAction::Forget => "Forgotten",
    })];
    if let Some(path) = &difference.path {
        text.extend([plain(if difference.forces_replacement { ", forced by " } else { " in " }), code(path)]);
    }
    if difference.before.is_some() || difference.after.is_some() {
        let value = |value: &Option<String>| code(value.as_deref().unwrap_or("null"));
        text.extend([plain(": "), value(&difference.before), plain(" → "), value(&difference.after)]);
    }
    text.extend(prose(match difference.attribution {
        Attribution::Upgrade => ". Caused by the upgrade. ",
        Attribution::Baseline => ". The old code plans this too. ",
        Attribution::Declared => ". A one-time difference that a rule declares. ",
        Attribution::Accepted => ". Accepted in `tfhop.toml`. ",
        Attribution::Step => ". A state step. ",
    }));
    text.extend(difference.reason.iter().flat_map(|reason| prose(&sentence(reason))));
    text
}

fn step_rows(report: &Report) -> Vec<Row<'_>> {
    let several_roots = report.roots.len() > 1;
    let subject = |step: &&Step| {
        let addresses: Vec<_> = [&step.from, &step.to].into_iter().flatten().map(String::as_str).collect();
        let root = [Some(&step.root).filter(|_| several_roots), step.workspace.as_ref()];
        let root = root.into_iter().flatten().cloned().reduce(|root, workspace| format!("{root}, {workspace}"));
        let text = step.id.iter().flat_map(|id| [plain("from "), code(id)]).collect();
        Subject { text, ..named(&with_root(&addresses.join(" → "), root.as_ref())) }
    };
    let row = |(kind, steps): (StepKind, Vec<&Step>)| {
        let what = match kind {
            StepKind::Moved | StepKind::CommandMv => "Gets a new address",
            StepKind::Removed | StepKind::StateRm | StepKind::CommandRm => "Leaves the state, and is not destroyed",
            StepKind::Import | StepKind::CommandImport => "Imported",
            StepKind::StateRetype => "Gets a new type in the state",
        };
        Row {
            rules: group(&steps, |step| &step.rule).into_iter().map(|(rule, _)| shorten(rule)).collect(),
            ..Row::new(
                Risk::Housekeeping,
                vec![plain(format!("{what} ({}).", json_name(kind)))],
                steps.iter().map(subject).collect(),
            )
        }
    };
    group(&report.steps, |step| step.kind).into_iter().map(row).collect()
}

fn with_root(address: &str, root: Option<&String>) -> String {
    root.map_or_else(|| address.to_owned(), |root| format!("{root}: {address}"))
}
