//! `tfhop rules test`

use std::path::PathBuf;

use clap::ValueHint;

use super::{Format, Packs, Schemas};
use crate::authoring::test;
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;

/// Run a pack's fixtures, and an example generated for each rule
///
/// Each result must parse, match the fixture's `after` directory, and be left alone by a second run. Each rule must
/// fire in a fixture or an example. With schemas, examples are whole blocks. -v names what --real could not plan.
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
    /// Also validate inputs on the real old provider and results on the new, and compare the fixtures' plans
    #[arg(long)]
    real: bool,
    /// How to point the provider at a loopback endpoint [default: the embedded probe.toml]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, requires = "real")]
    probe: Option<PathBuf>,
    #[command(flatten)]
    schemas: Schemas,
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let library = args.packs.rules.open()?;
    let source = args.schemas.source(args.real, progress)?;
    let report = test::run(&library, &args.packs.names, &source, args.update, args.probe.as_deref())?;
    args.format.print(&report, || report.text(progress.is_verbose()))?;
    Ok(super::status(report.passed()))
}
