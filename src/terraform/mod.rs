//! Runs the `terraform`, `tofu` or `terragrunt` binary, and has types for their JSON. Decides nothing.

mod backend;
mod backend_dir;
mod binary;
mod declaration;
mod diagnostic;
mod download;
mod encryption;
mod error;
mod hosted;
mod json;
mod local_backend;
mod options;
pub mod plan;
mod process;
mod providers;
mod schemas;
mod scratch;
mod sensitive;
mod session;
pub mod state;
pub mod state_edit;
pub mod terragrunt;

pub use backend::{Backend, Pulled};
pub use binary::{Flavor, Terraform};
pub use declaration::{Declaration, Initialised, Settings, read_settings};
pub use diagnostic::Diagnostic;
pub use download::{Download, without_credentials};
pub use encryption::Encryption;
pub use error::Error;
pub use hosted::Hosted;
pub use local_backend::LocalBackend;
pub use options::{Options, Variable};
pub use plan::Plan;
pub use process::run as run_process;
pub use schemas::SchemaSource;
pub use scratch::Scratch;
pub use session::Session;
pub use state::State;

pub const DEFAULT_WORKSPACE: &str = "default";
/// The local backend's files. In a private directory, `init` would offer to migrate them.
pub const STATE_FILES: [&str; 4] =
    ["terraform.tfstate", "terraform.tfstate.backup", "terraform.tfstate.d", ".terraform.tfstate.lock.info"];
