//! `tfhop rules draft`

use std::path::PathBuf;

use clap::ValueHint;
use semver::Version;

use super::Schemas;
use crate::authoring::draft::{self, Defaults, Drafted, Request};
use crate::base::error::{Error, Result, Status};
use crate::base::progress::Progress;
use crate::model::VersionSpec;
use crate::schema::Aspect;

/// List a hop's breaking changes, and draft a rule for each one that has none
///
/// Writes the pack's changes.tsv and appends to its drafts.toml; rules and added rows are kept. Defaults come from
/// published schemas, and from planning each type on both versions against a loopback endpoint. If fewer than half of
/// the types can be planned, the exit status is 1.
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules draft --provider PROVIDER --from 3.117.0 --to 4.0.0
  tfhop rules draft --provider NAMESPACE/PROVIDER --from 1.9.0 --to 2.0.0 \\
      --from-schema old.json --to-schema new.json --no-probe
  tfhop rules draft --module NAMESPACE/NAME/SYSTEM --from 1.9.0 --to 2.0.0 \\
      --repository DIR")]
pub struct Args {
    /// A provider that has a pack, or NAMESPACE/NAME
    #[arg(long, short, value_name = "NAME", required_unless_present = "module")]
    provider: Option<String>,
    /// A module's address, in place of a provider
    #[arg(long, value_name = "ADDRESS", requires = "repository")]
    #[arg(conflicts_with_all = ["provider", "from_schema", "to_schema", "probe", "no_probe"])]
    module: Option<String>,
    /// The module's git repository, whose tags are its releases; a --to that is newer than all is the last commit
    #[arg(long, value_name = "DIR", requires = "module", value_hint = ValueHint::DirPath)]
    repository: Option<PathBuf>,
    /// The old version; repeat it to cover several of one major
    #[arg(long, value_name = "VERSION", required = true)]
    from: Vec<VersionSpec>,
    /// The new version
    #[arg(long, value_name = "VERSION")]
    to: VersionSpec,
    /// The schema of each --from, from `terraform providers schema -json` or as the provider publishes it
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    from_schema: Vec<PathBuf>,
    /// The schema of --to
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    to_schema: Option<PathBuf>,
    /// The directory of packs to write into
    #[arg(long, value_name = "DIR", default_value = "rules", value_hint = ValueHint::DirPath)]
    rules: PathBuf,
    /// How to point the provider at a loopback endpoint [default: the embedded probe.toml]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    probe: Option<PathBuf>,
    /// Plan nothing; changed defaults then come from published schemas alone
    #[arg(long, conflicts_with = "probe")]
    no_probe: bool,
    #[command(flatten)]
    schemas: Schemas,
}

pub fn run(args: Args, progress: &Progress) -> Result<Status> {
    if let Some((module, repository)) = args.module.as_ref().zip(args.repository.as_ref()) {
        let [from] = &args.from[..] else { return Err(Error::new("a module's pack takes one --from")) };
        let drafted = draft::module::run(module, (&from.lowest(), &args.to.lowest()), repository, &args.rules)?;
        return super::print(&text(&drafted)).map(|()| Status::Done);
    }
    if !args.from_schema.is_empty() && args.from_schema.len() != args.from.len() {
        return Err(Error::new("give --from-schema once for each --from, in the same order"));
    }
    let files = args.from_schema.iter().map(|file| Some(file.as_path())).chain(std::iter::repeat(None));
    let mut from: Vec<(Version, _)> = args.from.iter().map(VersionSpec::lowest).zip(files).collect();
    from.sort();
    let request = Request {
        provider: args.provider.as_deref().unwrap_or_default(),
        from,
        to: (args.to.lowest(), args.to_schema.as_deref()),
        rules: &args.rules,
        no_probe: args.no_probe,
        probe_file: args.probe.as_deref(),
    };
    // A missing Terraform is no error yet, because the schemas may all be in files.
    let source = match args.schemas.source(true, progress) {
        Err(_) if args.schemas.terraform.is_none() => args.schemas.source(false, progress)?,
        found => found?,
    };
    let drafted = draft::run(&request, &source)?;
    super::print(&text(&drafted))?;
    Ok(super::status(!drafted.probe.is_some_and(|probe| probe.probe_failed)))
}

fn text(drafted: &Drafted) -> String {
    let Drafted { dir, changes, drafts, successors, .. } = drafted;
    let defaults = changes.iter().filter(|change| change.kind.aspect() == Aspect::Omission).count();
    let probed = drafted.probe.as_ref().map(probe_text).unwrap_or_default();
    format!(
        "{}: {} breaking changes, {defaults} of them defaults.\n{probed}\
         New drafts: {drafts}, {successors} of them with a successor.\n",
        dir.display(),
        changes.len(),
    )
}

fn probe_text(probe: &Defaults) -> String {
    let published = if probe.published_defaults { "Published defaults were compared. " } else { "" };
    let probed = match &probe.probed {
        Ok(probed) => format!("{} of {} resource types could be probed.", probed.planned, probed.types),
        Err(why) if probe.probe_failed => format!("The probe failed, so the list lacks defaults: {why}"),
        Err(why) => format!("No type was probed: {why}"),
    };
    format!("{published}{probed}\n")
}
