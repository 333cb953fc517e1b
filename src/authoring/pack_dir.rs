//! The directory of a pack that `rules new` or `rules draft` writes into.

use std::path::{Path, PathBuf};
use std::{fs, io};

use semver::Version;

use super::rule_text::quote;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::model::provider_address::type_of;
use crate::model::{ModuleSource, is_plain_name};
use crate::rules::files::{PACK_FILE, SHIPPED, directory_of, holds_packs};
use crate::rules::{Library, LoadError, Pack, is_module};

/// Where a pack is, or is going to be.
pub struct PackDir {
    pub dir: PathBuf,
    pub provider: String,
    pub address: String,
    pub major: u64,
    library: Library,
}

impl PackDir {
    /// `root` holds a directory for each provider. `provider` is a name that a pack knows, or an address.
    pub fn locate(root: &Path, provider: &str, major: u64) -> Result<Self> {
        let library = Library::open(holds_packs(root).then(|| root.to_owned()).as_slice())?;
        let known = library.find(provider);
        let address = match known {
            Some(known) => known.addresses[0].clone(),
            None if provider.contains('/') => provider.to_lowercase(),
            None => format!("hashicorp/{}", provider.to_lowercase()),
        };
        let name = known.map_or(type_of(&address), |known| &known.name).to_owned();
        if !is_plain_name(&name) {
            return Err(Error::new(format!("`{provider}` is not a provider")).hint("Write NAME or NAMESPACE/NAME."));
        }
        let existing = known.and_then(|known| known.packs.iter().find(|pack| pack.header.major == major)?.dir.clone());
        let dir = existing.unwrap_or_else(|| root.join(&name).join(format!("v{major}")));
        Ok(Self { dir, provider: name, address, major, library })
    }

    /// A module's own repository keeps its packs right in `root`, which is then named as callers look for it.
    pub fn locate_module(root: &Path, address: &str, major: u64) -> Result<Self> {
        let library = Library::open(holds_packs(root).then(|| root.to_owned()).as_slice())?;
        let Some(ModuleSource { package, .. }) = ModuleSource::parse(address) else {
            return Err(Error::new(format!("`{address}` is not a module"))
                .hint("Write NAMESPACE/NAME/SYSTEM, or a git source."));
        };
        let known = library.module(&package);
        let name = known.map_or(package, |known| known.name.clone());
        let existing = known.and_then(|known| known.packs.iter().find(|pack| pack.header.major == major)?.dir.clone());
        let parent = if root.ends_with(SHIPPED) { root.to_owned() } else { root.join(directory_of(&name)) };
        let dir = existing.unwrap_or_else(|| parent.join(format!("v{major}")));
        Ok(Self { dir, provider: name.clone(), address: name, major, library })
    }

    /// This pack as it is in its directory, after the provider's earlier packs that are on disk.
    pub fn packs(&self) -> Result<Vec<Pack>> {
        let Some(summary) = self.library.named(&self.provider) else { return Ok(Vec::new()) };
        let mut packs = Vec::new();
        let on_disk = Library::only(self.dir.join(PACK_FILE).exists().then(|| self.dir.clone()).as_slice())?;
        let own = on_disk.all().flat_map(|provider| &provider.packs);
        let earlier = summary.packs.iter().filter(|pack| pack.header.major < self.major && pack.dir.is_some());
        for source in earlier.chain(own) {
            let (pack, problems) = source.load(false);
            if !problems.is_empty() {
                return Err(LoadError(problems).into());
            }
            packs.push(pack);
        }
        Ok(packs)
    }

    /// Writes `pack.toml` unless it exists.
    pub fn create(&self, versions: Option<(&Version, &Version)>) -> Result<()> {
        if self.dir.join(PACK_FILE).exists() {
            return Ok(());
        }
        let versions = versions.map(|(from, to)| format!("from = \"{from}\"\nto = \"{to}\"\n")).unwrap_or_default();
        let (provider, address) = (quote(&self.provider), quote(&self.address));
        let names = match is_module(&self.provider) {
            true => format!("module = {provider}"),
            false => format!("provider = {provider}\naddresses = [{address}]"),
        };
        self.write(PACK_FILE, &format!("format = 1\n{names}\n{versions}"))
    }

    /// Replaces the file in one step, so that an edited one is never left half written.
    pub fn write(&self, name: &str, content: &str) -> Result<()> {
        let path = self.dir.join(name);
        let temporary = path.with_file_name(".tfhop-new");
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.dir))?;
            _ = fs::remove_file(&temporary);
            fs::write(&temporary, content).and_then(|()| fs::rename(&temporary, &path))
        };
        write().map_err(|error| Error::io("write", &path, error))
    }

    /// `preamble` starts the file if it is new.
    pub fn append(&self, name: &str, preamble: &str, addition: &str) -> Result<()> {
        let path = self.dir.join(name);
        let old = match fs::read(&path) {
            Ok(bytes) => text::decode(&bytes).ok_or_else(|| Error::io("read", &path, "not text"))?.into_owned(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => preamble.to_owned(),
            Err(error) => return Err(Error::io("read", &path, error)),
        };
        let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        let addition = format!("{gap}{}", if old.is_empty() { addition.trim_start() } else { addition });
        let line_end = if old.contains("\r\n") { "\r\n" } else { "\n" };
        self.write(name, &(old + &addition.replace('\n', line_end)))
    }
}
