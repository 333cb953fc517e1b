//! Reads the values that a root's deployments give to its variables, wherever they are kept.

use std::path::Path;

use super::call_graph::{Module, ModuleId, Project, SourceFile};
use super::json;
use super::settings::{Deployment, Overrides, Settings};
use super::unit::Unit;
use super::walk::is_json;
use crate::base::file;
use crate::base::paths::relative;
use crate::hcl::{Document, Expr, ParseError};

impl Module {
    /// The unit that a deployment of this module runs in.
    pub fn unit_of(&self, deployment: &Deployment) -> Option<&Unit> {
        self.units.iter().find(|unit| deployment.unit.as_ref() == Some(&unit.dir))
    }
}

impl Project {
    /// The ways that a root is deployed; at least one.
    pub fn deployments(&self, root: ModuleId, settings: &Settings, overrides: &Overrides) -> Vec<Deployment> {
        let (module, mut found) = (&self.modules[root], Vec::new());
        let configured = settings.deployments(&module.dir, overrides);
        for (unit, deployment) in module.units.iter().flat_map(|unit| configured.iter().map(move |one| (unit, one))) {
            let name = unit.stack.as_ref().map(|_| self.relative(&unit.dir)).or_else(|| deployment.name.clone());
            found.push(Deployment {
                name,
                unit: Some(unit.dir.clone()),
                inputs: unit.inputs.clone(),
                ..deployment.clone()
            });
        }
        if found.is_empty() { configured } else { found }
    }

    /// Adds to each root's `variable_files` those that its deployments name, and one for each single value.
    pub fn read_inputs(&mut self, settings: &Settings, overrides: &Overrides) {
        let environment: Vec<(String, String)> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect();
        for module in self.modules.iter_mut().filter(|module| module.is_root) {
            for deployment in settings.deployments(&module.dir, overrides) {
                for path in &deployment.var_files {
                    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
                    if !module.variable_files.iter().any(|known| known.path == path) {
                        module.variable_files.push(named_file(&self.dir, &path));
                    }
                }
                let values =
                    Vec::from_iter(values(&deployment, &environment).filter_map(|given| single(module, given)));
                module.variable_files.extend(values);
            }
        }
    }
}

/// The name and text of each value that is given outside a file.
fn values<'d>(
    deployment: &'d Deployment,
    environment: &'d [(String, String)],
) -> impl Iterator<Item = (&'d str, &'d str)> {
    let exported = environment.iter().map(|(name, value)| (name, value)).chain(&deployment.env);
    let exported = exported.filter_map(|(name, value)| Some((name.strip_prefix("TF_VAR_")?, value.as_str())));
    exported.chain(deployment.vars.iter().filter_map(|assignment| assignment.split_once('=')))
}

/// One value as a variable file. `None` if the module has no such variable, or if Terraform would refuse the value.
fn single(module: &Module, (name, text): (&str, &str)) -> Option<SourceFile> {
    let blocks = module.files.iter().flat_map(SourceFile::blocks);
    let (.., variable) =
        blocks.into_iter().find(|(.., block)| block.ident() == "variable" && block.label(0) == name)?;
    let is_string = variable.body.value("type").is_none_or(|constraint| constraint.text() == "string");
    let code = format!("{name} = {}\n", if is_string { Expr::string(text).to_string() } else { text.to_owned() });
    let document = Document::parse(code.as_bytes()).ok()?;
    Some(variable_file(format!("var.{name}"), &module.dir, code.into_bytes(), Ok(document)))
}

/// Terraform takes a variable file under any name.
fn named_file(dir: &Path, path: &Path) -> SourceFile {
    let (bytes, document) = match file::read(path) {
        Ok(bytes) => {
            let document = if is_json(path) { json::view(&bytes, true) } else { Document::parse(&bytes) };
            (bytes, document)
        }
        Err(error) => (Vec::new(), Err(ParseError::at("", 0, format!("cannot be read: {error}")))),
    };
    variable_file(relative(dir, path), path, bytes, document)
}

fn variable_file(name: String, path: &Path, bytes: Vec<u8>, document: Result<Document, ParseError>) -> SourceFile {
    let (path, is_json) = (path.to_owned(), is_json(path));
    SourceFile {
        path,
        name,
        bytes: bytes.into(),
        editable: false,
        is_json,
        is_override: false,
        embedded: None,
        document,
    }
}
