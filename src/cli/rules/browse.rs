//! `tfhop rules list`, `show`, `schema` and `coverage`

use std::path::PathBuf;

use clap::ValueHint;

use super::{Format, Packs, RuleDirs};
use crate::authoring::{coverage, list, show};
use crate::base::error::{Result, Status};
use crate::rules::load::format::json_schema;
use crate::terraform::SchemaSource;

/// List rules, one on each line
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules list PROVIDER/v4
  tfhop rules list PROVIDER --search storage --format json")]
pub struct List {
    #[command(flatten)]
    packs: Packs,
    /// Only rules whose id or successor holds this text
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// What to print on stdout
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Show one rule, with code before and after
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules show PROVIDER/v4/TYPE.ARGUMENT")]
pub struct Show {
    /// The rule's id, as findings and `tfhop rules list` give it
    id: String,
    #[command(flatten)]
    rules: RuleDirs,
    /// A directory of PROVIDER-VERSION.json schemas, for an example that is a whole block
    #[arg(long, value_name = "DIR", env = "TFHOP_SCHEMAS", value_hint = ValueHint::DirPath)]
    schemas: Option<PathBuf>,
}

/// Print the JSON Schema of rule files, for editors
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules schema > rule.schema.json")]
pub struct Schema {
    /// That of pack.toml instead
    #[arg(long)]
    pack: bool,
}

/// Print what each pack covers, as Markdown
#[derive(clap::Args, Debug)]
#[command(after_help = "\
Examples:
  tfhop rules coverage --rules rules > docs/coverage.md")]
pub struct Coverage {
    #[command(flatten)]
    rules: RuleDirs,
}

pub fn list(args: List) -> Result<Status> {
    let listing = list::run(&args.packs.rules.open()?, &args.packs.names, args.search.as_deref())?;
    args.format.print(&listing, || listing.text()).map(|()| Status::Done)
}

pub fn show(args: Show) -> Result<Status> {
    let source = SchemaSource { dir: args.schemas, ..SchemaSource::default() };
    super::print(&show::run(&args.rules.open()?, &args.id, &source)?).map(|()| Status::Done)
}

pub fn schema(args: Schema) -> Result<Status> {
    Format::Json.print(&json_schema(args.pack), String::new).map(|()| Status::Done)
}

pub fn coverage(args: Coverage) -> Result<Status> {
    super::print(&coverage::run(&args.rules.open()?)?).map(|()| Status::Done)
}
