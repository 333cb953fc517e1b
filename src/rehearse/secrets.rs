//! Finds the secrets in a root's code and in what a run is given, before any plan has marked them. A plan that fails
//! does not say which variables are sensitive, and its errors may quote them.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;

use super::own_modules;
use crate::analysis::SecretSources;
use crate::hcl::Expr;
use crate::project::{ModuleId, Project};
use crate::secrets::{Secrets, add_written_secrets};
use crate::terraform::{Options, Variable, read_settings};

/// The secrets that are written in the code of the root and its local modules. The result also knows which of the
/// root's variables lead to a secret.
pub fn written_secrets(project: &Project, root: ModuleId) -> Secrets {
    let mut secrets = SecretSources::of_root(project, root);
    let files = own_modules(project, root).flat_map(|module| &module.files);
    add_written_secrets(files.map(|file| &file.bytes[..]), &mut secrets);
    secrets
}

/// The written secrets, and those among the variables, the backend's settings and the environment.
pub fn variable_secrets(project: &Project, root: ModuleId, options: &Options) -> Secrets {
    // A unit's inputs are the variables of its source.
    let source = project.sources_of(root).next();
    let mut secrets = written_secrets(project, source.unwrap_or(root));
    source.inspect(|_| secrets.extend(&written_secrets(project, root)));
    let dir = &project.modules[root].dir;
    environment(options).for_each(|(name, text)| secrets.add_environment(name, text));
    Given::read(dir, options.effective_variables(dir), options).add_to(project, root, &mut secrets);
    secrets
}

/// The secrets among what is given to a root in a run that starts no Terraform. The code may hold a copy of them.
pub fn given_secrets(project: &Project, root: ModuleId, options: &Options) -> Secrets {
    let dir = &project.modules[root].dir;
    let given = Given::read(dir, options.all_variables(dir), options);
    if given.is_empty() {
        return Secrets::default();
    }
    let mut secrets = SecretSources::of_root(project, root);
    given.add_to(project, root, &mut secrets);
    secrets
}

/// Adds the secrets among what Terragrunt gives a command that it runs in `dir`.
pub fn add_given_secrets(dir: &Path, options: &Options, secrets: &mut Secrets) {
    options.env.iter().for_each(|(name, text)| secrets.add_environment(name, text));
    let given = Given::read(dir, options.effective_variables(dir), options);
    given.variables.iter().for_each(|(name, value)| secrets.add_variable(name, value));
    given.backend.iter().for_each(|(name, value)| secrets.add_given(name, value));
}

/// tfhop's own environment, and then what the settings add to it.
fn environment(options: &Options) -> impl Iterator<Item = (&String, &String)> {
    static INHERITED: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
        std::env::vars_os().filter_map(|(name, text)| name.into_string().ok().zip(text.into_string().ok())).collect()
    });
    INHERITED.iter().chain(&options.env)
}

/// The values that a deployment gets from outside its code, including those that a later one overrides.
#[derive(Default)]
struct Given {
    variables: Vec<(String, Value)>,
    backend: Vec<(String, Value)>,
    /// The arguments of `-var` without a `=`, which Terraform's error quotes.
    nameless: Vec<String>,
}

impl Given {
    fn read(dir: &Path, variables: Vec<Variable>, options: &Options) -> Self {
        let mut given = Self::default();
        for (name, text) in environment(options) {
            name.strip_prefix("TF_VAR_").into_iter().for_each(|name| given.add_text(name, text));
        }
        for variable in variables {
            match variable {
                Variable::File(path) => given.variables.extend(read_settings(&path).unwrap_or_default()),
                Variable::Value(pair) => match pair.split_once('=') {
                    Some((name, text)) => given.add_text(name, text),
                    None => given.nameless.push(pair),
                },
            }
        }
        for setting in options.all_backend_config() {
            match setting.split_once('=') {
                Some((name, text)) => given.backend.push((name.to_owned(), text.into())),
                None => given.backend.extend(read_settings(&dir.join(setting)).unwrap_or_default()),
            }
        }
        given
    }

    /// A value from the command line or the environment is a string or HCL, depending on the variable's type.
    fn add_text(&mut self, name: &str, text: &str) {
        let parsed = Expr::parse(text).ok().and_then(|expr| expr.value());
        self.variables.extend(parsed.into_iter().chain([text.into()]).map(|value| (name.to_owned(), value)));
    }

    fn is_empty(&self) -> bool {
        self.variables.is_empty() && self.backend.is_empty() && self.nameless.is_empty()
    }

    fn add_to(&self, project: &Project, root: ModuleId, secrets: &mut Secrets) {
        let declared: HashSet<_> = project.modules[root].variable_names().collect();
        for (name, value) in &self.variables {
            secrets.add_variable(name, value);
            // A key in Base64 that was given without a name reads as a name with an empty value.
            if matches!(value.as_str(), Some("" | "=")) && !declared.contains(name.as_str()) && !name.contains('_') {
                secrets.add(name);
            }
        }
        self.backend.iter().for_each(|(name, value)| secrets.add_given(name, value));
        self.nameless.iter().for_each(|text| secrets.add(text));
    }
}
