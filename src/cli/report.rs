//! `tfhop report`

use std::path::{Path, PathBuf};

use super::options::OutputOptions;
use crate::base::error::{Error, Result, Status};
use crate::report::{self, Report};
use crate::store::Store;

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
    let mut parts =
        args.reports.iter().map(|path| Ok((path.display().to_string(), read(path)?))).collect::<Result<Vec<_>>>()?;
    // The last run in a directory may be one shard, and is shown as it is.
    let report =
        if args.reports.len() == 1 && args.reports[0].is_dir() { parts.remove(0).1 } else { Report::merge(parts)? };
    args.output.emit(&report)
}

fn read(path: &Path) -> Result<Report> {
    let bytes = match path.is_dir() {
        true => Store::open(path)?.last_report()?.ok_or_else(|| {
            Error::new(format!("no run has left a report in {}", path.display()))
                .hint("Run `tfhop upgrade` or `tfhop verify` there first. A dry run keeps no report.")
        })?,
        false => std::fs::read(path).map_err(|error| Error::io("read", path, error))?,
    };
    Report::parse(&bytes, path)
}
