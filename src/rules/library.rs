//! The packs that are available, embedded and in `--rules` directories.
//! Their rules are loaded only when a run needs them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use semver::Version;

use super::files::{self, PACK_FILE, PackFiles, SHIPPED};
use super::load::{self, RuleText};
use super::{Dependency, LoadError, Origin, Pack, Problem, Releases, changes, is_module, releases, suggest};
use crate::model::provider_address::{short, type_of};

/// Every pack that is available. Opening the library reads only each `pack.toml`.
#[derive(Debug, Default)]
pub struct Library {
    providers: BTreeMap<String, Summary>,
    modules: BTreeMap<String, Summary>,
}

/// A provider or module whose rules are not loaded yet.
#[derive(Debug, Default)]
pub struct Summary {
    pub name: String,
    pub addresses: Vec<String>,
    /// Oldest first.
    pub packs: Vec<PackSource>,
}

/// A pack whose rules are not loaded yet.
#[derive(Debug)]
pub struct PackSource {
    pub provider: String,
    /// What `pack.toml` says. It has no rules or changes.
    pub header: Pack,
    /// The last `--rules` directory that holds this pack.
    pub dir: Option<PathBuf>,
    files: PackFiles,
}

impl Library {
    /// The embedded packs, then `dirs`: each a rules root, a provider's directory or one pack. A later file replaces
    /// a pack's file of the same name, and a later rule one of the same id.
    pub fn open(dirs: &[PathBuf]) -> Result<Self, LoadError> {
        let mut library = Self::default();
        for ((_, major), files) in files::embedded_packs() {
            library.add(major, None, files, None)?;
        }
        library.with(dirs)
    }

    /// The packs of `dirs` alone.
    pub fn only(dirs: &[PathBuf]) -> Result<Self, LoadError> {
        Self::default().with(dirs)
    }

    /// Sorted by name.
    pub fn providers(&self) -> impl Iterator<Item = &Summary> {
        self.providers.values()
    }

    /// By name (`google`), or by any of its addresses or their types (`hashicorp/google-beta`, `google-beta`).
    pub fn find(&self, name: &str) -> Option<&Summary> {
        let name = name.to_lowercase();
        let fits = |address: &String| *address == name || type_of(address) == name;
        self.providers.get(&name).or_else(|| self.providers().find(|provider| provider.addresses.iter().any(fits)))
    }

    /// The providers, then the modules.
    pub fn all(&self) -> impl Iterator<Item = &Summary> {
        self.providers.values().chain(self.modules.values())
    }

    /// By any of its addresses.
    pub fn module(&self, address: &str) -> Option<&Summary> {
        let address = address.to_lowercase();
        self.modules.values().find(|module| module.addresses.iter().any(|known| known == short(&address)))
    }

    /// A provider or a module.
    pub fn named(&self, name: &str) -> Option<&Summary> {
        self.find(name).or_else(|| self.module(name))
    }

    /// Adds the packs in a module's own package, for the majors that have none. They can only be about that module.
    pub fn add_shipped(&mut self, address: &str, package: &Path) -> Result<(), LoadError> {
        let name = self.module(address).map_or_else(|| address.to_lowercase(), |known| known.name.clone());
        for (major, files) in files::shipped_packs(&package.join(SHIPPED))? {
            if !self.module(address).is_some_and(|known| known.packs.iter().any(|pack| pack.header.major == major)) {
                self.add(major, Some(package.join(SHIPPED).join(format!("v{major}"))), files, Some(&name))?;
            }
        }
        Ok(())
    }

    fn with(mut self, dirs: &[PathBuf]) -> Result<Self, LoadError> {
        for (dir, layer) in dirs.iter().zip(1..) {
            let packs = files::find_packs(dir)?;
            if packs.is_empty() {
                let advice = "name a directory with <provider>/v<major>/pack.toml in it, or one such pack";
                return Err(Origin::of_path(dir).problem("there is no rule pack here", advice).into());
            }
            for (major, dir) in packs {
                let files = files::pack_on_disk(&dir, layer)?;
                self.add(major, Some(dir), files, None)?;
            }
        }
        Ok(self)
    }

    /// Adds a pack, or lays its files over those of the known pack with the same name and major.
    fn add(
        &mut self,
        major: u64,
        dir: Option<PathBuf>,
        mut files: PackFiles,
        shipped_in: Option<&str>,
    ) -> Result<(), Problem> {
        files.retain(|name, _| name.ends_with(".toml") || name == changes::FILE || name == releases::FILE);
        let Some(file) = files.remove(PACK_FILE) else {
            return match (dir, files.keys().any(|name| name.ends_with(".toml"))) {
                (Some(dir), true) => Err(Origin::of_path(&dir)
                    .problem("the pack has no pack.toml", "add one with `format = 1`, `provider` and `addresses`")),
                _ => Ok(()),
            };
        };
        let entry = load::read::pack_file(&file.name, &file.text()?)?;
        let written = &entry.value;
        let (name, addresses) = match (load::header::names(&entry)?, shipped_in) {
            (_, Some(module)) if written.module.is_some() => (module.to_owned(), vec![module.to_owned()]),
            (_, Some(_)) => {
                return Err(entry.at("provider").problem("a module can only ship its own pack", "remove it"));
            }
            (names, None) => names,
        };
        let known = if is_module(&name) { &mut self.modules } else { &mut self.providers };
        let provider = known.entry(name.clone()).or_default();
        provider.name = name;
        for address in addresses {
            if !provider.addresses.contains(&address) {
                provider.addresses.push(address);
            }
        }
        if provider.addresses.is_empty() {
            let advice = format!("add addresses = [\"<namespace>/{}\"]", provider.name);
            return Err(entry.at("addresses").problem("the pack names no provider address", advice));
        }
        if written.guide.as_deref().is_some_and(|guide| !load::is_web_address(guide)) {
            return Err(entry.at("guide").problem("`guide` is not a link", "write a whole https URL"));
        }

        let at = provider.packs.binary_search_by_key(&major, |pack| pack.header.major).unwrap_or_else(|at| {
            let header = Pack { major, ..Pack::default() };
            let source = PackSource { provider: provider.name.clone(), header, dir: None, files: BTreeMap::new() };
            provider.packs.insert(at, source);
            at
        });
        let source = &mut provider.packs[at];
        let header = &mut source.header;
        for (key, text, slot) in [("from", &written.from, &mut header.from), ("to", &written.to, &mut header.to)] {
            if let Some(text) = text {
                *slot = Some(load::parse_version(text, &entry.at(key))?);
            }
        }
        header.guide = written.guide.clone().or(header.guide.take());
        header.checked = written.checked.clone().or(header.checked.take());
        if !written.broken.is_empty() {
            header.broken = load::header::broken(&entry)?;
        }
        if dir.is_none() {
            header.rehearsal_env.clone_from(&written.rehearsal_env);
        }
        source.dir = dir;
        source.files.extend(files);
        Ok(())
    }

    /// A hint for a name that [`Library::find`] does not know.
    pub fn suggest(&self, name: &str) -> String {
        let known = if name.matches('/').count() > 1 { &self.modules } else { &self.providers };
        let names: Vec<_> = known.keys().map(String::as_str).collect();
        suggest(name, names.iter().copied(), &format!("there are packs for: {}", names.join(", ")))
    }
}

impl Summary {
    /// What a module's packs know of its releases. No rule is loaded for that.
    pub fn releases(&self) -> Result<Releases, LoadError> {
        let mut known = Releases::default();
        for pack in &self.packs {
            if let Some(file) = pack.files.get(releases::FILE) {
                known.read(&file.name, &file.text()?)?;
            }
            known.broken.extend(pack.header.broken.iter().cloned());
        }
        Ok(known)
    }

    /// Loads every pack of the provider: a rule of an old pack may only become required at a later major.
    pub fn load(&self) -> Result<Arc<Dependency>, LoadError> {
        let (packs, problems): (Vec<_>, Vec<_>) =
            self.packs.par_iter().map(|pack| pack.load(pack.dir.is_some())).unzip();
        let problems = problems.concat();
        if !problems.is_empty() {
            return Err(LoadError(problems));
        }
        Ok(Arc::new(Dependency { name: self.name.clone(), addresses: self.addresses.clone(), packs }))
    }
}

impl PackSource {
    /// `provider/v4`.
    pub fn name(&self) -> String {
        format!("{}/v{}", self.provider, self.header.major)
    }

    /// The valid part of the pack, and what is wrong with the rest. Only `thorough` finds every mistake.
    pub fn load(&self, thorough: bool) -> (Pack, Vec<Problem>) {
        let mut pack = self.header.clone();
        let mut problems = Vec::new();
        let mut texts = Vec::new();
        for (name, file) in &self.files {
            match file.text() {
                Ok(text) if name == changes::FILE => match changes::parse(&file.name, &text) {
                    Ok(changes) => pack.changes = changes,
                    Err(problem) => problems.push(problem),
                },
                Ok(text) if name == releases::FILE => {
                    problems.extend(thorough.then(|| Releases::default().read(&file.name, &text).err()).flatten());
                }
                Ok(text) => texts.push(RuleText { file: &file.name, text, layer: file.layer }),
                Err(problem) => problems.push(problem),
            }
        }
        texts.sort_by_key(|text| text.layer);
        problems.extend(load::fill(&mut pack, &self.provider, &texts, thorough));
        (pack, problems)
    }

    /// Every old version that the pack was written against.
    pub fn old_versions(&self) -> Vec<Version> {
        let listed = self.files.get(changes::FILE).and_then(|file| file.text().ok());
        listed.iter().flat_map(|text| changes::old_versions(text)).chain(self.header.from.clone()).collect()
    }

    /// Where the pack's list of changes is, if it has one.
    pub fn changes_origin(&self) -> Option<Origin> {
        self.files.get(changes::FILE).map(|file| Origin::new(file.name.as_str(), 0))
    }

    /// The text of the file that an [`Origin`] names.
    pub fn text_of(&self, origin: &Origin) -> Option<String> {
        self.files.values().find(|file| *file.name == *origin.file)?.text().ok()
    }
}
