//! Options that several commands share.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueHint};

use crate::base::error::{Error, Result, Status};
use crate::base::progress::Progress;
use crate::project::settings::{Overrides, Settings};
use crate::project::{LoadOptions, Project};
use crate::rehearse::Setup;
use crate::report::{self, Format, Report};
use crate::store::{self, Store};
use crate::verify::Reuse;

#[derive(Args, Clone, Debug)]
pub struct ProjectOptions {
    /// The directory that holds the configuration; modules and roots below it are found
    #[arg(default_value = ".", value_hint = ValueHint::DirPath)]
    pub dir: PathBuf,
    /// Leave files and directories that match this glob alone
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Terraform")]
pub struct TerraformOptions {
    /// A variable file, looked for here and then in each root
    #[arg(long, value_name = "FILE")]
    pub var_file: Vec<PathBuf>,
    /// A variable's value
    #[arg(long, value_name = "NAME=VALUE")]
    pub var: Vec<String>,
    /// A backend setting or a file of them, as for `terraform init`
    #[arg(long, value_name = "KEY=VALUE|FILE")]
    pub backend_config: Vec<String>,
    /// A workspace to work on, instead of the selected one
    #[arg(long, value_name = "NAME")]
    pub workspace: Vec<String>,
    /// The terraform or tofu binary [default: the first of the two on PATH]
    #[arg(long, value_name = "PATH", env = "TFHOP_TERRAFORM", value_hint = ValueHint::ExecutablePath)]
    pub terraform: Option<PathBuf>,
    /// Stop a Terraform command that takes longer than this [default: 1800]
    #[arg(long, value_name = "SECONDS", env = "TFHOP_TIMEOUT")]
    pub timeout: Option<NonZeroU64>,
    /// How many roots to work on at once [default: the number of cores, at most 4]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    /// Also write the report to this file: .md, .html, .sarif, .json or .txt
    #[arg(long, value_name = "FILE", value_parser = report_file)]
    pub report: Vec<(PathBuf, Format)>,
}

impl ProjectOptions {
    /// For a command that writes. Call it before [`Self::load`], since it may put files back.
    pub fn lock(&self, progress: &Progress) -> Result<Store> {
        let store = Store::lock(&self.dir)?;
        match store.recovered() {
            Some(recovered) if store.has_spared() => return Err(Error::new(recovered)),
            Some(recovered) => progress.note(recovered),
            None => {}
        }
        Ok(store)
    }

    pub fn load(&self) -> Result<(Project, Settings)> {
        let settings = Settings::load(&self.dir)?;
        let dir = dunce::canonicalize(&self.dir).map_err(|error| Error::io("open", &self.dir, error))?;
        let options = LoadOptions { exclude: settings.exclusions(&dir, &self.exclude)?, roots: settings.root_dirs()? };
        let project = Project::load(&dir, &options).map_err(|error| Error::io("read", &self.dir, error))?;
        store::require_whole(&project.modules, std::iter::empty())?;
        Ok((project, settings))
    }
}

impl TerraformOptions {
    pub fn setup<'a>(&self, settings: &'a Settings, progress: &Progress) -> Setup<'a> {
        Setup::new(settings, self.overrides(), progress, self.jobs(settings))
    }

    /// For [`Settings::deployments`].
    pub fn overrides(&self) -> Overrides {
        Overrides {
            var_files: self.var_file.clone(),
            vars: self.var.clone(),
            backend_config: self.backend_config.clone(),
            workspaces: self.workspace.clone(),
            terraform: self.terraform.clone(),
            timeout: self.timeout.map(|seconds| Duration::from_secs(seconds.get())),
        }
    }

    pub fn jobs(&self, settings: &Settings) -> usize {
        // Each root runs two plans at once, and a provider can take a gigabyte.
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
        self.jobs.or(settings.jobs).map_or_else(cores, NonZeroUsize::get)
    }
}

impl OutputOptions {
    pub fn reuse(&self, no_cache: bool) -> Reuse {
        Reuse { enabled: !no_cache, outputs: self.report.iter().map(|(path, _)| path.clone()).collect() }
    }

    /// For a command that has done its work, has no verdict, and whose text is its notes.
    pub fn emit_notes(&self, report: &Report, status: Status) -> Status {
        let notes = format!("{}\n", crate::base::text::printable(&report.notes.join("\n")));
        let emitted = match self.format {
            Format::Text => super::print(&notes).and_then(|()| self.write_files(report)),
            _ => self.emit(report).map(drop),
        };
        emitted.map_or_else(|error| lost_report(error, status), |()| status)
    }

    /// For a command that has written the report's files, unless it is a dry run.
    pub fn emit_outcome(&self, report: &Report) -> Result<Status> {
        match self.emit(report) {
            Err(error) if !report.dry_run && !report.files.is_empty() => Ok(lost_report(error, report.status())),
            emitted => emitted,
        }
    }

    /// Prints the report, writes its files, and gives the exit status that it calls for.
    pub fn emit(&self, report: &Report) -> Result<Status> {
        match self.format {
            Format::Json => super::print_json(report)?,
            format => super::print(&report::render(report, format)?)?,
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

/// The status for an error says that nothing was written.
fn lost_report(error: Error, status: Status) -> Status {
    super::complain(&error.hint("Only the report is missing: the command itself has done its work."));
    status.max(Status::NeedsPerson)
}

/// Checked before the run, so that a mistyped name costs no plan.
fn report_file(text: &str) -> Result<(PathBuf, Format), String> {
    let name = text.to_lowercase();
    let format = match name.rsplit_once('.').map(|(_, extension)| extension) {
        _ if name.ends_with(".sarif.json") => Format::Sarif,
        Some("md" | "markdown") => Format::Markdown,
        Some("html" | "htm") => Format::Html,
        Some("sarif") => Format::Sarif,
        Some("json") => Format::Json,
        Some("txt") => Format::Text,
        _ => return Err("the extension chooses the format: .md, .html, .sarif, .json or .txt".to_owned()),
    };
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
