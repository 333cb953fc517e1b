//! Who runs a file: the entry modules anywhere in the repository that reach it, by calls or by links.
//!
//! A new way to reach code is one more thing that [`Directory::read`] finds.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use super::call_graph::{Module, ModuleId, NamedRoots, Ownership, Project, SourceFile};
use super::lockfile::LOCK_FILE;
use super::module::{Reader, is_local_source, parse};
use super::overlay::is_configuration;
use super::roots;
use super::terragrunt::Estate;
use super::walk::{FileRole, NEVER_ENTERED, UNIT_FILE, list, role_of, visible_files};
use crate::base::file;
use crate::base::text::decode_lossy;

/// A root, or a module that nothing calls, with the code that it runs. All paths are canonical.
#[derive(Debug)]
pub struct User {
    pub dir: PathBuf,
    /// Whether it is deployed, or may well be.
    pub is_root: bool,
    /// A file of its code that does not parse, so that its calls are a guess.
    pub unreadable: Option<PathBuf>,
    /// Its own directory, and every one that it calls at any depth.
    dirs: BTreeSet<PathBuf>,
    /// The files that are linked into those.
    links: BTreeSet<PathBuf>,
}

impl User {
    /// Whether Terraform reads the file for it. The file need not exist yet.
    pub fn reaches(&self, path: &Path) -> bool {
        let is_read = |dir| match path.ends_with(LOCK_FILE) {
            true => self.dir == dir,
            false => self.calls(dir) && is_configuration(path),
        };
        self.links(path) || path.parent().is_some_and(is_read)
    }

    /// Whether the module in `dir` is this one or below it.
    pub fn calls(&self, dir: &Path) -> bool {
        self.dirs.contains(dir)
    }

    pub fn links(&self, path: &Path) -> bool {
        self.links.contains(path)
    }
}

impl Project {
    /// Every user of `modules` but the entry modules of `except`, each with those of `modules` that it shares code with.
    pub fn users(
        &self,
        modules: impl IntoIterator<Item = ModuleId>,
        except: impl IntoIterator<Item = ModuleId>,
    ) -> io::Result<Vec<(User, BTreeSet<ModuleId>)>> {
        let modules = Vec::from_iter(modules);
        if modules.is_empty() {
            return Ok(Vec::new());
        }
        let except: HashSet<_> = except.into_iter().collect();
        let repository = Repository::scan(&self.boundary, Some(self))?;
        // What the project's own graph shows to be a called module needs no second look.
        let is_settled = |(id, module): &(ModuleId, &Module)| {
            except.contains(id) || (module.ownership == Ownership::Local && !module.is_entry())
        };
        let settled: HashSet<_> = self.modules.iter().enumerate().filter(is_settled).map(|(_, m)| &m.dir).collect();
        let candidates: Vec<_> = repository.0.keys().filter(|dir| !settled.contains(dir)).collect();
        if candidates.is_empty() {
            return Ok(Vec::new());
        }

        let mut owners: HashMap<&Path, BTreeSet<ModuleId>> = HashMap::new();
        for id in modules {
            let dir = &self.modules[id].dir;
            let links = repository.0.get(dir).into_iter().flat_map(|directory| &directory.links);
            let linked = links.flat_map(|path| path.ancestors().take(2));
            linked.chain([dir.as_path()]).for_each(|path| _ = owners.entry(path).or_default().insert(id));
        }
        let shared = |user: &User| {
            let reached = user.dirs.iter().map(PathBuf::as_path);
            let reached = reached.chain(user.links.iter().flat_map(|path| path.ancestors().take(2)));
            let mut ids = BTreeSet::from_iter(reached.filter_map(|path| owners.get(path)).flatten().copied());
            ids.retain(|&id| {
                let Module { dir, files, .. } = &self.modules[id];
                let lock = dunce::canonicalize(dir.join(LOCK_FILE));
                user.calls(dir)
                    || files.iter().any(|file| user.reaches(file.disk_path()))
                    || lock.is_ok_and(|lock| user.reaches(&lock))
            });
            (!ids.is_empty()).then_some(ids)
        };
        repository.users(&self.boundary, &self.named_roots, candidates, shared)
    }
}

/// Every user of `files` in the repository at `boundary`.
pub fn users_of_files(boundary: &Path, named: &NamedRoots, files: &[PathBuf]) -> io::Result<Vec<User>> {
    let repository = Repository::scan(boundary, None)?;
    let reaches = |user: &User| files.iter().any(|file| user.reaches(file)).then_some(());
    let found = repository.users(boundary, named, repository.0.keys().collect(), reaches)?;
    Ok(found.into_iter().map(|(user, ())| user).collect())
}

/// Every directory that holds code. No syntax tree is kept, since the repository may be large.
struct Repository(BTreeMap<PathBuf, Directory>);

/// The code that one directory uses directly.
#[derive(Default)]
struct Directory {
    calls: Vec<PathBuf>,
    /// The targets of its files that are links, the lock file among them, and the files that it generates code from.
    links: Vec<PathBuf>,
    unreadable: Option<PathBuf>,
    /// Paths that a computed `source` may lead to or below.
    guesses: Vec<PathBuf>,
    /// Whether Terragrunt runs it.
    is_unit: bool,
    /// Those of `calls` that Terragrunt copies.
    sources: Vec<PathBuf>,
}

impl Repository {
    fn scan(boundary: &Path, project: Option<&Project>) -> io::Result<Self> {
        let loaded = project.into_iter().flat_map(|project| project.modules.iter().map(move |m| (project, m)));
        let loaded: Vec<_> = loaded.filter(|(_, module)| module.ownership != Ownership::Remote).collect();
        let known =
            |&(project, module): &(&Project, &Module)| Some((module.dir.clone(), Directory::of(project, module)?));
        let mut found: BTreeMap<_, _> = loaded.par_iter().filter_map(known).collect();

        let mut waiting: BTreeSet<_> = loaded.iter().map(|(_, module)| module.dir.clone()).collect();
        let mut files = BTreeSet::new();
        if project.is_none_or(|project| project.dir != boundary) {
            files = visible_files(boundary, boundary, true)?;
            waiting.extend(
                files.iter().filter(|file| is_configuration(file)).filter_map(|f| Some(f.parent()?.to_owned())),
            );
        }
        waiting.extend(neighbours(boundary, &waiting));
        let unread = waiting.iter().filter(|dir| !found.contains_key(*dir));
        files.extend(unread.map(|dir| dir.join(UNIT_FILE)).filter(|file| file.is_file()));
        for (dir, unit) in units(boundary, &files, project) {
            waiting.extend(unit.calls.iter().cloned());
            found.entry(dir).or_insert(unit);
        }
        while !waiting.is_empty() {
            let unread = waiting.into_par_iter().filter(|dir| !found.contains_key(dir));
            let read: Vec<_> = unread.filter_map(|dir| Directory::read(&dir).map(|read| (dir, read))).collect();
            waiting = read.iter().flat_map(|(_, directory)| &directory.calls).cloned().collect();
            found.extend(read);
        }
        Ok(Self(found))
    }

    /// Those of `candidates` that are entry modules, and for which `select` has an answer.
    fn users<T: Send>(
        &self,
        boundary: &Path,
        named: &NamedRoots,
        candidates: Vec<&PathBuf>,
        select: impl Fn(&User) -> Option<T> + Sync,
    ) -> io::Result<Vec<(User, T)>> {
        let (mut callers, mut lenders) = (HashMap::<&Path, Vec<&Path>>::new(), HashSet::new());
        for (dir, directory) in &self.0 {
            directory.calls.iter().for_each(|target| callers.entry(target).or_default().push(dir));
            lenders.extend(directory.links.iter().filter_map(|file| file.parent()).filter(|lender| lender != dir));
        }
        let units = || self.0.values().filter(|directory| directory.is_unit);
        let lent =
            units().flat_map(|unit| &unit.links).filter(|file| is_configuration(file)).filter_map(|file| file.parent());
        let lent = lent.filter(|dir| !dir.join(LOCK_FILE).exists());
        let copied: HashSet<_> = units().flat_map(|unit| &unit.sources).map(PathBuf::as_path).chain(lent).collect();
        let reader = Reader { dir: boundary, boundary, visible: &BTreeSet::new(), exclude: None, code: None };
        let examine = |dir: &PathBuf| {
            let mut user = self.reach(dir);
            let Some(selected) = select(&user) else { return Ok(None) };
            if self.0[dir].is_unit || copied.contains(&**dir) {
                user.is_root = self.0[dir].is_unit || roots::is_deployed_too(dir, named);
                return Ok(user.is_root.then_some((user, selected)));
            }
            let (module, callers) = (reader.module(dir, true)?, callers.get(&**dir).map_or(&[][..], Vec::as_slice));
            let is_used = !callers.is_empty() || lenders.contains(&**dir);
            // A wrapper may supply the backend, and a file that does not parse may hold it.
            let may_be_root =
                self.0[dir].unreadable.is_some() || (module.is_self_contained() && !roots::is_fixture(dir, boundary));
            user.is_root = roots::is_root(&module, callers, named) || (may_be_root && !is_used);
            Ok((user.is_root || !is_used).then_some((user, selected)))
        };
        let found: Vec<io::Result<_>> = candidates.into_par_iter().map(examine).collect();
        found.into_iter().filter_map(Result::transpose).collect()
    }

    fn reach(&self, dir: &Path) -> User {
        let (dirs, links) = Default::default();
        let mut user = User { dir: dir.to_owned(), is_root: false, unreadable: None, dirs, links };
        let mut waiting = vec![dir];
        while let Some(next) = waiting.pop() {
            let Some(directory) = self.0.get(next).filter(|_| user.dirs.insert(next.to_owned())) else { continue };
            let links = directory.links.iter().filter(|file| next == dir || !file.ends_with(LOCK_FILE));
            user.links.extend(links.cloned());
            user.unreadable = user.unreadable.or_else(|| directory.unreadable.clone());
            let is_guessed = |dir: &&PathBuf| directory.guesses.iter().any(|guess| dir.starts_with(guess));
            let guessed = (!directory.guesses.is_empty()).then(|| self.0.keys().filter(is_guessed));
            waiting.extend(directory.calls.iter().chain(guessed.into_iter().flatten()).map(PathBuf::as_path));
        }
        user
    }
}

impl Directory {
    /// `None` if the project's graph may lack some of the module's calls.
    fn of(project: &Project, module: &Module) -> Option<Self> {
        let is_followed = |source: &str| !source.is_empty() && !Path::new(source).is_absolute();
        let is_complete = module.files.iter().all(|file| file.error().is_none())
            && module.calls.iter().all(|call| call.target.is_some() || is_followed(&call.source));
        let targets = module.calls.iter().filter_map(|call| call.target).map(|id| &project.modules[id]);
        let calls = targets.filter(|target| target.ownership != Ownership::Remote).map(|target| target.dir.clone());
        let links = module.files.iter().map(SourceFile::disk_path).filter(|path| path.parent() != Some(&module.dir));
        let sources = module.calls.iter().filter(|call| call.is_unit_source()).filter_map(|call| call.target);
        let lock = module.is_entry().then(|| link_target(&module.dir.join(LOCK_FILE))).flatten();
        (is_complete || !module.units.is_empty()).then(|| Self {
            calls: calls.collect(),
            links: links.map(Path::to_owned).chain(lock).collect(),
            is_unit: !module.units.is_empty(),
            sources: sources.map(|id| project.modules[id].dir.clone()).collect(),
            ..Self::default()
        })
    }

    /// `None` if there is no code in `dir`. Files that git ignores count, since Terraform reads them.
    fn read(dir: &Path) -> Option<Self> {
        static SOURCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\bsource"?\s*[=:]?\s*"([^"\r\n]*)"#).unwrap());
        static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(\.\.?/[^"$\r\n]*)"#).unwrap());
        let paths: Vec<_> = list(dir).ok()?.iter().map(|entry| entry.path()).filter(|path| !path.is_dir()).collect();
        let code: Vec<_> = paths.iter().filter(|path| is_configuration(path)).collect();
        code.first()?;
        let resolve = |source: &str| {
            let is_path = is_local_source(source) || Path::new(source).is_absolute();
            is_path.then(|| dunce::canonicalize(dir.join(source.replace('\\', "/"))).ok()).flatten()
        };
        let search = |pattern: &Regex, bytes: &[u8]| {
            Vec::from_iter(pattern.captures_iter(&decode_lossy(bytes)).filter_map(|found| resolve(&found[1])))
        };

        let links = code.iter().copied().chain([&dir.join(LOCK_FILE)]).filter_map(|path| link_target(path)).collect();
        let (mut found, mut is_computed) = (Self { links, ..Self::default() }, false);
        for path in code {
            let Some(bytes) = file::read(path).ok().filter(|bytes| decode_lossy(bytes).contains("module")) else {
                continue;
            };
            let Ok(document) = parse(path, &bytes) else {
                found.calls.extend(search(&SOURCE, &bytes));
                found.unreadable.get_or_insert_with(|| path.clone());
                continue;
            };
            for source in document.body.blocks("module").filter_map(|call| call.body.value("source")) {
                match source.as_string() {
                    Some(source) => found.calls.extend(resolve(&source)),
                    None => is_computed = true,
                }
            }
        }
        if is_computed {
            let is_input = |path: &&PathBuf| is_configuration(path) || role_of(path) == Some(FileRole::Variables);
            let texts = paths.iter().filter(is_input).filter_map(|path| file::read(path).ok());
            found.guesses = texts.flat_map(|bytes| search(&PATH, &bytes)).collect();
        }
        Some(found)
    }
}

/// The units among `files`. A stack counts as one where it copies a unit of the project without being part of it.
fn units(boundary: &Path, files: &BTreeSet<PathBuf>, project: Option<&Project>) -> Vec<(PathBuf, Directory)> {
    let estate = Estate::read(&Reader { dir: boundary, boundary, visible: files, exclude: None, code: None }, files);
    let unit = |(dir, is_unit, sources, links): (&Path, bool, Vec<PathBuf>, Vec<PathBuf>)| {
        let mut own = Directory::read(dir).unwrap_or_default();
        own.calls.extend_from_slice(&sources);
        own.links.extend(links.into_iter().chain(link_target(&dir.join(LOCK_FILE))));
        (dir.to_owned(), Directory { is_unit, sources, ..own })
    };
    let modules = || project.into_iter().flat_map(|project| &project.modules);
    let own_stacks: HashSet<_> = modules().flat_map(|module| &module.units).flat_map(|unit| &unit.stack).collect();
    let own_dirs: HashSet<_> = modules().map(|module| &module.dir).collect();
    let stacks = estate.stacks.iter().filter(|(dir, _)| !own_stacks.contains(dir)).filter_map(|(dir, copied)| {
        let shared = Vec::from_iter(copied.iter().filter(|dir| own_dirs.contains(dir)).cloned());
        let links = shared.iter().flat_map(|dir| [dir.join(UNIT_FILE), dir.join(LOCK_FILE)]).collect();
        (!shared.is_empty())
            .then(|| (dir.clone(), Directory { calls: shared, links, is_unit: true, ..Directory::default() }))
    });
    estate.reach().map(unit).chain(stacks).collect()
}

fn link_target(path: &Path) -> Option<PathBuf> {
    path.is_symlink().then(|| dunce::canonicalize(path).ok()).flatten()
}

/// The directories beside `dirs` and beside their ancestors. That finds a root that git ignores, such as someone's own
/// environment, without a walk through everything that is ignored.
fn neighbours(boundary: &Path, dirs: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let above = dirs.iter().flat_map(|dir| dir.ancestors().skip(1)).filter(|dir| dir.starts_with(boundary));
    let above: HashSet<_> = above.chain([boundary]).collect();
    let entries = above.par_iter().flat_map_iter(|dir| std::fs::read_dir(dir).into_iter().flatten().flatten());
    let entries = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let entered = entries.filter(|entry| NEVER_ENTERED.iter().all(|name| entry.file_name() != *name));
    entered.map(|entry| entry.path()).filter(|dir| !above.contains(&**dir)).collect()
}
