//! Just enough lexing to tell code from comments and template text. It never fails: the parser judges.

use std::ops::Range;

use smallvec::SmallVec;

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

enum Mode {
    Bracket,
    Quoted,
    Heredoc(Range<usize>),
}

pub struct Lexer<'a> {
    bytes: &'a [u8],
    at: usize,
    modes: SmallVec<[Mode; 8]>,
    is_coarse: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { bytes: text.as_bytes(), at: 0, modes: SmallVec::new(), is_coarse: false }
    }

    /// For readers of lines and brackets: words, commas and the spaces between them come as one [`Token::Other`].
    pub fn coarse(text: &'a str) -> Self {
        Self { is_coarse: true, ..Self::new(text) }
    }

    /// Open brackets and templates.
    pub fn depth(&self) -> usize {
        self.modes.len()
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
        self.modes.push(mode);
        self.take(length, token)
    }

    fn leave(&mut self, length: usize, token: Token) -> Token {
        self.modes.pop();
        self.take(length, token)
    }

    #[inline]
    fn code(&mut self) -> Token {
        let rest = self.rest();
        if self.is_coarse && !is_structural(rest[0]) {
            let run = &rest[..rest.iter().position(|&byte| is_structural(byte)).unwrap_or(rest.len())];
            let last = run.iter().rposition(|byte| !matches!(byte, b' ' | b'\t'));
            return self.take(last.unwrap_or_default() + 1, Token::Other);
        }
        match rest {
            [b'\n', ..] => self.take(1, Token::Newline),
            [b'\r', b'\n', ..] => self.take(2, Token::Newline),
            [b'#' | b'/', ..] if let Some(length) = comment_length(rest) => self.take(length, Token::Comment),
            [b'/', b'*', ..] => self.take(rest.len(), Token::Other),
            [bracket @ (b'(' | b'[' | b'{'), ..] => self.enter(Mode::Bracket, 1, Token::Open(*bracket)),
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
            Some(length) if self.at > start => self.enter(Mode::Heredoc(start..self.at), length, Token::HeredocStart),
            _ => Token::Other,
        }
    }

    fn quoted(&mut self) -> Token {
        match self.rest() {
            [b'"', ..] => return self.leave(1, Token::Quote),
            [b'$' | b'%', b'{', ..] => return self.enter(Mode::Bracket, 2, Token::Open(b'$')),
            // Terraform refuses a line break here, which hcl-edit lets pass; the mask reports it.
            [b'\n', ..] => return self.leave(0, Token::Quote),
            _ => {}
        }
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'$' | b'%' | b'\\' | b'\n'));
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
            return self.enter(Mode::Bracket, 2, Token::Open(b'$'));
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
        if matches!(self.modes.last(), None | Some(Mode::Bracket)) {
            self.skip_while(|byte| byte == b' ' || byte == b'\t');
        }
        let start = self.at;
        if start >= self.bytes.len() {
            return None;
        }
        let token = match self.modes.last() {
            None | Some(Mode::Bracket) => self.code(),
            Some(Mode::Quoted) => self.quoted(),
            Some(Mode::Heredoc(marker)) => self.heredoc(marker.clone()),
        };
        Some((token, start..self.at))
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

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    static IS_WORD: [bool; 256] = {
        let (mut table, mut byte) = ([true; 256], 0u8);
        while byte.is_ascii() {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
            byte += 1;
        }
        table
    };
    IS_WORD[usize::from(byte)]
}

#[inline]
fn is_structural(byte: u8) -> bool {
    static IS_STRUCTURAL: [bool; 256] = {
        let (mut table, mut bytes) = ([false; 256], b"\n\r#/([{}])\"=!<>".as_slice());
        while let [byte, rest @ ..] = bytes {
            (table[*byte as usize], bytes) = (true, rest);
        }
        table
    };
    IS_STRUCTURAL[usize::from(byte)]
}

#[inline]
pub fn may_hold_comment(code: &str) -> bool {
    code.bytes().fold(false, |found, byte| found | (byte == b'#') | (byte == b'/'))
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
    code.contains('\n')
        && std::iter::from_fn(|| lexer.next().map(|(token, _)| token == Token::Newline && lexer.depth() == 0))
            .any(|bare| bare)
}
