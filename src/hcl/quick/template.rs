//! Quoted strings and heredocs, without directives or strip markers.

use super::Parser;
use crate::hcl::expr::Kind;
use crate::hcl::lexer::special_in_string;
use crate::scan;

impl Parser<'_> {
    pub(super) fn quoted(&mut self) -> Option<Kind> {
        let mut kind = Kind::String;
        self.at += 1;
        loop {
            self.at = scan::find(self.bytes, self.at, special_in_string);
            match &self.bytes[self.at..] {
                [b'"', ..] => break,
                [b'\\', b'n' | b'r' | b't' | b'"' | b'\\', ..] => self.at += 2,
                [b'\\', b'u', rest @ ..] if is_code_point(rest.get(..4)?) => self.at += 6,
                [] | [b'\\' | b'\n', ..] => return None,
                _ if self.marker()? => kind = Kind::Template { plain: true },
                _ => {}
            }
        }
        self.at += 1;
        Some(kind)
    }

    pub(super) fn heredoc(&mut self) -> Option<Kind> {
        self.take("<<")?;
        let marker = self.name_at(self.at + usize::from(self.byte(self.at) == b'-'))?;
        self.at += usize::from(self.byte(self.at) == b'\r');
        (self.byte(self.at) == b'\n').then_some(())?;
        loop {
            self.at += memchr::memchr3(b'\n', b'$', b'%', &self.bytes[self.at..])?;
            if self.byte(self.at) != b'\n' {
                self.marker()?;
                continue;
            }
            self.at += 1;
            let rest = &self.bytes[self.at..];
            let line = rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())].trim_ascii_end();
            if line.trim_ascii_start() == marker {
                line[..line.len() - marker.len()].iter().all(|byte| matches!(byte, b' ' | b'\t')).then_some(())?;
                self.at += line.len();
                break;
            }
        }
        let is_last = !self.is_spaced || matches!(self.byte(self.next()), b',' | b')' | b']');
        is_last.then_some(Kind::Template { plain: false })
    }

    /// Reads what starts with a `$` or `%`, and says whether that was an interpolation.
    fn marker(&mut self) -> Option<bool> {
        self.at += match &self.bytes[self.at..] {
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [b'%', b'{', ..] => return None,
            [b'$', b'{', ..] => {
                self.at += 1;
                return self.enclosed("}").map(|()| true);
            }
            _ => 1,
        };
        Some(false)
    }
}

fn is_code_point(digits: &[u8]) -> bool {
    let code = digits.iter().try_fold(0, |code, &digit| Some(code * 16 + char::from(digit).to_digit(16)?));
    code.and_then(char::from_u32).is_some()
}
