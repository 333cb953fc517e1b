//! The terminal's report. It always has colours; the stream drops them where they are not wanted.

use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use anstyle::{AnsiColor, Style};

use super::Report;
use super::outline::{self, Cell, Row, Span};
use crate::base::text::{counted, printable};
use crate::model::Kind;

const BOLD: Style = Style::new().bold();
const CODE: Style = AnsiColor::Cyan.on_default();
const FAINT: Style = Style::new().dimmed();
/// A longer report scrolls its headline off the screen, so the headline is repeated at the end.
const SCREEN_LINES: usize = 24;

pub fn render(report: &Report) -> String {
    let tone = outline::tone(report, AnsiColor::Green, AnsiColor::Yellow, AnsiColor::Red).on_default().bold();
    let headline = format!("{tone}{}{tone:#}\n", outline::headline(report));
    let mut out = headline.clone();
    for line in outline::summary(report) {
        _ = writeln!(out, "  {}", spans(&line));
    }
    if !report.actions.is_empty() {
        _ = writeln!(out, "\n{BOLD}What to do{BOLD:#}");
    }
    for (index, action) in report.actions.iter().enumerate() {
        _ = writeln!(out, "  {}. {}", index + 1, spans(&outline::prose(&action.text)));
        for command in &action.commands {
            _ = writeln!(out, "       {CODE}{}{CODE:#}", printable(command));
        }
    }
    for section in outline::sections(report) {
        _ = writeln!(out, "\n{BOLD}{}{BOLD:#}", section.title);
        for (index, row) in section.rows.iter().enumerate() {
            if row.findings.first().is_some_and(|finding| finding.kind != Kind::Rewritten) {
                _ = writeln!(out, "{}{}", if index > 0 { "\n" } else { "" }, diagnostic(row));
                continue;
            }
            for (column, cell) in row.cells.iter().enumerate() {
                let indent = if column == 0 { "  " } else { "      " };
                _ = writeln!(out, "{indent}{}", spans(cell).replace('\n', &format!("\n{indent}")));
            }
        }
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
    if out.lines().nth(SCREEN_LINES).is_some() {
        _ = write!(out, "\n{headline}");
    }
    out
}

fn spans(cell: &Cell) -> String {
    let spell = |span: &Span| match span {
        Span::Text(text) => text.clone(),
        Span::Code(code) => format!("{CODE}{code}{CODE:#}"),
        Span::Guide(url) => format!("\n{FAINT}{url}{FAINT:#}"),
    };
    cell.iter().map(spell).collect::<String>().trim_end().replace(" \n", "\n")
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
    // A person must find every manual item to fix it. For the rest, a few examples are enough.
    let named = if first.kind == Kind::Manual { usize::MAX } else { 3 };
    let others = &row.findings[1..];
    for other in others.iter().take(named) {
        let place = format!("{}:{} {}", other.file, other.line, other.address);
        group = group.element(Level::NOTE.with_name("also").message(printable(&place).into_owned()));
    }
    if others.len() > named {
        group = group.element(Level::NOTE.with_name("also").message(counted(others.len() - named, "more place")));
    }
    group = group.elements(outline::guide(first).map(|url| Level::HELP.with_name("guide").message(url)));
    Renderer::styled().render(&[group])
}
