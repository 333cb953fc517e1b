//! A root's real state, reached from a private directory that holds only the backend. That needs no provider, and
//! works whatever the root's lock file and `.terraform` look like.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::json;

use super::declaration::Settings;
use super::{
    DEFAULT_WORKSPACE, Declaration, Error, Initialised, LocalBackend, Options, Scratch, Session, State, Terraform,
    Variable, json,
};
use crate::project::walk::is_json;
use crate::secrets::Secrets;

const NO_ARGUMENTS: &[&str] = &[];

/// A state that was read from a backend.
#[derive(Debug)]
pub struct Pulled {
    /// The state exactly as the backend returned it, for a backup.
    pub bytes: Vec<u8>,
    pub state: State,
}

#[derive(Debug)]
pub struct Backend {
    pub declaration: Declaration,
    /// The workspace that the user's own `terraform plan` would use.
    selected_workspace: String,
    /// `None` for any other kind of backend.
    local: Option<LocalBackend>,
    root: PathBuf,
    /// The block's settings, with `-backend-config` applied.
    pub given: Settings,
    /// The settings that are in effect; see [`Declaration::resolve`].
    settings: Settings,
    session: Session,
    scratch: Scratch,
    /// The arguments for `init`, if the private directory had to be written in advance.
    prepared: Option<Vec<String>>,
    /// The result of `init`. A failure is kept too, or each workspace would wait for it again.
    initialised: OnceLock<Result<(), String>>,
    workspaces: OnceLock<Vec<String>>,
}

impl Backend {
    /// Runs nothing yet. `label` names the root in progress messages.
    pub fn open(terraform: &Terraform, options: &Options, root: &Path, label: &str) -> Result<Self, Error> {
        let declaration = Declaration::read(root, terraform.flavor)?;
        let (given, settings) = declaration.resolve(root, options)?;

        let scratch = Scratch::new()?;
        let mut session = Session::new(terraform, options, label, scratch.path());
        session.cwd = root.to_owned();
        let stored = Initialised::read(&options.data_dir(root));
        for (key, value) in settings.iter().chain(stored.iter().flat_map(|stored| &stored.config)) {
            session.secrets.add_named(key, value);
        }
        Ok(Self {
            local: LocalBackend::of(root, &declaration, &settings),
            declaration,
            selected_workspace: options.selected_workspace(root),
            root: root.to_owned(),
            given,
            settings,
            session,
            scratch,
            prepared: None,
            initialised: OnceLock::new(),
            workspaces: OnceLock::new(),
        })
    }

    /// The backend of the directory that Terragrunt has `prepared` for a unit, which need not outlive this call. `used`
    /// are the directories that stand for it in the user's tree, the likeliest first.
    pub fn of_unit(
        terraform: &Terraform,
        options: &Options,
        prepared: &Path,
        unit: &Path,
        used: &[PathBuf],
        label: &str,
    ) -> Result<Self, Error> {
        let mut backend = Self::open(terraform, options, prepared, label)?;
        backend.local = backend.local.map(|local| local.of_unit(prepared, unit, used)).transpose()?;
        backend.selected_workspace = options.selected_workspace(used.first().map_or(unit, PathBuf::as_path));
        unit.ancestors().find(|dir| dir.is_dir()).unwrap_or(unit).clone_into(&mut backend.session.cwd);
        let keep = |file: PathBuf| {
            let bytes = fs::read(&file).map_err(Error::at(&file))?;
            backend.scratch.write(Path::new("files").join(file.iter().skip(1).collect::<PathBuf>()), bytes)
        };
        backend.prepared = Some(backend.prepare(&|file| keep(dunce::canonicalize(&file).unwrap_or(file)))?);
        Ok(backend)
    }

    /// The secrets among the backend's settings.
    pub fn secrets(&self) -> &Secrets {
        &self.session.secrets
    }

    /// Where the local backend keeps a workspace's state; `None` for any other backend.
    pub fn local_file(&self, workspace: &str) -> Option<PathBuf> {
        Some(self.local.as_ref()?.state_file(workspace))
    }

    /// Whether anything suggests that this workspace was deployed: a backend block, a workspace name, or a local state
    /// file or its backup.
    pub fn expects_state(&self, workspace: &str) -> bool {
        let has_traces = |file: PathBuf| file.exists() || file.with_added_extension("backup").exists();
        self.declaration.is_explicit()
            || workspace != DEFAULT_WORKSPACE
            || self.local_file(workspace).is_some_and(has_traces)
    }

    /// The workspace that `named` stands for. A `cloud` block can name one itself, which `init` then selects.
    pub fn resolve_workspace(&self, named: Option<&str>) -> Result<String, Error> {
        let name = named.unwrap_or(&self.selected_workspace);
        if self.declaration.kind == "cloud" && name == DEFAULT_WORKSPACE {
            let selected = fs::read_to_string(self.initialised_session(name)?.data_dir.join("environment"));
            return Ok(selected.map_or_else(|_| name.to_owned(), |selected| selected.trim().to_owned()));
        }
        Ok(name.to_owned())
    }

    pub fn workspaces(&self) -> Result<&[String], Error> {
        if let Some(known) = self.workspaces.get() {
            return Ok(known);
        }
        let names = self.local.as_ref().map_or_else(|| self.list_workspaces(), |local| Ok(local.workspaces()))?;
        Ok(self.workspaces.get_or_init(|| names))
    }

    fn list_workspaces(&self) -> Result<Vec<String>, Error> {
        let output = self.initialised_session(&self.selected_workspace)?.attempt("workspace list", NO_ARGUMENTS)?;
        if output.success {
            let listed = String::from_utf8_lossy(&output.stdout);
            let names = listed.lines().filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  ")));
            Ok(names.map(|name| name.trim().to_owned()).collect())
        } else if output.stderr.contains("not supported") {
            Ok(vec![DEFAULT_WORKSPACE.to_owned()])
        } else {
            Err(self.session.failure("workspace list", &output))
        }
    }

    /// Only reads, and takes no lock. `None` if the workspace has no state yet.
    pub fn pull(&self, workspace: &str) -> Result<Option<Pulled>, Error> {
        self.require_workspace(workspace)?;
        let (bytes, what) = match self.local_file(workspace) {
            Some(path) if !path.exists() => return Ok(None),
            Some(path) => (json::read(&path)?, path.display().to_string()),
            None => {
                let session = self.initialised_session(workspace)?;
                (session.run("state pull", NO_ARGUMENTS)?, format!("the state of workspace `{workspace}`"))
            }
        };
        if bytes.trim_ascii().is_empty() {
            return Ok(None);
        }
        let state = State::parse(&bytes, &what)?;
        // Some backends answer for a missing state with an empty one that has no lineage.
        Ok((!state.lineage.is_empty() || !state.resources.is_empty()).then_some(Pulled { bytes, state }))
    }

    /// Writes a state under the backend's lock. Without `force`, Terraform refuses another lineage, a lower serial, and
    /// other content at the same serial.
    pub fn push(&self, workspace: &str, state: &[u8], force: bool) -> Result<(), Error> {
        self.require_workspace(workspace)?;
        let file = self.scratch.write("pushed.json", state)?.display().to_string();
        let arguments = if force { vec!["-force", &file] } else { vec![file.as_str()] };
        self.initialised_session(workspace)?.run("state push", &arguments).map(drop)
    }

    /// Tries the state lock, and returns Terraform's error if it is held. Otherwise the lock is released at once, and
    /// nothing is written.
    pub fn lock_holder(&self, workspace: &str) -> Result<Option<String>, Error> {
        self.require_workspace(workspace)?;
        let output =
            self.initialised_session(workspace)?.attempt("state rm", &["-no-color", "-dry-run", "tfhop_lock.probe"])?;
        Ok(output.stderr.contains("acquiring the state lock").then(|| self.secrets().scrub(output.stderr.trim())))
    }

    /// Fails if the workspace does not exist. Several backends would create it on first use.
    fn require_workspace(&self, workspace: &str) -> Result<(), Error> {
        if self.local.is_none() {
            self.initialised_session(workspace)?;
        }
        if workspace == DEFAULT_WORKSPACE || self.workspaces()?.iter().any(|known| known == workspace) {
            return Ok(());
        }
        Err(Error::NoWorkspace { name: workspace.to_owned(), known: self.workspaces()?.to_vec() })
    }

    /// A session for the workspace. The first call runs `init`.
    fn initialised_session(&self, workspace: &str) -> Result<Session, Error> {
        match self.initialised.get() {
            Some(Ok(())) => {}
            Some(Err(failure)) => return Err(Error::Again(failure.clone())),
            None => {
                let result = self.init(workspace);
                // A backend with named workspaces is initialised for one of them, so `init` may work for another.
                if matches!(result, Ok(()) | Err(Error::TimedOut { .. })) || !self.has_named_workspaces() {
                    self.initialised.get_or_init(|| result.as_ref().map(|&()| ()).map_err(ToString::to_string));
                }
                result?;
            }
        }
        Ok(Session { workspace: workspace.to_owned(), ..self.session.clone() })
    }

    /// Whether the backend may have no default workspace.
    fn has_named_workspaces(&self) -> bool {
        matches!(self.declaration.kind.as_str(), "cloud" | "remote")
    }

    fn init(&self, workspace: &str) -> Result<(), Error> {
        let mut session = self.session.clone();
        if self.has_named_workspaces() {
            workspace.clone_into(&mut session.workspace);
        }
        let arguments = self.prepared.clone().map_or_else(|| self.prepare(&Ok), Ok)?;

        // Without flags, Terraform keeps the settings of the last `init` as long as the block is unchanged.
        let stored = session.options.data_dir(&self.root);
        let reusable = Initialised::read(&stored).is_some_and(|stored| stored.kind == self.declaration.kind);
        if reusable && self.local.is_none() && !arguments.iter().any(|argument| argument.starts_with("-backend-config"))
        {
            let (from, copy) = (stored.join(Initialised::FILE), session.data_dir.join(Initialised::FILE));
            self.scratch.write(&copy, fs::read(&from).map_err(Error::at(&from))?)?;
            match init_backend(&session, &arguments) {
                Err(Error::Failed { .. }) => fs::remove_file(&copy).map_err(Error::at(&copy))?,
                result => return result,
            }
        }
        init_backend(&session, &arguments)
    }

    /// Writes the private directory's files, and returns the arguments for `init`. `keep` says where `init` will find a
    /// file that they name.
    fn prepare(&self, keep: &dyn Fn(PathBuf) -> Result<PathBuf, Error>) -> Result<Vec<String>, Error> {
        let options = &self.session.options;
        let no_providers = self.scratch.write("no-providers/.keep", "")?.with_file_name("");
        let mut arguments = ["-input=false", "-no-color"].map(String::from).to_vec();
        arguments.push(format!("-plugin-dir={}", no_providers.display()));
        if let Some(local) = &self.local {
            self.scratch.write("backend.tf", local.to_hcl())?;
            return Ok(arguments);
        }
        for (name, content) in &self.declaration.files {
            self.scratch.write(name, content)?;
        }
        for entry in options.all_backend_config() {
            let entry = if entry.contains('=') { entry } else { keep(self.root.join(entry))?.display().to_string() };
            arguments.push(format!("-backend-config={entry}"));
        }
        // A key file that is named relative to the root is not there in the private directory.
        for (key, value) in &self.settings {
            let names_file = ["_file", "_path", "_bundle", "credentials"].iter().any(|ending| key.ends_with(ending));
            let file = value.as_str().filter(|path| names_file && Path::new(path).is_relative());
            if let Some(file) = file.map(|path| self.root.join(path)).filter(|path| path.is_file()) {
                arguments.push(format!("-backend-config={key}={}", keep(file)?.display()));
            }
        }
        if self.declaration.uses_variables() {
            self.copy_variables()?;
        }
        Ok(arguments)
    }

    /// Writes the variables as `.auto.tfvars` files, named in the order of their precedence.
    fn copy_variables(&self) -> Result<(), Error> {
        for (at, variable) in self.session.options.effective_variables(&self.root).into_iter().enumerate() {
            let (content, json) = match variable {
                Variable::File(path) => (fs::read(&path).map_err(Error::at(&path))?, is_json(&path)),
                Variable::Value(pair) => {
                    let (name, value) = pair.split_once('=').unwrap_or((&pair, ""));
                    (json!({ name: value }).to_string().into_bytes(), true)
                }
            };
            self.scratch.write(format!("{at:04}.auto.tfvars{}", if json { ".json" } else { "" }), content)?;
        }
        Ok(())
    }
}

/// Once the backend is set up, `init` goes on to install the providers that the state names. It is given an empty
/// plugin directory, so a failure of that step is expected.
fn init_backend(session: &Session, arguments: &[String]) -> Result<(), Error> {
    let output = session.attempt("init", arguments)?;
    let only_providers = ["Failed to query available provider packages", "Invalid legacy provider address"];
    if output.success || only_providers.iter().any(|summary| output.stderr.contains(summary)) {
        return Ok(());
    }
    Err(session.failure("init", &output))
}
