//! Finds the secrets in a root's code and variables, before any plan has marked them.

use super::own_modules;
use crate::hcl::Expr;
use crate::project::{ModuleId, Project};
use crate::secrets::{Secrets, add_written_secrets, holds_secret};
use crate::terraform::{Options, Variable, read_settings};

/// The secrets that are written in the code of the root and its local modules.
pub fn written_secrets(project: &Project, root: ModuleId) -> Secrets {
    let mut secrets = Secrets::default();
    let files = own_modules(project, root).flat_map(|module| &module.files);
    add_written_secrets(files.map(|file| &file.bytes[..]), &mut secrets);
    secrets
}

/// The written secrets, and the values of the root's secret variables. A plan that fails does not say which variables
/// are sensitive, and its errors may quote them.
pub fn variable_secrets(project: &Project, root: ModuleId, options: &Options) -> Secrets {
    let module = &project.modules[root];
    let mut secrets = written_secrets(project, root);
    let mut sensitive = Vec::new();
    let documents = module.files.iter().filter_map(|file| file.document().ok());
    for variable in documents.flat_map(|document| document.body.blocks("variable")) {
        let is_set = |flag| variable.body.value(flag).is_some_and(|value| value.as_bool() != Some(false));
        if is_set("sensitive") || is_set("ephemeral") {
            sensitive.push(variable.label(0));
            variable.body.value("default").and_then(Expr::value).iter().for_each(|value| secrets.add_value(value));
            options.env_var(&format!("TF_VAR_{}", variable.label(0))).iter().for_each(|v| add_text(&mut secrets, v));
        }
    }
    let is_secret = |name: &str| sensitive.contains(&name) || holds_secret(name);
    for variable in options.effective_variables(&module.dir) {
        match variable {
            Variable::File(path) => {
                let values = read_settings(&path).unwrap_or_default();
                values.iter().filter(|(name, _)| is_secret(name)).for_each(|(_, value)| secrets.add_value(value));
            }
            Variable::Value(pair) => match pair.split_once('=') {
                Some((name, value)) if is_secret(name) => add_text(&mut secrets, value),
                _ => {}
            },
        }
    }
    secrets
}

/// Adds a value from the command line or the environment, which may be a string or an HCL literal.
fn add_text(secrets: &mut Secrets, text: &str) {
    secrets.add(text);
    if let Some(value) = Expr::parse(text).ok().and_then(|expr| expr.value()) {
        secrets.add_value(&value);
    }
}
