//! The releases of downloaded modules: which there are, which one a call is on, and which work with a provider version.
//!
//! What the packs know and what `init` left on the disk is always used. Online, registries and git list the releases, and
//! Terraform downloads them. Each answer is remembered, so that nothing is asked twice.

mod choice;
mod code;
mod downloads;
mod fit;
mod listing;
mod package;
mod packs;
mod pin;
mod request;
mod tag;

pub use code::{Constraints, TERRAFORM, constraints};
pub use downloads::{left_behind, oldest_download};
pub use fit::{Fit, ProviderTarget};
pub use listing::{Release, Releases, Tools};
pub use packs::Guidance;
pub use pin::Pin;
pub use request::Request;
pub use tag::may_break;
