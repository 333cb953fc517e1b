//! The commands and their flags. The doc comments are their help. Commands with many flags have a file of their own.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueHint};

use super::options::{ProjectOptions, TerraformOptions};
use super::output::OutputOptions;
use super::{rules, state, upgrade};
use crate::model::{ProviderSpec, VersionSpec};
use crate::project::Shard;
use crate::steps::Style;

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
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print no progress
    #[arg(long, short, global = true, conflicts_with = "verbose", help_heading = "Output")]
    pub quiet: bool,
    /// Print every command that is run
    #[arg(long, short, global = true, help_heading = "Output")]
    pub verbose: bool,
}

#[derive(Subcommand, Debug)]
pub enum Command {
    /// Show which providers are behind in each root, and what each hop would take
    #[command(after_help = "\
Examples:
  tfhop status infra
  tfhop status --provider NAME --offline
  tfhop status --offline --format json | jq -c .matrix     One CI job per root")]
    Status {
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
        format: StatusFormat,
    },
    Upgrade(Box<upgrade::Args>),
    /// Plan the code as it is now and the code from before the upgrade, and explain every difference
    #[command(after_help = "\
Examples:
  tfhop verify --var-file prod.tfvars                      After edits by hand
  tfhop verify --base origin/main                          In a pull request's fresh checkout
  tfhop verify --shard 1/4 --report shard-1.json           One of four CI jobs
  tfhop verify --plan after.json --baseline before.json    Where only a server can plan")]
    Verify {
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
    },
    /// After a refactoring by hand, write the `moved` blocks that keep its objects, and verify them
    #[command(after_help = "\
Examples:
  tfhop moves --var-file prod.tfvars
  tfhop moves --steps commands --dry-run     Show them as `state mv` commands")]
    Moves {
        #[command(flatten)]
        project: ProjectOptions,
        /// How to write the moves; those that blocks cannot express are always commands
        #[arg(long, value_enum, default_value_t, value_name = "FORM")]
        steps: Style,
        /// Do everything but write
        #[arg(long, short = 'n')]
        dry_run: bool,
        #[command(flatten)]
        terraform: TerraformOptions,
        #[command(flatten)]
        output: OutputOptions,
    },
    State(state::Args),
    /// Delete the state steps that tfhop wrote, once every workspace has applied them
    #[command(after_help = "\
Examples:
  tfhop clean
  tfhop clean envs/prod --backend-config prod.tfbackend")]
    Clean {
        #[command(flatten)]
        project: ProjectOptions,
        #[command(flatten)]
        terraform: TerraformOptions,
        #[command(flatten)]
        output: OutputOptions,
    },
    /// Put back every file that the last `upgrade`, `moves` or `clean` wrote
    #[command(after_help = "\
Examples:
  tfhop undo
  tfhop undo --force     Also where files were edited since")]
    Undo {
        /// The directory that the run was given
        #[arg(default_value = ".", value_hint = ValueHint::DirPath)]
        dir: PathBuf,
        /// Discard later edits to those files, and take shared code back from roots that have followed the upgrade
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        terraform: TerraformOptions,
        #[command(flatten)]
        output: OutputOptions,
    },
    /// Find what stops `init`, a plan or an upgrade, and name the command that fixes it
    #[command(after_help = "\
Examples:
  tfhop doctor --backend-config prod.hcl         Why does `terraform init` refuse?
  tfhop doctor --provider NAME --to 4            What would block that upgrade?
  tfhop doctor --drift --var-file prod.tfvars    In a nightly job; exits 2 on drift")]
    Doctor {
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
    },
    /// Show the last run's report again, or merge JSON reports into one
    ///
    /// Merging fails if a root is missing or a report comes from another commit. The exit status is the report's own.
    #[command(after_help = "\
Examples:
  tfhop report --report upgrade.html
  tfhop report infra --format markdown
  tfhop report shard-*.json --report merged.md")]
    Report {
        /// JSON reports, or directories whose last run to take
        #[arg(value_name = "JSON|DIR", default_value = ".")]
        reports: Vec<PathBuf>,
        /// Print the JSON Schema of reports instead
        #[arg(long, exclusive = true)]
        schema: bool,
        #[command(flatten)]
        output: OutputOptions,
    },
    Rules(rules::Args),
    /// Print a completion script for your shell
    #[command(after_help = "\
Examples:
  tfhop completions bash > ~/.local/share/bash-completion/completions/tfhop
  tfhop completions fish > ~/.config/fish/completions/tfhop.fish")]
    Completions {
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    #[command(after_help = "\
Examples:
  tfhop man | man -l -
  tfhop man --out ~/.local/share/man/man1")]
    Man {
        /// Write a page for every command into this directory instead
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
    },
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum StatusFormat {
    #[default]
    Text,
    Json,
}
