//! What follows an upgrade: editing the real state, restoring it, cleaning up, and taking the upgrade back.

mod access;
pub mod apply;
mod backups;
pub mod clean;
pub mod restore;
pub mod save;
pub mod undo;

pub use access::Access;
