//! Arguments, one file per command, and the exit status. Holds no logic.
//!
//! A command's file has a clap `Args`, whose doc comment is its help, and a `run` that hands them to `commands/` and
//! prints the result.

mod clean;
mod completions;
mod doctor;
mod man;
mod moves;
mod options;
mod output;
mod report;
mod rules;
mod state;
mod status;
mod stderr;
mod stdout;
mod undo;
mod upgrade;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::stdout::{print, print_json};
use crate::base::error::{Error, Result, Status};
use crate::base::interrupt;
use crate::base::progress::{Progress, Verbosity};

/// Parsing and rewriting recurse as deep as the code nests, and platforms differ in what a thread gets.
const STACK_BYTES: usize = 8 << 20;

#[derive(Parser, Debug)]
#[command(name = "tfhop", version, about, max_term_width = 110)]
#[command(after_help = "\
Examples:
  tfhop status                                       What is behind, and what each hop would take
  tfhop upgrade --provider NAME --to 4 --dry-run     Rehearse an upgrade and write nothing
  tfhop upgrade --provider NAME --to 4 --report upgrade.md

Exit status:
  0  done; verified, unless told not to
  1  error; nothing was written
  2  a person is needed: a manual finding, a changed plan, or verification that failed
  3  the plan destroys or replaces something")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print no progress
    #[arg(long, short, global = true, conflicts_with = "verbose", help_heading = "Output")]
    quiet: bool,
    /// Print every command that is run
    #[arg(long, short, global = true, help_heading = "Output")]
    verbose: bool,
}

#[derive(Subcommand, Debug)]
enum Command {
    Status(status::Args),
    Upgrade(Box<upgrade::Args>),
    Verify(verify::Args),
    Moves(moves::Args),
    State(state::Args),
    Clean(clean::Args),
    Undo(undo::Args),
    Doctor(doctor::Args),
    Report(report::Args),
    Rules(rules::Args),
    Completions(completions::Args),
    Man(man::Args),
}

fn dispatch(command: Command, progress: &Progress) -> Result<Status> {
    match command {
        Command::Status(args) => status::run(args, progress),
        Command::Upgrade(args) => upgrade::run(*args, progress),
        Command::Doctor(args) => doctor::run(args, progress),
        Command::Verify(args) => verify::run(args, progress),
        Command::Moves(args) => moves::run(args, progress),
        Command::State(args) => state::run(args, progress),
        Command::Clean(args) => clean::run(args, progress),
        Command::Undo(args) => undo::run(args, progress),
        Command::Report(args) => report::run(args),
        Command::Rules(args) => rules::run(args, progress),
        Command::Completions(args) => completions::run(args),
        Command::Man(args) => man::run(args),
    }
}

/// Runs the command line and gives its exit status.
pub fn main() -> ExitCode {
    let status = match Cli::try_parse() {
        Ok(cli) => run(cli).unwrap_or_else(|error| {
            stderr::print_error(&error);
            Status::Error
        }),
        Err(usage) => {
            _ = usage.print();
            // clap's own status for a usage error is 2, which here means that a person is needed.
            if usage.use_stderr() { Status::Error } else { Status::Done }
        }
    };
    if status == Status::Error && interrupt::was_received() {
        return ExitCode::from(interrupt::EXIT_STATUS);
    }
    ExitCode::from(status as u8)
}

fn run(cli: Cli) -> Result<Status> {
    let progress = Progress::new(match (cli.quiet, cli.verbose) {
        (true, _) => Verbosity::Quiet,
        (_, true) => Verbosity::Verbose,
        _ => Verbosity::Normal,
    });
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global()?;
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || dispatch(cli.command, &progress))?;
    worker.join().unwrap_or_else(|_| Err(Error::new("tfhop has a bug").hint("Please report the message above.")))
}
