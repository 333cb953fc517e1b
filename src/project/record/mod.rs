//! `tfhop-upgrade.json`: which hops a module took, and the state steps that they call for.
//!
//! It is committed with the change, so it holds no secrets and no timestamps. A module with steps has a file of its own,
//! which is published with it. The file in the directory of a run lists all the other modules below it.

mod file;
mod model;
mod records;

pub use file::{FILE_NAME, RecordFile};
pub use model::{BLOCK_PREFIX, LeftOut, Progress, Record, Start};
pub use records::Records;
