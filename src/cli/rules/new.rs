//! `tfhop rules new`

use std::path::PathBuf;

use clap::ValueHint;

use crate::authoring::scaffold::{self, PackDir, Template};
use crate::base::error::{Error, Result, Status};
use crate::base::shell;
use crate::terraform::SchemaSource;

/// Add a rule and a fixture for it, and the pack if it is new
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules new PROVIDER/v4 TYPE.enable_logs --to logs_enabled
  tfhop rules new NAMESPACE/PROVIDER/v2 data.TYPE.block.argument --operation remove --rules my-rules")]
pub struct Args {
    /// The pack: PROVIDER/vN, with the namespace before it for a provider that has no pack yet
    pack: String,
    /// What changes: TYPE.PATH, with `data.` or `provider.` before it where that applies
    address: String,
    /// What the rule does; all but `move` are written as drafts, with placeholders
    #[arg(long, value_enum, default_value = "move")]
    operation: Template,
    /// The new path; for `retype` and `extract`, the new type
    #[arg(long, value_name = "PATH")]
    to: Option<String>,
    /// The directory of packs to write into
    #[arg(long, value_name = "DIR", default_value = "rules", value_hint = ValueHint::DirPath)]
    rules: PathBuf,
    /// A directory of PROVIDER-VERSION.json schemas, for a fixture that is a whole block
    #[arg(long, value_name = "DIR", env = "TFHOP_SCHEMAS", value_hint = ValueHint::DirPath)]
    schemas: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<Status> {
    let parts = args.pack.rsplit_once("/v").and_then(|(provider, major)| Some((provider, major.parse().ok()?)));
    let not_a_pack =
        || Error::new(format!("`{}` is not a pack", args.pack)).hint("Write PROVIDER/vN, with the new major.");
    let (provider, major) = parts.ok_or_else(not_a_pack)?;
    let pack = PackDir::locate(&args.rules, provider, major)?;
    let source = SchemaSource { dir: args.schemas, ..SchemaSource::default() };
    let created = scaffold::new_rule(&pack, &args.address, args.operation, args.to.as_deref(), &source)?;
    let first = if created.is_draft { "Complete the rule, delete its `draft` line, then" } else { "Next," };
    super::print(&format!(
        "Added {} to {}\nIts fixture is {}\n\n{first} run:\n  tfhop rules test {}/v{major} --rules {} --update\n",
        created.id,
        created.file.display(),
        created.fixture.display(),
        pack.provider,
        shell::quote(&args.rules.to_string_lossy()),
    ))?;
    Ok(Status::Done)
}
