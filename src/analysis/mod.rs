//! What can be known of an expression without running Terraform. Always reads the configuration as it was loaded.

mod origin;
mod select;
mod trace;
mod values;

pub use origin::{At, Binding, Nullness, Object, Origin};
pub use select::Selector;
pub use trace::{Modules, World};
pub use values::{Decision, Values};
