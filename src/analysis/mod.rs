//! What can be known of an expression without running Terraform. Always reads the configuration as it was loaded.

pub mod inputs;
mod origin;
mod resolver;
mod secret_sources;
mod select;
mod trace;
mod units;
mod values;

pub use origin::{Binding, MANY_ORIGINS, Nullness, Object, Origin, Position};
pub use resolver::Resolver;
pub use secret_sources::SecretSources;
pub use select::Selector;
pub use values::{Decision, Values};
