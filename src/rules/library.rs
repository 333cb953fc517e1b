//! Finds packs, embedded and in `--rules` directories, and loads those that a run asks for.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::load::{self, RuleText};
use super::problem::suggest;
use super::{LoadError, Origin, Pack, Problem, Provider, changes};
use crate::model::is_plain_name;

pub const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded_rules.rs"));
pub const PACK_FILE: &str = "pack.toml";
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Every pack that is at hand. Opening it reads only each `pack.toml`.
#[derive(Debug, Default)]
pub struct Library {
    providers: BTreeMap<String, Summary>,
}

/// A provider whose rules are not loaded yet.
#[derive(Debug, Default)]
pub struct Summary {
    pub name: String,
    pub addresses: Vec<String>,
    /// Oldest first.
    pub packs: Vec<PackSource>,
}

#[derive(Debug)]
pub struct PackSource {
    pub provider: String,
    /// What `pack.toml` says; no rules or changes.
    pub header: Pack,
    /// The last `--rules` directory that holds this pack.
    pub dir: Option<PathBuf>,
    files: BTreeMap<String, File>,
}

#[derive(Debug)]
struct File {
    /// As messages name it.
    name: String,
    content: Content,
    layer: usize,
}

#[derive(Debug)]
enum Content {
    Embedded(&'static [u8]),
    Disk(PathBuf),
}

impl Library {
    /// The embedded packs, then `dirs`: each a rules root, a provider's directory or one pack. A later file replaces
    /// a pack's file of the same name, and a later rule one of the same id.
    pub fn open(dirs: &[PathBuf]) -> Result<Self, LoadError> {
        let mut library = Self::default();
        let mut packs: BTreeMap<_, BTreeMap<String, File>> = BTreeMap::new();
        for &(path, bytes) in EMBEDDED {
            if let [provider, pack, name] = path.split('/').collect::<Vec<_>>()[..]
                && let Some(major) = major_of(pack)
            {
                let file = File { name: format!("rules/{path}"), content: Content::Embedded(bytes), layer: 0 };
                packs.entry((provider, major)).or_default().insert(name.to_owned(), file);
            }
        }
        for ((_, major), files) in packs {
            library.add(major, None, files)?;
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
        let fits = |address: &String| *address == name || address.rsplit('/').next() == Some(&name);
        self.providers.get(&name).or_else(|| self.providers().find(|provider| provider.addresses.iter().any(fits)))
    }

    fn with(mut self, dirs: &[PathBuf]) -> Result<Self, LoadError> {
        for (dir, layer) in dirs.iter().zip(1..) {
            let mut packs = Vec::new();
            find_packs(dir, 2, &mut packs)?;
            if packs.is_empty() {
                let advice = "name a directory with <provider>/v<major>/pack.toml in it, or one such pack";
                return Err(whole(dir).problem("there is no rule pack here", advice).into());
            }
            for (major, dir) in packs {
                let mut files = BTreeMap::new();
                for path in list(&dir)?.into_iter().filter(|path| !path.is_dir()) {
                    let file = File { name: path.display().to_string(), content: Content::Disk(path.clone()), layer };
                    files.insert(path.file_name().unwrap_or_default().to_string_lossy().into_owned(), file);
                }
                self.add(major, Some(dir), files)?;
            }
        }
        Ok(self)
    }

    fn add(&mut self, major: u64, dir: Option<PathBuf>, mut files: BTreeMap<String, File>) -> Result<(), Problem> {
        files.retain(|name, _| name.ends_with(".toml") || name == changes::FILE);
        let Some(file) = files.remove(PACK_FILE) else {
            return match (dir, files.keys().any(|name| name != changes::FILE)) {
                (Some(dir), true) => Err(whole(&dir)
                    .problem("the pack has no pack.toml", "add one with `format = 1`, `provider` and `addresses`")),
                _ => Ok(()),
            };
        };
        let entry = load::read::pack_file(&file.name, &file.text()?)?;
        let written = &entry.value;
        if !is_plain_name(&written.provider) || written.provider.contains(char::is_uppercase) {
            return Err(entry.at("provider").problem("this is not a provider's name", "write its type, in lower case"));
        }
        let provider = self.providers.entry(written.provider.clone()).or_default();
        provider.name.clone_from(&written.provider);
        for address in &written.addresses {
            let address = address.to_lowercase();
            let address =
                address.trim_start_matches("registry.terraform.io/").trim_start_matches("registry.opentofu.org/");
            if !(2..=3).contains(&address.split('/').count()) || address.split('/').any(str::is_empty) {
                let advice = "write `namespace/type` or `host/namespace/type`";
                return Err(entry.at("addresses").problem(format!("`{address}` is not an address"), advice));
            }
            if !provider.addresses.iter().any(|known| known == address) {
                provider.addresses.push(address.to_owned());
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
        if dir.is_none() {
            header.rehearsal_env.clone_from(&written.rehearsal_env);
        }
        source.dir = dir;
        source.files.extend(files);
        Ok(())
    }

    /// The packs that `names` select (`google`, `google/v6`). No names: those of `--rules` if there are any, else all.
    pub fn select(&self, names: &[String]) -> Result<Vec<(&Summary, Vec<&PackSource>)>, crate::base::error::Error> {
        let mut wanted = Vec::new();
        for name in names {
            let (provider, major) = match name.rsplit_once('/').map(|(provider, pack)| (provider, major_of(pack))) {
                Some((provider, Some(major))) => (provider, Some(major)),
                _ => (name.as_str(), None),
            };
            let unknown = || crate::base::error::Error::new(format!("there is no pack for `{name}`"));
            let found = self.find(provider).ok_or_else(|| unknown().hint(self.suggest(provider)))?;
            if major.is_some_and(|major| found.packs.iter().all(|pack| pack.header.major != major)) {
                let packs: Vec<_> = found.packs.iter().map(PackSource::name).collect();
                return Err(unknown().hint(format!("there are: {}", packs.join(", "))));
            }
            wanted.push((&found.name, major));
        }
        let any_on_disk = self.providers().flat_map(|provider| &provider.packs).any(|pack| pack.dir.is_some());
        let chosen = |pack: &&PackSource| match names {
            [] => pack.dir.is_some() || !any_on_disk,
            _ => wanted
                .iter()
                .any(|(name, major)| **name == pack.provider && major.is_none_or(|m| m == pack.header.major)),
        };
        let all = self.providers().map(|provider| (provider, provider.packs.iter().filter(chosen).collect::<Vec<_>>()));
        Ok(all.filter(|(_, packs)| !packs.is_empty()).collect())
    }

    /// A hint for a name that [`Library::find`] does not know.
    pub fn suggest(&self, name: &str) -> String {
        let names: Vec<_> = self.providers.keys().map(String::as_str).collect();
        suggest(name, names.iter().copied(), &format!("there are packs for: {}", names.join(", ")))
    }
}

impl Summary {
    /// Loads every pack of the provider: a rule of an old pack may only become required at a later major.
    pub fn load(&self) -> Result<Arc<Provider>, LoadError> {
        let (packs, problems): (Vec<_>, Vec<_>) =
            self.packs.par_iter().map(|pack| pack.load(pack.dir.is_some())).unzip();
        let problems = problems.concat();
        if !problems.is_empty() {
            return Err(LoadError(problems));
        }
        Ok(Arc::new(Provider { name: self.name.clone(), addresses: self.addresses.clone(), packs }))
    }
}

impl PackSource {
    /// `provider/v4`.
    pub fn name(&self) -> String {
        format!("{}/v{}", self.provider, self.header.major)
    }

    /// The sound part of the pack, and what is wrong with the rest. Only `thorough` finds every mistake.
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
                Ok(text) => texts.push((file, text)),
                Err(problem) => problems.push(problem),
            }
        }
        texts.sort_by_key(|(file, _)| file.layer);
        let texts: Vec<_> =
            texts.iter().map(|(file, text)| RuleText { file: &file.name, text, layer: file.layer }).collect();
        problems.extend(load::fill(&mut pack, &self.provider, &texts, thorough));
        (pack, problems)
    }

    /// Every old version that the pack was written against.
    pub fn old_versions(&self) -> Vec<semver::Version> {
        let listed = self.files.get(changes::FILE).and_then(|file| file.text().ok());
        listed.iter().flat_map(|text| changes::old_versions(text)).chain(self.header.from.clone()).collect()
    }

    /// Where the pack's list of changes is, if it has one.
    pub fn changes_origin(&self) -> Option<Origin> {
        self.files.get(changes::FILE).map(|file| Origin::new(file.name.as_str(), 0))
    }

    /// The text of the file that an [`Origin`] names.
    pub fn text_of(&self, origin: &Origin) -> Option<Cow<'static, str>> {
        self.files.values().find(|file| *file.name == *origin.file)?.text().ok()
    }
}

impl File {
    fn text(&self) -> Result<Cow<'static, str>, Problem> {
        let at = || Origin::new(self.name.as_str(), 0);
        let text = match &self.content {
            Content::Embedded(bytes) => crate::base::text::decode(bytes),
            Content::Disk(path) => {
                let unreadable =
                    |error| at().problem(format!("cannot be read: {error}"), "check the file's permissions");
                let metadata = fs::metadata(path).map_err(unreadable)?;
                if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
                    return Err(at().problem("this is not a plain file of at most 16 MiB", "split or remove it"));
                }
                crate::base::text::decode(&fs::read(path).map_err(unreadable)?)
                    .map(|text| Cow::Owned(text.into_owned()))
            }
        };
        let text = text.ok_or_else(|| at().problem("this is not text", "save the file as UTF-8"))?;
        // TOML keeps the line ends of a multi-line string as they are.
        Ok(if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text })
    }
}

/// An embedded file, by its path below `rules/`.
pub fn embedded(path: &str) -> Option<&'static [u8]> {
    EMBEDDED.iter().find(|(name, _)| *name == path).map(|(_, bytes)| *bytes)
}

/// False for a directory that is missing or has no packs yet. A faulty one counts, so that opening it says why.
pub fn holds_packs(dir: &Path) -> bool {
    let mut packs = Vec::new();
    dir.exists() && (find_packs(dir, 2, &mut packs).is_err() || !packs.is_empty())
}

fn find_packs(dir: &Path, depth: usize, packs: &mut Vec<(u64, PathBuf)>) -> Result<(), Problem> {
    let entries = list(dir)?;
    let named = |dir: &Path| major_of(dir.file_name()?.to_str()?);
    if let Some(major) = named(dir).or_else(|| named(&dunce::canonicalize(dir).ok()?))
        && entries.iter().any(|path| path.extension().is_some_and(|ending| ending == "toml" || ending == "tsv"))
    {
        packs.push((major, dir.to_owned()));
    } else if dir.join(PACK_FILE).exists() {
        let advice = "rename the directory after the major that its rules lead to, such as v4";
        return Err(whole(dir).problem("a pack's directory must be named v<major>", advice));
    } else if depth > 0 {
        for child in entries.iter().filter(|path| path.is_dir()) {
            find_packs(child, depth - 1, packs)?;
        }
    }
    Ok(())
}

/// Sorted, without hidden entries.
pub fn list(dir: &Path) -> Result<Vec<PathBuf>, Problem> {
    let entries = fs::read_dir(dir).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
    let entries =
        entries.map_err(|error| whole(dir).problem(format!("cannot be read: {error}"), "name a directory"))?;
    let visible = entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = visible.map(fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

fn major_of(name: &str) -> Option<u64> {
    name.strip_prefix('v')?.parse().ok()
}

fn whole(path: &Path) -> Origin {
    Origin::new(path.display().to_string(), 0)
}
