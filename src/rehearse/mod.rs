//! Makes plans on a private copy of the code and the state. Judges nothing.

mod hashes;
mod old_providers;
pub mod rehearsal;
mod sandbox;
pub mod target;

pub use hashes::{Hashes, fetch_hashes};
pub use old_providers::{Hop, on_old_providers};
pub use rehearsal::{Rehearsal, describe};
pub use target::{Setup, Target};
