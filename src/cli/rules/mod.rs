//! `tfhop rules`

mod browse;
mod check;
mod draft;
mod new;
mod test;

use std::path::{Path, PathBuf};

use clap::{Subcommand, ValueEnum, ValueHint};

use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::base::text::printable;
use crate::rules::Library;
use crate::terraform::{Options, SchemaSource, Terraform};

/// Look at, write and test rules
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules list PROVIDER
  tfhop rules check --rules rules
  tfhop rules test PROVIDER/v4 --rules rules --real")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand, Debug)]
enum Command {
    List(browse::List),
    Show(browse::Show),
    New(new::Args),
    Draft(draft::Args),
    Check(check::Args),
    Test(test::Args),
    Schema(browse::Schema),
    Coverage(browse::Coverage),
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    match args.command {
        Command::List(args) => browse::list(args),
        Command::Show(args) => browse::show(args),
        Command::Schema(args) => browse::schema(args),
        Command::Coverage(args) => browse::coverage(args),
        Command::New(args) => new::run(args),
        Command::Draft(args) => draft::run(args, progress),
        Command::Check(args) => check::run(args, progress),
        Command::Test(args) => test::run(args, progress),
    }
}

#[derive(clap::Args, Debug)]
struct Packs {
    /// A provider, a module or one of their packs, as PROVIDER/v4 [default: the packs of --rules, else all]
    #[arg(value_name = "PACK")]
    names: Vec<String>,
    #[command(flatten)]
    rules: RuleDirs,
}

#[derive(clap::Args, Debug)]
struct RuleDirs {
    /// A directory of packs, or one pack, that adds to or overrides the embedded ones
    #[arg(long = "rules", value_name = "DIR", value_hint = ValueHint::DirPath)]
    dirs: Vec<PathBuf>,
}

#[derive(clap::Args, Debug)]
struct Schemas {
    /// A directory of PROVIDER-VERSION.json schemas; those that Terraform gives are kept there
    #[arg(long, value_name = "DIR", env = "TFHOP_SCHEMAS", value_hint = ValueHint::DirPath)]
    schemas: Option<PathBuf>,
    /// The terraform or tofu binary [default: the first of the two on PATH]
    #[arg(long, value_name = "PATH", env = "TFHOP_TERRAFORM", value_hint = ValueHint::ExecutablePath)]
    terraform: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

impl RuleDirs {
    fn open(&self) -> Result<Library> {
        Ok(Library::open(&self.dirs)?)
    }
}

impl Schemas {
    fn source(&self, real: bool, progress: &Progress) -> Result<SchemaSource> {
        let find = || Terraform::find(self.terraform.as_deref(), Path::new("."), Options::DEFAULT_TIMEOUT);
        Ok(SchemaSource {
            dir: self.schemas.clone(),
            terraform: real.then(find).transpose()?,
            progress: progress.clone(),
        })
    }
}

impl Format {
    fn print(self, json: &impl serde::Serialize, text: impl FnOnce() -> String) -> Result<()> {
        match self {
            Self::Text => print(&text()),
            Self::Json => super::print(&(serde_json::to_string_pretty(json)? + "\n")),
        }
    }
}

/// Escapes control characters, because the text may come from anyone's rule files.
fn print(text: &str) -> Result<()> {
    super::print(&printable(text))
}

fn status(passed: bool) -> Status {
    if passed { Status::Done } else { Status::Error }
}
