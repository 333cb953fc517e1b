//! `tfhop upgrade`

use std::path::PathBuf;

use clap::ValueHint;

use super::options::{ProjectOptions, TerraformOptions};
use super::output::OutputOptions;
use crate::base::error::{Error, Result, Status};
use crate::base::progress::Progress;
use crate::commands::upgrade::{self, Goal, Options};
use crate::model::{Address, BlockAddress, Level, ModuleSpec, ProviderSpec, VersionSpec};
use crate::project::settings::Settings;
use crate::steps::Style;

/// Rewrite the code for a newer provider or module, write the state steps, and verify both with a plan
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop upgrade --provider NAME --to 4 --var-file prod.tfvars --report upgrade.md
  tfhop upgrade --provider NAME --to 4 --no-verify --dry-run     Only show the edits; needs no credentials
  tfhop upgrade --provider NAME --from 3.117.0 --to 4.74.0       After a bot raised the version
  tfhop upgrade infra --provider ONE@6 --provider OTHER@3        Several providers, one verification
  tfhop upgrade --module NAMESPACE/NAME/SYSTEM@6                 A module, and the provider as far as it needs
  tfhop upgrade --base origin/main                               Finish whatever was raised since that commit")]
pub struct Args {
    #[command(flatten)]
    project: ProjectOptions,
    /// The provider to upgrade; repeat it as NAME@VERSION for several
    #[arg(long, short, value_name = "NAME[@VERSION]", required_unless_present_any = ["module", "base"])]
    provider: Vec<ProviderSpec>,
    /// A module to move, by its registry address or its git source without the ref; may be repeated
    #[arg(long, short, value_name = "ADDRESS@VERSION", conflicts_with = "prepare")]
    module: Vec<String>,
    /// Take the old code and versions from this commit, and finish what has been raised since
    #[arg(long, value_name = "REV", conflicts_with = "prepare")]
    base: Option<String>,
    /// The target: 4 is the newest 4.x, and 4.74.0 is exactly that
    #[arg(long, value_name = "VERSION")]
    to: Option<VersionSpec>,
    /// The version that the code was written for; NAME@VERSION with several providers [default: the lock file, then
    /// the constraints]
    #[arg(long, value_name = "[NAME@]VERSION", value_parser = starting_version)]
    from: Vec<ProviderSpec>,
    /// Do everything but write
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// Run no Terraform and use no network
    #[arg(long)]
    no_verify: bool,
    /// Verify with `validate` alone, which needs no state or credentials
    #[arg(long, conflicts_with = "no_verify")]
    validate_only: bool,
    /// Also fail on changes that the old code plans too, such as drift
    #[arg(long, conflicts_with_all = ["no_verify", "validate_only"])]
    strict: bool,
    /// Plan also the roots that passed within the last hour on the same input
    #[arg(long)]
    no_cache: bool,
    /// Give the lock file hashes for this platform too, such as darwin_arm64
    #[arg(long, value_name = "OS_ARCH", value_delimiter = ',', conflicts_with = "no_verify")]
    platform: Vec<String>,
    /// Edit shared modules even if roots outside this run call them
    #[arg(long)]
    allow_outside_roots: bool,
    #[command(flatten)]
    rules: RuleOptions,
    #[command(flatten)]
    steps: StepOptions,
    #[command(flatten)]
    terraform: TerraformOptions,
    #[command(flatten)]
    output: OutputOptions,
}

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Rules")]
struct RuleOptions {
    /// Leave out what the target only deprecates
    #[arg(long)]
    required_only: bool,
    /// Take the new defaults instead of pinning the old ones
    #[arg(long)]
    adopt_defaults: bool,
    /// Apply only the rules whose id matches this glob
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the rules whose id matches this glob
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    skip: Vec<String>,
    /// A directory of rule packs that add to or override the built-in ones
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    rules: Vec<PathBuf>,
    /// Use no pack: report each use of what the two versions' schemas show to have changed
    #[arg(long, conflicts_with_all = ["rules", "only", "required_only", "adopt_defaults"])]
    no_rules: bool,
    /// Use no pack for modules: compare each one's two releases instead
    #[arg(long)]
    no_module_rules: bool,
    /// For --no-rules, a directory of PROVIDER-VERSION.json schemas; those that Terraform gives are kept there
    #[arg(long, value_name = "DIR", env = "TFHOP_SCHEMAS", value_hint = ValueHint::DirPath)]
    schemas: Option<PathBuf>,
}

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "State steps")]
struct StepOptions {
    /// How to write the state steps
    #[arg(long = "steps", value_enum, default_value_t, value_name = "FORM")]
    style: Style,
    /// Take ids from this saved `terraform state pull`; once for each state of the run
    #[arg(long = "state", value_name = "FILE", value_hint = ValueHint::FilePath)]
    state_files: Vec<PathBuf>,
    /// Only make the type changes that the current provider already supports, as blocks, and keep its version;
    /// --prepare=TYPE.NAME,... chooses some
    #[arg(long, value_name = "ADDRESS", num_args = 0.., require_equals = true, value_delimiter = ',', value_parser = block_address)]
    #[arg(conflicts_with = "style")]
    prepare: Option<Vec<BlockAddress>>,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    let (goals, modules) = (args.goals()?, args.modules()?);
    let invocation = args.project.invocation(args.terraform, progress);
    let options = Options {
        goals,
        modules,
        base: args.base,
        level: match (args.no_verify, args.validate_only) {
            (true, _) => Level::None,
            (_, true) => Level::Validate,
            _ => Level::Plan,
        },
        dry_run: args.dry_run,
        allow_outside_roots: args.allow_outside_roots,

        cache_options: args.output.cache_options(args.no_cache),
        style: args.steps.style,
        prepare: args.steps.prepare,
        state_files: args.steps.state_files,
        no_rules: args.rules.no_rules,
        no_module_rules: args.rules.no_rules || args.rules.no_module_rules,
        schemas: args.rules.schemas.clone(),
    };
    let report = upgrade::run(&invocation, &options, |settings| {
        args.rules.apply_to(settings);
        settings.strict |= args.strict;
        settings.platforms.extend(args.platform);
    })?;
    args.output.emit_outcome(&report)
}

impl Args {
    /// They are not left to the argument parser, whose errors would repeat a token in a URL.
    fn modules(&self) -> Result<Vec<ModuleSpec>> {
        let mut modules: Vec<ModuleSpec> = Vec::new();
        for text in &self.module {
            let spec: ModuleSpec = text.parse().map_err(|why| Error::new(why).context("--module"))?;
            if modules.iter().any(|other| other.to_string() == spec.to_string()) {
                return Err(Error::new(format!("{spec} is named twice")).hint("One --module covers all of its calls."));
            }
            modules.push(spec);
        }
        Ok(modules)
    }

    /// Pairs each `--provider` with its `--to` and `--from`.
    fn goals(&self) -> Result<Vec<Goal>> {
        let is_for = |from: &ProviderSpec, provider: &ProviderSpec| {
            from.name == provider.name || (from.name.is_empty() && self.provider.len() == 1)
        };
        if let Some(stray) = self.from.iter().find(|from| !self.provider.iter().any(|provider| is_for(from, provider)))
        {
            return Err(Error::new(match stray.name.as_str() {
                "" => "with several providers, --from has to say which it means".to_owned(),
                name => format!("--from names {name}, but no --provider does"),
            })
            .hint("Write --provider NAME@TARGET --from NAME@VERSION."));
        }
        if self.to.is_some() && self.provider.iter().filter(|provider| provider.version.is_none()).count() != 1 {
            return Err(Error::new("--to goes with exactly one --provider that has no @VERSION")
                .hint("Write each provider as --provider NAME@VERSION, and leave --to out."));
        }
        let goal = |provider: &ProviderSpec| {
            let Some(to) = provider.version.clone().or(self.to.clone()) else {
                return Err(Error::new(format!("no target version for {}", provider.name))
                    .hint("Give it with --to VERSION. `tfhop status` shows what there is."));
            };
            let from = self.from.iter().rfind(|from| is_for(from, provider)).and_then(|from| from.version.as_ref());
            Ok(Goal { provider: provider.name.clone(), to, from: from.map(VersionSpec::lowest) })
        };
        self.provider.iter().map(goal).collect()
    }
}

impl RuleOptions {
    /// `--only` replaces the settings' list; `--skip` adds to theirs.
    fn apply_to(self, settings: &mut Settings) {
        settings.required_only |= self.required_only;
        settings.adopt_defaults |= self.adopt_defaults;
        if !self.only.is_empty() {
            settings.only = self.only;
        }
        settings.skip.extend(self.skip);
        settings.rules.extend(self.rules);
    }
}

/// A block's code is shared by all of its instances, so keys and module calls cannot narrow it.
fn block_address(text: &str) -> Result<BlockAddress, String> {
    text.parse::<Address>().map(|address| address.block()).map_err(|error| error.to_string())
}

/// A `--from`. The name is empty if only a version is given.
fn starting_version(text: &str) -> Result<ProviderSpec, String> {
    if text.contains('@') {
        text.parse()
    } else {
        Ok(ProviderSpec { name: String::new(), version: Some(text.parse()?) })
    }
}
