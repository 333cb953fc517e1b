//! Cheap slices of a shared source, and the lossless way between a file's bytes and that source.

use std::fmt;
use std::ops::{Deref, Range};

use arcstr::{ArcStr, Substr};

use crate::scan::{self, any_of};

#[derive(Clone, Default)]
pub struct Text(Substr);

impl Text {
    pub const EQUALS: Self = Self(arcstr::literal_substr!(" = "));

    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        if range.is_empty() { Self::default() } else { Self(self.0.substr(range)) }
    }

    /// The parts in one piece, if they still follow each other in their source.
    #[inline]
    pub fn joined<'t>(parts: &[&'t Self]) -> Option<&'t str> {
        let follows =
            |[a, b]: &[&Self; 2]| ArcStr::ptr_eq(a.0.parent(), b.0.parent()) && a.0.range().end == b.0.range().start;
        let (first, last) = (&parts.first()?.0, &parts.last()?.0);
        parts.array_windows().all(follows).then(|| &first.parent()[first.range().start..last.range().end])
    }
}

impl Deref for Text {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<Substr> for Text {
    fn from(text: Substr) -> Self {
        Self(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(f)
    }
}

/// Terraform accepts any bytes in a comment. Those that are not UTF-8 travel as private-use characters from here on.
const STRAY_BYTES: u32 = 0x10_FE00;

pub fn escape_stray_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        // Characters that are in the range already are spelled bytewise too, so that the way back is exact.
        for c in chunk.valid().chars() {
            match stray_byte(c) {
                Some(_) => text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(stand_in)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    text
}

pub fn restore_stray_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match stray_byte(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

pub fn stray_byte(c: char) -> Option<u8> {
    (c as u32).checked_sub(STRAY_BYTES).and_then(|byte| u8::try_from(byte).ok())
}

fn stand_in(byte: u8) -> char {
    char::from_u32(STRAY_BYTES + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

pub fn count_lines(text: &str) -> usize {
    if text.len() < 128 { line_ends(text).count() } else { memchr::memchr_iter(b'\n', text.as_bytes()).count() }
}

pub fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    scan::positions(text.as_bytes(), 0, |chunk| any_of(chunk, b"\n"))
}

/// What `str::lines` gives, sooner.
pub fn lines(text: &str) -> Vec<&str> {
    let (mut lines, mut start) = (Vec::with_capacity(text.len() / 20 + 4), 0);
    for end in line_ends(text) {
        let line = &text[start..end];
        lines.push(if line.as_bytes().last() == Some(&b'\r') { &line[..line.len() - 1] } else { line });
        start = end + 1;
    }
    lines.extend(Some(&text[start..]).filter(|last| !last.is_empty()));
    lines
}
