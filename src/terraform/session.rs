//! Terraform commands in a private directory.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;

use super::process::{self, Output};
use super::{DEFAULT_WORKSPACE, Diagnostic, Error, Options, Terraform, json};
use crate::secrets::Secrets;

#[derive(Clone, Debug)]
pub struct Session {
    pub terraform: Terraform,
    pub options: Options,
    /// Says in progress messages what the commands are for.
    pub label: String,
    /// The directory of the configuration.
    pub dir: PathBuf,
    /// The working directory of the process. It is `path.cwd`, and version managers and wrappers look there.
    pub cwd: PathBuf,
    pub data_dir: PathBuf,
    pub workspace: String,
    /// Arguments for the commands that need variables only for a module's source, the backend or the encryption.
    pub early_variables: Vec<String>,
    /// These are masked in errors.
    pub secrets: Secrets,
}

impl Session {
    /// A session for the configuration in `dir`, which must be private: `init` writes there.
    pub fn new(terraform: &Terraform, options: &Options, label: &str, dir: &Path) -> Self {
        Self {
            terraform: terraform.clone(),
            options: options.clone(),
            label: label.to_owned(),
            dir: dir.to_owned(),
            cwd: dir.to_owned(),
            data_dir: dir.join(".terraform"),
            workspace: DEFAULT_WORKSPACE.to_owned(),
            early_variables: Vec::new(),
            secrets: Secrets::default(),
        }
    }

    /// Runs `subcommand` (such as `state pull`), whatever its exit status.
    pub fn attempt(&self, subcommand: &str, arguments: &[impl AsRef<OsStr>]) -> Result<Output, Error> {
        let mut command = self.command();
        command.args(subcommand.split(' '));
        if self.terraform.evaluates_early() && !matches!(subcommand, "plan" | "import") {
            command.args(&self.early_variables);
        }
        command.args(arguments);
        let name = self.command_name(subcommand);
        let _task = self.options.progress.task(format!("{}: {name}", self.label));
        process::run(command, &name, self.options.timeout)
    }

    /// Runs `subcommand` and returns its standard output.
    pub fn run(&self, subcommand: &str, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, Error> {
        let output = self.attempt(subcommand, arguments)?;
        if output.success { Ok(output.stdout) } else { Err(self.failure(subcommand, &output)) }
    }

    /// The error for a command that failed. Standard output is left out, because it may be a state.
    pub fn failure(&self, subcommand: &str, output: &Output) -> Error {
        let reason = if output.stderr.trim().is_empty() { "It gave no reason." } else { output.stderr.trim() };
        Error::Failed { command: self.command_name(subcommand), output: self.secrets.scrub(reason) }
    }

    pub fn init(&self, arguments: &[&str]) -> Result<(), Error> {
        self.run("init", &[&["-input=false", "-no-color"], arguments].concat()).map(drop)
    }

    /// Runs `validate`, and returns its errors and warnings in order of file and line. Needs `init`.
    pub fn validate(&self) -> Result<Vec<Diagnostic>, Error> {
        #[derive(Deserialize)]
        struct Validation {
            valid: bool,
            diagnostics: Vec<Diagnostic>,
        }
        let output = self.attempt("validate", &["-json", "-no-color"])?;
        match json::parse::<Validation>(&output.stdout, "the output of `validate`") {
            Ok(Validation { valid, mut diagnostics }) if valid || diagnostics.iter().any(Diagnostic::is_error) => {
                diagnostics.sort();
                Ok(diagnostics)
            }
            _ => Err(self.failure("validate", &output)),
        }
    }

    /// The JSON of `providers schema`. Needs `init`.
    pub fn provider_schemas(&self) -> Result<Vec<u8>, Error> {
        self.run("providers schema", &["-json"])
    }

    fn command_name(&self, subcommand: &str) -> String {
        format!("{} {subcommand}", self.terraform.name())
    }

    fn command(&self) -> Command {
        let mut command = self.options.command(&self.terraform.program);
        command.current_dir(&self.cwd);
        if self.dir != self.cwd {
            let mut chdir = OsString::from("-chdir=");
            chdir.push(&self.dir);
            command.arg(chdir);
        }
        // Terraform's logs hold secrets in clear. `Options::inherited` says why `TF_CLI_ARGS` is removed.
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.chain(self.options.env.keys().cloned()) {
            if name.starts_with("TF_CLI_ARGS") || name.starts_with("TF_LOG") || name == "TF_WORKSPACE" {
                command.env_remove(name);
            }
        }
        if self.workspace != DEFAULT_WORKSPACE {
            command.env("TF_WORKSPACE", &self.workspace);
        }
        command.env("TF_DATA_DIR", &self.data_dir);
        command.env("TF_IN_AUTOMATION", "1").env("TF_INPUT", "0").env("CHECKPOINT_DISABLE", "1");
        command
    }
}
