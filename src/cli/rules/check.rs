//! `tfhop rules check`

use std::path::PathBuf;

use clap::ValueHint;

use super::{Format, Packs, Schemas};
use crate::authoring::check;
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;

/// Check rule files, and account for every breaking change of their packs
///
/// Fails on a mistake in a rule, and on a change that is not rewritten, flagged, harmless or drift. With schemas,
/// every path must also exist, and every replaced type must be covered in full. -v lists all changes.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules check --rules rules
  tfhop rules check PROVIDER/v4 --rules rules --real --schemas target/schemas")]
pub struct Args {
    #[command(flatten)]
    packs: Packs,
    /// Get missing schemas from the real providers
    #[arg(long)]
    real: bool,
    #[command(flatten)]
    schemas: Schemas,
    /// A module's git repository, whose tags give the interfaces of its releases
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    repository: Option<PathBuf>,
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let library = args.packs.rules.open()?;
    let report = check::run(
        &library,
        &args.packs.names,
        &args.schemas.source(args.real, progress)?,
        args.repository.as_deref(),
    )?;
    args.format.print(&report, || report.text(progress.is_verbose()))?;
    Ok(super::status(report.passed()))
}
