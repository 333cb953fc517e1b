//! A private directory from which Terraform reaches a root's backend, with none of the root's resources in it.

use std::fs;
use std::path::{Path, PathBuf};

use super::declaration::Settings;
use super::{Declaration, Error, LocalBackend, Options, STATE_FILES, Scratch, Variable};
use crate::base::paths::repository_root;
use crate::project::is_configuration;
use crate::project::lockfile::LOCK_FILE;

/// Outside a repository, a relative path may lead this far up.
const LEVELS_ABOVE: usize = 2;

#[derive(Debug)]
pub struct BackendDir {
    pub scratch: Scratch,
    /// It repeats the root's path, so that `../` and the directory's name mean what they do there.
    pub path: PathBuf,
}

impl BackendDir {
    /// Writes what the backend and the encryption of the state refer to, but no backend.
    pub fn new(root: &Path, declaration: &Declaration) -> Result<Self, Error> {
        let scratch = Scratch::new()?;
        let path = scratch.path_of(root);
        fs::create_dir_all(&path).map_err(Error::at(&path))?;
        for (name, content) in &declaration.values {
            scratch.write(path.join(name), content)?;
        }
        if declaration.uses_variables() {
            link_surroundings(&scratch, root);
        }
        Ok(Self { scratch, path })
    }

    /// Writes the backend, and returns the arguments for `init`. They name copies of files, since the root of a
    /// Terragrunt unit does not last.
    pub fn add_backend(
        &self,
        root: &Path,
        declaration: &Declaration,
        settings: &Settings,
        options: &Options,
    ) -> Result<Vec<String>, Error> {
        let mut arguments = self.add_block(declaration)?;
        for entry in options.all_backend_config() {
            let entry = if entry.contains('=') { entry } else { self.copy(&root.join(entry))?.display().to_string() };
            arguments.push(format!("-backend-config={entry}"));
        }
        // A key file that is named relative to the root is not there in the private directory.
        for (key, value) in settings {
            let names_file = ["_file", "_path", "_bundle", "credentials"].iter().any(|ending| key.ends_with(ending));
            let file = value.as_str().filter(|path| names_file && Path::new(path).is_relative());
            if let Some(file) = file.map(|path| root.join(path)).filter(|path| path.is_file()) {
                arguments.push(format!("-backend-config={key}={}", self.copy(&file)?.display()));
            }
        }
        Ok(arguments)
    }

    /// Like [`Self::add_backend`], with nothing but the block's own settings.
    pub fn add_block(&self, declaration: &Declaration) -> Result<Vec<String>, Error> {
        if let Some((name, content)) = &declaration.block {
            self.scratch.write(self.path.join(name), content)?;
        }
        self.init_arguments()
    }

    /// Like [`Self::add_backend`], for the local backend, whose paths must lead out of this directory.
    pub fn add_local_backend(&self, local: &LocalBackend) -> Result<Vec<String>, Error> {
        self.scratch.write(self.path.join("backend.tf"), local.to_hcl())?;
        self.init_arguments()
    }

    pub fn remove_backend(&self, declaration: &Declaration) -> Result<(), Error> {
        let mut files = declaration.block.iter().map(|(name, _)| self.path.join(name));
        files.try_for_each(|file| fs::remove_file(&file).map_err(Error::at(&file)))
    }

    /// The root's variables as arguments, in the order of their precedence.
    pub fn variables(&self, root: &Path, options: &Options) -> Result<Vec<String>, Error> {
        let copied = |variable| match variable {
            Variable::File(path) => self.copy(&path).map(|copy| Variable::File(copy).argument()),
            value => Ok(value.argument()),
        };
        options.effective_variables(root).into_iter().map(copied).collect()
    }

    fn init_arguments(&self) -> Result<Vec<String>, Error> {
        let no_providers = self.scratch.write("no-providers/.keep", "")?.with_file_name("");
        Ok(vec!["-input=false".into(), "-no-color".into(), format!("-plugin-dir={}", no_providers.display())])
    }

    /// The copy keeps the file's name, whose ending tells its syntax.
    fn copy(&self, file: &Path) -> Result<PathBuf, Error> {
        let bytes = fs::read(file).map_err(Error::at(file))?;
        let dir = tempfile::tempdir_in(self.scratch.path()).map_err(Error::at(file))?.keep();
        self.scratch.write(dir.join(file.file_name().unwrap_or_default()), bytes)
    }
}

/// Links what lies in and around the root, for a `file()` in a local. Where links are not allowed, that call fails and
/// names its file.
fn link_surroundings(scratch: &Scratch, root: &Path) {
    let repository = repository_root(root);
    let is_near = |(level, dir): &(usize, &Path)| *level <= LEVELS_ABOVE || dir.starts_with(&repository);
    for (_, dir) in root.ancestors().enumerate().take_while(is_near) {
        for path in fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let is_terraforms =
                is_configuration(&path) || STATE_FILES.iter().chain(&[LOCK_FILE]).any(|name| path.ends_with(name));
            if !(dir == root && is_terraforms) {
                let _ = Scratch::link(&path, &scratch.path_of(&path));
            }
        }
    }
}
