//! `tfhop state`

use std::path::PathBuf;

use clap::ValueHint;

use super::options::{ProjectOptions, TerraformOptions};
use super::output::OutputOptions;
use super::stderr;
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::commands::state::{Options, apply, backup, restore};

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
        /// Put back this file, such as one from `state backup`, in the state that has its lineage
        #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
        backup: Option<PathBuf>,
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
    /// Push to an HCP Terraform workspace that runs another Terraform version than this one
    #[arg(long, env = "TFHOP_IGNORE_REMOTE_VERSION")]
    ignore_remote_version: bool,
    #[command(flatten)]
    terraform: TerraformOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let (Command::Backup(common) | Command::Apply(common) | Command::Restore { common, .. }) = &args.command;
    let invocation = common.project.clone().invocation(common.terraform.clone(), progress);
    let backup_dir = common.backup_dir.as_deref();
    let confirm = &|question: &str| stderr::confirm(question, common.yes);
    let options = &Options { backup_dir, confirm, ignore_remote_version: common.ignore_remote_version };
    let (report, status) = match args.command {
        Command::Backup(_) => (backup::run(&invocation, backup_dir)?, Status::Done),
        Command::Apply(_) => apply::run(&invocation, options)?,
        Command::Restore { force, ref backup, .. } => {
            (restore::run(&invocation, options, backup.as_deref(), force)?, Status::Done)
        }
    };
    Ok(common.output.emit_notes(&report, status))
}
