//! `tfhop undo`

use std::path::PathBuf;

use clap::ValueHint;

use super::options::{ProjectOptions, TerraformOptions};
use super::output::OutputOptions;
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::commands::undo;

/// Put back every file that the last `upgrade`, `moves` or `clean` wrote
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop undo
  tfhop undo --force     Also where files were edited since")]
pub struct Args {
    /// The directory that the run was given
    #[arg(default_value = ".", value_hint = ValueHint::DirPath)]
    dir: PathBuf,
    /// Discard later edits to those files
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    terraform: TerraformOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let invocation = ProjectOptions { dir: args.dir, exclude: Vec::new() }.invocation(args.terraform, progress);
    Ok(args.output.emit_notes(&undo::run(&invocation, args.force)?, Status::Done))
}
