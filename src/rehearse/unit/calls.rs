//! Answers what Terragrunt asks of Terraform on its way to a unit's own command: the version, and the outputs of other
//! units. Those are read from the states, which takes no provider and writes nothing.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use super::paths::{CopiedPaths, cached_working_dirs, unit_of};
use crate::base::paths::relative;
use crate::secrets::Secrets;
use crate::terraform::terragrunt::Call;
use crate::terraform::{Backend, Error, Options, State, Terraform};

/// The outputs of each state that a unit depends on, read once in a run.
#[derive(Debug, Default)]
pub struct KnownOutputs(Mutex<HashMap<String, Arc<Outputs>>>);

#[derive(Debug, Default)]
struct Outputs {
    /// As `output -json` prints them.
    json: String,
    values: Value,
    secrets: Secrets,
}

pub struct Responder {
    pub paths: CopiedPaths,
    /// The values of the outputs that were asked for, by unit.
    pub served: BTreeMap<PathBuf, Value>,
    pub secrets: Secrets,
    /// For a run that needs no real values: a state that cannot be read counts as one without outputs.
    pub is_lenient: bool,
    /// Where the user's caches may be, besides in the units.
    pub download_dirs: BTreeSet<PathBuf>,
    unit: PathBuf,
    label: String,
    terraform: Terraform,
    options: Options,
    known: Arc<KnownOutputs>,
    /// The `init` of each dependency, which names its backend.
    inits: HashMap<PathBuf, Call>,
}

impl Responder {
    pub fn new(
        paths: CopiedPaths,
        unit: &Path,
        label: &str,
        terraform: &Terraform,
        options: &Options,
        known: &Arc<KnownOutputs>,
    ) -> Self {
        Self {
            paths,
            served: BTreeMap::new(),
            secrets: Secrets::default(),
            is_lenient: false,
            download_dirs: BTreeSet::new(),
            unit: unit.to_owned(),
            label: label.to_owned(),
            terraform: terraform.clone(),
            options: options.clone(),
            known: known.clone(),
            inits: HashMap::new(),
        }
    }

    /// Whether the call is one of the unit's own commands, which the caller has to carry out.
    pub fn is_own(&self, call: &Call) -> bool {
        matches!(call.command(), "init" | "plan" | "validate")
            && self.paths.original(unit_of(&call.dir)).is_some_and(|dir| dir == self.unit)
    }

    /// The standard output for any other call.
    pub fn respond(&mut self, call: &Call) -> Result<String, Error> {
        if call.command().trim_start_matches('-') == "version" {
            let Terraform { flavor, version, platform, .. } = &self.terraform;
            return Ok(format!("{flavor:?} v{version}\non {platform}\n"));
        }
        let unit = self.paths.original(unit_of(&call.dir)).ok_or_else(|| {
            let problem = "is outside the private copy, and Terragrunt works there. Name other units by relative paths";
            Error::unusable(call.dir.display(), problem)
        })?;
        match call.command() {
            "init" => _ = self.inits.insert(call.dir.clone(), call.clone()),
            "output" => return self.output(call, unit),
            other => {
                let problem = format!("has Terragrunt run `{other}`, and a verification only reads outputs");
                return Err(Error::unusable("A hook or `run_cmd`", problem));
            }
        }
        Ok(String::new())
    }

    /// The options with which Terraform runs as Terragrunt would have run it. The wrapper has already done its work
    /// around Terragrunt, and the arguments count as those of `TF_CLI_ARGS` do.
    pub fn options_for(&self, call: &Call) -> Options {
        let mut options = Options { wrapper: Vec::new(), ..self.options.clone() };
        let added = call.env.iter().filter(|(name, value)| std::env::var(name).ok().as_ref() != Some(value));
        options.env.extend(added.map(|(name, value)| (name.clone(), self.paths.restore(value))));
        // A file of settings is read in the copy, which has the right version of it.
        let names_file = |word: &str| Path::new(word.split_once('=').map_or(word, |(_, value)| value)).is_file();
        let words = call.arguments[1..].iter().map(|word| match names_file(word) && word.starts_with(['-', '/']) {
            true => word.clone(),
            false => self.paths.restore(word),
        });
        let words = words.filter_map(|word| Some(shlex::try_quote(&word).ok()?.into_owned()));
        let all = Vec::from_iter(options.env_var("TF_CLI_ARGS").into_iter().chain(words));
        options.env.insert("TF_CLI_ARGS".to_owned(), all.join(" "));
        options
    }

    /// The backend that this `init` would have set up.
    pub fn backend(&self, init: &Call) -> Result<Backend, Error> {
        self.paths.restore_generated(&init.dir)?;
        let working_dir = self.paths.original(&init.dir).unwrap_or_default();
        let unit = unit_of(&working_dir);
        let mut used = if unit == working_dir { Vec::new() } else { cached_working_dirs(unit, &self.download_dirs) };
        used.push(working_dir.clone());
        Backend::of_unit(&self.terraform, &self.options_for(init), &init.dir, unit, &used, &self.label, &self.secrets)
    }

    fn output(&mut self, call: &Call, unit: PathBuf) -> Result<String, Error> {
        let outputs = match self.read(call, &unit) {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(_) if self.is_lenient => Arc::new(Outputs::of(None)),
            read => read.map_err(|error| {
                let what = format!("the outputs of the dependency `{}`", relative(&self.unit, &unit));
                Error::unusable(what, format!("are out of reach: {error}"))
            })?,
        };
        self.secrets.extend(&outputs.secrets);
        self.served.insert(unit, outputs.values.clone());
        let Some(name) = call.arguments[1..].iter().find(|word| !word.starts_with('-')) else {
            return Ok(outputs.json.clone());
        };
        match outputs.values.get(name) {
            Some(Value::String(text)) if call.arguments.iter().any(|word| word == "-raw") => Ok(text.clone()),
            Some(value) => Ok(value.to_string()),
            None => Err(Error::unusable(format!("the output `{name}`"), "is asked for, and its state lacks it")),
        }
    }

    fn read(&mut self, call: &Call, unit: &Path) -> Result<Arc<Outputs>, Error> {
        let backend = self.backend(self.inits.get(&call.dir).unwrap_or(call))?;
        self.secrets.extend(backend.secrets());
        let workspace = backend.resolve_workspace(call.env.get("TF_WORKSPACE").map(String::as_str))?;
        let key = format!("{:?}", (unit, &workspace, &backend.declaration.kind, &backend.given, &self.options.env));
        let known = || self.known.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(outputs) = known().get(&key) {
            return Ok(outputs.clone());
        }
        let outputs = Arc::new(Outputs::of(backend.pull(&workspace)?.map(|pulled| pulled.state).as_ref()));
        Ok(known().entry(key).or_insert(outputs).clone())
    }
}

impl Outputs {
    fn of(state: Option<&State>) -> Self {
        let (mut secrets, outputs) = (Secrets::default(), state.map(State::outputs).unwrap_or_default());
        state.iter().for_each(|state| secrets.add_state(state));
        Self {
            // Terragrunt knows a unit without outputs by exactly this text.
            json: state.filter(|_| !outputs.is_empty()).and_then(State::outputs_json).unwrap_or("{}").to_owned(),
            values: outputs.into_iter().map(|(name, output)| (name, output.value)).collect(),
            secrets,
        }
    }
}
