//! Prints a report, writes its files, and gives the exit status that it calls for.

use std::path::{Path, PathBuf};

use clap::Args;

use super::stderr::print_error;
use super::stdout::{print, print_json};
use crate::base::error::{Error, Result, Status};
use crate::base::text::printable;
use crate::report::{self, Format, Report};
use crate::verify::CacheOptions;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Print the whole text report, with every edit and the diffs, and not its summary. A dry run always does
    #[arg(long)]
    pub full: bool,
    /// Also write the report to this file: .md, .html, .sarif, .json or .txt
    #[arg(long, value_name = "FILE", value_parser = report_file)]
    pub report: Vec<(PathBuf, Format)>,
}

impl OutputOptions {
    pub fn cache_options(&self, no_cache: bool) -> CacheOptions {
        CacheOptions { enabled: !no_cache, outputs: self.report.iter().map(|(path, _)| path.clone()).collect() }
    }

    /// Like [`Self::emit_outcome`], for a command without a verdict, whose text output is only its notes.
    pub fn emit_notes(&self, report: &Report, status: Status) -> Status {
        let notes = format!("{}\n", printable(&report.notes.join("\n")));
        let emitted = match self.format {
            Format::Text => print(&notes).and_then(|()| self.write_files(report)),
            _ => self.emit(report).map(drop),
        };
        emitted.map_or_else(|error| report_failed(error, status), |()| status)
    }

    /// Like [`Self::emit`], for a command that may have changed files and must then not exit with an error.
    pub fn emit_outcome(&self, report: &Report) -> Result<Status> {
        match self.emit(report) {
            Err(error) if !report.dry_run && !report.files.is_empty() => Ok(report_failed(error, report.status())),
            emitted => emitted,
        }
    }

    /// Prints the report, writes its files, and gives the exit status that it calls for.
    pub fn emit(&self, report: &Report) -> Result<Status> {
        match self.format {
            Format::Json => print_json(report)?,
            Format::Text if !self.full && !report.dry_run => print(&report::render_summary(report))?,
            format => print(&report::render(report, format)?)?,
        }
        self.write_files(report).map(|()| report.status())
    }

    fn write_files(&self, report: &Report) -> Result<()> {
        for (path, format) in &self.report {
            let text = anstream::adapter::strip_str(&report::render(report, *format)?).to_string();
            let written =
                std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| std::fs::write(path, text));
            written.map_err(|error| Error::io("write", path, error))?;
        }
        Ok(())
    }
}

/// Reports a failure to give the report of finished work. The status is not 1, which says that nothing was written.
fn report_failed(error: Error, status: Status) -> Status {
    print_error(&error.hint("Only the report is missing: the command itself has done its work."));
    status.max(Status::NeedsPerson)
}

/// The path and format of a `--report`. It is checked before the run, so that a mistyped name wastes no plan.
fn report_file(text: &str) -> Result<(PathBuf, Format), String> {
    let format =
        Format::of_file(text).ok_or_else(|| format!("the extension chooses the format: {}", Format::EXTENSIONS))?;
    let path = Path::new(text);
    if path.is_dir() {
        return Err("it is a directory".to_owned());
    }
    let absolute = std::path::absolute(path).map_err(|error| error.to_string())?;
    if let Some(dir) = absolute.ancestors().skip(1).find(|dir| dir.exists()) {
        tempfile::tempfile_in(dir).map_err(|error| format!("cannot write in {}: {}", dir.display(), error.kind()))?;
    }
    Ok((path.to_owned(), format))
}
