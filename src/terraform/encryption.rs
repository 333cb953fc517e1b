//! Encrypts and decrypts a state as OpenTofu does for a root. OpenTofu does the work, so tfhop never handles a key.

use std::fs;
use std::path::{Path, PathBuf};

use super::backend_dir::BackendDir;
use super::{Declaration, Error, LocalBackend, Session, State};

/// A root's encryption, applied to a state file in a directory that has no backend.
pub struct Encryption {
    dir: BackendDir,
    session: Session,
    file: PathBuf,
}

impl Encryption {
    /// `session` has the root's variables and the state's workspace.
    pub(super) fn new(root: &Path, declaration: &Declaration, session: Session) -> Result<Self, Error> {
        let dir = BackendDir::new(root, declaration)?;
        let file = LocalBackend::new(&dir.path, &Default::default()).state_file(&session.workspace);
        let session = Session { dir: dir.path.clone(), data_dir: dir.scratch.path().join("data"), ..session };
        Ok(Self { dir, session, file })
    }

    /// Gives `state` back as it is if nothing encrypts it after all.
    pub fn encrypt(self, state: &[u8]) -> Result<Vec<u8>, Error> {
        self.session.run("state push", &[self.dir.scratch.write("state.json", state)?])?;
        let stored = fs::read(&self.file).map_err(Error::at(&self.file))?;
        Ok(if State::is_encrypted(&stored) { stored } else { state.to_owned() })
    }

    pub fn decrypt(self, stored: &[u8]) -> Result<Vec<u8>, Error> {
        self.dir.scratch.write(&self.file, stored)?;
        self.session.run("state pull", &[""; 0])
    }
}
