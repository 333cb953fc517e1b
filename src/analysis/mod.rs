//! What can be known of an expression without running Terraform. Always reads the configuration as it was loaded.

mod origin;
mod select;
mod trace;
mod values;

pub use origin::{Binding, Nullness, Object, Origin, Position};
pub use select::Selector;
pub use trace::{Modules, Resolver};
pub use values::{Decision, Values};
