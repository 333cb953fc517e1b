//! A set of names that is quick to fill and to ask, and that now and then holds a name too many.

#[derive(Clone)]
pub struct NameFilter<const WORDS: usize>([u64; WORDS]);

/// All that a filter needs of a name.
#[derive(Clone, Copy)]
pub struct Fingerprint(u32);

impl<const WORDS: usize> Default for NameFilter<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

impl<const WORDS: usize> NameFilter<WORDS> {
    pub fn insert(&mut self, name: &str) {
        let (word, bit) = Self::place(Fingerprint::of(name));
        self.0[word] |= bit;
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, more)| *word |= more);
    }

    pub fn may_hold(&self, name: &str) -> bool {
        self.may_match(Fingerprint::of(name))
    }

    pub fn may_match(&self, fingerprint: Fingerprint) -> bool {
        let (word, bit) = Self::place(fingerprint);
        self.0[word] & bit != 0
    }

    fn place(Fingerprint(hash): Fingerprint) -> (usize, u64) {
        (hash as usize / 64 % WORDS, 1 << (hash % 64))
    }
}

impl Fingerprint {
    pub fn of(name: &str) -> Self {
        const SCATTER: u64 = 0x9e37_79b9_7f4a_7c15;
        let bytes = name.as_bytes();
        let ends = match (bytes.first_chunk(), bytes.last_chunk()) {
            (Some(first), Some(last)) => {
                u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_be_bytes(*last))
            }
            _ => bytes.last().map_or(0, |&last| last.into()),
        };
        Self(((ends ^ (bytes.len() as u64) << 8).wrapping_mul(SCATTER) >> 48) as u32)
    }
}
