//! A root's real state, reached from a private directory that holds only the backend. That needs no provider, and
//! works whatever the root's lock file and `.terraform` look like.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::json;

use super::backend_dir::BackendDir;
use super::declaration::Settings;
use super::{
    DEFAULT_WORKSPACE, Declaration, Encryption, Error, Hosted, Initialised, LocalBackend, Options, Session, State,
    Terraform, json,
};
use crate::hcl::quote;
use crate::secrets::Secrets;

const NO_ARGUMENTS: &[&str] = &[];
/// The `init` of these backends stores an empty state where it finds none, and no command can look first.
const CREATING_KINDS: [&str; 3] = ["azurerm", "gcs", "kubernetes"];

/// A state that was read from a backend.
#[derive(Debug)]
pub struct Pulled {
    /// The state exactly as the backend returned it, which is decrypted.
    pub bytes: Vec<u8>,
    pub state: State,
}

#[derive(Debug)]
pub struct Backend {
    pub declaration: Declaration,
    /// The workspace that the user's own `terraform plan` would use.
    selected_workspace: String,
    /// Each is `None` for any other kind of backend.
    local: Option<LocalBackend>,
    pub hosted: Option<Hosted>,
    root: PathBuf,
    /// The block's settings, with `-backend-config` applied.
    pub given: Settings,
    session: Session,
    dir: BackendDir,
    init_arguments: Vec<String>,
    /// The result of `init`. A failure is kept too, or each workspace would wait for it again.
    initialised: OnceLock<Result<(), String>>,
    workspaces: OnceLock<Vec<String>>,
}

impl Backend {
    /// `label` names the root in progress messages, and `secrets` are those of its variables.
    pub fn open(
        terraform: &Terraform,
        options: &Options,
        root: &Path,
        label: &str,
        secrets: &Secrets,
    ) -> Result<Self, Error> {
        Self::open_with(terraform, options, root, label, secrets, Ok)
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
        secrets: &Secrets,
    ) -> Result<Self, Error> {
        let locate = |local: LocalBackend| local.of_unit(prepared, unit, used);
        let mut backend = Self::open_with(terraform, options, prepared, label, secrets, locate)?;
        backend.selected_workspace = options.selected_workspace(used.first().map_or(unit, PathBuf::as_path));
        unit.ancestors().find(|dir| dir.is_dir()).unwrap_or(unit).clone_into(&mut backend.session.cwd);
        Ok(backend)
    }

    /// `locate` says where the local backend's files really are.
    fn open_with(
        terraform: &Terraform,
        options: &Options,
        root: &Path,
        label: &str,
        secrets: &Secrets,
        locate: impl Fn(LocalBackend) -> Result<LocalBackend, Error>,
    ) -> Result<Self, Error> {
        // A wrapper may set the variable, as `sops exec-env` does.
        let is_encrypted = options.env_var("TF_ENCRYPTION").is_some() || !options.wrapper.is_empty();
        let declaration =
            Declaration::read(root, terraform.flavor)?.with_values(root, terraform.flavor, is_encrypted)?;
        let (given, mut settings) = declaration.resolve(root, options)?;

        let dir = BackendDir::new(root, &declaration)?;
        let mut session = Session::new(terraform, options, label, &dir.path);
        (session.cwd, session.data_dir) = (root.to_owned(), dir.scratch.path().join("data"));
        if declaration.uses_variables() {
            session.early_variables = dir.variables(root, options)?;
            session.secrets.extend(secrets);
        }
        let stored = Initialised::read(&options.data_dir(root));
        for (key, value) in settings.iter().chain(stored.iter().flat_map(|stored| &stored.config)) {
            session.secrets.add_named(key, value);
        }
        // The local backend's paths and the names of hosted workspaces are needed before the real `init`, and only
        // OpenTofu can work them out.
        let evaluate = |local: &Declaration, arguments: Vec<String>| {
            let probe = Session { data_dir: dir.scratch.path().join("evaluated"), ..session.clone() };
            init_backend(&probe, &arguments)?;
            dir.remove_backend(local)?;
            Ok::<_, Error>(Initialised::read(&probe.data_dir).map(|evaluated| evaluated.config))
        };
        if declaration.kind == "local" && declaration.has_expressions() {
            let arguments = dir.add_backend(root, &declaration, &settings, options)?;
            settings = evaluate(&declaration, arguments)?.unwrap_or(settings);
        } else if let Some((key, local)) = &declaration.computed_workspaces
            && declaration.uses_variables()
            && given.get("workspaces") == declaration.settings.get("workspaces")
            && let Some(evaluated) = evaluate(local, dir.add_block(local)?)?
        {
            settings.insert("workspaces".to_owned(), json!({ *key: evaluated.get("path") }));
        }
        let local = LocalBackend::of(root, &declaration, &settings).map(locate).transpose()?;
        Ok(Self {
            init_arguments: match &local {
                Some(local) => dir.add_local_backend(local)?,
                None => dir.add_backend(root, &declaration, &settings, options)?,
            },
            local,
            hosted: Hosted::of(&declaration.kind, &settings),
            declaration,
            selected_workspace: options.selected_workspace(root),
            root: root.to_owned(),
            given,
            session,
            dir,
            initialised: OnceLock::new(),
            workspaces: OnceLock::new(),
        })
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

    /// A sentence, with a space in front, for a message about a missing state. It is empty for most backends.
    pub fn creation_warning(&self) -> String {
        let kind = &self.declaration.kind;
        let warning = format!(
            " The {kind} backend stores an empty state where `init` finds none. If a setting is mistyped, one now lies \
             at the mistyped place, and you can delete it."
        );
        if CREATING_KINDS.contains(&kind.as_str()) { warning } else { String::new() }
    }

    /// `None` if the root's state is not encrypted.
    pub fn encryption(&self, workspace: &str) -> Result<Option<Encryption>, Error> {
        let session = || Session { workspace: workspace.to_owned(), ..self.session.clone() };
        self.declaration.is_encrypted.then(|| Encryption::new(&self.root, &self.declaration, session())).transpose()
    }

    /// The workspace that `named` stands for, as [`Self::workspaces`] spells it.
    pub fn resolve_workspace(&self, named: Option<&str>) -> Result<String, Error> {
        let name = named.unwrap_or(self.selected_workspace());
        let Some(hosted) = &self.hosted else { return Ok(name.to_owned()) };
        match hosted.listed_name(name) {
            DEFAULT_WORKSPACE if !hosted.has_default_workspace() => match self.workspaces()? {
                // `init` selects the only one too.
                [only] => Ok(only.clone()),
                _ => Ok(name.to_owned()),
            },
            listed => Ok(listed.to_owned()),
        }
    }

    /// A `cloud` block that names its workspace selects it, whatever an earlier `init` has left.
    fn selected_workspace(&self) -> &str {
        if let Some(Hosted::Cloud(Some(name))) = &self.hosted { name } else { &self.selected_workspace }
    }

    pub fn workspaces(&self) -> Result<&[String], Error> {
        if let Some(known) = self.workspaces.get() {
            return Ok(known);
        }
        let names = match &self.local {
            Some(local) => local.workspaces(),
            None => list_workspaces(&self.initialised_session(self.selected_workspace())?)?,
        };
        Ok(self.workspaces.get_or_init(|| names))
    }

    /// Only reads, and takes no lock. `None` if the workspace has no state yet.
    pub fn pull(&self, workspace: &str) -> Result<Option<Pulled>, Error> {
        self.require_workspace(workspace)?;
        let (bytes, what) = match self.local_file(workspace) {
            Some(path) if !path.exists() => return Ok(None),
            Some(path) if !self.declaration.is_encrypted => (json::read(&path)?, path.display().to_string()),
            _ => {
                let session = self.initialised_session(workspace)?;
                (session.run("state pull", NO_ARGUMENTS)?, format!("the state of workspace `{workspace}`"))
            }
        };
        if bytes.trim_ascii().is_empty() {
            return Ok(None);
        }
        let state = State::parse(&bytes, &what)?;
        // For a missing state, some backends answer with an empty one that has no lineage, and some have just made one.
        let is_new = CREATING_KINDS.contains(&self.declaration.kind.as_str()) && state.serial <= 1;
        let is_blank = state.resources.is_empty() && state.outputs().is_empty();
        Ok((!(is_blank && (is_new || state.lineage.is_empty()))).then_some(Pulled { bytes, state }))
    }

    /// Writes a state under the backend's lock. Terraform refuses another lineage, a lower serial, and other content at
    /// the same serial.
    pub fn push(&self, workspace: &str, state: &[u8], ignore_remote_version: bool) -> Result<(), Error> {
        self.require_workspace(workspace)?;
        let file = self.dir.scratch.write("pushed.json", state)?.display().to_string();
        let flag = ignore_remote_version.then_some("-ignore-remote-version");
        let arguments = Vec::from_iter(["-no-color"].into_iter().chain(flag).chain([file.as_str()]));
        self.initialised_session(workspace)?.run("state push", &arguments).map(drop)
    }

    /// Tries the state lock, and returns Terraform's error if it is held. Otherwise the lock is released at once, and
    /// nothing is written.
    pub fn lock_holder(&self, workspace: &str) -> Result<Option<String>, Error> {
        self.require_workspace(workspace)?;
        let flag = self.hosted.as_ref().map(|_| "-ignore-remote-version");
        let arguments = Vec::from_iter(flag.into_iter().chain(["-no-color", "-dry-run", "tfhop_lock.probe"]));
        let output = self.initialised_session(workspace)?.attempt("state rm", &arguments)?;
        Ok(output.stderr.contains("acquiring the state lock").then(|| self.secrets().scrub(output.stderr.trim())))
    }

    /// Fails if the workspace does not exist. Several backends would create it on first use.
    fn require_workspace(&self, workspace: &str) -> Result<(), Error> {
        if self.local.is_none() {
            self.initialised_session(workspace)?;
        }
        let is_default =
            workspace == DEFAULT_WORKSPACE && self.hosted.as_ref().is_none_or(Hosted::has_default_workspace);
        if is_default || self.workspaces()?.iter().any(|known| known == workspace) {
            return Ok(());
        }
        let known = self.workspaces()?.to_vec();
        // With other workspaces in it, the place was not mistyped.
        let warning = if known.len() == 1 { self.creation_warning() } else { String::new() };
        Err(Error::NoWorkspace { name: workspace.to_owned(), known, warning })
    }

    /// A session for the workspace. The first call runs `init`.
    fn initialised_session(&self, workspace: &str) -> Result<Session, Error> {
        let workspace = self.hosted.as_ref().map_or(workspace, |hosted| hosted.listed_name(workspace));
        if let Some(Hosted::Cloud(Some(name))) = &self.hosted
            && name != workspace
        {
            let problem = format!("is not the one that the `cloud` block names, which is `{name}`");
            return Err(Error::unusable(format!("workspace `{workspace}`"), problem));
        }
        let session = Session { workspace: workspace.to_owned(), ..self.session.clone() };
        match self.initialised.get() {
            Some(Ok(())) => {}
            Some(Err(failure)) => return Err(Error::Again(failure.clone())),
            None => {
                // A `cloud` block creates a workspace that is missing, unless the environment names it. Other backends
                // create the one that the environment names.
                let is_cloud = matches!(self.hosted, Some(Hosted::Cloud(_)));
                let result = self.init(if is_cloud { &session } else { &self.session });
                if matches!(result, Ok(()) | Err(Error::TimedOut { .. })) || !is_cloud {
                    self.initialised.get_or_init(|| result.as_ref().map(|&()| ()).map_err(ToString::to_string));
                }
                result?;
            }
        }
        Ok(session)
    }

    fn init(&self, session: &Session) -> Result<(), Error> {
        let arguments = &self.init_arguments;
        if let Some(Hosted::RemoteName(name)) = &self.hosted {
            self.require_remote_workspace(name)?;
        }
        // Without flags, Terraform keeps the settings of the last `init` as long as the block is unchanged.
        if !arguments.iter().any(|argument| argument.starts_with("-backend-config")) && self.reuse_init(session)? {
            match init_backend(session, arguments) {
                Err(Error::Failed { .. }) => {
                    fs::remove_dir_all(&session.data_dir).map_err(Error::at(&session.data_dir))?;
                }
                result => return result,
            }
        }
        init_backend(session, arguments)
    }

    fn has_earlier_init(&self) -> bool {
        let stored = Initialised::read(&self.session.options.data_dir(&self.root));
        stored.is_some_and(|stored| stored.kind == self.declaration.kind)
    }

    /// Copies what the user's last `init` stored for this kind of backend, and returns whether there was any.
    fn reuse_init(&self, session: &Session) -> Result<bool, Error> {
        if self.local.is_some() || !self.has_earlier_init() {
            return Ok(false);
        }
        let from = session.options.data_dir(&self.root).join(Initialised::FILE);
        self.dir.scratch.write(session.data_dir.join(Initialised::FILE), fs::read(&from).map_err(Error::at(&from))?)?;
        Ok(true)
    }

    /// The `remote` backend creates the workspace that it names. With a prefix in place of the name, it only lists.
    fn require_remote_workspace(&self, name: &str) -> Result<(), Error> {
        let settings = self.dir.scratch.write("probe.hcl", format!("workspaces {{ prefix = {} }}\n", quote(name)))?;
        let probe = Session { data_dir: self.dir.scratch.path().join("probe"), ..self.session.clone() };
        let arguments = [&self.init_arguments[..], &[format!("-backend-config={}", settings.display())]].concat();
        // Where the other settings come from an earlier `init`, that has already met the workspace.
        let known = match init_backend(&probe, &arguments) {
            Err(Error::Failed { .. }) if self.has_earlier_init() => return Ok(()),
            result => result.and_then(|()| list_workspaces(&probe))?,
        };
        // The list leaves the prefix out.
        if known.iter().any(String::is_empty) {
            return Ok(());
        }
        Err(Error::unusable(format!("workspace `{name}`"), "does not exist, or the token may not see it"))
    }
}

fn list_workspaces(session: &Session) -> Result<Vec<String>, Error> {
    let output = session.attempt("workspace list", NO_ARGUMENTS)?;
    if output.success {
        let listed = String::from_utf8_lossy(&output.stdout);
        let names = listed.lines().filter_map(|line| line.strip_prefix("* ").or(line.strip_prefix("  ")));
        Ok(names.map(|name| name.trim().to_owned()).collect())
    } else if output.stderr.contains("not supported") {
        Ok(vec![DEFAULT_WORKSPACE.to_owned()])
    } else {
        Err(session.failure("workspace list", &output))
    }
}

/// Succeeds once the backend is set up. `init` goes on to select a workspace, and to install the providers that the
/// state names from an empty directory, so a failure of those steps is expected.
fn init_backend(session: &Session, arguments: &[String]) -> Result<(), Error> {
    let output = session.attempt("init", arguments)?;
    let later_steps = [
        "Failed to query available provider packages",
        "Invalid legacy provider address",
        "Currently selected workspace",
        "No existing workspaces",
    ];
    let is_set_up = later_steps.iter().any(|summary| output.stderr.contains(summary))
        && Initialised::read(&session.data_dir).is_some();
    if output.success || is_set_up { Ok(()) } else { Err(session.failure("init", &output)) }
}
