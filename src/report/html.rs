//! One self-contained page. The template escapes everything that it is given.

use minijinja::{Environment, Value, context};

use super::outline::{self, Cell, Span};
use super::{ChangedFile, Report};
use crate::base::error::{Result, Status};
use crate::base::text::printable;
use crate::model::Verdict;

pub fn render(report: &Report) -> Result<String> {
    let tone = match (report.status(), report.verification.verdict) {
        (Status::Destructive, _) | (_, Verdict::Failed) => "bad",
        (Status::Done, Verdict::Clean | Verdict::Expected) => "good",
        _ => "open",
    };
    let actions = report.actions.iter().map(|action| {
        context! { text => spans(&outline::prose(&action.text)), commands => shown(&action.commands.join("\n")) }
    });
    let sections = outline::sections(report).into_iter().map(|section| {
        let rows = section.rows.iter().map(|row| {
            let places = row.findings.iter().map(|f| shown(&format!("{}:{} {}", f.file, f.line, f.address)));
            let (column, all) = match &row.members {
                Some((column, members)) => (*column, list(members.iter().map(|member| shown(member)))),
                None => (1, list(places)),
            };
            context! { cells => list(row.cells.iter().map(spans)), column => column, all => all }
        });
        let columns = list(section.columns.iter().map(|&column| column.into()));
        context! { id => section.id, title => section.title, columns => columns, rows => list(rows) }
    });
    let page = context! {
        tone => tone,
        headline => outline::headline(report),
        commit => shown(report.commit.as_deref().unwrap_or_default()),
        summary => list(outline::summary(report).iter().map(spans)),
        actions => list(actions),
        sections => list(sections),
        chart => chart(report),
        files => list(report.files.iter().map(side_by_side)),
        style => Value::from_safe_string(include_str!("page.css").to_owned()),
    };
    Ok(Environment::new().render_named_str("page.html", include_str!("page.html"), page)? + "\n")
}

fn list(items: impl Iterator<Item = Value>) -> Value {
    items.collect::<Vec<_>>().into()
}

fn shown(text: &str) -> Value {
    printable(text).into_owned().into()
}

fn spans(cell: &Cell) -> Value {
    list(cell.iter().map(|span| match span.clone() {
        Span::Text(text) => context! { text => text },
        Span::Code(code) => context! { code => code },
        Span::Guide(url) => context! { url => url },
    }))
}

fn chart(report: &Report) -> Value {
    let tallies = outline::tallies(report);
    let widest = tallies.values().map(|tally| tally.iter().sum()).max().unwrap_or(0_usize).max(1);
    let mut verdicts = std::collections::HashMap::new();
    for root in &report.verification.roots {
        let worst = verdicts.entry(root.root.as_str()).or_insert(root.verdict);
        *worst = root.verdict.max(*worst);
    }
    let roots: std::collections::HashSet<_> = report.roots.iter().map(|root| root.path.as_str()).collect();
    list(tallies.into_iter().map(|(dir, tally)| {
        let bar = |(kind, count): (&str, usize)| {
            context! { kind => kind, count => count, width => format!("{:.1}", count as f64 * 100.0 / widest as f64) }
        };
        context! {
            dir => shown(dir),
            role => if roots.contains(dir) { "root" } else { "module" },
            verdict => verdicts.get(dir).map(outline::name).unwrap_or_default(),
            bars => list(["rewritten", "review", "manual"].into_iter().zip(tally).map(bar)),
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
    let change = outline::name(file.change);
    context! { path => shown(&file.path), change => change, removed => totals[0], added => totals[1], rows => rows }
}
