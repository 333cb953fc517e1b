//! The parts of a report that several commands fill in the same way.

mod code;
mod describe;
mod open_items;
mod roll_out;

pub use describe::describe;
pub use open_items::open_items;
