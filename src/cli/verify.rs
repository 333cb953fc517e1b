//! `tfhop verify`

use std::path::PathBuf;

use clap::ValueHint;

use super::options::{ProjectOptions, TerraformOptions};
use super::output::OutputOptions;
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::commands::verify::{self, Plans};
use crate::project::Shard;

/// Plan the code as it is now and the code from before the upgrade, and explain every difference
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop verify --var-file prod.tfvars                      After edits by hand
  tfhop verify --base origin/main                          In a pull request's fresh checkout
  tfhop verify --shard 1/4 --report shard-1.json           One of four CI jobs
  tfhop verify --plan after.json --baseline before.json    Where only a server can plan")]
pub struct Args {
    #[command(flatten)]
    project: ProjectOptions,
    /// Take the old code from this commit [default: what the last upgrade stored in .tfhop]
    #[arg(long, value_name = "GIT_REF", conflicts_with = "plan")]
    base: Option<String>,
    /// Judge this output of `terraform show -json`, and run no Terraform
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    plan: Option<PathBuf>,
    /// The same for the old code
    #[arg(long, value_name = "FILE", requires = "plan", value_hint = ValueHint::FilePath)]
    baseline: Option<PathBuf>,
    /// Also fail on changes that the old code plans too, such as drift
    #[arg(long)]
    strict: bool,
    /// Verify with `validate` alone, which needs no state or credentials
    #[arg(long, conflicts_with_all = ["plan", "base"])]
    validate_only: bool,
    /// Verify only the Ith of N even shares of the roots; `tfhop report` merges their reports
    #[arg(long, value_name = "I/N", conflicts_with = "plan")]
    shard: Option<Shard>,
    /// Plan also the roots that passed within the last hour on the same input
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    terraform: TerraformOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let invocation = args.project.invocation(args.terraform, progress);
    let plans = match args.plan {
        Some(plan) => Plans::Saved { plan, baseline: args.baseline },
        None => Plans::Rehearsed {
            base: args.base,
            validate_only: args.validate_only,
            reuse: args.output.reuse(args.no_cache),
        },
    };
    args.output.emit(&verify::run(&invocation, &plans, args.shard, args.strict)?)
}
