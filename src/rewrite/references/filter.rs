//! A set of names that is quick to fill and to ask, and that now and then holds a name too many.

const WORDS: usize = 128;

pub struct NameFilter([u64; WORDS]);

impl Default for NameFilter {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

impl NameFilter {
    pub fn insert(&mut self, name: &str) {
        let (word, bit) = place(name);
        self.0[word] |= bit;
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(word, more)| *word |= more);
    }

    pub fn may_hold(&self, name: &str) -> bool {
        let (word, bit) = place(name);
        self.0[word] & bit != 0
    }
}

fn place(name: &str) -> (usize, u64) {
    let byte = |at: usize| usize::from(name.as_bytes().get(at).copied().unwrap_or_default());
    let hash =
        [0, name.len() / 2, name.len().wrapping_sub(1)].into_iter().fold(name.len(), |hash, at| hash * 37 + byte(at));
    (hash / 64 % WORDS, 1 << (hash % 64))
}
