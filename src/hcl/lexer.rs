//! Just enough lexing to tell code from comments and template text. It never fails: the parser judges.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// A comment, without its line end.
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
    Heredoc(usize, usize),
}

pub struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    mode: Mode,
    outer: Vec<Mode>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, mode: Mode::Code, outer: Vec::new() }
    }

    /// How many brackets and templates are open.
    pub fn depth(&self) -> usize {
        self.outer.len()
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

    fn token(&mut self) -> Token {
        match self.mode {
            Mode::Code => self.code(),
            Mode::Quoted => self.quoted(),
            Mode::Heredoc(start, end) => self.heredoc(start..end),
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
            Some(length) if self.at > start => self.enter(Mode::Heredoc(start, self.at), length, Token::HeredocStart),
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
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'$' | b'%' | b'\n'));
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
            let line = self.rest().split(|&byte| byte == b'\n').next().unwrap_or_default();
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

    fn next(&mut self) -> Option<Self::Item> {
        if let Mode::Code = self.mode {
            self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
        }
        let start = self.at;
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

/// The length of the comment that `code` starts with, without its line end. `None` if there is none, or it is never
/// closed.
fn comment_length(code: &[u8]) -> Option<usize> {
    match code {
        [b'#', ..] | [b'/', b'/', ..] => Some(
            code.iter()
                .position(|&byte| byte == b'\n')
                .map_or(code.len(), |end| end - usize::from(code[end - 1] == b'\r')),
        ),
        [b'/', b'*', inside @ ..] => inside.windows(2).position(|pair| pair == b"*/").map(|end| end + 4),
        _ => None,
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | 0x80..)
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
}

/// The comments in a piece of code, with their markers.
pub fn comments(code: &str) -> Vec<&str> {
    if !code.bytes().any(|byte| matches!(byte, b'#' | b'/')) {
        return Vec::new();
    }
    Lexer::new(code).filter(|(token, _)| *token == Token::Comment).map(|(_, range)| &code[range]).collect()
}

/// Whether the code breaks a line outside every bracket, so that it only parses inside one.
pub fn has_bare_line_break(code: &str) -> bool {
    let mut lexer = Lexer::new(code);
    code.contains('\n')
        && std::iter::from_fn(|| lexer.next().map(|(token, _)| token == Token::Newline && lexer.depth() == 0))
            .any(|bare| bare)
}
