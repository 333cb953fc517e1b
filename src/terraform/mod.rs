//! Runs the `terraform` or `tofu` binary, and has types for its JSON. Decides nothing.

mod address;
mod backend;
mod binary;
mod declaration;
mod diagnostic;
mod error;
pub mod interrupt;
mod json;
mod options;
pub mod plan;
mod process;
mod providers;
mod secrets;
mod session;
pub mod state;

pub use address::{Address, Key, Mode, ModulePath, ModuleStep};
pub use backend::{Backend, Pulled};
pub use binary::{Flavor, Terraform};
pub use declaration::{Declaration, Initialised, read_settings};
pub use diagnostic::Diagnostic;
pub use error::Error;
pub use options::{Event, Options, Progress, Variable};
pub use plan::Plan;
pub use secrets::Secrets;
pub use session::{Scratch, Session};
pub use state::State;

pub const LOCK_FILE: &str = ".terraform.lock.hcl";
pub const DEFAULT_WORKSPACE: &str = "default";
