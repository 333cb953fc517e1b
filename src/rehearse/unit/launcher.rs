//! Starts Terragrunt for one unit.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::calls::{KnownOutputs, Responder};
use super::dependencies::{Reading, readings};
use super::hooks;
use super::paths::{CopiedPaths, cache_of};
use super::tree::{CodeDirs, extent};
use crate::base::text::decode_lossy;
use crate::project::settings::Deployment;
use crate::project::unit::{DownloadDir, UnitSource};
use crate::project::walk::list;
use crate::project::{ModuleId, Overlay, Project};
use crate::rehearse::sandbox::{Extent, Sandbox};
use crate::rehearse::secrets::add_given_secrets;
use crate::secrets::{Secrets, add_written_secrets};
use crate::terraform::terragrunt::{Call, DependencyBlock, Launch, Place, Rendered, Terragrunt};
use crate::terraform::{Backend, DEFAULT_WORKSPACE, Error, Options, Terraform};

/// What the launchers of one run share.
#[derive(Debug, Default)]
pub struct Launchers {
    terragrunt: OnceLock<Terragrunt>,
    code_dirs: CodeDirs,
    outputs: Arc<KnownOutputs>,
}

#[derive(Debug)]
pub struct Launcher {
    /// Where the user runs Terragrunt. For a stack's unit it may not exist yet.
    pub dir: PathBuf,
    /// The binary that Terragrunt would run.
    pub terraform: Terraform,
    pub terragrunt: Terragrunt,
    /// What it takes from other units. Known once it is evaluated.
    pub readings: Vec<Reading>,
    /// Its source, inputs and generated files as Terragrunt has evaluated them, in one text. It holds secrets.
    pub evaluated: Option<String>,
    /// Where the user's Terragrunt keeps the caches of the unit and its dependencies, if not in the units.
    pub download_dirs: BTreeSet<PathBuf>,
    is_cache_unknown: bool,
    /// The `dependency` blocks of the files that it reads.
    borrowed: Vec<(String, DependencyBlock)>,
    /// Whether the user has named the binary, over the unit's `terraform_binary`.
    is_binary_given: bool,
    /// The directory of the unit's own files, and that of its local source.
    module: PathBuf,
    pub source: Option<PathBuf>,
    extent: Extent,
    stacks: BTreeSet<PathBuf>,
    files: BTreeSet<PathBuf>,
    label: String,
    options: Options,
    outputs: Arc<KnownOutputs>,
}

/// A unit's backend. Until this is dropped, whatever the unit's `init` hooks have opened for it stays open.
pub struct Evaluated {
    pub backend: Arc<Backend>,
    _run: UnitRun,
    _sandbox: Sandbox,
}

/// Terragrunt on its way through one command for a unit.
pub struct UnitRun {
    launch: Launch,
    responder: Responder,
}

/// A command that Terragrunt waits on, with the directory that it has prepared for it.
pub struct WorkingDir {
    pub is_init: bool,
    pub dir: PathBuf,
    pub options: Options,
}

impl Launchers {
    /// `None` if the deployment is no unit. Only looks for the binaries, whose absence fails the run.
    pub fn of(
        &self,
        project: &Project,
        root: ModuleId,
        deployment: &Deployment,
        options: &Options,
    ) -> Result<Option<Launcher>, Error> {
        let Some(unit) = project.modules[root].unit_of(deployment) else { return Ok(None) };
        let terragrunt = match self.terragrunt.get() {
            Some(known) => known,
            None => Terragrunt::find(existing(&unit.dir)).map(|found| self.terragrunt.get_or_init(|| found))?,
        };
        let mut options = options.clone();
        options.env.extend(deployment.workspace.clone().map(|name| ("TF_WORKSPACE".to_owned(), name)));
        let in_env = || Terragrunt::setting(&options, &["TF_PATH", "TFPATH"]).map(PathBuf::from);
        let given = deployment.terraform.clone().or_else(in_env);
        let named = given.clone().or_else(|| unit.binary.as_ref().map(PathBuf::from));
        let (extent, stacks) = extent(project, root, unit, &self.code_dirs)?;
        let given_cache = Terragrunt::setting(&options, &["DOWNLOAD_DIR", "DOWNLOAD"]).map(PathBuf::from);
        let others =
            unit.dependencies.iter().filter_map(|other| other.module).flat_map(|id| &project.modules[id].units);
        let caches = others.chain([unit]).filter_map(|unit| match &unit.download_dir {
            DownloadDir::At(dir) => Some(dir.clone()),
            _ => None,
        });
        let borrowed = unit.borrowed_dependencies.iter().cloned();
        Ok(Some(Launcher {
            is_cache_unknown: unit.download_dir == DownloadDir::Unknown && given_cache.is_none(),
            download_dirs: caches.chain(given_cache).collect(),
            borrowed: borrowed.filter_map(|(name, block)| Some((name, serde_json::from_value(block).ok()?))).collect(),
            dir: unit.dir.clone(),
            terraform: find_binary(named, &unit.dir, &options)?,
            terragrunt: terragrunt.clone(),
            readings: Vec::new(),
            evaluated: None,
            is_binary_given: given.is_some(),
            module: project.modules[root].dir.clone(),
            source: match &unit.source {
                UnitSource::Local { dir, .. } => Some(dir.clone()),
                _ => None,
            },
            extent,
            stacks,
            files: unit.reads.clone(),
            label: project.relative(&unit.dir),
            options,
            outputs: self.outputs.clone(),
        }))
    }
}

impl Launcher {
    /// Has Terragrunt evaluate the unit as it is on disk, up to its backend. `secrets` gets those that come to light.
    pub fn evaluate(&mut self, secrets: &mut Secrets) -> Result<Evaluated, Error> {
        let _task = self.options.progress.task(format!("{}: terragrunt", self.label));
        let sandbox = self.copy(&Overlay::default())?;
        let (dir, options) = (sandbox.path_of(&self.dir), self.options_in(&sandbox));
        let mut responder = self.responder(&sandbox);
        let rendered = self.terragrunt.render(&self.place(&dir, &options), |call| responder.respond(call));
        secrets.extend(&responder.secrets);
        let rendered = rendered.map_err(|error| in_original(error, &responder.paths))?;
        self.learn(&rendered, &dir, &responder, secrets)?;

        // Mocks are often allowed for `plan` alone, and that starts with an `init` too.
        let has_mocks = self.readings.iter().any(|reading| reading.is_mocked);
        let mut run = self.start(&sandbox, if has_mocks { "plan" } else { "init" })?;
        let mut init = run.own_call(secrets)?;
        let workspace = rendered.plan_env_var("TF_WORKSPACE");
        init.env.extend(workspace.map(|name| ("TF_WORKSPACE".to_owned(), name.to_owned())));
        let backend = Arc::new(run.responder.backend(&init)?);
        if self.is_cache_unknown && backend.local_file(DEFAULT_WORKSPACE).is_some_and(|file| cache_of(&file).is_some())
        {
            let problem =
                "keeps its state under a `download_dir` that tfhop cannot work out. Set TG_DOWNLOAD_DIR to it";
            return Err(Error::unusable("The unit", problem));
        }
        Ok(Evaluated { backend, _run: run, _sandbox: sandbox })
    }

    fn learn(
        &mut self,
        rendered: &Rendered,
        copy: &Path,
        responder: &Responder,
        secrets: &mut Secrets,
    ) -> Result<(), Error> {
        let Responder { paths, served, .. } = responder;
        add_rendered_secrets(rendered, secrets);
        let binary = rendered.terraform_binary.as_deref().filter(|name| !name.is_empty() && !self.is_binary_given);
        if let Some(binary) = binary.map(|name| PathBuf::from(paths.in_message(name)))
            && which::which(&binary).ok().as_ref() != Some(&self.terraform.program)
        {
            self.terraform = find_binary(Some(binary), &self.dir, &self.options)?;
        }
        let generated = Vec::from_iter(rendered.generate.iter().flatten().map(|(_, file)| &file.contents));
        add_written_secrets(generated.iter().map(|text| text.as_bytes()), secrets);

        let own = list(copy).into_iter().flatten().map(|entry| entry.path());
        let files = own.chain(self.files.iter().cloned()).filter(|path| path.extension().is_some_and(|e| e == "hcl"));
        let text: String =
            files.filter_map(|path| Some(format!("{}\n", decode_lossy(&fs::read(path).ok()?)))).collect();
        let locate = |config_path: &Path| {
            let path = dunce::canonicalize(copy.join(config_path)).unwrap_or_else(|_| copy.join(config_path));
            let dir = if path.is_file() { path.parent().unwrap_or(&path) } else { &path };
            paths.original(dir).unwrap_or_else(|| dir.to_owned())
        };
        let mut blocks = Vec::from_iter(rendered.dependency.clone().into_iter().flatten());
        // A file's own path is the start of a relative `config_path`, and a render does not give that.
        let located = self.borrowed.iter().filter(|(_, block)| block.config_path.is_some());
        let in_locals = rendered.dependencies_in_locals();
        let is_in = |all: &[(String, DependencyBlock)], name: &String| all.iter().any(|(other, _)| other == name);
        let mut borrowed = Vec::from_iter(located.cloned());
        for more in [&in_locals, &self.borrowed] {
            borrowed.extend(Vec::from_iter(more.iter().filter(|(name, _)| !is_in(&borrowed, name)).cloned()));
        }
        blocks.extend(borrowed);
        self.readings = readings(&blocks, &text, served, locate);
        let source = rendered.terraform.as_ref().map(|block| &block.source);
        self.evaluated = Some(paths.in_message(&format!("{:?}", (source, rendered.inputs.to_string(), generated))));
        Ok(())
    }

    /// The user's files and directories that the unit hands to Terraform by their absolute paths. Every version of the
    /// code reads them as they are today.
    pub fn named_paths(&self) -> BTreeSet<PathBuf> {
        let (text, base) = (self.evaluated.as_deref().unwrap_or_default(), self.extent.base.to_string_lossy());
        let paths = text.match_indices(&*base).filter_map(|(at, _)| text[at..].split(['"', '\\', '\'']).next());
        paths
            .filter_map(|path| dunce::canonicalize(path).ok())
            .filter(|path| Some(path) != self.source.as_ref())
            .collect()
    }

    /// A private copy of this version of the code, with the stacks generated.
    pub fn copy(&self, code: &Overlay) -> Result<Sandbox, Error> {
        let sandbox = Sandbox::for_terragrunt(&self.extent, code)?;
        let (options, mut responder) = (self.options_in(&sandbox), self.responder(&sandbox));
        for stack in &self.stacks {
            let dir = sandbox.path_of(stack);
            self.terragrunt
                .generate_stack(&self.place(&dir, &options), |call| responder.respond(call))
                .map_err(|error| in_original(error, &responder.paths))?;
        }
        hooks::confine(&sandbox, &self.extent.base, &self.dir)?;
        Ok(sandbox)
    }

    /// Starts `init`, `validate` or `plan` in the copy.
    pub fn start(&self, sandbox: &Sandbox, command: &str) -> Result<UnitRun, Error> {
        let (dir, options) = (sandbox.path_of(&self.dir), self.options_in(sandbox));
        let mut responder = self.responder(sandbox);
        responder.is_lenient = command == "validate";
        Ok(UnitRun { launch: self.terragrunt.start(&self.place(&dir, &options), &[command])?, responder })
    }

    /// Adds the hidden modules of tfhop's own to a prepared directory, since Terragrunt copies no hidden file. Fails if
    /// it took the source from the user's tree, whose code is another version's.
    pub fn complete(&self, prepared: &Path, code: &Overlay) -> Result<(), Error> {
        for (path, bytes) in code.0.iter().filter_map(|(path, bytes)| Some((path, bytes.as_deref()?))) {
            let hidden =
                path.strip_prefix(&self.module).ok().filter(|rest| rest.to_string_lossy().starts_with(".tfhop-"));
            if let Some(copy) = hidden.map(|rest| prepared.join(rest)) {
                let written = copy.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&copy, bytes));
                written.map_err(Error::at(&copy))?;
            }
        }
        let Some(source) = &self.source else { return Ok(()) };
        for (path, wanted) in code.module_files(source).map_err(Error::at(source))? {
            let name = path.file_name().unwrap_or_default();
            let (used, on_disk) = (fs::read(prepared.join(name)).ok(), fs::read(&path).ok());
            if used.as_deref() != Some(&wanted[..]) && used == on_disk {
                let problem = "is the unit's source by a path that leads out of the rehearsal's copy. Name it by a \
                    relative path, or with `get_repo_root()`";
                return Err(Error::unusable(source.display(), problem));
            }
        }
        Ok(())
    }

    fn place<'a>(&'a self, dir: &'a Path, options: &'a Options) -> Place<'a> {
        Place { dir, cwd: existing(&self.dir), options }
    }

    fn responder(&self, sandbox: &Sandbox) -> Responder {
        let paths = CopiedPaths::new(sandbox, &self.dir);
        let mut responder =
            Responder::new(paths, &self.dir, &self.label, &self.terraform, &self.options, &self.outputs);
        responder.download_dirs.clone_from(&self.download_dirs);
        responder
    }

    /// A source that the environment redirects to the user's tree must come from the copy, which has the right code.
    fn options_in(&self, sandbox: &Sandbox) -> Options {
        let mut options = self.options.clone();
        let [original, copy] = [self.extent.base.clone(), sandbox.path_of(&self.extent.base)];
        for name in ["SOURCE", "SOURCE_MAP"].into_iter().flat_map(Terragrunt::variables) {
            let moved =
                options.env_var(&name).map(|text| text.replace(&*original.to_string_lossy(), &copy.to_string_lossy()));
            options.env.extend(moved.map(|text| (name, text)));
        }
        // Hooks and `run_cmd` may run git, which must not refresh the user's index.
        options.env.insert("GIT_OPTIONAL_LOCKS".to_owned(), "0".to_owned());
        options
    }
}

impl UnitRun {
    /// Lets the last command succeed, and waits for the unit's next one.
    pub fn next(&mut self, secrets: &mut Secrets) -> Result<WorkingDir, Error> {
        self.launch.answer(String::new())?;
        let call = self.own_call(secrets)?;
        self.responder.paths.restore_generated(&call.dir)?;
        Ok(WorkingDir { is_init: call.command() == "init", options: self.responder.options_for(&call), dir: call.dir })
    }

    fn own_call(&mut self, secrets: &mut Secrets) -> Result<Call, Error> {
        let found = self.serve_others().map_err(|error| in_original(error, &self.responder.paths));
        secrets.extend(&self.responder.secrets);
        let call = found?.ok_or_else(|| {
            let problem = "ran no command for this unit, as with `skip` or `exclude`. Leave it out with --exclude";
            Error::unusable("Terragrunt", problem)
        })?;
        add_given_secrets(&call.dir, &self.responder.options_for(&call), secrets);
        Ok(call)
    }

    fn serve_others(&mut self) -> Result<Option<Call>, Error> {
        loop {
            match self.launch.next_call()? {
                Some(call) if !self.responder.is_own(&call) => self.launch.answer(self.responder.respond(&call)?)?,
                own => return Ok(own),
            }
        }
    }
}

/// A hook may fail and print one of these before Terragrunt has passed it to any command.
fn add_rendered_secrets(rendered: &Rendered, secrets: &mut Secrets) {
    rendered.inputs.as_object().into_iter().flatten().for_each(|(name, value)| secrets.add_variable(name, value));
    secrets.add_named("locals", &rendered.locals);
    let Some(block) = &rendered.terraform else { return };
    secrets.add_given("source", &block.source.clone().into());
    for (name, text) in block.extra_arguments.iter().flatten().flat_map(|(_, extra)| extra.env_vars.iter().flatten()) {
        secrets.add_environment(name, text);
        name.strip_prefix("TF_VAR_").inspect(|name| secrets.add_variable(name, &text.as_str().into()));
    }
}

/// Without a name, Terragrunt prefers `tofu`.
fn find_binary(named: Option<PathBuf>, dir: &Path, options: &Options) -> Result<Terraform, Error> {
    Terraform::find(named.or_else(|| which::which("tofu").ok()).as_deref(), existing(dir), options.timeout)
}

fn existing(dir: &Path) -> &Path {
    dir.ancestors().find(|dir| dir.is_dir()).unwrap_or(dir)
}

fn in_original(error: Error, paths: &CopiedPaths) -> Error {
    match error {
        Error::Interrupted => error,
        _ => Error::Again(paths.in_message(&error.to_string())),
    }
}
