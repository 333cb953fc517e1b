//! `tfhop clean`

use super::options::{ProjectOptions, TerraformOptions};
use super::output::OutputOptions;
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::commands::clean;

/// Delete the state steps that tfhop wrote, once every workspace has applied them
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop clean
  tfhop clean envs/prod --backend-config prod.tfbackend")]
pub struct Args {
    #[command(flatten)]
    project: ProjectOptions,
    #[command(flatten)]
    terraform: TerraformOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let (report, status) = clean::run(&args.project.invocation(args.terraform, progress))?;
    Ok(args.output.emit_notes(&report, status))
}
