//! Text that code puts together from pieces, where only the whole shows which piece is a secret.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::forms::{by_form, settings};
use crate::hcl::{Expr, Kind};

/// Takes the place of a piece whose text is not known. It is long enough for every form.
const STAND_IN: &str = "interpolatedexpression";
/// Text without any of these has no place for a secret.
const SEPARATORS: [char; 5] = ['=', ':', ' ', '>', '.'];

/// The expressions that a template, a `format`, a `join` or a list of arguments puts where a secret belongs, as in
/// `"Password=${local.a}"`.
pub fn secret_pieces(expr: &Expr) -> Vec<&Expr> {
    let mut composed = Composed::default();
    let is_option = |item: &Expr| item.text().starts_with("\"-");
    match (expr.kind(), expr.function_name()) {
        (Kind::Template { .. }, _) if (0..=expr.children().len()).any(|at| expr.gap(at).contains(SEPARATORS)) => {
            composed.add_template(expr)
        }
        (Kind::Array, _) if expr.children().any(is_option) => composed.add_joined(" ", expr),
        (_, Some("format" | "formatlist")) if expr.children().len() > 1 => composed.add_formatted(expr),
        (_, Some("join")) if expr.children().len() == 2 && *expr.child(1).kind() == Kind::Array => {
            composed.add_joined(&expr.child(0).as_str().unwrap_or_default(), expr.child(1))
        }
        _ => {}
    }
    composed.secrets()
}

#[derive(Default)]
struct Composed<'a> {
    text: String,
    /// Each with its start in the text.
    pieces: Vec<(usize, &'a Expr)>,
}

impl<'a> Composed<'a> {
    fn add(&mut self, piece: &'a Expr, text: &str) {
        self.pieces.push((self.text.len(), piece));
        self.text += text;
    }

    fn add_template(&mut self, template: &'a Expr) {
        let count = template.children().len();
        for index in 0..=count {
            let mut gap = template.gap(index);
            gap = gap.strip_prefix('"').filter(|_| index == 0).unwrap_or(gap);
            gap = gap.strip_suffix('"').filter(|_| index == count).unwrap_or(gap);
            gap = gap.trim_start_matches([' ', '~']).strip_prefix('}').unwrap_or(gap);
            self.text += gap.trim_end_matches([' ', '~']).strip_suffix("${").unwrap_or(gap);
            if index < count {
                self.add(template.child(index), STAND_IN);
            }
        }
    }

    fn add_joined(&mut self, separator: &str, list: &'a Expr) {
        for item in list.children() {
            self.text += separator;
            match item.kind() {
                Kind::Template { .. } => self.add_template(item),
                _ => self.add(item, item.as_str().as_deref().unwrap_or(STAND_IN)),
            }
        }
    }

    fn add_formatted(&mut self, call: &'a Expr) {
        static VERB: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"%%|%[-+# 0-9.]*(?:\[([0-9]+)\])?[a-zA-Z]").expect("the pattern is valid"));
        let (format, mut copied, mut position) = (call.child(0).text(), 0, 0_usize);
        for verb in VERB.captures_iter(format).filter(|verb| &verb[0] != "%%") {
            let Some(span) = verb.get(0).map(|whole| whole.range()) else { continue };
            position = verb.get(1).and_then(|index| index.as_str().parse().ok()).unwrap_or(position.saturating_add(1));
            self.text += &format[copied..span.start];
            copied = span.end;
            if let Some(argument) = call.children().nth(position) {
                self.add(argument, STAND_IN);
            }
        }
        self.text += &format[copied..];
    }

    /// The pieces that begin within a secret.
    fn secrets(&self) -> Vec<&'a Expr> {
        if self.pieces.is_empty() || !self.text.contains(SEPARATORS) {
            return Vec::new();
        }
        let before = |at: usize| self.pieces.partition_point(|&(start, _)| start < at);
        let within = |span: Range<usize>| &self.pieces[before(span.start)..before(span.end)];
        by_form(&self.text).chain(settings(&self.text)).flat_map(within).map(|&(_, piece)| piece).collect()
    }
}
