//! The opening steps of a command: open the store, load the project, and set Terraform up.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::project::settings::{Overrides, Settings};
use crate::project::{EntryModule, LoadOptions, Project};
use crate::rehearse::{RehearsalOptions, Target};
use crate::releases::Tools;
use crate::store::{self, Store};

/// Where a command works and how it runs Terraform, as the command line gives them.
pub struct Invocation {
    pub dir: PathBuf,
    /// Globs of files and directories to leave alone.
    pub exclude: Vec<String>,
    pub overrides: Overrides,
    /// How many roots to work on at once.
    pub jobs: Option<NonZeroUsize>,
    pub progress: Progress,
}

impl Invocation {
    /// Locks the store for a command that writes. Call it before [`Self::load`], since it may put files back.
    pub(super) fn lock_store(&self) -> Result<Store> {
        let store = Store::lock(&self.dir)?;
        match store.recovered() {
            Some(recovered) if store.left_edited_files() => return Err(Error::new(recovered)),
            Some(recovered) => self.progress.note(recovered),
            None => {}
        }
        Ok(store)
    }

    pub(super) fn load(&self) -> Result<(Project, Settings)> {
        let settings = Settings::load(&self.dir)?;
        let dir = dunce::canonicalize(&self.dir).map_err(|error| Error::io("open", &self.dir, error))?;
        let roots = settings.root_dirs()?;
        let data_dir = |root: &PathBuf| {
            let mut deployments = settings.deployments(root, &self.overrides).into_iter();
            Some((root.clone(), deployments.find_map(|mut one| one.env.remove("TF_DATA_DIR"))?.into()))
        };
        let data_dirs = roots.keys().filter_map(data_dir).collect();
        let options = LoadOptions {
            exclude: settings.exclusions(&dir, &self.exclude)?,
            roots,
            data_dirs,
            finds_outer_units: true,
            code: None,
        };
        let mut project = Project::load(&dir, &options).map_err(|error| Error::io("read", &self.dir, error))?;
        project.read_inputs(&settings, &self.overrides);
        store::require_whole(&project.modules, std::iter::empty())?;
        Ok((project, settings))
    }

    /// How to list and download modules: with the binary, environment and wrapper of the first root.
    pub(super) fn tools(&self, project: &Project, settings: &Settings) -> Tools {
        let dir = project.roots().next().map_or(&project.dir, |id| &project.modules[id].dir).clone();
        let deployment = settings.deployments(&dir, &self.overrides).swap_remove(0);
        Tools { options: self.setup(settings).options(&deployment), terraform: deployment.terraform, dir }
    }

    pub(super) fn setup<'a>(&self, settings: &'a Settings) -> RehearsalOptions<'a> {
        // Each root runs two plans at once, and a provider can take a gigabyte.
        let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
        let jobs = self.jobs.or(settings.jobs).map_or_else(cores, NonZeroUsize::get);
        RehearsalOptions::new(settings, self.overrides.clone(), &self.progress, jobs)
    }
}

/// The error for a directory without code. `what` is the kind of code that the command looked for.
pub fn no_code(project: &Project, what: &str) -> Error {
    let hint = match project.doubts.iter().map(|doubt| &doubt.finding).max_by_key(|finding| finding.kind) {
        Some(finding) => format!("{}:{}: {}", finding.file, finding.line, finding.message),
        None => "Name the directory that holds the .tf or terragrunt.hcl files, and check what is excluded.".to_owned(),
    };
    Error::new(format!("there is no {what} in {}", project.dir.display())).hint(hint)
}

/// One target for each deployment of the entry modules, with its state pulled.
pub fn open_targets<'a>(
    project: &Project,
    entry_modules: impl IntoIterator<Item = &'a EntryModule>,
    setup: &RehearsalOptions,
) -> Result<Vec<Target>> {
    Target::open_all(project, &Vec::from_iter(entry_modules.into_iter().map(|entry| entry.id)), setup)
}
