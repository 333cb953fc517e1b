//! Terragrunt's own functions, and those of Terraform that read files or decode them.

use std::path::Path;
use std::rc::Rc;

use super::evaluate::{Evaluator, Scope, missing, unknown};
use super::yaml;
use crate::base::paths::{relative, resolved};
use crate::base::text::decode;
use crate::eval::Property;
use crate::hcl::{Document, Expr};
use crate::project::call_graph::SourceFile;
use crate::project::json;
use crate::project::walk::{UNIT_FILE, is_json};

impl Evaluator<'_> {
    /// The result of one of the functions that `eval` leaves alone. `None` for any other, or for unknown arguments.
    pub fn call(&self, name: &str, call: &Expr, scope: &Rc<Scope>) -> Option<Expr> {
        if Property::Folded.holds_for(name) || ["try", "can", "coalesce"].contains(&name) {
            return None;
        }
        let takes_path = ["file", "fileexists", "find_in_parent_folders", "read_tfvars_file"].contains(&name);
        let arguments = || Vec::from_iter(call.children().map(|argument| self.evaluate(argument, scope)));
        let arguments = if takes_path { self.with_environment(arguments) } else { arguments() };
        if let Some(error) = arguments.iter().find(|argument| argument.as_error().is_some()) {
            return Some(error.clone());
        }
        let texts: Vec<String> = arguments.iter().map(Expr::as_string).collect::<Option<_>>()?;
        let texts = Vec::from_iter(texts.iter().map(String::as_str));
        let parent = |label: &[&str]| {
            let includes = self.includes(scope);
            let named = includes.iter().find(|include| includes.len() == 1 || [include.block.label(0)] == label);
            match named {
                Some(include) => Some(include.scope.as_ref()?.base.clone()),
                None => includes.is_empty().then(|| scope.base.clone()),
            }
        };
        let repository = self.files.reader.boundary;
        let or_missing = |found: Option<Expr>| found.unwrap_or_else(missing);
        Some(match (name, &texts[..]) {
            ("get_terragrunt_dir", []) => path_value(&scope.dir),
            ("get_original_terragrunt_dir", []) => path_value(&self.original),
            ("get_parent_terragrunt_dir", label) => path_value(&parent(label)?),
            ("path_relative_to_include", label) => Expr::string(&relative(&parent(label)?, &scope.dir)),
            ("path_relative_from_include", label) => Expr::string(&relative(&scope.dir, &parent(label)?)),
            ("get_repo_root", []) => path_value(repository),
            ("get_path_from_repo_root", []) => Expr::string(&relative(repository, &scope.dir)),
            ("get_path_to_repo_root", []) => Expr::string(&relative(&scope.dir, repository)),
            ("find_in_parent_folders", arguments) => {
                let name = arguments.first().copied().filter(|name| !name.is_empty()).unwrap_or(UNIT_FILE);
                let mut above = scope.dir.ancestors().skip(1).map(|dir| resolved(dir, name.trim_start_matches('/')));
                let found = above.find(|path| self.real(path).exists()).as_deref().map(path_value);
                or_missing(found.or_else(|| arguments.get(1).map(|fallback| Expr::string(fallback))))
            }
            ("get_env", [variable, default @ ..]) if self.sees_environment.get() => {
                Expr::string(std::env::var(variable).ok().as_deref().or(default.first().copied())?)
            }
            ("abspath", [path]) => path_value(&resolved(&self.original, path)),
            ("fileexists", [path]) => Expr::bool(self.real(&resolved(&scope.base, path)).is_file()),
            ("mark_as_read", [path]) => Expr::string(path),
            ("file", [path]) => or_missing(
                self.read(&resolved(&scope.base, path)).and_then(|file| Some(Expr::string(&decode(&file.bytes)?))),
            ),
            ("read_tfvars_file", [path]) => match self.read(&resolved(&scope.dir, path)) {
                Some(file) => {
                    let values = variables(&file)?.body.items.into_iter();
                    let values = values.filter_map(|item| Some(item.value()?.value().map(|v| (item.name().into(), v))));
                    Expr::string(&serde_json::Value::Object(values.collect::<Option<_>>()?).to_string())
                }
                // Such a file often holds secrets, and is only there when Terragrunt runs.
                None => unknown(),
            },
            ("jsondecode", [text]) => Expr::from_value(&serde_json::from_str(text).ok()?),
            ("yamldecode", [text]) => Expr::from_value(&yaml::decode(text)?),
            ("chomp", [text]) => Expr::string(text.trim_end_matches(['\r', '\n'])),
            ("trim", [text, ends]) => Expr::string(text.trim_matches(|c| ends.contains(c))),
            _ => return None,
        })
    }
}

fn path_value(path: &Path) -> Expr {
    Expr::string(&path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

/// A variable file under any name.
pub fn variables(file: &SourceFile) -> Option<Document> {
    if is_json(&file.path) { json::view(&file.bytes, true).ok() } else { file.document().ok().cloned() }
}
