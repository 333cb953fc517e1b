//! Seeded choices, each of which can be forced to its simplest outcome while most others keep theirs.

use std::cell::RefCell;
use std::collections::BTreeSet;

/// Names one choice by its place in the tree of forks.
pub type Choice = u64;

/// All that decides a project.
#[derive(Clone)]
pub struct Recipe {
    pub seed: u64,
    /// The choices that take their first outcome.
    pub muted: BTreeSet<Choice>,
}

impl Recipe {
    pub fn of(seed: u64) -> Self {
        Self { seed, muted: BTreeSet::new() }
    }
}

pub struct Dice<'a> {
    place: u64,
    rolls: u64,
    muted: &'a BTreeSet<Choice>,
    /// The choices that took another outcome than their first.
    taken: &'a RefCell<Vec<Choice>>,
}

impl<'a> Dice<'a> {
    pub fn new(recipe: &'a Recipe, taken: &'a RefCell<Vec<Choice>>) -> Self {
        Self { place: mix(recipe.seed), rolls: 0, muted: &recipe.muted, taken }
    }

    /// Dice for one part, whose number of rolls does not disturb the other parts.
    pub fn fork(&mut self) -> Self {
        self.rolls += 1;
        Self { place: mix(self.place ^ mix(self.rolls)), rolls: 0, ..*self }
    }

    pub fn below(&mut self, limit: usize) -> usize {
        let choice = self.fork().place;
        let outcome = if self.muted.contains(&choice) { 0 } else { (choice % limit as u64) as usize };
        self.taken.borrow_mut().extend((outcome > 0).then_some(choice));
        outcome
    }

    /// False where it is muted.
    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) >= 100 - chance
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// Dice for each of up to `most` parts, each there by `chance`.
    pub fn some(&mut self, most: usize, chance: usize) -> Vec<Self> {
        (0..most).map(|_| self.fork()).filter_map(|mut dice| dice.percent(chance).then_some(dice)).collect()
    }
}

/// SplitMix64. A seed must give the same project with every version of Rust and of the crates.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}
