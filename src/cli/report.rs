//! `tfhop report`

use std::path::PathBuf;

use super::output::OutputOptions;
use crate::base::error::{Result, Status};
use crate::{commands, report};

/// Show the last run's report again, or merge JSON reports into one
///
/// Merging fails if a root is missing or a report comes from another commit. The exit status is the report's own.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop report --report upgrade.html
  tfhop report infra --format markdown
  tfhop report shard-*.json --report merged.md")]
pub struct Args {
    /// JSON reports, or directories whose last run to take
    #[arg(value_name = "JSON|DIR", default_value = ".")]
    reports: Vec<PathBuf>,
    /// Print the JSON Schema of reports instead
    #[arg(long, exclusive = true)]
    schema: bool,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: Args) -> Result<Status> {
    if args.schema {
        super::print(&report::schema()?)?;
        return Ok(Status::Done);
    }
    args.output.emit(&commands::report::run(&args.reports)?)
}
