//! `tfhop status`

use std::path::PathBuf;

use clap::ValueHint;

use super::options::{ProjectOptions, TerraformOptions};
use crate::base::error::{Result, Status};
use crate::base::progress::Progress;
use crate::commands::status;
use crate::model::ProviderSpec;

/// Show which providers are behind in each root, and what each hop would take
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop status infra
  tfhop status --provider NAME --offline
  tfhop status --offline --format json | jq -c .matrix     One CI job per root")]
pub struct Args {
    #[command(flatten)]
    project: ProjectOptions,
    /// Show only this provider
    #[arg(long, short, value_name = "NAME")]
    provider: Vec<ProviderSpec>,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// A directory of rule packs that add to or override the built-in ones
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    rules: Vec<PathBuf>,
    /// The terraform or tofu binary, which decides the default registry
    #[arg(long, value_name = "PATH", env = "TFHOP_TERRAFORM", value_hint = ValueHint::ExecutablePath)]
    terraform: Option<PathBuf>,
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t, help_heading = "Output")]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let terraform = TerraformOptions { terraform: args.terraform, ..TerraformOptions::default() };
    let providers = Vec::from_iter(args.provider.into_iter().map(|provider| provider.name));
    let overview = status::run(&args.project.invocation(terraform, progress), &providers, &args.rules, !args.offline)?;
    match args.format {
        Format::Text => super::print(&overview.to_string())?,
        Format::Json => super::print_json(&overview)?,
    }
    Ok(Status::Done)
}
