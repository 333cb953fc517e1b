//! `tfhop rules test`

use super::{Format, Packs, Schemas};
use crate::authoring::test;
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;

/// Run a pack's fixtures, and an example generated for each rule
///
/// Each result must parse, match the fixture's `after` directory, and be left alone by a second run. With schemas,
/// examples are whole blocks, and each rule must fire on its own. -v names the rules that nothing exercised.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules test PROVIDER/v4 --rules rules --update
  tfhop rules test --rules rules --real --schemas target/schemas")]
pub struct Args {
    #[command(flatten)]
    packs: Packs,
    /// Write each fixture's `after` directory from what the rules make of `before`
    #[arg(long, requires = "dirs")]
    update: bool,
    /// Also validate each input on the real old provider, and each result on the new
    #[arg(long)]
    real: bool,
    #[command(flatten)]
    schemas: Schemas,
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let library = args.packs.rules.open()?;
    let report = test::run(&library, &args.packs.names, &args.schemas.source(args.real, progress)?, args.update)?;
    args.format.print(&report, || report.text(progress.is_verbose()))?;
    Ok(super::status(report.passed()))
}
