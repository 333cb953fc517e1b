//! Operators, terms and collections.

use super::{MAX_OPERATORS, Parser};
use crate::hcl::expr::{Expr, ForClause, Kind, Operator, level, operator_level};
use crate::hcl::lexer::{is_identifier, is_word_byte};

const MAX_STEPS: usize = 200;
/// Longer numbers may not fit the type that hcl-edit keeps them in.
pub(super) const MAX_DIGITS: usize = 15;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Option<()> {
        let (start, first) = (self.next(), self.nodes.len());
        let beside = std::mem::take(&mut self.operators);
        self.term(start)?;
        if !self.is_at_end() {
            self.operations(start, first, level::OPERAND)?;
        }
        if !self.is_at_end() && self.take("?").is_some() {
            self.nested(self.is_spaced, |parser| {
                parser.expression()?;
                parser.take(":")?;
                parser.expression()
            })?;
            self.node(Kind::Conditional, start, first);
        }
        self.operators = self.operators.max(beside);
        Some(())
    }

    /// Terms joined by the operators that bind at least as tightly as `weakest`.
    fn operation(&mut self, start: usize, weakest: u8) -> Option<()> {
        let first = self.nodes.len();
        self.term(start)?;
        self.operations(start, first, weakest)
    }

    /// The same, after the first term.
    fn operations(&mut self, start: usize, first: usize, weakest: u8) -> Option<()> {
        while !self.is_at_end()
            && let Some((operator, end)) = self.operator().filter(|&(operator, _)| operator_level(operator) >= weakest)
        {
            (self.at, self.operators) = (end, self.operators + 1);
            (self.operators <= MAX_OPERATORS).then(|| self.operation(self.next(), operator_level(operator) + 1))??;
            self.node(Kind::Binary(operator), start, first);
        }
        Some(())
    }

    /// The one that comes next, and its end.
    #[inline]
    fn operator(&self) -> Option<(Operator, usize)> {
        let start = self.next();
        let (operator, length) = match &self.bytes[start..] {
            [b'=', b'=', ..] => (Operator::Eq, 2),
            [b'!', b'=', ..] => (Operator::NotEq, 2),
            [b'<', b'=', ..] => (Operator::LessEq, 2),
            [b'>', b'=', ..] => (Operator::GreaterEq, 2),
            [b'&', b'&', ..] => (Operator::And, 2),
            [b'|', b'|', ..] => (Operator::Or, 2),
            [b'<', b'<', ..] => return None,
            [b'<', ..] => (Operator::Less, 1),
            [b'>', ..] => (Operator::Greater, 1),
            [b'+', ..] => (Operator::Plus, 1),
            [b'-', ..] => (Operator::Minus, 1),
            [b'*', ..] => (Operator::Mul, 1),
            [b'/', ..] => (Operator::Div, 1),
            [b'%', ..] => (Operator::Mod, 1),
            _ => return None,
        };
        Some((operator, start + length))
    }

    fn term(&mut self, start: usize) -> Option<()> {
        let first = self.nodes.len();
        self.at = start;
        let kind = match self.byte(start) {
            b'"' => self.quoted()?,
            b'<' => self.heredoc()?,
            b'0'..=b'9' => self.number(start)?,
            b'-' if self.byte(start + 1).is_ascii_digit() => self.number(start + 1)?,
            sign @ (b'-' | b'!') => {
                self.at += 1;
                let operand = Some(self.next()).filter(|&next| sign == b'!' || next == self.at)?;
                // It takes hcl-edit two levels.
                self.nested(self.is_spaced, |parser| parser.nested(parser.is_spaced, |parser| parser.term(operand)))?;
                self.node(if sign == b'!' { Kind::Not } else { Kind::Negate }, start, first);
                return Some(());
            }
            b'(' => self.enclosed(")").map(|()| Kind::Parentheses)?,
            bracket @ (b'[' | b'{') => self.collection(bracket == b'{')?,
            _ => self.named(start)?,
        };
        self.node(kind, start, first);
        self.steps(start, first)
    }

    /// One expression between the bracket that has been reached and `close`.
    pub(super) fn enclosed(&mut self, close: &str) -> Option<()> {
        self.at += 1;
        self.nested(true, |parser| parser.expression().and_then(|()| parser.take(close)))
    }

    fn digits(&mut self, start: usize) -> Option<()> {
        let count = self.bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at = start + count;
        (count <= MAX_DIGITS && (self.byte(self.at) == b'-' || !is_word_byte(self.byte(self.at)))).then_some(())
    }

    fn number(&mut self, start: usize) -> Option<Kind> {
        self.digits(start)?;
        if self.byte(self.at) == b'.' && self.byte(self.at + 1).is_ascii_digit() {
            self.digits(self.at + 1)?;
        }
        // To the lexer, `1-` is one word.
        (self.byte(self.at) != b'-').then_some(Kind::Number)
    }

    fn named(&mut self, start: usize) -> Option<Kind> {
        let name = self.name_at(start)?;
        let end = self.at;
        while self.bytes[self.at..].starts_with(b"::") {
            self.name_at(self.at + 2)?;
        }
        match name {
            _ if self.byte(self.at) == b'(' => self.arguments(),
            _ if self.at > end => None,
            _ => Some(word_kind(name)),
        }
    }

    fn steps(&mut self, start: usize, first: usize) -> Option<()> {
        let mut has_parts = !self.byte(start).is_ascii_alphabetic() || self.byte(self.at - 1) == b')';
        for _ in 0..MAX_STEPS {
            if self.is_at_end() {
                return Some(());
            }
            let next = self.next();
            let (kind, end) = match &self.bytes[next..] {
                [b'.', b'.', ..] => return Some(()),
                [b'.', b'*', ..] => (Kind::Splat { full: false }, next + 2),
                [b'[', b'*', b']', ..] => (Kind::Splat { full: true }, next + 3),
                [b'.', b'0', b'0'..=b'9', ..] => return None,
                [b'.', b'0'..=b'9', ..] => self.digits(next + 1).map(|()| (Kind::LegacyIndex, self.at))?,
                [b'.', ..] => self.name_at(next + 1).map(|_| (Kind::Attribute { tag: 0 }, self.at))?,
                [b'[', ..] => {
                    self.at = next;
                    self.enclosed("]").map(|()| (Kind::Index, self.at))?
                }
                _ => return Some(()),
            };
            // Such steps push whole trees down, as operators do.
            has_parts |= kind == Kind::Index;
            (self.at, self.operators) = (end, self.operators + usize::from(has_parts));
            (self.operators <= MAX_OPERATORS).then(|| self.node(kind, start, first))?;
        }
        None
    }

    /// Expressions between commas, up to `close` or whatever else ends them.
    fn list(&mut self, close: u8) -> Option<()> {
        while self.byte(self.next()) != close {
            self.expression()?;
            if self.take(",").is_none() {
                break;
            }
        }
        Some(())
    }

    fn arguments(&mut self) -> Option<Kind> {
        let mut expands = false;
        self.at += 1;
        self.nested(true, |parser| {
            parser.list(b')')?;
            expands = parser.take("...").is_some();
            parser.take(")")
        })?;
        Some(Kind::Call { expands })
    }

    fn collection(&mut self, is_object: bool) -> Option<Kind> {
        self.at += 1;
        let start = self.past_lines(self.at).1;
        let is_for = self.bytes[start..].starts_with(b"for") && !is_word_byte(self.byte(start + 3));
        let mut kind = if is_object { Kind::Object } else { Kind::Array };
        self.nested(is_for || !is_object, |parser| {
            match (is_for, is_object) {
                (true, _) => kind = parser.comprehension(is_object)?,
                (false, true) => parser.entries()?,
                (false, false) => parser.list(b']')?,
            }
            parser.take(if is_object { "}" } else { "]" })
        })?;
        Some(kind)
    }

    fn entries(&mut self) -> Option<()> {
        loop {
            let start = self.past_lines(self.at).1;
            self.at = start;
            match self.byte(start) {
                b'}' => return Some(()),
                // hcl-edit may take these to continue the value above.
                b'[' | b'-' | b'!' | b'<' => return None,
                _ => self.expression()?,
            }
            if let Some((_, key)) = self.nodes.last_mut().filter(|(_, key)| is_identifier(key.text())) {
                *key = Expr::new(Kind::Key, key.slice().clone(), Default::default());
            }
            self.take("=").or_else(|| self.take(":"))?;
            self.expression()?;
            if self.byte(self.next()) != b'}' {
                self.take(",").or_else(|| self.take("\n"))?;
            }
        }
    }

    fn word(&mut self) -> Option<String> {
        self.name_at(self.next()).map(|name| String::from_utf8_lossy(name).into_owned())
    }

    fn keyword(&mut self, keyword: &str) -> Option<()> {
        (!is_word_byte(self.byte(self.next() + keyword.len()))).then(|| self.take(keyword))?
    }

    fn comprehension(&mut self, makes_object: bool) -> Option<Kind> {
        self.take("for")?;
        let (mut key, mut value) = (None, self.word()?);
        if self.take(",").is_some() {
            key = Some(std::mem::replace(&mut value, self.word()?));
        }
        self.keyword("in")?;
        self.expression()?;
        self.take(":")?;
        self.expression()?;
        if makes_object {
            self.take("=>")?;
            self.expression()?;
        }
        let groups = makes_object && self.take("...").is_some();
        let has_condition = self.keyword("if").is_some();
        if has_condition {
            self.expression()?;
        }
        Some(Kind::For(Box::new(ForClause { key, value, makes_object, groups, has_condition, is_directive: false })))
    }
}

pub(super) fn word_kind(word: &[u8]) -> Kind {
    match word {
        b"null" => Kind::Null,
        b"true" => Kind::Bool(true),
        b"false" => Kind::Bool(false),
        _ => Kind::Name,
    }
}
