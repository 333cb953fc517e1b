//! `tfhop rules new`

use std::path::PathBuf;

use clap::ValueHint;

use crate::authoring::new::{self, Request};
use crate::base::error::{Result, Status};
use crate::base::shell;
use crate::rules::load::operation::Keyword;
use crate::terraform::SchemaSource;

/// Add a rule and a fixture for it, and the pack if it is new
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules new PROVIDER/v4 TYPE.enable_logs --to logs_enabled
  tfhop rules new NAMESPACE/PROVIDER/v2 data.TYPE.block.argument --operation remove --rules my-rules
  tfhop rules new NAMESPACE/NAME/SYSTEM/v2 .:old_input --to new_input")]
pub struct Args {
    /// The pack: PROVIDER/vN, with the namespace before it for a provider that has no pack yet
    pack: String,
    /// What changes: TYPE.PATH, with `data.` or `provider.` before it where that applies; for a module, SUBMODULE:PATH
    address: String,
    /// What the rule does; all but `move` are written as drafts, with placeholders
    #[arg(long, value_enum, default_value = "move")]
    operation: Keyword,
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
    let request = Request {
        rules: &args.rules,
        pack: &args.pack,
        address: &args.address,
        operation: args.operation,
        to: args.to.as_deref(),
    };
    let source = SchemaSource { dir: args.schemas, ..SchemaSource::default() };
    let created = new::run(&request, &source)?;
    let first = if created.is_draft { "Complete the rule, delete its `draft` line, then" } else { "Next," };
    super::print(&format!(
        "Added {} to {}\nIts fixture is {}\n\n{first} run:\n  tfhop rules test {} --rules {} --update\n",
        created.id,
        created.file.display(),
        created.fixture.display(),
        created.pack,
        shell::quote(&args.rules.to_string_lossy()),
    ))?;
    Ok(Status::Done)
}
