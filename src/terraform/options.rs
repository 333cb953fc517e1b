//! How Terraform is to be run for one root.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::DEFAULT_WORKSPACE;
use crate::base::file;
use crate::base::progress::Progress;
use crate::project::settings::Deployment;

/// A `-var-file` or `-var` argument. Later ones win, as on Terraform's command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variable {
    /// Absolute, or relative to the root.
    File(PathBuf),
    /// `name=value`.
    Value(String),
}

impl Variable {
    pub fn argument(&self) -> String {
        match self {
            Self::File(path) => format!("-var-file={}", path.display()),
            Self::Value(pair) => format!("-var={pair}"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Options {
    pub variables: Vec<Variable>,
    /// `key=value`, or a file: absolute, or relative to the root.
    pub backend_config: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// A command put in front of the binary, such as `aws-vault exec prod --`.
    pub wrapper: Vec<String>,
    /// The time limit of each command.
    pub timeout: Duration,
    pub progress: Progress,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            variables: Vec::new(),
            backend_config: Vec::new(),
            env: BTreeMap::new(),
            wrapper: Vec::new(),
            timeout: Self::DEFAULT_TIMEOUT,
            progress: Progress::default(),
        }
    }
}

impl Options {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

    /// The options that the settings and the command line give a deployment.
    pub fn of(deployment: &Deployment) -> Self {
        let files = deployment.var_files.iter().cloned().map(Variable::File);
        Self {
            variables: files.chain(deployment.vars.iter().cloned().map(Variable::Value)).collect(),
            backend_config: deployment.backend_config.clone(),
            env: deployment.env.clone(),
            wrapper: deployment.wrapper.clone(),
            ..Self::default()
        }
    }

    /// Runs `program` behind the wrapper, with the environment.
    pub fn command(&self, program: &Path) -> Command {
        let mut words = self.wrapper.iter().map(OsStr::new).chain([program.as_os_str()]);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words).envs(&self.env);
        command
    }

    /// A variable of the environment that Terraform would get.
    pub fn env_var(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned().or_else(|| std::env::var(name).ok()).filter(|value| !value.is_empty())
    }

    /// Where the user's own `init` keeps its files.
    pub fn data_dir(&self, root: &Path) -> PathBuf {
        root.join(self.env_var("TF_DATA_DIR").as_deref().unwrap_or(".terraform"))
    }

    /// The workspace that the user's own `terraform plan` would use.
    pub fn selected_workspace(&self, root: &Path) -> String {
        let stored = || String::from_utf8(file::read(&self.data_dir(root).join("environment")).ok()?).ok();
        let selected = self.env_var("TF_WORKSPACE").or_else(|| Some(stored()?.trim().to_owned()));
        selected.filter(|name| !name.is_empty()).unwrap_or_else(|| DEFAULT_WORKSPACE.to_owned())
    }

    /// The values that `TF_CLI_ARGS` gives these flags of a subcommand. Terraform itself never sees that variable: a
    /// `-target` or `-refresh=false` in it would make a rehearsal incomplete, and a `-backend-config` would break it.
    pub fn inherited(&self, subcommand: &str, flags: &[&'static str]) -> Vec<(&'static str, String)> {
        // Terraform puts the subcommand's arguments first, so the general ones win.
        let texts = [format!("TF_CLI_ARGS_{subcommand}"), "TF_CLI_ARGS".to_owned()].map(|name| self.env_var(&name));
        let mut words = texts.iter().flatten().flat_map(|text| shlex::split(text).unwrap_or_default());
        let mut found = Vec::new();
        while let Some(word) = words.next() {
            let (name, value) = word.split_once('=').map_or((word.as_str(), None), |(name, value)| (name, Some(value)));
            if let Some(&flag) =
                flags.iter().find(|flag| name.starts_with('-') && name.trim_start_matches('-') == **flag)
            {
                found.extend(value.map(str::to_owned).or_else(|| words.next()).map(|value| (flag, value)));
            }
        }
        found
    }

    /// The variables of `TF_CLI_ARGS`, then the given ones, with files made absolute.
    pub fn all_variables(&self, root: &Path) -> Vec<Variable> {
        let inherited = self.inherited("plan", &["var", "var-file"]).into_iter();
        let inherited =
            inherited.map(|(flag, v)| if flag == "var" { Variable::Value(v) } else { Variable::File(v.into()) });
        let absolute = |variable| match variable {
            Variable::File(path) => Variable::File(root.join(path)),
            value => value,
        };
        inherited.chain(self.variables.iter().cloned()).map(absolute).collect()
    }

    /// The files that Terraform loads by itself, then [`Self::all_variables`].
    pub fn effective_variables(&self, root: &Path) -> Vec<Variable> {
        let entries = std::fs::read_dir(root).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        let is_main = |name: &str| name.trim_end_matches(".json") == "terraform.tfvars";
        names.retain(|name| is_main(name) || name.trim_end_matches(".json").ends_with(".auto.tfvars"));
        names.sort_by_cached_key(|name| (!is_main(name), name.clone()));
        names.iter().map(|name| Variable::File(root.join(name))).chain(self.all_variables(root)).collect()
    }

    pub fn variable_arguments(&self, root: &Path) -> Vec<String> {
        self.all_variables(root).iter().map(Variable::argument).collect()
    }

    /// The `-backend-config` values of `TF_CLI_ARGS`, then the given ones.
    pub fn all_backend_config(&self) -> Vec<String> {
        let inherited = self.inherited("init", &["backend-config"]).into_iter().map(|(_, value)| value);
        inherited.chain(self.backend_config.iter().cloned()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_general_arguments_come_after_those_of_the_subcommand() {
        let env = [("TF_CLI_ARGS", "-var=v=general"), ("TF_CLI_ARGS_plan", "-var=v=special")];
        let options = Options { env: env.map(|(name, text)| (name.into(), text.into())).into(), ..Options::default() };
        assert_eq!(options.variable_arguments(Path::new("root")), ["-var=v=special", "-var=v=general"]);
    }

    #[test]
    fn takes_only_variables_from_the_plan_arguments() {
        let arguments = "-target=a.b -var 'x=1 2' --var-file=p.tfvars -refresh=false";
        let options = Options {
            env: BTreeMap::from([("TF_CLI_ARGS_plan".to_owned(), arguments.to_owned())]),
            variables: vec![Variable::Value("x=3".to_owned())],
            ..Options::default()
        };
        let file = format!("-var-file={}", Path::new("root").join("p.tfvars").display());
        assert_eq!(options.variable_arguments(Path::new("root")), ["-var=x=1 2", &file, "-var=x=3"]);
    }
}
