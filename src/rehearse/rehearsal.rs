//! Terraform on a private copy of one version of the code, with a private copy of the state.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::Target;
use super::sandbox::Sandbox;
use super::unit::{CacheAlias, Launcher, UnitRun, cache_of};
use crate::base::file::Bytes;
use crate::model::state_steps::{GUARD_VARIABLE, STAGING_FILE, staging_address, staging_blocks};
use crate::model::{Address, Import};
use crate::project::lockfile::{LOCK_FILE, LockFile};
use crate::project::walk::is_override;
use crate::project::{Overlay, Project, is_configuration, variables_in};
use crate::terraform::state_edit::move_instances;
use crate::terraform::{
    Backend, DEFAULT_WORKSPACE, Diagnostic, Encryption, Error, Initialised, LocalBackend, Options, Plan, Session,
    State, Variable,
};

pub struct Rehearsal {
    pub session: Session,
    /// It comes before the sandbox, which must outlive it.
    unit: Option<LaunchedUnit>,
    sandbox: Sandbox,
    /// Takes the place of the root's own backend.
    backend: LocalBackend,
    /// The root's own backend, which knows how its state is encrypted.
    original: Option<Arc<Backend>>,
    /// The names of the environment variables that packs set.
    pack_env: Vec<String>,
    /// The lock file that the last `init` started from.
    initialised: Option<Option<Bytes>>,
    /// The lock file as `init` left it.
    pub lock: LockFile,
}

/// What a rehearsal needs besides if Terragrunt prepares its directory.
struct LaunchedUnit {
    launcher: Arc<Launcher>,
    /// Terragrunt, from `prepare` until the plan is made.
    run: Option<UnitRun>,
    alias: Option<CacheAlias>,
}

/// The result of `plan`. One that fails may still leave a partial plan.
#[derive(Debug, Default)]
pub struct Planned {
    pub plan: Option<Plan>,
    /// They may hold secrets.
    pub errors: Vec<Diagnostic>,
}

impl Rehearsal {
    /// Copies the root. `side` names this version of the code in progress messages.
    pub fn new(project: &Project, target: &Target, code: &Overlay, side: &str) -> Result<Self, Error> {
        // A unit is copied anew for each version of the code, since any of Terragrunt's files may differ.
        let mut sandbox = match &target.launcher {
            Some(_) => Sandbox::empty(&target.dir, BTreeSet::new())?,
            None => Sandbox::new(project, target.root, code)?,
        };
        let label = if target.label == "." { side.to_owned() } else { format!("{}, {side}", target.label) };
        let mut session = Session::new(&target.terraform, &target.options, &label, &sandbox.path_of(&target.dir));
        session.cwd.clone_from(&target.dir);
        session.secrets = target.secrets.clone();
        target.workspace_in_code().clone_into(&mut session.workspace);
        session.options.env.extend(rehearsal_env());
        use_copied_variables(&mut session, &sandbox, code);

        // The data directory stays relative, because it is part of a downloaded module's `path.module`.
        session.data_dir = PathBuf::from(".terraform");
        let downloaded = target.options.data_dir(&target.dir).join("modules");
        if target.launcher.is_none() && downloaded.is_dir() && !downloaded.is_symlink() {
            let copy = session.dir.join(".terraform").join("modules");
            sandbox.copy(&downloaded, &copy).map_err(Error::at(&downloaded))?;
            relocate_downloads(&copy, &target.options);
        }
        let backend = LocalBackend::below(sandbox.scratch.path().join("state"));
        let unit = target.launcher.clone().map(|launcher| LaunchedUnit { launcher, run: None, alias: None });
        let (original, pack_env) = (target.backend.clone(), target.pack_env.clone());
        Ok(Self { session, unit, sandbox, backend, original, pack_env, initialised: None, lock: LockFile::default() })
    }

    /// Writes the code and the state, and runs `init` unless it has already run with this lock file. Without a state,
    /// the code can only be validated.
    pub fn prepare(&mut self, code: &Overlay, state: Option<&State>) -> Result<(), Error> {
        if let Some(mut unit) = self.unit.take() {
            let prepared = self.prepare_unit(&mut unit, code, state);
            self.unit = Some(unit);
            return prepared;
        }
        self.sandbox.write_modules(code)?;
        self.redirect_backend(state.map(State::to_bytes))?;
        let path = self.session.cwd.join(LOCK_FILE);
        let bytes = code.read(&path).map_err(Error::at(&path))?;
        if self.initialised.as_ref() != Some(&bytes) {
            self.init(&path, bytes.as_deref(), state.is_some())?;
            self.initialised = Some(bytes);
        }
        Ok(())
    }

    /// Has Terragrunt go as far as the unit's `plan` or `validate`, and runs its `init` on the way.
    fn prepare_unit(&mut self, unit: &mut LaunchedUnit, code: &Overlay, state: Option<&State>) -> Result<(), Error> {
        let (launcher, _) = (&unit.launcher, unit.run.take());
        let _task = self.session.options.progress.task(format!("{}: terragrunt", self.session.label));
        self.sandbox = launcher.copy(code)?;
        self.backend = LocalBackend::below(self.sandbox.scratch.path().join("state"));
        let run = unit.run.insert(launcher.start(&self.sandbox, if state.is_some() { "plan" } else { "validate" })?);
        let mut is_initialised = false;
        loop {
            let mut step = run.next(&mut self.session.secrets)?;
            step.options.env.extend(rehearsal_env());
            (self.session.cwd, self.session.dir, self.session.options) = (step.dir.clone(), step.dir, step.options);
            use_copied_variables(&mut self.session, &self.sandbox, code);
            if !std::mem::replace(&mut is_initialised, true) {
                let dir = self.session.dir.clone();
                launcher.complete(&dir, code)?;
                self.sandbox.rewrite_prepared(cache_of(&dir))?;
                let bytes = state.map(State::to_bytes);
                unit.alias = cache_of(&dir).map(|cache| CacheAlias::new(cache, &launcher.dir, bytes.as_deref()));
                self.redirect_backend(bytes.map(|bytes| CacheAlias::to_copy(unit.alias.as_ref(), bytes)))?;
                self.init(&launcher.dir.join(LOCK_FILE), fs::read(dir.join(LOCK_FILE)).ok().as_deref(), true)?;
            }
            if !step.is_init {
                break;
            }
        }
        // A hook may have run Terraform in the meantime.
        self.require_private_backend()?;
        let Session { options, dir, workspace, .. } = &self.session;
        match options.selected_workspace(dir) {
            other if state.is_some() && other != *workspace && other != DEFAULT_WORKSPACE => Err(Error::unusable(
                "The unit",
                format!("selects the workspace `{other}` on its way to a plan. Name it with --workspace"),
            )),
            _ => Ok(()),
        }
    }

    /// `path` names the lock file in messages. Without a backend, no key for the state's encryption is needed.
    fn init(&mut self, path: &Path, lock: Option<&[u8]>, has_backend: bool) -> Result<(), Error> {
        let lock = LockFile::parse(lock.unwrap_or_default()).map_err(|line| {
            Error::unusable(format!("{}:{line}", path.display()), "is not a valid lock file. Restore it or delete it")
        })?;
        self.session.early_variables = early_variables(&self.session)?;
        self.lock = self.session.init_cached(&lock, if has_backend { &[] } else { &["-backend=false"] })?;
        if has_backend {
            self.require_private_backend()?;
        }
        self.sandbox.check_modules(&self.session.dir)?;
        self.sandbox.rewrite_downloaded(&self.session.dir.join(&self.session.data_dir).join("modules"))
    }

    fn require_private_backend(&self) -> Result<(), Error> {
        let ours = json!(self.backend.state_file(DEFAULT_WORKSPACE));
        match Initialised::read(&self.session.dir.join(&self.session.data_dir)) {
            Some(used) if used.kind == "local" && used.config.get("path") == Some(&ours) => Ok(()),
            _ => Err(Error::unusable("the rehearsal's backend", "was overridden, so nothing was planned")),
        }
    }

    /// Plans with extra `flags`, such as `-refresh-only`. Without any, the plan is complete and refreshed.
    pub fn plan(&mut self, flags: &[&str]) -> Result<Planned, Error> {
        let planned = self.plan_once(flags)?;
        let errors = planned.errors.iter().map(|error| format!("{} {}", error.summary, error.detail));
        let is_repeated = self.drop_conflicting_pack_env(&errors.collect::<String>());
        let planned = if is_repeated { self.plan_once(flags) } else { Ok(planned) };
        self.unit.iter_mut().for_each(|unit| unit.run = None);
        planned
    }

    /// Imports into the copy of the state, the way that the script of commands does.
    pub fn run_imports(&mut self, imports: &[Import]) -> Result<(), Error> {
        self.write_beside_code(STAGING_FILE, &staging_blocks(imports))?;
        let (before, mut moves) = (self.read_state()?, BTreeMap::new());
        for (at, import) in imports.iter().enumerate() {
            let staged = staging_address(import, at);
            self.import(staged.as_ref().unwrap_or(&import.to), &import.id)?;
            moves.extend(staged.map(|staged| (staged, import.to.clone())));
        }
        let staging = self.session.dir.join(STAGING_FILE);
        fs::remove_file(&staging).map_err(Error::at(&staging))?;
        let mut state = self.read_state()?;
        // An import blanks outputs, and the plan is to compare them with what they were.
        state.take_outputs_from(&before);
        move_instances(&mut state, &moves);
        self.write_state(state.to_bytes())
    }

    fn encryption(&self) -> Result<Option<Encryption>, Error> {
        self.original.as_ref().map_or(Ok(None), |backend| backend.encryption(&self.session.workspace))
    }

    fn read_state(&self) -> Result<State, Error> {
        let file = self.backend.state_file(&self.session.workspace);
        let Some(encryption) = self.encryption()? else { return State::read(&file) };
        State::parse(&encryption.decrypt(&fs::read(&file).map_err(Error::at(&file))?)?, "the copy of the state")
    }

    /// Code with an `encryption` block refuses a state that is not encrypted.
    fn write_state(&self, state: Vec<u8>) -> Result<(), Error> {
        let stored = match self.encryption()?.filter(|_| !state.is_empty()) {
            Some(encryption) => encryption.encrypt(&state)?,
            None => state,
        };
        self.sandbox.scratch.write(self.backend.state_file(&self.session.workspace), stored).map(drop)
    }

    fn import(&mut self, address: &Address, id: &str) -> Result<(), Error> {
        let mut arguments = ["-input=false", "-lock=false", "-no-color"].map(String::from).to_vec();
        arguments.extend(self.session.options.variable_arguments(&self.session.cwd));
        arguments.extend([address.to_string(), id.to_owned()]);
        match self.session.run("import", &arguments) {
            Err(Error::Failed { output, .. }) if self.drop_conflicting_pack_env(&output) => self.import(address, id),
            result => result.map(drop),
        }
    }

    /// Drops the pack's environment variables that `errors` names, and returns whether there were any. A provider
    /// refuses such a variable where the code sets the same thing, and names the argument that the variable stands for.
    fn drop_conflicting_pack_env(&mut self, errors: &str) -> bool {
        let is_named =
            |name: &&String| name.split_once('_').is_some_and(|(_, rest)| errors.contains(&rest.to_lowercase()));
        let env = &mut self.session.options.env;
        self.pack_env.iter().filter(is_named).filter_map(|name| env.remove(name)).count() > 0
    }

    fn plan_once(&self, flags: &[&str]) -> Result<Planned, Error> {
        #[derive(Deserialize)]
        struct Line {
            diagnostic: Diagnostic,
        }
        let Session { options, cwd, .. } = &self.session;
        let file = self.sandbox.scratch.path().join("plan");
        let _ = fs::remove_file(&file);
        let fixed = ["-input=false", "-lock=false", "-no-color", "-json"];
        let mut arguments: Vec<String> = fixed.iter().chain(flags).map(|&flag| flag.to_owned()).collect();
        arguments.push(format!("-out={}", file.display()));
        arguments.extend(options.inherited("plan", &["parallelism"]).iter().map(|(_, n)| format!("-parallelism={n}")));
        arguments.extend(options.variable_arguments(cwd));
        let output = self.session.attempt("plan", &arguments)?;

        let lines = output.stdout.split(|&byte| byte == b'\n');
        let diagnostics = lines.filter_map(|line| Some(serde_json::from_slice::<Line>(line).ok()?.diagnostic));
        let mut errors: Vec<_> = diagnostics.filter(Diagnostic::is_error).collect();
        errors.sort();
        errors.dedup();
        if !output.success && errors.is_empty() {
            return Err(self.session.failure("plan", &output));
        }
        let show = || {
            let json = self.session.run("show", &["-json".as_ref(), "-no-color".as_ref(), file.as_os_str()])?;
            let json = CacheAlias::to_original(self.unit.as_ref().and_then(|unit| unit.alias.as_ref()), json);
            Plan::parse(&json, "the output of `show -json`")
        };
        let plan = match (errors.is_empty() || file.exists()).then(show).transpose() {
            Err(Error::Failed { .. } | Error::Unusable { .. }) if !errors.is_empty() => None,
            shown => shown?,
        };
        Ok(Planned { plan, errors })
    }

    /// An error as the user should see it: located in the original tree, and without secrets.
    pub fn explain(&self, error: &Error) -> String {
        let text = error.to_string();
        let filesystem_root = self.session.cwd.ancestors().last().unwrap_or(Path::new(""));
        let copy = format!("{}{}", self.sandbox.path_of(filesystem_root).display(), std::path::MAIN_SEPARATOR);
        self.session.secrets.scrub(&text.replace(&copy, &filesystem_root.display().to_string()))
    }

    /// Points the copy at the private state. The last override file by name wins, so this file's name extends the last
    /// one's. It is not JSON, which the code may look for with `fileset()`.
    fn redirect_backend(&self, state: Option<Vec<u8>>) -> Result<(), Error> {
        self.write_state(state.unwrap_or_default())?;
        let dir = &self.session.dir;
        let paths = fs::read_dir(dir).map_err(Error::at(dir))?.flatten().map(|entry| entry.path());
        let overrides = paths.filter(|path| is_configuration(path) && is_override(path));
        let last = overrides.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).max();
        let name = format!("{}tfhop_override.tf", last.unwrap_or_default());
        self.write_beside_code(&name, &self.backend.to_hcl())
    }

    /// A link of that name is replaced, never followed.
    fn write_beside_code(&self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.session.dir.join(name);
        let _ = fs::remove_file(&path);
        self.sandbox.scratch.write(path, text).map(drop)
    }
}

/// Has the variable files read as this version of the code has them.
fn use_copied_variables(session: &mut Session, sandbox: &Sandbox, code: &Overlay) {
    for variable in &mut session.options.variables {
        if let Variable::File(path) = variable
            && let Ok(original) = dunce::canonicalize(&*path)
            && code.0.get(&original).is_some_and(Option::is_some)
        {
            *path = sandbox.path_of(&original);
        }
    }
}

/// The arguments for `init` and `validate`. A reusable module lacks the roots' files and variables, and Terraform
/// refuses both. For a root, the plan reports them.
fn early_variables(session: &Session) -> Result<Vec<String>, Error> {
    let mut variables = session.options.all_variables(&session.cwd);
    if !variables.is_empty() {
        let declared = variables_in(&session.dir).map_err(Error::at(&session.cwd))?;
        variables.retain(|variable| match variable {
            Variable::File(path) => path.exists(),
            Variable::Value(pair) => pair.split_once('=').is_some_and(|(name, _)| declared.contains(name)),
        });
    }
    Ok(variables.iter().map(Variable::argument).collect())
}

/// Makes the list of downloads in `copy` name that directory, and not the user's own `TF_DATA_DIR`. If this fails, the
/// list goes, and `init` downloads them again.
fn relocate_downloads(copy: &Path, options: &Options) {
    let (Some(original), file) = (options.env_var("TF_DATA_DIR"), copy.join("modules.json")) else { return };
    let relocated = || {
        let mut manifest: serde_json::Value = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
        for module in manifest.get_mut("Modules")?.as_array_mut()? {
            let dir = Path::new(module["Dir"].as_str()?);
            if let Ok(rest) = dir.strip_prefix(original.trim_start_matches("./")) {
                module["Dir"] = Path::new(".terraform").join(rest).to_str()?.into();
            }
        }
        fs::write(&file, manifest.to_string()).ok()
    };
    if relocated().is_none() {
        let _ = fs::remove_file(&file);
    }
}

/// A data source that runs git must not refresh the user's index. And the state edits are made on the copy of the
/// state, so their guard must not stop the plan.
fn rehearsal_env() -> [(String, String); 2] {
    [("GIT_OPTIONAL_LOCKS", "0"), (GUARD_VARIABLE, "true")].map(|(name, value)| (name.to_owned(), value.to_owned()))
}
