//! Markdown that fits a pull request comment.

use super::Report;
use super::outline::{self, Cell, Row, Span, Subject};
use crate::base::text::{counted, printable};
use crate::model::Risk;

/// GitHub's limit for a comment. It counts characters, so counting bytes is on the safe side.
const LIMIT: usize = 65_536;
const ROOM_FOR_NOTICE: usize = 600;
/// The summary grows with the number of roots, and must leave room for the actions.
const ROOM_FOR_SUMMARY: usize = LIMIT / 4;
const RULES_NAMED: usize = 2;

/// The comment so far. Once a piece does not fit, it and all later ones are only counted.
#[derive(Default)]
struct Page {
    text: String,
    left_out: Vec<(&'static str, usize)>,
}

impl Page {
    /// `opening` is written only together with the first of `pieces`.
    fn add(&mut self, title: &'static str, mut opening: String, pieces: impl ExactSizeIterator<Item = String>) {
        let mut remaining = pieces.len();
        for piece in pieces.take_while(|_| self.left_out.is_empty()) {
            if self.text.len() + opening.len() + piece.len() > LIMIT - ROOM_FOR_NOTICE {
                break;
            }
            self.text.extend([std::mem::take(&mut opening), piece]);
            remaining -= 1;
        }
        if remaining > 0 {
            self.left_out.push((title, remaining));
        }
    }
}

pub fn render(report: &Report) -> String {
    let mut page = Page { text: format!("## {}\n\n", escape(&outline::headline(report))), ..Page::default() };
    let summary = outline::summary(report);
    for (index, line) in summary.iter().map(|line| format!("- {}\n", spans(line, false))).enumerate() {
        if page.text.len() + line.len() > ROOM_FOR_SUMMARY {
            page.text += &format!("- and {} in the full report\n", counted(summary.len() - index, "more line"));
            break;
        }
        page.text += &line;
    }
    let sections = outline::sections(report);
    let decisions = outline::decisions(&sections).into_iter().enumerate().map(|(index, row)| {
        format!("{}. {}<br>{}<br>{}\n", index + 1, what(row, false), subjects(row, false), rules(row, false))
    });
    page.add(outline::DECIDE, format!("\n### {}\n\n", outline::DECIDE), decisions);
    let actions = Vec::from_iter(report.actions.iter().filter(|action| !action.later)).into_iter().enumerate().map(
        |(index, action)| {
            let number = format!("{}. ", index + 1);
            let commands =
                if action.commands.is_empty() { String::new() } else { fenced("sh", &action.commands.join("\n")) };
            let indented: String =
                commands.lines().map(|line| format!("{}{line}\n", " ".repeat(number.len()))).collect();
            format!("{number}{}\n{indented}", spans(&outline::prose(&action.text), false))
        },
    );
    page.add("What to do", "\n### What to do\n\n".to_owned(), actions);
    let later = report.actions.iter().find(|action| action.later).map(|_| format!("\n{}\n", outline::LATER));
    page.add("What to do", String::new(), later.into_iter());
    let notes = outline::notes(report).into_iter().map(|line| format!("- {}\n", spans(&line, false)));
    page.add("Notes", "\n### Notes\n\n".to_owned(), notes);
    for section in &sections {
        let rows = Vec::from_iter(section.rows.iter().filter(|row| row.decision.is_none()));
        let spell = |row| format!("| {} | {} | {} |\n", subjects(row, true), what(row, true), rules(row, true));
        let title = section.title_below_decisions();
        let opening = format!("\n### {title}\n\n| {} | What and why | Rule |\n|---|---|---|\n", section.subject);
        page.add(section.title, opening, rows.into_iter().map(spell));
    }
    let note = report.release.iter().map(|release| fenced("markdown", &release.note));
    page.add(outline::NOTE_FOR_CALLERS, format!("\n### {}\n\n", outline::NOTE_FOR_CALLERS), note);
    let files = report.files.iter().map(|file| {
        let name = printable(&file.path).replace('&', "&amp;").replace('<', "&lt;").replace('\n', " ");
        format!("\n<details><summary><code>{name}</code></summary>\n\n{}\n</details>\n", fenced("diff", &file.diff))
    });
    page.add("Changed files", "\n### Changed files\n".to_owned(), files);

    if !page.left_out.is_empty() {
        let parts: Vec<_> = page.left_out.iter().map(|(title, count)| format!("{count} of “{title}”")).collect();
        page.text += &format!(
            "\n> Cut to fit a pull request comment. Left out: {}. The HTML and JSON reports have everything.\n",
            parts.join(", ")
        );
    }
    page.text
}

fn what(row: &Row, in_table: bool) -> String {
    let stake = (row.risk > Risk::Housekeeping).then(|| format!("**{}.** ", row.stake()));
    (stake.unwrap_or_default() + &spans(&row.text, in_table)).trim_end().to_owned()
}

fn subjects(row: &Row, in_table: bool) -> String {
    let spell = |subject: &Subject| {
        let name = Some(&subject.name).filter(|name| !name.is_empty()).map(|name| Span::Code(name.clone()));
        let place = subject.place.iter().map(|place| Span::Text(format!(" {place}")));
        let colon = (!subject.text.is_empty()).then(|| Span::Text(": ".to_owned()));
        spans(&name.into_iter().chain(place).chain(colon).chain(subject.text.clone()).collect(), in_table)
    };
    let more = (row.subjects.len() > row.named).then(|| format!("and {} more", row.subjects.len() - row.named));
    Vec::from_iter(row.subjects.iter().take(row.named).map(spell).chain(more)).join("<br>")
}

fn rules(row: &Row, in_table: bool) -> String {
    let guide = row.guide.map(|url| format!(" [Guide](<{url}>)")).unwrap_or_default();
    let rules = spans(&outline::name_list(row.rules.iter().cloned(), RULES_NAMED), in_table);
    if rules.is_empty() { rules } else { format!("<sub>{rules}{guide}</sub>") }
}

fn spans(cell: &Cell, in_table: bool) -> String {
    let spell = |span: &Span| match span {
        Span::Text(text) => escape(text),
        Span::Code(code) => {
            let code = if in_table { code.replace('|', "\\|") } else { code.clone() }.replace('\n', " ");
            let (backticks, pad) = (backticks(&code, 1), if code.contains('`') { " " } else { "" });
            format!("{backticks}{pad}{code}{pad}{backticks}")
        }
    };
    let mut text = String::new();
    for piece in cell.iter().map(spell) {
        // Two code spans that touch would read as one longer delimiter.
        if text.ends_with('`') && piece.starts_with('`') {
            text.push(' ');
        }
        text += &piece;
    }
    text.trim().to_owned()
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '\n' => escaped.push_str("<br>"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            // A backslash does not stop a mention or an issue link, but a zero-width space does.
            '@' => escaped.push_str("@&#8203;"),
            '#' => escaped.push_str("\\#&#8203;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A run of backticks that is longer than any in `text`.
fn backticks(text: &str, at_least: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

fn fenced(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", printable(text.trim_end_matches('\n')))
}
