//! Hands each command its arguments, and prints its result.

use std::path::Path;

use clap::CommandFactory;

use super::args::{Cli, Command, StatusFormat};
use super::options::{ProjectOptions, TerraformOptions};
use super::stdout::{print, print_json};
use super::{rules, state, upgrade};
use crate::base::error::{Error, Result, Status};
use crate::base::progress::Progress;
use crate::commands::verify::Plans;
use crate::commands::{self, clean, doctor, moves, status, undo, verify};
use crate::model::{ProviderSpec, VersionSpec};
use crate::report;

pub fn dispatch(command: Command, progress: &Progress) -> Result<Status> {
    match command {
        Command::Status { project, provider, offline, rules, terraform, format } => {
            let invocation = project.invocation(TerraformOptions { terraform, ..Default::default() }, progress);
            let providers = Vec::from_iter(provider.into_iter().map(|provider| provider.name));
            let overview = status::run(&invocation, &providers, &rules, !offline)?;
            match format {
                StatusFormat::Text => print(&overview.to_string())?,
                StatusFormat::Json => print_json(&overview)?,
            }
            Ok(Status::Done)
        }
        Command::Upgrade(args) => upgrade::run(*args, progress),
        Command::Verify {
            project,
            base,
            plan,
            baseline,
            strict,
            validate_only,
            shard,
            no_cache,
            terraform,
            output,
        } => {
            let plans = match plan {
                Some(plan) => Plans::Saved { plan, baseline },
                None => Plans::Rehearsed { base, validate_only, cache_options: output.cache_options(no_cache) },
            };
            output.emit(&verify::run(&project.invocation(terraform, progress), &plans, shard, strict)?)
        }
        Command::Moves { project, steps, dry_run, terraform, output } => {
            output.emit_outcome(&moves::run(&project.invocation(terraform, progress), steps, dry_run)?)
        }
        Command::State(args) => state::run(args, progress),
        Command::Clean { project, terraform, output } => {
            let (report, status) = clean::run(&project.invocation(terraform, progress))?;
            Ok(output.emit_notes(&report, status))
        }
        Command::Undo { dir, force, terraform, output } => {
            let invocation = ProjectOptions { dir, exclude: Vec::new() }.invocation(terraform, progress);
            Ok(output.emit_notes(&undo::run(&invocation, force)?, Status::Done))
        }
        Command::Doctor { project, provider, to, drift, platform, terraform, output } => {
            let upgrades = with_targets(provider, to)?;
            output.emit(&doctor::run(&project.invocation(terraform, progress), &upgrades, &platform, drift)?)
        }
        Command::Report { schema: true, .. } => print(&report::schema()?).map(|()| Status::Done),
        Command::Report { reports, output, .. } => output.emit(&commands::report::run(&reports)?),
        Command::Rules(args) => rules::run(args, progress),
        Command::Completions { shell } => print_completions(shell).map(|()| Status::Done),
        Command::Man { out } => write_manual(out.as_deref()).map(|()| Status::Done),
    }
}

/// Each provider's name with its own version, or else that of `--to`.
fn with_targets(providers: Vec<ProviderSpec>, to: Option<VersionSpec>) -> Result<Vec<(String, VersionSpec)>> {
    let with_target = |provider: ProviderSpec| match provider.version.or(to.clone()) {
        Some(to) => Ok((provider.name, to)),
        None => Err(Error::new(format!("no target version for {}", provider.name)).hint("Give it with --to VERSION.")),
    };
    providers.into_iter().map(with_target).collect()
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tfhop", &mut script);
    print(&String::from_utf8_lossy(&script))
}

/// Writes a page for every command into `dir`, or else prints the main page.
fn write_manual(dir: Option<&Path>) -> Result<()> {
    if let Some(dir) = dir {
        let written = std::fs::create_dir_all(dir).and_then(|()| clap_mangen::generate_to(Cli::command(), dir));
        return written.map_err(|error| Error::io("write to", dir, error));
    }
    let mut page = Vec::new();
    clap_mangen::Man::new(Cli::command()).render(&mut page)?;
    print(&String::from_utf8_lossy(&page))
}
