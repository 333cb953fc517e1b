//! Follows a difference inside a downloaded module back to the inputs of the user's call.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde_json::Value;

use crate::analysis::inputs::{UsedVariable, code_at, repetition, variables};
use crate::hcl::Expr;
use crate::model::{Address, AttributePath};
use crate::project::{Declarations, Project, manifest};
use crate::terraform::Session;

/// An input of the call that has a say in a difference.
#[derive(Clone, Debug)]
pub struct CallInput {
    pub name: String,
    /// The argument that differs is this input and nothing else.
    pub is_whole: bool,
    /// `None` if it has none, or if the variable is sensitive.
    pub default: Option<Value>,
    /// Whether the call gives it.
    pub is_set: bool,
}

/// The modules that a rehearsal's `init` installed, by the names of the calls that lead to each.
pub struct InstalledCode {
    dirs: BTreeMap<String, PathBuf>,
    read: HashMap<String, Option<Project>>,
}

impl InstalledCode {
    pub fn of(session: &Session) -> Self {
        let installed = manifest::installed(&session.dir.join(&session.data_dir)).unwrap_or_default().into_iter();
        // A unit's source runs as the root, which has no list of modules unless it calls some.
        let dirs =
            installed.map(|(key, one)| (key, session.dir.join(one.dir))).chain([(String::new(), session.dir.clone())]);
        Self { dirs: dirs.collect(), read: HashMap::new() }
    }

    /// The inputs behind the value at `path` of an instance, or without one behind its existence. The user's call is the
    /// last of the first `depth` calls in its address.
    pub fn inputs(&mut self, address: &Address, depth: usize, path: Option<&AttributePath>) -> Option<Vec<CallInput>> {
        let names = address.module.names();
        let keys = Vec::from_iter((depth..=names.len()).map(|end| names[..end].join(".")));
        for key in &keys {
            let read = || self.dirs.get(key).and_then(|dir| Project::of_download(dir, dir).ok());
            self.read.entry(key.clone()).or_insert_with(read);
        }
        let declared = keys.iter().map(|key| Some(Declarations::of(0, &self.read[key].as_ref()?.modules[0])));
        let modules = declared.collect::<Option<Vec<_>>>()?;

        let resource = modules.last()?.block("resource", &address.type_name, &address.name)?.block;
        let code = path.map_or_else(|| repetition(resource), |path| code_at(resource, path));
        let mut used = variables(modules.last()?, resource, code);
        for (caller, name) in modules.iter().zip(&names[depth..]).rev() {
            let call = caller.block("module", name, "")?.block;
            let passed = used.iter().flat_map(|inner| {
                let outer = variables(caller, call, code_at(call, std::slice::from_ref(&inner.name))).into_iter();
                outer.map(|outer| UsedVariable { is_whole: outer.is_whole && inner.is_whole, ..outer })
            });
            let deciding = path.is_none().then(|| variables(caller, call, repetition(call)));
            used = passed.chain(deciding.into_iter().flatten()).collect();
        }

        let mut inputs: Vec<CallInput> = Vec::new();
        for UsedVariable { name, is_whole } in used {
            let argument = |argument| modules[0].argument("variable", &name, argument).and_then(Expr::value);
            let default = argument("default").filter(|_| argument("sensitive") != Some(Value::Bool(true)));
            if inputs.iter().all(|known| known.name != name) {
                inputs.push(CallInput { name, is_whole, default, is_set: false });
            }
        }
        Some(inputs)
    }
}
