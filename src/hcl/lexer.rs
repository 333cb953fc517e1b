//! Just enough lexing to tell code from comments and template text. It never fails: the parser judges.

use std::ops::Range;

use smallvec::SmallVec;

use crate::scan::{self, Chunk, any_of, within};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// Without its line end.
    Comment,
    /// `\n` or `\r\n`, outside templates' text.
    Newline,
    /// `(`, `[` or `{`; `$` stands for the `${` or `%{` of a template.
    Open(u8),
    Close,
    Equal,
    Comma,
    Word,
    Quote,
    /// `<<MARKER` with its line end.
    HeredocStart,
    HeredocText,
    /// The closing marker with its indentation.
    HeredocEnd,
    Other,
}

#[derive(Clone, Copy)]
enum Mode {
    Code,
    Quoted,
    /// With the start and end of its marker.
    Heredoc(u32, u32),
}

pub struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    mode: Mode,
    outer: SmallVec<[Mode; 8]>,
    is_coarse: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, mode: Mode::Code, outer: SmallVec::new(), is_coarse: false }
    }

    /// For readers of lines and brackets: a run of words, commas, plain strings and spaces is one [`Token::Other`].
    pub fn coarse(text: &'a str) -> Self {
        Self { is_coarse: true, ..Self::new(text) }
    }

    /// Open brackets and templates.
    pub fn depth(&self) -> usize {
        self.outer.len()
    }

    /// Goes on from another place in code, which the caller has read up to. Not for use inside a template.
    pub fn skip_to(&mut self, at: usize) {
        self.at = at;
    }

    pub fn is_in_template(&self) -> bool {
        self.outer.iter().chain([&self.mode]).any(|mode| !matches!(mode, Mode::Code))
    }

    fn rest(&self) -> &'a [u8] {
        &self.bytes[self.at..]
    }

    #[inline]
    fn skip_while(&mut self, keep: impl Fn(u8) -> bool) {
        let rest = self.rest();
        self.at += rest.iter().position(|&byte| !keep(byte)).unwrap_or(rest.len());
    }

    fn take(&mut self, length: usize, token: Token) -> Token {
        self.at += length;
        token
    }

    fn enter(&mut self, mode: Mode, length: usize, token: Token) -> Token {
        self.outer.push(std::mem::replace(&mut self.mode, mode));
        self.take(length, token)
    }

    fn leave(&mut self, length: usize, token: Token) -> Token {
        self.mode = self.outer.pop().unwrap_or(Mode::Code);
        self.take(length, token)
    }

    /// The commonest tokens of a coarse reading.
    #[inline]
    fn plain(&mut self) -> Option<Token> {
        match self.rest() {
            [b'\n', ..] => return Some(self.take(1, Token::Newline)),
            [b'=', b' ', ..] => return Some(self.take(1, Token::Equal)),
            _ => {}
        }
        let (bytes, start) = (self.bytes, self.at);
        let mut end = start;
        loop {
            end = scan::find(bytes, end, |chunk| any_of(chunk, b"\n\r#/([{}])\"=!<>"));
            if bytes.get(end) != Some(&b'"') {
                break;
            }
            let close = scan::find(bytes, end + 1, special_in_string);
            if bytes.get(close) != Some(&b'"') {
                break;
            }
            end = close + 1;
        }
        while end > start && matches!(bytes[end - 1], b' ' | b'\t') {
            end -= 1;
        }
        (end > start).then(|| self.take(end - start, Token::Other))
    }

    fn token(&mut self) -> Token {
        match self.mode {
            Mode::Code => self.code(),
            Mode::Quoted => self.quoted(),
            Mode::Heredoc(start, end) => self.heredoc(start as usize..end as usize),
        }
    }

    fn code(&mut self) -> Token {
        let rest = self.rest();
        match rest {
            [b'\n', ..] => self.take(1, Token::Newline),
            [b'\r', b'\n', ..] => self.take(2, Token::Newline),
            [b'#' | b'/', ..] if let Some(length) = comment_length(rest) => self.take(length, Token::Comment),
            [b'/', b'*', ..] => self.take(rest.len(), Token::Other),
            [bracket @ (b'(' | b'[' | b'{'), ..] => self.enter(Mode::Code, 1, Token::Open(*bracket)),
            [b')' | b']' | b'}', ..] => self.leave(1, Token::Close),
            [b'"', ..] => self.enter(Mode::Quoted, 1, Token::Quote),
            [b'=' | b'!' | b'<' | b'>', b'=', ..] | [b'=', b'>', ..] => self.take(2, Token::Other),
            [b'=', ..] => self.take(1, Token::Equal),
            [b',', ..] => self.take(1, Token::Comma),
            [b'<', b'<', ..] => self.heredoc_start(),
            [first, ..] if is_word_byte(*first) && *first != b'-' => {
                self.skip_while(is_word_byte);
                Token::Word
            }
            _ => self.take(1, Token::Other),
        }
    }

    fn heredoc_start(&mut self) -> Token {
        self.at += if self.rest().starts_with(b"<<-") { 3 } else { 2 };
        let start = self.at;
        self.skip_while(is_word_byte);
        match line_end(self.rest()) {
            Some(length) if self.at > start => {
                self.enter(Mode::Heredoc(start as u32, self.at as u32), length, Token::HeredocStart)
            }
            _ => Token::Other,
        }
    }

    fn quoted(&mut self) -> Token {
        match self.rest() {
            [b'"', ..] => return self.leave(1, Token::Quote),
            [b'$' | b'%', b'{', ..] => return self.enter(Mode::Code, 2, Token::Open(b'$')),
            // Terraform refuses a line break here, which hcl-edit lets pass; the mask reports it.
            [b'\n', ..] => return self.leave(0, Token::Quote),
            _ => {}
        }
        loop {
            self.at = scan::find(self.bytes, self.at, special_in_string);
            self.at += match self.rest() {
                [] | [b'"' | b'\n', ..] | [b'$' | b'%', b'{', ..] => return Token::Other,
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
                [b'\\', b'"' | b'\\', ..] => 2,
                _ => 1,
            };
        }
    }

    fn heredoc(&mut self, marker: Range<usize>) -> Token {
        if self.bytes[self.at - 1] == b'\n' {
            let line = &self.rest()[..memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len())];
            if line.trim_ascii() == &self.bytes[marker] {
                return self.leave(line.trim_ascii_end().len(), Token::HeredocEnd);
            }
        }
        if let [b'$' | b'%', b'{', ..] = self.rest() {
            return self.enter(Mode::Code, 2, Token::Open(b'$'));
        }
        loop {
            self.skip_while(|byte| !matches!(byte, b'$' | b'%' | b'\n'));
            self.at += match self.rest() {
                [] | [b'$' | b'%', b'{', ..] => return Token::HeredocText,
                [b'\n', ..] => return self.take(1, Token::HeredocText),
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
                _ => 1,
            };
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Token, Range<usize>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut start = self.at;
        if let Mode::Code = self.mode {
            while matches!(self.bytes.get(start)?, b' ' | b'\t') {
                start += 1;
            }
            self.at = start;
            if self.is_coarse
                && let Some(token) = self.plain()
            {
                return Some((token, start..self.at));
            }
        }
        (start < self.bytes.len()).then(|| (self.token(), start..self.at))
    }
}

fn line_end(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'\n', ..] => Some(1),
        [b'\r', b'\n', ..] => Some(2),
        _ => None,
    }
}

/// Of the comment that `code` starts with, without its line end. `None` also if it is never closed.
pub fn comment_length(code: &[u8]) -> Option<usize> {
    match code {
        [b'#', ..] | [b'/', b'/', ..] => {
            Some(memchr::memchr(b'\n', code).map_or(code.len(), |end| end - usize::from(code[end - 1] == b'\r')))
        }
        [b'/', b'*', inside @ ..] => memchr::memmem::find(inside, b"*/").map(|end| end + 4),
        _ => None,
    }
}

#[inline(always)]
pub fn special_in_string(chunk: Chunk) -> Chunk {
    any_of(chunk, b"\"\\$%\n")
}

#[inline(always)]
pub fn in_ascii_word(chunk: Chunk) -> Chunk {
    within(chunk | Chunk::splat(0x20), b'a', b'z') | within(chunk, b'0', b'9') | any_of(chunk, b"_-")
}

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | 0x80..)
}

#[inline]
pub fn may_hold_comment(code: &str) -> bool {
    let bytes = code.as_bytes();
    let starts_one = |at: usize| bytes[at] == b'#' || matches!(bytes.get(at + 1), Some(b'/' | b'*'));
    match bytes.len() {
        // Most of what lies between tokens.
        ..16 => bytes.iter().any(|byte| matches!(byte, b'#' | b'/')),
        _ => scan::positions(bytes, 0, |chunk| any_of(chunk, b"#/")).any(starts_one),
    }
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// The comments in a piece of code, with their markers.
pub fn comments(code: &str) -> Vec<&str> {
    if !may_hold_comment(code) {
        return Vec::new();
    }
    Lexer::coarse(code).filter(|(token, _)| *token == Token::Comment).map(|(_, range)| &code[range]).collect()
}

/// Whether the code breaks a line outside every bracket, so that it only parses inside one.
pub fn has_bare_line_break(code: &str) -> bool {
    let mut lexer = Lexer::coarse(code);
    memchr::memchr(b'\n', code.as_bytes()).is_some()
        && std::iter::from_fn(|| lexer.next().map(|(token, _)| token == Token::Newline && lexer.depth() == 0))
            .any(|bare| bare)
}
