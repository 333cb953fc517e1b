//! `tfhop undo`

use std::path::PathBuf;

use clap::ValueHint;

use super::options::{OutputOptions, TerraformOptions};
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::commands::state::Access;
use crate::commands::undo;
use crate::project::settings::Settings;
use crate::store::Store;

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
    let store = Store::lock(&args.dir)?;
    // They only serve to look at the states, which is not worth refusing for.
    let settings = Settings::load(&args.dir).unwrap_or_default();
    let report = undo::run(&store, &Access(&args.terraform.setup(&settings, progress)), args.force)?;
    Ok(args.output.emit_notes(&report, Status::Done))
}
