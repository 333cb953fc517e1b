//! Turns a template of Terraform code into code that parses, and edited code back into the template.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::hcl::{Document, Expr, Lexer, ParseError, Token, quote};

/// How many lines may be hidden to make the branches of directives parse together.
const MAX_HIDDEN_LINES: usize = 16;

/// Finds each [`placeholder`], and gives its number.
pub static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(r"tfhop_([0-9]{1,6})_"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

pub fn placeholder(index: usize) -> String {
    format!("tfhop_{index}_")
}

/// A part of a file's source text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub host: PathBuf,
    pub range: Range<usize>,
}

#[derive(Debug)]
pub struct Template {
    /// The text between the quotes or the heredoc's markers.
    pub span: Span,
    pub holes: Vec<Hole>,
    is_quoted: bool,
    /// What every line starts with.
    indent: String,
    /// The empty lines that give the code the line numbers that it has in its file.
    padding: String,
}

/// An interpolation or a directive.
#[derive(Debug)]
pub struct Hole {
    /// With its `${` and `}`.
    pub source: String,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a string, where the code has an interpolation of the placeholder.
    Text,
    /// In an expression or a name, where the code has the placeholder itself.
    Code,
    /// Between the items of this many nested blocks, where the code has a comment.
    Between(usize),
}

/// A hole that stands between items: its index, its depth and its offset in the code.
type Between = (usize, usize, usize);

impl Hole {
    pub fn is_directive(&self) -> bool {
        self.source.starts_with("%{")
    }

    /// `None` for a directive or a hidden line.
    pub fn expression(&self) -> Option<Expr> {
        Expr::parse(self.source.strip_prefix("${")?.strip_suffix('}')?.trim_matches('~')).ok()
    }

    fn is_else(&self) -> bool {
        self.is_directive() && self.opens() == 0
    }

    /// How it changes the number of open directives.
    fn opens(&self) -> isize {
        match self.source.strip_prefix("%{").map(|rest| rest.trim_start_matches(['~', ' '])) {
            Some(rest) if rest.starts_with("end") => -1,
            Some(rest) if !rest.starts_with("else") => 1,
            _ => 0,
        }
    }
}

impl Template {
    /// Reads the template at `span` of `source`, and gives the code that stands for it.
    pub fn read(source: &str, span: Span, is_quoted: bool) -> Result<(Self, String, Document), ParseError> {
        let raw = &source[span.range.clone()];
        let newline = if raw.contains("\r\n") { "\r\n" } else { "\n" };
        let padding = newline.repeat(source[..span.range.start].matches('\n').count());
        let mut template = Self { span, holes: Vec::new(), is_quoted, indent: String::new(), padding };
        let text = template.cut_holes(raw);
        let text = template.unindent(&text);
        let mut code = template.padding.clone() + &template.fit_holes(&text);
        for _ in 0..MAX_HIDDEN_LINES {
            match Document::parse(code.as_bytes()) {
                Ok(document) => return Ok((template, code, document)),
                Err(error) => code = template.hide_line(&code, error.line).ok_or(error)?,
            }
        }
        Document::parse(code.as_bytes()).map(|document| (template, code, document))
    }

    /// The text that the template gives, with a placeholder for each hole.
    fn cut_holes(&mut self, raw: &str) -> String {
        static OPENING: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\$\{|%%\{|[$%]\{"));
        let literal = |text: &str| match self.is_quoted {
            true => Expr::parse(&format!("\"{text}\"")).ok().and_then(|text| text.as_string()).unwrap_or_default(),
            false => text.replace("$${", "${").replace("%%{", "%{"),
        };
        let (mut text, mut copied) = (String::new(), 0);
        for opening in OPENING.find_iter(raw).filter(|opening| opening.len() == 2) {
            if opening.start() < copied {
                continue;
            }
            let brace = opening.start() + 1;
            let mut lexer = Lexer::new(&raw[brace..]);
            let mut ends = std::iter::from_fn(|| lexer.next().map(|(_, range)| (range.end, lexer.depth())));
            let end = ends.find(|(_, depth)| *depth == 0).map_or(raw.len(), |(end, _)| brace + end);
            text += &(literal(&raw[copied..opening.start()]) + &placeholder(self.holes.len()));
            self.holes.push(Hole { source: raw[opening.start()..end].to_owned(), place: Place::Code });
            copied = end;
        }
        text + &literal(&raw[copied..])
    }

    fn unindent(&mut self, text: &str) -> String {
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let indents = lines.map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
        let common = indents.reduce(|a, b| &a[..a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()]);
        self.indent = common.unwrap_or_default().to_owned();
        let lines = text.split_inclusive('\n');
        lines.map(|line| if line.trim().is_empty() { line } else { &line[self.indent.len()..] }).collect()
    }

    /// Gives each placeholder the form that parses where it stands.
    fn fit_holes(&mut self, text: &str) -> String {
        static HEADER: LazyLock<Regex> = LazyLock::new(|| pattern(r#"^\s*[\w-]+\s+("[^"]*"\s*)+\{"#));
        let mut lexer = Lexer::new(text);
        let tokens = Vec::from_iter(std::iter::from_fn(|| lexer.next().map(|found| (found, lexer.depth()))));
        let fit = |found: &Captures| {
            let (at, name) = (found.get_match().start(), &found[0]);
            let Some(hole) = found[1].parse().ok().and_then(|index: usize| self.holes.get_mut(index)) else {
                return name.to_owned();
            };
            let start = text[..at].rfind('\n').map_or(0, |end| end + 1);
            let line = text[start..].lines().next().unwrap_or_default();
            let ((token, _), depth) = &tokens[tokens.partition_point(|((_, range), _)| range.end <= at)];
            let is_alone = || PLACEHOLDER.replace_all(line, "").trim().is_empty();
            hole.place = match token {
                Token::Word if hole.is_directive() || is_alone() => Place::Between(*depth),
                Token::Word | Token::Comment => Place::Code,
                _ if HEADER.find(line).is_some_and(|header| at < start + header.end()) => Place::Code,
                _ => Place::Text,
            };
            match hole.place {
                Place::Text => format!("${{{name}}}"),
                Place::Code => name.to_owned(),
                Place::Between(_) => format!("/*{name}*/"),
            }
        };
        PLACEHOLDER.replace_all(text, fit).into_owned()
    }

    /// Makes a hole of a line within a directive, such as an argument that both of its branches set.
    fn hide_line(&mut self, code: &str, line: usize) -> Option<String> {
        let mut lines: Vec<_> = code.split_inclusive('\n').collect();
        let (before, whole) = (lines.get(..line.checked_sub(1)?)?.concat(), *lines.get(line - 1)?);
        let open: isize = self.between(&before).iter().map(|&(index, ..)| self.holes[index].opens()).sum();
        if open <= 0 || whole.trim().is_empty() || !self.between(whole).is_empty() {
            return None;
        }
        let hidden = whole.replacen(whole.trim(), &format!("/*{}*/", placeholder(self.holes.len())), 1);
        self.holes.push(Hole { source: self.unmask(whole.trim()), place: Place::Between(1) });
        lines[line - 1] = &hidden;
        Some(lines.concat())
    }

    fn between(&self, code: &str) -> Vec<Between> {
        let mut lexer = Lexer::new(code);
        let tokens = std::iter::from_fn(|| lexer.next().map(|(token, range)| (token, range, lexer.depth())));
        let hole = |(_, range, depth): (Token, Range<usize>, usize)| {
            let found = PLACEHOLDER.captures(code[range.clone()].strip_prefix("/*")?)?;
            let index = found[1].parse().ok()?;
            matches!(self.holes.get::<usize>(index)?.place, Place::Between(_)).then_some((index, depth, range.start))
        };
        tokens.filter(|(token, ..)| *token == Token::Comment).filter_map(hole).collect()
    }

    /// Whether an edit holds whichever branches Terragrunt takes. The engine sees all of them at once, so within a block
    /// it must add nothing to a branch, merge no two, and leave alone an argument that a hidden line sets too.
    pub fn keeps_branches(&self, before: &str, after: &str) -> bool {
        let (old, new) = (self.between(before), self.between(after));
        let size = |code: &str| code.lines().filter(|line| !line.trim().is_empty()).count();
        let has_else = old.iter().any(|&(index, depth, _)| depth > 0 && self.holes[index].is_else());
        let mut open = 0;
        let mut keeps_lines = |(old, new): (&[Between], &[Between])| {
            open += if old[0].1 > 0 { self.holes[old[0].0].opens() } else { 0 };
            let (had, has) = (size(&before[old[0].2..old[1].2]), size(&after[new[0].2..new[1].2]));
            open <= 0 || has == had || (has < had && !has_else)
        };
        let settings = |code: &str, name: &str| {
            let lines = code.lines().filter(|line| line.split('=').next().map(str::trim) == Some(name));
            String::from_iter(lines.flat_map(str::split_whitespace))
        };
        let hidden = self.holes.iter().filter(|hole| !hole.source.starts_with(['$', '%']));
        let mut hidden = hidden.filter_map(|hole| Some(hole.source.split_once('=')?.0.trim()));
        old.iter().map(|hole| (hole.0, hole.1)).eq(new.iter().map(|hole| (hole.0, hole.1)))
            && old.windows(2).zip(new.windows(2)).all(&mut keeps_lines)
            && hidden.all(|name| settings(before, name) == settings(after, name))
    }

    /// The template that gives this code.
    pub fn write(&self, code: &str) -> String {
        let code = code.strip_prefix(&self.padding).unwrap_or(code.trim_start_matches(['\r', '\n']));
        let indented = |line: &str| [if line.trim().is_empty() { "" } else { &self.indent }, line].concat();
        self.unmask(&String::from_iter(code.split_inclusive('\n').map(indented)))
    }

    fn unmask(&self, code: &str) -> String {
        self.fill(code, &|text| match self.is_quoted {
            true => quote(text)[1..].strip_suffix('"').unwrap_or_default().to_owned(),
            false => text.replace("${", "$${").replace("%{", "%%{"),
        })
    }

    /// A message that quotes the code, with the holes in place of their placeholders.
    pub fn reword(&self, message: &str) -> String {
        self.fill(message, &str::to_owned)
    }

    fn fill(&self, code: &str, literal: &dyn Fn(&str) -> String) -> String {
        static ANY_FORM: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\$\{|/\*)?tfhop_([0-9]{1,6})_(\}|\*/)?"));
        let (mut text, mut copied) = (String::new(), 0);
        for found in ANY_FORM.captures_iter(code) {
            let Some(hole) = found[2].parse().ok().and_then(|index: usize| self.holes.get(index)) else { continue };
            let [open, close] = [1, 3].map(|group| found.get(group).map_or("", |part| part.as_str()));
            let (open, close) = match (hole.place, open, close) {
                (Place::Text, "${", "}") | (Place::Between(_), "/*", "*/") => (String::new(), String::new()),
                // A rule has taken the value out of its string.
                (Place::Text, ..) => (format!("{open}\""), format!("\"{close}")),
                _ => (open.to_owned(), close.to_owned()),
            };
            let whole = found.get_match();
            text +=
                &[&literal(&[&code[copied..whole.start()], &open].concat()), &*hole.source, &literal(&close)].concat();
            copied = whole.end();
        }
        text + &literal(&code[copied..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(raw: &str, is_quoted: bool) -> (Template, String) {
        let span = Span { host: PathBuf::new(), range: 0..raw.len() };
        let (template, code, _) = Template::read(raw, span, is_quoted).unwrap();
        assert_eq!(template.write(&code), raw);
        (template, code)
    }

    #[test]
    fn every_kind_of_hole_parses_and_comes_back() {
        let raw = "  %{ for r in local.all ~}\n  a \"b_${r}\" {\n    s = \"${f(\"}\", { k = 1 })}-$${var.x}\" # ${c}\n\n    \
                   l = [${local.n}]\n    ${local.more}\n    %{ if x }t = 1%{ endif }\n  }\n  %{ endfor }\n";
        let code = "/*tfhop_0_*/\na \"b_tfhop_1_\" {\n  s = \"${tfhop_2_}-${var.x}\" # tfhop_3_\n\n  l = [tfhop_4_]\n  \
                    /*tfhop_5_*/\n  /*tfhop_6_*/t = 1/*tfhop_7_*/\n}\n/*tfhop_8_*/\n";
        assert_eq!(read(raw, false).1, code);
        assert_eq!(read(r#"a {\n  s = \"${x}\"\n}\n"#, true).1, "a {\n  s = \"${tfhop_0_}\"\n}\n");
    }

    #[test]
    fn a_value_that_leaves_its_string_gets_quotes() {
        let (template, _) = read("a = \"${local.on}\"\n", false);
        assert_eq!(template.write("b = tfhop_0_ ? \"${var.y}\" : 0\n"), "b = \"${local.on}\" ? \"$${var.y}\" : 0\n");
    }

    #[test]
    fn both_branches_may_set_one_argument() {
        let (template, code) = read("a {\n%{ if x }\n  b = 1\n%{ else }\n  b = \"${y}\"\n%{ endif }\n}\n", false);
        assert!(template.keeps_branches(&code, &code.replace("a {", "a {\nc = 1")));
        assert!(!template.keeps_branches(&code, &code.replace("b = 1", "c = 1")));
    }

    #[test]
    fn a_branch_may_change_and_lose_lines_but_gain_none() {
        let (template, code) = read("a {\n%{ if x }\n  b = 1\n%{ endif }\n}\n", false);
        let keeps = |new| template.keeps_branches(&code, &code.replace("b = 1", new));
        assert_eq!(["c = 1", "", "b = 1\nd = 2", "c {"].map(keeps), [true, true, false, false]);
    }
}
