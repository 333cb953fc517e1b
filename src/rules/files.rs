//! The files of packs, whether they are embedded in the binary or in a `--rules` directory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::{Origin, Problem, is_module};
use crate::base::text;

pub const PACK_FILE: &str = "pack.toml";
/// The directory of a rules root that holds the modules' packs, each below its address.
pub const MODULES: &str = "modules";
/// The directory of a module's package that holds its packs.
pub const SHIPPED: &str = "tfhop";
/// As many parts as an address can have, with the pack's own directory.
const MODULE_DEPTH: usize = 8;
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/embedded_rules.rs"));
const MAX_BYTES: u64 = 16 << 20;

/// The files at the top of one pack, by name.
pub(super) type PackFiles = BTreeMap<String, File>;

#[derive(Debug)]
pub(super) struct File {
    /// The path that messages show.
    pub name: String,
    /// 0 for an embedded file, and else the position of its `--rules` directory, from 1.
    pub layer: usize,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Embedded(&'static [u8]),
    Disk(PathBuf),
}

impl File {
    pub fn text(&self) -> Result<String, Problem> {
        let at = Origin::new(self.name.as_str(), 0);
        let bytes = match &self.content {
            Content::Embedded(bytes) => Cow::Borrowed(*bytes),
            Content::Disk(path) => {
                let unreadable = |error| at.problem(format!("cannot be read: {error}"), "check the file's permissions");
                let metadata = fs::metadata(path).map_err(unreadable)?;
                if !metadata.is_file() || metadata.len() > MAX_BYTES {
                    return Err(at.problem("this is not a plain file of at most 16 MiB", "split or remove it"));
                }
                Cow::Owned(fs::read(path).map_err(unreadable)?)
            }
        };
        let text = text::decode(&bytes).ok_or_else(|| at.problem("this is not text", "save the file as UTF-8"))?;
        // TOML would keep Windows line ends in a multi-line string.
        Ok(text.replace("\r\n", "\n"))
    }
}

/// The directory of a dependency's packs below a rules root.
pub fn directory_of(name: &str) -> String {
    if is_module(name) { format!("{MODULES}/{name}") } else { name.to_owned() }
}

/// An embedded file, by its path below `rules/`.
pub fn embedded(path: &str) -> Option<&'static [u8]> {
    embedded_below(path).find(|(rest, _)| rest.is_empty()).map(|(_, bytes)| bytes)
}

/// The embedded files whose paths start with `prefix`, each with the rest of its path.
pub fn embedded_below(prefix: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    EMBEDDED.iter().filter_map(move |&(path, bytes)| Some((path.strip_prefix(prefix)?, bytes)))
}

/// The embedded packs, by their dependency's directory and their major version.
pub(super) fn embedded_packs() -> BTreeMap<(&'static str, u64), PackFiles> {
    let mut packs: BTreeMap<_, PackFiles> = BTreeMap::new();
    for &(path, bytes) in EMBEDDED {
        if let [name, pack, dependency] = path.rsplitn(3, '/').collect::<Vec<_>>()[..]
            && let Some(major) = major_of(pack)
            && dependency.matches('/').count() == if dependency.starts_with("modules/") { 3 } else { 0 }
        {
            let file = File { name: format!("rules/{path}"), layer: 0, content: Content::Embedded(bytes) };
            packs.entry((dependency, major)).or_default().insert(name.to_owned(), file);
        }
    }
    packs
}

pub(super) fn pack_on_disk(dir: &Path, layer: usize) -> Result<PackFiles, Problem> {
    let named = |path: PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        (name, File { name: path.display().to_string(), layer, content: Content::Disk(path) })
    };
    Ok(list(dir)?.into_iter().filter(|path| !path.is_dir()).map(named).collect())
}

/// The major version and directory of each pack in `dir`: a rules root, a provider's directory or one pack.
pub(super) fn find_packs(dir: &Path) -> Result<Vec<(u64, PathBuf)>, Problem> {
    packs_within(dir, 2)
}

/// The packs that a module's author has put into `dir`. Links are left out, so that they cannot reach other files.
pub(super) fn shipped_packs(dir: &Path) -> Result<Vec<(u64, PackFiles)>, Problem> {
    let is_plain_dir = |path: &Path| path.is_dir() && !path.is_symlink();
    let mut packs = Vec::new();
    for path in if is_plain_dir(dir) { list(dir)? } else { Vec::new() } {
        if let Some(major) = path.file_name().and_then(|name| major_of(name.to_str()?)).filter(|_| is_plain_dir(&path))
        {
            let mut files = pack_on_disk(&path, 1)?;
            files.retain(|name, _| !path.join(name).is_symlink());
            packs.push((major, files));
        }
    }
    Ok(packs)
}

/// False for a directory that is missing or has no packs yet. A faulty one counts, so that opening it says why.
pub fn holds_packs(dir: &Path) -> bool {
    dir.exists() && !find_packs(dir).is_ok_and(|packs| packs.is_empty())
}

fn packs_within(dir: &Path, depth: usize) -> Result<Vec<(u64, PathBuf)>, Problem> {
    let mut packs = Vec::new();
    let entries = list(dir)?;
    let named = |dir: &Path| major_of(dir.file_name()?.to_str()?);
    if let Some(major) = named(dir).or_else(|| named(&dunce::canonicalize(dir).ok()?))
        && entries.iter().any(|path| path.extension().is_some_and(|ending| ending == "toml" || ending == "tsv"))
    {
        packs.push((major, dir.to_owned()));
    } else if dir.join(PACK_FILE).exists() {
        let advice = "rename the directory after the major that its rules lead to, such as v4";
        return Err(Origin::of_path(dir).problem("a pack's directory must be named v<major>", advice));
    } else if depth > 0 {
        let depth = if dir.ends_with(MODULES) && depth <= 2 { MODULE_DEPTH } else { depth };
        for child in entries.iter().filter(|path| path.is_dir()) {
            packs.extend(packs_within(child, depth - 1)?);
        }
    }
    Ok(packs)
}

/// The plain files at any depth below `dir`. Links are not followed, so that a pack cannot reach outside itself.
pub fn below(dir: &Path) -> Result<Vec<PathBuf>, Problem> {
    let mut found = Vec::new();
    for path in list(dir)?.into_iter().filter(|path| !path.is_symlink()) {
        if path.is_dir() {
            found.extend(below(&path)?);
        } else if path.is_file() {
            found.push(path);
        }
    }
    Ok(found)
}

/// The entries of `dir` that are not hidden, sorted.
fn list(dir: &Path) -> Result<Vec<PathBuf>, Problem> {
    let unreadable = |error| Origin::of_path(dir).problem(format!("cannot be read: {error}"), "name a directory");
    let entries = fs::read_dir(dir).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(unreadable)?;
    let visible = entries.iter().filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let mut paths: Vec<_> = visible.map(fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

/// 4 for `v4`.
pub fn major_of(pack_name: &str) -> Option<u64> {
    pack_name.strip_prefix('v')?.parse().ok()
}
