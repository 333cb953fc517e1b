//! The terminal's report. It always has colours; the stream drops them where they are not wanted.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::Report;
use super::outline::{self, Cell, Row, Section, Span, Subject};
use crate::base::text::{counted, printable};
use crate::model::{Command, Kind, Risk};

const BOLD: Style = Style::new().bold();
const CODE: Style = AnsiColor::Cyan.on_default();
const FAINT: Style = Style::new().dimmed();
/// A longer report scrolls its headline off the screen, so the headline is repeated at the end.
const SCREEN_LINES: usize = 24;
/// A summary starts no further row beyond this line.
const SUMMARY_LINES: usize = 80;
/// A summary cuts each list of deployments, notes or commands to this length.
const SUMMARY_LIST: usize = 12;

/// Everything, with the code of each finding and the diffs.
pub fn render(report: &Report) -> String {
    let sections = outline::sections(report);
    let mut out = top(report, &sections, usize::MAX);
    for section in &sections {
        _ = writeln!(out, "\n{BOLD}{} ({}){BOLD:#}", section.title, section.count());
        for (index, row) in section.rows.iter().enumerate() {
            match row.findings.first().filter(|finding| finding.kind != Kind::Rewritten) {
                Some(_) => _ = writeln!(out, "{}{}", if index > 0 { "\n" } else { "" }, diagnostic(row)),
                None => out += &compact(row, "  ", row.subjects.len()),
            }
        }
    }
    if let Some(release) = &report.release {
        _ = write!(out, "\n{BOLD}{}{BOLD:#}\n{}", outline::NOTE_FOR_CALLERS, printable(&release.note));
    }
    for file in &report.files {
        _ = writeln!(out, "\n{BOLD}{} ({}){BOLD:#}", printable(&file.path), outline::json_name(file.change));
        for line in printable(&file.diff).lines() {
            let style = match line.as_bytes().first() {
                Some(b'+') => AnsiColor::Green.on_default(),
                Some(b'-') => AnsiColor::Red.on_default(),
                Some(b'@') => FAINT,
                _ => Style::new(),
            };
            _ = writeln!(out, "{style}{line}{style:#}");
        }
    }
    with_last_line(out, report)
}

/// The top of the report, and as many further rows as are read at a glance.
pub fn render_summary(report: &Report) -> String {
    let sections = outline::sections(report);
    let (mut out, mut left_out) = (top(report, &sections, SUMMARY_LIST), Vec::new());
    for section in &sections {
        let mut rows = section.rows.iter().filter(|row| row.decision.is_none()).peekable();
        let mut title = format!("\n{BOLD}{}{BOLD:#}\n", section.title_below_decisions());
        let has_room = |out: &str| !section.is_routine() && out.lines().nth(SUMMARY_LINES).is_none();
        while let Some(row) = rows.next_if(|_| has_room(&out)) {
            out += &(std::mem::take(&mut title) + &compact(row, "  ", row.named));
        }
        let count: usize = rows.map(|row| row.subjects.len()).sum();
        left_out.extend((count > 0).then(|| format!("{count} of “{}”", section.title)));
    }
    left_out
        .extend((!report.files.is_empty()).then(|| format!("the diffs of {}", counted(report.files.len(), "file"))));
    left_out.extend(report.release.iter().map(|_| outline::NOTE_FOR_CALLERS.to_lowercase()));
    if !left_out.is_empty() {
        let is_kept = matches!(report.command, Command::Upgrade | Command::Verify);
        let command = if is_kept { "tfhop report --full" } else { "--full" };
        _ = writeln!(out, "\nNot shown: {}. {CODE}{command}{CODE:#} shows everything.", left_out.join(", "));
    }
    with_last_line(out, report)
}

/// What comes before the sections, with at most `most` lines of each list.
fn top(report: &Report, sections: &[Section], most: usize) -> String {
    let list = |lines: Vec<String>, indent: &str| {
        let more = (lines.len() > most)
            .then(|| format!("… and {} in the full report", counted(lines.len() - most, "more line")));
        String::from_iter(lines.into_iter().take(most).chain(more).map(|line| format!("{indent}{line}\n")))
    };
    let mut out = headline(report) + &list(outline::summary(report).iter().map(spans).collect(), "  ");
    let title =
        |title: &str, body: String| if body.is_empty() { body } else { format!("\n{BOLD}{title}{BOLD:#}\n{body}") };
    let decisions = outline::decisions(sections).into_iter().enumerate();
    let decisions = decisions.map(|(index, row)| compact(row, &format!("  {}. ", index + 1), row.named.min(most)));
    out += &title(outline::DECIDE, decisions.collect());
    let (later, due): (Vec<_>, Vec<_>) = report.actions.iter().partition(|action| action.later && most < usize::MAX);
    let actions = due.into_iter().enumerate().map(|(index, action)| {
        let commands = action.commands.iter().map(|command| format!("{CODE}{}{CODE:#}", printable(command)));
        format!("  {}. {}\n{}", index + 1, spans(&outline::prose(&action.text)), list(commands.collect(), "       "))
    });
    out += &title("What to do", actions.chain(later.first().map(|_| format!("  {}\n", outline::LATER))).collect());
    out + &title("Notes", list(outline::notes(report).iter().map(spans).collect(), "  "))
}

fn headline(report: &Report) -> String {
    let tone = outline::tone(report, AnsiColor::Green, AnsiColor::Yellow, AnsiColor::Red).on_default().bold();
    format!("{tone}{}{tone:#}\n", outline::headline(report))
}

fn with_last_line(out: String, report: &Report) -> String {
    if out.lines().nth(SCREEN_LINES).is_some() { format!("{out}\n{}", headline(report)) } else { out }
}

fn spans(cell: &Cell) -> String {
    quoted_spans(cell, "")
}

/// A finding's message keeps its backticks, since it mixes names and plain words, and colours may be off.
fn quoted_spans(cell: &Cell, quote: &str) -> String {
    let spell = |span: &Span| match span {
        Span::Text(text) => text.clone(),
        Span::Code(code) => format!("{quote}{CODE}{code}{CODE:#}{quote}"),
    };
    cell.iter().map(spell).collect::<String>().trim_end().to_owned()
}

/// A row without code: what is at stake, what it says, and the first `named` of its subjects.
fn compact(row: &Row, start: &str, named: usize) -> String {
    let indent = " ".repeat(start.len() + 2);
    let colour = match row.risk {
        Risk::Loss | Risk::Exposure => AnsiColor::Red.on_default().bold(),
        _ => AnsiColor::Yellow.on_default(),
    };
    let stake = (row.risk > Risk::Housekeeping).then(|| format!("{colour}{}:{colour:#} ", row.stake()));
    let quote = if row.findings.is_empty() { "" } else { "`" };
    let mut lines = Vec::from_iter(row.subjects.iter().take(named).map(|one| subject(one, quote)));
    lines.extend((row.subjects.len() > named).then(|| format!("and {} more", row.subjects.len() - named)));
    if let (Some(last), [rule]) = (lines.last_mut(), &row.rules[..]) {
        _ = write!(last, "  {FAINT}[{rule}]{FAINT:#}");
    }
    lines.splice(0..0, (!row.text.is_empty()).then(|| quoted_spans(&row.text, quote)));
    format!("{start}{}{}\n", stake.unwrap_or_default(), lines.join("\n").replace('\n', &format!("\n{indent}")))
}

fn subject(subject: &Subject, quote: &str) -> String {
    let name = Some(&subject.name).filter(|name| !name.is_empty()).map(|name| format!("{BOLD}{name}{BOLD:#}"));
    let start = Vec::from_iter(name.into_iter().chain(subject.place.clone())).join(" at ");
    if subject.text.is_empty() { start } else { format!("{start}: {}", quoted_spans(&subject.text, quote)) }
}

/// The row's first finding as a compiler would show it, and where the others are.
fn diagnostic(row: &Row) -> String {
    let first = row.findings[0];
    let level = match first.kind {
        Kind::Manual => Level::ERROR.with_name("manual"),
        _ if first.security => Level::WARNING.with_name("security"),
        _ => Level::WARNING.with_name("review"),
    };
    let title = level.primary_title(printable(&first.message)).id(printable(&first.rule));
    let mut group = match &first.code {
        Some(code) => {
            let code = printable(code.trim_end());
            let span = code.len() - code.trim_start().len()..code.len();
            let mark = AnnotationKind::Primary.span(span).label(printable(&first.address));
            title.element(Snippet::source(code).line_start(first.line).path(printable(&first.file)).annotation(mark))
        }
        None => title.element(Origin::path(printable(&first.file)).line(first.line)),
    };
    group = group.elements(row.subjects[1..].iter().map(|other| {
        Level::NOTE.with_name("also").message(anstream::adapter::strip_str(&subject(other, "`")).to_string())
    }));
    group = group.elements(row.guide.map(|url| Level::HELP.with_name("guide").message(url)));
    Renderer::styled().render(&[group])
}
