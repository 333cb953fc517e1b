//! The files that units share, each read and parsed once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::project::call_graph::SourceFile;
use crate::project::module::Reader;

pub struct Files<'a> {
    pub reader: &'a Reader<'a>,
    read: Mutex<HashMap<PathBuf, Arc<SourceFile>>>,
}

impl<'a> Files<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self { reader, read: Mutex::default() }
    }

    /// `None` if there is no such file.
    pub fn get(&self, path: &Path) -> Option<Arc<SourceFile>> {
        self.once(path, || path.is_file().then(|| self.reader.file(path)))
    }

    /// The file under this name, which `make` gives the first time.
    pub fn once(&self, name: &Path, make: impl FnOnce() -> Option<SourceFile>) -> Option<Arc<SourceFile>> {
        let read = || self.read.lock().unwrap_or_else(PoisonError::into_inner);
        let known = read().get(name).cloned();
        known.or_else(|| {
            let made = Arc::new(make()?);
            Some(read().entry(name.to_owned()).or_insert(made).clone())
        })
    }
}
