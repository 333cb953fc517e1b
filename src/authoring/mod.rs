//! The tools for writing rule packs: `rules new`, `draft`, `check`, `test`, `list`, `show` and `coverage`.

pub mod check;
pub mod coverage;
pub mod describe;
pub mod draft;
mod probe;
pub mod scaffold;
mod sketch;
pub mod test;
