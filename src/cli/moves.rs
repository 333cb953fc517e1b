//! `tfhop moves`

use super::options::{ProjectOptions, TerraformOptions};
use super::output::OutputOptions;
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::commands::moves;
use crate::steps::Style;

/// After a refactoring by hand, write the `moved` blocks that keep its objects, and verify them
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop moves --var-file prod.tfvars
  tfhop moves --steps commands --dry-run     Show them as `state mv` commands")]
pub struct Args {
    #[command(flatten)]
    project: ProjectOptions,
    /// How to write the moves; those that blocks cannot express are always commands
    #[arg(long, value_enum, default_value_t, value_name = "FORM")]
    steps: Style,
    /// Do everything but write
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    terraform: TerraformOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let invocation = args.project.invocation(args.terraform, progress);
    args.output.emit_outcome(&moves::run(&invocation, args.steps, args.dry_run)?)
}
