//! Terraform commands in a private directory.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;

use super::process::{self, Output};
use super::{DEFAULT_WORKSPACE, Diagnostic, Error, Event, Options, Terraform, json};
use crate::base::interrupt;
use crate::project::lockfile::{Entry, LockFile};
use crate::secrets::Secrets;

/// A directory that only this user can read. It is removed when dropped, which Ctrl-C waits for.
#[derive(Debug)]
pub struct Scratch {
    dir: tempfile::TempDir,
    _guard: interrupt::Guard,
}

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        let guard = interrupt::Guard::hold();
        let temp = std::env::temp_dir();
        let temp = dunce::canonicalize(&temp).map_err(Error::at(&temp))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        Ok(Self { dir: builder.prefix("tfhop-").tempdir_in(&temp).map_err(Error::at(&temp))?, _guard: guard })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// Creates missing parents, and returns the whole path.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<PathBuf, Error> {
        let path = self.path().join(name);
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
        written.map_err(Error::at(&path))?;
        Ok(path)
    }
}

#[derive(Clone, Debug)]
pub struct Session {
    pub terraform: Terraform,
    pub options: Options,
    /// Says in progress messages what the commands are for.
    pub label: String,
    /// The configuration.
    pub dir: PathBuf,
    /// Where the process starts: `path.cwd`, and where version managers and wrappers look.
    pub cwd: PathBuf,
    pub data_dir: PathBuf,
    pub workspace: String,
    /// Kept out of errors.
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
            secrets: Secrets::default(),
        }
    }

    /// Runs `subcommand` (such as `state pull`), whatever its exit status.
    pub fn attempt(&self, subcommand: &str, arguments: &[impl AsRef<OsStr>]) -> Result<Output, Error> {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        let mut command = self.command();
        command.args(subcommand.split(' ')).args(arguments);
        let (id, name) = (NEXT_ID.fetch_add(1, Ordering::Relaxed), self.spell(subcommand));
        self.options.progress.tell(Event::Started { id, what: &format!("{}: {name}", self.label) });
        let output = process::run(command, &name, self.options.timeout);
        self.options.progress.tell(Event::Finished { id });
        output
    }

    /// Runs `subcommand` and returns its standard output.
    pub fn run(&self, subcommand: &str, arguments: &[impl AsRef<OsStr>]) -> Result<Vec<u8>, Error> {
        let output = self.attempt(subcommand, arguments)?;
        if output.success { Ok(output.stdout) } else { Err(self.failure(subcommand, &output)) }
    }

    /// Standard output is left out: it may be a state.
    pub fn failure(&self, subcommand: &str, output: &Output) -> Error {
        let said = if output.stderr.trim().is_empty() { "It gave no reason." } else { output.stderr.trim() };
        Error::Failed { command: self.spell(subcommand), output: self.secrets.scrub(said) }
    }

    pub fn init(&self, arguments: &[&str]) -> Result<(), Error> {
        self.run("init", &[&["-input=false", "-no-color"], arguments].concat()).map(drop)
    }

    /// Errors and warnings, in order of file and line. Needs `init`.
    pub fn validate(&self) -> Result<Vec<Diagnostic>, Error> {
        #[derive(Deserialize)]
        struct Answer {
            valid: bool,
            diagnostics: Vec<Diagnostic>,
        }
        let output = self.attempt("validate", &["-json", "-no-color"])?;
        match json::parse::<Answer>(&output.stdout, "the output of `validate`") {
            Ok(Answer { valid, mut diagnostics }) if valid || diagnostics.iter().any(Diagnostic::is_error) => {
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

    fn spell(&self, subcommand: &str) -> String {
        format!("{} {subcommand}", self.terraform.name())
    }

    fn command(&self) -> Command {
        let mut command = match self.options.wrapper.split_first() {
            Some((wrapper, arguments)) => {
                let mut command = Command::new(wrapper);
                command.args(arguments).arg(&self.terraform.program);
                command
            }
            None => Command::new(&self.terraform.program),
        };
        command.current_dir(&self.cwd).envs(&self.options.env);
        if self.dir != self.cwd {
            let mut chdir = OsString::from("-chdir=");
            chdir.push(&self.dir);
            command.arg(chdir);
        }
        // Logs hold secrets in clear. For the arguments, see `Options::inherited`.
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

impl Terraform {
    /// The JSON of `providers schema` for one version of one provider, such as `hashicorp/random`.
    pub fn provider_schema(
        &self,
        options: &Options,
        source: &str,
        version: &semver::Version,
    ) -> Result<Vec<u8>, Error> {
        let scratch = Scratch::new()?;
        let name = source.rsplit('/').next().unwrap_or(source);
        let required = serde_json::json!({ name: { "source": source, "version": version.to_string() } });
        scratch.write(
            "main.tf.json",
            serde_json::json!({ "terraform": { "required_providers": required } }).to_string(),
        )?;
        let session = Session::new(self, options, &format!("{name} {version}"), scratch.path());
        let address =
            if source.split('/').count() > 2 { source.to_owned() } else { format!("{}/{source}", self.registry()) };
        let mut lock = LockFile::default();
        lock.set(Entry {
            address: address.to_lowercase(),
            version: version.clone(),
            constraints: None,
            hashes: Vec::new(),
        });
        session.init_cached(&lock)?;
        session.provider_schemas()
    }
}
