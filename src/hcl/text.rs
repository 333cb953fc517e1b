//! Cheap slices of a shared source, and the lossless way between a file's bytes and that source.

/// A part of a source text, which it keeps alive.
pub type Text = arcstr::Substr;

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
    text.bytes().filter(|&byte| byte == b'\n').count()
}

/// The offset of each `\n`.
pub fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices('\n').map(|(at, _)| at)
}
