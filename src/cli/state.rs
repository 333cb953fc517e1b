//! `tfhop state apply` and `tfhop state restore`

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;

use super::options::{OutputOptions, ProjectOptions, TerraformOptions};
use crate::base::error::{Error, Result, Status};
use crate::base::interrupt;
use crate::base::progress::Progress;
use crate::base::text::printable;
use crate::commands::state::{Access, apply, backup, restore};

/// Back the states up, make the state edits that an upgrade recorded, or take them back
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop state backup
  tfhop state apply
  tfhop state restore")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand, Debug)]
enum Command {
    /// Save a private copy of every state, even where `init` has not run since the upgrade
    #[command(after_help = "\
Examples:
  tfhop state backup --backup-dir /mnt/backups")]
    Backup(Common),
    /// Show the recorded edits, back each state up, and push it once under the backend's lock
    #[command(after_help = "\
Examples:
  tfhop state apply
  tfhop state apply --yes --backup-dir /mnt/backups --backend-config prod.tfbackend     In CI")]
    Apply(Common),
    /// Put back each state as it was before `state apply`
    #[command(after_help = "\
Examples:
  tfhop state restore && tfhop undo     Back to the old state and the old code")]
    Restore {
        /// Restore even after later applies, which orphans what they created
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args, Debug)]
struct Common {
    #[command(flatten)]
    project: ProjectOptions,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Where backups are kept; they hold secrets, and a CI run must name a place [default: DIR/.tfhop/backups]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    backup_dir: Option<PathBuf>,
    #[command(flatten)]
    terraform: TerraformOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let (Command::Backup(common) | Command::Apply(common) | Command::Restore { common, .. }) = &args.command;
    let store = common.project.lock(progress)?;
    let (project, settings) = common.project.load()?;
    let access = Access(&common.terraform.setup(&settings, progress));
    let backup_dir = common.backup_dir.as_deref();
    let (report, status) = match args.command {
        Command::Backup(_) => (backup::back_up(&project, &access, &store, backup_dir)?, Status::Done),
        Command::Apply(_) => {
            let prepared = apply::prepare(&project, &access, &store, backup_dir)?;
            common.confirm(prepared.question())?;
            prepared.carry_out()?
        }
        Command::Restore { force, .. } => {
            let prepared = restore::prepare(&project, &access, &store, backup_dir, force)?;
            common.confirm(prepared.question())?;
            (prepared.carry_out()?, Status::Done)
        }
    };
    Ok(common.output.emit_notes(&report, status))
}

impl Common {
    fn confirm(&self, question: Option<String>) -> Result<()> {
        let Some(question) = question else { return Ok(()) };
        let prompt = if self.yes { "" } else { "Type `yes` to go ahead: " };
        _ = write!(std::io::stderr(), "{}\n{prompt}", printable(&question));
        if self.yes || answer()?.trim() == "yes" {
            return Ok(());
        }
        Err(Error::new("not confirmed, so no state was touched").hint("Answer `yes`, or give --yes."))
    }
}

/// A blocked read would not notice Ctrl-C, which has to unwind the run so that the pulled states are deleted.
fn answer() -> Result<String> {
    let reader = std::thread::spawn(|| std::io::stdin().lines().next());
    while !reader.is_finished() {
        interrupt::check()?;
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(reader.join().ok().flatten().transpose()?.unwrap_or_default())
}
