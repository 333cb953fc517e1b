//! Finds the literals that HCL or JSON code assigns to secret names.
//!
//! It works on tokens and not on the syntax tree, because files that do not parse, code in comments and the code that
//! an error message quotes must be masked too.

use std::ops::Range;

use super::forms::{line_setting, settings};
use super::names::{is_paired_name, judge_setting, may_hold_secret, mentions_secret, paired_names};
use super::places::PAYLOADS;
use crate::eval::Property;
use crate::hcl::{Lexer, Token};

/// How many levels of code inside comments and heredocs are searched.
const EMBEDDED_LEVELS: usize = 2;
/// Shorter numbers are ports, sizes and the like.
pub const SHORTEST_NUMBER: usize = 6;

/// The spans of the secrets in `text`, in no order.
pub fn scan(text: &str) -> Vec<Range<usize>> {
    // Most files have nothing that could make a literal secret.
    if !(mentions_secret(text) || text.contains("ephemeral") || text.contains("SecureString")) {
        return Vec::new();
    }
    Scanner { text, levels_left: EMBEDDED_LEVELS, ..Scanner::default() }.run()
}

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    levels_left: usize,
    scope: Scope<'a>,
    outer_scopes: Vec<Scope<'a>>,
    open_heredocs: usize,
    /// The long numbers so far, and the pieces of text in strings and heredocs.
    literals: Vec<Range<usize>>,
    found: Vec<Range<usize>>,
}

/// The top level, or the inside of one pair of brackets.
#[derive(Default)]
struct Scope<'a> {
    /// As [`Token::Open`] has it.
    bracket: Option<u8>,
    /// The block or object is about a secret, so its payloads are secret.
    is_secret: bool,
    /// How many commas come before the key or file name that it holds, if it is an index or a call that takes one.
    commas_to_key: Option<isize>,
    /// The index of the first literal since the last `=`, `?` or `:`.
    operand_start: usize,
    /// That operand has a comparison.
    compares: bool,
    /// The literals of its [`PAYLOADS`], as indexes.
    payloads: Vec<Range<usize>>,
    /// The attributes that name a secret, such as `header_name = "Authorization"`.
    naming: Vec<&'a str>,
    /// The literals of attributes such as `header_value`, each with a name that would make them secret.
    paired: Vec<(String, Range<usize>)>,
    /// The name of the attribute that is being read, and the index of its first literal.
    attribute: Option<(&'a str, usize)>,
    /// The words and strings since the start of the attribute's name or value.
    words: Vec<&'a str>,
    template: Option<Template>,
}

/// A string or heredoc that is being read.
#[derive(Clone, Copy)]
struct Template {
    is_heredoc: bool,
    start: usize,
    first_literal: usize,
}

impl<'a> Scanner<'a> {
    fn run(mut self) -> Vec<Range<usize>> {
        Lexer::new(self.text).for_each(|(token, span)| self.read(token, span));
        // The top level ends with the text, and so does whatever was left open.
        for _ in 0..=self.outer_scopes.len() {
            self.end_template(self.text.len()..self.text.len());
            self.close();
        }
        for literal in std::mem::take(&mut self.literals) {
            self.add(literal.start, settings(&self.text[literal]));
        }
        self.found
    }

    fn read(&mut self, token: Token, span: Range<usize>) {
        let (source, scope) = (&self.text[span.clone()], &mut self.scope);
        match token {
            Token::Open(bracket) => self.open(bracket, span.start),
            Token::Close if scope.is_closed_by(source) => self.close(),
            Token::Quote | Token::HeredocEnd if scope.template.is_some() => self.end_template(span),
            _ if scope.template.is_some() => self.literals.push(span),
            Token::Quote | Token::HeredocStart => {
                let is_heredoc = token == Token::HeredocStart;
                scope.template = Some(Template { is_heredoc, start: span.end, first_literal: self.literals.len() });
                self.open_heredocs += usize::from(is_heredoc);
            }
            // The lexer does not call a comment that is never closed a comment.
            _ if token == Token::Comment || source.starts_with("/*") => self.comment(span),
            Token::Newline | Token::Comma if !matches!(scope.bracket, Some(b'(' | b'[')) => self.end_attribute(),
            Token::Comma => {
                scope.words.clear();
                scope.commas_to_key = scope.commas_to_key.map(|commas| commas - 1);
                self.start_operand();
            }
            Token::Word => {
                scope.words.push(source);
                if source.starts_with(|c: char| c.is_ascii_digit()) && source.len() >= SHORTEST_NUMBER {
                    self.literals.push(span);
                }
            }
            Token::Other if source == "?" => self.end_condition(),
            _ if source.contains(['=', ':']) => {
                // A comparison such as `(var.password == "x")` gives a value away just as an assignment does.
                if scope.attribute.is_none() {
                    scope.attribute = scope.words.last().map(|&name| (name, self.literals.len()));
                    scope.words.clear();
                    self.start_operand();
                } else if matches!(source, "==" | "!=") {
                    scope.compares = true;
                } else if source == ":" {
                    self.start_operand();
                }
            }
            _ => {}
        }
    }

    fn start_operand(&mut self) {
        (self.scope.operand_start, self.scope.compares) = (self.literals.len(), false);
    }

    /// In `password = var.env == "prod" ? …`, the condition is no part of the secret.
    fn end_condition(&mut self) {
        let scope = &self.scope;
        if scope.compares && !scope.words.iter().copied().any(may_hold_secret) {
            self.literals.truncate(scope.operand_start);
        }
        self.start_operand();
    }

    fn open(&mut self, bracket: u8, at: usize) {
        let Scope { words, attribute, .. } = &self.scope;
        let mut names = words.iter().chain(attribute.iter().map(|(name, _)| name));
        let is_sensitive_call = bracket == b'(' && words.last() == Some(&"sensitive");
        let inner = Scope {
            bracket: Some(bracket),
            is_secret: bracket == b'{' && names.any(|name| may_hold_secret(name)),
            commas_to_key: match (bracket, words.last()) {
                (b'[', Some(&word)) if word != "in" && self.text[..at].trim_end_matches(']').ends_with(word) => Some(0),
                (b'(', Some(&"lookup")) => Some(1),
                (b'(', Some(function)) if Property::ReadsFiles.holds_for(function) => Some(0),
                _ => None,
            },
            operand_start: self.literals.len(),
            attribute: is_sensitive_call.then_some(("sensitive", self.literals.len())),
            ..Scope::default()
        };
        self.outer_scopes.push(std::mem::replace(&mut self.scope, inner));
    }

    fn close(&mut self) {
        self.end_attribute();
        let closed = std::mem::replace(&mut self.scope, self.outer_scopes.pop().unwrap_or_default());
        for (_, literals) in closed.paired.into_iter().filter(|(name, _)| closed.naming.contains(&name.as_str())) {
            self.found.extend_from_slice(&self.literals[literals]);
        }
        if closed.is_secret {
            closed.payloads.into_iter().for_each(|literals| self.found.extend_from_slice(&self.literals[literals]));
        }
    }

    fn end_attribute(&mut self) {
        self.start_operand();
        let scope = &mut self.scope;
        let value = std::mem::take(&mut scope.words);
        let Some((name, first_literal)) = scope.attribute.take() else { return };
        if is_paired_name(name) && value.iter().copied().any(may_hold_secret) {
            scope.naming.push(name);
        }
        scope.paired.extend(paired_names(name).map(|other| (other, first_literal..self.literals.len())));
        let text = if let [only] = value[..] { only } else { "" };
        match name {
            "sensitive" | "ephemeral" if scope.is_in_braces() => scope.is_secret |= value != ["false"],
            "type" => scope.is_secret |= value == ["SecureString"],
            "name" | "key" => scope.is_secret |= value.into_iter().any(may_hold_secret),
            _ if PAYLOADS.contains(&name) => scope.payloads.push(first_literal..self.literals.len()),
            _ if judge_setting(name, text).is_some() => self.found.extend_from_slice(&self.literals[first_literal..]),
            _ => {}
        }
    }

    /// `end` is the closing quote or marker.
    fn end_template(&mut self, end: Range<usize>) {
        let Some(Template { is_heredoc, start, first_literal }) = self.scope.template.take() else { return };
        let content = &self.text[start..end.start];
        if is_heredoc {
            return self.end_heredoc(start, content);
        }
        let is_assigned = self.text[end.end..].trim_start_matches(' ').starts_with(['=', ':']);
        let Scope { bracket, attribute, commas_to_key, .. } = self.scope;
        let is_object_key = is_assigned && bracket == Some(b'{') && attribute.is_none();
        if is_object_key || (commas_to_key == Some(0) && is_key(content)) {
            self.literals.truncate(first_literal);
        }
        self.scope.words.push(content);
    }

    /// A heredoc often holds a whole file. One inside another is searched only with that, or time would be quadratic.
    fn end_heredoc(&mut self, mut start: usize, content: &str) {
        self.open_heredocs -= 1;
        if self.open_heredocs == 0 {
            self.scan_embedded(start, content);
            for line in content.split_inclusive('\n') {
                self.add(start, line_setting(line));
                start += line.len();
            }
        }
    }

    /// Code that was commented out keeps its secrets.
    fn comment(&mut self, span: Range<usize>) {
        let source = &self.text[span.clone()];
        let (start, content) = match source.strip_prefix("/*") {
            Some(rest) => (span.start + 2, rest.strip_suffix("*/").unwrap_or(rest)),
            None => (span.start + 1, &source[1..]),
        };
        self.add(start, settings(content));
        self.scan_embedded(start, content);
    }

    /// Searches a part of the text that may itself be code or JSON.
    fn scan_embedded(&mut self, start: usize, content: &str) {
        let text = content.trim_start_matches(['#', '/']);
        if self.levels_left > 0 && text.contains('"') {
            let found = Scanner { text, levels_left: self.levels_left - 1, ..Scanner::default() }.run();
            self.add(start + content.len() - text.len(), found);
        }
    }

    /// Adds what was found in the part of the text that begins at `start`.
    fn add(&mut self, start: usize, spans: impl IntoIterator<Item = Range<usize>>) {
        self.found.extend(spans.into_iter().map(|span| start + span.start..start + span.end));
    }
}

impl Scope<'_> {
    /// A stray bracket must not end the attribute, or the rest of its value would be shown.
    fn is_closed_by(&self, bracket: &str) -> bool {
        matches!((self.bracket, bracket), (Some(b'('), ")") | (Some(b'['), "]"))
            || self.is_in_braces() && bracket.ends_with('}')
    }

    fn is_in_braces(&self) -> bool {
        matches!(self.bracket, Some(b'{' | b'$'))
    }
}

/// Whether a string can be a key or a path, which names a secret without being one, as in `lookup(x, "password")`.
fn is_key(string: &str) -> bool {
    !string.contains([' ', '=', ':'])
}
