//! What can go wrong between tfhop and Terraform.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::interrupt::Interrupted;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "neither `terraform` nor `tofu` is on PATH. Install one or name it with --terraform PATH; \
         `tfhop upgrade --no-verify` rewrites without a check"
    )]
    NotOnPath,
    #[error(
        "`terragrunt` is not on PATH, and only it can evaluate a unit, so nothing was verified or read. Install it; \
         `tfhop upgrade --no-verify` rewrites without a check"
    )]
    NoTerragrunt,
    #[error("`{0}` is not an executable. Give the path of a `terraform` or `tofu` binary")]
    NotFound(String),
    #[error("`{0} version` does not answer as Terraform or OpenTofu does. Name the right binary with --terraform PATH")]
    NotTerraform(String),
    #[error("could not start `{command}`: {source}")]
    Start { command: String, source: io::Error },
    /// `output` has been cleared of the secrets that were known when the command ran.
    #[error("`{command}` failed:\n{output}")]
    Failed { command: String, output: String },
    #[error(
        "`{command}` did not finish within {seconds} s and was stopped. It may be waiting for credentials or the \
         network; if it only needs longer, raise --timeout"
    )]
    TimedOut { command: String, seconds: u64 },
    /// The message of a command that failed before and was not run again.
    #[error("{0}")]
    Again(String),
    #[error("interrupted")]
    Interrupted,
    #[error("workspace `{name}` does not exist. The backend has: {}.{warning}", known.join(", "))]
    NoWorkspace { name: String, known: Vec<String>, warning: String },
    /// A state, plan or setting that cannot be used. `problem` continues the sentence and ends with the next step.
    #[error("{what} {problem}")]
    Unusable { what: String, problem: String },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl Error {
    pub fn unusable(what: impl ToString, problem: impl Into<String>) -> Self {
        Self::Unusable { what: what.to_string(), problem: problem.into() }
    }

    /// Turns an I/O error at `path` into this type, for `map_err`.
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl From<Interrupted> for Error {
    fn from(_: Interrupted) -> Self {
        Self::Interrupted
    }
}
