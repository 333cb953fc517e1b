//! `tfhop doctor`

use super::options::{ProjectOptions, TerraformOptions};
use super::output::OutputOptions;
use crate::base::error::{Error, Result, Status};
use crate::base::progress::Progress;
use crate::commands::doctor;
use crate::model::{ProviderSpec, VersionSpec};

/// Find what stops `init`, a plan or an upgrade, and name the command that fixes it
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop doctor --backend-config prod.hcl         Why does `terraform init` refuse?
  tfhop doctor --provider NAME --to 4            What would block that upgrade?
  tfhop doctor --drift --var-file prod.tfvars    In a nightly job; exits 2 on drift")]
pub struct Args {
    #[command(flatten)]
    project: ProjectOptions,
    /// Also check what would block an upgrade of this provider
    #[arg(long, short, value_name = "NAME[@VERSION]")]
    provider: Vec<ProviderSpec>,
    /// The target of that upgrade
    #[arg(long, value_name = "VERSION", requires = "provider")]
    to: Option<VersionSpec>,
    /// Also look for changes made outside Terraform, with a refresh-only plan
    #[arg(long)]
    drift: bool,
    /// A platform that the lock file must have hashes for, such as darwin_arm64
    #[arg(long, value_name = "OS_ARCH", value_delimiter = ',')]
    platform: Vec<String>,
    #[command(flatten)]
    terraform: TerraformOptions,
    #[command(flatten)]
    output: OutputOptions,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let goal = |provider: ProviderSpec| match provider.version.or(args.to.clone()) {
        Some(to) => Ok((provider.name, to)),
        None => Err(Error::new(format!("no target version for {}", provider.name)).hint("Give it with --to VERSION.")),
    };
    let goals = args.provider.into_iter().map(goal).collect::<Result<Vec<_>>>()?;
    let invocation = args.project.invocation(args.terraform, progress);
    args.output.emit(&doctor::run(&invocation, &goals, &args.platform, args.drift)?)
}
