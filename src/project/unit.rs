//! What is known of a Terragrunt unit without running Terragrunt.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::hcl::Expr;
use crate::model::{Finding, ModuleId};

pub const CACHE_DIR: &str = ".terragrunt-cache";
/// Terragrunt writes this into a cache whenever it copies the source there.
pub const SOURCE_VERSION_FILE: &str = ".terragrunt-source-version";

/// The name of the `module` block that stands for a unit's `source` and `inputs` starts with this.
pub const SOURCE_CALL: &str = "terragrunt-source";

/// That name for the unit with this index among its module's units.
pub fn source_call(index: usize) -> String {
    if index == 0 { SOURCE_CALL.to_owned() } else { format!("{SOURCE_CALL}-{index}") }
}

/// The two names in `dependency.NAME.outputs.OUTPUT`.
pub fn dependency_output(read: &Expr) -> Option<(&str, &str)> {
    match read.dotted()?[..] {
        ["dependency", name, "outputs", output] => Some((name, output)),
        _ => None,
    }
}

/// One place in which Terragrunt runs a module.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    /// The module's directory. For a unit of a stack, it is the copy that `stack generate` makes, and may not exist.
    pub dir: PathBuf,
    /// The directory of the outermost `terragrunt.stack.hcl` that generates it.
    pub stack: Option<PathBuf>,
    pub source: UnitSource,
    /// Its configuration, its includes and the files that those read. Canonical.
    pub reads: BTreeSet<PathBuf>,
    pub dependencies: Vec<Dependency>,
    /// The `dependency` blocks of the files that it reads with `read_terragrunt_config`, each with its label and as
    /// `terragrunt render` would list it. A mock that cannot be worked out is `true`.
    pub borrowed_dependencies: Vec<(String, serde_json::Value)>,
    pub download_dir: DownloadDir,
    /// `terraform_binary`.
    pub binary: Option<String>,
    /// The file that `remote_state` names for the local backend.
    pub state_file: Option<PathBuf>,
    /// The inputs that are written as plain strings, each as `NAME=VALUE`.
    pub inputs: Vec<String>,
    /// Whether it may set variables that tfhop cannot see.
    pub has_unseen_inputs: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum UnitSource {
    /// The code is in the unit's directory.
    #[default]
    Own,
    /// Terragrunt copies the directory `copied` and runs in `dir`, which is in it.
    Local {
        copied: PathBuf,
        dir: PathBuf,
    },
    Remote,
    Unknown,
}

/// Where `download_dir` puts a unit's cache.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum DownloadDir {
    #[default]
    Unset,
    At(PathBuf),
    Unknown,
}

/// A unit that must be applied before another.
#[derive(Clone, Debug)]
pub struct Dependency {
    /// `None` for an entry of `dependencies.paths`, whose outputs are not read.
    pub name: Option<String>,
    pub dir: PathBuf,
    /// `None` if the project does not hold it.
    pub module: Option<ModuleId>,
    pub has_mocks: bool,
}

/// Something in Terragrunt's files that could not be worked out.
#[derive(Clone, Debug)]
pub struct Doubt {
    pub finding: Finding,
    pub concern: Concern,
    /// The unit's module, if the doubt is about one.
    pub module: Option<ModuleId>,
}

/// Which upgrades a doubt matters to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Concern {
    Every,
    /// Those that the unit takes part in.
    Taken,
    /// Those that seem to pass the unit by.
    NotTaken,
    /// Those of a provider that this text names.
    NamedIn(String),
    /// Those that the unit takes part in, and those of a published module that this text names. Without a text, the unit
    /// may run any module.
    Source(Option<String>),
}
