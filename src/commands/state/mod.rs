//! What follows an upgrade: editing the real state, restoring it, cleaning up, and taking the upgrade back.

mod access;
pub mod apply;
pub mod backup;
pub mod backups;
pub mod restore;

pub use access::{Access, Slot};
