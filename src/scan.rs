//! Searches text sixteen bytes at a time. Unlike `memchr`, it takes any class of bytes and is cheap over a short way.

use wide::u8x16;

pub type Chunk = u8x16;
const WIDTH: usize = 16;

/// Marks the bytes of a chunk that belong to it.
pub trait Class: Fn(Chunk) -> Chunk + Copy {}
impl<F: Fn(Chunk) -> Chunk + Copy> Class for F {}

#[inline(always)]
pub fn any_of<const N: usize>(chunk: Chunk, bytes: &[u8; N]) -> Chunk {
    bytes.iter().fold(Chunk::splat(0), |found, &byte| found | chunk.simd_eq(Chunk::splat(byte)))
}

#[inline(always)]
pub fn within(chunk: Chunk, first: u8, last: u8) -> Chunk {
    let offset = chunk - Chunk::splat(first);
    offset.min(Chunk::splat(last - first)).simd_eq(offset)
}

/// One bit for each byte of the class among the sixteen from `at`.
#[inline(always)]
fn marks(bytes: &[u8], at: usize, class: impl Class) -> u32 {
    match bytes[at..].first_chunk() {
        Some(chunk) => class(Chunk::from_array(*chunk)).to_bitmask(),
        None => last_marks(bytes, at, class),
    }
}

/// The same where fewer are left.
#[inline(never)]
fn last_marks(bytes: &[u8], at: usize, class: impl Class) -> u32 {
    let left = bytes.len() - at;
    if let Some(chunk) = bytes.last_chunk() {
        return class(Chunk::from_array(*chunk)).to_bitmask() >> (WIDTH - left);
    }
    let mut padded = [0; WIDTH];
    padded[..left].copy_from_slice(&bytes[at..]);
    class(Chunk::from_array(padded)).to_bitmask() & ((1 << left) - 1)
}

/// Where the first byte of the class is, from `at` on; the length if there is none.
#[inline(always)]
pub fn find(bytes: &[u8], mut at: usize, class: impl Class) -> usize {
    while at < bytes.len() {
        match marks(bytes, at, class) {
            0 => at += WIDTH,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    bytes.len()
}

#[inline(always)]
pub fn positions(bytes: &[u8], at: usize, class: impl Class) -> impl Iterator<Item = usize> {
    let (mut next, mut found) = (at, 0u32);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while found == 0 {
                (found, next) = ((next < bytes.len()).then(|| marks(bytes, next, class))?, next + WIDTH);
            }
            let position = next - WIDTH + found.trailing_zeros() as usize;
            found &= found - 1;
            Some(position)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_what_a_plain_search_finds_at_any_length_and_start() {
        let text: Vec<u8> = (0..70u8).map(|n| n.wrapping_mul(37)).collect();
        let class = |chunk| within(chunk, 100, 140) | any_of(chunk, &[0, 222]);
        for bytes in (0..=text.len()).map(|length| &text[..length]) {
            for at in 0..=bytes.len() {
                let plain = (at..bytes.len()).filter(|&at| matches!(bytes[at], 100..=140 | 0 | 222));
                assert_eq!(Vec::from_iter(positions(bytes, at, class)), Vec::from_iter(plain.clone()));
                assert_eq!(find(bytes, at, class), plain.min().unwrap_or(bytes.len()));
            }
        }
    }
}
