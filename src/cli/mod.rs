//! Arguments, printing and the exit status. Holds no logic.
//!
//! To add a command, declare it in `args.rs`, and call its `run` in `commands/` from `dispatch.rs`.

mod args;
mod dispatch;
mod options;
mod output;
mod rules;
mod state;
mod stderr;
mod stdout;
mod strays;
mod upgrade;

use std::process::ExitCode;

use clap::Parser;

use self::args::Cli;
use self::dispatch::dispatch;
use self::stdout::print;
use crate::base::error::{Error, Result, Status};
use crate::base::interrupt;
use crate::base::progress::{Progress, Verbosity};
use crate::terraform::terragrunt;

/// Parsing and rewriting recurse as deep as the code nests, and platforms differ in what a thread gets.
const STACK_BYTES: usize = 8 << 20;

/// Runs the command line and gives its exit status.
pub fn main() -> ExitCode {
    if let Some(status) = terragrunt::stand_in() {
        return status;
    }
    let status = match Cli::try_parse() {
        Ok(cli) => run(cli).unwrap_or_else(|error| {
            stderr::print_error(&error);
            Status::Error
        }),
        Err(usage) => {
            stderr::print_usage(&usage);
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
