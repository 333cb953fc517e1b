//! The arguments that say where a command works and how it runs Terraform.

use std::ffi::OsStr;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::TypedValueParser;
use clap::error::ErrorKind;
use clap::{Arg, Args, Command, ValueHint};

use crate::base::progress::Progress;
use crate::commands::Invocation;
use crate::hcl::is_identifier;
use crate::project::settings::Overrides;

#[derive(Args, Clone, Debug)]
pub struct ProjectOptions {
    /// The directory that holds the configuration; modules and roots below it are found
    #[arg(default_value = ".", value_hint = ValueHint::DirPath)]
    pub dir: PathBuf,
    /// Leave files and directories that match this glob alone
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Terraform")]
pub struct TerraformOptions {
    /// A variable file, looked for here and then in each root
    #[arg(long, value_name = "FILE")]
    pub var_file: Vec<PathBuf>,
    /// A variable's value
    #[arg(long, value_name = "NAME=VALUE", value_parser = Assignment)]
    pub var: Vec<String>,
    /// A backend setting or a file of them, as for `terraform init`
    #[arg(long, value_name = "KEY=VALUE|FILE")]
    pub backend_config: Vec<String>,
    /// A workspace to work on, instead of the selected one
    #[arg(long, value_name = "NAME")]
    pub workspace: Vec<String>,
    /// The terraform or tofu binary [default: the first of the two on PATH]
    #[arg(long, value_name = "PATH", env = "TFHOP_TERRAFORM", value_hint = ValueHint::ExecutablePath)]
    pub terraform: Option<PathBuf>,
    /// Stop a Terraform command that takes longer than this [default: 1800]
    #[arg(long, value_name = "SECONDS", env = "TFHOP_TIMEOUT")]
    pub timeout: Option<NonZeroU64>,
    /// How many roots to work on at once [default: the number of cores, at most 4]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

/// Reads `NAME=VALUE`. With a plain function for a parser, clap's error would quote the argument, which may be a secret.
#[derive(Clone)]
struct Assignment;

impl TypedValueParser for Assignment {
    type Value = String;

    fn parse_ref(&self, command: &Command, _: Option<&Arg>, text: &OsStr) -> Result<String, clap::Error> {
        let problem = match text.to_str().map(|pair| (pair, pair.split_once('='))) {
            Some((pair, Some((name, _)))) if is_identifier(name) => return Ok(pair.to_owned()),
            Some((_, Some(_))) => "has no variable name before its `=`",
            Some((_, None)) => "has no `=`",
            None => "is not UTF-8 text",
        };
        let message = format!("a --var {problem}; write --var NAME=VALUE. It is not shown, because it may be a secret");
        Err(command.clone().error(ErrorKind::InvalidValue, message))
    }
}

impl ProjectOptions {
    pub fn invocation(self, terraform: TerraformOptions, progress: &Progress) -> Invocation {
        let overrides = Overrides {
            var_files: terraform.var_file,
            vars: terraform.var,
            backend_config: terraform.backend_config,
            workspaces: terraform.workspace,
            terraform: terraform.terraform,
            timeout: terraform.timeout.map(|seconds| Duration::from_secs(seconds.get())),
        };
        Invocation { dir: self.dir, exclude: self.exclude, overrides, jobs: terraform.jobs, progress: progress.clone() }
    }
}
