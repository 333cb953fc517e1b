//! One self-contained page. The template escapes everything that it is given.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use minijinja::{Environment, Value, context};

use super::outline::{self, Category, Cell, Row, Span, Subject};
use super::{ChangedFile, Report};
use crate::base::error::Result;
use crate::base::text::printable;
use crate::model::Risk;

/// The parts of a bar in the chart, with the names that the sections have.
const CHARTED: [(Category, &str); 4] = [
    (Category::Edit, "edits"),
    (Category::Pinned, "pinned"),
    (Category::Review, "review"),
    (Category::Manual, "manual"),
];

pub fn render(report: &Report) -> Result<String> {
    let actions = report.actions.iter().map(|action| {
        let commands = printable_value(&action.commands.join("\n"));
        context! { text => spans(&outline::prose(&action.text)), commands => commands, later => action.later }
    });
    let all = outline::sections(report);
    let sections = all.iter().map(|section| {
        let (id, title, rows) = (section.id, section.title, list(section.rows.iter().map(row)));
        context! { id => id, title => title, subject => section.subject, count => section.count(), rows => rows }
    });
    let page = context! {
        tone => outline::tone(report, "good", "open", "bad"),
        headline => outline::headline(report),
        commit => printable_value(report.commit.as_deref().unwrap_or_default()),
        summary => list(outline::summary(report).iter().map(spans)),
        decide => outline::DECIDE,
        decisions => list(outline::decisions(&all).into_iter().map(row)),
        actions => list(actions),
        notes => list(outline::notes(report).iter().map(spans)),
        sections => list(sections),
        note_title => outline::NOTE_FOR_CALLERS,
        note => printable_value(report.release.as_ref().map_or("", |release| &release.note)),
        chart => chart(report),
        files => list(report.files.iter().map(side_by_side)),
        style => Value::from_safe_string(include_str!("page.css").to_owned()),
    };
    Ok(Environment::new().render_named_str("page.html", include_str!("page.html"), page)? + "\n")
}

fn row(row: &Row) -> Value {
    let subject = |one: &Subject| {
        context! { name => one.name.clone(), place => one.place.clone().unwrap_or_default(), text => spans(&one.text) }
    };
    context! {
        risk => outline::json_name(row.risk),
        stake => if row.risk > Risk::Housekeeping { row.stake() } else { "" },
        text => spans(&row.text),
        subjects => list(row.subjects.iter().map(subject)),
        named => row.named,
        rules => list(row.rules.iter().map(|rule| rule.clone().into())),
        guide => row.guide.unwrap_or_default(),
    }
}

fn list(items: impl Iterator<Item = Value>) -> Value {
    items.collect::<Vec<_>>().into()
}

fn printable_value(text: &str) -> Value {
    printable(text).into_owned().into()
}

fn spans(cell: &Cell) -> Value {
    list(cell.iter().map(|span| match span.clone() {
        Span::Text(text) => context! { text => text },
        Span::Code(code) => context! { code => code },
    }))
}

/// How many findings each root and module has in each part of its bar.
fn tallies(report: &Report) -> BTreeMap<&str, [usize; CHARTED.len()]> {
    let roots = report.roots.iter().map(|root| &root.path).chain(report.verification.roots.iter().map(|r| &r.root));
    let mut tallies: BTreeMap<_, _> = roots.map(|path| (path.as_str(), [0; CHARTED.len()])).collect();
    for finding in &report.findings {
        let dir = finding.file.rsplit_once('/').map_or(".", |(dir, _)| dir);
        if let Some(part) = CHARTED.iter().position(|(category, _)| *category == Category::of(finding)) {
            tallies.entry(dir).or_default()[part] += 1;
        }
    }
    tallies
}

/// One bar for each root and module.
fn chart(report: &Report) -> Value {
    let tallies = tallies(report);
    let widest = tallies.values().map(|tally| tally.iter().sum()).max().unwrap_or(0_usize).max(1);
    let mut verdicts = HashMap::new();
    for root in &report.verification.roots {
        let worst = verdicts.entry(root.root.as_str()).or_insert(root.verdict);
        *worst = root.verdict.max(*worst);
    }
    let roots: HashSet<_> = report.roots.iter().map(|root| root.path.as_str()).collect();
    let mut tallies = Vec::from_iter(tallies);
    tallies.sort_by_key(|(dir, [.., review, manual])| Reverse((verdicts.get(dir).copied(), *manual, *review)));
    list(tallies.into_iter().map(|(dir, tally)| {
        let bar = |(kind, count): (&str, usize)| {
            context! { kind => kind, count => count, width => format!("{:.1}", count as f64 * 100.0 / widest as f64) }
        };
        context! {
            dir => printable_value(dir),
            role => if roots.contains(dir) { "root" } else { "module" },
            verdict => verdicts.get(dir).map(outline::json_name).unwrap_or_default(),
            bars => list(CHARTED.map(|(_, name)| name).into_iter().zip(tally).map(bar)),
        }
    }))
}

/// Pairs each run of removed lines with the added lines that follow it.
fn side_by_side(file: &ChangedFile) -> Value {
    let diff = printable(&file.diff);
    let mut lines = diff.lines().peekable();
    let (mut rows, mut numbers, mut totals) = (Vec::new(), [1_usize; 2], [0_usize; 2]);
    while let Some(&line) = lines.peek() {
        let sides = if line.starts_with(['-', '+']) {
            ['-', '+']
                .map(|sign| std::iter::from_fn(|| lines.next_if(|line| line.starts_with(sign))).collect::<Vec<_>>())
        } else if let Some(ranges) = lines.next().and_then(|line| line.strip_prefix("@@ ")) {
            let starts = ranges.split(' ').map(|range| range.get(1..)?.split(',').next()?.parse().ok());
            numbers.iter_mut().zip(starts).for_each(|(number, start)| *number = start.unwrap_or(1));
            rows.extend((!rows.is_empty()).then(|| context! { gap => true }));
            continue;
        } else {
            [vec![line], vec![line]]
        };
        for index in 0..sides[0].len().max(sides[1].len()) {
            let cells = [0, 1].map(|side| {
                let Some(line) = sides[side].get(index) else { return context! { class => "none" } };
                let class = if line.starts_with(['-', '+']) { ["old", "new"][side] } else { "same" };
                totals[side] += usize::from(class != "same");
                let number = numbers[side];
                numbers[side] = number.saturating_add(1);
                context! { class => class, number => number, text => line.get(1..).unwrap_or_default() }
            });
            rows.push(context! { sides => list(cells.into_iter()) });
        }
    }
    let change = outline::json_name(file.change);
    context! { path => printable_value(&file.path), change => change, removed => totals[0], added => totals[1], rows => rows }
}
