//! `tfhop clean`

use super::options::{OutputOptions, ProjectOptions, TerraformOptions};
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::commands::clean;
use crate::commands::state::Access;
use crate::store::Operation;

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
    let store = args.project.lock(progress)?;
    let (project, settings) = args.project.load()?;
    let cleaning = clean::prepare(&project, &Access(&args.terraform.setup(&settings, progress)))?;
    crate::base::interrupt::check()?;
    store.commit(&Operation::of(crate::model::Command::Clean), &cleaning.changes)?;
    Ok(args.output.emit_notes(&cleaning.report, cleaning.status))
}
